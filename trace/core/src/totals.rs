//! Sums over all slices. A paged file has them ready, and any other trace is walked once.

use rustc_hash::FxHashMap;

use crate::model::LabelTotal;
use crate::{LabelId, Progress, Trace, Walk};

/// By label.
pub fn label_totals(trace: &Trace) -> &[LabelTotal] {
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
