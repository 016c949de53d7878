//! Logical time's own panel and scene: lateness step by step, where delay begins, and the switch.

use bevy_egui::egui::{
    Align2, Button, Color32, CursorIcon, Mesh, Pos2, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, pos2,
};
use tracescape_trace::workbench::staging::{STEP, Staging};
use tracescape_trace::{SliceId, Trace};

use super::calls::{column, column_at, split};
use super::cards::bar_row;
use super::describe::{fact, heading};
use super::details::is_clicked;
use super::{Asked, command_button, viewport};
use crate::actions::Action;
use crate::scene::ViewAction;
use crate::scene::colouring::Colouring;
use crate::scene::logical::{Lateness, Rows};
use crate::text;
use crate::text::time;
use crate::theme::{medium, regular};
use crate::window::logical_time::{LogicalAction, LogicalTime};
use crate::window::picture::Viewport;
use crate::window::viewing::Open;

/// The share of the switch in which a picture fades.
const FADE: f32 = 0.2;

/// In physical time, in logical time, or on the way.
pub(super) fn scene(
    ui: &mut Ui,
    open: &mut Open,
    viewport: &mut Viewport,
    logical: &mut LogicalTime,
    asked: &mut Asked,
) {
    let (room, progress, blend) = (ui.available_rect_before_wrap(), logical.progress(), logical.blend);
    match &mut logical.scene {
        Some((own, own_viewport)) if blend == 1.0 => {
            let mut own_asked = Asked::new();
            viewport::show(ui, own, own_viewport, &mut own_asked);
            (viewport.pixels, viewport.pixels_per_point) =
                (own_viewport.pixels, own_viewport.pixels_per_point);
            asked.extend(own_asked.into_iter().map(|action| match action {
                Action::View(action) => Action::Logical(LogicalAction::View(action)),
                other => other,
            }));
        }
        Some((_, own_viewport)) if blend > 0.0 => {
            let painter = ui.painter_at(room);
            painter.rect_filled(room, 0.0, open.viewer.look.theme().ground.0);
            let shares = [1.0 - blend / FADE, (blend - 1.0) / FADE + 1.0].map(|share| share.clamp(0.0, 1.0));
            for (texture, share) in [viewport.texture, own_viewport.texture].into_iter().zip(shares) {
                painter.image(
                    texture,
                    room,
                    Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
                    Color32::WHITE.gamma_multiply(share),
                );
            }
            let along = ((blend - FADE / 2.0) / (1.0 - FADE)).clamp(0.0, 1.0);
            let (along, mut mesh) = (along * along * (3.0 - 2.0 * along), Mesh::default());
            for flight in &logical.flights {
                let (first, colour) = (
                    mesh.vertices.len() as u32,
                    flight.colour.gamma_multiply(1.0 - shares[0].max(shares[1])),
                );
                for (from, to) in flight.faces[0].into_iter().zip(flight.faces[1]) {
                    mesh.colored_vertex(from.lerp(to, along) + room.min.to_vec2(), colour);
                }
                mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
            }
            painter.add(mesh);
        }
        other => {
            viewport::show(ui, open, viewport, asked);
            other.iter_mut().for_each(|(_, own)| {
                (own.pixels, own.pixels_per_point) = (viewport.pixels, viewport.pixels_per_point)
            });
        }
    }
    if let Some(done) = progress.filter(|_| logical.is_on) {
        viewport::banner(
            &ui.new_child(UiBuilder::new().id_salt("logical")),
            room,
            format!("Working out the steps, {:.0}%", 100.0 * done),
        );
    }
}

