//! Logical time beside physical time: its working out, the switch, and the selection that both share.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tracescape_analysis::filter::Scope;
use tracescape_analysis::logical::staging::{STEP, Staging};
use tracescape_common::job::{Job, Outcome, Reporter};
use tracescape_common::memo::Same;
use tracescape_core::Nanos;
use tracescape_scene::colouring::Colouring;
use tracescape_scene::document::Document;
use tracescape_scene::logical::{self, Flight, Lateness, Rows};
use tracescape_scene::marks::{Marked, Marks};
use tracescape_scene::selection::Selection;
use tracescape_scene::styled::Styled;
use tracescape_scene::view::{Extent, PlaceAction, Revision, View, ViewAction, ViewMut, ViewRef};
use tracescape_scene::visible::VisibleSet;
use tracescape_shaders::Gpu;

use crate::actions::{Action, LogicalAction, Pane};
use crate::notices::Notices;

const SWITCH_SECONDS: f32 = 0.8;

/// The rows that are to be laid out next.
#[derive(Clone)]
enum Wanted {
    Rows(Option<Rows>),
    Expanded(Staging),
}

/// The views of a run in its two times.
pub struct Times<'a> {
    pub physical: ViewMut<'a>,
    /// None until its rows are laid out.
    pub steps: Option<ViewMut<'a>>,
}

#[derive(Default)]
pub struct LogicalTime {
    /// What all the rest is of.
    scope: Option<Scope>,
    /// A range that was dragged in logical time itself, which must not lay it out anew.
    own_range: Option<Range<Nanos>>,
    /// The physical view's marks, as the logical one last took them on.
    marks: Option<Same<Marks>>,
    pub is_on: bool,
    /// A panel shows the lateness, so it is worked out even in physical time.
    pub is_watched: bool,
    has_failed: bool,
    pub lateness: Option<Arc<Lateness>>,
    finding: Option<Job<Lateness>>,
    wanted: Option<Wanted>,
    laying_out: Option<Job<(Staging, Document, Styled)>>,
    /// Of the rows that are shown.
    pub staging: Option<Staging>,
    pub selected: Option<usize>,
    pub switch: Switch,
    /// The physical view as it was when the logical one last took on its selection and search.
    seen: Option<(Option<Selection>, Revision)>,
}

#[derive(Default)]
pub struct Switch {
    /// 0 in physical time, 1 in logical.
    pub blend: f32,
    pub flights: Vec<Flight>,
    /// The scene that is being switched to has been aimed, and is being painted.
    is_aimed: bool,
}

fn state_of(view: &ViewMut) -> (Option<Selection>, Revision) {
    (view.read().selection().cloned(), *view.revision)
}

fn needs_physical_scene(action: &ViewAction) -> bool {
    use ViewAction as A;
    matches!(
        action,
        A::SetHeight(_) | A::Place(_) | A::TogglePlacement | A::Show(_) | A::ToggleTour(_) | A::ToggleRide
    )
}

impl LogicalTime {
    /// Follows the physical view's trace, range and shown tracks. Tells whether it had to start over.
    pub fn keep_to(&mut self, physical: Option<ViewRef>) -> bool {
        let scope = physical.map(|view| {
            let scope = Scope::new(view.trace(), view.layout().tracks.clone(), Arc::default())
                .within(view.scope().time);
            let is_own = view.selected.focus.extent() == Extent::InView
                || self.own_range.as_ref() == Some(&scope.time);
            match self
                .scope
                .as_ref()
                .filter(|known| self.is_on && is_own && Arc::ptr_eq(&known.trace, &scope.trace))
            {
                Some(known) => scope.within(known.time.clone()),
                None => scope,
            }
        });
        if self.scope == scope {
            return false;
        }
        let goes_on = self
            .scope
            .as_ref()
            .zip(scope.as_ref())
            .is_some_and(|(old, new)| Arc::ptr_eq(&old.trace, &new.trace));
        let (is_on, is_watched) = (self.is_on && goes_on, self.is_watched && goes_on);
        let old = std::mem::replace(self, Self { scope, is_on, is_watched, ..Self::default() });
        let had_any = old.lateness.is_some() || old.finding.is_some();
        had_any.then(|| tracescape_common::job::discard(old)).is_some()
    }

    /// From 0 to 1, while something is being worked out.
    pub fn progress(&self) -> Option<f32> {
        fn done<T>(job: &Option<Job<T>>) -> f32 {
            job.as_ref().map_or(0.0, |job| job.progress().fraction())
        }
        match (&self.lateness, &self.wanted) {
            (None, _) if (self.is_on || self.is_watched) && !self.has_failed => {
                Some(0.5 * done(&self.finding))
            }
            (Some(_), Some(_)) => Some(0.5 + 0.5 * done(&self.laying_out)),
            _ => None,
        }
    }

    pub fn is_switching(&self) -> bool {
        self.staging.is_some() && self.switch.blend != f32::from(self.is_on)
    }

