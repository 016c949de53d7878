//! Guided flights: to a finding, from one to the next, and along a trail.

use std::ops::Range;
use std::sync::Arc;

use tracescape_analysis::causes::Origin;
use tracescape_analysis::dataflow::Finding;
use tracescape_core::{Nanos, SliceId, Trace, text};

use super::navigation::Preset;
use super::parts::Culprit;
use super::{ViewAction, ViewMut};
use crate::camera::Moment;
use crate::marks::Marked;
use crate::overview::Overview;
use crate::relief::{Height, Placement};
use crate::selection::{Selection, around};

const SIGHT_SECONDS: f64 = 6.0;
const RIDE_SECONDS: f64 = 12.0;
/// A ride sees this share of its trail at once.
const RIDE_VIEW: f64 = 0.25;
/// Its wave is followed for so many iterations.
const WAVE: Nanos = 11;
/// A longer name in a caption loses its namespaces.
const LONGEST_QUALIFIED: usize = 40;

/// The view that shows a finding.
#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    pub title: String,
    pub words: String,
    placement: Placement,
    height: Height,
    /// None frames the example.
    time: Option<Range<Nanos>>,
    /// The playhead goes through this.
    played: Option<Range<Nanos>>,
    example: SliceId,
    culprit: Option<Culprit>,
}

/// A name in a finding's sentence, as short as it can be read.
pub fn spoken_name(name: &str) -> String {
    let name = text::short_name(name);
    text::unqualified(&name).filter(|_| name.len() > LONGEST_QUALIFIED).unwrap_or(&name).to_owned()
}

/// The usual time between the last calls of the outermost slice around it.
fn iteration(trace: &Trace, id: SliceId) -> Option<Nanos> {
    let outermost = around(trace, id).last().copied().unwrap_or(id);
    let (own, row) = (trace.slice(outermost), trace.track(id.track).row(outermost.layer));
    let earlier = (0..=outermost.index).rev().take(1_000).map(|index| row.get(index));
    let starts: Vec<Nanos> =
        earlier.filter(|slice| slice.label == own.label).map(|slice| slice.start).take(10).collect();
    let mut turns: Vec<Nanos> = starts.array_windows().map(|[later, earlier]| later - earlier).collect();
    turns.sort_unstable();
    turns.get(turns.len() / 2).copied()
}

