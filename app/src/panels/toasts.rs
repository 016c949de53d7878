//! What floats above the scene: a load's progress, notices, and the hint under a dragged file.

use bevy::prelude::*;
use bevy_egui::egui::{self, Align, Align2, Frame, Layout, ProgressBar, RichText, Ui};
use bevy_egui::{EguiContexts, EguiPrimaryContextPass};
use tracescape_trace::paging::TimeUnit;

use super::{Dialogs, Layer};
use crate::actions::Action;
use crate::theme::medium;
use crate::window::notices::Notices;
use crate::window::opening::Loading;
use crate::window::viewing::OpenTrace;

const WIDTH: f32 = 440.0;

pub(super) fn plugin(app: &mut App) {
    app.add_systems(EguiPrimaryContextPass, (show_toasts, show_drop_hint).in_set(Layer::Floating));
}

/// Tells whether its button was clicked.
fn toast(ui: &mut Ui, title: RichText, button: &str, body: impl FnOnce(&mut Ui)) -> bool {
    let card = Frame::popup(ui.style()).inner_margin(12).show(ui, |ui| {
        ui.set_width(WIDTH);
        let head =
            ui.allocate_ui_with_layout(egui::vec2(WIDTH, 22.0), Layout::right_to_left(Align::Center), |ui| {
                let is_clicked = ui.button(button).on_hover_text(format!("{button} (Esc)")).clicked();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(egui::Label::new(title.font(medium(13.5))).truncate())
                });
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

fn show_toasts(
    mut contexts: EguiContexts,
    mut loading: ResMut<Loading>,
    mut notices: ResMut<Notices>,
    mut actions: MessageWriter<Action>,
) -> Result {
    if loading.load.is_none() && notices.0.is_empty() {
        return Ok(());
    }
    let area = egui::Area::new("toasts".into())
        .order(egui::Order::Foreground)
        .anchor(Align2::CENTER_BOTTOM, [0.0, -84.0]);
    area.show(contexts.ctx_mut()?, |ui| {
        notices.0.retain(|notice| {
            let title = RichText::new(notice.title).color(ui.visuals().warn_fg_color);
            let mut is_answered = false;
            let is_dismissed = toast(ui, title, "Dismiss", |ui| {
                ui.label(&notice.text);
                if let Some(origin) = &notice.needs_unit
                    && let Some(unit) = ask_unit(ui)
                {
                    loading.units.push((origin.clone(), unit));
                    actions.write(Action::Open(origin.clone()));
                    is_answered = true;
                }
            });
            !(is_dismissed || is_answered)
        });
        let Some(load) = &loading.load else { return };
        let title = RichText::new(format!(
            "{} {}",
            if load.is_reload { "Reloading" } else { "Opening" },
            load.origin.name()
        ));
        let is_cancelled = toast(ui, title, "Cancel", |ui| {
            ui.add(
                ProgressBar::new(load.progress.fraction())
                    .desired_height(6.0)
                    .fill(ui.visuals().hyperlink_color),
            );
            ui.weak(format!("{}, {:.0}%", load.progress.stage(), 100.0 * load.progress.fraction()));
        });
        actions.write_batch(is_cancelled.then_some(Action::CancelLoad));
    });
    Ok(())
}

/// The welcome screen has a drop target of its own.
fn show_drop_hint(mut contexts: EguiContexts, dialogs: Res<Dialogs>, open: Res<OpenTrace>) -> Result {
    let Some(open) = open.0.as_ref().filter(|_| dialogs.file_hovers) else { return Ok(()) };
    let (context, theme) = (contexts.ctx_mut()?, open.viewer.look.theme());
    let (painter, screen) = (
        context.layer_painter(egui::LayerId::new(egui::Order::Tooltip, "drop".into())),
        context.content_rect(),
    );
    painter.rect_filled(screen, 0.0, theme.ground.0.gamma_multiply(0.8));
    painter.rect_stroke(screen.shrink(16.0), 8.0, (2.0, theme.accent.0), egui::StrokeKind::Inside);
    painter.text(screen.center(), Align2::CENTER_CENTER, "Drop to open", medium(24.0), theme.text.0);
    Ok(())
}
