//! Pairs NCCL's sends and receives, which no flow joins.

use std::collections::{BTreeMap, VecDeque};

use super::collectives::PointToPoint;

/// Each send with its receive: in their order where they name their peers, and else where only the two end together.
pub(super) fn pairs(kernels: &[PointToPoint]) -> Vec<[&PointToPoint; 2]> {
    let (mut named, mut unnamed): (Vec<_>, Vec<_>) = kernels.iter().partition(|one| one.peer.is_some());
    named.sort_by_key(|one| one.member.time.start);
    let mut channels: BTreeMap<_, [VecDeque<&PointToPoint>; 2]> = BTreeMap::new();
    for one in named {
        let (own, peer) = (Some(one.member.rank), one.peer);
        let channel = if one.sends { (own, peer) } else { (peer, own) };
        channels.entry((one.member.series, channel)).or_default()[usize::from(!one.sends)].push_back(one);
    }
    let in_order = channels.into_values().flat_map(|[sends, receives]| sends.into_iter().zip(receives));
    let mut pairs: Vec<[&PointToPoint; 2]> = in_order.map(Into::into).collect();

    unnamed.sort_by_key(|one| (one.member.series, one.member.time.end, one.member.id));
    for group in unnamed.chunk_by(|a, b| a.member.series == b.member.series) {
        let gap = |at: usize| Some(group.get(at + 1)?.member.time.end - group[at].member.time.end);
        for (at, &[first, second]) in group.array_windows().enumerate() {
            let around = [at.checked_sub(1).and_then(gap), gap(at + 1)];
            let is_alone = around.into_iter().flatten().all(|other| Some(other / 4) > gap(at));
            let overlaps = second.member.time.start < first.member.time.end;
            if is_alone && overlaps && first.sends != second.sends && first.member.rank != second.member.rank
            {
                pairs.push(if first.sends { [first, second] } else { [second, first] });
            }
        }
    }
    pairs
}
