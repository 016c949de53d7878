//! Tells when files change, by looking at them again and again.
//!
//! No system's notices would do. Those of Linux miss what another machine writes to NFS, and those
//! of macOS and Windows may not come until the writer closes the file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use bevy::prelude::*;
use tracescape_trace::paging::Stamp;

use super::Step;
use super::viewing::OpenTrace;
use super::wake::Waker;
use crate::actions::Action;

const PAUSE: Duration = Duration::from_millis(200);
/// A folder of very many files is looked at less often.
const REST: u32 = 50;

/// Dropping it ends the watch.
pub struct Watcher {
    _alive: Sender<()>,
}

#[derive(Default)]
struct Watch {
    files: Vec<PathBuf>,
    _watcher: Option<Watcher>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Last, follow_open_trace.in_set(Step::Report));
}

fn follow_open_trace(open: Res<OpenTrace>, waker: Res<Waker>, mut watch: Local<Watch>) {
    let files = open.0.as_ref().map_or(&[][..], |open| open.document.origin.files());
    if watch.files != files {
        let waker = waker.clone();
        let watcher = (!files.is_empty()).then(|| watcher(files, move || waker.send(Action::FileChanged)));
        *watch = Watch { files: files.to_vec(), _watcher: watcher };
    }
}

/// Of each file, and of those in each folder. A pipe has none, and cannot be read again anyway.
pub fn stamps(paths: &[PathBuf]) -> Vec<(PathBuf, Option<Stamp>)> {
    let mut files = paths.to_vec();
    for entry in paths.iter().filter_map(|path| fs::read_dir(path).ok()).flatten().flatten() {
        files.extend((!entry.file_name().as_encoded_bytes().starts_with(b".")).then(|| entry.path()));
    }
    files.sort();
    let stamp = |path: &Path| Stamp::of(&File::open(Some(path).filter(|path| path.is_file())?).ok()?).ok();
    files.into_iter().map(|path| (path.clone(), stamp(&path))).collect()
}

pub fn watcher(paths: &[PathBuf], changed: impl Fn() + Send + 'static) -> Watcher {
    let (paths, mut known, (alive, lives)) = (paths.to_vec(), stamps(paths), mpsc::channel());
    std::thread::spawn(move || {
        let mut pause = PAUSE;
        while lives.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let (start, now) = (Instant::now(), stamps(&paths));
            pause = PAUSE.max(start.elapsed() * REST);
            if std::mem::replace(&mut known, now) != known {
                changed();
            }
        }
    });
    Watcher { _alive: alive }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_grows_while_its_writer_keeps_it_open_is_noticed_each_time() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = File::create(folder.path().join("run.tscape")).unwrap();
        let (sender, changes) = mpsc::channel();
        let watcher = watcher(&[folder.path().to_owned()], move || sender.send(()).unwrap());
        for _ in 0..2 {
            file.write_all(b"more").unwrap();
            changes.recv_timeout(Duration::from_secs(60)).unwrap();
        }
        drop(watcher);
        assert_eq!(changes.recv(), Err(mpsc::RecvError));
    }
}
