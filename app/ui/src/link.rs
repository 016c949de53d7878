//! Keeps the views of two runs in step.

use tracescape_core::Nanos;
use tracescape_scene::camera::Camera;
use tracescape_scene::view::{Revision, Rig, ViewMut};

use crate::actions::{Action, Pane};

#[derive(Clone, Copy, Default)]
pub struct Link {
    /// The second run was the last of the two to be moved or clicked.
    pub second_leads: bool,
    pub is_unlinked: bool,
    /// How much later the second view is than the first.
    offset: Nanos,
    /// The leader, as it was when the other last followed.
    followed: Option<(bool, Camera, Revision)>,
}

impl Link {
    pub fn act(&mut self, action: &Action, [first, second]: [&Rig; 2]) {
        match action {
            Action::ToggleLink => {
                self.offset = second.target.centre.nanos - first.target.centre.nanos;
                (self.is_unlinked, self.followed) = (!self.is_unlinked, None);
            }
            Action::View(_) | Action::Open(_) | Action::Reload => self.second_leads = false,
            Action::In(Pane::Second, _) => self.second_leads = true,
            _ => {}
        }
    }

    /// Tells whether either has changed.
    pub fn follow<'a>(&mut self, first: &mut ViewMut<'a>, second: &mut ViewMut<'a>) -> bool {
        first.rig.reach_to(second.rig.trace.run_length());
        second.rig.reach_to(first.rig.trace.run_length());
        let (leader, other, offset) = if self.second_leads {
            (second.read(), first, -self.offset)
        } else {
            (first.read(), second, self.offset)
        };
        let state = Some((self.second_leads, leader.rig.target, *leader.revision));
        let is_change = std::mem::replace(&mut self.followed, state) != state;
        if is_change {
            other.look_like(leader, offset);
            if !self.is_unlinked {
                other.rig.stand_like(leader.rig, offset);
            }
        }
        is_change
    }
}
