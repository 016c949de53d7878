//! Works out a skeleton trace's explanation in the background, once the trace is whole.

use std::time::Duration;

use bevy::prelude::*;
use bevy::window::RequestRedraw;

use super::Step;
use super::viewing::OpenTrace;
use super::wake::Waker;
use crate::scene::explanation::{Explanation, MOST_CALLS};

pub fn plugin(app: &mut App) {
    app.add_systems(Last, explain.in_set(Step::Follow));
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
