use std::ops::Range;

use serde_json::{Value, json};
use tracescape_analysis::filter::Scope;
use tracescape_analysis::gpu::{Gpus, Provenance, gpus};
use tracescape_analysis::path::critical_path;
use tracescape_analysis::steps::steps;
use tracescape_trace::Progress;

use super::{causes_of, findings_of};

/// PyTorch's events, of any number of ranks.
#[derive(Default)]
struct Profile {
    events: Vec<Value>,
    rank: usize,
    has_flows: bool,
}

impl Profile {
    /// Thread 0 and 1 are the host's, and the others the GPU's streams.
    fn slice(&mut self, thread: u32, name: &str, time: Range<i64>, args: Value) -> &mut Self {
        let ((cat, name), pid) = (name.split_once('|').unwrap(), 2 * self.rank + usize::from(thread > 1));
        self.events.push(json!({"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": thread, "ts": time.start, "dur": time.end - time.start, "args": args}));
        self
    }

    fn host(&mut self, name: &str, time: Range<i64>) -> &mut Self {
        self.slice(0, name, time, json!({}))
    }

    fn flow(&mut self, ends: [(usize, u32, i64); 2]) {
        let id = self.events.len();
        for ((pid, tid, ts), ph) in ends.into_iter().zip(["s", "f"]) {
            self.events.push(json!({"ph": ph, "bp": "e", "cat": "flow", "name": "flow", "id": id, "pid": pid, "tid": tid, "ts": ts}));
        }
    }

    /// The launch takes 5.
    fn launch(&mut self, at: i64, stream: u32, name: &str, time: Range<i64>) -> &mut Self {
        let args = json!({"correlation": self.events.len(), "Process Group Name": "0"});
        self.slice(0, "cuda_runtime|cudaLaunchKernel", at..at + 5, args.clone()).slice(
            stream,
            name,
            time.clone(),
            args,
        );
        if self.has_flows {
            self.flow([(2 * self.rank, 0, at), (2 * self.rank + 1, stream, time.start)]);
        }
        self
    }

    fn scope(&self) -> Scope {
        let named = |pid: usize| {
            let (name, host) = (["CPU", "GPU 0"][pid % 2], format!("rank {}", pid / 2));
            json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name, "host": host}})
        };
        let events = Vec::from_iter((0..2 * self.rank + 2).map(named).chain(self.events.iter().cloned()));
        Scope::whole(crate::read(serde_json::to_vec(&events).unwrap()).into())
    }

    fn gpus(&self) -> Gpus {
        gpus(&self.scope(), &Progress::default()).unwrap()
    }
}

const KINDS: [&str; 3] = ["kernel|gemm", "kernel|ncclDevKernel_AllReduce", "gpu_memcpy|Memcpy HtoD"];

#[test]
fn times_and_queues_agree_with_a_count_of_each_microsecond() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..100 {
        let (mut profile, mut work, mut free) =
            (Profile { has_flows: rng.bool(), ..Profile::default() }, Vec::new(), [0; 3]);
        let mut at = 0;
        for _ in 0..rng.usize(1..30) {
            at += rng.i64(6..40);
            let (stream, kind) = (rng.usize(..3), rng.usize(..3));
            let start = free[stream].max(at + 5) + rng.i64(0..30);
            free[stream] = start + rng.i64(1..50);
            profile.launch(at, 7 + stream as u32, KINDS[kind], start..free[stream]);
            work.push((at + 5, start..free[stream], kind));
        }
        let span = work.iter().map(|own| own.1.start).min().unwrap()..free.into_iter().max().unwrap();
        let runs =
            |now: i64, kinds: &[usize]| work.iter().any(|own| own.1.contains(&now) && kinds.contains(&own.2));
        let queued = |now: i64| work.iter().filter(|own| (own.0..own.1.start).contains(&now)).count() as u64;
        let count =
            |holds: &dyn Fn(i64) -> bool| 1000 * span.clone().filter(|&now| holds(now)).count() as i64;
        let expected = [
            count(&|_| true),
            count(&|now| runs(now, &[0])),
            count(&|now| runs(now, &[1])),
            count(&|now| runs(now, &[0]) && runs(now, &[1])),
            count(&|now| !runs(now, &[0, 1, 2])),
            count(&|now| !runs(now, &[0, 1, 2]) && queued(now) == 0),
        ];
        let gpu = &profile.gpus().gpus[0];
        let times = &gpu.times;
        assert_eq!(
            [
                times.span_ns,
                times.compute_ns,
                times.communication_ns,
                times.overlap_ns,
                times.idle_ns,
                gpu.starved_ns.unwrap()
            ],
            expected
        );
        assert_eq!(
            [gpu.starved_ns, gpu.turnover_ns, gpu.held_ns].into_iter().sum::<Option<i64>>(),
            Some(times.idle_ns)
        );
        assert_eq!(gpu.queue.as_ref().map(|queue| queue.max_depth), span.clone().map(queued).max());
    }
}

