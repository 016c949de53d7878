//! User functions, as the skeletons see them.

mod operations;
pub(crate) mod support;

use std::any::TypeId;
use std::marker::PhantomData;

use crate::{Element, Window};

/// What [`function`](crate::function) makes of a function. Implement it in no other way.
pub trait Function: Copy + Send + Sync + 'static {
    /// A tuple, in which `f32`, `i32` and `u32` stand for themselves.
    type Parameters: Parameter;
    type Output: Element;

    #[doc(hidden)]
    const DEFINITION: Definition;

    #[doc(hidden)]
    fn apply(values: Values<'_, Self>) -> Self::Output;
}

pub type Values<'a, F> = <<F as Function>::Parameters as Parameter>::Value<'a>;

/// A parameter's type, or a tuple of them, without the lifetime.
pub trait Parameter: 'static {
    type Value<'a>;
}

pub struct SliceOf<T>(PhantomData<T>);
pub struct WindowOf<T>(PhantomData<T>);

impl<T: Element> Parameter for T {
    type Value<'a> = T;
}

impl<T: Element> Parameter for SliceOf<T> {
    type Value<'a> = &'a [T];
}

impl<T: Element> Parameter for WindowOf<T> {
    type Value<'a> = Window<'a, T>;
}

#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub name: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub identity: TypeId,
    /// At most so many turns of loops run in one call of it, on a GPU. It may be infinite.
    pub turns: f64,
    /// Its branches nest at most so deep there.
    pub nesting: u32,
    /// The WGSL after the function's name, with holes `$0$`, `$1$` and so on.
    pub template: &'static str,
    pub holes: fn(&mut Linker) -> Vec<String>,
}

/// Gathers the WGSL of functions and of all that they call, each once.
#[derive(Default)]
pub struct Linker {
    linked: Vec<TypeId>,
    pub(crate) source: String,
}

impl Linker {
    /// Returns the function's name in the WGSL.
    pub fn link(&mut self, definition: &Definition) -> String {
        let known = self.linked.iter().position(|&linked| linked == definition.identity);
        let name = format!("user{}", known.unwrap_or(self.linked.len()));
        if known.is_none() {
            self.linked.push(definition.identity);
            let holes = (definition.holes)(self);
            let parts =
                definition.template.split('$').enumerate().map(|(index, part)| match part.parse::<usize>() {
                    Ok(hole) if index % 2 == 1 => &holes[hole],
                    _ => part,
                });
            self.source.extend(["// ", definition.name, "\nfn ", &name].into_iter().chain(parts));
        }
        name
    }
}

/// Lets a plain reduction or scan be one with a map in it.
#[derive(Clone, Copy)]
pub(crate) struct Unchanged<T>(PhantomData<T>);

impl<T: Element> Function for Unchanged<T> {
    type Parameters = (T,);
    type Output = T;

    const DEFINITION: Definition = Definition {
        name: "unchanged",
        file: "",
        line: 0,
        identity: TypeId::of::<Self>(),
        turns: 0.0,
        nesting: 0,
        template: "(x: $0$) -> $0$ { return x; }\n",
        holes: |_| vec![T::WGSL.to_owned()],
    };

    #[inline(always)]
    fn apply((value,): (T,)) -> T {
        value
    }
}
