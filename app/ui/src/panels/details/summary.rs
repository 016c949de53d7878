//! What opens with a trace: where a training step goes, or how well MPI's ranks use their time.

use egui::{Button, Label, RichText, Ui};
use tracescape_analysis::causes::Cause;
use tracescape_analysis::steps::Steps;
use tracescape_core::Nanos;
use tracescape_core::text::{self, time};

use crate::actions::{Action, Asked, Tab};
use crate::context::Run;
use crate::diagnosis::Diagnosis;
use crate::panel::{About, Panel};
use crate::panels::causes::CausesPanel;
use crate::panels::gpu::GpuPanel;
use crate::panels::steps::StepsPanel;
use crate::widgets::gpu_time::{breakdown, parts};
use crate::widgets::ranks::{cause_row, efficiencies};
use crate::widgets::rows::{is_clicked, is_pressed, section};

const MAX_CAUSES: usize = 3;
/// Of the ranks' time.
const MIN_SHARE: f64 = 0.005;
/// Steps that cover less of the GPUs' work do not stand for it.
const MIN_COVERED: f64 = 0.9;

pub(super) fn show(ui: &mut Ui, run: Run, asked: &mut Asked) {
    let Some(Diagnosis { efficiency, causes, gpus, steps }) = run.insights.diagnosis.answer() else { return };
    let (look, parts, mut panels) = (run.view.look(), parts(&gpus.gpus, run.view.theme()), Vec::new());
    // A skeleton program chooses where each call runs, and has analyses of its own.
    if !parts.is_empty() && run.document.overview.calls == 0 {
        let busy =
            gpus.gpus.iter().map(|gpu| gpu.times.busy_ns() as f64).sum::<f64>() / gpus.gpus.len() as f64;
        let is_covered = steps.steps.iter().map(|step| step.gpu_ns as f64).sum::<f64>() >= MIN_COVERED * busy;
        section(ui, if is_covered { "Where one step goes on a GPU" } else { "Where a GPU's time goes" });
        let count = if is_covered { steps.steps.iter().filter(|step| step.gpu_ns > 0).count() } else { 1 };
        breakdown(ui, &parts, count.max(1) as Nanos, asked);
        panels.push(GpuPanel::about());
    }
    if efficiency.ranks.len() > 1 && !causes.is_of_gpus() {
        section(ui, &format!("Efficiency of {}", text::counted(efficiency.ranks.len() as u64, "rank")));
        efficiencies(ui, efficiency, look, asked);
    }
    if !panels.is_empty() || efficiency.ranks.len() > 1 {
        panels.extend(usual_step(ui, steps, asked).map(|()| StepsPanel::about()));
    }
    // Of GPUs, the exposed communication above says more than waiting that has no rank.
    let is_telling = |cause: &&Cause| {
        causes.share(cause.cost_ns) >= MIN_SHARE && (cause.rank.is_some() || !causes.is_of_gpus())
    };
    let worst = Vec::from_iter(causes.causes.iter().filter(is_telling).take(MAX_CAUSES));
    if !worst.is_empty() {
        section(ui, "Causes of waiting");
        worst.into_iter().for_each(|cause| cause_row(ui, causes, cause, look, asked));
    }
    panels.extend((efficiency.ranks.len() > 1).then(CausesPanel::about));
    if !panels.is_empty() {
        ui.add_space(3.0);
        ui.horizontal_wrapped(|ui| {
            asked.extend(panels.iter().filter_map(|about| opens(ui, about)).map(Action::Show))
        });
    }
}

fn opens(ui: &mut Ui, about: &About) -> Option<Tab> {
    is_pressed(ui, Button::new(about.title), about.tooltip()).then_some(about.tab)
}

/// None without steps.
fn usual_step(ui: &mut Ui, Steps { steps, usual, .. }: &Steps, asked: &mut Asked) -> Option<()> {
    let (usual, slowest) = (&steps[(*usual)?], steps.iter().max_by_key(|step| step.length())?);
    let words = match steps.len() {
        1 => format!("1 step of {}", time(usual.duration_ns)),
        count => format!(
            "{} steps: usually {}, at most {}",
            text::count(count as u64),
            time(usual.length()),
            time(slowest.length())
        ),
    };
    let row = ui.add(Label::new(RichText::new(words).weak()).selectable(false));
    asked.extend(is_clicked(row, "Click to go to the slowest.").then(|| Action::go_to(slowest.example)));
    Some(())
}