/// The tooltip of a slice in logical time.
pub(super) fn describe(ui: &mut Ui, staging: &Staging, staged: &Trace, id: SliceId) {
    let slice = staged.slice(id);
    heading(ui, None, &text::short_name(staged.name(slice.label)));
    let shown = staging.shown_at(id.track, (slice.start / STEP) as u32);
    if let Some(event) = staging.event_of(staged, id) {
        fact(
            ui,
            "On",
            text::printable(&staging.structure.timelines[staging.structure.timeline_of(event)].name),
        );
        facts(ui, &staging.structure.events[event]);
    }
    let hint = match shown {
        Some((_, size @ 2..)) => {
            format!("It stands for {}. Double-click to split them", text::count(size as u64))
        }
        _ => "Click to select it, then Backspace for where its delay began".to_owned(),
    };
    ui.label(RichText::new(hint).small().weak());
}

fn facts(ui: &mut Ui, event: &tracescape_trace::workbench::logical::Event) {
    fact(ui, "Step", text::count(event.step.into()));
    fact(ui, "Lasts", time(event.end - event.start));
    fact(ui, "Late by", time(event.lateness));
    fact(ui, "Made here", time(event.differential));
}

/// Above the details of a selection that is an event.
pub(super) fn in_details(ui: &mut Ui, open: &Open, logical: &LogicalTime, asked: &mut Asked) {
    let Some((lateness, event)) = logical.lateness.as_ref().zip(logical.selected) else { return };
    let name = text::short_name(lateness.name_of(&open.viewer.trace, event));
    heading(ui, None, &format!("{name} on {}", lateness.timeline_name(event)));
    ui.spacing_mut().item_spacing.y = 3.0;
    facts(ui, &lateness.structure.events[event]);
    command_button(
        ui,
        Button::new("Where did the delay begin?"),
        Action::Logical(LogicalAction::ToOrigin),
        asked,
    );
    ui.separator();
}

pub(super) fn show(ui: &mut Ui, open: &Open, logical: &mut LogicalTime, asked: &mut Asked) {
    logical.is_watched = open.document.overview.communicates;
    let Some(lateness) = logical.lateness.as_ref().filter(|own| !own.steps.is_empty()) else {
        let words = logical
            .progress()
            .map_or("A trace with messages or collectives would fill this.".to_owned(), |done| {
                format!("Working out the steps, {:.0}%", 200.0 * done)
            });
        return drop(ui.centered_and_justified(|ui| ui.weak(words)));
    };
    let [main, side] = &mut split(ui, 420.0, 340.0, 130.0);
    main.horizontal_wrapped(|ui| {
        let own = logical.shown();
        let is_clustered = own.and_then(|own| own.staging.as_ref()).map(Staging::is_clustered);
        let mut toggle = |ui: &mut Ui, title: &str, is_on: bool, action: Action| {
            command_button(ui, Button::selectable(is_on, title), action, asked)
        };
        toggle(ui, "Logical time", logical.is_on, Action::Logical(LogicalAction::Toggle));
        ui.separator();
        toggle(
            ui,
            "Clusters",
            is_clustered == Some(true),
            Action::Logical(LogicalAction::ShowRows(Rows::Clusters)),
        );
        toggle(
            ui,
            "Ranks",
            is_clustered == Some(false),
            Action::Logical(LogicalAction::ShowRows(Rows::Ranks)),
        );
        ui.separator();
        for colouring in [Colouring::Lateness, Colouring::Differential].into_iter().filter(|_| own.is_some())
        {
            toggle(
                ui,
                colouring.title(),
                own.is_some_and(|own| own.viewer.colouring == colouring),
                Action::View(ViewAction::ColourBy(colouring)),
            );
        }
        ui.weak(format!(
            "{}. Bars: the mean lateness, under the greatest",
            text::counted(lateness.steps.len() as u64, "step")
        ));
    });
    chart(main, lateness, logical, open, asked);
    side.label(RichText::new("Where delay begins").font(medium(12.5)))
        .on_hover_text("Lateness that an event did not take over from any before it");
    ScrollArea::vertical().auto_shrink(false).show(side, |ui| origins(ui, lateness, open, asked));
}

