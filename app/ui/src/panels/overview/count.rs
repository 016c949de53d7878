//! The utilisation count: workers by state, stacked over time.

use std::ops::Range;

use egui::{Align2, CursorIcon, Mesh, Rect, RichText, Sense, Stroke, StrokeKind, Ui, pos2, remap_clamp};
use tracescape_analysis::utilisation::Utilisation;
use tracescape_core::{Nanos, text};
use tracescape_scene::fonts::regular;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use super::figures::Figures;
use super::{STATES, colours, title};
use crate::actions::Action;
use crate::context::Context;
use crate::widgets::rows::swatch;

const COLUMN_WIDTH: f32 = 2.0;
/// A click shows at most this share of the chart's time.
const CLICKED_SHARE: Nanos = 8;

/// The mean numbers of busy and communicating workers, in the bins under that part of the width.
fn counts(usage: &Utilisation, part: Range<f32>) -> [f64; 2] {
    let [first, last] = [part.start, part.end].map(|share| usage.bin_at(time_at(usage, share)));
    let bins = first..last.max(first + 1);
    [&usage.busy, &usage.communicating]
        .map(|counts| counts[bins.clone()].iter().sum::<f64>() / bins.len() as f64)
}

fn time_at(usage: &Utilisation, share: f32) -> Nanos {
    usage.start_ns + ((usage.end_ns - usage.start_ns) as f64 * f64::from(share)) as Nanos
}

pub(super) fn show(ui: &mut Ui, figures: &Figures, cx: &mut Context) {
    let (usage, theme) = (&figures.usage, cx.view.theme());
    let (colours, workers) = (colours(theme), usage.workers.len() as f64);
    title(ui, "Utilisation", "How many threads and GPUs are busy, communicating or idle, over time", |ui| {
        let has_room = ui.available_width() > 300.0;
        ui.spacing_mut().item_spacing.x = 3.0;
        for state in (0..STATES.len()).rev() {
            let (name, share) = (STATES[state], format!("{:.0}%", 100.0 * figures.shares[state]));
            let words = if has_room { format!("{share} {name}") } else { share };
            ui.label(RichText::new(words).small().weak())
                .on_hover_text(format!("Of all workers' time: {name}"));
            swatch(ui, colours[state]);
            ui.add_space(6.0);
        }
    });
    let (room, painter) = (ui.available_rect_before_wrap(), ui.painter().clone());
    let label =
        |at, anchor, words: String| painter.text(at, anchor, words, regular(11.0), theme.faint_text.0);
    let most = label(room.min, Align2::LEFT_TOP, text::count(workers as u64));
    let plot =
        Rect::from_min_max(pos2(most.right() + 5.0, room.top()), pos2(room.right(), room.bottom() - 16.0));
    label(pos2(most.right(), plot.bottom()), Align2::RIGHT_BOTTOM, "0".to_owned());
    let length = usage.end_ns - usage.start_ns;
    let time_text = |time: Nanos| text::exact_like(time, usage.end_ns, length / 100);
    label(pos2(plot.left(), room.bottom()), Align2::LEFT_BOTTOM, time_text(usage.start_ns));
    label(room.max, Align2::RIGHT_BOTTOM, time_text(usage.end_ns));

    let (mut mesh, columns) = (Mesh::default(), (plot.width() / COLUMN_WIDTH).max(1.0).floor());
    let part = |column: f32| column / columns..(column + 1.0) / columns;
    mesh.add_colored_rect(plot, colours[2]);
    for part in (0..columns as usize).map(|column| part(column as f32)) {
        let [busy, communicating] = counts(usage, part.clone()).map(|count| (count / workers) as f32);
        for (low, high, colour) in [(0.0, busy, colours[0]), (busy, busy + communicating, colours[1])] {
            let corners = [[part.start, 1.0 - high], [part.end, 1.0 - low]].map(|at| plot.lerp_inside(at));
            mesh.add_colored_rect(Rect::from_min_max(corners[0], corners[1]), colour);
        }
    }
    painter.add(mesh);

    let x_of = |time: Nanos| {
        let share = time.saturating_sub(usage.start_ns) as f64 / length as f64;
        plot.left() + plot.width() * share.clamp(0.0, 1.0) as f32
    };
    let (shown, playhead) = (cx.view.rig.projection(&cx.view.rig.camera).time(), cx.view.playhead());
    let in_view = Rect::from_x_y_ranges(x_of(shown.start)..=x_of(shown.end), plot.y_range());
    if in_view.width() < plot.width() - 2.0 && shown.start < usage.end_ns && shown.end > usage.start_ns {
        let fill = theme.text.0.gamma_multiply(0.08);
        painter.rect(in_view, 0.0, fill, (1.0, theme.faint_text.0), StrokeKind::Outside);
    }
    if (usage.start_ns..=usage.end_ns).contains(&playhead) {
        painter.vline(x_of(playhead), plot.y_range(), (1.5, theme.text.0));
    }

    let response = ui.allocate_rect(plot, Sense::click_and_drag()).on_hover_cursor(CursorIcon::Crosshair);
    let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
    let share_at = |x: f32| remap_clamp(x, plot.x_range(), 0.0..=1.0);
    let at = time_at(usage, share_at(pointer.x));
    if let Some(origin) = ui.input(|input| input.pointer.press_origin()).filter(|_| response.dragged()) {
        ui.data_mut(|data| data.insert_temp(response.id, origin.x));
    }
    let origin = ui.data(|data| data.get_temp::<f32>(response.id)).unwrap_or(pointer.x);
    let dragged = origin.min(pointer.x)..=origin.max(pointer.x);
    if response.dragged() {
        let (band, accent) = (Rect::from_x_y_ranges(dragged, plot.y_range()), theme.accent.0);
        painter.rect(band, 0.0, accent.gamma_multiply(0.15), Stroke::new(1.0, accent), StrokeKind::Inside);
    } else if response.drag_stopped() {
        go_to(time_at(usage, share_at(*dragged.start()))..time_at(usage, share_at(*dragged.end())), cx);
    } else if response.clicked() {
        let reach = (length / CLICKED_SHARE).min((cx.view.rig.target.span / 1.1) as Nanos) / 2;
        go_to(at - reach..at + reach, cx);
    } else {
        painter.vline(pointer.x, plot.y_range(), (1.0, theme.text.0));
        let [busy, communicating] = counts(usage, part((share_at(pointer.x) * columns).floor()));
        response.on_hover_ui_at_pointer(|ui| {
            ui.strong(format!("At {}", time_text(at)));
            for (count, state) in
                [busy, communicating, workers - busy - communicating].into_iter().zip(STATES)
            {
                ui.label(format!("{:.1} {state}", count.max(0.0)));
            }
            ui.weak("Click or drag to go there.");
        });
    }
}

/// With the playhead in its middle.
pub(super) fn go_to(time: Range<Nanos>, cx: &mut Context) {
    let middle = ViewAction::PlacePlayhead(time.start.midpoint(time.end));
    cx.asked.extend([ViewAction::GoTo(Selection::Range(time)), middle].map(Action::View));
}
