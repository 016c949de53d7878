//! The twin of `scan.wgsl`. Each block starts from the scan of the blocks' totals.

use std::ops::Range;

use super::cpu::{chunk_count, for_chunks, tree, with_len};
use super::grouping::{BLOCK, RUN, RUNS_PER_BLOCK};
use crate::record::Site;
use crate::{Backend, Element};

/// Each step of a run waits for the last, so several runs go side by side.
const LANES: usize = 4;

pub(crate) fn scan<T: Element>(
    site: &Site,
    input: &[T],
    inclusive: bool,
    (combine, identity): (&(impl Fn(T, T) -> T + Sync), T),
    out: &mut [T],
) {
    let (blocks, mut totals) = (input.len().div_ceil(BLOCK), vec![identity; input.len().div_ceil(RUN)]);
    let blocks_per_chunk = blocks.div_ceil(chunk_count(site));
    for_chunks(
        site,
        with_len(&mut totals),
        blocks_per_chunk * RUNS_PER_BLOCK,
        |Range { start, .. }, chunk| {
            fold_runs(&input[start * RUN..input.len().min((start + chunk.len()) * RUN)], combine, chunk)
        },
    );
    let mut offsets = vec![identity; blocks];
    if blocks > 1 {
        let total_of = |block: &[T]| tree(0..block.len(), 1, &|run| block[run.start], combine);
        let of_blocks: Vec<T> = totals.chunks(RUNS_PER_BLOCK).map(total_of).collect();
        let sequential = Site { backend: Backend::Sequential, ..*site };
        scan(&sequential, &of_blocks, false, (combine, identity), &mut offsets);
    }
    for_chunks(site, with_len(out), blocks_per_chunk * BLOCK, |Range { start, .. }, chunk| {
        for (block, out) in (start / BLOCK..).zip(chunk.chunks_mut(BLOCK)) {
            let starts = &starts(
                &totals[block * RUNS_PER_BLOCK..][..out.len().div_ceil(RUN)],
                offsets[block],
                combine,
            );
            let input = &input[block * BLOCK..][..out.len()];
            match inclusive {
                true => scan_runs(input, starts, combine, |_, after| after, out),
                false => scan_runs(input, starts, combine, |before, _| before, out),
            }
        }
    });
}

/// Combines each run into its total.
fn fold_runs<T: Copy>(input: &[T], combine: &impl Fn(T, T) -> T, totals: &mut [T]) {
    let (groups, rest) = input.as_chunks::<{ LANES * RUN }>();
    for (totals, group) in totals.as_chunks_mut::<LANES>().0.iter_mut().zip(groups) {
        let step = |running: [T; LANES], at: usize| {
            std::array::from_fn(|lane| combine(running[lane], group[lane * RUN + at]))
        };
        *totals = (0..RUN).fold(*totals, step);
    }
    for (total, run) in totals[groups.len() * LANES..].iter_mut().zip(rest.chunks(RUN)) {
        *total = run.iter().copied().fold(*total, combine);
    }
}

/// What each run of a block starts from.
fn starts<T: Copy>(totals: &[T], offset: T, combine: &impl Fn(T, T) -> T) -> [T; RUNS_PER_BLOCK] {
    let (mut sums, len) = ([offset; RUNS_PER_BLOCK], totals.len());
    sums[..len].copy_from_slice(totals);
    for distance in (0..RUNS_PER_BLOCK.ilog2()).map(|level| 1 << level).take_while(|&distance| distance < len)
    {
        let earlier = sums;
        sums[distance..len].iter_mut().zip(&earlier).for_each(|(own, &left)| *own = combine(left, *own));
    }
    let mut starts = [offset; RUNS_PER_BLOCK];
    starts[1..len].iter_mut().zip(&sums).for_each(|(start, &before)| *start = combine(offset, before));
    starts
}

/// `kept` chooses between the running total before an element and that after it.
#[inline(always)]
fn scan_runs<T: Copy>(
    input: &[T],
    starts: &[T],
    combine: &impl Fn(T, T) -> T,
    kept: impl Fn(T, T) -> T,
    out: &mut [T],
) {
    let step = |running: &mut T, value: T| {
        let before = std::mem::replace(running, combine(*running, value));
        kept(before, *running)
    };
    let ((groups, rest), (outs, last)) =
        (input.as_chunks::<{ LANES * RUN }>(), out.as_chunks_mut::<{ LANES * RUN }>());
    for ((out, group), mut running) in
        outs.iter_mut().zip(groups).zip(starts.as_chunks::<LANES>().0.iter().copied())
    {
        for at in 0..RUN {
            (0..LANES)
                .for_each(|lane| out[lane * RUN + at] = step(&mut running[lane], group[lane * RUN + at]));
        }
    }
    for ((out, run), mut running) in
        last.chunks_mut(RUN).zip(rest.chunks(RUN)).zip(starts[groups.len() * LANES..].iter().copied())
    {
        out.iter_mut().zip(run).for_each(|(out, &value)| *out = step(&mut running, value));
    }
}
