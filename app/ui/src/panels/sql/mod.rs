//! A query in SQL, and its rows. It is of the whole trace, whatever the other panels are of.

mod answer;
mod completion;
mod editor;
mod menus;

use std::sync::Arc;
use std::time::Duration;

use egui::{Align, Button, Key, Layout, Modifiers, Rect, Ui, UiBuilder, vec2};
use tracescape_analysis::filter::Query;
use tracescape_common::job::Job;
use tracescape_core::text;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;
use tracescape_sql::text::on_one_line;
use tracescape_sql::{Mistake, SqlError};

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::panel::{About, Panel, Place};
use crate::widgets::rows::{is_pressed, placeholder, rest_of_row, warn};
use crate::widgets::table::Table;
use answer::{Answer, MAX_ROWS, Target};
use editor::Editor;

/// In a narrower panel the rows stand below the query, and not beside it.
const SIDE_BY_SIDE: f32 = 720.0;
const GAP: f32 = 10.0;

type Outcome = Result<Answer, SqlError>;

#[derive(Default)]
pub struct SqlPanel {
    editor: Editor,
    /// Each with its query.
    running: Option<(String, Job<Outcome>)>,
    last: Option<(String, Outcome)>,
    table: Table,
    /// It has been shown before.
    has_begun: bool,
}

impl Panel for SqlPanel {
    fn about() -> About {
        About::new(Tab::SQL, "SQL", Place::Below).with_key(ctrl(Key::J))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.editor.text =
                cx.state.settings.queries.first().map_or(menus::EXAMPLES[0].1, String::as_str).to_owned();
        }
        self.collect();
        let room = ui.available_rect_before_wrap();
        let (query, rows) = match room.width() >= SIDE_BY_SIDE {
            true => room.split_left_right_at_fraction(0.38),
            false => room.split_top_bottom_at_fraction(0.45),
        };
        let inset = if room.width() >= SIDE_BY_SIDE { vec2(GAP, 0.0) } else { vec2(0.0, GAP) };
        let mut part = |salt: &str, rect: Rect| {
            let mut part = ui.new_child(UiBuilder::new().id_salt(salt).max_rect(rect));
            part.set_clip_rect(rect.expand(1.0).intersect(ui.clip_rect()));
            part
        };
        self.query(&mut part("query", query), cx);
        self.rows(&mut part("rows", Rect { min: rows.min + inset, ..rows }), cx);
    }

    fn act(&mut self, action: &Action, _: &mut Context) {
        self.editor.takes_focus |= *action == Action::Toggle(Tab::SQL);
    }
}

impl SqlPanel {
    fn run(&mut self, cx: &mut Context) {
        let (trace, sql) = (cx.document.trace.clone(), self.editor.text.clone());
        cx.asked.push(Action::RememberQuery(sql.clone()));
        self.running =
            Some((sql.clone(), Job::start(move |reporter| Ok(Answer::of(&trace, &sql, &reporter.progress)))));
    }

    fn collect(&mut self) {
        let Some(outcome) = self.running.as_ref().and_then(|(_, job)| job.outcome(Duration::ZERO)) else {
            return;
        };
        let outcome = outcome.unwrap_or_else(|message| Err(Mistake { message, place: None }.into()));
        self.last = self.running.take().map(|(sql, _)| (sql, outcome));
        self.table = Table::fitted();
    }

    fn query(&mut self, ui: &mut Ui, cx: &mut Context) {
        let mut runs = self.editor.has_focus(ui)
            && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        ui.horizontal(|ui| {
            if self.running.is_none() {
                runs |= is_pressed(ui, Button::new("Run"), "Run the query (Ctrl+Enter)");
            } else if is_pressed(ui, Button::new("Cancel"), "Stop the query") {
                self.running = None;
            }
            runs |= menus::show(ui, &mut self.editor, cx);
        });
        let mistake = match &self.last {
            Some((sql, Err(SqlError::Mistake(mistake)))) if *sql == self.editor.text => mistake.place.clone(),
            _ => None,
        };
        self.editor.show(ui, mistake, cx);
        // After the editor has taken this frame's keys.
        if runs {
            self.run(cx);
            ui.ctx().request_repaint();
        }
    }

