//! Where one kernel, copy or fill comes from.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::vocabulary::training::shapes;
use tracescape_core::{Error, Progress, SliceId, Trace};

use super::launches::{Launch, Launches};
use super::owners::Callers;
use crate::procedure::Procedure;

pub(crate) const PROVENANCE: Procedure<SliceId, Option<Provenance>> = Procedure {
    name: "provenance",
    run: |scope, work, _, progress| Provenance::of(&scope.trace, work, progress),
};

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Provenance {
    pub launch: Launch,
    pub operator: Option<SliceId>,
    /// Of the operator's tensors.
    pub shapes: Vec<String>,
    pub module: Option<SliceId>,
    /// In the backward pass, the operator whose gradient this is.
    pub forward: Option<SliceId>,
}

impl Provenance {
    /// None if its launch is not recorded.
    pub fn of(trace: &Trace, work: SliceId, progress: &Progress) -> Result<Option<Self>, Error> {
        if let Some(answer) = PROVENANCE.far_whole(trace, || work, progress) {
            return answer;
        }
        let Some(launch) = Launches::of(trace, progress)?.of_work(trace, work).cloned() else {
            return Ok(None);
        };
        let mut callers = Callers::default();
        let operator = callers.operator(trace, launch.call);
        Ok(Some(Self {
            shapes: operator.map_or_else(Vec::new, |id| shapes(&trace.arguments(&trace.slice(id)))),
            module: callers.module(trace, launch.call),
            forward: callers.forward(trace, launch.call),
            operator,
            launch,
        }))
    }
}
