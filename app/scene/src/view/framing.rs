//! Fits the whole 3D scene into the picture.

use egui::Rect;
use glam::{DVec2, DVec3, UVec2, dvec2, dvec3};

use super::navigation::MIN_ZOOM;
use super::rig::Rig;
use crate::camera::Camera;
use crate::projection::{Projection, SCRUBBER};

/// Room around the scene, for the ruler below and the scale on its right.
const MARGIN: f32 = 34.0;
/// Of the plot's height, for the sky.
const SKY: f32 = 0.06;
/// Room for the names of a relief's sites, and for the post of its scale.
const RELIEF_NAMES: f32 = 70.0;
const POST: f32 = 30.0;

impl Rig {
    /// The grid's sides, where the longer is 1.
    pub(super) fn board_shape(&self) -> DVec2 {
        let size = self
            .relief
            .as_ref()
            .and_then(|own| own.board.as_ref())
            .map_or(UVec2::ONE, |board| board.size.into());
        size.as_dvec2() / f64::from(size.max_element())
    }

    /// The points that must be in the picture.
    fn outline(&self, projection: &Projection) -> Vec<DVec3> {
        let (half, top) =
            (projection.proportions.length / 2.0, projection.y(0.0) + projection.proportions.relief);
        let signs = [dvec2(-1.0, -1.0), dvec2(1.0, -1.0), dvec2(-1.0, 1.0), dvec2(1.0, 1.0)];
        let floor = if self.target.is_grid() {
            signs.map(|sign| projection.on_board(sign * self.board_shape() / 2.0))
        } else if self.relief.is_some() {
            let slot = |sign: DVec2| (sign.y + 1.0) / 2.0 * self.layout.framed_slots();
            signs.map(|sign| dvec3(sign.x * half, projection.y(0.0), projection.z(0.0, slot(sign))))
        } else {
            let framed = self.layout.framed();
            let units = framed.iter().step_by(framed.len().div_ceil(256).max(1)).chain(framed.last());
            let corners = units.flat_map(|unit| {
                [(0.0, unit.slots.start), (0.0, unit.slots.end), (unit.height(), unit.footing().start)]
            });
            let ends = |(height, slot)| {
                [-half, half].map(|x| dvec3(x, projection.y(height), projection.z(0.0, slot)))
            };
            return corners.flat_map(ends).collect();
        };
        floor.into_iter().flat_map(|corner| [corner, corner.with_y(top)]).collect()
    }

    /// Finds the zoom and shift at which the stage or the grid fills the plot.
    pub(super) fn frame_stage(&mut self) {
        let (plot, is_grid) = (self.screen.plot(1.0), self.target.is_grid());
        let mut room = plot.shrink(MARGIN.min(plot.size().min_elem() * 0.1));
        if is_grid || self.relief.is_some() {
            room.min.x += RELIEF_NAMES.min(0.1 * plot.width());
            room.max.x -= POST.min(0.1 * plot.width());
            room.min.y = plot.top() + 4.0;
            room.max.y -= if is_grid { (SCRUBBER - MARGIN / 2.0).min(0.2 * plot.height()) } else { 0.0 };
        } else {
            room.min.x += self.screen.gutter() * 0.9;
            room.min.y += SKY * plot.height();
        }
        let camera = &mut self.target;
        (camera.slot, camera.height, camera.zoom, camera.shift, camera.across) =
            (self.layout.framed_slots() / 2.0, 0.0, 0.2, DVec2::ZERO, 0.0);
        // Perspective makes size grow faster than zoom, so this closes in by steps.
        for step in (0..if self.layout.units().is_empty() { 0 } else { 12 }).rev() {
            let projection = self.projection(&Camera { solidity: 1.0, relief: 0.0, ..self.target });
            let points = self.outline(&projection).into_iter().filter_map(|point| projection.project(point));
            let drawn = Rect::from_points(&Vec::from_iter(points));
            if step == 0 {
                let offset = (room.center() - drawn.center()) / plot.size();
                self.target.shift = dvec2(offset.x.into(), offset.y.into());
            } else {
                let growth = f64::from((room.size() / drawn.size()).min_elem()).powf(0.6);
                self.target.zoom = (self.target.zoom * growth).clamp(MIN_ZOOM, 1.0);
            }
        }
    }
}
