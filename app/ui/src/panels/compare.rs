//! What changed from this run to the second: a table, and a differential flame graph.

use std::sync::Arc;

use egui::{Align, Button, Color32, Key, Label, Layout, RichText, Ui};
use rustc_hash::FxHashMap;
use tracescape_analysis::analyses::profile::ProfileAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::calls;
use tracescape_analysis::calls::{Comparison, Flame, Frame, Named, sheets};
use tracescape_analysis::filter::Scope;
use tracescape_analysis::sheet::{Sheet, Value};
use tracescape_common::theme::Look;
use tracescape_core::text::{self, growth};
use tracescape_core::{Error, Progress, SliceId, Trace};
use tracescape_scene::document::Edition;

use crate::actions::{Action, Pane, Tab, Wanted};
use crate::commands::ctrl;
use crate::context::Context;
use crate::insights::Inquiry;
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::in_words;
use crate::widgets::calls::{Chosen, RowKey, say_empty, split};
use crate::widgets::flame_canvas::{FlameCanvas, Flaming, caveat};
use crate::widgets::rows::{command_button, fact, rest_of_row, swatch, warn};
use crate::widgets::table::Table;

type Pair = [Option<Named>; 2];

struct Changes {
    traces: [Arc<Trace>; 2],
    comparison: Comparison,
    sheet: Arc<Sheet>,
    rows: FxHashMap<RowKey, usize>,
    flame: Flame<Pair>,
    families: calls::Families,
}

impl Changes {
    fn between(a: &Subject, b: &Subject, progress: &Progress) -> Result<Arc<Self>, Error> {
        let comparison =
            calls::compare(&*a.answer(&ProfileAnalysis, progress)?, &*b.answer(&ProfileAnalysis, progress)?);
        let (a, b) = (&a.scope, &b.scope);
        let trees = [calls::call_tree(a, progress)?, calls::call_tree(b, progress)?];
        let (flame, families) = calls::differential([(&a.trace, &trees[0]), (&b.trace, &trees[1])]);
        let keys = comparison.names.iter().map(|change| (change.name.clone(), change.is_gpu));
        Ok(Arc::new(Self {
            traces: [a.trace.clone(), b.trace.clone()],
            sheet: Arc::new(sheets::of_comparison(&comparison)),
            rows: keys.zip(0..).collect(),
            flame,
            families,
            comparison,
        }))
    }
}

fn totals(pair: &Pair) -> [u128; 2] {
    pair.map(|run| run.map_or(0, |run| run.calls.total()))
}

/// In the first run, if it has such a call.
fn to_either(examples: [Option<SliceId>; 2]) -> Option<Action> {
    let [in_a, in_b] = examples.map(|example| example.map(Action::go_to));
    in_a.or(in_b.map(|action| action.within(Pane::Second)))
}

impl Flaming for Changes {
    type Value = Pair;

    fn flame(&self) -> &Flame<Pair> {
        &self.flame
    }

    fn name(&self, pair: &Pair) -> &str {
        let in_run = |run: usize| {
            let label = pair[run]?.name;
            Some(self.families[run].get(&label).map_or(self.traces[run].name(label), String::as_str))
        };
        in_run(0).or_else(|| in_run(1)).unwrap_or_default()
    }

    fn colour(&self, pair: &Pair, look: Look) -> Color32 {
        let [a, b] = totals(pair).map(|total| total as f64);
        look.theme().change(((b - a) / a.max(b).max(1.0)) as f32)
    }

    fn to_longest(&self, pair: &Pair) -> Option<Action> {
        to_either(pair.map(|run| run?.calls.example()))
    }

    fn describe(&self, ui: &mut Ui, frame: &Frame<Pair>) {
        for (key, run) in ["A", "B"].into_iter().zip(frame.value) {
            fact(ui, key, run.map_or("no call on this path".to_owned(), |run| in_words(&run.calls)));
        }
        let [a, b] = totals(&frame.value);
        let more = b as i128 - a as i128;
        let more = self.flame.unit.choose(Value::NanosMore(more).text(), format!("{more:+}"));
        fact(ui, "Change", format!("{more}, {}", growth(a, b)));
    }

