//! Rows by blocks and digests, for a viewer that must not wait for the disk.

mod fetcher;
mod view;

use std::ops::Range;

pub use fetcher::Fetcher;
pub use view::{RowView, find, parts_with, runs};

pub use crate::model::{BLOCK_LEN, LoadedPart, PackedSlice, Part};
use crate::model::{DAMAGED, NOTE};
use crate::{Error, LabelId, Layer, Progress, Row, Trace, Track};

/// The label at a position that the GPU gives.
pub fn label(trace: &Trace, index: usize) -> Option<LabelId> {
    (index < trace.labels().len()).then_some(LabelId(index as u32))
}

/// Up to `most` of `indices`, spread evenly but with no fixed stride, which tracks often have too.
pub fn sample(indices: Range<usize>, most: usize) -> impl ExactSizeIterator<Item = usize> {
    let (len, taken) = (indices.len(), indices.len().min(most));
    (0..taken).map(move |nth| {
        let (from, to) = (nth * len / taken, (nth + 1) * len / taken);
        indices.start + from + fastrand::Rng::with_seed((indices.start + nth) as u64).usize(..to - from)
    })
}

/// [`Track::overhangs`], worked out once.
pub fn overhangs(track: &Track) -> &[(u32, Row)] {
    track.known_overhangs()
}

/// The rows whose work a lane shows, each with the layer that its slices are of.
pub fn worked_rows(track: &Track, own: Layer, is_folded: bool) -> impl Iterator<Item = (Layer, &Row)> {
    let overhangs = if is_folded { overhangs(track) } else { &[] };
    let overhangs = overhangs.iter().map(|(depth, parts)| (Layer::Depth(*depth), parts));
    [(own, track.row(own))].into_iter().chain(overhangs.filter(move |&(layer, _)| layer > own))
}

/// Whether any of the track's slices is an outlier.
pub fn has_outlier(track: &Track) -> bool {
    track.rows.iter().any(|row| row.root.as_ref().is_some_and(|root| root.head.has_outlier))
}

/// What has gone wrong since the trace was opened, such as a block that could not be read.
pub fn faults(trace: &Trace) -> Vec<String> {
    trace.memory.faults()
}

/// Fails if any part of the trace could not be read since it was opened.
pub fn check(trace: &Trace) -> std::io::Result<()> {
    trace.memory.check()
}

/// [`check`], for after the trace has been handed on. It keeps none of the trace's blocks alive.
pub fn checker(trace: &Trace) -> impl Fn() -> std::io::Result<()> + Send + use<> {
    let faults = trace.memory.faults.clone();
    move || faults.check()
}

/// Checks all of a paged file, which opens without its blocks being read. Damage is then among its [`faults`].
pub fn verify(trace: &Trace, progress: &Progress) -> Result<(), Error> {
    // A cached copy is not the user's file, and goes once it proves damaged.
    let filed = trace.filed.args.as_ref().filter(|_| trace.format == "tscape");
    filed.map_or(Ok(()), |filed| filed.file.verify(progress))
}

/// Whether the reader of a `.tscape` file went around damaged frames.
pub fn has_skipped_damage(trace: &Trace) -> bool {
    trace.warnings().iter().any(|line| line.contains(DAMAGED) && !line.contains(NOTE))
}

/// The bytes of the blocks that are paged in.
pub fn resident_bytes(trace: &Trace) -> u64 {
    trace.memory.resident_bytes()
}
