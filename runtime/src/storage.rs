//! A container's elements, and where their valid copies are.

use std::panic::Location;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::backends::gpu::{Gpu, GpuBuffer};
use crate::record::{self, ContainerEvent, Subject};
use crate::{Element, ErrorKind};

pub(crate) type At = &'static Location<'static>;

/// The copies that are set are the valid ones; with neither, all elements are zero.
pub struct Storage<T> {
    pub(crate) subject: Subject,
    pub(crate) created_at: At,
    host: OnceLock<Vec<T>>,
    gpu_copy: OnceLock<GpuBuffer>,
}

/// A [`Storage`] whose type is not known.
pub trait AnyStorage: Sync {
    fn subject(&self) -> Subject;

    /// Whether the host has a valid copy, and whether the GPU has.
    fn copies(&self) -> [bool; 2];

    fn fetch(&self, at: At);

    fn on_gpu(&self, gpu: &'static Gpu, at: At) -> Result<&GpuBuffer, ErrorKind>;

    /// For a call to write. It has the elements if the call `keeps` some. One that `is_tentative` gets a buffer of its own.
    fn gpu_target(
        &self,
        gpu: &'static Gpu,
        keeps: bool,
        is_tentative: bool,
        at: At,
    ) -> Result<GpuBuffer, ErrorKind>;

    /// That becomes the only valid copy.
    fn set_on_gpu(&mut self, buffer: GpuBuffer);
}

/// Of a container or a random stream.
pub(crate) fn next_id() -> u64 {
    static IDS: AtomicU64 = AtomicU64::new(1);
    IDS.fetch_add(1, Ordering::Relaxed)
}

impl<T: Element> Storage<T> {
    #[track_caller]
    pub(crate) fn new(len: usize, host: Option<Vec<T>>) -> Self {
        let bytes = (len as u64).saturating_mul(4 * T::TYPE.words() as u64);
        let subject = Subject { id: next_id(), name: "", len, bytes };
        record::container(ContainerEvent::Allocate, subject, Location::caller());
        let host = host.map_or_else(OnceLock::new, OnceLock::from);
        Self { subject, created_at: Location::caller(), host, gpu_copy: OnceLock::new() }
    }

    pub(crate) fn on_host(&self, at: At) -> &[T] {
        self.host.get_or_init(|| match self.gpu_copy.get() {
            Some(buffer) => buffer.download(self.subject, at),
            None => vec![T::ZERO; self.subject.len],
        })
    }

    /// The host's copy, once [`on_host`](Self::on_host) has made it.
    #[inline(always)]
    pub(crate) fn fetched(&self) -> &[T] {
        self.host.get().map_or(&[], Vec::as_slice)
    }

    /// Unless it `keeps` them, the elements are left as anything, and nothing is moved.
    pub(crate) fn write_on_host(&mut self, keeps: bool, at: At) -> &mut [T] {
        if !keeps {
            self.gpu_copy.take();
        }
        self.on_host(at);
        self.gpu_copy.take();
        self.host.get_mut().map_or(&mut [], Vec::as_mut_slice)
    }
}

impl<T: Element> AnyStorage for Storage<T> {
    fn subject(&self) -> Subject {
        self.subject
    }

    fn copies(&self) -> [bool; 2] {
        [self.host.get().is_some(), self.gpu_copy.get().is_some()]
    }

    fn fetch(&self, at: At) {
        self.on_host(at);
    }

    fn on_gpu(&self, gpu: &'static Gpu, at: At) -> Result<&GpuBuffer, ErrorKind> {
        if let Some(buffer) = self.gpu_copy.get() {
            return Ok(buffer);
        }
        let buffer = gpu.buffer(self.subject.bytes)?;
        match self.host.get() {
            Some(elements) => buffer.upload(elements, self.subject, at),
            None => buffer.clear(),
        }
        Ok(self.gpu_copy.get_or_init(|| buffer))
    }

    fn gpu_target(
        &self,
        gpu: &'static Gpu,
        keeps: bool,
        is_tentative: bool,
        at: At,
    ) -> Result<GpuBuffer, ErrorKind> {
        let own = if keeps { Some(self.on_gpu(gpu, at)?) } else { self.gpu_copy.get() };
        match own {
            Some(own) if !is_tentative => Ok(own.clone()),
            Some(own) if keeps => own.duplicate(self.subject.bytes),
            _ => gpu.buffer(self.subject.bytes),
        }
    }

    fn set_on_gpu(&mut self, buffer: GpuBuffer) {
        (self.host, self.gpu_copy) = (OnceLock::new(), buffer.into());
    }
}

impl<T> Drop for Storage<T> {
    fn drop(&mut self) {
        record::container(ContainerEvent::Free, self.subject, self.created_at);
    }
}
