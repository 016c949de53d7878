//! A skeleton trace's findings and analyses, in the side panel. Each row leads to an example.

use bevy_egui::egui::text::LayoutJob;
use bevy_egui::egui::{Button, CollapsingHeader, Frame, RichText, TextFormat, Ui};
use tracescape_trace::SliceId;

use super::describe::{fact, named_row};
use super::details::{is_clicked, section};
use super::{Asked, command_button, lifelines};
use crate::actions::Action;
use crate::scene::explanation::{Analysis, Explanation, MOST_CALLS};
use crate::text;
use crate::theme::{Look, medium, regular};
use crate::window::viewing::Open;

const MOST_ROWS: usize = 12;

pub(super) fn findings(ui: &mut Ui, open: &Open, asked: &mut Asked) {
    let calls = open.document.overview.calls;
    if calls == 0 || open.document.is_preview {
        return;
    }
    section(ui, "Findings");
    match open.explanation.latest().map(|(_, explanation)| explanation) {
        _ if calls > MOST_CALLS => drop(
            ui.weak(format!("For over {}, run `tracescape analyze`.", text::counted(MOST_CALLS, "call"))),
        ),
        None if open.live.is_some() && open.viewer.follows => {
            drop(ui.weak("They come when the recording ends, or Follow is off (L)."))
        }
        None => drop(ui.weak(format!("Following the data, {:.0}%", 100.0 * open.explanation.progress()))),
        Some(Err(error)) => drop(ui.colored_label(ui.visuals().warn_fg_color, text::printable(error))),
        Some(Ok(Explanation { findings, dataflow, .. })) => {
            if findings.findings.is_empty() {
                ui.weak("None: no wasted transfer, unread result or fusable chain takes 3% of the run.");
            }
            for finding in &findings.findings {
                let card = Frame::new()
                    .fill(ui.visuals().faint_bg_color)
                    .corner_radius(4)
                    .inner_margin(8)
                    .show(ui, |ui| {
                        ui.style_mut().interaction.selectable_labels = false;
                        ui.set_width(ui.available_width());
                        let head = format!(
                            "{} · {}",
                            finding.kind.replace('-', " "),
                            text::duration(finding.cost_ns as f64)
                        );
                        ui.label(RichText::new(head).font(medium(12.0)).color(ui.visuals().warn_fg_color));
                        ui.label(with_names(ui, &finding.text));
                    });
                asked.extend(
                    is_clicked(card.response, "Click to go to the first time.".to_owned())
                        .then(|| Action::go_to(finding.example)),
                );
            }
            for warning in dataflow.warnings() {
                ui.colored_label(ui.visuals().warn_fg_color, warning);
            }
        }
    }
    section(ui, "The trace");
}

/// What stands between backticks is set off.
fn with_names(ui: &Ui, sentence: &str) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (nth, part) in text::printable(sentence).split('`').enumerate() {
        let (font, colour) = if nth % 2 == 1 {
            (medium(12.5), ui.visuals().strong_text_color())
        } else {
            (regular(12.5), ui.visuals().text_color().gamma_multiply(0.8))
        };
        job.append(
            &if nth % 2 == 1 { text::short_name(part) } else { part.to_owned() },
            0.0,
            TextFormat::simple(font, colour),
        );
    }
    job
}

/// A name, its figures, its tooltip and its example.
type Row = (String, String, String, SliceId);

fn rows(ui: &mut Ui, look: Look, rows: impl ExactSizeIterator<Item = Row>, if_none: &str, asked: &mut Asked) {
    let count = rows.len();
    for (name, figures, tooltip, example) in rows.take(MOST_ROWS) {
        let row = named_row(ui, look.colour_of(name.split(" + ").next().unwrap_or_default()), &name, figures);
        asked.extend(
            is_clicked(row, format!("{}\nClick to go there.", text::printable(&tooltip)))
                .then(|| Action::go_to(example)),
        );
    }
    match count {
        0 => drop(ui.weak(if_none)),
        1..=MOST_ROWS => {}
        _ => drop(ui.weak(format!("and {} more, which `analyze` lists", count - MOST_ROWS))),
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
            let calls = group.calls[..group.calls.len().min(MOST_ROWS)].join(" + ");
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
