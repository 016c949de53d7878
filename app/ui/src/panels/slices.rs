//! Every slice of the scope as a row. It scrolls by rows, since no float counts the points of 100 million.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{Align, DragValue, Key, Layout, PopupCloseBehavior, Rect, ScrollArea, Sense, Ui, UiBuilder, vec2};
use tracescape_analysis::listing::{Field, Listing, Order, Rows};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::text;
use tracescape_scene::selection::Selection;
use tracescape_scene::view::ViewAction;

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::insights::Inquiry;
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::say_empty;
use crate::widgets::grid::{Click, FIGURE_WIDTH, Grid, HEADING_HEIGHT, ROW_HEIGHT, Width};
use crate::widgets::rows::warn;

const BAR_WIDTH: f32 = 10.0;
const MIN_HANDLE: f32 = 24.0;
const MAX_OFFERED_KEYS: usize = 200;

type InView = (Same<Listing>, Range<u64>, Vec<Field>);

#[derive(Default)]
pub struct SlicesPanel {
    order: Order,
    /// The arguments that have columns, and all that have come into view.
    chosen: Vec<String>,
    offered: BTreeSet<String>,
    /// The first row in view.
    top: f64,
    listing: Inquiry<Order, Arc<Listing>>,
    rows: Memo<InView, Rows>,
}

impl Panel for SlicesPanel {
    fn about() -> About {
        About::new(Tab("Slices"), "Slices", Place::Workbench(Opens::WithTimeline)).with_key(ctrl(Key::L))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let order = self.order.clone();
        let listing = cx.answer(ui, &mut self.listing, order.clone(), |subject, progress| {
            Listing::new(subject.scope.clone(), order, progress).map(Arc::new)
        });
        let Some(listing) = listing.cloned() else { return };
        if listing.count() == 0 {
            return say_empty(ui);
        }
        self.controls(ui, &listing, cx);

        let room = ui.available_rect_before_wrap();
        let (table, bar) = room.split_left_right_at_x(room.right() - BAR_WIDTH);
        let fitting = ((room.height() - HEADING_HEIGHT) / ROW_HEIGHT).max(1.0) as u64;
        self.scroll(ui, table, bar.with_min_y(bar.top() + HEADING_HEIGHT), [fitting, listing.count()]);

        let question = (Same(listing), self.top as u64..self.top as u64 + fitting, self.fields());
        let (Same(listing), rows, fields) = question.clone();
        self.rows.cancel_unless(|running| running.0 == question.0);
        self.rows.ask(&question, MOMENT, move |progress| Ok(listing.rows(rows, &fields, progress)?));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(table));
        if self.is_behind() {
            ui.multiply_opacity(0.45);
        }
        self.table(ui, cx);
    }
}

impl SlicesPanel {
    /// The rows that it shows have been others than those of the bar for long enough to notice.
    fn is_behind(&self) -> bool {
        self.rows.progress() < 1.0 && self.rows.elapsed() > 10 * MOMENT
    }

    fn fields(&self) -> Vec<Field> {
        Field::USUAL.into_iter().chain(self.chosen.iter().cloned().map(Field::Argument)).collect()
    }

