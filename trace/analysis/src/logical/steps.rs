//! Gives each operation its step. Computations are not counted yet.

use std::ops::Range;

use tracescape_core::{Error, Progress};

use super::graph::{Graph, Kind};
use super::lists::{Lists, NONE};
use super::phases::Phases;

/// Twice the longest chain of sends before the operation in its phase, and one more if it is a
/// send or a collective itself. No operation has a lower stride than its predecessors there.
fn strides(graph: &Graph, phases: &Phases, order: &[u32]) -> Vec<u32> {
    let is_aligned = |kind| matches!(kind, Kind::Send | Kind::BlockingSend | Kind::Collective);
    let mut strides: Vec<u32> = graph.operations.iter().map(|it| u32::from(is_aligned(it.kind))).collect();
    let collective = |operation: u32| graph.collective_of[operation as usize];
    for together in order.chunk_by(|&a, &b| collective(a) != NONE && collective(a) == collective(b)) {
        let before = together.iter().flat_map(|&operation| phases.predecessors(graph, operation));
        let sends = before.map(|before| strides[before as usize].div_ceil(2)).max().unwrap_or(0);
        together.iter().for_each(|&operation| strides[operation as usize] += 2 * sends);
    }
    strides
}

/// Counted from the start of each phase. It takes one stride of all phases at a time, line after
/// line as they lie in memory: going phase by phase is much slower with many lines.
fn steps_in_phases(
    graph: &Graph,
    phases: &Phases,
    strides: &[u32],
    progress: &Progress,
) -> Result<Vec<u32>, Error> {
    let count = strides.iter().max().map_or(0, |&most| most as usize + 1);
    let (mut steps, mut last_sends) = (vec![0; strides.len()], vec![0; phases.count]);
    for (stride, operations) in Lists::new(count, strides.iter().copied().zip(0..)).iter().enumerate() {
        progress.advance(operations.len() as u64)?;
        for &operation in operations {
            let before = phases.predecessors(graph, operation);
            steps[operation as usize] = before.map(|before| steps[before as usize] + 1).max().unwrap_or(0);
        }
        if stride % 2 == 1 {
            let sends = operations.iter().map(|&send| (send as usize, phases.of[send as usize] as usize));
            sends.clone().for_each(|(send, phase)| last_sends[phase] = steps[send].max(last_sends[phase]));
            sends.for_each(|(send, phase)| steps[send] = last_sends[phase]);
        }
    }
    Ok(steps)
}

/// By operation its step, and by phase its steps.
pub(super) fn assign(
    graph: &Graph,
    phases: &Phases,
    order: &[u32],
    progress: &Progress,
) -> Result<(Vec<u32>, Vec<Range<u32>>), Error> {
    progress.begin("Stepping", order.len() as u64);
    let mut steps = steps_in_phases(graph, phases, &strides(graph, phases, order), progress)?;
    let mut spans = vec![0..0; phases.count];
    for (&step, &phase) in steps.iter().zip(&phases.of) {
        spans[phase as usize].end = spans[phase as usize].end.max(step + 1);
    }
    for (phase, before) in phases.earlier(graph).iter().enumerate() {
        let start = before.iter().map(|&before| spans[before as usize].end).max().unwrap_or(0);
        spans[phase] = start..start + spans[phase].end;
    }
    steps.iter_mut().zip(&phases.of).for_each(|(step, &phase)| *step += spans[phase as usize].start);
    Ok((steps, spans))
}

/// The spans, joined where they overlap.
pub(super) fn bands(mut spans: Vec<Range<u32>>) -> Vec<Range<u32>> {
    spans.sort_unstable_by_key(|span| span.start);
    spans.dedup_by(|next, band| {
        let overlaps = next.start < band.end;
        if overlaps {
            band.end = band.end.max(next.end);
        }
        overlaps
    });
    spans.shrink_to_fit();
    spans
}
