use std::ops::Range;

use rayon::prelude::*;

use crate::{Layer, Row, Trace, Track};

/// The mean stack depth of each band of tracks, in each of `bins` equal parts of the run.
pub fn activity(trace: &Trace, bands: &[Range<usize>], bins: usize) -> Vec<Vec<f32>> {
    let per_nano = bins as f64 / trace.duration().max(1) as f64;
    let band_activity = |band: &Range<usize>| {
        let mut depth = vec![0.0_f64; bins];
        for slice in
            trace.tracks()[band.clone()].iter().flat_map(|track| track.rows()).flat_map(|row| row.iter())
        {
            let (from, to) = (slice.start as f64 * per_nano, slice.end as f64 * per_nano);
            for (bin, depth) in depth.iter_mut().enumerate().take(to as usize + 1).skip(from as usize) {
                *depth += to.min(bin as f64 + 1.0) - from.max(bin as f64);
            }
        }
        depth.into_iter().map(|sum| (sum / band.len().max(1) as f64) as f32).collect()
    };
    bands.par_iter().map(band_activity).collect()
}

/// PyTorch's categories for slices that only name a stretch of time, and are no work.
const ANNOTATIONS: [&str; 3] = ["gpu_user_annotation", "user_annotation", "Trace"];

/// For each track, the share of the run during which it has any work. Annotations are none.
pub fn busy_shares(trace: &Trace) -> Vec<f32> {
    let is_work: Vec<bool> =
        trace.labels().map(|label| !ANNOTATIONS.contains(&trace.category(label))).collect();
    let share = |track: &Track| {
        let overhangs = track.overhangs();
        let outermost =
            [track.row(Layer::Depth(0))].into_iter().chain(overhangs.iter().map(|(_, parts)| parts));
        let looks_inside = outermost.clone().flat_map(Row::iter).any(|slice| !is_work[slice.label.index()]);
        let slices: Vec<&Row> =
            if looks_inside { track.rows().iter().collect() } else { outermost.collect() };
        let mut spans: Vec<_> = slices
            .into_iter()
            .flat_map(Row::iter)
            .filter(|slice| is_work[slice.label.index()])
            .map(|slice| (slice.start, slice.end))
            .collect();
        spans.sort();
        let (busy, _) = spans.into_iter().fold((0, 0), |(busy, until), (start, end)| {
            (busy + (end - start.max(until)).max(0), end.max(until))
        });
        (busy as f64 / trace.duration().max(1) as f64) as f32
    };
    trace.tracks().par_iter().map(share).collect()
}

/// How many slices and instants have each label.
pub fn label_counts(trace: &Trace) -> Vec<u64> {
    let mut counts = vec![0; trace.labels().len()];
    let rows =
        trace.tracks().iter().flat_map(|track| track.rows().iter().chain([track.row(Layer::Instants)]));
    rows.flat_map(Row::iter).for_each(|slice| counts[slice.label.index()] += 1);
    counts
}
