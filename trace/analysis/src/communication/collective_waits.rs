//! Who waits for whom at collectives.

use tracescape_core::model::meaning::Kind;
use tracescape_core::vocabulary::Verb;
use tracescape_core::{Arguments, Nanos, SliceId, Trace};

use super::calls::Manner;
use super::clock_error::{ClockError, holds_everyone};
use super::collectives::{Member, Operations};
use super::wait::{Wait, WaitKind};

/// A collective that does not block: the position of the call that starts it, and who arrives last and when.
pub(super) type Started = (usize, (SliceId, Nanos));

/// The operations of one communicator that no member left before the last had come.
pub(crate) struct Meetings {
    /// Ascending.
    pub ranks: Vec<u32>,
    /// The last arrivals, ascending.
    pub times: Vec<Nanos>,
}

/// What a track's own calls cannot tell.
#[derive(Clone, Default)]
pub(super) struct Joint {
    pub waits: Vec<Wait>,
    /// In order.
    pub started: Vec<Started>,
    /// The positions of the calls that are accounted for.
    pub matched: Vec<usize>,
}

#[derive(Default)]
pub(super) struct AtCollectives {
    pub tracks: Vec<Joint>,
    pub meetings: Vec<Meetings>,
    pub clock_error: ClockError,
}

/// Of calls that name no communicator: whether their times agree with their being one operation.
fn is_one_operation(trace: &Trace, members: &[Member]) -> bool {
    let extremes = |time: fn(&Member) -> Nanos| {
        let times = members.iter().map(time);
        (times.clone().min().unwrap_or(0), times.max().unwrap_or(0))
    };
    let ((first_in, last_in), (first_out, last_out)) =
        (extremes(|one| one.time.start), extremes(|one| one.time.end));
    // NCCL's members end together, so ends that lie apart are those of other clocks or other groups.
    let ends_apart = || last_out - first_out > (last_in - first_in).max((first_out - last_in) / 5) / 4;
    match Kind::of(trace, members[0].label) {
        Kind::Nccl => last_in <= first_out && !ends_apart(),
        _ => last_in <= first_out || !holds_everyone(trace, members[0].label),
    }
}

/// Only where the root gives and the others take.
fn root<'a>(trace: &Trace, members: &'a [Member]) -> Option<&'a Member> {
    Verb::of(trace.name(members[0].label)).filter(Verb::spreads)?;
    let mut arguments = Arguments::default();
    let mut number =
        |member: &Member, key: &str| arguments.get(trace, &trace.slice(member.id), key)?.parse().ok();
    // In Paraver only the root says so.
    if let Some(root) = members.iter().find_map(|member| number(member, "root")) {
        return members.iter().find(|member| member.rank == root);
    }
    // Nsight counts within the communicator.
    let root: u32 = number(&members[0], "rootRank")?;
    members.iter().find(|member| number(member, "commRank").unwrap_or(member.rank) == root)
}

impl AtCollectives {
    pub fn of(trace: &Trace, operations: &Operations, manners: &[Manner]) -> Self {
        let mut all = Self { tracks: vec![Joint::default(); trace.tracks().len()], ..Self::default() };
        let is_sound = |members: &[Member]| members[0].is_known || is_one_operation(trace, members);
        let holds = |members: &[Member]| holds_everyone(trace, members[0].label);
        // Where names have misled, those calls that cannot show it are not trusted either.
        let names_mislead = operations.iter().any(|members| holds(members) && !is_sound(members));
        for series in operations.series() {
            let own = Operations::of_series(series);
            let ranks: Vec<u32> =
                own.clone().next().into_iter().flatten().map(|member| member.rank).collect();
            // A recording may stop in the middle of one.
            let is_uneven = own.clone().filter(|members| members.len() < ranks.len()).count() > 1;
            let mut times = Vec::new();
            for members in own {
                let is_doubtful = !members[0].is_known && !holds(members) && (names_mislead || is_uneven);
                if is_doubtful || !is_sound(members) {
                    continue;
                }
                members.iter().for_each(|one| all.tracks[one.id.track.index()].matched.push(one.position));
                all.add(trace, members, manners[members[0].label.index()]);
                if holds(members) && members.len() == ranks.len() {
                    times.extend(members.iter().map(|member| member.time.start).max());
                }
            }
            times.sort_unstable();
            all.meetings.extend((!times.is_empty()).then_some(Meetings { ranks, times }));
        }
        all.tracks.iter_mut().for_each(|own| own.started.sort_unstable());
        all
    }

    /// A member waits for the last to arrive while it is there. In a broadcast that can only be the root.
    fn add(&mut self, trace: &Trace, members: &[Member], manner: Manner) {
        let mut arrivals: Vec<(Nanos, SliceId)> = match root(trace, members) {
            Some(root) => vec![(root.time.start, root.id)],
            None => members.iter().map(|member| (member.time.start, member.id)).collect(),
        };
        arrivals.sort_unstable();
        for own in members {
            // The clocks may put an arrival just after the end that it brought about.
            let slack = if manner == Manner::StartsCollective {
                Nanos::MAX
            } else {
                (own.time.end - own.time.start) / 16
            };
            let until = own.time.end.saturating_add(slack);
            let Some(&(arrival, last)) =
                arrivals[..arrivals.partition_point(|other| other.0 <= until)].last()
            else {
                continue;
            };
            let joint = &mut self.tracks[own.id.track.index()];
            match manner {
                Manner::StartsCollective => joint.started.push((own.position, (last, arrival))),
                _ => joint.waits.extend(Wait::until(
                    WaitKind::Collective,
                    own.id,
                    own.time.clone(),
                    (last, arrival),
                )),
            }
        }
        let error =
            ClockError::of_collective(trace, members.iter().map(|one| one.time.clone()), || members[0].label);
        self.clock_error = self.clock_error.max(error);
    }
}
