//! The `.pcf` and `.row` files beside a `.prv`.

use std::fs::File;
use std::path::{Path, PathBuf};

use tracescape_core::Progress;
use tracescape_core::builder::Builder;
use tracescape_core::input::{Input, Meter};

use crate::import::format::Files;
use crate::import::lines::each_line;
use crate::import::unpack::input_of;

const PARTS: [&str; 2] = ["pcf", "row"];
const PACKED: [&str; 3] = ["", ".gz", ".zst"];

/// The one of that kind, if `file` is of one of the kinds `from`.
fn sibling(file: &Path, from: &[&str], kind: &str) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?;
    let (stem, own) = PACKED.iter().rev().find_map(|packed| name.strip_suffix(packed))?.rsplit_once('.')?;
    let found = PACKED.iter().map(|packed| file.with_file_name(format!("{stem}.{kind}{packed}")));
    found.filter(|_| from.contains(&own)).find(|path| path.is_file())
}

pub(super) fn parts_of(file: &Path) -> Vec<PathBuf> {
    PARTS.iter().filter_map(|kind| sibling(file, &["prv"], kind)).collect()
}

/// A part stands for its trace.
pub(super) fn without_parts(files: Files) -> Files {
    let mut all = Files::new();
    let (parts, others): (Vec<_>, Vec<_>) = files
        .into_iter()
        .map(|file| (sibling(&file.0, &PARTS, "prv"), file))
        .partition(|own| own.0.is_some());
    all.extend(others.into_iter().map(|(_, file)| file));
    for (trace, is_named) in parts.into_iter().filter_map(|(trace, (_, is_named))| Some((trace?, is_named))) {
        if is_named && !all.iter().any(|(file, _)| sibling(file, &["prv"], "prv").as_ref() == Some(&trace)) {
            all.push((trace, true));
        }
    }
    all
}

/// Tells whether it is there.
pub(super) fn read_part(
    trace: Option<&Path>,
    kind: &str,
    within: &Input,
    builder: &mut Builder,
    mut read: impl FnMut(&[u8]),
) -> bool {
    let Some(path) = trace.and_then(|trace| sibling(trace, &["prv"], kind)) else { return false };
    let progress = Progress::default();
    let meter = Meter {
        progress: &progress,
        refusal: builder.refusal().clone(),
        expansion: within.meter().expansion.of_member(),
    };
    let fault = File::open(path).and_then(|file| input_of(file, meter)).map(|mut input| {
        if each_line(&mut input, |line, _| read(line)).is_some() {
            read(input.bytes().trim_ascii());
        }
        input.fault()
    });
    if let Some(cause) = fault.unwrap_or_else(|cause| Some(cause.to_string())) {
        builder.warnings.note(format!("Its .{kind} file cannot be read whole: {cause}"));
    }
    true
}
