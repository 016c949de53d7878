//! The source browser: a file of the program, with each line's calls and time in its gutter.

use std::path::{Path, PathBuf};

use bevy_egui::egui::text::LayoutJob;
use bevy_egui::egui::{
    self, Align2, Button, ComboBox, FontId, Rect, ScrollArea, Sense, TextFormat, Ui, vec2,
};
use egui_extras::syntax_highlighting::{CodeTheme, highlight};
use tracescape_trace::{SliceId, Trace};

use super::{Asked, command_button};
use crate::actions::{Action, Wanted};
use crate::scene::Viewer;
use crate::scene::explanation::{Explanation, SourceFile};
use crate::sources::{self, Places, Source};
use crate::text;
use crate::theme::{Look, regular};

const ROW: f32 = 16.0;
const LONGEST_LINE: usize = 400;
/// Where the gutter's calls, time and line number end.
const COLUMNS: [f32; 3] = [72.0, 132.0, 172.0];

#[derive(Default)]
pub struct SourceView {
    file: String,
    line: u32,
    is_scrolled_to_line: bool,
    revealed: Option<SliceId>,
    page: Option<Page>,
    /// The file that the details last quoted from, and the folder that was chosen then.
    quoted: Option<((String, Option<PathBuf>), Source)>,
}

struct Page {
    /// The file, the folder and the look that it was made for.
    key: (String, Option<PathBuf>, Look),
    source: Source,
    lines: Vec<LayoutJob>,
}

impl SourceView {
    fn turn_to(&mut self, file: &str, line: u32) {
        (self.file, self.line, self.is_scrolled_to_line) = (file.to_owned(), line, false);
    }

    pub fn position(&self) -> (&str, u32) {
        (&self.file, self.line)
    }

    pub fn line_count(&self) -> usize {
        self.page.as_ref().filter(|page| page.source.text.is_some()).map_or(0, |page| page.lines.len())
    }

    /// None if the file is not at hand as it was during the run.
    pub fn quote(
        &mut self,
        trace: &Trace,
        (file, hash): (&str, &str),
        line: usize,
        places: &Places,
    ) -> Option<String> {
        let key = (file.to_owned(), places.folder.map(Path::to_owned));
        self.quoted.take_if(|(quoted, _)| *quoted != key);
        let (_, source) = self.quoted.get_or_insert_with(|| (key, Source::find(trace, file, hash, places)));
        Some(source.text.as_ref().filter(|_| !source.differs)?.lines().nth(line.checked_sub(1)?)?.to_owned())
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        explanation: &Explanation,
        viewer: &Viewer,
        places: &Places,
        asked: &mut Asked,
    ) {
        let (files, slice) = (&explanation.files, viewer.selected_slice());
        let part = slice
            .and_then(|slice| explanation.outline.part_of(slice))
            .map(|part| &explanation.outline.parts[part]);
        let is_new = std::mem::replace(&mut self.revealed, slice) != slice;
        if let Some((file, line)) =
            part.filter(|_| is_new).and_then(|part| part.place.file.as_ref().zip(part.place.line))
        {
            self.turn_to(file, line);
        } else if !files.contains_key(&self.file) {
            let lines = files.iter().flat_map(|(name, file)| {
                file.lines.iter().map(move |(&line, cost)| (cost.call_ns, name, line))
            });
            let Some((_, name, line)) = lines.max() else {
                return drop(ui.weak("This trace names no source file."));
            };
            self.turn_to(name, line);
        }
        ui.horizontal_wrapped(|ui| {
            let choices = ComboBox::from_id_salt("file")
                .truncate()
                .width(260.0)
                .selected_text(text::printable(&self.file))
                .show_ui(ui, |ui| {
                    let chosen = files.keys().take(500).filter(|name| {
                        ui.selectable_label(**name == self.file, text::printable(name)).clicked()
                    });
                    chosen.last().into_iter().for_each(|name| {
                        self.turn_to(name, files[name].lines.keys().next().copied().unwrap_or(1))
                    });
                });
            choices.response.on_hover_text("The files that the trace names");
            for function in part.iter().flat_map(|part| &part.functions) {
                let tooltip = format!("Go to the user function, at line {}", function.line);
                if ui
                    .button(format!("fn {}", text::short_name(&function.name)))
                    .on_hover_text(tooltip)
                    .clicked()
                {
                    self.turn_to(&function.file, function.line);
                }
            }
            command_button(ui, Button::new("Folder…"), Action::Choose(Wanted::Sources), asked);
            let source = self.page.as_ref().map(|page| &page.source);
            let path = source.and_then(|source| source.on_disk.as_ref());
            let edit = ui
                .add_enabled(path.is_some(), Button::new("Open in editor"))
                .on_hover_text("With $VISUAL, or the desktop's own");
            if let Some(Err(error)) = path
                .filter(|_| {
                    edit.on_disabled_hover_text("Choose the folder that holds this file first").clicked()
                })
                .map(|path| sources::open_in_editor(path, self.line))
            {
                asked.push(Action::Notify("Cannot open an editor", error.to_string()));
            }
            if source.is_some_and(|source| source.differs) {
                ui.colored_label(ui.visuals().warn_fg_color, "Changed since the run");
            }
        });
        let Some(file) = files.get(&self.file) else { return };
        let key = (self.file.clone(), places.folder.map(Path::to_owned), viewer.look);
        if self.page.as_ref().is_none_or(|page| page.key != key) {
            let source = Source::find(&viewer.trace, &self.file, &file.hash, places);
            let lines = highlighted(ui, &self.file, source.text.as_deref().unwrap_or_default());
            (self.page, self.is_scrolled_to_line) = (Some(Page { key, source, lines }), false);
            ui.ctx().request_repaint();
        }
        self.lines(ui, file, viewer.look, asked);
    }

