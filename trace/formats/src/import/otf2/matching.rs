//! Pairs the k-th send on each channel with the k-th receive that was posted on it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tracescape_core::builder::{Builder, Spot, Warnings};
use tracescape_core::{Flow, LabelId, Nanos};

use super::mail::{Channel, Mail, Send};
use super::skew::Leads;

/// With more labels than this, a message's has only its size.
const MAX_LABELS: usize = 1 << 16;

/// What became of one rank's sends.
#[derive(Default)]
struct Outcome {
    /// Positions among its sends and among their peer's receives.
    pairs: Vec<(u32, u32)>,
    unmatched: Vec<usize>,
    too_early: usize,
    kinds: FxHashSet<Kind>,
}

/// Bytes, tag and communicator.
type Kind = (u64, u32, u32);

/// The sends to one rank that found no receive, by the channel that they would arrive on.
type Strays<'a> = BTreeMap<Channel, Vec<&'a Send>>;

/// A send, and where it is received.
#[derive(Clone, Copy)]
struct Message<'a> {
    sender: usize,
    send: &'a Send,
    to: Spot,
}

impl Message<'_> {
    fn receiver(self) -> usize {
        self.send.channel.peer as usize
    }

    /// How long before it is sent it is received.
    fn lead(self) -> Nanos {
        self.send.spot.time - self.to.time
    }
}

pub struct Matching<'a> {
    /// The mail of every rank in the world.
    ranks: &'a [Mail],
    outcomes: Vec<Outcome>,
    strays: Vec<Strays<'a>>,
}

impl<'a> Matching<'a> {
    pub fn new(ranks: &'a [Mail]) -> Self {
        let outcomes: Vec<Outcome> = (0..ranks.len()).into_par_iter().map(|rank| pair(ranks, rank)).collect();
        let mut strays = vec![Strays::new(); ranks.len()];
        for (rank, outcome) in outcomes.iter().enumerate() {
            for send in outcome.unmatched.iter().map(|&index| &ranks[rank].sends[index]) {
                let channel = Channel { peer: rank as u32, ..send.channel };
                strays[send.channel.peer as usize].entry(channel).or_default().push(send);
            }
        }
        Self { ranks, outcomes, strays }
    }

    /// How much later each rank must be for no message to arrive before it is sent.
    pub fn shifts(&self) -> Option<Vec<Nanos>> {
        let add = |mut leads: Leads, message: Message| {
            leads.add(message.sender, message.receiver(), message.lead());
            leads
        };
        let ranks = self.ranks.len();
        let certain = self.messages().fold(Leads::default(), add);
        let all = (0..ranks).filter_map(|rank| self.inferred(rank)).flatten().fold(certain.clone(), add);
        all.shifts(ranks).or_else(|| certain.shifts(ranks))
    }

    /// Reports the messages, and what is wrong with them.
    pub fn link(&self, shifts: &[Nanos], builder: &mut Builder) {
        let labels = labels(&self.outcomes, builder);
        let flow = |message: Message| message.send.spot.flow_to(message.to, labels[&kind_of(message.send)]);
        let flows = self.flows(flow);
        // Where a rank moves, all that are certain are in order.
        let is_shifted = shifts.iter().any(|&shift| shift > 0);
        for (rank, outcome) in self.outcomes.iter().enumerate().filter(|_| !is_shifted) {
            warn(&mut builder.warnings, "Messages received before they were sent", outcome.too_early, rank);
        }
        let mut unmatched: Vec<usize> = self.ranks.iter().map(|mail| mail.receives.len()).collect();
        if flows.len() < unmatched.iter().sum() {
            self.messages().for_each(|message| unmatched[message.receiver()] -= 1);
            for (rank, count) in unmatched.into_iter().enumerate() {
                warn(&mut builder.warnings, "Receives with no send are not drawn", count, rank);
            }
        }
        builder.bound_flows(flows);

        let is_in_time =
            |message: &Message| message.lead() + shifts[message.sender] <= shifts[message.receiver()];
        for (rank, mail) in self.ranks.iter().enumerate() {
            let warnings = &mut builder.warnings;
            if let Some(messages) = self.inferred(rank).filter(|messages| messages.iter().all(is_in_time)) {
                let what = "Non-blocking receives have no completion record, and were matched by their regular pattern";
                warn(warnings, what, mail.incomplete, rank);
                builder.bound_flows(messages.into_iter().map(flow).collect());
            } else {
                warn(warnings, "Non-blocking receives have no completion record", mail.incomplete, rank);
                for (channel, sends) in &self.strays[rank] {
                    warn(warnings, "Sends with no receive are not drawn", sends.len(), channel.peer as usize);
                }
            }
        }
    }

