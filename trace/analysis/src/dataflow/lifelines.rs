//! Where each container's valid copy lived, who read and wrote it, and how much each side held.

use tracescape_core::model::internals;
use tracescape_core::{Counter, Nanos, SliceId};

use super::Dataflow;
use super::site::Kind;
use super::steps::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    /// It was allocated, moved or freed.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct LifeEvent {
    pub time: Nanos,
    pub slice: SliceId,
    pub touch: Touch,
    /// 0 for the host, 1 for the GPU.
    pub side: usize,
    /// By side, from then on.
    pub is_valid: [bool; 2],
}

pub struct Lifeline<'a> {
    pub name: String,
    /// In time order.
    pub events: &'a [LifeEvent],
}

impl LifeEvent {
    /// What the step does to a container that it reads or else writes.
    pub(super) fn after(last: Option<&Self>, step: &Step, reads: bool) -> Self {
        let kind = step.site.kind;
        let side = usize::from(
            step.site.is_on_gpu() && kind == Kind::Call || matches!(kind, Kind::Upload | Kind::DeviceCopy),
        );
        let mut is_valid = last.map_or([true, false], |last| last.is_valid);
        let touch = match kind {
            _ if reads => Touch::Read,
            Kind::Call | Kind::Host => Touch::Write,
            _ => Touch::Other,
        };
        if touch == Touch::Write || kind == Kind::Free {
            is_valid = [false; 2];
        }
        is_valid[side] = kind != Kind::Free;
        Self { time: step.time.end, slice: step.slice, touch, side, is_valid }
    }
}

/// The valid copies that the host held, and those that the GPU held.
pub struct MemoryPlots {
    pub sides: [Counter; 2],
    /// `byte`, or `element` for a trace that gives no sizes in bytes.
    pub unit: &'static str,
}

impl Dataflow {
    /// Of the containers that the slice writes or moves, and then of those that it reads.
    pub fn lifelines_of(&self, slice: SliceId) -> Vec<Lifeline<'_>> {
        let Some(step) = self.node_of(slice).map(|node| &self.graph[node]) else { return Vec::new() };
        let mut containers = Vec::new();
        for id in step.writes.iter().copied().chain(step.reads.iter().map(|read| read.0)) {
            containers.extend(
                self.known.get(&(step.host, id)).filter(|container| !containers.contains(*container)),
            );
        }
        containers
            .into_iter()
            .map(|container| Lifeline {
                name: self.container_name(container),
                events: &self.containers[container].events,
            })
            .collect()
    }

    pub fn memory(&self) -> MemoryPlots {
        let in_bytes = self.containers.iter().any(|container| container.bytes > 0);
        let plot = |side: usize| {
            let mut changes: Vec<(Nanos, f64)> = Vec::new();
            for container in &self.containers {
                let (size, mut was_valid) =
                    (if in_bytes { container.bytes } else { container.elements } as f64, false);
                let flips = container.events.iter().filter(|event| {
                    std::mem::replace(&mut was_valid, event.is_valid[side]) != event.is_valid[side]
                });
                changes
                    .extend(flips.map(|event| (event.time, if event.is_valid[side] { size } else { -size })));
            }
            changes.sort_by_key(|change| change.0);
            let mut held = 0.0;
            let samples = changes.chunk_by(|a, b| a.0 == b.0).map(|together| {
                held += together.iter().map(|change| change.1).sum::<f64>();
                (together[0].0, held)
            });
            internals::new_counter(["host", "GPU"][side].to_owned(), 0, samples.collect())
        };
        MemoryPlots { sides: [0, 1].map(plot), unit: if in_bytes { "byte" } else { "element" } }
    }
}
