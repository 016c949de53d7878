//! A spoke for each worker: its load at the playhead, over the highest so far.

use std::f32::consts::TAU;

use egui::{
    Align, Align2, Button, Color32, CursorIcon, Label, Mesh, Painter, Pos2, Rect, RichText, Sense, Shape, Ui,
    Vec2,
};
use tracescape_core::text;
use tracescape_scene::fonts::regular;
use tracescape_scene::view::ViewAction;

use super::figures::{Figures, LOAD_BINS};
use super::{colours, go_to_worker, title};
use crate::actions::Action;
use crate::context::Context;
use crate::widgets::rows::elided;

/// More spokes have their names in the tooltip only.
const MAX_NAMED: usize = 16;

/// Of the first spoke, in turns. It points up, unless others would then point sideways, where names have least room.
fn first_angle(spokes: usize) -> f32 {
    if spokes.is_multiple_of(4) { 0.5 / spokes as f32 - 0.25 } else { -0.25 }
}

fn direction(nth: usize, spokes: usize) -> Vec2 {
    Vec2::angled(TAU * (nth as f32 / spokes as f32 + first_angle(spokes)))
}

fn spoke_towards(offset: Vec2, spokes: usize) -> usize {
    ((offset.angle() / TAU + 1.0 - first_angle(spokes)) * spokes as f32).round() as usize % spokes
}

/// Its corners go round `centre`, so it is a fan of triangles. It would have no area with under three.
fn star(painter: &Painter, centre: Pos2, corners: Vec<Pos2>, fill: Color32, edge: Color32) {
    if corners.len() < 3 {
        return corners
            .into_iter()
            .for_each(|corner| _ = painter.line_segment([centre, corner], (14.0, fill)));
    }
    let (mut mesh, count) = (Mesh::default(), corners.len() as u32);
    corners.iter().chain([&centre]).for_each(|&corner| mesh.colored_vertex(corner, fill));
    (0..count).for_each(|nth| mesh.add_triangle(count, nth, (nth + 1) % count));
    painter.add(mesh);
    // One closed line would grow spikes at its sharp corners.
    let sides = corners.iter().zip(corners.iter().cycle().skip(1));
    painter.extend(sides.map(|(&from, &to)| Shape::line_segment([from, to], (1.2, edge))));
}

pub(super) fn show(ui: &mut Ui, Figures { usage, spokes, .. }: &Figures, cx: &mut Context) {
    let (view, theme) = (cx.view, cx.view.theme());
    let now = view.playhead().clamp(usage.start_ns, usage.end_ns);
    let over = text::duration(usage.bin_ns as f64 * LOAD_BINS as f64);
    let tooltip = format!(
        "A Kiviat chart: how busy each worker is in the {over} up to the playhead, over its highest so far"
    );
    title(ui, "Load", &tooltip, |ui| {
        ui.spacing_mut().button_padding.y = 1.0;
        let button =
            Button::new(if view.playback.sweeps { "Pause" } else { "Play" }).selected(view.playback.sweeps);
        if ui.add(button).on_hover_text("Move the playhead through the time in view").clicked() {
            cx.asked.push(Action::View(ViewAction::ToggleSweep));
        }
        let time = text::exact_like(now, usage.end_ns, (usage.end_ns - usage.start_ns) / 100);
        ui.add(Label::new(RichText::new(format!("at {time}, over its peak")).small().weak()).truncate());
    });
    let (room, painter, count) = (ui.available_rect_before_wrap(), ui.painter().clone(), spokes.len());
    let margin =
        if count <= MAX_NAMED { Vec2::new((0.24 * room.width()).max(48.0), 18.0) } else { Vec2::splat(4.0) };
    let (centre, radius) = (room.center(), (room.size() / 2.0 - margin).min_elem().max(10.0));
    let (response, bin) = (ui.allocate_rect(room, Sense::click()), usage.bin_at(now));
    let pointed = response.hover_pos().map(|pointer| spoke_towards(pointer - centre, count));
    let point = |nth: usize, load: f32| centre + direction(nth, count) * radius * load;
    painter.circle(centre, radius, theme.floor.0, (1.0, theme.line.0));
    painter.circle_stroke(centre, radius / 2.0, (1.0, theme.line.0));
    (0..count).for_each(|nth| _ = painter.line_segment([centre, point(nth, 1.0)], (1.0, theme.line.0)));
    let (busy, faint) = (colours(theme)[0], theme.faint_text.0);
    for (which, fill, edge) in
        [(1, faint.gamma_multiply(0.22), faint.gamma_multiply(0.6)), (0, busy.gamma_multiply(0.65), busy)]
    {
        let corners = spokes.iter().enumerate().map(|(nth, spoke)| point(nth, spoke.loads[bin][which]));
        star(&painter, centre, corners.collect(), fill, edge);
    }
    let mut written: Vec<Rect> = Vec::new();
    for (nth, spoke) in spokes.iter().enumerate().filter(|_| count <= MAX_NAMED) {
        painter.circle_filled(point(nth, spoke.loads[bin][0]), 2.5, busy);
        let (towards, at) = (direction(nth, count), point(nth, 1.0 + 4.0 / radius));
        let side = |along: f32| match along {
            ..-0.1 => Align::Max,
            0.1.. => Align::Min,
            _ => Align::Center,
        };
        let anchor = Align2([side(towards.x), side(towards.y)]);
        let aside = if anchor.x() == Align::Center { 0.0 } else { (at.x - centre.x).abs() };
        let width = room.width() / 2.0 - aside;
        let ink = if pointed == Some(nth) { theme.accent.0 } else { faint };
        let lay_out = |name: &str| elided(ui.painter(), name, regular(11.0), ink, width);
        // Neighbours share their worker's name, so that goes first.
        let line = Some(lay_out(&spoke.name)).filter(|whole| !whole.elided);
        let line = line.unwrap_or_else(|| lay_out(spoke.name.rsplit(" / ").next().unwrap_or_default()));
        let place = anchor.anchor_size(at, line.size());
        if written.iter().all(|other| !other.intersects(place)) {
            written.push(place);
            painter.galley(place.min, line, faint);
        }
    }
    let Some((nth, spoke)) = pointed.map(|nth| (nth, &spokes[nth])) else { return };
    painter.line_segment([centre, point(nth, 1.0)], (1.0, theme.accent.0));
    let [load, mark] = spoke.loads[bin].map(|load| (100.0 * load).round());
    let words = format!("{}\n{load}% busy now, and {mark}% at most so far\nClick to go there.", spoke.name);
    if response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(words).clicked() {
        go_to_worker(&usage.workers[spoke.first_worker], cx);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pointer_finds_the_spoke_that_it_is_near() {
        for (nth, spokes) in
            [1, 2, 7, 64].into_iter().flat_map(|spokes| (0..spokes).map(move |nth| (nth, spokes)))
        {
            assert_eq!(spoke_towards(direction(nth, spokes) * 50.0 + Vec2::splat(0.5), spokes), nth);
        }
    }
}
