//! Finds the slices around a slice that match a query. Each thread has a clone, which remembers
//! what it saw last, since neighbours have the same answer.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::{
    Arguments, Error, Flow, Layer, Nanos, Progress, Row, Slice, SliceId, Stretch, Trace, TrackId, Walk, text,
};

use super::holders::Holders;
use crate::filter::{Matcher, Scope};

/// How many flows are followed back from a slice.
const MAX_HOPS: usize = 8;
/// Of a track with more rows that match, only the nearest few are tried one by one.
const MANY_ROWS: usize = 256;
const TRIED_ROWS: usize = 8;
const MAX_PERIODS: usize = 1 << 20;

pub(super) type Found = (SliceId, Slice);

pub(super) fn depth_of(layer: Layer) -> u32 {
    if let Layer::Depth(depth) = layer { depth } else { u32::MAX }
}

pub(super) fn matches(matcher: &Matcher, trace: &Trace, found: &Found, arguments: &mut Arguments) -> bool {
    matcher.accepts_row(found.0.track, found.0.layer) && matcher.accepts(trace, &found.1, arguments)
}

fn flow_into(trace: &Trace, id: SliceId) -> Option<Flow> {
    trace.flows_of(id).find(|flow| flow.to.slice == id && flow.from.slice != id)
}

/// A slice of a row, or a gap in it.
#[derive(Clone, Default)]
struct Seen {
    time: Range<Nanos>,
    /// The index of the first slice after it.
    next: usize,
    matching: Option<Slice>,
}

#[derive(Clone)]
pub(super) struct Enclosers {
    /// All must accept.
    matchers: Vec<Arc<Matcher>>,
    /// By track: the depths that have a match, so that a deep stack is not searched row by row.
    depths: Arc<Vec<Vec<u32>>>,
    /// By track, of those with many such rows.
    holders: Arc<FxHashMap<usize, Holders>>,
    /// By position among `depths`.
    seen: (Option<TrackId>, Vec<Seen>),
}

impl Enclosers {
    pub fn new(scope: &Scope, matchers: Vec<Arc<Matcher>>, progress: &Progress) -> Result<Self, Error> {
        let trace = &*scope.trace;
        let rows_of = |index: usize| {
            let (id, track) = (TrackId::new(index), &trace.tracks()[index]);
            let rows = if internals::nests(track) { track.rows() } else { &[] };
            (0..).zip(rows).map(move |(depth, row)| (id, Layer::Depth(depth), row))
        };
        let rows = (0..trace.tracks().len())
            .flat_map(rows_of)
            .filter(|&(track, layer, _)| matchers.iter().all(|matcher| matcher.accepts_row(track, layer)));
        let mut matching: Vec<(TrackId, Layer)> = Vec::new();
        if matchers.iter().all(|matcher| matcher.is_everything()) {
            matching.extend(rows.map(|(track, layer, _)| (track, layer)));
        } else {
            let visit = |(rows, arguments): &mut (Vec<_>, Arguments), stretch: &Stretch| {
                let row = (stretch.track(), stretch.layer());
                let is_match =
                    |slice: Slice| matchers.iter().all(|matcher| matcher.accepts(trace, &slice, arguments));
                if rows.last() != Some(&row) && stretch.slices().any(is_match) {
                    rows.push(row);
                }
            };
            let join = |first: (Vec<_>, _), second: (Vec<_>, _)| ([first.0, second.0].concat(), first.1);
            matching = Walk::of_rows(trace, rows).fold(progress, Default::default, visit, join)?.0;
            matching.dedup();
        }
        let mut depths = vec![Vec::new(); trace.tracks().len()];
        matching.into_iter().for_each(|(track, layer)| depths[track.index()].push(depth_of(layer)));
        let holders_of = |(index, depths): (usize, &Vec<u32>)| {
            let (track, mut arguments) = (TrackId::new(index), Arguments::default());
            let of_row = |layer: Layer| {
                (0..).map(move |at| SliceId::new(track, layer, at)).zip(trace.track(track).row(layer).iter())
            };
            let all = depths.iter().flat_map(|&depth| of_row(Layer::Depth(depth)));
            (
                index,
                Holders::new(
                    all.filter(|own| matchers.iter().all(|it| it.accepts(trace, &own.1, &mut arguments))),
                ),
            )
        };
        let holders =
            depths.iter().enumerate().filter(|own| own.1.len() > MANY_ROWS).map(holders_of).collect();
        Ok(Self { matchers, holders: Arc::new(holders), depths: Arc::new(depths), seen: (None, Vec::new()) })
    }

