//! The folder that an archive's files go to. It gets nothing but plain files and folders, under names that
//! stay within it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;
use tracescape_core::builder::Warnings;
use tracescape_core::input::Meter;

use crate::import::files::files_in;

/// What a file or a folder takes on a disk, however little it holds.
const ENTRY_WEIGHT: u64 = 4 << 10;
const MAX_LEVELS: usize = 64;
const BUFFER_LEN: usize = 256 << 10;

pub(in crate::import) struct Scratch<'a> {
    pub root: TempDir,
    pub meter: Meter<'a>,
    pub warnings: Warnings,
    /// Those that hold files, from the root.
    folders: BTreeSet<PathBuf>,
    buffer: Vec<u8>,
}

/// A member's name, as a message has it.
pub(super) fn quoted(name: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&name[..name.len().min(200)]))
}

fn is_hidden(part: Component) -> bool {
    part.as_os_str().as_encoded_bytes().starts_with(b".")
}

/// Without any root, drive or `..`. PowerShell parts folders with backslashes.
fn relative(name: &[u8]) -> PathBuf {
    let name = String::from_utf8_lossy(name);
    let parts = name.split(['/', '\\']).flat_map(|part| Path::new(part).components());
    parts.filter(|part| matches!(part, Component::Normal(_))).take(MAX_LEVELS + 1).collect()
}

impl<'a> Scratch<'a> {
    pub(super) fn new(meter: Meter<'a>) -> Result<Self, String> {
        let mut root = tempfile::Builder::new();
        #[cfg(unix)]
        root.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = root.prefix("tracescape-").tempdir();
        let root = root.map_err(|cause| format!("it cannot be unpacked to a temporary folder: {cause}"))?;
        let (warnings, folders) = Default::default();
        Ok(Self { root, meter, warnings, folders, buffer: vec![0; BUFFER_LEN] })
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.meter.refusal.is_set() || self.meter.progress.is_cancelled()
    }

    /// Writes what can be read of a member, and gives its length or why it ends early. A hidden one, such as
    /// those in macOS's `__MACOSX`, is only read.
    pub(super) fn add(&mut self, name: &[u8], mut content: impl Read) -> Result<io::Result<u64>, String> {
        let failed = |cause| format!("{} cannot be unpacked to a temporary folder: {cause}", quoted(name));
        let (mut file, mut len) = (self.create(name).map_err(failed)?, 0);
        loop {
            match content.read(&mut self.buffer) {
                Ok(0) => return Ok(Ok(len)),
                Ok(got) => {
                    file.iter_mut()
                        .try_for_each(|file| file.write_all(&self.buffer[..got]))
                        .map_err(failed)?;
                    len += got as u64;
                }
                Err(cause) => return Ok(Err(cause)),
            }
        }
    }

    fn create(&mut self, name: &[u8]) -> io::Result<Option<File>> {
        let path = relative(name);
        let levels = path.components().count();
        if levels > MAX_LEVELS {
            return Err(io::Error::other(format!("it lies in more than the limit of {MAX_LEVELS} folders")));
        }
        self.meter.count(ENTRY_WEIGHT, &[]);
        let (Some(folder), Some(false)) = (path.parent(), path.components().next_back().map(is_hidden))
        else {
            return Ok(None);
        };
        if self.folders.insert(folder.to_owned()) {
            self.meter.count(ENTRY_WEIGHT * (levels as u64 - 1), &[]);
            fs::create_dir_all(self.root.path().join(folder))?;
        }
        let path = self.root.path().join(path);
        if path.exists() {
            self.warnings.count("Files were replaced by later ones of the same name", || quoted(name));
        }
        File::create(path).map(Some)
    }

    pub(super) fn skip_link(&mut self, name: &[u8]) {
        self.warnings.count("Links in the archive were skipped", || quoted(name));
    }

    /// The files of all its folders, since its user cannot pick one. Hidden folders count only if all is in them.
    pub fn files(&self) -> Result<Vec<PathBuf>, tracescape_core::Error> {
        let hiding = |folder: &PathBuf| folder.components().filter(|&part| is_hidden(part)).count();
        let least = self.folders.iter().map(hiding).min();
        let mut files = Vec::new();
        for folder in self.folders.iter().filter(|folder| Some(hiding(folder)) == least) {
            files.extend(files_in(&self.root.path().join(folder))?);
        }
        // The folder of OTF2's locations gives its anchor once more, by its real path.
        let real_root = self.root.path().canonicalize().unwrap_or_default();
        for file in &mut files {
            *file = file.strip_prefix(&real_root).map_or(file.clone(), |rest| self.root.path().join(rest));
        }
        files.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
        files.dedup();
        Ok(files)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_its_owner_can_enter_the_folder_and_it_goes_with_the_import() {
        let progress = tracescape_core::Progress::default();
        let meter = Meter { progress: &progress, refusal: Default::default(), expansion: Default::default() };
        let mut scratch = Scratch::new(meter).unwrap();
        scratch.add(b"run/a.json", &b"[]"[..]).unwrap().unwrap();
        let root = scratch.root.path().to_owned();
        assert_eq!(root.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        drop(scratch);
        assert!(!root.exists());
    }
}
