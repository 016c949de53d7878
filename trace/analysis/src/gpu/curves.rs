//! A GPU's queue and its memory over time.

use std::collections::BTreeMap;
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::model::internals;
use tracescape_core::vocabulary::training::{allocated, is_allocation, is_memory_counter};
use tracescape_core::{
    Arguments, Counter, Error, Layer, Nanos, Progress, SliceId, Stretch, Trace, TrackId, Walk,
};

use super::launches::Launch;
use crate::statistics::median;

const BINS: i128 = 200;

/// The greatest value in each of equal parts of a time. None before the first sample.
#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Curve {
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    pub greatest: Vec<Option<f64>>,
    /// Its value, and when it is first reached.
    #[serde(skip)]
    pub peak: (f64, Nanos),
}

impl Curve {
    fn of(counter: &Counter, time: &Range<Nanos>) -> Option<Self> {
        let (_, most) = counter.range(time.clone())?;
        let reached = counter
            .samples()
            .find(|&(at, value)| at >= time.start && value == most)
            .filter(|(at, _)| *at < time.end);
        let mut curve = Self {
            start_ns: time.start,
            end_ns: time.end,
            greatest: Vec::new(),
            peak: (most, reached.map_or(time.start, |(at, _)| at)),
        };
        curve.greatest = (0..BINS as usize).map(|bin| Some(counter.range(curve.time_of(bin))?.1)).collect();
        Some(curve)
    }

    pub fn time_of(&self, bin: usize) -> Range<Nanos> {
        let edge = |bin: usize| {
            self.start_ns + (i128::from(self.end_ns - self.start_ns) * bin as i128 / BINS) as Nanos
        };
        edge(bin)..edge(bin + 1).max(edge(bin) + 1)
    }
}

/// Of the work that is launched and has not started.
#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Queue {
    pub launches: u64,
    pub mean_depth: f64,
    pub max_depth: u64,
    /// From the return of a launch to the start of its work.
    pub median_delay_ns: Nanos,
    pub max_delay_ns: Nanos,
    pub depth: Curve,
    /// The work that waited longest.
    #[serde(skip)]
    pub example: SliceId,
}

impl Queue {
    /// `all` are the GPU's, and `own` those that start within `time`.
    pub(super) fn of(all: &[Launch], own: &[Launch], time: &Range<Nanos>) -> Option<Self> {
        let delay = |launch: &Launch| launch.time.start - launch.launched;
        let longest = own.iter().max_by_key(|launch| delay(launch))?;
        let mut changes: Vec<(Nanos, i32)> =
            all.iter().flat_map(|one| [(one.launched, 1), (one.time.start, -1)]).collect();
        changes.sort_unstable();
        let depths = changes.chunk_by(|a, b| a.0 == b.0).scan(0.0, |depth, at_once| {
            *depth += at_once.iter().map(|change| f64::from(change.1)).sum::<f64>();
            Some((at_once[0].0, *depth))
        });
        let counter =
            internals::new_counter(String::new(), 0, [(0, 0.0)].into_iter().chain(depths).collect());
        let depth = Curve::of(&counter, time)?;
        Some(Self {
            launches: own.len() as u64,
            mean_depth: counter.mean(time.clone())?,
            max_depth: depth.peak.0 as u64,
            median_delay_ns: median(own.iter().map(delay)),
            max_delay_ns: delay(longest),
            depth,
            example: longest.work,
        })
    }
}

/// The allocators' events, by host and the GPU's number.
pub(super) struct Allocations(BTreeMap<(usize, i64), Counter>);

impl Allocations {
    pub fn of(trace: &Trace, progress: &Progress) -> Result<Self, Error> {
        let is_wanted: Vec<bool> = trace.labels().map(|label| is_allocation(trace.name(label))).collect();
        let tracks = (0..if is_wanted.contains(&true) { trace.tracks().len() } else { 0 }).map(TrackId::new);
        let gather = |all: &mut Vec<_>, stretch: &Stretch| {
            let (host, mut arguments) =
                (trace.devices()[trace.track(stretch.track()).device()].host(), Arguments::default());
            for instant in stretch.slices().filter(|instant| is_wanted[instant.label.index()]) {
                all.extend(
                    allocated(trace, &instant, &mut arguments)
                        .map(|(gpu, bytes)| ((host, gpu), (instant.start, bytes as f64))),
                );
            }
        };
        let walk = Walk::of_some_rows(trace, tracks, |_, layer| layer == Layer::Instants);
        let mut by_gpu: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (gpu, sample) in walk.fold(progress, Vec::new, gather, |a, b| [a, b].concat())? {
            by_gpu.entry(gpu).or_default().push(sample);
        }
        Ok(Self(
            by_gpu
                .into_iter()
                .map(|(gpu, samples)| (gpu, internals::new_counter(String::new(), 0, samples)))
                .collect(),
        ))
    }

    /// The bytes in use on that GPU: by those events, or else by a counter of its own.
    pub fn curve(&self, trace: &Trace, device: usize, time: &Range<Nanos>) -> Option<Curve> {
        let device = &trace.devices()[device];
        let number = device.name().strip_prefix("GPU ").and_then(|rest| rest.split(' ').next()?.parse().ok());
        let own =
            || trace.counters()[device.counters()].iter().find(|counter| is_memory_counter(counter.name()));
        Curve::of(number.and_then(|number| self.0.get(&(device.host(), number))).or_else(own)?, time)
    }
}