    /// The nearest match on its track that holds the slice, or the farthest.
    pub fn around(
        &mut self,
        trace: &Trace,
        inner: &Found,
        farthest: bool,
        arguments: &mut Arguments,
    ) -> Option<Found> {
        let (track, slice) = (inner.0.track, &inner.1);
        let depths = &self.depths[track.index()];
        if self.seen.0 != Some(track) {
            self.seen.0 = Some(track);
            self.seen.1.clear();
            self.seen.1.resize(depths.len(), Seen::default());
        }
        let above = depths.partition_point(|&depth| depth < depth_of(inner.0.layer));
        let holders = self.holders.get(&track.index()).filter(|_| above > TRIED_ROWS);
        let tried = 0..if holders.is_some() { TRIED_ROWS } else { above };
        let found = tried.map(|step| if farthest { step } else { above - 1 - step }).find_map(|at| {
            let (seen, layer) = (&mut self.seen.1[at], Layer::Depth(depths[at]));
            if !seen.time.contains(&slice.start) {
                *seen = look(trace.track(track).row(layer), slice.start, seen.next);
                seen.matching
                    .take_if(|outer| !self.matchers.iter().all(|own| own.accepts(trace, outer, arguments)));
            }
            let outer = seen.matching.filter(|outer| outer.end >= slice.end)?;
            Some((SliceId::new(track, layer, seen.next - 1), outer))
        });
        found.or_else(|| {
            let all = holders?.of(slice).filter(|outer| outer.0.layer < inner.0.layer);
            if farthest {
                all.min_by_key(|outer| outer.0.layer)
            } else {
                all.max_by_key(|outer| outer.0.layer)
            }
        })
    }

    /// As [`Self::around`], and failing that from where the flow that reaches the slice left.
    /// The slice itself counts only as the farthest.
    pub fn through_flows(
        &mut self,
        trace: &Trace,
        inner: &Found,
        farthest: bool,
        arguments: &mut Arguments,
    ) -> Option<Found> {
        let mut inner = *inner;
        for hop in 0..=MAX_HOPS {
            let itself = Some(inner).filter(|inner| {
                (farthest || hop > 0) && self.matchers.iter().all(|own| matches(own, trace, inner, arguments))
            });
            let found =
                itself.filter(|_| !farthest).or_else(|| self.around(trace, &inner, farthest, arguments));
            if let Some(found) = found.or(itself) {
                return Some(found);
            }
            let origin = flow_into(trace, inner.0)?.from.slice;
            inner = (origin, trace.slice(origin));
        }
        None
    }
}

/// What the row has at that time. `hint` is likely the index of the slice there.
fn look(row: &Row, time: Nanos, hint: usize) -> Seen {
    let get = |index: usize| (index < row.len()).then(|| row.get(index));
    let holding = |index: usize| {
        let slice = get(index).filter(|slice| slice.start <= time && time < slice.end)?;
        Some(Seen { time: slice.start..slice.end, next: index + 1, matching: Some(slice) })
    };
    holding(hint).unwrap_or_else(|| {
        let next = internals::first_from(row, time + 1);
        next.checked_sub(1).and_then(holding).unwrap_or_else(|| Seen {
            time: time..get(next).map_or(Nanos::MAX, |later| later.start),
            next,
            matching: None,
        })
    })
}

/// For each host, from which time on which match is the latest begun of those under way.
#[derive(Clone)]
pub(super) struct Periods(Arc<FxHashMap<usize, Vec<Change>>>);

type Change = (Nanos, Option<Found>);

fn host_of(trace: &Trace, id: SliceId) -> usize {
    trace.devices()[trace.track(id.track).device()].host()
}

impl Periods {
    /// Of the slices that the scope accepts.
    pub fn new(scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        let visit = |(all, arguments): &mut (Vec<Found>, Arguments), stretch: &Stretch| {
            if all.len() <= MAX_PERIODS {
                all.extend(
                    stretch
                        .with_ids()
                        .filter(|found| scope.matcher.accepts(&scope.trace, &found.1, arguments)),
                );
            }
        };
        let join = |mut first: (Vec<Found>, _), second: (Vec<Found>, _)| {
            first.0.extend(second.0.into_iter().take((MAX_PERIODS + 1).saturating_sub(first.0.len())));
            first
        };
        let (mut all, _) = scope.walk().fold(progress, Default::default, visit, join)?;
        if all.len() > MAX_PERIODS {
            let cause =
                format!("the query of During matches over {} slices", text::count(MAX_PERIODS as u64));
            return Err(Error::unusable("the view", cause));
        }
        all.retain(|(_, slice)| slice.duration() > 0);
        all.sort_by_key(|&(id, slice)| (slice.start, id));
        let edges_of = |(at, &(id, slice)): (usize, &Found)| {
            [slice.start, slice.end].map(|time| (host_of(&scope.trace, id), time, at))
        };
        let mut edges: Vec<_> = all.iter().enumerate().flat_map(edges_of).collect();
        edges.sort_unstable();
        let (mut under_way, mut changes) = (BTreeSet::new(), FxHashMap::<usize, Vec<Change>>::default());
        for (host, time, at) in edges {
            if !under_way.remove(&at) {
                under_way.insert(at);
            }
            changes.entry(host).or_default().push((time, under_way.last().map(|&at| all[at])));
        }
        Ok(Self(Arc::new(changes)))
    }

    /// When a flow from its own host launched the slice, or else when it began.
    pub fn during(&self, trace: &Trace, &(id, slice): &Found) -> Option<Found> {
        let host = host_of(trace, id);
        let launch = flow_into(trace, id).filter(|flow| host_of(trace, flow.from.slice) == host);
        let (time, changes) = (launch.map_or(slice.start, |flow| flow.from.time), self.0.get(&host)?);
        changes[..changes.partition_point(|change| change.0 <= time)].last()?.1
    }
}
