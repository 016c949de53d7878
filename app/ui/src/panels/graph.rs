//! The graph view: the program's regions and calls, and the data that flows between them.

use std::sync::Arc;

use egui::emath::TSTransform;
use egui::epaint::CubicBezierShape;
use egui::{Align2, Color32, ComboBox, Key, Painter, Pos2, Rect, Sense, Shape, Stroke, StrokeKind, Ui, vec2};
use tracescape_analysis::dataflow::{Outline, PartKind};
use tracescape_common::graph;
use tracescape_common::graph::Node;
use tracescape_common::graph::{Colouring, Diagram, HEAD, Shown, Wire, captions};
use tracescape_common::job::MOMENT;
use tracescape_common::memo::Memo;
use tracescape_common::theme::{Look, ink_on};
use tracescape_core::{SliceId, text};
use tracescape_scene::fonts::{medium, regular};

use crate::actions::{Action, Asked, Tab};
use crate::commands::key;
use crate::context::Context;
use crate::explanation::Explanation;
use crate::panel::{About, Panel, Place};
use crate::widgets::rows::{choose, command_button, fact, heading, placeholder};
use crate::widgets::zoom::{MIN_TEXT_ZOOM, fit_button, fitted, font_size, moved};

#[derive(Default)]
pub struct GraphPanel {
    /// The outline that `shown` is of.
    outline: Option<Arc<Outline>>,
    shown: Shown,
    colouring: Colouring,
    diagram: Memo<Shown, Diagram>,
    /// From the diagram to the panel. None until the user has moved it: it is fitted till then.
    transform: Option<TSTransform>,
    /// A box that is to stay where it is on the panel through the next layout.
    anchor: Option<(usize, Pos2)>,
    revealed: Option<SliceId>,
}

impl Panel for GraphPanel {
    fn about() -> About {
        let about = About { margin: egui::Margin::ZERO, ..About::new(Tab::GRAPH, "Dataflow", Place::Beside) };
        about.in_menu("Program", "Show or hide the graph", key(Key::C))
    }

    fn act(&mut self, action: &Action, cx: &mut Context) {
        let (Action::ExportGraph, Some(Explanation { outline, .. })) =
            (action, cx.run.insights.explanation.answer())
        else {
            return;
        };
        let shown = if self.outline.is_some() { self.shown.clone() } else { Shown::at_first(outline) };
        let (outline, colouring, look) = (outline.clone(), self.colouring, cx.view.look());
        cx.asked.push(Action::export("Export as .svg or .dot", "graph.svg", move |path, _| {
            Ok(graph::save(path, &outline, &Diagram::new(&outline, &shown), colouring, look)?)
        }));
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        let Some(explanation) = cx.run.insights.explanation.answer() else {
            return placeholder(ui, "A trace of skeleton calls would fill this.");
        };
        let (view, asked) = (cx.view, &mut *cx.asked);
        let outline = &explanation.outline;
        if !self.outline.as_ref().is_some_and(|own| Arc::ptr_eq(own, outline)) {
            *self = Self {
                outline: Some(outline.clone()),
                shown: Shown::at_first(outline),
                colouring: self.colouring,
                ..Self::default()
            };
        }
        self.toolbar(ui, outline, asked);
        let (whole, shown) = (outline.clone(), self.shown.clone());
        let is_current = self.diagram.ask(&self.shown, MOMENT, move |_| Ok(Diagram::new(&whole, &shown)));
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        painter.rect_filled(response.rect, 0.0, view.theme().ground.0);
        let Some((_, diagram)) = self.diagram.latest() else { return };

        let (room, slice) = (response.rect, view.selected_slice());
        let selected =
            slice.and_then(|slice| outline.part_of(slice)).and_then(|part| diagram.node_of(outline, part));
        let mut transform = self.transform.unwrap_or_else(|| fitted(diagram.size, room.size()));
        let fit = transform;
        if let Some((part, at)) = self.anchor.take_if(|_| is_current)
            && let Some(node) = diagram.node_of(outline, part)
        {
            transform.translation += at - transform * node.rect.center_top();
        }
        let is_new = std::mem::replace(&mut self.revealed, slice) != slice;
        if let Some(rect) = selected.map(|node| transform * node.rect).filter(|rect| {
            is_new && !rect.intersects(Rect::from_min_size(Pos2::ZERO, room.size()).shrink(20.0))
        }) {
            transform.translation += room.size() / 2.0 - rect.center().to_vec2();
        }
        transform = moved(transform, &response);
        self.transform = (self.transform.is_some() || transform != fit).then_some(transform);

        let to_screen = TSTransform::from_translation(room.min.to_vec2()) * transform;
        let pointer = response.hover_pos().filter(|_| !response.dragged());
        let pointed = pointer.and_then(|at| node_at(diagram, to_screen.inverse() * at));
        let is_marked =
            |part: usize| view.marking.marks.as_ref().is_some_and(|marks| marks.parts.contains(&part));
        let focus = pointed.or(selected).filter(|node| !node.is_open).map(|node| node.part);
        let (look, colouring) = (view.look(), self.colouring);
        let canvas = Canvas { painter: &painter, to_screen, outline, diagram, look, colouring };
        canvas.draw(focus, selected.map(|node| node.part), is_marked);

        let Some(node) = pointed else { return };
        let part = &outline.parts[node.part];
        response.clone().on_hover_ui_at_pointer(|ui| describe(ui, outline, diagram, node));
        if response.clicked() && part.kind == PartKind::Region {
            (self.anchor, self.transform) =
                (Some((node.part, transform * node.rect.center_top())), Some(transform));
            _ = self.shown.open.remove(&node.part) || self.shown.open.insert(node.part);
            ui.ctx().request_repaint();
        } else if response.clicked() {
            asked.push(Action::go_to(part.example));
        }
    }
}

