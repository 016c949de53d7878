//! Moves of the camera. Each changes the target; the drawn camera eases after it.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::ops::Range;

use egui::{Pos2, Vec2};
use glam::{DVec2, DVec3};
use tracescape_core::states::Extent;
use tracescape_core::{Layer, Nanos, SliceId};
use tracescape_shaders::MAX_VISIBLE_TILES;

use super::parts::Style;
use super::rig::Rig;
use crate::camera::{Camera, Moment};
use crate::layout::Strip;
use crate::picking;
use crate::projection::{Bounds, Proportions, wide};
use crate::relief::Placement;
use crate::selection::Selection;

const NARROWEST_SPAN: f64 = 8.0;
/// The whole run is shown with this much room around it.
const OVERVIEW_SPAN: f64 = 1.01;
/// Of the run. Longer work is not framed apart from it.
const WORTH_FRAMING: f64 = 0.98;
const TALLEST_FITTED_ROW: f64 = 24.0;
const TALLEST_ROW: f64 = 64.0;
/// Framing something makes rows and rises at least this tall, so that labels show.
const READABLE: f64 = 18.0;
const LEGIBLE: f64 = 8.0;
/// A framed selection has at most about so many slots around it.
const CLOSE_SLOTS: f64 = 14.0;
/// A framed selection takes this share of the span.
const FRAMED_SHARE: f64 = 0.6;
pub(super) const MIN_ZOOM: f64 = 0.15;
const WIDEST_SLOT: f64 = 220.0;
const RADIANS_PER_POINT: f64 = 0.005;
const LOWEST_PITCH: f64 = 0.03;
/// Below this pitch, a pan lifts the camera and does not push it along the floor.
const PANS_FLOOR_FROM: f64 = 0.2;
/// A flight forwards comes e times nearer within this distance, if it looks straight down.
const DESCENT: f64 = 700.0;
/// Of its way, this much goes along the floor.
const GLIDE: f64 = 0.2;
/// The focus may be this far above or below the trace, in heights of the plot.
const LEEWAY: f64 = 0.25;
const COASTING_SECONDS: f64 = 0.22;
/// How many times as long a guided flight takes.
const LEISURE: f64 = 7.0;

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
            Move::Approach { at, factor } => {
                let point = self.point_under(at, style);
                self.approach(point, factor)
            }
            Move::Pan(by) if !self.target.is_3d() => {
                self.target.centre = self.target.centre.plus(f64::from(-by.x) / x_per_nano);
                self.target.top_row -= f64::from(by.y) / self.target.row_points;
            }
            Move::Pan(by) => {
                let (pitch, by) = (self.target.pitch, wide(by.to_pos2()));
                let up = if pitch < PANS_FLOOR_FROM { DVec3::Y } else { projection.heading() / pitch.sin() };
                self.shift_focus(to_scene * DVec3::X * -by.x + up * by.y)
            }
            Move::Orbit(by) => self.turn(wide(by.to_pos2()) * RADIANS_PER_POINT),
            Move::Look(by) => {
                self.turn(wide(by.to_pos2()) * RADIANS_PER_POINT * 0.25);
                self.shift_focus(projection.eye() - self.projection(&self.target).eye());
            }
            // Sizes are those at the focus, so the speed suits its distance.
            Move::Fly(by) => {
                let (descent, level) = self.target.pitch.sin_cos();
                let zoom = (self.target.zoom * (by.z * descent / DESCENT).exp())
                    .clamp(MIN_ZOOM, self.greatest_zoom());
                let glide = if zoom == self.target.zoom { 1.0 } else { GLIDE };
                self.shift_focus(
                    to_scene * DVec3::X * by.x
                        + DVec3::Y * by.y
                        + projection.heading() * by.z * level * glide,
                );
                self.approach(DVec3::ZERO, zoom / self.target.zoom);
            }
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

    /// Coasts, and eases the camera after its target.
    pub(super) fn move_on(&mut self, seconds: f64, style: &Style) {
        if let Some((speed, left)) = self.coasting {
            let later = left * (-seconds / COASTING_SECONDS).exp();
            let share = (left - later) * COASTING_SECONDS;
            let movement = match speed {
                Move::Pan(by) => Move::Pan(by * share as f32),
                Move::Orbit(by) => Move::Orbit(by * share as f32),
                Move::Look(by) => Move::Look(by * share as f32),
                Move::Fly(by) => Move::Fly(by * share),
                _ => Move::Pan(Vec2::ZERO),
            };
            self.make_move(movement, style);
            self.coasting = (later > 0.01).then_some((speed, later));
        }
        if self.camera != self.target {
            self.camera.ease(&self.target, seconds, if self.is_guided { LEISURE } else { 1.0 });
        }
    }

    /// Goes to 3D, and frames the floor if that is another.
    pub(super) fn place(&mut self, placement: Placement) {
        let grid = f64::from(u8::from(placement == Placement::Grid));
        self.target.solidity = 1.0;
        if std::mem::replace(&mut self.target.grid, grid) != grid {
            self.view_from(Preset::Oblique);
        }
        self.constrain();
    }

    /// About the playhead, or else the middle.
    pub(super) fn zoom_about(&mut self, playhead: Option<Moment>, factor: f64) {
        self.zoom_time(playhead.map_or(0.0, |at| at.since(self.target.centre)), self.target.span / factor);
        self.constrain();
    }

    /// Comes down close, to ride a trail.
    pub(super) fn mount(&mut self, span: f64) {
        self.view_from(Preset::Oblique);
        let zoom = (self.target.zoom * 1.6).min(self.greatest_zoom());
        self.target = Camera { span, zoom, yaw: 0.55, pitch: 0.5, shift: DVec2::ZERO, ..self.target };
        self.is_framed = false;
    }

    pub(super) fn ride_to(&mut self, time: Moment, slice: SliceId) {
        if let Some((_, slot, height)) = self.place_of(&Selection::Slice(slice)) {
            (self.target.slot, self.target.height) = (slot, height);
        }
        (self.target.centre, self.is_guided) = (time, true);
        self.constrain();
    }

    /// With some time around it, to see what it waits for or holds up. A small scene stays whole.
    pub(super) fn frame_among_others(&mut self, selection: &Selection) {
        let (framed, can_be_read) = (self.target, self.proportions().rise >= LEGIBLE);
        self.frame(selection);
        self.target.span *= 4.0;
        if can_be_read {
            (self.target, self.is_framed) =
                (Camera { centre: self.target.centre, span: self.target.span, ..framed }, true);
        }
    }

    pub fn frame_all(&mut self) {
        let run = self.run();
        let length = (run.end - run.start) as f64 + 1.0;
        (self.target.centre, self.target.span) =
            (Moment::at(run.start).plus(length / 2.0), (length * OVERVIEW_SPAN).max(NARROWEST_SPAN));
        (self.target.row_points, self.target.top_row) = (self.fitted_row_points(), 0.0);
        self.view_from(Preset::Oblique);
    }

    /// Leaves out the time before and after the work, in which a profiler was only on.
    pub fn frame_work(&mut self) {
        let work = Extent::of(&self.trace).work.clone();
        let length = (work.end - work.start) as f64;
        if self.reach == 0 && length > 0.0 && length < WORTH_FRAMING * self.trace.run_length() as f64 {
            (self.target.centre, self.target.span) =
                (Moment::at(work.start).plus(length / 2.0), length * OVERVIEW_SPAN);
            self.constrain();
            self.arrive();
        }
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
        (self.target, self.is_framed, self.follows) =
            (Camera { relief: self.target.relief, ..camera }, false, false);
        self.constrain();
    }

    /// Shows exactly this time, even past the trace's end.
    pub fn show_time(&mut self, time: Range<Nanos>) {
        self.target.span = (time.end.abs_diff(time.start) as f64).max(1.0);
        self.target.centre = Moment::at(time.start).plus(self.target.span / 2.0);
    }

    pub fn frame(&mut self, selection: &Selection) {
        self.follows = false;
        // A slice has no place on the grid, but a range is what that shows.
        if self.target.is_grid() && selection.row().is_some() {
            self.place(Placement::Tracks);
        }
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
                // A crowd's stacks show only from close by.
                let near = self.layout.slots / CLOSE_SLOTS;
                let zoom =
                    (self.target.zoom * (READABLE / rise).max(1.0)).max(if near > 2.0 { near } else { 0.0 });
                self.is_framed &= zoom == self.target.zoom;
                self.target.zoom = zoom.min(self.greatest_zoom());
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
        let solidity = 1.0 - self.target.solidity;
        self.place(Placement::Tracks);
        self.target.solidity = solidity;
        if let Some((row, slot)) = selected.map(|(row, slot, _)| (row, slot)).or(middle) {
            self.reveal(row, slot);
        }
        self.constrain();
    }

    /// Turns the 3D camera, and frames the whole stage.
    pub fn view_from(&mut self, preset: Preset) {
        (self.target.yaw, self.target.pitch) = match preset {
            Preset::Oblique if self.target.is_grid() => (0.42, 0.72),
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
        let Proportions { rise, relief, eye_distance, .. } = self.proportions();
        let leeway = LEEWAY * f64::from(self.screen.plot(1.0).height());
        let (board, slots) = (self.board_shape() / 2.0, self.layout.framed_slots().max(1.0));
        let end = Moment::at(self.duration());
        let camera = &mut self.target;
        camera.span = camera.span.clamp(NARROWEST_SPAN, widest);
        camera.top_row = camera.top_row.clamp(0.0, rows.max(0.0));
        // The focus stays on the trace, and so some of that is always in the picture.
        camera.slot = match camera.is_grid() {
            true => camera.slot.clamp((0.5 - board.y) * slots, (0.5 + board.y) * slots),
            false => camera.slot.clamp(0.0, self.layout.slots),
        };
        camera.across = camera.across.clamp(-board.x, board.x);
        camera.pitch = camera.pitch.max(LOWEST_PITCH);
        // The eye stays above the floor, and from close by above a relief too.
        let top = if camera.relief > 0.0 { relief } else { self.layout.height * rise };
        let lowest_eye = if camera.relief > 0.0 && camera.zoom > 1.0 { relief } else { 2.0 };
        camera.height = camera
            .height
            .min((top + leeway) / rise)
            .max((lowest_eye - eye_distance * camera.pitch.sin()).max(-leeway) / rise);

        // A free 3D camera may go to the very ends of the run. Otherwise the whole view stays on it.
        let spare = (widest - duration) / widest * camera.span;
        let inset = if camera.is_3d() && !camera.is_grid() && !self.is_framed {
            0.0
        } else {
            (camera.span - spare) / 2.0
        };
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

    pub(super) fn proportions(&self) -> Proportions {
        Proportions::new(&self.target, &self.layout, &self.screen)
    }

    fn widest_span(&self) -> f64 {
        ((self.duration() as f64 + 1.0) * OVERVIEW_SPAN).max(NARROWEST_SPAN)
    }

    fn greatest_zoom(&self) -> f64 {
        if self.target.is_grid() {
            let board = self.relief.as_ref().and_then(|own| own.board.as_ref());
            let squares = board.map_or(1, |board| board.size[0].max(board.size[1]));
            return (self.target.zoom * WIDEST_SLOT * f64::from(squares) / self.proportions().board / 2.0)
                .max(2.0);
        }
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
        Some((
            unit.rows.start + depth * (unit.rows.end - unit.rows.start) / unit.height(),
            unit.middle().1,
            depth,
        ))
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
            false if let Some(seen) = &visible.relief => {
                let Bounds { min, max } = seen.footprint(projection);
                seen.spot(projection, at).map_or(bare.clamp(min, max), |spot| spot.point)
            }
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
    fn approach(&mut self, point: DVec3, factor: f64) {
        let old = self.proportions();
        let old_scale = old.span_length / self.target.span;
        self.target.zoom = (self.target.zoom * factor).clamp(MIN_ZOOM, self.greatest_zoom());
        let new = self.proportions();
        self.target.height += point.y / old.rise - point.y / new.rise;
        if self.target.is_grid() {
            return self.shift_focus(point.with_y(0.0) * (new.board / old.board - 1.0));
        }
        self.target.span = (new.span_length / (old_scale * factor)).clamp(NARROWEST_SPAN, self.widest_span());
        self.target.centre =
            self.target.centre.plus(point.x / old_scale - point.x * self.target.span / new.span_length);
        self.target.slot += point.z / old.slot - point.z / new.slot;
    }

    fn shift_focus(&mut self, by: DVec3) {
        let proportions = self.proportions();
        if self.target.is_grid() {
            self.target.across += by.x / proportions.board;
            self.target.slot += by.z / proportions.board * proportions.slots;
        } else {
            self.target.centre = self.target.centre.plus(by.x * self.target.span / proportions.span_length);
            self.target.slot += by.z / proportions.slot;
        }
        self.target.height += by.y / proportions.rise;
    }

    fn turn(&mut self, by: DVec2) {
        self.target.yaw += by.x;
        self.target.pitch = (self.target.pitch + by.y).clamp(LOWEST_PITCH, FRAC_PI_2 - 0.01);
        // Both cameras wrap together, so that the way back to the flat view is never a spin.
        let turns = ((self.target.yaw + PI) / TAU).floor() * TAU;
        self.target.yaw -= turns;
        self.camera.yaw -= turns;
    }
}
