//! Files that are dropped on the window.

use std::path::PathBuf;

use bevy::prelude::*;
use tracescape_common::origin::Origin;
use tracescape_common::sources;
use tracescape_core::text;
use tracescape_ui::actions::{Action, Pane, Tab};
use tracescape_ui::shell::Shell;
use tracescape_ui::workspace::Workspace;

use super::entities::Runs;
use super::parts::{Global, Sent};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, take_drops);
}

/// The files of one drop arrive together, and open as one trace. While the source is shown, a
/// folder that holds some of it is taken for that. While Compare is, a trace is the second run.
fn take_drops(
    mut drops: MessageReader<FileDragAndDrop>,
    mut shell: ResMut<Global<Shell>>,
    mut runs: Runs,
    mut actions: MessageWriter<Sent>,
) {
    let mut files: Vec<PathBuf> = Vec::new();
    for drop in drops.read() {
        shell.file_hovers = matches!(drop, FileDragAndDrop::HoveredFile { .. });
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop {
            files.push(path_buf.clone());
        }
    }
    let first = runs.get(Pane::First);
    let explanation = first.as_ref().and_then(|run| run.insights.explanation.answer());
    let is_trace = |file: &PathBuf| !text::has_extension(file, &["ron"]) && !Workspace::is_at(file);
    let holds_sources = |folder: &&PathBuf| {
        folder.is_dir()
            && explanation.is_some_and(|known| {
                known.files.keys().take(100).any(|name| sources::locate(folder, name).is_some())
            })
    };
    if let Some(folder) =
        files.first().filter(|_| files.len() == 1 && shell.dock.shows(Tab::SOURCE)).filter(holds_sources)
    {
        actions.write(Sent(Action::UseSources(folder.clone())));
    } else if files.first().is_some_and(is_trace) && first.is_some() && shell.dock.shows(Tab::COMPARE) {
        actions.write(Sent(Action::CompareWith(Origin::Files(files))));
    } else if !files.is_empty() {
        actions.write(Sent(Action::Open(Origin::Files(files))));
    }
}
