//! Works out a skeleton trace's explanation in the background, and carries out what is asked of it.

use std::path::PathBuf;
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;

use super::Step;
use super::viewing::OpenTrace;
use super::wake::Waker;
use crate::actions::{Action, Export};
use crate::graph::{self, Diagram};
use crate::scene::explanation::{Explanation, MOST_CALLS};

/// The only one that source files are read from.
#[derive(Resource)]
pub struct SourceFolder(pub Option<PathBuf>);

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (explain.in_set(Step::Follow), act.in_set(Step::Act)));
}

fn explain(mut open: ResMut<OpenTrace>, waker: Res<Waker>, mut redraw: MessageWriter<RequestRedraw>) {
    let Some(open) =
        open.0.as_mut().filter(|open| !open.document.is_preview && open.viewer.dataflow.is_none())
    else {
        return;
    };
    let (trace, calls) = (open.document.trace.clone(), open.document.overview.calls);
    // While the view follows a growing trace, each state would be outdated before it was explained.
    if !(1..=MOST_CALLS).contains(&calls) || open.live.is_some() && open.viewer.follows {
        return;
    }
    let duration = trace.duration();
    let work = move |progress: &_| Explanation::of(&trace, progress).map_err(|error| error.to_string());
    if !open.explanation.ask(&duration, Duration::ZERO, work) {
        waker.wake_soon();
    } else if let Some((_, Ok(explanation))) = open.explanation.latest() {
        open.viewer.dataflow = Some(explanation.dataflow.clone());
        open.viewer.select(open.viewer.selection().cloned());
        redraw.write(RequestRedraw);
    }
}

fn act(
    mut actions: MessageReader<Action>,
    mut open: ResMut<OpenTrace>,
    mut folder: ResMut<SourceFolder>,
    waker: Res<Waker>,
) {
    for action in actions.read() {
        if let Action::UseSources(chosen) = action {
            folder.0 = Some(chosen.clone());
        }
        let Some(open) = &mut open.0 else { continue };
        let Some((_, Ok(explanation))) = open.explanation.latest() else { continue };
        match action {
            &Action::Mark(analysis) => {
                let was_marked = open.viewer.is_marking(analysis);
                open.viewer.marks =
                    explanation.marks.iter().find(|marks| marks.analysis == analysis && !was_marked).cloned();
                open.viewer.revision += 1;
            }
            Action::ExportGraph => {
                let (outline, shown) =
                    (explanation.outline.clone(), open.panels.graph.shown(&explanation.outline));
                let (colouring, look) = (open.panels.graph.colouring, open.viewer.look);
                waker.send(Action::Export(Export::new("Export as .svg or .dot", "graph.svg", move |path| {
                    Ok(graph::save(path, &outline, &Diagram::new(&outline, &shown), colouring, look)?)
                })));
            }
            _ => {}
        }
    }
}
