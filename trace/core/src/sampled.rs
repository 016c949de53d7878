//! Reads a trace's sampled stacks back, whether they have times or not.

use std::ops::Range;

use crate::model::internals;
use crate::totals::label_totals;
use crate::{Arguments, Layer, Nanos, Role, Slice, Trace, TrackId};

/// The argument of a mark that stands for several samples.
pub(crate) const COUNT: &str = "samples";

pub struct Sample<'a> {
    pub time: Option<Nanos>,
    pub count: u64,
    /// The outermost first. Never none.
    pub frames: &'a [Slice],
    /// So many of them are those of the sample before.
    pub unchanged: usize,
}

pub fn has_samples(trace: &Trace) -> bool {
    trace.meanings().by_label.iter().any(|meaning| meaning.role == Role::Sample)
}

/// Whether it has samples, and no slice that was measured.
pub fn is_all(trace: &Trace) -> bool {
    let used = || trace.labels().zip(label_totals(trace)).filter(|(_, total)| total.slices > 0);
    has_samples(trace) && used().all(|(label, _)| trace.role(label) == Role::Sample)
}

/// Those of the tracks that hold samples.
pub fn tracks(trace: &Trace, tracks: impl Iterator<Item = TrackId>) -> Vec<TrackId> {
    let is_sampled = |&id: &TrackId| {
        let first = |layer: Layer| trace.track(id).row(layer).iter().next().map(|slice| slice.label);
        let label = internals::measures(trace, id).first().map(|measure| measure.path[0]);
        let label = label.or_else(|| first(Layer::Depth(0))).or_else(|| first(Layer::Instants));
        label.is_some_and(|label| trace.role(label) == Role::Sample)
    };
    if has_samples(trace) { tracks.filter(is_sampled).collect() } else { Vec::new() }
}

pub fn all_tracks(trace: &Trace) -> Vec<TrackId> {
    tracks(trace, (0..trace.tracks().len()).map(TrackId::new))
}

fn count_of(trace: &Trace, mark: &Slice, arguments: &mut Arguments) -> u64 {
    let [count] =
        if internals::may_have_args(mark) { arguments.integers(trace, mark, [COUNT]) } else { [None] };
    count.map_or(1, |count| count.max(0) as u64)
}

/// Those of one of the [`tracks`] that were taken in `time`, or all that have none.
pub fn each<E>(
    trace: &Trace,
    track: TrackId,
    time: &Range<Nanos>,
    mut visit: impl FnMut(Sample) -> Result<(), E>,
) -> Result<(), E> {
    let mut frames: Vec<Slice> = Vec::new();
    for measure in internals::measures(trace, track) {
        frames.clear();
        frames.extend(measure.path.iter().map(|&label| internals::new_slice(label, 0..0)));
        visit(Sample { time: None, count: measure.calls, frames: &frames, unchanged: 0 })?;
    }
    let (track, mut arguments) = (trace.track(track), Arguments::default());
    let mut rows =
        Vec::from_iter(track.rows().iter().map(|row| row.range(row.touching(time.clone())).peekable()));
    let marks = internals::slices_touching(track.row(Layer::Instants), time.clone()).map(|(_, mark)| mark);
    for mark in marks.filter(|mark| trace.role(mark.label) == Role::Sample) {
        while frames.pop_if(|frame| frame.end <= mark.start).is_some() {}
        let unchanged = frames.len();
        for row in rows.iter_mut().skip(unchanged) {
            while row.next_if(|frame| frame.end <= mark.start).is_some() {}
            let Some(frame) = row.next_if(|frame| frame.start <= mark.start) else { break };
            frames.push(frame);
        }
        // A table that was filtered may have lost the chart.
        frames.extend(frames.is_empty().then_some(mark));
        let count = count_of(trace, &mark, &mut arguments);
        visit(Sample { time: Some(mark.start), count, frames: &frames, unchanged })?;
    }
    Ok(())
}

/// How often [`each`] visits, at most.
pub fn len(trace: &Trace, track: TrackId) -> usize {
    trace.track(track).row(Layer::Instants).len() + internals::measures(trace, track).len()
}

/// Of one of the [`tracks`].
pub fn count(trace: &Trace, track: TrackId) -> u64 {
    let (marks, mut arguments) = (trace.track(track).row(Layer::Instants).iter(), Arguments::default());
    let marks = marks.filter(|mark| trace.role(mark.label) == Role::Sample);
    let timed = marks.map(|mark| count_of(trace, &mark, &mut arguments));
    timed
        .chain(internals::measures(trace, track).iter().map(|measure| measure.calls))
        .fold(0, u64::saturating_add)
}
