use std::sync::Arc;

use serde_json::json;
use tracescape_analysis::calls::{call_graph, profile};
use tracescape_analysis::filter::{Query, RoleRule, Scope};
use tracescape_analysis::path::critical_path;
use tracescape_analysis::utilisation::{Utilisation, utilisation};
use tracescape_analysis::views::ViewFile;
use tracescape_trace::analysis::{Busy, busy_shares};
use tracescape_trace::{Generator, Progress, Role, Trace, TrackId};

use super::{Script, tangle};
use crate::{has_warning, read, saved};

fn usage(scope: &Scope) -> Utilisation {
    utilisation(scope, 10, &Progress::default()).unwrap()
}

/// Each device's name, and its busy, communicating and idle microseconds.
fn states(scope: &Scope) -> Vec<(String, [i64; 3])> {
    let devices = usage(scope).workers.into_iter();
    devices
        .map(|one| (one.name, [one.busy_ns, one.communicating_ns, one.idle_ns].map(|time| time / 1000)))
        .collect()
}

fn only(scope: &Scope) -> [i64; 3] {
    let [(_, times)] = states(scope)[..] else { panic!("{:?}", states(scope)) };
    times
}

fn role(trace: &Trace, name: &str) -> Role {
    trace.role(trace.labels().find(|&label| trace.name(label) == name).unwrap())
}

#[test]
fn a_category_or_an_exact_call_gives_the_role_and_no_word_within_a_name() {
    use Role::{Annotation, Communication, Echo, Launch, Scaffolding, Transfer, Wait, Work};
    let cases: [(Role, &[&str]); 8] = [
        (Work, &["main", "barrier_option_price", "wait_for_batch", "sleep_stage", "idle", "mpi_setup_grid"]),
        (Work, &["MPI_File_reader", "memcpy", "nccl_helper", "kernel|cudaDeviceSynchronize", "Total energy"]),
        (
            Work,
            &["cuda_runtime|cudaStreamWaitEvent", "gpu_memcpy|Memcpy DtoD (Device -> Device)", "poll", "行"],
        ),
        (Launch, &["cuda_runtime|cudaLaunchKernel", "hipExtModuleLaunchKernel", "cuLaunchKernel_ptsz"]),
        (Communication, &["MPI_Wait", "PMPI_Ibcast", "mpi_allreduce_", "MPI_Send_init()", "mpi|anything"]),
        (
            Communication,
            &["kernel|ncclDevKernel_AllReduce(int)", "user_annotation|gloo:all_reduce", "nvtx|MPI_Recv"],
        ),
        (Transfer, &["gpu_memcpy|Memcpy HtoD (Pinned -> Device)", "cudaMemcpy_v3020", "transfer|upload x"]),
        (
            Wait,
            &["cudaStreamSynchronize", "pthread_join", "os_runtime|ppoll", "Worker State|Sleeping", "idle|x"],
        ),
    ];
    let others = [
        (Annotation, &["user_annotation|forward", "nvtx|wait", "cpu_op|ProfilerStep#3"][..]),
        (Echo, &["gpu_user_annotation|MPI_Bcast", "cuda_sync|Stream Sync"]),
        (
            Scaffolding,
            &["Trace|PyTorch Profiler (0)", "measurement|flush", "overhead|Activity Buffer Request"],
        ),
    ];
    for (expected, name) in
        cases.iter().chain(&others).flat_map(|(role, names)| names.iter().map(move |name| (role, name)))
    {
        let trace = Script::default().slice("p/t", name, 0..10).scope().trace;
        assert_eq!(role(&trace, name.rsplit('|').next().unwrap()), *expected, "{name}");
    }
}

#[test]
fn work_is_busy_however_long_and_shares_are_of_the_range_of_work() {
    let mut script = Script::default();
    script.slice("p/t", "solve", 100..100_100).slice("p/t", "log", 500..501);
    script.slice("p/noted", "user_annotation|step", 0..50).slice(
        "Spans/all",
        "Trace|PyTorch Profiler (0)",
        0..200_000,
    );
    for (ph, ts) in [("b", 0), ("e", 150_000)] {
        script.event("p/t", json!({"ph": ph, "name": "request", "cat": "net", "id": 1, "ts": ts}));
    }
    assert_eq!(only(&script.scope()), [100_000, 0, 0]);
    assert_eq!(busy_shares(&script.scope().trace).iter().sum::<f32>(), 1.0);
}

