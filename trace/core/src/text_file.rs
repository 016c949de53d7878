//! Reads the small files that users edit: settings, views and workspaces.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Its first `most` bytes, or so.
pub fn read(path: &Path, most: u64) -> io::Result<String> {
    // Opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(most).read_to_end(&mut bytes)?;
    Ok(decode(&bytes))
}

/// UTF-8, or what its byte order mark says.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
