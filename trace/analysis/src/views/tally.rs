//! One pass over a scope's slices or links, adding each to the cell of its groups' values.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tracescape_core::model::internals;
use tracescape_core::{Arguments, Error, Flow, FlowEnd, Nanos, Progress, Role, Stretch, Trace, text};

use super::enclosing::{Enclosers, Found, matches};
use super::format::{MAX_GROUPS, Measure, Subject, View};
use super::keys::{Code, Keyer};
use super::sums::Sums;
use crate::dataflow::{Dataflow, call_count};
use crate::filter::{Matcher, Scope, shared_argument};

/// The dataflow is held in memory.
const MAX_CALLS: u64 = 2_000_000;

/// A code for each group. A relation has those of its source, and then those of its target.
pub(super) type Codes = [Code; 2 * MAX_GROUPS];
pub(super) type Cells = FxHashMap<Codes, Sums>;
/// Changes codes before they are counted, so that fewer cells are needed.
pub(super) type Rewrite<'a> = &'a (dyn Fn(Codes) -> Codes + Sync);

/// Equal parts of a time.
#[derive(Clone)]
pub(super) struct Bins {
    edges: Vec<Nanos>,
}

impl Bins {
    fn new(time: &Range<Nanos>, count: usize) -> Self {
        let length = i128::from(time.end - time.start);
        let count = (count as i128).min(length).max(1);
        Self { edges: (0..=count).map(|edge| time.start + (length * edge / count) as Nanos).collect() }
    }

    pub fn all(&self) -> impl Iterator<Item = Range<Nanos>> {
        self.edges.windows(2).map(|edges| edges[0]..edges[1])
    }

    /// Each bin's part of `time`, which lies within the bins. There is always a first.
    #[inline]
    fn cut(&self, time: Range<Nanos>) -> impl Iterator<Item = (usize, Range<Nanos>)> {
        let first = self.edges[1..self.edges.len() - 1].partition_point(|&edge| edge <= time.start);
        (first..self.edges.len() - 1)
            .take_while(move |&bin| bin == first || self.edges[bin] < time.end)
            .map(move |bin| (bin, time.start.max(self.edges[bin])..time.end.min(self.edges[bin + 1])))
    }
}

pub(super) struct Tally<'a> {
    view: &'a View,
    scope: &'a Scope,
    select: Arc<Matcher>,
    /// The slices that take from their parents' self time.
    nesting: Arc<Matcher>,
    pub keyers: Vec<Keyer>,
    /// One, unless the first group is of time bins.
    pub bins: Bins,
    /// Where the view measures self time, and net time.
    parents: [Option<Enclosers>; 2],
    /// By measure. Empty if none has an argument.
    argument_keys: Vec<Option<&'a str>>,
    dataflow: Dataflow,
}

/// One thread's.
struct Share {
    cells: Cells,
    keyers: Vec<Keyer>,
    parents: [Option<Enclosers>; 2],
    /// The last of each kind of parent, and its codes if it is selected.
    last_parents: [Option<(Found, Option<Codes>)>; 2],
    arguments: Arguments,
}

