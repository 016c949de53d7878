//! What is said of skeleton programs: planted faults, and their near misses.

use serde_json::{Value, json};
use tracescape_analysis::calls::profile;
use tracescape_analysis::dataflow::{self, Dataflow, Outline, PartKind};
use tracescape_analysis::filter::{Query, Scope};
use tracescape_trace::{Nanos, Progress, Trace};

use crate::read;

const ALL: std::ops::Range<Nanos> = 0..Nanos::MAX;

/// SkePU's events, one after another.
#[derive(Default)]
struct Program {
    events: Vec<Value>,
    now: u64,
}

impl Program {
    fn add(&mut self, micros: u64, mut event: Value) -> &mut Value {
        (event["start"], event["end"]) = (json!(self.now), json!(self.now + micros));
        self.now += micros + 1;
        self.events.push_mut(event)
    }

    fn call(
        &mut self,
        name: &str,
        (backend, elements): (&str, u64),
        [read, written]: [u64; 2],
        micros: u64,
    ) -> &mut Value {
        let event = json!({"type": "skeleton_call", "label": name, "pattern": "Map", "backend": backend,
            "elements": [elements], "elwise_inputs": [read], "outputs": [written], "file": "a.cpp", "line": name.len()});
        self.add(micros, event)
    }

    fn host(&mut self, reads: &[u64], writes: &[u64]) {
        self.add(1, json!({"type": "external", "label": "host", "proxy_inputs": reads, "outputs": writes}));
    }

    fn open(&self) -> (Trace, Dataflow) {
        let trace = read(json!(self.events).to_string());
        let graph = Dataflow::of(&trace, &Progress::default()).unwrap();
        (trace, graph)
    }

    /// Each with its microseconds.
    fn findings(&self) -> Vec<(&'static str, Nanos)> {
        let (trace, graph) = self.open();
        let (fusion, transfers) = (dataflow::fusion(&trace, &graph, &ALL), dataflow::transfers(&graph, &ALL));
        let found = dataflow::findings(&trace, &graph, &fusion, &transfers, &ALL).findings;
        found.iter().map(|finding| (finding.kind, finding.cost_ns / 1_000)).collect()
    }
}

fn looped(round: impl Fn(&mut Program, u64)) -> Program {
    let mut program = Program::default();
    program.host(&[], &[1]);
    (0..5).for_each(|nth| round(&mut program, nth));
    program
}

const THREADS: (&str, u64) = ("OpenMP", 100_000);

#[test]
fn a_call_is_invariant_only_if_nothing_changes_its_inputs_or_its_result() {
    let of = |changed: &'static [u64], prng: Option<u64>| {
        let round = |program: &mut Program, _| {
            program.call("norm", THREADS, [1, 2], 400)["prng"] = json!(prng);
            program.host(&[2], changed);
        };
        looped(round).findings()
    };
    assert_eq!(of(&[], None), [("loop-invariant", 1_600)]);
    assert_eq!([of(&[1], None), of(&[2], None), of(&[], Some(9))], [[]; 3]);
    let with_values = |step: u64| {
        looped(|program, nth| {
            program.call("norm", ("rayon", 100_000), [1, 2], 400)["values"] = json!(step * nth);
            program.host(&[2], &[]);
        })
    };
    assert_eq!([0, 1].map(|step| with_values(step).findings().len()), [1, 0]);
}

#[test]
fn a_gpu_call_has_too_few_elements_by_its_transfers_or_else_by_their_count() {
    let of = |elements: u64, transfer: u64| {
        let round = |program: &mut Program, _| {
            program.host(&[1], &[1]);
            let upload = json!({"type": "transfer", "direction": "host-to-device", "object_id": 1,
                "start": program.now, "end": program.now + transfer});
            program.events.push(upload);
            program.call("step", ("OpenCL", elements), [1, 1], 100);
        };
        looped(round).findings()
    };
    assert_eq!([of(16, 1), of(50_000, 70)], [[("too-few-elements", 500)]; 2]);
    assert_eq!(of(50_000, 30), []);
}

#[test]
fn small_gpu_calls_that_each_cost_little_are_told_together() {
    let of = |names: &'static [&'static str]| {
        let round = |program: &mut Program, _| {
            program.call("big", THREADS, [1, 1], 5_000);
            for name in names {
                program.call(name, ("CUDA", 16), [2, 2], 100)["pattern"] = json!("Scan");
            }
        };
        looped(round).findings()
    };
    assert_eq!(of(&["a"]), []);
    assert_eq!(of(&["a", "bb", "cccc"]), [("too-few-elements", 1_500)]);
}

