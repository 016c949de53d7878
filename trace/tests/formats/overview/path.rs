use tracescape_analysis::dataflow::CriticalPath;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::path::critical_path;
use tracescape_trace::Progress;

use super::{Script, tangle};

fn of(scope: &Scope) -> CriticalPath {
    critical_path(scope, &Progress::default()).unwrap()
}

/// Each step's name and microseconds.
fn steps(scope: &Scope) -> String {
    let steps = of(scope).steps.into_iter().map(|step| format!("{} {}", step.name, step.duration_ns / 1000));
    steps.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_host_that_synchronises_hands_the_path_to_the_gpu() {
    let mut script = Script::default();
    script.slice("cpu/main", "prepare", 0..100).launch(100, "GPU 0/7", "first", 110..400);
    script.launch(105, "GPU 0/7", "second", 401..600).launch(110, "GPU 0/8", "aside", 120..200);
    script.launch(115, "GPU 0/8", "joined", 603..700).slice("cpu/main", "meanwhile", 120..300);
    script.slice("cpu/main", "cudaDeviceSynchronize", 300..702).slice("cpu/main", "report", 702..750);
    let expected = "prepare 100, cudaLaunchKernel 5, first 290, second 199, joined 97, cudaDeviceSynchronize 2, report 48";
    assert_eq!(steps(&script.scope()), expected);
    let up_to_aside = script.scope().matching(&Query::parse("aside").unwrap());
    assert_eq!(
        steps(&up_to_aside),
        "prepare 100, cudaLaunchKernel 5, cudaLaunchKernel 5, cudaLaunchKernel 5, aside 80"
    );
}

#[test]
fn a_message_counts_only_if_it_was_waited_for() {
    let path = |sent: i64| {
        let mut script = Script::default();
        script.slice("0/t", "produce", 0..sent).slice("0/t", "MPI_Send", sent..sent + 2);
        script.slice("1/t", "outer", 0..50).slice("1/t", "inner", 10..30).slice("1/t", "MPI_Recv", 50..90);
        steps(&script.slice("1/t", "consume", 90..100).flow(("0/t", sent), ("1/t", 89)).scope())
    };
    assert_eq!(path(80), "produce 80, MPI_Recv 10, consume 10");
    assert_eq!(path(20), "outer 10, inner 20, outer 20, MPI_Recv 40, consume 10");
}

#[test]
fn a_barrier_leads_to_the_last_to_arrive_however_long_its_history() {
    let mut script = Script::default();
    (0..5000).for_each(|nth| _ = script.slice("p/slow", "step", 2 * nth..2 * nth + 2));
    script.slice("p/quick", "little", 0..10).slice("p/quick", "pthread_barrier_wait", 10..10_000);
    let path = of(&script.slice("p/quick", "finish", 10_000..10_005).scope());
    let lines: Vec<_> = path.lines.iter().map(|line| (line.name.as_str(), line.count)).collect();
    assert_eq!(
        (lines, path.length_ns, path.work_ns),
        (vec![("step", 5000), ("finish", 1)], 10_005_000, 10_015_000)
    );
}

#[test]
fn the_steps_of_any_trace_follow_each_other_within_their_slices() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let scope = tangle(&mut rng).scope();
        let (path, mut now) = (of(&scope), 0);
        for (step, &id) in path.steps.iter().zip(&path.slices) {
            let slice = scope.trace.slice(id);
            assert!(step.start_ns >= now.max(slice.start) && step.duration_ns > 0);
            now = step.start_ns + step.duration_ns;
            assert!(now <= slice.end);
        }
        assert_eq!(path.steps.iter().map(|step| step.duration_ns).sum::<i64>(), path.length_ns);
        assert!(now == 400_000 && path.length_ns <= path.work_ns);
    }
}

#[test]
fn a_blocking_copy_hands_the_path_to_the_kernels_queued_before_it() {
    let mut script = Script::default();
    script.launch(0, "GPU 0/7", "long", 10..500).slice("cpu/main", "cuda_runtime|cudaMemcpy", 20..530);
    script.slice("GPU 0/7", "gpu_memcpy|copy", 502..525).flow(("cpu/main", 20), ("GPU 0/7", 502));
    assert_eq!(
        steps(&script.slice("cpu/main", "use", 530..540).scope()),
        "cudaLaunchKernel 5, long 490, copy 23, cudaMemcpy 5, use 10"
    );
}
