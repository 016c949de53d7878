//! The stretches of time in which a queue or a worker is not idle.

use std::ops::Range;

use super::{Roster, Stack, State, Worker};
use crate::model::BLOCK_LEN;
use crate::paging::RowView;
use crate::{Error, Nanos, TrackId};

/// A track of fewer slices is swept sooner than its digests are asked.
const MIN_DIGESTED: u64 = 16 * BLOCK_LEN as u64;

/// A stretch of time in which a worker is busy, or communicates.
#[derive(Clone, Debug)]
pub struct Stint {
    pub time: Range<Nanos>,
    pub state: State,
}

impl Roster<'_> {
    /// In order and apart. A GPU that computes on one stream and copies on another is busy.
    pub fn stints(&self, worker: &Worker, time: &Range<Nanos>) -> Result<Vec<Stint>, Error> {
        let add = |all: Vec<Stint>, &track: &TrackId| Ok(overlaid(all, self.stints_of(track, time)?));
        worker.tracks.iter().try_fold(Vec::new(), add)
    }

    /// Of one queue.
    pub fn stints_of(&self, track: TrackId, time: &Range<Nanos>) -> Result<Vec<Stint>, Error> {
        if self.filter.is_none() {
            return self.unfiltered(track, time, Stack::state);
        }
        let mut kept = Vec::new();
        self.sweep(track, time, |time, stack| extend(&mut kept, time, stack.state()))?;
        Ok(overlaid(kept, self.unrecorded_work(track, time)?))
    }

    /// The work between a rank's MPI calls. A call that the filter rejects is still no gap.
    pub fn unrecorded_work(&self, track: TrackId, time: &Range<Nanos>) -> Result<Vec<Stint>, Error> {
        if self.between_calls(track).is_empty()
            || self.filter.is_some_and(|filter| !filter.accepts_unrecorded_work())
        {
            return Ok(Vec::new());
        }
        self.unfiltered(track, time, |stack| if stack.has_state() { State::Idle } else { stack.state() })
    }

    fn unfiltered(
        &self,
        track: TrackId,
        time: &Range<Nanos>,
        state: impl Fn(&Stack) -> State,
    ) -> Result<Vec<Stint>, Error> {
        let (mut stints, between) = (Vec::new(), self.between_calls(track));
        let (mut now, last) = (time.start.max(between.start), time.end.min(between.end));
        let skips_enclosed = self.has_one_state(track, time);
        self.sweep_as(None, skips_enclosed, track, time, |time, stack| {
            extend(&mut stints, now..time.start.min(last), State::Busy);
            now = now.max(time.end);
            extend(&mut stints, time, state(stack));
        })?;
        extend(&mut stints, now..last, State::Busy);
        Ok(stints)
    }

    /// Whether the digests around `time` show the same state in every slice. Callees then change nothing.
    fn has_one_state(&self, track: TrackId, time: &Range<Nanos>) -> bool {
        let track = self.trace.track(track);
        if track.rows().len() < 2 || track.slice_count() < MIN_DIGESTED {
            return false;
        }
        let level = ((time.end - time.start) / (BLOCK_LEN as Nanos / 2)).max(1).ilog2();
        let around = time.start >> level << level..time.end.saturating_add(1 << level);
        let (mut parts, mut first) = (Vec::new(), None);
        track.rows().iter().for_each(|row| RowView::new(row, level).parts(&around, |part| parts.push(part)));
        parts.iter().map(|part| part.read_through()).all(|part| {
            let mut states = part.touching(&around).map(|at| State::of(self.role(part.get(at).label)));
            !part.packed().is_empty() && states.all(|state| state == *first.get_or_insert(state))
        })
    }
}

#[inline]
fn extend(stints: &mut Vec<Stint>, time: Range<Nanos>, state: State) {
    match stints.last_mut() {
        _ if state == State::Idle || time.is_empty() => {}
        Some(last) if last.state == state && last.time.end == time.start => last.time.end = time.end,
        _ => stints.push(Stint { time, state }),
    }
}

pub(super) fn overlaid(first: Vec<Stint>, second: Vec<Stint>) -> Vec<Stint> {
    if first.is_empty() {
        return second;
    }
    let (mut both, mut sides, mut now) = (Vec::new(), [&first[..], &second[..]], Nanos::MIN);
    while sides.iter().any(|side| !side.is_empty()) {
        let (mut until, mut state) = (Nanos::MAX, State::Idle);
        for next in sides.iter().filter_map(|side| side.first()) {
            if next.time.start <= now {
                (until, state) = (until.min(next.time.end), state.max(next.state));
            } else {
                until = until.min(next.time.start);
            }
        }
        extend(&mut both, now..until, state);
        now = until;
        sides = sides.map(|side| &side[usize::from(side.first().is_some_and(|next| next.time.end <= now))..]);
    }
    both
}

pub fn busy_ns(stints: &[Stint]) -> u64 {
    let busy = stints.iter().filter(|stint| stint.state == State::Busy);
    busy.map(|stint| stint.time.end.abs_diff(stint.time.start)).sum()
}
