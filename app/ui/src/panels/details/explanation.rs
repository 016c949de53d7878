//! A trace's findings, and a skeleton trace's analyses, in the side panel. Each row leads to an example.

use egui::{Button, CollapsingHeader, RichText, Ui};
use tracescape_analysis::dataflow::Findings;
use tracescape_common::theme::Look;
use tracescape_core::SliceId;
use tracescape_core::text::{self, time};
use tracescape_scene::fonts::medium;
use tracescape_scene::marks::Marked;

use super::lifelines;
use crate::actions::{Action, Asked, Tab};
use crate::context::Run;
use crate::explanation::{Explanation, MAX_CALLS};
use crate::insights::is_followed;
use crate::panel::Panel;
use crate::panels::findings::FindingsPanel;
use crate::widgets::cards::{bar_row, card};
use crate::widgets::rows::{and_more, command_button, fact, is_clicked, named_row, section, warn};

const MAX_CARDS: usize = 3;
const MAX_ROWS: usize = 12;

/// The most costly few, of the whole trace.
pub(super) fn findings(ui: &mut Ui, run: Run, asked: &mut Asked) {
    if run.document.is_preview {
        return;
    }
    section(ui, "Findings");
    let (calls, mut more) = (run.document.overview.calls, "Show with the critical path".to_owned());
    match run.insights.findings.outcome() {
        Some(Err(error)) => warn(ui, error),
        Some(Ok(Findings { findings, note })) => {
            if let Some(note) = note {
                warn(ui, note);
            } else if findings.is_empty() {
                ui.weak("Nothing stands out.");
            }
            findings.iter().take(MAX_CARDS).for_each(|finding| card(ui, finding, false, run, asked));
            if !findings.is_empty() {
                more = "Evidence, and what to try".to_owned();
            }
        }
        None if is_followed(run.document, run.view) => {
            drop(ui.weak("They come when the recording ends, or Follow is off (L)."))
        }

        None => drop(ui.weak("Looking…")),
    }
    match run.insights.explanation.outcome() {
        Some(Ok(known)) => known.dataflow.warnings().iter().for_each(|warning| warn(ui, warning)),
        Some(Err(error)) => warn(ui, error),
        None if calls > MAX_CALLS => {
            let most = text::counted(MAX_CALLS, "call");
            ui.weak(format!("For the dataflow of over {most}, run `tracescape analyze`."));
        }
        None => {}
    }
    if ui.button(more).on_hover_text(FindingsPanel::about().tooltip()).clicked() {
        asked.push(Action::Show(Tab::FINDINGS));
    }
    section(ui, "The trace");
}

/// A name, its figures, its tooltip and its example.
type Row = (String, String, String, SliceId);

fn rows(ui: &mut Ui, look: Look, rows: impl ExactSizeIterator<Item = Row>, if_none: &str, asked: &mut Asked) {
    let count = rows.len();
    for (name, figures, tooltip, example) in rows.take(MAX_ROWS) {
        let row = named_row(ui, look.colour_of(name.split(" + ").next().unwrap_or_default()), &name, figures);
        if is_clicked(row, format!("{}\nClick to go there.", text::printable(&tooltip))) {
            asked.push(Action::go_to(example));
        }
    }
    match count {
        0 => drop(ui.weak(if_none)),
        1..=MAX_ROWS => {}
        _ => drop(ui.weak(format!("and {} more, which `analyze` lists", count - MAX_ROWS))),
    }
}

/// Each rank's work in the selected call. Of many ranks, the slowest.
pub(super) fn ranks_of_call(ui: &mut Ui, run: Run, id: SliceId, asked: &mut Asked) {
    let mut shares =
        run.insights.explanation.answer().map_or(&[][..], |known| known.ranks.of_call(id)).to_vec();
    let Some(longest) = shares.iter().map(|share| share.0).max() else { return };
    let (trace, theme, count) = (run.view.trace(), run.view.theme(), shares.len());
    let mean = shares.iter().map(|share| share.0 as f64).sum::<f64>() / count as f64;
    section(ui, "Work by rank");
    fact(ui, "Imbalance", format!("{:.2}×", if mean > 0.0 { longest as f64 / mean } else { 1.0 }));
    if count > MAX_ROWS {
        shares.sort_by_key(|share| -share.0);
    }
    for (work, slice) in shares.into_iter().take(MAX_ROWS) {
        let name = trace.hosts()[trace.devices()[trace.track(slice.track).device()].host()].name();
        let colour = if work == longest && work as f64 > mean { theme.change(1.0) } else { theme.plot.0 };
        let row = bar_row(ui, colour, name, time(work), work as f64 / longest.max(1) as f64);
        if is_clicked(row, "Without its waiting and communication. Click to go there.") {
            asked.push(Action::go_to(slice));
        }
    }
    and_more(ui, count, MAX_ROWS);
}

