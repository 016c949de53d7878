//! Gives each operation its step. Computations are not counted yet.

use std::ops::Range;

use super::graph::{Graph, Kind};
use super::lists::{Lists, NONE};
use super::phases::Phases;
use crate::{Error, Progress};

/// Twice the longest chain of sends before the operation in its phase, and one more if it is a
/// send or a collective itself. No operation has a lower stride than its predecessors there.
fn strides(graph: &Graph, phases: &Phases, order: &[u32]) -> Vec<u32> {
    let mut strides = vec![0_u32; order.len()];
    let collective = |operation: u32| graph.collective_of[operation as usize];
    for together in order.chunk_by(|&a, &b| collective(a) != NONE && collective(a) == collective(b)) {
        let first = together[0] as usize;
        let before = together.iter().flat_map(|&operation| graph.predecessors(operation));
        let before = before.filter(|&before| phases.of[before as usize] == phases.of[first]);
        let sends = before.map(|before| strides[before as usize].div_ceil(2)).max().unwrap_or(0);
        let is_aligned =
            matches!(graph.operations[first].kind, Kind::Send | Kind::BlockingSend | Kind::Collective);
        together
            .iter()
            .for_each(|&operation| strides[operation as usize] = 2 * sends + u32::from(is_aligned));
    }
    strides
}

/// By operation its step, and by phase its steps.
pub(super) fn assign(
    graph: &Graph,
    phases: &Phases,
    order: &[u32],
    progress: &Progress,
) -> Result<(Vec<u32>, Vec<Range<u32>>), Error> {
    progress.begin("Stepping", phases.count as u64);
    let strides = strides(graph, phases, order);
    let stride_count = strides.iter().max().map_or(0, |&most| most as usize + 1);
    let by_stride = Lists::new(stride_count, order.iter().map(|&it| (strides[it as usize], it)));
    let by_phase = Lists::new(phases.count, by_stride.items().iter().map(|&it| (phases.of[it as usize], it)));

    let (mut steps, mut spans) = (vec![0; order.len()], Vec::<Range<u32>>::with_capacity(phases.count));
    for operations in by_phase.iter() {
        progress.advance(1)?;
        let before = operations.iter().flat_map(|&operation| graph.predecessors(operation));
        // The phase itself has no span yet.
        let earlier = before.filter_map(|before| spans.get(phases.of[before as usize] as usize));
        let start = earlier.map(|span| span.end).max().unwrap_or(0);
        let earliest = |steps: &[u32], operation: u32| {
            graph.predecessors(operation).map(|before| steps[before as usize] + 1).fold(start, u32::max)
        };
        let mut last = start;
        for alike in operations.chunk_by(|&a, &b| strides[a as usize] == strides[b as usize]) {
            let are_sends = strides[alike[0] as usize] % 2 == 1;
            for together in alike.chunks(if are_sends { alike.len() } else { 1 }) {
                let step =
                    together.iter().map(|&operation| earliest(&steps, operation)).fold(start, u32::max);
                together.iter().for_each(|&operation| steps[operation as usize] = step);
                last = last.max(step);
            }
        }
        spans.push(start..last + 1);
    }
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
