//! The Views panel: the views that apply to the trace, and the picture of the chosen one.

use std::sync::Arc;

use egui::{Button, ComboBox, Frame, Key, Label, RichText, ScrollArea, Ui};
use rustc_hash::FxHashMap;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::sheet::Sheet;
use tracescape_analysis::views::{Catalogue, Mark, Offer, Provider, View, ViewData, ViewName};
use tracescape_common::memo::Same;
use tracescape_core::text;
use tracescape_scene::fonts::medium;

use crate::actions::{Action, Tab, ViewsAction};
use crate::commands::ctrl;
use crate::context::Context;
use crate::insights::Inquiry;
use crate::layouts::bundle::Ring;
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::rows::{and_more, is_pressed, warn};
use crate::widgets::table::Table;
use crate::widgets::views::{CELL_HINT, Target, follow, list, picture, query_of};

/// A panel this wide has the list of views beside the picture.
const WIDE: f32 = 820.0;
const LIST_WIDTH: f32 = 250.0;
const MAX_PROBLEMS: usize = 2;

#[derive(Default)]
pub struct ViewsPanel {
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
            sheet: data.sheet().into(),
            drawable: (0..data.columns.len()).filter(is_drawable).collect(),
            rows: rows.filter_map(|(row, cell)| Some((query_of(&data, cell)?, row))).collect(),
            data,
        }
    }

    fn drawn(&self, chosen: Option<usize>) -> usize {
        chosen.filter(|at| self.drawable.contains(at)).or(self.drawable.first().copied()).unwrap_or(0)
    }
}

impl Panel for ViewsPanel {
    fn about() -> About {
        About::new(Tab::VIEWS, "Views", Place::Workbench(Opens::WithTimeline)).with_key(ctrl(Key::Num6))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let catalogue = match cx.run.insights.catalogue.outcome() {
            Some(Ok(catalogue)) => catalogue.clone(),
            Some(Err(error)) => return warn(ui, error),
            None => {
                return drop(ui.weak("The views that suit this trace come once it has been looked through."));
            }
        };
        let offer = catalogue.nearest(cx.state.view_files.chosen.as_ref());
        let is_wide = ui.available_width() >= WIDE;
        if is_wide {
            let side =
                egui::Panel::left("views").frame(Frame::NONE).resizable(false).show_separator_line(false);
            side.exact_size(LIST_WIDTH).show(ui, |ui| {
                let area =
                    ScrollArea::vertical().id_salt("views").auto_shrink(false).max_width(LIST_WIDTH - 12.0);
                area.show(ui, |ui| list::show(ui, &catalogue, offer, cx.asked));
            });
        }
        problems(ui, &catalogue, cx);
        let Some(offer) = offer else {
            return drop(ui.weak("A trace with slices would fill this, as would File > Open a view file."));
        };
        self.shown.take_if(|(name, _)| *name != offer.name);
        let (_, showing) = self.shown.get_or_insert_with(|| (offer.name.clone(), Showing::default()));
        showing.show(ui, offer, (!is_wide).then_some(&*catalogue), cx);
    }
}

fn problems(ui: &mut Ui, catalogue: &Catalogue, cx: &mut Context) {
    for (provider, problem) in catalogue.problems.iter().take(MAX_PROBLEMS) {
        Frame::new().fill(ui.visuals().faint_bg_color).corner_radius(4).inner_margin(6).show(ui, |ui| {
            ui.set_width(ui.available_width());
            warn(ui, &problem.message);
            ui.spacing_mut().item_spacing.y = 0.0;
            ScrollArea::horizontal().id_salt(&problem.message).show(ui, |ui| {
                for line in problem.excerpt.lines() {
                    ui.add(Label::new(RichText::new(line).monospace().size(11.5)).extend());
                }
            });
            if catalogue.offers.iter().all(|offer| offer.name.provider != *provider) {
                close_button(ui, provider, cx);
            }
        });
    }
    and_more(ui, catalogue.problems.len(), MAX_PROBLEMS);
}

fn close_button(ui: &mut Ui, provider: &Provider, cx: &mut Context) {
    let Provider::User(path) = provider else { return };
    if is_pressed(ui, Button::new("Close the file"), format!("Stop showing the views of {}", path.display()))
    {
        cx.asked.push(Action::Views(ViewsAction::Forget(path.clone())));
    }
}

impl Showing {
    /// With a catalogue, the title is a menu of its views.
    fn show(&mut self, ui: &mut Ui, offer: &Offer, menu: Option<&Catalogue>, cx: &mut Context) {
        let (view, title) = (offer.view.clone(), text::printable(&offer.view.title));
        let Self { inquiry, table, as_table, measure } = self;
        let known = inquiry.answer().filter(|_| offer.lack.is_none());
        ui.horizontal_wrapped(|ui| {
            if let Some(catalogue) = menu {
                let width = ui.available_width().min(LIST_WIDTH + 20.0);
                let menu =
                    ComboBox::from_id_salt("view").selected_text(title).width(width).height(420.0).truncate();
                ui.allocate_ui([width, 20.0].into(), |ui| {
                    let menu = menu.show_ui(ui, |ui| list::show(ui, catalogue, Some(offer), cx.asked));
                    menu.response.on_hover_text("The views that suit this trace");
                });
            } else {
                ui.add(Label::new(RichText::new(title).font(medium(13.5))).truncate());
                ui.add_space(8.0);
            }
            if let Some(answer @ Answer { data, sheet, .. }) = known {
                choices(ui, answer, as_table, measure);
                table.get_or_insert_with(|| table_for(data)).buttons(ui, sheet, "view.csv", cx);
            }
            close_button(ui, &offer.name.provider, cx);
        });
        if let Some(lack) = &offer.lack {
            return drop(ui.weak(text::printable(&format!("This view does not apply: it needs {lack}."))));
        }
        if !view.about.is_empty() {
            ui.add(Label::new(RichText::new(text::printable(&view.about)).weak().size(11.5)).truncate());
        }
        let had_answer = known.is_some();
        let work =
            move |subject: &Subject, progress: &_| view.evaluate(&subject.scope, progress).map(Answer::new);
        let Some(answer @ Answer { data, sheet, ring, rows, .. }) =
            cx.answer(ui, inquiry, Same(offer.view.clone()), work)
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
            let lit = rows.get(&cx.view.search.spotlight).copied();
            let clicked = table.get_or_insert_with(|| table_for(data)).show(ui, sheet, lit, CELL_HINT, cx);
            let Some((row, is_double)) = clicked else { return };
            return follow(data, Target::Cell(row), is_double, cx);
        }
        picture(ui, data, ring, answer.drawn(*measure), cx);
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
