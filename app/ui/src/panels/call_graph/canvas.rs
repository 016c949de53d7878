//! Draws a call graph's boxes, arrows and legend.

use egui::emath::TSTransform;
use egui::epaint::CubicBezierShape;
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, pos2, vec2};
use tracescape_analysis::calls::CallGraph;
use tracescape_common::theme::{Look, ink_on};
use tracescape_core::text;
use tracescape_scene::fonts::{medium, regular};

use crate::layouts::chart::{Arrow, Chart, Metric, Scale};
use crate::widgets::calls::write_name;
use crate::widgets::zoom::{MIN_TEXT_ZOOM, font_size};

const ARROW_WIDTHS: [f32; 2] = [1.0, 7.0];
/// A box this high has room for its figures.
const TWO_LINES: f32 = 33.0;
/// The ramp begins at the ground's own colour.
const MIN_MAGNITUDE: f32 = 0.12;
const QUIET: f32 = 0.22;
const LEGEND_HEIGHT: f32 = 18.0;

pub(super) struct Canvas<'a> {
    pub painter: &'a Painter,
    pub to_screen: TSTransform,
    pub graph: &'a CallGraph,
    pub chart: &'a Chart,
    pub look: Look,
    pub metrics: [(Metric, bool); 2],
    pub selected: Option<usize>,
    pub pointed: Option<usize>,
}

