//! Why a GPU idles.

use std::ops::Range;

use tracescape_core::states::{Roster, State, Worker};
use tracescape_core::{Error, Nanos, Progress};

use super::host;
use super::launches::Launches;
use crate::tally::Tally;

/// A GPU takes up to this long to go from one kernel to the next. It is HolisticTraceAnalysis's bound.
const TURNOVER: Nanos = 30_000;

#[derive(Default)]
pub(crate) struct Idle {
    /// With nothing launched; with work launched, in short gaps; and in longer ones. Each with its longest stretch.
    pub parts: [(Nanos, Range<Nanos>); 3],
    pub starved_gaps: u64,
    /// What the host spent while the GPU starved, and how much of that it was busy.
    pub host: Tally,
    pub host_busy: Nanos,
    /// In a skeleton program, the time of calls that it chose to run elsewhere.
    pub excused: Nanos,
}

impl Idle {
    /// Work that has no recorded launch counts as launched when it starts.
    pub fn of(
        roster: &Roster,
        launches: &Launches,
        gpu: &Worker,
        span: &Range<Nanos>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (mut idle, feeders, mut now) =
            (Self::default(), host::feeders(roster, launches, gpu), span.start);
        for window in roster.windows(gpu.tracks.iter(), span).concat() {
            progress.advance(0)?;
            let mut starved = Vec::new();
            for work in roster.stints(gpu, &window)? {
                let gap = std::mem::replace(&mut now, work.time.end)..work.time.start;
                if !gap.is_empty() {
                    let unfed = launches.starved_part(gpu.device, &gap);
                    idle.add(if gap.end - unfed.end <= TURNOVER { 1 } else { 2 }, unfed.end..gap.end);
                    idle.add(0, unfed.clone());
                    starved.extend((!unfed.is_empty()).then_some(unfed));
                }
            }
            idle.starved_gaps += starved.len() as u64;
            host::during(roster, &feeders, starved, |time, stack| {
                let length = time.end - time.start;
                if roster.is_of_dataflow(stack.task().label) {
                    idle.excused += length;
                } else {
                    idle.host.add(roster.trace, stack.doing(), length);
                    idle.host_busy += if stack.state() == State::Busy { length } else { 0 };
                }
            })?;
        }
        Ok(idle)
    }

    fn add(&mut self, part: usize, time: Range<Nanos>) {
        let (sum, longest) = &mut self.parts[part];
        *sum += time.end - time.start;
        if time.end - time.start > longest.end - longest.start {
            *longest = time;
        }
    }

    pub fn starved(&self) -> Nanos {
        self.parts[0].0
    }
}
