//! `analyze callgraph`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Needs, Subject};
use crate::calls::{self, CallGraph, Edge, Node};
use crate::report::{LISTED, Report};
use crate::sheet::Value;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct CallGraphAnalysis;

impl Analysis for CallGraphAnalysis {
    const NAME: &str = "callgraph";
    const ABOUT: &str = "Who calls whom, and the hot path";
    const NEEDS: Needs = Needs::Sums;

    type Answer = CallGraph;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<CallGraph, Error> {
        calls::call_graph(&subject.scope, progress)
    }

    fn report(&self, graph: &CallGraph, _: &Trace) -> Report {
        let hot_path: Vec<String> =
            graph.hot_path.iter().take(LISTED).map(|name| text::short_name(name)).collect();
        let node = |node @ Node { calls, spread, name, .. }: &Node| {
            [
                Value::Count(calls.count),
                Value::time(calls.total_ns),
                Value::time(calls.self_ns),
                Value::Count(spread.tracks),
                Value::Factor(node.imbalance()),
                Value::Name(name.clone()),
            ]
        };
        let edge = |Edge { calls, caller, callee, .. }: &Edge| {
            let ends = [caller, callee].map(|name| text::short_name(name));
            [Value::Count(calls.count), Value::time(calls.total_ns), Value::Text(ends.join(" → "))]
        };
        Report::default()
            .facts([("hot path", hot_path.join(" → "))])
            .rest(graph.hot_path.len() - hot_path.len())
            .table(["count", "total", "self", "tracks", "imbalance", "name"], graph.nodes.iter().map(node))
            .table(["count", "total", "caller → callee"], graph.edges.iter().map(edge))
    }
}
