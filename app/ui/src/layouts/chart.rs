//! Lays out the hottest part of a call graph from left to right.
//!
//! All boxes are equally wide, and a box's height is its size. The layout makes room for each, so
//! none hides another or a label.

use std::cmp::Reverse;

use egui::{Pos2, Rect, Vec2, pos2, vec2};
use tracescape_analysis::calls::Unit;
use tracescape_analysis::calls::{CallGraph, Node};
use tracescape_common::graph::layers::{self, Leg};
use tracescape_core::text;

pub const BOX_WIDTH: f32 = 158.0;
const BOX_HEIGHTS: [f32; 2] = [21.0, 62.0];
/// Room for the arrows to bend in, beyond what the layers leave.
const BEND: f32 = 20.0;
const GROUP_GAP: f32 = 10.0;
const EDGES_A_NODE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    Total,
    SelfTime,
    Count,
    Mean,
    Imbalance,
}

impl Metric {
    /// With its title and what it means.
    pub const ALL: [(Self, &str, &str); 5] = [
        (Self::Total, "Total", "Time with callees"),
        (Self::SelfTime, "Self", "Time without callees"),
        (Self::Count, "Calls", "How many calls"),
        (Self::Mean, "Per call", "Total time over the number of calls"),
        (Self::Imbalance, "Imbalance", "How far the busiest rank or thread is above the mean"),
    ];

    /// Samples tell nothing of calls.
    pub fn suits(self, unit: Unit) -> bool {
        unit == Unit::Time || !matches!(self, Self::Count | Self::Mean)
    }

    pub fn of(self, node: &Node) -> f64 {
        match self {
            Self::Total => node.calls.total() as f64,
            Self::SelfTime => node.calls.own() as f64,
            Self::Count => node.calls.count as f64,
            Self::Mean => node.calls.total() as f64 / node.calls.count.max(1) as f64,
            Self::Imbalance => node.imbalance() - 1.0,
        }
    }

    pub fn text(self, value: f64, unit: Unit) -> String {
        match self {
            Self::Count => text::counted(value as u64, "call"),
            Self::Imbalance => format!("+{}%", text::number((value * 1e3).round() / 10.0)),
            _ => unit.choose(text::duration(value), unit.text(value as u128)),
        }
    }
}

/// From a metric to 0–1.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// 0 if it is linear, and else the least value above that.
    pub least: f64,
    pub most: f64,
}

impl Scale {
    pub fn new(values: impl Iterator<Item = f64> + Clone, is_log: bool) -> Self {
        let most = values.clone().fold(0.0, f64::max);
        let least = if is_log { values.filter(|&value| value > 0.0).fold(most, f64::min) } else { 0.0 };
        Self { least, most }
    }

