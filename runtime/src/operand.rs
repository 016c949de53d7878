//! An argument as everything but the CPU's loops sees it: by its role, and without its type.

use std::any::TypeId;

use crate::Element;
use crate::element::AnyElement;
use crate::function::{Definition, Type};
use crate::record::Access;
use crate::storage::AnyStorage;

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Uniform(&'a dyn AnyElement),
    Elementwise {
        shape: &'a [usize],
    },
    Strided(&'a Stride),
    Scalar,
    Random,
    Index,
    Axis(usize),
    Along(usize),
    InPlace(TypeId),
    Window(WindowRole<'a>),
    Draws {
        stream: u64,
        key: (u32, u32),
    },
    /// The function's value. Its own arguments are so many before this one.
    Fused(&'static Definition, usize),
}

#[derive(Clone, Copy)]
pub struct WindowRole<'a> {
    pub size: [usize; 3],
    pub stride: [usize; 2],
    pub rim: [usize; 3],
    /// Its number in the WGSL.
    pub edge: u8,
    pub pad: Option<&'a dyn AnyElement>,
}

#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub role: Role<'a>,
    pub element: Type,
    pub storage: Option<&'a dyn AnyStorage>,
}

impl<'a> Operand<'a> {
    #[inline]
    pub(crate) fn new<T: Element>(role: Role<'a>, storage: Option<&'a dyn AnyStorage>) -> Self {
        Self { role, element: T::TYPE, storage }
    }

    /// How it reads which container, for the trace.
    pub(crate) fn read(&self) -> Option<(Access, u64)> {
        let access = match self.role {
            Role::Elementwise { .. } => Access::Elementwise,
            Role::Scalar => Access::Scalar,
            _ => Access::Random,
        };
        Some((access, self.storage?.subject().id))
    }

    pub(crate) fn window(&self) -> Option<WindowRole<'a>> {
        if let Role::Window(window) = self.role { Some(window) } else { None }
    }

    pub(crate) fn fused(&self) -> Option<&'static Definition> {
        if let Role::Fused(function, _) = self.role { Some(function) } else { None }
    }

    /// Its sizes and values. Their number depends on its role and type alone.
    pub(crate) fn append_words(&self, shape: &[usize], words: &mut Vec<u32>) {
        match self.role {
            Role::Uniform(value) => value.append_to(words),
            Role::Strided(stride) => words.extend(stride.words()),
            Role::Random => words.push(self.storage.map_or(0, |storage| storage.subject().len as u32)),
            Role::Axis(axis) | Role::Along(axis) => {
                words.extend([shape[axis + 1..].iter().product::<usize>() as u32, shape[axis] as u32])
            }
            Role::Window(WindowRole { size, stride, rim, pad, .. }) => {
                words.extend(
                    size.into_iter().chain(stride).chain(rim).map(|own| own.min(i32::MAX as usize) as u32),
                );
                pad.into_iter().for_each(|pad| pad.append_to(words));
            }
            Role::Draws { key, .. } => key.put(words),
            Role::Elementwise { .. } | Role::Scalar | Role::Index | Role::InPlace(_) | Role::Fused(..) => {}
        }
    }
}

/// All its positions lie within the container.
#[derive(Clone, Copy, Debug)]
pub struct Stride {
    pub(crate) start: usize,
    pub(crate) step: isize,
    pub(crate) len: usize,
}

impl Stride {
    #[track_caller]
    pub(crate) fn new(start: usize, step: isize, of: usize) -> Self {
        assert!(step != 0, "a stride cannot be 0");
        let ahead = if step > 0 { of.saturating_sub(start) } else { start.saturating_add(1) };
        Self { start, step, len: if start < of { ahead.div_ceil(step.unsigned_abs()) } else { 0 } }
    }

    pub(crate) fn words(&self) -> [u32; 2] {
        [self.start as u32, self.step as u32]
    }

    #[inline(always)]
    pub(crate) fn position(self, nth: usize) -> usize {
        self.start.wrapping_add_signed(nth as isize * self.step)
    }
}
