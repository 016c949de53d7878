//! Works out a trace's dataflow in the background, and carries out what is asked of it.

use std::path::PathBuf;
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;

use super::Step;
use super::viewing::{Open, OpenTrace};
use super::wake::Waker;
use crate::actions::Action;
use crate::graph::{self, Diagram};
use crate::scene::diagnosis::MAX_SLICES;
use crate::scene::explanation::{Analysis, Explanation, MAX_CALLS};

/// The one that the user chose for source files.
#[derive(Resource)]
pub struct SourceFolder(pub Option<PathBuf>);

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (explain.in_set(Step::Follow), act.in_set(Step::Act)));
}

impl Open {
    /// While the view follows a growing trace, each state would be outdated before it was explained.
    pub fn is_followed(&self) -> bool {
        self.live.is_some() && self.viewer.follows
    }

    /// A dataflow's findings come with its explanation, which takes longer than the rest would.
    pub fn is_diagnosed_unasked(&self) -> bool {
        self.document.overview.summary.slices <= MAX_SLICES || self.expects_dataflow()
    }

    pub(super) fn expects_dataflow(&self) -> bool {
        (1..=MAX_CALLS).contains(&self.document.overview.calls)
    }
}

fn explain(mut open: ResMut<OpenTrace>, waker: Res<Waker>, mut redraw: MessageWriter<RequestRedraw>) {
    let Some(open) =
        open.0.as_mut().filter(|open| !open.document.is_preview && open.viewer.dataflow.is_none())
    else {
        return;
    };
    let trace = open.document.trace.clone();
    if !open.expects_dataflow() || open.is_followed() {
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
        if *action == Action::Mark(Analysis::CriticalPath) && !open.expects_dataflow() {
            (open.marks_trail, open.viewer.marks) = (!open.marks_trail, None);
            open.viewer.revision += 1;
        }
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
                waker.send(Action::export("Export as .svg or .dot", "graph.svg", move |path| {
                    Ok(graph::save(path, &outline, &Diagram::new(&outline, &shown), colouring, look)?)
                }));
            }
            _ => {}
        }
    }
}
