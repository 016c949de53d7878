//! A sheet as a table that sorts, and copies and exports as CSV. Only the rows in view are drawn.

use std::sync::Arc;

use egui::{Align, Label, Layout, Rect, RichText, Sense, Shape, Stroke, Ui, pos2, vec2};
use egui_extras::TableBuilder;
use tracescape_analysis::sheet::{Sheet, Value};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::text;
use tracescape_scene::fonts::medium;

use super::rows::swatch;
use crate::actions::Action;
use crate::context::Context;

const ROW_HEIGHT: f32 = 19.0;
const FIGURE_WIDTH: f32 = 62.0;
const MIN_WORDS_WIDTH: f32 = 110.0;

/// A column, and whether its greatest value comes first.
type Sorting = Option<(usize, bool)>;

#[derive(Default)]
pub struct Table {
    /// None leaves the rows as the sheet has them.
    sorting: Sorting,
    order: Memo<(Same<Sheet>, Sorting), Arc<[usize]>>,
}

impl Table {
    /// Greatest first. That column has bars.
    pub fn sorted_by(column: usize) -> Self {
        Self { sorting: Some((column, true)), ..Self::default() }
    }

    fn order(&mut self, sheet: &Arc<Sheet>) -> Arc<[usize]> {
        let sorting = self.sorting.filter(|&(column, _)| column < sheet.columns.len());
        let (question, sorted) = ((Same(sheet.clone()), sorting), sheet.clone());
        let sort = move |_: &_| {
            let mut order: Vec<usize> = (0..sorted.rows.len()).collect();
            if let Some((column, descends)) = sorting {
                let compare = |a: usize, b: usize| sorted.rows[a][column].order(&sorted.rows[b][column]);
                order.sort_by(|&a, &b| if descends { compare(b, a) } else { compare(a, b) });
            }
            Ok(order.into())
        };
        self.order.ask(&question, MOMENT, sort);
        let known = self.order.latest().filter(|((own, _), _)| *own == question.0);
        known.map_or_else(|| (0..sheet.rows.len()).collect(), |(_, order)| order.clone())
    }

    /// Copy and Export, for the panel's row of controls.
    pub fn buttons(&mut self, ui: &mut Ui, sheet: &Arc<Sheet>, file_name: &str, cx: &mut Context) {
        if ui.button("Copy").on_hover_text("Copy the table as CSV").clicked() {
            let mut csv = Vec::new();
            if sheet.write_csv(self.order(sheet).iter().copied(), &mut csv).is_ok() {
                ui.ctx().copy_text(String::from_utf8_lossy(&csv).into_owned());
            }
        }
        if ui.button("Export…").on_hover_text("Save the table as a CSV file").clicked() {
            let (order, sheet) = (self.order(sheet), sheet.clone());
            cx.asked.push(Action::export("Export as CSV", file_name, move |path, _| {
                Ok(tracescape_core::write_whole(path, |out| sheet.write_csv(order.iter().copied(), out))?)
            }));
        }
    }

