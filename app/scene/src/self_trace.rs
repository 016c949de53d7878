//! A trace of Tracescape itself: its frames, the GPU's passes, and the stages of its loads.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use rustc_hash::FxHashMap;
use tracescape_core::builder::PlaceKind;
use tracescape_core::native::Writer;
use tracescape_core::sink::{Point, Span};
use tracescape_core::{Layer, Nanos};

use crate::timing::{FrameTiming, PHASES};

/// Each with its parent. A place's id is its position.
const PLACES: [(PlaceKind, Option<usize>, &str); 9] = [
    (PlaceKind::Host, None, ""),
    (PlaceKind::Device, Some(0), "Tracescape"),
    (PlaceKind::Queue, Some(1), "main"),
    (PlaceKind::Queue, Some(1), "loader"),
    (PlaceKind::Counter, Some(1), "pending tiles"),
    (PlaceKind::Counter, Some(1), "paged in (MiB)"),
    (PlaceKind::Device, Some(0), "GPU"),
    (PlaceKind::Queue, Some(6), "passes"),
    (PlaceKind::Counter, Some(6), "uploaded slices"),
];
const MAIN: usize = 2;
const LOADER: usize = 3;
const PASSES: usize = 7;
const COUNTERS: [usize; 3] = [4, 5, 8];

pub struct SelfTrace {
    start: Instant,
    frames: Vec<FrameTiming>,
    stages: Vec<(&'static str, Range<Instant>)>,
    is_loading: bool,
}

impl SelfTrace {
    pub fn start() -> Self {
        Self { start: Instant::now(), frames: Vec::new(), stages: Vec::new(), is_loading: false }
    }

    pub fn add_frames(&mut self, frames: &[FrameTiming]) {
        self.frames.extend(frames.iter().filter(|frame| frame.edges[0] >= self.start).cloned());
    }

    /// To be told often while there is a load, and once when it is over.
    pub fn note_stage(&mut self, stage: Option<&'static str>) {
        let now = Instant::now();
        let last = self.stages.last_mut().filter(|_| self.is_loading).map(|(name, time)| {
            time.end = now;
            *name
        });
        self.stages.extend(stage.filter(|_| stage != last).map(|name| (name, now..now)));
        self.is_loading = stage.is_some();
    }

    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        anyhow::ensure!(
            !(self.frames.is_empty() && self.stages.is_empty()),
            "{}: not written, because no frame was drawn",
            path.display()
        );
        Ok(tracescape_core::write_whole(path, |out| self.write(out))?)
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (mut writer, mut labels) = (Writer::new(out)?, FxHashMap::default());
        for (id, (kind, parent, name)) in PLACES.into_iter().enumerate() {
            writer.place(id, kind, parent, name)?;
        }
        let clock = |instant: Instant| (instant - self.start).as_nanos() as Nanos;
        let mut slice =
            |writer: &mut Writer<_>, place: usize, depth: u32, name: &'static str, time: Range<Nanos>| {
                let label = labels.get(name).copied().unwrap_or(labels.len());
                if labels.insert(name, label).is_none() {
                    writer.label(label, name, PLACES[place].2, &[], None)?;
                }
                let start = Point { place, layer: Layer::Depth(depth), time: time.start };
                writer.slice(&Span { start, end: Some(time.end), label, args: &[] })
            };
        for (name, time) in &self.stages {
            slice(&mut writer, LOADER, 0, name, clock(time.start)..clock(time.end))?;
        }
        let mut gpu_free: Nanos = 0;
        for frame in &self.frames {
            let edges = frame.edges.map(clock);
            slice(&mut writer, MAIN, 0, "frame", edges[0]..edges[PHASES.len()])?;
            for (name, time) in frame.phases() {
                slice(&mut writer, MAIN, 1, name, clock(time.start)..clock(time.end))?;
            }
            // The GPU has a clock of its own. Its passes are placed from the earliest that they can have begun.
            let earliest = edges[PHASES.len() - 1].max(gpu_free);
            for (name, time) in &frame.passes {
                let start =
                    (earliest + time.start.saturating_sub(frame.passes[0].1.start) as Nanos).max(gpu_free);
                gpu_free = start + (time.end - time.start) as Nanos;
                slice(&mut writer, PASSES, 0, name, start..gpu_free)?;
            }
            let values = [frame.pending_tiles as u64, frame.paged_in_bytes >> 20, frame.uploaded_slices];
            for (counter, value) in COUNTERS.into_iter().zip(values) {
                writer.sample(counter, edges[0], value as f64)?;
            }
        }
        writer.finish()
    }
}
