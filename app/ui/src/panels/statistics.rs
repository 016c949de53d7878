//! The table of names, beside the histogram of their durations.

use std::collections::BTreeMap;
use std::sync::Arc;

use egui::{Align, ComboBox, Key, Label, Layout, RichText, Ui};
use rustc_hash::FxHashMap;
use tracescape_analysis::analyses::profile::ProfileAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::calls;
use tracescape_analysis::calls::{Histogram, NameProfile, Profile, Unit, sheets};
use tracescape_analysis::filter::Query;
use tracescape_analysis::sheet::Sheet;
use tracescape_core::{Error, LabelId, Progress, Trace, text};
use tracescape_scene::fonts::medium;
use tracescape_scene::view::ViewAction;

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::growing::Growing;
use crate::insights::Inquiry;
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::{Chosen, RowKey, longest_call_button, say_empty, split};
use crate::widgets::histogram;
use crate::widgets::rows::{choose, rest_of_row};
use crate::widgets::table::Table;

const MAX_CATEGORIES: usize = 60;

struct Statistics {
    profile: Arc<Profile>,
    sheet: Arc<Sheet>,
    rows: FxHashMap<RowKey, usize>,
    calls: u64,
    categories: Vec<String>,
}

impl Statistics {
    fn of(subject: &Subject, progress: &Progress) -> Result<Self, Error> {
        let (profile, scope) = (subject.answer(&ProfileAnalysis, progress)?, &subject.scope);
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
    for (label, count) in trace.labels().zip(tracescape_core::totals::label_counts(trace)) {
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

pub struct StatisticsPanel {
    statistics: Growing<Statistics>,
    histogram: Inquiry<Option<LabelId>, Histogram>,
    table: Table,
    chosen: Chosen,
}

impl Default for StatisticsPanel {
    fn default() -> Self {
        let (statistics, histogram, chosen) = Default::default();
        Self { statistics, histogram, table: Table::sorted_by(sheets::TOTAL_COLUMN), chosen }
    }
}

impl Panel for StatisticsPanel {
    fn about() -> About {
        About::new(Tab::STATISTICS, "Statistics", Place::Workbench(Opens::Always)).with_key(ctrl(Key::Num1))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        self.chosen.follow(cx);
        let Some(known) = cx.growing_answer(ui, &mut self.statistics, Statistics::of) else { return };
        let (names, has_timeline) =
            (&known.profile.names, cx.scope.trace.has_timeline() && known.profile.unit() == Unit::Time);
        let selected = self.chosen.row_among(&known.rows);
        let side_width = (ui.available_width() * 0.3).clamp(240.0, 520.0);
        let mut parts = (has_timeline && !names.is_empty()).then(|| split(ui, 600.0, side_width, 130.0));
        let main = parts.as_mut().map_or(ui, |[main, _]| main);

        main.horizontal(|ui| {
            category_menu(ui, &known.categories, cx);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.table.buttons(ui, &known.sheet, "profile.csv", cx);
                let calls = known
                    .profile
                    .unit()
                    .choose(text::counted(known.calls, "call"), Unit::Samples.text(known.profile.samples));
                let names = text::counted(names.len() as u64, "name");
                rest_of_row(ui, Label::new(RichText::new(format!("{names}, {calls}")).weak()));
            });
        });
        if names.is_empty() {
            return say_empty(main);
        }
        let hint =
            if has_timeline { "Click to mark its calls, double-click to go to the longest." } else { "" };
        if let Some((row, goes)) = self.table.show(main, &known.sheet, selected, hint, cx) {
            let (row, term) = (&names[row], Query::exactly("name", &names[row].name));
            self.chosen.choose_row((row.name.clone(), row.is_gpu), term, !goes, cx);
            cx.asked.extend(row.calls.example().filter(|_| goes).map(Action::go_to));
        }
        if let Some([_, side]) = &mut parts {
            durations(side, selected.map(|row| &names[row]), &mut self.histogram, &mut self.chosen, cx);
        }
    }
}

/// It writes its term into the find box, so every panel and the scene follow.
fn category_menu(ui: &mut Ui, categories: &[String], cx: &mut Context) {
    let search = format!(" {} ", cx.view.search.text);
    let term = |category: &str| format!(" {} ", Query::exactly("cat", category));
    let current = categories.iter().find(|category| search.contains(&term(category)));
    if categories.len() < 2 && current.is_none() {
        return;
    }
    let title = |category: Option<&String>| {
        category.map_or("All categories".to_owned(), |name| text::short_name(name))
    };
    let menu = ComboBox::from_id_salt("category").width(124.0).height(400.0).truncate();
    let tooltip = "Keep to one category, such as kernels. It becomes a part of the filter";
    let choices = [None].into_iter().chain(categories.iter().map(Some));
    let shown = ui.allocate_ui([124.0, 20.0].into(), |ui| choose(ui, menu, tooltip, current, choices, title));
    let Some(category) = shown.inner else { return };
    let rest = current.map_or(search.clone(), |current| search.replacen(&term(current), " ", 1));
    let search = rest.trim().to_owned() + &category.map(|new| term(new)).unwrap_or_default();
    cx.asked.push(Action::View(ViewAction::Search(search.trim().to_owned())));
}

fn durations(
    ui: &mut Ui,
    row: Option<&NameProfile>,
    inquiry: &mut Inquiry<Option<LabelId>, Histogram>,
    chosen: &mut Chosen,
    cx: &mut Context,
) {
    let (look, name) = (cx.view.look(), row.map(|row| row.name.clone()));
    ui.horizontal(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            row.into_iter().for_each(|row| longest_call_button(ui, &row.calls, cx));
            let title = row.map_or("Durations of all calls".to_owned(), |row| text::short_name(&row.name));
            rest_of_row(ui, Label::new(RichText::new(title).font(medium(12.5))));
        });
    });
    let label = row.map(|row| row.label);
    let work =
        move |subject: &Subject, progress: &Progress| calls::histogram(&subject.scope, label, progress);
    if cx.answer(ui, inquiry, label, work).is_none() {
        return;
    }
    let Some(((_, answered), known)) = inquiry.latest() else { return };
    // That of another name stands in grey until this one's is there.
    let colour = match row {
        _ if *answered != label => look.theme().line.0,
        Some(row) => look.colour_of(&row.name),
        None => look.theme().plot.0,
    };
    if let Some(brushed) = histogram::show(ui, known, chosen.durations.as_ref(), colour, look.theme()) {
        chosen.choose(name, brushed, cx);
    }
}
