//! A histogram of durations, in which a drag picks a range of them.

use std::ops::Range;

use egui::{Align2, Color32, CursorIcon, Rect, Sense, Stroke, Ui, pos2, vec2};
use tracescape_analysis::calls::{Bucket, Histogram};
use tracescape_common::theme::Theme;
use tracescape_core::{Nanos, text};
use tracescape_scene::fonts::regular;

use super::calls::{column, column_at};

const AXIS_HEIGHT: f32 = 16.0;
const NOTE_HEIGHT: f32 = 16.0;
const WIDEST_BAR: f32 = 36.0;
const TICK_ROOM: f32 = 48.0;

fn span(durations: &Range<Nanos>) -> String {
    format!("{} to {}", text::time(durations.start), text::time(durations.end))
}

/// Round durations and how far along the buckets they lie, from 0 to 1. No two are nearer than `apart`.
fn ticks(buckets: &[Bucket], apart: f32) -> Vec<(Nanos, f32)> {
    let place = |duration: Nanos| {
        let at = buckets.iter().position(|bucket| bucket.durations.contains(&duration))?;
        let Range { start, end } = buckets[at].durations;
        let within = (duration - start) as f32 / (end - start) as f32;
        Some((duration, (at as f32 + within) / buckets.len() as f32))
    };
    let round =
        [1, 5, 2].into_iter().flat_map(|first| (0..18).map(move |zeros| first * Nanos::pow(10, zeros)));
    let edges = buckets.iter().map(|bucket| bucket.durations.start).filter(|_| buckets.len() < 8);
    let mut ticks: Vec<(Nanos, f32)> = Vec::new();
    for tick in round.chain(edges).filter_map(place) {
        if ticks.iter().all(|other| (other.1 - tick.1).abs() >= apart) {
            ticks.push(tick);
        }
    }
    ticks
}

/// Answers when the user has picked durations, or let go of them.
pub fn show(
    ui: &mut Ui,
    Histogram { buckets }: &Histogram,
    brushed: Option<&Range<Nanos>>,
    colour: Color32,
    theme: &Theme,
) -> Option<Option<Range<Nanos>>> {
    let Some(most) = buckets.iter().map(|bucket| bucket.count).max() else {
        ui.weak("No call has finished here.");
        return None;
    };
    let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
    let whole = response.rect;
    let room = whole.with_min_y(whole.top() + NOTE_HEIGHT).with_max_y(whole.bottom() - AXIS_HEIGHT);
    let width = room.width().min(WIDEST_BAR * buckets.len() as f32);
    let room = Rect::from_center_size(room.center(), vec2(width, room.height()));
    let bucket_at = |pointer| column_at(room, buckets.len(), pointer);
    let pointed = response.interact_pointer_pos().or(response.hover_pos()).map(bucket_at);
    if let Some(origin) = ui.input(|input| input.pointer.press_origin()).filter(|_| response.drag_started()) {
        ui.data_mut(|data| data.insert_temp(response.id, bucket_at(origin)));
    }
    let is_dragged = response.dragged() || response.drag_stopped();
    let anchor = if is_dragged { ui.data(|data| data.get_temp(response.id)) } else { pointed };
    let under_pointer = anchor.zip(pointed).map(|(anchor, pointed): (usize, usize)| {
        let last = anchor.max(pointed).min(buckets.len() - 1);
        buckets[anchor.min(pointed)].durations.start..buckets[last].durations.end
    });
    let marked = if is_dragged { under_pointer.as_ref() } else { brushed };
    let is_within = |durations: &Range<Nanos>, bucket: &Bucket| durations.contains(&bucket.durations.start);

    for (at, bucket) in buckets.iter().enumerate() {
        let is_marked = marked.map(|marked| is_within(marked, bucket));
        if is_marked == Some(true) || pointed == Some(at) {
            let behind = column(room, at, buckets.len(), 1.0);
            painter.rect_filled(behind.with_max_x(behind.right() + 1.0), 0.0, theme.raised.0);
        }
        let fill = if is_marked == Some(false) { theme.panel.0.lerp_to_gamma(colour, 0.3) } else { colour };
        // The root keeps a rare duration in sight beside a common one.
        let height = (bucket.count as f32 / most as f32).sqrt();
        painter.rect_filled(column(room, at, buckets.len(), height), 1.0, fill);
    }
    let (font, ink) = (regular(10.5), theme.faint_text.0);
    painter.hline(whole.x_range(), room.bottom() + 0.5, Stroke::new(1.0, theme.line.0));
    for (duration, along) in ticks(buckets, TICK_ROOM / room.width()) {
        let (x, label) = (room.left() + along * room.width(), text::time(duration));
        painter.vline(x, room.bottom()..=room.bottom() + 3.0, Stroke::new(1.0, ink));
        let label = painter.layout_no_wrap(label, font.clone(), ink);
        let place = Align2::CENTER_TOP.anchor_size(pos2(x, room.bottom() + 3.0), label.size());
        if place.left() >= whole.left() && place.right() <= whole.right() {
            painter.galley(place.min, label, ink);
        }
    }
    let (note, ink) = match under_pointer.as_ref().filter(|_| is_dragged || brushed.is_none()).or(brushed) {
        Some(durations) => {
            let count =
                buckets.iter().filter(|bucket| is_within(durations, bucket)).map(|bucket| bucket.count);
            (format!("{} of {}", text::counted(count.sum(), "call"), span(durations)), theme.text.0)
        }
        None => (format!("Up to {} a bar. Drag to mark some.", text::counted(most, "call")), ink),
    };
    painter.text(whole.left_top(), Align2::LEFT_TOP, note, regular(11.0), ink);

    let response = response.on_hover_cursor(CursorIcon::Crosshair);
    // Over the bars, a tooltip would hide what the pointer picks.
    ui.interact(whole.with_max_y(room.top()), response.id.with("note"), Sense::hover()).on_hover_text(
        "Click or drag to mark these calls in the scene, and click again to let go.\nA bar's height is the root of its count.",
    );
    match response.clicked() {
        true if brushed.is_some() => Some(None),
        is_clicked => (is_clicked || response.drag_stopped()).then_some(under_pointer),
    }
}
