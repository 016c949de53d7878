//! The part of the trace that the panels analyse, and the moment that they show.

use std::ops::Range;

use tracescape_trace::workbench::Scope;
use tracescape_trace::{Nanos, TrackId};

use super::Viewer;
use super::camera::Moment;
use super::selection::Selection;

/// The playhead crosses the view in this long.
const SWEEP_SECONDS: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    All,
    InView,
    Selection,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Focus {
    #[default]
    All,
    InView,
    /// It outlasts the selection that it came from, so that a click in a panel leaves that panel be.
    Part {
        time: Range<Nanos>,
        track: Option<TrackId>,
    },
}

impl Focus {
    pub fn extent(&self) -> Extent {
        match self {
            Self::All => Extent::All,
            Self::InView => Extent::InView,
            Self::Part { .. } => Extent::Selection,
        }
    }
}

impl Viewer {
    pub fn scope(&self) -> Scope {
        let (time, tracks) = match &self.focus {
            Focus::All => (0..Nanos::MAX, None),
            Focus::InView => (self.projection(&self.target).time(), None),
            Focus::Part { time, track } => (time.clone(), track.map(|track| [track].into())),
        };
        let tracks = tracks.unwrap_or_else(|| self.layout.tracks.clone());
        Scope { trace: self.trace.clone(), time: 0..0, tracks, matcher: self.search.filter.clone() }
            .within(time)
    }

    /// A slice's track counts only for a run on its own: another run has other tracks.
    pub(super) fn analyse(&mut self, extent: Extent) {
        self.focus = match (extent, self.selection()) {
            (Extent::All, _) => Focus::All,
            (Extent::InView, _) => Focus::InView,
            (Extent::Selection, None) => return,
            (Extent::Selection, Some(selection)) => Focus::Part {
                time: selection.time(&self.trace),
                track: self.selected_slice().filter(|_| self.reach == 0).map(|id| id.track),
            },
        };
    }

    /// A range becomes what is analysed, until nothing is selected.
    pub(super) fn focus_on(&mut self, selection: Option<&Selection>) {
        match (selection, &self.focus) {
            (Some(Selection::Range(time)), _) => self.focus = Focus::Part { time: time.clone(), track: None },
            (None, Focus::Part { .. }) => self.focus = Focus::All,
            _ => {}
        }
    }

    /// Where it was put, or else at the selection, or in the middle of the view.
    pub fn playhead(&self) -> Nanos {
        let selected = self.selection().map(|selection| selection.time(&self.trace));
        let placed =
            self.playhead.map(|moment| moment.nanos).or(selected.map(|time| time.start.midpoint(time.end)));
        placed.unwrap_or(self.target.centre.nanos).clamp(0, self.trace.duration())
    }

    pub(super) fn toggle_sweep(&mut self) {
        self.sweeps ^= true;
        let shown = self.projection(&self.target).time();
        let shown = shown.start.max(0)..shown.end.min(self.trace.duration());
        if !self.playhead.is_some_and(|moment| shown.contains(&moment.nanos)) {
            self.playhead = Some(Moment::at(shown.start));
        }
    }

    /// The view turns a page when the playhead leaves it.
    pub(super) fn sweep_on(&mut self, seconds: f64) {
        let Some(playhead) = self.playhead.filter(|_| self.sweeps) else { return };
        let playhead = playhead.plus(self.target.span * seconds / SWEEP_SECONDS);
        self.sweeps = playhead.nanos < self.trace.duration();
        if self.sweeps && playhead.nanos > self.projection(&self.target).time().end {
            self.target.centre = playhead.plus(0.45 * self.target.span);
            self.constrain();
        }
        self.playhead = Some(playhead);
        self.revision += 1;
    }
}
