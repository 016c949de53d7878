//! Keeps up with a `.tscape` file that is still being written. A job reads what is new, and the main
//! thread takes on each state that it hands over.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_common::job::{Job, News};
use tracescape_common::watcher::{self, Stamps, Watcher};
use tracescape_core::{Follower, Growth, Trace};
use tracescape_scene::overview::Overview;
use tracescape_shaders::{Gpu, Source};
use tracescape_ui::actions::{Action, Pane};
use tracescape_ui::panels::Panels;

use super::entities::Runs;
use super::parts::{Global, Part, Step};
use super::wake::Waker;

/// The overview reads every slice, so it may take only this share of the time.
const OVERVIEW_SHARE: f64 = 0.15;

struct Update {
    source: Source,
    /// False when a track or an earlier start has come, and no tile or id holds any longer.
    appends: bool,
    overview: Option<Overview>,
}

/// Its last result is none if the file has been replaced.
#[derive(Component)]
pub struct Live(Job<Option<Update>>);

pub fn plugin(app: &mut App) {
    app.add_systems(Last, take_update.in_set(Step::Load));
}

impl Live {
    pub fn start(mut follower: Follower, mut trace: Arc<Trace>) -> Self {
        Self(Job::unawaited(move |reporter| {
            let (progress, mut overview_due, mut lacks_overview) =
                (&reporter.progress, Instant::now(), false);
            loop {
                reporter.pause(watcher::PAUSE)?;
                let is_last = match follower.read_on(progress) {
                    // When the file falls quiet, the overview catches up.
                    Ok(Growth::Unchanged) if !lacks_overview || Instant::now() < overview_due => continue,
                    Ok(Growth::Replaced) | Err(_) => return Ok(None),
                    Ok(growth) => growth == Growth::Finished,
                };
                let source = Source::new(follower.trace(progress)?.into());
                let appends = source.continues(&trace);
                trace = source.trace().clone();
                let start = Instant::now();
                lacks_overview = !is_last && appends && start < overview_due;
                let overview = (!lacks_overview).then(|| Overview::of(&trace, progress)).transpose()?;
                if overview.is_some() {
                    overview_due = start + start.elapsed().div_f64(OVERVIEW_SHARE);
                }
                let update = Some(Update { source, appends, overview });
                if is_last {
                    return Ok(update);
                }
                reporter.send(update);
            }
        }))
    }
}

fn take_update(
    mut runs: Runs,
    live: Query<&Live>,
    (gpu, waker): (Res<Global<Gpu>>, Res<Waker>),
    mut commands: Commands,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let Some(mut run) = runs.get(Pane::First) else { return };
    let Some(news) = live.get(run.entity).ok().and_then(|live| live.0.news(Duration::ZERO)) else { return };
    let (outcome, is_last) = match news {
        News::Interim(update) => (Ok(update), false),
        News::Last(outcome) => (outcome, true),
    };
    match outcome {
        Ok(Some(Update { source, appends, overview })) => {
            run.view.grow(source.trace().clone(), appends);
            run.document.grow(source.trace().clone(), overview, appends);
            run.styled.grow(&gpu, source, run.view.read().request(), appends);
            if !appends {
                run.painter.forget_document();
                (*run.picture, *run.insights) = default();
                commands.entity(run.entity).insert(Part(Panels::default()));
            }
            run.view.rig.follows &= !is_last;
        }
        Ok(None) => waker.send(Action::Reload),
        Err(error) => waker.send(Action::Notify("Cannot follow the file", error)),
    }
    if is_last {
        run.document.is_live = false;
        let watcher = Watcher::since(Stamps::of(run.document.origin.files()));
        commands.entity(run.entity).remove::<Live>().insert(Part(watcher));
    }
    redraw.write(RequestRedraw);
}
