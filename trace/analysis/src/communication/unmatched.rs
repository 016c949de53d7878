//! The waiting in calls whose partners are unknown. It needs no clock: a call waited for as long as
//! it outlasts the shortest of its like.

use rustc_hash::FxHashMap;
use tracescape_core::{LabelId, Nanos, Trace};

use super::call_waits::Unmatched;
use super::calls::Manner;
use super::wait::{Wait, WaitKind};

/// Of each track's calls. Where all tracks call a name equally often, their k-th calls are alike.
pub(super) fn waits(trace: &Trace, manners: &[Manner], by_track: &[Vec<Unmatched>]) -> Vec<Wait> {
    let mut by_name: FxHashMap<LabelId, Vec<&Unmatched>> = FxHashMap::default();
    for call in by_track.iter().flatten() {
        by_name.entry(trace.function(call.label)).or_default().push(call);
    }
    let (length, mut waits) = (|call: &Unmatched| call.time.end - call.time.start, Vec::new());
    for calls in by_name.values() {
        let tracks: Vec<&[&Unmatched]> = calls.chunk_by(|a, b| a.call.track == b.call.track).collect();
        let is_even = tracks.len() > 1 && tracks.iter().all(|own| own.len() == tracks[0].len());
        // Kernels of one name carry messages of any size, and may be all transfer.
        if !is_even && trace.is_on_gpu(calls[0].label) {
            continue;
        }
        let mut shortest = vec![Nanos::MAX; if is_even { tracks[0].len() } else { 1 }];
        let each = || {
            tracks
                .iter()
                .flat_map(|own| own.iter().enumerate())
                .map(|(turn, call)| (if is_even { turn } else { 0 }, call))
        };
        each().for_each(|(turn, call)| shortest[turn] = shortest[turn].min(length(call)));
        waits.extend(each().filter(|(turn, call)| length(call) > shortest[*turn]).map(|(turn, call)| Wait {
            kind: if manners[call.label.index()] == Manner::Collective {
                WaitKind::Collective
            } else {
                WaitKind::Unmatched
            },
            call: call.call,
            time: call.time.start..call.time.end - shortest[turn],
            awaited: None,
        }));
    }
    waits
}
