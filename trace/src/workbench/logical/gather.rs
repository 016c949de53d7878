//! Collects the ends of messages and the members of collectives, and makes a graph of them.

use rayon::prelude::*;

use super::graph::{Graph, Kind, Line, Operation, Spot};
use super::lists::NONE;
use super::{chares, ranks};
use crate::workbench::communication::{self, Ranks};
use crate::workbench::{Arguments, Scope};
use crate::{Error, FlowEnd, Nanos, Progress, SliceId, TrackId};

/// A rank, or else a device.
type Owner = Result<u32, usize>;

/// So that twice as many events can still be numbered.
const MOST_ENDS: usize = 1 << 29;

/// Where a message leaves or arrives, or a member of a collective.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct End {
    pub spot: Spot,
    pub time: Nanos,
    /// Message `m` has the ends `2m` and `2m + 1`. The members of collectives come after these.
    pub number: u32,
}

/// The ends on one timeline.
pub(super) struct Strand {
    pub line: Line,
    pub ends: Vec<End>,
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
        let start = outermost.filter_map(|row| Some(row.clock.time(row.blocks.first()?).start)).min();
        let start = start.unwrap_or(0).max(scope.time.start);
        Strand { line: Line { name, rank, is_runtime: false, start, operations: 0..0 }, ends: Vec::new() }
    };
    ((0..).zip(tracks.chunk_by(|a, b| a.0 == b.0)).map(strand).collect(), strand_of)
}

struct Gathering<'a> {
    scope: &'a Scope,
    strands: Vec<Strand>,
    strand_of: &'a [u32],
    count: usize,
    arguments: Arguments,
}

impl Gathering<'_> {
    fn admits(&mut self, FlowEnd { slice, time }: FlowEnd) -> bool {
        self.scope.time.contains(&time) && self.scope.keeps(slice, &mut self.arguments)
    }

    fn add(&mut self, slice: SliceId, time: Nanos) -> Result<(), Error> {
        let too_much = || Error::unusable("the trace", "it communicates too much to be put in logical time");
        let spot = Spot::new(slice).filter(|_| self.count < MOST_ENDS).ok_or_else(too_much)?;
        let end = End { spot, time, number: self.count as u32 };
        self.strands[self.strand_of[slice.track.index()] as usize].ends.push(end);
        self.count += 1;
        Ok(())
    }
}

/// With the line of each track, which chares do not have.
pub(super) fn gather(scope: &Scope, progress: &Progress) -> Result<(Graph, Vec<u32>), Error> {
    let trace = &*scope.trace;
    let (strands, strand_of) = strands(scope);
    let mut found =
        Gathering { scope, strands, strand_of: &strand_of, count: 0, arguments: Arguments::default() };
    progress.begin("Gathering", trace.flows().len() as u64);
    for (seen, (flow, _)) in communication::messages(trace).enumerate() {
        if seen % 4096 == 0 {
            progress.advance(4096)?;
        }
        if found.admits(flow.from) && found.admits(flow.to) {
            found.add(flow.from.slice, flow.from.time)?;
            found.add(flow.to.slice, flow.to.time)?;
        }
    }
    let message_ends = found.count as u32;
    if chares::are_among(trace, &found.strands) {
        let strands = chares::regroup(trace, found.strands, progress)?;
        let graph = join(strands, message_ends, &[], |ends| chares::blocks(trace, ends), progress)?;
        return Ok((graph, Vec::new()));
    }

    let mut collectives = Vec::new();
    for (number, members) in (0..).zip(communication::collectives(scope, progress)?) {
        for member in members.into_iter().filter(|member| strand_of[member.track.index()] != NONE) {
            found.add(member, 0)?;
            collectives.push(number);
        }
    }
    let mut strands = found.strands;
    let mut kept = 0..;
    let line_of = |strand: &Strand| if strand.ends.is_empty() { None } else { kept.next() };
    let line_of: Vec<Option<u32>> = strands.iter().map(line_of).collect();
    strands.retain(|strand| !strand.ends.is_empty());
    let calls = ranks::Calls::new(trace, message_ends);
    let graph = join(strands, message_ends, &collectives, |ends| calls.operations(ends), progress)?;
    let line_of = |&strand: &u32| line_of.get(strand as usize).copied().flatten().unwrap_or(NONE);
    Ok((graph, strand_of.iter().map(line_of).collect()))
}

/// `collectives` has the collective of each end that follows the `message_ends`.
fn join(
    strands: Vec<Strand>,
    message_ends: u32,
    collectives: &[u32],
    string: impl Fn(Vec<End>) -> Strung + Sync,
    progress: &Progress,
) -> Result<Graph, Error> {
    progress.begin("Ordering", strands.len() as u64);
    let strung = |Strand { line, ends }| progress.advance(1).map(|()| (line, string(ends)));
    let strung: Vec<(Line, Strung)> = strands.into_par_iter().map(strung).collect::<Result<_, _>>()?;

    let count = strung.iter().map(|(_, own)| own.operations.len()).sum();
    let (mut lines, mut operations) = (Vec::new(), Vec::with_capacity(count));
    let mut messages = vec![[0; 2]; message_ends as usize / 2];
    let mut collective_of = vec![NONE; count];
    for (line, own) in strung {
        let first = operations.len();
        operations.extend(own.operations);
        lines.push(Line { operations: first..operations.len(), ..line });
        for (end, operation) in own.ends {
            match end.checked_sub(message_ends) {
                Some(member) => collective_of[first + operation as usize] = collectives[member as usize],
                None => messages.as_flattened_mut()[end as usize] = first as u32 + operation,
            }
        }
    }
    // What collectives send among themselves is how they work, and not the program's structure.
    messages.retain(|ends| ends.iter().any(|&end| operations[end as usize].kind != Kind::Collective));
    let collective_count = collectives.last().map_or(0, |&last| last as usize + 1);
    Ok(Graph::new(lines, operations, messages, collective_of, collective_count))
}
