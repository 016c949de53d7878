//! What the marks share: the room, the pointer, labels, colours and the tooltip.

use egui::{Align2, Color32, CursorIcon, Painter, Pos2, Rangef, Rect, Response, Sense, Ui, pos2};
use tracescape_analysis::views::{Axis, Cell, Tick, ViewData};
use tracescape_common::theme::Look;
use tracescape_core::text;
use tracescape_scene::fonts::regular;
use tracescape_scene::layers::{Ticks, ticks};

use crate::widgets::rows::{elided, fact_with, heading};

pub const CELL_HINT: &str = "Click to see them in the scene, double-click for the longest";
pub const LINE: f32 = 14.0;
const LONGEST_RANGE: usize = 28;
const KEY_WIDTH: f32 = 96.0;
const FONT_SIZE: f32 = 11.5;

/// What the pointer is on.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Cell(usize),
    /// With the heaviest of its cells.
    Tick {
        axis: usize,
        tick: usize,
        heaviest: usize,
    },
}

pub struct Canvas<'a> {
    pub data: &'a ViewData,
    pub measure: usize,
    pub look: Look,
    pub painter: Painter,
    /// What no legend or label has taken yet.
    pub room: Rect,
    pub pointer: Option<Pos2>,
    response: Response,
}

/// Short enough for a label: a long range loses its end, a file its folders, a signature its types.
pub fn label(tick: &Tick) -> String {
    if let Some((first, _)) =
        tick.text.split_once(" – ").filter(|_| tick.joined > 0 && tick.text.len() > LONGEST_RANGE)
    {
        return format!("{} …", text::short_name(first));
    }
    let is_file = tick.text.starts_with(['/', '.']) && !tick.text.contains(' ');
    let file = tick.text.rsplit('/').next().filter(|name| is_file && !name.is_empty());
    text::short_name(file.unwrap_or(&tick.text))
}

/// The part of `span` that the nth of `count` gets.
pub fn band(span: Rangef, nth: usize, count: usize) -> Rangef {
    let edge = |nth: usize| (span.min + span.span() * nth as f32 / count.max(1) as f32).round();
    Rangef::new(edge(nth), edge(nth + 1).max(edge(nth) + 1.0))
}

impl<'a> Canvas<'a> {
    pub fn new(ui: &mut Ui, data: &'a ViewData, measure: usize, look: Look) -> Self {
        let (response, painter) =
            ui.allocate_painter(ui.available_size().max([40.0; 2].into()), Sense::CLICK);
        Self { data, measure, look, painter, room: response.rect, pointer: response.hover_pos(), response }
    }

    pub fn value(&self, cell: &Cell) -> Option<f64> {
        cell.values[self.measure]
    }

    pub fn figure(&self, value: f64) -> String {
        self.data.columns[self.measure].unit.text(value)
    }

    pub fn is_over(&self, rect: Rect) -> bool {
        self.pointer.is_some_and(|pointer| rect.contains(pointer))
    }

    pub fn width_of(&self, words: &str) -> f32 {
        elided(&self.painter, words, regular(FONT_SIZE), Color32::PLACEHOLDER, f32::INFINITY).size().x
    }

    pub fn write(&self, at: Pos2, anchor: Align2, words: &str, is_faint: bool, width: f32) -> Rect {
        let colour = if is_faint { self.look.theme().faint_text.0 } else { self.look.theme().text.0 };
        let galley = elided(&self.painter, words, regular(FONT_SIZE), colour, width);
        let rect = anchor.anchor_size(at, galley.size());
        self.painter.galley(rect.min.round(), galley, colour);
        rect
    }

    /// By tick. A name has its colour of the scene, shaded if an earlier name has that too.
    pub fn colours(&self, axis: &Axis) -> Vec<Color32> {
        let (theme, mut taken) = (self.look.theme(), Vec::new());
        let mut distinct = self.look.distinct_colours(axis.ticks.len().clamp(3, 16)).collect::<Vec<_>>();
        // From the blues on, since the palette begins with a red that would read as a fault.
        let blue = distinct.len() * 2 / 3;
        distinct.rotate_left(blue);
        let colour = |(at, tick): (usize, &Tick)| {
            let own = match tick.is_rest {
                true => theme.faint_text.0.lerp_to_gamma(theme.panel.0, 0.45),
                false if axis.has_names => self.look.colour_of(&tick.text),
                false => distinct[at % distinct.len()],
            };
            let repeats = taken.iter().filter(|&&other| other == own).count();
            taken.push(own);
            own.lerp_to_gamma([own, Color32::WHITE, Color32::BLACK][repeats % 3], 0.45)
        };
        axis.ticks.iter().enumerate().map(colour).collect()
    }

    /// The tick, if the pointer is on its label.
    pub fn target(&self, label: Rect, axis: usize, tick: usize) -> Option<Target> {
        self.pointer.filter(|&pointer| label.contains(pointer))?;
        let own = self.data.cells.iter().enumerate().filter(|(_, cell)| cell.at[axis] == tick);
        let weight = |cell: &Cell| self.value(cell).unwrap_or(0.0);
        let (heaviest, _) = own.max_by(|a, b| weight(a.1).total_cmp(&weight(b.1)))?;
        Some(Target::Tick { axis, tick, heaviest })
    }

