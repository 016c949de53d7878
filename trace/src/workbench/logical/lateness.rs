//! Makes events of operations and the computations between them, and finds how late each is.

use rayon::prelude::*;

use super::Event;
use super::graph::{Graph, Kind};
use super::lists::NONE;
use crate::Nanos;

/// The events, line after line, and by operation its own.
pub(super) fn events(graph: &Graph, steps: &[u32], step_count: u32) -> (Vec<Event>, Vec<u32>) {
    let (mut events, mut event_of) = (Vec::with_capacity(2 * steps.len()), Vec::with_capacity(steps.len()));
    let mut earliest = vec![Nanos::MAX; step_count as usize];
    for (operation, &step) in graph.operations.iter().zip(steps) {
        let step = 2 * step as usize;
        if operation.kind != Kind::Arrival {
            earliest[step] = earliest[step].min(operation.start);
        }
        earliest[step + 1] = earliest[step + 1].min(operation.end);
    }
    for line in &graph.lines {
        let mut free_from = line.start;
        for number in line.operations.clone() {
            let mut add = |step: u32, start: Nanos, end: Nanos| {
                let (is_computation, operation) = (step.is_multiple_of(2), number as u32);
                let (lateness, differential, cause) = (end - earliest[step as usize], 0, NONE);
                events.push(Event {
                    step,
                    is_computation,
                    start,
                    end,
                    lateness,
                    differential,
                    operation,
                    cause,
                });
            };
            let operation = &graph.operations[number];
            // Between its entry methods a chare does nothing.
            if operation.kind != Kind::Arrival {
                add(2 * steps[number], free_from.min(operation.start), operation.start);
            }
            add(2 * steps[number] + 1, operation.start, operation.end);
            event_of.push(events.len() as u32 - 1);
            free_from = operation.end;
        }
    }
    blame(graph, &mut events, &event_of);
    blame_receivers(graph, &mut events, &event_of);
    excuse(graph, &mut events, step_count);
    (events, event_of)
}

/// Finds each event's latest predecessor, and what it adds to that one's lateness.
fn blame(graph: &Graph, events: &mut [Event], event_of: &[u32]) {
    let latest = |events: &[Event], a: u32, b: u32| {
        let lateness = |event: u32| events.get(event as usize).map(|event| event.lateness);
        if lateness(b) > lateness(a) { b } else { a }
    };
    let last_to_come = |members: &[u32]| {
        members.iter().fold(NONE, |last, &member| latest(events, last, event_of[member as usize] - 1))
    };
    let last_to_come: Vec<u32> = graph.members.iter().map(last_to_come).collect();
    let mut line = NONE;
    for index in 0..events.len() {
        let Event { operation, is_computation, lateness, .. } = events[index];
        let operation = operation as usize;
        let is_first = std::mem::replace(&mut line, graph.line_of[operation]) != line;
        let mut cause = if is_first { NONE } else { index as u32 - 1 };
        let mut is_excused = false;
        if !is_computation {
            let senders = graph.senders.of(operation);
            let others = senders.iter().map(|&sender| event_of[sender as usize]);
            let others = others.chain(last_to_come.get(graph.collective_of[operation] as usize).copied());
            cause = others.fold(cause, |cause, other| latest(events, cause, other));
            // It waited for a sender that is not known.
            is_excused = senders.is_empty() && graph.operations[operation].kind == Kind::Receive;
        }
        let inherited = events.get(cause as usize).map_or(0, |cause| cause.lateness);
        events[index].cause = cause;
        events[index].differential = if is_excused { 0 } else { (lateness - inherited).max(0) };
    }
}

/// A blocking send that lasts until a late receiver comes only passes that one's lateness on.
/// Without this, each neighbour of a stalled rank would look as guilty as the rank itself.
fn blame_receivers(graph: &Graph, events: &mut [Event], event_of: &[u32]) {
    let is_blocking = |&&[from, _]: &&[u32; 2]| graph.operations[from as usize].kind == Kind::BlockingSend;
    for &[from, to] in graph.messages.iter().filter(is_blocking) {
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

/// Delay is not made by the Charm++ runtime's own chares, nor by waiting longer than the others
/// for a message that the trace lacks.
fn excuse(graph: &Graph, events: &mut [Event], step_count: u32) {
    let stalled = |event: &Event| graph.operations[event.operation as usize].stalled;
    let mut least = vec![Nanos::MAX; step_count as usize];
    for event in events.iter().filter(|event| event.is_computation) {
        least[event.step as usize] = least[event.step as usize].min(stalled(event));
    }
    events.par_iter_mut().for_each(|event| {
        if graph.lines[graph.line_of[event.operation as usize] as usize].is_runtime {
            event.differential = 0;
        } else if event.is_computation {
            event.differential = (event.differential - (stalled(event) - least[event.step as usize])).max(0);
        }
    });
}
