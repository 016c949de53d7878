//! Matches each begin of an entry method to the creation of its message, which it names by
//! processor and event number. A broadcast or a multicast has many begins.

use rustc_hash::FxHashMap;
use tracescape_core::builder::{Anchor, Builder};

/// A creation or a begin.
pub(super) struct End {
    /// The sending processor, and its number for the event.
    pub id: (u32, u32),
    pub entry: i32,
    pub bytes: u32,
    pub anchor: Anchor,
}

#[derive(Default)]
pub(super) struct Messages {
    pub creations: Vec<End>,
    pub begins: Vec<End>,
}

impl Messages {
    pub fn finish(mut self, builder: &mut Builder) {
        let place = |end: &End| format!("event {} of PE {}", end.id.1, end.id.0);
        self.creations.sort_by_key(|creation| creation.id);
        let mut is_received = vec![false; self.creations.len()];
        let mut labels = FxHashMap::default();
        for begin in &self.begins {
            let found = self.creations.binary_search_by_key(&begin.id, |creation| creation.id).ok();
            // What the runtime calls without a message has the event number 0, as the first creation has.
            let is_unnumbered = begin.id.1 == 0;
            let Some(index) =
                found.filter(|&index| !is_unnumbered || self.creations[index].entry == begin.entry)
            else {
                builder.leave_out(
                    "messages whose sending is in no log",
                    u64::from(!is_unnumbered && begin.bytes > 0),
                );
                continue;
            };
            let End { bytes, anchor, .. } = self.creations[index];
            if begin.anchor.time < anchor.time {
                builder.warnings.count("Messages received before they were sent", || place(begin));
            }
            let label = *labels.entry(bytes).or_insert_with(|| {
                builder.label_with("message", "message", format!(r#"{{"bytes":{bytes}}}"#).as_bytes())
            });
            builder.flow(anchor, begin.anchor, label);
            is_received[index] = true;
        }
        // Charm++ does not log all of its own entry methods. A missing or cut log has its own warning.
        let unreceived = is_received.iter().filter(|&&is_received| !is_received).count();
        builder.leave_out("messages that begin no logged entry method", unreceived as u64);
    }
}
