//! Beside the call graph: the hot path, or a name's callers, callees and spread over the tracks.

use egui::{ScrollArea, Sense, Ui, vec2};
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::calls;
use tracescape_analysis::calls::{Node, Share};
use tracescape_core::text;
use tracescape_core::{LabelId, Progress};

use super::Known;
use crate::actions::Action;
use crate::context::Context;
use crate::insights::Inquiry;
use crate::widgets::calls::in_words;
use crate::widgets::calls::{Chosen, column, column_at, facts, longest_call_button};
use crate::widgets::describe::path;
use crate::widgets::rows::{fact, heading, is_clicked, named_row, section};

const MAX_NEIGHBOURS: usize = 12;
const MAX_STEPS: usize = 200;
const SPREAD_HEIGHT: f32 = 40.0;
const WIDEST_COLUMN: f32 = 28.0;

#[derive(Default)]
pub(super) struct Sidebar {
    shares: Inquiry<Option<LabelId>, Vec<Share>>,
}

impl Sidebar {
    pub fn show(&mut self, ui: &mut Ui, known: &Known, chosen: &mut Chosen, cx: &mut Context) {
        let (graph, look) = (&known.graph, cx.view.look());
        let selected = known.place_of(chosen);
        let mut clicked = None;
        // Each row: a node, and the calls that it is listed for.
        let mut list =
            |ui: &mut Ui, rows: &mut dyn ExactSizeIterator<Item = (usize, calls::Calls)>, most: usize| {
                for (node, calls) in rows.take(most) {
                    let name = &graph.nodes[node].name;
                    let tooltip =
                        format!("{}\n{}. Click to select it.", text::short_name(name), in_words(&calls));
                    if is_clicked(
                        named_row(ui, look.colour_of(name), name, graph.unit().value(calls.total()).text()),
                        tooltip,
                    ) {
                        clicked = Some(name.clone());
                    }
                }
                if rows.len() > 0 {
                    ui.weak(format!("and {} more", text::count(rows.len() as u64)));
                }
            };
        ui.spacing_mut().scroll.floating_allocated_width = 8.0;
        ScrollArea::vertical().id_salt(&chosen.name).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            let Some(at) = selected else {
                heading(ui, None, "Hot path");
                let mut steps = graph.hot_nodes.iter().copied().zip(graph.hot_calls.iter().copied());
                list(ui, &mut steps, MAX_STEPS);
                ui.add_space(6.0);
                ui.weak(
                    "Each step is to the heaviest callee. Click a name for its callers, callees and spread.",
                );
                return;
            };
            let node = &graph.nodes[at];
            heading(ui, Some(look.colour_of(&node.name)), &text::short_name(&node.name));
            facts(ui, &node.calls, graph.whole());
            longest_call_button(ui, &node.calls, cx);
            for (side, title) in ["Callers", "Callees"].into_iter().enumerate() {
                if !known.edges[at][side].is_empty() {
                    section(ui, title);
                }
                let edges = known.edges[at][side].iter().map(|&edge| &graph.edges[edge]);
                list(ui, &mut edges.map(|edge| (edge.ends[side], edge.calls)), MAX_NEIGHBOURS);
            }
            section(ui, &format!("On {}", text::counted(node.spread.tracks, "track")));
            self.spread(ui, node, cx);
        });
        if clicked.is_some() {
            chosen.choose(clicked, None, cx);
        }
    }

    fn spread(&mut self, ui: &mut Ui, node: &Node, cx: &mut Context) {
        let (label, look, trace) = (node.label, cx.view.look(), cx.view.trace());
        let work =
            move |subject: &Subject, progress: &Progress| calls::shares(&subject.scope, label, progress);
        cx.answer(ui, &mut self.shares, Some(label), work);
        let shares = match self.shares.latest() {
            Some(((_, answered), shares)) if *answered == Some(label) => shares,
            _ => return,
        };
        let busiest =
            |shares: &'_ [Share]| shares.iter().rev().max_by_key(|share| share.calls.total()).cloned();
        let Some(most) = busiest(shares) else { return };
        if shares.len() == 1 {
            return drop(ui.label(path(trace, most.track)));
        }
        // Where the tracks outnumber the points, a column is the busiest of several.
        let width = ui.available_width().max(2.0);
        let columns: Vec<Share> =
            shares.chunks(shares.len().div_ceil(width as usize / 2)).filter_map(busiest).collect();
        let size = vec2(width.min(WIDEST_COLUMN * columns.len() as f32), SPREAD_HEIGHT);
        let (response, painter) = ui.allocate_painter(size, Sense::CLICK);
        let pointed = response.hover_pos().map(|pointer| column_at(response.rect, columns.len(), pointer));
        for (nth, share) in columns.iter().enumerate() {
            let height = (share.calls.total() as f64 / most.calls.total() as f64) as f32;
            let fill = if pointed == Some(nth) { look.theme().text.0 } else { look.colour_of(&node.name) };
            painter.rect_filled(column(response.rect, nth, columns.len(), height), 1.0, fill);
        }
        if let Some(Share { track, calls }) = pointed.map(|nth| &columns[nth]) {
            cx.asked.extend(calls.example().filter(|_| response.clicked()).map(Action::go_to));
            let hint = if calls.example().is_some() { "\nClick to go to the longest." } else { "" };
            response.on_hover_text_at_pointer(format!("{}\n{}{hint}", path(trace, *track), in_words(calls)));
        }
        let (unit, [least, greatest]) = (node.calls.unit(), node.spread.ends());
        fact(ui, "Least", unit.text(least));
        fact(ui, "Mean", unit.text(node.calls.total() / u128::from(node.spread.tracks.max(1))));
        fact(ui, "Most", format!("{}, on {}", unit.text(greatest), path(trace, most.track)));
    }
}
