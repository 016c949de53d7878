//! Where each queue, device or host lies, in the flat view and on the ground.
//!
//! Positions are in nominal units: *rows* down the timeline and *slots* across the ground. They
//! depend only on what the user chose. When rows get thinner than a pixel, neighbours merge and
//! stacks fold within the room they already had, so zooming never makes the layout jump.

mod strip;
pub mod titles;

use std::collections::BTreeSet;
use std::sync::Arc;

use tracescape_core::states::Extent;
use tracescape_core::{Layer, Trace, TrackId};
use tracescape_shaders::Tracks;

use crate::aggregation::{Grouping, Stack};
use crate::arrangement::{self, Arrangement};

pub use self::strip::{Devices, Holding, LanePlace, Strip, strip_of};

/// Between strips, devices and hosts.
const ROW_GAPS: [f64; 3] = [0.4, 0.9, 1.6];
const SLOT_GAPS: [f64; 3] = [0.0, 0.6, 1.6];
const INSTANT_ROWS: f64 = 0.5;
/// Low, so that instants hide no label.
const INSTANT_HEIGHT: f64 = 0.15;
const BARE_SLOTS: f64 = 0.5;
const SLOTS_PER_DEPTH: f64 = 0.22;
const MAX_SLOTS: f64 = 2.4;
const COUNTER_ROWS: f64 = 2.5;
/// With the stack set by hand, queues merge to keep this many depths.
const PROTECTED_DEPTHS: u32 = 64;
/// Where the thinnest flat lane would merge this many rows, lanes are made thicker: hundreds of
/// hairlines cost several times as much to draw, and tell no more.
const CROWD: f64 = 16.0;
const CROWD_LANES: u32 = 3;
/// Of the plots after the last track. Hundreds of them would leave the tracks no room.
const MAX_FRAMED_PLOTS: usize = 12;
/// Automatic grouping takes devices or hosts whole when they are this few lanes tall.
const WHOLE_GROUP_LANES: f64 = 8.0;

/// So many rows fill a picture and can still be read. Beside more, the foremost tracks are drawn taller.
const READABLE_ROWS: f64 = 34.0;
/// They take up to this much room for each row of the other tracks.
const FOREMOST_SHARE: f64 = 0.7;
/// Of a thin stack's room, this much may go to making its outermost rows readable.
const TAPER: f64 = 0.65;

/// The least room that can be told apart, in powers of two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grain {
    pub rows: f64,
    /// Set in 3D, where strips are told apart on the ground.
    pub slots: Option<f64>,
    /// The rows that a label needs, where one row is too few.
    pub readable: Option<f64>,
}

impl Grain {
    fn is_crowded(self) -> bool {
        self.slots.is_none() && self.rows >= CROWD
    }
}

pub struct Layout {
    pub arrangement: Arrangement,
    /// Those that are shown, in the trace's order.
    pub tracks: Arc<[TrackId]>,
    /// By track.
    pub places: Arc<[Option<u32>]>,
    order: Option<Arc<[TrackId]>>,
    is_in_order: bool,
    /// Where the pinned tracks end.
    pub pinned_rows: f64,
    /// Before any merging.
    units: Vec<Strip>,
    /// By track: the rows that one depth takes.
    weights: Vec<f64>,
    /// The host of each device.
    hosts: Vec<usize>,
    pub rows: f64,
    pub slots: f64,
    /// How many of the units the first view takes in.
    framed: usize,
    pub height: f64,
}

