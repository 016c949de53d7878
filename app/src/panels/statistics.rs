//! The table of names, beside the histogram of their durations.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_egui::egui::{Align, ComboBox, Label, Layout, RichText, Ui};
use rustc_hash::FxHashMap;
use tracescape_trace::workbench::calls::{self, Histogram, NameProfile, Profile};
use tracescape_trace::workbench::{Query, Scope};
use tracescape_trace::{Error, LabelId, Progress, Trace, analysis};

use super::calls::{Chosen, RowKey, longest_call_button, say_empty, split};
use super::shared::Inquiry;
use super::table::Table;
use super::{Shared, histogram};
use crate::actions::Action;
use crate::calls::sheets;
use crate::scene::ViewAction;
use crate::sheet::Sheet;
use crate::text;
use crate::theme::medium;

const MAX_CATEGORIES: usize = 60;

struct Statistics {
    profile: Profile,
    sheet: Arc<Sheet>,
    rows: FxHashMap<RowKey, usize>,
    calls: u64,
    categories: Vec<String>,
}

impl Statistics {
    fn of(scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        let profile = calls::profile(scope, progress)?;
        Ok(Self {
            sheet: Arc::new(sheets::of_profile(&profile, scope.trace.has_timeline())),
            rows: profile.names.iter().map(|row| (row.name.clone(), row.is_gpu)).zip(0..).collect(),
            calls: profile.names.iter().fold(0, |all, row| row.calls.count.saturating_add(all)),
            categories: categories(&scope.trace),
            profile,
        })
    }
}

/// The most common ones, by their names.
fn categories(trace: &Trace) -> Vec<String> {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for (label, count) in trace.labels().zip(analysis::label_counts(trace)) {
        if !trace.category(label).is_empty() && (count > 0 || !trace.has_timeline()) {
            *counts.entry(trace.category(label)).or_default() += count;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut names: Vec<String> = counts.iter().take(MAX_CATEGORIES).map(|own| own.0.to_owned()).collect();
    names.sort_by_key(|name| name.to_lowercase());
    names
}

pub struct StatisticsView {
    statistics: Inquiry<(), Statistics>,
    histogram: Inquiry<Option<LabelId>, Histogram>,
    table: Table,
    chosen: Chosen,
}

impl Default for StatisticsView {
    fn default() -> Self {
        let (statistics, histogram, chosen) = Default::default();
        Self { statistics, histogram, table: Table::sorted_by(sheets::TOTAL_COLUMN), chosen }
    }
}

impl StatisticsView {
    pub fn name_count(&self) -> Option<usize> {
        Some(self.statistics.latest()?.1.as_ref().ok()?.profile.names.len())
    }

    pub(super) fn show(&mut self, ui: &mut Ui, shared: &mut Shared) {
        self.chosen.follow(shared);
        let Some(known) = shared.answer(ui, &mut self.statistics, (), Statistics::of) else { return };
        let (names, has_timeline) = (&known.profile.names, shared.scope.trace.has_timeline());
        let selected = self.chosen.row_among(&known.rows);
        let side_width = (ui.available_width() * 0.3).clamp(240.0, 520.0);
        let mut parts = (has_timeline && !names.is_empty()).then(|| split(ui, 600.0, side_width, 130.0));
        let main = parts.as_mut().map_or(ui, |[main, _]| main);

        main.horizontal(|ui| {
            category_menu(ui, &known.categories, shared);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.table.buttons(ui, &known.sheet, "profile.csv", shared);
                let counts = format!(
                    "{}, {}",
                    text::counted(names.len() as u64, "name"),
                    text::counted(known.calls, "call")
                );
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.add(Label::new(RichText::new(counts).weak()).truncate())
                });
            });
        });
        if names.is_empty() {
            return say_empty(main);
        }
        let hint =
            if has_timeline { "Click to mark its calls, double-click to go to the longest." } else { "" };
        let input = self.table.show(main, &known.sheet, selected, hint, shared);
        if let Some(row) = input.double_clicked.or(input.clicked).map(|row| &names[row]) {
            let (term, goes) = (Query::exactly("name", &row.name), input.double_clicked.is_some());
            self.chosen.choose_row((row.name.clone(), row.is_gpu), term, !goes, shared);
            shared.asked.extend(row.calls.example().filter(|_| goes).map(Action::go_to));
        }
        if let Some([_, side]) = &mut parts {
            durations(side, selected.map(|row| &names[row]), &mut self.histogram, &mut self.chosen, shared);
        }
    }
}

/// It writes its term into the find box, so every panel and the scene follow.
fn category_menu(ui: &mut Ui, categories: &[String], shared: &mut Shared) {
    let search = format!(" {} ", shared.viewer.search.text);
    let term = |category: &str| format!(" {} ", Query::exactly("cat", category));
    let current = categories.iter().find(|category| search.contains(&term(category)));
    if categories.len() < 2 && current.is_none() {
        return;
    }
    let title = |category: Option<&String>| {
        category.map_or("All categories".to_owned(), |name| text::short_name(name))
    };
    let menu = ComboBox::from_id_salt("category")
        .width(124.0)
        .height(400.0)
        .truncate()
        .selected_text(title(current));
    let shown = ui.allocate_ui([124.0, 20.0].into(), |ui| {
        menu.show_ui(ui, |ui| {
            for category in [None].into_iter().chain(categories.iter().map(Some)) {
                if ui.selectable_label(category == current, title(category)).clicked() {
                    let rest =
                        current.map_or(search.clone(), |current| search.replacen(&term(current), " ", 1));
                    let search = rest.trim().to_owned() + &category.map(|new| term(new)).unwrap_or_default();
                    shared.asked.push(Action::View(ViewAction::Search(search.trim().to_owned())));
                }
            }
        })
    });
    shown
        .inner
        .response
        .on_hover_text("Keep to one category, such as kernels. It becomes a part of the filter");
}

fn durations(
    ui: &mut Ui,
    row: Option<&NameProfile>,
    inquiry: &mut Inquiry<Option<LabelId>, Histogram>,
    chosen: &mut Chosen,
    shared: &mut Shared,
) {
    let (look, name) = (shared.viewer.look, row.map(|row| row.name.clone()));
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            row.into_iter().for_each(|row| longest_call_button(ui, &row.calls, shared));
            let title = row.map_or("Durations of all calls".to_owned(), |row| text::short_name(&row.name));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(RichText::new(title).font(medium(12.5))).truncate())
            });
        });
    });
    let label = row.map(|row| row.label);
    let work = move |scope: &Scope, progress: &Progress| calls::histogram(scope, label, progress);
    if shared.answer(ui, inquiry, label, work).is_none() {
        return;
    }
    let Some(((_, answered), Ok(known))) = inquiry.latest() else { return };
    // That of another name stands in grey until this one's is there.
    let colour = match row {
        _ if *answered != label => look.theme().line.0,
        Some(row) => look.colour_of(&row.name),
        None => look.theme().plot.0,
    };
    if let Some(brushed) = histogram::show(ui, known, chosen.durations.as_ref(), colour, look.theme()) {
        chosen.choose(name, brushed, shared);
    }
}
