//! The files of one trace, with those of its archives in their place.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use tracescape_core::input::{Expansion, Input, Meter};
use tracescape_core::{Error, Progress};

use super::archive;
use super::files::{name_of, with_companions};
use super::format::HEAD_LEN;
use super::formats::is_known;
use super::unpack::{input_of, unpacked};

/// Enough to tell an archive, or a file that Tracescape wrote.
const START_LEN: usize = 512;
/// As in the `.tar.gz` within the zip of a build's results.
const MAX_LAYERS: usize = 3;

#[derive(Clone)]
pub(super) struct Part {
    pub path: PathBuf,
    /// As its user knows it: a member's is below its archive's.
    pub name: PathBuf,
    /// It does not merely lie in a folder or an archive.
    pub is_named: bool,
    /// That of its archive.
    pub within: Option<Expansion>,
    /// Its first bytes, unpacked.
    pub start: Vec<u8>,
}

impl Part {
    fn new(path: PathBuf, name: PathBuf, is_named: bool, within: Option<Expansion>) -> Self {
        Self { start: start_of(&path, START_LEN), path, name, is_named, within }
    }
}

/// Nothing for a pipe, which cannot be read twice.
fn start_of(path: &Path, len: usize) -> Vec<u8> {
    let (progress, mut start) = (Progress::default(), Vec::new());
    let meter = Meter::new(&progress, Default::default());
    if path.is_file() {
        // Whoever reads the file says what is wrong with it.
        _ = File::open(path)
            .and_then(|file| unpacked(file, &meter)?.take(len as u64).read_to_end(&mut start));
    }
    start
}

#[derive(Default)]
pub(super) struct Listing {
    pub parts: Vec<Part>,
    pub warnings: Vec<String>,
    /// The bytes of the archives.
    pub packed_len: u64,
    folders: Vec<tempfile::TempDir>,
}

impl Listing {
    /// Each file comes with whether it was named.
    pub fn of(files: Vec<(PathBuf, bool)>, progress: &Progress) -> Result<Self, Error> {
        let part =
            |(path, is_named): (PathBuf, _)| Part::new(path.clone(), name_of(&path).into(), is_named, None);
        let mut listing = Self::default();
        listing.add(files.into_iter().map(part).collect(), 0, progress)?;
        Ok(listing)
    }

    pub fn of_archive(input: &mut Input, name: &str, path: Option<&Path>) -> Result<Self, Error> {
        let mut listing = Self::default();
        listing.unpack(input, Path::new(name), path, 0)?;
        Ok(listing)
    }

    pub fn only(&self, part: &Part) -> Self {
        Self { parts: vec![part.clone()], packed_len: self.packed_len, ..Self::default() }
    }

    /// An archive that lies beside traces is often those very traces, so it is left packed.
    fn add(&mut self, parts: Vec<Part>, layer: usize, progress: &Progress) -> Result<(), Error> {
        let is_archive = |part: &Part| archive::recognises(&part.start);
        let is_trace =
            |part: &Part| !part.is_named && !is_archive(part) && is_known(&start_of(&part.path, HEAD_LEN));
        let opens_all = layer < MAX_LAYERS && parts.iter().any(is_archive) && !parts.iter().any(is_trace);
        for part in parts {
            if !(is_archive(&part) && (part.is_named || opens_all)) {
                self.parts.push(part);
                continue;
            }
            let unread = |cause| Error::read(part.name.display().to_string(), cause);
            progress.begin("Unpacking", part.path.metadata().map_err(unread)?.len());
            let meter =
                Meter { progress, refusal: Default::default(), expansion: part.within.unwrap_or_default() };
            let mut input = File::open(&part.path).and_then(|file| input_of(file, meter)).map_err(unread)?;
            input.fill(HEAD_LEN);
            self.unpack(&mut input, &part.name, Some(&part.path), layer)?;
        }
        Ok(())
    }

    fn unpack(
        &mut self,
        input: &mut Input,
        name: &Path,
        path: Option<&Path>,
        layer: usize,
    ) -> Result<(), Error> {
        let (progress, shown) = (input.progress(), name.display().to_string());
        let scratch = archive::unpack(input, path);
        progress.advance(0)?;
        input.meter().refusal.check(&shown)?;
        let scratch = scratch.map_err(|cause| Error::unusable(&shown, cause))?;

        let files = with_companions(scratch.files()?.into_iter().map(|file| (file, false)).collect());
        let part = |(file, _): (PathBuf, bool)| {
            let name = name.join(file.strip_prefix(scratch.root.path()).unwrap_or(&file));
            Part::new(file, name, false, Some(scratch.meter.expansion.of_member()))
        };
        let parts = Vec::from_iter(files.into_iter().map(part));
        let own_name = name.file_name().unwrap_or_default().display();
        self.warnings.extend(scratch.warnings.into_lines().iter().map(|line| format!("{own_name}: {line}")));
        if parts.is_empty() {
            self.warnings.push(format!("{own_name}: The archive holds no file"));
        }
        self.packed_len += if layer == 0 { scratch.meter.expansion.packed_len() } else { 0 };
        self.folders.push(scratch.root);
        self.add(parts, layer + 1, progress)
    }
}
