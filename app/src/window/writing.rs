//! Writes files in the background: exports, and the cached copy of a slow import.

use std::time::Duration;

use bevy::prelude::*;
use tracescape_common::job::Job;
use tracescape_core::Progress;
use tracescape_ui::actions::Action;
use tracescape_ui::shell::Shell;

use super::parts::{Global, Sent, Step};

#[derive(Component)]
pub struct Writing {
    job: Job<()>,
    /// The title of the notice if it fails.
    failure: &'static str,
    /// The user asked for it, sees its progress, and may cancel it.
    is_export: bool,
}

impl Writing {
    pub fn start(
        failure: &'static str,
        write: impl FnOnce(&Progress) -> anyhow::Result<()> + Send + 'static,
    ) -> Self {
        Self { job: Job::unawaited(|reporter| write(&reporter.progress)), failure, is_export: false }
    }

    pub fn export(write: impl FnOnce(&Progress) -> anyhow::Result<()> + Send + 'static) -> Self {
        Self {
            job: Job::start(|reporter| write(&reporter.progress)),
            failure: "Cannot save",
            is_export: true,
        }
    }
}

/// So that no half-written file outlasts the program.
impl Drop for Writing {
    fn drop(&mut self) {
        self.job.stop();
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Last, finish.in_set(Step::Work));
}

fn finish(
    mut actions: MessageReader<Sent>,
    writings: Query<(Entity, &Writing)>,
    mut shell: ResMut<Global<Shell>>,
    mut commands: Commands,
) {
    let (cancels, was_saving) = (
        actions.read().filter(|sent| sent.0 == Action::CancelSaving).count() > 0,
        shell.saving.take().is_some(),
    );
    for (entity, writing) in &writings {
        let progress = writing.job.progress();
        if cancels && writing.is_export {
            progress.cancel();
        }
        if let Some(outcome) = writing.job.outcome(Duration::ZERO) {
            let error = outcome.err().filter(|_| !progress.is_cancelled());
            error.into_iter().for_each(|error| shell.notices.post(writing.failure, &error));
            commands.entity(entity).despawn();
        } else if writing.is_export {
            shell.saving = Some(progress.fraction());
        }
    }
    shell.notices.has_news |= was_saving != shell.saving.is_some();
}
