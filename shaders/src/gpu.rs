//! The device, and the few wgpu idioms that every pass uses.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use bytemuck::Pod;
use wgpu::{
    BindingResource, Buffer, BufferUsages, CommandEncoder, ComputePipeline, RenderPass, RenderPipeline,
};

use crate::stopwatch::{PassTimes, SUBMISSION, Stopwatch};

/// Joins WGSL files into one module's source.
macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/wgsl/", $file, ".wgsl"))),+)
    };
}
pub(crate) use wgsl;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    #[error(
        "no graphics adapter was found: install your GPU's Vulkan driver, or Mesa's software one \
         (on Debian and Ubuntu: apt install mesa-vulkan-drivers libvulkan1)"
    )]
    NoAdapter,
    #[error("the graphics adapter cannot be used: {0}")]
    Unusable(String),
    #[error("the graphics adapter has too little memory left")]
    OutOfMemory,
    #[error("the graphics device was lost, as when its driver is reset: try again")]
    Lost,
    #[error(transparent)]
    Trace(#[from] tracescape_core::Error),
}

#[derive(Clone, Debug)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Tells devices apart. wgpu takes the first of one instance for the first of another.
    pub(crate) number: u64,
    /// The first error that nothing caught. A lost device causes many, so none may panic.
    fault: Arc<OnceLock<String>>,
    stopwatch: Option<Arc<Mutex<Stopwatch>>>,
}

