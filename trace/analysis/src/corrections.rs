//! What is done to each trace as it is opened.

use std::sync::Arc;

use tracescape_core::native::Correction;

use crate::clocks::ClockMode;
use crate::filter::RoleRule;

#[derive(Clone, Debug, Default)]
pub struct Corrections {
    pub roles: Vec<RoleRule>,
    pub clocks: ClockMode,
}

impl Corrections {
    /// For whoever opens or follows a trace. Roles come first, since they tell what a collective is.
    pub fn hook(&self) -> Correction {
        let Self { roles, clocks } = self.clone();
        Arc::new(move |trace| {
            RoleRule::apply(&roles, trace);
            clocks.apply(trace);
        })
    }
}
