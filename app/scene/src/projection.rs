//! From nominal positions to the scene, and from there to the screen.
//!
//! The scene's origin is the camera's focus, and its unit is one point of the screen there. The
//! flat view is the same projection looking straight down with no perspective, so the switch
//! between the views only blends numbers.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use egui::{Pos2, Rect, Vec2, pos2};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, FloatExt, dvec2, dvec3};
use tracescape_core::Nanos;
use tracescape_shaders::TimeAxis;

use crate::camera::{Camera, Moment};
use crate::layout::{Grain, Layout};

pub const HEADER: f32 = 44.0;
pub const RULER: f32 = 24.0;
pub const STEPS: f32 = 22.0;
pub const FOOTER: f32 = 28.0;
pub const SCRUBBER: f32 = 48.0;
const RIGHT_MARGIN: f32 = 10.0;

const USUAL_ASPECT: f32 = 0.58;
const THINNEST_LANE: f64 = 1.25;
/// Where rows are this many points tall, a stack's outermost ones are made tall enough for labels.
const TAPERED: Range<f64> = 0.5..10.5;
const READABLE_ROW: f64 = 12.0;
const THINNEST_SLOT: f64 = 3.0;
const TALLEST_RISE: f64 = 30.0;
/// The eye's distance from the focus, in the plot's diagonals.
const EYE_DISTANCE: f64 = 1.3;
/// Nothing nearer the eye than this share of that distance is drawn.
const NEAREST: f64 = 0.03;
const FARTHEST: f64 = 200.0;
/// The grid's longer side and a relief's full height, in the stage's lengths.
const BOARD: f64 = 0.8;
const RELIEF: f64 = 0.14;
/// The longest stage, in plot widths.
const LONGEST_STAGE: f64 = 5.0;
/// Of the plot's height.
const MAX_PINNED: f64 = 0.6;

/// The size of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Room {
    pub pixels: [u32; 2],
    pub pixels_per_point: f32,
}

