//! Keeps the view of one run in step with that of another.

use std::ops::Range;
use std::sync::Arc;

use tracescape_core::states::Extent;
use tracescape_core::{Nanos, Trace};

use super::focus::Focus;
use super::rig::Rig;
use super::{ViewMut, ViewRef};
use crate::arrangement::Arrangement;
use crate::camera::{Camera, Moment};

/// Of the selection's length.
const MAX_IN_VIEW: f64 = 300.0;

impl ViewMut<'_> {
    /// Takes on the leader's search, colours, aggregation and focus. Tracks are each run's own.
    pub fn look_like(&mut self, leader: ViewRef, offset: Nanos) {
        self.search_like(leader);
        (self.style.colouring, self.style.height) = (leader.style.colouring, leader.style.height);
        self.playback.playhead = leader.playback.playhead.map(|at| at.plus(offset as f64));
        (self.style.time_level, self.style.shows_flows) = (leader.style.time_level, leader.style.shows_flows);
        let Arrangement { grouping, stack, sorting, .. } = leader.rig.layout.arrangement;
        self.arrange(Arrangement { grouping, stack, sorting, ..self.rig.layout.arrangement.clone() });
        self.selected.focus = match &leader.selected.focus {
            Focus::Part { time, .. } => Focus::Part {
                time: time.start.saturating_add(offset)..time.end.saturating_add(offset),
                track: None,
            },
            other => other.clone(),
        };
        self.revision.advance();
    }

    pub fn compare_with(&mut self, second: Option<&Arc<Trace>>) {
        if self.marking.second.as_ref().map(Arc::as_ptr) != second.map(Arc::as_ptr) {
            self.marking.second = second.cloned();
            self.revision.advance();
        }
    }

    pub fn search_like(&mut self, leader: ViewRef) {
        let (own, theirs) = (&self.search, &leader.search);
        if (&own.text, &own.spotlight) != (&theirs.text, &theirs.spotlight) {
            *self.search = theirs.of(&self.rig.trace);
        }
        self.search.hides = theirs.hides;
        self.revision.advance();
    }

    /// From the same side as a view of another kind of time, onto this `time` of its own, or all of it.
    pub fn face_like(&mut self, other: ViewRef, time: Option<Range<Nanos>>) {
        match time {
            Some(time) => self.rig.show_time(time),
            None => self.rig.catch_up(true),
        }
        let Camera { solidity, yaw, pitch, .. } = other.rig.target;
        self.rig.target = Camera { solidity, yaw, pitch, ..self.rig.target };
        self.rig.refit(|_| ());
        if let Some(selection) = self.read().selection().cloned() {
            self.rig.reveal_row_of(&selection);
            self.rig.constrain();
        }
        self.arrive();
        self.revision.advance();
    }

    /// Keeps the zoom, unless the selection would be too small to see.
    pub fn show_selection(&mut self) {
        let Some(selection) = self.read().selection().cloned() else { return };
        let (time, shown) = (selection.time(&self.rig.trace), self.rig.time());
        self.jump(|rig| {
            let span = rig.target.span.min((time.end - time.start).max(1) as f64 * MAX_IN_VIEW);
            if span < rig.target.span || !shown.contains(&time.start) || !shown.contains(&time.end) {
                (rig.target.centre, rig.target.span) = (Moment::at(time.start.midpoint(time.end)), span);
            }
            rig.reveal_row_of(&selection);
            rig.constrain();
        });
    }
}

impl Rig {
    /// `offset` later in time. What the leader has fitted to its room is fitted here too.
    pub fn stand_like(&mut self, leader: &Self, offset: Nanos) {
        (self.target, self.is_framed) =
            (Camera { relief: self.target.relief, ..leader.target }, leader.is_framed);
        self.target.centre.nanos = leader.target.centre.nanos.saturating_add(offset);
        if leader.rows_are_fitted() {
            self.target.row_points = 0.0;
        }
        self.refit(|_| ());
    }

    /// So that two runs have one scale, the view reaches as far as the longer one.
    pub fn reach_to(&mut self, duration: Nanos) {
        if self.reach != duration {
            let work = &Extent::of(&self.trace).work;
            let showed_all = self.shows_whole_run()
                || self.reach == 0 && self.target.span >= (work.end - work.start) as f64;
            self.reach = duration;
            if showed_all {
                self.catch_up(true);
            }
            self.constrain();
        }
    }
}