impl Canvas<'_> {
    pub fn draw(&self) {
        let (theme, edges, (metric, is_log)) = (self.look.theme(), &self.graph.edges, self.metrics[1]);
        let touches = |arrow: &Arrow, node: Option<usize>| {
            node.is_some_and(|node| edges[arrow.edge].ends.contains(&node))
        };
        let is_loud = |arrow: &Arrow| self.selected.is_none() || touches(arrow, self.selected);
        let heaviest = self.chart.arrows.first().map_or(0, |arrow| edges[arrow.edge].calls.total()).max(1);
        let mut arrows: Vec<&Arrow> = self.chart.arrows.iter().collect();
        arrows.sort_by_key(|arrow| (is_loud(arrow), touches(arrow, self.pointed), arrow.is_hot));
        for arrow in arrows {
            let colour = match arrow.is_hot {
                true => theme.warning.0,
                false if touches(arrow, self.selected) || touches(arrow, self.pointed) => theme.text.0,
                false => theme.ground.0.lerp_to_gamma(theme.faint_text.0, 0.7),
            };
            let share = (edges[arrow.edge].calls.total() as f64 / heaviest as f64) as f32;
            let width = ARROW_WIDTHS[0] + (ARROW_WIDTHS[1] - ARROW_WIDTHS[0]) * share;
            self.arrow(&arrow.way, width, self.quieted(colour, is_loud(arrow)));
        }
        let scale =
            Scale::new(self.chart.boxes.iter().map(|own| metric.of(&self.graph.nodes[own.0])), is_log);
        for &(node, rect) in &self.chart.boxes {
            let is_near = self.chart.arrows.iter().any(|arrow| is_loud(arrow) && touches(arrow, Some(node)));
            let is_loud = is_near || self.selected.is_none_or(|selected| selected == node);
            let fill = self.fill(scale.share(metric.of(&self.graph.nodes[node])));
            self.node(node, self.to_screen * rect, fill, is_loud);
        }
        self.legend(scale);
    }

    fn fill(&self, share: f32) -> Color32 {
        self.look.theme().magnitude(MIN_MAGNITUDE + (1.0 - MIN_MAGNITUDE) * share)
    }

    fn quieted(&self, colour: Color32, is_loud: bool) -> Color32 {
        if is_loud { colour } else { self.look.theme().ground.0.lerp_to_gamma(colour, QUIET) }
    }

    fn arrow(&self, way: &[Pos2], width: f32, colour: Color32) {
        let zoom = self.to_screen.scaling;
        let mut points: Vec<Pos2> = way.iter().map(|&point| self.to_screen * point).collect();
        let (last, tip) = (points.len() - 1, points[points.len() - 1]);
        let (is_rightwards, head) = (tip.x > points[0].x, (5.0 + 0.7 * width) * zoom);
        points[last].x -= if is_rightwards { head } else { -head };
        let (base, stroke) = (points[last], Stroke::new((width * zoom).max(0.8), colour));
        let mut line = vec![points[0]];
        for &[from, to] in points.array_windows() {
            let middle = from.x.midpoint(to.x);
            let curve = [from, pos2(middle, from.y), pos2(middle, to.y), to];
            let curve = CubicBezierShape::from_points_stroke(curve, false, Color32::TRANSPARENT, stroke);
            line.extend(curve.flatten(Some(0.1)).into_iter().skip(1));
        }
        self.painter.line(line, stroke);
        let half = vec2(0.0, (2.5 + 0.65 * width) * zoom);
        self.painter.add(Shape::convex_polygon(vec![tip, base + half, base - half], colour, Stroke::NONE));
    }

    fn node(&self, at: usize, rect: Rect, fill: Color32, is_loud: bool) {
        let (theme, node, zoom) = (self.look.theme(), &self.graph.nodes[at], self.to_screen.scaling);
        if !self.painter.clip_rect().intersects(rect) {
            return;
        }
        let outline = match () {
            () if self.selected == Some(at) => Stroke::new(2.5, theme.accent.0),
            () if self.pointed == Some(at) => Stroke::new(1.5, theme.text.0),
            () if self.graph.hot_nodes.contains(&at) => {
                Stroke::new(1.5, self.quieted(theme.warning.0, is_loud))
            }
            () => Stroke::new(1.0, self.quieted(fill.lerp_to_gamma(theme.text.0, 0.15), is_loud)),
        };
        let fill = self.quieted(fill, is_loud);
        self.painter.rect(rect, 4.0 * zoom, fill, outline, StrokeKind::Middle);
        if zoom < MIN_TEXT_ZOOM {
            return;
        }
        let ink = if is_loud { ink_on(fill) } else { fill.lerp_to_gamma(theme.text.0, 0.4) };
        let mut inner = rect.shrink2(vec2(6.0 * zoom, 0.0));
        if self.chart.recursive.contains(&at) {
            let font = regular(font_size(12.0, zoom));
            inner.max.x =
                self.painter.text(inner.right_center(), Align2::RIGHT_CENTER, "⟲", font, ink).left();
        }
        let line = vec2(0.0, if rect.height() >= TWO_LINES * zoom { 7.0 * zoom } else { 0.0 });
        let write = |shift: Vec2, words: &str, font: FontId| {
            write_name(self.painter, inner.left_center() + shift, inner.width(), words, font, ink)
        };
        write(-line, &node.name, medium(font_size(12.0, zoom)));
        if line.y > 0.0 {
            let mut figures =
                self.metrics.map(|(metric, _)| metric.text(metric.of(node), self.graph.unit())).to_vec();
            figures.truncate(if self.metrics[0].0 == self.metrics[1].0 { 1 } else { 2 });
            write(line, &figures.join("  ·  "), regular(font_size(11.0, zoom)));
        }
    }

    fn legend(&self, scale: Scale) {
        let (theme, room, metric) = (self.look.theme(), self.painter.clip_rect(), self.metrics[1].0);
        let strip = room.with_min_y(room.bottom() - LEGEND_HEIGHT);
        self.painter.rect_filled(strip, 4.0, theme.ground.0);
        let write = |left: f32, words: String, ink: Color32| {
            let words = self.painter.layout_no_wrap(words, regular(10.5), ink);
            let place = Align2::LEFT_CENTER.anchor_size(pos2(left, strip.center().y), words.size());
            if place.right() <= strip.right() {
                self.painter.galley(place.min, words, ink);
            }
            place.right()
        };
        let left = write(strip.left() + 8.0, metric.text(scale.least, self.graph.unit()), theme.faint_text.0)
            .round()
            + 5.0;
        for step in 0..16 {
            let patch =
                Rect::from_min_size(pos2(left + 4.0 * step as f32, strip.top() + 5.0), vec2(4.0, 8.0));
            self.painter.rect_filled(patch, 0.0, self.fill(step as f32 / 15.0));
        }
        let left = write(left + 69.0, metric.text(scale.most, self.graph.unit()), theme.faint_text.0);
        let left = write(left + 16.0, "Hot path".to_owned(), theme.warning.0);
        let pruned = [
            (self.graph.nodes.len() - self.chart.boxes.len(), "colder name"),
            (self.chart.omitted_edges, "light edge"),
        ];
        let pruned = pruned.into_iter().filter(|own| own.0 > 0);
        let pruned: Vec<String> = pruned.map(|(count, noun)| text::counted(count as u64, noun)).collect();
        if !pruned.is_empty() {
            write(left + 16.0, format!("{} left out", pruned.join(" and ")), theme.faint_text.0);
        }
    }
}
