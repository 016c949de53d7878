//! The sequential and rayon back ends: the same loops, in one chunk or in many. They group
//! values as the GPU does, so that no result depends on the back end or the number of workers.

use std::ops::Range;

use rayon::prelude::*;

use super::grouping::{BLOCK, RUN, RUNS_PER_BLOCK, SHORT_SEGMENT, Segments};
use crate::arguments::{Arguments, Run};
use crate::record::Site;
use crate::{Backend, Element, Function, record};

/// Spare chunks let an idle worker take over from a slow one.
const CHUNKS_PER_WORKER: usize = 4;
/// A subtree's length is a power of two, so it takes several to a chunk to share them out evenly.
const SUBTREES_PER_CHUNK: usize = 8;

fn chunk_count(site: &Site) -> usize {
    if site.backend == Backend::Rayon { CHUNKS_PER_WORKER * rayon::current_num_threads() } else { 1 }
}

/// `work` gets each chunk with its first element's position. Each lies on its worker's track.
fn for_chunks<T: Send>(site: &Site, out: &mut [T], chunk_len: usize, work: impl Fn(usize, &mut [T]) + Sync) {
    if site.backend != Backend::Rayon {
        return work(0, out);
    }
    out.par_chunks_mut(chunk_len.max(1)).with_max_len(1).enumerate().for_each(|(index, chunk)| {
        let _chunk = record::chunk(site);
        work(index * chunk_len, chunk);
    });
}

/// Cuts `range` at the multiples of `period`.
#[inline(always)]
fn split(range: Range<usize>, period: usize) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut room) = (range.start, period - range.start % period);
    std::iter::from_fn(move || {
        let part = start..start + std::mem::replace(&mut room, period).min(range.end - start);
        start = part.end;
        (!part.is_empty()).then_some(part)
    })
}

#[inline(always)]
fn runs<'a, F: Function, A: Arguments<F::Parameters>>(
    shape: &'a [usize],
    range: Range<usize>,
) -> impl Iterator<Item = Run<'a>> + use<'a, F, A> {
    let period = shape.last().filter(|_| A::BY_ROW).map_or(usize::MAX, |&row| row.max(1));
    split(range, period).map(move |part| Run { shape, start: part.start, len: part.len() })
}

/// Sets each of `out`, which begins at `start`, from itself and the function's value there.
#[inline(always)]
fn update<F: Function, A: Arguments<F::Parameters>>(
    shape: &[usize],
    arguments: &A,
    start: usize,
    out: &mut [F::Output],
    next: impl Fn(F::Output, F::Output) -> F::Output,
) {
    for run in runs::<F, A>(shape, start..start + out.len()) {
        let read = arguments.reader(run);
        for (offset, own) in out[run.start - start..][..run.len].iter_mut().enumerate() {
            *own = next(*own, F::apply(read(offset, bytemuck::cast(*own))));
        }
    }
}

pub(crate) fn map<F: Function, A: Arguments<F::Parameters>>(
    site: &Site,
    shape: &[usize],
    arguments: &A,
    out: &mut [F::Output],
) {
    for_chunks(site, out, out.len().div_ceil(chunk_count(site)), |start, chunk| {
        update::<F, A>(shape, arguments, start, chunk, |_, value| value)
    });
}

/// Where a tree over so many values splits: its left half is full.
fn left_len(len: usize) -> usize {
    len.next_power_of_two() / 2
}

/// Folds runs of `range`, and combines their totals in a tree.
fn tree<T>(
    range: Range<usize>,
    run: usize,
    fold: &impl Fn(Range<usize>) -> T,
    combine: &impl Fn(T, T) -> T,
) -> T {
    if range.len() <= run {
        return fold(range);
    }
    let middle = range.start + left_len(range.len());
    combine(tree(range.start..middle, run, fold, combine), tree(middle..range.end, run, fold, combine))
}

/// A [`tree`] for each of several columns, a row at a time. Their totals are the first `width` of
/// `room`, which has as many again for each level.
fn trees<T: Copy>(
    (rows, run): (Range<usize>, usize),
    (room, width): (&mut [T], usize),
    fold: &impl Fn(Range<usize>, &mut [T]),
    combine: &impl Fn(T, T) -> T,
) {
    if rows.len() <= run {
        return fold(rows, &mut room[..width]);
    }
    let middle = rows.start + left_len(rows.len());
    trees((rows.start..middle, run), (room, width), fold, combine);
    let (left, right) = room.split_at_mut(width);
    trees((middle..rows.end, run), (right, width), fold, combine);
    left.iter_mut().zip(right).for_each(|(left, right)| *left = combine(*left, *right));
}

