//! How well the ranks use their time, what makes them wait, and how far their clocks agree.

use std::cmp::Reverse;

use egui::{Button, CursorIcon, Key, Mesh, Sense, Ui, vec2};
use tracescape_analysis::analyses::causes::CausesAnalysis;
use tracescape_analysis::analyses::clocks::ClocksAnalysis;
use tracescape_analysis::analyses::efficiency::EfficiencyAnalysis;
use tracescape_analysis::causes::NO_RANKS;
use tracescape_analysis::clocks::ClockMode;
use tracescape_analysis::efficiency::Efficiency;
use tracescape_analysis::sheet::Value;
use tracescape_core::text::{self, time};

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::{Analysed, Context};
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::{column, column_at, greatest_by_column};
use crate::widgets::columns::{columns, title};
use crate::widgets::ranks::{cause_row, efficiencies};
use crate::widgets::rows::{and_more, command_button, fact, placeholder};

const MAX_ROWS: usize = 40;

#[derive(Default)]
pub struct CausesPanel {
    efficiency: Analysed<EfficiencyAnalysis>,
    causes: Analysed<CausesAnalysis>,
    clocks: Analysed<ClocksAnalysis>,
}

impl Panel for CausesPanel {
    fn about() -> About {
        About::new(Tab::CAUSES, "Causes", Place::Workbench(Opens::WithRanks)).with_key(ctrl(Key::Num0))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        if !cx.document.overview.has_ranks {
            return placeholder(ui, &NO_RANKS.replace('`', ""));
        }
        columns(ui, &[1.0, 1.3, 0.9], |nth, ui| {
            [Self::efficiency, Self::causes, Self::clocks][nth](self, ui, cx)
        });
    }
}

impl CausesPanel {
    fn efficiency(&mut self, ui: &mut Ui, cx: &mut Context) {
        title(
            ui,
            "Efficiency",
            "After the POP model. A rank's useful time is its time outside communication.",
        );
        let Some(efficiency) = cx.analyse(ui, &mut self.efficiency, EfficiencyAnalysis) else { return };
        efficiencies(ui, efficiency, cx.view.look(), cx.asked);
        let grid =
            efficiency.grid_text().map(|grid| format!(". They form a grid of {grid}")).unwrap_or_default();
        ui.weak(format!(
            "Each of {}: its time outside communication{grid}",
            text::counted(efficiency.ranks.len() as u64, "rank")
        ));
        if !efficiency.ranks.is_empty() {
            useful_times(ui, efficiency, cx);
        }
    }

    fn causes(&mut self, ui: &mut Ui, cx: &mut Context) {
        title(
            ui,
            "Causes of waiting",
            "Each wait is followed back to the rank and the call whose extra work made it.",
        );
        let Some(all) = cx.analyse(ui, &mut self.causes, CausesAnalysis) else { return };
        match all.wait_ns {
            0 => ui.weak("No rank waits for another in this time."),
            wait => ui.weak(format!(
                "{} in all, {} of the ranks' time",
                time(wait),
                text::percent(all.share(wait))
            )),
        };
        let listed =
            all.listed(MAX_ROWS).map(|cause| cause_row(ui, all, cause, cx.view.look(), cx.asked)).count();
        and_more(ui, all.causes.len(), listed);
        all.notes.iter().for_each(|note| drop(ui.weak(note)));
    }

    fn clocks(&mut self, ui: &mut Ui, cx: &mut Context) {
        ui.horizontal(|ui| {
            title(
                ui,
                "Clocks",
                "No message arrives before it is sent, and the members of a collective end together.",
            );
            let button =
                Button::selectable(cx.state.clocks == ClockMode::Aligned, "Align").frame_when_inactive(true);
            command_button(ui, button, Action::ToggleClocks, cx.asked);
        });
        let Some(clocks) = cx.analyse(ui, &mut self.clocks, ClocksAnalysis) else { return };
        ui.weak(clocks.verdict());
        let mut ranks = Vec::from_iter(
            clocks.ranks.iter().filter(|own| own.offset_ns != 0 || own.uncertainty_ns.is_some()),
        );
        ranks.sort_by_key(|own| Reverse(own.offset_ns.unsigned_abs()));
        for own in ranks.iter().take(MAX_ROWS) {
            let sure = own
                .uncertainty_ns
                .map_or(", with no bound".to_owned(), |doubt| format!(" ± {}", time(doubt)));
            fact(ui, &format!("rank {}", own.rank), Value::NanosMore(own.offset_ns.into()).text() + &sure);
        }
        and_more(ui, ranks.len(), MAX_ROWS);
    }
}

/// A column for each rank, as high as the runtime. Where ranks share one, it shows the one that works most.
fn useful_times(ui: &mut Ui, Efficiency { ranks, runtime_ns, .. }: &Efficiency, cx: &mut Context) {
    let (room, response) = ui.allocate_exact_size(
        vec2(ui.available_width(), ui.available_height().clamp(50.0, 160.0)),
        Sense::click(),
    );
    let shown = greatest_by_column(room, ranks.len(), |at| ranks[at].useful_ns);
    let (count, theme, mut mesh) = (shown.len(), cx.view.theme(), Mesh::default());
    for (nth, own) in shown.iter().map(|&at| &ranks[at]).enumerate() {
        mesh.add_colored_rect(column(room, nth, count, 1.0), theme.raised.0);
        mesh.add_colored_rect(
            column(room, nth, count, own.useful_ns as f32 / (*runtime_ns).max(1) as f32),
            theme.magnitude(2.0 / 3.0),
        );
    }
    ui.painter().add(mesh);
    let Some(own) = response.hover_pos().map(|pointer| &ranks[shown[column_at(room, count, pointer)]]) else {
        return;
    };
    let words = format!(
        "Rank {}: {} of {}\nClick to go to its longest wait.",
        own.rank,
        time(own.useful_ns),
        time(*runtime_ns)
    );
    if response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(words).clicked() {
        cx.asked.push(Action::go_to(own.example));
    }
}
