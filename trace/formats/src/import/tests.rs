//! Pieces, budgets and previews must not change what is read.

use std::fmt::Write;
use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use fastrand::Rng;
use tracescape_core::builder::Builder;
use tracescape_core::input::{Meter, Pace, Previews, Source};
use tracescape_core::memory::Memory;
use tracescape_core::model::internals;

use super::*;

const EAGER: Pace = Pace { gap: Duration::ZERO, reading_factor: 0 };
/// So long that the whole file is read at once, and none is scanned ahead.
const NO_PIECES: usize = 1 << 30;

fn dump(trace: &Trace) -> String {
    let mut text =
        format!("{} {} {:?} {:?}\n", trace.start_ns(), trace.duration(), trace.hosts(), trace.devices());
    for track in trace.tracks() {
        for layer in track.layers() {
            for slice in track.row(layer).iter() {
                let (name, args) = (trace.name(slice.label), internals::own_args(trace, &slice));
                let slice = (slice.start, slice.end, slice.unfinished, slice.label);
                writeln!(text, "{} {layer:?} {slice:?} {name} {}", track.name(), args.escape_ascii())
                    .unwrap();
            }
        }
    }
    let samples = trace.counters().iter().map(|counter| (counter.name(), Vec::from_iter(counter.samples())));
    text + &format!(
        "{:?}\n{:?}\n{:?}",
        Vec::from_iter(samples),
        Vec::from_iter(trace.flows()),
        trace.warnings()
    )
}

