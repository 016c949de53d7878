//! Logical time as a second view of the same run, and the way between the two.

use std::ops::Range;
use std::sync::Arc;

use egui::{Color32, Pos2};
use glam::dvec3;
use rayon::prelude::*;
use tracescape_analysis::filter::Scope;
use tracescape_analysis::logical::staging::{STEP, Staging};
use tracescape_analysis::logical::{self, Structure};
use tracescape_common::origin::Origin;
use tracescape_common::theme::Look;
use tracescape_core::{Error, Layer, Nanos, Progress, SliceId, Trace, TrackId, paging, text};

use crate::colouring::Colouring;
use crate::document::Document;
use crate::layers::MAX_BUNDLES;

use crate::marks::Marks;
use crate::overview::Overview;
use crate::projection::Room;
use crate::selection::Selection;
use crate::view::View;
use crate::visible::VisibleSet;

/// More timelines open as clusters.
const MAX_SINGLE_ROWS: usize = 512;
/// The view's place is judged by this many timelines.
const SAMPLED: usize = 64;
const MAX_FLYING: usize = 6_000;
const MAX_WORST: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Rows {
    Ranks,
    Clusters,
}

#[derive(Clone, Copy, Default)]
pub struct StepLateness {
    pub mean: f64,
    pub most: Nanos,
    pub latest: usize,
}

/// The structure, with what its overview shows.
pub struct Lateness {
    pub structure: Arc<Structure>,
    pub steps: Vec<StepLateness>,
    /// Where the most delay is made.
    pub worst: Vec<usize>,
}

impl Lateness {
    pub fn of(scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        let structure = logical::structure(scope, progress)?;
        let mut steps = vec![(StepLateness::default(), 0_u32); structure.steps as usize];
        for (index, event) in structure.events.iter().enumerate() {
            let (step, count) = &mut steps[event.step as usize];
            if *count == 0 || event.lateness > step.most {
                (step.most, step.latest) = (event.lateness, index);
            }
            *count += 1;
            step.mean += (event.lateness as f64 - step.mean) / f64::from(*count);
        }
        let worst = structure.worst(MAX_WORST);
        Ok(Self {
            steps: steps.into_iter().map(|(step, _)| step).collect(),
            worst,
            structure: structure.into(),
        })
    }

    /// None leaves it to the number of timelines.
    pub fn staging(&self, rows: Option<Rows>, progress: &Progress) -> anyhow::Result<Staging> {
        let timelines = self.structure.timelines.len();
        anyhow::ensure!(
            timelines > 0,
            "there are no messages or collectives in this time and on these tracks"
        );
        Ok(match rows.unwrap_or(if timelines > MAX_SINGLE_ROWS { Rows::Clusters } else { Rows::Ranks }) {
            Rows::Ranks => Staging::of_timelines(self.structure.clone()),
            Rows::Clusters => Staging::of_clusters(self.structure.clone(), progress)?,
        })
    }

    /// The event of a slice of the physical trace: the operation itself, or the computation around it.
    pub fn event_of(&self, physical: &Trace, id: SliceId) -> Option<usize> {
        let (structure, slice) = (&self.structure, physical.slice(id));
        let near = structure.event_at(id.track, slice.start)?;
        let is_its_own =
            |&event: &usize| !structure.events[event].is_computation && structure.slice(event) == id;
        (near..structure.events.len()).take(3).find(is_its_own).or(Some(near))
    }

    /// A computation is the time between two operations, and no one slice.
    pub fn selection_of(&self, event: usize) -> Selection {
        let own = self.structure.events[event];
        if own.is_computation {
            Selection::Range(own.start..own.end.max(own.start + 1))
        } else {
            Selection::Slice(self.structure.slice(event))
        }
    }