/// A GPU's streams come before the threads that feed it, and any thread before tracks without a
/// state, such as the async ones.
fn weights(trace: &Trace, shown: &[TrackId], arrangement: &Arrangement) -> Vec<f64> {
    let (is_fed, extent) = (arrangement::fed_gpus(trace), Extent::of(trace));
    let has_streams = is_fed.contains(&true);
    let is_foremost = |track: usize| {
        if has_streams {
            is_fed[trace.tracks()[track].device()]
        } else {
            extent.has_state(TrackId::new(track))
        }
    };
    let deepest = if let Stack::Folded(depth) = arrangement.stack { depth as usize } else { usize::MAX };
    let mut rows = [0.0; 2];
    for track in shown {
        rows[usize::from(is_foremost(track.index()))] +=
            trace.track(*track).rows().len().min(deepest.saturating_add(1)) as f64;
    }
    let [others, foremost] = rows;
    let weight =
        (others / (READABLE_ROWS - foremost).max(1.0)).min(FOREMOST_SHARE * others / foremost).max(1.0);
    (0..trace.tracks().len()).map(|track| if is_foremost(track) { weight } else { 1.0 }).collect()
}

impl Layout {
    pub fn new(trace: &Trace, arrangement: Arrangement) -> Self {
        let pinned: BTreeSet<TrackId> = arrangement.pinned.iter().copied().collect();
        let mut devices = arrangement::sorted(trace, arrangement.sorting);
        devices.retain_mut(|(device, tracks)| {
            let is_hidden =
                !tracks.is_empty() && tracks.iter().all(|track| arrangement.hidden.contains(track));
            tracks.retain(|track| !pinned.contains(track) && !arrangement.hidden.contains(track));
            !is_hidden && arrangement.isolated.as_ref().is_none_or(|only| only.contains(device))
        });
        let order: Arc<[TrackId]> =
            arrangement.pinned.iter().chain(devices.iter().flat_map(|device| &device.1)).copied().collect();
        let (mut places, mut tracks) = (vec![None; trace.tracks().len()], order.to_vec());
        order.iter().zip(0..).for_each(|(track, place)| places[track.index()] = Some(place));
        tracks.sort_unstable();
        let is_own_order = order.iter().enumerate().all(|(place, track)| track.index() == place);
        let mut layout = Self {
            hosts: trace.devices().iter().map(|device| device.host()).collect(),
            weights: weights(trace, &tracks, &arrangement),
            tracks: tracks.into(),
            places: places.into(),
            is_in_order: order.is_sorted(),
            order: (!is_own_order).then(|| order.clone()),
            arrangement,
            pinned_rows: 0.0,
            units: Vec::new(),
            rows: 0.0,
            slots: 0.0,
            framed: 0,
            height: 1.0,
        };
        for place in 0..pinned.len() {
            let devices = Devices::one(trace.track(order[place]).device());
            layout.add(trace, Holding::Tracks(place..place + 1), devices);
            layout.pinned_rows = layout.rows + ROW_GAPS[0];
        }
        let (grouping, mut next) = (layout.arrangement.grouping, pinned.len());
        let groups: Vec<_> = devices.chunk_by(|a, b| layout.shares_group(a.0, b.0, grouping)).collect();
        for group in groups {
            let devices = Devices { first: group[0].0, last: group[group.len() - 1].0, count: group.len() };
            let places = next..next + group.iter().map(|(_, tracks)| tracks.len()).sum::<usize>();
            next = places.end;
            if matches!(grouping, Grouping::Auto | Grouping::Queue) {
                places.for_each(|place| layout.add(trace, Holding::Tracks(place..place + 1), devices));
            } else if !places.is_empty() {
                layout.add(trace, Holding::Tracks(places), devices);
            }
            for &(device, _) in group {
                let counters = trace.devices()[device].counters();
                counters
                    .for_each(|counter| layout.add(trace, Holding::Counter(counter), Devices::one(device)));
            }
        }
        layout.rows += ROW_GAPS[0];
        let last_tracks = layout.units.iter().rposition(|unit| matches!(unit.holding, Holding::Tracks(_)));
        layout.framed =
            last_tracks.map_or(0, |last| last + 1).saturating_add(MAX_FRAMED_PLOTS).min(layout.units.len());
        layout
    }

    pub fn unit_of(&self, track: TrackId) -> Option<&Strip> {
        strip_of(&self.units, &self.places, track)
    }

    /// Whether the shown tracks stand in the trace's order.
    pub fn is_in_order(&self) -> bool {
        self.is_in_order
    }

