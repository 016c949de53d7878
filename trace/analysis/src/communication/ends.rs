//! How the ranks start up and finish.

use tracescape_core::vocabulary::is_finalisation;
use tracescape_core::{Nanos, SliceId, Trace, TrackId};

use super::calls::Call;
use super::collectives::Member;
use super::ranks::Ranks;
use super::wait::{Wait, WaitKind};

/// A start-up has at most this many blocking calls on a rank, or a tenth of them all.
const START_UP_CALLS: usize = 8;

/// What one track's calls tell of them.
pub(super) struct Ends {
    /// Its blocking calls before and after the first collective of all ranks, if it takes part in that.
    blocking: [usize; 2],
    /// When it finalises, unless that is a collective of its own.
    finish: Option<(Nanos, SliceId)>,
}

impl Ends {
    /// `first` is the position of its call in that collective.
    pub fn of(trace: &Trace, track: TrackId, calls: &[Call], first: Option<usize>) -> Self {
        let blocking = |calls: &[Call]| calls.iter().filter(|call| call.manner.blocks()).count();
        let finish = finalisation(trace, calls).filter(|call| !call.is_matched);
        Self {
            blocking: first.map_or([0; 2], |at| [&calls[..at], &calls[at + 1..]].map(blocking)),
            finish: finish.map(|call| (call.start, call.id(track))),
        }
    }
}

pub(super) fn finalisation<'a>(trace: &Trace, calls: &'a [Call]) -> Option<&'a Call> {
    calls.iter().rev().take(START_UP_CALLS).find(|call| is_finalisation(trace.name(call.label)))
}

/// A rank that is done waits for the last, whether or not its `MPI_Finalize` is seen to.
pub(super) fn at_the_finish(ranks: &Ranks, tracks: &[Ends]) -> Vec<Wait> {
    let mut arrivals: Vec<Option<(Nanos, SliceId)>> = vec![None; ranks.numbers().len()];
    for finish in tracks.iter().filter_map(|own| own.finish) {
        if let Some(at) = ranks.position_of(finish.1.track) {
            arrivals[at] = arrivals[at].max(Some(finish));
        }
    }
    let arrivals: Vec<(Nanos, SliceId)> = arrivals.into_iter().collect::<Option<_>>().unwrap_or_default();
    let Some(&(arrival, last)) = arrivals.iter().max() else { return Vec::new() };
    arrivals
        .iter()
        .filter_map(|&(start, call)| Wait::until(WaitKind::Finish, call, start..arrival, (last, arrival)))
        .collect()
}

/// When each rank leaves the `first` collective of them all. Empty if the program is under way before that.
pub(super) fn start_up(first: &[Member], tracks: &[Ends]) -> Vec<Nanos> {
    let [before, after] = [0, 1].map(|side| tracks.iter().map(|own| own.blocking[side]).sum::<usize>());
    let is_early = after > before && before <= (START_UP_CALLS * first.len()).max(after / 10);
    first.iter().filter(|_| is_early).map(|member| member.time.end).collect()
}