    pub fn name_of<'a>(&self, physical: &'a Trace, event: usize) -> &'a str {
        match self.structure.events[event].is_computation {
            true => "computation",
            false => physical.name(physical.slice(self.structure.slice(event)).label),
        }
    }

    pub fn timeline_name(&self, event: usize) -> String {
        text::printable(&self.structure.timelines[self.structure.timeline_of(event)].name)
    }

    fn sampled(&self) -> impl Iterator<Item = usize> {
        paging::sample(0..self.structure.timelines.len(), SAMPLED)
    }

    /// The logical time of what happens within a physical one.
    pub fn steps_during(&self, time: &Range<Nanos>) -> Option<Range<Nanos>> {
        let of_timeline = |timeline: usize| {
            let events = &self.structure.events[self.structure.timelines[timeline].events.clone()];
            // No search by time: a chare's events are not in its order.
            let mut within = events.iter().filter(|event| event.end >= time.start && event.start < time.end);
            let first = within.next()?;
            let last = within.next_back().unwrap_or(first);
            Some(Nanos::from(first.step) * STEP..Nanos::from(last.step + 1) * STEP)
        };
        self.sampled().filter_map(of_timeline).reduce(hull)
    }

    /// The other way round.
    pub fn time_of(&self, staging: &Staging, logical: &Range<Nanos>) -> Option<Range<Nanos>> {
        let events = self.sampled().map(|timeline| {
            &self.structure.events[staging.structure.events_within(timeline, &steps(logical))]
        });
        events.filter_map(|events| Some(events.first()?.start..events.last()?.end)).reduce(hull)
    }

    /// A view of the staged trace, coloured by lateness, that points at where the most delay begins.
    pub fn view(&self, staging: &Staging, staged: &Arc<Trace>, look: Look, room: Room) -> View {
        let mut view = View::new(staged.clone(), look, room);
        view.style.colouring = Colouring::Lateness;
        // Bundles of messages would hide the pattern that steps bring out.
        view.style.shows_flows = (1..=MAX_BUNDLES).contains(&staged.flows().len());
        view.marking.callout = self.worst.first().and_then(|&event| self.callout(staging, staged, event));
        view
    }

    /// The marks of the physical trace, on the events of the staged one.
    pub fn marks(&self, staging: &Staging, staged: &Trace, physical: &Marks) -> Marks {
        let event_of = |(time, id): &(Range<Nanos>, SliceId)| {
            let event = self.structure.event_at(id.track, time.start.midpoint(time.end))?;
            (self.structure.events[event].start <= time.end).then_some(event)
        };
        let mut events: Vec<usize> = physical.slices.iter().filter_map(event_of).collect();
        events.dedup();
        // Finding an event's cluster takes a search.
        let events = paging::sample(
            0..events.len(),
            if staging.is_clustered() { MAX_FLYING } else { events.len().max(1) },
        )
        .map(|at| events[at]);
        let ids = events.filter_map(|event| staging.slice_of(staged, event));
        let mut slices: Vec<_> = ids.map(|id| (Selection::Slice(id).time(staged), id)).collect();
        slices.sort_by_key(|(time, _)| time.end);
        Marks { kind: physical.kind, slices, parts: Default::default() }
    }

    pub fn callout(&self, staging: &Staging, staged: &Trace, event: usize) -> Option<(SliceId, String)> {
        if self.structure.overstates(event) {
            return None;
        }
        let own = self.structure.events[event];
        let (delay, step) = (text::time(own.differential), text::count(own.step.into()));
        Some((
            staging.slice_of(staged, event)?,
            format!("{delay} of delay begins on {}, at step {step}", self.timeline_name(event)),
        ))
    }
}

fn hull(a: Range<Nanos>, b: Range<Nanos>) -> Range<Nanos> {
    a.start.min(b.start)..a.end.max(b.end)
}

fn steps(logical: &Range<Nanos>) -> Range<u32> {
    let [start, end] = [logical.start, logical.end.saturating_add(STEP - 1)]
        .map(|time| (time / STEP).clamp(0, u32::MAX.into()) as u32);
    start..end
}

