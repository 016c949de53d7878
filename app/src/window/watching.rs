//! Tells when the open trace's files change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::prelude::*;
use notify_debouncer_full::notify::{self, EventKind, RecommendedWatcher, RecursiveMode, event::ModifyKind};
use notify_debouncer_full::{
    DebounceEventResult, DebouncedEvent, Debouncer, RecommendedCache, new_debouncer,
};

use super::Step;
use super::notices::Notices;
use super::viewing::OpenTrace;
use super::wake::Waker;
use crate::actions::Action;

/// A writer gets this long to finish.
const QUIET: Duration = Duration::from_millis(200);

pub const UNWATCHED: &str = "Changes to the file will not be noticed";

pub type Watcher = Debouncer<RecommendedWatcher, RecommendedCache>;

#[derive(Default)]
struct Watch {
    files: Vec<PathBuf>,
    _watcher: Option<Watcher>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Last, follow_open_trace.in_set(Step::Report));
}

fn follow_open_trace(
    open: Res<OpenTrace>,
    waker: Res<Waker>,
    mut notices: ResMut<Notices>,
    mut watch: Local<Watch>,
) {
    let files = open.0.as_ref().map_or(&[][..], |open| open.document.origin.files());
    if watch.files != files {
        let watcher = (!files.is_empty())
            .then(|| watcher(files, Action::FileChanged, waker.clone()))
            .transpose()
            .unwrap_or_else(|error| {
                notices.post(UNWATCHED, &error.to_string());
                None
            });
        *watch = Watch { files: files.to_vec(), _watcher: watcher };
    }
}

/// Sends `change` whenever one of the files has changed, until it is dropped.
pub fn watcher(files: &[PathBuf], change: Action, waker: Waker) -> notify::Result<Watcher> {
    // A pipe has no such path, and cannot be read again anyway.
    let files: Vec<PathBuf> = files.iter().filter_map(|file| file.canonicalize().ok()).collect();
    // Programs replace a file by renaming another onto it, which only its folder sees.
    let folders: Vec<PathBuf> = files
        .iter()
        .filter_map(|file| if file.is_dir() { Some(&**file) } else { file.parent() })
        .map(Path::to_owned)
        .collect();
    let is_change = move |event: &DebouncedEvent| {
        !matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)))
            && event
                .paths
                .iter()
                .any(|path| files.iter().any(|file| path == file || path.parent() == Some(file)))
    };
    let mut watcher = new_debouncer(QUIET, None, move |events: DebounceEventResult| {
        if events.is_ok_and(|events| events.iter().any(&is_change)) {
            waker.send(change.clone());
        }
    })?;
    folders.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;
    Ok(watcher)
}
