//! Begins and ends, on threads and by id.

use std::collections::BTreeMap;
use std::sync::Arc;

use tracescape_analysis::calls;
use tracescape_analysis::filter::Scope;
use tracescape_analysis::utilisation::utilisation;
use tracescape_trace::{Layer, Progress, Trace};

use crate::{dump, has_warning, paths, read, rows, saved};

/// Each mark is its phase, name and time, and perhaps further members: `Bmain@0`, `e@9,"pid":2`.
fn trace_of(marks: &str) -> Trace {
    let event = |mark: &str| {
        let (name, rest) = mark[1..].split_once('@').unwrap();
        let name = if name.is_empty() { String::new() } else { format!(r#""name":"{name}","#) };
        format!(r#"{{"ph":"{}",{name}"pid":1,"tid":1,"id":1,"ts":{rest}}}"#, &mark[..1])
    };
    read(Vec::from_iter(marks.split_whitespace().map(event)).join("\n"))
}

/// All slices, by name and start.
fn slices(trace: &Trace) -> String {
    let all = trace.tracks().iter().flat_map(|track| track.rows()).flat_map(|row| row.iter());
    let micros = |time: i64| (trace.start_ns() + time) / 1000;
    let mut all = Vec::from_iter(all.map(|slice| {
        let end = if slice.unfinished { String::new() } else { micros(slice.end).to_string() };
        (trace.name(slice.label), micros(slice.start), end)
    }));
    all.sort();
    Vec::from_iter(all.iter().map(|(name, start, end)| format!("{name}{start}-{end}"))).join(" ")
}

/// The number of calls from each caller to each callee.
fn edges(trace: Trace) -> BTreeMap<(String, String), u64> {
    let graph = calls::call_graph(&Scope::whole(Arc::new(trace)), &Progress::default()).unwrap();
    graph.edges.into_iter().map(|edge| ((edge.caller, edge.callee), edge.calls.count)).collect()
}

#[test]
fn an_end_closes_the_begin_that_it_names() {
    for (marks, expected, warning) in [
        ("Ba@0 Ea@5 Bb@3 Eb@7", "a0-5 b3-7", ""),
        ("Ba@0 Ba@1 Bb@2 Ea@3 Ea@4 Eb@5", "a0-4 a1-3 b2-5", ""),
        ("Ba@0 Bb@5 Ea@5 Eb@9", "a0-5 b5-9", ""),
        ("E@9 E@10 Ba@0 Bb@0", "a0-10 b0-9", ""),
        ("Ba@0 Bb@1 Ea@2 E@3", "a0-2 b1-3", ""),
        ("Ba@0 Ea@2 Ea@2 Ba@2", "a0-2 a2-2", ""),
        ("Ba@0 Ez@2 Bz@2 Ez@4 Bz@4 Bz@6 Ez@7 Ea@9", "a0-9 z2-2 z4-4 z6-7", ""),
        ("Ez@2 Bz@2 Ez@4 Bz@4 Ez@6", "z2-4 z4-6", "close nothing were skipped: 1, at timestamp 2.000"),
        ("Ba@0 Bb@1 Ex@2 Eb@8 Ea@9", "a0-9 b1-8", "close nothing were skipped: 1, at timestamp 2.000"),
        ("Ba@0 Bb@1 Ex@2 Eb@3", "a0- b1-3", "close nothing"),
        ("Ba@0 Bb@1 Ex@2 E@3 E@4", "a0-4 b1-3", "close nothing"),
        ("Ba@0 Bb@1 Ex@2 Ey@3 Bc@4 Ez@5", "a0-3 b1-2 c4-5", "of another name: 3,"),
        (
            "Ba@0 Bb@1 Bc@2 Ex@3 Ey@4 Eb@5 Ez@6",
            "a0-6 b1-5 c2-3",
            "close nothing were skipped: 1, at timestamp 4.",
        ),
        ("Ba@0 Bb@1 Bc@2 Eb@3 Ea@9", "a0-9 b1-3 c2-", "whose end is lost"),
        ("Ba@0 Bb@5 Ea@5", "a0-5 b5-", ""),
    ] {
        let trace = trace_of(marks);
        assert_eq!(slices(&trace), expected, "{marks}");
        let is_as_warned =
            if warning.is_empty() { trace.warnings().is_empty() } else { has_warning(&trace, warning) };
        assert!(is_as_warned, "{marks}: {:?}", trace.warnings());
    }
}

#[test]
fn pairing_equals_a_plain_search() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1_500 {
        let mut mark = |_| (rng.u8(..5) < 3, *rng.choice(&["a", "b", "c", "d", ""]).unwrap());
        let marks: Vec<(bool, &str)> = [(true, "a")].into_iter().chain((0..24).map(&mut mark)).collect();
        let (mut ends, mut strays) = (vec![None; marks.len()], Vec::new());
        for (at, &(_, name)) in marks.iter().enumerate().filter(|(_, mark)| !mark.0) {
            let fits = |&begin: &usize| {
                marks[begin].0 && ends[begin].is_none() && ["", marks[begin].1].contains(&name)
            };
            match (0..at).rfind(fits) {
                Some(begin) => ends[begin] = Some(at),
                None => strays.push(at),
            }
        }
        for at in strays {
            let innermost = (0..at).rfind(|&begin| marks[begin].0 && ends[begin].is_none_or(|end| end > at));
            if let Some(begin) = innermost {
                ends[begin].get_or_insert(at);
            }
        }
        let mut expected =
            Vec::from_iter((0..marks.len()).filter(|&at| marks[at].0).map(|at| (marks[at].1, at, ends[at])));
        expected.sort();
        let expected = expected.iter().map(|(name, start, end)| {
            format!("{name}{start}-{}", end.map(|end| end.to_string()).unwrap_or_default())
        });

        let mut text = Vec::from_iter(
            (0..)
                .zip(&marks)
                .map(|(at, &(begins, name))| format!("{}{name}@{at}", if begins { 'B' } else { 'E' })),
        );
        rng.shuffle(&mut text);
        assert_eq!(slices(&trace_of(&text.join(" "))), Vec::from_iter(expected).join(" "), "{marks:?}");
    }
}

#[test]
fn a_slice_whose_end_is_lost_calls_nothing_that_follows() {
    let trace = trace_of("Bf@0 Blost@1 Ef@5 Bf@6 Bw@7 Bx@8 Ex@9 Ew@10 Ef@11");
    assert_eq!(paths(&trace), ["process 1 / thread 1", "process 1 / thread 1 (lost ends)"]);
    assert_eq!(rows(&trace, 1), ["lost 1..11?"]);
    assert_eq!(dump(&read(saved(&trace, "a.json"))), dump(&trace));
    let called = Vec::from_iter(edges(trace).into_keys().map(|(caller, callee)| caller + &callee));
    assert_eq!(called, ["fw", "wx"]);
}

#[test]
fn strays_under_a_deep_stack_need_no_search() {
    let marks = (0..60_000).map(|at| format!("{}@{at}", if at < 10_000 { "Bdeep" } else { "Estray" }));
    let trace = trace_of(&Vec::from_iter(marks).join(" "));
    assert!(has_warning(&trace, "another name: 10000,") && has_warning(&trace, "skipped: 40000,"));
}

#[test]
fn chromium_may_begin_to_record_within_a_slice() {
    let trace = trace_of(r#"Mnum_cpus@0,"cat":"__metadata" Ea@1 Bb@2 Fs@3 Eb@4 Ec@5"#);
    assert_eq!(Vec::from_iter(trace.left_out()), [("ends of slices that began before the recording", 3)]);
    assert!(trace.warnings().is_empty());
    assert!(has_warning(&trace_of(r#"Mnum_cpus@0,"cat":"__metadata" Bb@2 Ea@3 Eb@4"#), "close nothing"));
}

#[test]
fn an_id_matches_in_its_process_first_and_as_far_as_it_reaches() {
    for (marks, expected) in [
        ("ba@0 e@4", "a0-4"),
        (r#"ba@0,"id":"0x2A" ea@4,"id":42"#, "a0-4"),
        (r#"ba@0 ea@4,"pid":2"#, "a0-4"),
        (r#"ba@0 ba@1,"pid":2 ea@4 ea@6,"pid":2"#, "a0-4 a1-6"),
        (r#"ba@0 ba@1,"pid":2 ea@4,"pid":3 ea@6,"pid":2"#, "a0-4 a1-6"),
        (r#"ba@0 ea@1,"pid":2 ba@2 ea@3,"pid":2 ba@4 ea@5"#, "a0-1 a2-3 a4-5"),
        (r#"ba@0,"id2":{"local":7} ea@4,"pid":2,"id2":{"local":7}"#, "a0-"),
        (
            r#"ba@0,"id2":{"global":7} ba@1,"pid":2,"id2":{"global":7} ea@4,"id2":{"global":"0x7"}"#,
            "a0- a1-4",
        ),
        (r#"ba@0 ea@4,"cat":"other" ea@5,"scope":"other" eb@6"#, "a0-"),
        ("Sa@0 Sb@1 Fa@2 Fb@3", "a0-2 b1-3"),
    ] {
        assert_eq!(slices(&trace_of(marks)), expected, "{marks}");
    }
}

#[test]
fn async_steps_are_instants() {
    let trace = trace_of(r#"Sa@0 Ta@1,"args":{"step":"read"} pa@2 Fa@3"#);
    let steps = trace.tracks()[0].row(Layer::Instants);
    assert_eq!((paths(&trace), steps.len()), (vec!["process 1 / async".to_owned()], 2));
    assert_eq!(trace.arguments(&steps.get(0)), [("step".to_owned(), "read".to_owned())]);
}

#[test]
fn async_slices_are_called_by_those_of_their_id_alone() {
    for seed in 0..40 {
        let (mut rng, mut marks, mut expected) =
            (fastrand::Rng::with_seed(seed), Vec::new(), BTreeMap::new());
        let mut roots = Vec::new();
        for id in 0..30 {
            let (start, mut open) = (rng.u32(..300), Vec::<String>::new());
            let (mut time, mut begun) = (start, 0);
            while time == start || !open.is_empty() {
                if open.is_empty() || begun < 6 && rng.bool() {
                    let name = format!("n{}", rng.u8(..9));
                    if let Some(caller) = open.last() {
                        *expected.entry((caller.clone(), name.clone())).or_default() += 1;
                    }
                    marks.push(format!(r#"b{name}@{time},"id":{id}"#));
                    open.push(name);
                    begun += 1;
                } else {
                    marks.push(format!(r#"e{}@{time},"id":{id}"#, open.pop().unwrap()));
                }
                roots.extend((open.is_empty() && begun > 1).then_some(start..time));
                time += rng.u32(1..12);
            }
        }
        rng.shuffle(&mut marks);
        let trace = trace_of(&marks.join(" "));
        let most_at_once =
            (0..500).map(|time| roots.iter().filter(|root| root.contains(&time)).count()).max();
        assert_eq!(Some(trace.tracks().len() - 1), most_at_once, "seed {seed}");
        for copy in ["a.json", "a.tscape", "a.parquet"].map(|name| read(saved(&trace, name))) {
            assert_eq!(dump(&copy), dump(&trace));
            assert_eq!(edges(copy), expected, "seed {seed}");
        }
        assert_eq!((trace.warnings().len(), edges(trace)), (0, expected), "seed {seed}");
    }
}

#[test]
fn nested_async_slices_are_no_threads_work() {
    let trace = trace_of("Ba@0 Ea@1 brun@0 bhash@1 e@8 e@9");
    for copy in
        ["a.json", "a.tscape", "a.parquet"].map(|name| read(saved(&trace, name))).into_iter().chain([trace])
    {
        let usage = utilisation(&Scope::whole(Arc::new(copy)), 1, &Progress::default()).unwrap();
        assert_eq!(Vec::from_iter(usage.workers.iter().map(|device| device.busy_ns)), [1_000]);
    }
}
