use std::fs::File;
use std::io;
use std::time::SystemTime;

/// What changes whenever a file does. Size and time of modification are not enough: `cp -p`, `tar`
/// and `rsync` set that time at will.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub len: u64,
    modified: SystemTime,
    /// Its inode, and when that last changed.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Stamp {
    /// Of an open file, because NFS asks its server again only on opening, and a folder on Windows
    /// tells an old size while the file is being written.
    pub fn of(file: &File) -> io::Result<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = file.metadata()?;
        Ok(Self {
            len: metadata.len(),
            modified: metadata.modified()?,
            #[cfg(unix)]
            inode: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}
