//! Moves of the camera. Each changes the target; the drawn camera eases after it.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

use egui::{Pos2, Rect, Vec2};
use glam::{DVec2, DVec3, dvec2, dvec3};
use tracescape_core::{Layer, Nanos};
use tracescape_shaders::MAX_VISIBLE_TILES;

use super::parts::Style;
use super::rig::Rig;
use crate::camera::{Camera, Moment};
use crate::layout::Strip;
use crate::picking;
use crate::projection::{Proportions, wide};
use crate::selection::Selection;

const NARROWEST_SPAN: f64 = 8.0;
/// The whole run is shown with this much room around it.
const OVERVIEW_SPAN: f64 = 1.01;
const TALLEST_FITTED_ROW: f64 = 24.0;
const TALLEST_ROW: f64 = 64.0;
/// Framing something makes rows and rises at least this tall, so that labels show.
const READABLE: f64 = 18.0;
/// A framed selection takes this share of the span.
const FRAMED_SHARE: f64 = 0.6;
const MIN_ZOOM: f64 = 0.15;
const WIDEST_SLOT: f64 = 220.0;
const RADIANS_PER_POINT: f64 = 0.005;
/// Room around the framed 3D scene, for the names on its left and the ruler below.
const FRAME_MARGIN: f32 = 34.0;

/// Distances are in points of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    /// A factor above 1 magnifies.
    ZoomTime {
        at: Pos2,
        factor: f64,
    },
    ScaleRows {
        at: Pos2,
        factor: f64,
    },
    Approach {
        at: Pos2,
        factor: f64,
    },
    /// The picture follows the pointer by this much.
    Pan(Vec2),
    Orbit(Vec2),
    Look(Vec2),
    /// To the right, upwards and forwards.
    Fly(DVec3),
    /// To a share of the run and of its tracks, as the minimap has them.
    Jump(Vec2),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Preset {
    Oblique,
    /// A utilisation map
    Top,
    /// A flame chart
    Front,
}

impl Rig {
    pub(super) fn make_move(&mut self, movement: Move, style: &Style) {
        let projection = self.projection(&self.target);
        let (to_scene, x_per_nano) = (projection.rotation.transpose(), projection.axis.x_per_nano);
        match movement {
            Move::ZoomTime { at, factor } => {
                let anchor = self.point_under(at, style).x / x_per_nano;
                self.zoom_time(anchor, self.target.span / factor);
            }
            Move::ScaleRows { at, factor } => {
                let (offset, old) = (f64::from(at.y - projection.plot.top()), self.target.row_points);
                self.target.row_points = (old * factor).clamp(self.fitted_row_points(), TALLEST_ROW);
                self.target.top_row += offset / old - offset / self.target.row_points;
            }
            Move::Approach { at, factor } => self.approach(at, factor, style),
            Move::Pan(by) if !self.target.is_3d() => {
                self.target.centre = self.target.centre.plus(f64::from(-by.x) / x_per_nano);
                self.target.top_row -= f64::from(by.y) / self.target.row_points;
            }
            Move::Pan(by) => self.shift_focus(to_scene * dvec3((-by.x).into(), by.y.into(), 0.0)),
            Move::Orbit(by) => self.turn(wide(by.to_pos2()) * RADIANS_PER_POINT),
            Move::Look(by) => {
                self.turn(wide(by.to_pos2()) * RADIANS_PER_POINT * 0.25);
                self.shift_focus(projection.eye() - self.projection(&self.target).eye());
            }
            Move::Fly(by) => self.shift_focus(to_scene * dvec3(by.x, 0.0, -by.z) + DVec3::Y * by.y),
            Move::Jump(to) => {
                self.target.centre = Moment::at(0).plus(f64::from(to.x) * self.trace.duration() as f64);
                let track = (f64::from(to.y) * self.trace.tracks().len() as f64) as usize;
                let later = self.layout.tracks.iter().find(|shown| shown.index() >= track);
                if let Some((row, slot)) =
                    later.and_then(|&track| self.layout.unit_of(track)).map(Strip::middle)
                {
                    self.reveal(row, slot);
                }
            }
        }
        // Going along time leaves the end of a growing trace; zooming and turning do not.
        self.follows &= !matches!(movement, Move::Jump(_) | Move::Fly(_))
            && !matches!(movement, Move::Pan(by) if by.x.abs() > by.y.abs());
        self.is_framed &= !self.target.is_3d() || matches!(movement, Move::ZoomTime { .. } | Move::Jump(_));
        self.constrain();
    }