#[test]
fn a_kernel_belongs_to_the_innermost_operator_and_in_the_backward_pass_to_the_forward_module() {
    for has_flows in [false, true] {
        let mut profile = Profile { has_flows, ..Profile::default() };
        profile
            .host("python_function|nn.Module: Net_0", 0..100)
            .host("python_function|nn.Module: Linear_0", 1..90);
        profile.host("cpu_op|aten::linear", 2..80).slice(
            0,
            "cpu_op|aten::mm",
            3..70,
            json!({"Input Dims": [[32, 128]], "Input type": ["c10::Half"]}),
        );
        profile.launch(10, 7, KINDS[0], 20..120).launch(30, 7, KINDS[0], 120..170);
        profile
            .host("cpu_op|MmBackward0", 200..300)
            .launch(210, 7, KINDS[0], 220..420)
            .flow([(0, 0, 3), (0, 0, 200)]);
        let all = profile.gpus();
        let [operators, modules] = [&all.operators, &all.modules].map(|owners| {
            Vec::from_iter(owners.iter().map(|own| (&*own.name, own.count, own.gpu_ns / 1000)))
        });
        assert_eq!(
            (operators, modules),
            (vec![("MmBackward0", 1, 200), ("aten::mm", 2, 150)], vec![("Linear_0", 3, 350)])
        );
        let known = Provenance::of(&profile.scope().trace, all.operators[1].example, &Progress::default())
            .unwrap()
            .unwrap();
        assert_eq!(known.shapes, ["[32, 128] f16"]);
    }
}

#[test]
fn memory_is_that_of_the_gpus_own_allocator_and_what_is_missing_is_asked_for() {
    let mut profile = Profile::default();
    profile.host("cpu_op|aten::mm", 0..100).slice(7, KINDS[0], 20..120, json!({}));
    let bare = profile.gpus();
    assert!(
        bare.gpus[0].starved_ns.is_none()
            && bare.gpus[0].peak_memory_bytes.is_none()
            && bare.notes.len() == 2
    );
    for (at, kind, id, bytes) in
        [(10, 1, 0, 5), (30, 1, 0, 9), (40, 0, -1, 70), (50, 1, 1, 80), (60, 1, 0, 2)]
    {
        let args = json!({"Device Type": kind, "Device Id": id, "Total Allocated": bytes});
        profile
            .events
            .push(json!({"ph": "i", "name": "[memory]", "pid": 0, "tid": 0, "ts": at, "args": args}));
    }
    assert_eq!(profile.gpus().gpus[0].memory.as_ref().unwrap().peak, (9.0, 30_000));
}

#[test]
fn a_gpu_with_a_full_queue_is_not_starved_and_its_path_ends_at_its_work() {
    for has_flows in [false, true] {
        let mut profile = Profile { has_flows, ..Profile::default() };
        profile.host("cpu_op|aten::mm", 0..100);
        (0..5).for_each(|nth| {
            _ = profile.launch(10 * nth + 10, 7, KINDS[0], 20 + 3_000 * nth..1_020 + 3_000 * nth)
        });
        profile.slice(1, "cuda_runtime|cudaEventQuery", 20_000..20_003, json!({}));
        assert!(findings_of(&profile.scope()).is_empty());
        let path = critical_path(&profile.scope(), &Progress::default()).unwrap();
        let names = Vec::from_iter(path.steps.iter().map(|step| &*step.name));
        assert_eq!(names, ["aten::mm", "gemm", "gemm", "gemm", "gemm", "gemm"]);
    }
}

