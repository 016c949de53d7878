use std::path::Path;

use super::Previews;
use crate::Nanos;
use crate::builder::Builder;

/// One of the files that make up a trace.
pub struct Source<'a> {
    /// Its position among them.
    pub index: usize,
    pub name: &'a str,
    /// None for a stream.
    pub path: Option<&'a Path>,
    /// What to call its host if it names none. Empty when it is the only file.
    pub fallback_host: &'a str,
    pub previews: Option<&'a Previews<'a>>,
}

impl Source<'_> {
    /// Shows what has been read so far, if a preview is wanted and due. Otherwise it costs one look
    /// at the clock. `conclude` gets a copy of the builder, does to it what the importer does at the
    /// file's end, and returns the clock reading that the file's times count from.
    pub fn offer_preview(
        &self,
        builder: &Builder,
        format: &'static str,
        conclude: impl FnOnce(&mut Builder) -> Nanos,
    ) {
        if let Some(previews) = self.previews {
            previews.offer(builder, |copy| {
                let clock_offset = conclude(copy);
                copy.end_file(format, clock_offset);
            });
        }
    }
}