    pub fn frame_all(&mut self) {
        let run = self.run();
        let length = (run.end - run.start) as f64 + 1.0;
        (self.target.centre, self.target.span) =
            (Moment::at(run.start).plus(length / 2.0), (length * OVERVIEW_SPAN).max(NARROWEST_SPAN));
        (self.target.row_points, self.target.top_row) = (self.fitted_row_points(), 0.0);
        self.view_from(Preset::Oblique);
    }

    pub fn shows_whole_run(&self) -> bool {
        self.target.span >= (self.run().end - self.run().start) as f64
    }

    /// Goes to the trace's end, with the same span or else the whole run.
    pub(super) fn catch_up(&mut self, shows_all: bool) {
        if shows_all {
            self.target.span = self.widest_span();
        }
        self.target.centre = Moment::at(self.duration()).plus(-self.target.span / 2.0);
        self.constrain();
    }

    pub fn stand_at(&mut self, camera: Camera) {
        (self.target, self.is_framed, self.follows) = (camera, false, false);
        self.constrain();
    }

    /// Shows exactly this time, even past the trace's end.
    pub fn show_time(&mut self, time: Range<Nanos>) {
        self.target.span = (time.end.abs_diff(time.start) as f64).max(1.0);
        self.target.centre = Moment::at(time.start).plus(self.target.span / 2.0);
    }

    pub fn frame(&mut self, selection: &Selection) {
        self.follows = false;
        let time = selection.time(&self.trace);
        let length = time.end.abs_diff(time.start) as f64;
        self.target.centre = Moment::at(time.start).plus(length / 2.0);
        self.target.span = match selection {
            _ if length == 0.0 => self.target.span / 20.0,
            Selection::Slice(_) => length / FRAMED_SHARE,
            Selection::Cell(_) | Selection::Range(_) => length * 1.1,
        };
        if let Some((row, slot, height)) = self.place_of(selection) {
            if self.target.is_3d() {
                let rise = self.proportions().rise;
                self.target.zoom = (self.target.zoom * (READABLE / rise).max(1.0)).min(self.greatest_zoom());
                self.is_framed &= rise >= READABLE;
            } else {
                self.target.row_points = self.target.row_points.max(READABLE);
            }
            self.reveal(row, slot);
            if !self.is_framed {
                (self.target.height, self.target.shift) = (height, DVec2::ZERO);
            }
        }
        self.constrain();
    }

    /// Keeps the time, and brings the selection or the middle of the view along.
    pub(super) fn switch_view(&mut self, selection: Option<&Selection>) {
        let projection = self.projection(&self.target);
        let is_in_view = |selection: &&Selection| {
            let (time, shown) = (selection.time(&self.trace), projection.time());
            time.start < shown.end && time.end >= shown.start
        };
        let selected = selection.filter(is_in_view).and_then(|selection| self.place_of(selection));
        let middle = self.middle_unit().map(Strip::middle);
        self.target.solidity = 1.0 - self.target.solidity;
        if let Some((row, slot)) = selected.map(|(row, slot, _)| (row, slot)).or(middle) {
            self.reveal(row, slot);
        }
        self.constrain();
    }

    /// Turns the 3D camera, and frames the whole stage.
    pub fn view_from(&mut self, preset: Preset) {
        (self.target.yaw, self.target.pitch) = match preset {
            Preset::Oblique => (0.24, 0.58),
            Preset::Top => (0.0, FRAC_PI_2 - 0.01),
            Preset::Front => (0.0, 0.05),
        };
        self.target.spacing = if preset == Preset::Top { 0.6 } else { 1.0 };
        self.is_framed = true;
        self.frame_stage();
    }

    pub fn scale_spacing(&mut self, factor: f64) {
        self.target.spacing = (self.target.spacing * factor).clamp(0.25, 8.0);
        if self.is_framed {
            self.frame_stage();
        }
    }

    /// Makes a change to the screen or the layout. What was fitted before is fitted after.
    pub(super) fn refit(&mut self, change: impl FnOnce(&mut Self)) {
        let rows_were_fitted = self.rows_are_fitted();
        change(self);
        if rows_were_fitted {
            self.target.row_points = self.fitted_row_points();
        }
        if self.is_framed {
            self.frame_stage();
        }
        self.constrain();
    }

    pub(super) fn middle_unit(&self) -> Option<&Strip> {
        let middle_row = self.target.top_row + self.rows_in_view() / 2.0;
        let reaches = |unit: &&Strip| {
            if self.target.is_3d() { unit.slots.end >= self.target.slot } else { unit.rows.end >= middle_row }
        };
        self.layout.units().iter().find(reaches).or(self.layout.units().last())
    }

