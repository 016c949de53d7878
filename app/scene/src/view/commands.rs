//! What the user can ask of the view.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tracescape_analysis::marking::{Step, next_hit};
use tracescape_common::job::{Job, MOMENT, Reporter};
use tracescape_core::line::hurried;
use tracescape_core::remote::far_side;
use tracescape_core::{Nanos, SliceId, TrackId};
use tracescape_shaders::MAX_LEVEL;

use super::ViewMut;
use super::focus::Extent;
use super::guide::Sight;
use super::navigation::{Move, Preset};
use super::parts::Culprit;
use super::places::PlaceAction;
use super::rig::Rig;
use super::stepping::Towards;
use crate::aggregation::{Grouping, Stack, TimeLevel};
use crate::arrangement::{Arrangement, TrackChange, summary_tracks};
use crate::camera::Moment;
use crate::colouring::Colouring;
use crate::relief::{Height, Placement};
use crate::selection::Selection;
use crate::tiling;

#[derive(Clone, Debug, PartialEq)]
pub enum ViewAction {
    Move(Move),
    /// It goes on by this much a second, and slows to a stop.
    Coast(Move),
    SwitchView,
    /// Both go to 3D.
    SetHeight(Height),
    Place(Placement),
    TogglePlacement,
    Show(Box<Sight>),
    ToggleTour(Arc<[Sight]>),
    ToggleRide,
    ViewFrom(Preset),
    /// Taller rows when flat, a wider ground in 3D.
    Spread(f64),
    Zoom(f64),
    ToggleFollow,
    ToggleFlows,
    FrameAll,
    FrameSelection,
    Select(Option<Selection>),
    /// Selects and frames.
    GoTo(Selection),
    /// Shows its time with some around it, and points at it.
    GoToCause(Culprit),
    /// The selection's device, or everything again.
    ToggleIsolation,
    Isolate(Option<Range<usize>>),
    Finer,
    Coarser,
    SetTime(TimeLevel),
    ToggleRaw,
    NextGrouping,
    SetGrouping(Grouping),
    Fold,
    Unfold,
    SetStack(Stack),
    Search(String),
    /// Marks in the scene those of the search's slices that this query keeps.
    Spotlight(String),
    ToggleHiding,
    ColourBy(Colouring),
    Tracks(TrackChange),
    /// Of the rows of this query in SQL.
    AddTrack(String),
    /// One that was added, by its name.
    RemoveTrack(String),
    Places(PlaceAction),
    /// Selects the time from the selection to this one, and both.
    MeasureTo(Selection),
    Analyse(Extent),
    NextHit,
    PreviousHit,
    Step(Towards),
    /// Call by call in a skeleton program, and else as a sweep.
    TogglePlayback,
    /// Of the playhead through time.
    ToggleSweep,
    PlacePlayhead(Nanos),
}

impl ViewAction {
    pub fn reads_slices(&self) -> bool {
        use ViewAction as A;
        matches!(
            self,
            A::Select(_)
                | A::GoTo(_)
                | A::GoToCause(_)
                | A::MeasureTo(_)
                | A::Step(_)
                | A::Show(_)
                | A::FrameSelection
        )
    }
}