    /// Moves go to the scene that is shown. What names a physical slice or time stays with the physical one.
    pub fn redirect(&self, action: &mut Action) {
        use ViewAction as A;
        let Action::View(own) = action else { return };
        let is_physical = matches!(
            own,
            A::Select(_)
                | A::GoTo(_)
                | A::GoToCause(_)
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
        ) || needs_physical_scene(own)
            || matches!(own, A::Tracks(change) if change.names_tracks())
            || matches!(own, A::Places(place) if !matches!(place, PlaceAction::Back | PlaceAction::Forward));
        if matches!(own, A::ColourBy(Colouring::Lateness | Colouring::Differential))
            || self.is_on && self.staging.is_some() && !is_physical
        {
            *action = Action::In(Pane::Logical, own.clone());
        }
    }

    pub fn act(&mut self, action: &Action, times: &mut Times) {
        match *action {
            Action::Logical(LogicalAction::Toggle) => {
                (self.is_on, self.switch.is_aimed, self.has_failed) = (!self.is_on, false, false)
            }
            // It has aimed the physical view itself.
            Action::View(ref own) if self.is_on && needs_physical_scene(own) => {
                (self.is_on, self.switch.is_aimed) = (false, true)
            }
            Action::Logical(LogicalAction::WorkOut) => self.is_watched = true,
            Action::Logical(LogicalAction::ShowRows(rows)) => {
                (self.wanted, self.laying_out) = (Some(Wanted::Rows(Some(rows))), None);
                (self.switch.is_aimed, self.is_on) = (self.switch.is_aimed && self.is_on, true);
            }
            Action::Logical(LogicalAction::GoTo(event)) => self.go_to(event, times),
            Action::Logical(LogicalAction::ToOrigin) => self.walk_back(times),
            Action::In(Pane::Logical, ref action) => self.in_own_scene(action, times),
            _ => {}
        }
    }

    /// Gives the rows once they are laid out, with a view from the same side as those that were shown.
    pub fn work_out(
        &mut self,
        gpu: &Gpu,
        physical: &Document,
        times: &Times,
        notices: &mut Notices,
    ) -> Option<(Document, Styled, View)> {
        if self.is_on && self.staging.is_none() {
            self.wanted.get_or_insert(Wanted::Rows(None));
        }
        self.progress()?;
        let (gpu, trace, origin, look) =
            (gpu.clone(), physical.trace.clone(), physical.origin.clone(), times.physical.style.look);
        let Some((lateness, wanted)) = self.lateness.clone().zip(self.wanted.clone()) else {
            let scope = self.scope.clone().unwrap_or_else(|| Scope::whole(trace));
            let find = || Job::start(move |reporter| Ok(Lateness::of(&scope, &reporter.progress)?));
            let outcome = self.finding.get_or_insert_with(find).outcome(Duration::ZERO)?;
            let found = self.unless_failed(outcome, notices)?;
            if let Some(warning) = found.structure.warning() {
                notices.post("Logical time is incomplete", &warning);
            }
            (self.lateness, self.seen) = (Some(found.into()), None);
            return None;
        };
        let known = lateness.clone();
        let lay_out = move |Reporter { progress, .. }: &Reporter<_>| {
            let staging = match wanted {
                Wanted::Rows(rows) => known.staging(rows, progress)?,
                Wanted::Expanded(staging) => staging,
            };
            let document = logical::document(&staging, &trace, origin, progress)?;
            let styled = Styled::new(&gpu, &document.trace, look, progress)?;
            Ok((staging, document, styled))
        };
        let outcome = self.laying_out.get_or_insert_with(|| Job::start(lay_out)).outcome(Duration::ZERO)?;
        let (staging, document, styled) = self.unless_failed(outcome, notices)?;
        let mut view = lateness.view(&staging, &document.trace, look, times.physical.rig.screen().room());
        if let Some(old) = &times.steps {
            view.style.colouring = old.style.colouring;
            view.rig.stand_like(old.rig, 0);
            view.rig.arrive();
        }
        (self.staging, self.wanted, self.seen, self.marks) = (Some(staging), None, None, None);
        self.mirror(self.selected, Some(&mut view.edit()));
        Some((document, styled, view))
    }

    fn unless_failed<T>(&mut self, outcome: Outcome<T>, notices: &mut Notices) -> Option<T> {
        (self.finding, self.laying_out) = (None, None);
        if let Err(error) = &outcome {
            notices.post("Cannot show logical time", error);
            (self.is_on, self.wanted, self.has_failed) = (false, None, true);
        }
        outcome.ok()
    }

    fn select(&mut self, event: Option<usize>, Times { physical, steps }: &mut Times) {
        let Some(lateness) = &self.lateness else { return };
        physical.select(event.map(|event| lateness.selection_of(event)));
        self.seen = Some(state_of(physical));
        self.mirror(event, steps.as_mut());
    }

    fn mirror(&mut self, event: Option<usize>, steps: Option<&mut ViewMut>) {
        self.selected = event;
        if let Some((view, staging)) = steps.zip(self.staging.as_ref()) {
            view.select(
                event.and_then(|event| staging.slice_of(&view.rig.trace, event)).map(Selection::Slice),
            );
        }
    }

