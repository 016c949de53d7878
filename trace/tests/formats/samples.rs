//! Sampled stacks: each format, and the counts against brute force.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::sync::Arc;

use tracescape_analysis::calls::{self, Run, Unit};
use tracescape_analysis::filter::{Query, Scope};
use tracescape_trace::analysis::summarise;
use tracescape_trace::{Progress, Trace};

use crate::{golden, has_warning, open, paths, read, rows, saved, try_read};

/// By name: its samples, and its own.
fn counts(scope: &Scope) -> BTreeMap<String, [u128; 2]> {
    let names = calls::profile(scope, &Progress::default()).unwrap().names.into_iter();
    names
        .filter(|row| row.calls.samples > 0)
        .map(|row| (row.name, [row.calls.samples, row.calls.self_samples]))
        .collect()
}

fn whole(trace: Trace) -> Scope {
    Scope::whole(Arc::new(trace))
}

#[test]
fn each_format_gives_the_same_samples_and_no_time() {
    let expected = [("main", [4, 0]), ("solve", [3, 1]), ("step", [2, 2]), ("write", [1, 1])];
    for file in fs::read_dir(golden("samples")).unwrap().map(|file| file.unwrap().path()) {
        let (trace, name) = (open(&file), file.display());
        let summary = summarise(&trace);
        let figures =
            (summary.samples, summary.slices, summary.instants, summary.total_duration_ns, summary.top.len());
        assert_eq!((figures, trace.warnings()), ((4, 0, 0, 0, 0), &[][..]), "{name}");
        if trace.has_timeline() {
            assert!(trace.start_ns() == 10_000_000_000 && paths(&trace)[0].ends_with(" (sampled)"), "{name}");
            assert_eq!(rows(&trace, 0)[2], "step 0..2000", "{name}");
            assert!(rows(&trace, 0)[1].starts_with("solve 0..3000, write 3000.."), "{name}");
        }
        assert_eq!(trace.has_timeline(), !["folded", "pprof"].contains(&trace.format()), "{name}");
        let scope = whole(trace);
        assert_eq!(counts(&scope), expected.map(|(name, own)| (name.to_owned(), own)).into(), "{name}");
        assert_eq!(calls::profile(&scope, &Progress::default()).unwrap().work_ns, 0, "{name}");
    }
}

/// Each with its time in microseconds.
fn perf_script(samples: &[(i64, Vec<&str>)]) -> String {
    let mut text = String::new();
    for (time, stack) in samples {
        writeln!(text, "cc1 {} 0.{time:06}: 10000 cpu-clock:", time % 2).unwrap();
        stack.iter().rev().for_each(|name| writeln!(text, "\tff {name} (lib)").unwrap());
    }
    text
}

#[test]
fn counts_by_name_and_by_path_are_those_of_brute_force() {
    for seed in 0..30 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut sample = |_| {
            (
                rng.i64(..400).rem_euclid(400),
                Vec::from_iter((0..rng.usize(1..5)).map(|_| ["a", "b", "c"][rng.usize(..3)])),
            )
        };
        let mut samples = Vec::from_iter((0..200).map(&mut sample));
        samples[0].0 = 0;
        let (timed, folded) = (
            read(perf_script(&samples)),
            String::from_iter(samples.iter().map(|own| own.1.join(";") + " 1\n")),
        );
        let others = ["a.tscape", "a.json", "a.parquet"].map(|name| read(saved(&timed, name)));
        for trace in [timed, read(folded)].into_iter().chain(others) {
            let time = if trace.has_timeline() { rng.i64(0..200)..rng.i64(200..401) } else { 0..400 };
            let refused = ["", "b"][rng.usize(..2)];
            let query = Query::parse(if refused.is_empty() { "" } else { "-name=b" }).unwrap();
            let scope = whole(trace).within(time.start * 1000..time.end * 1000).matching(&query);
            let (mut names, mut by_path) =
                (BTreeMap::<String, [u128; 2]>::new(), BTreeMap::<String, u128>::new());
            for (_, stack) in samples.iter().filter(|own| time.contains(&own.0)) {
                let kept = Vec::from_iter(stack.iter().copied().filter(|&name| name != refused));
                BTreeSet::from_iter(&kept)
                    .into_iter()
                    .for_each(|name| names.entry(name.to_string()).or_default()[0] += 1);
                stack
                    .last()
                    .filter(|&&name| name != refused)
                    .into_iter()
                    .for_each(|name| names.get_mut(*name).unwrap()[1] += 1);
                (1..=kept.len()).for_each(|len| *by_path.entry(kept[..len].concat()).or_default() += 1);
            }
            assert_eq!(counts(&scope), names, "seed {seed}, {}", scope.trace.format());
            let graph = calls::call_graph(&scope, &Progress::default()).unwrap();
            let nodes = graph
                .nodes
                .iter()
                .map(|node| (node.name.clone(), [node.calls.samples, node.calls.self_samples]));
            assert_eq!((BTreeMap::from_iter(nodes), graph.work_ns), (names, 0), "seed {seed}");
            let (tree, mut paths) =
                (calls::call_tree(&scope, &Progress::default()).unwrap(), Vec::<(String, u128)>::new());
            for node in &tree.nodes {
                paths.push((
                    node.parent.map_or("", |at| &paths[at].0).to_owned() + scope.trace.name(node.name),
                    node.calls.samples,
                ));
            }
            assert_eq!(BTreeMap::from_iter(paths), by_path, "seed {seed}");
        }
    }
}

