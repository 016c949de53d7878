//! Writes a file whole or not at all: beside its place first, then renamed into it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::{Error, private};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// Those of the file that it replaces, or else whom the user's umask allows.
    Usual,
    Owner,
}

/// Writes a file whole or not at all. One that it replaces keeps its permissions, and a symbolic link
/// stays one.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    write_for(Readers::Usual, path, write)
}

pub fn write_for(
    readers: Readers,
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let buffered = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 20, file);
        write(&mut out).and_then(|()| out.flush())
    };
    let attempt = || {
        let old = fs::metadata(path).ok().filter(|_| readers == Readers::Usual);
        // A pipe or a special file is written to, and never replaced.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return buffered(&File::options().write(true).open(path)?);
        }
        let target = target_of(path)?;
        let folder =
            target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let name: String =
            target.file_name().unwrap_or_default().to_string_lossy().chars().take(48).collect();
        let is_private = old.is_some() || readers == Readers::Owner;
        let create = |path: &Path| if is_private { private::create(path) } else { File::create_new(path) };
        let mut file = tempfile::Builder::new().prefix(&format!(".{name}.")).make_in(folder, create)?;
        buffered(file.as_file())?;
        old.iter().try_for_each(|old| inherit(file.as_file(), old))?;
        file.as_file().sync_all()?;
        // Not `persist`: on Windows only the standard library's rename replaces a file that is open.
        fs::rename(file.path(), target)?;
        file.disable_cleanup(true);
        Ok(())
    };
    attempt().map_err(|cause| Error::Write { file: path.display().to_string(), cause })
}

/// Where the links lead, even if nothing is there yet.
fn target_of(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = fs::read_link(&path) else { return Ok(path) };
        path = path.parent().unwrap_or(Path::new("")).join(next);
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

#[cfg(unix)]
fn inherit(file: &File, old: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // Only root may give a file away. What the old group was allowed, no other group is.
    let has_group =
        fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
    file.set_permissions(fs::Permissions::from_mode(
        old.mode() & if has_group.is_ok() { 0o777 } else { 0o707 },
    ))
}

#[cfg(not(unix))]
fn inherit(file: &File, old: &fs::Metadata) -> io::Result<()> {
    file.set_permissions(old.permissions())
}
