//! Draws a flame graph of any kind, roots at the top, and zooms it.

use std::sync::{Arc, Weak};

use egui::{Color32, CursorIcon, Rect, ScrollArea, Sense, StrokeKind, Ui, vec2};
use tracescape_analysis::calls::{Flame, Frame};
use tracescape_common::theme::{Look, ink_on};
use tracescape_core::text;
use tracescape_scene::fonts::regular;

use super::calls::{say_empty, write_name};
use super::rows::heading;
use crate::actions::Action;
use crate::context::Context;
use crate::layouts::blocks::{Block, blocks, follow};

const ROW_HEIGHT: f32 = 18.0;
const MIN_LABELLED: f32 = 30.0;

/// A flame graph, with what its frames mean.
pub trait Flaming {
    type Value;
    fn flame(&self) -> &Flame<Self::Value>;
    fn name(&self, value: &Self::Value) -> &str;
    fn colour(&self, value: &Self::Value, look: Look) -> Color32;
    fn to_longest(&self, value: &Self::Value) -> Option<Action>;
    fn describe(&self, ui: &mut Ui, frame: &Frame<Self::Value>);
    /// On the row that stands for everything.
    fn title(&self) -> String;
}

pub struct FlameCanvas<F> {
    /// By its names, so that it outlasts a change of the scope.
    zoom_path: Vec<String>,
    zoom: (Weak<F>, Option<usize>),
}

impl<F> Default for FlameCanvas<F> {
    fn default() -> Self {
        Self { zoom_path: Vec::new(), zoom: (Weak::new(), None) }
    }
}

/// What a reader has to know of it, if anything.
pub fn caveat<T>(flame: &Flame<T>) -> Option<&'static str> {
    let estimate = "Estimated: the profile keeps only the ends of its call paths.";
    flame.is_estimated.then_some(estimate).or(flame.is_cut.then_some("The lightest paths are left out."))
}

impl<F: Flaming> FlameCanvas<F> {
    /// Answers a click with the name under it, which is none on the row for everything.
    pub fn show(&mut self, ui: &mut Ui, source: &Arc<F>, cx: &mut Context) -> Option<Option<String>> {
        let (flame, look) = (source.flame(), cx.view.look());
        if flame.frames.is_empty() {
            say_empty(ui);
            return None;
        }
        if !self.zoom.0.ptr_eq(&Arc::downgrade(source)) {
            self.zoom = (Arc::downgrade(source), follow(flame, &self.zoom_path, |value| source.name(value)));
        }
        let (zoom, theme) = (self.zoom.1, look.theme());
        let mut clicked = None;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let blocks = blocks(flame, zoom, ui.available_width());
            let rows = blocks.iter().map(|block| block.depth + 2).max().unwrap_or(1);
            let (response, painter) =
                ui.allocate_painter(vec2(ui.available_width(), rows as f32 * ROW_HEIGHT), Sense::CLICK);
            let top = Rect::from_min_size(response.rect.min, vec2(response.rect.width(), ROW_HEIGHT));
            let place = |block: &Block| {
                let across = top.left() + block.across.start..=top.left() + block.across.end;
                Rect::from_x_y_ranges(across, top.y_range())
                    .translate(vec2(0.0, (block.depth + 1) as f32 * ROW_HEIGHT))
            };
            let draw = |rect: Rect, fill: Color32, name: &str| {
                let rect =
                    Rect::from_min_max(rect.min, (rect.max - vec2(1.0, 1.0)).max(rect.min + vec2(0.5, 0.0)));
                painter.rect_filled(rect, if rect.width() > 6.0 { 2.0 } else { 0.0 }, fill);
                if rect.width() >= MIN_LABELLED && !name.is_empty() {
                    let left = rect.left_center() + vec2(4.0, 0.0);
                    write_name(&painter, left, rect.width() - 7.0, name, regular(11.5), ink_on(fill));
                }
            };
            let hint = if zoom.is_some() { ". Click here to zoom out" } else { "" };
            draw(top, theme.raised.0, &(source.title() + hint));
            for block in blocks.iter().filter(|block| painter.clip_rect().intersects(place(block))) {
                let Some(frame) = block.frame.map(|at| &flame.frames[at]) else {
                    draw(place(block), theme.line.0, "");
                    continue;
                };
                let is_above_zoom = zoom.is_some_and(|zoom| frame.depth < flame.frames[zoom].depth);
                let fill = source.colour(&frame.value, look);
                let fill = if is_above_zoom { theme.panel.0.lerp_to_gamma(fill, 0.3) } else { fill };
                draw(place(block), fill, source.name(&frame.value));
            }

            let Some(pointer) = response.hover_pos() else { return };
            let block = blocks.iter().find(|block| place(block).contains(pointer));
            if let Some(rect) = block.map(place).or(top.contains(pointer).then_some(top)) {
                let rect = rect.with_max_y(rect.bottom() - 1.0);
                painter.rect_stroke(rect, 2.0, (1.0, theme.text.0), StrokeKind::Inside);
                ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
            }
            // What is too narrow to be told apart comes nearer with its caller.
            let target = block.map(|block| {
                let caller = blocks.iter().find(|other| {
                    other.depth + 1 == block.depth && other.across.contains(&(pointer.x - top.left()))
                });
                block.frame.or(caller.and_then(|caller| caller.frame))
            });
            if response.clicked() && (block.is_some() || top.contains(pointer)) {
                clicked = Some(target.flatten());
            }
            let Some(block) = block else { return };
            let frame = block.frame.map(|at| &flame.frames[at]);
            let to_longest = frame.and_then(|frame| source.to_longest(&frame.value));
            cx.asked.extend(to_longest.clone().filter(|_| response.double_clicked()));
            response.on_hover_ui_at_pointer(|ui| {
                ui.set_max_width(380.0);
                ui.spacing_mut().item_spacing.y = 2.0;
                let Some(frame) = frame else { return drop(ui.label("Calls too short to tell apart here")) };
                let name = text::short_name(source.name(&frame.value));
                heading(ui, Some(source.colour(&frame.value, look)), &name);
                source.describe(ui, frame);
                ui.weak(if to_longest.is_some() {
                    "Click to zoom in, double-click to go to the longest call."
                } else {
                    "Click to zoom in."
                });
            });
        });
        self.zoom.1 = clicked?;
        let outwards = std::iter::successors(self.zoom.1, |&at| flame.frames[at].parent);
        self.zoom_path = outwards.map(|at| source.name(&flame.frames[at].value).to_owned()).collect();
        self.zoom_path.reverse();
        Some(self.zoom_path.last().cloned())
    }
}