    pub(super) fn centre_on(&mut self, row: f64, slot: f64) {
        (self.target.top_row, self.target.slot) = (row - self.rows_in_view() / 2.0, slot);
    }

    pub(super) fn constrain(&mut self) {
        let (widest, duration) = (self.widest_span(), self.duration() as f64 + 1.0);
        self.target.row_points = self.target.row_points.clamp(self.fitted_row_points(), TALLEST_ROW);
        let (rows, greatest_zoom) = (self.layout.rows - self.rows_in_view(), self.greatest_zoom());
        self.target.zoom = self.target.zoom.clamp(MIN_ZOOM, greatest_zoom);
        let Proportions { slot, rise, eye_distance, .. } = self.proportions();
        let end = Moment::at(self.duration());
        let camera = &mut self.target;
        camera.span = camera.span.clamp(NARROWEST_SPAN, widest);
        camera.top_row = camera.top_row.clamp(0.0, rows.max(0.0));
        camera.slot = camera.slot.clamp(-eye_distance / slot, self.layout.slots + eye_distance / slot);
        // The eye stays above the ground.
        camera.height = camera
            .height
            .min(self.layout.height + eye_distance / rise)
            .max((2.0 - eye_distance * camera.pitch.sin()) / rise);

        // A free 3D camera may wander off the ends of the run. Otherwise the view stays on it.
        let spare = (widest - duration) / widest * camera.span;
        let inset =
            if camera.is_3d() && !self.is_framed { -camera.span } else { (camera.span - spare) / 2.0 };
        let (first, last) = (Moment::at(0).plus(inset), end.plus(1.0 - inset));
        if camera.centre.since(first) < 0.0 {
            camera.centre = first;
        } else if camera.centre.since(last) > 0.0 {
            camera.centre = last;
        }
    }

    /// Of the run, or of a longer one that it is compared with.
    fn duration(&self) -> Nanos {
        self.trace.duration().max(self.run().end)
    }

    /// The same without the time that only stray events reach. Zooming out comes to those.
    fn run(&self) -> Range<Nanos> {
        let run = self.trace.run();
        run.start..run.end.max(run.start.saturating_add(self.reach))
    }

    pub(super) fn rows_are_fitted(&self) -> bool {
        self.target.row_points <= self.fitted_row_points()
    }

    fn proportions(&self) -> Proportions {
        Proportions::new(&self.target, &self.layout, &self.screen)
    }

    fn widest_span(&self) -> f64 {
        ((self.duration() as f64 + 1.0) * OVERVIEW_SPAN).max(NARROWEST_SPAN)
    }

    fn greatest_zoom(&self) -> f64 {
        (self.target.zoom * self.target.spacing * WIDEST_SLOT / self.proportions().slot).max(2.0)
    }

    fn rows_in_view(&self) -> f64 {
        f64::from(self.screen.plot(0.0).height()) / self.target.row_points
    }

    fn fitted_row_points(&self) -> f64 {
        (f64::from(self.screen.plot(0.0).height()) / self.layout.framed_rows()).min(TALLEST_FITTED_ROW)
    }

    pub(super) fn reveal_row_of(&mut self, selection: &Selection) {
        let rows = self.target.top_row..self.target.top_row + self.rows_in_view();
        if let Some((row, slot, _)) =
            self.place_of(selection).filter(|place| self.target.is_3d() || !rows.contains(&place.0))
        {
            self.reveal(row, slot);
        }
    }

    /// Its row, slot and height.
    fn place_of(&self, selection: &Selection) -> Option<(f64, f64, f64)> {
        let (track, layer) = selection.row()?;
        let unit = self.layout.unit_of(track)?;
        let depth = if let Layer::Depth(depth) = layer { f64::from(depth).min(unit.height()) } else { 0.0 };
        Some((unit.rows.start + depth, unit.middle().1, depth))
    }

    /// Brings a place to the middle of the current view, unless that shows everything.
    fn reveal(&mut self, row: f64, slot: f64) {
        if !self.target.is_3d() {
            let pinned = self.projection(&self.target).pinned_rows;
            if row >= pinned {
                self.target.top_row = row - pinned.midpoint(self.rows_in_view());
            }
        } else if !self.is_framed {
            self.target.slot = slot;
        }
    }

