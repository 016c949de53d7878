//! Joins the two ends of each link, which share a key and come in either order.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tracescape_core::LabelId;
use tracescape_core::builder::{Anchor, Builder};

use super::Fault;
use super::exchanges::mend_keys;
use crate::import::lines::number;

/// Beyond so many, a message's label has no tag.
const MAX_TAGGED_LABELS: usize = 65_535;

pub(super) struct End {
    pub is_start: bool,
    pub anchor: Anchor,
    /// None if this end is that of a message.
    pub label: Option<LabelId>,
    pub bytes: Option<u64>,
    pub rank: Option<u32>,
    /// It lies in an `MPI_Sendrecv`.
    pub is_of_exchange: bool,
    /// Where in the file it is.
    pub offset: u64,
}

/// A link's type, container and key.
pub(super) type Identity = (usize, usize, Box<[u8]>);

#[derive(Default)]
pub(super) struct Links {
    /// Those of one link are all starts, or all ends.
    waiting: FxHashMap<Identity, VecDeque<End>>,
    /// Those of `MPI_Sendrecv`, whose keys may be wrong.
    exchanges: Vec<(Identity, End)>,
    message_labels: FxHashMap<(Option<u64>, Option<i64>), LabelId>,
}

/// SimGrid's key is the sender, the receiver, the tag and a serial number.
fn tag_in(key: &[u8]) -> Option<i64> {
    let mut parts = key.split(|&byte| byte == b'_').skip(2);
    let tag = parts.next().and_then(number)?;
    (parts.count() == 1).then_some(tag)
}

impl Links {
    pub fn add(&mut self, identity: Identity, end: End, builder: &mut Builder) -> Result<(), Fault> {
        if end.is_of_exchange {
            self.exchanges.push((identity, end));
            return Ok(());
        }
        self.join(identity, end, builder)
    }

    fn join(&mut self, identity: Identity, end: End, builder: &mut Builder) -> Result<(), Fault> {
        let mut ends = match self.waiting.entry(identity) {
            Entry::Occupied(ends) if ends.get()[0].is_start != end.is_start => ends,
            entry => {
                entry.or_insert_with(|| VecDeque::with_capacity(1)).push_back(end);
                return Ok(());
            }
        };
        let tag = tag_in(&ends.key().2);
        let other =
            if ends.get().len() == 1 { ends.remove().pop_front() } else { ends.get_mut().pop_front() };
        let Some(other) = other else { return Ok(()) };
        let (from, to) = if end.is_start { (end, other) } else { (other, end) };
        let (label, bytes) = (from.label.or(to.label), from.bytes.or(to.bytes));
        let flow_label = label.unwrap_or_else(|| self.message_label(bytes, tag, builder));
        builder.flow(from.anchor, to.anchor, flow_label);
        match (label, to.anchor.time < from.anchor.time) {
            (None, true) => Err("Messages received before they were sent"),
            (Some(_), true) => Err("Links that end before they start"),
            (None, false) if bytes.is_none() => {
                Err("Messages without a size (SimGrid writes it with tracing/smpi/display-sizes)")
            }
            _ => Ok(()),
        }
    }

    pub fn awaited_keys(&self) -> impl Iterator<Item = &[u8]> {
        self.waiting
            .keys()
            .chain(self.exchanges.iter().map(|(identity, _)| identity))
            .map(|(_, _, key)| &**key)
    }

    fn message_label(&mut self, bytes: Option<u64>, tag: Option<i64>, builder: &mut Builder) -> LabelId {
        let labels = &mut self.message_labels;
        let tag = tag.filter(|_| labels.len() < MAX_TAGGED_LABELS || labels.contains_key(&(bytes, tag)));
        *labels.entry((bytes, tag)).or_insert_with(|| {
            let members = [bytes.map(|n| format!("\"bytes\":{n}")), tag.map(|n| format!("\"tag\":{n}"))];
            let members = members.into_iter().flatten().collect::<Vec<_>>().join(",");
            builder.label_with("message", "message", format!("{{{members}}}").as_bytes())
        })
    }

    pub fn finish(mut self, builder: &mut Builder) {
        if !self.exchanges.is_empty() {
            let mut ends = std::mem::take(&mut self.exchanges);
            for (identity, waiting) in self.waiting.drain() {
                ends.extend(waiting.into_iter().map(|end| (identity.clone(), end)));
            }
            ends.sort_by_key(|(_, end)| end.offset);
            mend_keys(&mut ends);
            for (identity, end) in ends {
                let offset = end.offset;
                if let Err(fault) = self.join(identity, end, builder) {
                    builder.warnings.count(fault, || format!("byte {offset}"));
                }
            }
        }
        let mut unmatched: Vec<End> = self.waiting.into_values().flatten().collect();
        unmatched.sort_by_key(|end| end.offset);
        for end in unmatched {
            let what = match (end.label, end.is_start) {
                (None, true) => "Messages that were never received are not drawn",
                (None, false) => "Messages that were never sent are not drawn",
                (Some(_), _) => "Links with only one end are not drawn",
            };
            builder.warnings.count(what, || format!("byte {}", end.offset));
        }
    }
}