#[test]
fn a_rank_that_records_only_its_mpi_calls_works_between_them() {
    let mut script = Script::default();
    script.slice("rank 6/t", "MPI_Init", 0..0).slice("rank 6/t", "MPI_Send", 70..80);
    script.slice("rank 6/t", "nvtx|phase", 10..75).slice("rank 6/t", "MPI_Finalize", 95..100);
    assert_eq!(states(&script.scope()), [("rank 6".to_owned(), [85, 15, 0])]);
    let filtered = |query: &str| only(&script.scope().matching(&Query::parse(query).unwrap()));
    assert_eq!(["-MPI_Send", "role=work", "MPI_Send"].map(filtered), [[85, 5, 10], [85, 0, 15], [0, 10, 90]]);
    for call in ["cudaMalloc", "pthread_create", "mark"] {
        script.slice("rank 6/t", call, 40..if call == "mark" { 40 } else { 41 });
    }
    assert_eq!(only(&script.scope()), [85, 15, 0]);
    let mut trace = Arc::into_inner(script.scope().trace).unwrap();
    RoleRule::apply(&["wait:MPI_Finalize".parse().unwrap()], &mut trace);
    assert_eq!(critical_path(&Scope::whole(trace.into()), &Progress::default()).unwrap().length_ns, 100_000);
    // Its own code is traced too, so a gap is one.
    assert_eq!(only(&script.slice("rank 6/t", "solve", 20..30).scope()), [11, 15, 74]);
}

#[test]
fn echoes_and_scaffolding_are_in_no_sum_unless_they_are_asked_for() {
    let mut script = Script::default();
    script.slice("clang/1", "Frontend", 0..60).slice("Spans/all", "Trace|PyTorch Profiler (0)", 0..500);
    script.event(
        "clang/2",
        json!({"ph": "X", "name": "Total Frontend", "ts": 0, "dur": 60, "args": {"count": 1, "avg ms": 0}}),
    );
    script.slice("cpu/main", "cpu_op|fused", 0..10).slice("GPU 0/7", "kernel|fused", 20..50);
    script.slice("GPU 0/7", "gpu_user_annotation|forward", 19..51).slice(
        "GPU 0/7",
        "cuda_sync|Stream Wait Event",
        25..45,
    );
    let (scope, progress) = (script.scope(), &Progress::default());
    let rows = |scope: &Scope| {
        let names = profile(scope, progress).unwrap().names;
        names
            .iter()
            .map(|row| format!("{} {} {}", row.name, row.is_gpu, row.calls.self_ns / 1000))
            .collect::<Vec<_>>()
    };
    assert_eq!(rows(&scope), ["Frontend false 60", "fused true 30", "fused false 10"]);
    assert_eq!(rows(&scope.clone().matching(&Query::parse("Total").unwrap())), ["Total Frontend false 60"]);
    let graph = call_graph(&scope, progress).unwrap();
    assert_eq!((graph.work_ns, graph.edges.len()), (100_000, 0));
    let views =
        r#"Views(version: 1, views: [View(title: "a", group: [Role], measure: [SelfTime], mark: Table)])"#;
    let data = ViewFile::parse(views).unwrap().views[0].evaluate(&scope, progress).unwrap();
    let cells: Vec<_> = data.cells.iter().map(|cell| (&*data.tick(cell, 0).text, cell.values[0])).collect();
    assert_eq!(cells, [("work", Some(100_000.0))]);
}

#[test]
fn a_rule_corrects_a_role_and_every_export_keeps_it() {
    let mut script = Script::default();
    script.slice("p/t", "solve", 0..100).slice("p/t", "io|spin", 10..40).slice("p/t", "io|read", 50..60);
    let mut trace = Arc::into_inner(script.scope().trace).unwrap();
    assert_eq!(busy_shares(&trace), [1.0]);
    let rules = ["transfer: cat=io", "wait:name=spin"].map(|rule| rule.parse::<RoleRule>().unwrap());
    RoleRule::apply(&rules, &mut trace);
    assert_eq!(busy_shares(&trace), [0.6]);
    for name in ["a.tscape", "a.json", "a.parquet"] {
        assert_eq!(only(&Scope::whole(read(saved(&trace, name)).into())), [60, 10, 30], "{name}");
    }
    for bad in ["spin", "wait:", "resting:spin", "wait:dur>1ms", "wait:role=resting"] {
        assert!(bad.parse::<RoleRule>().is_err(), "{bad}");
    }
}

