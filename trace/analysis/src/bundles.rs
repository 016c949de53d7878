//! Level of detail for flows: those that leave and arrive close together become one bundle.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::model::{FlowPage, internals};
use tracescape_core::{Error, Flow, FlowEnd, Nanos, Progress, Trace, TrackId};

use crate::communication::{sizes, transferred_bytes};
use crate::procedure::Procedure;

pub(crate) const BUNDLES: Procedure<Bundler, Vec<Bundle>> =
    Procedure { name: "bundles", run: |scope, bundler, _, progress| bundler.run(&scope.trace, progress) };

#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct BundleEnd {
    /// The end of one of its flows, which stands for the others' track and depth.
    pub example: FlowEnd,
    /// The mean of its flows'.
    pub time: Nanos,
}

#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Bundle {
    pub from: BundleEnd,
    pub to: BundleEnd,
    pub flows: u64,
    /// Of its messages. Transfers all count as its example does.
    pub bytes: u64,
}

/// Which flows to bundle, and how finely at best.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Bundler {
    /// A flow counts if it is under way within this time, and has an end on these tracks.
    pub time: Range<Nanos>,
    pub tracks: Range<usize>,
    /// Ends are close if they share a bin of 2^`level` ns and a group of 2^`track_level` tracks.
    pub level: u32,
    /// Below 0, it takes that many widenings before tracks are joined.
    pub track_level: i32,
    /// Bins and groups of tracks are widened until there are no more bundles than this.
    pub most: usize,
}

/// Each end's group of tracks and bin.
type Key = [(usize, Nanos); 2];

#[derive(Clone, Copy)]
struct Sum {
    examples: [FlowEnd; 2],
    times: [i128; 2],
    flows: u64,
    bytes: u64,
}

impl Sum {
    fn of_one(examples: [FlowEnd; 2], bytes: u64) -> Self {
        Self { examples, times: examples.map(|end| end.time.into()), flows: 1, bytes }
    }

    #[inline]
    fn absorb(&mut self, more: &Self) {
        if more.examples[0].time <= self.examples[0].time && order(more.examples) < order(self.examples) {
            self.examples = more.examples;
        }
        (self.times, self.flows) =
            ([0, 1].map(|end| self.times[end] + more.times[end]), self.flows + more.flows);
        self.bytes = self.bytes.saturating_add(more.bytes);
    }
}

/// Sums by key, after `steps` widenings.
#[derive(Default)]
struct Sums {
    steps: u32,
    by_key: FxHashMap<Key, Sum>,
}

impl Bundler {
    /// Every flow that counts is in exactly one bundle. The largest comes last.
    pub fn run(&self, trace: &Trace, progress: &Progress) -> Result<Vec<Bundle>, Error> {
        if let Some(answer) = BUNDLES.far_whole(trace, || self.clone(), progress) {
            return answer;
        }
        let sizes = sizes(trace);
        let add_page = |mut sums: Sums, page: FlowPage| {
            progress.advance(1)?;
            let counts = |Flow { from, to, .. }: &Flow| {
                [from, to].iter().any(|end| self.tracks.contains(&end.slice.track.index()))
                    && from.time.min(to.time) < self.time.end
                    && from.time.max(to.time) >= self.time.start
            };
            let ones = page
                .read()
                .filter(counts)
                .map(|flow| Sum::of_one([flow.from, flow.to], sizes[flow.label.index()].unwrap_or(0)));
            // Neighbours mostly share a bundle, which spares a look-up.
            let mut run: Option<(Key, Sum)> = None;
            for one in ones {
                let key = self.key(&one, sums.steps);
                match &mut run {
                    Some((shared, sum)) if *shared == key => sum.absorb(&one),
                    _ => {
                        let steps = sums.steps;
                        run.take().into_iter().for_each(|(_, sum)| self.add(&mut sums, sum));
                        run = Some((if sums.steps == steps { key } else { self.key(&one, sums.steps) }, one));
                    }
                }
            }
            run.into_iter().for_each(|(_, sum)| self.add(&mut sums, sum));
            Ok(sums)
        };
        let join = |mut sums: Sums, more: Sums| {
            self.widen(&mut sums, more.steps);
            more.by_key.into_values().for_each(|sum| self.add(&mut sums, sum));
            Ok(sums)
        };
        let pages: Vec<_> = internals::flows(trace).pages_near(&self.time).collect();
        let sums = pages
            .into_par_iter()
            .with_min_len(16)
            .try_fold(Sums::default, add_page)
            .try_reduce(Sums::default, join)?;
        let bundle = |Sum { examples, times, flows, bytes }: Sum| {
            let [from, to] = [0, 1].map(|end| BundleEnd {
                example: examples[end],
                time: (times[end] / i128::from(flows)) as Nanos,
            });
            let of_transfers = || transferred_bytes(trace, to.example.slice).saturating_mul(flows);
            Bundle { from, to, flows, bytes: if bytes > 0 { bytes } else { of_transfers() } }
        };
        let mut bundles: Vec<Bundle> = sums.by_key.into_values().map(bundle).collect();
        bundles.sort_by_key(|bundle| (bundle.flows, order([bundle.from.example, bundle.to.example])));
        Ok(bundles)
    }

    /// Tracks and time widen in turn.
    fn key(&self, sum: &Sum, steps: u32) -> Key {
        let (level, tracks) =
            ((self.level + steps / 2).min(62), (self.track_level + steps.div_ceil(2) as i32).clamp(0, 31));
        sum.examples.map(|end| (end.slice.track.index() >> tracks, end.time >> level))
    }

    fn add(&self, sums: &mut Sums, more: Sum) {
        sums.by_key.entry(self.key(&more, sums.steps)).and_modify(|sum| sum.absorb(&more)).or_insert(more);
        if sums.by_key.len() > self.most.max(1) {
            self.widen(sums, sums.steps + 1);
        }
    }

    fn widen(&self, sums: &mut Sums, steps: u32) {
        if steps > sums.steps {
            let finer = std::mem::replace(sums, Sums { steps, by_key: FxHashMap::default() });
            finer.by_key.into_values().for_each(|sum| self.add(sums, sum));
        }
    }
}

/// The same whatever the order in which flows are met.
fn order(ends: [FlowEnd; 2]) -> [(Nanos, TrackId, tracescape_core::Layer, usize); 2] {
    ends.map(|end| (end.time, end.slice.track, end.slice.layer, end.slice.index))
}