impl Sight {
    pub fn of(finding: &Finding, trace: &Trace, overview: &Overview) -> Self {
        let (start, end) = (finding.start_ns, finding.end_ns.max(finding.start_ns + 1));
        let turn = iteration(trace, finding.example).unwrap_or((end - start) / 4).max(1);
        let turns =
            |count: Nanos| start.saturating_add(count.saturating_mul(turn)).clamp(0, trace.duration());
        // A finding's time is that of its worst case. Where that makes most of its cost, it is one event.
        let could_cost = (end - start) as f64 * trace.devices().len() as f64;
        let is_event =
            finding.kind == "outlier" || finding.rank.is_some() && could_cost >= finding.cost_ns as f64 / 2.0;
        let is_imbalance = finding.rank.is_some() || finding.kind == "imbalance";
        let is_waiting =
            finding.is_structural || ["start-up", "exposed-communication"].contains(&finding.kind);
        let whole = Some(trace.run());
        let (placement, height, time, played) = match overview.has_messages {
            _ if !(overview.is_crowd && overview.has_ranks) => (Placement::Tracks, Height::Stack, None, None),
            true if is_event => (
                Placement::Grid,
                Height::Wait,
                Some(turns(-2)..turns(2 * WAVE - 2)),
                Some(turns(-1)..turns(WAVE)),
            ),
            _ if is_waiting => (Placement::Tracks, Height::Wait, whole, None),
            true if is_imbalance => (Placement::Grid, Height::Load, whole, None),
            _ if is_event || is_imbalance => (Placement::Tracks, Height::Cost, whole, None),
            _ => (Placement::Tracks, Height::Stack, None, None),
        };
        let parts = finding.text.split('`').enumerate();
        let words: String =
            parts.map(|(nth, part)| if nth % 2 == 0 { part.to_owned() } else { spoken_name(part) }).collect();
        // On a relief of the whole run, the odd sites have their flags already.
        let culprit = (is_event || finding.rank.is_some() && time.is_none()).then(|| {
            let (device, name) =
                (trace.track(finding.example.track).device(), trace.name(trace.slice(finding.example).label));
            let name = finding
                .shares
                .first()
                .filter(|_| finding.kind != "imbalance")
                .map_or(name, |share| &share.name);
            let words = format!("{}: {}", text::printable(trace.devices()[device].name()), spoken_name(name));
            Culprit { slice: finding.example, time: start..end, words }
        });
        Self {
            title: finding.title(),
            words: words + ".",
            placement,
            height,
            time,
            played,
            example: finding.example,
            culprit,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Tour {
    pub sights: Arc<[Sight]>,
    pub at: usize,
    seconds: f64,
}

/// The camera's way along a trail: where it is at which time, in the order in which it comes there.
pub struct Ride {
    stops: Vec<(Nanos, SliceId)>,
    seconds: f64,
}

impl ViewMut<'_> {
    pub(super) fn show_sight(&mut self, sight: Sight) {
        self.stop_playing();
        self.rig.bring_back(sight.example.track);
        self.style.height = sight.height;
        self.jump(|rig| {
            rig.target.solidity = 1.0;
            rig.place(sight.placement);
            rig.view_from(Preset::Oblique);
            match &sight.time {
                Some(time) => rig.show_time(time.clone()),
                None => rig.frame_among_others(&Selection::Slice(sight.example)),
            }
            rig.constrain();
        });
        self.select(sight.time.is_none().then_some(Selection::Slice(sight.example)));
        self.playback.playhead = sight.played.as_ref().map(|time| Moment::at(time.start));
        self.playback.until = sight.played.as_ref().map(|time| time.end);
        self.playback.sweeps = sight.played.is_some();
        self.style.shows_flows |= sight.played.is_some();
        self.marking.cause.clone_from(&sight.culprit);
        (self.marking.sight, self.rig.is_guided) = (Some(sight), true);
    }

    /// As it is once its playback has ended.
    pub fn show_at_end(&mut self, sight: Sight) {
        self.show_sight(sight);
        self.playback.playhead = self.playback.until.map(Moment::at);
        self.stop_playing();
    }

    /// Sets the playhead off through the time in view. Tells about how many seconds that takes.
    pub(crate) fn play_view(&mut self) -> u64 {
        let time = self.rig.time();
        (self.playback.playhead, self.playback.until) = (Some(Moment::at(time.start)), Some(time.end - 1));
        self.playback.sweeps = true;
        super::focus::SWEEP_SECONDS as u64
    }

    /// The same for a tour.
    pub(crate) fn play_tour(&mut self, sights: Arc<[Sight]>) -> u64 {
        self.apply(ViewAction::ToggleTour(sights.clone()));
        SIGHT_SECONDS as u64 * sights.len() as u64
    }

    pub(super) fn stop_playing(&mut self) {
        let playback = &mut *self.playback;
        (playback.sweeps, playback.until, playback.on_call, playback.ride) = Default::default();
    }

    /// Asked again, it ends the tour.
    pub(super) fn toggle_tour(&mut self, sights: Arc<[Sight]>) {
        if let (None, Some(first)) = (self.playback.tour.take(), sights.first()) {
            self.show_sight(first.clone());
            self.playback.tour = Some(Tour { sights, at: 0, seconds: 0.0 });
        }
    }

    /// A sight's time counts from when its picture is there.
    pub(super) fn tour_on(&mut self, seconds: f64) {
        let Some(tour) = self.playback.tour.as_mut().filter(|_| !self.rig.awaits_relief) else { return };
        tour.seconds += seconds;
        if tour.seconds >= SIGHT_SECONDS && !self.playback.sweeps {
            (tour.at, tour.seconds) = (tour.at + 1, 0.0);
            match tour.sights.get(tour.at).cloned() {
                Some(next) => self.show_sight(next),
                None => self.playback.tour = None,
            }
            self.revision.advance();
        }
    }

    /// Back along the selected wait's chain, or else forwards along the marked critical path.
    pub(super) fn toggle_ride(&mut self) {
        if self.playback.ride.take().is_some() {
            return;
        }
        let stops: Vec<(Nanos, SliceId)> = match (&self.marking.chain, &self.marking.marks) {
            (Some(chain), _) => {
                let origin = if let Origin::Work { time, example, .. } = &chain.origin {
                    Some((time.start, *example))
                } else {
                    None
                };
                chain.waits.iter().map(|wait| (wait.time.end, wait.call)).chain(origin).collect()
            }
            (None, Some(marks)) if marks.kind == Marked::CriticalPath => {
                marks.slices.iter().flat_map(|(time, id)| [(time.start, *id), (time.end, *id)]).collect()
            }
            _ => Vec::new(),
        };
        let (Some(&(first, _)), Some(&(last, _))) = (stops.first(), stops.last()) else { return };
        self.stop_playing();
        self.apply(ViewAction::Place(Placement::Tracks));
        self.jump(|rig| rig.mount((RIDE_VIEW * first.abs_diff(last) as f64).max(1.0)));
        self.playback.ride = Some(Ride { stops, seconds: 0.0 });
    }

    pub(super) fn ride_on(&mut self, seconds: f64) {
        let Some(Ride { stops, seconds: ridden }) = &mut self.playback.ride else { return };
        *ridden += seconds;
        let (first, last, share) = (stops[0].0, stops[stops.len() - 1].0, (*ridden / RIDE_SECONDS).min(1.0));
        let now = Moment::at(first).plus((last - first) as f64 * share);
        let is_passed = |(time, _): &&(Nanos, SliceId)| {
            if last < first { *time >= now.nanos } else { *time <= now.nanos }
        };
        let (_, slice) = *stops.iter().take_while(is_passed).last().unwrap_or(&stops[0]);
        self.rig.ride_to(now, slice);
        self.playback.ride.take_if(|_| share == 1.0);
    }
}