/// Three ranks load, compute and reduce, five times. Rank 1's loader takes that much longer in the fourth step.
fn training(stall: i64) -> Profile {
    let mut profile = Profile { has_flows: true, ..Profile::default() };
    for rank in 0..3 {
        profile.rank = rank;
        let mut now = 0;
        for step in 0..5 {
            let stall = if step == 3 { stall } else { 0 };
            let (loaded, end) = (now + 20 + if rank == 1 { stall } else { 0 }, now + stall + 1_530);
            profile
                .host(&format!("user_annotation|ProfilerStep#{step}"), now..end)
                .host("user_annotation|load", now..loaded);
            profile.launch(loaded, 7, KINDS[0], loaded + 10..loaded + 1_010).launch(
                loaded + 6,
                20,
                KINDS[1],
                loaded + 1_010..end,
            );
            profile.host("cuda_runtime|cudaDeviceSynchronize", loaded + 12..end);
            now = end;
        }
    }
    profile
}

#[test]
fn a_slow_step_names_the_rank_that_is_waited_for_and_what_it_did() {
    let (scope, progress) = (training(4_000).scope(), &Progress::default());
    let all = steps(&scope, None, progress).unwrap();
    let figures = all.steps.iter().map(|step| (step.duration_ns / 1000, step.slowest_rank));
    assert_eq!(
        Vec::from_iter(figures),
        [(1_530, None), (1_530, None), (1_530, None), (5_530, Some(1)), (1_530, None)]
    );
    assert_eq!([all.steps[0].gpu_ns, all.steps[0].exposed_ns], [1_500_000, 500_000]);
    let comparison = all.comparison.unwrap();
    let changes = comparison.names.iter().map(|own| (&*own.name, own.b_ns - own.a_ns));
    assert_eq!(
        (comparison.b, comparison.rank, Vec::from_iter(changes)),
        (3, Some(1), vec![("load", 4_000_000)])
    );

    let path =
        critical_path(&scope.clone().within(all.steps[3].start_ns..all.steps[3].end_ns), progress).unwrap();
    let on_path = |name: &str| path.steps.iter().any(|step| step.name == name && step.track[0] == "rank 1");
    assert!(
        on_path("load") && on_path("gemm") && path.steps.last().unwrap().name.contains("AllReduce"),
        "{:?}",
        path.steps
    );

    let causes = causes_of(&scope);
    assert_eq!(
        (causes.title(&causes.causes[0]), causes.causes[0].cost_ns),
        ("rank 1: load".to_owned(), 8_000_000)
    );
    // The waiting is the slow rank's, and only the transfers are exposed.
    let found =
        Vec::from_iter(findings_of(&scope).into_iter().map(|one| (one.kind, one.rank, one.cost_ns / 1000)));
    assert_eq!(found, [("collective-wait", Some(1), 8_000), ("exposed-communication", None, 7_500)]);
}

#[test]
fn without_profiler_steps_the_annotation_that_repeats_around_the_others_is_one() {
    let mut profile = Profile::default();
    profile.host("nvtx|train", 0..1_000);
    for nth in 0..4 {
        profile
            .host(&format!("nvtx|iteration {nth}"), 200 * nth..200 * nth + 150)
            .host("nvtx|forward", 200 * nth..200 * nth + 50);
    }
    let all = steps(&profile.host("cpu_op|aten::mm", 1..9).scope(), None, &Progress::default()).unwrap();
    assert_eq!(
        Vec::from_iter(all.steps.iter().map(|step| &*step.name)),
        ["iteration 0", "iteration 1", "iteration 2", "iteration 3"]
    );
}