    fn go_to(&mut self, event: usize, times: &mut Times) {
        self.select(Some(event), times);
        times.physical.show_selection();
        times.steps.iter_mut().for_each(ViewMut::show_selection);
    }

    fn in_own_scene(&mut self, action: &ViewAction, times: &mut Times) {
        let Some((view, staging)) = times.steps.as_mut().zip(self.staging.as_ref()) else { return };
        if let ViewAction::GoTo(Selection::Slice(id)) = *action
            && let slice = view.rig.trace.slice(id)
            && let Some(expanded) =
                staging.expanded(id.track, (slice.start.midpoint(slice.end) / STEP) as u32)
        {
            (self.wanted, self.laying_out) = (Some(Wanted::Expanded(expanded)), None);
            return;
        }
        let before = view.read().selection().cloned();
        view.apply(action.clone());
        match view.read().selection().cloned() {
            same if same == before => {}
            Some(Selection::Range(steps)) => {
                let time = self.lateness.as_ref().and_then(|lateness| lateness.time_of(staging, &steps));
                times.physical.apply(ViewAction::Select(time.map(Selection::Range)));
                self.own_range = Some(times.physical.read().scope().time);
                (self.selected, self.seen) = (None, Some(state_of(&times.physical)));
            }
            _ => {
                let event = view.read().selected_slice().and_then(|id| staging.event_of(&view.rig.trace, id));
                self.select(event, times);
            }
        }
    }

    fn walk_back(&mut self, times: &mut Times) {
        let Some(lateness) = self.lateness.clone() else { return };
        let Some(from) = self.selected.or(lateness.worst.first().copied()) else { return };
        let way = lateness.structure.way_to_origin(from);
        let origin = way.last().copied().unwrap_or(from);
        self.go_to(origin, times);
        if let Some((view, staging)) = times.steps.as_mut().zip(self.staging.as_ref()) {
            let staged = view.rig.trace.clone();
            let ids = way.iter().rev().filter_map(|&event| staging.slice_of(&staged, event));
            let slices = ids.map(|id| (Selection::Slice(id).time(&staged), id)).collect();
            let marks = Marks { kind: Marked::CriticalPath, slices, parts: Default::default() };
            view.mark(Some(Arc::new(marks)));
            view.marking.callout = lateness.callout(staging, &staged, origin);
        }
    }

    /// Takes on what was selected, searched for or marked in physical time.
    pub fn follow(&mut self, Times { physical, steps }: &mut Times) {
        let Some(lateness) = self.lateness.clone() else { return };
        let marks = physical.marking.marks.clone().map(Same);
        if let Some((view, staging)) =
            steps.as_mut().zip(self.staging.as_ref()).filter(|_| marks != self.marks)
        {
            view.mark(marks.as_ref().map(|marks| lateness.marks(staging, &view.rig.trace, &marks.0).into()));
            self.marks = marks;
        }
        let now = state_of(physical);
        let before = self.seen.replace(now.clone());
        if before.as_ref() == Some(&now) {
            return;
        }
        let keeps = self.selected.is_some_and(|event| Some(lateness.selection_of(event)) == now.0);
        if !keeps && before.is_none_or(|before| before.0 != now.0) {
            let event =
                physical.read().selected_slice().and_then(|id| lateness.event_of(&physical.rig.trace, id));
            self.mirror(event, steps.as_mut());
            steps.iter_mut().filter(|_| self.is_on).for_each(ViewMut::show_selection);
        }
        steps.iter_mut().for_each(|view| view.search_like(physical.read()));
    }

    /// Aims the other scene at the same place, waits for its picture, and then lets the events fly over.
    /// `visible` is what the two last showed, the physical one first.
    pub fn switch_on(
        &mut self,
        Times { physical, steps }: &mut Times,
        visible: Option<[&VisibleSet; 2]>,
        seconds: f64,
    ) {
        let Self { lateness: Some(lateness), staging: Some(staging), is_on, switch, .. } = self else {
            return;
        };
        let (Some(own), goal) = (steps, f32::from(*is_on)) else { return };
        if switch.blend == goal {
            switch.is_aimed = true;
            return switch.flights.clear();
        }
        if !std::mem::replace(&mut switch.is_aimed, true) && switch.flights.is_empty() {
            let (from, to) = if *is_on { (physical.read(), own) } else { (own.read(), physical) };
            let time = if *is_on {
                lateness.steps_during(&from.rig.time())
            } else {
                lateness.time_of(staging, &from.rig.time())
            };
            return to.face_like(from, time.filter(|_| !from.rig.shows_whole_run()));
        }
        if let Some(visible) = visible.filter(|_| switch.flights.is_empty()) {
            switch.flights = logical::flights(staging, &own.rig.trace, visible);
        }
        let step = seconds as f32 / SWITCH_SECONDS;
        switch.blend = goal.clamp(switch.blend - step, switch.blend + step);
    }
}
