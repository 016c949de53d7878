//! The Views panel: the views that apply to the trace, and the picture of the chosen one.

mod bundle;
mod canvas;
mod chart;
mod click;
mod heat_map;
mod list;

use std::sync::Arc;

use bevy_egui::egui::{Button, ComboBox, Frame, Label, Panel, RichText, ScrollArea, Ui};
use rustc_hash::FxHashMap;
use tracescape_trace::workbench::views::{Mark, View, ViewData};

pub(super) use list::in_details;

use super::Shared;
use super::shared::Inquiry;
use super::table::Table;
use crate::actions::Action;
use crate::scene::job::{Job, Same};
use crate::sheet::Sheet;
use crate::text;
use crate::views::bundle::Ring;
use crate::views::{self, Catalogue, Offer, Provider, ViewName};
use crate::window::views::ViewsAction;
use canvas::{Canvas, Target};
use click::{follow, query_of};

/// A panel this wide has the list of views beside the picture.
const WIDE: f32 = 820.0;
const LIST_WIDTH: f32 = 250.0;
const MAX_PROBLEMS: usize = 2;

#[derive(Default)]
pub struct ViewsView {
    /// For that state of the trace, and that revision of the user's files.
    pub catalogue: Job<(Option<usize>, u64), Result<Arc<Catalogue>, String>>,
    /// The panels have been drawn with the catalogue as it is now.
    pub is_current: bool,
    pub chosen: Option<ViewName>,
    shown: Option<(ViewName, Showing)>,
}

/// What is forgotten when another view is chosen.
#[derive(Default)]
struct Showing {
    inquiry: Inquiry<Same<View>, Answer>,
    table: Option<Table>,
    as_table: bool,
    /// None until the user chooses one.
    measure: Option<usize>,
}

struct Answer {
    data: ViewData,
    sheet: Arc<Sheet>,
    /// Empty for any mark but a bundle.
    ring: Ring,
    /// The measures that the mark can draw and that have any value but zero.
    drawable: Vec<usize>,
    /// The rows of a table, by the query that marks each.
    rows: FxHashMap<String, usize>,
}

impl Answer {
    fn new(data: ViewData) -> Self {
        let links = data.cells.iter().filter(|_| data.mark == Mark::Bundle).map(|cell| &cell.at[..]);
        let is_drawable = |&at: &usize| {
            (data.columns[at].is_additive || data.mark != Mark::Stacked)
                && data.cells.iter().any(|cell| cell.values[at].is_some_and(|value| value != 0.0))
        };
        let rows = data.cells.iter().enumerate().rev().filter(|_| data.mark == Mark::Table);
        Self {
            ring: Ring::new(&links.collect::<Vec<_>>()),
            sheet: views::sheet(&data).into(),
            drawable: (0..data.columns.len()).filter(is_drawable).collect(),
            rows: rows.filter_map(|(row, cell)| Some((query_of(&data, cell)?, row))).collect(),
            data,
        }
    }

    fn drawn(&self, chosen: Option<usize>) -> usize {
        chosen.filter(|at| self.drawable.contains(at)).or(self.drawable.first().copied()).unwrap_or(0)
    }
}

impl ViewsView {
    fn offered(&self) -> Option<&Arc<Catalogue>> {
        self.catalogue.latest()?.1.as_ref().ok()
    }

    /// For the window tests.
    pub fn status(&self) -> Option<serde_json::Value> {
        let catalogue = self.offered()?;
        let answered = self.shown.as_ref().and_then(|(_, showing)| showing.inquiry.latest());
        Some(serde_json::json!({
            "offers": catalogue.offers.iter().map(|offer| &offer.view.title).collect::<Vec<_>>(),
            "problems": catalogue.problems.iter().map(|(_, problem)| &problem.message).collect::<Vec<_>>(),
            "shown": answered.map(|((_, view), _)| &view.0.title),
            "cells": answered.and_then(|(_, answer)| Some(answer.as_ref().ok()?.data.cells.len())),
        }))
    }

    pub(super) fn show(&mut self, ui: &mut Ui, shared: &mut Shared) {
        let catalogue = match self.catalogue.latest() {
            Some((_, Ok(catalogue))) => catalogue.clone(),
            Some((_, Err(error))) => {
                return drop(ui.colored_label(ui.visuals().warn_fg_color, text::printable(error)));
            }
            None => {
                return drop(ui.weak("The views that suit this trace come once it has been looked through."));
            }
        };
        let offer = catalogue.nearest(self.chosen.as_ref());
        let is_wide = ui.available_width() >= WIDE;
        if is_wide {
            let side = Panel::left("views").frame(Frame::NONE).resizable(false).show_separator_line(false);
            side.exact_size(LIST_WIDTH).show(ui, |ui| {
                let area =
                    ScrollArea::vertical().id_salt("views").auto_shrink(false).max_width(LIST_WIDTH - 12.0);
                area.show(ui, |ui| list::show(ui, &catalogue, offer, shared.asked));
            });
        }
        problems(ui, &catalogue, shared);
        let Some(offer) = offer else {
            return drop(ui.weak("A trace with slices would fill this, as would File > Open a view file."));
        };
        self.shown.take_if(|(name, _)| *name != offer.name);
        let (_, showing) = self.shown.get_or_insert_with(|| (offer.name.clone(), Showing::default()));
        showing.show(ui, offer, (!is_wide).then_some(&*catalogue), shared);
    }
}

