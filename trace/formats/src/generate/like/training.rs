//! A transformer in PyTorch's profiler: a launch for every six slices, arguments on each, 400 names and one for each step.

use tracescape_core::Nanos;
use tracescape_core::builder::PlaceKind;
use tracescape_core::sink::Outline;

use super::{Call, Link, Order, PERIOD, Places, Program, QUEUES, Step, add_label, noise};

const RANKS_A_NODE: usize = 8;
const MAIN: usize = 0;
const COMPUTE: usize = 1;
const AUTOGRAD: usize = 2;
const NETWORK: usize = 3;
/// A step runs so many operators forwards, and again backwards. A small trace has fewer, so that it has some steps.
const MOST_OPERATORS: u64 = 240;
const SLICES_AN_OPERATOR: u64 = 6;
/// Steps' names repeat after so many.
const STEP_NAMES: u64 = 1 << 20;
const LOADING: Nanos = 2_000_000;
const HOST_TIME: f64 = 40_000.0;
const REDUCTION: Nanos = 4_000_000;
/// One rank's GPU takes so much longer than the others.
const SLOW: f64 = 1.2;

const OPERATORS: [&str; 12] = [
    "linear",
    "layer_norm",
    "matmul",
    "softmax",
    "dropout",
    "add",
    "gelu",
    "mul",
    "embedding",
    "conv1d",
    "cat",
    "sum",
];
const VARIANTS: [&str; 5] = ["", "_", "_out", "_fused", "_native"];
const HELPERS: [&str; 6] = ["t", "view", "transpose", "reshape", "expand", "as_strided"];
const TILES: [u32; 3] = [64, 128, 256];

/// Which arguments a call has.
const OPERATOR: u64 = 0;
const RUNTIME: u64 = 1;
const KERNEL: u64 = 2;
const COLLECTIVE: u64 = 3;

/// The labels of an operator forwards and backwards, of its inner call, and of its kernels.
struct Operator {
    outer: [usize; 2],
    inner: usize,
    kernels: [usize; TILES.len()],
}

struct Model {
    seed: u64,
    slow_rank: usize,
    operators: Vec<Operator>,
    count: u64,
    helpers: [usize; HELPERS.len()],
    phases: [usize; 4],
    others: [usize; 6],
    first_step: usize,
    /// By step, until they repeat: when the last rank enters the reduction.
    last_arrivals: Vec<Nanos>,
}

