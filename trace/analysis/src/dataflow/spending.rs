//! Where a call's time goes, and how much of it the trace shows to be launches and traffic in memory.

use rustc_hash::FxHashMap;
use tracescape_core::model::{internals, meaning};
use tracescape_core::{Layer, Nanos, Role, Slice, SliceId, Trace};

use super::Dataflow;
use super::site::{Kind, Site};
use super::steps::{Access, Step};
use crate::statistics::median;

/// A call of fewer elements takes little more than its launch.
pub(super) const FEW_ELEMENTS: u64 = 1_000;
/// A call that takes longer, or longer for each element that it reads or writes, is busy computing. It tells nothing of
/// launches or of memory.
const LONGEST_LAUNCH: Nanos = 100_000;
const LONGEST_ACCESS: f64 = 10.0;

/// Without compiling, waiting and collectives.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spent {
    /// Its submission, if its kernel is recorded apart.
    pub launch: Option<Nanos>,
    /// Those within it.
    pub transfers: Nanos,
    pub work: Nanos,
}

impl Spent {
    /// Its transfers are still to be [moved out](Self::take_transfers).
    pub fn of(trace: &Trace, id: SliceId, slice: &Slice, kernel: Option<Nanos>) -> Self {
        let Layer::Depth(depth) = id.layer else { return Self::default() };
        let is_aside = |inner: &Slice| {
            matches!(trace.role(inner.label), Role::Wait | Role::Communication)
                || meaning::Kind::of(trace, inner.label) == meaning::Kind::Compile
                || trace.name(inner.label) == "start the GPU"
        };
        let inside = internals::slices_touching(
            trace.track(id.track).row(Layer::Depth(depth + 1)),
            slice.start..slice.end,
        );
        let aside = inside.filter(|(_, inner)| is_aside(inner)).map(|(_, inner)| inner.duration());
        let own =
            if slice.unfinished { 0 } else { aside.fold(slice.duration(), Nanos::saturating_sub).max(0) };
        Self { launch: kernel.map(|_| own), transfers: 0, work: kernel.unwrap_or(own) }
    }

    pub fn take_transfers(&mut self, time: Nanos) {
        let own = self.launch.as_mut().unwrap_or(&mut self.work);
        self.transfers = time.min(*own);
        *own -= self.transfers;
    }

    pub fn total(self) -> Nanos {
        self.work.saturating_add(self.transfers).saturating_add(self.launch.unwrap_or(0))
    }
}

/// What the trace's quickest calls usually took, which bounds what their back end needs for any.
#[derive(Default)]
pub(super) struct Floors<'a> {
    launches: FxHashMap<&'a str, Nanos>,
    /// To read or write one element, by back end and by size within a factor of 4.
    accesses: FxHashMap<(&'a str, u32), f64>,
}

fn class_of(site: &Site) -> (&str, u32) {
    (&site.backend, site.elements().max(1).ilog(4))
}

impl<'a> Floors<'a> {
    pub fn of(dataflow: &'a Dataflow) -> Self {
        let mut by_site: FxHashMap<(&Site, usize), Vec<Nanos>> = FxHashMap::default();
        for (_, Step { site, spent, reads, writes, .. }) in
            dataflow.steps().filter(|own| own.1.site.kind == Kind::Call)
        {
            let read = reads.iter().filter(|read| read.1 == Access::Elementwise).count();
            let lists = read + if site.family().contains("Reduce") { 0 } else { writes.len() };
            by_site.entry((site, lists)).or_default().push(spent.work);
        }
        let mut floors = Self::default();
        for ((site, lists), times) in by_site {
            let work = median(times);
            let access = work as f64 / (site.elements() as f64 * lists as f64);
            if site.elements() < FEW_ELEMENTS && (1..=LONGEST_LAUNCH).contains(&work) {
                let least = floors.launches.entry(&site.backend).or_insert(Nanos::MAX);
                *least = work.min(*least);
            } else if site.elements() >= FEW_ELEMENTS && work > 0 && access <= LONGEST_ACCESS {
                let least = floors.accesses.entry(class_of(site)).or_insert(f64::INFINITY);
                *least = access.min(*least);
            }
        }
        floors
    }

    /// What goes when the call is made within another: its launch, and if it `is_read_there` the writing and reading of its result.
    pub fn saved_by_fusing(&self, step: &Step, is_read_there: bool) -> Nanos {
        let launch = step.spent.launch.or(self.launches.get(&*step.site.backend).copied()).unwrap_or(0);
        let access = self.accesses.get(&class_of(&step.site)).filter(|_| is_read_there).unwrap_or(&0.0);
        launch.saturating_add((2.0 * access * step.site.elements() as f64) as Nanos)
    }
}
