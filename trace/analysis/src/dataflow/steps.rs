//! Finds the events that touch containers, by the vocabulary of `docs/runtime.md`.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tracescape_core::model::{ArgsReader, meaning};
use tracescape_core::totals::label_counts;
use tracescape_core::{Arguments, Error, LabelId, Nanos, Progress, Slice, SliceId, Stretch, Trace, Walk};

use super::site::{Function, Kind, Place, Site};
use super::spending::Spent;
use crate::filter::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Access {
    Elementwise,
    Random,
    Scalar,
}

/// What a site needs of its first step alone.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Definitions {
    function: Option<Function>,
    combine: Option<Function>,
    sha256: String,
}

#[derive(Debug)]
pub(super) struct Step {
    pub slice: SliceId,
    pub site: Arc<Site>,
    pub time: Range<Nanos>,
    /// Its duration, or that of its kernel if it only submitted one.
    pub weight: Nanos,
    /// Of a call.
    pub spent: Spent,
    /// Ids hold within one.
    pub host: usize,
    pub reads: Box<[(u64, Access)]>,
    /// Or else the one container that it moves, names, allocates or frees.
    pub writes: Box<[u64]>,
    pub prng: Option<u64>,
    /// A hash of its arguments that are no containers, if the trace has one.
    pub values: Option<u64>,
    /// The runtime chose its back end.
    pub is_auto: bool,
    pub is_snapshot: bool,
    /// The container's bytes and elements, or 0.
    pub size: [u64; 2],
    order: u64,
}

impl Step {
    pub fn touches(&self, within: &impl Within) -> bool {
        let time = within.time();
        self.time.start < time.end
            && self.time.end.max(self.time.start + 1) > time.start
            && within.keeps(self.slice)
    }
}

/// The steps that an analysis reports. Dependences are followed through all the others too.
pub trait Within {
    fn time(&self) -> &Range<Nanos>;

    fn keeps(&self, _slice: SliceId) -> bool {
        true
    }
}

impl Within for Scope {
    fn time(&self) -> &Range<Nanos> {
        &self.time
    }

    fn keeps(&self, slice: SliceId) -> bool {
        self.keeps(slice, &mut Arguments::default())
    }
}

impl Within for Range<Nanos> {
    fn time(&self) -> &Range<Nanos> {
        self
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields<'a> {
    #[serde(borrow)]
    file: Cow<'a, str>,
    line: Option<u32>,
    #[serde(borrow)]
    pattern: Cow<'a, str>,
    #[serde(borrow)]
    backend: Cow<'a, str>,
    #[serde(borrow)]
    direction: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    phase: Cow<'a, str>,
    extents: Vec<u64>,
    window: Option<u64>,
    axis: Option<u8>,
    values: Option<u64>,
    parameters: Option<Parameters>,
    expected_ns: Option<IgnoredAny>,
    snapshot: Option<IgnoredAny>,
    data_file: Option<IgnoredAny>,
    container: Option<u64>,
    writes: Vec<u64>,
    reads: Vec<u64>,
    reads_at_random: Vec<u64>,
    scalars: Vec<u64>,
    prng: Option<u64>,
    bytes: u64,
    elements: u64,
    order: u64,
}

/// Of SkePU's call.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    strides: Vec<i64>,
}

/// A transfer's direction is among its arguments.
fn kind_of(trace: &Trace, label: LabelId) -> Option<Kind> {
    use meaning::Kind::{Allocation, Copy, Exchange, External, HostAccess, Scalar, Skeleton, Transfer};
    Some(match (meaning::Kind::of(trace, label), trace.name(label)) {
        (Skeleton, _) => Kind::Call,
        (External | Copy | HostAccess, _) => Kind::Host,
        (Transfer, _) => Kind::Upload,
        (Exchange, _) => Kind::ExchangeBefore,
        (Allocation, "allocate") => Kind::Allocate,
        (Allocation, "name") => Kind::Name,
        (Allocation, "free") => Kind::Free,
        (Scalar, _) => Kind::Deliver,
        _ => return None,
    })
}

/// How many skeleton calls the trace has. It reads no argument.
pub fn call_count(trace: &Trace) -> u64 {
    let counts = trace.labels().zip(label_counts(trace));
    counts.filter(|&(label, _)| kind_of(trace, label) == Some(Kind::Call)).map(|(_, count)| count).sum()
}

#[derive(Default)]
struct Found {
    steps: Vec<Step>,
    unreadable: u64,
    args: ArgsReader,
    sites: FxHashSet<Arc<Site>>,
    /// By label. It is nearly always the next step's too.
    last_sites: FxHashMap<LabelId, Arc<Site>>,
}

