//! The overlay of frame times: the last frames as stacked bars, and the mean of each part.

use std::collections::VecDeque;

use egui::{Align, Align2, Button, Color32, Frame, Layout, Rect, RichText, Sense, Ui, pos2, vec2};
use tracescape_common::theme::Look;
use tracescape_core::text;
use tracescape_scene::fonts::{medium, regular};
use tracescape_scene::timing::{FrameTiming, PHASES, mean_milliseconds};
use tracescape_shaders::Gpu;

use crate::actions::{Action, Asked};
use crate::widgets::rows::{command_button, fact_with, named_row};

const SHOWN_FRAMES: usize = 120;
const WIDTH: f32 = 2.0 * SHOWN_FRAMES as f32;
const CHART_HEIGHT: f32 = 64.0;
const KEY_WIDTH: f32 = 100.0;

#[derive(Default)]
pub struct FrameTimes {
    pub is_shown: bool,
    /// Tracescape is recording a trace of itself.
    pub is_recording: bool,
    /// Newest last.
    pub frames: VecDeque<FrameTiming>,
    adapter: String,
    has_timestamps: bool,
}

impl FrameTimes {
    pub fn add(&mut self, frames: Vec<FrameTiming>, gpu: &Gpu) {
        if !frames.is_empty() {
            (self.adapter, self.has_timestamps) = (gpu.name(), gpu.has_timestamps());
        }
        self.frames.extend(frames);
        self.frames.drain(..self.frames.len().saturating_sub(SHOWN_FRAMES));
    }

    pub(super) fn show(&self, context: &egui::Context, look: Look, asked: &mut Asked) {
        let is_recording = self.is_recording;
        if !(self.is_shown || is_recording) {
            return;
        }
        let area = egui::Area::new("frame times".into())
            .fade_in(false)
            .pivot(Align2::RIGHT_BOTTOM)
            .default_pos(context.content_rect().right_bottom() - vec2(12.0, 12.0));
        area.show(context, |ui| {
            Frame::popup(ui.style()).inner_margin(12).show(ui, |ui| {
                ui.set_width(WIDTH);
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.allocate_ui_with_layout(vec2(WIDTH, 22.0), Layout::right_to_left(Align::Center), |ui| {
                    let (title, toggle) = if is_recording {
                        ("Recording itself", "Stop and open")
                    } else {
                        ("Frame time", "Record")
                    };
                    let button = Button::selectable(is_recording, toggle).frame_when_inactive(true);
                    command_button(ui, button, Action::ToggleRecording, asked);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.label(RichText::new(title).font(medium(13.5)))
                    });
                });
                if self.is_shown {
                    times(ui, self, look);
                }
            });
        });
    }
}

fn times(ui: &mut Ui, times: &FrameTimes, look: Look) {
    let Some(last) = times.frames.back() else {
        return drop(ui.weak("Open a trace and move, to see its frames here."));
    };
    let means = mean_milliseconds(times.frames.iter());
    let (ground, ink) = (look.theme().ground.0, look.theme().text.0);
    let greys =
        (1..=PHASES.len()).map(|nth| ground.lerp_to_gamma(ink, 0.1 + 0.9 * nth as f32 / PHASES.len() as f32));
    let colours: Vec<Color32> = greys.chain(look.distinct_colours(means.len() - PHASES.len())).collect();
    chart(ui, times, &colours);
    ui.spacing_mut().interact_size.y = 15.0;
    for (part, &(name, mean)) in means.iter().enumerate() {
        if part == 0 || part == PHASES.len() {
            ui.add_space(4.0);
            ui.weak(if part == 0 { "Main thread, mean" } else { "GPU, mean" });
        }
        if part >= PHASES.len() && !times.has_timestamps {
            ui.label("This adapter has no timestamps.");
            break;
        }
        named_row(ui, colours[part], name, format!("{mean:.2} ms"));
    }
    ui.separator();
    fact_with(ui, KEY_WIDTH, "Pending tiles", text::count(last.pending_tiles as u64));
    fact_with(ui, KEY_WIDTH, "Paged in", format!("{} MiB", text::count(last.paged_in_bytes >> 20)));
    ui.add(egui::Label::new(RichText::new(&times.adapter).weak().small()).truncate());
}

fn chart(ui: &mut Ui, times: &FrameTimes, colours: &[Color32]) {
    let (rect, _) = ui.allocate_exact_size(vec2(WIDTH, CHART_HEIGHT + 14.0), Sense::hover());
    let total = |frame: &FrameTiming| frame.milliseconds().map(|(_, time)| time).sum::<f64>();
    let longest = times.frames.iter().map(total).fold(f64::MIN_POSITIVE, f64::max);
    let bars = rect.with_min_y(rect.bottom() - CHART_HEIGHT);
    ui.painter().rect_filled(bars, 2.0, ui.visuals().extreme_bg_color);
    let (note, ink) = (format!("longest {longest:.1} ms"), ui.visuals().weak_text_color());
    ui.painter().text(rect.left_top(), Align2::LEFT_TOP, note, regular(10.5), ink);
    let mut mesh = egui::Mesh::default();
    for (age, frame) in times.frames.iter().rev().enumerate() {
        let mut corner = pos2(bars.right() - 2.0 * age as f32, bars.bottom());
        for ((_, time), &colour) in frame.milliseconds().zip(colours) {
            let height = (time / longest) as f32 * CHART_HEIGHT;
            mesh.add_colored_rect(Rect::from_two_pos(corner, corner - vec2(2.0, height)), colour);
            corner.y -= height;
        }
    }
    ui.painter().add(mesh);
}
