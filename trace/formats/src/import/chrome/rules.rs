//! How events find their partners, and which are not drawn. Perfetto's legacy events follow this too.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use tracescape_core::LabelId;
use tracescape_core::builder::{PlaceId, StackId};

/// PyTorch's flows. Each rank numbers them anew, and leaves many without a partner.
const FLOWS_WITHIN_RANK: [&str; 4] = ["ac2g", "async_cpu_to_gpu", "fwdbwd", "forward_backward"];

/// Where an id holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Plain,
    Local,
    Global,
}

#[derive(Clone, Copy)]
pub(crate) struct Id {
    pub number: u64,
    pub reach: Reach,
}

/// One number for an id and all that it is matched by. Ids that count up still do, and so sort quickly.
pub(crate) fn numbered(id: u64, context: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(context).wrapping_add(id)
}

/// The same for `31`, `"31"` and `"0x1f"`.
pub(crate) fn number_of(id: &[u8]) -> u64 {
    let number = str::from_utf8(id).ok().and_then(|text| match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&text[2..], 16).ok(),
        [b'-', ..] => text.parse().ok().map(i64::cast_unsigned),
        _ => text.strip_suffix(".0").unwrap_or(text).parse().ok(),
    });
    number.unwrap_or_else(|| numbered(0, id))
}

impl Id {
    /// `queue` has the async slices of the event's process.
    pub fn stack(self, category: &str, scope: &[u8], queue: PlaceId) -> StackId {
        let number = numbered(self.number, (category, scope, (self.reach == Reach::Local).then_some(queue)));
        match self.reach {
            Reach::Plain => StackId::AsyncFirstIn(number, queue),
            Reach::Local | Reach::Global => StackId::Async(number),
        }
    }

    /// `label` has the flow's name and `category`.
    pub fn chain(self, label: LabelId, category: &str, scope: &[u8], file: usize, pid: impl Hash) -> u64 {
        let pid = (self.reach == Reach::Local).then_some(pid);
        let file = (pid.is_some() || FLOWS_WITHIN_RANK.contains(&category)).then_some(file);
        numbered(self.number, (label, scope, file, pid))
    }
}

/// What the events of a phase are, if the format has it and it is not drawn.
pub(crate) fn undrawn(phase: u8) -> Option<&'static str> {
    Some(match phase {
        b'N' | b'O' | b'D' => "object events",
        b'P' => "sample events",
        b'v' | b'V' => "memory dumps",
        b'c' => "clock sync events",
        b'(' | b')' => "context events",
        b'=' => "links between ids",
        _ => return None,
    })
}
