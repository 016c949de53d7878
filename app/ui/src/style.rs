//! Dresses egui's widgets in a theme.

use egui::{CornerRadius, Stroke, TextStyle};
use tracescape_common::theme::Look;
use tracescape_scene::fonts::{medium, regular};

pub fn style(look: Look) -> egui::Style {
    let theme = look.theme();
    let mut visuals = if look.light { egui::Visuals::light() } else { egui::Visuals::dark() };
    let line = Stroke::new(1.0, theme.line.0);
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
        (theme.panel.0, theme.panel.0, theme.ground.0);
    (visuals.window_stroke, visuals.widgets.noninteractive.bg_stroke) = (line, line);
    (visuals.faint_bg_color, visuals.hyperlink_color, visuals.warn_fg_color) =
        (theme.floor.0, theme.plot.0, theme.warning.0);
    visuals.weak_text_color = Some(theme.faint_text.0);
    visuals.selection.bg_fill = theme.panel.0.lerp_to_gamma(theme.plot.0, 0.32);
    visuals.selection.stroke.color = theme.text.0;
    // A blinking caret would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    let (widgets, hover) = (&mut visuals.widgets, theme.raised.0.lerp_to_gamma(theme.text.0, 0.1));
    let states = [
        (&mut widgets.noninteractive, theme.panel.0),
        (&mut widgets.inactive, theme.raised.0),
        (&mut widgets.hovered, hover),
        (&mut widgets.active, hover),
        (&mut widgets.open, hover),
    ];
    for (state, fill) in states {
        (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, theme.text.0);
        state.corner_radius = CornerRadius::same(4);
    }
    let mut style = egui::Style { visuals, ..Default::default() };
    style.spacing.button_padding = egui::vec2(7.0, 3.0);
    style.spacing.item_spacing = egui::vec2(6.0, 5.0);
    style.text_styles.extend([(TextStyle::Heading, medium(15.0)), (TextStyle::Small, regular(11.0))]);
    style
}
