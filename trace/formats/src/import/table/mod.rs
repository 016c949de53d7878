//! Tables of one event a row. `docs/formats.md` has the columns, which Parquet and CSV share.

mod cell;
pub mod csv;
mod date;
mod duration;
mod heading;
mod held;
mod layout;
mod notation;
mod number;
pub mod parquet;
mod partition;
mod reader;
pub(super) mod record;
mod rows;
mod tracks;
mod unit;

use std::path::{Path, PathBuf};

use tracescape_core::Nanos;
use tracescape_core::builder::Builder;
use tracescape_core::input::Source;

use super::TimeUnit;
use super::format::{Format, Importer, SharedState};

const MAX_COLUMNS: usize = 4096;

const fn table_format(name: &'static str, recognises: fn(&[u8]) -> bool, import: Importer) -> Format {
    let plain = Format::new(name, recognises, import);
    Format { has_events: false, is_part_folder: partition::is_partition, select: drop_markers, ..plain }
}

/// Those are the files that Spark and Dask leave beside the parts of a table.
fn drop_markers(_folder: &Path, files: &mut Vec<PathBuf>) {
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        !matches!(&*name, "_SUCCESS" | "_metadata" | "_common_metadata")
    });
}

/// Refuses the whole trace, even for a file that merely lies in a folder: to go on would lose rows.
fn refuse(builder: &Builder, cause: String) -> String {
    builder.refusal().set(|| cause.clone());
    cause
}

/// The tables of one trace. They share their tracks, since a query engine deals rows out to files
/// as it likes.
#[derive(Default)]
struct Tables {
    tracks: tracks::Tracks,
    has_empty_part: bool,
}

impl Tables {
    /// Ends a file of `len` bytes, of whose `rows` so many were `kept`.
    fn end_file(&mut self, source: &Source, kept: u64, rows: u64, len: u64) -> Result<Nanos, String> {
        // Spark writes a file even for a partition without rows.
        let is_empty_part = rows == 0 && !source.fallback_host.is_empty();
        self.has_empty_part |= is_empty_part;
        if kept > 0 || is_empty_part { Ok(0) } else { Err(format!("no usable row in its {len} bytes")) }
    }
}

impl SharedState for Tables {
    fn turn(&self) -> u8 {
        1
    }

    fn finish(self: Box<Self>, mut builder: Builder, _: Option<TimeUnit>) -> Result<Builder, String> {
        if self.has_empty_part && !builder.has_events() {
            return Err("the tables have no rows".to_owned());
        }
        self.tracks.finish(&mut builder);
        Ok(builder)
    }
}
