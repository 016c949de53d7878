//! Searches down a row's tree of digests.

use std::convert::Infallible;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use crate::model::{Block, Part};
use crate::sweep::blocks_touching;
use crate::{LabelId, Nanos, Row, Slice};

/// A row as it is drawn with bins of 2^`level` ns: each stretch of it by its coarsest digest
/// that is exact there. At level 0 these are the slices themselves.
#[derive(Clone, Copy)]
pub struct RowView<'a> {
    pub row: &'a Row,
    pub level: u32,
    /// Leaves out the parts that have no outlier.
    pub only_outliers: bool,
    /// Leaves out those that have no slice so long.
    pub least_length: u64,
}

impl<'a> RowView<'a> {
    #[inline]
    pub fn new(row: &'a Row, level: u32) -> Self {
        Self { row, level, only_outliers: false, least_length: 0 }
    }

    /// The parts that may touch `time`, in order. It reads none.
    pub fn parts(self, time: &Range<Nanos>, mut visit: impl FnMut(Part)) {
        let ControlFlow::Continue(()) = self.descend(self.row.root.as_slice(), time, true, &mut |part| {
            visit(part);
            ControlFlow::<Infallible>::Continue(())
        });
    }

    pub(super) fn descend<T>(
        self,
        nodes: &[Arc<Block>],
        time: &Range<Nanos>,
        forwards: bool,
        visit: &mut impl FnMut(Part) -> ControlFlow<T>,
    ) -> ControlFlow<T> {
        let clock = self.row.clock;
        in_direction(nodes.iter(), forwards).try_for_each(|node| match clock.time(node) {
            own if own.start >= time.end || own.end < time.start => ControlFlow::Continue(()),
            _ if self.only_outliers && !node.head.has_outlier => ControlFlow::Continue(()),
            _ if (node.head.lengths[1] as u64) < self.least_length => ControlFlow::Continue(()),
            _ if u32::from(node.head.level) <= self.level => visit(Part { block: node.clone(), clock }),
            _ => self.descend(&node.children, time, forwards, visit),
        })
    }
}

pub(super) fn in_direction<I: DoubleEndedIterator>(
    mut items: I,
    forwards: bool,
) -> impl Iterator<Item = I::Item> {
    std::iter::from_fn(move || if forwards { items.next() } else { items.next_back() })
}

/// The indices of the blocks that touch `time`, so many blocks at a time. It reads none.
pub fn runs<'a>(
    row: &'a Row,
    time: &Range<Nanos>,
    blocks: usize,
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let touching = if time.is_empty() { &[] } else { blocks_touching(row, time) };
    touching
        .chunks(blocks)
        .map(|run| run[0].head.first..run[run.len() - 1].head.first + run[run.len() - 1].head.slices)
}

/// The blocks that have any of `indices`, in order. Digests tell which to leave out, because they have no
/// label that `may_be` wanted.
pub fn parts_with(row: &Row, indices: &Range<usize>, may_be: Option<&dyn Fn(LabelId) -> bool>) -> Vec<Part> {
    let (mut nodes, mut parts) = (Vec::from_iter(&row.root), Vec::new());
    while let Some(node) = nodes.pop() {
        let lacks = |may_be: &dyn Fn(LabelId) -> bool| {
            let digest = row.load(node);
            !digest.packed().is_empty() && !(0..digest.packed().len()).any(|at| may_be(digest.get(at).label))
        };
        if node.head.first >= indices.end || node.head.first + node.head.slices <= indices.start {
            continue;
        } else if node.children.is_empty() {
            parts.push(Part { block: node.clone(), clock: row.clock });
        } else if !may_be.is_some_and(lacks) {
            nodes.extend(node.children.iter().rev());
        }
    }
    parts
}

/// The first of `indices` that is wanted, or the last. Digests tell which blocks to skip, because
/// they have no label that `may_be` wanted.
pub fn find(
    row: &Row,
    indices: &Range<usize>,
    first: bool,
    may_be: &impl Fn(LabelId) -> bool,
    is_wanted: &mut impl FnMut(&Slice) -> bool,
) -> Option<usize> {
    let mut nodes: Vec<&Arc<Block>> = row.root.iter().collect();
    while let Some(node) = nodes.pop() {
        let within = indices.start.max(node.head.first)..indices.end.min(node.head.first + node.head.slices);
        let Some(part) = (!within.is_empty()).then(|| row.load(node)) else { continue };
        let len = part.packed().len();
        if node.children.is_empty() {
            let mut slices =
                in_direction(within, first).map(|index| (index, part.get(index - node.head.first)));
            if let Some((index, _)) =
                slices.find(|(_, slice)| len > 0 && may_be(slice.label) && is_wanted(slice))
            {
                return Some(index);
            }
        } else if len == 0 || (0..len).any(|at| may_be(part.get(at).label)) {
            nodes.extend(in_direction(node.children.iter(), !first));
        }
    }
    None
}
