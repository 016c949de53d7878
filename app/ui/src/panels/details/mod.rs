//! The side panel: the selection in full, or else the trace as a whole.

mod explanation;
mod lifelines;
mod origins;
mod snapshot;
mod stack;
mod summary;
mod whole_trace;

use std::path::Path;

use egui::{Button, Key, RichText, ScrollArea, Ui};
use tracescape_analysis::communication::message_bytes;
use tracescape_analysis::filter::RoleRule;
use tracescape_common::sources::{Places, Quoter};
use tracescape_core::vocabulary::training::shapes;
use tracescape_core::{Flow, FlowEnd, Layer, Role, SliceId, text};
use tracescape_scene::document::Edition;
use tracescape_scene::selection::{Selection, around};
use tracescape_scene::view::ViewRef;

use crate::actions::{Action, Asked, LogicalAction, Pane, Tab};
use crate::commands::key;
use crate::context::{Context, Run};
use crate::logical_time::LogicalTime;
use crate::panel::{About, Panel, Place};
use crate::widgets::describe::{self, RangeCount, path};
use crate::widgets::rows::{and_more, command_button, fact_with, heading, is_clicked, section};
use stack::{slice_row, stack};

const MAX_NAMES: usize = 40;
const MAX_ARGUMENTS: usize = 300;
const LONGEST_VALUE: usize = 4_000;

#[derive(Default)]
pub struct DetailsPanel {
    first: Details,
    /// With the edition of the run that they are of.
    second: (Edition, Details),
}

#[derive(Default)]
struct Details {
    count: RangeCount,
    snapshot: snapshot::SnapshotView,
    quoter: Quoter,
    launcher: origins::Launcher,
    top: whole_trace::TopNames,
}

impl Panel for DetailsPanel {
    fn about() -> About {
        About { margin: egui::Margin::symmetric(12, 8), ..About::new(Tab::DETAILS, "Details", Place::Side) }
            .with_key(key(Key::T))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let second = cx.state.run(Pane::Second);
        if let Some(run) = second.filter(|run| cx.state.link.second_leads && run.view.selection().is_some()) {
            if self.second.0 != run.document.edition {
                self.second = (run.document.edition, Details::default());
            }
            let mut asked = Asked::new();
            ui.weak("In the second run");
            self.second.1.show(ui, run, None, &mut asked);
            return cx.asked.extend(asked.into_iter().map(|action| action.within(Pane::Second)));
        }
        let of_second = second.into_iter().flat_map(|run| run.document.trace.warnings());
        for warning in of_second.take(3).filter(|_| cx.view.selection().is_none()) {
            let words = RichText::new(text::printable(&format!("Second run: {warning}")));
            ui.add(egui::Label::new(words.color(ui.visuals().warn_fg_color)).truncate());
        }
        event(ui, cx.view, cx.state.logical, cx.asked);
        self.first.show(ui, cx.run, cx.sources, cx.asked);
    }
}

impl Details {
    fn show(&mut self, ui: &mut Ui, run: Run, folder: Option<&Path>, asked: &mut Asked) {
        let view = run.view;
        ui.spacing_mut().scroll.floating_allocated_width = 8.0;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            let Some(selection) = view.selection() else {
                return whole_trace::show(ui, run, &mut self.top, asked);
            };
            describe::summary(ui, run, &mut self.count, selection, MAX_NAMES);
            let &Selection::Slice(id) = selection else { return };
            origins::inputs(ui, &shapes(&view.trace().arguments(&view.trace().slice(id))));
            role_menu(ui, view, id, asked);
            self.snapshot.show(ui, view, id, folder, asked);
            explanation::ranks_of_call(ui, run, id, asked);
            view.marking.chain.iter().for_each(|chain| origins::chain(ui, view, chain, asked));
            let has_launch = self.launcher.show(ui, run, id, asked);
            flows(ui, view, id, has_launch, asked);
            callers(ui, view, id, asked);
            lifelines::of_step(ui, run, id, asked);
            let places = Places { folder, traces: run.document.origin.files() };
            arguments(ui, view, id, &mut self.quoter, &places);
        });
    }
}

/// Above the details of a selection that is an event.
fn event(ui: &mut Ui, view: ViewRef, logical: &LogicalTime, asked: &mut Asked) {
    let Some((lateness, event)) = logical.lateness.as_ref().zip(logical.selected) else { return };
    let name = text::short_name(lateness.name_of(view.trace(), event));
    heading(ui, None, &format!("{name} on {}", lateness.timeline_name(event)));
    ui.spacing_mut().item_spacing.y = 3.0;
    describe::event_facts(ui, &lateness.structure.events[event]);
    let button = Button::new("Where did the delay begin?");
    command_button(ui, button, Action::Logical(LogicalAction::ToOrigin), asked);
    ui.separator();
}