impl Gpu {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        static DEVICES: AtomicU64 = AtomicU64::new(0);
        let number = DEVICES.fetch_add(1, Ordering::Relaxed);
        Self { device, queue, number, fault: Arc::default(), stopwatch: None }
    }

    /// The same device, with its passes timed if it has timestamps, or with none timed.
    pub(crate) fn timed(&self, is_timed: bool) -> Self {
        let stopwatch = (is_timed && self.has_timestamps()).then(|| Stopwatch::new(&self.device));
        Self { stopwatch: stopwatch.map(|stopwatch| Arc::new(Mutex::new(stopwatch))), ..self.clone() }
    }

    pub(crate) fn with_stopwatch<T>(&self, work: impl FnOnce(&mut Stopwatch) -> T) -> Option<T> {
        Some(work(&mut *self.stopwatch.as_ref()?.lock().ok()?))
    }

    pub fn has_timestamps(&self) -> bool {
        self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY)
    }

    /// Of the frames that the GPU has finished since the last asking.
    pub(crate) fn pass_times(&self) -> Vec<PassTimes> {
        // A lost device has no times to give.
        let _ = self.poll(wgpu::PollType::Poll);
        self.with_stopwatch(|stopwatch| stopwatch.frames.try_iter().collect()).unwrap_or_default()
    }

    /// None if the GPU's memory ran out during `work`, or it [is lost](Self::is_lost). All that
    /// `work` made is then unusable.
    pub(crate) fn within_memory<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        match self.catching(work) {
            (_, Some(wgpu::Error::OutOfMemory { .. })) => None,
            (result, None) => Some(result),
            (_, Some(_)) if self.is_lost() => None,
            (_, Some(bug)) => panic!("{bug}"),
        }
    }

    /// A lack of memory comes before the errors that follow from it.
    fn catching<T>(&self, work: impl FnOnce() -> T) -> (T, Option<wgpu::Error>) {
        let [memory, validity] = [wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Validation]
            .map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let invalid = pollster::block_on(validity.pop());
        (result, pollster::block_on(memory.pop()).or(invalid))
    }

    /// A lost device makes only invalid buffers. Its one callback for the news may be another's.
    pub fn is_lost(&self) -> bool {
        let probe = wgpu::BufferDescriptor {
            label: Some("probe"),
            size: wgpu::COPY_BUFFER_ALIGNMENT,
            usage: BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        };
        let (_, error) = self.catching(|| self.device.create_buffer(&probe).unmap());
        matches!(error, Some(wgpu::Error::Validation { .. }))
    }

    /// wgpu panics if this is how it learns that the device is lost.
    fn poll(&self, how: wgpu::PollType) -> Result<(), GpuError> {
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(how))) {
            Ok(polled) => polled.map(drop).map_err(|error| GpuError::Unusable(error.to_string())),
            Err(_) if self.is_lost() => Err(GpuError::Lost),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }

    /// The fastest adapter, or the one that `WGPU_ADAPTER_NAME` and `WGPU_BACKEND` choose.
    pub fn adapter() -> Result<wgpu::Adapter, GpuError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
        let rank = |adapter: &wgpu::Adapter| match adapter.get_info().device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::IntegratedGpu => 1,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
            wgpu::DeviceType::Cpu => 3,
        };
        (pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all())).into_iter())
            .filter(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted))
            .min_by_key(rank)
            .ok_or(GpuError::NoAdapter)
    }

    pub fn headless() -> Result<Self, GpuError> {
        let adapter = Self::adapter()?;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| GpuError::Unusable(error.to_string()))?;
        let gpu = Self::new(device, queue);
        let fault = gpu.fault.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error| drop(fault.set(error.to_string()))));
        Ok(gpu)
    }

    pub fn name(&self) -> String {
        self.device.adapter_info().name
    }

    pub fn is_software(&self) -> bool {
        self.device.adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Blocks until all submitted work is done, and tells if any of it has failed.
    pub fn wait(&self) -> Result<(), GpuError> {
        self.poll(wgpu::PollType::wait_indefinitely())?;
        match self.fault.get() {
            _ if self.is_lost() => Err(GpuError::Lost),
            Some(fault) => Err(GpuError::Unusable(fault.clone())),
            None => Ok(()),
        }
    }

    /// A texture's texels, row by row.
    pub fn read_texture(&self, texture: &wgpu::Texture) -> Result<Vec<u8>, GpuError> {
        let row_len = texture.width() * texture.format().block_copy_size(None).unwrap_or_default();
        let stride = row_len.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let padded: Vec<u8> =
            self.read_back(u64::from(stride) * u64::from(texture.height()), |encoder, buffer| {
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    texture.size(),
                );
            })?;
        Ok(padded.chunks(stride as usize).flat_map(|row| &row[..row_len as usize]).copied().collect())
    }

    pub(crate) fn read<T: Pod>(&self, source: &Buffer, len: usize) -> Result<Vec<T>, GpuError> {
        let size = (len * size_of::<T>()) as u64;
        self.read_back(size, |encoder, buffer| encoder.copy_buffer_to_buffer(source, 0, buffer, 0, size))
    }

    fn read_back<T: Pod>(
        &self,
        size: u64,
        copy: impl FnOnce(&mut CommandEncoder, &Buffer),
    ) -> Result<Vec<T>, GpuError> {
        let buffer = self.within_memory(|| self.readable(size)).ok_or(GpuError::OutOfMemory)?;
        self.submit(|encoder| copy(encoder, &buffer));
        // A failure to map is a lost device, which `wait` reports.
        buffer.map_async(wgpu::MapMode::Read, .., drop);
        self.wait()?;
        Ok(bytemuck::cast_slice(&buffer.get_mapped_range(..)).to_vec())
    }

    fn buffer(&self, label: &str, size: u64, usage: BufferUsages) -> Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    pub(crate) fn readable(&self, size: u64) -> Buffer {
        self.buffer("readback", size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    pub(crate) fn submit<T>(&self, record: impl FnOnce(&mut CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        // The second has the software adapter take the first one's stamp before any work.
        for _ in self.stopwatch.iter().flat_map(|_| 0..2) {
            self.compute_pass(&mut encoder, SUBMISSION);
        }
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        result
    }

    /// A zeroed storage buffer with room for `len` values, and for one at least.
    pub(crate) fn storage<T: Pod>(&self, label: &str, len: usize, also: BufferUsages) -> Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST | also;
        self.buffer(label, (len.max(1) * size_of::<T>()) as u64, usage)
    }

    pub(crate) fn upload<T: Pod>(&self, label: &str, values: &[T], usage: BufferUsages) -> Buffer {
        // Not `create_buffer_init`, which panics when memory has run out.
        let buffer = self.buffer(label, size_of_val(values) as u64, usage | BufferUsages::COPY_DST);
        self.write(&buffer, 0, values);
        buffer
    }

    pub(crate) fn write<T: Pod>(&self, buffer: &Buffer, first: usize, values: &[T]) {
        self.queue.write_buffer(buffer, (first * size_of::<T>()) as u64, bytemuck::cast_slice(values));
    }

    pub(crate) fn texture(
        &self,
        label: &str,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        samples: u32,
        usage: wgpu::TextureUsages,
        view_formats: &[wgpu::TextureFormat],
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(label),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: samples,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats,
        })
    }

    pub(crate) fn write_texels(
        &self,
        texture: &wgpu::Texture,
        [x, y]: [u32; 2],
        [width, height]: [u32; 2],
        texels: &[u8],
    ) {
        self.queue.write_texture(
            wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() },
            texels,
            wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(texels.len() as u32 / height),
                ..Default::default()
            },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }

    pub(crate) fn module(&self, label: &str, source: &str) -> wgpu::ShaderModule {
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        })
    }

    pub(crate) fn compute_pipeline(&self, label: &str, source: &str) -> ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(label),
            layout: None,
            module: &self.module(label, source),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// Binds `resources` in order, from binding 0.
    fn bind(&self, layout: &wgpu::BindGroupLayout, resources: &[BindingResource]) -> wgpu::BindGroup {
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource: resource.clone() })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    pub(crate) fn set_pipeline(
        &self,
        pass: &mut RenderPass,
        pipeline: &RenderPipeline,
        resources: &[BindingResource],
    ) {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.bind(&pipeline.get_bind_group_layout(0), resources), &[]);
    }

    fn compute_pass<'e>(&self, encoder: &'e mut CommandEncoder, name: &'static str) -> wgpu::ComputePass<'e> {
        let query = self.with_stopwatch(|stopwatch| stopwatch.time(name)).flatten();
        let timestamp_writes = query.as_ref().map(|(query_set, index)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(*index),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some(name), timestamp_writes })
    }

    pub(crate) fn dispatch(
        &self,
        encoder: &mut CommandEncoder,
        name: &'static str,
        pipeline: &ComputePipeline,
        resources: &[BindingResource],
        [x, y]: [usize; 2],
    ) {
        let mut pass = self.compute_pass(encoder, name);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.bind(&pipeline.get_bind_group_layout(0), resources), &[]);
        pass.dispatch_workgroups(x as u32, y as u32, 1);
    }

    pub(crate) fn max_binding_len<T>(&self) -> usize {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize / size_of::<T>()
    }
}
