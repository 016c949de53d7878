//! The run's steps, to walk through and to compare.

use std::sync::Arc;

use egui::{Align2, Button, CursorIcon, Key, Mesh, Rect, Sense, StrokeKind, Ui, pos2, vec2};
use tracescape_analysis::analyses::steps::StepsAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::filter::Scope;
use tracescape_analysis::sheet::Value;
use tracescape_analysis::steps::{Comparison, Step, Steps};
use tracescape_core::Nanos;
use tracescape_core::text::{self, time};
use tracescape_scene::fonts::regular;
use tracescape_scene::marks::Marked;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::insights::{Inquiry, inquire};
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::{column, column_at, greatest_by_column};
use crate::widgets::cards::bar_row;
use crate::widgets::columns::{columns, title};
use crate::widgets::gpu_time::colours;
use crate::widgets::rows::{and_more, command_button, is_clicked, is_pressed, placeholder, swatch};

const MAX_CHANGES: usize = 30;
const MAX_COLUMN_WIDTH: f32 = 64.0;

/// It is of the whole trace, for choosing a step sets the range.
#[derive(Default)]
pub struct StepsPanel {
    /// Positions among the steps. Until they are set, it is the slowest against a usual one.
    chosen: Option<usize>,
    base: Option<usize>,
    comparison: Inquiry<[usize; 2], Arc<Steps>>,
}

impl Panel for StepsPanel {
    fn about() -> About {
        About::new(Tab::STEPS, "Steps", Place::Workbench(Opens::WithGpus)).with_key(ctrl(Key::E))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(all) = cx.run.insights.diagnosis.answer().map(|known| &known.steps) else {
            return placeholder(ui, "The steps come once the trace is read and has stopped growing.");
        };
        let Some(usual) = all.usual else { return placeholder(ui, &all.notes.concat().replace('`', "")) };
        let known = |at: Option<usize>| at.filter(|&at| at < all.steps.len());
        let slowest = all.comparison.as_ref().map_or(usual, |comparison| comparison.b);
        let both = [known(self.base).unwrap_or(usual), known(self.chosen).unwrap_or(slowest)];
        columns(ui, &[1.6, 1.0], |nth, ui| match nth {
            0 => {
                self.controls(ui, &all.steps, both, cx);
                self.chart(ui, &all.steps, both, cx);
            }
            _ => self.changes(ui, &all.steps, both, cx),
        });
    }

    fn act(&mut self, action: &Action, cx: &mut Context) {
        let (&Action::WalkSteps(way), Some(known)) = (action, cx.run.insights.diagnosis.answer()) else {
            return;
        };
        let steps = &known.steps.steps;
        let selected = steps.iter().position(|step| cx.view.selection() == Some(&selection(step)));
        let next = match (selected, cx.view.selection().map(|own| own.time(cx.view.trace()).start)) {
            (Some(at), _) => at.saturating_add_signed(way),
            (None, Some(time)) => steps.partition_point(|step| step.end_ns <= time),
            (None, None) => {
                if way > 0 {
                    0
                } else {
                    usize::MAX
                }
            }
        };
        steps.len().checked_sub(1).into_iter().for_each(|last| self.go_to(steps, next.min(last), cx));
    }
}

fn selection(step: &Step) -> Selection {
    Selection::Range(step.start_ns..step.end_ns.max(step.start_ns + 1))
}

fn describe(step: &Step) -> String {
    let slowest = step.slowest_rank.map(|rank| format!(", waiting for rank {rank}")).unwrap_or_default();
    format!("{}: {}{slowest}", text::short_name(&step.name), time(step.duration_ns))
}

impl StepsPanel {
    fn go_to(&mut self, steps: &[Step], at: usize, cx: &mut Context) {
        self.chosen = Some(at);
        cx.asked.extend(
            [ViewAction::Select(Some(selection(&steps[at]))), ViewAction::FrameSelection].map(Action::View),
        );
    }

    fn controls(&mut self, ui: &mut Ui, steps: &[Step], [base, chosen]: [usize; 2], cx: &mut Context) {
        ui.horizontal_wrapped(|ui| {
            command_button(ui, Button::new("Previous"), Action::WalkSteps(-1), cx.asked);
            command_button(ui, Button::new("Next"), Action::WalkSteps(1), cx.asked);
            let is_selected = cx.view.selection() == Some(&selection(&steps[chosen]));
            let is_marked = cx.view.is_marking(Marked::CriticalPath);
            if is_pressed(
                ui,
                Button::new("Critical path").selected(is_marked && is_selected),
                "Mark that of this step in the scene (M)",
            ) {
                self.go_to(steps, chosen, cx);
                cx.asked.extend((!is_marked || is_selected).then_some(Action::Mark(Marked::CriticalPath)));
            }
            let is_base = self.base.is_some() && base == chosen;
            if is_pressed(
                ui,
                Button::new("Compare with this").selected(is_base),
                "Compare the steps that you choose next with this one",
            ) {
                self.base = (!is_base).then_some(chosen);
            }
            ui.label(describe(&steps[chosen]));
        });
    }

