//! Where GPUs' time goes, in the summary and in the GPU and Steps panels.

use egui::{Color32, Mesh, Rect, Response, Sense, Ui, vec2};
use tracescape_analysis::gpu::GpuUse;
use tracescape_common::theme::Theme;
use tracescape_core::Nanos;
use tracescape_core::text::time;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use super::rows::{is_clicked, named_row};
use crate::actions::{Action, Asked};

pub struct Part {
    pub name: &'static str,
    meaning: &'static str,
    pub colour: Color32,
    pub time: Nanos,
    /// The longest stretch of it.
    longest: Option<Selection>,
}

/// Compute, exposed communication, copies and idle time.
pub fn colours(theme: &Theme) -> [Color32; 4] {
    [
        theme.magnitude(2.0 / 3.0),
        theme.communication.0,
        theme.plot.0,
        theme.line.0.lerp_to_gamma(theme.faint_text.0, 0.4),
    ]
}

/// Of those GPUs on average. Together they are the span.
pub fn parts(gpus: &[GpuUse], theme: &Theme) -> Vec<Part> {
    let mean = |time: &dyn Fn(&GpuUse) -> Option<Nanos>| {
        gpus.iter().map(|gpu| time(gpu).unwrap_or(0) / gpus.len() as Nanos).sum()
    };
    let work =
        |nth: usize| Some(Selection::Slice(gpus.iter().filter_map(|gpu| gpu.times.longest[nth]).max()?.1));
    let gap = |nth: usize| {
        let longest = gpus.iter().map(|gpu| &gpu.longest_idle[nth]).max_by_key(|gap| gap.end - gap.start)?;
        (!longest.is_empty()).then(|| Selection::Range(longest.clone()))
    };
    let [compute, communication, copies, idle] = colours(theme);
    let part = |name, meaning, colour, time, longest| Part { name, meaning, colour, time, longest };
    let parts = [
        part(
            "Compute",
            "Kernels other than NCCL's",
            compute,
            mean(&|gpu| Some(gpu.times.compute_ns)),
            work(0),
        ),
        part(
            "Exposed communication",
            "NCCL's kernels, while nothing is computed",
            communication,
            mean(&|gpu| Some(gpu.times.exposed_ns)),
            work(1),
        ),
        part(
            "Exposed copies",
            "Copies and fills, while no kernel runs",
            copies,
            mean(&|gpu| Some(gpu.times.copy_ns)),
            work(2),
        ),
        part(
            "Idle: starved",
            "The host has launched nothing that could run",
            theme.change(1.0),
            mean(&|gpu| gpu.starved_ns),
            gap(0),
        ),
        part(
            "Idle: between kernels",
            "Launched work is about to start",
            theme.faint_text.0,
            mean(&|gpu| gpu.turnover_ns),
            gap(1),
        ),
        part(
            "Idle: held",
            "Launched work waits, for what the trace does not show: an event, or another process",
            idle,
            mean(&|gpu| gpu.held_ns),
            gap(2),
        ),
        part(
            "Idle",
            "No launch is recorded, so its cause is unknown",
            idle,
            mean(&|gpu| gpu.starved_ns.is_none().then_some(gpu.times.idle_ns)),
            None,
        ),
    ];
    parts.into_iter().filter(|part| part.time > 0).collect()
}

/// Across the available width, which stands for `whole`.
pub fn bar(ui: &mut Ui, parts: &[Part], whole: Nanos, height: f32) -> Response {
    let (room, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    let (mut mesh, mut done) = (Mesh::default(), 0);
    for part in parts {
        let [left, right] = [done, done + part.time]
            .map(|time| (room.left() + room.width() * time as f32 / whole.max(1) as f32).round());
        mesh.add_colored_rect(
            Rect::from_x_y_ranges(left..=(right - 1.0).max(left), room.y_range()),
            part.colour,
        );
        done += part.time;
    }
    ui.painter().add(mesh);
    response
}

/// The bar, and a row for each part that leads to its longest stretch. Its time is shown divided by `steps`.
pub fn breakdown(ui: &mut Ui, parts: &[Part], steps: Nanos, asked: &mut Asked) {
    let whole: Nanos = parts.iter().map(|part| part.time).sum();
    bar(ui, parts, whole, 14.0);
    for Part { name, meaning, colour, time: own, longest } in parts {
        let row = named_row(
            ui,
            *colour,
            name,
            format!("{}, {:.0}%", time(own / steps), 100.0 * *own as f64 / whole as f64),
        );
        match longest {
            Some(longest) if is_clicked(row.clone(), format!("{meaning}.\nClick to go to the longest.")) => {
                asked.push(Action::View(ViewAction::GoTo(longest.clone())));
            }
            Some(_) => {}
            None => drop(row.on_hover_text(*meaning)),
        }
    }
}
