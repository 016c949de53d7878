//! Collects the ends of messages and the members of collectives, and makes a graph of them.

use rayon::prelude::*;
use tracescape_core::model::{Flows, internals};
use tracescape_core::{Arguments, Error, Flow, FlowEnd, Nanos, Progress, SliceId, TrackId};

use super::graph::{Graph, Line, Operation, Spot};
use super::lists::NONE;
use super::{chares, ranks};
use crate::communication::{self, Ranks};
use crate::filter::Scope;

/// A rank, or else a device.
type Owner = Result<u32, usize>;

/// So that twice as many events can still be numbered.
const MAX_ENDS: usize = 1 << 29;
/// Few enough that each batch reuses the memory of the last.
const STRANDS_AT_ONCE: usize = 512;

/// Where a message leaves or arrives, or a member of a collective.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct End {
    pub spot: Spot,
    pub time: Nanos,
    /// Flow `m` has the ends `2m` and `2m + 1`. The members of collectives come after these.
    pub number: u32,
}

/// The ends on one timeline: those given, and those of the messages on its tracks.
pub(super) struct Strand {
    pub line: Line,
    pub ends: Vec<End>,
    pub tracks: Vec<TrackId>,
}

/// A timeline's operations, and for each end its number and its operation among them.
#[derive(Default)]
pub(super) struct Strung {
    pub operations: Vec<Operation>,
    pub ends: Vec<(u32, u32)>,
}

impl Strung {
    pub fn tie_to_last<'a>(&mut self, ends: impl IntoIterator<Item = &'a End>) {
        let last = self.operations.len() as u32 - 1;
        self.ends.extend(ends.into_iter().map(|end| (end.number, last)));
    }
}

/// One for each rank, then one for each device of no rank; and by track, which of them it is on.
fn strands(scope: &Scope) -> (Vec<Strand>, Vec<u32>) {
    let (trace, ranks) = (&*scope.trace, Ranks::of(&scope.trace));
    let owner = |track: TrackId| ranks.of_track(track).ok_or(trace.track(track).device());
    let mut tracks: Vec<_> = scope.tracks.iter().map(|&track| (owner(track), track)).collect();
    tracks.sort_unstable();
    let mut strand_of = vec![NONE; trace.tracks().len()];
    let strand = |(number, tracks): (u32, &[(Owner, TrackId)])| {
        tracks.iter().for_each(|(_, track)| strand_of[track.index()] = number);
        let device = trace.devices()[trace.track(tracks[0].1).device()].name();
        let rank = tracks[0].0.ok();
        let name = rank.map_or_else(|| device.to_owned(), |rank| format!("rank {rank}"));
        let outermost = tracks.iter().filter_map(|&(_, track)| trace.track(track).rows().first());
        let start = outermost
            .filter_map(|row| Some(internals::clock(row).time(internals::blocks(row).first()?).start))
            .min();
        let start = start.unwrap_or(0).max(scope.time.start);
        let line = Line { name, rank, is_runtime: false, start, operations: 0..0 };
        Strand { line, ends: Vec::new(), tracks: tracks.iter().map(|&(_, track)| track).collect() }
    };
    ((0..).zip(tracks.chunk_by(|a, b| a.0 == b.0)).map(strand).collect(), strand_of)
}

fn too_much() -> Error {
    Error::unusable("the trace", "it communicates too much to be put in logical time")
}

fn end(slice: SliceId, time: Nanos, number: usize) -> Result<End, Error> {
    let spot = Spot::new(slice).filter(|_| number < MAX_ENDS).ok_or_else(too_much)?;
    Ok(End { spot, time, number: number as u32 })
}

/// The flows that are messages with both ends in the scope. Where they leave is read a timeline at a time.
pub(super) struct Messages<'a> {
    flows: &'a Flows,
    is_kept: Vec<bool>,
    /// By track: the position of the first flow that leaves it.
    firsts: Vec<usize>,
    /// In order.
    arrivals: Vec<End>,
}

impl<'a> Messages<'a> {
    fn new(scope: &'a Scope) -> Result<Self, Error> {
        let (trace, flows) = (&*scope.trace, internals::flows(&scope.trace));
        if 2 * trace.flows().len() > MAX_ENDS {
            return Err(too_much());
        }
        let sizes = communication::sizes(trace);
        let is_kept = |arguments: &mut Arguments, flow: Flow| {
            let is_inside =
                |end: &FlowEnd| scope.time.contains(&end.time) && scope.keeps(end.slice, arguments);
            sizes[flow.label.index()].is_some() && [flow.from, flow.to].iter().all(is_inside)
        };
        let is_kept: Vec<bool> = flows.par_iter().map_init(Arguments::default, is_kept).collect();
        let (mut firsts, mut arrivals) =
            (Vec::new(), Vec::with_capacity(is_kept.iter().filter(|&&is| is).count()));
        for (at, (Flow { from, to, .. }, &is_kept)) in flows.iter().zip(&is_kept).enumerate() {
            firsts.resize(firsts.len().max(from.slice.track.index() + 1), at);
            arrivals.extend(is_kept.then(|| end(to.slice, to.time, 2 * at + 1)).transpose()?);
        }
        arrivals.par_sort_unstable_by_key(|end| end.spot.id().track);
        Ok(Self { flows, is_kept, firsts, arrivals })
    }

