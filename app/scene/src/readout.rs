//! What a picture shows, in numbers and in words.

use std::ops::Range;

use tracescape_core::{Nanos, Trace, paging, text};
use tracescape_shaders::Lane;

use crate::aggregation::{Aggregation, Stack, TimeLevel};
use crate::relief::SeenRelief;
use crate::unit::Unit;
use crate::visible::VisibleSet;

/// A frame in a hurry counts the events of about this many rows, and scales up.
const SAMPLED_ROWS: usize = 1_500;

#[derive(Clone, Debug, Default)]
pub struct Readout {
    pub aggregation: Aggregation,
    pub nanos_per_pixel: f64,
    pub level: u32,
    /// In the lanes in view.
    pub events: u64,
    /// The same for each, in the order of `VisibleSet::back_to_front`.
    pub lane_events: Vec<usize>,
    pub is_estimate: bool,
    /// Set while a part of the picture is blank only because it has not been filled yet.
    pub blank_share: Option<f32>,
    /// The flows that are drawn, and their bundles.
    pub flows: Option<(u64, usize)>,
    /// From 0 to 1, while a filter or a colouring is going through the slices.
    pub restyling: Option<f32>,
    /// The GPU has run out of memory, and the picture has fewer tiles for it.
    pub is_short_of_memory: bool,
    /// Lanes with this many events or fewer are drawn raw.
    pub raw_up_to: Option<usize>,
    /// Lanes that stay aggregated in raw mode, and the cap that keeps them so.
    pub capped_lanes: usize,
    pub raw_cap: usize,
    pub lanes: usize,
    pub hides_all: bool,
    /// Time is in steps.
    pub unit: Unit,
    pub most_merged: usize,
    pub any_folded: bool,
    pub omitted_strips: usize,
    /// What a relief in view is made of.
    pub relief: Option<String>,
    /// From 0 to 1, while a measure is being worked out.
    pub measuring: Option<f32>,
    /// Why it could not be.
    pub failure: Option<String>,
}

fn describe(seen: &SeenRelief) -> String {
    let all = text::counted(seen.relief().shown.len() as u64, seen.relief().noun());
    match (seen.most_merged(), if seen.rows.is_empty() { "column" } else { "row" }) {
        (..=1, _) => all,
        (most, part) => {
            format!("{all}, each {part} the farthest from the median of up to {}", text::count(most as u64))
        }
    }
}

impl Readout {
    /// Raw mode takes the sparsest lanes first, up to `raw_cap`.
    pub fn new(
        visible: &VisibleSet,
        aggregation: Aggregation,
        lane_events: Vec<usize>,
        raw_cap: usize,
    ) -> Self {
        let mut events = lane_events.clone();
        events.sort_unstable();
        let totals = events.iter().scan(0, |total, count| {
            *total += count;
            Some(*total)
        });
        let fitting = totals.take_while(|&total| total <= raw_cap).count();
        let raw_up_to = (aggregation.time == TimeLevel::Raw)
            .then(|| events.get(fitting).map_or(usize::MAX, |first_left| first_left - 1));
        let projection = &visible.projection;
        Self {
            aggregation,
            nanos_per_pixel: (projection.axis.x_per_nano * f64::from(projection.screen.pixels_per_point))
                .recip(),
            level: visible.level,
            events: events.iter().sum::<usize>() as u64,
            capped_lanes: raw_up_to.map_or(0, |most| events.iter().filter(|&&count| count > most).count()),
            lane_events,
            raw_up_to,
            raw_cap,
            lanes: events.len(),
            most_merged: visible.strips.iter().map(|seen| seen.strip.places().len()).max().unwrap_or(0),
            any_folded: visible.strips.iter().any(|seen| seen.strip.drawn_depths < seen.strip.depths),
            omitted_strips: visible.omitted,
            relief: visible.relief.as_ref().map(describe),
            ..Self::default()
        }
    }

