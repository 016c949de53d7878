//! Files that are dropped on the window.

use std::path::PathBuf;

use bevy::prelude::*;

use super::viewing::{Open, OpenTrace};
use crate::actions::Action;
use crate::panels::{Dialogs, Tab};
use crate::scene::Origin;
use crate::workspace::Workspace;
use crate::{sources, text};

pub fn plugin(app: &mut App) {
    app.add_systems(Update, take_drops);
}

/// The files of one drop arrive together, and open as one trace. While the source is shown, a
/// folder that holds some of it is taken for that. While Compare is, a trace is the second run.
fn take_drops(
    mut drops: MessageReader<FileDragAndDrop>,
    mut dialogs: ResMut<Dialogs>,
    open: Res<OpenTrace>,
    mut actions: MessageWriter<Action>,
) {
    let mut files: Vec<PathBuf> = Vec::new();
    for drop in drops.read() {
        dialogs.file_hovers = matches!(drop, FileDragAndDrop::HoveredFile { .. });
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop {
            files.push(path_buf.clone());
        }
    }
    let explanation = open.0.as_ref().and_then(Open::explained);
    let is_trace = |file: &PathBuf| !text::has_extension(file, &["ron"]) && !Workspace::is_at(file);
    let holds_sources = |folder: &&PathBuf| {
        folder.is_dir()
            && explanation.is_some_and(|known| {
                known.files.keys().take(100).any(|name| sources::locate(folder, name).is_some())
            })
    };
    if let Some(folder) = files
        .first()
        .filter(|_| files.len() == 1 && dialogs.dock_layout.shows(Tab::Source))
        .filter(holds_sources)
    {
        actions.write(Action::UseSources(folder.clone()));
    } else if files.first().is_some_and(is_trace)
        && open.0.is_some()
        && dialogs.dock_layout.shows(Tab::Compare)
    {
        actions.write(Action::CompareWith(Origin::Files(files)));
    } else if !files.is_empty() {
        actions.write(Action::Open(Origin::Files(files)));
    }
}
