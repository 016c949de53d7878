//! Keeps the view of one run in step with that of another.

use std::ops::Range;

use tracescape_trace::Nanos;

use super::Viewer;
use super::camera::{Camera, Moment};
use super::focus::Focus;
use super::layout::Arrangement;

/// Of the selection's length.
const MAX_IN_VIEW: f64 = 300.0;

impl Viewer {
    /// Takes on the leader's search, colours, aggregation and focus. Tracks are each run's own.
    pub fn look_like(&mut self, leader: &Self, offset: Nanos) {
        self.search_like(leader);
        self.colouring = leader.colouring;
        (self.time_level, self.shows_flows) = (leader.time_level, leader.shows_flows);
        let Arrangement { grouping, stack, sorting, .. } = leader.layout.arrangement;
        self.arrange(Arrangement { grouping, stack, sorting, ..self.layout.arrangement.clone() });
        self.focus = match &leader.focus {
            Focus::Part { time, .. } => Focus::Part {
                time: time.start.saturating_add(offset)..time.end.saturating_add(offset),
                track: None,
            },
            other => other.clone(),
        };
        self.revision += 1;
    }

    pub fn search_like(&mut self, leader: &Self) {
        let (own, theirs) = (&self.search, &leader.search);
        if (&own.text, &own.spotlight) != (&theirs.text, &theirs.spotlight) {
            self.search = theirs.of(&self.trace);
        }
        self.search.hides = theirs.hides;
        self.revision += 1;
    }

    /// From the same side as a view of another kind of time, onto this `time` of its own, or all of it.
    pub fn face_like(&mut self, other: &Self, time: Option<Range<Nanos>>) {
        match time {
            Some(time) => self.show_time(time),
            None => self.catch_up(true),
        }
        let Camera { solidity, yaw, pitch, .. } = other.target;
        self.target = Camera { solidity, yaw, pitch, ..self.target };
        self.refit(|_| ());
        if let Some(selection) = self.selection().cloned() {
            self.reveal_row_of(&selection);
            self.constrain();
        }
        self.arrive();
        self.revision += 1;
    }

    /// Keeps the zoom, unless the selection would be too small to see.
    pub fn show_selection(&mut self) {
        let Some(selection) = self.selection().cloned() else { return };
        let (time, shown) = (selection.time(&self.trace), self.projection(&self.target).time());
        self.jump(|viewer| {
            let span = viewer.target.span.min((time.end - time.start).max(1) as f64 * MAX_IN_VIEW);
            if span < viewer.target.span || !shown.contains(&time.start) || !shown.contains(&time.end) {
                (viewer.target.centre, viewer.target.span) =
                    (Moment::at(time.start.midpoint(time.end)), span);
            }
            viewer.reveal_row_of(&selection);
            viewer.constrain();
        });
    }

    /// `offset` later in time. What the leader has fitted to its room is fitted here too.
    pub fn stand_like(&mut self, leader: &Self, offset: Nanos) {
        (self.target, self.is_framed) = (leader.target, leader.is_framed);
        self.target.centre.nanos = leader.target.centre.nanos.saturating_add(offset);
        if leader.rows_are_fitted() {
            self.target.row_points = 0.0;
        }
        self.refit(|_| ());
    }

    /// So that two runs have one scale, the view reaches as far as the longer one.
    pub fn reach_to(&mut self, duration: Nanos) {
        if self.reach != duration {
            let showed_all = self.shows_whole_run();
            self.reach = duration;
            if showed_all {
                self.catch_up(true);
            }
            self.constrain();
        }
    }
}
