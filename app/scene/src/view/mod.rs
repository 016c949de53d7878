//! One view onto a trace, in parts. The window keeps each part as a component of a viewport, and
//! borrows them together as a [`ViewRef`] or a [`ViewMut`].

mod commands;
mod focus;
mod framing;
mod guide;
mod linking;
mod navigation;
mod parts;
mod places;
mod rig;
mod stepping;

use std::sync::Arc;
use std::time::Duration;

use tracescape_analysis::dataflow::Dataflow;
use tracescape_analysis::marking::Highlight;
use tracescape_common::theme::{Look, Theme};
use tracescape_core::added::recorded;
use tracescape_core::{SliceId, Trace, TrackId};

use crate::aggregation::Aggregation;
use crate::arrangement::{Arrangement, Sorting, TrackChange};
use crate::layout::Layout;
use crate::marks::{Marked, Marks};
use crate::projection::Room;
use crate::search::Search;
use crate::selection::{MAX_FLOWS, Selection};
use crate::styling::StyleRequest;

pub use commands::ViewAction;
pub use focus::{Extent, Focus};
pub use guide::{Sight, spoken_name};
pub use navigation::{Move, Preset};
pub use parts::{Culprit, Marking, Playback, QueryTrack, Revision, Selected, Style};
pub use places::{Bookmark, PlaceAction, Places};
pub use rig::Rig;
pub use stepping::Towards;

pub struct View {
    pub rig: Rig,
    pub style: Style,
    pub search: Search,
    pub selected: Selected,
    pub playback: Playback,
    pub marking: Marking,
    pub places: Places,
    pub revision: Revision,
}

#[derive(Clone, Copy)]
pub struct ViewRef<'a> {
    pub rig: &'a Rig,
    pub style: &'a Style,
    pub search: &'a Search,
    pub selected: &'a Selected,
    pub playback: &'a Playback,
    pub marking: &'a Marking,
    pub places: &'a Places,
    pub revision: &'a Revision,
}

pub struct ViewMut<'a> {
    pub rig: &'a mut Rig,
    pub style: &'a mut Style,
    pub search: &'a mut Search,
    pub selected: &'a mut Selected,
    pub playback: &'a mut Playback,
    pub marking: &'a mut Marking,
    pub places: &'a mut Places,
    pub revision: &'a mut Revision,
}

impl View {
    /// Flat, with everything in view.
    pub fn new(trace: Arc<Trace>, look: Look, room: Room) -> Self {
        Self::with(Rig::new(trace, room), Style { look, ..Style::default() })
    }

    fn with(rig: Rig, style: Style) -> Self {
        let (search, selected, playback, marking, places, revision) = Default::default();
        Self { rig, style, search, selected, playback, marking, places, revision }
    }

    pub fn read(&self) -> ViewRef<'_> {
        let Self { rig, style, search, selected, playback, marking, places, revision } = self;
        ViewRef { rig, style, search, selected, playback, marking, places, revision }
    }

    pub fn edit(&mut self) -> ViewMut<'_> {
        let Self { rig, style, search, selected, playback, marking, places, revision } = self;
        ViewMut { rig, style, search, selected, playback, marking, places, revision }
    }
}

impl<'a> ViewRef<'a> {
    /// The same view onto the file's new contents.
    pub fn reloaded(self, trace: Arc<Trace>) -> View {
        let (search, places) = (self.search.of(&trace), Places::with(self.places.bookmarks.clone()));
        View {
            search,
            places,
            ..View::with(self.rig.reloaded(trace), Style { drawn: None, ..self.style.clone() })
        }
    }

    /// As it stands, with nothing moving.
    pub fn copy(self) -> View {
        let mut copy = View::with(self.rig.clone(), self.style.clone());
        (copy.search, copy.marking, copy.places) =
            (self.search.clone(), self.marking.clone(), self.places.clone());
        (copy.playback.playhead, copy.selected.focus) = (self.playback.playhead, self.selected.focus.clone());
        copy.edit().select(self.selection().cloned());
        copy.rig.arrive();
        copy
    }

    pub fn trace(self) -> &'a Arc<Trace> {
        &self.rig.trace
    }

    pub fn look(self) -> Look {
        self.style.look
    }

    pub fn theme(self) -> &'static Theme {
        self.style.look.theme()
    }

    pub fn layout(self) -> &'a Layout {
        &self.rig.layout
    }

    /// How the slices are to look.
    pub fn request(self) -> StyleRequest {
        StyleRequest {
            trace: self.trace().clone(),
            highlight: Highlight {
                marked: self.search.is_on().then(|| self.search.marked.clone()),
                kept: self.search.hiding(),
            },
            colouring: self.style.colouring,
            look: self.style.look,
        }
    }

    pub fn aggregation(self) -> Aggregation {
        let Arrangement { grouping, stack, .. } = self.layout().arrangement;
        Aggregation { time: self.style.time_level, grouping, stack }
    }

    pub fn selection(self) -> Option<&'a Selection> {
        self.selected.selection.as_ref()
    }

    pub fn selected_slice(self) -> Option<SliceId> {
        if let Some(&Selection::Slice(id)) = self.selection() { Some(id) } else { None }
    }

    pub fn is_marking(self, kind: Marked) -> bool {
        self.marking.marks.as_ref().is_some_and(|marks| marks.kind == kind)
    }

    /// There is a chain of causes or a critical path to ride.
    pub fn has_trail(self) -> bool {
        self.marking.chain.is_some() || self.is_marking(Marked::CriticalPath)
    }

    pub fn is_still(self) -> bool {
        let is_guided = self.playback.tour.is_some() || self.playback.ride.is_some();
        self.rig.is_still() && self.selected.seeking.is_none() && !self.playback.is_on() && !is_guided
    }

    /// How far the search for the next match has come, from 0 to 1, while there is one.
    pub fn seek_progress(self) -> Option<f32> {
        self.selected.seeking.as_ref().map(|job| job.progress().fraction())
    }
}

