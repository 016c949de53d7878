//! Call paths, as a tree.

use rustc_hash::FxHashMap;
use tracescape_core::{LabelId, Trace};

/// The last part of a call path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Frame {
    Slice(LabelId),
    /// Work that has no slice, by the call that follows it.
    Before(LabelId),
    Unrecorded,
}

impl Frame {
    pub fn name(self, trace: &Trace) -> String {
        match self {
            Self::Slice(label) => trace.name(label).to_owned(),
            Self::Before(label) => format!("computation before {}", trace.name(label)),
            Self::Unrecorded => "unrecorded work".to_owned(),
        }
    }
}

/// The caller of an outermost frame.
pub(super) const ROOT: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Paths {
    /// Each with its caller, which comes before it.
    pub frames: Vec<(u32, Frame)>,
    numbers: FxHashMap<(u32, Frame), u32>,
}

impl Paths {
    #[inline]
    pub fn number(&mut self, caller: u32, frame: Frame) -> u32 {
        *self.numbers.entry((caller, frame)).or_insert_with(|| {
            self.frames.push((caller, frame));
            self.frames.len() as u32 - 1
        })
    }

    /// Gives the number here of each of those.
    pub fn absorb(&mut self, more: &Self) -> Vec<u32> {
        let mut numbers = Vec::with_capacity(more.frames.len());
        for &(caller, frame) in &more.frames {
            numbers.push(self.number(numbers.get(caller as usize).copied().unwrap_or(ROOT), frame));
        }
        numbers
    }

    /// The outermost first.
    pub fn names(&self, trace: &Trace, path: u32) -> Vec<String> {
        let up = std::iter::successors(self.frames.get(path as usize), |(caller, _)| {
            self.frames.get(*caller as usize)
        });
        let mut names: Vec<String> = up.map(|(_, frame)| frame.name(trace)).collect();
        names.reverse();
        names
    }
}
