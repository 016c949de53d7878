//! Makes events of operations and the computations between them, and finds how late each is.

use std::ops::Range;

use rayon::prelude::*;
use tracescape_core::Nanos;

use super::Event;
use super::graph::{Graph, Kind, Line};
use super::lists::NONE;

/// An event and its lateness. None is less late than any.
type Cause = Option<(u32, Nanos)>;

fn later(a: Cause, b: Cause) -> Cause {
    if b.map(|b| b.1) > a.map(|a| a.1) { b } else { a }
}

/// What any event's lateness follows from, so that lines can be worked out side by side.
struct Timing<'a> {
    graph: &'a Graph,
    steps: &'a [u32],
    /// By operation.
    event_of: Vec<u32>,
    /// By step: the earliest end, and the least that a computation was stalled.
    earliest: Vec<Nanos>,
    least_stalled: Vec<Nanos>,
}

impl<'a> Timing<'a> {
    fn new(graph: &'a Graph, steps: &'a [u32], step_count: u32) -> Self {
        let [mut earliest, mut least_stalled] = [(); 2].map(|()| vec![Nanos::MAX; step_count as usize]);
        let (mut event_of, mut count) = (Vec::with_capacity(steps.len()), 0);
        for (operation, &step) in graph.operations.iter().zip(steps) {
            let step = 2 * step as usize;
            if operation.follows_computation() {
                earliest[step] = earliest[step].min(operation.start);
                least_stalled[step] = least_stalled[step].min(operation.stalled);
                count += 1;
            }
            earliest[step + 1] = earliest[step + 1].min(operation.end);
            event_of.push(count);
            count += 1;
        }
        Self { graph, steps, event_of, earliest, least_stalled }
    }

    fn of_operation(&self, operation: u32) -> Cause {
        let at = operation as usize;
        let earliest = self.earliest[2 * self.steps[at] as usize + 1];
        Some((self.event_of[at], self.graph.operations[at].end - earliest))
    }

    fn of_computation_before(&self, operation: u32) -> Cause {
        let at = operation as usize;
        let earliest = self.earliest[2 * self.steps[at] as usize];
        Some((self.event_of[at] - 1, self.graph.operations[at].start - earliest))
    }

    /// `last_to_come` is by collective. Delay is not made by the Charm++ runtime's own chares, nor by
    /// waiting for a message that the trace lacks.
    fn fill(&self, line: &Line, last_to_come: &[Cause], events: &mut [Event]) {
        let (mut slots, mut free_from, mut previous) = (events.iter_mut(), line.start, None);
        for number in line.operations.clone() {
            let (own, step) = (&self.graph.operations[number], 2 * self.steps[number]);
            let mut add = |step: u32, time: Range<Nanos>, cause: Cause, excused: Nanos| {
                let lateness = time.end - self.earliest[step as usize];
                let (cause, inherited) = cause.unwrap_or((NONE, 0));
                let made = if line.is_runtime { 0 } else { (lateness - inherited).max(excused) - excused };
                slots.next().into_iter().for_each(|slot| {
                    *slot = Event {
                        step,
                        is_computation: step.is_multiple_of(2),
                        start: time.start,
                        end: time.end,
                        lateness,
                        differential: made,
                        operation: number as u32,
                        cause,
                    }
                });
            };
            if own.follows_computation() {
                let excused = own.stalled - self.least_stalled[step as usize];
                add(step, free_from.min(own.start)..own.start, previous, excused);
                previous = self.of_computation_before(number as u32);
            }
            let senders = self.graph.senders.of(number);
            let others = senders.iter().map(|&sender| self.of_operation(sender));
            let others = others.chain(last_to_come.get(self.graph.collective_of[number] as usize).copied());
            let excused = if senders.is_empty() && own.kind == Kind::Receive { Nanos::MAX } else { 0 };
            add(step + 1, own.start..own.end, others.fold(previous, later), excused);
            (free_from, previous) = (own.end, self.of_operation(number as u32));
        }
    }
}

/// The events, line after line, and by operation its own.
pub(super) fn events(graph: &Graph, steps: &[u32], step_count: u32) -> (Vec<Event>, Vec<u32>) {
    let timing = Timing::new(graph, steps, step_count);
    let last_to_come =
        |members: &[u32]| members.iter().map(|&it| timing.of_computation_before(it)).fold(None, later);
    let last_to_come: Vec<Cause> = graph.members.iter().map(last_to_come).collect();
    let count = timing.event_of.last().map_or(0, |&last| last as usize + 1);
    let mut events: Vec<Event> = rayon::iter::repeat_n(Event::default(), count).collect();
    let mut rest = &mut events[..];
    let share = |line: &Line| {
        let end = timing.event_of[line.operations.end - 1] as usize + 1;
        rest.split_off_mut(..end - (count - rest.len()))
    };
    let shares: Vec<&mut [Event]> = graph.lines.iter().filter_map(share).collect();
    graph.lines.par_iter().zip(shares).for_each(|(line, events)| timing.fill(line, &last_to_come, events));
    blame_receivers(graph, &mut events, &timing.event_of);
    (events, timing.event_of)
}

/// A blocking send that lasts until a late receiver comes only passes that one's lateness on.
/// Without this, each neighbour of a stalled rank would look as guilty as the rank itself.
fn blame_receivers(graph: &Graph, events: &mut [Event], event_of: &[u32]) {
    let is_blocking = |&[from, _]: &[u32; 2]| graph.operations[from as usize].kind == Kind::BlockingSend;
    for [from, to] in graph.messages.par_iter().copied().filter(is_blocking).collect::<Vec<_>>() {
        let send = event_of[from as usize] as usize;
        let Event { step, lateness, differential, .. } = events[send];
        let first = graph.lines[graph.line_of[to as usize] as usize].operations.start;
        let first = event_of[first] as usize - 1;
        let earlier = events[first..event_of[to as usize] as usize].partition_point(|it| it.step < step);
        let Some(receiver) = earlier.checked_sub(1).map(|last| first + last) else { continue };
        let lag = events[receiver].lateness - (lateness - differential);
        if lag > 0 && differential > lag / 2 {
            events[send].cause = receiver as u32;
            events[send].differential = (differential - lag).max(0);
        }
    }
}
