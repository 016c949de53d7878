//! Finds the source files that a trace names. Their paths are the trace's word and no more: only
//! regular files under a folder that the user chose are read.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};
use tracescape_trace::Trace;

use crate::text::has_extension;

const LARGEST_FILE: u64 = 4 << 20;
/// The desktop might run a file of any other kind.
const EDITABLE: [&str; 12] = ["rs", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "cu", "cuh"];

#[derive(Debug)]
pub struct Source {
    /// None if neither the trace nor the folder has it.
    pub text: Option<String>,
    pub on_disk: Option<PathBuf>,
    /// The text is not the one that the program was built from.
    pub differs: bool,
}

impl Source {
    /// The trace's own copy comes first. `hash` is the recorded SHA-256, or nothing.
    pub fn find(trace: &Trace, name: &str, hash: &str, folder: Option<&Path>) -> Self {
        let on_disk = folder.and_then(|folder| locate(folder, name));
        if let Some(text) = trace.source(name) {
            return Self { text: Some(text.to_owned()), on_disk, differs: false };
        }
        let bytes = on_disk
            .as_ref()
            .filter(|path| path.metadata().is_ok_and(|file| file.len() <= LARGEST_FILE))
            .and_then(|path| std::fs::read(path).ok());
        let is_other = |bytes: &Vec<u8>| {
            !Sha256::digest(bytes)
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect::<String>()
                .eq_ignore_ascii_case(hash)
        };
        let text = bytes.as_deref().map(|bytes| decode(bytes).into_owned());
        Self { text, on_disk, differs: !hash.is_empty() && bytes.as_ref().is_some_and(is_other) }
    }
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// By the longest end of the name that the folder has.
pub fn locate(folder: &Path, name: &str) -> Option<PathBuf> {
    let (folder, parts) =
        (folder.canonicalize().ok()?, name.rsplit(['/', '\\']).take(64).collect::<Vec<_>>());
    let mut candidates = (1..=parts.len())
        .rev()
        .filter_map(|len| folder.join(parts[..len].iter().rev().collect::<PathBuf>()).canonicalize().ok());
    candidates.find(|path| path.starts_with(&folder) && path.is_file())
}

/// With `VISUAL` at the line, or else with what the desktop opens such files with. No shell is used.
pub fn open_in_editor(path: &Path, line: u32) -> anyhow::Result<()> {
    anyhow::ensure!(has_extension(path, &EDITABLE), "{} is no Rust or C++ file", path.display());
    let desktop = if cfg!(windows) {
        "explorer"
    } else if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    let visual = std::env::var("VISUAL").unwrap_or_default();
    let mut words = visual.split_whitespace();
    let (program, at_line) =
        words.next().map_or((desktop, None), |program| (program, Some(format!("+{line}"))));
    let mut editor = Command::new(program)
        .args(words)
        .args(at_line)
        .arg(path)
        .spawn()
        .map_err(|cause| anyhow::anyhow!("{program}: {cause}"))?;
    std::thread::spawn(move || editor.wait());
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_regular_files_under_the_folder_are_found_and_a_changed_one_is_marked() {
        let root = tempfile::tempdir().unwrap();
        let (folder, secret) = (root.path().join("project"), root.path().join("secret.rs"));
        std::fs::create_dir_all(folder.join("src/folder.rs")).unwrap();
        std::fs::write(folder.join("src/a.cpp"), "abc").and_then(|()| std::fs::write(&secret, "no")).unwrap();
        std::os::unix::fs::symlink(&secret, folder.join("link.rs")).unwrap();
        for name in [
            "../secret.rs",
            secret.to_str().unwrap(),
            "link.rs",
            "src/folder.rs",
            "src/../../secret.rs",
            "/dev/zero",
            "",
        ] {
            assert_eq!(locate(&folder, name), None, "{name}");
        }
        let trace =
            tracescape_trace::read(&br#"{"ph":"i","ts":0}"#[..], "test", &Default::default()).unwrap();
        let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        for (name, hash, differs) in [
            ("/home/build/src/a.cpp", abc, false),
            (r"C:\work\src\a.cpp", "", false),
            ("src/a.cpp", "00", true),
        ] {
            let source = Source::find(&trace, name, hash, Some(&folder));
            assert_eq!((source.text.as_deref(), source.differs), (Some("abc"), differs));
        }
    }
}
