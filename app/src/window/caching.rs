//! Writes a slow import to the cache, in the background.

use std::sync::Arc;
use std::thread::JoinHandle;

use bevy::prelude::*;
use tracescape_trace::{Error, Progress};

use super::Step;
use super::viewing::{Open, OpenTrace};
use super::wake::Waker;
use crate::actions::Action;

#[derive(Resource, Default)]
struct Writers(Vec<(Arc<Progress>, JoinHandle<()>)>);

pub fn plugin(app: &mut App) {
    app.init_resource::<Writers>().add_systems(Last, start.in_set(Step::Report));
}

fn start(mut open: ResMut<OpenTrace>, mut writers: ResMut<Writers>, waker: Res<Waker>) {
    let Some(Open { document, .. }) = &mut open.0 else { return };
    let Some(entry) = document.to_cache.take() else { return };
    let (trace, waker, progress) = (document.trace.clone(), waker.clone(), Arc::<Progress>::default());
    let own_progress = progress.clone();
    let thread = std::thread::spawn(move || match entry.write(&trace, &own_progress) {
        Ok(()) | Err(Error::Cancelled) => {}
        Err(error) => waker.send(Action::Notify("The trace is open, but not cached", error.to_string())),
    });
    writers.0.push((progress, thread));
}

/// A writer that is cancelled removes its half-written file.
impl Drop for Writers {
    fn drop(&mut self) {
        for (progress, thread) in self.0.drain(..) {
            progress.cancel();
            let _ = thread.join();
        }
    }
}