#[test]
fn a_back_end_is_wrong_where_the_trace_shows_a_quicker_one() {
    let of = |calls: [(&'static str, &'static str, u64); 2]| {
        let round = |program: &mut Program, _| {
            for (name, backend, micros) in calls {
                program.call(name, (backend, 100_000), [1, 1], micros);
            }
        };
        looped(round).findings().into_iter().filter(|own| own.0 != "fusion").collect::<Vec<_>>()
    };
    assert_eq!(of([("step", "OpenMP", 100), ("step", "CUDA", 900)]), [("wrong-backend", 4_000)]);
    assert_eq!(of([("other", "OpenMP", 100), ("step", "CPU", 2_000)]), [("wrong-backend", 10_000)]);
    assert_eq!(of([("step", "OpenMP", 100), ("step", "CUDA", 120)]), []);
    assert_eq!(of([("other", "OpenMP", 100), ("step", "CUDA", 900)]), []);
    assert_eq!(of([("step", "OpenMP", 2_100), ("step", "CPU", 2_000)]), []);
    assert_eq!(of([("other", "CPU", 100), ("step", "CPU", 2_000)]), []);
}

#[test]
fn a_fusion_costs_the_traffic_that_it_removes_and_not_the_computing() {
    let of = |first: u64, second: u64| {
        let mut program = Program::default();
        program.call("first", THREADS, [1, 2], first);
        program.call("second", THREADS, [2, 3], second);
        program.findings()
    };
    assert_eq!([of(100, 100), of(900, 100)], [[("fusion", 100)]; 2]);
    assert_eq!([of(90_000, 100), of(90_000, 90_000)], [[]; 2]);
}

#[test]
fn every_pattern_of_skepu_is_known_by_its_family() {
    let fused = |pattern: &str, parameters: Value| {
        let mut program = Program::default();
        program.call("first", THREADS, [1, 2], 100);
        let consumer = program.call("second", THREADS, [2, 3], 100);
        (consumer["pattern"], consumer["parameters"]) = (json!(pattern), parameters);
        let (trace, graph) = program.open();
        dataflow::fusion(&trace, &graph, &ALL).groups.first().map(|group| group.recomputation)
    };
    for pattern in
        ["Map", "MapReduce", "Reduce 1D-Full", "Reduce 1D-Partial", "Reduce 2D", "MapPairs", "MapPairsReduce"]
    {
        assert_eq!(fused(pattern, json!({})), Some(1.0), "{pattern}");
    }
    for kind in ["1D", "RowWise", "ColWise", "2D", "3D", "4D"] {
        assert_eq!(fused(&format!("MapOverlap {kind}"), json!({"overlap": [1, 2]})), Some(15.0));
        assert_eq!(fused(&format!("MapPool {kind}"), json!({"pool_size": [2, 2]})), Some(4.0));
    }
    assert_eq!([fused("Scan", json!({})), fused("Map", json!({"strides": [1, -1]}))], [None; 2]);
}

#[test]
fn a_copy_between_devices_is_neither_an_upload_nor_a_round_trip() {
    let program = looped(|program, _| {
        for direction in ["device-to-device", "device-to-host"] {
            program.add(5, json!({"type": "transfer", "direction": direction, "object_id": 1}));
        }
        program.call("step", THREADS, [1, 1], 100);
    });
    let moved = &dataflow::transfers(&program.open().1, &ALL).containers[0];
    assert_eq!([moved.to_device, moved.on_device, moved.to_host, moved.round_trips], [0, 5, 5, 0]);
}

#[test]
fn versions_stand_between_their_writer_and_their_readers() {
    let mut program = looped(|program, _| _ = program.call("step", THREADS, [1, 1], 100));
    program.call("last", THREADS, [7, 2], 100);
    let (trace, graph) = program.open();
    let outline = Outline::of(&trace, &graph, &Progress::default()).unwrap();
    let title = |part: usize| match &outline.parts[part] {
        own if own.kind == PartKind::Version => own.pattern.as_str(),
        own => &own.name,
    };
    let paths = Vec::from_iter(
        outline
            .links
            .iter()
            .filter_map(|link| Some([link.from.map_or("", title), title(link.version?), title(link.to)])),
    );
    assert_eq!(
        paths,
        [["host", "version 1", "step"], ["step", "versions 2 to 6", "step"], ["", "at first", "last"]]
    );
}

#[test]
fn a_call_counts_once_however_many_chunks_it_has() {
    let slice = |category: &str, thread: u32, start: u32, length: u32| json!({"ph": "X", "name": "blur", "cat": category, "tid": thread, "ts": start, "dur": length});
    let events = [
        slice("skeleton", 1, 0, 100),
        slice("chunk", 2, 5, 40),
        slice("chunk", 2, 50, 40),
        slice("chunk", 3, 5, 90),
    ];
    let whole = Scope::whole(read(json!(events).to_string()).into());
    let calls = |scope: Scope| {
        let names = profile(&scope, &Progress::default()).unwrap().names;
        Vec::from_iter(names.iter().map(|row| (row.calls.count, row.calls.total_ns / 1_000)))
    };
    assert_eq!(calls(whole.clone()), [(1, 100)]);
    assert_eq!(calls(whole.clone().matching(&Query::parse("cat=chunk").unwrap())), [(3, 170)]);
    assert_eq!(calls(Scope { tracks: whole.tracks[1..2].into(), ..whole }), [(2, 80)]);
}
