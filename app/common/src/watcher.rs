//! Tells when files change, by looking at them again and again.
//!
//! No system's notices would do. Those of Linux miss what another machine writes to NFS, and those
//! of macOS and Windows may not come until the writer closes the file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tracescape_core::Stamp;

use crate::job::{Job, News};

pub const PAUSE: Duration = Duration::from_millis(200);
/// A folder of very many files is looked at less often.
const REST: u32 = 50;

/// How files stood at one moment. A pipe has no stamp, and cannot be read again anyway.
#[derive(Clone)]
pub struct Stamps {
    paths: Vec<PathBuf>,
    files: Vec<(PathBuf, Option<Stamp>)>,
}

impl Stamps {
    /// Of each file, and of those in each folder.
    pub fn of(paths: &[PathBuf]) -> Self {
        let mut files = paths.to_vec();
        for entry in paths.iter().filter_map(|path| fs::read_dir(path).ok()).flatten().flatten() {
            files.extend((!entry.file_name().as_encoded_bytes().starts_with(b".")).then(|| entry.path()));
        }
        files.sort();
        let stamp =
            |path: &Path| Stamp::of(&File::open(Some(path).filter(|path| path.is_file())?).ok()?).ok();
        Self {
            paths: paths.to_vec(),
            files: files.into_iter().map(|path| (path.clone(), stamp(&path))).collect(),
        }
    }
}

/// Dropping it ends the watch.
pub struct Watcher(Job<()>);

impl Watcher {
    pub fn since(mut known: Stamps) -> Self {
        Self(Job::unawaited(move |reporter| {
            let mut pause = PAUSE;
            while !known.paths.is_empty() {
                reporter.pause(pause)?;
                let (start, now) = (Instant::now(), Stamps::of(&known.paths));
                pause = PAUSE.max(start.elapsed() * REST);
                if std::mem::replace(&mut known, now).files != known.files {
                    reporter.offer(());
                }
            }
            Ok(())
        }))
    }

    /// Since the last asking, or within `patience`.
    pub fn has_changed(&self, patience: Duration) -> bool {
        matches!(self.0.news(patience), Some(News::Interim(())))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_grows_while_its_writer_keeps_it_open_is_noticed_each_time() {
        let folder = tempfile::tempdir().unwrap();
        let mut file = File::create(folder.path().join("run.tscape")).unwrap();
        let watcher = Watcher::since(Stamps::of(&[folder.path().to_owned()]));
        for _ in 0..2 {
            assert!(!watcher.has_changed(Duration::ZERO));
            file.write_all(b"more").unwrap();
            assert!(watcher.has_changed(Duration::from_secs(60)));
        }
    }
}