pub(super) fn plan(order: &Order, outline: &mut Outline) -> (Box<dyn Program>, Vec<Places>) {
    let (tracks, mut label) =
        (order.tracks.max(1) as usize, |name: String, category: &str| add_label(outline, name, category, ""));
    let names = VARIANTS.iter().flat_map(|variant| OPERATORS.map(|name| format!("{name}{variant}")));
    let operator = |name: String| Operator {
        outer: [format!("aten::{name}"), format!("autograd::engine::evaluate_function: {name}Backward0")]
            .map(|own| label(own, "cpu_op")),
        inner: label(format!("aten::_{name}_impl"), "cpu_op"),
        kernels: TILES.map(|tile| {
            label(
                format!("void at::native::{name}_kernel<c10::BFloat16, {tile}, true>(at::native::Params)"),
                "kernel",
            )
        }),
    };
    let (operators, ranks) = (names.map(operator).collect(), tracks.div_ceil(QUEUES));
    let per_rank = order.slices / ranks as u64;
    let count = (per_rank / (16 * SLICES_AN_OPERATOR)).clamp(1, MOST_OPERATORS);
    // The last rank may lack queues, and one that has only its thread makes the most steps.
    let steps = per_rank / (count * SLICES_AN_OPERATOR / 2) + 1;
    let mut model = Model {
        seed: order.seed,
        slow_rank: ranks * 2 / 3,
        operators,
        count,
        helpers: HELPERS.map(|name| label(format!("aten::{name}"), "cpu_op")),
        phases: [
            "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__",
            "forward",
            "backward",
            "Optimizer.step#AdamW.step",
        ]
        .map(|name| label(name.into(), "user_annotation")),
        others: [
            ("aten::empty", "cpu_op"),
            ("cudaLaunchKernel", "cuda_runtime"),
            ("ac2g", "ac2g"),
            ("c10d::allreduce_", "cpu_op"),
            ("ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgs)", "kernel"),
            ("cudaStreamSynchronize", "cuda_runtime"),
        ]
        .map(|(name, category)| label(name.into(), category)),
        first_step: label("ProfilerStep#0".into(), "user_annotation"),
        last_arrivals: Vec::new(),
    };
    (1..steps.min(STEP_NAMES)).for_each(|step| _ = label(format!("ProfilerStep#{step}"), "user_annotation"));
    let mut scratch = Step::default();
    let mut arrival = |rank: usize, number: u64| {
        scratch.clear();
        model.until_reduction(rank, number, &mut scratch)[1]
    };
    let last = |number: u64| (0..ranks).map(|rank| arrival(rank, number)).max().unwrap_or(0);
    model.last_arrivals = (0..steps.min(PERIOD)).map(last).collect();

    let mut host = None;
    let places = |rank: usize| {
        if rank.is_multiple_of(RANKS_A_NODE) {
            host = Some(outline.add(PlaceKind::Host, None, format!("node {}", rank / RANKS_A_NODE)));
        }
        let process = Some(outline.add(PlaceKind::Device, host, format!("rank {rank}")));
        let [main, autograd] =
            ["python", "pt_autograd_0"].map(|name| outline.add(PlaceKind::Queue, process, name));
        let counter = outline.add(PlaceKind::Counter, process, "allocated bytes");
        let gpu =
            Some(outline.add(PlaceKind::Device, host, format!("GPU {} (rank {rank})", rank % RANKS_A_NODE)));
        let [compute, network] =
            ["stream 7", "stream 20"].map(|name| outline.add(PlaceKind::Queue, gpu, name));
        Places {
            queues: [main, compute, autograd, network][..QUEUES.min(tracks - rank * QUEUES)].to_vec(),
            counter,
        }
    };
    (Box::new(model), (0..ranks).map(places).collect())
}

impl Model {
    /// Gives when the host is done with it, and when the GPU is.
    fn until_reduction(&self, rank: usize, number: u64, step: &mut Step) -> [Nanos; 2] {
        let ([loading, forward, backward, _], [empty, launch, flow, ..]) = (self.phases, self.others);
        let mut random = fastrand::Rng::with_seed(noise([self.seed, rank as u64, number % PERIOD]).to_bits());
        let (mut host, mut gpu) = (LOADING + random.i64(0..LOADING / 10), 0);
        let speed = if rank == self.slow_rank { SLOW } else { 1.0 };
        step.call(MAIN, 0, 0..0, self.first_step + (number % STEP_NAMES) as usize, OPERATOR);
        step.call(MAIN, 1, 1_000..host - 1_000, loading, OPERATOR);
        for (way, phase, queue, depth) in [(0, forward, MAIN, 2), (1, backward, AUTOGRAD, 0)] {
            let phase = step.call(MAIN, 1, host..host, phase, OPERATOR);
            for nth in 0..self.count {
                let nth = if way == 0 { nth } else { self.count - 1 - nth };
                let Operator { outer, inner, kernels } = &self.operators[nth as usize % self.operators.len()];
                let (tenth, start, detail) =
                    ((HOST_TIME * (0.08 + 0.04 * random.f64())) as Nanos, host + 500, nth << 2);
                let part = |from: Nanos, to: Nanos| start + from * tenth..start + to * tenth - 200;
                step.call(queue, depth, part(0, 10), outer[way], detail);
                step.call(queue, depth + 1, part(1, 2), self.helpers[nth as usize % HELPERS.len()], detail);
                step.call(queue, depth + 1, part(2, 9), *inner, detail);
                step.call(queue, depth + 2, part(3, 4), empty, detail);
                let from = (step.call(queue, depth + 2, part(5, 8), launch, RUNTIME), start + 6 * tenth);
                let length = (30_000 + nth * nth % 23 * 9_000) as f64 * (1 + way) as f64 * speed;
                let begun = (gpu + 1_500).max(from.1 + 9_000);
                (host, gpu) = (start + 10 * tenth, begun + (length * (1.0 + 0.04 * random.f64())) as Nanos);
                let kernel = kernels[nth as usize / self.operators.len() % TILES.len()];
                let to = (step.call(COMPUTE, 0, begun..gpu, kernel, detail | KERNEL), begun);
                step.links.push(Link { from, rank, to, label: flow });
                step.samples.extend((nth % 4 == 0).then_some((start, ((900 + 37 * nth) << 20) as f64)));
            }
            step.calls[phase].time.end = host;
            host += 1_000;
        }
        [host, gpu.max(host) + 40_000]
    }
}

