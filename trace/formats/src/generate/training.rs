//! Data-parallel training of a transformer, as PyTorch's profiler records it. One GPU slows down
//! after a few steps, and one rank's data loader stalls once.

use std::io;

use tracescape_core::builder::PlaceKind;
use tracescape_core::sink::{Outline, OutlineLabel, Point, Sink, Span};
use tracescape_core::{Error, Layer, Nanos, Progress, Trace};

const GPUS_A_NODE: usize = 8;
const BLOCKS: usize = 24;
/// The gradients of so many blocks are reduced together.
const BUCKET: usize = 6;
const LOADING: Nanos = 2_500_000;
const STALL: Nanos = 120_000_000;
const OPERATOR: Nanos = 42_000;
const REDUCTION: Nanos = 5_000_000;
const THROTTLED: f64 = 1.25;

/// One block's operators, each with its name going backwards, its kernel and that kernel's time.
const BLOCK: [(&str, &str, &str, Nanos); 5] = [
    (
        "aten::layer_norm",
        "NativeLayerNormBackward0",
        "void at::native::vectorized_layer_norm_kernel<c10::BFloat16, float>(int, float)",
        70_000,
    ),
    (
        "aten::linear",
        "LinearBackward0",
        "void cutlass::Kernel<cutlass_80_tensorop_bf16_gemm_256x128>(Params)",
        420_000,
    ),
    (
        "aten::scaled_dot_product_attention",
        "ScaledDotProductBackward0",
        "void flash::attention_kernel<128, true>(Params)",
        380_000,
    ),
    (
        "aten::addmm",
        "AddmmBackward0",
        "void cutlass::Kernel<cutlass_80_tensorop_bf16_gemm_128x256>(Params)",
        560_000,
    ),
    (
        "aten::gelu",
        "GeluBackward0",
        "void at::native::vectorized_elementwise_kernel<4, at::native::GeluImpl>(int, Array)",
        90_000,
    ),
];
const ADAM: (&str, &str, Nanos) = (
    "aten::_fused_adamw_",
    "void at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor>(TensorList)",
    4_000_000,
);
const NCCL: &str = "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgs)";
const NCCL_ARGS: &str =
    r#"{"Collective name":"allreduce","Process Group Name":"0","In msg nelems":75497472,"dtype":"BFloat16"}"#;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    pub ranks: u32,
    pub steps: u32,
    pub seed: u64,
}

/// A rank's queues, and when each is free.
struct Rank {
    queues: [usize; 3],
    free: [Nanos; 3],
}

const THREAD: usize = 0;
const COMPUTE: usize = 1;
const NETWORK: usize = 2;

struct Recorder<'a> {
    sink: &'a mut dyn Sink,
    labels: &'a [(String, &'static str)],
    ranks: Vec<Rank>,
}

