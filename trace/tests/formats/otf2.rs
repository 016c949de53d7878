//! The archives in `golden/otf2` were written by `python3-otf2`, and `NAME.txt` is what `otf2-print`
//! says of each. Every message has a size of its own, which tells the true pairs.
//!
//! `mixed` has receives that complete out of order, cancelled requests, a reversed communicator, an
//! inter-communicator, a second thread, metrics, id mappings and clock offsets. `posted` has no
//! completion records, as from EZTrace. `offload.py` writes the archive of its name.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tracescape_formats::Opener;
use tracescape_trace::{Error, Progress, Trace, TrackId};

use super::{dump, paths, read, rows, saved, try_read};

const CHUNK_LEN: usize = 256 << 10;
const HEADER_LEN: usize = 18;
/// The track of each location of `mixed`.
const TRACKS: [usize; 5] = [1, 0, 4, 3, 2];

fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/otf2")
}

fn open(path: &Path) -> Result<Trace, Error> {
    tracescape_trace::open(&[path], &Progress::default())
}

fn files(name: &str) -> Vec<String> {
    let local = fs::read_dir(golden().join(name)).unwrap();
    let local = local.map(|file| format!("{name}/{}", file.unwrap().file_name().display()));
    let mut files: Vec<_> =
        local.chain(["otf2", "def"].map(|extension| format!("{name}.{extension}"))).collect();
    files.sort();
    files
}

fn copy_of(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(name)).unwrap();
    for file in files(name) {
        fs::copy(golden().join(&file), folder.path().join(&file)).unwrap();
    }
    folder
}

fn edit(folder: &TempDir, file: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(folder.path().join(file)).unwrap();
    change(&mut bytes);
    fs::write(folder.path().join(file), bytes).unwrap();
}

/// Moves the event of `posted` at that microsecond.
fn restamp(folder: &TempDir, file: &str, from: u64, to: u64) {
    edit(folder, file, |bytes| {
        let stamp = [&[5], &from.to_le_bytes()[..]].concat();
        let at = bytes.windows(9).position(|window| window == stamp).unwrap();
        bytes[at + 1..at + 9].copy_from_slice(&to.to_le_bytes());
    });
}

fn assert_warns(trace: &Trace, starts: &[&str]) {
    let warnings = trace.warnings();
    let is_as_said = warnings.iter().zip(starts).all(|(warning, start)| warning.starts_with(start));
    assert!(is_as_said && warnings.len() == starts.len(), "{warnings:#?}");
}

/// By size: the track, call and time of the send and of the receive.
type Messages = BTreeMap<u64, [Option<(usize, String, i64)>; 2]>;

fn messages(trace: &Trace) -> Messages {
    let message = |flow: tracescape_trace::Flow| {
        let mut carrier = trace.slice(flow.from.slice);
        carrier.label = flow.label;
        let (_, bytes) = trace.arguments(&carrier).into_iter().find(|(key, _)| key == "bytes").unwrap();
        let ends = [flow.from, flow.to].map(|end| {
            Some((end.slice.track.index(), trace.name(trace.slice(end.slice).label).to_owned(), end.time))
        });
        (bytes.parse().unwrap(), ends)
    };
    trace.flows().map(message).collect()
}

