//! A sheet as a table that sorts, and copies and exports as CSV.

use std::sync::Arc;

use egui::Ui;
use tracescape_analysis::sheet::Sheet;
use tracescape_common::job::MOMENT;
use tracescape_common::memo::{Memo, Same};

use super::grid::{Click, FIGURE_WIDTH, Grid, Sorting, Width};
use crate::actions::Action;
use crate::context::Context;

#[derive(Default)]
pub struct Table {
    /// None leaves the rows as the sheet has them.
    sorting: Sorting,
    /// Its columns of figures are as wide as their titles and first rows.
    is_fitted: bool,
    order: Memo<(Same<Sheet>, Sorting), Arc<[usize]>>,
}

impl Table {
    /// Greatest first. That column has bars.
    pub fn sorted_by(column: usize) -> Self {
        Self { sorting: Some((column, true)), ..Self::default() }
    }

    /// For columns of which nothing is known beforehand.
    pub fn fitted() -> Self {
        Self { is_fitted: true, ..Self::default() }
    }

    fn width(&self, sheet: &Sheet, column: usize) -> Width {
        const LETTER: f32 = 7.8;
        let looked_at = if self.is_fitted { 64 } else { 1 };
        let cells = sheet
            .rows
            .iter()
            .take(looked_at)
            .chain(sheet.rows.last().filter(|_| self.is_fitted))
            .map(|row| &row[column]);
        if !sheet.columns[column].is_narrow && cells.clone().any(|cell| cell.words().is_some()) {
            return Width::Words(1.0);
        }
        let letters =
            cells.map(|cell| cell.text().len()).chain([sheet.columns[column].title.len().min(30) + 1]);
        Width::Figures(
            FIGURE_WIDTH.max(LETTER * letters.filter(|_| self.is_fitted).max().unwrap_or(0) as f32),
        )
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

    pub fn copy_button(&mut self, ui: &mut Ui, sheet: &Arc<Sheet>) {
        if ui.button("Copy").on_hover_text("Copy the table as CSV").clicked() {
            let mut csv = Vec::new();
            if sheet.write_csv(self.order(sheet).iter().copied(), &mut csv).is_ok() {
                ui.ctx().copy_text(String::from_utf8_lossy(&csv).into_owned());
            }
        }
    }

    /// Copy and Export, for the panel's row of controls.
    pub fn buttons(&mut self, ui: &mut Ui, sheet: &Arc<Sheet>, file_name: &str, cx: &mut Context) {
        self.copy_button(ui, sheet);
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
        let (order, sorting) = (&self.order(sheet), self.sorting);
        let bars = sorting.filter(|&(column, _)| column < sheet.columns.len()).and_then(|(column, _)| {
            let ends = [order.first()?, order.last()?].map(|&row| sheet.rows[row][column].size());
            Some((column, ends.into_iter().flatten().reduce(f64::max).filter(|&most| most > 0.0)?))
        });
        let widths = (0..sheet.columns.len()).map(|column| self.width(sheet, column)).collect();
        match (Grid { sheet, order, widths, sorting, bars, selected, hint, scrolls: true })
            .show(ui, cx.view.look())?
        {
            Click::Heading(column, descends) => self.sorting = Some((column, descends)),
            Click::Row(row, is_double) => return Some((row, is_double)),
        }
        None
    }
}
