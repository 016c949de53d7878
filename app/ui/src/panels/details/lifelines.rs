//! Small charts over the time in view: a container's lifeline, and the memory of host and GPU.

use std::ops::Range;

use egui::{Align2, Color32, Mesh, Rect, RichText, Sense, Ui, vec2};
use tracescape_analysis::dataflow::{Lifeline, MemoryPlots, Touch};
use tracescape_core::{Nanos, SliceId, text};
use tracescape_scene::fonts::regular;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use crate::actions::{Action, Asked};
use crate::context::Run;
use crate::widgets::rows::{fact, section};

const SIDES: [&str; 2] = ["host", "GPU"];
const NAME_WIDTH: f32 = 30.0;
const SIDE_HEIGHT: f32 = 12.0;
const PLOT_HEIGHT: f32 = 34.0;
const MAX_LIFELINES: usize = 12;
/// A column that holds more events is taken to have both reads and writes among these.
const MAX_IN_COLUMN: usize = 64;

/// Each point of the width, with its time.
fn columns(rect: Rect, time: &Range<Nanos>) -> impl Iterator<Item = (Rect, Range<Nanos>)> {
    let edge = move |x: u32| {
        time.start + ((time.end - time.start) as f64 * f64::from(x) / f64::from(rect.width())) as Nanos
    };
    (0..rect.width() as u32).map(move |x| {
        (Rect::from_min_size(rect.min + vec2(x as f32, 0.0), vec2(1.0, rect.height())), edge(x)..edge(x + 1))
    })
}

pub(super) fn of_step(ui: &mut Ui, run: Run, id: SliceId, asked: &mut Asked) {
    let Some((dataflow, painted)) = run.view.marking.dataflow.as_ref().zip(run.painted) else { return };
    let lifelines = dataflow.lifelines_of(id);
    if !lifelines.is_empty() {
        section(ui, "Its containers, in view");
        ui.label(
            RichText::new("A bar is a valid copy, a tall tick a write, a short one a read.").small().weak(),
        );
    }
    for line in lifelines.iter().take(MAX_LIFELINES) {
        ui.label(text::short_name(&line.name));
        if let Some(slice) = lifeline(ui, run, line, &painted.visible.time()) {
            asked.push(Action::View(ViewAction::Select(Some(Selection::Slice(slice)))));
        }
    }
}

/// Gives the event that was clicked.
fn lifeline(ui: &mut Ui, run: Run, line: &Lifeline, time: &Range<Nanos>) -> Option<SliceId> {
    let events = &line.events;
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), 2.0 * SIDE_HEIGHT + 2.0), Sense::CLICK);
    let (theme, chart, mut mesh) =
        (run.view.theme(), rect.with_min_x(rect.left() + NAME_WIDTH), Mesh::default());
    let of_side = |rect: Rect, side: usize| {
        let corner = rect.min + vec2(0.0, side as f32 * (SIDE_HEIGHT + 2.0));
        Rect::from_min_size(corner, vec2(rect.width(), SIDE_HEIGHT))
    };
    for (side, name) in SIDES.into_iter().enumerate() {
        let at = of_side(rect, side).left_center();
        ui.painter().text(at, Align2::LEFT_CENTER, name, regular(10.5), theme.faint_text.0);
        mesh.add_colored_rect(of_side(chart, side), theme.ground.0);
    }
    let mut pointed = None;
    for (column, time) in columns(chart, time) {
        let [first, end] = [time.start, time.end].map(|at| events.partition_point(|event| event.time < at));
        let within = &events[first..end.min(first + MAX_IN_COLUMN)];
        for side in 0..2 {
            let mut draw = |inset: f32, colour: Color32| {
                mesh.add_colored_rect(of_side(column, side).shrink2(vec2(0.0, inset)), colour)
            };
            let has = |touch: Touch| within.iter().any(|event| event.touch == touch && event.side == side);
            if events[..first].last().into_iter().chain(within).any(|event| event.is_valid[side]) {
                draw(3.0, theme.plot.0.gamma_multiply(0.4));
            }
            if has(Touch::Write) {
                draw(0.0, theme.warning.0);
            }
            // Reads go over writes whichever came last, or a crowded lifeline would shimmer.
            if has(Touch::Read) {
                draw(3.0, theme.text.0);
            }
        }
        let is_near = response.hover_pos().is_some_and(|at| (at.x - column.left()).abs() < 4.0);
        pointed = pointed.or(within.first().filter(|_| is_near).map(|event| event.slice));
    }
    ui.painter().add(mesh);
    let (slice, trace) = (pointed?, run.view.trace());
    let name = text::short_name(trace.name(trace.slice(slice).label));
    response.on_hover_text_at_pointer(name).clicked().then_some(slice)
}

pub(super) fn memory(ui: &mut Ui, run: Run, plots: &MemoryPlots) {
    let Some(time) = run.painted.map(|painted| painted.visible.time()) else { return };
    let (theme, top) = (run.view.theme(), |side: usize, time: Range<Nanos>| {
        plots.sides[side].range(time).map_or(0.0, |range| range.1)
    });
    ui.label(RichText::new("The valid copies of containers, over the time in view.").small().weak());
    for (side, name) in SIDES.into_iter().enumerate() {
        let peak = top(side, time.clone());
        fact(ui, name, format!("up to {}", text::counted(peak as u64, plots.unit)));
        let (chart, _) = ui.allocate_exact_size(vec2(ui.available_width(), PLOT_HEIGHT), Sense::hover());
        let mut mesh = Mesh::default();
        mesh.add_colored_rect(chart, theme.ground.0);
        for (column, time) in columns(chart, &time) {
            let height =
                (top(side, time.start..time.end.max(time.start + 1)) / peak.max(1.0)) as f32 * PLOT_HEIGHT;
            let bar = column.with_min_y(column.bottom() - height);
            mesh.add_colored_rect(bar, theme.plot.0.gamma_multiply(0.6));
        }
        ui.painter().add(mesh);
    }
}
