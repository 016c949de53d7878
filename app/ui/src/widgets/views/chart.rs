//! The stacked graph and the plot. A stack stands upright along time, and else lies beside its name.

use egui::{Align2, Color32, Mesh, Pos2, Rangef, Rect, Shape, Stroke, StrokeKind, pos2, remap, vec2};
use tracescape_analysis::views::{Cell, Mark};

use super::canvas::{Canvas, LINE, Target, band, label};
use crate::layouts::scale::steps;

const AXIS_HEIGHT: f32 = 20.0;
const THICKEST_BAR: f32 = 56.0;
const LEGEND_LINE: f32 = 17.0;

struct Chart {
    plot: Rect,
    is_upright: bool,
    /// The least and the greatest on the axis of values.
    values: [f64; 2],
    /// By series.
    colours: Vec<Color32>,
    /// The series that the pointer is on in the legend.
    lit: Option<usize>,
}

fn series(cell: &Cell) -> usize {
    cell.at.get(1).copied().unwrap_or(0)
}

pub fn draw(canvas: &mut Canvas) -> Option<Target> {
    let (data, theme) = (canvas.data, canvas.look.theme());
    let colours = data.axes.get(1).map_or(vec![theme.plot.0], |axis| canvas.colours(axis));
    let in_legend = data.axes.get(1).and_then(|_| legend(canvas, &colours));

    // Where each cell begins and ends on the axis of values. What is negative is stacked downwards.
    let mut tops = vec![[0.0; 2]; data.axes[0].ticks.len()];
    let span = |cell: &Cell| {
        let value = canvas.value(cell).unwrap_or(0.0);
        let top = &mut tops[cell.at[0]][usize::from(value < 0.0)];
        let start = if data.mark == Mark::Stacked { *top } else { 0.0 };
        *top = start + value;
        [start, *top]
    };
    let spans: Vec<[f64; 2]> = data.cells.iter().map(span).collect();
    let (least, greatest) =
        spans.iter().fold((0.0, 0.0), |(low, high), span| (span[1].min(low), span[1].max(high)));

    let is_upright = data.mark == Mark::Plot || data.axes[0].is_temporal;
    let (unit, mut on_row) = (data.columns[canvas.measure].unit, None);
    canvas.room.max.y -= AXIS_HEIGHT;
    let marks = if is_upright {
        canvas.room.min.y += LINE / 2.0;
        let marks = steps(least, greatest, unit, (canvas.room.height() / 34.0) as usize);
        canvas.room.min.x +=
            marks.iter().map(|&mark| canvas.width_of(&canvas.figure(mark))).fold(0.0, f32::max) + 8.0;
        marks
    } else {
        canvas.room.set_height(canvas.room.height().min(THICKEST_BAR * tops.len() as f32));
        on_row = canvas.name_rows(0, canvas.room.y_range());
        canvas.room.max.x -= 20.0;
        steps(least, greatest, unit, (canvas.room.width() / 80.0) as usize)
    };
    let lit = if let Some(Target::Tick { tick, .. }) = in_legend { Some(tick) } else { None };
    let chart =
        Chart { plot: canvas.room, is_upright, values: [marks[0], marks[marks.len() - 1]], colours, lit };
    if !chart.plot.is_positive() {
        return None;
    }
    for mark in marks {
        let (at, plot, line) = (chart.along_values(mark), chart.plot, Stroke::new(1.0, theme.line.0));
        let (end, anchor) = if is_upright {
            canvas.painter.hline(plot.x_range(), at, line);
            (pos2(plot.left() - 6.0, at), Align2::RIGHT_CENTER)
        } else {
            canvas.painter.vline(at, plot.y_range(), line);
            (pos2(at, plot.bottom() + 4.0), Align2::CENTER_TOP)
        };
        canvas.write(end, anchor, &canvas.figure(mark), true, 100.0);
    }
    if is_upright {
        canvas.name_columns(&data.axes[0], chart.plot);
    }
    let on_cell = if data.mark == Mark::Stacked { chart.stacks(canvas, &spans) } else { chart.lines(canvas) };
    on_cell.map(Target::Cell).or(in_legend).or(on_row)
}

impl Chart {
    fn along_values(&self, value: f64) -> f32 {
        let (plot, share) = (self.plot, remap(value, self.values[0]..=self.values[1], 0.0..=1.0) as f32);
        if self.is_upright {
            plot.bottom() - share * plot.height()
        } else {
            plot.left() + share * plot.width()
        }
        .round()
    }

    fn colour(&self, canvas: &Canvas, series: usize) -> Color32 {
        let is_quiet = self.lit.is_some_and(|lit| lit != series);
        self.colours[series].lerp_to_gamma(canvas.look.theme().panel.0, if is_quiet { 0.8 } else { 0.0 })
    }

