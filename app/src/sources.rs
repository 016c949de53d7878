//! Finds the source files that a trace names. Their paths are the trace's word and no more: a file is
//! shown only if it has the recorded hash, or lies under a folder that the user chose.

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
    /// None if it was not found.
    pub text: Option<String>,
    pub on_disk: Option<PathBuf>,
    /// The text is not the one that the program was built from.
    pub differs: bool,
}

/// Where to look.
pub struct Places<'a> {
    /// The one that the user chose.
    pub folder: Option<&'a Path>,
    /// A program is mostly run, and its trace opened, somewhere within its project.
    pub traces: &'a [PathBuf],
}

impl Source {
    /// The trace's own copy comes first. `hash` is the recorded SHA-256, or nothing.
    pub fn find(trace: &Trace, name: &str, hash: &str, places: &Places) -> Self {
        // The kernel's own files have no length, and reading one may never end.
        let is_modest =
            |path: &Path| path.metadata().is_ok_and(|file| (1..=LARGEST_FILE).contains(&file.len()));
        let read = |folder: &Path| {
            let path = locate(folder, name).filter(|path| is_modest(path))?;
            Some((std::fs::read(&path).ok()?, path))
        };
        let matches =
            |(bytes, _): &(Vec<u8>, _)| format!("{:x}", Sha256::digest(bytes)).eq_ignore_ascii_case(hash);
        let here = std::env::current_dir().ok();
        let near = places.traces.first().into_iter().chain(&here).flat_map(|start| start.ancestors());
        let same = places
            .folder
            .into_iter()
            .chain(near)
            .take_while(|_| !hash.is_empty())
            .filter_map(read)
            .find(matches);
        let differs = !hash.is_empty() && same.is_none();
        let (bytes, on_disk) = same.or_else(|| read(places.folder?)).unzip();
        match trace.source(name) {
            Some(text) => Self { text: Some(text.to_owned()), on_disk, differs: false },
            None => Self {
                differs: differs && bytes.is_some(),
                text: bytes.map(|bytes| decode(&bytes).into_owned()),
                on_disk,
            },
        }
    }
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// By the longest end of the name that the folder has.
pub fn locate(folder: &Path, name: &str) -> Option<PathBuf> {
    let (folder, parts) =
        (dunce::canonicalize(folder).ok()?, name.rsplit(['/', '\\']).take(64).collect::<Vec<_>>());
    let mut candidates = (1..=parts.len()).rev().filter_map(|len| {
        dunce::canonicalize(folder.join(parts[..len].iter().rev().collect::<PathBuf>())).ok()
    });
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
            let source = Source::find(&trace, name, hash, &Places { folder: Some(&folder), traces: &[] });
            assert_eq!((source.text.as_deref(), source.differs), (Some("abc"), differs));
        }
        let unchosen = Places { folder: None, traces: &[folder.join("runs/a.tscape")] };
        for (name, hash, text) in
            [("src/a.cpp", abc, Some("abc")), ("src/a.cpp", "00", None), ("secret.rs", "", None)]
        {
            assert_eq!(Source::find(&trace, name, hash, &unchosen).text.as_deref(), text);
        }
    }
}