/// Takes as long as the structure is large.
pub fn document(
    staging: &Staging,
    physical: &Trace,
    origin: Origin,
    progress: &Progress,
) -> anyhow::Result<Document> {
    let mut document = Document::new(origin, staging.trace(physical, progress)?, progress)?;
    // Every step is as long as the next, so load means nothing here.
    document.overview.busy = None;
    document.overview.activity = lateness_map(staging, &document).into();
    Ok(document)
}

/// The minimap's: the greatest lateness, by band of rows and bin.
fn lateness_map(staging: &Staging, staged: &Document) -> Vec<Vec<f32>> {
    let (structure, Overview { activity, activity_level, .. }) = (&staging.structure, &staged.overview);
    let of_rows = |rows: Range<usize>| {
        let mut latest = vec![0.0_f32; activity[0].len()];
        for (row, band) in rows.flat_map(|row| structure.bands.iter().map(move |band| (row, band))) {
            let Some((timeline, _)) = staging.shown_at(TrackId::new(row), band.start) else { continue };
            for event in &structure.events[structure.events_within(timeline, band)] {
                let [first, end] = [event.step, event.step + 1]
                    .map(|step| ((Nanos::from(step) * STEP) >> activity_level) as usize);
                // The minimap takes the square root.
                let late = (event.lateness as f32).powi(2);
                latest.iter_mut().take(end.max(first + 1)).skip(first).for_each(|bin| *bin = bin.max(late));
            }
        }
        latest
    };
    Overview::bands(staged.trace.tracks().len()).into_par_iter().map(of_rows).collect()
}

/// An event on its way between the two times: its face in each.
pub struct Flight {
    pub faces: [[Pos2; 4]; 2],
    pub colour: Color32,
}

/// Of the visible events, or of an even sample of their rows if they are too many.
pub fn flights(staging: &Staging, staged: &Trace, [physical, logical]: [&VisibleSet; 2]) -> Vec<Flight> {
    let face = |visible: &VisibleSet, track: TrackId, layer: Layer, time: Range<Nanos>| {
        let (lane, projection) = (visible.box_of(track, layer, &time)?, &visible.projection);
        let stage = &projection.axis.stage;
        let [left, right] = [lane.min.x, lane.max.x].map(|x| x.clamp(stage.start - 300.0, stage.end + 300.0));
        let (right, far) =
            (right.max(left + 1.0), if projection.is_flat() { lane.min.z } else { lane.max.z });
        let corners = [
            (left, lane.max.y, far),
            (right, lane.max.y, far),
            (right, lane.min.y, lane.max.z),
            (left, lane.min.y, lane.max.z),
        ];
        let [a, b, c, d] = corners.map(|(x, y, z)| projection.project(dvec3(x, y, z)));
        Some([a?, b?, c?, d?])
    };
    let flight = |id: SliceId| {
        let (event, slice) = (staging.event_of(staged, id)?, staged.slice(id));
        let (own, real) = (staging.structure.events[event], staging.structure.slice(event));
        let faces = [
            face(physical, real.track, real.layer, own.start..own.end)?,
            face(logical, id.track, id.layer, slice.start..slice.end)?,
        ];
        Some(Flight { faces, colour: logical.look_of((id.track, id.layer, 0), &slice)?.0 })
    };
    let (time, rows) = (logical.time(), logical.tracks().unwrap_or_default());
    let a_row = steps(&time).len().max(1);
    let of_row = |track: TrackId| {
        let layer = Layer::Depth(staged.track(track).rows().len().saturating_sub(1) as u32);
        paging::sample(staged.track(track).row(layer).touching(time.clone()), MAX_FLYING)
            .map(move |index| SliceId::new(track, layer, index))
    };
    paging::sample(rows, (MAX_FLYING / a_row).max(1))
        .map(TrackId::new)
        .flat_map(of_row)
        .filter_map(flight)
        .collect()
}