/// Times and ids collide often, and names and arguments look like events.
fn event(rng: &mut Rng, times: u32) -> String {
    let lookalike = r#"{"ph":"X","name":"inner","pid":1,"tid":9,"ts":1,"dur":1,"args":{"a":1}}"#;
    let quoted = format!("\"}},\n{}\\\\\"", lookalike.replace('"', "\\\""));
    let names = [r#""a""#, r#""b""#, r#""thread_name""#, r#""},{""#, "\"{\n}\"", &quoted];
    let args = [
        format!(r#"{{"n": {}}}"#, rng.u32(..)),
        format!(r#"{{"n":{},"list":[{lookalike},{lookalike}],"text":{quoted}}}"#, rng.u8(..)),
        r#"{"name":"queue","async":true,}"#.to_owned(),
        r#"{"traceEvents":[[],[1, NaN],], "a key of more than thirty-two bytes": {}}"#.to_owned(),
        "{ }".to_owned(),
    ];
    let mut members = vec![
        ("ph", format!("\"{}\"", char::from(*rng.choice(b"XXXXXXBBEEbeinCstffMO").unwrap()))),
        ("name", rng.choice(names).unwrap().to_owned()),
        ("pid", rng.u8(..2).to_string()),
        ("tid", rng.u8(..3).to_string()),
        ("ts", rng.u32(..times).to_string()),
        ("dur", rng.i8(-2..20).to_string()),
        ("id", rng.u32(..times / 4).to_string()),
        ("args", rng.choice(args).unwrap()),
    ];
    match rng.u8(..12) {
        0 => rng.shuffle(&mut members),
        1 => members.truncate(rng.usize(..8)),
        2 => members.extend([("bind_id", rng.u8(..9).to_string()), ("flow_out", "true".to_owned())]),
        3 => members.extend([("bind_id", rng.u8(..9).to_string()), ("flow_in", "true".to_owned())]),
        4..8 => members.push(("bp", "\"e\"".to_owned())),
        _ => {}
    }
    let (comma, colon) = rng.choice([(",", ":"), (",", ":"), (",\n    ", ": ")]).unwrap();
    format!(
        "{{{}}}",
        Vec::from_iter(members.iter().map(|(key, value)| format!("\"{key}\"{colon}{value}"))).join(comma)
    )
}

fn document(rng: &mut Rng, len: u32) -> Vec<u8> {
    let events = Vec::from_iter((0..len).map(|_| event(rng, len)));
    let wrapped = |comma| {
        let (first, all) = (&events[0], events.join(comma));
        format!(r#"{{"a":[{first}],"b":"c" ,"traceEvents":[{all}],"d":{first},"baseTimeNanoseconds":5}}"#)
    };
    match rng.u8(..4) {
        0 => events.join("\n"),
        1 => format!("[{}", events.join(",\r\n")),
        2 => wrapped(","),
        _ => wrapped(",\n  "),
    }
    .into_bytes()
}

fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let at = rng.usize(1..bytes.len());
    match rng.u8(..8) {
        0 => bytes.truncate(at.max(100)),
        1 | 2 => bytes[at] = rng.u8(..),
        3 | 4 => drop(bytes.drain(at..bytes.len().min(at + rng.usize(..30)))),
        _ => bytes.insert(at, *rng.choice(b"\"\\{}[],:\n").unwrap()),
    }
}

fn read_in_pieces(bytes: &[u8], len: usize, memory: &Arc<Memory>, previews: Option<&Previews>) -> String {
    let (progress, mut builder) = (Progress::default(), Builder::within(memory.clone()));
    let mut input =
        unpack::input_of(bytes, Meter::new(&progress, Default::default())).unwrap().in_pieces_of(len);
    let source = &Source { index: 0, name: "", path: None, fallback_host: "", previews };
    let state = &mut format::ImportState::new(None);
    let offset =
        (chrome::FORMAT.import)(format::Import { input: &mut input, source, builder: &mut builder, state });
    builder.end_file(chrome::FORMAT.name, offset.unwrap());
    dump(&builder.finish("sample", &progress).unwrap())
}

fn read_plainly(bytes: &[u8]) -> String {
    read_in_pieces(bytes, NO_PIECES, &Arc::default(), None)
}

#[test]
fn pieces_of_any_length_on_any_number_of_threads_read_as_one_does() {
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = document(&mut rng, 100);
        (0..seed % 5 * 3).for_each(|_| damage(&mut rng, &mut bytes));
        let expected = read_plainly(&bytes);
        for len in [rng.usize(1..100), rng.usize(100..1_000), rng.usize(1_000..10_000)] {
            let found = pools[rng.usize(..2)].install(|| read_in_pieces(&bytes, len, &Arc::default(), None));
            assert_eq!(found, expected, "seed {seed}, pieces of {len}");
        }
    }
}

#[test]
fn a_tiny_budget_gives_the_same_trace_as_none() {
    let bytes = document(&mut Rng::with_seed(1), 20_000);
    let expected = read_plainly(&bytes);
    for budget in [0, 400_000] {
        let memory = Arc::new(Memory::new(budget, None));
        assert!(read_in_pieces(&bytes, 50_000, &memory, None) == expected, "budget {budget}");
        assert!(memory.has_spilled() && memory.faults().is_empty());
    }
}

#[test]
fn previews_grow_have_no_warnings_and_change_nothing() {
    let bytes = document(&mut Rng::with_seed(2), 3_000);
    let counts = Mutex::new(Vec::new());
    let show = |trace: Trace| {
        assert!(trace.warnings().is_empty() && !dump(&trace).is_empty());
        counts.lock().unwrap().push(trace.slice_count());
    };
    let found = read_in_pieces(&bytes, 20_000, &Arc::default(), Some(&Previews::new(&show, EAGER)));
    assert!(found == read_plainly(&bytes));
    let counts = counts.into_inner().unwrap();
    assert!(counts.len() > 10 && counts[0] > 0 && counts.is_sorted_by(|a, b| a < b), "{counts:?}");
}

#[test]
fn previews_stop_once_something_is_spilled() {
    let bytes = document(&mut Rng::with_seed(3), 10_000);
    let (memory, shown) = (Arc::new(Memory::new(800_000, None)), Mutex::new(0));
    let show = |_| {
        assert!(!memory.has_spilled());
        *shown.lock().unwrap() += 1;
    };
    let found = read_in_pieces(&bytes, 20_000, &memory, Some(&Previews::new(&show, EAGER)));
    assert!(found == read_plainly(&bytes) && memory.has_spilled() && *shown.lock().unwrap() > 0);
}

#[test]
fn a_folder_is_previewed_between_its_files_but_not_before_it_is_due() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a", "b", "c"] {
        fs::write(folder.path().join(name), r#"[{"ph":"X","ts":1,"dur":1}]"#).unwrap();
    }
    for (pace, expected) in [(EAGER, &[1, 2][..]), (Pace { gap: Duration::from_secs(3_600), ..EAGER }, &[])] {
        let hosts = Mutex::new(Vec::new());
        let show = |trace: Trace| hosts.lock().unwrap().push(trace.hosts().len());
        let (previews, progress) = (Previews::new(&show, pace), &Progress::default());
        let reading =
            Reading { memory: Arc::default(), time_unit: None, previews: Some(&previews), progress };
        let trace = reading.open(&[folder.path()]);
        assert_eq!((trace.unwrap().hosts().len(), &hosts.lock().unwrap()[..]), (3, expected));
    }
}
