//! The window sleeps until something happens. This is how other threads wake it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bevy::prelude::*;
use bevy::winit::{EventLoopProxy, EventLoopProxyWrapper, UpdateMode, WinitSettings, WinitUserEvent};

use super::Step;
use crate::actions::Action;
use crate::scene::job::PROGRESS_PAUSE;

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
            std::thread::spawn(move || {
                std::thread::sleep(PROGRESS_PAUSE);
                waker.is_due.store(false, Relaxed);
                waker.wake();
            });
        }
    }

    pub fn send(&self, action: Action) {
        let _ = self.actions.send(action);
        self.wake();
    }
}

#[derive(Resource)]
struct Inbox(Mutex<Receiver<Action>>);

pub fn plugin(app: &mut App) {
    let asleep = UpdateMode::reactive_low_power(Duration::from_hours(24 * 365));
    let (actions, inbox) = mpsc::channel();
    let proxy = EventLoopProxy::clone(app.world().resource::<EventLoopProxyWrapper>());
    app.insert_resource(WinitSettings { focused_mode: asleep, unfocused_mode: asleep })
        .insert_resource(Waker { proxy, actions, is_due: Arc::default() })
        .insert_resource(Inbox(Mutex::new(inbox)))
        .add_systems(Last, deliver.before(Step::Follow));
}

fn deliver(inbox: Res<Inbox>, mut actions: MessageWriter<Action>) {
    if let Ok(inbox) = inbox.0.lock() {
        actions.write_batch(inbox.try_iter());
    }
}
