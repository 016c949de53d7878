//! Times passes by the GPU's own timestamps, which come back a little later and never stall it.
//!
//! A pass counts from the end of the one before it. Its own first stamp would not do: hardware
//! overlaps passes, and Mesa's software adapter takes that stamp once the pass is over.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};

use wgpu::{BufferUsages, CommandEncoder, QuerySet};

use crate::Gpu;

/// Further passes of a frame go untimed.
const MAX_PASSES: usize = 256;

/// An empty pass that begins each submission, and ends the wait for it.
pub(crate) const SUBMISSION: &str = "submission";
/// The passes in the order in which a frame runs them.
pub const PASSES: [&str; 7] = ["pyramid", "merge", "cells", "shade", "bands", "gather", "draw"];

/// One frame's passes, in nanoseconds of the GPU's clock.
pub type PassTimes = Vec<(&'static str, Range<u64>)>;

#[derive(Debug)]
pub(crate) struct Stopwatch {
    queries: QuerySet,
    passes: Vec<&'static str>,
    sender: Sender<PassTimes>,
    pub frames: Receiver<PassTimes>,
}

impl Stopwatch {
    /// The device must have timestamps.
    pub fn new(device: &wgpu::Device) -> Self {
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: MAX_PASSES as u32,
        };
        let (sender, frames) = mpsc::channel();
        Self { queries: device.create_query_set(&descriptor), passes: Vec::new(), sender, frames }
    }

    /// The query for the pass's end.
    pub fn time(&mut self, pass: &'static str) -> Option<(QuerySet, u32)> {
        (self.passes.len() < MAX_PASSES).then(|| {
            self.passes.push(pass);
            (self.queries.clone(), self.passes.len() as u32 - 1)
        })
    }

    /// To be recorded last.
    pub fn end_frame(&mut self, gpu: &Gpu, encoder: &mut CommandEncoder) {
        let (passes, sender) = (std::mem::take(&mut self.passes), self.sender.clone());
        let resolved = gpu.storage::<u64>("timestamps", passes.len(), BufferUsages::QUERY_RESOLVE);
        let readable = gpu.readable(resolved.size());
        encoder.resolve_query_set(&self.queries, 0..passes.len() as u32, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, &readable, 0, resolved.size());
        let period = f64::from(gpu.queue.get_timestamp_period());
        encoder.map_buffer_on_submit(&readable.clone(), wgpu::MapMode::Read, .., move |mapped| {
            let ticks: Vec<u64> = mapped
                .map(|()| bytemuck::pod_collect_to_vec(&readable.get_mapped_range(..)))
                .unwrap_or_default();
            // Nobody listens once timing has been switched off.
            let _ = sender.send(pass_times(&passes, &ticks, period));
        });
    }
}

/// Metal gives 0 or all ones for a stamp that it did not take. A pass that lacks either end goes untimed.
fn pass_times(passes: &[&'static str], ticks: &[u64], period: f64) -> PassTimes {
    let is_taken = |tick: &u64| !matches!(*tick, 0 | u64::MAX);
    let first = ticks.iter().copied().find(is_taken).unwrap_or_default();
    let nanos =
        |tick: u64| (first as f64 * period) as u64 + (tick.saturating_sub(first) as f64 * period) as u64;
    let timed = passes.iter().skip(1).zip(ticks.windows(2));
    let timed = timed.filter(|&(&name, ends)| name != SUBMISSION && ends.iter().all(is_taken));
    timed.map(|(&name, ends)| (name, nanos(ends[0])..nanos(ends[1].max(ends[0])))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_that_was_not_taken_times_no_pass() {
        let passes = [SUBMISSION, "cells", "shade", "gather", "draw"];
        assert_eq!(
            pass_times(&passes, &[0, 5_000, 5_100, u64::MAX, 5_400], 2.0),
            [("shade", 10_000..10_200)]
        );
        assert_eq!(pass_times(&passes, &[0; 5], 1.0), []);
    }
}