impl Recorder<'_> {
    fn label(&self, name: &str) -> usize {
        self.labels.iter().position(|(own, _)| own == name).expect("every name is listed")
    }

    fn point(&self, rank: usize, queue: usize, depth: u32, time: Nanos) -> Point {
        Point { place: self.ranks[rank].queues[queue], layer: Layer::Depth(depth), time }
    }

    fn slice(&mut self, start: Point, end: Nanos, name: &str) -> io::Result<()> {
        self.sink.slice(&Span { start, end: Some(end), label: self.label(name), args: &[] })
    }

    /// The thread runs the operator. Gives the time of its launch.
    fn operate(&mut self, rank: usize, name: &str) -> io::Result<Nanos> {
        let start = self.ranks[rank].free[THREAD];
        self.ranks[rank].free[THREAD] += OPERATOR;
        self.slice(self.point(rank, THREAD, 2, start), start + OPERATOR - 4_000, name)?;
        self.slice(self.point(rank, THREAD, 3, start + 20_000), start + 30_000, "cudaLaunchKernel")?;
        Ok(start + 25_000)
    }

    fn run(
        &mut self,
        rank: usize,
        queue: usize,
        launched: Nanos,
        time: [Nanos; 2],
        name: &str,
    ) -> io::Result<()> {
        let start = self.point(rank, queue, 0, time[0]);
        self.ranks[rank].free[queue] = time[1];
        self.slice(start, time[1], name)?;
        self.sink.flow([self.point(rank, THREAD, 3, launched), start], self.label("ac2g"), None)
    }

    fn compute(&mut self, rank: usize, operator: &str, kernel: &str, length: Nanos) -> io::Result<()> {
        let launched = self.operate(rank, operator)?;
        let start = (self.ranks[rank].free[COMPUTE] + 2_000).max(launched + 10_000);
        self.run(rank, COMPUTE, launched, [start, start + length], kernel)
    }

    /// Every rank's kernel starts when its gradients are there, and all end together.
    fn reduce(&mut self) -> io::Result<()> {
        let launched = (0..self.ranks.len()).map(|rank| self.operate(rank, "c10d::allreduce_"));
        let launched: Vec<Nanos> = launched.collect::<io::Result<_>>()?;
        let start = |(rank, launched): (&Rank, &Nanos)| {
            rank.free[COMPUTE].max(rank.free[NETWORK]).max(*launched) + 10_000
        };
        let starts: Vec<Nanos> = self.ranks.iter().zip(&launched).map(start).collect();
        let end = starts.iter().max().map_or(0, |last| last + REDUCTION);
        (0..starts.len())
            .try_for_each(|rank| self.run(rank, NETWORK, launched[rank], [starts[rank], end], NCCL))
    }

    /// Whatever the threads do within `work` lies in a slice of that name.
    fn within(
        &mut self,
        depth: u32,
        name: &str,
        work: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        let starts: Vec<Nanos> = self.ranks.iter().map(|rank| rank.free[THREAD]).collect();
        self.ranks.iter_mut().for_each(|rank| rank.free[THREAD] += 1_000);
        work(self)?;
        self.ranks.iter_mut().for_each(|rank| rank.free[THREAD] += 1_000);
        let mut slices = starts.into_iter().enumerate();
        slices.try_for_each(|(rank, start)| {
            self.slice(self.point(rank, THREAD, depth, start), self.ranks[rank].free[THREAD], name)
        })
    }
}

impl Training {
    pub fn new(ranks: u32, steps: u32, seed: u64) -> Self {
        Self { ranks: ranks.max(1), steps: steps.max(1), seed }
    }

    /// The rank whose GPU is slow from the first quarter of the run on.
    pub fn throttled(&self) -> u32 {
        self.ranks / 2 + fastrand::Rng::with_seed(self.seed).u32(..self.ranks.div_ceil(3))
    }

    /// The rank whose loader stalls, and in which step.
    pub fn stalled(&self) -> (u32, u32) {
        (self.ranks / 5, self.steps * 2 / 3)
    }

    pub fn trace(&self, progress: &Progress) -> Result<Trace, Error> {
        let labels = self.labels();
        let label = |(name, category): &(String, &str)| OutlineLabel {
            name: name.clone(),
            category: (*category).into(),
            args: if name == NCCL { NCCL_ARGS.into() } else { Vec::new() },
            role: None,
        };
        let mut outline =
            Outline { labels: labels.iter().map(label).collect(), start: Some(0), ..Outline::default() };
        let mut host = None;
        let place = |rank: usize| {
            if rank.is_multiple_of(GPUS_A_NODE) {
                host = Some(outline.add(PlaceKind::Host, None, format!("node {}", rank / GPUS_A_NODE)));
            }
            let process = outline.add(PlaceKind::Device, host, format!("rank {rank}"));
            let thread = outline.add(PlaceKind::Queue, Some(process), "python");
            let gpu =
                outline.add(PlaceKind::Device, host, format!("GPU {} (rank {rank})", rank % GPUS_A_NODE));
            let [compute, network] =
                ["stream 7", "stream 20"].map(|name| outline.add(PlaceKind::Queue, Some(gpu), name));
            Rank { queues: [thread, compute, network], free: [0; 3] }
        };
        let ranks = (0..self.ranks as usize).map(place).collect();
        super::in_memory(&outline, progress, |sink| {
            self.record(Recorder { sink, labels: &labels, ranks }, progress)
        })
    }

