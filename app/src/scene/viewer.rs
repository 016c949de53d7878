//! The state of the view onto one trace.

use std::sync::Arc;
use std::time::Duration;

use tracescape_shaders::MAX_VISIBLE_TILES;
use tracescape_trace::analysis::dataflow::Dataflow;
use tracescape_trace::{Flow, Nanos, SliceId, Trace, TrackId};

use super::aggregation::{Aggregation, TimeLevel};
use super::camera::{Camera, Moment};
use super::colouring::Colouring;
use super::explanation::{Analysis, Marks};
use super::focus::Focus;
use super::job::Job;
use super::layout::{Arrangement, Grain, Layout, Strip};
use super::order::{Sorting, tracks_at};
use super::places::Places;
use super::projection::{Projection, Screen};
use super::search::{Search, Step};
use super::selection::{MAX_FLOWS, Selection};
use super::styling::{StyleRequest, Styling};
use super::visible::VisibleSet;
use crate::overlay;
use crate::theme::Look;

pub struct Viewer {
    pub trace: Arc<Trace>,
    pub look: Look,
    pub time_level: TimeLevel,
    pub search: Search,
    pub colouring: Colouring,
    /// That of the last picture.
    pub styling: Option<Arc<Styling>>,
    pub places: Places,
    /// A slice that the picture points at, and why.
    pub callout: Option<(SliceId, String)>,
    /// The view keeps up with the end of a growing trace.
    pub follows: bool,
    /// Once it is worked out, a selected call shows its producers and consumers too.
    pub dataflow: Option<Arc<Dataflow>>,
    pub marks: Option<Arc<Marks>>,
    /// While the program is played call by call: the seconds that it has stayed on this one.
    pub playback: Option<f64>,
    pub focus: Focus,
    /// None until it is played or placed.
    pub playhead: Option<Moment>,
    /// The playhead is moving.
    pub sweeps: bool,
    /// Every flow in view is drawn, in bundles.
    pub shows_flows: bool,
    /// Fewer once the GPU has run out of memory.
    pub most_tiles: usize,
    /// What is drawn, on its way to `target`.
    pub camera: Camera,
    pub target: Camera,
    /// Counts changes that the camera and the screen do not show.
    pub revision: u64,
    /// The duration of a run that this one is compared with, or 0.
    pub(super) reach: Nanos,
    pub(super) screen: Screen,
    pub(super) layout: Layout,
    /// The user has not moved the 3D view since it was framed, so it is kept framed.
    pub(super) is_framed: bool,
    /// Set while a match is being looked for.
    pub(super) seeking: Option<(Step, Job<Step, Option<SliceId>>)>,
    selection: Option<Selection>,
    flows: Vec<Flow>,
    /// The slices inside the selection have more flows than are worth drawing.
    pub hides_flows: bool,
    strips: (Grain, Arc<[Strip]>),
}

impl Viewer {
    /// Flat, with everything in view.
    pub fn new(trace: Arc<Trace>, look: Look, pixels: [u32; 2], pixels_per_point: f32) -> Self {
        let layout = Layout::new(&trace, Arrangement::default());
        let mut viewer = Self {
            look,
            time_level: TimeLevel::Auto,
            search: Search::default(),
            colouring: Colouring::Name,
            styling: None,
            places: Places::default(),
            callout: None,
            follows: false,
            dataflow: None,
            marks: None,
            playback: None,
            focus: Focus::All,
            playhead: None,
            sweeps: false,
            shows_flows: false,
            most_tiles: MAX_VISIBLE_TILES,
            camera: Camera::default(),
            target: Camera::default(),
            revision: 0,
            reach: 0,
            screen: Screen { pixels, pixels_per_point, gutter: overlay::gutter_width(&trace, &layout) },
            layout,
            is_framed: true,
            seeking: None,
            selection: None,
            flows: Vec::new(),
            hides_flows: false,
            strips: (Grain { rows: 0.0, slots: None }, Arc::new([])),
            trace,
        };
        viewer.frame_all();
        viewer.arrive();
        viewer
    }

