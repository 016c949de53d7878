//! Charm++: timelines of chares, blocks of entry methods, and their order by logical arrival.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tracescape_core::model::meaning;
use tracescape_core::text::natural_key;
use tracescape_core::{Arguments, Error, LabelId, Layer, Progress, Slice, Trace};

use super::gather::{End, Messages, Strand, Strung};
use super::graph::{Graph, Kind, Line, Operation, Spot};
use super::lists::NONE;
use super::phases::Phases;

fn is_entry(trace: &Trace, label: LabelId) -> bool {
    meaning::Kind::of(trace, label).is_entry()
}

pub(super) fn are_among(trace: &Trace, messages: &Messages) -> bool {
    let mut arguments = Arguments::default();
    let mut slices = messages.slices().map(|id| trace.slice(id));
    trace.labels().any(|label| is_entry(trace, label))
        && slices.any(|slice| is_entry(trace, slice.label) && arguments.get(trace, &slice, "chare").is_some())
}

/// The slice of the end if it is an entry method, or else the innermost one around it.
fn entry_of(trace: &Trace, end: &End) -> Option<(Spot, Slice)> {
    // An instant is a send outside any entry method, though the next may begin on the same tick.
    if end.spot.depth == NONE {
        return None;
    }
    let track = trace.track(end.spot.id().track);
    let around = (0..end.spot.depth.min(track.rows().len() as u32)).rev().filter_map(|depth| {
        let index = track.row(Layer::Depth(depth)).touching(end.time..end.time + 1).next_back()?;
        Some(Spot { depth, index: index.try_into().ok()?, ..end.spot })
    });
    let mut slices = [end.spot].into_iter().chain(around).map(|spot| (spot, trace.slice(spot.id())));
    slices.find(|(_, slice)| is_entry(trace, slice.label))
}

/// From processors to chares, the runtime's last. What no chare does stays with its processor.
pub(super) fn regroup(
    trace: &Trace,
    messages: &Messages,
    strands: Vec<Strand>,
    progress: &Progress,
) -> Result<Vec<Strand>, Error> {
    progress.begin("Sorting", strands.len() as u64);
    let split = |strand: Strand| {
        let mut ends = messages.ends_of(strand)?;
        let (mut arguments, mut chares) = (Arguments::default(), BTreeMap::<_, Vec<End>>::new());
        ends.sort_unstable();
        for ends in ends.chunk_by(|a, b| a.spot == b.spot) {
            let entry = entry_of(trace, &ends[0]);
            let is_runtime = entry.is_none_or(|(_, slice)| {
                meaning::Kind::of(trace, slice.label) == meaning::Kind::RuntimeEntry
            });
            let name = entry.and_then(|(_, slice)| arguments.get(trace, &slice, "chare"));
            let processor = trace.devices()[trace.track(ends[0].spot.id().track).device()].name();
            let spot = entry.map_or(ends[0].spot, |(spot, _)| spot);
            let own = chares.entry((name.unwrap_or_else(|| processor.to_owned()), is_runtime)).or_default();
            own.extend(ends.iter().map(|&end| End { spot, ..end }));
        }
        progress.advance(1).map(|()| chares)
    };
    let split: Vec<_> = strands.into_par_iter().map(split).collect::<Result<_, _>>()?;
    // A chare is the application's if any of its entry methods is.
    let mut chares = BTreeMap::<String, (bool, Vec<End>)>::new();
    for ((name, is_runtime), ends) in split.into_iter().flatten() {
        let chare = chares.entry(name).or_insert((true, Vec::new()));
        chare.0 &= is_runtime;
        chare.1.extend(ends);
    }
    let strand = |(name, (is_runtime, ends))| Strand {
        line: Line { name, rank: None, is_runtime, start: 0, operations: 0..0 },
        ends,
        tracks: Vec::new(),
    };
    let mut strands: Vec<Strand> = chares.into_iter().map(strand).collect();
    strands.sort_by_cached_key(|strand| (strand.line.is_runtime, natural_key(&strand.line.name)));
    Ok(strands)
}

/// Each entry method is an arrival, and one send for all that it sends.
pub(super) fn blocks(trace: &Trace, mut ends: Vec<End>) -> Strung {
    ends.sort_unstable();
    let entries = ends.chunk_by(|a, b| a.spot == b.spot);
    let mut entries: Vec<_> = entries.map(|ends| (trace.slice(ends[0].spot.id()), ends)).collect();
    entries.sort_by_key(|(slice, _)| slice.start);
    let mut strung = Strung::default();
    for (Slice { start, end, .. }, ends) in entries {
        let (spot, sends) = (ends[0].spot, ends.iter().filter(|end| end.number % 2 == 0));
        let mut times = sends.clone().map(|send| send.time.max(start));
        let sending = times.next().map(|first| (first, times.next_back().unwrap_or(first)));
        let end = if sending.is_some() { start } else { end };
        strung.operations.push(Operation { start, end, spot, kind: Kind::Arrival, stalled: 0 });
        strung.tie_to_last(ends.iter().filter(|end| end.number % 2 == 1));
        if let Some((start, end)) = sending {
            strung.operations.push(Operation { start, end, spot, kind: Kind::Send, stalled: 0 });
            strung.tie_to_last(sends);
        }
    }
    strung
}

/// Within each phase, puts a chare's blocks in the order in which they could have arrived: by the
/// length of the chain of messages that leads to them, and then by sender.
pub(super) fn reorder(graph: &mut Graph, phases: &mut Phases, order: &[u32]) {
    let mut arrivals = vec![(0, 0); graph.operations.len()];
    for &operation in order {
        let is_of_phase = |&other: &u32| phases.of[other as usize] == phases.of[operation as usize];
        let arrival = |sender: &u32| {
            let chain = if is_of_phase(sender) { arrivals[*sender as usize].0 + 1 } else { 0_u32 };
            (chain, graph.line_of[*sender as usize])
        };
        // What nobody sent for, like the send of a block, stays behind the operation before it.
        let inherited = || graph.previous(operation).filter(is_of_phase).map(|it| arrivals[it as usize]);
        let arrival = graph.senders.of(operation as usize).iter().map(arrival).max().or_else(inherited);
        arrivals[operation as usize] = arrival.unwrap_or_default();
    }
    let mut old: Vec<usize> = (0..arrivals.len()).collect();
    for line in &graph.lines {
        old[line.operations.clone()].sort_by_key(|&operation| (phases.of[operation], arrivals[operation]));
    }
    let mut new = vec![NONE; old.len()];
    (0..).zip(&old).for_each(|(position, &operation)| new[operation] = position);
    graph.operations = old.iter().map(|&operation| graph.operations[operation]).collect();
    phases.of = old.iter().map(|&operation| phases.of[operation]).collect();
    graph.messages.as_flattened_mut().iter_mut().for_each(|end| *end = new[*end as usize]);
    graph.index();
}
