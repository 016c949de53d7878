use tracescape_analysis::dataflow::Finding;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::findings::findings;
use tracescape_trace::Progress;

use super::{Script, tangle};

fn of(scope: &Scope) -> Vec<Finding> {
    findings(scope, Vec::new(), &Progress::default()).unwrap().findings
}

/// The only finding must be of that kind, cost that many microseconds, and say those things.
#[track_caller]
fn expect(script: &Script, kind: &str, cost: i64, words: &[&str]) {
    let found = of(&script.scope());
    assert!(found.len() == 1 && found[0].kind == kind, "{found:#?}");
    assert!((found[0].cost_ns - cost * 1000).abs() <= cost * 10, "{found:#?}");
    assert!(words.iter().all(|word| found[0].text.contains(word)), "{found:#?}");
}

/// Four threads, and twenty rounds that each end at a barrier. `work` gives a thread's time in a round.
fn rounds(script: &mut Script, mut now: i64, mut work: impl FnMut(i64, i64) -> i64) -> &mut Script {
    for round in 0..20 {
        let times = [0, 1, 2, 3].map(|thread| work(round, thread));
        let end = now + times.into_iter().max().unwrap();
        for (thread, time) in times.into_iter().enumerate() {
            let place = format!("p/worker {thread}");
            script.slice(&place, "round", now..end + 1).slice(&place, "solve", now..now + time);
            script.slice(&place, "pthread_barrier_wait", now + time..end + 1);
        }
        now = end + 2;
    }
    script
}

/// Each step loads, decodes, and then launches a kernel and waits for it.
fn training(load: i64, decode: i64) -> Script {
    let mut script = Script::default();
    for start in (0..11).map(|step| step * (load + decode + 1010)) {
        let at = start + load + decode;
        script.slice("cpu/main", "load", start..start + load).slice("cpu/main", "decode", start + load..at);
        script.launch(at, "GPU 0/7", "gemm", at + 10..at + 1010);
        script.slice("cpu/main", "cudaDeviceSynchronize", at + 5..at + 1010);
    }
    script
}

#[test]
fn healthy_runs_have_no_findings() {
    let mut rng = fastrand::Rng::with_seed(1);
    for script in [&training(20, 10), rounds(&mut Script::default(), 0, |_, _| rng.i64(950..1050))] {
        assert!(of(&script.scope()).is_empty(), "{:#?}", of(&script.scope()));
    }
}

#[test]
fn a_starved_gpu_names_what_the_host_did_meanwhile() {
    let script = training(1500, 490);
    expect(&script, "gpu-starved", 20_000, &["`GPU 0`", "10 gaps", "`load` (75%)", "`decode`"]);
    let found = of(&script.scope());
    assert_eq!(
        found[0].shares.iter().map(|share| share.time_ns).collect::<Vec<_>>(),
        [15_000_000, 4_900_000]
    );
    let filtered = |query| of(&script.scope().matching(&Query::parse(query).unwrap())).len();
    assert_eq!([filtered("decode"), filtered("unrelated")], [1, 0]);
}

#[test]
fn a_slow_thread_is_an_imbalance_even_if_they_take_turns() {
    let always = |_, thread| if thread == 2 { 2000 } else { 1000 };
    expect(rounds(&mut Script::default(), 0, always), "imbalance", 15_000, &["`worker 2`", "1.6× the mean"]);
    let in_turn = |round, thread| if thread == round % 4 { 2000 } else { 1000 };
    expect(rounds(&mut Script::default(), 0, in_turn), "imbalance", 15_000, &["20 rounds", "4 threads"]);
}

#[test]
fn a_phase_on_one_thread_is_serial() {
    let mut script = Script::default();
    rounds(script.slice("p/worker 0", "read input", 0..8000), 8000, |_, _| 1000);
    expect(&script, "serial-phase", 8000, &["`read input`", "one thread", "4 workers"]);
}

#[test]
fn one_stalled_call_is_reported_once_by_its_innermost_name() {
    let stalling = |round, thread| if (round, thread) == (7, 1) { 31_000 } else { 1000 };
    expect(rounds(&mut Script::default(), 0, stalling), "outlier", 30_000, &["One call of `solve`", "31×"]);
}

#[test]
fn a_storm_of_tiny_kernels_costs_its_length() {
    let mut script = Script::default();
    script.launch(0, "GPU 0/7", "gemm", 10..10_000);
    for at in (0..300).map(|nth| 10_000 + 6 * nth) {
        script.launch(at - 6, "GPU 0/7", "add", at..at + 3);
    }
    expect(&script, "tiny-kernels", 1797, &["300 kernels", "`add`", "50%"]);
}

#[test]
fn findings_of_tangled_traces_lie_within_them() {
    let (mut rng, mut count) = (fastrand::Rng::with_seed(9), 0);
    for _ in 0..200 {
        let scope = tangle(&mut rng).scope();
        for finding in of(&scope) {
            assert!(
                finding.cost_ns > 0 && finding.cost_ns <= finding.end_ns - finding.start_ns,
                "{finding:?}"
            );
            assert!(scope.trace.slice(finding.example).end <= 400_000);
            count += 1;
        }
        assert!(of(&scope.within(5..5)).is_empty());
    }
    assert!(count > 50);
}
