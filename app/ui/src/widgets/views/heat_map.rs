//! The heat map. That of a relation has its sources as rows.

use egui::{Align2, Mesh, Rect, StrokeKind, pos2, vec2};

use super::canvas::{Canvas, LINE, Target, band};

const TALLEST_ROW: f32 = 48.0;
const RAMP_STEPS: usize = 32;

pub fn draw(canvas: &mut Canvas) -> Option<Target> {
    let (data, theme) = (canvas.data, canvas.look.theme());
    let (across, down) = if data.is_relation { (1, 0) } else { (0, 1) };
    let [columns, rows] = [across, down].map(|axis| data.axes[axis].ticks.len());
    let values = data.cells.iter().filter_map(|cell| canvas.value(cell));
    let (least, greatest) = values.fold((0.0, 0.0), |(low, high), value| (value.min(low), value.max(high)));
    // The least value that is there at all stands out from the ground.
    let colour = |share: f32| theme.magnitude(if share > 0.0 { 0.08 + 0.92 * share } else { 0.0 });

    canvas.room.set_height((canvas.room.height() - 20.0).min(TALLEST_ROW * rows as f32));
    let on_row = canvas.name_rows(down, canvas.room.y_range());
    let ends = [greatest, least].map(|value| canvas.figure(value));
    canvas.room.max.x -= ends.iter().map(|end| canvas.width_of(end)).fold(0.0, f32::max) + 28.0;
    let mut plot = canvas.room;
    if data.is_relation {
        plot.set_width(plot.width().min((plot.height() * 1.5).max(70.0 * columns as f32)));
    }
    if !plot.is_positive() {
        return None;
    }

    let (mut mesh, mut hovered) = (Mesh::default(), None);
    mesh.add_colored_rect(plot, theme.ground.0);
    let gap = |pitch: f32| if pitch >= 9.0 { 1.0 } else { 0.0 };
    let gaps = vec2(gap(plot.width() / columns as f32), gap(plot.height() / rows as f32));
    for (at, cell) in data.cells.iter().enumerate() {
        let Some(value) = canvas.value(cell) else { continue };
        let (x, y) =
            (band(plot.x_range(), cell.at[across], columns), band(plot.y_range(), cell.at[down], rows));
        let rect = Rect::from_x_y_ranges(x, y);
        let share = (value - least) / (greatest - least).max(f64::MIN_POSITIVE);
        mesh.add_colored_rect(Rect::from_min_max(rect.min, rect.max - gaps), colour(share as f32));
        hovered = hovered.or(canvas.is_over(rect).then_some((at, rect)));
    }
    let ramp_size = vec2(9.0, plot.height().clamp(2.0 * LINE, 140.0));
    let ramp = Rect::from_min_size(plot.right_top() + vec2(12.0, 0.0), ramp_size);
    for step in 0..RAMP_STEPS {
        let rect = Rect::from_x_y_ranges(ramp.x_range(), band(ramp.y_range(), step, RAMP_STEPS));
        mesh.add_colored_rect(rect, colour(1.0 - step as f32 / RAMP_STEPS as f32));
    }
    canvas.painter.add(mesh);
    canvas.write(pos2(ramp.right() + 5.0, ramp.top()), Align2::LEFT_TOP, &ends[0], true, 100.0);
    canvas.write(pos2(ramp.right() + 5.0, ramp.bottom()), Align2::LEFT_BOTTOM, &ends[1], true, 100.0);
    canvas.name_columns(&data.axes[across], plot);

    let Some((cell, rect)) = hovered else { return on_row };
    canvas.painter.rect_stroke(rect, 0.0, (1.5, theme.accent.0), StrokeKind::Middle);
    Some(Target::Cell(cell))
}