fn chart(ui: &mut Ui, lateness: &Lateness, logical: &LogicalTime, open: &Open, asked: &mut Asked) {
    let (room, painter, theme, steps) =
        (ui.available_rect_before_wrap(), ui.painter().clone(), open.viewer.look.theme(), &lateness.steps);
    let label =
        |at, anchor, words: String| painter.text(at, anchor, words, regular(11.0), theme.faint_text.0);
    let latest = steps.iter().map(|step| step.most).max().unwrap_or(0).max(1);
    let top = label(room.min, Align2::LEFT_TOP, time(latest));
    let plot =
        Rect::from_min_max(pos2(top.right() + 6.0, room.top()), pos2(room.right(), room.bottom() - 16.0));
    label(pos2(plot.left(), room.bottom()), Align2::LEFT_BOTTOM, "step 0".to_owned());
    label(room.max, Align2::RIGHT_BOTTOM, text::count(steps.len() as u64));
    painter.rect_filled(plot, 0.0, theme.floor.0);
    // Where steps share a column, it shows the latest of them.
    let count = steps.len().min((plot.width() / 2.0) as usize).max(1);
    let shown = |nth: usize| {
        (nth * steps.len() / count..(nth + 1) * steps.len() / count)
            .max_by_key(|&step| steps[step].most)
            .unwrap_or(0)
    };
    let mut mesh = Mesh::default();
    for (nth, step) in (0..count).map(|nth| (nth, steps[shown(nth)])) {
        let [most, mean] = [step.most as f64, step.mean].map(|late| (late / latest as f64) as f32);
        mesh.add_colored_rect(column(plot, nth, count, most), theme.lateness(most).gamma_multiply(0.4));
        mesh.add_colored_rect(column(plot, nth, count, mean), theme.lateness(most));
    }
    painter.add(mesh);
    let x_of = |step: f64| plot.left() + plot.width() * (step / steps.len() as f64).clamp(0.0, 1.0) as f32;
    if let Some(own) = logical.shown().filter(|own| !own.viewer.shows_whole_run()) {
        let seen = own.viewer.projection(&own.viewer.camera).time();
        let [left, right] = [seen.start, seen.end].map(|time| x_of(time as f64 / STEP as f64));
        painter.rect_filled(
            Rect::from_x_y_ranges(left..=right, plot.y_range()),
            0.0,
            theme.text.0.gamma_multiply(0.08),
        );
    }
    if let Some(event) = logical.selected {
        painter.vline(
            x_of(f64::from(lateness.structure.events[event].step) + 0.5),
            plot.y_range(),
            (1.5, theme.accent.0),
        );
    }
    let response = ui.allocate_rect(plot, Sense::click()).on_hover_cursor(CursorIcon::PointingHand);
    let Some(number) = response.hover_pos().map(|pointer| shown(column_at(plot, count, pointer))) else {
        return;
    };
    let step = steps[number];
    let words = format!(
        "Step {number}: {} late on average\n{} on {}\nClick to go there.",
        text::duration(step.mean),
        time(step.most),
        lateness.timeline_name(step.latest)
    );
    asked.extend(
        response
            .on_hover_text_at_pointer(words)
            .clicked()
            .then_some(Action::Logical(LogicalAction::GoTo(step.latest))),
    );
}

fn origins(ui: &mut Ui, lateness: &Lateness, open: &Open, asked: &mut Asked) {
    let events = &lateness.structure.events;
    let Some(most) = lateness.worst.first().map(|&event| events[event].differential) else {
        return drop(ui.weak("No event is later than those before it."));
    };
    ui.spacing_mut().item_spacing.y = 3.0;
    for &event in &lateness.worst {
        let share = events[event].differential as f64 / most as f64;
        let name = format!(
            "{}, {}",
            lateness.timeline_name(event),
            text::short_name(lateness.name_of(&open.viewer.trace, event))
        );
        let figures = format!("step {}, {}", events[event].step, time(events[event].differential));
        let row = bar_row(ui, open.viewer.look.theme().lateness(0.7 * share as f32), &name, figures, share);
        asked.extend(
            is_clicked(row, "Click to go there.".to_owned())
                .then_some(Action::Logical(LogicalAction::GoTo(event))),
        );
    }
}
