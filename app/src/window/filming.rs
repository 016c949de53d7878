//! Saves the scene as a picture, or its tour or playback as an animation. A copy of the view is
//! drawn on a thread, so the window's goes on as it was.

use bevy::prelude::*;
use tracescape_formats::Opener;
use tracescape_scene::film::{Film, Scene};
use tracescape_scene::projection::Room;
use tracescape_scene::styled::Styled;
use tracescape_shaders::Gpu;
use tracescape_ui::actions::{Action, Pane, Saved};
use tracescape_ui::logical_time::LogicalTime;

use super::entities::Runs;
use super::parts::{Global, Sent, Step};
use super::wake::Waker;

/// Of an animation, in points.
const WIDEST: f32 = 960.0;
const NO_FINDINGS: &str = "A tour goes through the findings, and this run has none.";

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (tour, save).in_set(Step::Act));
}

/// A tour that is asked for before the findings are there starts when they are.
fn tour(mut actions: MessageReader<Sent>, mut runs: Runs, waker: Res<Waker>, mut is_wanted: Local<bool>) {
    for Sent(action) in actions.read() {
        *is_wanted = *action == Action::Tour
            || *is_wanted && !matches!(action, Action::Open(_) | Action::Close | Action::View(_));
    }
    let Some(run) = runs.get(Pane::First).filter(|_| *is_wanted) else { return };
    if let Some(sights) = run.insights.sights(run.document) {
        *is_wanted = false;
        waker.send(if sights.is_empty() {
            Action::Notify("No tour", NO_FINDINGS.to_owned())
        } else {
            Action::tour(sights)
        });
    }
}

fn save(
    mut actions: MessageReader<Sent>,
    mut runs: Runs,
    (gpu, opener): (Res<Global<Gpu>>, Res<Global<Opener>>),
    logical: Res<Global<LogicalTime>>,
    waker: Res<Waker>,
) {
    for Sent(action) in actions.read() {
        let &Action::Save(saved) = action else { continue };
        let Some(run) =
            runs.get(if logical.is_on && saved != Saved::Tour { Pane::Logical } else { Pane::First })
        else {
            continue;
        };
        let (title, name, film) = match (saved, run.insights.sights(run.document)) {
            (Saved::Picture, _) => ("Save the picture", "scene.png", Film::Still),
            (Saved::Playback, _) => ("Save the playback", "playback.png", Film::Playback),
            (Saved::Tour, Some(sights)) if !sights.is_empty() => {
                ("Save the tour", "tour.png", Film::Tour(sights))
            }
            (Saved::Tour, sights) => {
                let why =
                    if sights.is_some() { NO_FINDINGS } else { "The findings are still being worked out." };
                waker.send(Action::Notify("No tour", why.to_owned()));
                continue;
            }
        };
        let (document, mut view) = (run.document.clone(), run.view.read().copy());
        if film != Film::Still {
            let size = view.rig.screen().rect().size();
            let size = size * (WIDEST / size.x).min(1.0);
            view.rig.resize(Room {
                pixels: [size.x, size.y].map(|side| (side as u32).max(1)),
                pixels_per_point: 1.0,
            });
        }
        let (gpu, memory) = (gpu.0.clone(), opener.gpu_memory());
        waker.send(Action::export(title, name, move |path, progress| {
            let styled = Styled::new(&gpu, &document.trace, view.style.look, progress)?;
            let mut scene = Scene { document: document.clone(), styled, view: view.read().copy() };
            scene.save((&gpu, memory), film.clone(), path, progress).map(drop)
        }));
    }
}
