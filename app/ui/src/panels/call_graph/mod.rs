//! Who calls whom, after Mabakane: two metrics at once, and nothing hidden by size.

mod canvas;
mod sidebar;

use std::sync::Arc;

use egui::emath::TSTransform;
use egui::{ComboBox, Key, Rect, Sense, Slider, Ui, Vec2};
use rustc_hash::FxHashMap;
use tracescape_analysis::analyses::call_graph::CallGraphAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::calls::CallGraph;
use tracescape_common::job::MOMENT;
use tracescape_common::memo::{Memo, Same};
use tracescape_core::{Error, Progress, text};

use crate::actions::{Action, Tab};
use crate::commands::ctrl;
use crate::context::Context;
use crate::insights::Inquiry;
use crate::layouts::chart::{Chart, GraphOptions, Metric};
use crate::panel::{About, Opens, Panel, Place};
use crate::widgets::calls::samples_switch;
use crate::widgets::calls::{Chosen, facts, say_empty, split};
use crate::widgets::rows::{fact, heading};
use crate::widgets::zoom::{fit_button, fitted, moved};
use canvas::Canvas;
use sidebar::Sidebar;

const FIRST_NODES: usize = 20;
const MAX_NODES: usize = 200;
/// The graph opens no smaller than this, so that its names can be read.
const LEGIBLE_ZOOM: f32 = 0.75;

struct Known {
    graph: Arc<CallGraph>,
    places: FxHashMap<String, usize>,
    /// By node, the edges that reach it and those that leave it.
    edges: Vec<[Vec<usize>; 2]>,
}

impl Known {
    fn of(subject: &Subject, progress: &Progress) -> Result<Same<Known>, Error> {
        let graph = subject.answer(&CallGraphAnalysis, progress)?;
        let mut edges = vec![[Vec::new(), Vec::new()]; graph.nodes.len()];
        for (at, edge) in graph.edges.iter().enumerate() {
            edges[edge.ends[1]][0].push(at);
            edges[edge.ends[0]][1].push(at);
        }
        let places = graph.nodes.iter().map(|node| node.name.clone()).zip(0..).collect();
        Ok(Same(Arc::new(Self { graph, places, edges })))
    }

    fn place_of(&self, chosen: &Chosen) -> Option<usize> {
        self.places.get(chosen.name.as_ref()?).copied()
    }
}

pub struct CallGraphPanel {
    known: Inquiry<(), Same<Known>>,
    chart: Memo<(Same<Known>, GraphOptions), Chart>,
    /// For the size and for the colour: a metric, and whether its scale is logarithmic.
    metrics: [(Metric, bool); 2],
    hottest: usize,
    chosen: Chosen,
    /// The chosen name that was last brought into view.
    revealed: Option<String>,
    /// From the chart to the panel. None until the user has moved it.
    transform: Option<TSTransform>,
    fits: bool,
    sidebar: Sidebar,
}

impl Default for CallGraphPanel {
    fn default() -> Self {
        let (known, chart, chosen, revealed, transform, fits, sidebar) = Default::default();
        let metrics = [(Metric::Total, false), (Metric::SelfTime, false)];
        Self { known, chart, metrics, hottest: FIRST_NODES, chosen, revealed, transform, fits, sidebar }
    }
}

impl Panel for CallGraphPanel {
    fn about() -> About {
        About::new(Tab::CALL_GRAPH, "Call graph", Place::Workbench(Opens::Always)).with_key(ctrl(Key::Num3))
    }

    fn show(&mut self, ui: &mut Ui, cx: &mut Context) {
        self.chosen.follow(cx);
        let Some(known) = cx.answer(ui, &mut self.known, (), Known::of).cloned() else { return };
        if known.0.graph.nodes.is_empty() {
            return say_empty(ui);
        }
        let [main, side] = &mut split(ui, 400.0, (ui.available_width() * 0.22).clamp(240.0, 340.0), 110.0);
        self.toolbar(main, &known.0.graph, cx);
        self.sidebar.show(side, &known.0, &mut self.chosen, cx);

        let selected = known.0.place_of(&self.chosen);
        // In steps, so that a drag of the panel's edge does not shuffle the boxes all the way.
        let aspect =
            (main.available_width() / main.available_height().max(1.0)).clamp(0.5, 8.0).log2().round().exp2();
        let (size, is_log) = self.metrics[0];
        let options = GraphOptions { hottest: self.hottest, kept: selected, size, is_log, aspect };
        let is_current = self
            .chart
            .ask(&(known.clone(), options), MOMENT, move |_| Ok(Chart::new(&known.0.graph, options)));

        self.picture(main, is_current, cx);
    }
}

