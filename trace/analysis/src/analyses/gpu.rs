//! `analyze gpu`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Subject};
use crate::gpu::{GpuUse, Gpus, Owner, gpus};
use crate::report::Report;
use crate::sheet::Value;

const MAX_OWNERS: usize = 15;

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct GpuAnalysis;

impl Analysis for GpuAnalysis {
    const NAME: &str = "gpu";
    const ABOUT: &str =
        "Each GPU's compute, communication and idle time, its queue and memory, and time by operator";
    type Answer = Gpus;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Gpus, Error> {
        gpus(&subject.scope, progress)
    }

    fn report(&self, Gpus { gpus, operators, modules, notes }: &Gpus, _: &Trace) -> Report {
        let times = |GpuUse { times, name, .. }: &GpuUse| {
            let [span, compute, communication, overlap, copies, idle] = [
                times.span_ns,
                times.compute_ns,
                times.communication_ns,
                times.overlap_ns,
                times.copy_ns,
                times.idle_ns,
            ]
            .map(Value::time);
            [span, compute, communication, overlap, copies, idle, Value::Text(name.clone())]
        };
        let feeding = |gpu: &GpuUse| {
            let [starved, turnover, held] = [gpu.starved_ns, gpu.turnover_ns, gpu.held_ns]
                .map(|time| time.map_or(Value::None, Value::time));
            let queue = gpu.queue.as_ref();
            [
                starved,
                turnover,
                held,
                queue.map_or(Value::None, |own| {
                    Value::Figure(format!("{}, up to {}", text::number(own.mean_depth), own.max_depth))
                }),
                queue.map_or(Value::None, |own| Value::time(own.median_delay_ns)),
                gpu.peak_memory_bytes.map_or(Value::None, |bytes| Value::Bytes(bytes as f64)),
                Value::Text(gpu.name.clone()),
            ]
        };
        let owner =
            |own: &Owner| [Value::time(own.gpu_ns), Value::Count(own.count), Value::Name(own.name.clone())];
        let known = gpus.iter().filter(|gpu| gpu.starved_ns.is_some() || gpu.memory.is_some());
        Report::default()
            .table(
                ["span", "compute", "communication", "overlap", "copies", "idle", "GPU"],
                gpus.iter().map(times),
            )
            .table(
                ["starved", "turnover", "held", "queue", "launch delay", "peak memory", "GPU"],
                Vec::from_iter(known.map(feeding)),
            )
            .table_of(MAX_OWNERS, ["GPU time", "kernels", "operator"], operators.iter().map(owner))
            .table_of(MAX_OWNERS, ["GPU time", "kernels", "module"], modules.iter().map(owner))
            .notes(notes)
    }
}
