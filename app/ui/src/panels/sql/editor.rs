//! The query's text, highlighted, with what the word at the cursor may become.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::text_edit::TextEditOutput;
use egui::{
    Button, FontId, Id, Key, Modifiers, Popup, PopupAnchor, RichText, ScrollArea, Stroke, TextEdit,
    TextFormat, Ui,
};
use tracescape_common::theme::Theme;
use tracescape_core::text;
use tracescape_sql::text::{Token, tokens};

use super::completion::{Offer, offers};
use crate::context::Context;

const FONT: FontId = FontId::monospace(12.5);

#[derive(Default)]
pub struct Editor {
    pub text: String,
    pub takes_focus: bool,
    completion: Option<Completion>,
}

struct Completion {
    place: Range<usize>,
    offers: Vec<Offer>,
    /// Once the arrow keys have chosen one, Enter takes it too.
    chosen: Option<usize>,
}

fn id() -> Id {
    Id::new("sql")
}

impl Editor {
    pub fn has_focus(&self, ui: &Ui) -> bool {
        ui.memory(|memory| memory.has_focus(id()))
    }

    pub fn replace_text(&mut self, sql: &str) {
        (self.text, self.completion, self.takes_focus) = (sql.to_owned(), None, true);
    }

    /// Fills the room that is left.
    pub fn show(&mut self, ui: &mut Ui, mistake: Option<Range<usize>>, cx: &Context) {
        if let Some(nth) = self.steer(ui) {
            self.complete(ui, nth);
        }
        let (theme, known) = (cx.view.theme(), self.text.clone());
        let mut layouter = |ui: &Ui, typed: &dyn egui::TextBuffer, width: f32| {
            let mut job =
                highlighted(typed.as_str(), mistake.clone().filter(|_| typed.as_str() == known), theme);
            job.wrap.max_width = width;
            ui.fonts_mut(|fonts| fonts.layout_job(job))
        };
        let room = ui.available_size();
        let field =
            TextEdit::multiline(&mut self.text).id(id()).font(FONT).lock_focus(true).layouter(&mut layouter);
        let rows = ((room.y - 6.0) / ui.fonts_mut(|fonts| fonts.row_height(&FONT))).max(1.0) as usize;
        let field = field.hint_text("SELECT … FROM slice").desired_width(room.x).desired_rows(rows);
        let output = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| field.show(ui)).inner;
        if std::mem::take(&mut self.takes_focus) {
            output.response.request_focus();
        }
        let cursor = output.cursor_range.and_then(|range| range.single());
        let byte = cursor
            .map(|at| self.text.char_indices().nth(at.index.into()).map_or(self.text.len(), |own| own.0));
        if output.response.changed() {
            let found = byte.and_then(|byte| offers(&self.text, byte, &cx.document.trace));
            self.completion = found.map(|(place, offers)| Completion { place, offers, chosen: None });
        }
        self.completion
            .take_if(|own| byte.is_some_and(|byte| !(own.place.start..=own.place.end).contains(&byte)));
        if let Some(nth) = self.list(ui, &output) {
            self.complete(ui, nth);
        }
    }

    /// Takes the keys that the list of offers needs. Gives the offer that is accepted.
    fn steer(&mut self, ui: &Ui) -> Option<usize> {
        let completion = self.completion.as_mut()?;
        let is_pressed = |key: Key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        let count = completion.offers.len();
        if is_pressed(Key::ArrowDown) {
            completion.chosen = Some((completion.chosen.unwrap_or(0) + 1) % count);
        } else if is_pressed(Key::ArrowUp) {
            completion.chosen = Some((completion.chosen.unwrap_or(0) + count - 1) % count);
        } else if is_pressed(Key::Tab) || completion.chosen.is_some() && is_pressed(Key::Enter) {
            return completion.chosen.or(Some(0));
        } else if is_pressed(Key::Escape) {
            (self.completion, self.takes_focus) = (None, true);
        }
        None
    }

    fn complete(&mut self, ui: &Ui, nth: usize) {
        let Some(Completion { place, offers, .. }) = self.completion.take() else { return };
        self.text.replace_range(place.clone(), &offers[nth].text);
        let end = CCursor::new(self.text[..place.start + offers[nth].text.len()].chars().count());
        let mut state = TextEdit::load_state(ui.ctx(), id()).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::one(end)));
        state.store(ui.ctx(), id());
        self.takes_focus = true;
    }

    /// As a popup that egui knows to be open, so that Esc closes it and does nothing else. Gives the offer that is clicked.
    fn list(&mut self, ui: &Ui, output: &TextEditOutput) -> Option<usize> {
        let popup = id().with("offers");
        let Some(Completion { place, offers, chosen }) = &self.completion else {
            Popup::close_id(ui.ctx(), popup);
            return None;
        };
        Popup::open_id(ui.ctx(), popup);
        let start = output.galley.pos_from_cursor(CCursor::new(self.text[..place.start].chars().count()));
        let anchor = PopupAnchor::ParentRect(start.translate(output.galley_pos.to_vec2()));
        let shown = Popup::new(popup, ui.ctx().clone(), anchor, ui.layer_id())
            .open_memory(None)
            .gap(2.0)
            .show(|ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                let mut clicked = None;
                ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
                    for (nth, Offer { text, about }) in offers.iter().enumerate() {
                        let words =
                            RichText::new(text::printable(&text[..text.floor_char_boundary(70)])).font(FONT);
                        let row = Button::selectable(nth == chosen.unwrap_or(0), words)
                            .right_text(RichText::new(*about).weak());
                        clicked = clicked.or(ui.add(row).clicked().then_some(nth));
                    }
                });
                clicked
            });
        let clicked = shown.and_then(|shown| shown.inner);
        if clicked.is_none() && !Popup::is_id_open(ui.ctx(), popup) {
            self.completion = None;
        }
        clicked
    }
}

fn highlighted(sql: &str, mistake: Option<Range<usize>>, theme: &Theme) -> LayoutJob {
    // One at the very end has no letter of its own, and marks the last.
    let mistake =
        mistake.map_or(0..0, |own| if own.is_empty() { own.start.saturating_sub(1)..own.end } else { own });
    let mut job = LayoutJob::default();
    for (token, place) in tokens(sql) {
        let mut format = TextFormat::simple(
            FONT,
            match token {
                Token::Keyword => theme.plot.0,
                Token::Function => theme.communication.0.lerp_to_gamma(theme.text.0, 0.4),
                Token::Text | Token::Number => theme.accent.0,
                Token::Comment | Token::Sign => theme.faint_text.0,
                Token::Name | Token::Space => theme.text.0,
            },
        );
        if place.start < mistake.end && mistake.start < place.end {
            (format.color, format.underline) = (theme.warning.0, Stroke::new(1.5, theme.warning.0));
        }
        job.append(&sql[place], 0.0, format);
    }
    if sql.is_empty() {
        job.append("", 0.0, TextFormat::simple(FONT, theme.text.0));
    }
    job
}
