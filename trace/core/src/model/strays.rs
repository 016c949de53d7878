//! Finds the run among events whose timestamps are plainly wrong: at 0, or far in the future.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Nanos, Trace};

const DAY: Nanos = 86_400_000_000_000;
const YEAR: Nanos = 365 * DAY;
/// A slice this long began or ended at a wrong time, so it does not join its two ends.
const LONGEST_SLICE: Nanos = 30 * DAY;
/// A clock that reads more counts from 1970.
const EPOCH_READING: Nanos = 20 * YEAR;

/// Events with less than a day between one and the next.
#[derive(Clone)]
struct Cluster {
    time: Range<Nanos>,
    events: usize,
    last_start: Nanos,
}

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub(crate) struct Strays {
    /// From the first other event to the last.
    pub run: Range<Nanos>,
    pub count: usize,
}

impl Strays {
    pub fn of(trace: &Trace) -> Self {
        let none = Self { run: 0..trace.duration, count: 0 };
        let clusters = if trace.duration < DAY { Vec::new() } else { clusters(trace) };
        let Some(main) = (0..clusters.len()).max_by_key(|&at| clusters[at].events) else { return none };
        let gap_before = |at: usize| clusters[at].time.start - clusters[at - 1].time.end;
        let mut first = (1..=main).rfind(|&at| gap_before(at) >= YEAR).unwrap_or(0);
        let end = (main + 1..clusters.len()).find(|&at| gap_before(at) >= YEAR).unwrap_or(clusters.len());
        // PyTorch counts from a base time up to three months back, and that is where its 0 lands.
        let length = clusters[end - 1].time.end - clusters[1.min(main)].time.start;
        if first == 0
            && main > 0
            && clusters[0].last_start == 0
            && trace.start_ns >= EPOCH_READING
            && gap_before(1) / 1000 > length
        {
            first = 1;
        }
        let events = |clusters: &[Cluster]| clusters.iter().map(|cluster| cluster.events).sum::<usize>();
        let (all, kept) = (events(&clusters), events(&clusters[first..end]));
        let run = clusters[first].time.start..clusters[end - 1].time.end;
        if kept < all && all - kept < kept { Self { run, count: all - kept } } else { none }
    }
}

pub(crate) const WARNING: &str =
    "Events stamped days or years away from the run are kept, but set neither the first view nor any share";

fn clusters(trace: &Trace) -> Vec<Cluster> {
    let mut parts = Vec::new();
    let mut add = |time: Range<Nanos>, events: usize, last_start: Nanos| {
        parts.push(Cluster { time, events, last_start });
    };
    for row in trace.tracks.iter().flat_map(|track| track.rows.iter().chain([&track.instants])) {
        for block in &row.blocks {
            let time = row.clock.time(block);
            if time.start > 0 && time.end - time.start < DAY {
                add(time.clone(), block.head.slices, time.end);
                continue;
            }
            for slice in row.range(block.head.first..block.head.first + block.head.slices) {
                let is_whole = !slice.unfinished && slice.duration() < LONGEST_SLICE;
                add(slice.start..if is_whole { slice.end } else { slice.start }, 1, slice.start);
                if !is_whole && !slice.unfinished {
                    add(slice.end..slice.end, 1, slice.end);
                }
            }
        }
    }
    trace.counters.iter().flat_map(|counter| counter.samples()).for_each(|(at, _)| add(at..at, 1, at));
    parts.sort_unstable_by_key(|part| part.time.start);
    parts.dedup_by(|next, all| {
        let joins = next.time.start - all.time.end < DAY;
        if joins {
            (all.time.end, all.last_start) =
                (all.time.end.max(next.time.end), all.last_start.max(next.last_start));
            all.events += next.events;
        }
        joins
    });
    parts
}
