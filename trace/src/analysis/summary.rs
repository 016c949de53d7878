use std::cmp::Reverse;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{LabelId, Layer, Nanos, Row, Trace, TrackId};

const TOP_NAMES: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    pub format: String,
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    pub slices: u64,
    /// Slices that never ended. They are among `slices`, and add nothing to the totals.
    pub unfinished: u64,
    pub instants: u64,
    pub flows: u64,
    pub counter_samples: u64,
    /// The finished slices' time, at every depth.
    pub total_duration_ns: u128,
    /// The deepest row of any track. Depth 0 is outermost.
    pub max_depth: usize,
    pub tracks: Vec<TrackSummary>,
    /// The 50 names with the most time.
    pub top: Vec<NameTotal>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrackSummary {
    pub path: Vec<String>,
    pub slices: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NameTotal {
    pub name: String,
    pub count: u64,
    pub total_ns: u128,
}

/// Count and time, by namesake.
type Totals = FxHashMap<LabelId, (u64, u128)>;

fn add(totals: &mut Totals, name: LabelId, count: u64, time: u128) {
    let total = totals.entry(name).or_default();
    *total = (total.0 + count, total.1 + time);
}

pub fn summarise(trace: &Trace) -> Summary {
    let rows: Vec<&Row> = trace.tracks().iter().flat_map(|track| track.rows()).collect();
    let totals = (rows.par_iter())
        .fold(Totals::default, |mut totals, row| {
            for slice in row.iter() {
                let time = if slice.unfinished { 0 } else { slice.duration() as u128 };
                add(&mut totals, trace.namesake(slice.label), 1, time);
            }
            totals
        })
        .reduce(Totals::default, |mut totals, more| {
            more.into_iter().for_each(|(name, (count, time))| add(&mut totals, name, count, time));
            totals
        });
    let mut names: Vec<_> =
        totals.iter().map(|(&label, &(count, time))| (Reverse(time), trace.name(label), count)).collect();
    names.sort_unstable();
    let track_summary = |index: usize| TrackSummary {
        path: trace.path(TrackId::new(index)).into_iter().map(str::to_owned).collect(),
        slices: trace.tracks()[index].slice_count(),
    };
    Summary {
        format: trace.format().to_owned(),
        start_ns: trace.start_ns(),
        end_ns: trace.start_ns() + trace.duration(),
        slices: trace.slice_count(),
        // Nothing can follow an unfinished slice in its row.
        unfinished: rows.iter().filter(|row| row.last().is_some_and(|slice| slice.unfinished)).count() as u64,
        instants: trace.tracks().iter().map(|track| track.row(Layer::Instants).len() as u64).sum(),
        flows: trace.flows().len() as u64,
        counter_samples: trace.counters().iter().map(|counter| counter.samples().len() as u64).sum(),
        total_duration_ns: totals.values().map(|total| total.1).sum(),
        max_depth: trace.tracks().iter().map(|track| track.rows().len().saturating_sub(1)).max().unwrap_or(0),
        tracks: (0..trace.tracks().len()).map(track_summary).collect(),
        top: (names.into_iter().take(TOP_NAMES))
            .map(|(Reverse(total_ns), name, count)| NameTotal { name: name.to_owned(), count, total_ns })
            .collect(),
        warnings: trace.warnings().to_vec(),
    }
}