impl Default for Room {
    fn default() -> Self {
        Self { pixels: [1280, 720], pixels_per_point: 1.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Screen {
    pub pixels: [u32; 2],
    pub pixels_per_point: f32,
    /// The width of the flat view's column of names.
    pub gutter: f32,
    /// The flat view has a band of steps under its ruler.
    pub has_steps: bool,
}

impl Screen {
    pub fn room(&self) -> Room {
        Room { pixels: self.pixels, pixels_per_point: self.pixels_per_point }
    }

    pub fn rect(&self) -> Rect {
        Rect::from_min_size(
            Pos2::ZERO,
            Vec2::new(self.pixels[0] as f32, self.pixels[1] as f32) / self.pixels_per_point,
        )
    }

    pub fn gutter(&self) -> f32 {
        self.gutter.min(self.rect().width() * 0.3).round()
    }

    /// Where lanes are drawn. Never empty, however small the window.
    pub fn plot(&self, solidity: f64) -> Rect {
        let (flat, size) = (1.0 - solidity as f32, self.rect().size());
        let min =
            pos2(self.gutter() * flat, HEADER + (RULER + if self.has_steps { STEPS } else { 0.0 }) * flat);
        Rect::from_min_max(
            min,
            pos2(size.x - RIGHT_MARGIN * flat, size.y - FOOTER).max(min + Vec2::splat(16.0)),
        )
    }
}

/// Scene units for each nominal unit, in 3D.
#[derive(Clone, Copy, Debug)]
pub struct Proportions {
    /// The stage's length, and the part of it that holds the camera's span.
    pub length: f64,
    pub span_length: f64,
    pub slot: f64,
    pub rise: f64,
    pub eye_distance: f64,
    /// A relief's full height, and the grid's longer side.
    pub relief: f64,
    pub board: f64,
    /// Of the layout.
    pub slots: f64,
    pub rows_a_slot: f64,
}

impl Proportions {
    pub fn new(camera: &Camera, layout: &Layout, screen: &Screen) -> Self {
        let plot = screen.plot(1.0).size();
        let (width, slots) = (f64::from(plot.x), layout.framed_slots().max(1.0));
        let length = width * camera.zoom;
        // The ground and the towers grow to fill a tall picture.
        let stretch = f64::from(plot.y / (plot.x - screen.gutter()) / USUAL_ASPECT).clamp(0.7, 1.7);
        let slot = length * stretch * (0.85 / slots).min(0.085);
        let rise = (0.7 * slot)
            .clamp(0.003 * length, 0.017 * stretch * length)
            .min(0.24 * stretch * length / layout.height);
        Self {
            // On the grid, coming nearer shows no other time.
            length: length.min(LONGEST_STAGE.lerp(1.0, camera.grid) * width),
            relief: RELIEF * length.min(1.3 * width),
            board: BOARD * length,
            slots,
            rows_a_slot: layout.framed_rows() / slots,
            span_length: length.min(width),
            slot: slot * camera.spacing,
            rise: rise.min(TALLEST_RISE),
            eye_distance: EYE_DISTANCE * f64::from(plot.length()),
        }
    }
}

/// An axis-aligned box in the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub fn with_x(self, x: Range<f64>) -> Self {
        Self { min: self.min.with_x(x.start), max: self.max.with_x(x.end) }
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|index| {
            DVec3::select(
                glam::BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0),
                self.max,
                self.min,
            )
        })
    }

    pub fn centre(self) -> DVec3 {
        self.min.midpoint(self.max)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Ray {
    pub fn at(self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// Where it enters and leaves the box.
    pub fn through(self, bounds: Bounds) -> Option<Range<f64>> {
        let (a, b) =
            ((bounds.min - self.origin) / self.direction, (bounds.max - self.origin) / self.direction);
        let (enter, leave) = (a.min(b).max_element().max(0.0), a.max(b).min_element());
        (enter <= leave).then_some(enter..leave)
    }
}

#[derive(Clone, Debug)]
pub struct Projection {
    pub camera: Camera,
    pub screen: Screen,
    pub plot: Rect,
    pub solidity: f64,
    /// The camera's, as far as 3D has come.
    pub relief: f64,
    pub grid: f64,
    pub proportions: Proportions,
    pub axis: TimeAxis,
    /// From the scene's axes to the screen's: right, up, and towards the eye.
    pub rotation: DMat3,
    /// The rows that do not scroll. None do if the pinned ones would take too much of the plot.
    pub pinned_rows: f64,
    /// The focus on the screen.
    centre: DVec2,
    /// One over the eye's distance; 0 for no perspective.
    perspective: f64,
}

impl Projection {
    pub fn new(camera: &Camera, layout: &Layout, screen: &Screen, duration: Nanos) -> Self {
        let solidity = camera.eased_solidity();
        let (plot, proportions) = (screen.plot(solidity), Proportions::new(camera, layout, screen));
        let flat_width = f64::from(screen.plot(0.0).width());
        let x_per_nano = flat_width.lerp(proportions.span_length, solidity) / camera.span;
        let origin_x = -camera.centre.fraction * x_per_nano;

        // The stage follows the focus, but stays on the trace, so an overview is never cropped.
        let [start, end] =
            [0, duration.saturating_add(1)].map(|time| Moment::at(time).since(camera.centre) * x_per_nano);
        let length = flat_width.lerp(proportions.length, solidity);
        let left = (-length / 2.0).lerp((-length / 2.0).min(end - length).max(start), solidity);
        let stage = left.max(start)..(left + length).min(end).max(left.max(start));

        let pitch = FRAC_PI_2.lerp(camera.pitch, solidity);
        Self {
            camera: *camera,
            screen: *screen,
            plot,
            solidity,
            relief: if camera.is_3d() { camera.relief.min(solidity) } else { 0.0 },
            grid: camera.grid.min(solidity),
            proportions,
            axis: TimeAxis { origin: camera.centre.nanos, origin_x, x_per_nano, stage },
            rotation: DMat3::from_rotation_x(pitch) * DMat3::from_rotation_y(camera.yaw * solidity),
            centre: wide(plot.center()) + camera.shift * wide(plot.size().to_pos2()) * solidity,
            pinned_rows: Some(layout.pinned_rows)
                .filter(|rows| rows * camera.row_points <= MAX_PINNED * f64::from(screen.plot(0.0).height()))
                .unwrap_or(0.0),
            perspective: solidity / proportions.eye_distance,
        }
    }

    pub fn is_flat(&self) -> bool {
        self.solidity == 0.0
    }

    pub fn grain(&self) -> Grain {
        let units_in = |least: f64, unit: f64| (least / unit).log2().ceil().exp2();
        match self.camera.is_3d() {
            true => Grain {
                rows: units_in(1.0, self.proportions.rise),
                slots: Some(units_in(THINNEST_SLOT, self.proportions.slot)),
                readable: None,
            },
            false => Grain {
                rows: units_in(THINNEST_LANE, self.camera.row_points),
                slots: None,
                readable: (TAPERED.contains(&self.camera.row_points))
                    .then(|| ((READABLE_ROW / self.camera.row_points).log2() * 4.0).ceil() / 4.0)
                    .map(f64::exp2),
            },
        }
    }

    /// The z of a flat view's row and a 3D view's slot, as far as the switch has come.
    pub fn z(&self, row: f64, slot: f64) -> f64 {
        let scrolled = match row - self.camera.top_row {
            scrolled if self.pinned_rows == 0.0 => scrolled,
            scrolled => scrolled.max(row.min(self.pinned_rows)),
        };
        let flat = scrolled * self.camera.row_points - f64::from(self.screen.plot(0.0).height()) / 2.0;
        flat.lerp((slot - self.camera.slot) * self.proportions.slot, self.solidity)
    }

    pub fn y(&self, height: f64) -> f64 {
        let standing = (1.0 - 2.0 * self.camera.relief).max(0.02);
        (height * standing - self.camera.height) * self.proportions.rise * self.solidity
    }

    /// A point of the floor, from the grid's middle and in its longer side.
    pub fn on_board(&self, share: DVec2) -> DVec3 {
        let focus = dvec2(self.camera.across, self.camera.slot / self.proportions.slots - 0.5);
        let place = (share - focus) * self.proportions.board;
        dvec3(place.x, self.y(0.0), place.y)
    }

    /// The way that the camera looks, along the floor.
    pub fn heading(&self) -> DVec3 {
        dvec3(self.camera.yaw.sin(), 0.0, -self.camera.yaw.cos())
    }

    /// From the eye, where the focus's is 1.
    pub fn distance(&self, point: DVec3) -> f64 {
        self.homogeneous(point).1.max(NEAREST)
    }

    /// The times on the stage.
    pub fn time(&self) -> Range<Nanos> {
        self.time_of(&self.axis.stage)
    }

    pub fn time_of(&self, x: &Range<f64>) -> Range<Nanos> {
        self.axis.time(x.start).max(0)..self.axis.time(x.end).saturating_add(1)
    }

    pub fn eye(&self) -> DVec3 {
        self.rotation.transpose() * dvec3(0.0, 0.0, self.perspective.max(1e-9).recip())
    }

    /// A point's place on the screen times `w`, and `w`: its distance over the focus's.
    fn homogeneous(&self, point: DVec3) -> (DVec2, f64) {
        let view = self.rotation * point;
        let w = 1.0 - view.z * self.perspective;
        (self.centre * w + dvec2(view.x, -view.y), w)
    }

    /// None for a point behind the eye.
    pub fn project(&self, point: DVec3) -> Option<Pos2> {
        let (scaled, w) = self.homogeneous(point);
        (w >= NEAREST * 0.99).then(|| narrow(scaled / w))
    }

    /// How far inside `rect`'s four sides and the near plane a point is. Each is linear in it.
    fn margins(&self, point: DVec3, rect: Rect) -> [f64; 5] {
        let (scaled, w) = self.homogeneous(point);
        let (after, before) = (scaled - wide(rect.min) * w, wide(rect.max) * w - scaled);
        [after.x, after.y, before.x, before.y, w - NEAREST]
    }

    /// The part of a line that shows within `rect`.
    pub fn clip_line(&self, [from, to]: [DVec3; 2], rect: Rect) -> Option<[Pos2; 2]> {
        let part = inside(self.margins(from, rect), self.margins(to, rect))?;
        Some([self.project(from.lerp(to, part.start))?, self.project(from.lerp(to, part.end))?])
    }

    /// The part of a convex polygon that shows within `rect`.
    pub fn clip_polygon(&self, corners: &[DVec3], rect: Rect) -> Vec<Pos2> {
        let mut corners = corners.to_vec();
        for side in 0..5 {
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            let kept = edges.flat_map(|(&from, &to)| {
                let [a, b] = [from, to].map(|point| self.margins(point, rect)[side]);
                [(a >= 0.0).then_some(from), ((a >= 0.0) != (b >= 0.0)).then(|| from.lerp(to, a / (a - b)))]
            });
            corners = kept.flatten().collect();
        }
        corners.into_iter().filter_map(|corner| self.project(corner)).collect()
    }

    /// The stretch of x over which a box may show in the plot.
    pub fn visible_x(&self, bounds: Bounds) -> Option<Range<f64>> {
        let corners = bounds.corners();
        let widest = |end: usize| {
            let margins = corners.iter().skip(end).step_by(2).map(|&corner| self.margins(corner, self.plot));
            margins.fold([f64::MIN; 5], |most, next| std::array::from_fn(|side| most[side].max(next[side])))
        };
        let part = inside(widest(0), widest(1))?;
        Some(bounds.min.x.lerp(bounds.max.x, part.start)..bounds.min.x.lerp(bounds.max.x, part.end))
    }

    /// The points of the screen that one unit along `direction` covers at `point`.
    pub fn scale(&self, point: DVec3, direction: DVec3) -> f64 {
        let (view, step) = (self.rotation * point, self.rotation * direction);
        let w = (1.0 - view.z * self.perspective).max(NEAREST);
        // Seen end-on, an axis has no length, but what stands on it still has some.
        ((step.truncate() + view.truncate() * step.z * self.perspective / w).length()).max(0.2) / w
    }

    pub fn ray(&self, at: Pos2) -> Ray {
        let on_screen = (wide(at) - self.centre) * dvec2(1.0, -1.0);
        let direction = (on_screen * self.perspective).extend(-1.0);
        let back = ((1.0 - NEAREST) / self.perspective).min(1e5);
        let to_scene = self.rotation.transpose();
        Ray { origin: to_scene * (on_screen.extend(0.0) - direction * back), direction: to_scene * direction }
    }

    /// Depth is reversed: 1 at the near plane, 0 at the far one.
    pub fn clip_from_scene(&self) -> DMat4 {
        let size = wide(self.screen.rect().max);
        let perspective = self.perspective.max(1e-9);
        let far = FARTHEST * self.proportions.eye_distance;
        let w = DVec4::new(0.0, 0.0, -perspective, 1.0);
        let x = DVec4::X * 2.0 / size.x + w * (2.0 * self.centre.x / size.x - 1.0);
        let y = DVec4::Y * 2.0 / size.y + w * (1.0 - 2.0 * self.centre.y / size.y);
        let z = DVec4::new(0.0, 0.0, 1.0, far) * NEAREST / ((1.0 - NEAREST) / perspective + far);
        DMat4::from_cols(x, y, z, w).transpose() * DMat4::from_mat3(self.rotation)
    }
}

/// The part of 0..1 over which margins that go linearly from `from` to `to` are all positive.
fn inside(from: [f64; 5], to: [f64; 5]) -> Option<Range<f64>> {
    let mut part: Range<f64> = 0.0..1.0;
    for (a, b) in from.into_iter().zip(to) {
        match (a >= 0.0, b >= 0.0) {
            (true, true) => {}
            (false, true) => part.start = part.start.max(a / (a - b)),
            (true, false) => part.end = part.end.min(a / (a - b)),
            (false, false) => return None,
        }
    }
    (part.start <= part.end).then_some(part)
}

pub fn wide(point: Pos2) -> DVec2 {
    dvec2(point.x.into(), point.y.into())
}

fn narrow(point: DVec2) -> Pos2 {
    pos2(point.x as f32, point.y as f32)
}
