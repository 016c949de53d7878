//! Keeps the view of one run in step with that of another.

use tracescape_trace::Nanos;

use super::Viewer;
use super::focus::Focus;
use super::layout::Arrangement;

impl Viewer {
    /// Takes on the leader's search, colours, aggregation and focus. Tracks are each run's own.
    pub fn look_like(&mut self, leader: &Self, offset: Nanos) {
        let (own, theirs) = (&self.search, &leader.search);
        if (&own.text, &own.spotlight) != (&theirs.text, &theirs.spotlight) {
            self.search = theirs.of(&self.trace);
        }
        (self.search.hides, self.colouring) = (leader.search.hides, leader.colouring);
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
