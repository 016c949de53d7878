//! A slice, a cell or a range in words, for the tooltip and the details alike.

use std::sync::Arc;

use egui::{Color32, RichText, Ui};
use tracescape_analysis::logical::staging::{STEP, Staging};
use tracescape_analysis::range_summary::RangeSummary;
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_core::Role;
use tracescape_core::{LabelId, Layer, Nanos, SliceId, Trace, TrackId, text};
use tracescape_scene::document::Edition;
use tracescape_scene::picking::Target;
use tracescape_scene::selection::{Cell, Selection};
use tracescape_scene::view::ViewRef;

use super::rows::{and_more, fact, heading, named_row};
use crate::context::Run;

/// Counts what a cell or a range holds.
#[derive(Default)]
pub struct RangeCount(Memo<(RangeQuestion, Nanos), RangeSummary>);

/// With the tracks that are shown, and the filter that hides.
type RangeQuestion = (Edition, Selection, Arc<[TrackId]>, Option<String>);

#[derive(Clone, Copy)]
enum Uncounted {
    /// From 0 to 1.
    Counting(f32),
    Unreadable,
}

impl RangeCount {
    fn of(
        &mut self,
        Run { view, document, .. }: Run,
        selection: &Selection,
    ) -> Result<&RangeSummary, Uncounted> {
        let (trace, tracks, kept) =
            (view.trace().clone(), view.layout().tracks.clone(), view.search.hiding());
        let filter = kept.as_ref().map(|_| view.search.in_force.clone());
        let asked = (document.edition, selection.clone(), tracks.clone(), filter);
        // A growing trace's earlier state will do, or a long count would never be shown.
        let (is_alike, selection) =
            (|(other, _): &(RangeQuestion, Nanos)| *other == asked, selection.clone());
        self.0.cancel_unless(is_alike);
        self.0.ask(&(asked.clone(), trace.duration()), MOMENT, move |progress| {
            Ok(selection.summary(&trace, (&tracks, &kept.unwrap_or_default()), progress)?)
        });
        match self.0.question().is_some_and(is_alike) {
            true => self.0.answer().ok_or(Uncounted::Unreadable),
            false => Err(Uncounted::Counting(self.0.progress())),
        }
    }
}

/// `staging` is set in logical time.
pub fn briefly(ui: &mut Ui, run: Run, staging: Option<&Staging>, count: &mut RangeCount, target: &Target) {
    ui.spacing_mut().item_spacing.y = 2.0;
    match target {
        Target::Selectable(selection) if let Some(staging) = staging => match selection {
            Selection::Slice(id) => staged(ui, staging, run.view.trace(), *id),
            _ => drop(ui.weak("Several events. Double-click to zoom in")),
        },
        Target::Selectable(selection) => {
            summary(ui, run, count, selection, 4);
            distance(ui, run.view, selection);
            ui.add_space(3.0);
            ui.label(RichText::new("Click for details, double-click to zoom in").small().weak());
        }
        Target::Counter { index, time } => {
            let counter = &run.view.trace().counters()[*index];
            heading(ui, Some(run.view.theme().plot.0), &text::printable(counter.name()));
            let range = counter.range(time.clone());
            let value = match range {
                Some((low, high)) if low == high => low.to_string(),
                Some((low, high)) => format!("{low} to {high}"),
                None => "no sample yet".to_owned(),
            };
            fact(ui, "Value", value);
            if range.is_some_and(|(low, high)| low < high)
                && let Some(mean) = counter.mean(time.clone())
            {
                fact(ui, "Mean", text::number(mean));
            }
            fact(ui, "At", text::exact(time.start, time.end - time.start));
        }
    }
}

