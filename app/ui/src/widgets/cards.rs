//! A finding as a card, in the details and in the Findings panel.

use egui::text::LayoutJob;
use egui::{
    Align, Button, Color32, CursorIcon, Frame, Layout, Response, RichText, Sense, Shape, TextFormat, Ui,
    UiBuilder,
};
use tracescape_analysis::dataflow::Finding;
use tracescape_core::{Nanos, text};
use tracescape_scene::fonts::{medium, regular};
use tracescape_scene::view::{Sight, ViewAction, spoken_name};

use super::rows::{is_clicked, is_pressed, named_row};
use crate::actions::{Action, Asked};
use crate::context::Run;

/// If it `is_full`, with its evidence, its advice and the names that its time went to.
pub fn card(
    ui: &mut Ui,
    finding: &Finding,
    is_full: bool,
    Run { view, document, .. }: Run,
    asked: &mut Asked,
) {
    let look = view.look();
    let card = ui.scope_builder(UiBuilder::new().sense(Sense::CLICK), |ui| {
        let is_pointed = ui.response().hovered();
        let fill = if is_pointed { look.theme().raised.0 } else { ui.visuals().faint_bg_color };
        Frame::new().fill(fill).corner_radius(4).inner_margin(8).show(ui, |ui| {
            ui.style_mut().interaction.selectable_labels = false;
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.set_width(ui.available_width());
            ui.horizontal(|ui| {
                ui.label(RichText::new(finding.title()).font(medium(12.0)).color(ui.visuals().warn_fg_color));
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    if is_pressed(ui, Button::new("Show me").small(), "Fly there in 3D") {
                        let sight = Sight::of(finding, &document.trace, &document.overview);
                        asked.push(Action::View(ViewAction::Show(sight.into())));
                    }
                });
            });
            ui.label(with_names(ui, &format!("{}.", finding.text)));
            for (title, words) in [("Evidence", finding.evidence.as_str()), ("To try", finding.advice)] {
                if is_full && !words.is_empty() {
                    ui.label(with_names(ui, &format!("`{title}:` {words}.")));
                }
            }
            // One name is in the sentence already.
            for share in finding.shares.iter().filter(|_| is_full && finding.shares.len() > 1) {
                let row = time_row(ui, look.colour_of(&share.name), &share.name, share.time_ns, share.share);
                let tooltip = format!("{}\nClick to go to the longest.", text::short_name(&share.name));
                asked.extend(is_clicked(row, tooltip).then(|| Action::go_to(share.example)));
            }
        });
    });
    let card = card.response.on_hover_cursor(CursorIcon::PointingHand);
    if card.on_hover_text("Click to go to an example.").clicked() {
        asked.push(match finding.rank.zip(finding.shares.first()) {
            Some((_, share)) => Action::go_to_cause(
                finding.example,
                finding.start_ns..finding.end_ns,
                text::short_name(&share.name),
            ),
            None => Action::go_to(finding.example),
        });
    }
    ui.add_space(3.0);
}

/// A name and its figures, on a bar as long as its `share`.
pub fn bar_row(ui: &mut Ui, colour: Color32, name: &str, figures: String, share: f64) -> Response {
    const INDENT: f32 = 13.0;
    let behind = ui.painter().add(Shape::Noop);
    let row = named_row(ui, colour, name, figures);
    let bar = row.rect.with_min_x(row.rect.left() + INDENT);
    let bar = bar.with_max_x(bar.left() + bar.width() * share.clamp(0.0, 1.0) as f32);
    ui.painter()
        .set(behind, Shape::rect_filled(bar, 2.0, ui.visuals().panel_fill.lerp_to_gamma(colour, 0.3)));
    row
}

/// The same for a time, and its share of some whole.
pub fn time_row(ui: &mut Ui, colour: Color32, name: &str, time: Nanos, share: f64) -> Response {
    bar_row(ui, colour, name, format!("{}, {:.0}%", text::time(time), 100.0 * share), share)
}

/// What stands between backticks is set off.
fn with_names(ui: &Ui, sentence: &str) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (nth, part) in text::printable(sentence).split('`').enumerate() {
        if nth % 2 == 0 {
            let ink = ui.visuals().text_color().gamma_multiply(0.8);
            job.append(part, 0.0, TextFormat::simple(regular(12.5), ink));
        } else {
            job.append(
                &spoken_name(part),
                0.0,
                TextFormat::simple(medium(12.5), ui.visuals().strong_text_color()),
            );
        }
    }
    job
}
