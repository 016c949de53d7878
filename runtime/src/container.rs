//! Containers that know where their valid copies are.

use std::fmt;
use std::panic::Location;

use tracescape_core::snapshot::Snapshot;

use crate::element::Element;
use crate::record::{self, ContainerEvent};
use crate::storage::{AnyStorage, Storage};

/// Along each side of a snapshot.
const SNAPSHOT_CELLS: usize = 64;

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
    pub(crate) shape: [usize; RANK],
    pub(crate) storage: Storage<T>,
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
        Self { shape, storage: Storage::new(len_of(&shape), None) }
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
        let storage = Storage::new(elements.len(), Some(elements));
        Self { shape, storage }
    }

    /// `element` gets each position in row-major order.
    #[track_caller]
    pub fn from_fn(shape: [usize; RANK], element: impl FnMut(usize) -> T) -> Self {
        Self::from_vec(shape, (0..len_of(&shape)).map(element).collect())
    }

    /// Names it in the trace.
    pub fn named(mut self, name: &'static str) -> Self {
        self.storage.subject.name = name;
        record::container(ContainerEvent::Name, self.storage.subject, self.storage.created_at);
        self
    }

    /// The same elements in another shape. Nothing moves.
    ///
    /// # Panics
    /// If the shapes hold different numbers of elements.
    #[track_caller]
    pub fn reshape<const NEW_RANK: usize>(self, shape: [usize; NEW_RANK]) -> Container<T, NEW_RANK> {
        assert!(len_of(&shape) == self.len(), "the shape {:?} cannot become {shape:?}", self.shape);
        Container { shape, storage: self.storage }
    }

    pub fn shape(&self) -> [usize; RANK] {
        self.shape
    }

    pub(crate) fn extents(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.storage.subject.len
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
        let elements = self.storage.on_host(Location::caller());
        record::container(ContainerEvent::Read, self.storage.subject, Location::caller());
        elements
    }

    /// As [`as_slice`](Self::as_slice), and drops the GPU's copy.
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self.storage.on_host(Location::caller());
        record::container(ContainerEvent::Write, self.storage.subject, Location::caller());
        self.storage.write_on_host(true, Location::caller())
    }

    /// Puts a heat map of the elements' `value` into the trace, of up to 64 cells a side. Those of one `name` play as
    /// a series. It fetches the elements as [`as_slice`](Self::as_slice) does, but only while a recording is on.
    #[track_caller]
    pub fn snapshot(&self, name: &'static str, value: impl Fn(T) -> f64) {
        if record::is_on() && !self.is_empty() {
            let at = Location::caller();
            record::snapshot(name, self.storage.subject, at, || {
                let values = self.storage.on_host(at).iter().map(|&element| value(element));
                Snapshot::new(self.shape.to_vec(), values, SNAPSHOT_CELLS)
            });
        }
    }
}

impl<T: Element> Scalar<T> {
    /// The value. A trace plots a number under the scalar's name: that of its call, at first.
    ///
    /// # Panics
    /// As [`as_slice`](Container::as_slice) does.
    #[track_caller]
    pub fn get(&self) -> T {
        let value = self.storage.on_host(Location::caller())[0];
        record::container(ContainerEvent::Value(value.as_number()), self.storage.subject, Location::caller());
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
        let ([on_host, on_device], mut fields) = (self.storage.copies(), out.debug_struct("Container"));
        fields.field("name", &self.storage.subject.name).field("shape", &self.shape);
        fields.field("on_host", &on_host).field("on_device", &on_device).finish()
    }
}
