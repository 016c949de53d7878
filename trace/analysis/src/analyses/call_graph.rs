//! `analyze callgraph`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Needs, Subject};
use crate::calls::{self, CallGraph, Calls, Edge, Node};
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
        let unit = graph.unit();
        let count = |calls: &Calls| unit.choose(Value::Count(calls.count), Value::None);
        let node = |node @ Node { calls, spread, name, .. }: &Node| {
            [
                count(calls),
                unit.value(calls.total()),
                unit.value(calls.own()),
                Value::Count(spread.tracks),
                Value::Factor(node.imbalance()),
                Value::Name(name.clone()),
            ]
        };
        let edge = |Edge { calls, caller, callee, .. }: &Edge| {
            let ends = [caller, callee].map(|name| text::short_name(name));
            [count(calls), unit.value(calls.total()), Value::Text(ends.join(" → "))]
        };
        let [counted, total] = unit.choose(["count", "total"], ["", "samples"]);
        Report::default()
            .facts([("hot path", hot_path.join(" → "))])
            .rest(graph.hot_path.len() - hot_path.len())
            .table([counted, total, "self", "tracks", "imbalance", "name"], graph.nodes.iter().map(node))
            .table([counted, total, "caller → callee"], graph.edges.iter().map(edge))
    }
}
