//! A slice, a cell or a range in words, for the tooltip and the details alike.

use bevy_egui::egui::{Align, Color32, Label, Layout, RichText, Sense, Ui, vec2};
use tracescape_trace::{LabelId, Layer, SliceId, Trace, TrackId};

use crate::scene::Viewer;
use crate::scene::picking::Target;
use crate::scene::selection::{Cell, Selection};
use crate::text;
use crate::theme::medium;
use crate::window::viewing::{Open, Uncounted};

/// A longer name in a list loses its namespaces.
const LONGEST_QUALIFIED: usize = 30;
const KEY_WIDTH: f32 = 74.0;

pub(super) fn briefly(ui: &mut Ui, open: &mut Open, target: &Target) {
    ui.spacing_mut().item_spacing.y = 2.0;
    match target {
        Target::Selectable(selection) if let Some(staging) = &open.staging => match selection {
            Selection::Slice(id) => super::lateness::describe(ui, staging, &open.viewer.trace, *id),
            _ => drop(ui.weak("Several events. Double-click to zoom in")),
        },
        Target::Selectable(selection) => {
            summary(ui, open, selection, 4);
            distance(ui, &open.viewer, selection);
            ui.add_space(3.0);
            ui.label(RichText::new("Click for details, double-click to zoom in").small().weak());
        }
        Target::Counter { index, time } => {
            let counter = &open.viewer.trace.counters()[*index];
            heading(ui, Some(open.viewer.look.theme().plot.0), &text::printable(counter.name()));
            fact(
                ui,
                "Value",
                match counter.range(time.clone()) {
                    Some((low, high)) if low == high => low.to_string(),
                    Some((low, high)) => format!("{low} to {high}"),
                    None => "no sample yet".to_owned(),
                },
            );
            if let Some(mean) = counter
                .mean(time.clone())
                .filter(|_| counter.range(time.clone()).is_some_and(|(low, high)| low < high))
            {
                fact(ui, "Mean", text::number(mean));
            }
            fact(ui, "At", text::exact(time.start, time.end - time.start));
        }
    }
}

/// A cell or range lists up to `most_names` of what it holds.
pub(super) fn summary(ui: &mut Ui, open: &mut Open, selection: &Selection, most_names: usize) {
    if let Selection::Slice(id) = selection {
        return slice(ui, &open.viewer, *id);
    }
    let (trace, look) = (open.viewer.trace.clone(), open.viewer.look);
    let time = selection.time(&trace);
    let nanos = time.end.abs_diff(time.start) as f64;
    let (range_summary, length) = (open.range_summary(selection), text::duration(nanos));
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
    if names.len() > most_names {
        ui.weak(format!("and {} more", names.len() - most_names));
    }
}

/// From the selected slice, which a click with Shift would measure.
fn distance(ui: &mut Ui, viewer: &Viewer, other: &Selection) {
    let Some(selected) = viewer.selection().filter(|&own| own != other && viewer.selected_slice().is_some())
    else {
        return;
    };
    let (from, to) = (selected.time(&viewer.trace), other.time(&viewer.trace));
    let gap = |nanos: i64, way: &str| {
        (nanos >= 0).then(|| format!("{} {way} the selection", text::duration(nanos as f64)))
    };
    gap(to.start - from.end, "after")
        .or(gap(from.start - to.end, "before"))
        .into_iter()
        .for_each(|gap| fact(ui, "Gap", gap));
}

fn slice(ui: &mut Ui, viewer: &Viewer, id: SliceId) {
    let (trace, slice) = (&viewer.trace, viewer.trace.slice(id));
    heading(ui, Some(colour(viewer, slice.label)), &text::short_name(trace.name(slice.label)));
    if id.layer != Layer::Instants {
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

pub(super) fn colour(viewer: &Viewer, label: LabelId) -> Color32 {
    viewer.look.colour_of(viewer.trace.name(label))
}

pub(super) fn path(trace: &Trace, track: TrackId) -> String {
    text::printable(&trace.path(track).join(" · "))
}

fn depth(layer: Layer) -> String {
    if let Layer::Depth(depth) = layer { format!(", depth {depth}") } else { ", instants".to_owned() }
}

pub(super) fn swatch(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 16.0), Sense::hover());
    ui.painter().rect_filled(rect.shrink2(vec2(0.0, 3.0)), 2.0, colour);
}

pub(super) fn heading(ui: &mut Ui, colour: Option<Color32>, title: &str) {
    ui.horizontal_top(|ui| {
        colour.into_iter().for_each(|colour| swatch(ui, colour));
        ui.add(Label::new(RichText::new(title).font(medium(14.0))).wrap());
    });
    ui.add_space(2.0);
}

pub(super) fn fact(ui: &mut Ui, key: &str, value: String) {
    fact_with(ui, KEY_WIDTH, key, value);
}

pub(super) fn fact_with(ui: &mut Ui, key_width: f32, key: &str, value: String) {
    ui.spacing_mut().interact_size.y = 15.0;
    ui.horizontal_top(|ui| {
        ui.allocate_ui_with_layout(vec2(key_width, 15.0), Layout::top_down(Align::Min), |ui| {
            ui.set_width(key_width);
            ui.add(Label::new(RichText::new(key).weak()).wrap());
        });
        ui.add(Label::new(value).wrap());
    });
}

/// A swatch and a name, with figures on the right.
pub(super) fn named_row(
    ui: &mut Ui,
    colour: Color32,
    name: &str,
    figures: String,
) -> bevy_egui::egui::Response {
    let name = text::short_name(name);
    let name = text::unqualified(&name)
        .filter(|_| name.len() > LONGEST_QUALIFIED)
        .map_or(name.clone(), |rest| format!("…{rest}"));
    let row = ui.horizontal(|ui| {
        swatch(ui, colour);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(figures).weak()).selectable(false));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(name).selectable(false).truncate())
            });
        });
    });
    row.response
}
