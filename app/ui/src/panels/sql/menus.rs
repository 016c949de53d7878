//! Examples, earlier queries, the tables, and the tracks that queries have become.

use egui::{Button, Grid, RichText, ScrollArea, Ui};
use tracescape_core::text;
use tracescape_scene::view::ViewAction;
use tracescape_sql::TABLES;
use tracescape_sql::text::on_one_line;

use super::editor::Editor;
use crate::actions::Action;
use crate::context::Context;
use crate::widgets::rows::is_pressed;

const SHOWN_LEN: usize = 90;

pub const EXAMPLES: [(&str, &str); 8] = [
    (
        "Time by name",
        "SELECT name, count(*) AS calls,\n  sum(dur) AS total, sum(self_dur) AS self\nFROM slice\nGROUP BY name\nORDER BY self DESC",
    ),
    (
        "The longest slices",
        "SELECT id, name, dur, ts\nFROM slice\nWHERE role = 'work'\nORDER BY dur DESC\nLIMIT 100",
    ),
    (
        "Who calls whom",
        "SELECT p.name AS caller, c.name AS callee,\n  count(*) AS calls, sum(c.dur) AS total\nFROM slice c JOIN slice p ON c.parent_id = p.id\nGROUP BY 1, 2\nORDER BY total DESC",
    ),
    (
        "Slices far slower than their like",
        "SELECT id, name, dur, usual\nFROM slice JOIN (\n  SELECT name, avg(dur) AS usual\n  FROM slice GROUP BY name) USING (name)\nWHERE dur > 10 * usual\nORDER BY dur DESC",
    ),
    (
        "From a launch or a send to its end",
        "SELECT b.id, b.name, a.name AS source,\n  ts_in - ts_out AS delay, bytes\nFROM flow\nJOIN slice a ON a.id = slice_out\nJOIN slice b ON b.id = slice_in\nORDER BY delay DESC\nLIMIT 1000",
    ),
    (
        "By an argument",
        "SELECT arg(args, 'dtype') AS dtype,\n  count(*) AS slices, sum(dur) AS total\nFROM slice\nWHERE arg(args, 'dtype') IS NOT NULL\nGROUP BY dtype\nORDER BY total DESC",
    ),
    (
        "The longest gaps, to show as a track",
        "SELECT track.name, gap.ts, gap.dur\nFROM (\n  SELECT track_id, ts + dur AS ts,\n    lead(ts) OVER (PARTITION BY track_id ORDER BY ts) - (ts + dur) AS dur\n  FROM slice WHERE depth = 0) gap\nJOIN track ON track.id = track_id\nWHERE gap.dur > 0\nORDER BY gap.dur DESC\nLIMIT 100",
    ),
    (
        "Each counter's range",
        "SELECT name, count(*) AS samples,\n  min(value), max(value)\nFROM counter\nGROUP BY name\nORDER BY name",
    ),
];

/// Tells whether a query was chosen, which is then run.
pub fn show(ui: &mut Ui, editor: &mut Editor, cx: &mut Context) -> bool {
    let mut chosen = None;
    let examples = ui.menu_button("Examples", |ui| {
        chosen = EXAMPLES
            .iter()
            .filter(|(title, sql)| is_pressed(ui, Button::new(*title), code(sql)))
            .last()
            .map(|own| own.1);
    });
    examples.response.on_hover_text("Run one of these");
    let earlier = &cx.state.settings.queries;
    ui.add_enabled_ui(!earlier.is_empty(), |ui| {
        let history = ui.menu_button("History", |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
                let is_chosen = |sql: &&String| is_pressed(ui, Button::new(code(&shortened(sql))), code(sql));
                chosen = earlier.iter().filter(is_chosen).last().map(String::as_str).or(chosen);
            });
        });
        history.response.on_hover_text("Run an earlier query again");
    });
    ui.menu_button("Tables", tables).response.on_hover_text("Their columns");
    if !cx.view.style.query_tracks.is_empty() {
        let tracks = ui.menu_button("Tracks", |ui| {
            for track in &cx.view.style.query_tracks {
                if is_pressed(
                    ui,
                    Button::new(format!("Remove {}", text::printable(&track.name))),
                    code(&track.sql),
                ) {
                    cx.asked.push(Action::View(ViewAction::RemoveTrack(track.name.clone())));
                }
            }
        });
        tracks.response.on_hover_text("Those that queries have become");
    }
    chosen.inspect(|sql| editor.replace_text(sql)).is_some()
}

fn code(sql: &str) -> RichText {
    RichText::new(&sql[..sql.floor_char_boundary(2_000)]).monospace().size(11.5)
}

fn shortened(sql: &str) -> String {
    let line = on_one_line(&sql[..sql.floor_char_boundary(10 * SHOWN_LEN)]);
    if line.len() > SHOWN_LEN { format!("{}…", &line[..line.floor_char_boundary(SHOWN_LEN)]) } else { line }
}

fn tables(ui: &mut Ui) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    Grid::new("tables").spacing([14.0, 1.0]).min_row_height(14.0).show(ui, |ui| {
        for (table, columns) in &TABLES {
            for (nth, (name, _, about)) in columns.iter().enumerate() {
                ui.label(code(if nth == 0 { table } else { "" }).strong());
                ui.label(code(name));
                ui.weak(*about);
                ui.end_row();
            }
        }
    });
}

#[test]
fn every_example_has_rows_for_one_of_the_demos() {
    use tracescape_common::demo::Demo;
    let traces = [Demo::Training, Demo::Cnn].map(|demo| demo.read(None, &Default::default()).unwrap().into());
    for (title, sql) in EXAMPLES {
        let answer = |trace| super::answer::Answer::of(trace, sql, &Default::default());
        let mut answers =
            traces.iter().map(|trace| answer(trace).unwrap_or_else(|error| panic!("{title}: {error}")));
        assert!(answers.any(|answer| !answer.sheet.rows.is_empty()), "{title}");
    }
}