    /// The events of each lane, in the order of `VisibleSet::back_to_front`, and whether that is exact.
    pub fn count_events(visible: &VisibleSet, trace: &Trace, time: TimeLevel) -> (Vec<usize>, bool) {
        let lanes = visible.strips.iter().map(|seen| seen.lanes.len()).sum::<usize>().max(1);
        // The cap of raw mode cannot rest on a sample.
        let takes_all = visible.fetcher.waits() || time == TimeLevel::Raw;
        let (mut is_exact, most) = (true, if takes_all { usize::MAX } else { SAMPLED_ROWS.div_ceil(lanes) });
        let mut count = |lane: &Lane, time: Range<Nanos>| {
            let tracks = paging::sample(0..lane.tracks.len(), most);
            let (sampled, rows) =
                (tracks.len(), tracks.flat_map(|nth| lane.worked_rows(trace.track(lane.tracks.get(nth)))));
            is_exact &= sampled == lane.tracks.len();
            let counts =
                rows.map(|(_, row)| visible.fetcher.count(row, &time)).inspect(|count| is_exact &= count.1);
            counts.map(|count| count.0).sum::<usize>() * lane.tracks.len() / sampled
        };
        let lanes = visible
            .back_to_front()
            .into_iter()
            .flat_map(|seen| seen.lanes.iter().map(|lane| (lane, visible.projection.time_of(&seen.x()))));
        (lanes.map(|(lane, time)| lane.slices().map_or(0, |lane| count(lane, time))).collect(), is_exact)
    }

    pub fn bin(&self) -> String {
        self.unit.length(f64::from(self.level).exp2())
    }

    pub fn summary(&self) -> String {
        let mut parts = vec![
            format!("1 px = {}", self.unit.length(self.nanos_per_pixel)),
            match self.is_estimate {
                true => format!("about {}", text::counted(text::rounded(self.events), "event")),
                false => text::counted(self.events, "event"),
            },
        ];
        if let Some(relief) = &self.relief {
            parts = vec![relief.clone()];
        }
        parts.extend(self.flows.map(|(flows, bundles)| match flows == bundles as u64 {
            true => text::counted(flows, "flow"),
            false => {
                format!("{} in {}", text::counted(flows, "flow"), text::counted(bundles as u64, "bundle"))
            }
        }));
        if self.most_merged > 1 {
            parts.push(format!("up to {} queues a row", text::count(self.most_merged as u64)));
        }
        if self.any_folded && !matches!(self.aggregation.stack, Stack::Folded(_)) {
            parts.push("thin rows folded".to_owned());
        }
        parts.join(if self.relief.is_some() { "; " } else { ", " })
    }

    /// Where the picture differs from what was asked for.
    pub fn caveat(&self) -> Option<String> {
        match self.aggregation.time {
            _ if let Some(done) = self.restyling => {
                Some(format!("Going through the slices, {:.0}%", 100.0 * done))
            }
            _ if let Some(done) = self.measuring => {
                Some(format!("Measuring the heights, {:.0}%", 100.0 * done))
            }
            _ if let Some(failure) = &self.failure => {
                Some(format!("Cannot measure the heights: {}", text::printable(failure)))
            }
            _ if self.relief.is_some() => None,
            _ if let Some(blank) = self.blank_share => {
                Some(format!("Still drawing: {:.0}% is not shown yet", (100.0 * blank).ceil()))
            }
            TimeLevel::Raw if self.capped_lanes > 0 => Some(format!(
                "Raw is capped at {}: the {} densest of {} rows stay aggregated",
                text::counted(self.raw_cap as u64, "event"),
                self.capped_lanes,
                self.lanes
            )),
            TimeLevel::Fixed(wanted) if wanted != self.level => Some(format!(
                "Bins of {} are too {} for this zoom: showing {}",
                self.unit.length(f64::from(wanted).exp2()),
                if wanted < self.level { "narrow" } else { "wide" },
                self.bin()
            )),
            _ if self.hides_all => Some("Every track is hidden: see the Tracks menu".to_owned()),
            _ if self.lanes == 0 => Some("Nothing is in view: Home frames everything".to_owned()),
            _ if self.omitted_strips > 0 => Some(format!(
                "The farthest {} are not drawn",
                text::counted(self.omitted_strips as u64, "track")
            )),
            _ if self.is_short_of_memory => {
                Some("The GPU ran out of memory, so the picture is coarser".to_owned())
            }
            _ => None,
        }
    }
}
