//! Large imports, kept as `.tscape` files that open at once, and the sums of large traces.
//!
//! An entry is named by its source's paths, and then by their state. A changed source so misses
//! its entry, and the new one replaces it.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tracescape_core::memory::Memory;
use tracescape_core::model::internals;
use tracescape_core::native::{Purpose, open_paged};
use tracescape_core::sums::Keeper;
use tracescape_core::whole::{self, Readers};
use tracescape_core::{Error, Progress, Stamp, Trace, private};

use crate::export;
use crate::import::TimeUnit;

const MAX_BYTES: u64 = 16 << 30;
/// Of each end of a source. They are for file systems that keep no time of the last change.
const SAMPLED_LEN: u64 = 4 << 10;
/// A half-written entry this old has lost its writer.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

#[derive(Clone, Debug)]
pub struct CacheEntry {
    folder: PathBuf,
    /// Each with whether it was named, and not merely found in a folder.
    sources: Vec<(PathBuf, bool)>,
    time_unit: Option<TimeUnit>,
    source_key: String,
    name: String,
}

impl CacheEntry {
    /// None unless every source is a regular file.
    pub(crate) fn new(
        folder: &Path,
        sources: Vec<(PathBuf, bool)>,
        time_unit: Option<TimeUnit>,
    ) -> Option<Self> {
        let (mut paths, mut state) = (DefaultHasher::new(), DefaultHasher::new());
        // A later build may import the same file better.
        (tracescape_core::SOURCE_HASH, env!("SOURCE_HASH")).hash(&mut state);
        time_unit.inspect(|unit| unit.hash(&mut state));
        for (source, is_named) in &sources {
            let file = File::open(Some(source).filter(|source| source.is_file())?).ok()?;
            (source.canonicalize().ok()?, source.file_name(), is_named).hash(&mut paths);
            hash_state(file, &mut state).ok()?;
        }
        let source_key = format!("{:016x}-", paths.finish());
        let name = format!("{source_key}{:016x}.tscape", state.finish());
        Some(Self { folder: folder.to_owned(), sources, time_unit, source_key, name })
    }

    pub(crate) fn source_bytes(&self) -> u64 {
        self.sources.iter().filter_map(|(source, _)| fs::metadata(source).ok()).map(|file| file.len()).sum()
    }

    /// False once a source has changed.
    pub(crate) fn is_current(&self) -> bool {
        Self::new(&self.folder, self.sources.clone(), self.time_unit).is_some_and(|now| now.name == self.name)
    }

    pub(crate) fn open(&self, memory: &Arc<Memory>) -> Option<Trace> {
        let path = self.folder.join(&self.name);
        let trace = open_paged(&path, Purpose::Cache, memory)?;
        mark_as_used(&path);
        memory.remove_if_damaged(path);
        Some(trace)
    }

    /// `trace` is the one that this entry came with.
    pub fn write(&self, trace: &Trace, progress: &Progress) -> Result<(), Error> {
        self.fill(|path| export::save_as_cache(trace, path, progress))?;
        internals::use_cached_args(trace, |memory| self.open(memory));
        Ok(())
    }

    fn fill(&self, write: impl FnOnce(&Path) -> Result<(), Error>) -> Result<(), Error> {
        let failed = |cause: io::Error| Error::write(self.folder.display().to_string(), cause);
        // Also before: what earlier writers left may be what fills the disk.
        private::create_folder(&self.folder).and_then(|()| self.trim(MAX_BYTES)).map_err(failed)?;
        write(&self.folder.join(&self.name))?;
        self.trim(MAX_BYTES).map_err(failed)
    }

    /// That of something else that is made of the same sources.
    fn beside(&self, what: &str, state: u64) -> Self {
        let key =
            |own: &str, state: u64| BuildHasherDefault::<DefaultHasher>::new().hash_one((own, what, state));
        let source_key = format!("{:016x}-", key(&self.source_key, 0));
        Self {
            name: format!("{source_key}{:016x}.tscape", key(&self.name, state)),
            source_key,
            ..self.clone()
        }
    }

