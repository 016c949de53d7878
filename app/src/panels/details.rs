//! The side panel: the selection in full, or else the trace as a whole.

use std::path::Path;

use crate::scene::diagnosis::MAX_SLICES;
use bevy_egui::egui::{CursorIcon, Response, RichText, ScrollArea, Sense, Ui};
use tracescape_trace::workbench::communication::message_bytes;
use tracescape_trace::workbench::{Query, RoleRule, Scope, calls};
use tracescape_trace::{Flow, FlowEnd, Layer, Nanos, Progress, Role, SliceId};

use super::describe::{colour, fact, fact_with, heading, named_row, path};
use super::{Asked, describe, explanation, inquire, lifelines};
use crate::actions::Action;
use crate::scene::Viewer;
use crate::scene::selection::{Selection, around};
use crate::sources::Places;
use crate::text;
use crate::theme::medium;
use crate::window::viewing::Open;

const MAX_NAMES: usize = 40;
const MAX_ARGUMENTS: usize = 300;
const LONGEST_VALUE: usize = 4_000;

pub(super) fn show(ui: &mut Ui, open: &mut Open, folder: Option<&Path>, asked: &mut Asked) {
    ui.spacing_mut().scroll.floating_allocated_width = 8.0;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 3.0;
        match open.viewer.selection().cloned() {
            None => whole_trace(ui, open, asked),
            Some(selection) => {
                describe::summary(ui, open, &selection, MAX_NAMES);
                if let Selection::Slice(id) = selection {
                    role_menu(ui, &open.viewer, id, asked);
                    open.panels.snapshot.show(ui, &open.viewer, id, folder, asked);
                    flows(ui, &open.viewer, id, asked);
                    callers(ui, &open.viewer, id, asked);
                    lifelines::of_step(ui, open, id, asked);
                    let places = Places { folder, traces: open.document.origin.files() };
                    arguments(ui, &open.viewer, id, |file, hash, line| {
                        open.panels.source.quote(&open.viewer.trace, (file, hash), line, &places)
                    });
                }
            }
        }
    });
}

pub(super) fn section(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title).font(medium(12.5)));
    ui.separator();
}

pub(super) fn is_clicked(row: Response, tooltip: String) -> bool {
    row.interact(Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand).on_hover_text(tooltip).clicked()
}

fn clipped(value: &str) -> String {
    match value.char_indices().nth(LONGEST_VALUE) {
        Some((cut, _)) => format!(
            "{}… ({} in all)",
            text::printable(&value[..cut]),
            text::counted(value.len() as u64, "byte")
        ),
        None => text::printable(value),
    }
}

fn role_menu(ui: &mut Ui, viewer: &Viewer, id: SliceId, asked: &mut Asked) {
    let (trace, label) = (&viewer.trace, viewer.trace.slice(id).label);
    if id.layer == Layer::Instants {
        return;
    }
    ui.add_space(3.0);
    let menu = ui.menu_button(RichText::new("Correct its role…").small(), |ui| {
        for role in Role::ALL {
            let is_own = role == trace.role(label);
            if ui.selectable_label(is_own, role.name()).on_hover_text(meaning(role)).clicked() && !is_own {
                asked.push(Action::AddRoleRule(RoleRule::text_for(
                    trace.name(label),
                    trace.category(label),
                    role,
                )));
            }
        }
    });
    menu.response.on_hover_text("For all slices of this name and category. The rule is kept in the settings");
}

fn meaning(role: Role) -> &'static str {
    match role {
        Role::Launch => "Busy, handing work to a GPU",
        Role::Communication => "Communicating with other ranks",
        Role::Transfer => "Communicating: a copy between host and GPU",
        Role::Wait => "Idle",
        Role::Annotation => "Only names a stretch of time",
        Role::Echo => "Time that other slices already hold. It counts nowhere",
        Role::Scaffolding => "The tracer's own. It counts nowhere",
        _ => "Busy",
    }
}

fn flows(ui: &mut Ui, viewer: &Viewer, id: SliceId, asked: &mut Asked) {
    let trace = &viewer.trace;
    let time = Selection::Slice(id).time(trace);
    let is_inside = |end: FlowEnd| end.slice.track == id.track && (time.start..=time.end).contains(&end.time);
    let is_leaving = |flow: &Flow| flow.to.slice != id && is_inside(flow.from);
    for (title, leaves) in [("Comes from", false), ("Leads to", true)] {
        let flows: Vec<_> = viewer.flows().iter().filter(|flow| is_leaving(flow) == leaves).collect();
        if !flows.is_empty() {
            section(ui, title);
        }
        for (nth, flow) in flows.iter().enumerate().take(MAX_NAMES) {
            let other = if leaves { flow.to.slice } else { flow.from.slice };
            let (label, delay) =
                (trace.slice(other).label, text::duration((flow.to.time - flow.from.time) as f64));
            let row = named_row(
                ui,
                colour(viewer, label),
                trace.name(label),
                format!("{delay} {}", if leaves { "later" } else { "earlier" }),
            );
            if is_clicked(row, format!("On {}. Click to go there.", path(trace, other.track))) {
                asked.push(Action::go_to(other));
            }
            if let Some(bytes) = message_bytes(trace, flow.label) {
                let peer = trace.devices()[trace.track(other.track).device()].name();
                let words =
                    format!("{} {} {peer}", text::bytes(bytes as f64), if leaves { "to" } else { "from" });
                ui.indent(("message", leaves, nth), |ui| ui.weak(text::printable(&words)));
            } else if !leaves && flows.len() == 1 {
                ui.indent("launchers", |ui| stack(ui, viewer, &around(trace, other), asked));
            }
        }
        if flows.len() > MAX_NAMES {
            ui.weak(format!("and {} more", flows.len() - MAX_NAMES));
        }
    }
    if viewer.hides_flows {
        ui.add_space(6.0);
        ui.weak("The slices inside this one have many flows. Select one of them to see its own.");
    }
}