    fn title(&self) -> String {
        let (Comparison { a_work_ns, b_work_ns, a_samples, b_samples, .. }, unit) =
            (&self.comparison, self.flame.unit);
        let (&a, &b) = unit.choose((a_work_ns, b_work_ns), (a_samples, b_samples));
        format!("All work: {} in A, {} in B, {}", unit.text(a), unit.text(b), growth(a, b))
    }
}

pub struct ComparePanel {
    /// The answer names slices of this second run.
    second: Edition,
    changes: Inquiry<Scope, Arc<Changes>>,
    table: Table,
    canvas: FlameCanvas<Changes>,
    chosen: Chosen,
}

impl Default for ComparePanel {
    fn default() -> Self {
        let (second, changes, canvas, chosen) = Default::default();
        Self { second, changes, table: Table::sorted_by(sheets::CHANGE_COLUMN), canvas, chosen }
    }
}

impl Panel for ComparePanel {
    fn about() -> About {
        About::new(Tab::COMPARE, "Compare", Place::Workbench(Opens::WhenAsked)).with_key(ctrl(Key::Num7))
    }

    fn act(&mut self, action: &Action, _: &mut Context) {
        // The last answer would keep the second run in memory.
        if *action == Action::StopComparing {
            *self = Self::default();
        }
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(run) = cx.state.run(Pane::Second) else {
            ui.vertical_centered(|ui| {
                ui.add_space(ui.available_height() * 0.35);
                ui.weak("A second run would fill this with what changed.");
                let button = Button::new("Compare with another run…");
                command_button(ui, button, Action::Choose(Wanted::SecondRun), cx.asked);
            });
            return;
        };
        if self.second != run.document.edition {
            *self = Self { second: run.document.edition, ..Self::default() };
        }
        let (second_name, second) = (run.document.origin.name(), run.view.scope());
        let narrowed =
            [("A", &cx.scope), ("B", &second)].into_iter().filter(|(_, scope)| !scope.has_all_tracks());
        for (run, scope) in narrowed {
            let all = text::counted(scope.trace.tracks().len() as u64, "track");
            warn(ui, &format!("{run} counts only {} of its {all}.", scope.tracks.len()));
        }
        self.chosen.follow(cx);
        let (key, second) = (second.clone(), run.subject(second));
        let work = move |first: &Subject, progress: &Progress| Changes::between(first, &second, progress);
        let Some(known) = cx.answer(ui, &mut self.changes, key, work) else { return };
        let names = &known.comparison.names;
        if names.is_empty() {
            return say_empty(ui);
        }
        let [main, side] = &mut split(ui, 560.0, (ui.available_width() - 680.0).max(320.0), 200.0);

        main.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.table.buttons(ui, &known.sheet, "changes.csv", cx);
                let runs = text::printable(&format!("A: {}     B: {second_name}", cx.document.origin.name()));
                rest_of_row(ui, Label::new(RichText::new(runs).weak()));
            });
        });
        let selected = self.chosen.row_among(&known.rows);
        let hint = "Click to mark its calls, double-click to go to the longest in A, or else in B.";
        if let Some((row, goes)) = self.table.show(main, &known.sheet, selected, hint, cx) {
            let change = &names[row];
            self.chosen.choose_row((change.name.clone(), change.is_gpu), change.query(), !goes, cx);
            cx.asked.extend(to_either(change.examples).filter(|_| goes));
        }

        side.horizontal(|ui| {
            ui.set_min_height(21.0);
            for (change, title) in [(-1.0, "faster in B"), (0.0, "same"), (1.0, "slower in B")] {
                swatch(ui, cx.view.theme().change(change));
                ui.weak(title).on_hover_text("A frame is as wide as its time in both runs");
            }
            if let Some(caveat) = caveat(&known.flame) {
                ui.add(Label::new(RichText::new(caveat).color(ui.visuals().warn_fg_color)).truncate());
            }
        });
        if let Some(name) = self.canvas.show(side, known, cx) {
            self.chosen.choose(name, None, cx);
        }
    }
}