    /// Takes the room on the left, and names as many rows as fit.
    pub fn name_rows(&mut self, axis: usize, span: Rangef) -> Option<Target> {
        let ticks = &self.data.axes[axis].ticks;
        let stride = (LINE * ticks.len() as f32 / span.span().max(1.0)).ceil().max(1.0) as usize;
        let named = ticks.iter().map(label).enumerate().take(ticks.len().saturating_sub(stride / 2));
        let named: Vec<_> = named.skip(stride / 2).step_by(stride).collect();
        let width = named.iter().map(|(_, words)| self.width_of(words)).fold(0.0, f32::max);
        let width = width.min(self.room.width() * 0.3).ceil();
        let mut target = None;
        for (tick, words) in named {
            let end = pos2(self.room.left() + width, band(span, tick, ticks.len()).center());
            let rect = self.write(end, Align2::RIGHT_CENTER, &words, false, width + 1.0);
            target = target.or(self.target(rect, axis, tick));
        }
        self.room.min.x += width + 8.0;
        target
    }

    /// In the line below `plot`, as many as fit.
    pub fn name_columns(&self, axis: &Axis, plot: Rect) {
        let (y, count) = (plot.bottom() + 4.0, axis.ticks.len());
        let edges =
            axis.ticks.first().zip(axis.ticks.last()).and_then(|(a, b)| a.time.clone().zip(b.time.clone()));
        if let Some((first, last)) = edges {
            let length = (last.end - first.start).max(1) as f64;
            let Ticks { base, labelled } =
                ticks(first.start..last.end, (length * 80.0 / f64::from(plot.width())).max(1.0));
            let (mut free, ink) = (plot.left(), self.look.theme().faint_text.0);
            if base > 0 {
                free =
                    self.write(pos2(free, y), Align2::LEFT_TOP, &text::exact(base, 1), false, 200.0).right();
            }
            for (time, words) in labelled {
                let x = plot.left() + plot.width() * ((time - first.start) as f64 / length) as f32;
                if x >= free && x + 4.0 + self.width_of(&words) <= self.response.rect.right() {
                    self.painter.vline(x.round(), plot.bottom()..=y + 6.0, (1.0, ink));
                    free = self.write(pos2(x + 4.0, y), Align2::LEFT_TOP, &words, true, 200.0).right() + 4.0;
                }
            }
            return;
        }
        let pitch = plot.width() / count as f32;
        let widest = axis.ticks.iter().map(|tick| self.width_of(&label(tick))).fold(0.0, f32::max).min(120.0);
        let stride = ((widest + 10.0) / pitch).ceil().max(1.0) as usize;
        for (at, tick) in axis.ticks.iter().enumerate().skip(stride / 2).step_by(stride) {
            let x = band(plot.x_range(), at, count).center();
            let width = (pitch * stride as f32 - 8.0).min(2.0 * (self.response.rect.right() - x));
            self.write(pos2(x, y), Align2::CENTER_TOP, &label(tick), true, width);
        }
    }

    /// Shows the tooltip. If the target was clicked, returns it and whether that was twice.
    pub fn finish(self, target: Option<Target>) -> Option<(Target, bool)> {
        let (data, target) = (self.data, target?);
        let in_full = |tick: &Tick| match &tick.time {
            Some(bin) => format!("{}, for {}", tick.text, text::time(bin.end - bin.start)),
            None => text::short_name(&tracescape_analysis::views::tidied(&tick.text)),
        };
        let fact =
            |ui: &mut Ui, key: &str, value: String| fact_with(ui, KEY_WIDTH, &text::printable(key), value);
        let response = self.response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui_at_pointer(|ui| {
            ui.set_max_width(380.0);
            ui.spacing_mut().item_spacing.y = 2.0;
            match target {
                Target::Cell(cell) => {
                    let cell = &data.cells[cell];
                    for (at, axis) in data.axes.iter().enumerate() {
                        if !data.tick(cell, at).text.is_empty() {
                            fact(ui, &axis.title, in_full(data.tick(cell, at)));
                        }
                    }
                    ui.add_space(3.0);
                    for (column, value) in data.columns.iter().zip(&cell.values) {
                        value.iter().for_each(|&value| fact(ui, &column.title, column.unit.text(value)));
                    }
                }
                Target::Tick { axis, tick, .. } => {
                    heading(ui, None, &in_full(&data.axes[axis].ticks[tick]));
                    let cells = data.cells.iter().filter(|cell| cell.at[axis] == tick);
                    for (at, column) in
                        data.columns.iter().enumerate().filter(|(_, column)| column.is_additive)
                    {
                        let total = cells.clone().filter_map(|cell| cell.values[at]).sum();
                        fact(ui, &column.title, column.unit.text(total));
                    }
                }
            }
            ui.add_space(3.0);
            let hint = if data.is_relation { "Click to go to the longest" } else { CELL_HINT };
            ui.label(egui::RichText::new(hint).small().weak());
        });
        response.clicked().then_some((target, response.double_clicked()))
    }
}
