//! What changed from this run to the second: a table, and a differential flame graph.

use std::sync::Arc;

use bevy_egui::egui::{Align, Button, Color32, Label, Layout, RichText, Ui};
use rustc_hash::FxHashMap;
use tracescape_trace::workbench::Scope;
use tracescape_trace::workbench::calls::{self, Comparison, Flame, Frame, Named};
use tracescape_trace::{Error, LabelId, Progress, SliceId, Trace};

use super::calls::{Chosen, RowKey, say_empty, split};
use super::describe::{fact, swatch};
use super::flame_canvas::{FlameCanvas, Flaming, caveat};
use super::shared::Inquiry;
use super::table::Table;
use super::{Shared, command_button};
use crate::actions::{Action, Wanted};
use crate::calls::sheets;
use crate::sheet::{Sheet, Value};
use crate::text::{self, growth};
use crate::theme::Look;

type Pair = [Option<Named>; 2];

struct Changes {
    traces: [Arc<Trace>; 2],
    comparison: Comparison,
    sheet: Arc<Sheet>,
    rows: FxHashMap<RowKey, usize>,
    flame: Flame<Pair>,
    families: [FxHashMap<LabelId, String>; 2],
}

impl Changes {
    fn between(a: &Scope, b: &Scope, progress: &Progress) -> Result<Arc<Self>, Error> {
        let comparison = calls::compare(&calls::profile(a, progress)?, &calls::profile(b, progress)?);
        let trees = [calls::call_tree(a, progress)?, calls::call_tree(b, progress)?];
        Ok(Arc::new(Self {
            traces: [a.trace.clone(), b.trace.clone()],
            sheet: Arc::new(sheets::of_comparison(&comparison)),
            rows: comparison
                .names
                .iter()
                .map(|change| (change.name.clone(), change.is_gpu))
                .zip(0..)
                .collect(),
            flame: calls::differential([(&a.trace, &trees[0]), (&b.trace, &trees[1])]),
            families: calls::families([(&a.trace, &trees[0]), (&b.trace, &trees[1])]),
            comparison,
        }))
    }
}

fn totals(pair: &Pair) -> [u128; 2] {
    pair.map(|run| run.map_or(0, |run| run.calls.total_ns))
}

/// In the first run, if it has such a call.
fn to_either(examples: [Option<SliceId>; 2]) -> Option<Action> {
    let [in_a, in_b] = examples.map(|example| example.map(Action::go_to));
    in_a.or(in_b.map(Action::in_second_run))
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
            let words = |Named { calls, .. }| {
                format!("{} in {}", text::duration(calls.total_ns as f64), text::counted(calls.count, "call"))
            };
            fact(ui, key, run.map_or("no call on this path".to_owned(), words));
        }
        let [a, b] = totals(&frame.value);
        fact(ui, "Change", format!("{}, {}", Value::NanosMore(b as i128 - a as i128).text(), growth(a, b)));
    }

    fn title(&self) -> String {
        let Comparison { a_work_ns: a, b_work_ns: b, .. } = self.comparison;
        format!(
            "All work: {} in A, {} in B, {}",
            text::duration(a as f64),
            text::duration(b as f64),
            growth(a, b)
        )
    }
}

pub struct CompareView {
    changes: Inquiry<Option<Scope>, Arc<Changes>>,
    table: Table,
    canvas: FlameCanvas<Changes>,
    chosen: Chosen,
}

impl Default for CompareView {
    fn default() -> Self {
        let (changes, canvas, chosen) = Default::default();
        Self { changes, table: Table::sorted_by(sheets::CHANGE_COLUMN), canvas, chosen }
    }
}

impl CompareView {
    pub(super) fn show(&mut self, ui: &mut Ui, shared: &mut Shared) {
        let Some((second_name, second)) = shared.second.clone() else {
            // The last answer would keep the second run in memory.
            *self = Self::default();
            ui.vertical_centered(|ui| {
                ui.add_space(ui.available_height() * 0.35);
                ui.weak("A second run would fill this with what changed.");
                command_button(
                    ui,
                    Button::new("Compare with another run…"),
                    Action::Choose(Wanted::SecondRun),
                    shared.asked,
                );
            });
            return;
        };
        let narrowed =
            [("A", &shared.scope), ("B", &second)].into_iter().filter(|(_, scope)| !scope.has_all_tracks());
        for (run, scope) in narrowed {
            let all = text::counted(scope.trace.tracks().len() as u64, "track");
            ui.colored_label(
                ui.visuals().warn_fg_color,
                format!("{run} counts only {} of its {all}.", scope.tracks.len()),
            );
        }
        self.chosen.follow(shared);
        let key = Some(second.clone());
        let work = move |first: &Scope, progress: &Progress| Changes::between(first, &second, progress);
        let Some(known) = shared.answer(ui, &mut self.changes, key, work) else { return };
        let names = &known.comparison.names;
        if names.is_empty() {
            return say_empty(ui);
        }
        let [main, side] = &mut split(ui, 560.0, (ui.available_width() - 680.0).max(320.0), 200.0);

        main.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.table.buttons(ui, &known.sheet, "changes.csv", shared);
                let runs =
                    text::printable(&format!("A: {}     B: {second_name}", shared.document.origin.name()));
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(RichText::new(runs).weak()).truncate())
                });
            });
        });
        let selected = self.chosen.row_among(&known.rows);
        let hint = "Click to mark its calls, double-click to go to the longest in A, or else in B.";
        let input = self.table.show(main, &known.sheet, selected, hint, shared);
        if let Some(change) = input.double_clicked.or(input.clicked).map(|row| &names[row]) {
            let goes = input.double_clicked.is_some();
            self.chosen.choose_row((change.name.clone(), change.is_gpu), change.query(), !goes, shared);
            shared.asked.extend(to_either(change.examples).filter(|_| goes));
        }

        side.horizontal(|ui| {
            ui.set_min_height(21.0);
            for (change, title) in [(-1.0, "faster in B"), (0.0, "same"), (1.0, "slower in B")] {
                swatch(ui, shared.viewer.look.theme().change(change));
                ui.weak(title).on_hover_text("A frame is as wide as its time in both runs");
            }
            if let Some(caveat) = caveat(&known.flame) {
                ui.add(Label::new(RichText::new(caveat).color(ui.visuals().warn_fg_color)).truncate());
            }
        });
        if let Some(name) = self.canvas.show(side, known, shared) {
            self.chosen.choose(name, None, shared);
        }
    }
}
