//! Finds the source files that events name.

use std::path::{Path, PathBuf};

const LARGEST_FILE: u64 = 4 << 20;

/// rustc gives a path from the workspace's root, which is somewhere above the package, the
/// working folder or the program.
pub(super) fn read(file: &str) -> Option<String> {
    let starts = [
        std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from),
        std::env::current_exe().ok(),
        std::env::current_dir().ok(),
    ];
    let mut candidates =
        starts.iter().flatten().flat_map(|start| start.ancestors()).map(|root: &Path| root.join(file));
    let path = candidates
        .find(|path| path.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_FILE))?;
    std::fs::read_to_string(path).ok()
}
