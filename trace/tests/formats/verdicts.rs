//! What fails a second run.

use serde_json::{Value, json};
use tracescape_analysis::calls::{Run, compare, failures};
use tracescape_analysis::filter::{Query, Scope};
use tracescape_trace::Progress;

use crate::{read, saved};

/// One after another. A call without a length never ends.
fn events(calls: &[(&str, Option<i64>)]) -> String {
    let mut now = 0;
    let event = |&(name, length): &(&str, Option<i64>)| {
        now += length.unwrap_or(0);
        json!({"ph": "X", "name": name, "ts": now - length.unwrap_or(0), "dur": length.unwrap_or(-1)})
    };
    Value::from_iter(calls.iter().map(event)).to_string()
}

fn run(file: impl AsRef<[u8]>) -> Run {
    Run::of(&Scope::whole(read(file).into()), &Progress::default()).unwrap()
}

fn verdict(a: &Run, b: &Run, percent: f64, floor: Option<u128>) -> String {
    failures([a, b], &compare(&a.profile, &b.profile), percent, floor).join(". ")
}

const STEP: (&str, Option<i64>) = ("step", Some(1_000));

#[test]
fn growth_fails_above_the_percentage_and_the_floor() {
    let a = run(events(&[STEP, ("grows", Some(100)), ("tiny", Some(1))]));
    let b = run(events(&[("step", Some(1_050)), ("grows", Some(200)), ("new", Some(40)), ("tiny", Some(5))]));
    assert!(verdict(&a, &b, 5.0, None).ends_with(": grows (+100%), new (new)"));
    assert!(verdict(&a, &b, 100.0, Some(0)).ends_with(": new (new), tiny (+400%)"));
}

#[test]
fn a_run_that_hung_was_cut_off_or_stopped_early_fails_and_a_faster_one_passes() {
    let whole = events(&[STEP, STEP, STEP, STEP, ("report", Some(100))]);
    let of = |b: Run| verdict(&run(&whole), &b, 10.0, None);
    assert!(of(run(events(&[STEP, STEP, STEP, ("step", None)]))).contains("never ended: step"));
    assert!(of(run(events(&[STEP]))).contains("step (1 of 4 calls)"));
    assert!(of(run(r#"[{"ph":"i","ts":0}]"#)).contains("lacks 100%"));
    let cut = &whole[..whole.len() - 9];
    assert!(of(run(cut)).contains("cut off"));
    for name in ["a.tscape", "a.json", "a.parquet"] {
        assert!(of(run(saved(&read(cut), name))).contains("cut off"), "{name}");
    }
    for faster in [&[("step", Some(10)); 4][..], &[("step", Some(3_500))]] {
        assert_eq!(of(run(events(faster))), "");
    }
    let stopped = events(&[STEP, ("poll", None)]);
    assert_eq!(verdict(&run(&stopped), &run(&stopped), 10.0, None), "");
}

/// Each call with its thread, its start and its length. One of -1 never ends.
fn threads(calls: &[(u8, &str, i64, i64)]) -> String {
    let event = |&(pid, name, ts, dur): &(u8, &str, i64, i64)| {
        let (cat, name) = name.split_once('|').unwrap_or(("", name));
        json!({"ph": "X", "pid": pid, "cat": cat, "name": name, "ts": ts, "dur": dur})
    };
    Value::from_iter(calls.iter().map(event)).to_string()
}

fn judged(a: &[(u8, &str, i64, i64)], b: &[(u8, &str, i64, i64)]) -> String {
    verdict(&run(threads(a)), &run(threads(b)), 10.0, None)
}

#[test]
fn a_hang_is_hidden_neither_by_calls_that_are_always_open_nor_by_a_filter() {
    let (main, solve) = ((0, "main", 0, -1), (0, "solve", 0, 1_000));
    let deadlock = [main, solve, (0, "MPI_Recv", 1_000, -1)];
    assert!(judged(&[main, solve, (0, "MPI_Recv", 1_000, 10)], &deadlock).contains("never ended: MPI_Recv"));
    assert_eq!(
        judged(&[main, solve, (1, "task", 0, 9)], &[main, solve, (1, "task", 0, 9), (1, "task", 995, -1)]),
        ""
    );
    let of_solve = |calls| {
        let scope = Scope::whole(read(threads(calls)).into()).matching(&Query::parse("solve").unwrap());
        Run::of(&scope, &Progress::default()).unwrap()
    };
    assert!(verdict(&of_solve(&[solve]), &of_solve(&deadlock[1..]), 10.0, None).contains("never ended"));
}

#[test]
fn work_is_what_makes_a_device_busy() {
    let (solve, idle) = ((0, "solve", 0, 100), (1, "pthread_cond_wait", 0, 100_000));
    assert!(judged(&[solve, idle], &[idle]).contains("lacks 100%"));
    assert!(judged(&[solve, idle], &[(0, "solve", 0, 300), idle]).contains("solve (+200%)"));
    assert_eq!(judged(&[solve, (0, "cudaDeviceSynchronize", 100, 900)], &[solve]), "");
    let (host, kernel) = ((0, "host", 0, 1_000), (1, "kernel|gemm", 0, 150));
    assert!(judged(&[host, kernel], &[host]).contains("100% of the GPU work"));
    assert!(judged(&[solve, (0, "write", 100, 60)], &[solve]).contains("write (0 of 1 call)"));
    let ranks = |until: i64| [(0, "MPI_Init", 0, 1), (0, "MPI_Barrier", until, 5)];
    assert!(judged(&ranks(100), &ranks(1_000)).contains("computation between MPI calls (+909%)"));
    assert_eq!(judged(&ranks(1_000), &ranks(100)), "");
}

#[test]
fn growth_is_hidden_neither_among_many_names_nor_by_a_sibling() {
    let names = Vec::from_iter((0..300).map(|nth| format!("f{nth}")));
    let each = |length| run(events(&Vec::from_iter(names.iter().map(|name| (&**name, Some(length))))));
    assert!(verdict(&each(10), &each(30), 10.0, None).contains("All work together"));
    let batches = |small| [(0, "gemm batch=64", 0, 1_000), (0, "gemm batch=1", 1_000, small)];
    assert!(judged(&batches(10), &batches(50)).contains("gemm batch=1 (+400%)"));
    for [a, b] in [["timestep 900", "timestep 1,000"], ["Object@1b6d3586", "Object@4554617c"]] {
        assert_eq!(judged(&[(0, a, 0, 9)], &[(0, b, 0, 9)]), "");
    }
}

#[test]
fn names_that_differ_in_an_address_or_a_step_number_are_one() {
    let named = |names: [&'static str; 5]| events(&names.map(|name| (name, Some(100))));
    let a = named(["<to at 0x7f0000001000>", "ProfilerStep#4", "ProfilerStep#5", "train_step 1", "layer 1"]);
    let b =
        named(["<to at 0x7f00000aa000>", "ProfilerStep#14", "ProfilerStep#15", "train_step 2", "layer 2"]);
    let comparison = compare(&run(&a).profile, &run(&b).profile);
    let rows = comparison.names.iter().map(|row| format!("{} {} {}", row.name, row.a_count, row.b_count));
    let expected =
        ["layer 1 1 0", "layer 2 0 1", "<to at 0x…> 1 1", "ProfilerStep#N 2 2", "train_step N 1 1"];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
    for row in &comparison.names {
        let found = Scope::whole(read(&b).into()).matching(&Query::parse(&row.query()).unwrap());
        assert_eq!(
            Run::of(&found, &Progress::default()).unwrap().profile.work_ns,
            row.b_ns,
            "{}",
            row.query()
        );
    }
}
