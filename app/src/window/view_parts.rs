//! A view's parts as the components of a viewport.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tracescape_scene::search::Search;
use tracescape_scene::view::View;
use tracescape_scene::view::{Marking, Places, Playback, Revision, Rig, Selected, Style, ViewMut, ViewRef};

use super::parts::Part;

#[derive(Bundle)]
pub struct ViewBundle {
    rig: Part<Rig>,
    style: Part<Style>,
    search: Part<Search>,
    selected: Part<Selected>,
    playback: Part<Playback>,
    marking: Part<Marking>,
    places: Part<Places>,
    revision: Part<Revision>,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub struct ViewParts {
    rig: &'static mut Part<Rig>,
    style: &'static mut Part<Style>,
    search: &'static mut Part<Search>,
    selected: &'static mut Part<Selected>,
    playback: &'static mut Part<Playback>,
    marking: &'static mut Part<Marking>,
    places: &'static mut Part<Places>,
    revision: &'static mut Part<Revision>,
}

/// Makes one struct of parts from another.
macro_rules! convert {
    ($from:expr => $to:ident, |$part:ident| $each:expr) => {
        convert!($from => $to, |$part| $each; rig style search selected playback marking places revision)
    };
    ($from:expr => $to:ident, |$part:ident| $each:expr; $($field:ident)*) => {
        $to { $($field: { let $part = $from.$field; $each }),* }
    };
}

impl From<View> for ViewBundle {
    fn from(view: View) -> Self {
        convert!(view => Self, |part| Part(part))
    }
}

impl From<ViewBundle> for View {
    fn from(bundle: ViewBundle) -> Self {
        convert!(bundle => Self, |part| part.0)
    }
}

impl<'w> ViewPartsItem<'w, '_> {
    pub fn edit(self) -> ViewMut<'w> {
        convert!(self => ViewMut, |part| &mut part.into_inner().0)
    }
}

impl<'w> ViewPartsReadOnlyItem<'w, '_> {
    pub fn read(self) -> ViewRef<'w> {
        convert!(self => ViewRef, |part| &part.0)
    }
}
