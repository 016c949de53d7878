//! The findings of the shared scope, beside its critical path.

use bevy_egui::egui::{Align, Button, Layout, RichText, ScrollArea, Ui, UiBuilder};
use tracescape_trace::analysis::dataflow::{CriticalPath, Findings};

use super::cards::{bar_row, card};
use super::details::is_clicked;
use super::shared::Inquiry;
use super::{Shared, command_button};
use crate::actions::Action;
use crate::scene::diagnosis::{self, Trail};
use crate::scene::explanation::Analysis;
use crate::text;
use crate::theme::medium;

const MAX_LINES: usize = 40;
const MIN_CARD_WIDTH: f32 = 330.0;
const GAP: f32 = 18.0;

/// Each key tells whether the answer knew the dataflow.
#[derive(Default)]
pub struct FindingsView {
    findings: Inquiry<bool, Findings>,
    /// The scene's marks come from here too.
    pub trail: Inquiry<bool, Trail>,
}

impl FindingsView {
    pub(super) fn show(&mut self, ui: &mut Ui, shared: &mut Shared) {
        let room = ui.available_rect_before_wrap();
        ui.spacing_mut().scroll.floating_allocated_width = 8.0;
        if room.width() < 2.0 * MIN_CARD_WIDTH {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.cards(ui, shared);
                ui.add_space(10.0);
                self.path(ui, shared);
            });
            return;
        }
        let (left, right) = room.split_left_right_at_x(room.right() - (0.35 * room.width()).max(300.0));
        let sides = [
            (left.with_max_x(left.right() - GAP), Self::cards as fn(&mut _, &mut _, &mut Shared)),
            (right, Self::path),
        ];
        for (nth, (place, side)) in sides.into_iter().enumerate() {
            let ui = &mut ui.new_child(UiBuilder::new().id_salt(nth).max_rect(place));
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| side(self, ui, shared));
        }
    }

    fn cards(&mut self, ui: &mut Ui, shared: &mut Shared) {
        let graph = shared.viewer.dataflow.clone();
        let (has_graph, work) = (graph.is_some(), move |scope: &_, progress: &_| {
            diagnosis::findings(scope, graph.as_deref(), progress)
        });
        let Some(Findings { findings }) = shared.answer(ui, &mut self.findings, has_graph, work) else {
            return;
        };
        if findings.is_empty() {
            ui.weak(
                "No findings. A starved GPU, uneven work, a serial phase, a stalled call or a storm of tiny kernels \
                 would show here, if it took a few percent of this time.",
            );
        }
        let columns = ((ui.available_width() / MIN_CARD_WIDTH) as usize).min(findings.len()).max(1);
        ui.columns(columns, |uis| {
            for (nth, finding) in findings.iter().enumerate() {
                uis[nth % columns].with_layout(Layout::top_down(Align::Min), |ui| {
                    ui.push_id(nth, |ui| card(ui, finding, usize::MAX, shared.viewer.look, shared.asked))
                });
            }
        });
    }

    fn path(&mut self, ui: &mut Ui, shared: &mut Shared) {
        ui.horizontal(|ui| {
            ui.label(RichText::new("Critical path").font(medium(12.5))).on_hover_text(
                "The chain of work that decides how long this takes. Work off it can be faster for no gain.",
            );
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let button = Button::new("Mark in the scene")
                    .selected(shared.viewer.is_marking(Analysis::CriticalPath));
                command_button(ui, button, Action::Mark(Analysis::CriticalPath), shared.asked);
            });
        });
        let graph = shared.viewer.dataflow.clone();
        if graph.is_some() && (!shared.scope.matcher.is_everything() || !shared.scope.has_all_tracks()) {
            ui.weak("It follows the dataflow through all calls, whatever is filtered or hidden.");
        }
        let (has_graph, work) =
            (graph.is_some(), move |scope: &_, progress: &_| Trail::of(scope, graph.as_deref(), progress));
        if let Some(trail) = shared.answer(ui, &mut self.trail, has_graph, work) {
            lines(ui, &trail.path, shared);
        }
    }
}

fn lines(ui: &mut Ui, path: &CriticalPath, shared: &mut Shared) {
    let time = |nanos: i64| text::duration(nanos as f64);
    let Some(bound) = path.speed_up_bound else {
        return drop(ui.weak("Any work in this time would fill this."));
    };
    let steps = text::counted(path.steps.len() as u64 + path.omitted_steps, "step");
    ui.weak(format!("{} in {steps}, of {} of work", time(path.length_ns), time(path.work_ns)))
        .on_hover_text(format!("All the work takes {bound:.2}× as long as the path."));
    ui.spacing_mut().item_spacing.y = 3.0;
    let on_path = &path.lines[..path.lines.partition_point(|line| line.on_path_ns > 0)];
    for line in on_path.iter().take(MAX_LINES) {
        let share = line.on_path_ns as f64 / path.length_ns as f64;
        let figures = format!("{}, {:.0}%", time(line.on_path_ns), 100.0 * share);
        let row = bar_row(ui, shared.viewer.look.colour_of(&line.name), &line.name, figures, share);
        let (name, calls) = (text::short_name(&line.name), text::counted(line.count, "call"));
        let tooltip =
            format!("{name}\n{calls} {}\nClick to go there.", text::printable(&line.place.to_string()));
        shared.asked.extend(is_clicked(row, tooltip).then(|| Action::go_to(line.example)));
    }
    if on_path.len() > MAX_LINES {
        ui.weak(format!(
            "and {} more, which `analyze critical-path --json` lists",
            on_path.len() - MAX_LINES
        ));
    }
}
