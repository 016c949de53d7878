//! Containers that know where their valid copies are.

use std::fmt;
use std::panic::Location;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::ErrorKind;
use crate::backends::gpu::{Gpu, GpuBuffer};
use crate::element::Element;
use crate::record::{self, ContainerEvent, Subject};

/// The result of a reduction. It stays where it was made until [`get`](Container::get) asks for
/// it, and as an argument it is the same for every element.
pub type Scalar<T> = Container<T, 0>;
pub type Vector<T> = Container<T, 1>;
pub type Matrix<T> = Container<T, 2>;
pub type Tensor3<T> = Container<T, 3>;
pub type Tensor4<T> = Container<T, 4>;

/// Elements in row-major order, on the host, on the GPU or on both. They move only when a side
/// that lacks them reads them.
pub struct Container<T: Element, const RANK: usize> {
    shape: [usize; RANK],
    pub(crate) storage: Storage,
    element: std::marker::PhantomData<T>,
}

/// A container without its type. The copies that are set are the valid ones; with neither, all
/// elements are zero.
pub struct Storage {
    pub(crate) id: u64,
    name: &'static str,
    pub(crate) len: usize,
    created_at: &'static Location<'static>,
    host: OnceLock<Vec<u32>>,
    gpu_copy: OnceLock<GpuBuffer>,
}

impl Storage {
    #[track_caller]
    fn new(len: usize, host: Option<Vec<u32>>) -> Self {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let (id, host) =
            (IDS.fetch_add(1, Ordering::Relaxed), host.map_or_else(OnceLock::new, OnceLock::from));
        let storage =
            Self { id, name: "", len, created_at: Location::caller(), host, gpu_copy: OnceLock::new() };
        record::container(ContainerEvent::Allocate, storage.subject(), Location::caller());
        storage
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject { id: self.id, name: self.name, bytes: 4 * self.len as u64 }
    }

    pub(crate) fn on_host(&self, at: &'static Location<'static>) -> &[u32] {
        self.host.get_or_init(|| match self.gpu_copy.get() {
            Some(buffer) => buffer.download(self.subject(), at),
            None => vec![0; self.len],
        })
    }

    /// The host's copy, once [`on_host`](Self::on_host) has made it.
    #[inline(always)]
    pub(crate) fn fetched<T: Element>(&self) -> &[T] {
        bytemuck::cast_slice(self.host.get().map_or(&[], Vec::as_slice))
    }

    /// Unless it `keeps` them, the elements are left as anything, and nothing is moved.
    pub(crate) fn write_on_host(&mut self, keeps: bool, at: &'static Location<'static>) -> &mut [u32] {
        if !keeps {
            self.gpu_copy.take();
        }
        self.on_host(at);
        self.gpu_copy.take();
        self.host.get_mut().map_or(&mut [], Vec::as_mut_slice)
    }

    pub(crate) fn on_gpu(
        &self,
        gpu: &'static Gpu,
        at: &'static Location<'static>,
    ) -> Result<&GpuBuffer, ErrorKind> {
        if let Some(buffer) = self.gpu_copy.get() {
            return Ok(buffer);
        }
        let buffer = gpu.buffer(self.len)?;
        match self.host.get() {
            Some(words) => buffer.upload(words, self.subject(), at),
            None => buffer.clear(),
        }
        Ok(self.gpu_copy.get_or_init(|| buffer))
    }

    /// Runs `write` on the GPU's copy. If that fails, the container is as it was.
    pub(crate) fn write_on_gpu(
        &mut self,
        gpu: &'static Gpu,
        keeps: bool,
        at: &'static Location<'static>,
        write: impl FnOnce(&mut GpuBuffer) -> Result<(), ErrorKind>,
    ) -> Result<(), ErrorKind> {
        if keeps {
            self.on_gpu(gpu, at)?;
        }
        if let Some(buffer) = self.gpu_copy.get_mut() {
            write(buffer)?;
        } else {
            let mut buffer = gpu.buffer(self.len)?;
            write(&mut buffer)?;
            self.gpu_copy = buffer.into();
        }
        self.host.take();
        Ok(())
    }

    /// Runs `write` on a copy, and waits. Only if it had no fault does that become the container's.
    pub(crate) fn try_on_gpu(
        &mut self,
        gpu: &'static Gpu,
        keeps: bool,
        at: &'static Location<'static>,
        write: impl FnOnce(&mut GpuBuffer) -> Result<(), ErrorKind>,
    ) -> Result<bool, ErrorKind> {
        let mut buffer = gpu.buffer(self.len)?;
        if keeps {
            buffer.copy_from(self.on_gpu(gpu, at)?);
        }
        write(&mut buffer)?;
        let is_sound = !buffer.has_fault(at);
        if is_sound {
            (self.host, self.gpu_copy) = (OnceLock::new(), buffer.into());
        }
        Ok(is_sound)
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        record::container(ContainerEvent::Free, self.subject(), self.created_at);
    }
}

