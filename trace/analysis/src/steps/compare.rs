//! What differs between two steps.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::states::Roster;
use tracescape_core::{Error, LabelId, Nanos, Progress, SliceId, TrackId};

use super::step::{Part, Step};
use crate::gpu;
use crate::tally::Tally;

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Comparison {
    /// Positions among the steps.
    pub a: usize,
    pub b: usize,
    /// They are compared on one rank: the one that others wait for in `b`, or else the one that takes longest.
    pub rank: Option<u32>,
    /// The largest change first.
    pub names: Vec<Change>,
}

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Change {
    pub name: String,
    pub is_on_gpu: bool,
    pub a_ns: Nanos,
    pub b_ns: Nanos,
    /// From the step that has more of it.
    #[serde(skip)]
    pub example: SliceId,
}

/// By kernel, and on the host by operator, or else by the innermost slice.
fn tally(roster: &Roster, part: &Part, progress: &Progress) -> Result<Tally, Error> {
    let (trace, mut tally) = (roster.trace, Tally::default());
    let device = trace.track(part.slice.track).device();
    for thread in trace.devices()[device].tracks().map(TrackId::new) {
        progress.advance(0)?;
        roster.sweep(thread, &part.time, |time, stack| {
            tally.add(trace, stack.doing(), time.end - time.start)
        })?;
    }
    for (worker, time) in &part.on_gpus {
        let worker = &roster.workers[*worker];
        for window in roster.windows(worker.tracks.iter(), time).concat() {
            progress.advance(0)?;
            let pieces = gpu::pieces(roster, worker, &window)?.into_iter();
            pieces.for_each(|piece| tally.add(trace, &piece.call, piece.time.end - piece.time.start));
        }
    }
    Ok(tally)
}

/// None if they have no rank in common.
pub(super) fn compare(
    roster: &Roster,
    steps: &[Step],
    [a, b]: [usize; 2],
    progress: &Progress,
) -> Result<Option<Comparison>, Error> {
    let pairs = steps[b].parts.iter().filter_map(|own| {
        let other = steps[a].parts.binary_search_by_key(&own.series, |other| other.series).ok()?;
        Some([&steps[a].parts[other], own])
    });
    let is_awaited = |part: &Part| part.rank.is_some() && part.rank == steps[b].slowest_rank;
    let Some(parts) = pairs.min_by_key(|[_, own]| Reverse((is_awaited(own), own.time.end - own.time.start)))
    else {
        return Ok(None);
    };
    let (trace, mut changes) = (roster.trace, FxHashMap::<Option<LabelId>, Change>::default());
    for (side, part) in parts.iter().enumerate() {
        for (label, entry) in tally(roster, part, progress)?.ranked() {
            let label = Some(label).filter(|&label| label != trace.function(trace.slice(part.slice).label));
            let change = changes.entry(label).or_insert_with(|| Change {
                name: label.map_or("the step itself", |label| trace.name(label)).to_owned(),
                is_on_gpu: label.is_some_and(|label| trace.is_on_gpu(label)),
                a_ns: 0,
                b_ns: 0,
                example: entry.example,
            });
            *if side == 0 { &mut change.a_ns } else { &mut change.b_ns } = entry.time;
            change.example = if change.b_ns > change.a_ns { entry.example } else { change.example };
        }
    }
    let mut names = Vec::from_iter(changes.into_values().filter(|change| change.a_ns != change.b_ns));
    names.sort_by_key(|change| (Reverse(change.a_ns.abs_diff(change.b_ns)), change.example));
    Ok(Some(Comparison { a, b, rank: parts[1].rank, names }))
}
