//! Calls in no sensible order must still give figures that add up.

use serde_json::json;
use tracescape_analysis::causes::Chain;
use tracescape_analysis::efficiency::efficiency;
use tracescape_analysis::gpu::gpus;
use tracescape_analysis::path::critical_path;
use tracescape_analysis::steps::steps;
use tracescape_trace::{Layer, Progress, SliceId, TrackId};

use super::{causes_of, findings_of};
use crate::run::Run;

const NAMES: [&str; 18] = [
    "app|solve",
    "app|main",
    "user_annotation|ProfilerStep#1",
    "cuda_runtime|cudaLaunchKernel",
    "network|exchange",
    "MPI_Send",
    "MPI_Recv",
    "MPI_Isend",
    "MPI_Irecv",
    "MPI_Test",
    "MPI_Test",
    "MPI_Waitall",
    "MPI_Allreduce",
    "MPI_Iallreduce",
    "collective|MPI_Bcast",
    "MPI_Finalize",
    "kernel|gemm",
    "kernel|ncclDevKernel_AllReduce",
];

#[test]
fn tangled_ranks_give_figures_within_their_bounds() {
    let (mut rng, progress, mut waiting) = (fastrand::Rng::with_seed(11), &Progress::default(), 0);
    for _ in 0..400 {
        let (mut run, ranks, longest) = (Run::default(), rng.usize(2..5), [1, 8, 60][rng.usize(..3)]);
        let (scale, mut last) = ([1, 1 << 20][rng.usize(..2)], (0, 0));
        let names = [&NAMES[..], &NAMES[..16], &NAMES[5..16], &NAMES[16..]][rng.usize(..4)];
        for _ in 0..rng.usize(1..90) {
            let (rank, start) = (rng.usize(..ranks), scale * rng.i64(0..200));
            let arguments = [
                json!({}),
                json!({"comm": "a", "root": 0}),
                json!({"correlation": rng.u8(..4)}),
                json!({"Collective name": "send"}),
            ];
            let time = start..start + scale * rng.i64(0..=longest);
            run.call_with(rank, names[rng.usize(..names.len())], time, arguments[rng.usize(..4)].clone());
            if rng.u8(..3) == 0 {
                run.message(last, (rank, start), 1);
            }
            last = (rank, start);
        }
        let whole = if rng.bool() { run.aligned() } else { run.scope() };
        for scope in [whole.clone(), whole.clone().within(scale * 50_000..scale * 120_000)] {
            let all = causes_of(&scope);
            assert!(
                all.causes.iter().all(|cause| cause.direct_ns >= 0 && cause.indirect_ns >= 0),
                "{all:#?}"
            );
            waiting += usize::from(all.wait_ns > 0);
            assert!(
                efficiency(&scope, progress)
                    .unwrap()
                    .figures()
                    .all(|(_, figure)| (0.0..=1.0).contains(&figure))
            );
            assert!(findings_of(&scope).iter().all(|finding| finding.cost_ns > 0));
            assert!(
                gpus(&scope, progress)
                    .unwrap()
                    .gpus
                    .iter()
                    .all(|gpu| (0..=gpu.times.span_ns).contains(&gpu.times.idle_ns))
            );
            assert!(
                steps(&scope, None, progress)
                    .unwrap()
                    .steps
                    .iter()
                    .all(|step| step.duration_ns <= step.end_ns - step.start_ns)
            );
            assert!(critical_path(&scope, progress).unwrap().length_ns <= scope.time.end - scope.time.start);
        }
        let calls = whole.trace.tracks()[0].rows()[0].len();
        for call in (0..calls).map(|index| SliceId::new(TrackId::new(0), Layer::Depth(0), index)) {
            assert!(
                Chain::of(&whole.trace, call, progress)
                    .unwrap()
                    .is_none_or(|chain| (0.0..1.001).contains(&chain.share))
            );
        }
    }
    assert!(waiting > 400);
}
