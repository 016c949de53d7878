use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tracescape_analysis::bundles::Bundler;
use tracescape_analysis::filter::{Matcher, Query};
use tracescape_core::paging::{self, Fetcher, RowView};
use tracescape_formats::{Opened, Opener};
use tracescape_trace::analysis::{Walk, busy_shares, label_counts, summarise};
use tracescape_trace::{Layer, Nanos, Progress, Row, Slice, Trace};

use crate::{SAMPLER, dump, read, saved, try_read};

/// So small that every trace is paged.
pub fn opener(folder: &Path) -> Opener {
    Opener { memory: Some(0), folder: Some(folder.join("cache")), uses_cache: true, ..Opener::default() }
}

fn open(opener: &Opener, path: &Path) -> Opened {
    opener.open(&[path.to_owned()], None, &Progress::default()).unwrap()
}

pub fn paged(folder: &Path, bytes: &[u8]) -> (Trace, PathBuf) {
    let path = folder.join("paged.tscape");
    fs::write(&path, bytes).unwrap();
    let Opened { trace, to_cache } = open(&opener(folder), &path);
    assert!(to_cache.is_none(), "it was read, not paged");
    (trace, path)
}

/// Overlaps, slices of no length, outliers, arguments, a gap of weeks and an unfinished slice.
pub fn tangle(seed: u64, len: usize) -> String {
    let (mut rng, mut now) = (fastrand::Rng::with_seed(seed), 1_000_003_i64);
    let event = |index: usize| {
        let length = rng.i64(0..60) * if rng.u8(..) == 0 { 40 } else { 1 };
        now += rng.i64(0..90) + if index == len * 9 / 10 { 1 << 51 } else { 0 };
        let (name, category) =
            (rng.u8(..5).min(rng.u8(..5)), if rng.u8(..40) == 0 { "user_annotation" } else { "" });
        let (phase, tid) = (if rng.u8(..20) == 0 { "i" } else { "X" }, u8::from(rng.u8(..9) == 0));
        let args = if rng.u8(..4) == 0 { format!(r#","args":{{"n":{index}}}"#) } else { String::new() };
        let length = if index == len - 5 { String::new() } else { format!(r#","dur":{length}e-3"#) };
        format!(
            r#"{{"ph":"{phase}","name":"n{name}","cat":"{category}","tid":{tid},"ts":{now}e-3{length}{args}}}"#
        )
    };
    (0..len).map(event).collect::<Vec<_>>().join("\n")
}

fn rows(trace: &Trace) -> impl Iterator<Item = &Row> {
    let overhangs =
        trace.tracks().iter().flat_map(|track| paging::overhangs(track).iter().map(|(_, parts)| parts));
    trace.tracks().iter().flat_map(|track| track.layers().map(|layer| track.row(layer))).chain(overhangs)
}

fn drawn(row: &Row, level: u32) -> Vec<(Slice, bool)> {
    let mut slices = Vec::new();
    RowView::new(row, level).parts(&(0..Nanos::MAX), |part| {
        let part = part.read_through();
        let is_outlier = |at: usize| part.packed()[at].label & paging::PackedSlice::OUTLIER != 0;
        slices.extend((0..part.packed().len()).map(|at| (part.get(at), is_outlier(at))));
    });
    slices
}

/// All that can be asked of a trace, with its digests.
fn everything(trace: &Trace) -> String {
    let plain = |(slice, is_outlier): (Slice, bool)| {
        (slice.start, slice.end, slice.label, slice.unfinished, is_outlier)
    };
    let digests: Vec<Vec<_>> = rows(trace)
        .flat_map(|row| [0, 10, 14, 60].map(|level| drawn(row, level).into_iter().map(plain).collect()))
        .collect();
    let mut summary = summarise(trace);
    (summary.format, summary.warnings) = Default::default();
    format!("{} {summary:?} {:?} {:?} {digests:?}", dump(trace), busy_shares(trace), label_counts(trace))
}

#[test]
fn a_paged_trace_is_the_trace_that_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    for trace in [read(SAMPLER), read(tangle(1, 60_000))] {
        assert!(everything(&paged(folder.path(), &saved(&trace, "a.tscape")).0) == everything(&trace));
    }
    let mut generator = tracescape_trace::Generator::new(90_000);
    for tracks in [2, 40] {
        generator.tracks = tracks;
        generator.save(&folder.path().join("generated.tscape"), &Progress::default()).unwrap();
        let bytes = fs::read(folder.path().join("generated.tscape")).unwrap();
        let (trace, _) = paged(folder.path(), &bytes);
        assert!(everything(&trace) == everything(&read(&bytes)));
        assert!(dump(&read(saved(&trace, "a.tscape"))) == dump(&trace));
    }
}

#[test]
fn the_golden_file_with_digests_opens_whole_both_ways() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), include_bytes!("../golden/version-1-paged.tscape"));
    let (trace, whole) = (paged(folder.path(), bytes).0, read(bytes));
    assert!(dump(&trace) == dump(&whole) && summarise(&trace) == summarise(&whole));
    assert_eq!(
        (trace.slice_count(), trace.flows().len(), summarise(&trace).total_duration_ns),
        (5_003, 1, 115_020)
    );
    let (row, parts) = (&trace.tracks()[0].rows()[0], paging::overhangs(&trace.tracks()[1]));
    assert_eq!((0..row.len()).filter(|&index| row.is_outlier(index)).collect::<Vec<_>>(), [5_000]);
    assert_eq!(parts[0].1.iter().map(|part| part.start..part.end).collect::<Vec<_>>(), vec![10..15; 1]);
    let digest = drawn(row, 10);
    assert!(
        digest.len() < 1_024 && digest.iter().map(|(slice, _)| slice.duration()).sum::<Nanos>() == 115_000
    );
}

