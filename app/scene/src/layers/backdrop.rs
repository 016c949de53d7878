//! What the 3D scene stands in: a sky, a horizon, and a floor with a grid.

use egui::{Color32, Mesh, Pos2, Rect, Shape, pos2};
use glam::{DVec3, FloatExt, dvec3};

use super::canvas::Canvas;
use super::layer::SceneLayer;
use super::ruler::tick_step;
use crate::projection::Bounds;

/// The floor ends this far behind the scene, in plot widths. The true horizon would be out of the picture.
const BEHIND: f64 = 0.05;
/// Of the plot's height.
const SKY: f32 = 0.2;
const HAZY_FLOOR: f32 = 0.1;
/// The grid fades out this far from the focus, in plot widths.
const GRID_REACH: f64 = 0.75;
const LINE_PIECES: u32 = 6;
const SHADOW_REACH: f64 = 36.0;

#[derive(Default)]
pub(super) struct Backdrop;

impl SceneLayer for Backdrop {
    fn draw(&mut self, canvas: &mut Canvas) {
        let (projection, theme) = (canvas.projection, canvas.theme);
        let Some(scene) = canvas.visible.footprint().filter(|_| canvas.is_3d()) else { return };
        let (plot, width, floor) = (projection.plot, f64::from(projection.plot.width()), projection.y(0.0));
        let heading = projection.heading();
        let reach = scene.corners().map(|corner| corner.dot(heading)).into_iter().fold(f64::MIN, f64::max)
            + BEHIND * width;
        let strength = (2.0 * projection.solidity - 1.0) as f32;
        // From above there is no horizon to see.
        let sky = strength * ((1.35 - projection.camera.pitch) / 0.3).clamp(0.0, 1.0) as f32;
        if let Some(horizon) = projection.project((heading * reach).with_y(floor)).filter(|_| sky > 0.0) {
            for (height, share) in [(-SKY, 1.0), (HAZY_FLOOR, 0.45)] {
                let colour = theme.haze.0.gamma_multiply(share * sky);
                canvas.under(plot, fading(plot, horizon.y, height * plot.height(), colour));
            }
        }

        let mut lines = Mesh::default();
        let (step, origin) = match canvas.visible.relief.as_ref().and_then(|seen| seen.settled_grid()) {
            Some(_) => (((scene.max.x - scene.min.x) / 8.0).max(1.0), scene.min),
            None => {
                let step = tick_step(canvas);
                let tick = projection.axis.origin / step * step;
                (step as f64 * projection.axis.x_per_nano, scene.max.with_x(projection.axis.x(tick)))
            }
        };
        let step = step / (step / (width / 7.0)).log2().ceil().exp2();
        let radius = GRID_REACH * width;
        let ink = |point: DVec3| {
            let near = (1.0 - point.with_y(0.0).length() / radius).clamp(0.0, 0.5) * 2.0;
            theme.line.0.gamma_multiply(0.6 * strength * near as f32)
        };
        for (along, across) in [(DVec3::X, DVec3::Z), (DVec3::Z, DVec3::X)] {
            let first = origin.dot(across).rem_euclid(step) - (radius / step).ceil() * step;
            for offset in (0..).map(|nth| first + f64::from(nth) * step).take_while(|&offset| offset < radius)
            {
                let half = (radius * radius - offset * offset).max(0.0).sqrt();
                let ends = [-half, half].map(|end| (along * end + across * offset).with_y(floor));
                let beyond = ends.map(|end| end.dot(heading) - reach);
                let cut = |own: usize| match beyond[own] > 0.0 {
                    true => ends[0].lerp(ends[1], beyond[0] / (beyond[0] - beyond[1])),
                    false => ends[own],
                };
                for piece in (0..LINE_PIECES).filter(|_| beyond[0].min(beyond[1]) < 0.0) {
                    let part = [piece, piece + 1]
                        .map(|nth| cut(0).lerp(cut(1), f64::from(nth) / f64::from(LINE_PIECES)));
                    if let (Some(a), Some(b)) = part.map(|end| projection.project(end)).into() {
                        hairline(&mut lines, [a, b], part.map(ink));
                    }
                }
            }
        }
        canvas.under(plot, lines.into());
        match canvas.visible.relief.as_ref().map(|seen| seen.settled_grid()) {
            Some(Some(grid)) => {
                for panel in &grid.board.panels {
                    shadow(canvas, grid.footprint(projection, panel.corner, panel.size), true);
                }
            }
            Some(None) => shadow(canvas, scene, false),
            None => {}
        }
    }
}

/// A band that has `colour` at `y`, and none `height` from there.
fn fading(plot: Rect, y: f32, height: f32, colour: Color32) -> Shape {
    let mut band = Mesh::default();
    for (share, strength) in [(0.0, 1.0), (0.25, 0.5), (0.6, 0.15), (1.0, 0.0)] {
        for x in [plot.left(), plot.right()] {
            band.colored_vertex(pos2(x, y + share * height), colour.gamma_multiply(strength));
        }
    }
    band.indices.extend((0..3).flat_map(|row| [0, 1, 2, 2, 1, 3].map(|corner| 2 * row + corner)));
    band.into()
}

/// One point wide, and smooth without samples.
fn hairline(mesh: &mut Mesh, ends: [Pos2; 2], colours: [Color32; 2]) {
    let (first, side) = (mesh.vertices.len() as u32, (ends[1] - ends[0]).normalized().rot90());
    for (end, colour) in ends.into_iter().zip(colours) {
        mesh.colored_vertex(end - side, Color32::TRANSPARENT);
        mesh.colored_vertex(end, colour);
        mesh.colored_vertex(end + side, Color32::TRANSPARENT);
    }
    mesh.indices.extend([0, 1, 3, 3, 1, 4, 1, 2, 4, 4, 2, 5].map(|corner| first + corner));
}

/// Around a footprint, and under it too if the floor `shows` there.
fn shadow(canvas: &mut Canvas, Bounds { min, max }: Bounds, shows: bool) {
    let projection = canvas.projection;
    let dark = Color32::BLACK.gamma_multiply(0.6 * canvas.theme.shadow * canvas.presence());
    let reach = SHADOW_REACH.min(0.15 * (max.x - min.x));
    // A side that is far out of the picture may be behind the eye.
    let near = f64::from(projection.plot.width());
    let corner = |[x, z]: [f64; 2], out: f64| {
        let point = dvec3((min.x - out).lerp(max.x + out, x), min.y, (min.z - out).lerp(max.z + out, z));
        projection.project(point.clamp(dvec3(-near, min.y, -near), dvec3(near, min.y, near)))
    };
    let mut mesh = Mesh::default();
    for shares in [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]] {
        for (out, strength) in [(0.0, 1.0), (0.35, 0.35), (1.0, 0.0)] {
            let Some(at) = corner(shares, out * reach) else { return };
            mesh.colored_vertex(at, dark.gamma_multiply(strength));
        }
    }
    for (side, ring) in (0..4).flat_map(|side| [(side, 0), (side, 1)]) {
        let [a, b] = [side, (side + 1) % 4].map(|corner| 3 * corner + ring);
        mesh.indices.extend([a, a + 1, b, b, a + 1, b + 1]);
    }
    mesh.indices.extend([0, 3, 6, 0, 6, 9].iter().filter(|_| shows));
    canvas.under(projection.plot, mesh.into());
}
