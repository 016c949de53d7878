//! What Tracescape's own exports add to an event, so that it comes back as it was.

use tracescape_core::builder::{Binding, Builder, MAX_DEPTH, PlaceId};
use tracescape_core::{Layer, Role};

use super::record::{Field, Record};
use crate::import::json::scaled;

impl Record<'_> {
    pub(super) fn is_own(&self) -> bool {
        !self.get(Field::Own).is_absent()
    }

    pub(super) fn role(&self) -> Option<Role> {
        self.is_own().then(|| self.get(Field::Own).member("role").text().parse().ok())?
    }

    fn own_number(&self, key: &str) -> Option<i64> {
        self.is_own().then(|| scaled(self.get(Field::Own).member(key).bare(), 0))?
    }

    pub(super) fn depth(&self) -> Option<usize> {
        self.own_number("row")?.try_into().ok().filter(|&depth| depth < MAX_DEPTH)
    }

    /// The very slice that a flow's end belongs to.
    pub(super) fn pin(&self) -> Option<Binding> {
        let layer = match self.own_number("row")? {
            -1 => Layer::Instants,
            _ => Layer::Depth(self.depth()? as u32),
        };
        Some(Binding::Nth(layer, self.own_number("nth")?.try_into().ok()?))
    }
}

/// The threads whose slices come with depths. One slice without has all nested by time.
#[derive(Default)]
pub(super) struct Depths {
    pub places: rustc_hash::FxHashSet<PlaceId>,
    pub is_any_missing: bool,
}

impl Depths {
    pub fn finish(&self, builder: &mut Builder) {
        self.places.iter().for_each(|&place| builder.place(place).keeps_depths = !self.is_any_missing);
    }
}
