//! The source browser: a file of the program, with each line's calls and time in its gutter.

use std::path::{Path, PathBuf};

use egui::text::LayoutJob;
use egui::{Align2, Button, Color32, ComboBox, FontId, Key, Rect, ScrollArea, Sense, TextFormat, Ui, vec2};
use egui_extras::syntax_highlighting::{CodeTheme, highlight};
use tracescape_common::sources::{Places, Source};
use tracescape_common::theme::Look;
use tracescape_core::{SliceId, text};
use tracescape_scene::fonts::regular;

use crate::actions::{Action, Asked, Tab, Wanted};
use crate::commands::key;
use crate::context::Context;
use crate::explanation::SourceFile;
use crate::panel::{About, Panel, Place};
use crate::widgets::rows::{choose, command_button, is_pressed, placeholder, warn};

const ROW: f32 = 16.0;
const LONGEST_LINE: usize = 400;
/// Where the gutter's calls, time and line number end.
const COLUMNS: [f32; 3] = [72.0, 132.0, 172.0];

#[derive(Default)]
pub struct SourcePanel {
    file: String,
    line: u32,
    is_scrolled_to_line: bool,
    revealed: Option<SliceId>,
    page: Option<Page>,
}

struct Page {
    /// The file, the folder and the look that it was made for.
    key: (String, Option<PathBuf>, Look),
    source: Source,
    lines: Vec<LayoutJob>,
}

impl Panel for SourcePanel {
    fn about() -> About {
        let about = About::new(Tab::SOURCE, "Source", Place::Below);
        about.in_menu("Program", "Show or hide the source", key(Key::U))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(explanation) = cx.run.insights.explanation.answer() else {
            return placeholder(ui, "A trace of skeleton calls would fill this.");
        };
        let places = &Places { folder: cx.sources, traces: cx.document.origin.files() };
        let (view, asked) = (cx.view, &mut *cx.asked);
        let (files, slice) = (&explanation.files, view.selected_slice());
        let outline = &explanation.outline;
        let part = slice.and_then(|slice| outline.part_of(slice)).map(|part| &outline.parts[part]);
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
            let menu = ComboBox::from_id_salt("file").truncate().width(260.0);
            let (tooltip, names) = ("The files that the trace names", files.keys().take(500));
            if let Some(name) =
                choose(ui, menu, tooltip, &self.file, names, |name| text::printable(name)).cloned()
            {
                self.turn_to(&name, files[&name].lines.keys().next().copied().unwrap_or(1));
            }
            for function in part.iter().flat_map(|part| &part.functions) {
                let tooltip = format!("Go to the user function, at line {}", function.line);
                if is_pressed(ui, Button::new(format!("fn {}", text::short_name(&function.name))), tooltip) {
                    self.turn_to(&function.file, function.line);
                }
            }
            command_button(ui, Button::new("Folder…"), Action::Choose(Wanted::Sources), asked);
            let source = self.page.as_ref().map(|page| &page.source);
            let path = source.and_then(|source| source.on_disk.as_ref());
            let edit = ui
                .add_enabled(path.is_some(), Button::new("Open in editor"))
                .on_hover_text("With $VISUAL, or the desktop's own");
            if let Some(path) = path.filter(|_| edit.clicked())
                && let Err(error) = crate::editor::open_in_editor(path, self.line)
            {
                asked.push(Action::Notify("Cannot open an editor", error.to_string()));
            }
            if source.is_some_and(|source| source.differs) {
                warn(ui, "Changed since the run");
            }
        });
        let Some(file) = files.get(&self.file) else { return };
        let key = (self.file.clone(), places.folder.map(Path::to_owned), view.look());
        if self.page.as_ref().is_none_or(|page| page.key != key) {
            let source = Source::find(view.trace(), &self.file, &file.hash, places);
            let lines = highlighted(ui, &self.file, source.text.as_deref().unwrap_or_default());
            (self.page, self.is_scrolled_to_line) = (Some(Page { key, source, lines }), false);
            ui.ctx().request_repaint();
        }
        self.lines(ui, file, view.look(), asked);
    }
}

impl SourcePanel {
    fn turn_to(&mut self, file: &str, line: u32) {
        (self.file, self.line, self.is_scrolled_to_line) = (file.to_owned(), line, false);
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
                let width = ui.available_width().max(COLUMNS[2] + 24.0 + code.size().x);
                let (rect, response) = ui.allocate_exact_size(vec2(width, ROW), Sense::CLICK);
                let (painter, at) = (ui.painter(), |x: f32| rect.left_center() + vec2(x, 0.0));
                let write = |column: usize, words: String, ink: Color32| {
                    painter.text(at(COLUMNS[column]), Align2::RIGHT_CENTER, words, regular(11.0), ink);
                };
                if number == self.line {
                    painter.rect_filled(rect, 0.0, theme.accent.0.gamma_multiply(0.14));
                } else if cost.is_some() && response.hovered() {
                    painter.rect_filled(rect, 0.0, theme.raised.0);
                }
                write(2, number.to_string(), theme.faint_text.0.gamma_multiply(0.7));
                painter.galley(at(COLUMNS[2] + 12.0) - vec2(0.0, code.size().y / 2.0), code, theme.text.0);
                let Some(cost) = cost else { continue };
                let length = (COLUMNS[1] + 4.0) * cost.call_ns as f32 / most as f32;
                let bar = Rect::from_min_size(rect.min + vec2(0.0, 1.0), vec2(length, ROW - 2.0));
                painter.rect_filled(bar, 2.0, theme.plot.0.gamma_multiply(0.3));
                let ink = if cost.call_ns > 0 { theme.text.0 } else { theme.faint_text.0 };
                let time = cost.call_ns.max(cost.region_ns);
                write(0, format!("×{}", text::count(cost.count)), theme.faint_text.0);
                write(1, if time > 0 { text::time(time) } else { String::new() }, ink);
                let response = match [cost.call_ns, cost.submission_ns].map(text::time) {
                    [kernels, submission] if cost.submission_ns > 0 => response.on_hover_text_at_pointer(
                        format!("{kernels} in kernels, and {submission} on the host, which submits them"),
                    ),
                    _ => response,
                };
                if response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                    asked.push(Action::go_to(cost.example));
                }
            }
        });
    }
}

/// The whole text is highlighted at once, since a string may span lines.
fn highlighted(ui: &Ui, name: &str, code: &str) -> Vec<LayoutJob> {
    let language = if name.ends_with(".rs") { "rs" } else { "cpp" };
    let whole = highlight(ui.ctx(), ui.style(), &CodeTheme::from_style(ui.style()), code, language);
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
