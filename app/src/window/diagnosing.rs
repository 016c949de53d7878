//! Works out any trace's findings unasked, and marks its critical path where it has no dataflow.

use std::sync::Arc;
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_trace::workbench::{self, Scope};

use super::Step;
use super::picture::Viewport;
use super::viewing::OpenTrace;
use super::wake::Waker;
use crate::actions::Action;
use crate::panels::inquire;
use crate::scene::diagnosis::Trail;

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (diagnose, mark_trail).after(Step::Act).before(Step::Paint));
}

fn diagnose(
    mut open: ResMut<OpenTrace>,
    viewport: Res<Viewport>,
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
    if open.painted.is_none() && !viewport.has_failed || !viewport.is_settled {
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
    if !inquire(trail, (scope, false), |scope, progress| Trail::of(scope, None, progress)) {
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