/// In the order in which they took effect, and how many have arguments that make no sense.
pub(super) fn steps(trace: &Trace, progress: &Progress) -> Result<(Vec<Step>, u64), Error> {
    if call_count(trace) == 0 {
        return Ok((Vec::new(), 0));
    }
    let kinds: Vec<Option<Kind>> = trace.labels().map(|label| kind_of(trace, label)).collect();
    let visit = |found: &mut Found, stretch: &Stretch| {
        for (id, slice) in stretch.with_ids() {
            let Some(kind) = kinds[slice.label.index()] else { continue };
            match found.step(trace, id, &slice, kind) {
                Some(step) => found.steps.push(step),
                None => found.unreadable += 1,
            }
        }
    };
    let join = |mut found: Found, mut more: Found| {
        found.steps.append(&mut more.steps);
        Found { unreadable: found.unreadable + more.unreadable, ..found }
    };
    let Found { mut steps, unreadable, .. } = Walk::new(trace).fold(progress, Found::default, visit, join)?;
    // By their ends: what a call needs moved has been moved by then.
    steps.par_sort_by_key(|step| (step.time.end, step.order, Reverse(step.time.start), step.slice));
    Ok((steps, unreadable))
}

impl Found {
    fn step(&mut self, trace: &Trace, id: SliceId, slice: &Slice, kind: Kind) -> Option<Step> {
        let json = self.args.json(trace, slice);
        let mut fields: Fields =
            if json.is_empty() { Fields::default() } else { serde_json::from_slice(&json).ok()? };
        let kind = match (kind, &*fields.direction) {
            (Kind::Upload, "device-to-host") => Kind::Download,
            (Kind::Upload, "device-to-device") => Kind::DeviceCopy,
            (Kind::ExchangeBefore, _) if fields.phase == "after" => Kind::ExchangeAfter,
            _ => kind,
        };
        // With a stride, a call does not read the element of its own place.
        if fields.parameters.as_ref().is_some_and(|own| own.strides.iter().any(|&stride| stride != 1)) {
            fields.reads_at_random.append(&mut fields.reads);
        }
        // The runtime cannot tell how much of a container the host changes, so a write reads too.
        if kind == Kind::Host {
            fields.reads_at_random.extend(fields.container);
            fields.container.take_if(|_| trace.name(slice.label) != "host write");
        }
        let lists = [
            (&fields.reads, Access::Elementwise),
            (&fields.reads_at_random, Access::Random),
            (&fields.scalars, Access::Scalar),
        ];
        let kernels = trace
            .flows_of(id)
            .filter(|flow| kind == Kind::Call && flow.from.slice == id)
            .map(|flow| trace.slice(flow.to.slice));
        let kernel_time = kernels
            .filter(|kernel| meaning::Kind::of(trace, kernel.label) == meaning::Kind::Kernel)
            .map(|kernel| kernel.duration())
            .reduce(Nanos::saturating_add);
        Some(Step {
            slice: id,
            time: slice.start..slice.end,
            weight: kernel_time.unwrap_or(if slice.unfinished { 0 } else { slice.duration() }),
            spent: if kind == Kind::Call {
                Spent::of(trace, id, slice, kernel_time)
            } else {
                Spent::default()
            },
            host: trace.devices()[trace.track(id.track).device()].host(),
            reads: lists
                .into_iter()
                .flat_map(|(ids, access)| ids.iter().map(move |&id| (id, access)))
                .collect(),
            writes: fields.writes.iter().copied().chain(fields.container).collect(),
            prng: fields.prng,
            values: fields.values,
            is_auto: fields.expected_ns.is_some(),
            is_snapshot: kind == Kind::Host && (fields.snapshot.is_some() || fields.data_file.is_some()),
            size: [fields.bytes, fields.elements],
            order: fields.order,
            site: self.site(trace, slice.label, kind, fields, &json),
        })
    }

    fn site(&mut self, trace: &Trace, label: LabelId, kind: Kind, fields: Fields, json: &[u8]) -> Arc<Site> {
        let is_same = |site: &&Arc<Site>| {
            (site.kind, site.place.line, site.window, site.axis, &site.extents)
                == (kind, fields.line, fields.window, fields.axis, &fields.extents)
                && [site.place.file.as_deref().unwrap_or_default(), &site.pattern, &site.backend, &site.name]
                    == [&*fields.file, &fields.pattern, &fields.backend, &fields.name]
        };
        if let Some(site) = self.last_sites.get(&label).filter(is_same) {
            return site.clone();
        }
        let Definitions { function, combine, sha256 } = serde_json::from_slice(json).unwrap_or_default();
        let site = Site {
            functions: function.into_iter().chain(combine).collect(),
            file_hash: sha256,
            kind,
            label: trace.namesake(label),
            place: Place {
                file: Some(fields.file.into_owned()).filter(|file| !file.is_empty()),
                line: fields.line,
            },
            pattern: fields.pattern.into_owned(),
            backend: fields.backend.into_owned(),
            extents: fields.extents,
            window: fields.window,
            axis: fields.axis,
            name: fields.name.into_owned(),
        };
        let site = self.sites.get(&site).cloned().unwrap_or_else(|| Arc::new(site));
        self.sites.insert(site.clone());
        self.last_sites.insert(label, site.clone());
        site
    }
}
