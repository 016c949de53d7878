//! Starting and ending a recording, and the loop of its background thread.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::event_writer::EventWriter;
use super::ring::{self, Arrival};
use crate::backends::gpu::Gpu;

/// The file is whole up to this long ago, and a nap more.
const FLUSH_EVERY: Duration = Duration::from_millis(80);
const SHORTEST_NAP: Duration = Duration::from_micros(200);
const LONGEST_NAP: Duration = Duration::from_millis(40);
/// A ring this full after a nap makes the next one shorter.
const BUSY_RING: usize = 1 << 12;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Sets up the recording of a trace.
///
/// | variable | overrides |
/// | --- | --- |
/// | `TRACESCAPE_TRACE` | the path; `off` records nothing |
/// | `TRACESCAPE_SOURCES` | [`sources`](Self::sources): `on` or `off` |
#[derive(Clone, Debug)]
pub struct Recorder {
    path: PathBuf,
    embeds_sources: bool,
    views: Vec<String>,
}

/// Records until it is dropped. The file can be opened, and followed, meanwhile.
#[must_use = "recording ends when this is dropped: bind it, as in `let _recording = …`"]
#[derive(Debug)]
pub struct Recording {
    running: Option<(PathBuf, Arc<AtomicBool>, JoinHandle<()>)>,
}

impl Recorder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), embeds_sources: false, views: Vec::new() }
    }

    /// Whether the text of the source files that events name goes into the trace, and so to whoever
    /// gets it. By default only their paths and hashes do.
    pub fn sources(mut self, embeds: bool) -> Self {
        self.embeds_sources = embeds;
        self
    }

    /// Puts the text of a view file into the trace, so that Tracescape shows those views with it.
    /// The text is not looked at here: Tracescape reports a mistake in it.
    pub fn views(mut self, ron: impl Into<String>) -> Self {
        self.views.push(ron.into());
        self
    }

    /// Fails if the file cannot be made, or another recording is on. A later failure, such as a
    /// full disk, ends the recording with a warning on stderr, and the program goes on.
    pub fn start(self) -> io::Result<Recording> {
        let setting = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
        let path = setting("TRACESCAPE_TRACE").map_or(self.path, PathBuf::from);
        if path.as_os_str() == "off" {
            return Ok(Recording { running: None });
        }
        let embeds_sources =
            setting("TRACESCAPE_SOURCES").map_or(self.embeds_sources, |value| value == "on" || value == "1");
        if IS_TAKEN.swap(true, Ordering::AcqRel) {
            return Err(io::Error::other("another recording is on"));
        }
        begin(&path, embeds_sources, &self.views).map_err(|error| {
            IS_TAKEN.store(false, Ordering::Release);
            io::Error::new(error.kind(), format!("{}: cannot record: {error}", path.display()))
        })
    }
}

fn begin(path: &Path, embeds_sources: bool, views: &[String]) -> io::Result<Recording> {
    let event_writer = EventWriter::new(path, embeds_sources, views)?;
    let (stops, (arrivals, arrived)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let (own_path, own_stops) = (path.to_owned(), stops.clone());
    let (opened, is_open) = mpsc::channel();
    let writer = thread::Builder::new().name("trace writer".to_owned()).spawn(move || {
        ring::open(arrivals, thread::current());
        let _ = opened.send(());
        if let Err(error) = write_until_stopped(event_writer, &arrived, &own_stops) {
            ring::close();
            let _ =
                writeln!(io::stderr(), "warning: {}: the recording has stopped: {error}", own_path.display());
        }
    })?;
    is_open.recv().map_err(io::Error::other)?;
    Ok(Recording { running: Some((path.to_owned(), stops, writer)) })
}

fn write_until_stopped(
    mut event_writer: EventWriter,
    arrived: &Receiver<Arrival>,
    stops: &AtomicBool,
) -> io::Result<()> {
    let (mut flushed, mut nap) = (Instant::now(), SHORTEST_NAP);
    loop {
        let is_last = stops.load(Ordering::Acquire);
        // Asked first: a call's submission is then in its ring before its time is known.
        let gpu_spans = Gpu::started()
            .filter(|_| is_last || nap == LONGEST_NAP || flushed.elapsed() >= FLUSH_EVERY / 2)
            .map(|gpu| (gpu, gpu.finished_calls(is_last)));
        arrived.try_iter().try_for_each(|arrival| event_writer.admit(arrival))?;
        let fullest = event_writer.drain()?;
        if let Some((gpu, spans)) = gpu_spans {
            spans.into_iter().try_for_each(|span| event_writer.gpu_span(gpu, &span))?;
        }
        if is_last {
            return event_writer.finish();
        }
        if flushed.elapsed() >= FLUSH_EVERY {
            event_writer.flush()?;
            flushed = Instant::now();
        }
        nap = if fullest >= BUSY_RING { SHORTEST_NAP } else { (nap * 2).min(LONGEST_NAP) };
        if fullest < 4 * BUSY_RING {
            thread::park_timeout(nap);
        }
    }
}

impl Recording {
    /// Where the trace goes; none when recording is switched off.
    pub fn path(&self) -> Option<&Path> {
        self.running.as_ref().map(|(path, ..)| path.as_path())
    }
}

impl Drop for Recording {
    /// Waits for the GPU's last calls, and finishes the file.
    fn drop(&mut self) {
        let Some((_, stops, writer)) = self.running.take() else { return };
        ring::close();
        stops.store(true, Ordering::Release);
        writer.thread().unpark();
        // A panic there has been reported already.
        let _ = writer.join();
        IS_TAKEN.store(false, Ordering::Release);
    }
}
