//! Times each call on the GPU with a pair of timestamp queries, and puts it on the host's clock.
//!
//! Queries are read back in batches by the recorder's thread, so a call never waits for its own.

use std::sync::Once;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use tracescape_core::memory::locked;
use wgpu::{BufferUsages, ComputePass, QuerySet};

use super::clock::{Clock, Timed, is_taken};
use super::submitter::Request;
use super::{Gpu, new_buffer};
use crate::record::{self, GpuSpan};

const CALLS_PER_BATCH: usize = 256;
const CALIBRATIONS: usize = 5;

struct Batch {
    queries: QuerySet,
    /// What the queries held when they were last read.
    ticks: Vec<[u64; 2]>,
    /// Each call's ticket, and when it was submitted.
    calls: Vec<(u64, i64)>,
}

struct Reading {
    batch: Batch,
    results: wgpu::Buffer,
    mapped: Receiver<Result<(), wgpu::BufferAsyncError>>,
}

#[derive(Default)]
pub(super) struct Timer {
    /// The last one takes the next call.
    filling: Vec<Batch>,
    reading: Vec<Reading>,
    spare: Vec<Batch>,
    clock: Option<Clock>,
    tickets: u64,
}

impl Gpu {
    pub(super) fn submit_timed(&'static self, encode: impl FnOnce(&mut ComputePass)) {
        if !record::is_on() || !self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return self.submit(|encoder| encode(&mut encoder.begin_compute_pass(&Default::default())));
        }
        // Held over the submission, so that no batch is read before its last query is queued.
        let timer = &mut *locked(&self.timer);
        timer.clock.get_or_insert_with(|| Clock::new(self.tick, self.calibrate()));
        if timer.filling.last().is_none_or(|batch| batch.calls.len() == CALLS_PER_BATCH) {
            timer.filling.push(timer.spare.pop().unwrap_or_else(|| self.batch()));
        }
        timer.tickets += 1;
        if let Some(batch) = timer.filling.last_mut() {
            self.time_into(batch, timer.tickets, encode);
        }
        record::submitted(timer.tickets);
    }

    /// The calls that have finished since the last time; with `waits`, all of them.
    pub(crate) fn finished_calls(&self, waits: bool) -> Vec<GpuSpan> {
        let (filled, mut reading) = {
            let timer = &mut *locked(&self.timer);
            (std::mem::take(&mut timer.filling), std::mem::take(&mut timer.reading))
        };
        reading.extend(filled.into_iter().map(|batch| self.start_reading(batch)));
        if !reading.is_empty() {
            self.send(if waits { Request::Finish(mpsc::channel().0) } else { Request::Poll });
        }
        let (timer, mut spans) = (&mut *locked(&self.timer), Vec::new());
        for mut next in reading {
            let mapped =
                if waits { next.mapped.recv().map_err(TryRecvError::from) } else { next.mapped.try_recv() };
            match mapped {
                Err(TryRecvError::Empty) => timer.reading.push(next),
                Ok(Ok(())) => {
                    spans.extend(timer.clock.iter_mut().flat_map(|clock| next.take_spans(clock)));
                    timer.spare.push(next.batch);
                }
                // The device is lost, which the program's next download reports.
                _ => {}
            }
        }
        spans
    }

    /// The middle of the quickest of a few round trips.
    fn calibrate(&'static self) -> Option<(u64, i64)> {
        // Metal does not time an empty pass.
        let slot = self.slot().ok()?;
        let (least_work, _words) = self.inherit(slot.index, &[]).ok()?;
        let round_trip = |_| {
            let mut batch = self.batch();
            self.time_into(&mut batch, 0, |pass| least_work.encode(pass));
            self.finish();
            let (before, after, reading) = (batch.calls[0].1, record::now(), self.start_reading(batch));
            self.finish();
            reading.mapped.recv().ok()?.ok()?;
            let ticks = reading.timestamps()[0];
            is_taken(ticks).then(|| (after - before, ticks[0], before.midpoint(after)))
        };
        (0..CALIBRATIONS).filter_map(round_trip).min().map(|(_, ticks, time)| (ticks, time))
    }

    fn batch(&self) -> Batch {
        let queries = self.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * CALLS_PER_BATCH as u32,
        });
        Batch { queries, ticks: vec![[0; 2]; CALLS_PER_BATCH], calls: Vec::new() }
    }

    fn time_into(&self, batch: &mut Batch, ticket: u64, encode: impl FnOnce(&mut ComputePass)) {
        let first = 2 * batch.calls.len() as u32;
        let writes = wgpu::ComputePassTimestampWrites {
            query_set: &batch.queries,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        };
        self.submit(|encoder| {
            encode(&mut encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: None,
                timestamp_writes: Some(writes),
            }));
            batch.calls.push((ticket, record::now()));
        });
    }

    fn start_reading(&self, batch: Batch) -> Reading {
        let count = 2 * batch.calls.len() as u32;
        let buffer = |usage: BufferUsages| new_buffer(&self.device, 8 * u64::from(count), usage);
        let resolved = buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let results = buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        // Metal resolves queries without waiting for the passes that write them.
        if self.adapter.backend == wgpu::Backend::Metal {
            self.send(Request::Finish(mpsc::channel().0));
        }
        let (sender, mapped) = mpsc::channel();
        self.submit(|encoder| {
            encoder.resolve_query_set(&batch.queries, 0..count, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &results, 0, None);
            encoder.map_buffer_on_submit(&results, wgpu::MapMode::Read, .., move |result| {
                _ = sender.send(result)
            });
        });
        Reading { batch, results, mapped }
    }
}

impl Reading {
    fn timestamps(&self) -> Vec<[u64; 2]> {
        bytemuck::pod_collect_to_vec(&self.results.get_mapped_range(..))
    }

    /// Leaves the batch ready for further calls.
    fn take_spans(&mut self, clock: &mut Clock) -> Vec<GpuSpan> {
        let (fresh, calls) = (self.timestamps(), std::mem::take(&mut self.batch.calls));
        let timed: Vec<_> = (calls.iter().zip(fresh).zip(&mut self.batch.ticks))
            .map(|((call, ticks), held)| Timed {
                submitted: call.1,
                ticks,
                former_ticks: std::mem::replace(held, ticks),
            })
            .collect();
        let times = clock.times(&timed, record::now());
        if times.contains(&None) {
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                eprintln!(
                    "warning: the GPU's driver did not time some calls, so the trace lacks their kernels"
                )
            });
        }
        (calls.iter().zip(times))
            .filter_map(|(call, time)| Some(GpuSpan { ticket: call.0, time: time? }))
            .collect()
    }
}
