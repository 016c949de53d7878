//! Finds the files that Tracescape wrote from others in the same folder. Their events tell, so it does not
//! matter which release wrote them, or what has been renamed since.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use tracescape_core::{Nanos, Row, Slice, Trace, Track, native};

use super::listing::Part;
use super::table::parquet;

/// How our JSON begins.
const CHROME_START: &[u8] = br#"{"displayTimeUnit":"ns","#;
const SKEPU_START: &[u8] = b"{\"data\":[\n{\"";

/// Those that keep less of a trace come first, and so give way to the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Export {
    Skepu,
    Chrome,
    Parquet,
    Native,
}

impl Export {
    fn of(part: &Part) -> Option<Self> {
        Some(match &part.start {
            _ if part.is_named => return None,
            start if native::recognises(start) => Self::Native,
            start if start.starts_with(CHROME_START) => Self::Chrome,
            start if start.starts_with(SKEPU_START) => Self::Skepu,
            start if parquet::recognises(start) && parquet::is_export(&part.path) => Self::Parquet,
            _ => return None,
        })
    }
}

pub(super) struct Repeat {
    /// Its position among the parts.
    pub index: usize,
    /// Otherwise the other files hold only some of its hosts.
    pub is_whole: bool,
}

/// A hash of the names of an event and of its device, and its start and end on the producer's clock.
type Key = (u64, Nanos, Option<Nanos>);

/// A part that was opened by itself.
struct Alone {
    index: usize,
    export: Option<Export>,
    /// The probes of each of its hosts.
    hosts: Vec<Vec<Key>>,
    trace: Trace,
}

/// `whole` is what all `parts` give together, and `open` gives one of them.
pub(super) fn find(whole: &Trace, parts: &[Part], open: impl Fn(&Part) -> Option<Trace>) -> Vec<Repeat> {
    let exports = Vec::from_iter(parts.iter().map(Export::of));
    let mut repeats = translations(whole, parts, &exports, &open);
    repeats.extend(copies(whole, parts, &exports, &open));
    repeats.sort_by_key(|repeat| repeat.index);
    repeats.dedup_by_key(|repeat| repeat.index);
    repeats
}

/// A recording that was written for SkeVU has another clock and other tracks. Most of its slices keep their
/// names and their lengths, to the nanosecond, where SkePU's own have whole microseconds.
fn translations(
    whole: &Trace,
    parts: &[Part],
    exports: &[Option<Export>],
    open: impl Fn(&Part) -> Option<Trace>,
) -> Vec<Repeat> {
    fn lengths(trace: &Trace) -> impl Iterator<Item = (&str, Nanos)> {
        let slices = trace.tracks().iter().flat_map(rows).flat_map(Row::iter);
        slices
            .map(|slice| (trace.name(slice.label), slice.duration()))
            .filter(|(_, length)| length % 1_000 != 0)
    }
    let is_candidate = |&index: &usize| exports[index] == Some(Export::Skepu) && whole.format().contains('+');
    let traces =
        (0..parts.len()).filter(is_candidate).filter_map(|index| Some((index, open(&parts[index])?)));
    let traces = Vec::from_iter(traces);
    let mut elsewhere: FxHashMap<_, i64> = FxHashMap::default();
    traces
        .iter()
        .flat_map(|(_, trace)| lengths(trace))
        .for_each(|key| *elsewhere.entry(key).or_default() -= 1);
    if !elsewhere.is_empty() {
        lengths(whole).for_each(|key| elsewhere.get_mut(&key).into_iter().for_each(|count| *count += 1));
    }
    let is_held =
        |trace: &Trace| 2 * lengths(trace).filter(|key| elsewhere[key] > 0).count() > lengths(trace).count();
    traces
        .iter()
        .filter(|(_, trace)| is_held(trace))
        .map(|&(index, _)| Repeat { index, is_whole: true })
        .collect()
}

fn copies(
    whole: &Trace,
    parts: &[Part],
    exports: &[Option<Export>],
    open: impl Fn(&Part) -> Option<Trace>,
) -> Vec<Repeat> {
    // Tables share their rows, so there a repeat need not begin one.
    let shares_rows = exports.contains(&Some(Export::Parquet)) && exports.contains(&None);
    if parts.len() < 2 || exports.iter().all(Option::is_none) || !(shares_rows || has_twins(whole)) {
        return Vec::new();
    }
    let stems = Vec::from_iter(parts.iter().map(|part| stem(&part.name)));
    let series = Vec::from_iter(stems.iter().map(|stem| series(stem)));
    let with_exports = FxHashSet::from_iter(
        series.iter().zip(exports).filter_map(|(series, export)| export.and(Some(series))),
    );
    let alone = (0..parts.len()).filter(|&index| with_exports.contains(&series[index])).filter_map(|index| {
        let (trace, export) = (open(&parts[index])?, exports[index]);
        let hosts = (trace.hosts().iter().filter(|_| export.is_some()))
            .map(|host| {
                trace.devices()[host.devices()]
                    .iter()
                    .flat_map(|device| probes(&trace, device.tracks()))
                    .collect()
            })
            .filter(|probes: &Vec<Key>| !probes.is_empty())
            .collect();
        Some(Alone { index, export, hosts, trace })
    });
    let mut alone = Vec::from_iter(alone);
    alone.sort_by_key(|part| (Reverse(part.trace.slice_count()), part.export, Reverse(part.index)));

    let all_probes = by_start(alone.iter().flat_map(|part| part.hosts.iter().flatten().copied()));
    let counts = Vec::from_iter(alone.iter().map(|part| count(&part.trace, &all_probes)));
    let mut tally = Tally { all: count(whole, &all_probes), ..Tally::default() };
    for (part, counts) in alone.iter().zip(&counts) {
        tally.add(&stems[part.index], &series[part.index], counts, 1);
    }
    let (mut repeats, mut is_skipped) = (Vec::new(), vec![false; parts.len()]);
    for is_whole in [true, false] {
        for (Alone { index, hosts, .. }, own) in alone.iter().zip(&counts) {
            let (stem, series) = (&*stems[*index], &*series[*index]);
            let is_held =
                |probes: &&Vec<Key>| probes.iter().all(|key| tally.elsewhere(key, stem, series) > own[key]);
            let held = hosts.iter().filter(is_held).count();
            if held > 0
                && (held == hosts.len() || !is_whole)
                && !std::mem::replace(&mut is_skipped[*index], true)
            {
                tally.remove(stem, series, own);
                repeats.push(Repeat { index: *index, is_whole });
            }
        }
    }
    repeats
}