    /// Fills the room that is left. `hint` ends each row's tooltip, and says what a click does.
    /// Gives the position among the sheet's rows of one that is clicked, and whether that was twice.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        sheet: &Arc<Sheet>,
        selected: Option<usize>,
        hint: &str,
        cx: &mut Context,
    ) -> Option<(usize, bool)> {
        let (order, look, mut clicked) = (self.order(sheet), cx.view.look(), None);
        let has_words = |column: usize| {
            !sheet.columns[column].is_narrow
                && sheet.rows.first().is_some_and(|row| row[column].words().is_some())
        };
        let columns = 0..sheet.columns.len();
        let worded = columns.clone().filter(|&column| has_words(column)).count();
        let gap = ui.spacing().item_spacing.x;
        let spare = ui.available_width() - 12.0 - (columns.len() - worded) as f32 * (FIGURE_WIDTH + gap);
        let words_width = (spare / worded.max(1) as f32 - gap).max(MIN_WORDS_WIDTH);
        let bars = self.sorting.filter(|&(column, _)| columns.contains(&column)).and_then(|(column, _)| {
            let ends = [order.first()?, order.last()?].map(|&row| sheet.rows[row][column].size());
            Some((column, ends.into_iter().flatten().reduce(f64::max).filter(|&most| most > 0.0)?))
        });
        let layout = |column: usize| match has_words(column) {
            true => Layout::left_to_right(Align::Center),
            false => Layout::right_to_left(Align::Center),
        };

        let context = ui.ctx().clone();
        // Columns past the edge would otherwise go unnoticed.
        (ui.spacing_mut().scroll.dormant_handle_opacity, ui.spacing_mut().scroll.floating_width) = (0.5, 4.0);
        egui::ScrollArea::horizontal().id_salt("table").auto_shrink(false).show(ui, |ui| {
            ui.style_mut().interaction.selectable_labels = false;
            ui.spacing_mut().item_spacing.y = 0.0;
            let widths =
                columns.clone().map(|column| if has_words(column) { words_width } else { FIGURE_WIDTH });
            let table = TableBuilder::new(ui).striped(true).sense(Sense::click()).min_scrolled_height(0.0);
            let table =
                widths.fold(table, |table, width| table.column(egui_extras::Column::exact(width).clip(true)));
            let table = table.auto_shrink(false).header(ROW_HEIGHT + 3.0, |mut header| {
                for (at, column) in sheet.columns.iter().enumerate() {
                    let descends = self.sorting.filter(|sorting| sorting.0 == at).map(|sorting| sorting.1);
                    let (_, cell) = header.col(|ui| {
                        ui.with_layout(layout(at), |ui| heading(ui, &column.title, descends));
                    });
                    if cell.on_hover_text(format!("{}\nClick to sort.", column.tooltip).trim()).clicked() {
                        self.sorting = Some((at, descends.map_or(!has_words(at), |descends| !descends)));
                        context.request_repaint();
                    }
                }
            });
            table.body(|body| {
                body.rows(ROW_HEIGHT, order.len(), |mut row| {
                    let index = order[row.index()];
                    row.set_selected(selected == Some(index));
                    for (at, value) in sheet.rows[index].iter().enumerate() {
                        row.col(|ui| {
                            if let Some(((_, most), size)) =
                                bars.filter(|bars| bars.0 == at).zip(value.size())
                            {
                                let cell = ui.max_rect().shrink2(vec2(0.0, 2.0));
                                let bar = cell.with_min_x(cell.right() - cell.width() * (size / most) as f32);
                                ui.painter().rect_filled(bar, 2.0, look.theme().plot.0.gamma_multiply(0.25));
                            }
                            ui.with_layout(layout(at), |ui| {
                                if let Value::Name(name) = value {
                                    swatch(ui, look.colour_of(name));
                                }
                                let words = value
                                    .name()
                                    .map_or_else(|| value.text(), |name| super::rows::short(ui.ctx(), name));
                                ui.add(Label::new(words).truncate().show_tooltip_when_elided(false));
                            });
                        });
                    }
                    let response = row.response().on_hover_ui(|ui| {
                        for words in sheet.rows[index].iter().filter_map(Value::words) {
                            ui.label(text::printable(&words[..words.floor_char_boundary(600)]));
                        }
                        if !hint.is_empty() {
                            ui.weak(hint);
                        }
                    });
                    if response.clicked() {
                        clicked = Some((index, response.double_clicked()));
                    }
                });
            });
        });
        clicked
    }
}

fn heading(ui: &mut Ui, title: &str, descends: Option<bool>) {
    let colour = if descends.is_some() { ui.visuals().text_color() } else { ui.visuals().weak_text_color() };
    ui.spacing_mut().item_spacing.x = 3.0;
    ui.add(Label::new(RichText::new(text::printable(title)).font(medium(12.0)).color(colour)).truncate());
    if let Some(descends) = descends {
        let (room, _) = ui.allocate_exact_size(vec2(7.0, 4.0), Sense::hover());
        let Rect { min, max } = room;
        let (base, tip) = if descends { (min.y, max.y) } else { (max.y, min.y) };
        let corners = vec![pos2(min.x, base), pos2(max.x, base), pos2(room.center().x, tip)];
        ui.painter().add(Shape::convex_polygon(corners, colour, Stroke::NONE));
    }
}