impl GraphPanel {
    fn toolbar(&mut self, ui: &mut Ui, outline: &Outline, asked: &mut Asked) {
        egui::Frame::new().inner_margin(egui::Margin::symmetric(8, 4)).show(ui, |ui| {
            ui.horizontal_wrapped(|ui| {
                ui.spacing_mut().item_spacing.x = 3.0;
                let (menu, tooltip) =
                    (ComboBox::from_id_salt("colouring").width(78.0), "What a box's colour stands for");
                let current = Colouring::ALL.into_iter().find(|choice| choice.0 == self.colouring);
                let current = current.unwrap_or((self.colouring, ""));
                let chosen = choose(ui, menu, tooltip, current, Colouring::ALL, |choice| choice.1.to_owned());
                self.colouring = chosen.unwrap_or(current).0;
                ui.menu_button("Show", |ui| {
                    ui.checkbox(&mut self.shown.transfers, "Transfers")
                        .on_hover_text("What moves between host and GPU");
                    ui.checkbox(&mut self.shown.allocations, "Allocations")
                        .on_hover_text("Where containers are made");
                    ui.checkbox(&mut self.shown.versions, "Versions")
                        .on_hover_text("What each container holds between a write and its reads");
                    let mut scalars = !self.shown.without_scalars;
                    ui.checkbox(&mut scalars, "Scalars").on_hover_text("Dependences through single values");
                    self.shown.without_scalars = !scalars;
                    ui.checkbox(&mut self.shown.anti_dependences, "Anti-dependences")
                        .on_hover_text("Where a call overwrites what another used");
                });
                let is_all_open = graph::regions(outline).all(|region| self.shown.open.contains(&region));
                let all = egui::Button::new(if is_all_open { "Close all" } else { "Open all" });
                let has_regions = graph::regions(outline).next().is_some();
                if ui.add_enabled(has_regions, all).on_hover_text("Every region").clicked() {
                    (self.shown.open, self.transform) =
                        (graph::regions(outline).filter(|_| !is_all_open).collect(), None);
                }
                if fit_button(ui) {
                    self.transform = None;
                }
                command_button(ui, egui::Button::new("Export…"), Action::ExportGraph, asked);
            });
        });
    }
}

/// Of an open region, only the title bar counts.
fn node_at(diagram: &Diagram, at: Pos2) -> Option<&Node> {
    diagram
        .nodes
        .iter()
        .rfind(|node| node.rect.contains(at) && (!node.is_open || at.y < node.rect.top() + HEAD))
}

fn describe(ui: &mut Ui, outline: &Outline, diagram: &Diagram, node: &Node) {
    let part = &outline.parts[node.part];
    ui.set_max_width(340.0);
    ui.spacing_mut().item_spacing.y = 2.0;
    heading(ui, None, &text::short_name(&part.name));
    ui.weak(text::printable(&format!("{}  {}", captions(part)[1], part.place)));
    for (title, reads) in [("Reads", true), ("Gives", false)] {
        let wires = diagram.wires.iter().filter(|wire| if reads { wire.to } else { wire.from } == node.part);
        let names: std::collections::BTreeSet<_> =
            wires.flat_map(|wire| &wire.containers).map(|name| text::short_name(name)).take(24).collect();
        if !names.is_empty() {
            fact(ui, title, Vec::from_iter(names).join(", "));
        }
    }
    ui.weak(if part.kind == PartKind::Region {
        "Click to open or close it."
    } else {
        "Click to go to its first time."
    });
}

struct Canvas<'a> {
    painter: &'a Painter,
    to_screen: TSTransform,
    outline: &'a Outline,
    diagram: &'a Diagram,
    look: Look,
    colouring: Colouring,
}

