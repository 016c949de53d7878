//! What a GPU's host does while the GPU idles.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use tracescape_core::states::{Roster, Stack, State, Worker};
use tracescape_core::{Error, Nanos, TrackId};

use super::launches::Launches;

const MAX_THREADS: usize = 16;

/// The threads that launch its work, by how much of it. Without launches, those of its host with the most slices.
pub(crate) fn feeders(roster: &Roster, launches: &Launches, gpu: &Worker) -> Vec<TrackId> {
    let mut counts = BTreeMap::<TrackId, u64>::new();
    launches.on(gpu.device).iter().for_each(|launch| *counts.entry(launch.call.track).or_default() += 1);
    if counts.is_empty() {
        let from = &roster.workers[roster.workers.partition_point(|worker| worker.host < gpu.host)..];
        let threads =
            from.iter().take_while(|worker| worker.host == gpu.host).filter(|worker| !worker.is_gpu);
        counts.extend(
            threads.map(|thread| (thread.tracks[0], roster.trace.track(thread.tracks[0]).slice_count())),
        );
    }
    let mut threads = Vec::from_iter(counts);
    threads.sort_by_key(|&(_, count)| Reverse(count));
    threads.into_iter().take(MAX_THREADS).map(|(thread, _)| thread).collect()
}

/// Visits each moment of the `gaps` on one thread: one that works, if any does. Gives what none has recorded.
pub(crate) fn during(
    roster: &Roster,
    feeders: &[TrackId],
    mut gaps: Vec<Range<Nanos>>,
    mut visit: impl FnMut(Range<Nanos>, &Stack),
) -> Result<Vec<Range<Nanos>>, Error> {
    for takes_idle in [false, true] {
        for &thread in feeders {
            gaps = claim(roster, thread, &gaps, |time, stack| {
                (takes_idle || stack.state() != State::Idle).then(|| visit(time, stack)).is_some()
            })?;
        }
    }
    Ok(gaps)
}

/// Offers what the thread does during `gaps` to `takes`, and gives the parts of them that are left.
fn claim(
    roster: &Roster,
    thread: TrackId,
    gaps: &[Range<Nanos>],
    mut takes: impl FnMut(Range<Nanos>, &Stack) -> bool,
) -> Result<Vec<Range<Nanos>>, Error> {
    let Some((first, last)) = gaps.first().zip(gaps.last()) else { return Ok(Vec::new()) };
    let (mut left, mut later) = (Vec::new(), gaps.iter().cloned());
    let mut current = later.next();
    roster.sweep(thread, &(first.start..last.end), |time, stack| {
        while let Some(gap) = current.as_mut().filter(|gap| gap.start < time.end) {
            let both = gap.start.max(time.start)..gap.end.min(time.end);
            if !both.is_empty() && takes(both.clone(), stack) {
                left.extend((gap.start < both.start).then_some(gap.start..both.start));
                gap.start = both.end;
            }
            if gap.end > time.end {
                break;
            }
            left.extend(Some(gap.clone()).filter(|gap| !gap.is_empty()));
            current = later.next();
        }
    })?;
    left.extend(current.into_iter().chain(later));
    Ok(left)
}
