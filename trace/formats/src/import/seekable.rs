//! For formats that cannot be read from front to back.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;
use tracescape_core::Progress;
use tracescape_core::input::Input;

/// The file itself, or a plain copy if it is a pipe or compressed.
pub(super) struct Seekable {
    pub path: PathBuf,
    pub len: u64,
    /// The bytes that have not yet counted as progress, as those do that come through the input.
    uncounted: u64,
    _copy: Option<TempPath>,
}

impl Seekable {
    /// A plain file begins with `magic`. A stream has no `path`.
    pub fn new(input: &mut Input, path: Option<&Path>, magic: &[u8]) -> Result<Self, String> {
        match path.and_then(|path| Self::in_place(path, magic, input)) {
            Some(plain) => Ok(plain),
            None => {
                Self::copy(input).map_err(|cause| format!("it cannot be copied to a temporary file: {cause}"))
            }
        }
    }

    fn in_place(path: &Path, magic: &[u8], input: &Input) -> Option<Self> {
        let len = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
        let mut start = vec![0; magic.len()];
        File::open(path).ok()?.read_exact(&mut start).ok().filter(|()| start == magic)?;
        let uncounted = len.saturating_sub(input.bytes().len() as u64);
        Some(Self { path: std::path::absolute(path).ok()?, len, uncounted, _copy: None })
    }

    fn copy(input: &mut Input) -> io::Result<Self> {
        let mut file = tempfile::NamedTempFile::new()?;
        while input.fill(1) {
            file.write_all(input.bytes())?;
            input.consume(input.bytes().len());
        }
        let (len, path) = (file.as_file().metadata()?.len(), file.into_temp_path());
        Ok(Self { path: path.to_path_buf(), len, uncounted: 0, _copy: Some(path) })
    }

    /// Counts that share of the file as read.
    pub fn advance(&self, progress: &Progress, share: f64) -> Result<(), String> {
        progress.advance((self.uncounted as f64 * share) as u64).map_err(|cancelled| cancelled.to_string())
    }
}