pub(crate) fn reduce<F: Function, A: Arguments<F::Parameters>>(
    site: &Site,
    shape: &[usize],
    arguments: &A,
    segments: Segments,
    (combine, identity): (impl Fn(F::Output, F::Output) -> F::Output + Sync, F::Output),
    out: &mut [F::Output],
) {
    // With fewer segments than chunks, each is cut into whole subtrees. Partial results lie part by part.
    let Segments { count, len, are_columns } = segments;
    let run = if len <= SHORT_SEGMENT { SHORT_SEGMENT } else { RUN };
    let part_len = match chunk_count(site).div_ceil(count) {
        1 => len.next_power_of_two(),
        chunks => len.div_ceil(SUBTREES_PER_CHUNK * chunks).next_power_of_two(),
    };
    let (part_len, chunks) = (part_len.max(run), chunk_count(site));
    let parts = len.div_ceil(part_len).max(1);
    let fold = |range: Range<usize>| {
        runs::<F, A>(shape, range).fold(identity, |total, run| {
            let read = arguments.reader(run);
            (0..run.len).fold(total, |total, offset| combine(total, F::apply(read(offset, 0))))
        })
    };
    let mut partials = vec![identity; parts * count];
    for_chunks(site, &mut partials, (parts * count).div_ceil(chunks), |start, chunk| {
        for cells in split(start..start + chunk.len(), count) {
            let (part, first_segment) = (cells.start / count, cells.start % count);
            let along = part * part_len..len.min((part + 1) * part_len);
            let totals = &mut chunk[cells.start - start..cells.end - start];
            if are_columns {
                let fold_rows = |rows: Range<usize>, totals: &mut [F::Output]| {
                    totals.fill(identity);
                    rows.for_each(|row| {
                        update::<F, A>(shape, arguments, row * count + first_segment, totals, &combine)
                    });
                };
                let mut room = vec![identity; totals.len() * (1 + (part_len / run).ilog2() as usize)];
                trees((along, run), (&mut room, totals.len()), &fold_rows, &combine);
                totals.copy_from_slice(&room[..totals.len()]);
                continue;
            }
            for (segment, total) in (first_segment..).zip(totals) {
                *total = tree(segment * len + along.start..segment * len + along.end, run, &fold, &combine);
            }
        }
    });
    for (segment, total) in out.iter_mut().enumerate() {
        *total = tree(0..parts, 1, &|part| partials[part.start * count + segment], &combine);
    }
}

/// The twin of `scan.wgsl`. Each block starts from the scan of the blocks' totals.
pub(crate) fn scan<T: Element>(
    site: &Site,
    input: &[T],
    inclusive: bool,
    (combine, identity): (&(impl Fn(T, T) -> T + Sync), T),
    out: &mut [T],
) {
    let (blocks, mut totals) = (input.len().div_ceil(BLOCK), vec![identity; input.len().div_ceil(RUN)]);
    let blocks_per_chunk = blocks.div_ceil(chunk_count(site));
    for_chunks(site, &mut totals, blocks_per_chunk * RUNS_PER_BLOCK, |start, chunk| {
        for (total, run) in chunk.iter_mut().zip(input[start * RUN..].chunks(RUN)) {
            *total = run.iter().copied().fold(identity, combine);
        }
    });
    let mut offsets = vec![identity; blocks];
    if blocks > 1 {
        let total_of = |block: &[T]| tree(0..block.len(), 1, &|run| block[run.start], combine);
        let of_blocks: Vec<T> = totals.chunks(RUNS_PER_BLOCK).map(total_of).collect();
        let sequential = Site { backend: Backend::Sequential, ..*site };
        scan(&sequential, &of_blocks, false, (combine, identity), &mut offsets);
    }
    for_chunks(site, out, blocks_per_chunk * BLOCK, |start, chunk| {
        for (block, out) in (start / BLOCK..).zip(chunk.chunks_mut(BLOCK)) {
            let before = &mut [identity; RUNS_PER_BLOCK][..out.len().div_ceil(RUN)];
            before.copy_from_slice(&totals[block * RUNS_PER_BLOCK..][..before.len()]);
            for distance in (0..RUNS_PER_BLOCK.ilog2()).map(|level| 1 << level) {
                (distance..before.len())
                    .rev()
                    .for_each(|run| before[run] = combine(before[run - distance], before[run]));
            }
            for (run, out) in out.chunks_mut(RUN).enumerate() {
                let mut running =
                    if run == 0 { offsets[block] } else { combine(offsets[block], before[run - 1]) };
                for (out, &value) in out.iter_mut().zip(&input[block * BLOCK + run * RUN..]) {
                    let next = combine(running, value);
                    *out = if inclusive { next } else { running };
                    running = next;
                }
            }
        }
    });
}
