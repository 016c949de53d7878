//! A trace's findings, and a skeleton trace's analyses, in the side panel. Each row leads to an example.

use bevy_egui::egui::{Button, CollapsingHeader, RichText, Ui};
use tracescape_trace::SliceId;
use tracescape_trace::analysis::dataflow::Findings;

use super::cards::card;
use super::describe::{fact, named_row};
use super::details::{is_clicked, section};
use super::{Asked, Tab, command_button, lifelines};
use crate::actions::Action;
use crate::scene::explanation::{Analysis, Explanation, MAX_CALLS};
use crate::text;
use crate::theme::{Look, medium};
use crate::window::viewing::Open;

const MAX_CARDS: usize = 3;
const MAX_ROWS: usize = 12;

/// The most costly few, of the whole trace.
pub(super) fn findings(ui: &mut Ui, open: &Open, asked: &mut Asked) {
    if open.document.is_preview {
        return;
    }
    section(ui, "Findings");
    let (calls, mut more) = (open.document.overview.calls, "Show with the critical path".to_owned());
    let warn =
        |ui: &mut Ui, words: &str| drop(ui.colored_label(ui.visuals().warn_fg_color, text::printable(words)));
    match open.findings.latest().map(|(_, findings)| findings) {
        Some(Err(error)) => warn(ui, error),
        Some(Ok(Findings { findings })) => {
            if findings.is_empty() {
                ui.weak("Nothing stands out.");
            }
            findings.iter().take(MAX_CARDS).for_each(|finding| card(ui, finding, 0, open.viewer.look, asked));
            if findings.len() > MAX_CARDS {
                more = format!("Show all {}", findings.len());
            }
        }
        None if open.is_followed() => {
            drop(ui.weak("They come when the recording ends, or Follow is off (L)."))
        }
        None if !open.is_diagnosed_unasked() => more = "Look for findings".to_owned(),
        None => drop(ui.weak("Looking…")),
    }
    match open.explanation.latest().map(|(_, explanation)| explanation) {
        Some(Ok(known)) => known.dataflow.warnings().iter().for_each(|warning| warn(ui, warning)),
        Some(Err(error)) => warn(ui, error),
        None if calls > MAX_CALLS => {
            let most = text::counted(MAX_CALLS, "call");
            ui.weak(format!("For the dataflow of over {most}, run `tracescape analyze`."));
        }
        None => {}
    }
    if ui.button(more).on_hover_text(Action::Toggle(super::Tab::Findings).tooltip()).clicked() {
        asked.push(Action::Show(Tab::Findings));
    }
    section(ui, "The trace");
}

/// A name, its figures, its tooltip and its example.
type Row = (String, String, String, SliceId);

fn rows(ui: &mut Ui, look: Look, rows: impl ExactSizeIterator<Item = Row>, if_none: &str, asked: &mut Asked) {
    let count = rows.len();
    for (name, figures, tooltip, example) in rows.take(MAX_ROWS) {
        let row = named_row(ui, look.colour_of(name.split(" + ").next().unwrap_or_default()), &name, figures);
        asked.extend(
            is_clicked(row, format!("{}\nClick to go there.", text::printable(&tooltip)))
                .then(|| Action::go_to(example)),
        );
    }
    match count {
        0 => drop(ui.weak(if_none)),
        1..=MAX_ROWS => {}
        _ => drop(ui.weak(format!("and {} more, which `analyze` lists", count - MAX_ROWS))),
    }
}

pub(super) fn analyses(ui: &mut Ui, open: &Open, asked: &mut Asked) {
    let Some(Explanation { path, fusion, transfers, ranks, memory, .. }) = open.explained() else {
        return;
    };
    let (look, time) = (open.viewer.look, |nanos: i64| text::duration(nanos as f64));
    let header = |title: &str| CollapsingHeader::new(RichText::new(title).font(medium(12.5)));
    let mark = |ui: &mut Ui, analysis: Analysis, asked: &mut Asked| {
        let is_on = open.viewer.is_marking(analysis);
        command_button(
            ui,
            Button::selectable(is_on, "Mark in the scene and the graph").frame_when_inactive(true),
            Action::Mark(analysis),
            asked,
        );
    };
    ui.add_space(8.0);
    header("Critical path").show_unindented(ui, |ui| {
        mark(ui, Analysis::CriticalPath, asked);
        fact(
            ui,
            "Length",
            format!("{}, in {}", time(path.length_ns), text::counted(path.steps.len() as u64, "step")),
        );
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
            (
                line.name.clone(),
                figures,
                format!("{} {}", text::counted(line.count, "call"), line.place),
                line.example,
            )
        });
        rows(ui, look, lines, "No call takes any time.", asked);
    });
    header("Fusion").show_unindented(ui, |ui| {
        mark(ui, Analysis::Fusion, asked);
        let groups = fusion.groups.iter().map(|group| {
            let gain = match group.kind {
                "serial" => format!(
                    "Saves {} of traffic, and computes {:.1}× as much.",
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
            (
                calls.clone(),
                pair.reason.replace('-', " "),
                format!("{calls}, {} {}", text::counted(pair.count, "time"), pair.place),
                pair.example,
            )
        });
        rows(ui, look, blocked, "No call reads another's result.", asked);
    });
    header("Transfers").show_unindented(ui, |ui| {
        mark(ui, Analysis::Transfers, asked);
        let containers = transfers.containers.iter().map(|moved| {
            let tooltip = format!(
                "{}, and {} that nothing read",
                text::counted(moved.round_trips, "round trip"),
                text::count(moved.unused)
            );
            let figures = format!(
                "{} up, {} down, {}",
                text::count(moved.to_device),
                text::count(moved.to_host),
                time(moved.total_ns)
            );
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
    header("Memory").show_unindented(ui, |ui| lifelines::memory(ui, open, memory));
}
