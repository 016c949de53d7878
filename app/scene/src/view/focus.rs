//! The part of the trace that the panels analyse, and the moment that they show.

use std::ops::Range;

use tracescape_analysis::filter::Scope;
use tracescape_core::{Nanos, TrackId};

use super::{ViewMut, ViewRef};
use crate::camera::Moment;
use crate::selection::Selection;

/// The playhead crosses the view in this long.
pub(super) const SWEEP_SECONDS: f64 = 10.0;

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

impl ViewRef<'_> {
    pub fn scope(self) -> Scope {
        let (time, tracks) = match &self.selected.focus {
            Focus::All => (0..Nanos::MAX, None),
            Focus::InView => (self.rig.time(), None),
            Focus::Part { time, track } => (time.clone(), track.map(|track| [track].into())),
        };
        let tracks = tracks.unwrap_or_else(|| self.rig.layout.tracks.clone());
        Scope::new(&self.rig.trace, tracks, self.search.filter.clone()).within(time)
    }

    /// Where it was put, or else at the selection, or in the middle of the view.
    pub fn playhead(self) -> Nanos {
        let selected = self.selection().map(|selection| selection.time(&self.rig.trace));
        let middle = selected.map(|time| time.start.midpoint(time.end));
        let placed = self.playback.playhead.map(|moment| moment.nanos).or(middle);
        placed.unwrap_or(self.rig.target.centre.nanos).clamp(0, self.rig.trace.duration())
    }
}

impl ViewMut<'_> {
    /// A slice's track counts only for a run on its own: another run has other tracks.
    pub(super) fn analyse(&mut self, extent: Extent) {
        self.selected.focus = match (extent, self.read().selection()) {
            (Extent::All, _) => Focus::All,
            (Extent::InView, _) => Focus::InView,
            (Extent::Selection, None) => return,
            (Extent::Selection, Some(selection)) => Focus::Part {
                time: selection.time(&self.rig.trace),
                track: self.read().selected_slice().filter(|_| self.rig.reach == 0).map(|id| id.track),
            },
        };
    }

    /// A range becomes what is analysed, until nothing is selected.
    pub(super) fn focus_on(&mut self, selection: Option<&Selection>) {
        match (selection, &self.selected.focus) {
            (Some(Selection::Range(time)), _) => {
                self.selected.focus = Focus::Part { time: time.clone(), track: None }
            }
            (None, Focus::Part { .. }) => self.selected.focus = Focus::All,
            _ => {}
        }
    }

    pub(super) fn toggle_sweep(&mut self) {
        (self.playback.sweeps, self.playback.until) = (!self.playback.sweeps, None);
        let shown = self.rig.time();
        let shown = shown.start.max(0)..shown.end.min(self.rig.trace.duration());
        if !self.playback.playhead.is_some_and(|moment| shown.contains(&moment.nanos)) {
            self.playback.playhead = Some(Moment::at(shown.start));
        }
    }

    /// The view turns a page when the playhead leaves it.
    pub(super) fn sweep_on(&mut self, seconds: f64) {
        let Some(playhead) =
            self.playback.playhead.filter(|_| self.playback.sweeps && !self.rig.awaits_relief)
        else {
            return;
        };
        let playhead = playhead.plus(self.rig.target.span * seconds / SWEEP_SECONDS);
        self.playback.sweeps =
            playhead.nanos < self.playback.until.unwrap_or(Nanos::MAX).min(self.rig.trace.duration());
        if self.playback.sweeps && playhead.nanos > self.rig.time().end {
            self.rig.target.centre = playhead.plus(0.45 * self.rig.target.span);
            self.rig.constrain();
        }
        self.playback.playhead = Some(playhead);
        self.revision.advance();
    }
}
