//! Writes files in the background: exports, and the cached copy of a slow import.

use std::time::Duration;

use bevy::prelude::*;
use tracescape_common::job::Job;
use tracescape_core::Progress;
use tracescape_ui::shell::Shell;

use super::parts::{Global, Step};

#[derive(Component)]
pub struct Writing {
    job: Job<()>,
    /// The title of the notice if it fails.
    failure: &'static str,
}

impl Writing {
    pub fn start(
        failure: &'static str,
        write: impl FnOnce(&Progress) -> anyhow::Result<()> + Send + 'static,
    ) -> Self {
        Self { job: Job::unawaited(|reporter| write(&reporter.progress)), failure }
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

fn finish(writings: Query<(Entity, &Writing)>, mut shell: ResMut<Global<Shell>>, mut commands: Commands) {
    for (entity, writing) in &writings {
        if let Some(outcome) = writing.job.outcome(Duration::ZERO) {
            outcome.err().into_iter().for_each(|error| shell.notices.post(writing.failure, &error));
            commands.entity(entity).despawn();
        }
    }
}
