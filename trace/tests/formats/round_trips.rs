//! An export opens with the same events and the same analyses.

use fastrand::Rng;
use serde_json::{Value, json};
use tracescape_analysis::calls::{call_graph, profile};
use tracescape_analysis::communication::traffic;
use tracescape_analysis::filter::{RoleRule, Scope};
use tracescape_analysis::findings::findings;
use tracescape_analysis::path::critical_path;
use tracescape_analysis::utilisation::utilisation;
use tracescape_core::model::internals::views as embedded;
use tracescape_trace::{Progress, Role, Slice, Trace};

use crate::{dump, golden, has_warning, read, saved};

const FORMATS: [&str; 3] = ["a.tscape", "a.json", "a.parquet"];

/// Line by line, so that a failure shows one.
fn account(trace: Trace) -> Vec<String> {
    let mut lines = Vec::from_iter(dump(&trace).lines().map(str::to_owned));
    lines.extend(trace.flows().map(|flow| format!("{:?} {:?}", flow.from, flow.to)));
    // Flows at the same time have no order.
    lines.sort();
    lines.extend(trace.left_out().map(|entry| format!("{entry:?}")));
    lines.push(format!("cut off: {}", trace.is_cut_off()));
    let (scope, progress) = (&Scope::whole(trace.into()), &Progress::default());
    let analyses = [
        json!(utilisation(scope, 10, progress).unwrap()),
        json!(profile(scope, progress).unwrap()),
        json!(call_graph(scope, progress).unwrap()),
        json!(traffic(scope, progress).unwrap()),
        json!(critical_path(scope, progress).unwrap()),
        json!(findings(scope, Vec::new(), progress).unwrap()),
    ];
    lines.into_iter().chain(analyses.iter().map(Value::to_string)).collect()
}

fn assert_comes_back(trace: Trace, what: &str) {
    let copies = FORMATS.map(|name| (name, read(saved(&trace, name))));
    let expected = account(trace);
    for (name, copy) in copies {
        let got = account(copy);
        got.iter().zip(&expected).for_each(|(got, expected)| assert_eq!(got, expected, "{what} as {name}"));
        assert_eq!(got.len(), expected.len(), "{what} as {name}");
    }
}

/// On so coarse a clock that many events share their times.
fn run(rng: &mut Rng) -> String {
    const NAMES: [(&str, &str); 7] = [
        ("solve", ""),
        ("spin", "app"),
        ("step", "user_annotation"),
        ("MPI_Send", "mpi"),
        ("MPI_Recv", "mpi"),
        ("MPI_Allreduce", "mpi"),
        ("mm", "kernel"),
    ];
    let name =
        |pid| json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": format!("rank {pid}")}});
    let (mut events, mut last) = (Vec::from_iter((0..3).map(name)), (0, 0, 0));
    for id in 0..rng.usize(1..80) {
        let (pid, tid, ts, dur) = (rng.u8(..3), rng.u8(..2), rng.i64(0..40), rng.i64(0..12));
        let (name, cat) = NAMES[rng.usize(..NAMES.len())];
        let event = |ph: &str, ts: i64| json!({"ph": ph, "name": name, "cat": cat, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "id": id % 3, "args": {"n": id}});
        match rng.u8(..12) {
            0 => events.push(event("B", ts)),
            1 => events.extend([event("B", ts), event("E", ts + dur)]),
            2 => events.extend([event("b", ts), event("e", ts + dur)]),
            3 => events.push(event(["i", "n", "C", "O"][rng.usize(..4)], ts)),
            _ => events.push(event("X", ts)),
        }
        let here = (pid, tid, ts + dur * rng.i64(0..2));
        let args = json!({"bytes": rng.u16(..), "tag": rng.u8(..3)});
        for (ph, (pid, tid, ts)) in [("s", last), ("f", here)].into_iter().take(2 * rng.usize(..2)) {
            let bp = ["e", ""][rng.usize(..2)];
            events.push(json!({"ph": ph, "bp": bp, "name": "message", "cat": "message", "id": id, "pid": pid, "tid": tid, "ts": ts, "args": args}));
        }
        last = here;
    }
    events.push(json!({"ph": "X", "name": "last", "pid": 0, "tid": 0, "ts": 50, "dur": 1}));
    format!(r#"{{"traceEvents":{}{}"#, json!(events), ["}", ""][rng.usize(..2)])
}

#[test]
fn any_run_comes_back_from_each_format() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mut trace = read(run(rng));
        RoleRule::apply(&["wait:spin".parse().unwrap()][..rng.usize(..2)], &mut trace);
        assert_comes_back(trace, &format!("seed {seed}"));
    }
}

#[test]
fn the_sample_of_each_producer_comes_back_from_each_format() {
    let otf2 = golden("otf2").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let others = ["sampler.json", "sampler.paje", "skepu.json", "projections", "version-1-cut.tscape"];
    for path in otf2.filter(|path| path.is_dir()).chain(others.map(golden)) {
        let trace = tracescape_trace::open(&[&path], &Progress::default()).unwrap();
        assert_comes_back(trace, &path.display().to_string());
    }
}

#[test]
fn sources_views_and_warnings_come_back() {
    let annex = json!({"notes": ["The file is cut off at byte 9"], "sources": {"a.rs": "fn a() {}"}, "views": ["Views()"]});
    let trace = read(
        json!({"traceEvents": [{"ph": "X", "name": "a", "ts": 0, "dur": 1}], "tracescape": annex})
            .to_string(),
    );
    for name in FORMATS {
        let copy = read(saved(&trace, name));
        assert_eq!(
            (copy.source("a.rs"), Vec::from_iter(embedded(&copy))),
            (Some("fn a() {}"), vec!["Views()"])
        );
        assert!(copy.is_cut_off() && has_warning(&copy, "at byte 9"), "{name}");
    }
}

#[test]
fn the_first_parquet_table_opens_whole_and_gets_its_roles() {
    let open = |name| read(std::fs::read(golden(name)).unwrap());
    let (stored, source) = (open("version-1.parquet"), open("version-1-table.json"));
    assert_eq!((dump(&stored), stored.warnings()), (dump(&source), &[][..]));
    let role = |name| stored.role(stored.labels().find(|&label| stored.name(label) == name).unwrap());
    assert_eq!(["solve", "MPI_Recv", "step"].map(role), [Role::Work, Role::Communication, Role::Annotation]);
}

#[test]
fn a_column_named_role_is_an_argument_where_it_names_none() {
    let trace = read("name,start_ns,duration_ns,role\nspin,0,5,wait\nserve,5,5,leader\n");
    let told = |slice: Slice| (trace.role(slice.label), trace.arguments(&slice).len());
    assert_eq!(
        Vec::from_iter(trace.tracks()[0].rows()[0].iter().map(told)),
        [(Role::Wait, 0), (Role::Work, 1)]
    );
}