    fn rows(&mut self, ui: &mut Ui, cx: &mut Context) {
        if let Some((_, job)) = &self.running {
            let (room, done) = (ui.max_rect(), job.progress().fraction());
            ui.painter().hline(
                room.left()..=room.left() + room.width() * done,
                room.top(),
                (2.0, cx.view.theme().plot.0),
            );
            return placeholder(ui, &format!("Querying, {:.0}%", 100.0 * done));
        }
        let (sql, answer) = match &self.last {
            None => return placeholder(ui, "Ctrl+Enter runs the query. A click on a row selects its slice."),
            Some((sql, Err(SqlError::Mistake(mistake)))) => {
                return warn(ui, mistake.pointed(sql).lines().next().unwrap_or_default());
            }
            Some((_, Err(error))) => return warn(ui, &error.to_string()),
            Some((sql, Ok(answer))) => (sql, answer),
        };
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                export_button(ui, sql, cx);
                self.table.copy_button(ui, &answer.sheet);
                uses(ui, sql, answer, cx);
                let rows = match answer.is_whole {
                    true => text::counted(answer.sheet.rows.len() as u64, "row"),
                    false => format!("The first {} rows", text::count(MAX_ROWS as u64)),
                };
                let words = format!("{rows}, in {}", text::time(answer.took.as_nanos()));
                rest_of_row(ui, egui::Label::new(egui::RichText::new(words).weak()));
            });
        });
        let selected = cx.view.selection().and_then(|selection| answer.row_of(selection));
        let Some((row, is_double)) = self.table.show(ui, &answer.sheet, selected, answer.hint, cx) else {
            return;
        };
        cx.asked.extend(answer.targets[row].as_ref().map(|target| match target {
            Target::Name(name) => Action::toggle_spotlight(cx.view, Query::exactly("name", name)),
            Target::Place(place) if is_double => Action::View(ViewAction::GoTo(Selection::clone(place))),
            Target::Place(place) => Action::View(ViewAction::Select(Some(place.clone()))),
        }));
    }
}

/// As the filter, or as a track.
fn uses(ui: &mut Ui, sql: &str, answer: &Answer, cx: &mut Context) {
    let can_be_track = (answer.has_slices || answer.has_spans) && !cx.document.is_live;
    let track = ui.add_enabled(can_be_track, Button::new("As a track"));
    let track = track.on_hover_text("Add all its rows to the scene, from the columns ts, dur and name");
    if track
        .on_disabled_hover_text("That takes the columns ts and dur, or slices' ids, and a finished file")
        .clicked()
    {
        cx.asked.push(Action::View(ViewAction::AddTrack(sql.to_owned())));
    }
    let filter = ui.add_enabled(answer.has_slices, Button::new("As the filter"));
    let filter =
        filter.on_hover_text("Mark all its slices in the scene, and have the panels analyse only those");
    if filter.on_disabled_hover_text("That takes a column of slices' ids").clicked() {
        cx.asked.push(Action::View(ViewAction::Search(Query::exactly("sql", &on_one_line(sql)))));
    }
}

fn export_button(ui: &mut Ui, sql: &str, cx: &mut Context) {
    if is_pressed(ui, Button::new("Export…"), "Save all its rows as a CSV file") {
        let (trace, sql) = (Arc::clone(&cx.document.trace), sql.to_owned());
        cx.asked.push(Action::export("Export as CSV", "query.csv", move |path, progress| {
            Ok(tracescape_core::write_whole(path, |out| answer::write_csv(&trace, &sql, out, progress))?)
        }));
    }
}