    /// Each name with its category.
    fn labels(&self) -> Vec<(String, &'static str)> {
        let operators =
            BLOCK.iter().flat_map(|own| [own.0, own.1]).chain([ADAM.0, "c10d::allreduce_", "collate_fn"]);
        let kernels = BLOCK.iter().map(|own| own.2).chain([ADAM.1, NCCL]);
        let named = [
            ("cudaLaunchKernel", "cuda_runtime"),
            ("ac2g", "ac2g"),
            ("cudaStreamSynchronize", "cuda_runtime"),
        ]
        .into_iter()
        .chain(operators.map(|name| (name, "cpu_op")))
        .chain(kernels.map(|name| (name, "kernel")))
        .chain(["DataLoader", "forward", "backward", "Optimizer.step"].map(|name| (name, "user_annotation")));
        let steps = (0..self.steps).map(|step| (format!("ProfilerStep#{step}"), "user_annotation"));
        named.map(|(name, category)| (name.to_owned(), category)).chain(steps).collect()
    }

    fn record(&self, mut recorder: Recorder, progress: &Progress) -> io::Result<()> {
        progress.begin("Simulating", self.steps.into());
        let mut random = fastrand::Rng::with_seed(self.seed);
        (0..self.steps).try_for_each(|step| {
            progress.advance(1).map_err(io::Error::other)?;
            recorder
                .within(0, &format!("ProfilerStep#{step}"), |recorder| self.step(recorder, step, &mut random))
        })
    }

    fn step(&self, recorder: &mut Recorder, step: u32, random: &mut fastrand::Rng) -> io::Result<()> {
        let (ranks, throttled) = (0..self.ranks as usize, self.throttled() as usize);
        let speeds = ranks
            .clone()
            .map(|rank| if rank == throttled && step >= self.steps / 4 { THROTTLED } else { 1.0 });
        let speeds: Vec<f64> = speeds.map(|speed| speed * (1.0 + 0.015 * random.f64())).collect();
        let compute = |recorder: &mut Recorder, operator: &str, kernel: &str, length: Nanos| {
            ranks.clone().try_for_each(|rank| {
                recorder.compute(rank, operator, kernel, (length as f64 * speeds[rank]) as Nanos)
            })
        };
        recorder.within(1, "DataLoader", |recorder| {
            ranks.clone().try_for_each(|rank| {
                let stall = if (rank as u32, step) == self.stalled() { STALL } else { 0 };
                let start = recorder.ranks[rank].free[THREAD];
                recorder.ranks[rank].free[THREAD] += LOADING + stall + random.i64(0..LOADING / 10);
                recorder.slice(
                    recorder.point(rank, THREAD, 2, start),
                    recorder.ranks[rank].free[THREAD],
                    "collate_fn",
                )
            })
        })?;
        recorder.within(1, "forward", |recorder| {
            let mut operators = BLOCK.iter().cycle().take(BLOCKS * BLOCK.len());
            operators
                .try_for_each(|&(operator, _, kernel, length)| compute(recorder, operator, kernel, length))
        })?;
        recorder.within(1, "backward", |recorder| {
            (0..BLOCKS / BUCKET).try_for_each(|_| {
                let mut operators = BLOCK.iter().rev().cycle().take(BUCKET * BLOCK.len());
                operators.try_for_each(|&(_, operator, kernel, length)| {
                    compute(recorder, operator, kernel, 2 * length)
                })?;
                recorder.reduce()
            })
        })?;
        recorder.within(1, "Optimizer.step", |recorder| {
            recorder.ranks.iter_mut().for_each(|rank| rank.free[COMPUTE] = rank.free[NETWORK]);
            compute(recorder, ADAM.0, ADAM.1, ADAM.2)?;
            ranks.clone().try_for_each(|rank| {
                let [start, done, _] = recorder.ranks[rank].free;
                recorder.ranks[rank].free[THREAD] = done + 10_000;
                recorder.slice(recorder.point(rank, THREAD, 2, start), done + 10_000, "cudaStreamSynchronize")
            })
        })
    }
}
