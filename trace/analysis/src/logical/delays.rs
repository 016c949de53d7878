//! What `analyze lateness` tells.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Serialize;
use tracescape_core::text::short_name;
use tracescape_core::{Nanos, Trace};

use super::Structure;
use super::lists::NONE;
use crate::communication::Ranks;

pub const UNLIKE_STEPS: &str = "The steps join unlike work here, as in a pipeline, so lateness cannot tell where delay begins. \
    The causes of waiting can";

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Delays {
    pub steps: u32,
    pub phases: usize,
    pub timelines: usize,
    pub worst: Vec<Late>,
    #[serde(skip)]
    pub warning: Option<String>,
}

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Late {
    /// For a chare, the processor that it ran on.
    pub rank: Option<u32>,
    pub timeline: String,
    pub name: String,
    pub step: u32,
    pub start_ns: Nanos,
    pub end_ns: Nanos,
    pub lateness_ns: Nanos,
    pub differential_ns: Nanos,
}

impl Structure {
    /// The call's name, or what the computation leads to.
    pub fn name(&self, trace: &Trace, event: usize) -> String {
        let call = short_name(trace.name(trace.slice(self.slice(event)).label));
        match (self.events[event].is_computation, self.has_chares()) {
            (true, false) => format!("computation before {call}"),
            (true, true) => format!("computation in {call}"),
            (false, _) => call,
        }
    }

    /// A rank's computation cannot make much more delay than it lasts. If it seems to, its step's events are not alike.
    pub fn overstates(&self, event: usize) -> bool {
        let own = &self.events[event];
        own.is_computation
            && own.cause != NONE
            && !self.has_chares()
            && own.differential / 2 > own.end - own.start
    }

    pub fn report(&self, trace: &Trace, most: usize) -> Delays {
        let ranks = Ranks::of(trace);
        let late = |index: usize| {
            let event = &self.events[index];
            Late {
                rank: ranks.of_track(self.slice(index).track),
                timeline: self.timelines[self.timeline_of(index)].name.clone(),
                name: self.name(trace, index),
                step: event.step,
                start_ns: event.start,
                end_ns: event.end,
                lateness_ns: event.lateness,
                differential_ns: event.differential,
            }
        };
        let worst = self.worst(most);
        let misleads = worst.first().is_some_and(|&event| self.overstates(event));
        Delays {
            warning: self.warning().or(misleads.then(|| format!("{UNLIKE_STEPS}: run `analyze causes`"))),
            steps: self.steps,
            phases: self.phases,
            timelines: self.timelines.len(),
            worst: worst.into_iter().map(late).collect(),
        }
    }
}