    /// Removes the source's older entries, and those used longest ago that are past the bound.
    /// The folder may be one of the user's own, so other files are left alone.
    fn trim(&self, most_bytes: u64) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let (name, Ok(metadata)) = (entry.file_name().to_string_lossy().into_owned(), entry.metadata())
            else {
                continue;
            };
            let age = metadata.modified()?.elapsed().unwrap_or_default();
            let is_whole = name.len() == self.name.len();
            let is_outdated = if is_whole {
                name.starts_with(&self.source_key) && name != self.name
            } else {
                age > ABANDONED_AFTER
            };
            if is_entry_name(&name) {
                entries.push((is_outdated, age, metadata.len(), entry.path()));
            }
        }
        entries.sort();
        let mut kept = 0;
        for (is_outdated, _, len, path) in entries {
            if (is_outdated || kept + len > most_bytes) && !path.ends_with(&self.name) {
                // Another program may have it open, or have removed it.
                let _ = fs::remove_file(path);
            } else {
                // Earlier releases left theirs for all to read.
                let _ = File::open(path).and_then(|file| private::restrict(&file));
                kept += len;
            }
        }
        Ok(())
    }
}

impl Keeper for CacheEntry {
    fn path(&self, name: &str, state: u64) -> PathBuf {
        let path = self.folder.join(self.beside(name, state).name);
        mark_as_used(&path);
        path
    }

    fn keep(&self, name: &str, state: u64, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) {
        if self.is_current() {
            let _ = self.beside(name, state).fill(|path| whole::write_for(Readers::Owner, path, write));
        }
    }
}

/// By its time. In a read-only folder that may stay.
fn mark_as_used(path: &Path) {
    let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

/// Whole, or while it is being written.
fn is_entry_name(name: &str) -> bool {
    let is_key = |key: &str| key.len() == 16 && key.bytes().all(|byte| byte.is_ascii_hexdigit());
    let keys = name.trim_start_matches('.').split_once(".tscape").and_then(|(keys, _)| keys.split_once('-'));
    keys.is_some_and(|(source, state)| is_key(source) && is_key(state))
}

fn hash_state(mut file: File, state: &mut DefaultHasher) -> io::Result<()> {
    let stamp @ Stamp { len, .. } = Stamp::of(&file)?;
    stamp.hash(state);
    // Outside Unix no time is beyond a program's reach, so all the bytes have to tell.
    let parts =
        if cfg!(unix) { [0..SAMPLED_LEN, len.saturating_sub(SAMPLED_LEN)..len] } else { [0..len, len..len] };
    let mut bytes = flate2::CrcWriter::new(io::sink());
    for part in parts {
        file.seek(SeekFrom::Start(part.start))?;
        io::copy(&mut (&file).take(part.end - part.start), &mut bytes)?;
    }
    bytes.crc().sum().hash(state);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_drops_the_least_recently_used_and_the_abandoned_but_no_file_of_the_user() {
        let folder = tempfile::tempdir().unwrap();
        let add = |name: &str, minutes: u64| {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(100)
                .and_then(|()| file.set_modified(SystemTime::now() - Duration::from_mins(minutes)))
                .unwrap();
        };
        add("own.tscape", 900);
        let entry =
            CacheEntry::new(folder.path(), vec![(folder.path().join("own.tscape"), true)], None).unwrap();
        let other = |key: u64| format!("{key:016x}-{:016x}.tscape", 0);
        add(&entry.name, 0);
        add(&format!("{}{:016x}.tscape", entry.source_key, 7), 1);
        add(&format!(".{}.x1y2z3", other(9)), 70);
        (1..=3).for_each(|key| add(&other(key), 10 * key));
        entry.trim(350).unwrap();
        let mut left: Vec<_> =
            fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, [&other(1), &other(2), &entry.name, "own.tscape"]);
    }
}
