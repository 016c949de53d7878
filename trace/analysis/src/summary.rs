use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use tracescape_core::model::internals;
use tracescape_core::totals::label_totals;
use tracescape_core::{LabelId, Layer, Nanos, Role, Row, Trace, TrackId, sampled};

use crate::procedure::Procedure;

pub(crate) const SAMPLES: Procedure<(), SampleCounts> =
    Procedure { name: "samples", run: |scope, (), _, _| Ok(sample_counts(&scope.trace)) };

/// Of the tracks that have any.
type SampleCounts = BTreeMap<TrackId, u64>;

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
    /// Sampled stacks. Their charts are among neither `slices` nor `instants`, and add no time.
    pub samples: u64,
    /// The finished slices' time, at every depth.
    pub total_duration_ns: u128,
    /// The deepest row of any track. Depth 0 is outermost.
    pub max_depth: usize,
    pub tracks: Vec<TrackSummary>,
    /// The 50 names with the most time.
    pub top: Vec<NameTotal>,
    pub warnings: Vec<String>,
    /// How many things of each kind are sound, but not shown.
    pub left_out: BTreeMap<String, u64>,
    /// The paths of the source files whose text it holds.
    pub sources: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrackSummary {
    pub path: Vec<String>,
    pub slices: u64,
    pub samples: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NameTotal {
    pub name: String,
    pub count: u64,
    pub total_ns: u128,
}

/// The names with the most time, less echoes, scaffolding and chunks. A recursive call counts at each depth.
pub fn top_functions(trace: &Trace) -> Vec<NameTotal> {
    top(trace, |label| internals::is_summed(trace, label).then(|| trace.function(label)))
}

/// `row_of` gives the label that another's slices count under, if they count.
fn top(trace: &Trace, row_of: impl Fn(LabelId) -> Option<LabelId>) -> Vec<NameTotal> {
    let mut totals: Vec<(u64, u128)> = vec![(0, 0); trace.labels().len()];
    let of_slices =
        trace.labels().zip(label_totals(trace)).map(|(label, more)| (label, more.slices, more.time));
    let measures =
        (0..trace.tracks().len()).flat_map(|track| internals::measures(trace, TrackId::new(track)));
    let of_measures = (measures.filter(|measure| measure.path.len() == 1))
        .map(|measure| (measure.path[0], measure.calls, measure.total.into()));
    for (label, count, time) in of_slices.chain(of_measures) {
        if let Some(total) = row_of(label).map(|row| &mut totals[row.index()]) {
            *total = (total.0.saturating_add(count), total.1.saturating_add(time));
        }
    }
    let used = trace.labels().zip(&totals).filter(|(_, total)| total.0 > 0);
    let mut names: Vec<_> =
        used.map(|(label, &(count, time))| (Reverse(time), trace.name(label), count)).collect();
    if names.len() > TOP_NAMES {
        names.select_nth_unstable(TOP_NAMES);
        names.truncate(TOP_NAMES);
    }
    names.sort_unstable();
    let total =
        |(Reverse(total_ns), name, count): (_, &str, _)| NameTotal { name: name.to_owned(), count, total_ns };
    names.into_iter().map(total).collect()
}

fn sample_counts(trace: &Trace) -> SampleCounts {
    let here = || {
        sampled::all_tracks(trace).into_iter().map(|track| (track, sampled::count(trace, track))).collect()
    };
    sampled::has_samples(trace).then(|| SAMPLES.fact(trace)).flatten().unwrap_or_else(here)
}

/// Counts what the files hold, whatever its role.
pub fn summarise(trace: &Trace) -> Summary {
    let (samples, all) = (sample_counts(trace), (0..trace.tracks().len()).map(TrackId::new));
    let measured =
        Vec::from_iter(all.clone().filter(|id| !samples.contains_key(id)).map(|id| trace.track(id)));
    let rows: Vec<&Row> = measured.iter().flat_map(|track| track.rows()).collect();
    let is_measured = |label: LabelId| trace.role(label) != Role::Sample;
    let totals = trace.labels().zip(label_totals(trace)).filter(|(label, _)| is_measured(*label));
    let total_duration_ns = totals.fold(0, |all, (_, total)| total.time.saturating_add(all));
    let track_summary = |id: TrackId| TrackSummary {
        path: trace.path(id).into_iter().map(str::to_owned).collect(),
        slices: if samples.contains_key(&id) { 0 } else { trace.track(id).slice_count() },
        samples: samples.get(&id).copied().unwrap_or(0),
    };
    Summary {
        format: trace.format().to_owned(),
        start_ns: trace.start_ns(),
        end_ns: trace.start_ns() + trace.duration(),
        slices: measured.iter().map(|track| track.slice_count()).sum(),
        unfinished: rows.iter().filter(|row| internals::ends_unfinished(row)).count() as u64,
        instants: measured.iter().map(|track| track.row(Layer::Instants).len() as u64).sum(),
        flows: trace.flows().len() as u64,
        counter_samples: trace.counters().iter().map(|counter| counter.samples().len() as u64).sum(),
        samples: samples.values().fold(0, |all, own| own.saturating_add(all)),
        total_duration_ns,
        max_depth: measured.iter().map(|track| track.rows().len().saturating_sub(1)).max().unwrap_or(0),
        tracks: all.map(track_summary).collect(),
        top: top(trace, |label| is_measured(label).then(|| trace.namesake(label))),
        warnings: [trace.warnings(), &internals::memory(trace).faults()].concat(),
        left_out: trace.left_out().map(|(kind, count)| (kind.to_owned(), count)).collect(),
        sources: trace.source_paths().map(str::to_owned).collect(),
    }
}
