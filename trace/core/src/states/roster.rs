//! The things that can be busy: each thread, and each GPU with all its streams.

use std::ops::Range;
use std::panic::RefUnwindSafe;

use borsh::{BorshDeserialize, BorshSerialize};

use super::Extent;
use crate::model::meaning::{Kind, Meaning};
use crate::model::{Part, rank_in};
use crate::sweep::blocks_touching;
use crate::{Arguments, LabelId, Layer, Nanos, Role, Row, Slice, Trace, TrackId};

/// How many slices a window of time has, about.
const WINDOW_SLICES: Range<usize> = 1 << 18..1 << 23;

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Worker {
    /// Never none.
    pub tracks: Vec<TrackId>,
    pub is_gpu: bool,
    pub device: usize,
    pub host: usize,
}

/// Slices that it rejects count as absent.
pub trait Filter: Sync + RefUnwindSafe {
    fn accepts_row(&self, track: TrackId, layer: Layer) -> bool;
    fn accepts(&self, trace: &Trace, slice: &Slice, arguments: &mut Arguments) -> bool;
    /// False if the block's summaries tell that it accepts none of its slices.
    fn may_accept(&self, trace: &Trace, part: &Part, arguments: &mut Arguments) -> bool;
    /// The work between a rank's MPI calls, which has no slice to ask.
    fn accepts_unrecorded_work(&self) -> bool;
}

pub struct Roster<'a> {
    pub trace: &'a Trace,
    pub extent: &'a Extent,
    /// In the trace's order.
    pub workers: Vec<Worker>,
    pub(super) filter: Option<&'a dyn Filter>,
    meanings: &'a [Meaning],
    has_skeletons: bool,
}

impl<'a> Roster<'a> {
    pub fn whole(trace: &'a Trace) -> Self {
        Self::new(trace, (0..trace.tracks().len()).map(TrackId::new), None)
    }

    /// `tracks` are in the trace's order.
    pub fn new(
        trace: &'a Trace,
        tracks: impl Iterator<Item = TrackId>,
        filter: Option<&'a dyn Filter>,
    ) -> Self {
        let extent = Extent::of(trace);
        let is_kept = |id: TrackId| {
            let mut depths = (0..trace.track(id).rows().len() as u32).map(Layer::Depth);
            filter.is_none_or(|filter| depths.any(|depth| filter.accepts_row(id, depth)))
        };
        let tracks: Vec<TrackId> =
            tracks.filter(|&id| extent.tracks[id.index()].is_some() && is_kept(id)).collect();
        let mut workers = Vec::new();
        for tracks in tracks.chunk_by(|&a, &b| trace.track(a).device() == trace.track(b).device()) {
            let device = trace.track(tracks[0]).device();
            let (is_gpu, host) = (extent.gpus[device], trace.devices()[device].host());
            let each = tracks.chunks(if is_gpu { tracks.len() } else { 1 });
            workers.extend(each.map(|tracks| Worker { tracks: tracks.to_vec(), is_gpu, device, host }));
        }
        let has_skeletons = Kind::any(trace, |kind| kind == Kind::Skeleton);
        Self { trace, extent, workers, filter, meanings: &trace.meanings().by_label, has_skeletons }
    }

    #[inline]
    pub(crate) fn meaning(&self, label: LabelId) -> Meaning {
        self.meanings[label.index()]
    }

    #[inline]
    pub fn role(&self, label: LabelId) -> Role {
        self.meaning(label).role
    }

    /// By device: whether it is a GPU.
    pub fn gpu_devices(&self) -> Vec<bool> {
        let mut is_gpu = vec![false; self.trace.devices().len()];
        self.workers.iter().for_each(|worker| is_gpu[worker.device] = worker.is_gpu);
        is_gpu
    }

    /// The part of `time` that lies in the range of work.
    pub fn at_work(&self, time: &Range<Nanos>) -> Range<Nanos> {
        let [start, end] =
            [time.start, time.end].map(|edge| edge.clamp(self.extent.work.start, self.extent.work.end));
        start..end.max(start)
    }

