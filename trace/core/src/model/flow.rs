use std::ops::Range;

use rayon::prelude::*;

use super::{LabelId, Nanos, SliceId, TrackId};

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
pub struct Flows {
    by_source: Vec<Flow>,
    by_target: Vec<usize>,
    /// The earliest and latest time in each chunk of `by_source`.
    chunk_times: Vec<(Nanos, Nanos)>,
}

const CHUNK_LEN: usize = 256;

/// Deals the flows' positions out by the track that they reach, and sorts each track's on its own.
fn by_target(flows: &[Flow]) -> Vec<usize> {
    let tracks: Vec<TrackId> = flows.par_iter().map(|flow| flow.to.slice.track).collect();
    let mut lens = vec![0; tracks.iter().max().map_or(0, |last| last.index() + 1)];
    tracks.iter().for_each(|track| lens[track.index()] += 1);
    let mut positions = vec![0; flows.len()];
    let mut rest = &mut positions[..];
    let mut shares: Vec<_> = lens.iter().filter_map(|&len| Some((rest.split_off_mut(..len)?, 0))).collect();
    for (position, track) in tracks.iter().enumerate() {
        let (share, len) = &mut shares[track.index()];
        share[*len] = position;
        *len += 1;
    }
    shares.into_par_iter().for_each(|(share, _)| share.par_sort_by_key(|&position| flows[position].to.slice));
    positions
}

impl Flows {
    pub fn new(mut by_source: Vec<Flow>) -> Self {
        let order = |flow: &Flow| (flow.from.slice, flow.to.slice, flow.from.time);
        // Often only those from one slice are out of order.
        by_source
            .par_chunk_by_mut(|a, b| a.from.slice == b.from.slice)
            .for_each(|flows| flows.sort_by_key(order));
        if !by_source.par_windows(2).all(|pair| pair[0].from.slice <= pair[1].from.slice) {
            by_source.par_sort_by_key(order);
        }
        let by_target = by_target(&by_source);
        let times = |chunk: &[Flow]| {
            let times = chunk.iter().flat_map(|flow| [flow.from.time, flow.to.time]);
            times.fold((Nanos::MAX, Nanos::MIN), |(first, last), time| (first.min(time), last.max(time)))
        };
        Self { chunk_times: by_source.par_chunks(CHUNK_LEN).map(times).collect(), by_source, by_target }
    }

    /// Among them is every flow that is under way within `time`.
    pub fn chunks_near(&self, time: &Range<Nanos>) -> impl Iterator<Item = &[Flow]> {
        let chunks = self.by_source.chunks(CHUNK_LEN).zip(&self.chunk_times);
        chunks.filter(|&(_, &(first, last))| first < time.end && last >= time.start).map(|(chunk, _)| chunk)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Flow> + '_ {
        self.by_source.iter().copied()
    }

    pub(crate) fn into_vec(self) -> Vec<Flow> {
        self.by_source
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
