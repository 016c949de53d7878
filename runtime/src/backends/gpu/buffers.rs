//! Pooled buffers, and the transfers to and from them.
//!
//! A buffer may go back to the pool while work that uses it is still queued: its next user's
//! work is queued after that.

use std::ops::Range;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use tracescape_core::memory::locked;
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::faults::Slot;
use super::pipeline::WORDS;
use super::submitter::Request;
use super::{Gpu, new_buffer};
use crate::record::{self, Direction, Subject};
use crate::{Element, ErrorKind};

const MAX_POOLED_BYTES: u64 = 512 << 20;
const MAX_POOLED: usize = 256;

/// The nanoseconds and bytes of all transfers so far. They begin with a guess that any real one outweighs.
static TRANSFERRED: [AtomicU64; 2] = [AtomicU64::new(500_000), AtomicU64::new(1_000_000)];

pub(super) struct Pooled {
    gpu: &'static Gpu,
    pub buffer: wgpu::Buffer,
}

/// A container's elements. A clone is the same memory.
#[derive(Clone)]
pub struct GpuBuffer {
    pub(super) memory: Arc<Pooled>,
    /// Set if a call made them.
    pub(super) slot: Option<Arc<Slot>>,
    /// Set if that call was `auto`'s, which wants to know what downloading them takes.
    pub(crate) downloads: Option<Arc<AtomicU64>>,
}

/// Gives its nanoseconds. A small one tells of latency, and not of speed.
fn count_transfer(start: Instant, bytes: u64) -> u64 {
    let time = start.elapsed().as_nanos() as u64;
    if bytes >= 1 << 18 {
        TRANSFERRED.iter().zip([time, bytes]).for_each(|(sum, more)| _ = sum.fetch_add(more, Relaxed));
    }
    time
}

impl Gpu {
    /// In nanoseconds, as far as earlier ones tell.
    pub fn transfer_time(bytes: u64) -> f64 {
        bytes as f64 * TRANSFERRED[0].load(Relaxed) as f64 / TRANSFERRED[1].load(Relaxed) as f64
    }

    /// It holds anything.
    pub fn buffer(&'static self, bytes: u64) -> Result<GpuBuffer, ErrorKind> {
        Ok(GpuBuffer { memory: self.storage(bytes)?.into(), slot: None, downloads: None })
    }

    pub(super) fn storage(&'static self, bytes: u64) -> Result<Pooled, ErrorKind> {
        // A shader counts bytes in 32 bits.
        let limit =
            self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size).min(u32::MAX.into())
                & !3;
        if bytes > limit {
            return Err(ErrorKind::TooLarge { bytes, limit });
        }
        self.pooled(
            bytes.next_multiple_of(256).clamp(256, limit),
            BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
        )
    }

    pub(super) fn words(&'static self, words: Vec<u32>) -> Result<Pooled, ErrorKind> {
        if words.len() > WORDS {
            let bytes = 4 * WORDS;
            return Err(ErrorKind::Device(format!(
                "its values take over {bytes} bytes: pass the large ones in containers"
            )));
        }
        let uniforms = self.pooled(4 * WORDS as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST)?;
        self.send(Request::Write(uniforms.buffer.clone(), words));
        Ok(uniforms)
    }

    /// These words of these buffers, in one round trip.
    pub(super) fn read<'a>(
        &'static self,
        parts: impl IntoIterator<Item = (&'a wgpu::Buffer, Range<u64>)>,
    ) -> Vec<Vec<u32>> {
        let mut staged = Vec::new();
        self.submit(|encoder| {
            for (buffer, words) in parts {
                let bytes = 4 * (words.end - words.start);
                let size = bytes.next_multiple_of(256).min(buffer.size());
                let staging = self
                    .pooled(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
                    .expect("the host has room for a download");
                encoder.copy_buffer_to_buffer(buffer, 4 * words.start, &staging.buffer, 0, bytes);
                encoder.map_buffer_on_submit(&staging.buffer, wgpu::MapMode::Read, .., drop);
                staged.push((staging, bytes as usize));
            }
        });
        self.finish();
        let take = |(staging, bytes): (Pooled, usize)| {
            let words = bytemuck::cast_slice(&staging.buffer.get_mapped_range(..)[..bytes]).to_vec();
            staging.buffer.unmap();
            words
        };
        staged.into_iter().map(take).collect()
    }

    fn pooled(&'static self, size: u64, usage: BufferUsages) -> Result<Pooled, ErrorKind> {
        let mut pool = locked(&self.pool);
        let buffer = match pool.iter().rposition(|buffer| buffer.size() == size && buffer.usage() == usage) {
            Some(index) => pool.remove(index),
            None => self.checked(wgpu::ErrorFilter::OutOfMemory, || new_buffer(&self.device, size, usage))?,
        };
        Ok(Pooled { gpu: self, buffer })
    }
}

