//! Which frames of a flame graph are wide enough to draw, and where.

use std::ops::Range;

use tracescape_analysis::calls::Flame;

const MIN_WIDTH: f32 = 2.0;

#[derive(Debug, PartialEq)]
pub struct Block {
    /// None stands for siblings that are each too narrow.
    pub frame: Option<usize>,
    pub depth: u32,
    pub across: Range<f32>,
}

/// The frame `zoom` fills the width, and so do its ancestors.
pub fn blocks<T>(flame: &Flame<T>, zoom: Option<usize>, width: f32) -> Vec<Block> {
    let frames = &flame.frames;
    let filling = std::iter::successors(zoom, |&at| frames[at].parent);
    let mut blocks: Vec<Block> =
        filling.map(|at| Block { frame: Some(at), depth: frames[at].depth, across: 0.0..width }).collect();
    let (left, whole, Range { start: mut at, end }) = match zoom {
        Some(zoom) => (frames[zoom].left, frames[zoom].width, zoom + 1..frames[zoom].after),
        None => (0, flame.width, 0..frames.len()),
    };
    let x = |time: u128| ((time - left) as f64 / whole as f64) as f32 * width;
    while at < end {
        let frame = &frames[at];
        let across = x(frame.left)..x(frame.left + frame.width);
        if across.end - across.start >= MIN_WIDTH {
            blocks.push(Block { frame: Some(at), depth: frame.depth, across });
            at += 1;
            continue;
        }
        // Those after it are narrower still.
        at = frame.parent.map_or(frames.len(), |parent| frames[parent].after);
        let last = std::iter::successors(Some(at - 1), |&at| frames[at].parent)
            .find(|&last| frames[last].depth == frame.depth)
            .map_or(frame, |last| &frames[last]);
        let across = across.start..x(last.left + last.width);
        blocks.push(Block { frame: None, depth: frame.depth, across });
    }
    blocks
}

/// The deepest frame that a path of names leads to.
pub fn follow<'a, T>(flame: &'a Flame<T>, path: &[String], name: impl Fn(&'a T) -> &'a str) -> Option<usize> {
    let mut reached: Option<usize> = None;
    for wanted in path {
        let within = reached.map_or(0..flame.frames.len(), |at| at + 1..flame.frames[at].after);
        let mut children = std::iter::successors(Some(within.start), |&at| Some(flame.frames.get(at)?.after))
            .take_while(|at| within.contains(at));
        let Some(child) = children.find(|&at| name(&flame.frames[at].value) == wanted) else { break };
        reached = Some(child);
    }
    reached
}