    pub fn share(self, value: f64) -> f32 {
        match value {
            ..=0.0 => 0.0,
            _ if value >= self.most => 1.0,
            _ if self.least > 0.0 => ((value / self.least).ln() / (self.most / self.least).ln()) as f32,
            _ => (value / self.most) as f32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GraphOptions {
    /// How many nodes. The one that is `kept` comes on top, if it is not among them.
    pub hottest: usize,
    pub kept: Option<usize>,
    pub size: Metric,
    pub is_log: bool,
    /// The panel's width over its height.
    pub aspect: f32,
}

#[derive(Debug, Default)]
pub struct Chart {
    pub size: Vec2,
    /// Each with its place among the graph's nodes.
    pub boxes: Vec<(usize, Rect)>,
    /// The heaviest first.
    pub arrows: Vec<Arrow>,
    /// The nodes that call themselves.
    pub recursive: Vec<usize>,
    /// Of those between its boxes.
    pub omitted_edges: usize,
}

#[derive(Debug)]
pub struct Arrow {
    pub edge: usize,
    /// From the caller to the callee. It runs leftwards where it closes a cycle.
    pub way: Vec<Pos2>,
    pub is_hot: bool,
}

/// An unfinished caller has no time of its own, and is as hot as what it calls.
pub fn hottest(graph: &CallGraph, count: usize) -> Vec<usize> {
    let mut called = vec![0; graph.nodes.len()];
    for edge in graph.edges.iter().filter(|edge| graph.nodes[edge.ends[0]].calls.total() == 0) {
        called[edge.ends[0]] += edge.calls.total();
    }
    let mut nodes: Vec<usize> = (0..graph.nodes.len()).collect();
    nodes.sort_by_key(|&node| Reverse(graph.nodes[node].calls.total().max(called[node])));
    nodes.truncate(count);
    nodes
}

/// An edge between two shown nodes, from the one on the left.
struct Link {
    edge: usize,
    ends: [usize; 2],
    is_turned: bool,
}

/// Heavy edges run rightwards. Also gives, for each node, which others lie to its right.
fn without_cycles(
    count: usize,
    edges: impl Iterator<Item = (usize, [usize; 2])>,
) -> (Vec<Link>, Vec<Vec<bool>>) {
    let mut reaches: Vec<Vec<bool>> =
        (0..count).map(|from| (0..count).map(|to| from == to).collect()).collect();
    let link = |(edge, [caller, callee]): (usize, [usize; 2])| {
        let is_turned = reaches[callee][caller];
        let [from, to] = if is_turned { [callee, caller] } else { [caller, callee] };
        let further = reaches[to].clone();
        for row in reaches.iter_mut().filter(|row| row[from] && !row[to]) {
            row.iter_mut().zip(&further).for_each(|(own, more)| *own |= more);
        }
        Link { edge, ends: [from, to], is_turned }
    };
    (edges.map(link).collect(), reaches)
}

/// For each node, the first one that it is joined to.
fn groups(count: usize, links: &[Link]) -> Vec<usize> {
    let mut groups: Vec<usize> = (0..count).collect();
    for link in links {
        let [a, b] = link.ends.map(|end| groups[end]);
        groups.iter_mut().filter(|group| **group == a.max(b)).for_each(|group| *group = a.min(b));
    }
    groups
}

/// Each goes to the highest free place within that width, and of those the leftmost.
fn pack(sizes: &[Vec2], width: f32) -> Vec<Rect> {
    let mut placed: Vec<Rect> = Vec::new();
    for &size in sizes {
        let lefts =
            placed.iter().map(|other| other.right() + GROUP_GAP).filter(|left| left + size.x <= width);
        let dropped = |left: f32| {
            let under = placed.iter().filter(|other| other.right() > left && other.left() < left + size.x);
            pos2(left, under.map(|other| other.bottom() + GROUP_GAP).fold(0.0, f32::max))
        };
        let best = lefts
            .map(dropped)
            .fold(dropped(0.0), |best, at| if (at.y, at.x) < (best.y, best.x) { at } else { best });
        placed.push(Rect::from_min_size(best, size));
    }
    placed
}

impl Chart {
    pub fn new(graph: &CallGraph, options: GraphOptions) -> Self {
        let mut shown = hottest(graph, options.hottest);
        shown.extend(options.kept.filter(|kept| !shown.contains(kept)));
        let mut places = vec![None; graph.nodes.len()];
        shown.iter().enumerate().for_each(|(place, &node)| places[node] = Some(place));
        let between = graph.edges.iter().enumerate();
        let between =
            between.filter_map(|(at, edge)| Some((at, [places[edge.ends[0]]?, places[edge.ends[1]]?])));
        let (loops, mut edges): (Vec<_>, Vec<_>) = between.partition(|(_, ends)| ends[0] == ends[1]);
        let hot: rustc_hash::FxHashSet<_> = graph.hot_nodes.array_windows::<2>().collect();
        let is_hot = |edge: usize| hot.contains(&graph.edges[edge].ends);
        edges.sort_by_key(|&(edge, _)| !is_hot(edge));
        let omitted_edges = edges.len().saturating_sub(EDGES_A_NODE * shown.len());
        let (links, reaches) =
            without_cycles(shown.len(), edges.into_iter().take(EDGES_A_NODE * shown.len()));

        let value = |node: &usize| options.size.of(&graph.nodes[*node]);
        let (scale, [least, most]) = (Scale::new(shown.iter().map(value), options.is_log), BOX_HEIGHTS);
        let heights: Vec<f32> =
            shown.iter().map(|node| least + (most - least) * scale.share(value(node))).collect();
        let groups = groups(shown.len(), &links);
        let part = |first: usize| {
            let mut members: Vec<usize> = (0..shown.len()).filter(|&at| groups[at] == first).collect();
            members.sort_by_cached_key(|&at| reaches.iter().filter(|row| row[at]).count());
            let links: Vec<&Link> = links.iter().filter(|link| groups[link.ends[0]] == first).collect();
            Self::of_group(&members, &links, &shown, &heights)
        };
        let parts: Vec<Self> = (0..shown.len()).filter(|&at| groups[at] == at).map(part).collect();

        let sizes: Vec<Vec2> = parts.iter().map(|part| part.size).collect();
        let area: f32 = sizes.iter().map(|size| (size.x + GROUP_GAP) * (size.y + GROUP_GAP)).sum();
        let width = sizes.iter().map(|size| size.x).fold((area * options.aspect).sqrt(), f32::max);
        let recursive = loops.into_iter().map(|(_, ends)| shown[ends[0]]).collect();
        let mut chart = Self { recursive, omitted_edges, ..Self::default() };
        for (part, room) in parts.into_iter().zip(pack(&sizes, width)) {
            let shift = room.min.to_vec2();
            chart.size = chart.size.max(room.max.to_vec2());
            chart.boxes.extend(part.boxes.into_iter().map(|(node, rect)| (node, rect.translate(shift))));
            chart.arrows.extend(part.arrows.into_iter().map(|Arrow { edge, way, .. }| Arrow {
                edge,
                way: way.into_iter().map(|point| point + shift).collect(),
                is_hot: is_hot(edge),
            }));
        }
        chart.arrows.sort_by_key(|arrow| arrow.edge);
        chart
    }

    /// `members` come before those that their links lead to. The layers run downwards, so x and y swap.
    fn of_group(members: &[usize], links: &[&Link], shown: &[usize], heights: &[f32]) -> Self {
        let sizes: Vec<Vec2> = members.iter().map(|&at| vec2(heights[at], BOX_WIDTH + BEND)).collect();
        let leg = |link: &&Link| {
            let [from, to] = link.ends.map(|end| members.iter().position(|&member| member == end));
            Leg { from, to, class: link.is_turned.into() }
        };
        let legs: Vec<Leg> = links.iter().map(leg).collect();
        let laid = layers::lay_out(&sizes, &legs);
        let swapped = |point: Pos2| pos2(point.y, point.x);
        let rect = |at: usize| Rect::from_min_size(swapped(laid.boxes[at].min), vec2(BOX_WIDTH, sizes[at].x));
        let arrow = |(link, leg): (&&Link, &Leg)| {
            let (from, to) = (rect(leg.from?), rect(leg.to?));
            let passages = laid.ways[leg][1..].as_chunks::<2>().0.iter();
            let passages =
                passages.flat_map(|&[enters, leaves]| [swapped(enters), swapped(leaves) - vec2(BEND, 0.0)]);
            let mut way: Vec<Pos2> =
                [from.right_center()].into_iter().chain(passages).chain([to.left_center()]).collect();
            if link.is_turned {
                // Clear of the arrows that go the usual way.
                way[0].y = from.bottom() - 4.0;
                way.reverse();
                way[0].y = to.bottom() - 4.0;
            }
            Some(Arrow { edge: link.edge, way, is_hot: false })
        };
        Self {
            size: vec2(laid.size.y - BEND, laid.size.x),
            boxes: members.iter().enumerate().map(|(at, &member)| (shown[member], rect(at))).collect(),
            arrows: links.iter().zip(&legs).filter_map(arrow).collect(),
            ..Self::default()
        }
    }
}