#[test]
fn slices_and_messages_are_those_that_otf2_print_lists() {
    let (mut slices, mut expected, mut stacks) =
        (Vec::new(), Messages::new(), vec![Vec::new(); TRACKS.len()]);
    let (listing, mut first_tick) = (fs::read_to_string(golden().join("mixed.txt")).unwrap(), None);
    for line in listing.lines() {
        let words: Vec<&str> = line.split([' ', ',']).collect();
        let [kind, location, tick, ..] = words[..] else { continue };
        let (Ok(location), Ok(tick)) = (location.parse::<usize>(), tick.parse::<i64>()) else { continue };
        let time = ((tick - *first_tick.get_or_insert(tick)) * 10 + 12) / 24;
        let (track, stack) = (TRACKS[location], &mut stacks[location]);
        match kind {
            "ENTER" => stack.push((line.split('"').nth(1).unwrap(), time)),
            "LEAVE" => {
                let (name, start) = stack.pop().unwrap();
                slices.push((track, stack.len(), start, time, name));
            }
            "MPI_SEND" | "MPI_ISEND" | "MPI_RECV" | "MPI_IRECV" => {
                let bytes = words[words.iter().position(|&word| word == "Length:").unwrap() + 1];
                let call = stack.last().map_or("send", |&(name, _)| name).to_owned();
                let ends = expected.entry(bytes.parse().unwrap()).or_default();
                ends[usize::from(kind.ends_with("RECV"))] = Some((track, call, time));
            }
            _ => {}
        }
    }
    slices.sort_unstable();
    // The sends that were cancelled.
    expected.remove(&1);

    let trace = open(&golden().join("mixed.otf2")).unwrap();
    let mut found = Vec::new();
    for (index, track) in trace.tracks().iter().enumerate() {
        for (depth, row) in track.rows().iter().enumerate() {
            found.extend(
                row.iter().map(|slice| (index, depth, slice.start, slice.end, trace.name(slice.label))),
            );
        }
    }
    assert_eq!((slices.len(), expected.len()), (80, 22));
    // Half a nanosecond may round either way.
    let is_near = |a: i64, b: i64| a.abs_diff(b) <= 1;
    assert_eq!(found.len(), slices.len());
    for (a, b) in found.iter().zip(&slices) {
        assert!((a.0, a.1, a.4) == (b.0, b.1, b.4) && is_near(a.2, b.2) && is_near(a.3, b.3), "{a:?} {b:?}");
    }
    let found = messages(&trace);
    assert!(found.keys().eq(expected.keys()));
    for (a, b) in found.values().flatten().flatten().zip(expected.values().flatten().flatten()) {
        assert!((a.0, &a.1) == (b.0, &b.1) && is_near(a.2, b.2), "{a:?} {b:?}");
    }
    assert_warns(&trace, &[]);
    for flow in trace.flows() {
        assert!([flow.from, flow.to].iter().all(|end| trace.flows_of(end.slice).any(|other| other == flow)));
    }
}

#[test]
fn ranks_collectives_and_metrics_are_named_and_survive_saving() {
    let trace = open(&golden().join("mixed.otf2")).unwrap();
    assert_eq!(trace.format(), "otf2");
    assert_eq!(
        paths(&trace),
        [
            "a / rank 0 / main thread",
            "a / rank 1 / main thread",
            "a / rank 1 / helper",
            "b / rank 2 / main thread",
            "b / rank 3 / main thread"
        ]
        .map(|path| format!("node {path}"))
    );
    let calls = |track: usize, category: &str| -> Vec<String> {
        let slices = trace.track(TrackId::new(track)).rows().iter().flat_map(|row| row.iter());
        let text = |slice: tracescape_trace::Slice| {
            let mut args: Vec<_> =
                trace.arguments(&slice).iter().map(|(key, value)| format!("{key}={value}")).collect();
            args.sort();
            format!("{} {}", trace.name(slice.label), args.join(" "))
        };
        slices.filter(|slice| trace.category(slice.label) == category).map(text).collect()
    };
    assert_eq!(
        calls(0, "collective"),
        ["MPI_Bcast bytes=0 comm=1 root=3", "MPI_Barrier bytes=0 comm=2 of rank 0"]
    );
    assert_eq!(calls(3, "collective"), ["MPI_Bcast bytes=0 comm=1 root=3"]);
    assert_eq!(calls(4, "compiler"), ["main file=solver.c line=10", "solve file=solver.c line=11"]);
    let of_rank_1 = trace.counters().iter().filter(|counter| counter.device() == 1);
    let values: Vec<_> =
        of_rank_1.map(|counter| (counter.name(), counter.samples().next().unwrap().1)).collect();
    assert_eq!(values, [("balance", 1.0), ("power (W)", 750.0)]);
    assert_eq!(trace.counters()[0].samples().next().unwrap().1, -2.0);
    assert_eq!(dump(&read(saved(&trace, "a.tscape"))), dump(&trace));
}

#[test]
fn an_archive_opens_by_either_folder_but_not_from_a_stream() {
    let (folder, whole) = (copy_of("mixed"), dump(&open(&golden().join("mixed.otf2")).unwrap()));
    fs::write(folder.path().join("scorep.cfg"), "SCOREP_ENABLE_TRACING=true").unwrap();
    for path in [folder.path(), &folder.path().join("mixed")] {
        let trace = open(path).unwrap();
        assert_eq!(dump(&trace), whole);
        assert_warns(&trace, &[]);
    }
    let error = try_read(fs::read(golden().join("mixed.otf2")).unwrap()).err().unwrap();
    assert!(error.to_string().contains("the rest of its archive"), "{error}");
    fs::remove_file(folder.path().join("mixed.def")).unwrap();
    let error = open(&folder.path().join("mixed.otf2")).err().unwrap();
    assert!(error.to_string().contains("mixed.def cannot be read"), "{error}");
}