    /// What is drawn at `at`, or else the ground there, or else the focus's plane.
    fn point_under(&mut self, at: Pos2, style: &Style) -> DVec3 {
        let visible = self.visible(self.target, style, MAX_VISIBLE_TILES);
        let (projection, ray) = (&visible.projection, visible.projection.ray(at));
        let to_ground = (projection.y(0.0) - ray.origin.y) / ray.direction.y;
        let to_focus = (projection.rotation * ray.origin).z;
        let bare = ray.at(if (0.0..4.0 * to_focus).contains(&to_ground) { to_ground } else { to_focus });
        let stage = &projection.axis.stage;
        match projection.is_flat() {
            true => bare,
            false => picking::nearest(&visible, &self.trace, at, false, 0.0)
                .map_or(bare.with_x(bare.x.clamp(stage.start, stage.end)), |hit| hit.point),
        }
    }

    /// Keeps still the time that lies `anchor` nanoseconds after the centre.
    fn zoom_time(&mut self, anchor: f64, span: f64) {
        let span = span.clamp(NARROWEST_SPAN, self.widest_span());
        self.target.centre = self.target.centre.plus(anchor * (1.0 - span / self.target.span));
        self.target.span = span;
    }

    /// Scales the scene about the point. Where the ground can grow no more, time goes on alone.
    fn approach(&mut self, at: Pos2, factor: f64, style: &Style) {
        let (point, old) = (self.point_under(at, style), self.proportions());
        let old_scale = old.span_length / self.target.span;
        self.target.zoom = (self.target.zoom * factor).clamp(MIN_ZOOM, self.greatest_zoom());
        let new = self.proportions();
        self.target.span = (new.span_length / (old_scale * factor)).clamp(NARROWEST_SPAN, self.widest_span());
        self.target.centre =
            self.target.centre.plus(point.x / old_scale - point.x * self.target.span / new.span_length);
        self.target.slot += point.z / old.slot - point.z / new.slot;
        self.target.height += point.y / old.rise - point.y / new.rise;
    }

    fn shift_focus(&mut self, by: DVec3) {
        let proportions = self.proportions();
        self.target.centre = self.target.centre.plus(by.x * self.target.span / proportions.span_length);
        self.target.slot += by.z / proportions.slot;
        self.target.height += by.y / proportions.rise;
    }

    fn turn(&mut self, by: DVec2) {
        self.target.yaw += by.x;
        self.target.pitch = (self.target.pitch + by.y).clamp(-0.3, FRAC_PI_2 - 0.01);
        // Both cameras wrap together, so that the way back to the flat view is never a spin.
        let turns = ((self.target.yaw + PI) / TAU).floor() * TAU;
        self.target.yaw -= turns;
        self.camera.yaw -= turns;
    }

    /// Finds the zoom and shift at which the stage fills the plot.
    fn frame_stage(&mut self) {
        let plot = self.screen.plot(1.0);
        let mut room = plot.shrink(FRAME_MARGIN.min(plot.size().min_elem() * 0.1));
        room.min.x += self.screen.gutter() * 0.9;
        let camera = &mut self.target;
        (camera.slot, camera.height, camera.zoom, camera.shift) =
            (self.layout.framed_slots() / 2.0, 0.0, 0.2, DVec2::ZERO);
        // Perspective makes size grow faster than zoom, so this closes in by steps.
        for step in (0..if self.layout.units().is_empty() { 0 } else { 12 }).rev() {
            let projection = self.projection(&Camera { solidity: 1.0, ..self.target });
            let (half, framed) = (projection.proportions.length / 2.0, self.layout.framed());
            let corners = framed.iter().step_by(framed.len().div_ceil(256).max(1)).chain(framed.last());
            let corners = corners.flat_map(|unit| {
                [(0.0, unit.slots.start), (0.0, unit.slots.end), (unit.height(), unit.footing().start)]
            });
            let points = corners.flat_map(|(height, slot)| {
                [-half, half].map(|x| dvec3(x, projection.y(height), projection.z(0.0, slot)))
            });
            let drawn =
                Rect::from_points(&points.filter_map(|point| projection.project(point)).collect::<Vec<_>>());
            if step == 0 {
                let offset = (room.center() - drawn.center()) / plot.size();
                self.target.shift = dvec2(offset.x.into(), offset.y.into());
            } else {
                self.target.zoom = (self.target.zoom
                    * f64::from((room.size() / drawn.size()).min_elem()).powf(0.6))
                .clamp(MIN_ZOOM, 1.0);
            }
        }
    }
}
