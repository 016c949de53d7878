//! Where each GPU's time goes, and who launched its work.

mod curves;
pub(crate) mod host;
mod idle;
mod launches;
mod owners;
mod provenance;
mod times;

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use serde::Serialize;
use tracescape_core::model::meaning::Kind;
use tracescape_core::states::{Roster, Worker};
use tracescape_core::{Error, Nanos, Progress};

pub use curves::{Curve, Queue};
pub(crate) use idle::Idle;
pub use launches::{Launch, Launches};
pub use owners::Owner;
pub(crate) use provenance::PROVENANCE;
pub use provenance::Provenance;
pub use times::Times;
pub(crate) use times::{Class, Piece, pieces};

use crate::communication::Ranks;
use crate::dataflow::Share;
use crate::filter::Scope;
use curves::Allocations;

pub const NO_GPU: &str = "The trace has no GPU work. Record it with PyTorch's `ProfilerActivity.CUDA`, or with `nsys profile --trace=cuda`.";
const NO_LAUNCHES: &str = "No launch is recorded, so idle time has no cause and kernels no operator. Record the CPU's activity too.";
const NO_MODULES: &str = "For GPU time by module, record with `with_stack=True`.";
const NO_MEMORY: &str = "For the memory curve, record with `profile_memory=True`.";

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct Gpus {
    pub gpus: Vec<GpuUse>,
    /// Most time first.
    pub operators: Vec<Owner>,
    pub modules: Vec<Owner>,
    /// What to record for what is missing.
    #[borsh(deserialize_with = "tracescape_core::wire::words")]
    pub notes: Vec<&'static str>,
}

#[derive(Debug, Serialize, BorshSerialize, BorshDeserialize)]
pub struct GpuUse {
    pub name: String,
    pub rank: Option<u32>,
    #[serde(flatten)]
    pub times: Times,
    /// These three make up its idle time, and are unknown without launches. Nothing was launched and waiting.
    pub starved_ns: Option<Nanos>,
    /// Launched work was about to start.
    pub turnover_ns: Option<Nanos>,
    /// Launched work waited for longer, as for an event or another process.
    pub held_ns: Option<Nanos>,
    /// The longest stretch of each of the three.
    #[serde(skip)]
    pub longest_idle: [Range<Nanos>; 3],
    /// What its host did while it starved.
    pub host: Vec<Share>,
    pub queue: Option<Queue>,
    pub peak_memory_bytes: Option<u64>,
    pub memory: Option<Curve>,
}

/// Of the GPUs that have a track in the scope, within its time. Its query narrows only operators and modules.
pub fn gpus(scope: &Scope, progress: &Progress) -> Result<Gpus, Error> {
    let (trace, roster) = (&*scope.trace, Roster::whole(&scope.trace));
    let is_kept = |worker: &&Worker| {
        worker.is_gpu && worker.tracks.iter().any(|track| scope.tracks.binary_search(track).is_ok())
    };
    let workers: Vec<&Worker> = roster.workers.iter().filter(is_kept).collect();
    if workers.is_empty() {
        return Ok(Gpus {
            gpus: Vec::new(),
            operators: Vec::new(),
            modules: Vec::new(),
            notes: vec![NO_GPU],
        });
    }
    let (launches, allocations, ranks) =
        (Launches::of(trace, progress)?, Allocations::of(trace, progress)?, Ranks::of(trace));
    let run = scope.clone().within_run().time;
    progress.begin("Timing the GPUs", workers.len() as u64);
    let of_gpu = |&gpu: &&Worker| {
        let times = Times::of(&roster, gpu, std::slice::from_ref(&run), progress)?.remove(0);
        let launched = launches.on(gpu.device);
        let idle = (!launched.is_empty())
            .then(|| Idle::of(&roster, &launches, gpu, &times.span, progress))
            .transpose()?;
        let [starved_ns, turnover_ns, held_ns] = [0, 1, 2].map(|part| Some(idle.as_ref()?.parts[part].0));
        let memory = allocations.curve(trace, gpu.device, &run);
        progress.advance(1)?;
        Ok(GpuUse {
            name: roster.name(gpu),
            rank: ranks.of_track(gpu.tracks[0]),
            starved_ns,
            turnover_ns,
            held_ns,
            host: idle.as_ref().map_or_else(Vec::new, |idle| idle.host.shares(trace, idle.starved())),
            longest_idle: idle.unwrap_or_default().parts.map(|(_, longest)| longest),
            queue: Queue::of(launched, launches.within(gpu.device, &run), &times.span),
            peak_memory_bytes: memory.as_ref().map(|curve| curve.peak.0 as u64),
            memory,
            times,
        })
    };
    let gpus: Vec<GpuUse> = workers.par_iter().map(of_gpu).collect::<Result<_, Error>>()?;
    let devices: Vec<usize> = workers.iter().map(|gpu| gpu.device).collect();
    let [operators, modules] = owners::owners(scope, &launches, &devices, progress)?;
    let is_of_pytorch = Kind::any(trace, |kind| kind == Kind::Operator);
    let lacks = [
        (NO_LAUNCHES, gpus.iter().any(|gpu| gpu.starved_ns.is_none())),
        (NO_MODULES, is_of_pytorch && modules.is_empty() && !operators.is_empty()),
        (NO_MEMORY, is_of_pytorch && gpus.iter().all(|gpu| gpu.memory.is_none())),
    ];
    let notes = lacks.into_iter().filter_map(|(note, is_lacking)| is_lacking.then_some(note)).collect();
    Ok(Gpus { gpus, operators, modules, notes })
}