impl<'a> Tally<'a> {
    pub fn new(view: &'a View, scope: &'a Scope, progress: &Progress) -> Result<Self, Error> {
        let (trace, select) = (&*scope.trace, Matcher::new(&scope.trace, &view.select.query));
        let counts_chunks =
            view.group.iter().any(super::format::Key::tells_threads_apart) || scope.has_only_workers();
        let select = Arc::new(if view.is_relation() {
            select
        } else {
            select.for_sums(trace, &scope.matcher, counts_chunks)
        });
        // An echo takes no time from the slice that it happens to lie in, and is no parent.
        let nests = |label| trace.role(label) != Role::Echo || select.accepts_label(label);
        let nesting = Arc::new(match trace.labels().all(nests) {
            true => Matcher::default(),
            false => Matcher::of_labels(trace.labels().map(nests).collect()),
        });
        let parents = |measure: Measure, matchers: Vec<Arc<Matcher>>| {
            view.measure.contains(&measure).then(|| Enclosers::new(scope, matchers, progress)).transpose()
        };
        let key_of = |measure: &'a Measure| match measure {
            Measure::SumOf(key) | Measure::MeanOf(key) => Some(key.as_str()),
            _ => None,
        };
        let has_keys = view.measure.iter().any(|measure| key_of(measure).is_some());
        Ok(Self {
            keyers: view
                .group
                .iter()
                .map(|key| Keyer::new(key, scope, progress))
                .collect::<Result<_, _>>()?,
            bins: Bins::new(&scope.time, view.group[0].bins().unwrap_or(1)),
            parents: [
                parents(Measure::SelfTime, vec![nesting.clone()])?,
                parents(Measure::NetTime, vec![select.clone(), scope.matcher.clone()])?,
            ],
            argument_keys: view.measure.iter().filter(|_| has_keys).map(key_of).collect(),
            dataflow: match view.of {
                Subject::Dataflow if call_count(&scope.trace) > MAX_CALLS => {
                    let cause =
                        format!("a dataflow is followed for {} at most", text::counted(MAX_CALLS, "call"));
                    return Err(Error::unusable("the view", cause));
                }
                Subject::Dataflow => Dataflow::of(&scope.trace, progress)?,
                _ => Dataflow::default(),
            },
            view,
            scope,
            select,
            nesting,
        })
    }

    /// None if there would be over `most` cells.
    pub fn cells(&self, rewrite: Rewrite, most: usize, progress: &Progress) -> Result<Option<Cells>, Error> {
        let is_full = AtomicBool::new(false);
        let has_room = |share: &Share| !is_full.fetch_or(share.cells.len() > most, Relaxed);
        let start = || Share {
            cells: Cells::default(),
            keyers: self.keyers.clone(),
            parents: self.parents.clone(),
            last_parents: [None; 2],
            arguments: Arguments::default(),
        };
        let join = |mut share: Share, more: Share| {
            if has_room(&share) {
                more.cells.iter().for_each(|(codes, sums)| share.cells.entry(*codes).or_default().add(sums));
            }
            share
        };
        let share = if self.view.is_relation() {
            let links = self.links();
            progress.begin("Counting", links.len() as u64);
            let add_chunk = |links: &[Link]| {
                let mut share = start();
                for links in
                    links.chunks(1024).take_while(|links| progress.advance(links.len() as u64).is_ok())
                {
                    if has_room(&share) {
                        links.iter().for_each(|link| self.add_link(&mut share, link, rewrite));
                    }
                }
                share
            };
            let chunk = links.len().div_ceil(4 * rayon::current_num_threads()).max(1);
            let share = links.par_chunks(chunk).map(add_chunk).reduce(start, join);
            progress.advance(0).map(|()| share)?
        } else {
            // A child that is not selected still takes from its parent's self time.
            let matcher = if self.parents[0].is_some() { Arc::default() } else { self.select.clone() };
            let visit = |share: &mut Share, stretch: &Stretch| {
                if has_room(share) {
                    self.add_stretch(share, stretch, rewrite);
                }
            };
            Scope { matcher, ..self.scope.clone() }.walk().fold(progress, start, visit, join)?
        };
        let fits = share.cells.len() <= most && !is_full.into_inner();
        Ok((fits && !self.keyers.iter().any(Keyer::has_too_many_texts)).then_some(share.cells))
    }

    fn clipped(&self, start: Nanos, end: Nanos) -> Range<Nanos> {
        let start = start.clamp(self.scope.time.start, self.scope.time.end);
        start..end.clamp(start, self.scope.time.end)
    }

    fn add_stretch(&self, share: &mut Share, stretch: &Stretch, rewrite: Rewrite) {
        let (trace, matchers) = (&*self.scope.trace, [&*self.select, &self.scope.matcher]);
        let Share { cells, keyers, parents, last_parents, arguments } = share;
        let has_row = matchers.iter().all(|matcher| matcher.accepts_row(stretch.track(), stretch.layer()));
        let is_binned = self.view.group[0].bins().is_some();
        let in_bin = |mut codes: Codes, bin: usize| {
            codes[0] = if is_binned { bin as Code } else { codes[0] };
            rewrite(codes)
        };
        for found @ (id, slice) in stretch.with_ids() {
            let is_selected =
                has_row && matchers.iter().all(|matcher| matcher.accepts(trace, &slice, arguments));
            let time = self.clipped(slice.start, slice.end);
            if is_selected {
                let codes = codes_of(keyers, trace, &[found], arguments);
                let values = self.values(|key| arguments.get(trace, &slice, key));
                for (nth, (bin, part)) in self.bins.cut(time.clone()).enumerate() {
                    let sums = cells.entry(in_bin(codes, bin)).or_default();
                    if nth == 0 {
                        sums.count((!slice.unfinished).then_some(time.end - time.start), &values);
                    }
                    sums.spend(id, part, !slice.unfinished);
                }
            }
            for (kind, (enclosers, last)) in parents.iter_mut().zip(&mut *last_parents).enumerate() {
                let counts = !slice.unfinished
                    && !time.is_empty()
                    && (is_selected || kind == 0 && self.nesting.accepts_label(slice.label));
                let Some(enclosers) = enclosers.as_mut().filter(|_| counts) else { continue };
                let Some(parent) = enclosers.around(trace, &found, false, arguments) else { continue };
                last.take_if(|last| last.0.0 != parent.0);
                let (_, codes) = last.get_or_insert_with(|| {
                    let has_time = !parent.1.unfinished
                        && matchers.iter().all(|matcher| matches(matcher, trace, &parent, arguments));
                    (parent, has_time.then(|| codes_of(keyers, trace, &[parent], arguments)))
                });
                let Some(codes) = *codes else { continue };
                for (bin, part) in self.bins.cut(time.clone()) {
                    let sums = cells.entry(in_bin(codes, bin)).or_default();
                    *(if kind == 0 { &mut sums.children } else { &mut sums.selected_inside }) +=
                        i128::from(part.end - part.start);
                }
            }
        }
    }

    #[inline]
    fn values(&self, mut get: impl FnMut(&str) -> Option<String>) -> Vec<Option<f64>> {
        let number = |key: &Option<&str>| get((*key)?)?.parse().ok().filter(|value: &f64| value.is_finite());
        if self.argument_keys.is_empty() {
            Vec::new()
        } else {
            self.argument_keys.iter().map(number).collect()
        }
    }

    /// Those that are under way in the scope's time, and have an end on its tracks.
    fn links(&self) -> Vec<Link> {
        let Scope { trace, time, tracks, .. } = self.scope;
        let is_in_scope = |Link { ends: [from, to], .. }: &Link| {
            from.time.min(to.time) < time.end
                && from.time.max(to.time) >= time.start
                && [from, to].iter().any(|end| tracks.binary_search(&end.slice.track).is_ok())
        };
        if self.view.of == Subject::Dataflow {
            let link = |(ends, size)| Link { ends, cargo: Cargo::Container(size) };
            self.dataflow.reads().map(link).filter(is_in_scope).collect()
        } else {
            let link = |flow: Flow| Link { ends: [flow.from, flow.to], cargo: Cargo::Label(flow.label) };
            internals::flows(trace)
                .pages_near(time)
                .flat_map(|page| page.read())
                .map(link)
                .filter(is_in_scope)
                .collect()
        }
    }

    fn add_link(&self, share: &mut Share, Link { ends, cargo }: &Link, rewrite: Rewrite) {
        let (trace, arguments) = (&*self.scope.trace, &mut share.arguments);
        let found = ends.map(|end| (end.slice, trace.slice(end.slice)));
        if !found.iter().all(|end| matches(&self.select, trace, end, arguments))
            || !found.iter().any(|end| matches(&self.scope.matcher, trace, end, arguments))
        {
            return;
        }
        let codes = codes_of(&mut share.keyers, trace, &found, arguments);
        let values = self.values(|key| {
            cargo
                .argument(trace, key)
                .or_else(|| found.iter().find_map(|end| arguments.get(trace, &end.1, key)))
        });
        let (time, sums) =
            (self.clipped(ends[0].time, ends[1].time), share.cells.entry(rewrite(codes)).or_default());
        sums.count(Some(time.end - time.start), &values);
        sums.spend(found[1].0, time, true);
    }
}

#[inline]
fn codes_of(keyers: &mut [Keyer], trace: &Trace, ends: &[Found], arguments: &mut Arguments) -> Codes {
    let (mut codes, groups) = (Codes::default(), keyers.len());
    for (end, found) in ends.iter().enumerate() {
        for (group, keyer) in keyers.iter_mut().enumerate() {
            codes[end * groups + group] = keyer.code(trace, found, arguments);
        }
    }
    codes
}

struct Link {
    ends: [FlowEnd; 2],
    cargo: Cargo,
}

enum Cargo {
    Label(tracescape_core::LabelId),
    /// Its bytes and elements, each 0 if the trace does not tell.
    Container([u64; 2]),
}

impl Cargo {
    fn argument(&self, trace: &Trace, key: &str) -> Option<String> {
        match (self, key) {
            (Self::Label(label), _) => shared_argument(trace, *label, key),
            (Self::Container([size, _]), "bytes") | (Self::Container([_, size]), "elements") => {
                (*size > 0).then(|| size.to_string())
            }
            _ => None,
        }
    }
}
