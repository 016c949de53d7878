//! The longest chain of true dependences, a step weighing its duration.

use borsh::{BorshDeserialize, BorshSerialize};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracescape_core::{Nanos, SliceId, Trace};

use super::site::{Kind, Place, Site};
use super::{Dataflow, Within};

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct CriticalPath {
    pub length_ns: Nanos,
    /// Of all steps, on the path or not.
    pub work_ns: Nanos,
    /// Work over length: no number of workers makes the steps faster than this. None without work.
    pub speed_up_bound: Option<f64>,
    pub steps: Vec<PathStep>,
    /// How many of the shortest are not among them, in a very long path.
    pub omitted_steps: u64,
    /// Each line that makes calls, most time on the path first.
    pub lines: Vec<PathLine>,
    #[serde(skip)]
    pub slices: Vec<SliceId>,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct PathStep {
    pub name: String,
    pub track: Vec<String>,
    pub start_ns: Nanos,
    pub duration_ns: Nanos,
}

#[derive(Clone, Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct PathLine {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub count: u64,
    pub on_path_ns: Nanos,
    /// How much the tightest of its steps could grow without lengthening the path.
    pub slack_ns: Nanos,
    /// That step.
    #[serde(skip)]
    pub example: SliceId,
}

/// Only the steps `within` weigh anything.
pub fn critical_path(trace: &Trace, dataflow: &Dataflow, within: &impl Within) -> CriticalPath {
    let weight = |node: NodeIndex| {
        let step = &dataflow.graph[node];
        let counts = step.touches(within) && !dataflow.is_repeat(step);
        if counts && matches!(step.site.kind, Kind::Call | Kind::Host) { step.weight } else { 0 }
    };
    // The longest chain that ends with each step, and the longest that follows it.
    let [mut up_to, mut after] = [(); 2].map(|()| vec![0 as Nanos; dataflow.graph.node_count()]);
    let longest_input = |node: NodeIndex, up_to: &[Nanos]| {
        dataflow.inputs(node).map(|input| input.0).max_by_key(|writer| (up_to[writer.index()], *writer))
    };
    for (node, _) in dataflow.steps() {
        up_to[node.index()] = weight(node)
            .saturating_add(longest_input(node, &up_to).map_or(0, |writer| up_to[writer.index()]));
    }
    for (node, _) in dataflow.steps().rev() {
        for (writer, ..) in dataflow.inputs(node) {
            after[writer.index()] =
                after[writer.index()].max(after[node.index()].saturating_add(weight(node)));
        }
    }
    let last = dataflow.graph.node_indices().max_by_key(|node| up_to[node.index()]);
    let length_ns = last.map_or(0, |last| up_to[last.index()]);
    let mut path: Vec<NodeIndex> = std::iter::successors(last, |&node| longest_input(node, &up_to))
        .filter(|&node| weight(node) > 0)
        .collect();
    path.reverse();

    let (mut lines, mut work_ns) = (FxHashMap::<&Site, PathLine>::default(), 0 as Nanos);
    for (node, step) in dataflow.steps().filter(|&(node, _)| weight(node) > 0) {
        let slack_ns = (length_ns - up_to[node.index()]).saturating_sub(after[node.index()]);
        let line = lines.entry(&step.site).or_insert_with(|| {
            let (name, place) = (trace.name(step.site.label).to_owned(), step.site.place.clone());
            PathLine { name, place, count: 0, on_path_ns: 0, slack_ns, example: step.slice }
        });
        if slack_ns < line.slack_ns {
            (line.slack_ns, line.example) = (slack_ns, step.slice);
        }
        line.count += 1;
        line.on_path_ns =
            line.on_path_ns.saturating_add(if path.binary_search(&node).is_ok() { step.weight } else { 0 });
        work_ns = work_ns.saturating_add(step.weight);
    }
    let mut lines: Vec<PathLine> = lines.into_values().collect();
    lines.sort_by_key(|line| (-line.on_path_ns, line.slack_ns, line.example));
    let path_step = |node: NodeIndex| {
        let step = &dataflow.graph[node];
        let track = trace.path(step.slice.track).into_iter().map(str::to_owned).collect();
        PathStep {
            name: trace.name(step.site.label).to_owned(),
            track,
            start_ns: step.time.start,
            duration_ns: step.weight,
        }
    };
    let speed_up_bound = (length_ns > 0).then(|| work_ns as f64 / length_ns as f64);
    CriticalPath {
        length_ns,
        work_ns,
        speed_up_bound,
        slices: path.iter().map(|&node| dataflow.graph[node].slice).collect(),
        steps: path.into_iter().map(path_step).collect(),
        omitted_steps: 0,
        lines,
    }
}