impl Canvas<'_> {
    /// The wires of `focus` stand out.
    fn draw(&self, focus: Option<usize>, selected: Option<usize>, is_marked: impl Fn(usize) -> bool) {
        let (theme, room) = (self.look.theme(), self.painter.clip_rect());
        let nodes = self.diagram.nodes.iter().filter(|node| room.intersects(self.to_screen * node.rect));
        for rect in nodes.clone().filter(|node| node.is_open).map(|node| self.to_screen * node.rect) {
            let fill = theme.floor.0.gamma_multiply(0.6);
            self.painter.rect(rect, 6.0, fill, (1.0, theme.line.0), StrokeKind::Inside);
        }
        let is_focused = |wire: &&Wire| focus.is_some_and(|part| wire.from == part || wire.to == part);
        for wire in self.diagram.wires.iter().filter(|wire| !is_focused(wire)) {
            let colour = if wire.is_carried { theme.warning.0 } else { theme.faint_text.0 };
            self.wire(wire, theme.floor.0.lerp_to_gamma(colour, if focus.is_some() { 0.35 } else { 0.8 }));
        }
        for wire in self.diagram.wires.iter().filter(is_focused) {
            self.wire(wire, if wire.is_carried { theme.warning.0 } else { theme.text.0 });
        }
        for node in nodes {
            self.node(node, selected == Some(node.part), !node.is_open && is_marked(node.part));
        }
        let note = match self.diagram.omitted {
            0 => "Thick: element-wise. Thin: at random. Dashed: scalar. Orange: to a later iteration."
                .to_owned(),
            omitted => format!("{} with the least time are left out.", text::counted(omitted as u64, "part")),
        };
        let note = self.painter.layout(note, regular(10.5), theme.faint_text.0, room.width() - 16.0);
        let rect = Align2::LEFT_BOTTOM.anchor_size(room.left_bottom() + vec2(8.0, -4.0), note.size());
        self.painter.rect_filled(rect.expand(4.0), 0.0, theme.ground.0.gamma_multiply(0.85));
        self.painter.galley(rect.min, note, theme.faint_text.0);
    }

    fn wire(&self, wire: &Wire, colour: Color32) {
        let ((width, dashes), zoom) = (wire.line(), self.to_screen.scaling);
        let stroke = Stroke::new((width * zoom).max(0.7), colour);
        for points in wire.curves().map(|curve| curve.map(|point| self.to_screen * point)) {
            if self.painter.clip_rect().intersects(Rect::from_points(&points)) {
                let line = CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, stroke)
                    .flatten(Some(0.15));
                match dashes.filter(|_| zoom >= MIN_TEXT_ZOOM) {
                    Some([dash, gap]) => {
                        self.painter.extend(Shape::dashed_line(&line, stroke, dash * zoom, gap * zoom))
                    }
                    None => _ = self.painter.line(line, stroke),
                }
            }
        }
        let head = wire.arrowhead().map(|corner| self.to_screen * corner);
        self.painter.add(Shape::convex_polygon(head.to_vec(), colour, Stroke::NONE));
    }

    fn node(&self, node: &Node, is_selected: bool, is_marked: bool) {
        let (theme, part) = (self.look.theme(), &self.outline.parts[node.part]);
        let (rect, zoom) = (self.to_screen * node.rect, self.to_screen.scaling);
        let fill =
            if node.is_open { theme.floor.0 } else { self.colouring.fill(self.look, self.diagram, part) };
        if !node.is_open {
            let edge = if part.kind == PartKind::Version {
                Stroke::new(1.0, theme.faint_text.0)
            } else {
                Stroke::NONE
            };
            self.painter.rect(rect, graph::corner_radius(part) * zoom, fill, edge, StrokeKind::Inside);
        }
        if is_selected || is_marked {
            let stroke = Stroke::new(if is_selected { 2.5 } else { 1.5 }, theme.accent.0);
            self.painter.rect_stroke(rect.expand(1.5), 6.0 * zoom, stroke, StrokeKind::Outside);
        }
        if zoom < MIN_TEXT_ZOOM {
            return;
        }
        let ([title, facts], ink, size) = (captions(part), ink_on(fill), |size: f32| font_size(size, zoom));
        // Wires pass behind an open region's title.
        let backing = self.painter.add(Shape::Noop);
        let at = rect.min + vec2(8.0, 3.5) * zoom;
        let written = self.painter.text(at, Align2::LEFT_TOP, title, medium(size(12.5)), ink);
        let at =
            if node.is_open { written.right_top() + vec2(8.0, 2.0) * zoom } else { written.left_bottom() };
        let facts =
            self.painter.text(at, Align2::LEFT_TOP, facts, regular(size(10.5)), ink.gamma_multiply(0.75));
        if node.is_open {
            let colour = theme.ground.0.lerp_to_gamma(theme.floor.0, 0.8).gamma_multiply(0.9);
            self.painter.set(backing, Shape::rect_filled(written.union(facts), 2.0, colour));
        }
        let sign = match part.kind {
            PartKind::Region if node.is_open => "−",
            PartKind::Region => "+",
            _ if node.feeds_itself => "⟲",
            _ => "",
        };
        let at = rect.right_top() + vec2(-6.0, 3.0) * zoom;
        self.painter.text(at, Align2::RIGHT_TOP, sign, regular(size(12.5)), ink.gamma_multiply(0.75));
    }
}
