//! A trace without the contents of its blocks and pages, and with all that would take a pass over them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};

use super::rows::TrackOutlines;
use super::serve::{Item, OWN, Shelves};
use super::store::RemoteStore;
use crate::line::Remote;
use crate::memory::Memory;
use crate::model::meaning::Meanings;
use crate::model::{
    Busy, Counter, Device, Extent, Filed, FiledArgs, FlowOutline, Flows, Host, LabelTotal, Labels, LeftOut,
    Measure, Page, RankFacts, SampleHead, Strays,
};
use crate::states::BUSY;
use crate::totals::label_totals;
use crate::{Error, Nanos, Progress, Role, Trace, paging, wire};

pub(super) const VERIFY: &str = "verify";

#[derive(BorshSerialize, BorshDeserialize)]
struct CounterOutline {
    name: String,
    device: usize,
    shift: Nanos,
    pages: Vec<SampleHead>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Outline {
    format: String,
    start_ns: Nanos,
    duration: Nanos,
    hosts: Vec<Host>,
    devices: Vec<Device>,
    tracks: TrackOutlines,
    has_args: bool,
    counters: Vec<CounterOutline>,
    flows: FlowOutline,
    measures: Vec<Vec<Measure>>,
    /// Name, category, arguments and declared role.
    labels: Vec<([String; 3], Option<Role>)>,
    meanings: Meanings,
    totals: Vec<LabelTotal>,
    sources: BTreeMap<String, Arc<str>>,
    views: BTreeSet<Arc<str>>,
    rank_facts: RankFacts,
    warnings: Vec<String>,
    left_out: LeftOut,
    strays: Strays,
    extent: Extent,
    busy: Option<Busy>,
}

impl Outline {
    /// It is the same whenever the trace is.
    pub fn of(trace: &Trace, shelves: &Shelves) -> Self {
        let counter = |counter: &Counter| CounterOutline {
            name: counter.name().to_owned(),
            device: counter.device(),
            shift: counter.shift,
            pages: counter.heads().collect(),
        };
        let label = |label| {
            let args = String::from_utf8_lossy(trace.labels.args(label));
            let texts = [trace.name(label), trace.category(label), &args].map(str::to_owned);
            (texts, trace.labels.declared_role(label))
        };
        Self {
            format: trace.format.clone(),
            start_ns: trace.start_ns,
            duration: trace.duration,
            hosts: trace.hosts.clone(),
            devices: trace.devices.clone(),
            tracks: TrackOutlines::of(&trace.tracks, OWN, shelves),
            has_args: trace.args.count() > 0 || trace.filed.args.as_ref().is_some_and(FiledArgs::has_any),
            counters: trace.counters.iter().map(counter).collect(),
            flows: trace.flows.outline(),
            measures: trace.measures.clone(),
            labels: trace.labels().map(label).collect(),
            meanings: trace.meanings().clone(),
            totals: label_totals(trace).to_vec(),
            sources: trace.sources.clone(),
            views: trace.views.clone(),
            rank_facts: trace.rank_facts.clone(),
            warnings: trace.warnings.clone(),
            left_out: trace.left_out.clone(),
            strays: trace.strays().clone(),
            extent: Extent::of(trace).clone(),
            busy: Busy::at_once(trace).cloned(),
        }
    }

    /// The far side's answer to what a trace asks of itself. None for any other procedure.
    pub fn answer(trace: &Trace, procedure: &str, progress: &Progress) -> Option<Result<Vec<u8>, Error>> {
        match procedure {
            BUSY => Some(Busy::of(trace, progress).and_then(wire::pack)),
            VERIFY => Some(paging::verify(trace, progress).and_then(|()| wire::pack(&paging::faults(trace)))),
            _ => None,
        }
    }

    pub fn into_trace(self, remote: Arc<Remote>, memory: Arc<Memory>) -> Trace {
        let store = |first: Item| RemoteStore::new(&remote, &memory, first, None);
        let (tracks, args) = self.tracks.into_tracks(&remote, &memory, None, self.has_args);
        let counter = |(counter, outline): (usize, CounterOutline)| {
            let store = store(Item::Samples { counter, page: 0 });
            let pages =
                (0..).zip(outline.pages).map(|(page, head)| (head, Page::stored(store.clone(), page, 0)));
            Counter::new(outline.name, outline.device, pages.collect(), outline.shift)
        };
        let flow_stores = [0, 1].map(|side| store(Item::Flows { side, page: 0 }));
        let mut labels = Labels::default();
        for ([name, category, args], role) in &self.labels {
            labels.intern(name, category, args, *role);
        }
        Trace {
            format: self.format,
            start_ns: self.start_ns,
            duration: self.duration,
            hosts: self.hosts,
            devices: self.devices,
            tracks,
            counters: self.counters.into_iter().enumerate().map(counter).collect(),
            flows: Flows::of_outline(self.flows, |side, page| {
                Page::stored(flow_stores[side].clone(), page, 0)
            }),
            measures: self.measures,
            labels,
            args: Default::default(),
            sources: self.sources,
            views: self.views,
            rank_facts: self.rank_facts,
            warnings: self.warnings,
            left_out: self.left_out,
            filed: Filed {
                totals: self.totals.into(),
                meanings: self.meanings.into(),
                strays: self.strays.into(),
                extent: self.extent.into(),
                busy: self.busy.map_or_else(Default::default, Into::into),
                args: Some(FiledArgs::new(store(Item::Args { number: 0 }), args)),
                remote: Some(remote.clone()),
                ..Filed::default()
            },
            memory,
        }
    }
}
