//! Moves the selection through a skeleton program: along its dependences, or call by call.

use std::ops::Range;

use super::ViewMut;
use crate::camera::Moment;
use crate::selection::Selection;

/// How long playback stays on each call.
const CALL_SECONDS: f64 = 0.45;
const MAX_CALLS_IN_VIEW: f64 = 300.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Towards {
    /// The last one to finish, which it waited for.
    Producer,
    /// The first one.
    Consumer,
    PreviousCall,
    NextCall,
}

impl ViewMut<'_> {
    /// Keeps the zoom while the call is large enough to see, and fits. False if there is nowhere to go.
    pub(super) fn step(&mut self, towards: Towards) -> bool {
        let (Some(dataflow), from) = (&self.marking.dataflow, self.read().selected_slice()) else {
            return false;
        };
        let dependences =
            from.map(|from| dataflow.dependences_of(&self.rig.trace, from)).unwrap_or_default().into_iter();
        let shown = self.rig.time();
        let next = match towards {
            Towards::Producer => {
                dependences.filter(|flow| Some(flow.to.slice) == from).map(|flow| flow.from.slice).next_back()
            }
            Towards::Consumer => {
                dependences.filter(|flow| Some(flow.from.slice) == from).map(|flow| flow.to.slice).next()
            }
            _ => dataflow.call_beside(from, shown.start, towards == Towards::NextCall),
        };
        let Some(next) = next else { return false };
        self.rig.bring_back(next.track);
        let selection = Selection::Slice(next);
        let Range { start, end } = selection.time(&self.rig.trace);
        let length = (end - start) as f64;
        let is_too_small = length > 1.0 && self.rig.target.span > length * MAX_CALLS_IN_VIEW;
        let is_too_large = length > self.rig.target.span / 2.0;
        if is_too_small {
            self.rig.target.span = length * MAX_CALLS_IN_VIEW / 10.0;
        } else if is_too_large {
            self.rig.target.span = 3.0 * length;
        }
        if is_too_small || is_too_large || !shown.contains(&start) || !shown.contains(&end) {
            self.rig.target.centre = Moment::at(start).plus(self.rig.target.span / 4.0);
        }
        self.rig.reveal_row_of(&selection);
        self.rig.constrain();
        self.rig.follows = false;
        self.select(Some(selection));
        true
    }

    pub(super) fn play_on(&mut self, seconds: f64) {
        if let Some(waited) = self.playback.on_call.map(|waited| waited + seconds) {
            self.playback.on_call = if waited < CALL_SECONDS {
                Some(waited)
            } else {
                self.step(Towards::NextCall).then_some(0.0)
            };
        }
    }
}