/// A cell or range lists up to `most_names` of what it holds.
pub fn summary(ui: &mut Ui, run: Run, count: &mut RangeCount, selection: &Selection, most_names: usize) {
    if let Selection::Slice(id) = selection {
        return slice(ui, run.view, *id);
    }
    let (trace, look) = (run.view.trace().clone(), run.view.look());
    let time = selection.time(&trace);
    let nanos = time.end.abs_diff(time.start) as f64;
    let (range_summary, length) = (count.of(run, selection), text::duration(nanos));
    let events = range_summary
        .map_or("Events".to_owned(), |range_summary| text::counted(range_summary.events, "event"));
    heading(ui, None, &format!("{events} in {length}"));
    fact(ui, "From", text::exact(time.start, 1));
    if let Selection::Cell(Cell { lane, .. }) = selection {
        let place = if lane.is_merged() {
            format!("{} and {} more", path(&trace, lane.tracks.get(0)), lane.tracks.len() - 1)
        } else {
            path(&trace, lane.tracks.get(0))
        };
        fact(ui, "Track", place + &depth(lane.layer));
        if let Ok(range_summary) = range_summary {
            fact(ui, "Filled", text::percent(range_summary.time() / nanos / lane.tracks.len() as f64));
            fact(ui, "Longest", text::duration(range_summary.longest as f64));
        }
    }
    ui.add_space(3.0);
    let names = match range_summary {
        Ok(range_summary) => &range_summary.names,
        Err(Uncounted::Unreadable) => {
            return drop(ui.weak("A part of the trace here can no longer be read."));
        }
        Err(Uncounted::Counting(share)) => {
            return drop(ui.weak(format!("Counting, {:.0}%", 100.0 * share)));
        }
    };
    for name in names.iter().take(most_names) {
        let figures = format!("{} ({})", text::duration(name.time), text::count(name.count));
        named_row(ui, look.colour_of(trace.name(name.label)), trace.name(name.label), figures);
    }
    and_more(ui, names.len(), most_names);
}

/// From the selected slice, which a click with Shift would measure.
fn distance(ui: &mut Ui, view: ViewRef, other: &Selection) {
    let Some(selected) = view.selection().filter(|&own| own != other && view.selected_slice().is_some())
    else {
        return;
    };
    let (from, to) = (selected.time(view.trace()), other.time(view.trace()));
    let gap = |nanos: i64, way: &str| {
        (nanos >= 0).then(|| format!("{} {way} the selection", text::duration(nanos as f64)))
    };
    if let Some(gap) = gap(to.start - from.end, "after").or(gap(from.start - to.end, "before")) {
        fact(ui, "Gap", gap);
    }
}

fn slice(ui: &mut Ui, view: ViewRef, id: SliceId) {
    let (trace, slice) = (view.trace(), view.trace().slice(id));
    heading(ui, Some(colour(view, slice.label)), &super::rows::short(ui.ctx(), trace.name(slice.label)));
    if trace.role(slice.label) == Role::Sample {
        let about = format!("for about {}. It may be several calls", text::time(slice.duration()));
        fact(
            ui,
            "Sampled",
            if id.layer == Layer::Instants { "as the innermost frame".to_owned() } else { about },
        );
    } else if id.layer != Layer::Instants {
        let length = text::exact(slice.duration(), 1);
        fact(ui, "Duration", if slice.unfinished { format!("unfinished after {length}") } else { length });
    }
    fact(ui, "Start", text::exact(slice.start, 1));
    fact(ui, "Track", path(trace, id.track) + &depth(id.layer));
    if !trace.category(slice.label).is_empty() {
        fact(ui, "Category", text::printable(trace.category(slice.label)));
    }
    if id.layer != Layer::Instants {
        fact(ui, "Role", trace.role(slice.label).to_string());
    }
    if id.layer != Layer::Instants && trace.track(id.track).row(id.layer).is_outlier(id.index) {
        fact(ui, "Outlier", "10× as long as its neighbours, or more".to_owned());
    }
}

pub fn colour(view: ViewRef, label: LabelId) -> Color32 {
    view.look().colour_of(view.trace().name(label))
}

pub fn path(trace: &Trace, track: TrackId) -> String {
    text::printable(&trace.path(track).join(" · "))
}

fn depth(layer: Layer) -> String {
    if let Layer::Depth(depth) = layer { format!(", depth {depth}") } else { ", instants".to_owned() }
}

/// The tooltip of a slice in logical time.
pub fn staged(ui: &mut Ui, staging: &Staging, staged: &Trace, id: SliceId) {
    let slice = staged.slice(id);
    heading(ui, None, &text::short_name(staged.name(slice.label)));
    let shown = staging.shown_at(id.track, (slice.start / STEP) as u32);
    if let Some(event) = staging.event_of(staged, id) {
        let timeline = &staging.structure.timelines[staging.structure.timeline_of(event)];
        fact(ui, "On", text::printable(&timeline.name));
        event_facts(ui, &staging.structure.events[event]);
    }
    let hint = match shown {
        Some((_, size @ 2..)) => {
            format!("It stands for {}. Double-click to split them", text::count(size as u64))
        }
        _ => "Click to select it, then Backspace for where its delay began".to_owned(),
    };
    ui.label(RichText::new(hint).small().weak());
}

pub fn event_facts(ui: &mut Ui, event: &tracescape_analysis::logical::Event) {
    fact(ui, "Step", text::count(event.step.into()));
    fact(ui, "Lasts", text::time(event.end - event.start));
    fact(ui, "Late by", text::time(event.lateness));
    fact(ui, "Made here", text::time(event.differential));
}