    fn shares_group(&self, a: usize, b: usize, grouping: Grouping) -> bool {
        match grouping {
            Grouping::Auto | Grouping::Queue | Grouping::Device => a == b,
            Grouping::Host => self.hosts[a] == self.hosts[b],
            Grouping::Run => true,
        }
    }

    fn add(&mut self, trace: &Trace, holding: Holding, devices: Devices) {
        let places = if let Holding::Tracks(places) = &holding { places.clone() } else { 0..0 };
        let is_pinned = !places.is_empty() && places.start < self.arrangement.pinned.len();
        let boundary = self.units.last().map_or(0, |last| match (last.devices.first, devices.first) {
            _ if last.is_pinned != is_pinned => 2,
            (a, b) => usize::from(a != b) + usize::from(self.hosts[a] != self.hosts[b]),
        });
        let ids = Tracks::new(self.order.clone(), places);
        let weight = ids.iter().map(|id| self.weights[id.index()]).reduce(f64::min).unwrap_or(1.0);
        let tracks: Vec<_> = ids.iter().map(|id| trace.track(id)).collect();
        let depths = tracks.iter().map(|track| track.rows().len() as u32).max().unwrap_or(0);
        let nominal_depths = if let Stack::Folded(deepest) = self.arrangement.stack {
            depths.min(deepest.saturating_add(1))
        } else {
            depths
        };
        let has_instants = tracks.iter().any(|track| !track.row(Layer::Instants).is_empty());
        let (rows, slots, places_end) = match &holding {
            Holding::Tracks(places) => (
                (f64::from(nominal_depths) + if has_instants { INSTANT_ROWS } else { 0.0 }).max(0.7) * weight,
                // A tower hides what is behind it, so a deep stack gets more ground, and stands at its front.
                (BARE_SLOTS + SLOTS_PER_DEPTH * f64::from(nominal_depths)).min(MAX_SLOTS),
                places.end,
            ),
            Holding::Counter(_) => (COUNTER_ROWS, 1.0, self.units.last().map_or(0, |last| last.places_end)),
        };
        let (top, back) = (self.rows + ROW_GAPS[boundary], self.slots + SLOT_GAPS[boundary]);
        (self.rows, self.slots) = (top + rows, back + slots);
        let (rows, slots) = (top..self.rows, back..self.slots);
        let strip = Strip {
            places_end,
            is_pinned,
            order: self.order.clone(),
            holding,
            devices,
            rows,
            slots,
            depths,
            nominal_depths,
            drawn_depths: 0,
            tall: (0, 0.0),
            is_map: false,
            is_crowd: false,
            has_instants,
            draws_instants: false,
        };
        self.height = self.height.max(strip.height());
        self.units.push(strip);
    }

    /// The deepest row of any shown track.
    pub fn deepest(&self) -> u32 {
        self.units.iter().map(|unit| unit.depths.saturating_sub(1)).max().unwrap_or(0)
    }

    pub fn units(&self) -> &[Strip] {
        &self.units
    }

    pub fn framed(&self) -> &[Strip] {
        &self.units[..self.framed]
    }

    pub fn framed_rows(&self) -> f64 {
        self.framed().last().map_or(0.0, |last| last.rows.end) + ROW_GAPS[0]
    }

    pub fn framed_slots(&self) -> f64 {
        self.framed().last().map_or(0.0, |last| last.slots.end)
    }