#[track_caller]
fn len_of(shape: &[usize]) -> usize {
    shape
        .iter()
        .try_fold(1_usize, |len, &extent| len.checked_mul(extent))
        .expect("the shape's size overflows")
}

impl<T: Element, const RANK: usize> Container<T, RANK> {
    /// Takes no memory until a back end uses it.
    #[track_caller]
    pub fn zeros(shape: [usize; RANK]) -> Self {
        Self { shape, storage: Storage::new(len_of(&shape), None), element: std::marker::PhantomData }
    }

    /// # Panics
    /// If there are not as many elements as the shape holds.
    #[track_caller]
    pub fn from_vec(shape: [usize; RANK], elements: Vec<T>) -> Self {
        assert!(
            elements.len() == len_of(&shape),
            "{} elements do not fill the shape {shape:?}",
            elements.len()
        );
        let storage = Storage::new(elements.len(), Some(bytemuck::allocation::cast_vec(elements)));
        Self { shape, storage, element: std::marker::PhantomData }
    }

    /// `element` gets each position in row-major order.
    #[track_caller]
    pub fn from_fn(shape: [usize; RANK], element: impl FnMut(usize) -> T) -> Self {
        Self::from_vec(shape, (0..len_of(&shape)).map(element).collect())
    }

    /// Names it in the trace.
    pub fn named(mut self, name: &'static str) -> Self {
        self.storage.name = name;
        record::container(ContainerEvent::Name, self.storage.subject(), self.storage.created_at);
        self
    }

    /// The same elements in another shape. Nothing moves.
    ///
    /// # Panics
    /// If the shapes hold different numbers of elements.
    #[track_caller]
    pub fn reshape<const NEW_RANK: usize>(self, shape: [usize; NEW_RANK]) -> Container<T, NEW_RANK> {
        assert!(len_of(&shape) == self.len(), "the shape {:?} cannot become {shape:?}", self.shape);
        Container { shape, storage: self.storage, element: self.element }
    }

    pub fn shape(&self) -> [usize; RANK] {
        self.shape
    }

    pub(crate) fn extents(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.storage.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for the GPU and fetches the elements, if the host lacks them.
    ///
    /// # Panics
    /// If a GPU call that led to them did what panics in Rust, or their GPU has been lost.
    #[track_caller]
    pub fn as_slice(&self) -> &[T] {
        let words = self.storage.on_host(Location::caller());
        record::container(ContainerEvent::Read, self.storage.subject(), Location::caller());
        bytemuck::cast_slice(words)
    }

    /// As [`as_slice`](Self::as_slice), and drops the GPU's copy.
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.storage.on_host(Location::caller());
        record::container(ContainerEvent::Write, self.storage.subject(), Location::caller());
        bytemuck::cast_slice_mut(self.storage.write_on_host(true, Location::caller()))
    }
}

impl<T: Element> Scalar<T> {
    /// The value, which a trace plots under the scalar's name: that of its call, at first.
    ///
    /// # Panics
    /// As [`as_slice`](Container::as_slice) does.
    #[track_caller]
    pub fn get(&self) -> T {
        let value: T = bytemuck::cast(self.storage.on_host(Location::caller())[0]);
        record::container(ContainerEvent::Value(value.into()), self.storage.subject(), Location::caller());
        value
    }
}

impl<T: Element> From<Vec<T>> for Vector<T> {
    #[track_caller]
    fn from(elements: Vec<T>) -> Self {
        Self::from_vec([elements.len()], elements)
    }
}

impl<T: Element, const RANK: usize> Clone for Container<T, RANK> {
    /// Copies on the host.
    #[track_caller]
    fn clone(&self) -> Self {
        Self::from_vec(self.shape, self.as_slice().to_vec())
    }
}

/// Moves nothing, so it shows where the elements are and not what they are.
impl<T: Element, const RANK: usize> fmt::Debug for Container<T, RANK> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Storage { name, host, gpu_copy, .. } = &self.storage;
        let mut fields = out.debug_struct("Container");
        fields.field("name", name).field("shape", &self.shape);
        fields.field("on_host", &host.get().is_some()).field("on_device", &gpu_copy.get().is_some()).finish()
    }
}
