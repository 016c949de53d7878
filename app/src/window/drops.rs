//! The two ways in from the desktop: dropped files, and the system's file dialog.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::tasks::block_on;

use super::Step;
use super::viewing::{Open, OpenTrace};
use super::wake::Waker;
use crate::actions::Action;
use crate::panels::Dialogs;
use crate::scene::Origin;
use crate::sources;

/// Nobody dismisses a dialog this fast: one that answers sooner never showed.
pub const LEAST_DIALOG_TIME: Duration = Duration::from_millis(400);

pub fn plugin(app: &mut App) {
    app.add_systems(Update, take_drops).add_systems(Last, choose.in_set(Step::Act));
}

/// The files of one drop arrive together, and open as one trace. While the source is shown, a
/// folder that holds some of it is taken for that.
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
    let holds_sources = |folder: &&PathBuf| {
        folder.is_dir()
            && explanation.is_some_and(|known| {
                known.files.keys().take(100).any(|name| sources::locate(folder, name).is_some())
            })
    };
    if let Some(folder) =
        files.first().filter(|_| files.len() == 1 && dialogs.shows_source).filter(holds_sources)
    {
        actions.write(Action::UseSources(folder.clone()));
    } else if !files.is_empty() {
        actions.write(Action::Open(Origin::Files(files)));
    }
}

/// The dialog's thread holds a clone of `open` for as long as it shows.
fn choose(mut actions: MessageReader<Action>, waker: Res<Waker>, open: Local<Arc<()>>) {
    let wanted = actions
        .read()
        .filter(|action| matches!(action, Action::ChooseFiles | Action::ChooseFolder | Action::ChooseSources))
        .last();
    let Some(wanted) = wanted.filter(|_| Arc::strong_count(&open) == 1) else { return };
    let (waker, open, wanted) = (waker.clone(), open.clone(), wanted.clone());
    let title = if wanted == Action::ChooseSources { "Choose the folder of sources" } else { "Open a trace" };
    std::thread::spawn(move || {
        // No filter: traces are told by their content, whatever their names.
        let (dialog, start) = (rfd::AsyncFileDialog::new().set_title(title), Instant::now());
        let chosen = if wanted != Action::ChooseFiles {
            block_on(dialog.pick_folder()).map(|folder| vec![folder])
        } else {
            block_on(dialog.pick_files())
        };
        match chosen.filter(|chosen| !chosen.is_empty()) {
            Some(chosen) if wanted == Action::ChooseSources => {
                waker.send(Action::UseSources(chosen[0].path().to_owned()))
            }
            Some(chosen) => {
                waker.send(Action::Open(Origin::Files(chosen.iter().map(PathBuf::from).collect())))
            }
            None if start.elapsed() < LEAST_DIALOG_TIME => waker.send(Action::Notify(
                "No file dialog is available",
                "Install xdg-desktop-portal or zenity, or drop the file on this window.".to_owned(),
            )),
            None => {}
        }
        drop(open);
    });
}
