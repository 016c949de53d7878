//! What a terrain's height can say: a quantity for each rank or worker, over time.

mod board;
mod period;
mod sites;
mod spread;

use std::ops::Range;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::added::shared_recorded;
use tracescape_core::remote::far_side;
use tracescape_core::running_sums::{Cells, RunningSums};
use tracescape_core::states::{Roster, State, Worker};
use tracescape_core::{Error, Nanos, Progress, Trace, TrackId, text};

pub(crate) use board::BOARD;
pub use board::{Board, Panel};
pub(crate) use sites::SITES;
pub use sites::{Site, Sites};
pub use spread::{Spread, odd_ones};

use crate::causes;
use crate::communication::Waits;
use crate::filter::Scope;
use crate::logical;
use crate::procedure::Procedure;

pub(crate) const SUMS: Procedure<(Measure, Vec<u32>, Cells), RunningSums> = Procedure {
    name: "sums",
    run: |scope, (measure, sites, cells), cache, progress| {
        let field = cache.answer(measure, || Field::new(scope.trace.clone(), measure, None, progress))?;
        field.sums(&sites, cells, progress)
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Measure {
    /// The share of the time that is busy.
    Load,
    /// The share that is spent waiting for another rank. Without ranks, all that is not busy.
    Wait,
    /// Nanoseconds behind the first rank to get as far.
    Lateness,
    /// The waiting that the work causes, over the time that it takes: how many ranks it holds up.
    Cost,
    /// How much more busy time a second run has for the same part of the run, as a share of this one's time.
    Change,
}

impl Measure {
    /// Its values lie between 0 and 1.
    pub fn is_share(self) -> bool {
        matches!(self, Self::Load | Self::Wait)
    }

    /// `91%`, `1.2 ms`.
    pub fn figure(self, value: f32) -> String {
        let value = f64::from(value);
        match self {
            Self::Load | Self::Wait if value > 0.0 && value < 0.005 => "<1%".to_owned(),
            Self::Load | Self::Wait => format!("{:.0}%", 100.0 * value),
            Self::Lateness => text::duration(value),
            Self::Cost if value < 0.005 => "0".to_owned(),
            Self::Cost => format!("{value:.*}", if value < 1.0 { 2 } else { usize::from(value < 10.0) }),
            Self::Change if value.abs() < 0.005 => "0%".to_owned(),
            Self::Change => format!("{:+.0}%", 100.0 * value),
        }
    }

    /// `91% busy`.
    pub fn reading(self, value: f32) -> String {
        let figure = self.figure(value);
        match self {
            Self::Load => format!("{figure} busy"),
            Self::Wait => format!("{figure} waiting"),
            Self::Lateness => format!("{figure} late"),
            Self::Cost => format!("holds up {figure} ranks"),
            Self::Change => format!("{figure} of work"),
        }
    }
}

/// A site's values, each with the time for which it holds. Where they overlap, they add up.
#[derive(Clone, Default)]
struct Spans {
    by_start: Vec<(Range<Nanos>, f32)>,
    longest: Nanos,
}

enum Source {
    /// It is summed where the trace lies.
    Far,
    Busy,
    NotBusy,
    /// By site.
    Spans(Vec<Spans>),
    /// The second run, and for each site its namesake there.
    Against(Arc<Trace>, Vec<Option<Worker>>),
}

/// One measure of one trace.
pub struct Field {
    pub trace: Arc<Trace>,
    pub measure: Measure,
    pub sites: Arc<Sites>,
    source: Source,
}

impl Field {
    /// Without a `second` run, nothing has changed.
    pub fn new(
        trace: Arc<Trace>,
        measure: Measure,
        second: Option<Arc<Trace>>,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let trace = shared_recorded(&trace).clone();
        let sites = Sites::of(&trace, progress)?;
        let source = match measure {
            _ if measure != Measure::Change && far_side(&trace).is_some() => Source::Far,
            Measure::Load => Source::Busy,
            Measure::Wait if !sites.communicate => Source::NotBusy,
            Measure::Wait => {
                let waits = Waits::of(&trace, progress)?;
                let own = waits.all().filter(|wait| sites.holds(wait.call.track));
                by_site(&sites, own.map(|wait| (wait.call.track, wait.time.clone(), 1.0)))
            }
            Measure::Lateness => {
                let structure = logical::structure(&Scope::whole(trace.clone()), progress)?;
                let late = structure.events.iter().enumerate().filter(|(_, event)| event.lateness > 0);
                let span = |(nth, event): (usize, &logical::Event)| {
                    (structure.slice(nth).track, event.start..event.end, event.lateness as f32)
                };
                by_site(&sites, late.map(span))
            }
            Measure::Cost => {
                let rate = |(track, time, cost): (TrackId, Range<Nanos>, f64)| {
                    (track, time.clone(), (cost / (time.end - time.start) as f64) as f32)
                };
                by_site(&sites, causes::delaying_work(&trace, progress)?.into_iter().map(rate))
            }
            Measure::Change => against(&sites, second.unwrap_or_else(|| trace.clone())),
        };
        Ok(Self { trace, measure, sites, source })
    }

    /// The sites that a second run lacks. They show no change.
    pub fn unmatched(&self) -> usize {
        match &self.source {
            Source::Against(_, namesakes) => namesakes.iter().filter(|own| own.is_none()).count(),
            _ => 0,
        }
    }

    /// Of those sites, in that order.
    pub fn sums(&self, sites: &[u32], cells: Cells, progress: &Progress) -> Result<RunningSums, Error> {
        if matches!(self.source, Source::Far)
            && let Some(answer) =
                SUMS.far_whole(&self.trace, || (self.measure, sites.to_vec(), cells), progress)
        {
            return answer;
        }
        let (roster, time) = (Roster::new(&self.trace, [].into_iter(), None), cells.time());
        let second = match &self.source {
            Source::Against(second, _) => Some(Roster::new(second, [].into_iter(), None)),
            _ => None,
        };
        progress.begin("Measuring", sites.len() as u64);
        RunningSums::of(sites.len(), cells, |nth, means| {
            progress.advance(1)?;
            let site = sites[nth] as usize;
            let worker = &self.sites.all[site].worker;
            match (&self.source, &second) {
                (Source::Spans(all), _) => {
                    let Spans { by_start, longest } = &all[site];
                    let [first, end] = [time.start.saturating_sub(*longest), time.end]
                        .map(|edge| by_start.partition_point(|(own, _)| own.start < edge));
                    by_start[first..end].iter().for_each(|(own, value)| cells.add(means, own, *value));
                    Ok(())
                }
                (Source::Against(_, namesakes), Some(second)) => {
                    let Some(namesake) = &namesakes[site] else { return Ok(()) };
                    let [own, other] = [&roster, second].map(|roster| &roster.extent.work);
                    let stretch = (other.end - other.start) as f32 / (own.end - own.start).max(1) as f32;
                    let there = carried(&roster.at_work(&time), own, other);
                    each_busy(second, namesake, &there, progress, |busy| {
                        cells.add(means, &carried(busy, other, own), stretch)
                    })?;
                    each_busy(&roster, worker, &time, progress, |busy| cells.add(means, busy, -1.0))
                }
                (source, _) => {
                    each_busy(&roster, worker, &time, progress, |busy| cells.add(means, busy, 1.0))?;
                    if matches!(source, Source::NotBusy) {
                        means.iter_mut().for_each(|mean| *mean = -*mean);
                        cells.add(means, &roster.extent.work, 1.0);
                        // What rounding leaves of a cell that is busy throughout is no pause.
                        means.iter_mut().filter(|mean| **mean < 1e-6).for_each(|mean| *mean = 0.0);
                    }
                    Ok(())
                }
            }
        })
    }
}

fn each_busy(
    roster: &Roster,
    worker: &Worker,
    time: &Range<Nanos>,
    progress: &Progress,
    mut visit: impl FnMut(&Range<Nanos>),
) -> Result<(), Error> {
    for window in roster.windows(worker.tracks.iter(), &roster.at_work(time)).concat() {
        progress.advance(0)?;
        let stints = roster.stints(worker, &window)?;
        stints.iter().filter(|stint| stint.state == State::Busy).for_each(|stint| visit(&stint.time));
    }
    Ok(())
}

/// The same part of another run.
fn carried(time: &Range<Nanos>, from: &Range<Nanos>, to: &Range<Nanos>) -> Range<Nanos> {
    let [length, new_length] = [from, to].map(|run| i128::from((run.end - run.start).max(1)));
    let carry = |at: Nanos| to.start + (i128::from(at - from.start) * new_length / length) as Nanos;
    carry(time.start)..carry(time.end)
}

fn by_site(sites: &Sites, spans: impl Iterator<Item = (TrackId, Range<Nanos>, f32)>) -> Source {
    let mut all = vec![Spans::default(); sites.all.len()];
    for (track, time, value) in spans {
        let Some(own) = sites.of_track(track).map(|site| &mut all[site]) else { continue };
        own.longest = own.longest.max(time.end - time.start);
        own.by_start.push((time, value));
    }
    all.par_iter_mut().for_each(|own| own.by_start.sort_by_key(|(time, _)| time.start));
    Source::Spans(all)
}

/// Processes and threads get new numbers in each run, so a rank's sites go by their order, and others by their names.
fn against(sites: &Sites, second: Arc<Trace>) -> Source {
    let key = |site: &Site| site.rank.ok_or_else(|| site.name.clone());
    let mut theirs: FxHashMap<_, Vec<Worker>> = FxHashMap::default();
    for site in sites::list(&second).into_iter().rev() {
        theirs.entry(key(&site)).or_default().push(site.worker);
    }
    let namesakes = sites.all.iter().map(|site| theirs.get_mut(&key(site))?.pop()).collect();
    Source::Against(second, namesakes)
}
