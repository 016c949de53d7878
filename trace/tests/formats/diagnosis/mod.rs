//! Clocks, waits, causes, efficiency, GPUs and steps, on runs with planted answers. Times are in microseconds.

mod causes;
mod clocks;
mod gpu;
mod measures;
mod simulation;
mod tangles;
mod waits;

use tracescape_analysis::causes::Causes;
use tracescape_analysis::dataflow::Finding;
use tracescape_analysis::filter::Scope;
use tracescape_trace::Progress;

/// They must account for all waiting.
fn causes_of(scope: &Scope) -> Causes {
    let all = tracescape_analysis::causes::causes(scope, &Progress::default()).unwrap();
    assert_eq!(all.causes.iter().map(|cause| cause.cost_ns).sum::<i64>(), all.wait_ns, "{all:#?}");
    all
}

fn findings_of(scope: &Scope) -> Vec<Finding> {
    tracescape_analysis::findings::findings(scope, Vec::new(), &Progress::default()).unwrap().findings
}