pub(super) fn analyses(ui: &mut Ui, run: Run, asked: &mut Asked) {
    let Some(Explanation { path, fusion, transfers, ranks, memory, .. }) = run.insights.explanation.answer()
    else {
        return;
    };
    let look = run.view.look();
    let header = |title: &str| CollapsingHeader::new(RichText::new(title).font(medium(12.5)));
    let mark = |ui: &mut Ui, kind: Marked, asked: &mut Asked| {
        let button = Button::selectable(run.view.is_marking(kind), "Mark in the scene and the graph");
        command_button(ui, button.frame_when_inactive(true), Action::Mark(kind), asked);
    };
    ui.add_space(8.0);
    header("Critical path").show_unindented(ui, |ui| {
        mark(ui, Marked::CriticalPath, asked);
        let steps = text::counted(path.steps.len() as u64, "step");
        fact(ui, "Length", format!("{}, in {steps}", time(path.length_ns)));
        fact(ui, "All work", time(path.work_ns));
        path.speed_up_bound
            .into_iter()
            .for_each(|bound| fact(ui, "Speed-up", format!("{bound:.2}× at most")));
        let lines = path.lines.iter().map(|line| {
            let figures = if line.on_path_ns > 0 {
                time(line.on_path_ns)
            } else {
                format!("{} slack", time(line.slack_ns))
            };
            let tooltip = format!("{} {}", text::counted(line.count, "call"), line.place);
            (line.name.clone(), figures, tooltip, line.example)
        });
        rows(ui, look, lines, "No call takes any time.", asked);
    });
    header("Fusion").show_unindented(ui, |ui| {
        mark(ui, Marked::Fusion, asked);
        let groups = fusion.groups.iter().map(|group| {
            let gain = match group.kind {
                "serial" => format!(
                    "Saves {} and {} of traffic, and computes {:.1}× as much.",
                    time(group.saved_ns),
                    text::counted(group.saved_elements, "element"),
                    group.recomputation
                ),
                _ => "They are independent, and of one extent.".to_owned(),
            };
            let calls = group.calls[..group.calls.len().min(MAX_ROWS)].join(" + ");
            let tooltip = format!("{calls}, {} {}. {gain}", text::counted(group.count, "time"), group.place);
            (calls, format!("{}, {}", group.kind, time(group.total_ns)), tooltip, group.example)
        });
        rows(ui, look, groups, "No calls could be one.", asked);
        ui.add_space(4.0);
        ui.weak("Blocked");
        let blocked = fusion.blocked.iter().map(|pair| {
            let calls = format!("{} + {}", pair.producer, pair.consumer);
            let tooltip = format!("{calls}, {} {}", text::counted(pair.count, "time"), pair.place);
            (calls, pair.reason.replace('-', " "), tooltip, pair.example)
        });
        rows(ui, look, blocked, "No call reads another's result.", asked);
    });
    header("Transfers").show_unindented(ui, |ui| {
        mark(ui, Marked::Transfers, asked);
        let containers = transfers.containers.iter().map(|moved| {
            let [up, down, unused] = [moved.to_device, moved.to_host, moved.unused].map(text::count);
            let trips = text::counted(moved.round_trips, "round trip");
            let across = text::counted(moved.on_device, "move");
            let tooltip = format!("{trips}, {across} between GPUs, and {unused} that nothing read");
            let figures = format!("{up} up, {down} down, {}", time(moved.total_ns));
            (moved.name.clone(), figures, tooltip, moved.example)
        });
        rows(ui, look, containers, "Nothing moved between host and GPU.", asked);
    });
    if !ranks.ranks.is_empty() {
        header("Ranks").show_unindented(ui, |ui| {
            let lines = ranks.lines.iter().map(|line| {
                let figures = format!("{:.2}×, {} lost", line.factor(), time(line.longest_ns - line.mean_ns));
                let calls = text::counted(line.count, "call");
                let tooltip = format!("{calls} {}: the slowest rank's work, against the mean", line.place);
                (line.name.clone(), figures, tooltip, line.example)
            });
            rows(ui, look, lines, "", asked);
            ui.add_space(4.0);
            ui.weak("Most work");
            let mut busiest: Vec<_> = ranks.ranks.iter().collect();
            busiest.sort_by_key(|rank| -rank.work_ns);
            let busiest = busiest.into_iter().map(|rank| {
                let tooltip = format!("The slowest in {}", text::counted(rank.times_slowest, "call"));
                (rank.name.clone(), time(rank.work_ns), tooltip, rank.example)
            });
            rows(ui, look, busiest, "", asked);
        });
    }
    header("Memory").show_unindented(ui, |ui| lifelines::memory(ui, run, memory));
}