#[test]
fn digests_have_each_labels_time_and_marks_in_every_bin_and_the_long_slices_whole() {
    let trace = read(tangle(2, 120_000));
    let mut shrank = false;
    for (row, level) in rows(&trace).flat_map(|row| [7, 10, 13, 16, 22, 45].map(|level| (row, level))) {
        let by_bin = |slices: &[(Slice, bool)]| {
            let (mut bins, mut long) = (BTreeMap::<_, (Nanos, bool)>::new(), Vec::new());
            for &(slice, is_outlier) in slices {
                if slice.duration() >= 2 << level {
                    long.push((slice.start, slice.end, slice.label, is_outlier));
                    continue;
                }
                for bin in slice.start >> level..=(slice.end - 1).max(slice.start) >> level {
                    let sum = bins.entry((bin, slice.label)).or_default();
                    *sum = (
                        sum.0 + slice.end.min((bin + 1) << level) - slice.start.max(bin << level),
                        sum.1 || is_outlier,
                    );
                }
            }
            (bins, long)
        };
        let (slices, digest) = (drawn(row, 0), drawn(row, level));
        assert!(by_bin(&slices) == by_bin(&digest), "level {level}");
        assert!(digest.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start));
        shrank |= digest.len() + 20_000 < slices.len();
    }
    assert!(shrank);
}

