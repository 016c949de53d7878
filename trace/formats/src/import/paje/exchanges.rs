//! The messages of `MPI_Sendrecv`. SimGrid's key has the numbers of both processes, but in this call some
//! versions put the peer's rank in place of its number. The two ends of a message then have different keys.

use rustc_hash::FxHashMap;

use super::links::{End, Identity};
use crate::import::lines::number;

/// The ranks of sender and receiver, and the tag.
type Channel = [i64; 3];

fn channel(key: &[u8], end: &End) -> Option<Channel> {
    let parts: Vec<i64> = key.split(|&byte| byte == b'_').take(5).map(number).collect::<Option<_>>()?;
    let (&[sender, receiver, tag, _], rank) = (&parts[..], i64::from(end.rank?)) else { return None };
    let (own, peer) = if end.is_start { (sender, receiver) } else { (receiver, sender) };
    let peer = if end.is_of_exchange { peer } else { peer.checked_sub(own)?.checked_add(rank)? };
    Some(if end.is_start { [rank, peer, tag] } else { [peer, rank, tag] })
}

/// Gives the ends of each channel one key, if more of them then have a partner. They must be in the file's order.
pub(super) fn mend_keys(ends: &mut [(Identity, End)]) {
    let channels = Vec::from_iter(ends.iter().map(|((_, _, key), end)| channel(key, end)));
    let are_starts = || ends.iter().map(|(_, end)| end.is_start);
    let by_key = pairs(ends.iter().map(|(identity, _)| identity).zip(are_starts()));
    let by_channel = pairs(channels.iter().zip(are_starts()).filter(|(channel, _)| channel.is_some()));
    if by_channel > by_key {
        for (((_, _, key), _), channel) in ends.iter_mut().zip(channels) {
            if let Some([sender, receiver, tag]) = channel {
                *key = format!("{sender}_{receiver}_{tag}_0").into_bytes().into();
            }
        }
    }
}

fn pairs<K: Eq + std::hash::Hash>(ends: impl Iterator<Item = (K, bool)>) -> usize {
    let mut counts: FxHashMap<K, [usize; 2]> = FxHashMap::default();
    ends.for_each(|(key, is_start)| counts.entry(key).or_default()[usize::from(is_start)] += 1);
    counts.into_values().map(|[ends, starts]| ends.min(starts)).sum()
}