fn problems(ui: &mut Ui, catalogue: &Catalogue, shared: &mut Shared) {
    for (provider, problem) in catalogue.problems.iter().take(MAX_PROBLEMS) {
        Frame::new().fill(ui.visuals().faint_bg_color).corner_radius(4).inner_margin(6).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.colored_label(ui.visuals().warn_fg_color, text::printable(&problem.message));
            ui.spacing_mut().item_spacing.y = 0.0;
            ScrollArea::horizontal().id_salt(&problem.message).show(ui, |ui| {
                for line in problem.excerpt.lines() {
                    ui.add(Label::new(RichText::new(line).monospace().size(11.5)).extend());
                }
            });
            if catalogue.offers.iter().all(|offer| offer.name.provider != *provider) {
                close_button(ui, provider, shared);
            }
        });
    }
    if catalogue.problems.len() > MAX_PROBLEMS {
        ui.weak(format!("and {} more", catalogue.problems.len() - MAX_PROBLEMS));
    }
}

fn close_button(ui: &mut Ui, provider: &Provider, shared: &mut Shared) {
    let Provider::User(path) = provider else { return };
    if ui
        .button("Close the file")
        .on_hover_text(format!("Stop showing the views of {}", path.display()))
        .clicked()
    {
        shared.asked.push(Action::Views(ViewsAction::Forget(path.clone())));
    }
}

impl Showing {
    /// With a catalogue, the title is a menu of its views.
    fn show(&mut self, ui: &mut Ui, offer: &Offer, menu: Option<&Catalogue>, shared: &mut Shared) {
        let (view, title) = (offer.view.clone(), text::printable(&offer.view.title));
        let Self { inquiry, table, as_table, measure } = self;
        let known =
            inquiry.latest().and_then(|(_, answer)| answer.as_ref().ok()).filter(|_| offer.lack.is_none());
        ui.horizontal_wrapped(|ui| {
            if let Some(catalogue) = menu {
                let width = ui.available_width().min(LIST_WIDTH + 20.0);
                let menu =
                    ComboBox::from_id_salt("view").selected_text(title).width(width).height(420.0).truncate();
                ui.allocate_ui([width, 20.0].into(), |ui| {
                    let menu = menu.show_ui(ui, |ui| list::show(ui, catalogue, Some(offer), shared.asked));
                    menu.response.on_hover_text("The views that suit this trace");
                });
            } else {
                ui.add(Label::new(RichText::new(title).font(crate::theme::medium(13.5))).truncate());
                ui.add_space(8.0);
            }
            if let Some(answer @ Answer { data, sheet, .. }) = known {
                choices(ui, answer, as_table, measure);
                table.get_or_insert_with(|| table_for(data)).buttons(ui, sheet, "view.csv", shared);
            }
            close_button(ui, &offer.name.provider, shared);
        });
        if let Some(lack) = &offer.lack {
            return drop(ui.weak(text::printable(&format!("This view does not apply: it needs {lack}."))));
        }
        if !view.about.is_empty() {
            ui.add(Label::new(RichText::new(text::printable(&view.about)).weak().size(11.5)).truncate());
        }
        let had_answer = known.is_some();
        let work = move |scope: &_, progress: &_| view.evaluate(scope, progress).map(Answer::new);
        let Some(answer @ Answer { data, sheet, ring, rows, .. }) =
            shared.answer(ui, inquiry, Same(offer.view.clone()), work)
        else {
            return;
        };
        if !had_answer {
            // The row of controls was laid out without it.
            return ui.ctx().request_discard("a view's first answer");
        }
        if data.cells.is_empty() {
            return drop(ui.weak("Nothing that this view selects lies in the analysed time and filter."));
        }
        if *as_table || data.mark == Mark::Table {
            let lit = rows.get(&shared.viewer.search.spotlight).copied();
            let input =
                table.get_or_insert_with(|| table_for(data)).show(ui, sheet, lit, canvas::CELL_HINT, shared);
            let row = input.double_clicked.or(input.clicked).map(Target::Cell);
            return row.into_iter().for_each(|row| follow(data, row, input.double_clicked.is_some(), shared));
        }
        picture(ui, data, ring, answer.drawn(*measure), shared);
    }
}

/// Fills the room that is left with the data's mark, and follows a click on it.
pub(super) fn picture(ui: &mut Ui, data: &ViewData, ring: &Ring, measure: usize, shared: &mut Shared) {
    let mut canvas = Canvas::new(ui, data, measure, shared.viewer.look);
    let target = match data.mark {
        Mark::HeatMap => heat_map::draw(&mut canvas),
        Mark::Bundle => bundle::draw(&mut canvas, ring),
        _ => chart::draw(&mut canvas),
    };
    if let Some((target, is_double)) = canvas.finish(target) {
        follow(data, target, is_double, shared);
    }
}

/// Sorted, the row of the rest would stand among the others.
fn table_for(data: &ViewData) -> Table {
    let has_rest = data.cells.last().is_some_and(|cell| data.tick(cell, 0).joined > 0);
    if data.mark == Mark::Table && !has_rest { Table::sorted_by(data.axes.len()) } else { Table::default() }
}

fn choices(ui: &mut Ui, answer: &Answer, as_table: &mut bool, measure: &mut Option<usize>) {
    let data = &answer.data;
    if data.mark == Mark::Table {
        return;
    }
    for (at, column) in answer.drawable.iter().map(|&at| (at, &data.columns[at])) {
        let button =
            Button::selectable(!*as_table && answer.drawn(*measure) == at, text::printable(&column.title));
        if ui.add(button).on_hover_text(format!("Draw this measure. {}", column.meaning)).clicked() {
            (*as_table, *measure) = (false, Some(at));
        }
    }
    *as_table ^= ui.add(Button::selectable(*as_table, "Table")).on_hover_text("Show the figures").clicked();
    ui.add_space(8.0);
}
