//! Moves devices in time against one another.

use std::ops::Range;

use rayon::prelude::*;

use crate::model::{CLOCK_RANGE, Nanos, RankFacts, Row, Trace, Track};

/// From the first event to the last, once each device is moved. An unfinished slice has only its start.
fn span(trace: &Trace, by_device: &[Nanos]) -> Option<Range<i128>> {
    let of_row = |row: &Row| {
        let last = row.last()?;
        Some([row.clock.time(row.blocks.first()?).start, if last.unfinished { last.start } else { last.end }])
    };
    let of_tracks = trace.tracks.iter().flat_map(|track| {
        let rows = track.rows.iter().chain([&track.instants]);
        rows.filter_map(of_row).flatten().map(|time| (track.device, time))
    });
    let of_counters = trace
        .counters
        .iter()
        .flat_map(|counter| counter.ends().into_iter().flatten().map(|time| (counter.device(), time)));
    let times =
        of_tracks.chain(of_counters).map(|(device, time)| i128::from(time) + i128::from(by_device[device]));
    times.map(|time| time..time).reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))
}

/// Each device's events become that much later, and the `facts` tell of it from now on. Nothing changes if
/// that would put an event beyond [`CLOCK_RANGE`].
pub fn shift_devices(trace: &mut Trace, by_device: &[Nanos], facts: RankFacts) {
    if by_device.iter().any(|&shift| shift != 0) {
        let Some((old, new)) = span(trace, &vec![0; by_device.len()]).zip(span(trace, by_device)) else {
            return;
        };
        let start = i128::from(trace.start_ns) + new.start - old.start;
        let end = i128::from(trace.start_ns + trace.duration) + new.end - old.end;
        let is_on_clock = |time: i128| Nanos::try_from(time).is_ok_and(|time| CLOCK_RANGE.contains(&time));
        if !is_on_clock(start) || !is_on_clock(end) {
            return;
        }
        let later = start as Nanos - trace.start_ns;
        let by_device: Vec<Nanos> = by_device.iter().map(|shift| shift.wrapping_sub(later)).collect();
        (trace.start_ns, trace.duration) = (start as Nanos, (end - start) as Nanos);
        move_events(trace, &by_device);
    }
    trace.rank_facts = facts;
    trace.renew_warnings();
}

fn move_events(trace: &mut Trace, by_device: &[Nanos]) {
    let (duration, memory) = (trace.duration, &trace.memory);
    trace.tracks.par_iter_mut().for_each(|Track { device, rows, instants, overhangs, .. }| {
        let overhangs = overhangs.get_mut().into_iter().flatten().map(|(_, parts)| parts);
        let rows = rows.iter_mut().chain([instants]).chain(overhangs);
        rows.for_each(|row| row.shift(by_device[*device], duration, memory));
    });
    trace.counters.iter_mut().for_each(|counter| counter.shift += by_device[counter.device()]);
    trace.flows.shift(|track| by_device[trace.tracks[track.index()].device]);
    (trace.filed.strays, trace.filed.stored_busy) = Default::default();
    trace.filed.forget_states();
}