#[test]
fn a_row_of_any_number_of_names_gets_a_digest_or_goes_without() {
    for names in [300, 1_000, 1_500, 6_000] {
        let step = |index: i64| {
            let event = |name: String, at: i64, length: i64| {
                format!(r#"{{"ph":"X","name":"{name}","ts":{},"dur":{length}}}"#, index * 1_200 + at)
            };
            event(format!("step {}", index % names), 0, 1_100)
                + &[1_110, 1_130, 1_150].map(|at| event("x".to_owned(), at, 10)).concat()
        };
        let trace = read((0..names.max(1_500)).map(step).collect::<String>());
        let (row, busy) = (&trace.tracks()[0].rows()[0], |slices: Vec<(Slice, bool)>| {
            slices.iter().map(|(slice, _)| slice.duration()).sum::<Nanos>()
        });
        assert_eq!(
            (drawn(row, 62).len() < row.len(), busy(drawn(row, 62))),
            (names < 1_024, busy(drawn(row, 0)))
        );
    }
}

#[test]
fn searches_walks_and_outliers_equal_a_scan_in_and_out_of_core() {
    let (folder, whole, mut rng) =
        (tempfile::tempdir().unwrap(), read(tangle(3, 50_000)), fastrand::Rng::with_seed(4));
    let (trace, _) = paged(folder.path(), &saved(&whole, "a.tscape"));
    let slices: Vec<Slice> = whole.tracks()[0].rows()[0].iter().collect();
    for trace in [&whole, &trace] {
        let row = &trace.tracks()[0].rows()[0];
        for (index, slice) in slices.iter().enumerate().filter(|(index, _)| (index + 40) % 4096 < 80) {
            let others =
                (index.saturating_sub(32)..slices.len().min(index + 33)).filter(|&other| other != index);
            let (rivals, lesser): (Vec<_>, Vec<_>) = others
                .map(|other| slices[other].duration())
                .partition(|&length| length > slice.duration() / 10);
            assert_eq!(row.is_outlier(index), rivals.len() <= 1 && lesser.iter().any(|&length| length > 0));
        }
        for round in 0..60 {
            // Often at the very edge of a block.
            let edge = slices[if round % 2 == 0 {
                rng.usize(1..4) * 4096 - rng.usize(..2)
            } else {
                rng.usize(..slices.len())
            }];
            let start = if rng.bool() { edge.start } else { edge.end } + rng.i64(-1..=1);
            let time = start..start + rng.i64(1..500_000);
            let touches =
                |slice: &Slice| slice.start < time.end && slice.end.max(slice.start + 1) > time.start;
            let expected: Vec<usize> = (0..slices.len()).filter(|&index| touches(&slices[index])).collect();
            assert!(row.touching(time.clone()).eq(expected.iter().copied()));
            assert_eq!(Fetcher::new(true).count(row, &time), (expected.len(), true));

            let list = |found: &mut Vec<usize>, stretch: &tracescape_trace::analysis::Stretch| {
                if stretch.layer() == Layer::Depth(0) {
                    assert!(
                        stretch
                            .slices()
                            .map(|slice| slice.start)
                            .eq(stretch.indices().map(|index| slices[index].start))
                    );
                    found.extend(stretch.indices());
                }
            };
            let walk = Walk::of_tracks(trace, 0..1).within(time.clone());
            assert_eq!(
                walk.fold(&Progress::default(), Vec::new, list, |a, b| [a, b].concat()).unwrap(),
                expected
            );

            let (label, indices) = (
                trace.labels().nth(rng.usize(..trace.labels().len())).unwrap(),
                rng.usize(..9_000)..rng.usize(9_000..slices.len()),
            );
            let hits = indices.clone().filter(|&index| slices[index].label == label);
            let found = [true, false]
                .map(|first| paging::find(row, &indices, first, &|own| own == label, &mut |_| true));
            assert_eq!(found, [hits.clone().next(), hits.clone().next_back()]);
        }
    }
}

#[test]
fn opening_reads_no_block_and_paging_stays_within_the_budget() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.tscape");
    tracescape_trace::Generator::new(700_000).save(&path, &Progress::default()).unwrap();
    let trace = open(&Opener { memory: Some(20 << 20), ..opener(folder.path()) }, &path).trace;
    let (row, fetcher) = (rows(&trace).max_by_key(|row| row.len()).unwrap(), Fetcher::new(false));
    let first = || fetcher.outermost(RowView::new(row, 0), &(0..Nanos::MAX), true);
    assert!(summarise(&trace).slices == 700_000 && paging::resident_bytes(&trace) < 1 << 20);
    assert!(first().is_none() && fetcher.has_missed(), "it waited for the disk");
    assert_eq!(
        std::iter::repeat_with(first).flatten().next().map(|slice| slice.start),
        Some(row.get(0).start)
    );
    for row in rows(&trace) {
        (0..row.len()).step_by(1_000).for_each(|index| _ = row.get(index));
        assert!(paging::resident_bytes(&trace) <= 5 << 20);
    }
    assert!(paging::resident_bytes(&trace) > 4 << 20);
}

#[test]
fn a_file_cut_or_overwritten_while_it_is_open_is_reported_and_never_saved_in_part() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), saved(&read(tangle(5, 30_000)), "a.tscape"));
    for (spoiled, cause) in [
        (bytes[..bytes.len() / 3].to_vec(), "cut off"),
        (saved(&read(tangle(6, 40_000)), "a.tscape"), "has changed"),
    ] {
        let (trace, path) = paged(folder.path(), &bytes);
        fs::write(&path, spoiled).unwrap();
        everything(&trace);
        assert!(
            matches!(&paging::faults(&trace)[..], [fault] if fault.contains("paged.tscape") && fault.contains(cause))
        );
        assert!(Walk::new(&trace).fold(&Progress::default(), || (), |_, _| (), |_, _| ()).is_err());
        let copy = folder.path().join("copy.json");
        assert!(
            tracescape_trace::save(&trace, &copy, 0..Nanos::MAX, &Progress::default()).is_err()
                && !copy.exists()
        );
    }
}