    fn lines(&mut self, ui: &mut Ui, file: &SourceFile, look: Look, asked: &mut Asked) {
        let Some(Page { source: Source { text: Some(_), .. }, lines, .. }) = &self.page else {
            ui.weak("This file was not found as it was during the run. Choose the folder that holds it, or drop that on the window.");
            return ui.take_available_space();
        };
        let (theme, most) =
            (look.theme(), file.lines.values().map(|cost| cost.call_ns).max().unwrap_or(0).max(1));
        let mut area = ScrollArea::both().auto_shrink(false).id_salt("source");
        if !std::mem::replace(&mut self.is_scrolled_to_line, true) {
            area =
                area.vertical_scroll_offset((self.line as f32 * ROW - ui.available_height() / 2.0).max(0.0));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        area.show_rows(ui, ROW, lines.len(), |ui, rows| {
            for (job, number) in lines[rows.clone()].iter().zip(rows.start as u32 + 1..) {
                let (code, cost) =
                    (ui.fonts_mut(|fonts| fonts.layout_job(job.clone())), file.lines.get(&number));
                let (rect, response) = ui.allocate_exact_size(
                    vec2(ui.available_width().max(COLUMNS[2] + 24.0 + code.size().x), ROW),
                    Sense::CLICK,
                );
                let (painter, at) = (ui.painter(), |x: f32| rect.left_center() + vec2(x, 0.0));
                if number == self.line || cost.is_some() && response.hovered() {
                    painter.rect_filled(
                        rect,
                        0.0,
                        if number == self.line {
                            theme.accent.0.gamma_multiply(0.14)
                        } else {
                            theme.raised.0
                        },
                    );
                }
                painter.text(
                    at(COLUMNS[2]),
                    Align2::RIGHT_CENTER,
                    number,
                    regular(11.0),
                    theme.faint_text.0.gamma_multiply(0.7),
                );
                painter.galley(at(COLUMNS[2] + 12.0) - vec2(0.0, code.size().y / 2.0), code, theme.text.0);
                let Some(cost) = cost else { continue };
                let bar = Rect::from_min_size(
                    rect.min + vec2(0.0, 1.0),
                    vec2((COLUMNS[1] + 4.0) * cost.call_ns as f32 / most as f32, ROW - 2.0),
                );
                painter.rect_filled(bar, 2.0, theme.plot.0.gamma_multiply(0.3));
                let ink = if cost.call_ns > 0 { theme.text.0 } else { theme.faint_text.0 };
                painter.text(
                    at(COLUMNS[0]),
                    Align2::RIGHT_CENTER,
                    format!("×{}", text::count(cost.count)),
                    regular(11.0),
                    theme.faint_text.0,
                );
                painter.text(
                    at(COLUMNS[1]),
                    Align2::RIGHT_CENTER,
                    Some(cost.call_ns.max(cost.region_ns))
                        .filter(|&time| time > 0)
                        .map_or_else(String::new, |time| text::duration(time as f64)),
                    regular(11.0),
                    ink,
                );
                if response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                    asked.push(Action::go_to(cost.example));
                }
            }
        });
    }
}

/// The whole text is highlighted at once, since a string may span lines.
fn highlighted(ui: &Ui, name: &str, code: &str) -> Vec<LayoutJob> {
    let whole = highlight(
        ui.ctx(),
        ui.style(),
        &CodeTheme::from_style(ui.style()),
        code,
        if name.ends_with(".rs") { "rs" } else { "cpp" },
    );
    let mut lines = vec![LayoutJob::default()];
    for section in &whole.sections {
        for piece in whole.text[section.byte_range.start.0..section.byte_range.end.0].split_inclusive('\n') {
            if let Some(line) = lines.last_mut().filter(|line| line.text.len() < LONGEST_LINE) {
                let shown: String = piece.trim_end_matches(['\n', '\r']).chars().take(LONGEST_LINE).collect();
                // The highlighter's light colours are made for white, and too pale on the panel.
                let ink = if ui.visuals().dark_mode { 0.0 } else { 0.35 };
                let colour = section.format.color.lerp_to_gamma(ui.visuals().text_color(), ink);
                line.append(&shown, 0.0, TextFormat::simple(FontId::monospace(11.5), colour));
            }
            lines.extend(piece.ends_with('\n').then(LayoutJob::default));
        }
    }
    lines
}
