use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::frame::{FILE_HEADER_LEN, MARKER, TAIL, TAIL_LEN, is_known_version};
use super::read::{Known, Reader};
use crate::builder::Builder;
use crate::input::{Input, Meter, Source};
use crate::memory::Memory;
use crate::{Error, Progress, Trace};

const SOURCE: Source = Source { index: 0, name: "", path: None, fallback_host: "", previews: None };

/// Changes a trace before it is handed out, as the user's rules for roles do.
pub type Correction = Arc<dyn Fn(&mut Trace) + Send + Sync + RefUnwindSafe>;

/// What [`Follower::read_on`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Growth {
    Unchanged,
    Grown,
    /// The writer has ended the file. It may have grown too.
    Finished,
    /// The file is another one now: open it anew.
    Replaced,
}

/// Reads a `.tscape` file that is still being written, each byte once.
pub struct Follower {
    path: PathBuf,
    builder: Builder,
    correction: Option<Correction>,
    known: Known,
    /// The bytes before `known.whole_up_to`, which tell that the file is still the same.
    last_bytes: [u8; FILE_HEADER_LEN],
}

fn bytes_at<const LEN: usize>(file: &mut File, position: SeekFrom) -> io::Result<[u8; LEN]> {
    let mut bytes = [0; LEN];
    file.seek(position)?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

/// As [`Follower::new`], within a budget.
pub fn follow(path: &Path, memory: Arc<Memory>, correction: Option<Correction>) -> Option<Follower> {
    let mut file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let header: [u8; FILE_HEADER_LEN] = bytes_at(&mut file, SeekFrom::Start(0)).ok()?;
    let tail = bytes_at::<TAIL_LEN>(&mut file, SeekFrom::End(-(TAIL_LEN as i64)));
    let is_ended = tail.is_ok_and(|tail| tail.starts_with([*MARKER, TAIL].as_flattened()));
    let is_native = is_known_version(&header);
    (is_native && !is_ended).then(|| Follower {
        path: path.to_owned(),
        builder: Builder::within(memory),
        correction,
        known: Known::after_header(),
        last_bytes: header,
    })
}

impl Follower {
    /// None unless the path is a plain `.tscape` file that its writer has not ended.
    pub fn new(path: &Path) -> Option<Self> {
        follow(path, Arc::default(), None)
    }

    /// Reads the whole frames that have come since the last time.
    pub fn read_on(&mut self, progress: &Progress) -> Result<Growth, Error> {
        let growth = self.try_read_on(progress);
        progress.advance(0)?;
        growth.map_err(|cause| Error::Read { file: self.path.display().to_string(), cause })
    }

    fn try_read_on(&mut self, progress: &Progress) -> io::Result<Growth> {
        let (mut file, start) = (File::open(&self.path)?, self.known.whole_up_to);
        let before = |offset: u64| SeekFrom::Start(offset - FILE_HEADER_LEN as u64);
        if bytes_at(&mut file, before(start)).ok() != Some(self.last_bytes) {
            return Ok(Growth::Replaced);
        }
        // Only up to the present end: a fast writer would otherwise never let this finish.
        let len = file.metadata()?.len().saturating_sub(start);
        progress.begin("Reading", len);
        let meter = Meter::new(progress, self.builder.refusal().clone());
        let stream = meter.plain(meter.packed((&file).take(len)), false);
        let mut input = Input::new(Box::new(stream), meter).starting_at(start);
        Reader { builder: &mut self.builder, source: &SOURCE, known: &mut self.known }.frames(&mut input);
        drop(input);
        self.last_bytes = bytes_at(&mut file, before(self.known.whole_up_to))?;
        Ok(match (self.known.is_ended, self.known.whole_up_to > start) {
            (true, _) => Growth::Finished,
            (false, true) => Growth::Grown,
            (false, false) => Growth::Unchanged,
        })
    }

    /// The trace so far. It shares its slices with the ones before it, and each of its rows
    /// begins with the finished slices that the row had then.
    pub fn trace(&self, progress: &Progress) -> Result<Trace, Error> {
        let (mut builder, name) = (self.builder.clone(), self.path.display().to_string());
        Reader { builder: &mut builder, source: &SOURCE, known: &mut self.known.clone() }.conclude();
        if !builder.end_file("tscape", 0) {
            let cause = format!("no event yet in its {} whole bytes", self.known.whole_up_to);
            return Err(Error::unusable(&name, cause));
        }
        let mut trace = builder.finish(&name, progress)?;
        self.correction.iter().for_each(|correct| correct(&mut trace));
        Ok(trace)
    }
}
