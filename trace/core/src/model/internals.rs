//! What Tracescape's own crates need of the documented types. These are functions and not methods,
//! so that the reference of those types shows only what their users can rely on.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::meaning::{Kind, Meaning, Role};
pub use super::track::in_time_order;
use super::{
    ArgsId, Block, CachedArgs, Clock, Counter, Flow, FlowEnd, Flows, LabelId, Measure, Nanos, RankFacts, Row,
    Slice, SliceId, Trace, Track, TrackId,
};
use crate::memory::{Memory, locked};

/// The trace's budget, which also knows what could not be read.
pub fn memory(trace: &Trace) -> &Memory {
    &trace.memory
}

#[inline]
pub fn flows(trace: &Trace) -> &Flows {
    &trace.flows
}

pub fn keep_sums(trace: &mut Trace, keeper: Arc<dyn crate::keeper::Keeper>) {
    trace.filed.keeper = Some(keeper);
}

/// Its filters then use the columns of the copy that `open` finds in the cache.
pub fn use_cached_args(trace: &Trace, open: impl FnOnce(&Arc<Memory>) -> Option<Trace>) {
    if trace.args.count() > 0
        && let Some(cached) = open(&trace.memory).and_then(|copy| CachedArgs::of(trace, copy))
    {
        trace.filed.cached_args.get_or_init(|| cached);
    }
}

/// Whether its slices count in sums by name. A skeleton's chunks do not: their call has their time.
#[inline]
pub fn is_summed(trace: &Trace, label: LabelId) -> bool {
    trace.role(label).is_summed() && Kind::of(trace, label) != Kind::Chunk
}

pub fn rank_facts(trace: &Trace) -> &RankFacts {
    &trace.rank_facts
}

/// One value of each type is kept with the trace. A second asker waits for the first, so none may be a
/// thread of rayon's pool.
pub fn derived<T: Send + Sync + 'static, E>(
    trace: &Trace,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<Arc<T>, E> {
    let slot = {
        let mut all = locked(&trace.filed.derived);
        let known = all.iter().find_map(|slot| slot.clone().downcast::<Mutex<Option<Arc<T>>>>().ok());
        known.unwrap_or_else(|| {
            let slot = Arc::new(Mutex::new(None));
            all.push(slot.clone());
            slot
        })
    };
    match &mut *locked(&slot) {
        Some(value) => Ok(value.clone()),
        unknown => Ok(unknown.insert(make()?.into()).clone()),
    }
}

/// The text of each view file that the trace carries.
pub fn views(trace: &Trace) -> impl ExactSizeIterator<Item = &str> {
    trace.views.iter().map(AsRef::as_ref)
}

/// What a trace without a timeline has in place of the track's slices.
pub fn measures(trace: &Trace, track: TrackId) -> &[Measure] {
    trace.measures.get(track.index()).map_or(&[], Vec::as_slice)
}

/// The label whose [`index`](LabelId::index) that is.
#[inline]
pub fn label_at(index: usize) -> LabelId {
    LabelId(index as u32)
}

/// What all slices of the label share: the text of a JSON object, or nothing.
#[inline]
pub fn label_args(trace: &Trace, label: LabelId) -> &[u8] {
    trace.labels.args(label)
}

/// The text of a JSON object or nothing, without the arguments of the slice's label.
pub fn own_args(trace: &Trace, slice: &Slice) -> Vec<u8> {
    locked(&trace.filed.reader).own(trace, slice)
}

/// Beside those of its label.
#[inline]
pub fn may_have_args(slice: &Slice) -> bool {
    slice.args != ArgsId::NONE
}

/// The role that an export has to state, because name and category do not tell it.
pub fn stated_role(trace: &Trace, label: LabelId) -> Option<Role> {
    let Meaning { role, is_corrected, .. } = trace.meanings().by_label[label.index()];
    if is_corrected { Some(role) } else { trace.labels.declared_role(label) }
}

/// Whether the track's rows are a stack of calls. Otherwise its slices only share them.
#[inline]
pub fn nests(track: &Track) -> bool {
    track.nests
}

#[inline]
pub fn blocks(row: &Row) -> &[Arc<Block>] {
    &row.blocks
}

#[inline]
pub fn clock(row: &Row) -> Clock {
    row.clock
}

/// The index of the first slice that starts at `time` or later.
#[inline]
pub fn first_from(row: &Row, time: Nanos) -> usize {
    row.first_from(time)
}

/// The slices that start before `time`. It reads each block once, and keeps none.
pub fn slices_before(row: &Row, time: Nanos) -> impl Iterator<Item = Slice> {
    row.range(0..first_from(row, time))
}

/// The slices that touch `time`, with their indices. It reads each block once, and keeps none.
pub fn slices_touching(row: &Row, time: Range<Nanos>) -> impl Iterator<Item = (usize, Slice)> {
    let indices = row.touching(time);
    indices.clone().zip(row.range(indices))
}

/// Only the last slice can be unfinished.
pub fn ends_unfinished(row: &Row) -> bool {
    row.blocks.last().is_some_and(|block| block.head.end == super::OPEN)
}

pub fn last_slice(row: &Row) -> Option<Slice> {
    row.last()
}

/// One that is in no trace, and has no arguments of its own.
pub fn new_slice(label: LabelId, time: Range<Nanos>) -> Slice {
    Slice {
        start: time.start,
        end: time.end,
        label,
        unfinished: false,
        args: ArgsId::NONE,
        seat: Default::default(),
    }
}

pub fn new_flow(from: FlowEnd, to: FlowEnd, label: LabelId) -> Flow {
    Flow { from, to, label }
}

#[inline]
pub fn new_flow_end(slice: SliceId, time: Nanos) -> FlowEnd {
    FlowEnd { slice, time }
}

pub fn new_counter(name: String, device: usize, samples: Vec<(Nanos, f64)>) -> Counter {
    Counter::new(name, device, super::sample_pages(samples, &Arc::default()), 0)
}

/// From the one that is in force as `time` begins.
pub fn samples_during<'a>(
    counter: &'a Counter,
    time: &Range<Nanos>,
) -> impl Iterator<Item = (Nanos, f64)> + use<'a> {
    counter.samples_during(time)
}

/// Its slices are under way, and are no thread's work.
pub fn is_async(track: &Track) -> bool {
    track.is_async
}

/// The least and greatest of all its values. It reads none of them.
pub fn extremes(counter: &crate::Counter) -> Option<(f64, f64)> {
    counter.extremes()
}