#[test]
fn the_cache_notices_a_change_to_one_rank() {
    let (folder, cache, progress) = (copy_of("mixed"), tempfile::tempdir().unwrap(), Progress::default());
    let opener = Opener {
        memory: Some(1000),
        folder: Some(cache.path().to_owned()),
        uses_cache: true,
        ..Opener::default()
    };
    let open = || opener.open(&[folder.path().join("mixed.otf2")], None, &progress).unwrap();
    let first = open();
    first.to_cache.unwrap().write(&first.trace, &progress).unwrap();
    let second = open();
    assert!(second.to_cache.is_none());
    assert_eq!(dump(&second.trace), dump(&first.trace));
    edit(&folder, "mixed/3.evt", |bytes| bytes.truncate(100));
    assert!(open().trace.slice_count() < first.trace.slice_count());
}

#[test]
fn later_records_and_further_chunks_change_nothing() {
    let folder = copy_of("mixed");
    let (short, long) = ([200, 3, 12, 1, 0], [&[201, 0xff], &300u64.to_le_bytes()[..], &[13; 300]].concat());
    for file in ["mixed.def", "mixed/0.def", "mixed/0.evt"] {
        edit(&folder, file, |bytes| {
            let mut first = [&bytes[..HEADER_LEN], &short, &long].concat();
            first.resize(CHUNK_LEN, 0);
            bytes.splice(..0, first);
        });
    }
    let trace = open(folder.path()).unwrap();
    assert_eq!(dump(&trace), dump(&open(&golden().join("mixed.otf2")).unwrap()));
    assert_warns(
        &trace,
        &[
            "Definitions of a later OTF2 version were skipped: 2",
            "Records of a later OTF2 version were skipped: 2",
        ],
    );
}

#[test]
fn a_missing_or_cut_rank_leaves_the_rest() {
    let (folder, whole) = (copy_of("mixed"), open(&golden().join("mixed.otf2")).unwrap());
    fs::remove_file(folder.path().join("mixed/3.evt")).unwrap();
    let trace = open(folder.path()).unwrap();
    assert_warns(
        &trace,
        &[
            "Files of the archive are missing",
            "Receives with no send are not drawn: 5, the first at rank 3",
            "Sends with no receive are not drawn: 5, the first at rank 1",
        ],
    );
    assert_eq!((trace.tracks().len(), trace.flows().len(), rows(&trace, 0)), (4, 12, rows(&whole, 0)));

    let folder = copy_of("mixed");
    edit(&folder, "mixed/3.evt", |bytes| bytes.truncate(bytes.len() - 4));
    let trace = open(folder.path()).unwrap();
    assert_warns(&trace, &["Files of the archive are cut off"]);
    assert!(trace.tracks()[3].rows()[0].get(0).unfinished);
    assert_eq!(messages(&trace), messages(&whole));
}

#[test]
fn a_receive_before_its_send_is_drawn_and_counted() {
    let folder = copy_of("mixed");
    // Two clock offsets of a millisecond.
    let offset = |tick: u64| [&[6, 20], &tick.to_le_bytes()[..], &[3, 0, 0x9f, 0x24], &[0; 8]].concat();
    edit(&folder, "mixed/1.def", |bytes| {
        drop(bytes.splice(HEADER_LEN..HEADER_LEN, [offset(0), offset(1)].concat()))
    });
    let trace = open(folder.path()).unwrap();
    assert_warns(&trace, &["Messages received before they were sent: 6, the first at rank 0"]);
    assert_eq!(trace.flows().filter(|flow| flow.to.time < flow.from.time).count(), 6);
}

