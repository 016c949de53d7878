//! Draws the rows of a sheet that are in view, under their headings.

use egui::{Align, Label, Layout, Rect, RichText, Sense, Shape, Stroke, Ui, pos2, vec2};
use egui_extras::TableBuilder;
use tracescape_analysis::sheet::{Sheet, Value};
use tracescape_common::theme::Look;
use tracescape_core::text;
use tracescape_scene::fonts::medium;

use super::rows::{short, swatch};

pub const ROW_HEIGHT: f32 = 19.0;
pub const HEADING_HEIGHT: f32 = ROW_HEIGHT + 3.0;
pub const FIGURE_WIDTH: f32 = 62.0;
const MIN_WORDS_WIDTH: f32 = 110.0;

/// A column, and whether its greatest value comes first.
pub type Sorting = Option<(usize, bool)>;

#[derive(Clone, Copy)]
pub enum Width {
    /// In points. They stand to the right.
    Figures(f32),
    /// So many shares of the room that is left.
    Words(f32),
}

pub struct Grid<'a> {
    pub sheet: &'a Sheet,
    pub order: &'a [usize],
    pub widths: Vec<Width>,
    pub sorting: Sorting,
    /// A column that has bars, and the size that fills one.
    pub bars: Option<(usize, f64)>,
    pub selected: Option<usize>,
    /// It ends each row's tooltip, and says what a click does.
    pub hint: &'a str,
    /// If not, it is given no more rows than fit.
    pub scrolls: bool,
}

pub enum Click {
    /// With whether its greatest value is to come first.
    Heading(usize, bool),
    /// Its position among the sheet's rows, and whether it was clicked twice.
    Row(usize, bool),
}

impl Grid<'_> {
    /// Fills the room that is left.
    pub fn show(self, ui: &mut Ui, look: Look) -> Option<Click> {
        let mut clicked = None;
        // Columns past the edge would otherwise go unnoticed.
        (ui.spacing_mut().scroll.dormant_handle_opacity, ui.spacing_mut().scroll.floating_width) = (0.5, 4.0);
        let points = self.points(ui);
        egui::ScrollArea::horizontal().id_salt("table").auto_shrink(false).show(ui, |ui| {
            ui.style_mut().interaction.selectable_labels = false;
            ui.spacing_mut().item_spacing.y = 0.0;
            let table = TableBuilder::new(ui)
                .striped(true)
                .sense(Sense::click())
                .min_scrolled_height(0.0)
                .vscroll(self.scrolls);
            let table = points
                .into_iter()
                .fold(table, |table, width| table.column(egui_extras::Column::exact(width).clip(true)));
            let table = table.auto_shrink(false).header(HEADING_HEIGHT, |mut header| {
                for (at, column) in self.sheet.columns.iter().enumerate() {
                    let descends = self.sorting.filter(|sorting| sorting.0 == at).map(|sorting| sorting.1);
                    let (_, cell) = header.col(|ui| {
                        ui.with_layout(self.layout(at), |ui| heading(ui, &column.title, descends));
                    });
                    if cell.on_hover_text(format!("{}\nClick to sort.", column.tooltip).trim()).clicked() {
                        let is_figure = matches!(self.widths[at], Width::Figures(_));
                        clicked = Some(Click::Heading(at, descends.map_or(is_figure, |descends| !descends)));
                    }
                }
            });
            table.body(|body| {
                body.rows(ROW_HEIGHT, self.order.len(), |mut row| {
                    let index = self.order[row.index()];
                    row.set_selected(self.selected == Some(index));
                    for (at, value) in self.sheet.rows[index].iter().enumerate() {
                        row.col(|ui| self.cell(ui, at, value, look));
                    }
                    let response = row.response().on_hover_ui(|ui| {
                        for words in self.sheet.rows[index].iter().filter_map(Value::words) {
                            ui.label(text::printable(&words[..words.floor_char_boundary(600)]));
                        }
                        if !self.hint.is_empty() {
                            ui.weak(self.hint);
                        }
                    });
                    if response.clicked() {
                        clicked = Some(Click::Row(index, response.double_clicked()));
                    }
                });
            });
        });
        clicked.inspect(|_| ui.ctx().request_repaint())
    }

    fn points(&self, ui: &Ui) -> Vec<f32> {
        let gaps = 12.0 + self.widths.len() as f32 * ui.spacing().item_spacing.x;
        let (spare, shares) = self.widths.iter().fold(
            (ui.available_width() - gaps, 0.0),
            |(spare, shares), width| match width {
                Width::Figures(points) => (spare - points, shares),
                Width::Words(own) => (spare, shares + own),
            },
        );
        let points = |width: &Width| match *width {
            Width::Figures(points) => points,
            Width::Words(own) => (spare * own / shares).max(MIN_WORDS_WIDTH),
        };
        self.widths.iter().map(points).collect()
    }

    fn layout(&self, column: usize) -> Layout {
        match self.widths[column] {
            Width::Words(_) => Layout::left_to_right(Align::Center),
            Width::Figures(_) => Layout::right_to_left(Align::Center),
        }
    }

    fn cell(&self, ui: &mut Ui, column: usize, value: &Value, look: Look) {
        if let Some(((_, most), size)) = self.bars.filter(|bars| bars.0 == column).zip(value.size()) {
            let cell = ui.max_rect().shrink2(vec2(0.0, 2.0));
            let bar = cell.with_min_x(cell.right() - cell.width() * (size / most) as f32);
            ui.painter().rect_filled(bar, 2.0, look.theme().plot.0.gamma_multiply(0.25));
        }
        ui.with_layout(self.layout(column), |ui| {
            value.name().into_iter().for_each(|name| swatch(ui, look.colour_of(name)));
            let words = value.name().map_or_else(|| value.text(), |name| short(ui.ctx(), name));
            ui.add(Label::new(words).truncate().show_tooltip_when_elided(false));
        });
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
