//! The system's file dialog, for opening and for saving. One shows at a time.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::tasks::block_on;
use rfd::{AsyncFileDialog, FileHandle};

use super::Step;
use super::wake::Waker;
use crate::actions::{Action, Wanted};
use crate::scene::Origin;

/// Nobody dismisses a dialog this fast: one that answers sooner never showed.
const LEAST_DIALOG_TIME: Duration = Duration::from_millis(400);

pub fn plugin(app: &mut App) {
    app.add_systems(Last, choose.in_set(Step::Report));
}

/// The dialog's thread holds a clone of `showing` for as long as it shows.
fn choose(mut actions: MessageReader<Action>, waker: Res<Waker>, showing: Local<Arc<()>>) {
    let asked =
        actions.read().filter(|action| matches!(action, Action::Choose(_) | Action::Export(_))).last();
    let Some(asked) = asked.filter(|_| Arc::strong_count(&showing) == 1).cloned() else { return };
    let (waker, showing) = (waker.clone(), showing.clone());
    std::thread::spawn(move || {
        let start = Instant::now();
        match ask(asked) {
            Some(next) => next.into_iter().for_each(|action| waker.send(action)),
            None if start.elapsed() < LEAST_DIALOG_TIME => waker.send(Action::Notify(
                "No file dialog is available",
                "Install xdg-desktop-portal or zenity. A file can also be dropped on this window.".to_owned(),
            )),
            None => {}
        }
        drop(showing);
    });
}

/// None if nothing was chosen, and else what follows from the choice.
fn ask(asked: Action) -> Option<Option<Action>> {
    // No filter: files are told by their content, whatever their names.
    let dialog = |title: &str| AsyncFileDialog::new().set_title(title);
    let paths = |files: Vec<FileHandle>| files.iter().map(PathBuf::from).collect::<Vec<_>>();
    let files =
        |title: &str| block_on(dialog(title).pick_files()).map(paths).filter(|paths| !paths.is_empty());
    let folder = |title: &str| block_on(dialog(title).pick_folder()).map(PathBuf::from);
    Some(match asked {
        Action::Choose(Wanted::Files) => Some(Action::Open(Origin::Files(files("Open a trace")?))),
        Action::Choose(Wanted::Folder) => Some(Action::Open(Origin::Files(vec![folder("Open a trace")?]))),
        Action::Choose(Wanted::Sources) => Some(Action::UseSources(folder("Choose the folder of sources")?)),
        Action::Choose(Wanted::Views) => {
            let file = block_on(dialog("Open a view file").add_filter("Views", &["ron"]).pick_file())?;
            Some(Action::Views(super::views::ViewsAction::Use(file.into())))
        }
        Action::Choose(Wanted::SecondRun) => Some(Action::CompareWith(Origin::Files(files("Compare with")?))),
        Action::Export(export) => {
            let file = block_on(dialog(export.title).set_file_name(&export.file_name).save_file())?;
            (export.write)(file.path()).err().map(|error| Action::Notify("Cannot save", format!("{error:#}")))
        }
        _ => None,
    })
}
