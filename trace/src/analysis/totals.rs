//! Sums over all slices. A paged file has them ready, and any other trace is walked once.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Walk;
use crate::model::LabelTotal;
use crate::{LabelId, Layer, Nanos, Progress, Trace, Track};

/// By label.
pub(crate) fn label_totals(trace: &Trace) -> &[LabelTotal] {
    // Not within `get_or_init`: a thread that waits in rayon may take up other work that asks too.
    trace.filed.totals.get().unwrap_or_else(|| {
        // A block that cannot be read is among the trace's faults.
        let (shares, _) = Walk::new(trace).fold_readable(
            &Progress::default(),
            || vec![FxHashMap::<LabelId, LabelTotal>::default()],
            |share, stretch| {
                stretch
                    .slices()
                    .for_each(|slice| share[0].entry(slice.label).or_default().add(stretch.layer(), &slice))
            },
            |first, second| first.into_iter().chain(second).collect(),
        );
        let mut totals = vec![LabelTotal::default(); trace.labels().len()];
        for (label, more) in shares.into_iter().flatten() {
            let total = &mut totals[label.index()];
            (total.slices, total.instants, total.time) =
                (total.slices + more.slices, total.instants + more.instants, total.time + more.time);
        }
        trace.filed.totals.get_or_init(|| totals)
    })
}

/// How many slices and instants have each label.
pub fn label_counts(trace: &Trace) -> Vec<u64> {
    label_totals(trace).iter().map(|total| total.slices.saturating_add(total.instants)).collect()
}

/// PyTorch's categories for slices that only name a stretch of time, and are no work.
const ANNOTATIONS: [&str; 3] = ["gpu_user_annotation", "user_annotation", "Trace"];

/// By track.
pub(crate) fn busy_times(trace: &Trace) -> &[u64] {
    trace.filed.busy.get().unwrap_or_else(|| {
        let is_work: Vec<bool> =
            trace.labels().map(|label| !ANNOTATIONS.contains(&trace.category(label))).collect();
        let busy = trace.tracks().par_iter().map(|track| busy_time(track, &is_work)).collect();
        trace.filed.busy.get_or_init(|| busy)
    })
}

fn busy_time(track: &Track, is_work: &[bool]) -> u64 {
    let overhangs = track.known_overhangs().iter().map(|(_, parts)| parts);
    let mut outermost = [track.row(Layer::Depth(0))].into_iter().chain(overhangs).flat_map(|row| row.iter());
    let all_work =
        outermost.try_fold(0, |busy, slice| is_work[slice.label.index()].then(|| busy + slice.duration()));
    let busy = all_work.unwrap_or_else(|| {
        let work = track.in_time_order(&(0..Nanos::MAX)).filter(|(_, slice)| is_work[slice.label.index()]);
        work.fold((0, 0), |(busy, until), (_, slice)| {
            (busy + (slice.end - slice.start.max(until)).max(0), slice.end.max(until))
        })
        .0
    });
    busy as u64
}

/// For each track, the share of the run during which it has any work. Annotations are none.
pub fn busy_shares(trace: &Trace) -> Vec<f32> {
    busy_times(trace).iter().map(|&busy| (busy as f64 / trace.duration().max(1) as f64) as f32).collect()
}
