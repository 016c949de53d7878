//! How far to move each rank. What ends together tells where a rank belongs, and causality bounds that.

use std::collections::BTreeMap;

use tracescape_core::{Nanos, Trace};

use super::evidence::{Evidence, Meeting};
use crate::statistics::{median, median_and_spread};

/// Timestamps are often rounded to this.
const ROUNDING: Nanos = 1_000;
/// Without a contradiction, an offset must show in so many collectives, and be so large on GPUs and on hosts.
const MIN_STEADY: usize = 3;
const MIN_OFFSET: [Nanos; 2] = [100_000, 20_000];
/// Bounds the search for shifts that keep causality, which never ends where none would.
const MAX_STEPS: usize = 1 << 26;
/// So that no sum of shifts and times overflows.
const MAX_SHIFT: Nanos = 1 << 61;

/// The second rank's clock is that much ahead of the first's.
type Link = (usize, usize, Nanos);

/// By a rank's position: how much later its events belong. Most ranks stay.
pub(super) fn shifts(trace: &Trace, evidence: &Evidence) -> Vec<Nanos> {
    let none = vec![0; evidence.ranks.numbers().len()];
    let error = evidence.error(&none);
    let mut links = by_meetings(&evidence.meetings, error > ROUNDING);
    if error > ROUNDING {
        let mut flights = Vec::from_iter(evidence.awaited_flights(trace));
        let usual = median(flights.iter().map(|&(_, flight)| flight.max(0))).min(ROUNDING);
        flights.sort_by_key(|&(_, flight)| flight);
        links.extend(flights.into_iter().map(|((from, to), flight)| (from, to, flight - usual)));
    }
    let guess = centred(along(&links, none.len()));
    if evidence.error(&guess) <= ROUNDING {
        return guess;
    }
    // Clocks that drift allow no constant shifts, and then some error has to stay.
    let mut allowed = [0, error / 64, error / 8, error / 3].into_iter();
    allowed.find_map(|allowed| within_bounds(evidence, &guess, allowed)).unwrap_or(none)
}

/// Between the first member of each collective and the others, the surest first.
fn by_meetings(meetings: &[Meeting], is_broken: bool) -> Vec<Link> {
    let mut seen: BTreeMap<(usize, usize, bool), [Vec<Nanos>; 2]> = BTreeMap::new();
    for Meeting { members, is_on_gpu } in meetings {
        let transfer = members.iter().map(|(_, time)| time.end - time.start).min().unwrap_or(0);
        for (at, time) in &members[1..] {
            let [offsets, transfers] = seen.entry((members[0].0, *at, *is_on_gpu)).or_default();
            offsets.push(time.end - members[0].1.end);
            transfers.push(transfer);
        }
    }
    let link =
        |((first, other, is_on_gpu), [offsets, transfers]): ((usize, usize, bool), [Vec<Nanos>; 2])| {
            let ((offset, spread), transfer) = (median_and_spread(&offsets), median(transfers));
            let unevenness = if is_on_gpu { transfer / 16 } else { transfer };
            let counts = match is_broken {
                true => offset.abs() > spread.max(unevenness).max(ROUNDING),
                false => {
                    offsets.len() >= MIN_STEADY
                        && offset.abs() / 4 > spread.max(unevenness)
                        && offset.abs() > MIN_OFFSET[usize::from(is_on_gpu)]
                }
            };
            (
                spread.max(unevenness) / offsets.len().isqrt() as Nanos,
                (first, other, if counts { offset } else { 0 }),
            )
        };
    let mut links: Vec<(Nanos, Link)> = seen.into_iter().map(link).collect();
    links.sort_unstable();
    links.into_iter().map(|(_, link)| link).collect()
}

/// The shifts that undo each link which joins two groups of ranks not joined before. The smaller group moves.
fn along(links: &[Link], ranks: usize) -> Vec<Nanos> {
    let (mut shifts, mut group_of) = (vec![0 as Nanos; ranks], Vec::from_iter(0..ranks));
    let mut groups: Vec<Vec<usize>> = (0..ranks).map(|at| vec![at]).collect();
    for &(first, other, offset) in links {
        let (a, b) = (group_of[first], group_of[other]);
        let later = (shifts[first] - shifts[other]).saturating_sub(offset);
        if a != b {
            let (moved, kept, later) = if groups[b].len() <= groups[a].len() {
                (b, a, later)
            } else {
                (a, b, later.saturating_neg())
            };
            for at in std::mem::take(&mut groups[moved]) {
                (shifts[at], group_of[at]) =
                    (shifts[at].saturating_add(later).clamp(-MAX_SHIFT, MAX_SHIFT), kept);
                groups[kept].push(at);
            }
        }
    }
    shifts
}

/// The rank in the middle stays, or the first where that moves no more.
fn centred(shifts: Vec<Nanos>) -> Vec<Nanos> {
    let first = shifts.first().copied().unwrap_or(0);
    let middle = [first, median(shifts.iter().copied())]
        .into_iter()
        .min_by_key(|&middle| distance(&shifts, |_| middle));
    shifts
        .iter()
        .map(|shift| shift.saturating_sub(middle.unwrap_or(0)).clamp(-MAX_SHIFT, MAX_SHIFT))
        .collect()
}

fn distance(shifts: &[Nanos], other: impl Fn(usize) -> Nanos) -> u128 {
    shifts.iter().enumerate().map(|(at, shift)| u128::from(shift.abs_diff(other(at)))).sum()
}

/// The shifts nearest to the guess that leave no more than the `allowed` error: with receivers moved later,
/// or with senders moved earlier.
fn within_bounds(evidence: &Evidence, guess: &[Nanos], allowed: Nanos) -> Option<Vec<Nanos>> {
    // The second is to move later than the first by at least that. A collective is a node of its own.
    let mut bounds: Vec<(usize, usize, Nanos)> = evidence
        .flights
        .iter()
        .map(|(&(from, to), flight)| (from, to, (-flight).saturating_sub(allowed)))
        .collect();
    for (node, meeting) in (guess.len()..).zip(&evidence.meetings) {
        let last = meeting.last_entry();
        bounds.extend(meeting.members.iter().map(|(at, time)| (*at, node, time.start - last)));
        bounds.extend(
            meeting.members.iter().map(|(at, time)| (node, *at, (last - time.end).saturating_sub(allowed))),
        );
    }
    let push = |sign: Nanos| {
        let mut moves: Vec<Nanos> = guess.iter().map(|shift| sign * shift).collect();
        moves.resize(guess.len() + evidence.meetings.len(), Nanos::MIN);
        let mut pass = || {
            let mut is_settled = true;
            for nth in 0..bounds.len() {
                let (from, to, least) = bounds[if sign > 0 { nth } else { bounds.len() - 1 - nth }];
                let (from, to) = if sign > 0 { (from, to) } else { (to, from) };
                if moves[from].saturating_add(least) > moves[to] {
                    (moves[to], is_settled) = (moves[from].saturating_add(least), false);
                }
            }
            is_settled
        };
        let is_settled = (0..(MAX_STEPS / bounds.len().max(1)).clamp(4, guess.len() + 4)).any(|_| pass());
        let own = &moves[..guess.len()];
        (is_settled && own.iter().all(|shift| *shift <= MAX_SHIFT))
            .then(|| centred(own.iter().map(|shift| sign * shift).collect()))
    };
    [1, -1].into_iter().filter_map(push).min_by_key(|shifts| distance(shifts, |at| guess[at]))
}
