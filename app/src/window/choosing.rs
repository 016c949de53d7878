//! The dialog for opening and for saving: the system's, or ours where it has none. One shows at a time.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::tasks::block_on;
use rfd::{AsyncFileDialog, FileHandle};
use tracescape_common::job::Job;
use tracescape_common::origin::Origin;
use tracescape_common::outputs;
use tracescape_scene::document::Document;
use tracescape_ui::actions::{Action, ViewsAction, Wanted};

use super::parts::{Part, Sent, Step};
use super::wake::Waker;
use super::writing::Writing;

/// Nobody dismisses a dialog this fast: one that answers sooner never showed.
const MIN_DIALOG_TIME: Duration = Duration::from_millis(400);

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (choose, carry_out).in_set(Step::Act));
}

fn choose(
    mut actions: MessageReader<Sent>,
    waker: Res<Waker>,
    mut dialog: Local<Option<Job<Option<Action>>>>,
) {
    if let Some(outcome) = dialog.as_ref().and_then(|job| job.outcome(Duration::ZERO)) {
        *dialog = None;
        outcome.into_iter().flatten().for_each(|action| waker.send(action));
    }
    for Sent(action) in actions.read() {
        let (Action::Choose(wanted), None) = (action, &*dialog) else { continue };
        let (wanted, start) = (wanted.clone(), Instant::now());
        *dialog = Some(Job::unawaited(move |_| {
            Ok(match ask(&wanted).filter(|paths| !paths.is_empty()) {
                Some(paths) => Some(Action::Chosen(wanted, paths)),
                None => (start.elapsed() < MIN_DIALOG_TIME).then_some(Action::ChooseInWindow(wanted)),
            })
        }));
    }
}

fn ask(wanted: &Wanted) -> Option<Vec<PathBuf>> {
    let dialog = AsyncFileDialog::new().set_title(wanted.title());
    let one = |file: Option<FileHandle>| file.map(|file| vec![file]);
    let files = match wanted {
        // No filter: files are told by their content, whatever their names.
        Wanted::Files | Wanted::Address | Wanted::SecondRun => block_on(dialog.pick_files()),
        Wanted::Folder | Wanted::Sources => one(block_on(dialog.pick_folder())),
        Wanted::Views => one(block_on(dialog.add_filter("Views", &["ron"]).pick_file())),
        Wanted::Export(export) => one(block_on(dialog.set_file_name(&export.file_name).save_file())),
    };
    Some(files?.iter().map(PathBuf::from).collect())
}

fn carry_out(
    mut actions: MessageReader<Sent>,
    documents: Query<&Part<Document>>,
    waker: Res<Waker>,
    mut commands: Commands,
) {
    for Sent(action) in actions.read() {
        let Action::Chosen(wanted, paths) = action else { continue };
        let Some(first) = paths.first().cloned() else { continue };
        match wanted {
            Wanted::Files | Wanted::Folder | Wanted::Address => {
                waker.send(Action::Open(Origin::Files(paths.clone())))
            }
            Wanted::SecondRun => waker.send(Action::CompareWith(Origin::Files(paths.clone()))),
            Wanted::Sources => waker.send(Action::UseSources(first)),
            Wanted::Views => waker.send(Action::Views(ViewsAction::Use(first))),
            Wanted::Export(export) => {
                let inputs: Vec<_> =
                    documents.iter().flat_map(|document| document.origin.files().to_vec()).collect();
                let write = export.write.clone();
                commands.spawn(Writing::export(move |progress| {
                    outputs::spare_named(&inputs, &first).and_then(|()| write(&first, progress))
                }));
            }
        }
    }
}
