//! The find box, with what it found and what a panel has put in the spotlight.

use egui::text::LayoutJob;
use egui::{Button, Color32, Grid, Key, Response, RichText, Stroke, TextEdit, TextFormat, Ui};
use tracescape_analysis::filter::QueryError;
use tracescape_core::text;
use tracescape_scene::fonts::regular;
use tracescape_scene::view::ViewAction;

use crate::actions::{Action, Asked};
use crate::context::Run;
use crate::widgets::rows::{command_button, command_toggle, elided, is_pressed, tooltip_area};

const EXAMPLES: [[&str; 2]; 10] = [
    ["conv", "a name that holds this"],
    ["~\"^nccl.*Reduce\"", "or matches a regular expression"],
    ["cat=kernel", "a category"],
    ["role=wait", "a role, which the details show"],
    ["track:stream  device:GPU", "a track, or a device"],
    ["dur>=1.5ms  depth<2", "a duration, a depth"],
    ["arg.stream=7  arg.bytes>1e6", "an argument"],
    ["arg:vector.h", "any argument"],
    ["sql=\"SELECT id FROM slice …\"", "the slices of a query"],
    ["-cat=python_function", "all but these"],
];

/// Laid out from right to left.
pub(super) fn show(ui: &mut Ui, (run, second): (Run, Option<Run>), takes_focus: bool, asked: &mut Asked) {
    let (search, theme) = (&run.view.search, run.view.theme());
    let mut wanted = search.text.clone();
    let mut layouter = |ui: &Ui, typed: &dyn egui::TextBuffer, _: f32| {
        let error = search.error.as_ref().filter(|_| typed.as_str() == search.text);
        ui.fonts_mut(|fonts| {
            fonts.layout_job(underlined(typed.as_str(), error, theme.text.0, theme.warning.0))
        })
    };
    let width = (0.4 * ui.available_width()).clamp(90.0, 260.0);
    let field = TextEdit::singleline(&mut wanted).id(egui::Id::new("find")).hint_text(Action::Find.tooltip());
    let field = ui.add(field.desired_width(width).layouter(&mut layouter));
    if takes_focus {
        field.request_focus();
    }
    if let Some(error) = &search.error {
        below(&field, |ui| {
            ui.colored_label(theme.warning.0, text::printable(&error.message));
            if !search.query.is_empty() {
                ui.weak(format!("Until then, the query is: {}", text::short_name(&search.in_force)));
            }
        });
    } else if field.has_focus() && search.text.is_empty() {
        below(&field, examples);
    } else {
        field.clone().on_hover_ui(examples);
    }
    if field.changed() {
        asked.push(Action::View(ViewAction::Search(wanted)));
    }
    if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
        let is_backwards = ui.input(|input| input.modifiers.shift);
        asked.push(Action::View(if is_backwards { ViewAction::PreviousHit } else { ViewAction::NextHit }));
        field.request_focus();
    }
    if !search.is_on() || !run.view.trace().has_timeline() {
        return;
    }
    ui.spacing_mut().item_spacing.x = 4.0;
    if !search.query.is_empty() {
        command_toggle(ui, "Hide rest", search.hides, Action::View(ViewAction::ToggleHiding), asked);
    }
    command_button(ui, Button::new("›"), Action::View(ViewAction::NextHit), asked);
    command_button(ui, Button::new("‹"), Action::View(ViewAction::PreviousHit), asked);

    ui.weak(match (run.view.seek_progress(), run.styled.hits().filter(|_| run.styled.progress.is_none())) {
        _ if search.marked.awaits_sql() => if search.error.is_some() { "" } else { "Querying" }.to_owned(),
        (Some(share), _) => format!("Looking, {:.0}%", 100.0 * share),
        (None, Some(hits)) => match second.and_then(|second| second.styled.hits()) {
            Some(more) => format!("{} in A, {} in B", text::count(hits.count), text::count(more.count)),
            None => format!("{} found", text::count(hits.count)),
        },
        (None, None) => "Counting".to_owned(),
    });
    if !search.spotlight.is_empty() {
        let words = text::printable(&search.spotlight[..search.spotlight.floor_char_boundary(400)]);
        let width = (ui.available_width() - 110.0).clamp(30.0, 260.0);
        let chip =
            Button::new(elided(ui.painter(), &format!("×  {words}"), regular(12.5), theme.accent.0, width));
        if is_pressed(ui, chip, format!("Marked in the scene: {words}\nClick to clear it (Esc).")) {
            asked.push(Action::spotlight(""));
        }
    }
}

fn underlined(typed: &str, error: Option<&QueryError>, usual: Color32, warning: Color32) -> LayoutJob {
    let (mut job, place) = (LayoutJob::default(), error.map_or(0..0, |error| error.place.clone()));
    let plain = TextFormat::simple(regular(12.5), usual);
    let wrong = TextFormat { color: warning, underline: Stroke::new(1.0, warning), ..plain.clone() };
    for (part, format) in
        [(0..place.start, &plain), (place.clone(), &wrong), (place.end..typed.len(), &plain)]
    {
        job.append(&typed[part], 0.0, format.clone());
    }
    job
}

fn below(field: &Response, contents: impl FnOnce(&mut Ui)) {
    let area = tooltip_area(field.id.with("below")).pivot(egui::Align2::RIGHT_TOP);
    area.fixed_pos(field.rect.right_bottom() + egui::vec2(0.0, 4.0)).show(&field.ctx, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        egui::Frame::popup(ui.style()).show(ui, contents);
    });
}

fn examples(ui: &mut Ui) {
    Grid::new("queries").spacing([14.0, 1.0]).show(ui, |ui| {
        for [query, meaning] in EXAMPLES {
            ui.label(RichText::new(query).monospace().size(11.0));
            ui.weak(meaning);
            ui.end_row();
        }
    });
    ui.weak("All terms must hold. Enter goes to the next match.");
}