#[test]
fn sums_that_a_file_has_ready_are_used_only_with_the_roles_that_they_were_made_with() {
    let folder = tempfile::tempdir().unwrap();
    let trace = Script::default().slice("p/t", "solve", 0..100).slice("p/t", "spin", 0..25).scope().trace;
    let (mut paged, _) = crate::paging::paged(folder.path(), &saved(&trace, "a.tscape"));
    assert_eq!(Busy::known(&paged).unwrap().of_track(TrackId::new(0)), Some(1.0));
    RoleRule::apply(&["wait:spin".parse().unwrap()], &mut paged);
    assert!(Busy::known(&paged).is_none());
    assert_eq!(busy_shares(&paged), [0.75]);
}

#[test]
fn stray_timestamps_are_kept_and_set_no_share() {
    const EPOCH: i64 = 1_700_000_000_000_000;
    const DAY: i64 = 86_400_000_000;
    let with = |base: i64, other: i64| {
        let mut script = Script::default();
        (0..4).for_each(|nth| _ = script.slice("p/t", "step", base + 10 * nth..base + 10 * nth + 5));
        script.slice("p/t", "step", other..other + 5).scope()
    };
    // The last is PyTorch's 0, after its base time was added.
    for scope in [with(EPOCH, 0), with(EPOCH, 2 * EPOCH), with(EPOCH, EPOCH - 40 * DAY)] {
        assert_eq!((only(&scope), scope.trace.slice_count()), ([20, 0, 15], 5));
        assert_eq!(scope.trace.run().end - scope.trace.run().start, 35_000);
        let again = read(saved(&scope.trace, "a.tscape"));
        assert!(has_warning(&again, "away from the run") && again.warnings().len() == 1);
    }
    for scope in [with(2 * DAY, 0), with(EPOCH, EPOCH + 3 * DAY)] {
        assert_eq!((only(&scope)[0], scope.trace.warnings().len()), (25, 0));
    }
}

fn assert_all_agree(scope: &Scope) {
    let (usage, progress, trace) = (usage(scope), &Progress::default(), &scope.trace);
    let (span, busy) = (usage.end_ns - usage.start_ns, Busy::of(trace, progress).unwrap());
    let nanos = |share: Option<f64>| (share.unwrap() * span as f64).round() as i64;
    for device in &usage.workers {
        let times = [device.busy_ns, device.communicating_ns, device.idle_ns];
        assert!(times.iter().all(|&time| time >= 0) && times.iter().sum::<i64>() == span);
        assert_eq!(nanos(busy.of_worker(device.track)), device.busy_ns);
    }
    let all: i64 = usage.workers.iter().map(|device| device.busy_ns).sum();
    assert_eq!((0..).zip(&usage.concurrency_ns).map(|(busy, time)| busy * time).sum::<i64>(), all);
    let mut by_track = 0;
    for track in (0..trace.tracks().len()).map(TrackId::new).filter(|&track| busy.of_track(track).is_some()) {
        // A filter that rejects nothing takes the long way, through every slice.
        let alone =
            Scope { tracks: [track].into(), ..scope.clone() }.matching(&Query::parse("-absent").unwrap());
        assert_eq!(self::usage(&alone).workers[0].busy_ns, nanos(busy.of_track(track)));
        by_track += nanos(busy.of_track(track));
    }
    let path = critical_path(scope, progress).unwrap();
    assert!((by_track..=by_track + path.length_ns).contains(&path.work_ns));
}

#[test]
fn states_fill_the_span_ignore_the_names_of_work_and_are_the_same_to_all_who_ask() {
    let (mut rng, folder) = (fastrand::Rng::with_seed(14), tempfile::tempdir().unwrap());
    for _ in 0..100 {
        let mut script = tangle(&mut rng);
        for _ in 0..rng.usize(..6) {
            let start = rng.i64(0..350);
            script.slice("rank 0/1", "MPI_Recv", start..start + rng.i64(0..40));
        }
        let scope = script.scope();
        assert_all_agree(&scope);
        let (paged, _) = crate::paging::paged(folder.path(), &saved(&scope.trace, "a.tscape"));
        assert_eq!(Busy::known(&paged), Busy::known(&scope.trace));

        let misleading =
            ["wait_all", "barrier", "MPI_helper", "int main()", "do_sleep", "Total time", "memcpy_rows"];
        for event in &mut script.0 {
            if ["work", "more work", "main", "aten::mm"].iter().any(|name| event["name"] == *name) {
                event["name"] = rng.choice(misleading).into();
            }
        }
        assert_eq!(states(&script.scope()), states(&scope));
    }
}

#[test]
fn passing_over_callees_of_one_state_changes_no_figure() {
    let mut generator = Generator::new(600_000);
    generator.tracks = 6;
    assert_all_agree(&Scope::whole(generator.trace(&Progress::default()).unwrap().into()));
}