impl ViewMut<'_> {
    /// False, and nothing changes, while slices that it needs are still crossing the line.
    pub fn try_apply(&mut self, action: &ViewAction) -> bool {
        let rehearse = || hurried(|| self.read().copy().edit().apply(action.clone())).1;
        let must_wait = action.reads_slices() && far_side(&self.rig.trace).is_some() && rehearse();
        if !must_wait {
            self.apply(action.clone());
        }
        !must_wait
    }

    pub fn apply(&mut self, action: ViewAction) {
        use ViewAction as A;
        let arrangement = self.rig.layout.arrangement.clone();
        let selected_track = self.read().selection().and_then(Selection::row).map(|(track, _)| track);
        // Whatever the user does takes the camera back from a guide.
        self.rig.is_guided = false;
        let ends_tour = !matches!(action, A::ToggleTour(_)) && self.playback.tour.take().is_some();
        self.playback.ride.take_if(|_| action != A::ToggleRide);
        let keeps_sight = matches!(
            action,
            A::Move(_)
                | A::Coast(_)
                | A::ViewFrom(_)
                | A::SetHeight(_)
                | A::Place(_)
                | A::TogglePlacement
                | A::ToggleFlows
        ) || matches!(action, A::PlacePlayhead(_) | A::ToggleSweep | A::TogglePlayback);
        if !keeps_sight && self.marking.sight.take().is_some() {
            self.marking.cause = None;
        }
        if ends_tour {
            self.revision.advance();
        }
        match action {
            // On the grid, the minimap is a scrubber for the whole run.
            A::Move(movement @ Move::Jump(to)) if self.rig.target.is_grid() => {
                self.rig.make_move(movement, self.style);
                self.playback.playhead =
                    Some(Moment::at(0).plus(f64::from(to.x) * self.rig.trace.duration() as f64));
            }
            A::Move(Move::ZoomTime { factor, .. }) | A::Zoom(factor) if self.rig.target.is_grid() => {
                self.rig.zoom_about(self.playback.playhead, factor)
            }
            A::Move(movement) => {
                self.rig.coasting = None;
                return self.rig.make_move(movement, self.style);
            }
            A::Coast(movement) => return self.rig.coasting = Some((movement, 1.0)),
            A::SetHeight(height) => {
                self.style.height = height;
                self.rig.target.solidity = 1.0;
                if height == Height::Stack {
                    self.rig.place(Placement::Tracks);
                }
                self.rig.constrain();
            }
            A::Place(placement) => self.jump(|rig| rig.place(placement)),
            A::TogglePlacement => {
                let placement = if self.rig.target.is_grid() { Placement::Tracks } else { Placement::Grid };
                self.jump(|rig| rig.place(placement))
            }
            A::Show(sight) => self.show_sight(*sight),
            A::ToggleTour(sights) => self.toggle_tour(sights),
            A::ToggleRide => self.toggle_ride(),
            A::SwitchView => self.rig.switch_view(self.selected.selection.as_ref()),
            A::ViewFrom(preset) => {
                self.rig.target.solidity = 1.0;
                self.rig.view_from(preset);
                self.rig.constrain();
            }
            A::Spread(factor) if self.rig.target.is_3d() => self.rig.scale_spacing(factor),
            A::Spread(factor) => self
                .rig
                .make_move(Move::ScaleRows { at: self.rig.screen.plot(0.0).center(), factor }, self.style),
            A::Zoom(factor) => {
                let at = self.rig.screen.plot(self.rig.target.solidity).center();
                self.rig.make_move(Move::ZoomTime { at, factor }, self.style)
            }
            A::ToggleFollow => self.rig.set_following(!self.rig.follows),
            A::ToggleFlows => self.style.shows_flows ^= true,
            A::FrameAll => self.jump(Rig::frame_all),
            A::FrameSelection => match self.read().selection().cloned() {
                Some(selection) => self.jump(|rig| rig.frame(&selection)),
                None => self.jump(Rig::frame_all),
            },
            A::Select(selection) => {
                self.focus_on(selection.as_ref());
                // On the grid, a column is picked from the moment that is shown.
                let is_column =
                    self.rig.target.is_grid() && selection.as_ref().is_some_and(|own| own.row().is_some());
                self.playback.playhead.take_if(|_| !self.playback.sweeps && !is_column);
                self.select(selection)
            }
            A::MeasureTo(other) => {
                let from = self.read().selection().unwrap_or(&other).time(&self.rig.trace);
                let to = other.time(&self.rig.trace);
                let both = from.start.min(to.start)..from.end.max(to.end).max(from.start.min(to.start) + 1);
                self.apply(A::Select(Some(Selection::Range(both))));
            }
            A::ToggleHiding => self.search.hides ^= true,
            A::ColourBy(colouring) => self.style.colouring = colouring,
            A::Tracks(change) => self.arrange(arrangement.changed(change, selected_track)),
            A::AddTrack(sql) => self.style.add_track(sql),
            A::RemoveTrack(name) => self.style.query_tracks.retain(|own| own.name != name),
            A::Places(action) => self.use_places(action),
            A::Analyse(extent) => self.analyse(extent),
            A::GoTo(selection) => self.go_to(selection),
            A::GoToCause(cause) => self.go_to_cause(cause),
            A::ToggleIsolation => {
                let selected = selected_track.map(|track| self.rig.trace.track(track).device());
                let device = selected.or(self.rig.middle_unit().map(|unit| unit.devices.first));
                self.rig.isolate(
                    device.filter(|_| arrangement.isolated.is_none()).map(|device| device..device + 1),
                );
            }
            A::Isolate(devices) => self.rig.isolate(devices),
            A::Finer => self.style.time_level = TimeLevel::Fixed(self.level().saturating_sub(1)),
            A::Coarser => self.style.time_level = TimeLevel::Fixed((self.level() + 1).min(MAX_LEVEL)),
            A::SetTime(level) => self.style.time_level = level,
            A::ToggleRaw => {
                self.style.time_level =
                    if self.style.time_level == TimeLevel::Raw { TimeLevel::Auto } else { TimeLevel::Raw }
            }
            A::NextGrouping => {
                self.arrange(Arrangement { grouping: arrangement.grouping.next(), ..arrangement })
            }
            A::SetGrouping(grouping) => self.arrange(Arrangement { grouping, ..arrangement }),
            A::Fold | A::Unfold => {
                self.arrange(Arrangement { stack: self.stepped_stack(action == A::Fold), ..arrangement })
            }
            A::SetStack(stack) => self.arrange(Arrangement { stack, ..arrangement }),
            A::Search(text) => {
                (*self.search, self.selected.seeking) = (self.search.finding(&self.rig.trace, text), None)
            }
            A::Spotlight(text) => {
                (*self.search, self.selected.seeking) =
                    (self.search.spotlighting(&self.rig.trace, text), None)
            }
            A::Step(towards) => _ = self.step(towards),
            A::PlacePlayhead(time) => self.playback.playhead = Some(Moment::at(time)),
            A::ToggleSweep => self.toggle_sweep(),
            A::TogglePlayback
                if self.marking.dataflow.is_none() || self.playback.sweeps || self.rig.target.is_grid() =>
            {
                self.toggle_sweep()
            }
            A::TogglePlayback => {
                self.playback.playhead = None;
                self.playback.on_call =
                    (self.playback.on_call.is_none() && self.step(Towards::NextCall)).then_some(0.0)
            }
            A::NextHit | A::PreviousHit => {
                if self.selected.seeking.is_none() {
                    self.selected.seeking = Some(self.look_for(action == A::NextHit));
                }
                self.seek(MOMENT);
            }
        }
        self.revision.advance();
    }

    fn look_for(&self, forwards: bool) -> Job<Option<SliceId>> {
        let (search, trace, styling) =
            (self.search.clone(), self.rig.trace.clone(), self.style.drawn.clone());
        let (step, shown) =
            (Step { from: self.read().selected_slice(), forwards }, self.rig.layout.tracks.clone());
        Job::start(move |Reporter { progress, .. }| {
            let all: Vec<_> = (0..trace.tracks().len()).map(TrackId::new).collect();
            let mut choices = [&*shown].into_iter().chain((all.len() > shown.len()).then_some(&*all));
            let is_ours = |marked: &Arc<_>| Arc::ptr_eq(marked, &search.marked);
            let styling = styling.filter(|own| own.request.highlight.marked.as_ref().is_some_and(is_ours));
            let recast = styling.as_ref().and_then(|own| own.recast.as_deref());
            let found =
                choices.find_map(|tracks| next_hit(&trace, &search.marked, recast, tracks, step, progress));
            // So that the frame which selects it has nothing to read.
            found.into_iter().for_each(|id| drop(Selection::Slice(id).flows(&trace)));
            Ok(found.inspect(|&id| _ = trace.slice(id)))
        })
    }

    /// Goes to the match that is being looked for, if that has been found.
    pub(super) fn seek(&mut self, patience: Duration) {
        if let Some(outcome) = self.selected.seeking.as_ref().and_then(|job| job.outcome(patience)) {
            self.selected.seeking = None;
            outcome.into_iter().flatten().for_each(|hit| self.go_to(Selection::Slice(hit)));
        }
    }

    fn go_to_cause(&mut self, cause: Culprit) {
        self.go_to(Selection::Slice(cause.slice));
        let Range { start, end } = cause.time;
        self.rig.frame(&Selection::Range(start.saturating_sub(end - start)..end.saturating_add(end - start)));
        self.marking.cause = Some(cause);
    }

    fn go_to(&mut self, selection: Selection) {
        selection.row().into_iter().for_each(|(track, _)| self.rig.bring_back(track));
        self.jump(|rig| rig.frame(&selection));
        // A cell that is zoomed into is no longer a cell.
        let is_slice = matches!(selection, Selection::Slice(_));
        if !is_slice && matches!(self.style.time_level, TimeLevel::Fixed(_)) {
            self.style.time_level = TimeLevel::Auto;
        }
        self.select(Some(selection).filter(|_| is_slice));
    }

    pub fn hide_summaries(&mut self) {
        self.apply(ViewAction::Tracks(TrackChange::Hide(summary_tracks(&self.rig.trace))));
        self.arrive();
    }

    /// The level that is shown once the camera has arrived.
    fn level(&self) -> u32 {
        let wanted = if let TimeLevel::Fixed(level) = self.style.time_level { level } else { 0 };
        tiling::showable_level(&self.rig.projection(&self.rig.target), wanted)
    }

    /// One depth at a time, but faster through a stack of hundreds.
    fn stepped_stack(&self, folds: bool) -> Stack {
        let deepest = self.rig.layout.deepest();
        let shown = if let Stack::Folded(depth) = self.rig.layout.arrangement.stack {
            depth.min(deepest)
        } else {
            deepest
        };
        let step = (shown / 8).max(1);
        match folds {
            true => Stack::Folded(shown.saturating_sub(step)),
            false if shown + step >= deepest => Stack::All,
            false => Stack::Folded(shown + step),
        }
    }
}
