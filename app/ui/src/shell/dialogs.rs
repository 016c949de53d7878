//! The command palette, the help, and the dialog for files.

use egui::{Button, Grid, Key, RichText, ScrollArea, TextEdit, Ui};
use tracescape_scene::fonts::medium;

use super::all_commands::ALL_COMMANDS;
use super::file_dialog::FileDialog;
use crate::actions::{Action, Asked};
use crate::commands::{COMMANDS, ZOOM_WHEEL};

const MOVES: [[&str; 3]; 12] = [
    ["W  S", "zoom at the pointer", "fly forward, back"],
    ["A  D", "pan", "fly sideways"],
    ["Q  E", "shorter, taller rows", "fly down, up"],
    ["Shift", "moves faster", "moves faster"],
    ["Wheel", "scroll the tracks", "approach the pointer"],
    [ZOOM_WHEEL, "zoom time", "zoom time"],
    [if cfg!(target_os = "macos") { "Option+wheel" } else { "Alt+wheel" }, "shorter, taller rows", ""],
    ["Left drag", "select a range", "orbit"],
    ["Right drag", "pan", "look around"],
    ["Middle drag", "pan", "pan"],
    ["Shift+click", "measure from the selection", "the same"],
    ["Double click", "zoom into it", "zoom into it"],
];

#[derive(Debug)]
pub enum Dialog {
    Help,
    Palette { query: String, chosen: usize },
    File(FileDialog),
}

pub(super) fn show(ui: &Ui, foremost: &mut Option<Dialog>, has_trace: bool, asked: &mut Asked) {
    let Some(dialog) = foremost else { return };
    let (context, id) = (ui.ctx(), egui::Id::new(std::mem::discriminant(dialog)));
    let is_file = matches!(dialog, Dialog::File(_));
    let area = egui::Modal::default_area(id).anchor(egui::Align2::CENTER_TOP, [0.0, 70.0]);
    let modal =
        egui::Modal::new(id).area(area).frame(egui::Frame::popup(&context.global_style()).inner_margin(16));
    let shown = modal.show(context, |ui| match dialog {
        Dialog::Help => {
            let height = context.content_rect().height() - 130.0;
            let width = context.content_rect().width() - 60.0;
            ui.set_max_width(width);
            ScrollArea::both()
                .max_width(width)
                .max_height(height)
                .min_scrolled_width(width)
                .min_scrolled_height(height)
                .show(ui, help);
            None
        }
        Dialog::Palette { query, chosen } => palette(ui, query, chosen, has_trace),
        Dialog::File(dialog) => dialog.show(ui),
    });
    if shown.inner.is_some() || shown.backdrop_response.clicked() {
        *foremost = None;
    }
    // It has closed already, and has nothing more to back out of.
    asked.extend(shown.inner.filter(|action| *action != Action::Escape || !is_file));
}

fn help(ui: &mut Ui) {
    let keys = ALL_COMMANDS.iter().filter(|command| command.shortcut.is_some());
    let keys: Vec<[String; 2]> = keys.map(|command| [command.key_name(), command.title.to_owned()]).collect();
    // Three columns of one height, the first with the moves and two more lines above its keys.
    let moves_len = MOVES.len() + 2;
    let height = (keys.len() + moves_len).div_ceil(3);
    let (below_moves, others) = keys.split_at(height.saturating_sub(moves_len));
    ui.horizontal_top(|ui| {
        ui.vertical(|ui| {
            key_table(ui, ["Move", "2D", "3D"], &MOVES);
            ui.add_space(14.0);
            key_table(ui, ["Key", "Command"], below_moves);
        });
        for column in others.chunks(height) {
            ui.add_space(22.0);
            key_table(ui, ["Key", "Command"], column);
        }
    });
}

fn key_table<const N: usize>(ui: &mut Ui, headings: [&str; N], rows: &[[impl AsRef<str>; N]]) {
    Grid::new(rows.first().map(|row| row[0].as_ref())).spacing([14.0, 1.0]).show(ui, |ui| {
        headings.into_iter().for_each(|heading| drop(ui.label(RichText::new(heading).font(medium(13.0)))));
        ui.end_row();
        for row in rows {
            ui.label(row[0].as_ref());
            row[1..].iter().for_each(|text| drop(ui.weak(text.as_ref())));
            ui.end_row();
        }
    });
}

fn palette(ui: &mut Ui, query: &mut String, chosen: &mut usize, has_trace: bool) -> Option<Action> {
    const WIDTH: f32 = 420.0;
    ui.set_width(WIDTH);
    let field = ui.add(TextEdit::singleline(query).hint_text("Type a command").desired_width(WIDTH));
    field.request_focus();
    let words = query.to_lowercase();
    let is_wanted = |title: &str| words.split_whitespace().all(|word| title.to_lowercase().contains(word));
    let found: Vec<_> = COMMANDS
        .iter()
        .filter(|command| is_wanted(command.title) && (has_trace || !command.needs_trace()))
        .collect();
    let [up, down, enter] =
        ui.input(|input| [Key::ArrowUp, Key::ArrowDown, Key::Enter].map(|key| input.num_presses(key)));
    *chosen = if field.changed() {
        0
    } else {
        (*chosen + down).saturating_sub(up).min(found.len().saturating_sub(1))
    };

    let mut picked = found.get(*chosen).filter(|_| enter > 0);
    ScrollArea::vertical().max_height(360.0).min_scrolled_height(360.0).show(ui, |ui| {
        for (index, command) in found.iter().enumerate() {
            let row = Button::selectable(index == *chosen, command.title).shortcut_text(command.key_name());
            let row = ui.add(row.min_size(egui::vec2(WIDTH, 22.0)));
            if index == *chosen && up + down > 0 {
                row.scroll_to_me(None);
            }
            if row.clicked() {
                picked = Some(command);
            }
        }
    });
    if found.is_empty() {
        ui.weak("No command has those words.");
    }
    picked.map(|command| command.action.clone())
}
