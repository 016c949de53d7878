//! What the user can ask of the view.

use std::ops::Range;
use std::time::Duration;

use tracescape_shaders::MAX_LEVEL;
use tracescape_trace::{Nanos, Progress, TrackId};

use super::aggregation::{Grouping, Stack, TimeLevel};
use super::camera::Moment;
use super::colouring::Colouring;
use super::focus::Extent;
use super::job::{Job, MOMENT};
use super::layout::Arrangement;
use super::order::{TrackChange, summary_tracks};
use super::places::PlaceAction;
use super::search::Step;
use super::selection::Selection;
use super::{Move, Preset, Towards, Viewer, tiling};

#[derive(Clone, Debug, PartialEq)]
pub enum ViewAction {
    Move(Move),
    SwitchView,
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

impl Viewer {
    pub fn apply(&mut self, action: ViewAction) {
        use ViewAction as A;
        let arrangement = self.layout.arrangement.clone();
        match action {
            A::Move(movement) => return self.make_move(movement),
            A::SwitchView => self.switch_view(),
            A::ViewFrom(preset) => {
                self.target.solidity = 1.0;
                self.view_from(preset);
                self.constrain();
            }
            A::Spread(factor) if self.target.is_3d() => self.scale_spacing(factor),
            A::Spread(factor) => {
                self.make_move(Move::ScaleRows { at: self.screen.plot(0.0).center(), factor })
            }
            A::Zoom(factor) => {
                self.make_move(Move::ZoomTime { at: self.screen.plot(self.target.solidity).center(), factor })
            }
            A::ToggleFollow => self.set_following(!self.follows),
            A::ToggleFlows => self.shows_flows ^= true,
            A::FrameAll => self.jump(Self::frame_all),
            A::FrameSelection => match self.selection().cloned() {
                Some(selection) => self.jump(|viewer| viewer.frame(&selection)),
                None => self.jump(Self::frame_all),
            },
            A::Select(selection) => {
                self.focus_on(selection.as_ref());
                self.playhead.take_if(|_| !self.sweeps);
                self.select(selection)
            }
            A::MeasureTo(other) => {
                let (from, to) =
                    (self.selection().unwrap_or(&other).time(&self.trace), other.time(&self.trace));
                let both = from.start.min(to.start)..from.end.max(to.end).max(from.start.min(to.start) + 1);
                self.apply(A::Select(Some(Selection::Range(both))));
            }
            A::ToggleHiding => self.search.hides ^= true,
            A::ColourBy(colouring) => self.colouring = colouring,
            A::Tracks(change) => {
                let selected = self.selection().and_then(Selection::row).map(|(track, _)| track);
                self.arrange(arrangement.changed(change, selected));
            }
            A::Places(action) => self.use_places(action),
            A::Analyse(extent) => self.analyse(extent),
            A::GoTo(selection) => self.go_to(selection),
            A::ToggleIsolation => {
                let selected = self
                    .selection()
                    .and_then(Selection::row)
                    .map(|(track, _)| self.trace.track(track).device());
                let device = selected.or(self.middle_unit().map(|unit| unit.devices.first));
                self.isolate(
                    device.filter(|_| arrangement.isolated.is_none()).map(|device| device..device + 1),
                );
            }
            A::Isolate(devices) => self.isolate(devices),
            A::Finer => self.time_level = TimeLevel::Fixed(self.level().saturating_sub(1)),
            A::Coarser => self.time_level = TimeLevel::Fixed((self.level() + 1).min(MAX_LEVEL)),
            A::SetTime(level) => self.time_level = level,
            A::ToggleRaw => {
                self.time_level =
                    if self.time_level == TimeLevel::Raw { TimeLevel::Auto } else { TimeLevel::Raw }
            }
            A::NextGrouping => {
                self.arrange(Arrangement { grouping: arrangement.grouping.next(), ..arrangement })
            }
            A::SetGrouping(grouping) => self.arrange(Arrangement { grouping, ..arrangement }),
            A::Fold | A::Unfold => {
                self.arrange(Arrangement { stack: self.stepped_stack(action == A::Fold), ..arrangement })
            }
            A::SetStack(stack) => self.arrange(Arrangement { stack, ..arrangement }),
            A::Search(text) => (self.search, self.seeking) = (self.search.finding(&self.trace, text), None),
            A::Spotlight(text) => {
                (self.search, self.seeking) = (self.search.spotlighting(&self.trace, text), None)
            }
            A::Step(towards) => _ = self.step(towards),
            A::PlacePlayhead(time) => self.playhead = Some(Moment::at(time)),
            A::ToggleSweep => self.toggle_sweep(),
            A::TogglePlayback if self.dataflow.is_none() || self.sweeps => self.toggle_sweep(),
            A::TogglePlayback => {
                self.playhead = None;
                self.playback = (self.playback.is_none() && self.step(Towards::NextCall)).then_some(0.0)
            }
            A::NextHit | A::PreviousHit => {
                let from = self.selected_slice();
                self.seeking
                    .get_or_insert_with(|| (Step { from, forwards: action == A::NextHit }, Job::default()));
                self.seek(MOMENT);
            }
        }
        self.revision += 1;
    }

