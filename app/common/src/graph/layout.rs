//! Lays out the open regions one within another, and leads each link through them.

use std::collections::{BTreeMap, BTreeSet};

use emath::{Pos2, Rect, Vec2, vec2};
use rustc_hash::FxHashMap;
use tracescape_analysis::dataflow::{LinkKind, Outline};
use tracescape_core::Nanos;
use unicode_width::UnicodeWidthStr;

use super::layers::{self, Layers, Leg};
use super::{Shown, captions};

/// Of a region's children, those with the most time.
const MAX_CHILDREN: usize = 200;
const BOX_HEIGHT: f32 = 36.0;
/// An open region's title bar, and the room around its children.
pub const HEAD: f32 = 22.0;
const MARGIN: f32 = 12.0;
/// A little over Roboto's mean, for the title and for the facts.
const LETTER_WIDTHS: [f32; 2] = [7.0, 5.7];

pub struct Node {
    pub part: usize,
    pub rect: Rect,
    pub is_open: bool,
    /// It depends on its own earlier iterations.
    pub feeds_itself: bool,
}

pub struct Wire {
    pub from: usize,
    pub to: usize,
    pub kind: LinkKind,
    /// It leads back up, to a later iteration.
    pub is_carried: bool,
    pub containers: BTreeSet<String>,
    /// From `from` to `to`. It runs straight up or down at each.
    pub points: Vec<Pos2>,
}

#[derive(Default)]
pub struct Diagram {
    /// An open region comes before what it holds.
    pub nodes: Vec<Node>,
    pub wires: Vec<Wire>,
    pub size: Vec2,
    /// Children that were left out, because their region has too many.
    pub omitted: usize,
    /// Of the closed boxes.
    pub longest_ns: Nanos,
}

/// An open region, or none for the whole program.
type Level = Option<usize>;

struct Plan<'a> {
    outline: &'a Outline,
    /// In the order in which they first ran.
    children: FxHashMap<Level, Vec<usize>>,
    legs: FxHashMap<Level, BTreeSet<Leg>>,
    /// Once it is placed, its ways are in the diagram's coordinates.
    laid_out: FxHashMap<Level, Layers>,
}

impl Diagram {
    pub fn new(outline: &Outline, shown: &Shown) -> Self {
        let (children, omitted) = visible_children(outline, shown);
        let mut plan = Plan { outline, children, legs: FxHashMap::default(), laid_out: FxHashMap::default() };
        let (mut wires, loops) = plan.wires(shown);
        let routes: Vec<_> = wires.iter().map(|wire| plan.route(wire)).collect();
        routes.iter().flatten().for_each(|&(level, leg)| _ = plan.legs.entry(level).or_default().insert(leg));
        let mut diagram = Self { size: plan.measure(None), omitted, ..Self::default() };
        plan.place(None, Vec2::ZERO, &mut diagram.nodes);

        let rects: FxHashMap<usize, Rect> = diagram.nodes.iter().map(|node| (node.part, node.rect)).collect();
        for (wire, route) in wires.iter_mut().zip(routes) {
            let [upper, lower] = wire.downwards().map(|part| rects[&part]);
            let between = route.iter().flat_map(|(level, leg)| &plan.laid_out[level].ways[leg]).copied();
            // Carried wires run beside the others, and not under them.
            let aside = vec2(if wire.is_carried { 4.0 } else { 0.0 }, 0.0);
            let points = [upper.center_bottom()].into_iter().chain(between).chain([lower.center_top()]);
            wire.points = points.map(|point| point + aside).collect();
            wire.points.dedup_by(|a, b| a.distance(*b) < 0.5);
            if wire.is_carried {
                wire.points.reverse();
            }
        }
        diagram.nodes.iter_mut().for_each(|node| node.feeds_itself = loops.contains(&node.part));
        let closed = diagram.nodes.iter().filter(|node| !node.is_open);
        let longest_ns = closed.map(|node| outline.parts[node.part].total_ns).max().unwrap_or(0);
        Self { longest_ns, wires, ..diagram }
    }

    /// The part's own box, or that of the closed region that holds it.
    pub fn node_of(&self, outline: &Outline, part: usize) -> Option<&Node> {
        outline.ancestors(part).find_map(|part| self.nodes.iter().find(|node| node.part == part))
    }
}

fn visible_children(outline: &Outline, shown: &Shown) -> (FxHashMap<Level, Vec<usize>>, usize) {
    let mut all: FxHashMap<Level, Vec<usize>> = FxHashMap::default();
    for (index, part) in outline.parts.iter().enumerate().filter(|(_, part)| shown.has_part(part)) {
        all.entry(part.parent).or_default().push(index);
    }
    let (mut visible, mut omitted, mut levels) = (FxHashMap::default(), 0, vec![None]);
    while let Some(level) = levels.pop() {
        let Some(mut children) = all.remove(&level) else { continue };
        children.sort_by_key(|&child| -outline.parts[child].total_ns);
        omitted += children.len().saturating_sub(MAX_CHILDREN);
        children.truncate(MAX_CHILDREN);
        children.sort_unstable();
        levels.extend(children.iter().filter(|child| shown.open.contains(child)).map(|&child| Some(child)));
        visible.insert(level, children);
    }
    (visible, omitted)
}

