//! GPU time by the operator and by the module that launched it.

use std::cmp::Reverse;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::model::meaning::Kind;
use tracescape_core::vocabulary::training::{is_step, module_name};
use tracescape_core::{
    Arguments, Error, LabelId, Layer, Nanos, Progress, Role, Slice, SliceId, Trace, TrackId,
};

use super::launches::{Launch, Launches};
use crate::filter::Scope;

const LAUNCHES_AT_ONCE: usize = 1 << 14;

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Owner {
    pub name: String,
    /// Of its kernels, copies and fills.
    pub count: u64,
    pub gpu_ns: Nanos,
    /// The longest of them.
    #[serde(skip)]
    pub example: SliceId,
}

/// The slices around a call. Those of the last call on its track are tried first, which spares most searches.
#[derive(Default)]
pub(super) struct Callers(FxHashMap<TrackId, Vec<Option<(SliceId, Slice)>>>);

impl Callers {
    /// The innermost first.
    fn around(&mut self, trace: &Trace, call: SliceId) -> impl Iterator<Item = &(SliceId, Slice)> + Clone {
        let (track, inner) = (trace.track(call.track), trace.slice(call));
        let depths = if let Layer::Depth(depth) = call.layer { depth as usize } else { track.rows().len() };
        let known = self.0.entry(call.track).or_insert_with(|| vec![None; track.rows().len()]);
        let holds = |(_, outer): &(SliceId, Slice)| {
            outer.start <= inner.start && inner.start < outer.end && inner.end <= outer.end
        };
        for (depth, (known, row)) in (0..).zip(known.iter_mut().zip(track.rows())).take(depths) {
            if !known.as_ref().is_some_and(holds) {
                let index = row.touching(inner.start..inner.start + 1).next_back();
                *known = index
                    .map(|index| (SliceId::new(call.track, Layer::Depth(depth), index), row.get(index)))
                    .filter(holds);
            }
        }
        known[..depths].iter().rev().flatten()
    }

    /// The innermost operator around a launch. Where there is none, the innermost range or function of the program's.
    pub fn operator(&mut self, trace: &Trace, call: SliceId) -> Option<SliceId> {
        let mut around = self.around(trace, call);
        let is_programs = |label: LabelId| {
            Kind::of(trace, label) == Kind::Code
                && matches!(trace.role(label), Role::Work | Role::Annotation)
                && !is_step(trace.name(label))
        };
        let operator = around.clone().find(|(_, slice)| Kind::of(trace, slice.label) == Kind::Operator);
        operator.or_else(|| around.find(|(_, slice)| is_programs(slice.label))).map(|&(id, _)| id)
    }

    /// The operator of the forward pass that a flow joins to one around this call.
    pub fn forward(&mut self, trace: &Trace, call: SliceId) -> Option<SliceId> {
        let is_operator = |id: SliceId| Kind::of(trace, trace.slice(id).label) == Kind::Operator;
        let operators =
            self.around(trace, call).filter(|(_, slice)| Kind::of(trace, slice.label) == Kind::Operator);
        let mut flows =
            operators.flat_map(|&(id, _)| trace.flows_of(id).filter(move |flow| flow.to.slice == id));
        flows.find(|flow| is_operator(flow.from.slice)).map(|flow| flow.from.slice)
    }

    /// The innermost around the launch or, in the backward pass, around its forward operator.
    pub fn module(&mut self, trace: &Trace, call: SliceId) -> Option<SliceId> {
        let own = |callers: &mut Self, call: SliceId| {
            callers
                .around(trace, call)
                .find(|(_, slice)| module_name(trace.name(slice.label)).is_some())
                .map(|&(id, _)| id)
        };
        own(self, call).or_else(|| self.forward(trace, call).and_then(|forward| own(self, forward)))
    }
}

/// By name: count, time, and the longest with its length.
type Sums = FxHashMap<LabelId, (u64, Nanos, (Nanos, SliceId))>;

fn add(sums: &mut Sums, name: LabelId, (count, time, longest): (u64, Nanos, (Nanos, SliceId))) {
    let sum = sums.entry(name).or_insert((0, 0, longest));
    *sum = (sum.0 + count, sum.1.saturating_add(time), sum.2.max(longest));
}

/// The operators and the modules of the work that the scope keeps on those GPUs, most time first.
pub(super) fn owners(
    scope: &Scope,
    launches: &Launches,
    devices: &[usize],
    progress: &Progress,
) -> Result<[Vec<Owner>; 2], Error> {
    let trace = &*scope.trace;
    let has_modules = trace.labels().any(|label| module_name(trace.name(label)).is_some());
    let shares: Vec<&[Launch]> =
        devices.iter().flat_map(|&device| launches.on(device).chunks(LAUNCHES_AT_ONCE)).collect();
    progress.begin("Naming the kernels' operators", shares.len() as u64);
    let of_share = |share: &&[Launch]| {
        let (mut sums, mut callers, mut arguments) =
            (<[Sums; 2]>::default(), Callers::default(), Arguments::default());
        for Launch { call, work, time, .. } in *share {
            let length = time.end.min(scope.time.end) - time.start.max(scope.time.start);
            if (length > 0 || scope.time.contains(&time.start)) && scope.keeps(*work, &mut arguments) {
                let operator = callers.operator(trace, *call).unwrap_or(*call);
                let module = has_modules.then(|| callers.module(trace, *call)).flatten();
                for (sums, owner) in sums.iter_mut().zip([operator].into_iter().chain(module)) {
                    add(sums, trace.namesake(trace.slice(owner).label), (1, length, (length, *work)));
                }
            }
        }
        progress.advance(1).map(|()| sums)
    };
    let join = |mut all: [Sums; 2], more: [Sums; 2]| {
        all.iter_mut()
            .zip(more)
            .for_each(|(sums, more)| more.into_iter().for_each(|(name, sum)| add(sums, name, sum)));
        Ok(all)
    };
    Ok(shares.par_iter().map(of_share).try_reduce(Default::default, join)?.map(|sums| {
        let mut owners = Vec::from_iter(sums.into_iter().map(|(label, (count, gpu_ns, (_, example)))| {
            let name = trace.name(label);
            Owner { name: module_name(name).unwrap_or(name).to_owned(), count, gpu_ns, example }
        }));
        owners.sort_by_key(|owner| (Reverse(owner.gpu_ns), owner.example));
        owners
    }))
}