    /// The time in which the track works wherever no slice says otherwise. For most there is none.
    #[inline]
    pub fn between_calls(&self, track: TrackId) -> Range<Nanos> {
        let extent = self.extent.tracks[track.index()].as_ref();
        extent.filter(|own| own.works_between_calls).map_or(0..0, |own| own.time.clone())
    }

    /// Whether the dataflow analyses speak of it.
    pub fn is_of_dataflow(&self, label: LabelId) -> bool {
        use Kind::{Chunk, Compile, Iteration, Kernel, Runtime, Skeleton, Transfer};
        self.has_skeletons
            && matches!(
                self.meaning(label).kind,
                Skeleton | Chunk | Kernel | Transfer | Runtime | Compile | Iteration
            )
    }

    /// The worker's place among the hosts, devices and queues.
    pub fn path(&self, worker: &Worker) -> Vec<&'a str> {
        let mut path = self.trace.path(worker.tracks[0]);
        path.truncate(path.len() - usize::from(worker.is_gpu));
        path
    }

    /// As short as tells it from the others. A rank with one queue is just that rank.
    pub fn name(&self, worker: &Worker) -> String {
        let mut path = self.path(worker);
        let those = |key: fn(&Worker) -> usize| {
            let before = self.workers.partition_point(|other| key(other) < key(worker));
            &self.workers[before..self.workers.partition_point(|other| key(other) <= key(worker))]
        };
        let (of_host, of_device) = (those(|one| one.host), those(|one| one.device));
        let (host, device) =
            (self.trace.hosts()[worker.host].name(), self.trace.devices()[worker.device].name());
        let is_rank = rank_in(device).is_some();
        match (is_rank, rank_in(host).is_some()) {
            (true, _) if of_device.len() == 1 => return device.to_owned(),
            (false, true) if of_host.len() == 1 && !worker.is_gpu => return host.to_owned(),
            _ => {}
        }
        let mut threads = of_host.iter().filter(|other| !other.is_gpu);
        let ends = [threads.next(), threads.next_back()];
        if !worker.is_gpu && !is_rank && ends.iter().flatten().all(|other| other.device == worker.device) {
            path.remove(path.len() - 2);
        }
        if !host.is_empty() && (is_rank || self.trace.hosts().len() == 1) {
            path.remove(0);
        }
        path.join(" / ")
    }

    /// For a sweep that can be cancelled between them.
    pub fn windows_of(&self, track: TrackId, time: &Range<Nanos>) -> Vec<Range<Nanos>> {
        self.windows([track].iter(), time).concat()
    }

    /// Cuts `time` into windows whose stints fit in memory. Those of one batch do so together.
    pub fn windows<'t>(
        &self,
        tracks: impl Iterator<Item = &'t TrackId>,
        time: &Range<Nanos>,
    ) -> Vec<Vec<Range<Nanos>>> {
        const POINTS: usize = 4;
        let rows: Vec<&Row> = tracks.flat_map(|&track| self.trace.track(track).rows()).collect();
        // Each window reads again the block of each row that it begins in.
        let most = (3 * crate::model::BLOCK_LEN * rows.len()).clamp(WINDOW_SLICES.start, WINDOW_SLICES.end);
        let mut points = Vec::new();
        for (row, block) in
            rows.iter().flat_map(|row| blocks_touching(row, time).iter().map(move |block| (row, block)))
        {
            let own = row.clock.time(block);
            let times =
                (0..POINTS as Nanos).map(|nth| own.start + (own.end - own.start) / POINTS as Nanos * nth);
            points.extend(times.filter(|at| time.contains(at)).map(|at| (at, block.head.slices / POINTS)));
        }
        points.sort_unstable();
        let (mut windows, mut start, mut held) = (Vec::new(), time.start, 0);
        for (at, slices) in points {
            if held >= most && at > start {
                windows.push(start..at);
                (start, held) = (at, 0);
            }
            held += slices;
        }
        windows.push(start..time.end);
        windows.chunks(WINDOW_SLICES.end / most).map(<[_]>::to_vec).collect()
    }
}