impl GpuBuffer {
    pub fn clear(&self) {
        self.memory.gpu.submit(|encoder| encoder.clear_buffer(&self.memory.buffer, 0, None));
    }

    /// With its fault, if it has one.
    pub fn duplicate(&self, bytes: u64) -> Result<Self, ErrorKind> {
        let copy = self.memory.gpu.buffer(bytes)?;
        copy.memory.copy_from(&self.memory.buffer);
        Ok(Self { slot: self.slot.clone(), ..copy })
    }

    pub fn upload<T: Element>(&self, elements: &[T], subject: Subject, at: &'static Location<'static>) {
        if elements.is_empty() {
            return;
        }
        let (_transfer, start) = (record::transfer(Direction::ToGpu, subject, at), Instant::now());
        let (words, usage) = (T::packed(elements), BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        let staging = BufferInitDescriptor { label: None, contents: bytemuck::cast_slice(&words), usage };
        self.memory.copy_from(&self.memory.gpu.device.create_buffer_init(&staging));
        count_transfer(start, subject.bytes);
    }

    /// # Panics
    /// If a call that led to the elements met a fault.
    pub fn download<T: Element>(&self, subject: Subject, at: &'static Location<'static>) -> Vec<T> {
        let gpu = self.memory.gpu;
        // Waiting first keeps the kernels' time out of the transfer's.
        gpu.wait(at);
        let (_transfer, start) = (record::transfer(Direction::ToHost, subject, at), Instant::now());
        let mut parts =
            gpu.read([(&self.memory.buffer, 0..subject.bytes / 4)].into_iter().chain(self.fault_word()));
        if let Some(&fault) = parts[1..].iter().flatten().find(|&&fault| fault != 0) {
            panic!("{}, so what {}:{} reads has no value", gpu.describe_fault(fault), at.file(), at.line());
        }
        let (elements, time) = (T::unpacked(parts.swap_remove(0)), count_transfer(start, subject.bytes));
        self.downloads.iter().for_each(|sum| _ = sum.fetch_add(time, Relaxed));
        elements
    }

    /// Waits for the calls that make the elements.
    pub fn has_fault(&self, at: &'static Location<'static>) -> bool {
        self.memory.gpu.wait(at);
        self.memory.gpu.read(self.fault_word()).iter().flatten().any(|&fault| fault != 0)
    }

    fn fault_word(&self) -> Option<(&wgpu::Buffer, Range<u64>)> {
        let index = u64::from(self.slot.as_ref()?.index);
        Some((&self.memory.gpu.fault_buffer, index..index + 1))
    }
}

impl Pooled {
    fn copy_from(&self, source: &wgpu::Buffer) {
        self.gpu.submit(|encoder| encoder.copy_buffer_to_buffer(source, 0, &self.buffer, 0, None));
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        let pool = &mut *locked(&self.gpu.pool);
        pool.push(self.buffer.clone());
        while pool.len() > MAX_POOLED || pool.iter().map(wgpu::Buffer::size).sum::<u64>() > MAX_POOLED_BYTES {
            pool.remove(0);
        }
    }
}