    fn stacks(&self, canvas: &Canvas, spans: &[[f64; 2]]) -> Option<usize> {
        let (axis, mut mesh, mut hovered) = (&canvas.data.axes[0], Mesh::default(), None);
        let across = if self.is_upright { self.plot.x_range() } else { self.plot.y_range() };
        let pitch = across.span() / axis.ticks.len() as f32;
        // Bins touch, as time does.
        let margin = if axis.ticks[0].time.is_some() || pitch < 5.0 { 0.0 } else { (pitch * 0.12).round() };
        for (at, (cell, span)) in canvas.data.cells.iter().zip(spans).enumerate() {
            let bar = band(across, cell.at[0], axis.ticks.len()).shrink(margin);
            let [start, end] = span.map(|value| self.along_values(value));
            let mut length = Rangef::new(start.min(end), start.max(end));
            length.max -= if margin > 0.0 && length.span() > 3.0 { 1.0 } else { 0.0 };
            let rect = if self.is_upright {
                Rect::from_x_y_ranges(bar, length)
            } else {
                Rect::from_x_y_ranges(length, bar)
            };
            if rect.is_positive() {
                mesh.add_colored_rect(rect, self.colour(canvas, series(cell)));
                hovered = hovered.or(canvas.is_over(rect).then_some((at, rect)));
            }
        }
        canvas.painter.add(mesh);
        let (cell, rect) = hovered?;
        canvas.painter.rect_stroke(rect, 0.0, (1.5, canvas.look.theme().text.0), StrokeKind::Middle);
        Some(cell)
    }

    fn lines(&self, canvas: &Canvas) -> Option<usize> {
        let (data, count) = (canvas.data, canvas.data.axes[0].ticks.len());
        let point = |column: usize, value: f64| {
            pos2(band(self.plot.x_range(), column, count).center(), self.along_values(value))
        };
        // A sum of nothing is zero, and a mean of nothing is a gap.
        let empty = |column: usize| data.columns[canvas.measure].is_additive.then(|| point(column, 0.0));
        let mut lines: Vec<Vec<Option<Pos2>>> = vec![(0..count).map(empty).collect(); self.colours.len()];
        let pointer = canvas.pointer.filter(|&pointer| self.plot.expand(4.0).contains(pointer));
        let mut nearest: Option<(f32, usize, Pos2)> = None;
        for (at, cell) in data.cells.iter().enumerate() {
            let Some(own) = canvas.value(cell).map(|value| point(cell.at[0], value)) else { continue };
            lines[series(cell)][cell.at[0]] = Some(own);
            if let Some(distance) = pointer.map(|pointer| pointer.distance(own))
                && distance < nearest.map_or(40.0, |known| known.0)
            {
                nearest = Some((distance, at, own));
            }
        }
        for (series, line) in lines.iter().enumerate().rev() {
            let colour = self.colour(canvas, series);
            for run in line.split(Option::is_none) {
                let points: Vec<Pos2> = run.iter().flatten().copied().collect();
                if points.len() == 1 || self.plot.width() > 16.0 * count as f32 {
                    points.iter().for_each(|&point| _ = canvas.painter.circle_filled(point, 2.2, colour));
                }
                // One by one, since the mitres of a spiky line would overshoot its values.
                canvas.painter.extend(
                    points.windows(2).map(|ends| Shape::line_segment([ends[0], ends[1]], (1.5, colour))),
                );
            }
        }
        let (_, cell, point) = nearest?;
        let colour = self.colours[series(&data.cells[cell])];
        canvas.painter.circle(point, 4.0, colour, (1.5, canvas.look.theme().text.0));
        Some(cell)
    }
}

/// On the right of a wide chart, and else in lines below it.
fn legend(canvas: &mut Canvas, colours: &[Color32]) -> Option<Target> {
    let (room, names) = (canvas.room, canvas.data.axes[1].ticks.iter().map(label).collect::<Vec<_>>());
    let is_beside = room.width() > 520.0;
    let widest = names.iter().map(|name| canvas.width_of(name)).fold(40.0, f32::max).ceil() + 22.0;
    let width = widest.min(if is_beside { room.width() * 0.27 } else { room.width() / 2.0 });
    let columns = if is_beside { 1 } else { ((room.width() / width) as usize).max(1) };
    let height = if is_beside { room.height() } else { room.height() * 0.3 };
    let pitch = (height / names.len().div_ceil(columns) as f32).clamp(LINE - 1.0, LEGEND_LINE).floor();
    let places = (((height / pitch) as usize).max(1) * columns).min(names.len());
    let corner = if is_beside {
        canvas.room.max.x -= width + 12.0;
        pos2(room.right() - width, room.top())
    } else {
        canvas.room.max.y -= pitch * places.div_ceil(columns) as f32 + 4.0;
        pos2(room.left(), canvas.room.bottom() + 4.0)
    };
    let mut target = None;
    for (tick, name) in names.iter().enumerate().take(places) {
        let at = corner + vec2((tick % columns) as f32 * width, (tick / columns) as f32 * pitch);
        let entry = Rect::from_min_size(at, vec2(width, pitch));
        let words = entry.left_center() + vec2(15.0, 0.0);
        if tick + 1 == places && places < names.len() {
            let rest = format!("and {} others", names.len() - tick);
            canvas.write(words, Align2::LEFT_CENTER, &rest, true, width - 20.0);
            break;
        }
        let swatch = Rect::from_center_size(entry.left_center() + vec2(5.0, 0.0), vec2(10.0, 10.0));
        canvas.painter.rect_filled(swatch, 2.0, colours[tick]);
        canvas.write(words, Align2::LEFT_CENTER, name, false, width - 20.0);
        target = target.or(canvas.target(entry, 1, tick));
    }
    target
}
