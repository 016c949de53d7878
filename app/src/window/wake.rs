//! The window sleeps until something happens. This is how other threads wake it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bevy::prelude::*;
use bevy::winit::{EventLoopProxy, EventLoopProxyWrapper, UpdateMode, WinitSettings, WinitUserEvent};
use tracescape_common::job::{self, Activity, Job, PROGRESS_PAUSE};
use tracescape_ui::actions::Action;

use super::parts::{Sent, Step};

#[derive(Resource, Clone)]
pub struct Waker {
    proxy: EventLoopProxy<WinitUserEvent>,
    actions: Sender<Action>,
    is_due: Arc<AtomicBool>,
}

impl Waker {
    // Either send fails only once the window has closed.
    pub fn wake(&self) {
        let _ = self.proxy.send_event(WinitUserEvent::WakeUp);
    }

    /// For showing progress.
    pub fn wake_soon(&self) {
        if !self.is_due.swap(true, Relaxed) {
            let waker = self.clone();
            Job::unawaited(move |_| {
                std::thread::sleep(PROGRESS_PAUSE);
                waker.is_due.store(false, Relaxed);
                waker.wake();
                Ok(())
            });
        }
    }

    pub fn send(&self, action: Action) {
        let _ = self.actions.send(action);
        self.wake();
    }
}

/// How the jobs stood when the frame before this one began, and when this one did.
#[derive(Resource, Default)]
pub struct JobWatch([Activity; 2]);

impl JobWatch {
    /// A job's result is taken in one frame, and drawn in the next.
    fn has_news(&self) -> bool {
        self.0[0] != Activity::now()
    }

    pub fn is_at_rest(&self) -> bool {
        !self.has_news() && self.0[0].is_idle()
    }
}

#[derive(Resource)]
struct Inbox(Mutex<Receiver<Action>>);

pub fn plugin(app: &mut App) {
    let asleep = UpdateMode::reactive_low_power(Duration::from_hours(24 * 365));
    let (actions, inbox) = mpsc::channel();
    let proxy = EventLoopProxy::clone(app.world().resource::<EventLoopProxyWrapper>());
    let waker = Waker { proxy, actions, is_due: Arc::default() };
    let listener = waker.clone();
    job::listen(move |panic| match panic {
        Some(cause) => listener.send(Action::Notify("A background job failed", cause.to_owned())),
        None => listener.wake(),
    });
    app.init_resource::<JobWatch>()
        .insert_resource(WinitSettings { focused_mode: asleep, unfocused_mode: asleep })
        .insert_resource(waker)
        .insert_resource(Inbox(Mutex::new(inbox)))
        .add_systems(First, |mut watch: ResMut<JobWatch>| watch.0 = [watch.0[1], Activity::now()])
        .add_systems(Last, (deliver.before(Step::Rewrite), await_jobs.in_set(Step::Report)));
}

fn await_jobs(watch: Res<JobWatch>, waker: Res<Waker>) {
    if watch.has_news() {
        waker.wake()
    } else if !watch.is_at_rest() {
        waker.wake_soon()
    }
}

fn deliver(inbox: Res<Inbox>, mut actions: MessageWriter<Sent>) {
    if let Ok(inbox) = inbox.0.lock() {
        actions.write_batch(inbox.try_iter().map(Sent));
    }
}