fn callers(ui: &mut Ui, viewer: &Viewer, id: SliceId, asked: &mut Asked) {
    let callers = around(&viewer.trace, id);
    if !callers.is_empty() {
        section(ui, "Inside");
        stack(ui, viewer, &callers, asked);
    }
}

fn stack(ui: &mut Ui, viewer: &Viewer, callers: &[SliceId], asked: &mut Asked) {
    for &caller in callers {
        let slice = viewer.trace.slice(caller);
        let row = named_row(
            ui,
            colour(viewer, slice.label),
            viewer.trace.name(slice.label),
            text::duration(slice.duration() as f64),
        );
        asked.extend(
            is_clicked(row, "It is within this call. Click to go there.".to_owned())
                .then(|| Action::go_to(caller)),
        );
    }
}

/// `quote` gives a line of the file with that name and hash.
fn arguments(
    ui: &mut Ui,
    viewer: &Viewer,
    id: SliceId,
    quote: impl FnOnce(&str, &str, usize) -> Option<String>,
) {
    let slice = viewer.trace.slice(id);
    let (arguments, name) = (viewer.trace.arguments(&slice), viewer.trace.name(slice.label));
    let argument = |key: &str| arguments.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str());
    let source_line =
        |(file, line): (&str, &str)| quote(file, argument("sha256").unwrap_or_default(), line.parse().ok()?);
    if let Some(line) = argument("file").zip(argument("line")).and_then(source_line) {
        section(ui, "Source");
        ui.label(RichText::new(clipped(line.trim())).monospace().size(11.0));
    }
    if !arguments.is_empty() {
        section(ui, "Arguments");
    }
    let key_width = ui.available_width() * 0.45;
    for (key, value) in arguments.iter().take(MAX_ARGUMENTS) {
        fact_with(ui, key_width, &clipped(key), clipped(value));
    }
    if arguments.len() > MAX_ARGUMENTS {
        ui.weak(format!("and {} more", arguments.len() - MAX_ARGUMENTS));
    }
    if !name.is_empty() && text::short_name(name) != name {
        section(ui, "Full name");
        ui.label(RichText::new(clipped(name)).small());
    }
}

fn whole_trace(ui: &mut Ui, open: &mut Open, asked: &mut Asked) {
    let summary = &open.document.overview.summary;
    heading(ui, None, &open.document.origin.name());
    if open.document.is_preview {
        ui.colored_label(ui.visuals().warn_fg_color, "Still loading: these figures are of a part.");
    }
    explanation::findings(ui, open, asked);
    fact(ui, "Duration", text::time(open.document.trace.run_length()));
    let counts = [
        ("Slices", summary.slices),
        ("Unfinished", summary.unfinished),
        ("Instants", summary.instants),
        ("Flows", summary.flows),
        ("Samples", summary.counter_samples),
        ("Tracks", summary.tracks.len() as u64),
    ];
    counts
        .into_iter()
        .filter(|&(_, count)| count > 0)
        .for_each(|(key, count)| fact(ui, key, text::count(count)));
    ui.add_space(4.0);
    ui.weak("Click a slice or a cell to see it here.");

    explanation::analyses(ui, open, asked);
    super::views::in_details(ui, open, asked);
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
        ui.colored_label(ui.visuals().warn_fg_color, clipped(warning));
    }
    most_time(ui, open, asked);
}

/// A name, its calls and their time.
pub(super) type TopName = (String, u64, u128);

/// As the statistics have it. A trace too large to go through unasked has only its ready sums.
fn most_time(ui: &mut Ui, open: &mut Open, asked: &mut Asked) {
    let summary = &open.document.overview.summary;
    let (title, names) = if summary.slices > MAX_SLICES || open.document.is_preview || open.is_followed() {
        let names = open
            .document
            .overview
            .top
            .iter()
            .take(MAX_NAMES)
            .map(|top| (top.name.clone(), top.count, top.total_ns));
        ("Most time, recursion included", names.collect())
    } else {
        let scope = Scope {
            matcher: open.panels.everything.clone(),
            tracks: open.viewer.shown_tracks(),
            ..open.viewer.scope()
        };
        let top = |scope: &Scope, progress: &Progress| {
            let names = calls::profile(scope, progress)?.names.into_iter().take(MAX_NAMES);
            Ok(names.map(|own| (own.name, own.calls.count, own.calls.total_ns)).collect())
        };
        open.is_waiting |= !inquire(&mut open.panels.top, (scope.within(0..Nanos::MAX), ()), top);
        ("Most time", open.panels.top.latest().and_then(|(_, names)| names.clone().ok()).unwrap_or_default())
    };
    if !names.is_empty() {
        section(ui, title);
    }
    for (name, count, total_ns) in names {
        let row = named_row(ui, open.viewer.look.colour_of(&name), &name, text::duration(total_ns as f64));
        if is_clicked(row, format!("{}. Click to mark them.", text::counted(count, "slice"))) {
            asked.push(Action::toggle_spotlight(&open.viewer, Query::exactly("name", &name)));
        }
    }
}
