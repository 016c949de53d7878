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
        let (order, sorting) = (&self.order(sheet), self.sorting);
        let width = |column: usize| {
            let has_words = !sheet.columns[column].is_narrow
                && sheet.rows.first().is_some_and(|row| row[column].words().is_some());
            if has_words { Width::Words(1.0) } else { Width::Figures(FIGURE_WIDTH) }
        };
        let bars = sorting.filter(|&(column, _)| column < sheet.columns.len()).and_then(|(column, _)| {
            let ends = [order.first()?, order.last()?].map(|&row| sheet.rows[row][column].size());
            Some((column, ends.into_iter().flatten().reduce(f64::max).filter(|&most| most > 0.0)?))
        });
        let widths = (0..sheet.columns.len()).map(width).collect();
        match (Grid { sheet, order, widths, sorting, bars, selected, hint, scrolls: true })
            .show(ui, cx.view.look())?
        {
            Click::Heading(column, descends) => self.sorting = Some((column, descends)),
            Click::Row(row, is_double) => return Some((row, is_double)),
        }
        None
    }
}