fn clipped(value: &str) -> String {
    let Some((cut, _)) = value.char_indices().nth(LONGEST_VALUE) else { return text::printable(value) };
    format!("{}… ({} in all)", text::printable(&value[..cut]), text::counted(value.len() as u64, "byte"))
}

fn role_menu(ui: &mut Ui, view: ViewRef, id: SliceId, asked: &mut Asked) {
    let (trace, label) = (view.trace(), view.trace().slice(id).label);
    if id.layer == Layer::Instants || trace.role(label) == Role::Sample {
        return;
    }
    ui.add_space(3.0);
    let menu = ui.menu_button(RichText::new("Correct its role…").small(), |ui| {
        for role in Role::ALL.into_iter().filter(|&role| role != Role::Sample) {
            let is_own = role == trace.role(label);
            if ui.selectable_label(is_own, role.name()).on_hover_text(meaning(role)).clicked() && !is_own {
                let rule = RoleRule::text_for(trace.name(label), trace.category(label), role);
                asked.push(Action::AddRoleRule(rule));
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

/// If it `has_launch`, that is shown already.
fn flows(ui: &mut Ui, view: ViewRef, id: SliceId, has_launch: bool, asked: &mut Asked) {
    let trace = view.trace();
    let time = Selection::Slice(id).time(trace);
    let is_inside = |end: FlowEnd| end.slice.track == id.track && (time.start..=time.end).contains(&end.time);
    let is_leaving = |flow: &Flow| flow.to.slice != id && is_inside(flow.from);
    for (title, leaves) in [("Comes from", false), ("Leads to", true)] {
        let flows: Vec<_> = view.selected.flows.iter().filter(|flow| is_leaving(flow) == leaves).collect();
        if has_launch && !leaves && flows.len() == 1 {
            continue;
        }
        if !flows.is_empty() {
            section(ui, title);
        }
        for (nth, flow) in flows.iter().enumerate().take(MAX_NAMES) {
            let other = if leaves { flow.to.slice } else { flow.from.slice };
            let delay = text::time(flow.to.time - flow.from.time);
            let row =
                slice_row(ui, view, other, format!("{delay} {}", if leaves { "later" } else { "earlier" }));
            if is_clicked(row, format!("On {}. Click to go there.", path(trace, other.track))) {
                asked.push(Action::go_to(other));
            }
            if let Some(bytes) = message_bytes(trace, flow.label) {
                let peer = trace.devices()[trace.track(other.track).device()].name();
                let words =
                    format!("{} {} {peer}", text::bytes(bytes as f64), if leaves { "to" } else { "from" });
                ui.indent(("message", leaves, nth), |ui| ui.weak(text::printable(&words)));
            } else if !leaves && flows.len() == 1 {
                ui.indent("launchers", |ui| stack(ui, view, &around(trace, other), asked));
            }
        }
        and_more(ui, flows.len(), MAX_NAMES);
    }
    if view.selected.hides_flows {
        ui.add_space(6.0);
        ui.weak("The slices inside this one have many flows. Select one of them to see its own.");
    }
}

fn callers(ui: &mut Ui, view: ViewRef, id: SliceId, asked: &mut Asked) {
    let callers = around(view.trace(), id);
    if !callers.is_empty() {
        section(ui, "Inside");
        stack(ui, view, &callers, asked);
    }
}

fn arguments(ui: &mut Ui, view: ViewRef, id: SliceId, quoter: &mut Quoter, places: &Places) {
    let slice = view.trace().slice(id);
    let (mut arguments, name) = (view.trace().arguments(&slice), view.trace().name(slice.label));
    // The heat map shows them.
    arguments.retain(|(key, _)| key != "snapshot.cells");
    let argument = |key: &str| arguments.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str());
    let hash = argument("sha256").unwrap_or_default();
    let source_line =
        |(file, line): (&str, &str)| quoter.quote(view.trace(), (file, hash), line.parse().ok()?, places);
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
    and_more(ui, arguments.len(), MAX_ARGUMENTS);
    if !name.is_empty() && text::short_name(name) != name {
        section(ui, "Full name");
        ui.label(RichText::new(clipped(name)).small());
    }
}