impl ViewMut<'_> {
    pub fn read(&self) -> ViewRef<'_> {
        let Self { rig, style, search, selected, playback, marking, places, revision } = self;
        ViewRef { rig, style, search, selected, playback, marking, places, revision }
    }

    /// Takes on a later state of a growing trace. Unless it `appends`, ids have changed.
    pub fn grow(&mut self, trace: Arc<Trace>, appends: bool) {
        *self.search = self.search.of(&trace);
        self.rig.grow(trace);
        (self.style.drawn, self.marking.dataflow, self.marking.marks) = Default::default();
        if !appends {
            *self.places = Places::with(std::mem::take(&mut self.places.bookmarks));
            (self.selected.seeking, self.playback.tour, self.playback.ride) = Default::default();
            self.focus_on(None);
        }
        self.select(self.selected.selection.clone().filter(|_| appends));
    }

    /// Takes on the same trace with other tracks [added](tracescape_core::added). The new ones are pinned.
    pub fn take_tracks(&mut self, trace: Arc<Trace>) {
        let first = recorded(&trace).tracks().len();
        let is_new = |&track: &usize| {
            self.rig.trace.tracks()[first..].iter().all(|old| old.name() != trace.tracks()[track].name())
        };
        let new = (first..trace.tracks().len()).filter(is_new).map(TrackId::new).collect();
        let selection = self.selected.selection.clone().filter(|own| match own {
            Selection::Slice(id) => id.track.index() < first,
            Selection::Cell(_) => false,
            Selection::Range(_) => true,
        });
        if matches!(self.selected.focus, Focus::Part { track: Some(track), .. } if track.index() >= first) {
            self.focus_on(None);
        }
        *self.search = self.search.of(&trace);
        self.rig.grow(trace);
        (self.style.drawn, self.selected.seeking) = Default::default();
        self.select(selection);
        self.apply(ViewAction::Tracks(TrackChange::Pin(new)));
    }

    /// Takes on more of a trace that is being read. An overview stays one.
    pub fn extend(&mut self, trace: Arc<Trace>) {
        let showed_all = self.rig.shows_whole_run();
        self.grow(trace, false);
        if showed_all {
            self.rig.catch_up(true);
        }
    }

    pub fn select(&mut self, selection: Option<Selection>) {
        let (Selected { flows, hides_flows, .. }, trace) = (&mut *self.selected, &self.rig.trace);
        (*flows, *hides_flows) =
            selection.as_ref().map(|selection| selection.flows(trace)).unwrap_or_default();
        if let Some((dataflow, &Selection::Slice(id))) =
            self.marking.dataflow.as_ref().zip(selection.as_ref())
        {
            flows.extend(dataflow.dependences_of(trace, id).into_iter().take(MAX_FLOWS));
        }
        self.marking.cause.take_if(|cause| selection != Some(Selection::Slice(cause.slice)));
        self.selected.selection = selection;
        self.revision.advance();
    }

    pub fn mark(&mut self, marks: Option<Arc<Marks>>) {
        self.marking.marks = marks;
        self.revision.advance();
    }

    pub fn use_dataflow(&mut self, dataflow: Arc<Dataflow>) {
        self.marking.dataflow = Some(dataflow);
        self.select(self.selected.selection.clone());
    }

    pub fn arrange(&mut self, arrangement: Arrangement) {
        self.rig.arrange(arrangement);
        self.revision.advance();
    }

    /// For when it has become known how busy the tracks are.
    pub fn sort_again(&mut self) {
        if matches!(self.rig.layout.arrangement.sorting, Sorting::Busiest | Sorting::Idlest) {
            self.rig.lay_out(self.rig.layout.arrangement.clone());
        }
        self.revision.advance();
    }

    pub fn advance(&mut self, seconds: f64) {
        self.seek(Duration::ZERO);
        self.play_on(seconds);
        self.sweep_on(seconds);
        self.tour_on(seconds);
        self.ride_on(seconds);
        self.rig.move_on(seconds, self.style);
    }

    /// Skips the animation, and waits for a match that is being looked for.
    pub fn arrive(&mut self) {
        self.seek(Duration::MAX);
        self.rig.arrive();
    }
}
