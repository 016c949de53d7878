//! Watches the line to each remote trace, and tells the user while it is down.

use std::sync::Arc;
use std::time::Duration;

use bevy::prelude::*;
use tracescape_common::job::{Job, News};
use tracescape_common::watcher::PAUSE;
use tracescape_core::line::LineState;
use tracescape_core::remote::far_side;
use tracescape_ui::actions::{Action, Pane};
use tracescape_ui::shell::Shell;

use super::entities::Runs;
use super::parts::{Global, Step};
use super::wake::Waker;

const DROPPED: &str = "Reconnecting";

/// Its news are the line's new states. Its asking is what keeps a dropped link being tried.
#[derive(Component)]
struct Watch(Job<LineState>);

pub fn plugin(app: &mut App) {
    app.add_systems(Last, watch.in_set(Step::Work));
}

fn watch(
    mut runs: Runs,
    watches: Query<&Watch>,
    (mut shell, waker): (ResMut<Global<Shell>>, Res<Waker>),
    mut commands: Commands,
) {
    let mut is_down = false;
    runs.for_each(|run| {
        let Some(remote) = far_side(&run.document.trace) else { return };
        is_down |= matches!(remote.line.state(), LineState::Reconnecting(_));
        let Ok(Watch(job)) = watches.get(run.entity) else {
            let (remote, mut known) = (Arc::downgrade(remote), LineState::Up);
            let job = Job::unawaited(move |reporter| {
                while let Some(state) = remote.upgrade().map(|remote| remote.line.state()) {
                    if std::mem::discriminant(&state) != std::mem::discriminant(&known) {
                        reporter.send(state.clone());
                    }
                    known = state;
                    reporter.pause(PAUSE)?;
                }
                Ok(known)
            });
            commands.entity(run.entity).try_insert(Watch(job));
            return;
        };
        let Some(News::Interim(state)) = job.news(Duration::ZERO) else { return };
        match state {
            LineState::Up => {}
            LineState::Reconnecting(cause) => {
                let words = format!(
                    "{}: {cause}. What is here stays, and the rest follows once the link is back.",
                    remote.host
                );
                shell.notices.post(DROPPED, &words)
            }
            LineState::Changed if run.pane == Pane::First => waker.send(Action::Reload),
            LineState::Changed => waker.send(Action::CompareWith(run.document.origin.clone())),
            LineState::Lost(cause) => shell
                .notices
                .post("Cannot reconnect", &format!("{}: {cause}. Reload to try again.", remote.host)),
        }
    });
    if !is_down && shell.notices.shown.iter().any(|notice| notice.title == DROPPED) {
        shell.notices.shown.retain(|notice| notice.title != DROPPED);
        shell.notices.has_news = true;
    }
}
