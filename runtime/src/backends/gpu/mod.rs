//! The wgpu back end. A call is submitted and left to run: only a download waits, and a call
//! whose loops the driver may cut short.

mod buffers;
mod chores;
mod clock;
mod faults;
mod kernel;
mod lacks;
mod passes;
mod pipeline;
mod software;
mod submitter;
mod timing;

use std::any::TypeId;
use std::panic::Location;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

pub(crate) use buffers::GpuBuffer;
pub(crate) use passes::Job;

use crate::function::Needs;
use crate::{ErrorKind, record};
use submitter::Request;

/// An `f64`'s bits are reached through a `u64`.
const OF_F64: wgpu::Features = wgpu::Features::SHADER_F64.union(wgpu::Features::SHADER_INT64);

pub struct Gpu {
    device: wgpu::Device,
    requests: SyncSender<Request>,
    /// Nanoseconds for each tick of a timestamp.
    tick: f64,
    adapter: wgpu::AdapterInfo,
    limits: wgpu::Limits,
    pipelines: Mutex<FxHashMap<pipeline::Key, pipeline::Pipeline>>,
    inheritance: OnceLock<pipeline::Pipeline>,
    subnormals: OnceLock<Result<bool, ErrorKind>>,
    has_f64: OnceLock<bool>,
    /// By user function.
    needs: Mutex<FxHashMap<TypeId, Needs>>,
    faults: Mutex<faults::Faults>,
    fault_buffer: wgpu::Buffer,
    /// Spare buffers, oldest first.
    pool: Mutex<Vec<wgpu::Buffer>>,
    timer: Mutex<timing::Timer>,
}

static GPU: OnceLock<Result<Gpu, ErrorKind>> = OnceLock::new();

fn new_buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

impl Gpu {
    pub fn get(at: &'static Location<'static>) -> Result<&'static Self, ErrorKind> {
        let start = || {
            let _starting = record::runtime_work("start the GPU", at);
            Self::start()
        };
        GPU.get_or_init(start).as_ref().map_err(Clone::clone)
    }

    pub fn started() -> Option<&'static Self> {
        GPU.get()?.as_ref().ok()
    }

    fn start() -> Result<Self, ErrorKind> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let fastest = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = match std::env::var("WGPU_ADAPTER_NAME") {
            Ok(wanted) => (pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()))
                .into_iter())
            .find(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted.to_lowercase())),
            Err(_) => pollster::block_on(instance.request_adapter(&fastest)).ok(),
        };
        let adapter = adapter.ok_or(ErrorKind::NoAdapter)?;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: adapter.limits(),
            required_features: adapter.features() & (wgpu::Features::TIMESTAMP_QUERY | OF_F64),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| ErrorKind::Device(error.to_string()))?;
        let fault_buffer =
            new_buffer(&device, 4 * u64::from(faults::SLOTS), BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Ok(Self {
            limits: device.limits(),
            tick: queue.get_timestamp_period().into(),
            requests: submitter::start(device.clone(), queue)?,
            adapter: adapter.get_info(),
            fault_buffer,
            device,
            pipelines: Mutex::default(),
            inheritance: OnceLock::new(),
            subnormals: OnceLock::new(),
            has_f64: OnceLock::new(),
            needs: Mutex::default(),
            faults: Mutex::default(),
            pool: Mutex::default(),
            timer: Mutex::default(),
        })
    }

    pub fn name(&self) -> String {
        self.adapter.name.clone()
    }

    pub fn wait(&self, at: &'static Location<'static>) {
        let _waiting = record::runtime_work("wait for the GPU", at);
        self.finish();
    }

    fn finish(&self) {
        let (done, is_done) = mpsc::channel();
        self.send(Request::Finish(done));
        is_done.recv().expect("the GPU was lost");
    }

    /// Without that thread the GPU is lost, which the next wait reports.
    fn send(&self, request: Request) {
        let _ = self.requests.send(request);
    }

    fn submit(&self, encode: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encode(&mut encoder);
        self.send(Request::Submit(encoder.finish()));
    }

    /// Turns a failure of `work` into an error, where wgpu would panic.
    fn checked<T>(&self, filter: wgpu::ErrorFilter, work: impl FnOnce() -> T) -> Result<T, ErrorKind> {
        let scope = self.device.push_error_scope(filter);
        let result = work();
        pollster::block_on(scope.pop()).map_or(Ok(result), |error| Err(ErrorKind::Device(error.to_string())))
    }
}