impl Plan<'_> {
    fn position(&self, part: usize) -> Option<usize> {
        self.children.get(&self.outline.parts[part].parent)?.binary_search(&part).ok()
    }

    /// The box that stands for the part, unless it is left out.
    fn box_of(&self, part: usize) -> Option<usize> {
        self.outline
            .ancestors(part)
            .find(|&part| self.position(part).is_some())
            .filter(|&part| !self.children.contains_key(&Some(part)))
    }

    /// Without their points, and the calls that depend on themselves.
    fn wires(&self, shown: &Shown) -> (Vec<Wire>, BTreeSet<usize>) {
        let (mut wires, mut loops) = (BTreeMap::new(), BTreeSet::new());
        for link in self.outline.links.iter().filter(|link| shown.has_link(link)) {
            let parts = link.from.into_iter().chain(link.version).chain(link.via).chain([link.to]);
            let parts = parts.filter(|&part| shown.has_part(&self.outline.parts[part]));
            let boxes: Vec<usize> = parts.filter_map(|part| self.box_of(part)).collect();
            for &[from, to] in boxes.array_windows() {
                if from == to {
                    loops.extend((link.from == Some(from) && link.kind != LinkKind::Anti).then_some(from));
                    continue;
                }
                let [first, second] = self.fork(from, to);
                let new = || Wire {
                    from,
                    to,
                    kind: link.kind,
                    is_carried: first > second,
                    containers: BTreeSet::new(),
                    points: Vec::new(),
                };
                let wire = wires.entry((link.kind != LinkKind::Anti, from, to)).or_insert_with(new);
                wire.kind = wire.kind.min(link.kind);
                wire.containers.extend(Some(link.container.clone()).filter(|name| !name.is_empty()));
            }
        }
        (wires.into_values().collect(), loops)
    }

    /// The siblings that hold the two.
    fn fork(&self, a: usize, b: usize) -> [usize; 2] {
        let parent = |part: usize| self.outline.parts[part].parent;
        let sibling = |own: usize| self.outline.ancestors(b).find(|&other| parent(other) == parent(own));
        self.outline.ancestors(a).find_map(|own| Some([own, sibling(own)?])).unwrap_or([a, b])
    }

    /// Downwards: out of the regions around its upper end, across, and into those around its lower end.
    fn route(&self, wire: &Wire) -> Vec<(Level, Leg)> {
        let [upper, lower] = wire.downwards();
        let ([first, second], class) =
            (self.fork(upper, lower), u8::from(wire.is_carried) + 2 * u8::from(wire.kind == LinkKind::Anti));
        let leg = |part: usize, ends: [Option<usize>; 2]| {
            let [from, to] = ends.map(|end| self.position(end?));
            (self.outline.parts[part].parent, Leg { from, to, class })
        };
        let below =
            |end: usize, fork: usize| self.outline.ancestors(end).take_while(move |&part| part != fork);
        let outwards = below(upper, first).map(|part| leg(part, [Some(part), None]));
        let inwards: Vec<_> = below(lower, second).map(|part| leg(part, [None, Some(part)])).collect();
        outwards.chain([leg(first, [Some(first), Some(second)])]).chain(inwards.into_iter().rev()).collect()
    }

    fn measure(&mut self, level: Level) -> Vec2 {
        let children = self.children.get(&level).cloned().unwrap_or_default();
        let mut size_of = |child: usize| {
            let captions = captions(&self.outline.parts[child]);
            let [title, facts] = [0, 1].map(|line| captions[line].width() as f32 * LETTER_WIDTHS[line]);
            match self.children.contains_key(&Some(child)) {
                true => {
                    self.measure(Some(child)).max(vec2(title + facts + 24.0, 0.0))
                        + vec2(2.0 * MARGIN, HEAD + 2.0 * MARGIN)
                }
                false => vec2((title + 14.0).max(facts) + 16.0, BOX_HEIGHT),
            }
        };
        let sizes: Vec<Vec2> = children.into_iter().map(&mut size_of).collect();
        let layers = layers::lay_out(&sizes, &Vec::from_iter(self.legs.remove(&level).unwrap_or_default()));
        let size = layers.size;
        self.laid_out.insert(level, layers);
        size
    }

    fn place(&mut self, level: Level, origin: Vec2, nodes: &mut Vec<Node>) {
        let ways = self.laid_out.get_mut(&level).into_iter().flat_map(|layers| layers.ways.values_mut());
        ways.flatten().for_each(|point| *point += origin);
        for (nth, part) in self.children.get(&level).cloned().unwrap_or_default().into_iter().enumerate() {
            let rect = self.laid_out[&level].boxes[nth].translate(origin);
            let inner = self.laid_out.get(&Some(part)).map(|inner| inner.size);
            nodes.push(Node { part, rect, is_open: inner.is_some(), feeds_itself: false });
            if let Some(size) = inner {
                let origin = vec2(rect.center().x - size.x / 2.0, rect.top() + HEAD + MARGIN);
                self.place(Some(part), origin, nodes);
            }
        }
    }
}

impl Wire {
    /// Its upper end, and its lower.
    fn downwards(&self) -> [usize; 2] {
        if self.is_carried { [self.to, self.from] } else { [self.from, self.to] }
    }

    /// Each stretch as a cubic Bézier curve.
    pub fn curves(&self) -> impl Iterator<Item = [Pos2; 4]> + '_ {
        self.points.array_windows().map(|&[from, to]| {
            let bend = vec2(0.0, (to.y - from.y) / 2.0);
            [from, from + bend, to - bend, to]
        })
    }

    pub fn arrowhead(&self) -> [Pos2; 3] {
        let (tip, back) =
            (self.points.last().copied().unwrap_or_default(), if self.is_carried { 6.0 } else { -6.0 });
        [tip, tip + vec2(-3.5, back), tip + vec2(3.5, back)]
    }

    /// Its width, and its dashes and their gaps.
    pub fn line(&self) -> (f32, Option<[f32; 2]>) {
        match self.kind {
            LinkKind::Elementwise => (2.0, None),
            LinkKind::Random => (1.0, None),
            LinkKind::Scalar => (1.2, Some([5.0, 3.0])),
            LinkKind::Anti => (1.0, Some([1.5, 3.0])),
        }
    }
}
