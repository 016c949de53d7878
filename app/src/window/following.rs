//! Keeps up with a `.tscape` file that is still being written. A thread reads what is new, and
//! the main thread takes on each state that it hands over.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy::prelude::*;
use tracescape_shaders::Source;
use tracescape_trace::{Follower, Growth, Progress, Trace};

use super::Step;
use super::picture::Viewport;
use super::viewing::OpenTrace;
use super::wake::Waker;
use crate::actions::Action;
use crate::scene::Overview;

/// The overview reads every slice, so it may take only this share of the time.
const OVERVIEW_SHARE: f64 = 0.15;

struct Update {
    source: Source,
    /// False when a track or an earlier start has come, and no tile or id holds any longer.
    appends: bool,
    overview: Option<Overview>,
    is_last: bool,
}

/// Dropping it ends the thread.
pub struct Live {
    changes: SyncSender<()>,
    updates: Mutex<Receiver<Update>>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (start, pass_on_changes).chain().in_set(Step::Follow))
        .add_systems(Last, take_update.in_set(Step::Act).after(super::viewing::act));
}

fn start(mut open: ResMut<OpenTrace>, waker: Res<Waker>) {
    let Some(open) = &mut open.0 else { return };
    let Some(follower) = open.document.follower.take() else { return };
    let ((changes, changed), (updated, updates)) = (mpsc::sync_channel(1), mpsc::sync_channel(1));
    let reader = Reader {
        follower,
        trace: open.document.trace.clone(),
        waker: waker.clone(),
        overview_due: Instant::now(),
    };
    std::thread::spawn(move || reader.run(&changed, &updated));
    // It may have grown since it was opened.
    let _ = changes.try_send(());
    open.live = Some(Live { changes, updates: Mutex::new(updates) });
    // After a reload, a view that was zoomed in on something stays there.
    open.viewer.set_following(open.viewer.follows || open.viewer.shows_whole_run());
}

fn pass_on_changes(mut actions: MessageMutator<Action>, open: Res<OpenTrace>) {
    for action in actions.read().filter(|action| **action == Action::FileChanged) {
        match open.0.as_ref().and_then(|open| open.live.as_ref()).map(|live| live.changes.try_send(())) {
            Some(Ok(()) | Err(mpsc::TrySendError::Full(()))) => {}
            _ => *action = Action::Reload,
        }
    }
}

fn take_update(mut open: ResMut<OpenTrace>, mut viewport: ResMut<Viewport>) {
    let Some(open) = &mut open.0 else { return };
    let Some(update) = open.live.as_ref().and_then(|live| live.updates.lock().ok()?.try_recv().ok()) else {
        return;
    };
    let document = &mut open.document;
    open.viewer.grow(update.source.trace().clone(), update.appends);
    document.grow(&viewport.gpu, update.source, open.viewer.request(), update.appends);
    if !update.appends {
        open.painted = None;
        viewport.painter.forget_document();
    }
    if let Some(overview) = update.overview {
        document.overview = overview;
    }
    if !update.appends {
        open.forget_answers();
    }
    if update.is_last {
        (open.live, open.viewer.follows) = (None, false);
    }
}

struct Reader {
    follower: Follower,
    trace: Arc<Trace>,
    waker: Waker,
    overview_due: Instant,
}

impl Reader {
    fn run(mut self, changed: &Receiver<()>, updated: &SyncSender<Update>) {
        let mut lacks_overview = false;
        loop {
            // When the file falls quiet, the overview catches up.
            let patience = if lacks_overview {
                self.overview_due.saturating_duration_since(Instant::now())
            } else {
                Duration::MAX
            };
            if changed.recv_timeout(patience) == Err(mpsc::RecvTimeoutError::Disconnected) {
                return;
            }
            let update = match self.follower.read_on(&Progress::default()) {
                Ok(Growth::Unchanged) if !lacks_overview => continue,
                Ok(Growth::Replaced) | Err(_) => return self.waker.send(Action::Reload),
                Ok(growth) => self.update(growth == Growth::Finished),
            };
            let update = match update {
                Ok(update) => update,
                Err(error) => {
                    return self.waker.send(Action::Notify("Cannot follow the file", format!("{error:#}")));
                }
            };
            let is_last = update.is_last;
            lacks_overview = update.overview.is_none();
            let is_taken = updated.send(update).is_ok();
            self.waker.wake();
            if is_last || !is_taken {
                return;
            }
        }
    }

    fn update(&mut self, is_last: bool) -> anyhow::Result<Update> {
        let progress = &Progress::default();
        let trace = Arc::new(self.follower.trace(progress)?);
        let source = Source::new(trace.clone());
        let appends = source.continues(&self.trace);
        self.trace = trace.clone();
        let start = Instant::now();
        let overview = (is_last || !appends || start >= self.overview_due)
            .then(|| Overview::of(&trace, progress))
            .transpose()?;
        if overview.is_some() {
            self.overview_due = start + start.elapsed().div_f64(OVERVIEW_SHARE);
        }
        Ok(Update { source, appends, overview, is_last })
    }
}
