//! What a stencil's function sees, and the argument that moves it over the input.

use std::ops::Range;

use crate::Element;
use crate::arguments::{Argument, Run, SealedArgument};
use crate::function::WindowOf;
use crate::operand::{Operand, Role, WindowRole};
use crate::storage::Storage;

/// What a [`Window`] sees past the edge of its container.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Edge<T> {
    Pad(T),
    /// The nearest element.
    Duplicate,
    /// The other side.
    Cyclic,
    /// The output keeps this many elements at both ends of each axis that the function looks along, as for a fixed
    /// boundary. A window that still looks past an edge sees the nearest element.
    Skip(usize),
}

/// The first parameter of a [`MapOverlap`](crate::MapOverlap) or [`MapPool`](crate::MapPool)
/// function: the input, seen from one place in its last three axes.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a, T> {
    volume: &'a [T],
    /// Planes, rows and columns.
    size: [usize; 3],
    origin: [usize; 3],
    edge: Edge<T>,
    /// It meets no edge so far along each axis. It is a constant where this is inlined, so the loop vectorises.
    margin: Option<[usize; 3]>,
}

impl<T: Element> Window<'_, T> {
    /// The element so many planes deeper, rows down and columns right of the window's place.
    #[inline(always)]
    pub fn at3(self, deeper: i32, down: i32, right: i32) -> T {
        let position =
            |[plane, row, column]: [usize; 3]| (plane * self.size[1] + row) * self.size[2] + column;
        let is_within = |offset: i32, axis: usize| {
            self.margin.is_some_and(|margin| offset.unsigned_abs() as usize <= margin[axis])
        };
        if is_within(deeper, 0) && is_within(down, 1) && is_within(right, 2) {
            let offset = (deeper as isize * self.size[1] as isize + down as isize) * self.size[2] as isize
                + right as isize;
            // SAFETY: `Windowed::reader` has checked that the margin lies within the volume.
            return unsafe { *self.volume.get_unchecked(position(self.origin).wrapping_add_signed(offset)) };
        }
        match (self.along(0, deeper), self.along(1, down), self.along(2, right), self.edge) {
            (Some(plane), Some(row), Some(column), _) => self.volume[position([plane, row, column])],
            (.., Edge::Pad(pad)) => pad,
            _ => unreachable!("only padding lies outside"),
        }
    }

    /// None in the padding.
    #[inline(always)]
    fn along(self, axis: usize, offset: i32) -> Option<usize> {
        let (at, size) = (self.origin[axis] as i64 + i64::from(offset), self.size[axis] as i64);
        Some(match self.edge {
            _ if offset == 0 || (at as u64) < size as u64 => at,
            Edge::Pad(_) => return None,
            Edge::Duplicate | Edge::Skip(_) => at.clamp(0, size - 1),
            Edge::Cyclic => at.rem_euclid(size),
        } as usize)
    }

    /// The element so many rows down and columns right of the window's place.
    #[inline(always)]
    pub fn at(self, down: i32, right: i32) -> T {
        self.at3(0, down, right)
    }

    /// The element so many places on in the same row: all that a vector has.
    #[inline(always)]
    pub fn beside(self, right: i32) -> T {
        self.at3(0, 0, right)
    }
}

/// The last three extents; a matrix is one plane, and a vector one row.
#[inline(always)]
pub(crate) fn volume_of(shape: &[usize]) -> [usize; 3] {
    [3, 2, 1].map(|back| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]))
}

/// A window onto an input. Its place moves by one element for each of the output's, or if it `POOLS` by `stride`.
#[derive(Clone, Copy)]
pub struct Windowed<'a, T, const POOLS: bool> {
    pub(crate) storage: &'a Storage<T>,
    pub(crate) size: [usize; 3],
    pub(crate) stride: [usize; 2],
    pub(crate) edge: Edge<T>,
    /// What [`Edge::Skip`] leaves out along each axis.
    pub(crate) rim: [usize; 3],
}

impl<T, const POOLS: bool> Windowed<'_, T, POOLS> {
    /// Of the run's first element: its volume, and its place there. Then how far the next one's lies to the right.
    #[inline(always)]
    fn place(&self, run: Run) -> (usize, [usize; 3], usize) {
        let ([planes, rows, columns], [down, right]) =
            (volume_of(run.shape), if POOLS { self.stride } else { [1; 2] });
        let (row, column) = (run.origin / columns, run.origin % columns + (run.start - run.origin));
        (row / rows / planes, [row / rows % planes, row % rows * down, column * right], right)
    }
}

impl<T: Element, const POOLS: bool> Argument<WindowOf<T>> for Windowed<'_, T, POOLS> {}

impl<T: Element, const POOLS: bool> SealedArgument<WindowOf<T>> for Windowed<'_, T, POOLS> {
    const BY_ROW: bool = true;
    const HAS_WINDOW: bool = true;

    fn operands<'a>(&'a self, all: &mut Vec<Operand<'a>>) {
        let (edge, pad) = match &self.edge {
            Edge::Pad(pad) => (0, Some(pad as _)),
            Edge::Duplicate | Edge::Skip(_) => (1, None),
            Edge::Cyclic => (2, None),
        };
        let Self { size, stride, rim, .. } = *self;
        all.push(Operand::new::<T>(
            Role::Window(WindowRole { size, stride, rim, edge, pad }),
            Some(self.storage),
        ));
    }

    #[inline(always)]
    fn inner(&self, run: Run, margin: [usize; 3]) -> Range<usize> {
        let (_, origin, step) = self.place(run);
        let ends = [0, 1, 2].map(|axis| self.size[axis].saturating_sub(margin[axis]));
        let [start, end] =
            [margin[2], ends[2]].map(|edge| edge.saturating_sub(origin[2]).div_ceil(step).min(run.len));
        let is_inner = [0, 1].iter().all(|&axis| (margin[axis]..ends[axis]).contains(&origin[axis]));
        if is_inner { start..end.max(start) } else { 0..0 }
    }

    #[inline(always)]
    fn reader<'a, Own: Copy + 'static>(&'a self, run: Run) -> impl Fn(usize, Own) -> Window<'a, T> {
        let (Self { size, edge, .. }, (nth, [plane, row, column], step)) = (*self, self.place(run));
        let (len, margin) = (size[0] * size[1] * size[2], run.margin);
        assert!(margin.is_none_or(|margin| self.inner(run, margin).len() == run.len));
        let volume = &self.storage.fetched()[nth * len..][..len];
        move |offset, _| Window { volume, size, origin: [plane, row, column + offset * step], edge, margin }
    }
}
