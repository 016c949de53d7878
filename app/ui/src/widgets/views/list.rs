//! The views on offer, by the kind of trace that they are for.

use egui::{Color32, CursorIcon, Painter, Rect, RichText, Sense, Shape, Stroke, Ui, vec2};
use tracescape_analysis::views::{Catalogue, Mark, Offer};
use tracescape_core::text;
use tracescape_scene::fonts::{medium, regular};

use crate::actions::{Action, Asked, ViewsAction};
use crate::widgets::rows::elided;

const ROW_HEIGHT: f32 = 19.0;

pub fn show(ui: &mut Ui, catalogue: &Catalogue, chosen: Option<&Offer>, asked: &mut Asked) {
    ui.spacing_mut().item_spacing.y = 0.0;
    for (nth, offers) in catalogue.offers.chunk_by(|a, b| a.kind == b.kind).enumerate() {
        ui.add_space(if nth == 0 { 2.0 } else { 6.0 });
        let kind = RichText::new(text::printable(&offers[0].kind)).font(medium(11.0)).weak();
        ui.add(egui::Label::new(kind).truncate().selectable(false));
        ui.add_space(2.0);
        for offer in offers {
            if row(ui, offer, chosen.is_some_and(|chosen| chosen.name == offer.name)) {
                asked.push(Action::Views(ViewsAction::Show(offer.name.clone())));
            }
        }
    }
}

fn row(ui: &mut Ui, offer: &Offer, is_chosen: bool) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
    let (painter, visuals) = (ui.painter(), ui.visuals());
    if is_chosen || response.hovered() {
        let fill = if is_chosen { visuals.selection.bg_fill } else { visuals.widgets.inactive.bg_fill };
        painter.rect_filled(rect, 3.0, fill);
    }
    let ink = if offer.lack.is_some() { visuals.weak_text_color() } else { visuals.text_color() };
    let icon_room = Rect::from_center_size(rect.left_center() + vec2(10.0, 0.0), vec2(11.0, 10.0));
    icon(painter, icon_room, offer.view.mark, visuals.hyperlink_color);
    let title = elided(painter, &offer.view.title, regular(12.5), ink, rect.width() - 24.0);
    painter.galley(rect.left_center() + vec2(22.0, 0.0) - vec2(0.0, title.size().y / 2.0), title, ink);
    let tooltip = [&*offer.view.title, &offer.view.about].map(text::printable).join("\n");
    response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(tooltip.trim()).clicked()
}

fn icon(painter: &Painter, room: Rect, mark: Mark, colour: Color32) {
    let at = |x: f32, y: f32| room.lerp_inside(vec2(x, y));
    let block = |[x, y, width, height]: [f32; 4], colour| {
        painter.rect_filled(Rect::from_min_max(at(x, y), at(x + width, y + height)), 0.0, colour);
    };
    let line = |points: &[[f32; 2]]| {
        painter.add(Shape::line(points.iter().map(|&[x, y]| at(x, y)).collect(), Stroke::new(1.2, colour)));
    };
    match mark {
        Mark::Table => [0.0, 0.4, 0.8].into_iter().for_each(|y| block([0.0, y, 1.0 - y / 2.0, 0.2], colour)),
        Mark::Stacked => [[0.0, 0.5], [0.365, 0.0], [0.73, 0.3]]
            .into_iter()
            .for_each(|[x, y]| block([x, y, 0.27, 1.0 - y], colour)),
        Mark::HeatMap => [[0.0, 0.0, 1.0], [0.55, 0.0, 0.4], [0.0, 0.55, 0.4], [0.55, 0.55, 1.0]]
            .into_iter()
            .for_each(|[x, y, strength]| block([x, y, 0.45, 0.45], colour.gamma_multiply(strength))),
        Mark::Plot => line(&[[0.0, 0.9], [0.3, 0.3], [0.6, 0.7], [1.0, 0.05]]),
        Mark::Bundle => [0.0, 1.0]
            .into_iter()
            .for_each(|y| line(&[[0.0, y], [0.3, 0.35 + 0.3 * y], [0.7, 0.35 + 0.3 * y], [1.0, y]])),
    }
}
