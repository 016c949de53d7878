//! What Parquet and JSON keep beside their events, because no event is the place for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tracescape_core::builder::{Builder, PlaceKind};
use tracescape_core::model::RankFacts;
use tracescape_core::sink::Outline;

#[derive(Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub(crate) struct Annex {
    /// In display order, each after its parent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<AnnexPlace>,
    /// The positions of the async queues whose slices nest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub async_stacks: Vec<usize>,
    notes: Vec<String>,
    left_out: BTreeMap<String, u64>,
    sources: BTreeMap<String, String>,
    views: Vec<String>,
    #[serde(skip_serializing_if = "RankFacts::is_empty")]
    ranks: RankFacts,
}

/// Its parent's position, its name, and whether it is a counter.
#[derive(Deserialize, PartialEq, Serialize)]
pub(crate) struct AnnexPlace(pub Option<usize>, pub String, pub bool);

impl Annex {
    pub const KEY: &str = "tracescape";

    pub fn of(outline: &Outline) -> Self {
        Self {
            notes: outline.notes.clone(),
            left_out: outline.left_out.iter().map(|(kind, count)| (kind.to_owned(), count)).collect(),
            sources: outline.sources.iter().map(|(path, text)| (path.clone(), text.to_string())).collect(),
            views: outline.views.iter().map(ToString::to_string).collect(),
            ranks: outline.rank_facts.clone(),
            ..Self::default()
        }
    }

    /// A table knows a place only by its name, so namesakes are numbered.
    pub fn with_places(outline: &Outline) -> Self {
        let mut taken = rustc_hash::FxHashSet::default();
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
            ..Self::of(outline)
        }
    }

    /// All but the places.
    pub fn restore(&self, builder: &mut Builder) {
        self.notes.iter().for_each(|note| builder.warnings.note(note.clone()));
        self.left_out.iter().for_each(|(kind, &count)| builder.leave_out(kind, count));
        self.sources.iter().for_each(|(path, text)| builder.source(path, text));
        self.views.iter().for_each(|text| builder.views(text));
        builder.rank_facts(self.ranks.clone());
    }
}
