//! Puts each span under its parent where it fits. Any other begins a stack of its own, and gets a flow from its parent.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Anchor, Binding, Builder, Event, MAX_DEPTH, PlaceId, PlaceKind};
use tracescape_core::{Layer, Nanos};

use super::{NAME, Resource, Span, Spans};
use crate::import::TimeUnit;
use crate::import::format::SharedState;
use crate::import::places;

/// One track of a service.
struct Lane {
    place: PlaceId,
    service: usize,
    /// By depth: how many spans it has, and when the last of them ends.
    rows: Vec<(u32, Nanos)>,
}

struct Service {
    device: PlaceId,
    lanes: i64,
    /// Each with the time from which it is free.
    busy: BinaryHeap<Reverse<(Nanos, usize)>>,
    free: BinaryHeap<Reverse<usize>>,
}

#[derive(Clone, Copy)]
struct Seat {
    lane: usize,
    depth: usize,
    nth: u32,
}

impl Span {
    fn until(&self) -> Nanos {
        self.end.unwrap_or(Nanos::MAX)
    }
}

impl Service {
    /// Its first that is free for the whole span.
    fn lane(&mut self, span: &Span, own: usize, lanes: &mut Vec<Lane>, builder: &mut Builder) -> usize {
        while self.busy.peek().is_some_and(|Reverse((end, _))| *end <= span.start) {
            self.free.extend(self.busy.pop().map(|Reverse((_, lane))| Reverse(lane)));
        }
        let lane = self.free.pop().map_or(lanes.len(), |Reverse(lane)| lane);
        if lane == lanes.len() {
            self.lanes += 1;
            let place = places::add(
                builder,
                Some(self.device),
                PlaceKind::AsyncStack,
                (0, self.lanes),
                format!("spans {}", self.lanes),
            );
            lanes.push(Lane { place, service: own, rows: Vec::new() });
        }
        self.busy.push(Reverse((span.until(), lane)));
        lane
    }
}

/// The distinct ones, and the position of each resource's among them.
fn services(resources: &[Resource], builder: &mut Builder) -> (Vec<Service>, Vec<usize>) {
    let mut positions = BTreeMap::from_iter(resources.iter().map(|resource| (resource, 0)));
    let (mut hosts, mut services) = (FxHashMap::default(), Vec::new());
    for (Resource { host, service, instance }, position) in &mut positions {
        let host =
            *hosts.entry(host).or_insert_with(|| builder.add_place(PlaceKind::Host, None, host.clone()));
        let name = if service.is_empty() { "unknown service" } else { service };
        let device = builder.add_place(PlaceKind::Device, Some(host), name.to_owned());
        builder.place(device).qualifier = instance.clone();
        *position = services.len();
        services.push(Service { device, lanes: 0, busy: BinaryHeap::new(), free: BinaryHeap::new() });
    }
    (services, resources.iter().map(|resource| positions[resource]).collect())
}

impl SharedState for Spans {
    fn turn(&self) -> u8 {
        0
    }

    fn finish(self: Box<Self>, mut builder: Builder, _: Option<TimeUnit>) -> Result<Builder, String> {
        let ((mut services, service_of), spans) = (services(&self.resources, &mut builder), &self.all);
        let by_id =
            FxHashMap::from_iter(spans.iter().enumerate().filter_map(|(at, span)| Some((span.id?, at))));
        let parent = |at: usize| by_id.get(&spans[at].parent?).copied().filter(|&parent| parent != at);
        let mut order = Vec::from_iter(0..spans.len());
        order.sort_unstable_by_key(|&at| (spans[at].start, Reverse(spans[at].until()), Reverse(at)));
        let (mut lanes, mut seats) = (Vec::<Lane>::new(), vec![None::<Seat>; spans.len()]);
        let (mut apart, mut waiting) = (Vec::new(), Vec::new());
        for at in order {
            // A child can have the very times of its parent.
            let is_twin =
                |&other: &usize| (spans[other].start, spans[other].end) == (spans[at].start, spans[at].end);
            let unseated = std::iter::successors(Some(at), |&own| parent(own).filter(is_twin))
                .take_while(|&own| seats[own].is_none());
            waiting.extend(unseated.take(MAX_DEPTH.min(spans.len())));
            while let Some(at) = waiting.pop() {
                if seats[at].is_some() {
                    continue;
                }
                let (span, service) = (&spans[at], service_of[spans[at].resource]);
                let fits = |&(parent, Seat { lane, depth, nth }): &(usize, Seat)| {
                    let Lane { rows, service: own, .. } = &lanes[lane];
                    let is_held =
                        *own == service && span.until() <= spans[parent].until() && rows[depth].0 == nth + 1;
                    is_held
                        && depth + 1 < MAX_DEPTH
                        && rows.get(depth + 1).is_none_or(|below| below.1 <= span.start)
                };
                let (lane, depth) =
                    match parent(at).and_then(|parent| Some((parent, seats[parent]?))).filter(fits) {
                        Some((_, above)) => (above.lane, above.depth + 1),
                        None => {
                            apart.push(at);
                            (services[service].lane(span, service, &mut lanes, &mut builder), 0)
                        }
                    };
                let Lane { place, rows, .. } = &mut lanes[lane];
                rows.resize(rows.len().max(depth + 1), (0, Nanos::MIN));
                (seats[at], rows[depth]) =
                    (Some(Seat { lane, depth, nth: rows[depth].0 }), (rows[depth].0 + 1, span.until()));
                builder.slice_at_depth(
                    Event { place: *place, time: span.start, label: span.label, args: span.args },
                    span.end,
                    depth,
                );
            }
        }

        let anchor = |at: usize, time: Nanos| {
            let (Seat { lane, depth, nth }, time) =
                (seats[at]?, time.clamp(spans[at].start, spans[at].until()));
            Some(Anchor {
                place: lanes[lane].place,
                time,
                binding: Binding::Nth(Layer::Depth(depth as u32), nth),
            })
        };
        let [child, link] = ["child", "link"].map(|name| builder.label(name, ""));
        let children = apart.into_iter().filter_map(|at| Some((at, spans[at].parent?, child)));
        for (to, from, label) in children.chain(self.links.iter().map(|&(at, id)| (at, id, link))) {
            match by_id
                .get(&from)
                .and_then(|&from| anchor(from, spans[to].start))
                .zip(anchor(to, spans[to].start))
            {
                Some((from, to)) => builder.flow(from, to, label),
                None => builder.leave_out("parents and links whose span is outside the recording", 1),
            }
        }
        for &(at, time, label, args) in &self.events {
            anchor(at, time).inspect(|own| builder.instant(Event { place: own.place, time, label, args }));
        }
        builder.end_file(NAME, 0);
        Ok(builder)
    }
}