    /// The same view onto the file's new contents.
    pub fn reloaded(&self, trace: Arc<Trace>) -> Self {
        let mut next = Self::new(trace, self.look, self.screen.pixels, self.screen.pixels_per_point);
        next.arrange(self.arrangement_for(&next.trace));
        next.search = self.search.of(&next.trace);
        (next.time_level, next.target, next.is_framed) = (self.time_level, self.target, self.is_framed);
        (next.shows_flows, next.follows, next.colouring) = (self.shows_flows, self.follows, self.colouring);
        next.reach = self.reach;
        next.places = Places::with(self.places.bookmarks.clone());
        next.constrain();
        next.arrive();
        next
    }

    /// Takes on a later state of a growing trace. Unless it `appends`, ids have changed.
    pub fn grow(&mut self, trace: Arc<Trace>, appends: bool) {
        let showed_all = self.shows_whole_run();
        self.refit(|viewer| {
            viewer.layout = Layout::new(&trace, viewer.arrangement_for(&trace));
            viewer.screen.gutter = overlay::gutter_width(&trace, &viewer.layout);
            viewer.search = viewer.search.of(&trace);
            viewer.trace = trace;
        });
        self.strips.0.rows = 0.0;
        self.seeking.take_if(|_| !appends);
        self.styling = None;
        if !appends {
            self.places = Places::with(std::mem::take(&mut self.places.bookmarks));
            self.focus_on(None);
        }
        (self.dataflow, self.marks) = (None, None);
        self.select(self.selection.clone().filter(|_| appends));
        if self.follows {
            self.catch_up(showed_all);
        }
    }

    /// Takes on more of a trace that is being read. An overview stays one.
    pub fn extend(&mut self, trace: Arc<Trace>) {
        let showed_all = self.shows_whole_run();
        self.grow(trace, false);
        if showed_all {
            self.catch_up(true);
        }
    }

    /// Tracks are known by their paths. An isolation names devices by position, so it holds only
    /// while their number does.
    fn arrangement_for(&self, trace: &Trace) -> Arrangement {
        let mut arrangement = self.layout.arrangement.clone();
        arrangement.isolated.take_if(|_| trace.devices().len() != self.trace.devices().len());
        let paths =
            |tracks: Vec<TrackId>| tracks.into_iter().map(|track| self.trace.path(track)).collect::<Vec<_>>();
        arrangement.pinned = tracks_at(trace, &paths(arrangement.pinned));
        arrangement.hidden =
            tracks_at(trace, &paths(arrangement.hidden.into_iter().collect())).into_iter().collect();
        arrangement
    }

    pub fn set_following(&mut self, follows: bool) {
        self.follows = follows;
        if follows {
            self.catch_up(self.shows_whole_run());
        }
    }

    /// How the slices are to look.
    pub fn request(&self) -> StyleRequest {
        StyleRequest {
            trace: self.trace.clone(),
            marked: self.search.is_on().then(|| self.search.marked.clone()),
            kept: self.search.hiding(),
            colouring: self.colouring,
            look: self.look,
        }
    }