    fn message(&self, sender: usize, (send, receive): (u32, u32)) -> Message<'a> {
        let send = &self.ranks[sender].sends[send as usize];
        Message { sender, send, to: self.ranks[send.channel.peer as usize].receives[receive as usize].spot }
    }

    fn messages(&self) -> impl Iterator<Item = Message<'a>> {
        let outcomes = self.outcomes.iter().enumerate();
        outcomes
            .flat_map(move |(rank, outcome)| outcome.pairs.iter().map(move |&pair| self.message(rank, pair)))
    }

    /// It goes by number, so that all threads write straight into one vector.
    fn flows(&self, flow: impl Fn(Message) -> Flow + Sync) -> Vec<Flow> {
        let mut starts = vec![0];
        self.outcomes.iter().for_each(|outcome| starts.push(starts[starts.len() - 1] + outcome.pairs.len()));
        let nth = |rank: &mut usize, number: usize| {
            if !(starts[*rank]..starts[*rank + 1]).contains(&number) {
                *rank = starts.partition_point(|&start| start <= number) - 1;
            }
            flow(self.message(*rank, self.outcomes[*rank].pairs[number - starts[*rank]]))
        };
        (0..starts[starts.len() - 1]).into_par_iter().map_with(0, nth).collect()
    }

    /// EZTrace records that a receive was posted, but not from whom or when it came. So messages to
    /// `rank` are matched only if they come to one on each channel for each of its `MPI_Waitall`s.
    fn inferred(&self, rank: usize) -> Option<Vec<Message<'a>>> {
        let (Mail { waits, incomplete, .. }, strays) = (&self.ranks[rank], &self.strays[rank]);
        let is_regular = *incomplete == waits.len() * strays.len()
            && waits.iter().all(|wait| wait.receives == strays.len())
            && waits.is_sorted_by_key(|wait| wait.spot.time)
            && strays.values().all(|sends| sends.len() == waits.len());
        let messages = strays.iter().flat_map(|(channel, sends)| {
            let sender = channel.peer as usize;
            sends.iter().zip(waits).map(move |(send, wait)| Message { sender, send, to: wait.spot })
        });
        is_regular.then(|| messages.collect())
    }
}

fn kind_of(send: &Send) -> Kind {
    (send.bytes, send.channel.tag, send.channel.communicator)
}

fn warn(warnings: &mut Warnings, what: &'static str, count: usize, rank: usize) {
    warnings.count_many(what, count as u64, || format!("rank {rank}"));
}

fn pair(ranks: &[Mail], rank: usize) -> Outcome {
    let (sends, mut outcome, mut channels) = (&ranks[rank].sends, Outcome::default(), FxHashMap::default());
    outcome.pairs.reserve_exact(sends.len());
    for (index, send) in sends.iter().enumerate() {
        let peer = &ranks[send.channel.peer as usize];
        let waiting = (channels.entry(send.channel))
            .or_insert_with(|| peer.receives_on(Channel { peer: rank as u32, ..send.channel }));
        match waiting.next() {
            Some(receive) => {
                outcome.too_early += usize::from(peer.receives[receive].spot.time < send.spot.time);
                outcome.pairs.push((index as u32, receive as u32));
            }
            None => outcome.unmatched.push(index),
        }
        outcome.kinds.insert(kind_of(send));
    }
    // The order that a trace keeps its flows in.
    outcome.pairs.sort_by_key(|&(send, _)| sends[send as usize].spot.slice());
    outcome
}

fn labels(outcomes: &[Outcome], builder: &mut Builder) -> FxHashMap<Kind, LabelId> {
    let kinds: FxHashSet<Kind> = outcomes.iter().flat_map(|outcome| &outcome.kinds).copied().collect();
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_unstable();
    let is_detailed = kinds.len() < MAX_LABELS;
    let label = |kind @ (bytes, tag, communicator): Kind| {
        let details =
            if is_detailed { format!(r#","tag":{tag},"comm":"{communicator}""#) } else { String::new() };
        let args = format!(r#"{{"bytes":{bytes}{details}}}"#);
        (kind, builder.label_with("message", "message", args.as_bytes()))
    };
    kinds.into_iter().map(label).collect()
}
