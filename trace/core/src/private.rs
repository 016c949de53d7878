//! Files that hold a copy of a trace are for their owner alone, whatever the umask. On Windows the
//! user's own folders see to that.

use std::fs::{DirBuilder, File};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

pub fn create(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true).create_new(true).open(path)
}

/// With those above it. One that exists is left as it is.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// In that folder, or else in the temporary one. It has no name, and goes when it is closed.
pub(crate) fn scratch_file(folder: Option<&Path>) -> io::Result<File> {
    let own = folder.and_then(|folder| create_folder(folder).and_then(|()| scratch_file_in(folder)).ok());
    own.map_or_else(|| scratch_file_in(&std::env::temp_dir()), Ok)
}

fn scratch_file_in(folder: &Path) -> io::Result<File> {
    let file = tempfile::tempfile_in(folder)?;
    // A file system without modes refuses this, and nobody can open a file without a name anyway.
    let _ = restrict(&file);
    Ok(file)
}

#[cfg_attr(not(unix), allow(unused_variables))]
pub fn restrict(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    file.set_permissions(std::fs::Permissions::from_mode(0o600))?;
    Ok(())
}
