//! Works out how busy the tracks of a large trace are, where its file does not say. Until then the
//! scene says nothing of it.

use std::sync::Arc;
use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_trace::analysis::Busy;

use super::Step;
use super::comparing::SecondRun;
use super::viewing::OpenTrace;
use super::wake::Waker;

pub fn plugin(app: &mut App) {
    app.add_systems(Last, measure.after(Step::Act).before(Step::Paint));
}

fn measure(
    (mut first, mut second): (ResMut<OpenTrace>, ResMut<SecondRun>),
    waker: Res<Waker>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    for open in first.0.iter_mut().chain(second.scene.as_mut().map(|(open, _)| open)) {
        // The picture comes first.
        if open.document.overview.busy.is_some()
            || open.document.is_preview
            || open.is_followed()
            || open.painted.is_none()
        {
            continue;
        }
        let trace = open.document.trace.clone();
        let duration = trace.duration();
        // A part that cannot be read is among the trace's faults, which the user is told of.
        let work = move |progress: &_| Busy::of(&trace, progress).ok().cloned().map(Arc::new);
        if !open.busy.ask(&duration, Duration::ZERO, work) {
            waker.wake_soon();
        } else if let Some((_, Some(busy))) = open.busy.latest() {
            open.document.overview.busy = Some(busy.clone());
            open.viewer.sort_again();
            redraw.write(RequestRedraw);
        }
    }
}
