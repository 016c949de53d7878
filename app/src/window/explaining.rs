//! Works out a trace's findings and its dataflow in the background, and carries out what is asked of them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_trace::workbench::{self, Scope};

use super::Step;
use super::picture::Easel;
use super::viewing::{Open, OpenTrace};
use super::wake::Waker;
use crate::actions::{Action, Export};
use crate::graph::{self, Diagram};
use crate::scene::diagnosis::{MOST_SLICES, Trail};
use crate::scene::explanation::{Analysis, Explanation, MOST_CALLS};

/// The only one that source files are read from.
#[derive(Resource)]
pub struct SourceFolder(pub Option<PathBuf>);

pub fn plugin(app: &mut App) {
    app.add_systems(
        Last,
        (explain.in_set(Step::Follow), (act, diagnose, mark_trail).chain().in_set(Step::Act)),
    );
}

impl Open {
    /// While the view follows a growing trace, each state would be outdated before it was explained.
    pub fn is_followed(&self) -> bool {
        self.live.is_some() && self.viewer.follows
    }

    /// A dataflow's findings come with its explanation, which takes longer than the rest would.
    pub fn is_diagnosed_unasked(&self) -> bool {
        self.document.overview.summary.slices <= MOST_SLICES || self.expects_dataflow()
    }

    fn expects_dataflow(&self) -> bool {
        (1..=MOST_CALLS).contains(&self.document.overview.calls)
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

fn diagnose(
    mut open: ResMut<OpenTrace>,
    easel: Res<Easel>,
    waker: Res<Waker>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let Some(open) = &mut open.0 else { return };
    let (trace, is_explained) = (open.document.trace.clone(), |at: i64| at == open.document.trace.duration());
    let explanation = open.explanation.latest().filter(|(at, _)| is_explained(*at));
    if open.document.is_preview
        || open.is_followed()
        || !open.is_diagnosed_unasked()
        || open.expects_dataflow() && explanation.is_none()
        || open.findings.latest().is_some_and(|(at, _)| is_explained(*at))
    {
        return;
    }
    // The picture comes first.
    if open.painted.is_none() || !easel.is_settled {
        return waker.wake_soon();
    }
    let (duration, of_dataflow) =
        (trace.duration(), open.explained().map(|known| known.findings.findings.clone()));
    let work = move |progress: &_| {
        workbench::findings(&Scope::whole(trace), of_dataflow.unwrap_or_default(), progress)
            .map_err(|error| error.to_string())
    };
    if open.findings.ask(&duration, Duration::ZERO, work) {
        redraw.write(RequestRedraw);
    } else {
        waker.wake_soon();
    }
}

/// The marks follow the shared scope, as the Findings panel does.
fn mark_trail(mut open: ResMut<OpenTrace>, waker: Res<Waker>, mut redraw: MessageWriter<RequestRedraw>) {
    let Some(open) = open.0.as_mut().filter(|open| open.marks_trail && open.viewer.dataflow.is_none()) else {
        return;
    };
    let (scope, trail) = (open.viewer.scope(), &mut open.panels.findings.trail);
    let question = (scope.clone(), false);
    trail.cancel_unless(|running| {
        *running == question || running.0.trace.duration() != scope.trace.duration()
    });
    let work = move |progress: &_| Trail::of(&scope, None, progress).map_err(|error| error.to_string());
    if !trail.ask(&question, Duration::ZERO, work) {
        return waker.wake_soon();
    }
    match trail.latest().map(|(_, trail)| trail) {
        Some(Ok(Trail { marks, .. }))
            if !open.viewer.marks.as_ref().is_some_and(|shown| Arc::ptr_eq(shown, marks)) =>
        {
            open.viewer.marks = Some(marks.clone());
            open.viewer.revision += 1;
            redraw.write(RequestRedraw);
        }
        Some(Err(error)) => {
            open.marks_trail = false;
            waker.send(Action::Notify("Cannot mark the critical path", error.clone()));
        }
        _ => {}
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
                waker.send(Action::Export(Export::new("Export as .svg or .dot", "graph.svg", move |path| {
                    Ok(graph::save(path, &outline, &Diagram::new(&outline, &shown), colouring, look)?)
                })));
            }
            _ => {}
        }
    }
}
