//! What a Parquet file keeps in its footer, because no row is the place for it.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Outline;
use crate::builder::PlaceKind;

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Annex {
    /// In display order, each after its parent.
    pub places: Vec<AnnexPlace>,
    /// The positions of the async queues whose slices nest.
    pub async_stacks: Vec<usize>,
    pub notes: Vec<String>,
    pub sources: BTreeMap<String, String>,
    pub views: Vec<String>,
}

/// Its parent's position, its name, and whether it is a counter.
#[derive(Deserialize, Serialize)]
pub(crate) struct AnnexPlace(pub Option<usize>, pub String, pub bool);

impl Annex {
    pub const KEY: &str = "tracescape";

    /// A table knows a place only by its name, so namesakes are numbered.
    pub(super) fn of(outline: &Outline) -> Self {
        let mut taken = FxHashSet::default();
        let places = outline.places.iter().enumerate().map(|(id, place)| {
            let (mut name, is_counter) = (place.name.clone(), place.kind == PlaceKind::Counter);
            while !taken.insert((place.parent, name.clone(), is_counter)) {
                name = format!("{name} #{id}");
            }
            AnnexPlace(place.parent, name, is_counter)
        });
        Self {
            places: places.collect(),
            async_stacks: (0..outline.places.len())
                .filter(|&id| outline.places[id].kind == PlaceKind::AsyncStack)
                .collect(),
            notes: outline.notes.clone(),
            sources: outline.sources.iter().map(|(path, text)| (path.clone(), text.to_string())).collect(),
            views: outline.views.iter().map(ToString::to_string).collect(),
        }
    }
}