    /// The strips as drawn, with those too thin for `grain` merged. Plots that thin are left out.
    pub fn strips(&self, grain: Grain) -> Vec<Strip> {
        let whole = self.whole_groups(grain);
        let mut strips: Vec<Strip> = Vec::new();
        for unit in &self.units {
            let is_plot = matches!(unit.holding, Holding::Counter(_));
            // The thin end of a device stays with the rest of it, or the next would begin in a shared strip.
            if let [.., body, end] = &mut strips[..]
                && [&body, &end].iter().all(|own| matches!(own.holding, Holding::Tracks(_)) && !own.is_pinned)
                && body.devices.count == 1
                && body.devices == end.devices
                && unit.devices != end.devices
                && self.is_thin(end, grain)
            {
                body.absorb(end);
                strips.pop();
            }
            let open =
                strips.last_mut().filter(|last| matches!(last.holding, Holding::Tracks(_))).filter(|last| {
                    let is_whole = |grouping: Grouping| {
                        self.shares_group(last.devices.last, unit.devices.first, grouping)
                    };
                    last.is_pinned == unit.is_pinned
                        && (self.is_thin(last, grain) || whole.is_some_and(is_whole))
                });
            match open {
                _ if is_plot && self.is_thin(unit, grain) => {}
                Some(last) if !is_plot => last.absorb(unit),
                _ => strips.push(unit.clone()),
            }
        }
        // Towers this close would hide each other, and tell less than their ground floors do.
        let is_map =
            self.arrangement.stack == Stack::Auto && grain.slots.is_some_and(|slots| slots > MAX_SLOTS);
        // Gaps too thin to see would show only where they happen to cross a pixel's edge.
        for next in 1..strips.len() {
            let (rows, slots) = (strips[next].rows.start, strips[next].slots.start);
            let last = &mut strips[next - 1];
            if is_map {
                last.slots.end = slots;
            } else if grain.slots.is_none()
                && grain.rows > ROW_GAPS[2]
                && rows - last.rows.end < grain.rows / 2.0
            {
                last.rows.end = rows;
            }
        }
        for strip in &mut strips {
            if is_map {
                (strip.is_map, strip.nominal_depths) = (true, strip.nominal_depths.min(1));
            }
            let room = if grain.slots.is_some() { strip.height() } else { strip.rows.end - strip.rows.start };
            let lanes = (room / grain.rows + 1e-6) as u32;
            strip.is_crowd = grain.is_crowded() && self.arrangement.stack == Stack::Auto;
            let lanes = if strip.is_crowd { lanes / CROWD_LANES } else { lanes };
            strip.drawn_depths = strip.nominal_depths.min(lanes.max(1));
            let is_single = strip.places().len() == 1 && self.arrangement.stack == Stack::Auto;
            if let Some(row) =
                grain.readable.filter(|row| is_single && row * f64::from(strip.nominal_depths) > room)
            {
                let count = (TAPER * room / row) as u32;
                let rest = ((room - f64::from(count) * row - INSTANT_ROWS) / grain.rows) as u32;
                if count > 0 && rest > 0 {
                    (strip.tall, strip.drawn_depths) = ((count, row), strip.nominal_depths.min(count + rest));
                }
            }
            strip.draws_instants = strip.has_instants
                && (strip.depths == 0
                    || !is_map && (grain.rows <= INSTANT_ROWS || lanes > strip.nominal_depths));
        }
        strips
    }

    fn is_thin(&self, strip: &Strip, grain: Grain) -> bool {
        let lanes = if self.arrangement.stack == Stack::Auto {
            1
        } else {
            strip.nominal_depths.clamp(1, PROTECTED_DEPTHS)
        };
        let lanes = if grain.is_crowded() { lanes.max(CROWD_LANES) } else { lanes };
        match grain.slots {
            Some(slots) => slots > 1.0 && strip.slots.end - strip.slots.start < slots,
            None => grain.rows > 1.0 && strip.rows.end - strip.rows.start < grain.rows * f64::from(lanes),
        }
    }

    fn whole_groups(&self, grain: Grain) -> Option<Grouping> {
        let lanes = grain.slots.map_or(self.rows / grain.rows, |slots| self.slots / slots);
        if self.arrangement.grouping != Grouping::Auto || lanes >= self.units.len() as f64 {
            return None;
        }
        let groups = |grouping: Grouping| {
            self.units.chunk_by(|a, b| self.shares_group(a.devices.first, b.devices.first, grouping)).count()
        };
        [Grouping::Host, Grouping::Device]
            .into_iter()
            .find(|&grouping| lanes / groups(grouping) as f64 <= WHOLE_GROUP_LANES)
    }
}
