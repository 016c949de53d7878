//! Small charts over the time in view: a container's lifeline, and the memory of host and GPU.

use std::ops::Range;

use bevy_egui::egui::{Align2, Mesh, Rect, RichText, Sense, Ui, vec2};
use tracescape_trace::analysis::dataflow::{Lifeline, MemoryPlots, Touch};
use tracescape_trace::{Nanos, SliceId};

use super::Asked;
use super::describe::fact;
use super::details::section;
use crate::actions::Action;
use crate::scene::ViewAction;
use crate::scene::selection::Selection;
use crate::text;
use crate::theme::regular;
use crate::window::viewing::Open;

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

pub(super) fn of_step(ui: &mut Ui, open: &Open, id: SliceId, asked: &mut Asked) {
    let Some((dataflow, painted)) = open.viewer.dataflow.as_ref().zip(open.painted.as_ref()) else { return };
    let lifelines = dataflow.lifelines_of(id);
    if !lifelines.is_empty() {
        section(ui, "Its containers, in view");
        ui.label(
            RichText::new("A bar is a valid copy, a tall tick a write, a short one a read.").small().weak(),
        );
    }
    for line in lifelines.iter().take(MAX_LIFELINES) {
        ui.label(text::short_name(&line.name));
        asked.extend(
            lifeline(ui, open, line, &painted.visible.time())
                .map(|slice| Action::View(ViewAction::Select(Some(Selection::Slice(slice))))),
        );
    }
}

/// Gives the event that was clicked.
fn lifeline(
    ui: &mut Ui,
    open: &Open,
    Lifeline { events, .. }: &Lifeline,
    time: &Range<Nanos>,
) -> Option<SliceId> {
    let (rect, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), 2.0 * SIDE_HEIGHT + 2.0), Sense::CLICK);
    let (theme, chart, mut mesh) =
        (open.viewer.look.theme(), rect.with_min_x(rect.left() + NAME_WIDTH), Mesh::default());
    let of_side = |rect: Rect, side: usize| {
        Rect::from_min_size(
            rect.min + vec2(0.0, side as f32 * (SIDE_HEIGHT + 2.0)),
            vec2(rect.width(), SIDE_HEIGHT),
        )
    };
    for (side, name) in SIDES.into_iter().enumerate() {
        ui.painter().text(
            of_side(rect, side).left_center(),
            Align2::LEFT_CENTER,
            name,
            regular(10.5),
            theme.faint_text.0,
        );
        mesh.add_colored_rect(of_side(chart, side), theme.ground.0);
    }
    let mut pointed = None;
    for (column, time) in columns(chart, time) {
        let [first, end] = [time.start, time.end].map(|at| events.partition_point(|event| event.time < at));
        let within = &events[first..end.min(first + MAX_IN_COLUMN)];
        for side in (0..2).filter(|&side| {
            events[..first].last().into_iter().chain(within).any(|event| event.is_valid[side])
        }) {
            mesh.add_colored_rect(
                of_side(column, side).shrink2(vec2(0.0, 3.0)),
                theme.plot.0.gamma_multiply(0.4),
            );
        }
        // Reads go over writes whichever came last, or a crowded lifeline would shimmer.
        for (touch, inset, colour) in [(Touch::Write, 0.0, theme.warning.0), (Touch::Read, 3.0, theme.text.0)]
        {
            for side in
                (0..2).filter(|&side| within.iter().any(|event| event.touch == touch && event.side == side))
            {
                mesh.add_colored_rect(of_side(column, side).shrink2(vec2(0.0, inset)), colour);
            }
        }
        let is_near = response.hover_pos().is_some_and(|at| (at.x - column.left()).abs() < 4.0);
        pointed = pointed.or(within.first().filter(|_| is_near).map(|event| event.slice));
    }
    ui.painter().add(mesh);
    let (slice, trace) = (pointed?, &open.viewer.trace);
    response
        .on_hover_text_at_pointer(text::short_name(trace.name(trace.slice(slice).label)))
        .clicked()
        .then_some(slice)
}

pub(super) fn memory(ui: &mut Ui, open: &Open, plots: &MemoryPlots) {
    let Some(time) = open.painted.as_ref().map(|painted| painted.visible.time()) else { return };
    let (theme, top) = (open.viewer.look.theme(), |side: usize, time: Range<Nanos>| {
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
            mesh.add_colored_rect(
                column.with_min_y(column.bottom() - height),
                theme.plot.0.gamma_multiply(0.6),
            );
        }
        ui.painter().add(mesh);
    }
}
