//! Finds hosts, devices, queues and counters by their names.

use tracescape_core::builder::{Builder, MAX_DEPTH, PlaceId, PlaceKind};
use tracescape_core::text::natural_key;

use crate::annex::AnnexPlace;
use crate::import::keys::Keys;

/// Each depth of a queue costs memory, even one without slices. So many are allowed beyond one for
/// each slice.
const SPARE_DEPTHS: usize = 4 * MAX_DEPTH;

struct Node {
    place: PlaceId,
    kind: PlaceKind,
    /// Whether a file has said where it is shown.
    is_listed: bool,
    depths: usize,
    /// One slice without a depth has all of its queue nested by time.
    nests: bool,
}

#[derive(Default)]
pub(super) struct Tracks {
    nodes: Vec<Node>,
    /// By parent, kind and name.
    keys: Keys,
    slices: usize,
    depths: usize,
}

impl Tracks {
    /// The number of a node, which is added if it is new.
    pub fn find(
        &mut self,
        builder: &mut Builder,
        parent: Option<usize>,
        kind: PlaceKind,
        name: &str,
    ) -> usize {
        let above = parent.unwrap_or_default().to_le_bytes();
        let number = self.keys.number(&[&above[..], &[kind as u8][..], name.as_bytes()]);
        if number == self.nodes.len() {
            let place = builder.add_place(kind, parent.map(|parent| self.place(parent)), name.to_owned());
            self.nodes.push(Node { place, kind, is_listed: false, depths: 0, nests: false });
        }
        number
    }

    pub fn place(&self, node: usize) -> PlaceId {
        self.nodes[node].place
    }

    /// The depth that a slice of that queue asks for, if it may have it.
    pub fn grant_depth(&mut self, queue: usize, depth: Option<usize>) -> Option<usize> {
        self.slices += 1;
        let node = &mut self.nodes[queue];
        let further = depth.map_or(0, |depth| depth.saturating_add(1).saturating_sub(node.depths));
        let granted =
            depth.filter(|&depth| depth < MAX_DEPTH && self.depths + further <= self.slices + SPARE_DEPTHS);
        match granted {
            Some(_) => (node.depths, self.depths) = (node.depths + further, self.depths + further),
            None => node.nests = true,
        }
        granted
    }

    /// Keeps the order in which a file lists its places.
    pub fn list(
        &mut self,
        builder: &mut Builder,
        places: &[AnnexPlace],
        async_stacks: &[usize],
        fallback_host: &str,
    ) -> Option<()> {
        let mut listed: Vec<usize> = Vec::new();
        for AnnexPlace(parent, name, is_counter) in places {
            let parent = parent.map_or(Some(None), |parent| listed.get(parent).copied().map(Some))?;
            let kind = match parent.map(|parent| self.nodes[parent].kind) {
                None => PlaceKind::Host,
                Some(PlaceKind::Host) => PlaceKind::Device,
                Some(PlaceKind::Device) if *is_counter => PlaceKind::Counter,
                Some(PlaceKind::Device) => PlaceKind::Queue,
                Some(_) => return None,
            };
            let name = if parent.is_none() && name.is_empty() { fallback_host } else { name };
            let node = self.find(builder, parent, kind, name);
            self.nodes[node].is_listed = true;
            builder.place(self.place(node)).order = (0, node as i64);
            listed.push(node);
        }
        for &position in async_stacks {
            let node = self.nodes.get(*listed.get(position)?).filter(|node| node.kind == PlaceKind::Queue)?;
            builder.place(node.place).kind = PlaceKind::AsyncStack;
        }
        Some(())
    }

    /// Rows have no order to speak of, so the places that no file lists go by their names.
    pub fn finish(mut self, builder: &mut Builder) {
        self.nodes.iter().for_each(|node| builder.place(node.place).keeps_depths = !node.nests);
        self.nodes.retain(|node| !node.is_listed);
        self.nodes.sort_by_cached_key(|node| natural_key(&builder.place(node.place).name));
        for (position, node) in (0..).zip(&self.nodes) {
            builder.place(node.place).order = (i64::MAX, position);
        }
    }
}
