//! Joins each kernel, copy and fill to the call that launched it: by a flow, or else by their correlation id.

use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tracescape_core::model::internals;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::{Roster, State};
use tracescape_core::vocabulary::training::correlation;
use tracescape_core::{
    Arguments, Device, Error, Flow, Layer, Nanos, Progress, Role, Slice, SliceId, Stretch, Trace, TrackId,
    Walk,
};

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct Launch {
    pub call: SliceId,
    /// When the call let it go, which is never after it starts.
    pub launched: Nanos,
    pub work: SliceId,
    pub time: Range<Nanos>,
    /// The earliest launch of this and all later work on its GPU.
    first_pending: Nanos,
}

pub struct Launches {
    /// By device, and then by the work's start.
    by_device: Vec<Vec<Launch>>,
}

fn is_work(trace: &Trace, slice: &Slice) -> bool {
    State::of(trace.role(slice.label)).is_some_and(|state| state != State::Idle)
}

/// A call into a runtime lets go when it returns, and anything else when it `sends`.
fn launch(trace: &Trace, call: SliceId, sends: Nanos, work: SliceId) -> Launch {
    let (own, Slice { start, end, .. }) = (trace.slice(call), trace.slice(work));
    let returns = Kind::of(trace, own.label) == Kind::GpuCall || trace.role(own.label) == Role::Launch;
    let launched = if returns { own.end } else { sends }.min(start);
    Launch { call, launched, work, time: start..end, first_pending: launched }
}

/// Of one GPU. Work that several flows reach keeps the last to launch it.
fn in_order(mut own: Vec<Launch>) -> Vec<Launch> {
    own.sort_unstable_by_key(|one| (one.time.start, one.work, -one.launched, one.call));
    own.dedup_by_key(|one| one.work);
    own.shrink_to_fit();
    own.iter_mut().rev().fold(Nanos::MAX, |first, one| {
        one.first_pending = first.min(one.launched);
        one.first_pending
    });
    own
}

impl Launches {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Arc<Self>, Error> {
        internals::derived(trace, || Self::find(trace, progress))
    }

    fn find(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        let is_gpu = Roster::whole(trace).gpu_devices();
        let is_on_gpu = |track: TrackId| is_gpu[trace.track(track).device()];
        if !is_gpu.contains(&true) {
            return Ok(Self { by_device: vec![Vec::new(); is_gpu.len()] });
        }
        crate::room::check(trace)?;
        let is_launch = |flow: &Flow| {
            (!is_on_gpu(flow.from.slice.track) && flow.to.slice.layer != Layer::Instants)
                && Kind::of(trace, flow.label) != Kind::Message
                && is_work(trace, &trace.slice(flow.to.slice))
        };
        progress.begin("Finding the launches", is_gpu.len() as u64);
        let of_device = |device: &Device| {
            let tracks = device.tracks().map(TrackId::new).filter(|&track| is_on_gpu(track));
            let flows = tracks.flat_map(|track| internals::flows(trace).reaching(track)).filter(is_launch);
            let own =
                flows.map(|flow| launch(trace, flow.from.slice, flow.from.time, flow.to.slice)).collect();
            progress.advance(1).map(|()| in_order(own))
        };
        let mut all =
            Self { by_device: trace.devices().par_iter().map(of_device).collect::<Result<_, _>>()? };
        let more = by_correlation(trace, &is_on_gpu, &all, progress)?;
        let device = |one: &Launch| trace.track(one.work.track).device();
        for more in more.chunk_by(|a, b| device(a) == device(b)) {
            let own = &mut all.by_device[device(&more[0])];
            *own = in_order([own, more].concat());
        }
        Ok(all)
    }

    /// Of a GPU's work, by its start.
    pub fn on(&self, device: usize) -> &[Launch] {
        &self.by_device[device]
    }

    /// Those whose work starts within `time`.
    pub fn within(&self, device: usize, time: &Range<Nanos>) -> &[Launch] {
        let from = self.from(device, time.start);
        &from[..from.partition_point(|one| one.time.start < time.end)]
    }

    fn from(&self, device: usize, time: Nanos) -> &[Launch] {
        &self.on(device)[self.on(device).partition_point(|one| one.time.start < time)..]
    }

    pub fn of_work(&self, trace: &Trace, work: SliceId) -> Option<&Launch> {
        self.starting(trace, work, trace.slice(work).start)
    }

    fn starting(&self, trace: &Trace, work: SliceId, start: Nanos) -> Option<&Launch> {
        let own = self.on(trace.track(work.track).device());
        own.binary_search_by_key(&(start, work), |one| (one.time.start, one.work)).ok().map(|at| &own[at])
    }

    /// The part of a GPU's idle `gap` in which nothing was launched and waiting to run.
    pub fn starved_part(&self, device: usize, gap: &Range<Nanos>) -> Range<Nanos> {
        let pending = self.from(device, gap.end).first().map_or(gap.end, |next| next.first_pending);
        gap.start..pending.clamp(gap.start, gap.end)
    }
}

/// Of the work that is not among the `known`, track by track.
fn by_correlation(
    trace: &Trace,
    is_on_gpu: &dyn Fn(TrackId) -> bool,
    known: &Launches,
    progress: &Progress,
) -> Result<Vec<Launch>, Error> {
    let tracks = || (0..trace.tracks().len()).map(TrackId::new);
    let first_works = tracks().filter(|&track| is_on_gpu(track)).filter_map(|track| {
        trace
            .track(track)
            .rows()
            .iter()
            .flat_map(|row| row.iter().take(8))
            .find(|slice| is_work(trace, slice))
    });
    if !{ first_works }.any(|slice| correlation(trace, &slice, &mut Arguments::default()).is_some()) {
        return Ok(Vec::new());
    }
    // Each with its host, id and start.
    let numbered = |on_gpu: bool, keeps: &(dyn Fn(SliceId, &Slice) -> bool + Sync)| {
        let gather = |all: &mut Vec<_>, stretch: &Stretch| {
            let (host, mut arguments) =
                (trace.devices()[trace.track(stretch.track()).device()].host(), Arguments::default());
            for (id, slice) in stretch.with_ids() {
                let number = keeps(id, &slice).then(|| correlation(trace, &slice, &mut arguments)).flatten();
                all.extend(number.map(|number| ((host, number, slice.start), id)));
            }
        };
        let walk = Walk::of_some_rows(trace, tracks(), |track, layer| {
            is_on_gpu(track) == on_gpu && layer != Layer::Instants
        });
        walk.fold(progress, Vec::new, gather, |a, b| [a, b].concat())
    };
    let works = numbered(true, &|id, slice| {
        is_work(trace, slice) && known.starting(trace, id, slice.start).is_none()
    })?;
    if works.is_empty() {
        return Ok(Vec::new());
    }
    let mut calls = numbered(false, &|id, slice| {
        Kind::of(trace, slice.label) == Kind::GpuCall && trace.flows_of(id).next().is_none()
    })?;
    calls.par_sort_unstable();
    // The processes of one host may use the same ids, and a GPU's clock can put a kernel before its launch.
    let join = |&((host, number, start), work): &((usize, i64, Nanos), SliceId)| {
        let next = calls.partition_point(|(key, _)| *key <= (host, number, start));
        let near = calls[next.saturating_sub(1)..].iter().take(2);
        let &((.., sends), call) = { near }.find(|(key, _)| (key.0, key.1) == (host, number))?;
        Some(launch(trace, call, sends, work))
    };
    Ok(works.par_iter().filter_map(join).collect())
}
