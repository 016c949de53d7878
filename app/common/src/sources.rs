//! Finds the source files that a trace names. Their paths are the trace's word and no more: a file is
//! shown only if it has the recorded hash, or lies under a folder that the user chose.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use tracescape_core::Trace;

const LARGEST_FILE: u64 = 4 << 20;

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
        let folders = places.folder.into_iter().chain(near);
        let same = folders.take_while(|_| !hash.is_empty()).filter_map(read).find(matches);
        let differs = !hash.is_empty() && same.is_none();
        let (bytes, on_disk) = same.or_else(|| read(places.folder?)).unzip();
        match trace.source(name) {
            Some(text) => Self { text: Some(text.to_owned()), on_disk, differs: false },
            None => Self {
                differs: differs && bytes.is_some(),
                text: bytes.map(|bytes| tracescape_core::text_file::decode(&bytes)),
                on_disk,
            },
        }
    }
}

/// Keeps the file that it last quoted from, with the folder that was chosen then.
#[derive(Default)]
pub struct Quoter(Option<((String, Option<PathBuf>), Source)>);

impl Quoter {
    /// None if the file is not at hand as it was during the run.
    pub fn quote(
        &mut self,
        trace: &Trace,
        (file, hash): (&str, &str),
        line: usize,
        places: &Places,
    ) -> Option<String> {
        let key = (file.to_owned(), places.folder.map(Path::to_owned));
        self.0.take_if(|(quoted, _)| *quoted != key);
        let (_, source) = self.0.get_or_insert_with(|| (key, Source::find(trace, file, hash, places)));
        Some(source.text.as_ref().filter(|_| !source.differs)?.lines().nth(line.checked_sub(1)?)?.to_owned())
    }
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
            tracescape_formats::read(&br#"{"ph":"i","ts":0}"#[..], "test", &Default::default()).unwrap();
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
