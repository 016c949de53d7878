use std::cmp::Reverse;

use serde::Serialize;

use super::totals::label_totals;
use crate::{Layer, Nanos, Row, Trace, TrackId};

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

pub fn summarise(trace: &Trace) -> Summary {
    let rows: Vec<&Row> = trace.tracks().iter().flat_map(|track| track.rows()).collect();
    let mut totals: Vec<(u64, u128)> = vec![(0, 0); trace.labels().len()];
    for (label, more) in trace.labels().zip(label_totals(trace)) {
        let total = &mut totals[trace.namesake(label).index()];
        *total = (total.0.saturating_add(more.slices), total.1.saturating_add(more.time));
    }
    let total_duration_ns = totals.iter().fold(0, |all, total| total.1.saturating_add(all));
    let measures = (0..trace.tracks().len()).flat_map(|track| trace.measures(TrackId::new(track)));
    for measure in measures.filter(|measure| measure.path.len() == 1) {
        let total = &mut totals[trace.namesake(measure.path[0]).index()];
        *total = (total.0.saturating_add(measure.calls), total.1 + u128::from(measure.total));
    }
    let used = trace.labels().zip(&totals).filter(|(_, total)| total.0 > 0);
    let mut names: Vec<_> =
        used.map(|(label, &(count, time))| (Reverse(time), trace.name(label), count)).collect();
    if names.len() > TOP_NAMES {
        names.select_nth_unstable(TOP_NAMES);
        names.truncate(TOP_NAMES);
    }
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
        unfinished: rows.iter().filter(|row| row.ends_unfinished()).count() as u64,
        instants: trace.tracks().iter().map(|track| track.row(Layer::Instants).len() as u64).sum(),
        flows: trace.flows().len() as u64,
        counter_samples: trace.counters().iter().map(|counter| counter.samples().len() as u64).sum(),
        total_duration_ns,
        max_depth: trace.tracks().iter().map(|track| track.rows().len().saturating_sub(1)).max().unwrap_or(0),
        tracks: (0..trace.tracks().len()).map(track_summary).collect(),
        top: (names.into_iter())
            .map(|(Reverse(total_ns), name, count)| NameTotal { name: name.to_owned(), count, total_ns })
            .collect(),
        warnings: trace.warnings().to_vec(),
    }
}
