//! The source files that events name. A trace has their hashes, and their text only on request.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tracescape_core::native::Writer;

const LARGEST_FILE: u64 = 4 << 20;

pub(super) struct Sources {
    embeds: bool,
    /// None for a file that was not found.
    hashes: FxHashMap<String, Option<String>>,
}

impl Sources {
    pub fn new(embeds: bool) -> Self {
        Self { embeds, hashes: FxHashMap::default() }
    }

    /// Puts a `sha256` beside each `file` of a label's arguments.
    pub fn add(&mut self, shared: &mut Value, writer: &mut Writer<impl Write>) -> io::Result<()> {
        for pointer in ["", "/function", "/combine"] {
            let Some(place) = shared.pointer_mut(pointer) else { continue };
            let Some(file) = place["file"].as_str() else { continue };
            if !self.hashes.contains_key(file) {
                let text = read(file);
                text.iter().filter(|_| self.embeds).try_for_each(|text| writer.source(file, text))?;
                self.hashes.insert(file.to_owned(), text.map(|text| format!("{:x}", Sha256::digest(text))));
            }
            if let Some(hash) = &self.hashes[file] {
                place["sha256"] = hash.as_str().into();
            }
        }
        Ok(())
    }
}

/// rustc gives a path from the workspace's root, which is somewhere above the package, the
/// working folder or the program.
fn read(file: &str) -> Option<String> {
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
