//! Each GPU's time, queue and memory, and the operators and modules that launched its work.

use egui::{Align, CursorIcon, Key, Label, Layout, Mesh, RichText, Sense, Ui, vec2};
use tracescape_analysis::analyses::gpu::GpuAnalysis;
use tracescape_analysis::filter::Query;
use tracescape_analysis::gpu::{Curve, GpuUse, Gpus, NO_GPU};
use tracescape_core::text::{self, time};
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::{Analysed, Context};
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::{column, column_at};
use crate::widgets::cards::time_row;
use crate::widgets::columns::{columns, title};
use crate::widgets::gpu_time::{bar, breakdown, parts};
use crate::widgets::rows::{and_more, is_clicked, placeholder};

const MAX_ROWS: usize = 40;
const MAX_GPUS: usize = 256;
const CURVE_HEIGHT: f32 = 54.0;

#[derive(Default)]
pub struct GpuPanel {
    gpus: Analysed<GpuAnalysis>,
    /// A position among them.
    chosen: usize,
    lists_modules: bool,
}

impl Panel for GpuPanel {
    fn about() -> About {
        About::new(Tab::GPU, "GPU", Place::Workbench(Opens::WithGpus)).with_key(ctrl(Key::G))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(all) = cx.analyse(ui, &mut self.gpus, GpuAnalysis) else { return };
        let Some(gpu) = all.gpus.get(self.chosen).or(all.gpus.first()) else {
            return placeholder(ui, &NO_GPU.replace('`', ""));
        };
        columns(ui, &[1.0; 3], |nth, ui| match nth {
            0 => times(ui, all, gpu, &mut self.chosen, cx),
            1 => owners(ui, all, &mut self.lists_modules, cx),
            _ => curves(ui, all, gpu, cx),
        });
    }
}

fn times(ui: &mut Ui, all: &Gpus, gpu: &GpuUse, chosen: &mut usize, cx: &mut Context) {
    let (theme, name) = (cx.view.theme(), text::printable(&gpu.name));
    title(
        ui,
        &format!("{name}, {}", time(gpu.times.span_ns)),
        "From its first work to its last, over all its streams.",
    );
    breakdown(ui, &parts(std::slice::from_ref(gpu), theme), 1, cx.asked);
    if gpu.times.communication_ns > 0 {
        ui.weak(format!(
            "Computation hides {} of {} of communication.",
            time(gpu.times.overlap_ns),
            time(gpu.times.communication_ns)
        ));
    }
    if all.gpus.len() > 1 {
        ui.add_space(6.0);
        let longest = all.gpus.iter().map(|own| own.times.span_ns).max().unwrap_or(0);
        for (nth, own) in all.gpus.iter().enumerate().take(MAX_GPUS) {
            let row = ui.horizontal(|ui| {
                ui.allocate_ui_with_layout(vec2(100.0, 15.0), Layout::left_to_right(Align::Center), |ui| {
                    ui.set_width(100.0);
                    let colour = if std::ptr::eq(own, gpu) { theme.accent.0 } else { theme.faint_text.0 };
                    ui.add(
                        Label::new(RichText::new(text::printable(&own.name)).color(colour))
                            .truncate()
                            .selectable(false),
                    );
                });
                bar(ui, &parts(std::slice::from_ref(own), theme), longest, 11.0);
            });
            if is_clicked(row.response, "Click for its figures.") {
                *chosen = nth;
            }
        }
        and_more(ui, all.gpus.len(), MAX_GPUS);
    }
    if !gpu.host.is_empty() {
        ui.add_space(6.0);
        title(
            ui,
            "While it starves, its host is in",
            "The outermost operator, or else the innermost slice, of a thread that launches its work.",
        );
    }
    for share in &gpu.host {
        let row =
            time_row(ui, cx.view.look().colour_of(&share.name), &share.name, share.time_ns, share.share);
        cx.asked.extend(is_clicked(row, "Click to go to the longest.").then(|| Action::go_to(share.example)));
    }
}

