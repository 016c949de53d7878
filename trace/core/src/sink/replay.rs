//! Streams a trace into a sink.

use std::io;
use std::ops::Range;

use super::{Outline, OutlineLabel, Point, Sink, Span};
use crate::builder::PlaceKind;
use crate::model::internals::{in_time_order, stated_role};
use crate::model::{ArgsReader, BLOCK_LEN, FlowEnd, Layer, NOTE, Nanos, Row, Slice};
use crate::{Progress, Trace};

pub fn has_events(trace: &Trace, time: &Range<Nanos>) -> bool {
    let mut rows = trace.tracks.iter().flat_map(|track| track.rows.iter().chain([&track.instants]));
    let has_samples = time.start <= trace.duration
        && trace.counters.iter().any(|counter| counter.range(time.clone()).is_some());
    has_samples || rows.any(|row| !row.touching(time.clone()).is_empty())
}

/// The outline's id of each track and counter.
#[derive(Default)]
pub struct Places {
    tracks: Vec<usize>,
    counters: Vec<usize>,
}

fn is_whole(trace: &Trace, time: &Range<Nanos>) -> bool {
    time.start <= 0 && time.end > trace.duration
}

pub fn outline(trace: &Trace, time: &Range<Nanos>) -> (Outline, Places) {
    let label = |label| OutlineLabel {
        name: trace.name(label).to_owned(),
        category: trace.category(label).to_owned(),
        args: trace.labels.args(label).to_vec(),
        role: stated_role(trace, label),
    };
    let note = |warning: &String| format!("{NOTE}{}", warning.trim_start_matches(NOTE));
    let mut outline = Outline {
        labels: trace.labels().map(label).collect(),
        notes: trace.warnings.iter().map(note).collect(),
        left_out: trace.left_out.clone(),
        sources: trace.sources.clone(),
        views: trace.views.clone(),
        rank_facts: trace.rank_facts.clone(),
        start: is_whole(trace, time).then_some(trace.start_ns),
        has_own_depths: true,
        memory: trace.memory.for_passing_data().into(),
        ..Outline::default()
    };
    let mut places = Places::default();
    for host in &trace.hosts {
        let parent = Some(outline.add(PlaceKind::Host, None, host.name()));
        for device in &trace.devices[host.devices()] {
            let parent = Some(outline.add(PlaceKind::Device, parent, device.name()));
            for track in &trace.tracks[device.tracks()] {
                let kind = match (track.is_async, track.nests) {
                    (false, _) => PlaceKind::Queue,
                    (true, false) => PlaceKind::AsyncQueue,
                    (true, true) => PlaceKind::AsyncStack,
                };
                places.tracks.push(outline.add(kind, parent, track.name()));
            }
            for counter in &trace.counters[device.counters()] {
                places.counters.push(outline.add(PlaceKind::Counter, parent, counter.name()));
            }
        }
    }
    (outline, places)
}

/// So that the copy opens as the trace is now, with its format and its warnings.
pub fn outline_for_cache(trace: &Trace) -> (Outline, Places) {
    let (mut outline, places) = outline(trace, &(0..Nanos::MAX));
    // The user's rules may be others by the next time.
    for (label, id) in outline.labels.iter_mut().zip(trace.labels()) {
        label.role = trace.labels.declared_role(id);
    }
    let outline = Outline { notes: trace.warnings.clone(), imported_from: trace.format.clone(), ..outline };
    (outline, places)
}

pub fn replay(
    trace: &Trace,
    places: &Places,
    time: Range<Nanos>,
    sink: &mut dyn Sink,
    progress: &Progress,
) -> io::Result<()> {
    let on_clock = |time: Nanos| trace.start_ns + time;
    progress.begin("Writing", trace.slice_count());
    let (is_whole, mut written, mut args) = (is_whole(trace, &time), 0, ArgsReader::default());
    // In the order in which their arguments lie: by row in a paged file, or else by time.
    let (by_time, imported) = (trace.filed.args.is_none(), trace.args.for_sweeps());
    for (track, &place) in trace.tracks.iter().zip(&places.tracks) {
        let span = |layer: Layer, slice: &Slice| Span {
            start: Point { place, layer, time: on_clock(slice.start) },
            end: (!slice.unfinished).then_some(on_clock(slice.end)),
            label: slice.label.index(),
            args: &[],
        };
        let mut write = |layer: Layer, slice: Slice| {
            written += 1;
            if written % BLOCK_LEN == 0 {
                progress.advance(BLOCK_LEN as u64).map_err(io::Error::other)?;
                trace.memory.check()?;
            }
            let args = if by_time { imported.json(slice.args) } else { args.raw(trace, &slice) };
            sink.slice(&Span { args: &args, ..span(layer, &slice) })
        };
        if by_time {
            in_time_order(track, &time).try_for_each(|(depth, slice)| write(Layer::Depth(depth), slice))?;
        }
        for layer in track.layers().filter(|&layer| !by_time || layer == Layer::Instants) {
            let row: &Row = track.row(layer);
            row.range(row.touching(time.clone())).try_for_each(|slice| write(layer, slice))?;
        }
        if is_whole {
            for (depth, parts) in track.known_overhangs() {
                parts.iter().try_for_each(|part| sink.overhang(&span(Layer::Depth(*depth), &part)))?;
            }
        }
    }
    for (counter, &place) in trace.counters.iter().zip(&places.counters) {
        // The value in force at the range's start is written there.
        let during = counter.samples_during(&time).filter(|_| time.start <= trace.duration);
        let mut samples = during.map(|(at, value)| (on_clock(at.max(time.start)), value)).peekable();
        while samples.peek().is_some() {
            sink.samples(place, &Vec::from_iter(samples.by_ref().take(BLOCK_LEN)))?;
        }
    }
    let is_written = |FlowEnd { slice, .. }: FlowEnd| {
        is_whole || trace.track(slice.track).row(slice.layer).touching(time.clone()).contains(&slice.index)
    };
    let point = |end: FlowEnd| Point {
        place: places.tracks[end.slice.track.index()],
        layer: end.slice.layer,
        time: on_clock(end.time),
    };
    for flow in trace.flows().filter(|flow| is_written(flow.from) && is_written(flow.to)) {
        let ends = [flow.from, flow.to];
        sink.flow(ends.map(point), flow.label.index(), Some(ends.map(|end| end.slice.index as u64)))?;
    }
    if is_whole {
        sink.busy(trace, progress)?;
    }
    progress.advance(0).map_err(io::Error::other)?;
    trace.memory.check()
}
