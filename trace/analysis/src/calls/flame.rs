//! Call trees, laid out as flame graphs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};
use tracescape_core::{LabelId, Trace};

use super::family::family_of;
use super::tree::weights;
use super::{CallTree, Calls, Unit};

/// Turned over, a tree can have as many nodes as all its paths have names.
const MAX_FRAMES: usize = 100_000;
const MAX_CALLERS: u32 = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Flame<T> {
    /// Each before its children, and of siblings the widest first.
    pub frames: Vec<Frame<T>>,
    pub width: u128,
    /// Whether light paths are left out.
    pub is_cut: bool,
    pub is_estimated: bool,
    pub unit: Unit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame<T> {
    pub parent: Option<usize>,
    pub depth: u32,
    /// The first frame after its descendants.
    pub after: usize,
    pub left: u128,
    pub width: u128,
    pub value: T,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Named {
    pub name: LabelId,
    pub calls: Calls,
}

/// Each node with its parent, which comes before it, and its time.
fn lay_out<T: Copy>(nodes: &[(Option<usize>, u128, T)], trees: &[&CallTree]) -> Flame<T> {
    let widths = weights(nodes.iter().map(|node| (node.0, node.1)));
    let mut order: Vec<usize> = (0..nodes.len()).filter(|&at| widths[at] > 0).collect();
    order.sort_unstable_by_key(|&at| (nodes[at].0, Reverse(widths[at]), at));
    let children = |parent: Option<usize>| {
        let rest = &order[order.partition_point(|&at| nodes[at].0 < parent)..];
        rest[..rest.partition_point(|&at| nodes[at].0 == parent)].iter()
    };
    let mut frames: Vec<Frame<T>> = Vec::with_capacity(order.len());
    let mut stack = vec![(None, 0, children(None))];
    while let Some((parent, next_left, rest)) = stack.last_mut() {
        if let Some(&at) = rest.next() {
            let (parent, left, width) = (*parent, *next_left, widths[at]);
            *next_left += width;
            let depth = stack.len() as u32 - 1;
            frames.push(Frame { parent, depth, after: 0, left, width, value: nodes[at].2 });
            stack.push((Some(frames.len() - 1), left, children(Some(at))));
        } else if let Some((Some(done), ..)) = stack.pop() {
            frames[done].after = frames.len();
        }
    }
    Flame {
        frames,
        width: children(None).map(|&at| widths[at]).sum(),
        is_cut: trees.iter().any(|tree| tree.cut_calls > 0),
        is_estimated: trees.iter().any(|tree| tree.is_estimated),
        unit: trees[0].unit,
    }
}

/// Callers first.
pub fn top_down(tree: &CallTree) -> Flame<Named> {
    let nodes = tree.nodes.iter();
    let nodes =
        nodes.map(|node| (node.parent, node.calls.total(), Named { name: node.name, calls: node.calls }));
    lay_out(&nodes.collect::<Vec<_>>(), &[tree])
}

/// Each name by its self time, and then its callers. A frame's calls are those of the first name
/// on its path, as far as they came this way.
pub fn bottom_up(tree: &CallTree) -> Flame<Named> {
    let mut nodes = Vec::new();
    // For each node yet to be split: the paths that it sums, and how far up each of them it is.
    let mut open =
        BinaryHeap::from([(0, None, 0, (0..tree.nodes.len()).map(|at| (at, at)).collect::<Vec<_>>())]);
    let mut is_cut = false;
    while let Some((_, parent, depth, members)) = open.pop() {
        if nodes.len() >= MAX_FRAMES || depth > MAX_CALLERS {
            is_cut = true;
            continue;
        }
        let mut by_name: BTreeMap<LabelId, (Calls, Vec<(usize, usize)>)> = BTreeMap::new();
        for (path, reached) in members {
            let (calls, further) = by_name.entry(tree.nodes[reached].name).or_default();
            calls.add(&tree.nodes[path].calls);
            further.extend(tree.nodes[reached].parent.map(|caller| (path, caller)));
        }
        for (name, (calls, further)) in by_name {
            if calls.own() > 0 && !further.is_empty() {
                open.push((calls.own(), Some(nodes.len()), depth + 1, further));
            }
            nodes.push((parent, calls.own(), Named { name, calls }));
        }
    }
    let flame = lay_out(&nodes, &[tree]);
    Flame { is_cut: flame.is_cut || is_cut, ..flame }
}

/// The paths of two runs, matched by their names. A frame is as wide as its time in both, so that
/// a path which only one of them has is seen too.
pub fn differential(runs: [(&Trace, &CallTree); 2]) -> (Flame<[Option<Named>; 2]>, Families) {
    let mut nodes: Vec<(Option<usize>, u128, [Option<Named>; 2])> = Vec::new();
    let families = families(runs);
    let mut places: FxHashMap<(Option<usize>, &str, bool), usize> = FxHashMap::default();
    // Samples and time cannot share a scale.
    for (run, (trace, tree)) in runs.into_iter().enumerate().filter(|(_, own)| own.1.unit == runs[0].1.unit) {
        let mut own_places = Vec::with_capacity(tree.nodes.len());
        for node in &tree.nodes {
            let parent = node.parent.map(|parent| own_places[parent]);
            let name = families[run].get(&node.name).map_or(trace.name(node.name), String::as_str);
            let place = *places.entry((parent, name, trace.is_on_gpu(node.name))).or_insert_with(|| {
                nodes.push((parent, 0, [None; 2]));
                nodes.len() - 1
            });
            nodes[place].1 += node.calls.total();
            nodes[place].2[run]
                .get_or_insert(Named { name: node.name, calls: Calls::default() })
                .calls
                .add(&node.calls);
            own_places.push(place);
        }
    }
    (lay_out(&nodes, &runs.map(|(_, tree)| tree)), families)
}

/// For each run, what its names are matched as, where that is not their text. Those that both have stay as they are.
pub type Families = [FxHashMap<LabelId, String>; 2];

fn families(runs: [(&Trace, &CallTree); 2]) -> Families {
    let names = runs.map(|(trace, tree)| {
        FxHashSet::from_iter(tree.nodes.iter().map(|node| (node.name, tree.crowds.name(trace, node.name))))
    });
    [0, 1].map(|run| {
        let others = FxHashSet::from_iter(names[1 - run].iter().map(|&(_, name)| name));
        let family = |&(label, name): &(LabelId, &str)| {
            let family = if others.contains(name) { name.into() } else { family_of(name) };
            (family != runs[run].0.name(label)).then(|| (label, family.into_owned()))
        };
        names[run].iter().filter_map(family).collect()
    })
}
