//! The logical structure of a message-passing program: its phases and steps, and how late each
//! event is for its step. After Isaacs et al.; `docs/mpi.md` has the method.

mod chares;
mod clusters;
mod delays;
mod gather;
mod graph;
mod lateness;
mod lists;
mod order;
mod phases;
mod ranks;
pub mod staging;
mod steps;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tracescape_core::{Error, Nanos, Progress, SliceId, Trace, TrackId, text};

pub use clusters::Cluster;
pub use delays::{Delays, Late, UNLIKE_STEPS};

use crate::communication::{self, ClockError};
use crate::filter::Scope;
use crate::procedure::Procedure;
use graph::{Line, Spot};
use phases::Phases;

pub(crate) const STRUCTURE: Procedure<(), Structure> =
    Procedure { name: "structure", run: |scope, (), _, progress| structure(scope, progress) };

#[derive(Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Structure {
    /// Ranks by their numbers; or the application's chares, and then the runtime's.
    pub timelines: Vec<Timeline>,
    pub events: Vec<Event>,
    pub steps: u32,
    /// Disjoint runs of steps that cover them all: the phases, joined where they overlap.
    pub bands: Vec<Range<u32>>,
    /// The sending and the receiving event.
    pub messages: Vec<[u32; 2]>,
    pub phases: usize,
    /// How many messages, and members of collectives, were set loose because they close a circle.
    pub cuts: usize,
    pub clock_error: ClockError,
    /// By operation.
    spots: Vec<Spot>,
    /// Empty for chares, which share tracks and move between them.
    timeline_of_track: Vec<u32>,
    /// Only for chares: the events, by track and start.
    by_track: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Timeline {
    pub name: String,
    pub rank: Option<u32>,
    /// By rising step, one a step at most.
    pub events: Range<usize>,
    /// A chare of the Charm++ runtime.
    pub is_runtime: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Event {
    /// Even for a computation, odd for an operation.
    pub step: u32,
    pub is_computation: bool,
    pub start: Nanos,
    pub end: Nanos,
    pub lateness: Nanos,
    pub differential: Nanos,
    operation: u32,
    /// The latest of its direct predecessors.
    cause: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Merge phases until each holds every timeline, which suits bulk-synchronous programs.
    pub merges_phases: bool,
}

/// It reads no slice.
pub fn has_communication(trace: &Trace) -> bool {
    communication::has_collectives(trace) || communication::has_messages(trace)
}

/// It has no timelines if nothing communicates.
pub fn structure(scope: &Scope, progress: &Progress) -> Result<Structure, Error> {
    STRUCTURE
        .far(scope, || (), progress)
        .unwrap_or_else(|| structure_with(scope, Options::default(), progress))
}

pub fn structure_with(scope: &Scope, options: Options, progress: &Progress) -> Result<Structure, Error> {
    let (mut graph, timeline_of_track) = gather::gather(scope, progress)?;
    let clock_error = graph.clock_error(&scope.trace);
    let (mut order, cuts) = order::untangle(&mut graph, progress)?;
    let mut phases = Phases::new(&graph);
    progress.advance(0)?;
    if options.merges_phases {
        phases.merge_leaps(&graph);
    }
    let has_chares = graph.has_chares();
    if has_chares {
        chares::reorder(&mut graph, &mut phases, &order);
        (order, _) = order::untangle(&mut graph, progress)?;
    }
    let (steps, spans) = steps::assign(&graph, &phases, &order, progress)?;
    let bands: Vec<_> = steps::bands(spans).into_iter().map(|band| 2 * band.start..2 * band.end).collect();
    let step_count = bands.last().map_or(0, |band| band.end);
    let phase_count = phases.count;
    drop((order, phases));
    let (events, event_of) = lateness::events(&graph, &steps, step_count);
    progress.advance(0)?;

    graph.messages.as_flattened_mut().par_iter_mut().for_each(|end| *end = event_of[*end as usize]);
    let mut first = 0;
    let timeline = |Line { name, rank, is_runtime, operations, .. }| {
        let end = event_of[operations.end - 1] as usize + 1;
        Timeline { name, rank, events: std::mem::replace(&mut first, end)..end, is_runtime }
    };
    let spots: Vec<Spot> = graph.operations.par_iter().map(|operation| operation.spot).collect();
    let mut by_track: Vec<u32> = (0..if has_chares { events.len() as u32 } else { 0 }).collect();
    by_track.par_sort_by_key(|&event| {
        let event = &events[event as usize];
        (spots[event.operation as usize].track, event.start)
    });
    Ok(Structure {
        timelines: graph.lines.into_iter().map(timeline).collect(),
        events,
        steps: step_count,
        bands,
        messages: graph.messages,
        phases: phase_count,
        cuts,
        clock_error,
        spots,
        timeline_of_track,
        by_track,
    })
}

impl Structure {
    pub fn has_chares(&self) -> bool {
        !self.by_track.is_empty()
    }

    pub fn warning(&self) -> Option<String> {
        let circles = (self.cuts > 0).then(|| {
            let cuts = text::count(self.cuts as u64);
            format!(
                "Messages and collective calls that wait for each other in a circle are not followed: {cuts}"
            )
        });
        circles.or_else(|| {
            let doubt = text::duration(self.clock_error.doubt() as f64);
            let text =
                || format!("{}. No event is blamed for lateness of up to {doubt}", self.clock_error.text());
            (self.clock_error.0 > 0).then(text)
        })
    }

    /// Of a computation: the operation that follows it.
    pub fn slice(&self, event: usize) -> SliceId {
        self.spots[self.events[event].operation as usize].id()
    }

    pub fn timeline_of(&self, event: usize) -> usize {
        self.timelines.partition_point(|timeline| timeline.events.end <= event)
    }

    /// The positions of a timeline's events within some steps.
    pub fn events_within(&self, timeline: usize, steps: &Range<u32>) -> Range<usize> {
        let all = self.timelines[timeline].events.clone();
        let first_from =
            |step: u32| all.start + self.events[all.clone()].partition_point(|it| it.step < step);
        first_from(steps.start)..first_from(steps.end)
    }

    /// The one under way there, or the next.
    pub fn event_at(&self, track: TrackId, time: Nanos) -> Option<usize> {
        if self.has_chares() {
            let first = self.by_track.partition_point(|&event| self.slice(event as usize).track < track);
            let end = self.by_track.partition_point(|&event| self.slice(event as usize).track <= track);
            let events = &self.by_track[first..end];
            let found = under_way(events, |&event| self.events[event as usize], time)?;
            return Some(events[found] as usize);
        }
        let events = &self.timelines.get(*self.timeline_of_track.get(track.index())? as usize)?.events;
        Some(events.start + under_way(&self.events[events.clone()], |&event| event, time)?)
    }

    /// From the event back along its latest predecessors, to the one that made most of its lateness.
    pub fn way_to_origin(&self, event: usize) -> Vec<usize> {
        let (mut way, mut at) = (Vec::new(), event);
        // Lateness that was made up for on the way does not reach the event.
        let (mut unexplained, mut most, mut length) = (self.events[event].lateness, 0, 1);
        loop {
            way.push(at);
            at = self.events[at].cause as usize;
            let inherited = self.events.get(at).map_or(0, |cause| cause.lateness.min(unexplained));
            if unexplained - inherited > most {
                (most, length) = (unexplained - inherited, way.len());
            }
            unexplained = inherited;
            if unexplained <= most {
                way.truncate(length);
                return way;
            }
        }
    }

    /// The events that add most lateness, the worst first. Those that add none, or no more than the clocks'
    /// error may, are left out.
    pub fn worst(&self, most: usize) -> Vec<usize> {
        let mut kept = BinaryHeap::new();
        for (index, event) in
            self.events.iter().enumerate().filter(|(_, event)| event.differential > self.clock_error.doubt())
        {
            let entry = (Reverse(event.differential), index);
            if kept.len() < most {
                kept.push(entry);
            } else if let Some(mut mildest) = kept.peek_mut().filter(|mildest| entry < **mildest) {
                *mildest = entry;
            }
        }
        kept.into_sorted_vec().into_iter().map(|(_, index)| index).collect()
    }
}

/// Among events in the order of their starts. An operation that starts at `time` wins, however short.
fn under_way<T>(items: &[T], event: impl Fn(&T) -> Event, time: Nanos) -> Option<usize> {
    let next = items.partition_point(|item| event(item).start < time);
    let mut starting = (next..items.len()).take_while(|&at| event(&items[at]).start == time);
    (starting.find(|&at| !event(&items[at]).is_computation))
        .or_else(|| next.checked_sub(1).filter(|&before| event(&items[before]).end > time))
        .or((next < items.len()).then_some(next))
}
