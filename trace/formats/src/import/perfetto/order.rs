//! The order of tracks: each comes after its parent, which says how its children are sorted.

use tracescape_core::Nanos;

use super::messages::Descriptor;
use super::tracks::Tracks;

impl Tracks {
    /// Each node's position in the whole tree. Those with no event in or below them have none.
    pub fn positions(&self) -> Vec<i64> {
        let mut starts = vec![Nanos::MAX; self.nodes.len()];
        for (index, start) in
            self.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.start?)))
        {
            self.ancestors(index).for_each(|above| starts[above] = starts[above].min(start));
        }
        let mut sorted = Vec::from_iter((0..starts.len()).filter(|&index| starts[index] != Nanos::MAX));
        sorted.sort_by_cached_key(|&index| {
            let node = &self.nodes[index];
            let key = match node.parent.map(|parent| self.nodes[parent].ordering) {
                Some(Descriptor::BY_NAME) => (0, 0),
                Some(Descriptor::BY_TIME) => (starts[index], 0),
                // Threads come first.
                _ => (node.rank.into(), node.tid.map_or(i64::MAX, i64::saturating_abs)),
            };
            (key, self.title(node))
        });
        let among_siblings = inverse(&sorted, starts.len());
        sorted.sort_by_cached_key(|&index| {
            let mut path = Vec::from_iter(self.ancestors(index).map(|above| among_siblings[above] as u32));
            path.reverse();
            path
        });
        inverse(&sorted, starts.len())
    }
}

fn inverse(sorted: &[usize], len: usize) -> Vec<i64> {
    let mut positions = vec![0; len];
    (0..).zip(sorted).for_each(|(position, &index)| positions[index] = position);
    positions
}
