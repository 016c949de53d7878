//! The details while nothing is selected.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::Ui;
use tracescape_analysis::analyses::profile::ProfileAnalysis;
use tracescape_analysis::calls::Calls;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::summary::NameTotal;
use tracescape_core::text;

use super::{MAX_NAMES, clipped, explanation};
use crate::actions::{Action, Asked};
use crate::context::Run;
use crate::insights::{Inquiry, MAX_SLICES, inquire, is_followed};
use crate::widgets::calls::in_words;
use crate::widgets::rows::{fact, heading, is_clicked, named_row, section, warn};
use crate::widgets::views::list;

pub(super) fn show(ui: &mut Ui, run: Run, top: &mut TopNames, asked: &mut Asked) {
    let summary = &run.document.overview.summary;
    heading(ui, None, &run.document.origin.title());
    if run.document.is_preview {
        warn(ui, "Still loading: these figures are of a part.");
    }
    super::summary::show(ui, run, asked);
    if summary.slices > 0 || summary.samples == 0 {
        explanation::findings(ui, run, asked);
    }
    if run.document.trace.has_timeline() {
        fact(ui, "Duration", text::time(run.document.trace.run_length()));
    }
    let counts = [
        ("Slices", summary.slices),
        ("Unfinished", summary.unfinished),
        ("Instants", summary.instants),
        ("Flows", summary.flows),
        ("Samples", summary.samples),
        ("Counter values", summary.counter_samples),
        ("Tracks", summary.tracks.len() as u64),
    ];
    for (key, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
        fact(ui, key, text::count(count));
    }
    ui.add_space(4.0);
    ui.weak("Click a slice or a cell to see it here.");

    explanation::analyses(ui, run, asked);
    if let Some(catalogue) = run.insights.catalogue.answer().filter(|catalogue| !catalogue.offers.is_empty())
    {
        section(ui, "Views");
        ui.scope(|ui| list::show(ui, catalogue, None, asked));
    }
    if !summary.left_out.is_empty() {
        section(ui, "Not shown");
    }
    for (kind, &count) in summary.left_out.iter().take(MAX_NAMES) {
        fact(ui, &text::count(count), clipped(kind));
    }
    if !summary.warnings.is_empty() {
        section(ui, "Warnings");
    }
    for warning in &summary.warnings {
        warn(ui, &clipped(warning));
    }
    most_time(ui, run, top, asked);
}

/// Each with its calls, and whether a GPU ran them. No filter narrows them.
pub(super) type TopNames = Inquiry<(), Vec<(String, Calls, bool)>>;

/// As the statistics have it. A trace too large to go through unasked has only its ready sums.
fn most_time(ui: &mut Ui, run: Run, top: &mut TopNames, asked: &mut Asked) {
    let overview = &run.document.overview;
    let is_unsteady = run.document.is_preview || is_followed(run.document, run.view);
    let (title, names) = if overview.summary.slices > MAX_SLICES || is_unsteady {
        let calls = |top: &NameTotal| Calls { count: top.count, total_ns: top.total_ns, ..Calls::default() };
        let names = overview.top.iter().take(MAX_NAMES).map(|top| (top.name.clone(), calls(top), false));
        ("Most time, recursion included", names.collect())
    } else {
        let scope = Scope::new(run.view.trace(), run.view.layout().tracks.clone(), Arc::default());
        inquire(top, run.subject(scope), (), |subject, progress| {
            let profile = subject.answer(&ProfileAnalysis, progress)?;
            let mut names = Vec::from_iter(
                profile
                    .names
                    .iter()
                    .filter(|own| profile.unit().choose(own.calls.count > 0, own.calls.self_samples > 0)),
            );
            // Every sample has `main` on its stack.
            names.sort_by_key(|own| Reverse(profile.unit().choose(0, own.calls.self_samples)));
            Ok(names.iter().take(MAX_NAMES).map(|own| (own.name.clone(), own.calls, own.is_gpu)).collect())
        });
        let names = top.answer().cloned().unwrap_or_default();
        (names.first().map_or("", |own| own.1.unit().choose("Most time", "Most samples, innermost")), names)
    };
    if !names.is_empty() {
        section(ui, title);
    }
    for (name, calls, is_gpu) in &names {
        // A kernel may have the name of its submission.
        let has_twin = names.iter().any(|other| other.0 == *name && other.2 != *is_gpu);
        let side = if has_twin { ["host, ", "GPU, "][usize::from(*is_gpu)] } else { "" };
        let row = named_row(
            ui,
            run.view.look().colour_of(name),
            name,
            format!(
                "{side}{}",
                calls.unit().value(calls.unit().choose(calls.total_ns, calls.self_samples)).text()
            ),
        );
        if is_clicked(
            row,
            format!(
                "{}. Click to mark them.",
                calls.unit().choose(
                    text::counted(calls.count, "slice"),
                    format!("On the stack of {}", in_words(calls))
                )
            ),
        ) {
            asked.push(Action::toggle_spotlight(run.view, Query::exactly("name", name)));
        }
    }
}