    /// Where steps share a column, it shows the longest.
    fn chart(&mut self, ui: &mut Ui, steps: &[Step], both: [usize; 2], cx: &mut Context) {
        let (theme, has_gpus) = (cx.view.theme(), steps.iter().any(|step| step.gpu_ns > 0));
        let names = if has_gpus {
            &["compute", "exposed communication", "copies", "GPU idle"][..]
        } else {
            &["not waiting", "waiting"]
        };
        let parts = |step: &Step| match has_gpus {
            true => [step.compute_ns, step.exposed_ns, step.copy_ns, step.length() - step.gpu_ns],
            false => [(step.duration_ns - step.wait_ns).max(0), step.wait_ns.min(step.duration_ns), 0, 0],
        };
        ui.horizontal_wrapped(|ui| {
            for (name, colour) in names.iter().zip(colours(theme)) {
                swatch(ui, colour);
                ui.weak(*name);
            }
        });
        let (room, response) = ui.allocate_exact_size(
            vec2(ui.available_width(), ui.available_height().clamp(70.0, 400.0)),
            Sense::click(),
        );
        let longest: Nanos = steps.iter().map(Step::length).max().unwrap_or(0).max(1);
        let scale =
            ui.painter().text(room.min, Align2::LEFT_TOP, time(longest), regular(11.0), theme.faint_text.0);
        let width = (room.right() - scale.right() - 8.0).min(MAX_COLUMN_WIDTH * steps.len() as f32);
        let plot = Rect::from_min_size(
            pos2(scale.right() + 6.0, room.top() + 2.0),
            vec2(width, room.height() - 4.0),
        );
        let shown = greatest_by_column(plot, steps.len(), |at| steps[at].length());
        let count = shown.len();
        let up_to = |nth: usize, time: Nanos| column(plot, nth, count, time as f32 / longest as f32);
        let mut mesh = Mesh::default();
        for (nth, &at) in shown.iter().enumerate() {
            let parts = parts(&steps[at]);
            for (part, colour) in colours(theme).into_iter().enumerate().rev() {
                mesh.add_colored_rect(up_to(nth, parts[..=part].iter().sum()), colour);
            }
        }
        ui.painter().add(mesh);
        for (at, colour) in both.into_iter().zip([theme.text.0, theme.accent.0]) {
            let outline = up_to(((at + 1) * count - 1) / steps.len(), steps[at].length());
            ui.painter().rect_stroke(outline, 0.0, (1.5, colour), StrokeKind::Inside);
        }
        let pointer = response.hover_pos().filter(|&pointer| plot.contains(pointer));
        let Some(at) = pointer.map(|pointer| shown[column_at(plot, count, pointer)]) else { return };
        let figures =
            names.iter().zip(parts(&steps[at])).map(|(name, part)| format!("{name}: {}\n", time(part)));
        let words = format!("{}\n{}Click to go there.", describe(&steps[at]), String::from_iter(figures));
        if response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(words).clicked() {
            self.go_to(steps, at, cx);
        }
    }

    fn changes(&mut self, ui: &mut Ui, steps: &[Step], both @ [base, chosen]: [usize; 2], cx: &mut Context) {
        let name = |at: usize| match text::short_name(&steps[at].name) {
            name if steps[base].name == steps[chosen].name => format!("{name} {at}"),
            name => name,
        };
        if base == chosen {
            return drop(ui.weak("Choose another step to see what differs from this one."));
        }
        title(
            ui,
            &format!("From {} to {}", name(base), name(chosen)),
            "By kernel, and on the host by operator.",
        );
        let whole = cx.run.subject(Scope::whole(cx.document.trace.clone()));
        let work = move |whole: &Subject, progress: &_| {
            whole.answer(&StepsAnalysis { between: Some(both) }, progress)
        };
        let is_known = inquire(&mut self.comparison, whole, both, work);
        let Some(Comparison { rank, names, .. }) =
            self.comparison.answer().filter(|_| is_known).and_then(|own| own.comparison.as_ref())
        else {
            return drop(ui.weak(if is_known { "They cannot be compared." } else { "Comparing…" }));
        };
        let change = |from: Nanos, to: Nanos| Value::NanosMore((to - from).into()).text();
        let place = rank.map(|rank| format!(". Below, on rank {rank}")).unwrap_or_default();
        ui.weak(format!("{} in all{place}", change(steps[base].duration_ns, steps[chosen].duration_ns)));
        let largest = names.first().map_or(1, |own| own.a_ns.abs_diff(own.b_ns)) as f64;
        for own in names.iter().take(MAX_CHANGES) {
            let (share, side) =
                ((own.b_ns - own.a_ns) as f64 / largest, if own.is_on_gpu { "GPU" } else { "host" });
            let colour = cx.view.theme().change(share.signum() as f32);
            let row = bar_row(
                ui,
                colour,
                &own.name,
                format!("{side}, {}", change(own.a_ns, own.b_ns)),
                share.abs(),
            );
            let tooltip = format!(
                "{}\nFrom {} to {}. Click to go there.",
                text::short_name(&own.name),
                time(own.a_ns),
                time(own.b_ns)
            );
            cx.asked.extend(is_clicked(row, tooltip).then(|| Action::go_to(own.example)));
        }
        and_more(ui, names.len(), MAX_CHANGES);
    }
}
