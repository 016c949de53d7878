//! What floats above the scene: a load's progress, notices, and the hint under a dragged file.

use egui::{Align, Align2, Frame, Layout, ProgressBar, RichText, Ui};
use tracescape_common::theme::Theme;
use tracescape_formats::TimeUnit;
use tracescape_scene::fonts::medium;

use crate::actions::{Action, Asked};
use crate::context::Loading;
use crate::notices::Notices;
use crate::widgets::rows::rest_of_row;

const WIDTH: f32 = 440.0;

/// Tells whether its button was clicked.
fn toast(ui: &mut Ui, title: RichText, button: &str, body: impl FnOnce(&mut Ui)) -> bool {
    let card = Frame::popup(ui.style()).inner_margin(12).show(ui, |ui| {
        ui.set_width(WIDTH);
        let head =
            ui.allocate_ui_with_layout(egui::vec2(WIDTH, 22.0), Layout::right_to_left(Align::Center), |ui| {
                let is_clicked = ui.button(button).on_hover_text(format!("{button} (Esc)")).clicked();
                rest_of_row(ui, egui::Label::new(title.font(medium(13.5))));
                is_clicked
            });
        body(ui);
        head.inner
    });
    card.inner
}

fn ask_unit(ui: &mut Ui) -> Option<TimeUnit> {
    use TimeUnit::{Microseconds, Milliseconds, Nanoseconds, Seconds};
    let units = [("s", Seconds), ("ms", Milliseconds), ("µs", Microseconds), ("ns", Nanoseconds)];
    let row = ui.horizontal(|ui| {
        ui.weak("Open it with times in");
        units.map(|(name, unit)| ui.button(name).clicked().then_some(unit))
    });
    row.inner.into_iter().flatten().next()
}

pub(super) fn show(
    ui: &Ui,
    notices: &mut Notices,
    load: Option<&Loading>,
    saving: Option<f32>,
    asked: &mut Asked,
) {
    if load.is_none() && saving.is_none() && notices.shown.is_empty() {
        return;
    }
    let area = egui::Area::new("toasts".into())
        .order(egui::Order::Foreground)
        .anchor(Align2::CENTER_BOTTOM, [0.0, -84.0]);
    area.show(ui.ctx(), |ui| {
        notices.shown.retain(|notice| {
            let title = RichText::new(notice.title);
            let title = if notice.is_receipt { title } else { title.color(ui.visuals().warn_fg_color) };
            let mut is_answered = false;
            let is_dismissed = toast(ui, title, "Dismiss", |ui| {
                ui.label(&notice.text);
                if let Some(origin) = &notice.needs_unit
                    && let Some(unit) = ask_unit(ui)
                {
                    asked.push(Action::OpenIn(origin.clone(), unit));
                    is_answered = true;
                }
            });
            !(is_dismissed || is_answered)
        });
        let bar = |ui: &mut Ui, done: f32| {
            ui.add(ProgressBar::new(done).desired_height(6.0).fill(ui.visuals().hyperlink_color))
        };
        if saving.is_some_and(|done| toast(ui, RichText::new("Saving"), "Cancel", |ui| drop(bar(ui, done)))) {
            asked.push(Action::CancelSaving);
        }
        let Some(load) = load else { return };
        let (doing, done) = (if load.is_reload { "Reloading" } else { "Opening" }, load.progress.fraction());
        let title = RichText::new(format!("{doing} {}", load.origin.name()));
        let is_cancelled = toast(ui, title, "Cancel", |ui| {
            bar(ui, done);
            ui.weak(format!("{}, {:.0}%", load.progress.stage(), 100.0 * done));
        });
        asked.extend(is_cancelled.then_some(Action::CancelLoad));
    });
}

/// The welcome screen has a drop target of its own.
pub(super) fn show_drop_hint(context: &egui::Context, theme: &Theme) {
    let painter = context.layer_painter(egui::LayerId::new(egui::Order::Tooltip, "drop".into()));
    let screen = context.content_rect();
    painter.rect_filled(screen, 0.0, theme.ground.0.gamma_multiply(0.8));
    painter.rect_stroke(screen.shrink(16.0), 8.0, (2.0, theme.accent.0), egui::StrokeKind::Inside);
    painter.text(screen.center(), Align2::CENTER_CENTER, "Drop to open", medium(24.0), theme.text.0);
}
