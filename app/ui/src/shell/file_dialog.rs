//! Chooses a file within the window, on a desktop that offers no dialog of its own.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use egui::text::{CCursor, CCursorRange};
use egui::{Button, Key, RichText, ScrollArea, TextEdit, Ui, vec2};
use tracescape_core::text;
use tracescape_remote::Address;
use tracescape_scene::fonts::medium;

use crate::actions::{Action, Wanted};
use crate::widgets::rows::warn;

const WIDTH: f32 = 560.0;
const ROW: f32 = 20.0;
const LIST_HEIGHT: f32 = 300.0;

#[derive(Debug)]
pub struct FileDialog {
    wanted: Wanted,
    path: String,
    /// The folder that was listed last, and its entries. A folder's name ends in a separator.
    listed: Option<(PathBuf, Vec<String>)>,
    /// The path that the user has been asked about, because a file is there.
    to_replace: Option<String>,
    moves_cursor: bool,
}

fn is_folder(name: &str) -> bool {
    name.ends_with(std::path::is_separator)
}

/// Folders first.
fn entries(folder: &Path) -> Vec<String> {
    let name = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        Some(if entry.path().is_dir() { format!("{name}{MAIN_SEPARATOR}") } else { name })
    };
    let mut names: Vec<String> = folder.read_dir().into_iter().flatten().flatten().filter_map(name).collect();
    names.sort_by_cached_key(|name| (!is_folder(name), text::natural_key(name)));
    folder.parent().map(|_| format!("..{MAIN_SEPARATOR}")).into_iter().chain(names).collect()
}

impl FileDialog {
    pub fn new(wanted: Wanted) -> Self {
        let name = if let Wanted::Export(export) = &wanted { export.file_name.as_str() } else { "" };
        let path = std::env::current_dir().unwrap_or_default().join(name).display().to_string();
        let path = if wanted == Wanted::Address { String::new() } else { path };
        Self { wanted, path, listed: None, to_replace: None, moves_cursor: true }
    }

    fn saves(&self) -> bool {
        matches!(self.wanted, Wanted::Export(_))
    }

    /// The folder and the name that the path has so far.
    fn parts(&self) -> (&Path, &str) {
        let (folder, name) =
            self.path.split_at(self.path.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        (Path::new(if folder.is_empty() { "." } else { folder }), name)
    }

    fn pick(&mut self, entry: &str) {
        let (folder, name) = self.parts();
        let next = match folder.parent() {
            Some(parent) if entry.starts_with("..") => parent.join(""),
            _ => folder.join(entry),
        };
        let kept = if is_folder(entry) && self.saves() { name } else { "" };
        (self.path, self.moves_cursor) = (format!("{}{kept}", next.display()), true);
    }

    /// Gives what follows from the choice, once it is made.
    pub(super) fn show(&mut self, ui: &mut Ui) -> Option<Action> {
        ui.set_width(WIDTH);
        ui.label(RichText::new(self.wanted.title()).font(medium(14.0)));
        let mut field = TextEdit::singleline(&mut self.path)
            .hint_text("host:path, or https://…")
            .desired_width(WIDTH)
            .show(ui);
        field.response.request_focus();
        if std::mem::take(&mut self.moves_cursor) {
            let end = CCursor::new(self.path.chars().count());
            field.state.cursor.set_char_range(Some(CCursorRange::one(end)));
            field.state.store(ui.ctx(), field.response.id);
        }
        if self.wanted == Wanted::Address {
            ui.weak("A host is reached through your own ssh, and needs tracescape-cli.");
        } else if let Some(entry) = self.list(ui) {
            self.pick(&entry);
        }

        let (path, is_asking) = (Path::new(&self.path), self.to_replace.as_ref() == Some(&self.path));
        let (title, is_usable) = match self.saves() {
            true => (if is_asking { "Replace" } else { "Save" }, !path.is_dir() && self.parts().0.is_dir()),
            false => ("Open", path.exists() || !Address::of(path).is_local()),
        };
        let row = ui.horizontal(|ui| {
            let is_clicked = ui.add_enabled(is_usable, Button::new(title)).on_hover_text("Enter").clicked();
            let is_cancelled = ui.button("Cancel").on_hover_text("Esc").clicked();
            if is_asking {
                warn(ui, "A file of that name is there already.");
            }
            (is_clicked || is_usable && ui.input(|input| input.key_pressed(Key::Enter)), is_cancelled)
        });
        match row.inner {
            (_, true) => return Some(Action::Escape),
            (true, _) if self.saves() && path.exists() && !is_asking => {
                self.to_replace = Some(self.path.clone())
            }
            (true, _) => return Some(Action::Chosen(self.wanted.clone(), vec![path.to_owned()])),
            _ => {}
        }
        None
    }

    /// Gives the entry that is clicked.
    fn list(&mut self, ui: &mut Ui) -> Option<String> {
        let (folder, typed) = self.parts();
        let (folder, typed) =
            (folder.to_owned(), if self.saves() { String::new() } else { typed.to_owned() });
        self.listed.take_if(|(listed, _)| *listed != folder);
        let (_, names) = self.listed.get_or_insert_with(|| (folder.clone(), entries(&folder)));
        let names: Vec<&String> = names.iter().filter(|name| name.starts_with(&typed)).collect();
        let area = ScrollArea::vertical()
            .auto_shrink(false)
            .max_height(LIST_HEIGHT)
            .min_scrolled_height(LIST_HEIGHT);
        let rows = area.show_rows(ui, ROW, names.len(), |ui, shown| {
            let row = |name: &str| {
                Button::selectable(false, text::printable(name)).right_text("").min_size(vec2(WIDTH, ROW))
            };
            let clicked = names[shown].iter().filter(|name| ui.add(row(name).truncate()).clicked()).last();
            clicked.map(|name| (*name).clone())
        });
        rows.inner
    }
}
