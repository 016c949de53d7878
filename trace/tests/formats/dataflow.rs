use std::collections::BTreeMap;

use serde_json::json;
use tracescape_analysis::dataflow::{self, Dataflow};
use tracescape_trace::{Nanos, Progress, Trace};

use crate::read;

const ALL: std::ops::Range<Nanos> = 0..Nanos::MAX;

#[derive(Clone, Debug, Default)]
struct Op {
    /// A pattern, or `host`, `upload`, `download` or `free`.
    what: &'static str,
    reads: Vec<u8>,
    random: Vec<u8>,
    writes: Vec<u8>,
    on_gpu: bool,
    is_small: bool,
    prng: Option<u8>,
    micros: Nanos,
    /// Its position, unless it has this.
    name: Option<&'static str>,
}

impl Op {
    fn is_call(&self) -> bool {
        self.what.starts_with(char::is_uppercase)
    }

    fn uses(&self, id: u8) -> bool {
        self.reads.contains(&id) || self.random.contains(&id)
    }

    fn conflicts(&self, other: &Self) -> bool {
        let disturbs = |a: &Self, b: &Self| a.writes.iter().any(|&id| b.uses(id) || b.writes.contains(&id));
        disturbs(self, other) || disturbs(other, self)
    }
}

fn trace_of(program: &[Op]) -> (Trace, Dataflow) {
    let mut now = 0;
    let event = |(index, op): (usize, &Op)| {
        let container = op.random.first();
        let (category, mut args) = match op.what {
            "upload" => {
                ("transfer", json!({"container": container, "name": op.name, "direction": "host-to-device"}))
            }
            "download" => {
                ("transfer", json!({"container": container, "name": op.name, "direction": "device-to-host"}))
            }
            "free" => ("allocation", json!({"container": container})),
            what => (
                if op.is_call() { "skeleton" } else { "external" },
                json!({"pattern": what, "backend": if op.on_gpu { "CUDA" } else { "OpenMP" }, "extents": [if op.is_small { 8 } else { 6_400 }],
                    "reads": op.reads, "reads_at_random": op.random, "writes": op.writes, "prng": op.prng, "file": "src/a.cpp", "line": op.micros}),
            ),
        };
        args.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        now += op.micros;
        let name = if op.what == "free" {
            "free".to_owned()
        } else {
            op.name.map_or(index.to_string(), str::to_owned)
        };
        json!({"ph": "X", "name": name, "cat": category, "ts": now - op.micros, "dur": op.micros, "args": args}).to_string()
    };
    let trace = read(program.iter().enumerate().map(event).collect::<String>());
    let dataflow = Dataflow::of(&trace, &Progress::default()).unwrap();
    (trace, dataflow)
}

fn random_program(rng: &mut fastrand::Rng) -> Vec<Op> {
    let (len, ids) = (rng.usize(2..13), rng.u8(3..8));
    let op = |index: usize| {
        let what = if index == 0 {
            "Map"
        } else {
            *rng.choice(&["Map", "Map", "Map", "Map", "Map", "MapReduce", "Scan", "host", "upload"]).unwrap()
        };
        let mut some = |most: usize| (0..rng.usize(..=most)).map(|_| rng.u8(..ids)).collect::<Vec<_>>();
        let (reads, mut random, mut writes) = (some(2), some(1), some(1));
        random.retain(|_| rng.u8(..3) == 0);
        writes.retain(|_| rng.u8(..4) == 0);
        writes.push(rng.u8(..ids));
        let (on_gpu, is_small, prng) =
            (rng.u8(..12) == 0, rng.u8(..12) == 0, (rng.u8(..4) == 0).then_some(1));
        let op =
            Op { what, reads, random, writes, on_gpu, is_small, prng, micros: rng.i64(1..50), name: None };
        if what == "upload" {
            Op { what, random: op.writes[..1].to_vec(), micros: 1, ..Op::default() }
        } else {
            op
        }
    };
    (0..len).map(op).collect()
}

/// The containers that `reader` has from `writer`, by a scan.
fn passed(program: &[Op], writer: usize, reader: usize) -> Vec<u8> {
    let is_kept = |id: &u8| !program[writer + 1..reader].iter().any(|op| op.writes.contains(id));
    program[writer].writes.iter().copied().filter(|&id| program[reader].uses(id)).filter(is_kept).collect()
}

