//! The findings of the shared scope, beside its critical path.

use egui::{Align, Button, Key, Layout, Ui};
use tracescape_analysis::analyses::critical_path::CriticalPathAnalysis;
use tracescape_analysis::analyses::findings::FindingsAnalysis;
use tracescape_analysis::dataflow::{CriticalPath, Findings};
use tracescape_core::text::{self, time};
use tracescape_scene::marks::Marked;

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::{Analysed, Context};
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::cards::{card, time_row};
use crate::widgets::columns::{columns, title};
use crate::widgets::rows::{command_button, is_clicked, placeholder};

const MAX_LINES: usize = 40;
const MIN_CARD_WIDTH: f32 = 330.0;

#[derive(Default)]
pub struct FindingsPanel {
    findings: Analysed<FindingsAnalysis>,
    path: Analysed<CriticalPathAnalysis>,
    shows_all: bool,
}

impl Panel for FindingsPanel {
    fn about() -> About {
        About::new(Tab::FINDINGS, "Findings", Place::Workbench(Opens::WithTimeline)).with_key(ctrl(Key::Num5))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        if !cx.document.trace.has_timeline() {
            return placeholder(ui, "A trace with a timeline would fill this. A profile has only sums.");
        }
        columns(ui, &[2.0, 1.0], |nth, ui| [Self::cards, Self::path][nth](self, ui, cx));
    }
}

impl FindingsPanel {
    fn cards(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(Findings { findings, note }) = cx.analyse(ui, &mut self.findings, FindingsAnalysis) else {
            return;
        };
        if let Some(note) = note {
            ui.colored_label(ui.visuals().warn_fg_color, note);
        } else if findings.is_empty() {
            ui.weak(
                "Nothing stands out. A slow rank, a starved GPU, exposed communication, uneven work or a stalled call \
                 would show here, if it took a few percent of this time.");
        }
        let (findings, more) = findings.split_at(if self.shows_all {
            findings.len()
        } else {
            findings.len().min(Findings::FIRST)
        });
        let columns = ((ui.available_width() / MIN_CARD_WIDTH) as usize).min(findings.len()).max(1);
        ui.columns(columns, |uis| {
            for (nth, finding) in findings.iter().enumerate() {
                uis[nth % columns].with_layout(Layout::top_down(Align::Min), |ui| {
                    ui.push_id(nth, |ui| card(ui, finding, true, cx.run, cx.asked))
                });
            }
        });
        if !more.is_empty() {
            self.shows_all = ui
                .button(format!("Show {} more", more.len()))
                .on_hover_text("They cost less than these")
                .clicked();
        }
    }

    fn path(&mut self, ui: &mut Ui, cx: &mut Context) {
        ui.horizontal(|ui| {
            title(
                ui,
                "Critical path",
                "The chain of work that decides how long this takes. Work off it can be faster for no gain.",
            );
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let button =
                    Button::new("Mark in the scene").selected(cx.view.is_marking(Marked::CriticalPath));
                command_button(ui, button, Action::Mark(Marked::CriticalPath), cx.asked);
            });
        });
        if cx.view.marking.dataflow.is_some()
            && (!cx.scope.matcher.is_everything() || !cx.scope.has_all_tracks())
        {
            ui.weak("It follows the dataflow through all calls, whatever is filtered or hidden.");
        }
        if let Some(path) = cx.analyse(ui, &mut self.path, CriticalPathAnalysis) {
            lines(ui, path, cx);
        }
    }
}

fn lines(ui: &mut Ui, path: &CriticalPath, cx: &mut Context) {
    let Some(bound) = path.speed_up_bound else {
        return drop(ui.weak("Any work in this time would fill this."));
    };
    let steps = text::counted(path.steps.len() as u64 + path.omitted_steps, "part");
    ui.weak(format!("{} in {steps}, of {} of work", time(path.length_ns), time(path.work_ns)))
        .on_hover_text(format!("All the work takes {bound:.2}× as long as the path."));
    ui.spacing_mut().item_spacing.y = 3.0;
    let on_path = &path.lines[..path.lines.partition_point(|line| line.on_path_ns > 0)];
    for line in on_path.iter().take(MAX_LINES) {
        let share = line.on_path_ns as f64 / path.length_ns as f64;
        let row = time_row(ui, cx.view.look().colour_of(&line.name), &line.name, line.on_path_ns, share);
        let (name, calls) = (text::short_name(&line.name), text::counted(line.count, "call"));
        let tooltip =
            format!("{name}\n{calls} {}\nClick to go there.", text::printable(&line.place.to_string()));
        cx.asked.extend(is_clicked(row, tooltip).then(|| Action::go_to(line.example)));
    }
    if on_path.len() > MAX_LINES {
        let more = on_path.len() - MAX_LINES;
        ui.weak(format!("and {more} more, which `analyze critical-path --json` lists"));
    }
}