    /// Goes to the match that is being looked for, if that has been found.
    pub(super) fn seek(&mut self, patience: Duration) {
        let Some((step, job)) = &mut self.seeking else { return };
        let (search, trace, styling) = (self.search.clone(), self.trace.clone(), self.styling.clone());
        let (step, shown) = (*step, self.layout.tracks.clone());
        let find = move |progress: &Progress| {
            let all: Vec<_> = (0..trace.tracks().len()).map(TrackId::new).collect();
            let mut choices = [&*shown].into_iter().chain((all.len() > shown.len()).then_some(&*all));
            choices.find_map(|tracks| search.step((&trace, styling.as_deref()), tracks, step, progress))
        };
        if job.ask(&step, patience, find) {
            let hit = job.latest().and_then(|&(_, hit)| hit);
            self.seeking = None;
            hit.into_iter().for_each(|hit| self.go_to(Selection::Slice(hit)));
        }
    }

    fn go_to(&mut self, selection: Selection) {
        selection.row().into_iter().for_each(|(track, _)| self.bring_back(track));
        self.jump(|viewer| viewer.frame(&selection));
        // A cell that is zoomed into is no longer a cell.
        let is_slice = matches!(selection, Selection::Slice(_));
        if !is_slice && matches!(self.time_level, TimeLevel::Fixed(_)) {
            self.time_level = TimeLevel::Auto;
        }
        self.select(Some(selection).filter(|_| is_slice));
    }

    pub fn hide_summaries(&mut self) {
        self.apply(ViewAction::Tracks(TrackChange::Hide(summary_tracks(&self.trace))));
        self.arrive();
    }

    /// Undoes whatever keeps the track from being shown.
    pub(super) fn bring_back(&mut self, track: TrackId) {
        if self.layout.arrangement.hidden.contains(&track) {
            self.apply(ViewAction::Tracks(TrackChange::Unhide(vec![track])));
        }
        if !self.layout.shows(track) {
            self.isolate(None);
        }
    }

    pub(super) fn isolate(&mut self, isolated: Option<Range<usize>>) {
        self.is_framed = true;
        self.arrange(Arrangement { isolated, ..self.layout.arrangement.clone() });
    }

    /// The level that is shown once the camera has arrived.
    fn level(&self) -> u32 {
        let wanted = if let TimeLevel::Fixed(level) = self.time_level { level } else { 0 };
        tiling::showable_level(&self.projection(&self.target), wanted)
    }

    /// One depth at a time, but faster through a stack of hundreds.
    fn stepped_stack(&self, folds: bool) -> Stack {
        let deepest = self.layout.deepest();
        let shown = if let Stack::Folded(depth) = self.layout.arrangement.stack {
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
