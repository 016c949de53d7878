//! What the window shows with no trace: a place to drop one.

use egui::text::LayoutJob;
use egui::{Align, Button, Layout, Rect, RichText, Shape, Stroke, TextFormat, Ui, UiBuilder, pos2, vec2};
use tracescape_common::demo::Demo;
use tracescape_common::origin::Origin;
use tracescape_common::settings::Settings;
use tracescape_common::theme::Look;
use tracescape_scene::fonts::{medium, regular};

use super::menu;
use crate::actions::{Action, Asked, Wanted};
use crate::widgets::rows::command_button;

const GAP: f32 = 12.0;
const DEMO_HEIGHT: f32 = 84.0;

/// A small skyline: each box's depth, its left and right in hundredths, and the name that colours it.
const EMBLEM: [(f32, f32, f32, &str); 7] = [
    (0.0, 0.0, 100.0, "solve"),
    (1.0, 3.0, 58.0, "refine mesh"),
    (1.0, 60.0, 92.0, "assemble"),
    (2.0, 9.0, 24.0, "spmv"),
    (2.0, 26.0, 54.0, "patch"),
    (2.0, 66.0, 82.0, "dot"),
    (3.0, 32.0, 48.0, "subdivide"),
];

pub(super) fn show(ui: &mut Ui, settings: &Settings, file_hovers: bool, asked: &mut Asked) {
    let (room, theme) = (ui.available_rect_before_wrap(), settings.look.theme());
    ui.painter().rect_filled(room, 0.0, theme.ground.0);
    let recent_height =
        if settings.recent.is_empty() { 0.0 } else { 50.0 + 26.0 * settings.recent.len() as f32 };
    let top = (room.center().y - (310.0 + GAP + DEMO_HEIGHT + recent_height) / 2.0).max(room.top() + 12.0);
    let target = Rect::from_min_size(pos2(room.center().x - 330.0, top), vec2(660.0, 310.0));

    let ink = if file_hovers { theme.accent.0 } else { theme.raised.0.lerp_to_gamma(theme.text.0, 0.15) };
    let corners = [target.min, target.right_top(), target.max, target.left_bottom(), target.min];
    ui.painter().extend(Shape::dashed_line(&corners, Stroke::new(1.5, ink), 7.0, 5.0));
    emblem(ui, target.center_top() + vec2(-80.0, 116.0), settings.look);

    let words = UiBuilder::new()
        .max_rect(target.with_min_y(target.top() + 134.0).with_max_y(room.bottom()))
        .layout(Layout::top_down(Align::Center));
    ui.scope_builder(words, |ui| {
        ui.style_mut().interaction.selectable_labels = false;
        ui.label(RichText::new("Drop a trace here").font(medium(24.0)));
        ui.add_space(4.0);
        ui.weak("Chrome JSON, Perfetto, Nsight SQLite, OTF2, Paje, Projections, TAU, SkePU, Parquet, CSV.");
        ui.weak("Plain, gzip or zstd. Several files, a folder of ranks, zip or tar open as one.");
        ui.add_space(20.0);
        let open = Button::new(RichText::new("Open files…").font(regular(14.0))).min_size(vec2(150.0, 32.0));
        command_button(ui, open, Action::Choose(Wanted::Files), asked);
        for (nth, demo) in Demo::ALL.into_iter().enumerate() {
            let width = (target.width() - 2.0 * GAP) / 3.0;
            let corner = target.left_bottom() + vec2(nth as f32 * (width + GAP), GAP);
            offer(ui, demo, Rect::from_min_size(corner, vec2(width, DEMO_HEIGHT)), asked);
        }
        if !settings.recent.is_empty() {
            ui.add_space((target.bottom() + GAP + DEMO_HEIGHT + 20.0 - ui.cursor().top()).max(0.0));
            ui.weak("Recent");
            menu::recent(ui, settings, asked);
        }
    });
}

fn offer(ui: &mut Ui, demo: Demo, rect: Rect, asked: &mut Asked) {
    let (title, story) = match demo {
        Demo::Mpi => ("MPI on 1,024 ranks", "Simulated: 10 million events, a slow region and a stall."),
        Demo::Training => {
            ("Training on 64 GPUs", "Simulated. One GPU slows down, and one data loader stalls.")
        }
        Demo::Cnn => ("A skeleton CNN", "Recorded on the CPU and a GPU, with calls too small for the GPU."),
    };
    let mut words = LayoutJob::default();
    words.append(
        &format!("{title}\n"),
        0.0,
        TextFormat {
            line_height: Some(22.0),
            ..TextFormat::simple(medium(14.0), ui.visuals().strong_text_color())
        },
    );
    words.append(story, 0.0, TextFormat::simple(regular(12.0), ui.visuals().weak_text_color()));
    ui.spacing_mut().button_padding = vec2(12.0, 6.0);
    let action = Action::Open(Origin::Demo(demo));
    if ui.put(rect, Button::new(words).wrap()).on_hover_text(action.tooltip()).clicked() {
        asked.push(action);
    }
    ui.spacing_mut().button_padding = ui.ctx().global_style().spacing.button_padding;
}

fn emblem(ui: &Ui, bottom_left: egui::Pos2, look: Look) {
    for (depth, left, right, name) in EMBLEM {
        let corner = bottom_left + vec2(1.6 * left, -18.0 * (depth + 1.0));
        let rect = Rect::from_min_size(corner, vec2(1.6 * (right - left), 16.0));
        ui.painter().rect_filled(rect, 2.0, look.colour_of(name));
    }
}
