//! The dialog for opening and for saving: the system's, or ours where it has none. One shows at a time.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::tasks::block_on;
use rfd::{AsyncFileDialog, FileHandle};

use super::Step;
use super::comparing::SecondRun;
use super::viewing::OpenTrace;
use super::views::ViewsAction;
use super::wake::Waker;
use crate::actions::{Action, Wanted};
use crate::outputs;
use crate::scene::Origin;

/// Nobody dismisses a dialog this fast: one that answers sooner never showed.
const MIN_DIALOG_TIME: Duration = Duration::from_millis(400);

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (choose, carry_out).in_set(Step::Report));
}

/// The dialog's thread holds a clone of `showing` for as long as it shows.
fn choose(mut actions: MessageReader<Action>, waker: Res<Waker>, showing: Local<Arc<()>>) {
    let wanted = |action: &Action| match action {
        Action::Choose(wanted) => Some(wanted.clone()),
        _ => None,
    };
    let Some(wanted) = actions.read().filter_map(wanted).last().filter(|_| Arc::strong_count(&showing) == 1)
    else {
        return;
    };
    let (waker, showing) = (waker.clone(), showing.clone());
    std::thread::spawn(move || {
        let start = Instant::now();
        match ask(&wanted).filter(|paths| !paths.is_empty()) {
            Some(paths) => waker.send(Action::Chosen(wanted, paths)),
            None if start.elapsed() < MIN_DIALOG_TIME => waker.send(Action::ChooseInWindow(wanted)),
            None => {}
        }
        drop(showing);
    });
}

fn ask(wanted: &Wanted) -> Option<Vec<PathBuf>> {
    let dialog = AsyncFileDialog::new().set_title(wanted.title());
    let one = |file: Option<FileHandle>| file.map(|file| vec![file]);
    let files = match wanted {
        // No filter: files are told by their content, whatever their names.
        Wanted::Files | Wanted::SecondRun => block_on(dialog.pick_files()),
        Wanted::Folder | Wanted::Sources => one(block_on(dialog.pick_folder())),
        Wanted::Views => one(block_on(dialog.add_filter("Views", &["ron"]).pick_file())),
        Wanted::Export(export) => one(block_on(dialog.set_file_name(&export.file_name).save_file())),
    };
    Some(files?.iter().map(PathBuf::from).collect())
}

fn carry_out(
    mut actions: MessageReader<Action>,
    (open, second): (Res<OpenTrace>, Res<SecondRun>),
    waker: Res<Waker>,
) {
    for action in actions.read() {
        let Action::Chosen(wanted, paths) = action else { continue };
        let Some(first) = paths.first().cloned() else { continue };
        match wanted {
            Wanted::Files | Wanted::Folder => waker.send(Action::Open(Origin::Files(paths.clone()))),
            Wanted::SecondRun => waker.send(Action::CompareWith(Origin::Files(paths.clone()))),
            Wanted::Sources => waker.send(Action::UseSources(first)),
            Wanted::Views => waker.send(Action::Views(ViewsAction::Use(first))),
            Wanted::Export(export) => {
                let runs = open.0.iter().chain(second.scene.as_ref().map(|(open, _)| open));
                let inputs: Vec<_> = runs.flat_map(|open| open.document.origin.files().to_vec()).collect();
                let (write, waker) = (export.write.clone(), waker.clone());
                std::thread::spawn(move || {
                    if let Err(error) = outputs::spare_named(&inputs, &first).and_then(|()| write(&first)) {
                        waker.send(Action::Notify("Cannot save", format!("{error:#}")));
                    }
                });
            }
        }
    }
}