#[test]
fn the_critical_path_and_slack_equal_those_of_every_chain_tried() {
    let mut rng = fastrand::Rng::with_seed(1);
    for program in std::iter::repeat_with(|| random_program(&mut rng)).take(300) {
        let steps: Vec<usize> = (0..program.len()).filter(|&index| program[index].what != "upload").collect();
        let subsets = (1..1_u32 << steps.len()).map(|bits| {
            (0..steps.len()).filter(|nth| bits >> nth & 1 == 1).map(|nth| steps[nth]).collect::<Vec<_>>()
        });
        let chains: Vec<_> = subsets
            .filter(|chain| chain.windows(2).all(|pair| !passed(&program, pair[0], pair[1]).is_empty()))
            .collect();
        let length =
            |chain: &Vec<usize>| chain.iter().map(|&index| program[index].micros * 1_000).sum::<Nanos>();
        let (trace, graph) = trace_of(&program);
        let path = dataflow::critical_path(&trace, &graph, &ALL);
        let found: Vec<usize> = path.steps.iter().map(|step| step.name.parse().unwrap()).collect();
        assert_eq!(
            (path.length_ns, length(&found), path.work_ns),
            (chains.iter().map(length).max().unwrap(), path.length_ns, length(&steps))
        );
        assert!(chains.contains(&found) && path.lines.len() == steps.len());
        for line in &path.lines {
            let through = chains.iter().filter(|chain| chain.contains(&line.name.parse().unwrap()));
            assert_eq!(line.slack_ns, path.length_ns - through.map(length).max().unwrap());
        }
    }
}

fn reason_against(program: &[Op], producer: usize, consumer: usize) -> Option<&'static str> {
    let (from, to, ids) = (&program[producer], &program[consumer], passed(program, producer, consumer));
    let others = (producer + 1..program.len()).filter(|&other| {
        other != consumer && passed(program, producer, other).iter().any(|id| ids.contains(id))
    });
    let is_stuck = |op: &Op| program[producer + 1..consumer].iter().any(|between| between.conflicts(op));
    let reasons = [
        ("multiple-readers", others.clone().any(|other| program[other].is_call())),
        ("host-access", others.count() > 0),
        ("proxy-access", ids.iter().any(|id| to.random.contains(id))),
        ("pattern", from.what != "Map" || to.what == "Scan"),
        ("backend-mismatch", from.on_gpu != to.on_gpu),
        ("size-mismatch", from.is_small != to.is_small),
        ("shared-prng", from.prng.and(to.prng).is_some()),
        ("hazard", is_stuck(from) && is_stuck(to) || from.random.iter().any(|id| to.writes.contains(id))),
    ];
    reasons.into_iter().find(|reason| reason.1).map(|reason| reason.0)
}

#[test]
fn fusion_equals_a_scan_of_every_pair_of_calls() {
    let (mut rng, mut seen) = (fastrand::Rng::with_seed(2), BTreeMap::new());
    for program in std::iter::repeat_with(|| random_program(&mut rng)).take(2_000) {
        let calls: Vec<usize> = (0..program.len()).filter(|&index| program[index].is_call()).collect();
        let (mut blocked, mut chain_of) = (Vec::new(), Vec::from_iter(0..program.len()));
        for (&producer, &consumer) in
            calls.iter().flat_map(|a| calls.iter().filter(move |b| a < *b).map(move |b| (a, b)))
        {
            if !passed(&program, producer, consumer).is_empty() {
                let (reason, [old, new]) = (
                    reason_against(&program, producer, consumer),
                    [consumer, producer].map(|call| chain_of[call]),
                );
                blocked.extend(reason.map(|reason| (producer, consumer, reason)));
                chain_of
                    .iter_mut()
                    .filter(|chain| reason.is_none() && **chain == old)
                    .for_each(|chain| *chain = new);
                *seen.entry(reason).or_insert(0) += 1;
            }
        }
        let chain =
            |id: usize| calls.iter().copied().filter(|&call| chain_of[call] == id).collect::<Vec<_>>();
        let mut chains: Vec<_> = (0..program.len()).map(chain).filter(|chain| chain.len() > 1).collect();

        let (trace, graph) = trace_of(&program);
        let (fusion, number) =
            (dataflow::fusion(&trace, &graph, &ALL), |name: &String| name.parse::<usize>().unwrap());
        let groups = |kind: &str| -> Vec<Vec<usize>> {
            fusion
                .groups
                .iter()
                .filter(|group| group.kind == kind)
                .map(|group| group.calls.iter().map(number).collect())
                .collect()
        };
        let mut found = (
            fusion
                .blocked
                .iter()
                .map(|pair| (number(&pair.producer), number(&pair.consumer), pair.reason))
                .collect::<Vec<_>>(),
            groups("serial"),
        );
        found.0.sort();
        found.1.sort();
        chains.sort();
        assert_eq!(found, (blocked, chains), "{program:#?}");
        for group in groups("parallel") {
            *seen.entry(Some("parallel")).or_insert(0) += 1;
            let shape = |call: usize| (program[call].on_gpu, program[call].is_small);
            assert!(group.iter().all(|&call| shape(call) == shape(group[0])
                && !program[group[0]..call].iter().any(|op| op.conflicts(&program[call]))));
        }
    }
    assert!(seen.len() == 10 && seen.values().all(|&count| count > 20), "{seen:?}");
}

