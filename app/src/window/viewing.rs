//! The open trace: carries out the view's actions, and moves the camera on.

use std::time::Instant;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use bevy_egui::egui::Pos2;

use super::Step;
use super::following::Live;
use super::notices::Notices;
use super::preferences::Preferences;
use crate::actions::Action;
use crate::scene::census::Census;
use crate::scene::selection::Selection;
use crate::scene::{Document, Painted, ScenePainter, Viewer};

/// A longer frame is a stall, and the camera does not leap over it.
const LONGEST_FRAME: f64 = 0.3;
const FIRST_FRAME: f64 = 1.0 / 60.0;

pub struct Open {
    pub document: Document,
    pub viewer: Viewer,
    /// What the last picture showed.
    pub painted: Option<Painted>,
    /// In the picture's own points.
    pub pointer: Option<Pos2>,
    /// Set while the file is still being written.
    pub live: Option<Live>,
    censuses: Vec<(Selection, Census)>,
}

impl Open {
    pub fn forget_censuses(&mut self) {
        self.censuses.clear();
    }

    /// Remembers the last two: the selection's, and the one under the pointer.
    pub fn census(&mut self, painter: &ScenePainter, selection: &Selection) -> &Census {
        let entry = match self.censuses.iter().position(|(known, _)| known == selection) {
            Some(index) => self.censuses.remove(index),
            None => {
                let bin = if let Selection::Cell(cell) = selection {
                    painter.read_cell(&self.document, cell)
                } else {
                    None
                };
                (
                    selection.clone(),
                    Census::of(&self.document.trace, selection, self.viewer.shown_tracks(), bin),
                )
            }
        };
        self.censuses.truncate(1);
        self.censuses.insert(0, entry);
        &self.censuses[0].1
    }
}

#[derive(Resource, Default)]
pub struct OpenTrace(pub Option<Open>);

impl OpenTrace {
    pub fn replace(&mut self, next: Option<(Document, Viewer)>) {
        let next = next.map(|(document, viewer)| Open {
            document,
            viewer,
            painted: None,
            pointer: None,
            live: None,
            censuses: Vec::new(),
        });
        // Freeing a huge trace takes long enough to be felt.
        if let Some(old) = std::mem::replace(&mut self.0, next) {
            std::thread::spawn(move || drop(old));
        }
    }
}

/// How long this frame counts as, for whatever moves.
#[derive(Resource)]
pub struct Pace {
    pub seconds: f64,
    last_frame: Instant,
    was_moving: bool,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<OpenTrace>()
        .insert_resource(Pace { seconds: FIRST_FRAME, last_frame: Instant::now(), was_moving: false })
        .add_systems(First, measure_pace)
        .add_systems(Last, (act, advance).chain().in_set(Step::Act));
}

/// The time that the window slept is no part of a move that starts now.
fn measure_pace(mut pace: ResMut<Pace>) {
    let elapsed = std::mem::replace(&mut pace.last_frame, Instant::now()).elapsed().as_secs_f64();
    pace.seconds = elapsed.min(if pace.was_moving { LONGEST_FRAME } else { FIRST_FRAME });
}

fn act(
    mut actions: MessageReader<Action>,
    mut open: ResMut<OpenTrace>,
    mut notices: ResMut<Notices>,
    mut exit: MessageWriter<AppExit>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    for action in actions.read() {
        // The panels of this frame were drawn before the action.
        redraw.write(RequestRedraw);
        match (action, &mut open.0) {
            (Action::View(action), Some(open)) => {
                let tracks = open.viewer.shown_tracks();
                open.viewer.apply(action.clone());
                open.censuses.retain(|_| tracks == open.viewer.shown_tracks());
            }
            (Action::Close, _) => open.replace(None),
            (Action::Notify(title, text), _) => notices.post(title, text),
            (Action::Quit, _) => drop(exit.write(AppExit::Success)),
            _ => {}
        }
    }
}

fn advance(mut open: ResMut<OpenTrace>, mut pace: ResMut<Pace>, mut preferences: ResMut<Preferences>) {
    pace.was_moving = open.0.as_ref().is_some_and(|open| !open.viewer.is_still());
    if let Some(Open { viewer, .. }) = &mut open.0 {
        viewer.advance(pace.seconds);
        viewer.look = preferences.settings.look;
        preferences.settings.open_in_3d = viewer.target.is_3d();
    }
}