impl CallGraphPanel {
    fn toolbar(&mut self, ui: &mut Ui, graph: &CallGraph, cx: &mut Context) {
        let (nodes, unit) = (graph.nodes.len(), graph.unit());
        ui.spacing_mut().interact_size.y = 22.0;
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            samples_switch(ui, cx);
            for ((metric, is_log), what) in self.metrics.iter_mut().zip(["Size", "Colour"]) {
                if ui.available_size_before_wrap().x < 170.0 {
                    ui.end_row();
                }
                ui.weak(what);
                if !metric.suits(unit) {
                    *metric = Metric::Total;
                }
                let title = Metric::ALL.iter().find(|own| own.0 == *metric).map_or("", |own| own.1);
                let menu = ComboBox::from_id_salt(what).width(86.0).selected_text(title).show_ui(ui, |ui| {
                    for (choice, title, meaning) in Metric::ALL.into_iter().filter(|own| own.0.suits(unit)) {
                        ui.selectable_value(metric, choice, title).on_hover_text(meaning);
                    }
                });
                menu.response.on_hover_text(format!("What a box's {} stands for", what.to_lowercase()));
                ui.toggle_value(is_log, "Log").on_hover_text("A logarithmic scale tells small values apart");
                ui.add_space(8.0);
            }
            if ui.available_size_before_wrap().x < 230.0 {
                ui.end_row();
            }
            ui.weak("Hottest");
            let mut hottest = self.hottest.min(nodes);
            let slider =
                Slider::new(&mut hottest, 1..=nodes.min(MAX_NODES)).logarithmic(true).smart_aim(false);
            let tooltip = "How many names are drawn. Those with less total time are pruned";
            if ui.add(slider).on_hover_text(tooltip).changed() {
                (self.hottest, self.transform) = (hottest, None);
            }
            if fit_button(ui) {
                (self.transform, self.fits) = (None, true);
            }
        });
    }

    fn picture(&mut self, ui: &mut Ui, is_current: bool, cx: &mut Context) {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let (look, room) = (cx.view.look(), response.rect);
        painter.rect_filled(room, 4.0, look.theme().ground.0);
        let Some(((Same(known), _), chart)) = self.chart.latest() else { return };
        let selected = known.place_of(&self.chosen);
        let rect_of = |node: usize| chart.boxes.iter().find(|own| own.0 == node).map(|own| own.1);

        let mut usual = fitted(chart.size, room.size());
        if usual.scaling < LEGIBLE_ZOOM && !self.fits {
            let spare = room.size() - chart.size * LEGIBLE_ZOOM;
            let hottest = known.graph.hot_nodes.iter().find_map(|&node| rect_of(node));
            let start = hottest.map_or(0.0, |rect| rect.center().y);
            let top = (room.height() / 2.0 - start * LEGIBLE_ZOOM).clamp(spare.y.min(0.0) - 24.0, 12.0);
            let shift =
                Vec2::new((spare.x / 2.0).max(12.0), if spare.y > 24.0 { spare.y / 2.0 - 8.0 } else { top });
            usual = TSTransform::new(shift, LEGIBLE_ZOOM);
        }
        let mut transform = moved(self.transform.unwrap_or(usual), &response);
        if is_current && self.revealed != self.chosen.name {
            self.revealed.clone_from(&self.chosen.name);
            let view = Rect::from_min_size(Default::default(), room.size());
            if let Some(rect) = selected.and_then(rect_of).map(|rect| transform * rect)
                && !view.contains(rect.center())
            {
                transform.translation += view.center() - rect.center();
            }
        }
        self.transform = Some(transform).filter(|_| self.transform.is_some() || transform != usual);

        let to_screen = TSTransform::from_translation(room.min.to_vec2()) * transform;
        let pointer = response.hover_pos().filter(|_| !response.dragged());
        let pointed = pointer
            .and_then(|at| chart.boxes.iter().find(|own| (to_screen * own.1).contains(at)))
            .map(|own| own.0);
        let graph = &known.graph;
        Canvas { painter: &painter, to_screen, graph, chart, look, metrics: self.metrics, selected, pointed }
            .draw();

        let Some(node) = pointed.map(|at| &graph.nodes[at]) else {
            if response.clicked() && self.chosen.name.is_some() {
                self.chosen.choose(None, None, cx);
            }
            return;
        };
        if response.double_clicked() {
            self.chosen.choose(Some(node.name.clone()), None, cx);
            cx.asked.extend(node.calls.example().map(Action::go_to));
        } else if response.clicked() {
            self.chosen.toggle(&node.name, cx);
        }
        response.on_hover_ui_at_pointer(|ui| {
            ui.set_max_width(380.0);
            ui.spacing_mut().item_spacing.y = 2.0;
            heading(ui, Some(look.colour_of(&node.name)), &text::short_name(&node.name));
            facts(ui, &node.calls, graph.whole());
            if node.spread.tracks > 1 {
                let above = Metric::Imbalance.text(Metric::Imbalance.of(node), graph.unit());
                let tracks = text::count(node.spread.tracks);
                fact(ui, "Imbalance", format!("{above} on the busiest of {tracks} tracks"));
            }
            ui.weak("Click for its callers and callees.");
        });
    }
}
