//! The figures of a whole trace that every frame needs.

use std::ops::Range;
use std::sync::Arc;

use tracescape_analysis::short_names::ShortNames;
use tracescape_analysis::summary::{NameTotal, Summary, summarise, top_functions};
use tracescape_core::added::recorded;
use tracescape_core::model::Busy;
use tracescape_core::{Progress, Trace};

const MINIMAP_BANDS: usize = 32;
/// Half as many at least.
const MINIMAP_BINS: i64 = 1024;

/// What takes a pass over every slice, unless the file has it ready.
#[derive(Clone)]
pub struct Overview {
    pub summary: Arc<Summary>,
    /// The minimap: mean stack depth, by band of tracks and bin of 2^`activity_level` ns.
    pub activity: Arc<[Vec<f32>]>,
    pub activity_level: u32,
    /// None while a large trace has yet to be gone through for it.
    pub busy: Option<Arc<Busy>>,
    pub top: Arc<[NameTotal]>,
    pub label_counts: Arc<[u64]>,
    pub short_names: Arc<ShortNames>,
    /// Of skeletons.
    pub calls: u64,
    pub has_messages: bool,
    /// Several ranks that communicate.
    pub has_ranks: bool,
    pub has_gpus: bool,
    /// It has so many ranks or threads that 3D opens on a terrain.
    pub is_crowd: bool,
    /// It has messages or collectives.
    pub communicates: bool,
}

impl Overview {
    /// The tracks of each of the minimap's bands.
    pub fn bands(tracks: usize) -> Vec<Range<usize>> {
        let count = tracks.clamp(1, MINIMAP_BANDS);
        (0..count).map(|band| band * tracks / count..(band + 1) * tracks / count).collect()
    }

    pub fn of(trace: &Trace, progress: &Progress) -> anyhow::Result<Self> {
        progress.begin("Counting", 1);
        let (summary, label_counts) =
            (summarise(recorded(trace)), tracescape_core::totals::label_counts(trace));
        progress.advance(1)?;
        let bands = Self::bands(trace.tracks().len());
        let activity_level = (trace.duration() / MINIMAP_BINS).checked_ilog2().map_or(0, |level| level + 1);
        Ok(Self {
            summary: summary.into(),
            activity: tracescape_analysis::activity::skyline(trace, &bands, activity_level, progress)?.into(),
            activity_level,
            busy: Busy::at_once(trace).cloned().map(Arc::new),
            top: top_functions(recorded(trace)).into(),
            short_names: ShortNames::of(trace, &label_counts).into(),
            label_counts: label_counts.into(),
            calls: tracescape_analysis::dataflow::call_count(trace),
            has_messages: tracescape_analysis::communication::has_messages(trace),
            has_ranks: tracescape_analysis::communication::has_ranks(trace),
            is_crowd: crate::relief::is_crowd(trace),
            has_gpus: trace.labels().any(|label| trace.is_on_gpu(label)),
            communicates: tracescape_analysis::logical::has_communication(trace),
        })
    }
}
