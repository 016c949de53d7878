//! Logical time in the window: its working out, the switch, and the selection that both times share.

use std::sync::Arc;
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use bevy_egui::EguiUserTextures;
use tracescape_trace::workbench::staging::{STEP, Staging};
use tracescape_trace::{Progress, Trace};

use super::Step;
use super::notices::Notices;
use super::opening::Opening;
use super::picture::{LOGICAL_PICTURE, Viewport};
use super::viewing::{Open, OpenTrace, Pace, discard};
use super::wake::Waker;
use crate::actions::Action;
use crate::scene::colouring::Colouring;
use crate::scene::explanation::{Analysis, Marks};
use crate::scene::job::{Job, Same};
use crate::scene::logical::{self, Flight, Lateness, Rows};
use crate::scene::places::PlaceAction;
use crate::scene::selection::Selection;
use crate::scene::{Document, ViewAction, Viewer};

const SWITCH_SECONDS: f32 = 0.8;

#[derive(Clone, Debug, PartialEq)]
pub enum LogicalAction {
    Toggle,
    ShowRows(Rows),
    /// Selects it, and brings it into view in either time.
    GoTo(usize),
    ToOrigin,
    /// Of the logical scene, with its own slices.
    View(ViewAction),
}

/// The rows that are to be laid out next.
#[derive(Clone)]
enum Wanted {
    Rows(Option<Rows>),
    Expanded(Staging),
}

#[derive(Resource, Default)]
pub struct LogicalTime {
    /// What all the rest is of.
    trace: Option<Same<Trace>>,
    pub is_on: bool,
    /// A panel shows the lateness, so it is worked out even in physical time.
    pub is_watched: bool,
    pub lateness: Option<Arc<Lateness>>,
    finding: Job<(), anyhow::Result<Lateness>>,
    wanted: Option<Wanted>,
    laying_out: Job<(), anyhow::Result<(Staging, Document)>>,
    pub scene: Option<(Open, Viewport)>,
    pub selected: Option<usize>,
    /// 0 in physical time, 1 in logical.
    pub blend: f32,
    pub flights: Vec<Flight>,
    /// The scene that is being switched to has been aimed, and is being painted.
    is_aimed: bool,
    /// The physical view as it was when the logical one last took on its selection and search.
    seen: Option<(Option<Selection>, u64)>,
    has_failed: bool,
}

pub fn plugin(app: &mut App) {
    let systems = (forget_outdated, act, work_out, follow, switch).chain();
    app.init_resource::<LogicalTime>()
        .add_systems(Last, (redirect.in_set(Step::Follow), systems.after(Step::Act).before(Step::Paint)));
}

impl LogicalTime {
    /// The logical scene, while it is the one that the user moves in.
    pub fn shown(&self) -> Option<&Open> {
        self.scene.as_ref().filter(|_| self.is_on).map(|(open, _)| open)
    }