    fn controls(&mut self, ui: &mut Ui, listing: &Arc<Listing>, cx: &mut Context) {
        ui.horizontal(|ui| {
            let mut row = self.top as u64 + 1;
            let field = DragValue::new(&mut row).range(1..=listing.count()).update_while_editing(false);
            let field = field.custom_formatter(|row, _| text::count(row as u64));
            ui.weak("From row");
            if ui.add(field.custom_parser(|typed| typed.replace([',', ' '], "").parse().ok())).changed() {
                self.top = (row - 1) as f64;
            }
            ui.weak(format!("of {}", text::counted(listing.count(), "slice")));
            if self.is_behind() {
                ui.weak(format!("· finding these rows, {:.0}%", 100.0 * self.rows.progress()));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui.button("Export…").on_hover_text("Save all rows as a CSV file").clicked() {
                    let (listing, fields) = (listing.clone(), self.fields());
                    cx.asked.push(Action::export("Export as CSV", "slices.csv", move |path, progress| {
                        Ok(tracescape_core::write_whole(path, |out| {
                            listing.write_csv(&fields, out, progress)
                        })?)
                    }));
                }
                let stays = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
                ui.add_enabled_ui(!self.offered.is_empty(), |ui| {
                    let menu = MenuButton::new("Arguments").config(stays);
                    let (button, _) = menu.ui(ui, |ui| {
                        ScrollArea::vertical().max_height(360.0).show(ui, |ui| self.choices(ui))
                    });
                    button.on_hover_text("Add a column for an argument of the rows that you have seen");
                });
            });
        });
    }

    fn choices(&mut self, ui: &mut Ui) {
        for key in &self.offered {
            let mut is_chosen = self.chosen.contains(key);
            if ui.checkbox(&mut is_chosen, text::short_name(key)).changed() {
                self.chosen.retain(|own| own != key);
                self.chosen.extend(is_chosen.then(|| key.clone()));
            }
        }
        if !self.fields().contains(&self.order.field) {
            self.order = Order::default();
        }
    }

    fn scroll(&mut self, ui: &mut Ui, table: Rect, bar: Rect, [fitting, count]: [u64; 2]) {
        let last = count.saturating_sub(fitting) as f64;
        if ui.rect_contains_pointer(table.union(bar)) {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta.y) / ROW_HEIGHT);
        }
        let length = (bar.height() * fitting as f32 / count as f32).max(MIN_HANDLE);
        let (travel, response) = (
            (bar.height() - length).max(1.0),
            ui.interact(bar, ui.id().with("bar"), Sense::click_and_drag()),
        );
        if let Some(pointer) = response.interact_pointer_pos() {
            self.top = last * f64::from((pointer.y - bar.top() - length / 2.0) / travel);
        }
        self.top = self.top.clamp(0.0, last);
        if last > 0.0 {
            let corner = bar.min + vec2(3.0, travel * (self.top / last) as f32);
            let colour = if response.hovered() || response.dragged() {
                ui.visuals().text_color()
            } else {
                ui.visuals().weak_text_color()
            };
            ui.painter().rect_filled(
                Rect::from_min_size(corner, vec2(BAR_WIDTH - 4.0, length)),
                3.0,
                colour.gamma_multiply(0.7),
            );
        }
    }

    fn table(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(((Same(listing), _, fields), Rows { sheet, slices, keys })) = self.rows.latest() else {
            return self
                .rows
                .outcome()
                .and_then(|own| own.as_ref().err())
                .into_iter()
                .for_each(|error| warn(ui, error));
        };
        if self.offered.len() > MAX_OFFERED_KEYS {
            self.offered = self.chosen.iter().cloned().collect();
        }
        self.offered.extend(keys.iter().take(MAX_OFFERED_KEYS).cloned());
        let width = |field: &Field| match field {
            Field::Start => Width::Figures(128.0),
            Field::Duration | Field::Depth => Width::Figures(FIGURE_WIDTH),
            Field::Name => Width::Words(3.0),
            Field::Track => Width::Words(2.5),
            Field::Category | Field::Argument(_) => Width::Words(1.0),
        };
        let Order { field, descends } = listing.order();
        let grid = Grid {
            sheet,
            order: &Vec::from_iter(0..slices.len()),
            widths: fields.iter().map(width).collect(),
            sorting: fields.iter().position(|own| own == field).map(|column| (column, *descends)),
            bars: None,
            selected: slices.iter().position(|&id| Some(id) == cx.view.selected_slice()),
            hint: "Click to select it, double-click to go there.",
            scrolls: false,
        };
        match grid.show(ui, cx.view.look()) {
            Some(Click::Heading(column, descends)) => {
                let descends = if fields[column] == *field {
                    descends
                } else {
                    matches!(fields[column], Field::Duration | Field::Argument(_))
                };
                (self.order, self.top) = (Order { field: fields[column].clone(), descends }, 0.0);
            }
            Some(Click::Row(row, true)) => cx.asked.push(Action::go_to(slices[row])),
            Some(Click::Row(row, false)) => {
                cx.asked.push(Action::View(ViewAction::Select(Some(Selection::Slice(slices[row])))))
            }
            None => {}
        }
    }
}
