//! Takes the view files out of what is opened, and keeps the first run's catalogue of views.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use tracescape_common::origin::Origin;
use tracescape_core::text;
use tracescape_ui::actions::{Action, Pane, Tab, ViewsAction};
use tracescape_ui::shell::Shell;
use tracescape_ui::view_files::ViewFiles;
use tracescape_ui::workspace::Workspace;

use super::entities::Runs;
use super::parts::{Global, Sent, Step};
use super::wake::Waker;

pub fn plugin(app: &mut App) {
    app.init_resource::<Global<ViewFiles>>()
        .add_systems(Last, (take_view_files.in_set(Step::Rewrite), offer.in_set(Step::Work)));
}

fn is_view_file(path: &Path) -> bool {
    text::has_extension(path, &["ron"]) && !Workspace::is_at(path)
}

/// Out of the files that are to be opened as a trace.
fn take_view_files(mut actions: MessageMutator<Sent>, waker: Res<Waker>) {
    for Sent(action) in actions.read() {
        let Action::Open(Origin::Files(files)) = action else { continue };
        let taken: Vec<PathBuf> = files.extract_if(.., |file| is_view_file(file)).collect();
        let mut uses = taken.into_iter().map(|path| Action::Views(ViewsAction::Use(path)));
        if files.is_empty()
            && let Some(first) = uses.next()
        {
            *action = first;
        }
        uses.for_each(|action| waker.send(action));
    }
}

fn offer(
    mut actions: MessageReader<Sent>,
    mut files: ResMut<Global<ViewFiles>>,
    mut runs: Runs,
    mut shell: ResMut<Global<Shell>>,
) {
    for Sent(action) in actions.read() {
        if let Action::Views(action) = action {
            files.act(action);
        }
    }
    if runs
        .get(Pane::First)
        .is_some_and(|run| !run.document.is_preview && files.offer(run.document, run.insights))
    {
        shell.dock.show(Tab::VIEWS);
    }
}