    /// From 0 to 1, while something is being worked out.
    pub fn progress(&self) -> Option<f32> {
        match (&self.lateness, &self.wanted) {
            (None, _) if (self.is_on || self.is_watched) && !self.has_failed => {
                Some(0.5 * self.finding.progress())
            }
            (Some(_), Some(_)) => Some(0.5 + 0.5 * self.laying_out.progress()),
            _ => None,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.progress().is_none()
            && self.blend == f32::from(u8::from(self.is_on))
            && self.scene.iter().all(|(_, viewport)| viewport.is_settled)
    }

    /// None while it is under way.
    fn find(&mut self, physical: &Open, notices: &mut Notices) -> Option<anyhow::Result<()>> {
        let trace = physical.document.trace.clone();
        self.finding.ask(&(), Duration::ZERO, |progress| Ok(Lateness::of(trace, progress)?));
        Some(self.finding.take()?.map(|found| {
            found
                .structure
                .warning()
                .iter()
                .for_each(|warning| notices.post("Logical time is incomplete", warning));
            (self.lateness, self.seen) = (Some(found.into()), None);
        }))
    }

    fn lay_out(
        &mut self,
        lateness: &Arc<Lateness>,
        wanted: Wanted,
        physical: &Open,
        viewport: &Viewport,
    ) -> Option<anyhow::Result<(Staging, Document)>> {
        let (gpu, lateness, trace) =
            (viewport.gpu.clone(), lateness.clone(), physical.document.trace.clone());
        let likeness = (physical.document.origin.clone(), physical.viewer.look);
        self.laying_out.ask(&(), Duration::ZERO, move |progress: &Progress| {
            let staging = match wanted {
                Wanted::Rows(rows) => lateness.staging(rows, progress)?,
                Wanted::Expanded(staging) => staging,
            };
            let document = logical::document(&gpu, &staging, &trace, likeness, progress)?;
            Ok((staging, document))
        });
        self.laying_out.take()
    }

    /// In place of the rows that were shown, and from the same side.
    fn show(&mut self, mut rows: Open, new_viewport: impl FnOnce() -> Viewport) {
        let (old, viewport) = self.scene.take().unzip();
        if let Some(old) = &old {
            rows.viewer.colouring = old.viewer.colouring;
            rows.viewer.stand_like(&old.viewer, 0);
            rows.viewer.arrive();
        }
        discard(old);
        let mut viewport = viewport.unwrap_or_else(new_viewport);
        viewport.painter.forget_document();
        (self.scene, self.wanted, self.seen) = (Some((rows, viewport)), None, None);
        self.mirror(self.selected);
    }

    fn select(&mut self, event: Option<usize>, physical: &mut Viewer) {
        let Some(lateness) = &self.lateness else { return };
        physical.select(event.map(|event| lateness.selection_of(event)));
        self.seen = Some((physical.selection().cloned(), physical.revision));
        self.mirror(event);
    }

    fn mirror(&mut self, event: Option<usize>) {
        self.selected = event;
        if let Some((Open { viewer, staging: Some(staging), .. }, _)) = &mut self.scene {
            viewer
                .select(event.and_then(|event| staging.slice_of(&viewer.trace, event)).map(Selection::Slice));
        }
    }

    fn go_to(&mut self, event: usize, physical: &mut Viewer) {
        self.select(Some(event), physical);
        physical.show_selection();
        self.scene.iter_mut().for_each(|(open, _)| open.viewer.show_selection());
    }

    fn in_own_scene(&mut self, action: &ViewAction, physical: &mut Viewer) {
        let Some((Open { viewer, staging: Some(staging), .. }, _)) = &mut self.scene else { return };
        if let ViewAction::GoTo(Selection::Slice(id)) = action
            && let Some(expanded) = staging.expanded(
                id.track,
                (viewer.trace.slice(*id).start.midpoint(viewer.trace.slice(*id).end) / STEP) as u32,
            )
        {
            (self.wanted, self.laying_out) = (Some(Wanted::Expanded(expanded)), default());
            return;
        }
        let before = viewer.selection().cloned();
        viewer.apply(action.clone());
        match viewer.selection().cloned() {
            same if same == before => {}
            Some(Selection::Range(steps)) => {
                let time = self.lateness.as_ref().and_then(|lateness| lateness.time_of(staging, &steps));
                physical.apply(ViewAction::Select(time.map(Selection::Range)));
                (self.selected, self.seen) = (None, Some((physical.selection().cloned(), physical.revision)));
            }
            _ => {
                let event = viewer.selected_slice().and_then(|id| staging.event_of(&viewer.trace, id));
                self.select(event, physical);
            }
        }
    }

    fn walk_back(&mut self, physical: &mut Viewer) {
        let Some(lateness) = self.lateness.clone() else { return };
        let Some(from) = self.selected.or(lateness.worst.first().copied()) else { return };
        let way = lateness.structure.way_to_origin(from);
        let origin = way.last().copied().unwrap_or(from);
        self.go_to(origin, physical);
        if let Some((Open { viewer, staging: Some(staging), .. }, _)) = &mut self.scene {
            let ids = way.iter().rev().filter_map(|&event| staging.slice_of(&viewer.trace, event));
            let slices = ids.map(|id| (Selection::Slice(id).time(&viewer.trace), id)).collect();
            viewer.marks =
                Some(Arc::new(Marks { analysis: Analysis::CriticalPath, slices, parts: default() }));
            viewer.callout = lateness.callout(staging, &viewer.trace, origin);
        }
    }
}

/// Moves go to the scene that is shown. What names a physical slice or time stays with the physical one.
fn redirect(mut actions: MessageMutator<Action>, logical: Res<LogicalTime>) {
    use ViewAction as A;
    for action in actions.read() {
        let Action::View(own) = action else { continue };
        let is_physical = matches!(
            own,
            A::Select(_)
                | A::GoTo(_)
                | A::MeasureTo(_)
                | A::Search(_)
                | A::Spotlight(_)
                | A::ToggleHiding
                | A::Analyse(_)
                | A::NextHit
                | A::PreviousHit
                | A::Step(_)
                | A::TogglePlayback
                | A::ToggleSweep
                | A::PlacePlayhead(_)
                | A::Isolate(_)
        ) || matches!(own, A::Tracks(change) if change.names_tracks())
            || matches!(own, A::Places(place) if !matches!(place, PlaceAction::Back | PlaceAction::Forward));
        if matches!(own, A::ColourBy(Colouring::Lateness | Colouring::Differential))
            || logical.shown().is_some() && !is_physical
        {
            *action = Action::Logical(LogicalAction::View(own.clone()));
        }
    }
}

fn forget_outdated(mut logical: ResMut<LogicalTime>, open: Res<OpenTrace>) {
    let trace = open.0.as_ref().map(|open| Same(open.document.trace.clone()));
    if logical.trace != trace {
        discard(
            std::mem::replace(&mut *logical, LogicalTime { trace, ..default() }).scene.map(|(open, _)| open),
        );
    }
}

fn act(mut actions: MessageReader<Action>, mut logical: ResMut<LogicalTime>, mut open: ResMut<OpenTrace>) {
    for action in actions.read() {
        let (Action::Logical(action), Some(Open { viewer, .. })) = (action, &mut open.0) else { continue };
        match action {
            LogicalAction::Toggle => {
                (logical.is_on, logical.is_aimed, logical.has_failed) = (!logical.is_on, false, false)
            }
            &LogicalAction::ShowRows(rows) => {
                (logical.wanted, logical.laying_out) = (Some(Wanted::Rows(Some(rows))), default());
                (logical.is_aimed, logical.is_on) = (logical.is_aimed && logical.is_on, true);
            }
            &LogicalAction::GoTo(event) => logical.go_to(event, viewer),
            LogicalAction::ToOrigin => logical.walk_back(viewer),
            LogicalAction::View(action) => logical.in_own_scene(action, viewer),
        }
    }
}

fn work_out(
    logical: ResMut<LogicalTime>,
    (open, viewport, opening): (Res<OpenTrace>, Res<Viewport>, Res<Opening>),
    mut textures: ResMut<EguiUserTextures>,
    mut notices: ResMut<Notices>,
    waker: Res<Waker>,
) {
    let (logical, Some(open)) = (logical.into_inner(), &open.0) else { return };
    if logical.is_on && logical.scene.is_none() {
        logical.wanted.get_or_insert(Wanted::Rows(None));
    }
    if logical.progress().is_none() {
        return;
    }
    waker.wake_soon();
    let outcome = match logical.lateness.clone().zip(logical.wanted.clone()) {
        None => logical.find(open, &mut notices),
        Some((lateness, wanted)) => logical.lay_out(&lateness, wanted, open, &viewport).map(|laid_out| {
            let (staging, document) = laid_out?;
            let screen = (viewport.pixels, viewport.pixels_per_point);
            let viewer = lateness.viewer(&staging, &document, open.viewer.look, screen);
            let new_viewport =
                || Viewport::new(viewport.gpu.clone(), &opening.0, LOGICAL_PICTURE, &mut textures);
            let mut rows = Open::new(document, viewer);
            rows.staging = Some(staging);
            logical.show(rows, new_viewport);
            Ok(())
        }),
    };
    if let Some(Err(error)) = outcome {
        notices.post("Cannot show logical time", &format!("{error:#}"));
        (logical.is_on, logical.wanted, logical.has_failed) = (false, None, true);
    }
}

/// Takes on what was selected or searched for in physical time.
fn follow(logical: ResMut<LogicalTime>, open: Res<OpenTrace>) {
    let (logical, Some(Open { viewer: physical, .. })) = (logical.into_inner(), &open.0) else { return };
    let Some(lateness) = logical.lateness.clone() else { return };
    let now = (physical.selection().cloned(), physical.revision);
    let before = logical.seen.replace(now.clone());
    if before.as_ref() == Some(&now) {
        return;
    }
    let keeps = logical.selected.is_some_and(|event| Some(lateness.selection_of(event)) == now.0);
    if !keeps && before.is_none_or(|before| before.0 != now.0) {
        logical.mirror(physical.selected_slice().and_then(|id| lateness.event_of(&physical.trace, id)));
        logical.scene.iter_mut().filter(|_| logical.is_on).for_each(|(open, _)| open.viewer.show_selection());
    }
    if let Some((Open { viewer, .. }, _)) = &mut logical.scene {
        viewer.search_like(physical);
    }
}

/// Aims the other scene at the same place, waits for its picture, and then lets the events fly over.
fn switch(
    logical: ResMut<LogicalTime>,
    mut open: ResMut<OpenTrace>,
    pace: Res<Pace>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let LogicalTime { scene, lateness, is_on, blend, flights, is_aimed, .. } = logical.into_inner();
    let (Some(physical), Some((own, _)), Some(lateness)) = (&mut open.0, scene, lateness) else { return };
    let (Some(staging), goal) = (&own.staging, f32::from(u8::from(*is_on))) else { return };
    own.viewer.look = physical.viewer.look;
    own.viewer.advance(pace.seconds);
    if *blend == goal {
        *is_aimed = true;
        return flights.clear();
    }
    redraw.write(RequestRedraw);
    if !std::mem::replace(is_aimed, true) && flights.is_empty() {
        let (from, to) =
            if *is_on { (&physical.viewer, &mut own.viewer) } else { (&own.viewer, &mut physical.viewer) };
        let shown = from.projection(&from.target).time();
        let time = if *is_on { lateness.steps_during(&shown) } else { lateness.time_of(staging, &shown) };
        return to.face_like(from, time.filter(|_| !from.shows_whole_run()));
    }
    if flights.is_empty()
        && let Some((a, b)) = physical.painted.as_ref().zip(own.painted.as_ref())
    {
        *flights = logical::flights(staging, &own.document.trace, [&a.visible, &b.visible]);
    }
    let step = pace.seconds as f32 / SWITCH_SECONDS;
    *blend = goal.clamp(*blend - step, *blend + step);
}