#[test]
fn no_forged_frame_makes_a_paged_file_panic() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(7));
    let (path, sound) = (folder.path().join("a.tscape"), include_bytes!("../golden/version-1-paged.tscape"));
    let later = saved(&crate::generator::like(tracescape_trace::Like::Training, 60, 4), "a.tscape");
    for sound in [&sound[..], &later].repeat(1_500) {
        let frames = crate::native::frames(sound);
        let (mut bytes, nth) = (sound.to_vec(), rng.usize(..frames.len() - 1));
        let (start, end) = (frames[nth], frames[nth + 1]);
        bytes[rng.usize(start + 16..end)] =
            *rng.choice(&[0, 1, 2, 0x7f, 0x80, 0xff, rng.clone().u8(..)]).unwrap();
        let checksum = crc32fast::hash(&[&bytes[start + 4..start + 12], &bytes[start + 16..end]].concat());
        bytes[start + 12..start + 16].copy_from_slice(&checksum.to_le_bytes());
        fs::write(&path, &bytes).unwrap();
        let Ok(Opened { trace, .. }) =
            opener(folder.path()).open(std::slice::from_ref(&path), None, &Progress::default())
        else {
            continue;
        };
        assert!(
            summarise(&trace).slices <= 3 * 4096
                && trace.flows().all(|flow| trace.slice(flow.to.slice).start >= 0)
        );
        trace
            .counters()
            .iter()
            .for_each(|counter| _ = (counter.mean(0..Nanos::MAX), counter.samples().count()));
        let (query, mut arguments) = (Query::parse("arg:1").unwrap(), tracescape_core::Arguments::default());
        let matcher = Matcher::new(&trace, &query);
        for row in rows(&trace) {
            row.iter().take(9).for_each(|slice| {
                _ = (trace.arguments(&slice), matcher.accepts(&trace, &slice, &mut arguments))
            });
            assert!(
                drawn(row, 12)
                    .iter()
                    .map(|(slice, _)| *slice)
                    .chain(row.iter())
                    .all(|slice| slice.start <= slice.end && slice.label.index() < trace.labels().len())
            );
        }
    }
    assert!(try_read(sound).is_ok());
}

#[test]
fn an_import_is_cached_as_it_is_until_its_source_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (opener, path) = (opener(folder.path()), folder.path().join("trace.json"));
    let entries = || {
        fs::read_dir(folder.path().join("cache"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    // The two have one length, and are given one time.
    for text in [SAMPLER.replacen('1', "2", 1), SAMPLER.to_owned()] {
        fs::write(&path, &text).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        let Opened { trace, to_cache } = open(&opener, &path);
        to_cache.unwrap().write(&trace, &Progress::default()).unwrap();
        let again = open(&opener, &path);
        assert!(again.to_cache.is_none() && entries().len() == 1);
        assert!(
            everything(&again.trace) == everything(&read(&text))
                && summarise(&again.trace) == summarise(&read(&text))
        );
    }
    // Damage within a block shows only when that is read.
    let mut bytes = fs::read(&entries()[0]).unwrap();
    let block =
        crate::native::frames(&bytes).into_iter().find(|&at| &bytes[at + 4..at + 8] == b"BLOK").unwrap();
    bytes[block + 20] ^= 1;
    fs::write(&entries()[0], bytes).unwrap();
    let damaged = open(&opener, &path).trace;
    everything(&damaged);
    assert!(paging::check(&damaged).is_err() && entries().is_empty());
}

#[test]
fn a_cache_folder_that_cannot_be_written_costs_only_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (folder.path().join("trace.json"), tangle(8, 20_000));
    fs::write(&path, &text)
        .and_then(|()| fs::write(folder.path().join("cache"), "a file is in the way"))
        .unwrap();
    let Opened { trace, to_cache } = open(&opener(folder.path()), &path);
    assert!(to_cache.unwrap().write(&trace, &Progress::default()).unwrap_err().to_string().contains("cache"));
    assert!(everything(&trace) == everything(&read(text)));
}

#[test]
fn each_flow_in_view_is_in_one_bundle_and_few_flows_stay_single() {
    let trace = crate::generator::generate(60_000, 400, 1);
    let (time, tracks) = (trace.duration() / 5..trace.duration() / 2, 30..200);
    let in_view: Vec<_> = (trace.flows())
        .filter(|flow| {
            flow.from.time.min(flow.to.time) < time.end && flow.from.time.max(flow.to.time) >= time.start
        })
        .filter(|flow| [flow.from, flow.to].iter().any(|end| tracks.contains(&end.slice.track.index())))
        .collect();
    for most in [1, 10, 100, 100_000] {
        let bundles = Bundler { time: time.clone(), tracks: tracks.clone(), level: 0, track_level: -8, most }
            .run(&trace, &Progress::default())
            .unwrap();
        assert!(bundles.len() <= most && bundles.len() > most.min(in_view.len()) / 8);
        assert_eq!(bundles.iter().map(|bundle| bundle.flows).sum::<u64>(), in_view.len() as u64);
        let mean = bundles.iter().map(|bundle| bundle.to.time * bundle.flows as Nanos).sum::<Nanos>()
            / in_view.len() as Nanos;
        assert!(
            mean.abs_diff(in_view.iter().map(|flow| flow.to.time).sum::<Nanos>() / in_view.len() as Nanos)
                <= 1
        );
        assert!(most < in_view.len() || bundles.len() == in_view.len());
    }
}
