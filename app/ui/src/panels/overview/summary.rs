//! The whole time at a glance: by worker, and by how many were busy at once.

use egui::{Align2, CursorIcon, Rect, ScrollArea, Sense, Ui, pos2, vec2};
use tracescape_core::text;
use tracescape_scene::fonts::regular;

use super::figures::{Figures, Level, telling};
use super::{STATES, colours, count, go_to_worker, title};
use crate::context::Context;
use crate::widgets::rows::elided;

const ROW_HEIGHT: f32 = 17.0;
const FIGURE_WIDTH: f32 = 34.0;

pub(super) fn workers(ui: &mut Ui, Figures { usage, .. }: &Figures, cx: &mut Context) {
    let (theme, length) = (cx.view.theme(), (usage.end_ns - usage.start_ns) as f64);
    let tooltip = "The shares of the time that each thread and GPU is busy, communicating and idle";
    title(ui, "By worker", tooltip, |_| {});
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().scroll.floating_allocated_width = 8.0;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, usage.workers.len(), |ui, rows| {
        for worker in &usage.workers[rows] {
            let (row, response) =
                ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
            let (painter, times) = (ui.painter(), [worker.busy_ns, worker.communicating_ns, worker.idle_ns]);
            let ink = if response.hovered() { theme.accent.0 } else { theme.text.0 };
            let name =
                elided(ui.painter(), &telling(&worker.name), regular(11.0), ink, 0.5 * row.width() - 6.0);
            painter.galley(row.left_center() - vec2(0.0, name.size().y / 2.0), name, ink);
            let bar =
                Rect::from_x_y_ranges(row.center().x..=row.right() - FIGURE_WIDTH, row.y_range().shrink(3.0));
            let mut left = bar.left();
            for (time, colour) in times.into_iter().zip(colours(theme)) {
                let width = bar.width() * (time as f64 / length) as f32;
                painter.rect_filled(Rect::from_x_y_ranges(left..=left + width, bar.y_range()), 0.0, colour);
                left += width;
            }
            let busy = format!("{:.0}%", 100.0 * worker.busy_ns as f64 / length);
            painter.text(row.right_center(), Align2::RIGHT_CENTER, busy, regular(11.0), theme.faint_text.0);
            let response = response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui_at_pointer(|ui| {
                ui.strong(text::printable(&worker.path.join(" / ")));
                for (time, state) in times.map(|time| time as f64).into_iter().zip(STATES) {
                    ui.label(format!("{} {state}, {}", text::percent(time / length), text::duration(time)));
                }
                ui.weak("Click to go there.");
            });
            if response.clicked() {
                go_to_worker(worker, cx);
            }
        }
    });
}

pub(super) fn concurrency(ui: &mut Ui, Figures { usage, levels, .. }: &Figures, cx: &mut Context) {
    let (theme, length) = (cx.view.theme(), (usage.end_ns - usage.start_ns) as f64);
    let tooltip = "The concurrency profile: for how long exactly that many workers are busy";
    title(ui, "Busy at once", tooltip, |_| {});
    let (room, painter) = (ui.available_rect_before_wrap(), ui.painter().clone());
    let plot = Rect::from_min_max(room.min + vec2(0.0, 14.0), room.max - vec2(0.0, 16.0));
    let (width, most) = (plot.width() / levels.len() as f32, levels.iter().map(|level| level.time).max());
    let digits = usage.workers.len().to_string().len() as f32;
    let labelled_every = ((7.0 * digits + 8.0) / width).ceil() as usize;
    let tallest = levels.iter().position(|level| Some(level.time) == most);
    painter.hline(plot.x_range(), plot.bottom(), (1.0, theme.line.0));
    for (nth, Level { busy, time, example }) in levels.iter().enumerate() {
        let left = plot.left() + nth as f32 * width;
        let column = Rect::from_x_y_ranges(left..=left + width, plot.y_range());
        let (response, share) = (ui.allocate_rect(column, Sense::click()), *time as f64 / length);
        let height = plot.height() * (*time as f64 / most.unwrap_or(1).max(1) as f64) as f32;
        let bar = column.with_min_y(plot.bottom() - height.max(f32::from(*time > 0)));
        let fill = if response.hovered() { theme.accent.0 } else { colours(theme)[0] };
        painter.rect_filled(bar.shrink2(vec2((0.12 * width).max(0.5), 0.0)), 0.0, fill);
        let label = |y: f32, words: String| {
            let line = elided(ui.painter(), &words, regular(11.0), theme.faint_text.0, f32::INFINITY);
            let x =
                (column.center().x - line.size().x / 2.0).min(room.right() - line.size().x).max(room.left());
            painter.galley(pos2(x, y - line.size().y), line, theme.faint_text.0);
        };
        if nth % labelled_every.max(1) == 0 {
            label(room.bottom(), busy.start.to_string());
        }
        if width >= 26.0 && *time > 0 || Some(nth) == tallest {
            let percent = if share < 0.005 { "<1%".to_owned() } else { format!("{:.0}%", 100.0 * share) };
            label(bar.top() - 1.0, percent);
        }
        let how_many = if busy.len() == 1 {
            busy.start.to_string()
        } else {
            format!("{} to {}", busy.start, busy.end - 1)
        };
        let words =
            format!("{how_many} busy for {}, {} of the time", text::time(*time), text::percent(share));
        if *time == 0 {
            response.on_hover_text_at_pointer(words);
        } else if (response.on_hover_cursor(CursorIcon::PointingHand))
            .on_hover_text_at_pointer(words + "\nClick to go to the stretch that is most like it.")
            .clicked()
        {
            count::go_to(example.clone(), cx);
        }
    }
}