#[test]
fn receives_without_completions_are_matched_only_if_everything_fits() {
    let folder = copy_of("posted");
    let trace = open(folder.path()).unwrap();
    let arrivals: Vec<_> = messages(&trace).into_values().map(|[_, to]| to.unwrap()).collect();
    assert_eq!(arrivals, [52_000, 152_000, 52_000, 152_000].map(|time| (0, "MPI_Waitall".to_owned(), time)));
    assert_warns(&trace, &["Non-blocking receives have no completion record, and were matched"]);
    assert_eq!(rows(&trace, 2), ["MPI_Isend 30..32, MPI_Isend 130..132, MPI_Allreduce 200..210"]);

    // Rank 2's first message leaves after the first wait.
    [32, 31, 30].into_iter().for_each(|time| restamp(&folder, "posted/2.evt", time, time + 30));
    let trace = open(folder.path()).unwrap();
    assert_eq!(trace.flows().len(), 0);
    assert_warns(
        &trace,
        &["Non-blocking receives have no completion record: 4", "Sends with no receive are not drawn: 4"],
    );

    // In EZTrace's archives, that is put down to the clocks. Rank 0, where the trace begins, moves 9 µs.
    let name = [&[10, 19, 1, 200][..], b"EZTrace finalize\0"].concat();
    let region = [15, 10, 1, 200, 1, 200, 0, 0, 0, 0, 0, 0];
    edit(&folder, "posted.def", |bytes| {
        drop(bytes.splice(HEADER_LEN..HEADER_LEN, [&name[..], &region].concat()))
    });
    let trace = open(folder.path()).unwrap();
    assert_warns(&trace, &["Non-blocking receives", "The ranks' clocks disagree"]);
    assert_eq!(messages(&trace)[&3].clone().map(|end| end.unwrap().2), [52_000; 2]);
    assert_eq!(rows(&trace, 2), ["MPI_Isend 51..53, MPI_Isend 121..123, MPI_Allreduce 191..201"]);
}

#[test]
fn no_damage_panics_or_leaves_a_flow_outside_its_slices() {
    let (folder, files, mut random) = (copy_of("mixed"), files("mixed"), fastrand::Rng::with_seed(7));
    let mut opened = 0;
    for _ in 0..1500 {
        let file = random.choice(&files).unwrap();
        edit(&folder, file, |bytes| {
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                match random.u8(..8) {
                    0 => bytes.truncate(at + 1),
                    1 => bytes[at] = 0xff,
                    2..5 => bytes[at] = random.u8(..32),
                    _ => bytes[at] = random.u8(..),
                }
            }
        });
        if let Ok(trace) = open(folder.path()) {
            opened += 1;
            for end in trace.flows().flat_map(|flow| [flow.from, flow.to]) {
                let slice = trace.slice(end.slice);
                assert!((slice.start..=slice.end).contains(&end.time), "{file}: {end:?} {slice:?}");
            }
            for row in trace.tracks().iter().flat_map(|track| track.rows()) {
                assert!(row.iter().flat_map(|slice| [slice.start, slice.end]).is_sorted(), "{file}");
            }
        }
        fs::copy(golden().join(file), folder.path().join(file)).unwrap();
    }
    assert!(opened > 1000, "{opened}");
}

#[test]
fn an_accelerator_is_a_gpu_and_regions_have_the_roles_that_they_declare() {
    use tracescape_analysis::filter::Scope;
    use tracescape_analysis::utilisation::utilisation;
    let trace = open(&golden().join("offload.otf2")).unwrap();
    for trace in [read(saved(&trace, "a.tscape")), read(saved(&trace, "a.json")), trace] {
        let devices = utilisation(&Scope::whole(trace.into()), 1, &Progress::default()).unwrap().workers;
        let states: Vec<_> =
            devices.iter().map(|one| (one.is_gpu, one.busy_ns, one.communicating_ns, one.idle_ns)).collect();
        assert_eq!(states, [(false, 60, 10, 30), (true, 70, 0, 30)]);
    }
}

#[test]
fn a_declared_topology_of_all_ranks_is_the_grid_also_of_a_stored_copy() {
    let folder = copy_of("posted");
    let dimension = |id: u8, size: u8| [30, 6, 1, id, 0, 1, size, 0];
    let topology = [31, 8, 0, 0, 0, 2, 1, 1, 1, 2];
    edit(&folder, "posted.def", |bytes| {
        drop(
            bytes
                .splice(HEADER_LEN..HEADER_LEN, [&dimension(1, 1)[..], &dimension(2, 3), &topology].concat()),
        )
    });
    let trace = open(folder.path()).unwrap();
    for trace in [read(saved(&trace, "copy.tscape")), trace] {
        let scope = tracescape_analysis::filter::Scope::whole(trace.into());
        let found = tracescape_analysis::efficiency::efficiency(&scope, &Progress::default()).unwrap();
        assert_eq!(found.grid, Some(vec![1, 3]));
    }
}
