//! Pooled buffers, and the transfers to and from them.
//!
//! A buffer may go back to the pool while work that uses it is still queued: its next user's
//! work is queued after that.

use std::panic::Location;

use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::{Gpu, lock};
use crate::ErrorKind;
use crate::record::{self, Direction, Subject};

const MOST_POOLED_BYTES: u64 = 512 << 20;
const MOST_POOLED: usize = 256;

/// Oldest first.
#[derive(Default)]
pub(super) struct Pool(Vec<wgpu::Buffer>);

pub(crate) struct DeviceBuffer {
    gpu: &'static Gpu,
    pub(super) buffer: wgpu::Buffer,
}

impl Gpu {
    /// Room for `len` elements, holding anything.
    pub fn buffer(&'static self, len: usize) -> Result<DeviceBuffer, ErrorKind> {
        let (bytes, limit) =
            (4 * len as u64, self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size));
        if bytes > limit {
            return Err(ErrorKind::TooLarge { bytes, limit });
        }
        self.pooled(
            bytes.next_multiple_of(256).clamp(256, limit),
            BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST,
        )
    }

    pub(super) fn pooled(&'static self, size: u64, usage: BufferUsages) -> Result<DeviceBuffer, ErrorKind> {
        let mut pool = lock(&self.pool);
        let buffer = match pool.0.iter().rposition(|buffer| buffer.size() == size && buffer.usage() == usage)
        {
            Some(index) => pool.0.remove(index),
            None => {
                let descriptor =
                    wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
                self.checked(wgpu::ErrorFilter::OutOfMemory, || self.device.create_buffer(&descriptor))?
            }
        };
        Ok(DeviceBuffer { gpu: self, buffer })
    }
}

impl DeviceBuffer {
    pub fn clear(&self) {
        self.gpu.submit(|encoder| encoder.clear_buffer(&self.buffer, 0, None));
    }

    pub fn upload(&self, words: &[u32], subject: Subject, at: &'static Location<'static>) {
        let _transfer = record::transfer(Direction::ToDevice, subject, at);
        let (contents, usage) =
            (bytemuck::cast_slice(words), BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        let staging =
            self.gpu.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
        self.gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&staging, 0, &self.buffer, 0, None));
    }

    pub fn download(&self, subject: Subject, at: &'static Location<'static>) -> Vec<u32> {
        let gpu = self.gpu;
        // Waiting first keeps the kernels' time out of the transfer's.
        gpu.wait(at);
        let _transfer = record::transfer(Direction::ToHost, subject, at);
        let staging = gpu
            .pooled(self.buffer.size(), BufferUsages::MAP_READ | BufferUsages::COPY_DST)
            .expect("the host has room for a download");
        gpu.submit(|encoder| {
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &staging.buffer, 0, None);
            encoder.map_buffer_on_submit(&staging.buffer, wgpu::MapMode::Read, .., drop);
        });
        gpu.finish();
        let words =
            bytemuck::cast_slice(&staging.buffer.get_mapped_range(..)[..subject.bytes as usize]).to_vec();
        staging.buffer.unmap();
        words
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        let pool = &mut lock(&self.gpu.pool).0;
        pool.push(self.buffer.clone());
        while pool.len() > MOST_POOLED || pool.iter().map(wgpu::Buffer::size).sum::<u64>() > MOST_POOLED_BYTES
        {
            pool.remove(0);
        }
    }
}