/// `run/rank-3` for `run/rank-3.json.gz`.
fn stem(name: &Path) -> String {
    let mut name = name.to_owned();
    while name.extension().is_some_and(|end| end.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic)) {
        name.set_extension("");
    }
    name.to_string_lossy().into_owned()
}

/// The same for stems that differ only in their numbers, and for SkePU's `run` and `run.rank1`.
fn series(stem: &str) -> String {
    let runs = stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let series: String =
        runs.map(|run| if run[0].is_ascii_digit() { '#' } else { char::from(run[0]) }).collect();
    series.trim_end_matches(".rank#").to_owned()
}

/// Whether files of these names in one folder count as two ranks, whatever they hold.
pub fn are_ranks(a: &Path, b: &Path) -> bool {
    let [a, b] = [a, b].map(|path| stem(Path::new(path.file_name().unwrap_or_default())));
    a != b && series(&a) == series(&b)
}

/// How often each probe is found: in all files that are kept, and in those of each stem and series.
#[derive(Default)]
struct Tally<'a> {
    all: FxHashMap<Key, i64>,
    by_stem: FxHashMap<(Key, &'a str), i64>,
    by_series: FxHashMap<(Key, &'a str), i64>,
}

impl<'a> Tally<'a> {
    fn add(&mut self, stem: &'a str, series: &'a str, counts: &FxHashMap<Key, i64>, sign: i64) {
        for (&key, count) in counts {
            *self.by_stem.entry((key, stem)).or_default() += sign * count;
            *self.by_series.entry((key, series)).or_default() += sign * count;
        }
    }

    fn remove(&mut self, stem: &'a str, series: &'a str, counts: &FxHashMap<Key, i64>) {
        self.add(stem, series, counts, -1);
        counts.iter().for_each(|(&key, count)| *self.all.entry(key).or_default() -= count);
    }

    /// Without the other ranks of its series: those of a simulation may have the very same events.
    fn elsewhere(&self, key: &Key, stem: &'a str, series: &'a str) -> i64 {
        self.all.get(key).unwrap_or(&0) - self.by_series[&(*key, series)] + self.by_stem[&(*key, stem)]
    }
}

fn rows(track: &Track) -> impl Iterator<Item = &Row> {
    track.layers().map(|layer| track.row(layer)).filter(|row| !row.is_empty())
}

fn key(trace: &Trace, track: &Track, slice: &Slice) -> Key {
    let names = FxBuildHasher.hash_one((trace.devices()[track.device()].name(), trace.name(slice.label)));
    (names, trace.start_ns() + slice.start, (!slice.unfinished).then_some(trace.start_ns() + slice.end))
}

/// The first, the middle and the last event of each row stand for the others.
fn probes(trace: &Trace, tracks: Range<usize>) -> impl Iterator<Item = Key> {
    trace.tracks()[tracks].iter().flat_map(move |track| {
        let of_row =
            move |row: &Row| [0, row.len() / 2, row.len() - 1].map(|at| key(trace, track, &row.get(at)));
        rows(track).flat_map(of_row)
    })
}

/// A quick look, which spares a folder of converted ranks being read twice.
fn has_twins(trace: &Trace) -> bool {
    let probes = by_start(probes(trace, 0..trace.tracks().len()));
    count(trace, &probes).values().any(|&count| count > 1)
}

/// By start, which tells most events from all probes without a look at their names.
type Probes = FxHashMap<Nanos, FxHashSet<Key>>;

fn by_start(keys: impl Iterator<Item = Key>) -> Probes {
    let mut by_start = Probes::default();
    keys.for_each(|key| _ = by_start.entry(key.1).or_default().insert(key));
    by_start
}

/// Of the probes that it has.
fn count(trace: &Trace, probes: &Probes) -> FxHashMap<Key, i64> {
    let found = trace.tracks().par_iter().flat_map_iter(|track| {
        rows(track).flat_map(Row::iter).filter_map(move |slice| {
            let candidates = probes.get(&(trace.start_ns() + slice.start))?;
            candidates.get(&key(trace, track, &slice)).copied()
        })
    });
    let mut counts = FxHashMap::default();
    found.collect::<Vec<Key>>().into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}