fn owners(ui: &mut Ui, all: &Gpus, lists_modules: &mut bool, cx: &mut Context) {
    ui.horizontal(|ui| {
        title(
            ui,
            "GPU time by",
            "The kernels, copies and fills of all GPUs, by the innermost one around their launch.",
        );
        ui.selectable_value(lists_modules, false, "operator")
            .on_hover_text("Such as aten::mm, or an NVTX range");
        ui.selectable_value(lists_modules, true, "module")
            .on_hover_text("PyTorch's modules, with their backward passes");
    });
    let owners = if *lists_modules { &all.modules } else { &all.operators };
    if owners.is_empty() {
        ui.weak(if *lists_modules {
            "A recording with with_stack=True would fill this."
        } else {
            "Recorded launches would fill this."
        });
    }
    let whole = owners.iter().map(|own| own.gpu_ns as f64).sum::<f64>().max(1.0);
    for own in owners.iter().take(MAX_ROWS) {
        let share = own.gpu_ns as f64 / whole;
        let row = time_row(ui, cx.view.look().colour_of(&own.name), &own.name, own.gpu_ns, share);
        let tooltip = format!(
            "{}\n{}. Click to mark its calls, and go to the longest kernel.",
            text::short_name(&own.name),
            text::counted(own.count, "kernel")
        );
        if is_clicked(row, tooltip) {
            let query =
                if *lists_modules { Query::holding(&own.name) } else { Query::exactly("name", &own.name) };
            cx.asked.extend([Action::spotlight(query), Action::go_to(own.example)]);
        }
    }
    and_more(ui, owners.len(), MAX_ROWS);
}

fn curves(ui: &mut Ui, all: &Gpus, gpu: &GpuUse, cx: &mut Context) {
    if let Some(queue) = &gpu.queue {
        let words = format!(
            "Queue: {} on average, up to {}",
            text::number((queue.mean_depth * 10.0).round() / 10.0),
            text::count(queue.max_depth)
        );
        title(ui, &words, "Work that is launched and has not started. A host that keeps up keeps it long.");
        plot(ui, &queue.depth, &|depth| text::count(depth as u64), cx);
        let delays = format!(
            "Launch delay: usually {}, up to {}",
            time(queue.median_delay_ns),
            time(queue.max_delay_ns)
        );
        let row = ui.add(Label::new(RichText::new(delays).weak()).selectable(false));
        cx.asked.extend(is_clicked(row, "Click to go to the longest.").then(|| Action::go_to(queue.example)));
        ui.add_space(6.0);
    }
    if let Some(memory @ &Curve { peak: (bytes, at), .. }) = gpu.memory.as_ref() {
        title(
            ui,
            &format!("Memory: up to {}, at {}", text::bytes(bytes), time(at)),
            "As its allocator or its counter tells.",
        );
        plot(ui, memory, &text::bytes, cx);
    }
    all.notes.iter().for_each(|note| drop(ui.weak(note.replace('`', ""))));
}

/// The first column to reach the peak has the accent's colour.
fn plot(ui: &mut Ui, curve: &Curve, words: &dyn Fn(f64) -> String, cx: &mut Context) {
    let (room, response) = ui.allocate_exact_size(vec2(ui.available_width(), CURVE_HEIGHT), Sense::click());
    let (theme, count, mut mesh) = (cx.view.theme(), curve.greatest.len(), Mesh::default());
    let peak = curve.greatest.iter().position(|&value| value == Some(curve.peak.0));
    mesh.add_colored_rect(room, theme.floor.0);
    for (bin, value) in curve.greatest.iter().enumerate() {
        let share = (value.unwrap_or(0.0) / curve.peak.0.max(1.0)) as f32;
        mesh.add_colored_rect(
            column(room, bin, count, share),
            if Some(bin) == peak { theme.accent.0 } else { theme.plot.0 },
        );
    }
    ui.painter().add(mesh);
    let Some(bin) = response.hover_pos().map(|pointer| column_at(room, count, pointer)) else { return };
    let value =
        curve.greatest[bin].map_or("No sample yet".to_owned(), |value| format!("Up to {}", words(value)));
    let tooltip = format!("{value} at {}\nClick to go there.", time(curve.time_of(bin).start));
    if response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(tooltip).clicked() {
        cx.asked.push(Action::View(ViewAction::GoTo(Selection::Range(curve.time_of(bin)))));
    }
}
