//! Carries out the views' actions, and moves their cameras on.

use std::time::Instant;

use bevy::prelude::*;
use tracescape_scene::document::Edition;
use tracescape_scene::view::ViewAction;
use tracescape_ui::actions::{Action, Pane};

use super::entities::{RunMut, Runs};
use super::parts::{Sent, Step};
use super::preferences::Preferences;
use super::wake::Waker;

/// A longer frame is a stall, and the camera does not leap over it.
const LONGEST_FRAME: f64 = 0.3;
const FIRST_FRAME: f64 = 1.0 / 60.0;

/// How long this frame counts as, for whatever moves.
#[derive(Resource)]
pub struct Pace {
    pub seconds: f64,
    last_frame: Instant,
    pub is_moving: bool,
}

pub fn plugin(app: &mut App) {
    app.insert_resource(Pace { seconds: FIRST_FRAME, last_frame: Instant::now(), is_moving: false })
        .add_systems(First, measure_pace)
        .add_systems(Last, (act.in_set(Step::Act), advance.after(Step::Work).before(Step::Paint)));
}

/// The time that the window slept is no part of a move that starts now.
fn measure_pace(mut pace: ResMut<Pace>) {
    let elapsed = std::mem::replace(&mut pace.last_frame, Instant::now()).elapsed().as_secs_f64();
    pace.seconds = elapsed.min(if std::mem::take(&mut pace.is_moving) { LONGEST_FRAME } else { FIRST_FRAME });
}

/// `waiting` is the latest action whose slices are still crossing the line.
fn act(
    mut actions: MessageReader<Sent>,
    mut runs: Runs,
    (mut exit, waker): (MessageWriter<AppExit>, Res<Waker>),
    mut waiting: Local<Option<(Pane, Edition, ViewAction)>>,
) {
    for Sent(action) in actions.read() {
        let (pane, action) = match action {
            Action::View(action) => (Pane::First, action),
            // Logical time has more to do for its own.
            &Action::In(pane, ref action) if pane != Pane::Logical => (pane, action),
            Action::Quit => {
                exit.write(AppExit::Success);
                continue;
            }
            _ => continue,
        };
        let Some(mut run) = runs.get(pane) else { continue };
        if action.reads_slices() {
            *waiting = None;
        }
        if !run.view.try_apply(action) {
            *waiting = Some((pane, run.document.edition, action.clone()));
        }
    }
    waiting.take_if(|(pane, edition, action)| {
        runs.get(*pane).is_none_or(|mut run| run.document.edition != *edition || run.view.try_apply(action))
    });
    if waiting.is_some() {
        waker.wake_soon();
    }
}

fn advance(mut runs: Runs, mut pace: ResMut<Pace>, mut preferences: ResMut<Preferences>) {
    // Every pane has the first run's colours.
    let chosen = preferences.settings.look;
    let look = runs.get(Pane::First).map_or(chosen, |first| first.document.look(chosen));
    runs.for_each(|RunMut { pane, mut view, .. }| {
        pace.is_moving |= !view.read().is_still();
        view.advance(pace.seconds);
        view.style.look = look;
        if pane == Pane::First {
            preferences.settings.open_in_3d = view.rig.target.is_3d();
        }
    });
}