    /// Their numbers lie below this.
    fn ends(&self) -> usize {
        2 * self.is_kept.len()
    }

    pub fn slices(&self) -> impl Iterator<Item = SliceId> {
        let kept = self.flows.iter().zip(&self.is_kept).filter(|&(_, &is_kept)| is_kept);
        kept.flat_map(|(flow, _)| [flow.from.slice, flow.to.slice])
    }

    pub fn ends_of(&self, Strand { mut ends, tracks, .. }: Strand) -> Result<Vec<End>, Error> {
        for track in tracks {
            let sent =
                (self.firsts.get(track.index()).copied().unwrap_or(0)..).zip(self.flows.leaving(track));
            for (at, Flow { from, .. }) in sent.filter(|&(at, _)| self.is_kept.get(at) == Some(&true)) {
                ends.push(end(from.slice, from.time, 2 * at)?);
            }
            let arrivals = &self.arrivals[self.arrivals.partition_point(|end| end.spot.id().track < track)..];
            ends.extend(arrivals.iter().take_while(|end| end.spot.id().track == track));
        }
        Ok(ends)
    }
}

/// With the line of each track, which chares do not have.
pub(super) fn gather(scope: &Scope, progress: &Progress) -> Result<(Graph, Vec<u32>), Error> {
    let (trace, (mut strands, strand_of), messages) = (&*scope.trace, strands(scope), Messages::new(scope)?);
    if chares::are_among(trace, &messages) {
        let strands = chares::regroup(trace, &messages, strands, progress)?;
        let (graph, _) = join(strands, &messages, &[], |ends| chares::blocks(trace, ends), progress)?;
        return Ok((graph, Vec::new()));
    }

    let mut collectives = Vec::new();
    for (number, members) in (0..).zip(communication::collectives(scope, progress)?) {
        for member in members {
            let Some(strand) = strands.get_mut(strand_of[member.track.index()] as usize) else { continue };
            strand.ends.push(end(member, 0, messages.ends() + collectives.len())?);
            collectives.push(number);
        }
    }
    let calls = ranks::Calls::new(trace, messages.ends() as u32);
    let (graph, line_of) = join(strands, &messages, &collectives, |ends| calls.operations(ends), progress)?;
    let line_of = |&strand: &u32| line_of.get(strand as usize).copied().unwrap_or(NONE);
    Ok((graph, strand_of.iter().map(line_of).collect()))
}

/// `collectives` has the collective of each end that follows those of the messages. With the graph
/// comes each strand's line, which one without ends does not get.
fn join(
    mut strands: Vec<Strand>,
    found: &Messages,
    collectives: &[u32],
    string: impl Fn(Vec<End>) -> Strung + Sync,
    progress: &Progress,
) -> Result<(Graph, Vec<u32>), Error> {
    progress.begin("Ordering", strands.len() as u64);
    let strung = |mut strand: Strand| {
        let line = std::mem::take(&mut strand.line);
        progress.advance(1).and_then(|()| Ok((line, string(found.ends_of(strand)?))))
    };
    let (messages, mut line_of) = (vec![[NONE; 2]; found.ends() / 2], Vec::new());
    let collective_count = collectives.last().map_or(0, |&last| last as usize + 1);
    let mut graph = Graph { messages, collective_count, ..Graph::default() };
    while !strands.is_empty() {
        let batch = strands.par_drain(..strands.len().min(STRANDS_AT_ONCE));
        for (line, own) in batch.map(strung).collect::<Result<Vec<_>, Error>>()? {
            if own.operations.is_empty() {
                line_of.push(NONE);
                continue;
            }
            let (first, number) = (graph.operations.len(), graph.lines.len() as u32);
            graph.operations.extend(own.operations);
            graph.collective_of.resize(graph.operations.len(), NONE);
            graph.line_of.resize(graph.operations.len(), number);
            graph.lines.push(Line { operations: first..graph.operations.len(), ..line });
            line_of.push(number);
            for (end, operation) in own.ends {
                match (end as usize).checked_sub(found.ends()) {
                    Some(member) => graph.collective_of[first + operation as usize] = collectives[member],
                    None => graph.messages.as_flattened_mut()[end as usize] = first as u32 + operation,
                }
            }
        }
    }
    // What collectives send among themselves is how they work, and not the program's structure.
    let is_structure = |&end: &u32| end != NONE && graph.collective_of[end as usize] == NONE;
    graph.messages.retain(|ends| ends.iter().any(is_structure));
    graph.index();
    Ok((graph, line_of))
}
