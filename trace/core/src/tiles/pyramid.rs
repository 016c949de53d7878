//! A tree of fan-out 8 over slices, a node summing up those below it.

use bytemuck::{Pod, Zeroable};

use super::layout::{FAN_OUT, KEY, MARKS, Node, OUTLIER, SHOWN, Style, length_of};
use crate::model::PackedSlice;

const LEVELS: usize = 3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Level {
    pub children: u32,
    pub first: u32,
    pub len: u32,
}

/// Lowest first. Only full nodes exist.
pub fn levels(slices: usize) -> impl Iterator<Item = Level> {
    let lowest = Level { children: 0, first: 0, len: (slices / FAN_OUT) as u32 };
    let above = |below: &Level| {
        Some(Level { children: below.first, first: below.first + below.len, len: below.len / FAN_OUT as u32 })
    };
    std::iter::successors(Some(lowest), above).take_while(|level| level.len > 0).take(LEVELS)
}

pub fn node_count(slices: usize) -> usize {
    levels(slices).map(|level| level.len as usize).sum()
}

pub fn twin(slices: &[PackedSlice], styles: &[Style]) -> Vec<Node> {
    let mut nodes: Vec<Node> = Vec::with_capacity(node_count(slices.len()));
    for level in levels(slices.len()) {
        for index in 0..level.len as usize {
            let children = (index * FAN_OUT..(index + 1) * FAN_OUT).map(|child| match level.first {
                0 => leaf(slices[child], styles),
                _ => nodes[level.children as usize + child],
            });
            nodes.push(children.fold(Node::default(), merge));
        }
    }
    nodes
}

#[inline]
pub fn key_of(slice: PackedSlice, styles: &[Style]) -> u32 {
    let key = styles[(slice.label & KEY) as usize].key;
    if is_shown(key) { key | slice.label & OUTLIER } else { 0 }
}

#[inline]
pub fn is_shown(key: u32) -> bool {
    key & SHOWN != 0
}

#[inline]
pub fn leaf(slice: PackedSlice, styles: &[Style]) -> Node {
    let key = key_of(slice, styles);
    let duration = if is_shown(key) { length_of(slice.end_offset() - slice.start_offset()) } else { 0.0 };
    Node { busy: duration, longest: duration, key, lead: duration }
}

/// Boyer and Moore's vote, weighted: a key with over half of the time survives any merge order.
#[inline]
pub fn merge(a: Node, b: Node) -> Node {
    let winner = if b.lead >= a.lead && is_shown(b.key) { b.key } else { a.key };
    Node {
        busy: a.busy + b.busy,
        longest: a.longest.max(b.longest),
        key: winner & KEY | (a.key | b.key) & (MARKS | SHOWN),
        lead: if a.key & KEY == b.key & KEY { a.lead + b.lead } else { (a.lead - b.lead).abs() },
    }
}