impl Program for Model {
    fn step(&self, rank: usize, number: u64, step: &mut Step) -> Nanos {
        let ([host, arrival], [_, launch, flow, reduce, nccl, wait]) =
            (self.until_reduction(rank, number, step), self.others);
        let reduced = self.last_arrivals[(number % PERIOD) as usize] + REDUCTION;
        step.call(MAIN, 1, host..reduced + 20_000, self.phases[3], OPERATOR);
        step.call(MAIN, 2, host + 1_000..host + 30_000, reduce, OPERATOR);
        let from = (step.call(MAIN, 3, host + 10_000..host + 20_000, launch, RUNTIME), host + 15_000);
        let to = (step.call(NETWORK, 0, arrival..reduced, nccl, COLLECTIVE), arrival);
        step.links.push(Link { from, rank, to, label: flow });
        step.call(MAIN, 2, host + 31_000..reduced + 10_000, wait, RUNTIME);
        step.calls[0].time.end = reduced + 30_000;
        reduced + 31_000
    }

    fn args(&self, call: &Call, rank: usize, serial: u64, json: &mut Vec<u8>) {
        let (nth, mut digits) = (call.detail >> 2, itoa::Buffer::new());
        let mut write = |parts: &[(&str, u64)], end: &str| {
            for &(text, number) in parts {
                json.extend_from_slice(text.as_bytes());
                json.extend_from_slice(digits.format(number).as_bytes());
            }
            json.extend_from_slice(end.as_bytes());
        };
        let (id, device) = (r#"{"External id":"#, (r#","device":"#, (rank % RANKS_A_NODE) as u64));
        // A kernel follows its launch.
        match call.detail & 3 {
            OPERATOR => write(
                &[
                    (id, serial),
                    (r#","Sequence number":"#, serial / SLICES_AN_OPERATOR),
                    (r#","Input Dims":[["#, 512 << (nth % 3)),
                    (",", 64 * (1 + nth % 16)),
                ],
                r#"],[],[]],"Input type":["c10::BFloat16","Scalar",""],"Record function id":0,"Fwd thread id":0,"Call stack":""}"#,
            ),
            RUNTIME => write(&[(id, serial), (r#","cbid":211,"correlation":"#, serial)], "}"),
            KERNEL => write(
                &[
                    (id, serial - 1),
                    device,
                    (r#","context":1,"stream":7,"correlation":"#, serial - 1),
                    (r#","registers per thread":"#, 32 + nth % 7 * 16),
                    (r#","shared memory":"#, nth % 4 * 16_384),
                    (r#","blocks per SM":0."#, 5_925_926 + nth * 977),
                    (r#","grid":["#, 8 << (nth % 6)),
                    (r#",1,8],"block":[128,1,1],"est. achieved occupancy %":"#, 4 + nth % 60),
                ],
                "}",
            ),
            _ => write(
                &[(id, serial - 1), device, (r#","stream":20,"correlation":"#, serial - 1)],
                r#","Collective name":"allreduce","Process Group Name":"0","In msg nelems":75497472,"dtype":"BFloat16"}"#,
            ),
        }
    }
}
