//! The sequential and rayon back ends: the same loops, in one chunk or in many. They group
//! values as the GPU does, so that no result depends on the back end or the number of workers.

use std::ops::Range;

use rayon::prelude::*;

use super::grouping::{RUN, SHORT_SEGMENT, Segments};
use crate::arguments::{Arguments, Run};
use crate::outputs::Slots;
use crate::record::Site;
use crate::{Backend, Function, record};

/// Spare chunks let an idle worker take over from a slow one.
const CHUNKS_PER_WORKER: usize = 4;
/// Of a map. The other workers idle during the last one.
const LONGEST_CHUNK: usize = 1 << 18;
/// A subtree's length is a power of two, so it takes several to a chunk to share them out evenly.
const SUBTREES_PER_CHUNK: usize = 8;
/// How far a window is taken to look, where that is not a constant. Farther looks are only slower.
const USUAL_REACH: usize = 4;

pub(super) fn chunk_count(site: &Site) -> usize {
    if site.backend == Backend::Rayon { CHUNKS_PER_WORKER * rayon::current_num_threads() } else { 1 }
}

/// `work` gets each chunk of the `len` slots with its positions. Each lies on its worker's track.
pub(super) fn for_chunks<T, S: Slots<T>>(
    site: &Site,
    (mut out, len): (S, usize),
    chunk_len: usize,
    work: impl Fn(Range<usize>, S) + Sync,
) {
    if site.backend != Backend::Rayon {
        return work(0..len, out);
    }
    let mut chunks = Vec::new();
    for range in split(0..len, chunk_len.max(1)) {
        let own;
        (own, out) = out.divide(range.len());
        chunks.push((range, own));
    }
    chunks.into_par_iter().with_max_len(1).for_each(|(range, chunk)| {
        let _chunk = record::chunk(site);
        work(range, chunk);
    });
}

pub(super) fn with_len<T>(all: &mut [T]) -> (&mut [T], usize) {
    let len = all.len();
    (all, len)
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
    split(range, period).map(move |part| Run::new(shape, part.start, part.len()))
}

/// Sets each of the run's slots from itself and the function's value there.
#[inline(always)]
fn update<F: Function, A: Arguments<F::Parameters>>(
    arguments: &A,
    run: Run,
    out: impl Slots<F::Output>,
    next: impl Fn(F::Output, F::Output) -> F::Output,
) {
    if run.len == 0 {
        return;
    }
    let (read, (mut out, _)) = (arguments.reader(run), out.divide(run.len));
    for offset in 0..run.len {
        let own = out.read(offset);
        out.write(offset, next(own, F::apply(read(offset, own))));
    }
}

const fn margin_for(reach: f64) -> usize {
    if reach.is_finite() { reach as usize } else { USUAL_REACH }
}

/// One row of a stencil. Away from the edges it has a loop of its own, in which no look is checked.
#[inline(always)]
fn stencil<F: Function, A: Arguments<F::Parameters>>(
    arguments: &A,
    (run, rim): (Run, [usize; 3]),
    out: impl Slots<F::Output>,
) {
    let margin = const {
        let [deeper, down, right] = F::DEFINITION.reach;
        [margin_for(deeper), margin_for(down), margin_for(right)]
    };
    let computed = if rim == [0; 3] { 0..run.len } else { arguments.inner(run, rim) };
    let inner = arguments.inner(run, margin);
    let [first, end] = [inner.start, inner.end].map(|edge| edge.clamp(computed.start, computed.end));
    let (before, rest) = out.divide(computed.start).1.divide(first - computed.start);
    let (middle, after) = rest.divide(end - first);
    update::<F, A>(arguments, Run { margin: Some(margin), ..run.part(first..end) }, middle, |_, value| value);
    for (part, out) in [(computed.start..first, before), (end..computed.end, after)] {
        update::<F, A>(arguments, run.part(part), out, |_, value| value);
    }
}

/// A stencil leaves a `rim` of its output as it is.
pub(crate) fn map<F: Function, A: Arguments<F::Parameters>>(
    site: &Site,
    (shape, rim): (&[usize], [usize; 3]),
    arguments: &A,
    out: impl Slots<F::Output>,
) {
    let len: usize = shape.iter().product();
    for_chunks(site, (out, len), len.div_ceil(chunk_count(site)).min(LONGEST_CHUNK), |range, mut rest| {
        for run in runs::<F, A>(shape, range) {
            let own;
            (own, rest) = rest.divide(run.len);
            match A::HAS_WINDOW {
                true => stencil::<F, A>(arguments, (run, rim), own),
                false => update::<F, A>(arguments, run, own, |_, value| value),
            }
        }
    });
}

/// Where a tree over so many values splits: its left half is full.
fn left_len(len: usize) -> usize {
    len.next_power_of_two() / 2
}

/// Folds runs of `range`, and combines their totals in a tree.
pub(super) fn tree<T>(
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
            (0..run.len).fold(total, |total, offset| combine(total, F::apply(read(offset, ()))))
        })
    };
    let mut partials = vec![identity; parts * count];
    for_chunks(
        site,
        with_len(&mut partials),
        (parts * count).div_ceil(chunks),
        |Range { start, end }, chunk| {
            for cells in split(start..end, count) {
                let (part, first_segment) = (cells.start / count, cells.start % count);
                let along = part * part_len..len.min((part + 1) * part_len);
                let totals = &mut chunk[cells.start - start..cells.end - start];
                if are_columns {
                    let fold_rows = |rows: Range<usize>, totals: &mut [F::Output]| {
                        totals.fill(identity);
                        for row in rows {
                            let run = Run::new(shape, row * count + first_segment, totals.len());
                            update::<F, A>(arguments, run, &mut *totals, &combine);
                        }
                    };
                    let mut room = vec![identity; totals.len() * (1 + (part_len / run).ilog2() as usize)];
                    trees((along, run), (&mut room, totals.len()), &fold_rows, &combine);
                    totals.copy_from_slice(&room[..totals.len()]);
                    continue;
                }
                for (segment, total) in (first_segment..).zip(totals) {
                    *total =
                        tree(segment * len + along.start..segment * len + along.end, run, &fold, &combine);
                }
            }
        },
    );
    for (segment, total) in out.iter_mut().enumerate() {
        *total = tree(0..parts, 1, &|part| partials[part.start * count + segment], &combine);
    }
}
