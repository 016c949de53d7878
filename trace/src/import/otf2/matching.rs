//! Pairs the k-th send on each channel with the k-th receive that was posted on it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::mail::{Channel, Mail, Send};
use crate::builder::{Builder, Spot, Warnings};
use crate::model::LabelId;

/// With more labels than this, a message's has only its size.
const MOST_LABELS: usize = 1 << 16;

/// What became of one rank's sends.
#[derive(Default)]
struct Outcome {
    /// Positions among its sends and among their peer's receives.
    pairs: Vec<(u32, u32)>,
    unmatched: Vec<usize>,
    too_early: u64,
    kinds: FxHashSet<Kind>,
}

/// Bytes, tag and communicator.
type Kind = (u64, u32, u32);

fn kind_of(send: &Send) -> Kind {
    (send.bytes, send.channel.tag, send.channel.communicator)
}

/// `ranks` is the mail of every rank in the world.
pub fn link(ranks: &[Mail], builder: &mut Builder) {
    let outcomes: Vec<Outcome> = (0..ranks.len()).into_par_iter().map(|rank| pair(ranks, rank)).collect();
    let labels = labels(&outcomes, builder);
    let flow = |send: &Send, to: Spot| send.spot.flow_to(to, labels[&kind_of(send)]);

    let mut total = 0;
    let ends: Vec<usize> = outcomes.iter().map(|outcome| (total += outcome.pairs.len(), total).1).collect();
    // By number, so that all threads write straight into one vector.
    let flows = (0..total).into_par_iter().map(|number| {
        let rank = ends.partition_point(|&end| end <= number);
        let pairs = &outcomes[rank].pairs;
        let (send, receive) = pairs[number + pairs.len() - ends[rank]];
        let send = &ranks[rank].sends[send as usize];
        flow(send, ranks[send.channel.peer as usize].receives[receive as usize].spot)
    });
    builder.bound_flows(flows.collect());

    let (mut strays, mut received) = (vec![Strays::new(); ranks.len()], vec![0; ranks.len()]);
    let is_all_received = total == ranks.iter().map(|mail| mail.receives.len()).sum::<usize>();
    for (rank, (mail, outcome)) in ranks.iter().zip(&outcomes).enumerate() {
        warn(
            &mut builder.warnings,
            "Messages received before they were sent",
            outcome.too_early as usize,
            rank,
        );
        for send in outcome.unmatched.iter().map(|&index| &mail.sends[index]) {
            let channel = Channel { peer: rank as u32, ..send.channel };
            strays[send.channel.peer as usize].entry(channel).or_default().push(send);
        }
        for &(send, _) in outcome.pairs.iter().take_while(|_| !is_all_received) {
            received[mail.sends[send as usize].channel.peer as usize] += 1;
        }
    }
    for (rank, (mail, strays)) in ranks.iter().zip(&strays).enumerate() {
        let warnings = &mut builder.warnings;
        if !is_all_received {
            warn(warnings, "Receives with no send are not drawn", mail.receives.len() - received[rank], rank);
        }
        if is_regular(mail, strays) {
            let what =
                "Non-blocking receives have no completion record, and were matched by their regular pattern";
            warn(warnings, what, mail.incomplete, rank);
            let pairs = strays.values().flat_map(|sends| sends.iter().zip(&mail.waits));
            builder.bound_flows(pairs.map(|(send, wait)| flow(send, wait.spot)).collect());
        } else {
            warn(warnings, "Non-blocking receives have no completion record", mail.incomplete, rank);
            for (channel, sends) in strays {
                warn(warnings, "Sends with no receive are not drawn", sends.len(), channel.peer as usize);
            }
        }
    }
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
                outcome.too_early += u64::from(peer.receives[receive].spot.time < send.spot.time);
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
    let is_detailed = kinds.len() < MOST_LABELS;
    let label = |kind @ (bytes, tag, communicator): Kind| {
        let details =
            if is_detailed { format!(r#","tag":{tag},"comm":"{communicator}""#) } else { String::new() };
        (
            kind,
            builder.label_with("message", "message", format!(r#"{{"bytes":{bytes}{details}}}"#).as_bytes()),
        )
    };
    kinds.into_iter().map(label).collect()
}

/// The sends to one rank that found no receive, by the channel that they would arrive on.
type Strays<'a> = BTreeMap<Channel, Vec<&'a Send>>;

/// EZTrace records that a receive was posted, but not from whom or when it came. Then messages are
/// matched only where everything fits one of each channel for each `MPI_Waitall`.
fn is_regular(mail: &Mail, strays: &Strays) -> bool {
    let fits = |sends: &Vec<&Send>| {
        sends.len() == mail.waits.len()
            && sends.iter().zip(&mail.waits).all(|(send, wait)| send.spot.time <= wait.spot.time)
    };
    mail.incomplete == mail.waits.len() * strays.len()
        && mail.waits.iter().all(|wait| wait.receives == strays.len())
        && mail.waits.is_sorted_by_key(|wait| wait.spot.time)
        && strays.values().all(fits)
}