#[test]
fn beside_measured_calls_samples_add_no_time() {
    let text = fs::read_to_string(golden("samples/stack-frames.json")).unwrap();
    let call = r#"[{"ph":"X","name":"solve","pid":1,"tid":42,"ts":10000000,"dur":7}]"#;
    let scope = whole(read(text.replacen("[]", call, 1)));
    assert_eq!(paths(&scope.trace), ["process 1 / thread 42", "process 1 / thread 42 (sampled)"]);
    let (progress, summary) = (Progress::default(), summarise(&scope.trace));
    let profile = calls::profile(&scope, &progress).unwrap();
    assert_eq!(
        (summary.slices, summary.total_duration_ns, profile.work_ns, profile.samples),
        (1, 7000, 7000, 4)
    );
    assert_eq!((profile.names[0].calls.total_ns, profile.names[0].calls.samples), (7000, 3));
    let sampled = scope.clone().matching(&Query::parse("role=sample").unwrap());
    assert_eq!(
        [&scope, &sampled].map(|scope| calls::call_tree(scope, &progress).unwrap().unit),
        [Unit::Time, Unit::Samples]
    );
    assert_eq!(calls::profile(&sampled, &progress).unwrap().work_ns, 0);
}

#[test]
fn a_thread_that_is_not_sampled_for_a_while_is_drawn_idle() {
    let trace = read(perf_script(&[(0, vec!["a"]), (10, vec!["a"]), (100, vec!["a"])]));
    assert_eq!(rows(&trace, 0), ["a 0..20, a 100..110"]);
}

#[test]
fn a_run_fails_only_if_its_samples_grew_by_more_than_chance() {
    let failures = |a: &str, b: &str| {
        let [a, b] = [a, b].map(|text| Run::of(&whole(read(text)), &Progress::default()).unwrap());
        calls::failures([&a, &b], &calls::compare(&a.profile, &b.profile), 10.0, None)
    };
    assert_eq!(failures("m;a 10\nm;b 100\n", "m;a 15\nm;b 100\n"), [""; 0]);
    assert!(failures("m;a 1000\nm;b 9000\n", "m;a 1500\nm;b 8500\n")[0].ends_with("a (1000 → 1500)"));
}

#[test]
fn perf_script_is_read_with_any_of_its_usual_fields() {
    let heads = [
        "dd 7 1.5: cycles:",
        "dd 7 cpu-clock:",
        "Web 2 7/7 [001] 1.5: 3 cycles:ppp:",
        "dd\t-1/7\t1.5:",
        "dd 7 [000] 1.5: sched:sched_switch: prev=dd",
    ];
    let mut texts = Vec::from(
        heads.map(|head| format!("{head}\n\t 5d0 f(int)+0x10 (/bin/a)\n\nffff0 [unknown] (/lib/b.so)\n")),
    );
    texts.push("      dd  7 1.5:  1 cycles:   4005d0 f(int)+0x10 (/bin/a)\n".to_owned());
    for text in texts {
        assert_eq!(counts(&whole(read(&text)))["f(int)"], [1, 1], "{text}");
    }
    assert_eq!(
        summarise(&read("a 1 1.0: cpu_core/cycles/P:\n\tff f (x)\na 1 1.1: cycles:u:\n\tff g (x)\n")).samples,
        2
    );
    let mixed = read("a 1 1.0: cycles:\n\tff f (x)\na 1 1.1: faults:\n\tff g (x)\n");
    assert!(has_warning(&mixed, "another event") && summarise(&mixed).samples == 1);
}

#[test]
fn a_folded_frame_may_have_no_name() {
    assert_eq!(counts(&whole(read("a;b 1\na;b 1\na;  3\n")))["[unknown]"], [3, 3]);
}

#[test]
fn measured_events_of_speedscope_are_slices_if_their_unit_is_a_time() {
    let text = r#"{"shared":{"frames":[{"name":"a"},{"name":"b"}]},"profiles":[{"type":"evented","unit":"microseconds","events":[
        {"type":"O","frame":0,"at":0},{"type":"O","frame":1,"at":1},{"type":"C","frame":1,"at":2},{"type":"C","frame":0,"at":5}]}]}"#;
    assert_eq!(rows(&read(text), 0), ["a 0..5", "b 1..2"]);
    assert_eq!(
        counts(&whole(read(text.replace("microseconds", "none")))),
        [("a".into(), [5, 4]), ("b".into(), [1, 1])].into()
    );
}

#[test]
fn a_small_file_cannot_ask_for_endless_frames() {
    let node = |id: usize| format!(r#"{{"id":{id},"parent":{},"callFrame":{{"functionName":"f"}}}}"#, id - 1);
    let (nodes, samples) = (Vec::from_iter((1..=5_000).map(node)).join(","), "1,5000,".repeat(20_000));
    let text =
        format!(r#"{{"nodes":[{nodes}],"samples":[{samples}1],"timeDeltas":[{}1]}}"#, "1,".repeat(40_000));
    assert!(
        try_read(crate::chrome::gzip(text.as_bytes()))
            .unwrap_err()
            .to_string()
            .contains("frames in the stacks")
    );
}
