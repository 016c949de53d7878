use std::ops::Range;

use rayon::prelude::*;

use super::{LabelId, Nanos, SliceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FlowEnd {
    pub slice: SliceId,
    pub time: Nanos,
}

/// A link from one slice to another: a launch, a message or a dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flow {
    pub from: FlowEnd,
    pub to: FlowEnd,
    pub label: LabelId,
}

#[derive(Debug)]
pub(crate) struct Flows {
    by_source: Vec<Flow>,
    by_target: Vec<usize>,
    /// The earliest and latest time in each chunk of `by_source`.
    chunk_times: Vec<(Nanos, Nanos)>,
}

const CHUNK_LEN: usize = 256;

impl Flows {
    pub fn new(mut by_source: Vec<Flow>) -> Self {
        by_source.par_sort_by_key(|flow| (flow.from.slice, flow.to.slice, flow.from.time));
        let mut targets: Vec<(SliceId, usize)> =
            by_source.iter().map(|flow| flow.to.slice).zip(0..).collect();
        targets.par_sort_unstable();
        let by_target = targets.iter().map(|&(_, index)| index).collect();
        let times = |chunk: &[Flow]| {
            let times = chunk.iter().flat_map(|flow| [flow.from.time, flow.to.time]);
            times.fold((Nanos::MAX, Nanos::MIN), |(first, last), time| (first.min(time), last.max(time)))
        };
        Self { chunk_times: by_source.chunks(CHUNK_LEN).map(times).collect(), by_source, by_target }
    }

    /// Among them is every flow that is under way within `time`.
    pub fn chunks_near(&self, time: &Range<Nanos>) -> impl Iterator<Item = &[Flow]> {
        let chunks = self.by_source.chunks(CHUNK_LEN).zip(&self.chunk_times);
        chunks.filter(|&(_, &(first, last))| first < time.end && last >= time.start).map(|(chunk, _)| chunk)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Flow> + '_ {
        self.by_source.iter().copied()
    }

    /// All by their sources, and the positions among them by their targets.
    pub fn sorted(&self) -> (&[Flow], &[usize]) {
        (&self.by_source, &self.by_target)
    }

    pub fn of(&self, slice: SliceId) -> impl Iterator<Item = Flow> + '_ {
        let first_out = self.by_source.partition_point(|flow| flow.from.slice < slice);
        let first_in = self.by_target.partition_point(|&index| self.by_source[index].to.slice < slice);
        let leaving = self.by_source[first_out..].iter().take_while(move |flow| flow.from.slice == slice);
        let reaching = self.by_target[first_in..]
            .iter()
            .map(|&index| &self.by_source[index])
            .take_while(move |flow| flow.to.slice == slice)
            .filter(move |flow| flow.from.slice != slice);
        leaving.chain(reaching).copied()
    }
}
