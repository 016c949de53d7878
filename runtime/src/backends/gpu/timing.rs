//! Times each call on the GPU with a pair of timestamp queries, and puts it on the host's clock.
//!
//! Queries are read back in batches by the recorder's thread, so a call never waits for its own.

use std::sync::mpsc::{self, Receiver, TryRecvError};

use wgpu::{BufferUsages, ComputePass, QuerySet};

use super::courier::Errand;
use super::{Gpu, lock};
use crate::record::{self, DeviceSpan};

const CALLS_PER_BATCH: usize = 256;
const CALIBRATIONS: usize = 5;

struct Batch {
    queries: QuerySet,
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
    spare: Vec<QuerySet>,
    /// A reading of the GPU's clock, and the host's time at that moment.
    anchor: Option<(u64, i64)>,
    tickets: u64,
}

impl Gpu {
    pub(super) fn submit_timed(&self, encode: impl FnOnce(&mut ComputePass)) {
        if !record::is_on() || !self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return self.submit(|encoder| encode(&mut encoder.begin_compute_pass(&Default::default())));
        }
        // Held over the submission, so that no batch is read before its last query is queued.
        let timer = &mut *lock(&self.timer);
        if timer.anchor.is_none() {
            timer.anchor = self.calibrate();
        }
        if timer.filling.last().is_none_or(|batch| batch.calls.len() == CALLS_PER_BATCH) {
            timer.filling.push(Batch {
                queries: timer.spare.pop().unwrap_or_else(|| self.query_set()),
                calls: Vec::new(),
            });
        }
        timer.tickets += 1;
        if let Some(batch) = timer.filling.last_mut() {
            self.time_into(batch, timer.tickets, encode);
        }
        record::submitted(timer.tickets);
    }

    /// The calls that have finished since the last time; with `waits`, all of them.
    pub fn finished_calls(&self, waits: bool) -> Vec<DeviceSpan> {
        let (filled, mut reading) = {
            let timer = &mut *lock(&self.timer);
            (std::mem::take(&mut timer.filling), std::mem::take(&mut timer.reading))
        };
        reading.extend(filled.into_iter().map(|batch| self.start_reading(batch)));
        if !reading.is_empty() {
            self.send(if waits { Errand::Finish(mpsc::channel().0) } else { Errand::Poll });
        }
        let (timer, mut spans) = (&mut *lock(&self.timer), Vec::new());
        for next in reading {
            let mapped =
                if waits { next.mapped.recv().map_err(TryRecvError::from) } else { next.mapped.try_recv() };
            match mapped {
                Err(TryRecvError::Empty) => timer.reading.push(next),
                Ok(Ok(())) => {
                    spans.extend(self.align(&next, &mut timer.anchor));
                    timer.spare.push(next.batch.queries);
                }
                // The device is lost, which the program's next download reports.
                _ => {}
            }
        }
        spans
    }

    /// Clocks drift. No call starts before its submission or ends in the future, and the anchor
    /// moves as far as that demands.
    fn align(&self, reading: &Reading, anchor: &mut Option<(u64, i64)>) -> Vec<DeviceSpan> {
        let (ticks, calls) = (timestamps(&reading.results), &reading.batch.calls);
        let (anchor_ticks, anchor_time) = anchor.get_or_insert((ticks[0][0], calls[0].1));
        let since_anchor = |ticks: u64| (ticks.wrapping_sub(*anchor_ticks) as i64 as f64 * self.tick) as i64;
        let earliest = calls
            .iter()
            .zip(&ticks)
            .map(|(call, ticks)| call.1 - since_anchor(ticks[0]))
            .max()
            .unwrap_or(i64::MIN);
        *anchor_time =
            (*anchor_time).min(record::now() - since_anchor(ticks[ticks.len() - 1][1])).max(earliest);
        let span = |(call, ticks): (&(u64, i64), &[u64; 2])| DeviceSpan {
            ticket: call.0,
            time: ticks.map(|ticks| *anchor_time + since_anchor(ticks)),
        };
        calls.iter().zip(&ticks).map(span).collect()
    }

    /// The middle of the quickest of a few round trips.
    fn calibrate(&self) -> Option<(u64, i64)> {
        let round_trip = |_| {
            let mut batch = Batch { queries: self.query_set(), calls: Vec::new() };
            self.time_into(&mut batch, 0, |_| {});
            self.finish();
            let (before, after, reading) = (batch.calls[0].1, record::now(), self.start_reading(batch));
            self.finish();
            reading.mapped.recv().ok()?.ok()?;
            Some((after - before, timestamps(&reading.results)[0][0], before.midpoint(after)))
        };
        (0..CALIBRATIONS).filter_map(round_trip).min().map(|(_, ticks, time)| (ticks, time))
    }

    fn query_set(&self) -> QuerySet {
        self.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * CALLS_PER_BATCH as u32,
        })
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
        let [resolved, results] = [
            BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        ]
        .map(|usage| {
            self.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: 8 * u64::from(count),
                usage,
                mapped_at_creation: false,
            })
        });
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

fn timestamps(results: &wgpu::Buffer) -> Vec<[u64; 2]> {
    bytemuck::pod_collect_to_vec(&results.get_mapped_range(..))
}
