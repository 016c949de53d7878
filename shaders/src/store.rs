//! A trace as the GPU is to see it: how each label is drawn. Its blocks go there on demand.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use tracescape_core::recast::Recast;
use tracescape_core::remote::{FarStyles, far_side};
use tracescape_core::{Row, Slice, Trace, Track, TrackId, paging};
use wgpu::{Buffer, BufferUsages};

use crate::Gpu;
use crate::layout::{HIT, SHOWN, Style, pack_colour};

/// How the slices of one label look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paint {
    pub colour: [u8; 3],
    /// The label whose colour its time counts for.
    pub votes_as: u32,
    pub is_marked: bool,
    pub is_hidden: bool,
}

impl Paint {
    /// No colours, and one vote for each name.
    pub fn by_name(trace: &Trace) -> Vec<Self> {
        trace
            .labels()
            .map(|label| Self { votes_as: trace.namesake(label).index() as u32, ..Self::default() })
            .collect()
    }
}

/// A trace, and what tells which of its rows can have marks.
#[derive(Clone)]
pub struct Source {
    pub(crate) trace: Arc<Trace>,
    /// Its rows are drawn in place of the trace's.
    recast: Option<Arc<Recast>>,
    /// By track.
    pub(crate) has_outlier: Arc<[bool]>,
    pub(crate) has_hits: bool,
}

impl Source {
    /// The first time for a trace that was imported, this reads its slices: call it off the
    /// main thread.
    pub fn new(trace: Arc<Trace>) -> Self {
        let prepare = |track: &Track| {
            paging::overhangs(track);
            paging::has_outlier(track)
        };
        Self {
            has_outlier: trace.tracks().par_iter().map(prepare).collect::<Vec<_>>().into(),
            trace,
            recast: None,
            has_hits: false,
        }
    }

    pub fn with(self, recast: Option<Arc<Recast>>) -> Self {
        Self { recast, ..self }
    }

    pub(crate) fn track(&self, id: TrackId) -> &Track {
        self.recast.as_ref().map_or_else(|| self.trace.track(id), |recast| &recast.tracks[id.index()])
    }

    pub fn trace(&self) -> &Arc<Trace> {
        &self.trace
    }

    /// Whether it has the tracks of `old`, and each row goes on from where it was.
    pub fn continues(&self, old: &Trace) -> bool {
        let (new, identity) = (&self.trace, |slice: Slice| (slice.start, slice.end, slice.label));
        let row_continues = |old: &Row, new: &Row| {
            let settled = (0..old.len()).rfind(|&index| !old.get(index).unfinished);
            new.len() >= old.len()
                && settled.is_none_or(|last| identity(old.get(last)) == identity(new.get(last)))
        };
        let track_continues = |(old, new): (&Track, &Track)| {
            old.rows().len() <= new.rows().len()
                && old.layers().all(|layer| row_continues(old.row(layer), new.row(layer)))
        };
        (old.start_ns(), old.tracks().len(), old.counters().len())
            == (new.start_ns(), new.tracks().len(), new.counters().len())
            && old.tracks().iter().zip(new.tracks()).all(track_continues)
    }
}

pub struct Store {
    pub(crate) source: Source,
    pub(crate) styles: Buffer,
    /// For a trace on another machine.
    pub(crate) far_styles: Option<FarStyles>,
    gpu_number: u64,
    /// Differs between any two stylings of any stores, so a cache knows when its tiles are stale.
    pub(crate) edition: u64,
    /// Counts later states of the trace. Tiles from before one may be drawn until they are filled again.
    pub(crate) growths: u64,
}

impl Store {
    pub fn new(gpu: &Gpu, mut source: Source, paints: &[Paint]) -> Self {
        static EDITIONS: AtomicU64 = AtomicU64::new(1);
        let styles = styles(paints);
        source.has_hits = styles.iter().any(|style| style.key & HIT != 0);
        let buffer = gpu.storage::<Style>("styles", styles.len(), BufferUsages::empty());
        gpu.write(&buffer, 0, &styles);
        Self {
            far_styles: far_side(&source.trace).map(|_| FarStyles::new(&styles)),
            source,
            styles: buffer,
            gpu_number: gpu.number,
            edition: EDITIONS.fetch_add(1, Ordering::Relaxed),
            growths: 0,
        }
    }

    /// If not, as after a lost device, it has to be [restyled](Self::restyle) to be drawn there.
    pub fn is_on(&self, gpu: &Gpu) -> bool {
        self.gpu_number == gpu.number
    }

    /// Changes colours and hits. Unless it is recast, no block that is on the GPU is uploaded again.
    pub fn restyle(&mut self, gpu: &Gpu, recast: Option<Arc<Recast>>, paints: &[Paint]) {
        *self = Self::new(gpu, self.source.clone().with(recast), paints);
    }

    /// Takes on a later state of the trace, which [continues](Source::continues) the present one.
    pub fn grow(&mut self, gpu: &Gpu, source: Source, paints: &[Paint]) {
        *self = Self { edition: self.edition, growths: self.growths + 1, ..Self::new(gpu, source, paints) };
    }
}

pub(crate) fn styles(paints: &[Paint]) -> Vec<Style> {
    let style = |paint: &Paint| Style {
        key: paint.votes_as | if paint.is_marked { HIT } else { 0 } | if paint.is_hidden { 0 } else { SHOWN },
        colour: pack_colour(paint.colour),
    };
    paints.iter().map(style).collect()
}
