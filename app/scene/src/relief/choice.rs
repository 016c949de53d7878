//! The measure that tells most about a trace.

use std::sync::Arc;

use tracescape_analysis::communication::Ranks;
use tracescape_analysis::measures::{Field, Measure, odd_ones};
use tracescape_core::states::Roster;
use tracescape_core::{Error, Progress, Trace};

use super::{Relief, Section, Survey};
use crate::layout::Layout;

const MANY_RANKS: usize = 32;
/// Threads are less alike than ranks, so their stacks tell more for longer.
const MANY_WORKERS: usize = 160;
/// A site whose busy share differs by this much makes load worth seeing.
const ODD_LOAD: f32 = 0.04;
/// The same for the ranks that one holds up all along, as a share of all.
const ODD_COST: f32 = 0.002;
/// Of more slices, the causes take too long for a first picture.
const MAX_TRACED: u64 = 30_000_000;

/// Its skylines would be too many to read.
pub fn is_crowd(trace: &Trace) -> bool {
    trace.tracks().len() >= MANY_RANKS
        && (Ranks::of(trace).numbers().len() >= MANY_RANKS
            || Roster::whole(trace).workers.len() >= MANY_WORKERS)
}

fn has_odd_one(relief: &Relief, least: f32) -> bool {
    !odd_ones(&Section::estimate(relief, relief.work()).values, least, 1).is_empty()
}

/// The change, if there is a second run. Or else load, unless that is level and some rank delays the others.
pub(super) fn most_telling(
    trace: &Arc<Trace>,
    second: Option<Arc<Trace>>,
    layout: &Layout,
    progress: &Progress,
) -> Result<Survey, Error> {
    let of = |measure: Measure| {
        let field = Field::new(trace.clone(), measure, second.clone(), progress)?;
        Survey::whole(Relief::new(field.into(), layout, progress)?, progress)
    };
    if second.is_some() {
        return of(Measure::Change);
    }
    let load = of(Measure::Load)?;
    // A hot spot that wanders leaves every site the same work in the end.
    let is_uneven = 2 * load.peaks().filter(|peak| peak.value - peak.usual > 2.0 * ODD_LOAD).count()
        > load.peaks().count();
    let can_trace = load.relief.field.sites.communicate && trace.slice_count() <= MAX_TRACED;
    if is_uneven || !can_trace || has_odd_one(&load.relief, ODD_LOAD) {
        return Ok(load);
    }
    let cost = of(Measure::Cost)?;
    Ok(if has_odd_one(&cost.relief, ODD_COST * cost.relief.shown.len() as f32) { cost } else { load })
}
