//! What one writer has said so far, and so leaves out of its later packets.

use prost::Message;
use rustc_hash::FxHashMap;
use tracescape_core::LabelId;

use super::messages::{Defaults, EventDefaults, Interned, Packet, Site, Text};
use super::samples::Stacks;
use super::tracks::TrackNumber;

pub(super) type Texts = FxHashMap<u64, Vec<u8>>;

#[derive(Default)]
pub(super) struct Sequence {
    /// The file's count of losses when the state was last cleared. None if the writer lost packets since.
    pub good_since: Option<u64>,
    pub defaults: Defaults,
    /// For writers that are older than track descriptors.
    pub thread: Option<TrackNumber>,
    pub reference_us: i64,
    pub categories: Texts,
    pub names: Texts,
    pub keys: Texts,
    pub values: Texts,
    pub log_bodies: Texts,
    pub stacks: Option<Box<Stacks>>,
    pub sites: FxHashMap<u64, Site>,
    /// By the ids of name, category and site.
    pub labels: FxHashMap<[Option<u64>; 3], LabelId>,
    /// The sums of incremental counters.
    pub sums: FxHashMap<TrackNumber, f64>,
}

impl Sequence {
    pub fn update(&mut self, packet: &mut Packet, losses: u64) {
        if packet.is_cleared || packet.flags & Packet::CLEARS_STATE != 0 {
            // Perfetto keeps the defaults too.
            let defaults = std::mem::take(&mut self.defaults);
            *self = Self { good_since: Some(losses), defaults, thread: self.thread, ..Self::default() };
        } else if packet.follows_loss {
            self.good_since = None;
        }
        if let Some(defaults) = packet.defaults.take() {
            self.defaults = defaults;
        }
        if let Some(interned) = packet.interned.take() {
            self.intern(*interned);
        }
    }

    fn intern(&mut self, mut interned: Interned) {
        if interned.has_stacks() {
            self.stacks.get_or_insert_default().intern(&mut interned);
        }
        let add = |table: &mut Texts, entries: Vec<Text>| {
            let replaced = entries.into_iter().filter_map(|entry| table.insert(entry.id, entry.text));
            replaced.count()
        };
        add(&mut self.keys, interned.keys);
        add(&mut self.values, interned.values);
        add(&mut self.log_bodies, interned.log_bodies);
        let sites = interned.sites.iter().filter_map(|site| Site::decode(&site[..]).ok());
        let replaced = sites.filter_map(|site| self.sites.insert(site.id, site)).count()
            + add(&mut self.names, interned.names)
            + add(&mut self.categories, interned.categories);
        if replaced > 0 {
            self.labels = FxHashMap::default();
        }
    }

    pub fn event_defaults(&self) -> &EventDefaults {
        static NONE: EventDefaults =
            EventDefaults { track: None, whole_counters: Vec::new(), real_counters: Vec::new() };
        self.defaults.event.as_ref().unwrap_or(&NONE)
    }
}
