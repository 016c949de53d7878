//! A camera over a layout, on a screen.

use std::ops::Range;
use std::sync::Arc;

use tracescape_analysis::steps;
use tracescape_core::{Nanos, Trace, TrackId};

use super::navigation::Move;
use super::parts::Style;
use crate::arrangement::{Arrangement, TrackChange, tracks_at};
use crate::camera::Camera;
use crate::layout::titles::gutter_width;
use crate::layout::{Grain, Layout, Strip};
use crate::projection::{Projection, Room, Screen};
use crate::relief::{SeenRelief, Shown};
use crate::visible::VisibleSet;

#[derive(Clone)]
pub struct Rig {
    pub trace: Arc<Trace>,
    /// What is drawn, on its way to `target`.
    pub camera: Camera,
    pub target: Camera,
    /// The view keeps up with the end of a growing trace.
    pub follows: bool,
    /// The user has not moved the 3D view since it was framed, so it is kept framed.
    pub(super) is_framed: bool,
    /// The duration of a run that this one is compared with, or 0.
    pub(super) reach: Nanos,
    pub(super) screen: Screen,
    pub(super) layout: Arc<Layout>,
    /// That of the last picture.
    pub relief: Option<Shown>,
    /// A measure is being worked out, and what plays waits for it.
    pub awaits_relief: bool,
    /// The camera is on a guided flight, which takes its time.
    pub(super) is_guided: bool,
    /// A move that goes on by itself, and the share of its first speed that is left.
    pub(super) coasting: Option<(Move, f64)>,
    /// The layout's, at the grain that was last asked for.
    strips: Option<(Grain, Arc<[Strip]>)>,
}

impl Rig {
    /// Flat, with everything in view.
    pub(super) fn new(trace: Arc<Trace>, Room { pixels, pixels_per_point }: Room) -> Self {
        let layout = Layout::new(&trace, Arrangement::default());
        let mut rig = Self {
            camera: Camera::default(),
            target: Camera::default(),
            follows: false,
            is_framed: true,
            reach: 0,
            screen: Screen {
                pixels,
                pixels_per_point,
                gutter: gutter_width(&trace, &layout),
                has_steps: steps::are_declared(&trace),
            },
            layout: layout.into(),
            relief: None,
            awaits_relief: false,
            is_guided: false,
            coasting: None,
            strips: None,
            trace,
        };
        rig.frame_all();
        rig.arrive();
        rig
    }

    /// From the same place onto the file's new contents.
    pub(super) fn reloaded(&self, trace: Arc<Trace>) -> Self {
        let mut next = Self::new(trace, self.screen.room());
        next.arrange(self.arrangement_for(&next.trace));
        (next.target, next.is_framed, next.follows, next.reach) =
            (self.target, self.is_framed, self.follows, self.reach);
        next.constrain();
        next.arrive();
        next
    }

    pub(super) fn grow(&mut self, trace: Arc<Trace>) {
        let (showed_all, arrangement) = (self.shows_whole_run(), self.arrangement_for(&trace));
        self.refit(|rig| {
            (rig.screen.has_steps, rig.trace) = (steps::are_declared(&trace), trace);
            rig.use_layout(arrangement);
        });
        if self.follows {
            self.catch_up(showed_all);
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

    pub fn screen(&self) -> &Screen {
        &self.screen
    }

    pub fn layout(&self) -> &Arc<Layout> {
        &self.layout
    }

    pub fn resize(&mut self, Room { pixels, pixels_per_point }: Room) {
        let (screen, was_still) =
            (Screen { pixels, pixels_per_point, ..self.screen }, self.camera == self.target);
        if screen != self.screen {
            self.refit(|rig| rig.screen = screen);
            if was_still {
                self.arrive();
            }
        }
    }

    /// Keeps the device that was in the middle of the view there.
    pub(super) fn arrange(&mut self, arrangement: Arrangement) {
        if arrangement != self.layout.arrangement {
            self.lay_out(arrangement);
        }
    }

    pub(super) fn isolate(&mut self, isolated: Option<Range<usize>>) {
        self.is_framed = true;
        self.arrange(Arrangement { isolated, ..self.layout.arrangement.clone() });
    }

    /// Undoes whatever keeps the track from being shown.
    pub(super) fn bring_back(&mut self, track: TrackId) {
        self.arrange(self.layout.arrangement.clone().changed(TrackChange::Unhide(vec![track]), None));
        if self.layout.unit_of(track).is_none() {
            self.isolate(None);
        }
    }

    fn use_layout(&mut self, arrangement: Arrangement) {
        self.layout = Layout::new(&self.trace, arrangement).into();
        (self.screen.gutter, self.strips) = (gutter_width(&self.trace, &self.layout), None);
    }

    pub(super) fn lay_out(&mut self, arrangement: Arrangement) {
        let middle = self.middle_unit().map(|unit| unit.devices.first);
        let is_reordered = arrangement.sorting != self.layout.arrangement.sorting;
        let middle_track = self.middle_unit().and_then(|unit| unit.tracks().iter().next());
        self.refit(|rig| {
            rig.use_layout(arrangement);
            let (layout, units) = (&rig.layout, rig.layout.units());
            let same =
                match middle_track.and_then(|track| layout.unit_of(track)).filter(|unit| !unit.is_pinned) {
                    _ if is_reordered => units.first(),
                    None => units.iter().find(|unit| !unit.is_pinned && Some(unit.devices.last) >= middle),
                    same => same,
                };
            if let Some((row, slot)) = same.or(units.last()).map(Strip::middle) {
                rig.centre_on(row, slot);
            }
        });
        // Rows and slots mean something else now, so there is no way to ease along.
        let Camera { centre, span, solidity, relief, grid, .. } = self.camera;
        self.camera = Camera { centre, span, solidity, relief, grid, ..self.target };
    }

    /// Skips the animation.
    pub fn arrive(&mut self) {
        (self.camera, self.coasting) = (self.target, None);
    }

    pub(super) fn is_still(&self) -> bool {
        self.camera == self.target && self.coasting.is_none()
    }

    /// A framed view makes room for a relief that comes, and for a grid once its shape is known.
    pub(crate) fn show_relief(&mut self, relief: Option<Shown>) {
        let shape =
            |relief: &Option<Shown>| relief.as_ref().map(|own| own.board.as_ref().map(|board| board.size));
        let (is_change, was_still) = (shape(&self.relief) != shape(&relief), self.is_still());
        self.relief = relief;
        if is_change {
            self.refit(|_| ());
            if was_still {
                self.arrive();
            }
        }
    }

    pub fn projection(&self, camera: &Camera) -> Projection {
        Projection::new(camera, &self.layout, &self.screen, self.trace.duration())
    }

    /// The time in view, once the camera has arrived.
    pub fn time(&self) -> Range<Nanos> {
        self.projection(&self.target).time()
    }

    pub fn visible(&mut self, camera: Camera, style: &Style, most_tiles: usize) -> VisibleSet {
        let projection = self.projection(&camera);
        let relief =
            self.relief.as_ref().and_then(|shown| SeenRelief::new(&projection, shown, style.look.theme()));
        let strips = if relief.is_some() {
            Arc::default()
        } else {
            let grain = projection.grain();
            self.strips.take_if(|(known, _)| *known != grain);
            self.strips.get_or_insert_with(|| (grain, self.layout.strips(grain).into())).1.clone()
        };
        let mut visible = VisibleSet::new(projection, (strips, &self.layout), style.time_level, most_tiles);
        visible.relief = relief;
        visible.styling.clone_from(&style.drawn);
        visible
    }
}
