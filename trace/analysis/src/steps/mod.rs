//! The steps of a training run, or the iterations of any program that marks them.

mod compare;
mod find;
mod step;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::states::Roster;
use tracescape_core::vocabulary::training::is_step;
use tracescape_core::{Error, Progress, Slice, SliceId, Trace, text};

pub use compare::{Change, Comparison};
pub use step::Step;

use crate::communication::Ranks;
use crate::filter::Scope;
use crate::procedure::Procedure;

pub(crate) const FIRST_STEPS: Procedure<(), Vec<(SliceId, Slice)>> =
    Procedure { name: "first steps", run: |scope, (), _, progress| of_first_rank(&scope.trace, progress) };

const NO_STEPS: &str = "The trace marks no steps. Call the PyTorch profiler's `step()` after each, \
    or wrap each in an annotation, such as an NVTX range.";

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Steps {
    pub steps: Vec<Step>,
    /// The position of the step of median length.
    pub usual: Option<usize>,
    pub comparison: Option<Comparison>,
    #[borsh(deserialize_with = "tracescape_core::wire::words")]
    pub notes: Vec<&'static str>,
}

/// Those that reach into the scope's time, each whole, on the ranks whose steps lie on its tracks. The two
/// that are `compared` are positions among them. Otherwise it is the usual one and the slowest.
pub fn steps(scope: &Scope, compared: Option<[usize; 2]>, progress: &Progress) -> Result<Steps, Error> {
    let roster = Roster::whole(&scope.trace);
    let mut series = find::series(&roster, &Ranks::of(&scope.trace), progress)?;
    let notes = Vec::from_iter(series.is_empty().then_some(NO_STEPS));
    series.retain(|own| scope.tracks.binary_search(&own.track).is_ok());
    let mut steps = if series.is_empty() { Vec::new() } else { step::steps(&roster, &series, progress)? };
    steps.retain(|step| {
        step.start_ns < scope.time.end && step.end_ns.max(step.start_ns + 1) > scope.time.start
    });

    let mut by_length = Vec::from_iter(0..steps.len());
    by_length.sort_by_key(|&at| steps[at].length());
    let usual = by_length.get(steps.len().saturating_sub(1) / 2).copied();
    if compared.is_some_and(|both| both.iter().any(|&at| at >= steps.len())) {
        let cause =
            format!("it has {}, so those two cannot be compared", text::counted(steps.len() as u64, "step"));
        return Err(Error::unusable("the trace", cause));
    }
    let compared = compared.or(usual.zip(by_length.last().copied()).map(Into::into)).filter(|[a, b]| a != b);
    let comparison =
        compared.map(|both| compare::compare(&roster, &steps, both, progress)).transpose()?.flatten();
    Ok(Steps { steps, usual, comparison, notes })
}

/// Whether a profiler has numbered its steps.
pub fn are_declared(trace: &Trace) -> bool {
    tracescape_core::added::recorded(trace).labels().any(|label| is_step(trace.name(label)))
}

/// The slices that are the steps of the lowest rank, in order.
pub fn of_first_rank(trace: &Trace, progress: &Progress) -> Result<Vec<(SliceId, Slice)>, Error> {
    if let Some(answer) = FIRST_STEPS.far_whole(trace, || (), progress) {
        return answer;
    }
    let series = find::series(&Roster::whole(trace), &Ranks::of(trace), progress)?;
    Ok(series.into_iter().next().map(|first| first.steps).unwrap_or_default())
}