    pub fn screen(&self) -> &Screen {
        &self.screen
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn aggregation(&self) -> Aggregation {
        Aggregation {
            time: self.time_level,
            grouping: self.layout.arrangement.grouping,
            stack: self.layout.arrangement.stack,
        }
    }

    /// In the trace's order.
    pub fn shown_tracks(&self) -> Arc<[TrackId]> {
        self.layout.tracks.clone()
    }

    pub fn selection(&self) -> Option<&Selection> {
        self.selection.as_ref()
    }

    pub fn selected_slice(&self) -> Option<SliceId> {
        if let Some(Selection::Slice(id)) = self.selection { Some(id) } else { None }
    }

    pub fn is_marking(&self, analysis: Analysis) -> bool {
        self.marks.as_ref().is_some_and(|marks| marks.analysis == analysis)
    }

    /// The selection's.
    pub fn flows(&self) -> &[Flow] {
        &self.flows
    }

    pub fn select(&mut self, selection: Option<Selection>) {
        (self.flows, self.hides_flows) =
            selection.as_ref().map(|selection| selection.flows(&self.trace)).unwrap_or_default();
        if let Some((dataflow, &Selection::Slice(id))) = self.dataflow.as_ref().zip(selection.as_ref()) {
            self.flows.extend(dataflow.dependences_of(&self.trace, id).into_iter().take(MAX_FLOWS));
        }
        self.selection = selection;
        self.revision += 1;
    }

    pub fn resize(&mut self, pixels: [u32; 2], pixels_per_point: f32) {
        let screen = Screen { pixels, pixels_per_point, ..self.screen };
        if screen != self.screen {
            let was_still = self.is_still();
            self.refit(|viewer| viewer.screen = screen);
            if was_still {
                self.arrive();
            }
        }
    }

    /// Keeps the device that was in the middle of the view there.
    pub fn arrange(&mut self, arrangement: Arrangement) {
        if arrangement != self.layout.arrangement {
            self.lay_out(arrangement);
        }
    }

    /// For when it has become known how busy the tracks are.
    pub fn sort_again(&mut self) {
        if matches!(self.layout.arrangement.sorting, Sorting::Busiest | Sorting::Idlest) {
            self.lay_out(self.layout.arrangement.clone());
        }
        self.revision += 1;
    }

    fn lay_out(&mut self, arrangement: Arrangement) {
        let middle = self.middle_unit().map(|unit| unit.devices.first);
        let is_reordered = arrangement.sorting != self.layout.arrangement.sorting;
        let middle_track = self.middle_unit().and_then(|unit| unit.tracks().iter().next());
        self.refit(|viewer| {
            viewer.layout = Layout::new(&viewer.trace, arrangement);
            viewer.screen.gutter = overlay::gutter_width(&viewer.trace, &viewer.layout);
            let (layout, units) = (&viewer.layout, viewer.layout.units());
            let same =
                match middle_track.and_then(|track| layout.unit_of(track)).filter(|unit| !unit.is_pinned) {
                    _ if is_reordered => units.first(),
                    None => units.iter().find(|unit| !unit.is_pinned && Some(unit.devices.last) >= middle),
                    same => same,
                };
            if let Some(unit) = same.or(viewer.layout.units().last()).cloned() {
                viewer.centre_on(
                    unit.rows.start.midpoint(unit.rows.end),
                    unit.slots.start.midpoint(unit.slots.end),
                );
            }
        });
        // Rows and slots mean something else now, so there is no way to ease along.
        self.camera = Camera {
            centre: self.camera.centre,
            span: self.camera.span,
            solidity: self.camera.solidity,
            ..self.target
        };
        self.strips.0.rows = 0.0;
        self.revision += 1;
    }

    pub fn is_still(&self) -> bool {
        self.camera == self.target && self.seeking.is_none() && self.playback.is_none() && !self.sweeps
    }

    /// How far the search for the next match has come, from 0 to 1, while there is one.
    pub fn seek_progress(&self) -> Option<f32> {
        self.seeking.as_ref().map(|(_, job)| job.progress())
    }

    pub fn advance(&mut self, seconds: f64) {
        self.seek(Duration::ZERO);
        self.play_on(seconds);
        self.sweep_on(seconds);
        if !self.is_still() {
            self.camera.ease(&self.target, seconds);
        }
    }

    /// Skips the animation, and waits for a match that is being looked for.
    pub fn arrive(&mut self) {
        self.seek(Duration::MAX);
        self.camera = self.target;
    }

    pub fn projection(&self, camera: &Camera) -> Projection {
        Projection::new(camera, &self.layout, &self.screen, self.trace.duration())
    }

    pub fn visible(&mut self, camera: Camera) -> VisibleSet {
        let projection = self.projection(&camera);
        if self.strips.0 != projection.grain() {
            self.strips = (projection.grain(), self.layout.strips(projection.grain()).into());
        }
        let mut visible = VisibleSet::new(
            projection,
            (self.strips.1.clone(), &self.layout),
            self.time_level,
            self.most_tiles,
        );
        visible.styling.clone_from(&self.styling);
        visible
    }
}