#[test]
fn planted_faults_are_found_with_their_costs_and_lines_and_a_healthy_loop_has_none() {
    let op = |what: &'static str, name: &'static str, random: &[u8], writes: &[u8], micros: Nanos| Op {
        what,
        name: Some(name),
        random: random.to_vec(),
        writes: writes.to_vec(),
        on_gpu: true,
        micros,
        ..Op::default()
    };
    let round = [
        op("upload", "state", &[1], &[], 10),
        op("Map", "step", &[1], &[1], 7),
        op("download", "state", &[1], &[], 20),
        op("host", "fix", &[1], &[1], 3),
        op("Map", "waste", &[], &[2], 25),
        op("host", "fill", &[], &[3], 2),
        op("upload", "spare", &[3], &[], 15),
    ];
    let looped = |round: &[Op]| {
        [
            &[op("host", "start", &[], &[1], 1)][..],
            round,
            round,
            round,
            round,
            &[op("free", "", &[2], &[], 1)],
        ]
        .concat()
    };
    let explain = |program: &[Op], time: std::ops::Range<Nanos>| {
        let (trace, graph) = trace_of(program);
        let (fusion, transfers) =
            (dataflow::fusion(&trace, &graph, &time), dataflow::transfers(&graph, &time));
        assert_eq!(graph.warnings(), [""; 0]);
        let found = dataflow::findings(&trace, &graph, &fusion, &transfers, &time).findings.into_iter();
        found.map(|finding| (finding.kind, finding.cost_ns / 1_000, finding.text)).collect::<Vec<_>>()
    };
    let expected = [
        ("ping-pong", 120, "`state` went to the GPU and back 4 times, 36% of the run; a.cpp:3"),
        (
            "dead-result",
            100,
            "The result of `waste` was thrown away unread 4 times, 30% of the run; a.cpp:25",
        ),
        ("unused-transfer", 45, "`spare` was moved and then not read 3 times, 14% of the run; a.cpp:2"),
    ];
    assert_eq!(
        explain(&looped(&round), ALL),
        expected.map(|(kind, cost, text)| (kind, cost, text.to_owned()))
    );
    assert_eq!(
        explain(&looped(&round), 0..60_000).iter().map(|found| (found.0, found.1)).collect::<Vec<_>>(),
        [("dead-result", 25)]
    );
    assert_eq!(explain(&looped(&round[1..2]), ALL), []);
}

#[test]
fn a_stranger_or_senseless_arguments_are_counted_and_the_rest_is_linked() {
    let call = |ts: u32, args: &str| {
        format!(r#"{{"ph":"X","name":"c{ts}","cat":"skeleton","tid":{ts},"ts":{ts},"dur":5,"args":{args}}}"#)
    };
    let trace = read(
        [
            call(0, r#"{"reads":[9],"writes":[1]}"#),
            call(2, r#"{"reads":[1],"writes":[2]}"#),
            call(9, r#"{"reads":"all"}"#),
        ]
        .concat(),
    );
    let graph = Dataflow::of(&trace, &Progress::default()).unwrap();
    assert!(graph.warnings().len() == 3 && graph.warnings().iter().all(|warning| warning.ends_with(": 1")));
    assert_eq!(dataflow::critical_path(&trace, &graph, &ALL).length_ns, 10_000);
    let first = tracescape_trace::SliceId::new(
        tracescape_trace::TrackId::new(0),
        tracescape_trace::Layer::Depth(0),
        0,
    );
    let [flow] = graph.dependences_of(&trace, first)[..] else { panic!("the first call has one consumer") };
    assert_eq!(trace.name(trace.slice(flow.to.slice).label), "c2");
}
