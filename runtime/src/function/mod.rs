//! User functions, as the skeletons see them.

mod operations;
pub(crate) mod support;
mod together;
mod types;

use std::any::TypeId;
use std::marker::PhantomData;

pub use crate::element::Type;
use crate::element::for_tuples;
use crate::{Element, Window};
pub use together::{Together, together};

/// What [`function`](crate::function) makes of a function. Implement it in no other way.
///
/// A tuple of functions that combine is one too. It combines tuples, member by member.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no user function",
    note = "put `#[function]` before its `fn`, or `lambda!(…)` around a closure"
)]
pub trait Function: Copy + Send + Sync + 'static {
    /// A tuple, in which elements stand for themselves.
    type Parameters: Parameters;
    type Output: Element;

    #[doc(hidden)]
    const DEFINITION: Definition;

    #[doc(hidden)]
    fn apply(values: Values<'_, Self>) -> Self::Output;
}

pub type Values<'a, F> = <<F as Function>::Parameters as Parameters>::Values<'a>;

/// A parameter's type, without the lifetime.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a user function",
    note = "use an element, or a `&[T]` or `Window<T>` of one. A struct needs `#[derive(Element)]`"
)]
pub trait Parameter: 'static {
    type Value<'a>;
}

/// A tuple of them.
pub trait Parameters: 'static {
    type Values<'a>;
}

macro_rules! tuple {
    ($(($P:ident $U:ident $at:tt))*) => {
        impl<$($P: Parameter),*> Parameters for ($($P,)*) {
            type Values<'a> = ($($P::Value<'a>,)*);
        }
    };
}

tuple!();
for_tuples!(tuple);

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
    /// How far its window looks at most: deeper, down and right. Each may be infinite.
    pub reach: [f64; 3],
    /// The WGSL after the function's name, with holes `$0$`, `$1$` and so on.
    pub template: &'static str,
    pub holes: fn(&mut Linker) -> Vec<String>,
}

impl Definition {
    /// Of a function of the runtime's own. `wgsl` gives all that follows its name.
    const fn built_in<F: 'static>(name: &'static str, wgsl: fn(&mut Linker) -> Vec<String>) -> Self {
        let identity = TypeId::of::<F>();
        Self {
            name,
            file: "",
            line: 0,
            identity,
            turns: 0.0,
            nesting: 0,
            reach: [0.0; 3],
            template: "$0$",
            holes: wgsl,
        }
    }

    /// As it is when it also runs the other, once.
    pub(crate) const fn with(self, other: &Self) -> Self {
        Self {
            turns: self.turns + other.turns,
            nesting: support::greatest(&[self.nesting, other.nesting]),
            ..self
        }
    }
}

/// What some WGSL asks of a GPU.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    pub f64: bool,
    /// An operation that no GPU has for an `f64`, or none that rounds as Rust does.
    pub f64_method: Option<&'static str>,
}

/// Gathers the WGSL of functions and of all that they call, each once.
#[derive(Default)]
pub struct Linker {
    linked: Vec<TypeId>,
    declared: Vec<(&'static str, Type)>,
    pub(crate) needs: Needs,
    pub(crate) source: String,
}

impl Linker {
    /// Returns the function's name in the WGSL.
    pub fn link(&mut self, definition: &Definition) -> String {
        let known = self.linked.iter().position(|&linked| linked == definition.identity);
        let name = format!("user{}", known.unwrap_or(self.linked.len()));
        if known.is_none() {
            self.linked.push(definition.identity);
            // A hole's text may name earlier holes.
            let mut holes = Vec::new();
            (definition.holes)(self).iter().for_each(|text| holes.push(filled(text, &holes)));
            self.source.extend([
                "// ",
                definition.name,
                "\nfn ",
                &name,
                &filled(definition.template, &holes),
            ]);
        }
        name
    }
}

fn filled(template: &str, holes: &[String]) -> String {
    let parts = template.split('$').enumerate().map(|(index, part)| match part.parse::<usize>() {
        Ok(hole) if index % 2 == 1 => &holes[hole],
        _ => part,
    });
    parts.collect()
}

/// Lets a plain reduction or scan be one with a map in it.
#[derive(Clone, Copy)]
pub(crate) struct Unchanged<T>(PhantomData<T>);

impl<T: Element> Function for Unchanged<T> {
    type Parameters = (T,);
    type Output = T;

    const DEFINITION: Definition = Definition::built_in::<Self>("unchanged", |linker| {
        vec![format!("(x: {0}) -> {0} {{ return x; }}\n", linker.type_name(T::TYPE))]
    });

    #[inline(always)]
    fn apply((value,): (T,)) -> T {
        value
    }
}
