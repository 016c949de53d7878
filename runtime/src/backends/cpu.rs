//! The sequential and rayon back ends: the same loops, in one chunk or in many.

use std::ops::Range;

use rayon::prelude::*;

use super::Segments;
use crate::arguments::{Arguments, Run};
use crate::record::Site;
use crate::{Backend, Element, Function, record};

/// Spare chunks let an idle worker take over from a slow one.
const CHUNKS_PER_WORKER: usize = 4;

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

pub(crate) fn reduce<F: Function, A: Arguments<F::Parameters>>(
    site: &Site,
    shape: &[usize],
    arguments: &A,
    segments: Segments,
    (combine, identity): (impl Fn(F::Output, F::Output) -> F::Output + Sync, F::Output),
    out: &mut [F::Output],
) {
    // With fewer segments than chunks, each is cut into parts. Partial results lie part by part.
    let Segments { count, len, are_columns } = segments;
    let parts = chunk_count(site).div_ceil(count).min(len.max(1));
    let part_range = |part: usize| part * len / parts..(part + 1) * len / parts;
    let mut partials = vec![identity; parts * count];
    for_chunks(site, &mut partials, (parts * count).div_ceil(chunk_count(site)), |start, chunk| {
        for cells in split(start..start + chunk.len(), count) {
            let (along, first_segment) = (part_range(cells.start / count), cells.start % count);
            let totals = &mut chunk[cells.start - start..cells.end - start];
            if are_columns {
                along.for_each(|row| {
                    update::<F, A>(shape, arguments, row * count + first_segment, totals, &combine)
                });
                continue;
            }
            for (segment, total) in (first_segment..).zip(totals) {
                for run in runs::<F, A>(shape, segment * len + along.start..segment * len + along.end) {
                    let read = arguments.reader(run);
                    *total =
                        (0..run.len).fold(*total, |total, offset| combine(total, F::apply(read(offset, 0))));
                }
            }
        }
    });
    out.copy_from_slice(&partials[..count]);
    for part in partials.chunks(count).skip(1) {
        out.iter_mut().zip(part).for_each(|(total, &partial)| *total = combine(*total, partial));
    }
}

/// Reduces each chunk, scans those totals, then scans each chunk from its own.
pub(crate) fn scan<T: Element>(
    site: &Site,
    input: &[T],
    inclusive: bool,
    (combine, identity): (impl Fn(T, T) -> T + Sync, T),
    out: &mut [T],
) {
    let chunk_len = input.len().div_ceil(chunk_count(site));
    let mut offsets = vec![identity; input.len().div_ceil(chunk_len)];
    if offsets.len() > 1 {
        for_chunks(site, &mut offsets[1..], 1, |chunk, total| {
            total[0] = input[chunk * chunk_len..][..chunk_len].iter().copied().fold(identity, &combine)
        });
        (1..offsets.len()).for_each(|chunk| offsets[chunk] = combine(offsets[chunk - 1], offsets[chunk]));
    }
    for_chunks(site, out, chunk_len, |start, chunk| {
        let mut running = offsets[start / chunk_len];
        for (out, &value) in chunk.iter_mut().zip(&input[start..]) {
            let next = combine(running, value);
            *out = if inclusive { next } else { running };
            running = next;
        }
    });
}
