//! Bounds how deep a function's branches nest in the driver, where Mesa's software one has a limit.
//!
//! A shader compiler moves what follows a jump into the branch that did not take it. So a row of
//! `if … { return … }` nests as a chain of `else if` does.

use proc_macro2::TokenStream;
use quote::quote;

#[derive(Clone, Copy, Default)]
pub struct Level {
    depth: u32,
    deepest: u32,
    pub returns: bool,
    /// It has a `break` or a `continue` of a loop around it.
    pub jumps: bool,
}

#[derive(Default)]
pub struct Nesting {
    pub level: Level,
    /// The definitions of the functions that it calls.
    pub callees: Vec<TokenStream>,
}

impl Nesting {
    /// Gives the level to [`leave`](Self::leave) to.
    pub fn enter(&mut self, levels: u32) -> Level {
        let depth = self.level.depth + levels;
        std::mem::replace(&mut self.level, Level { depth, deepest: depth, returns: false, jumps: false })
    }

    pub fn leave(&mut self, outer: Level) {
        let Level { deepest, returns, jumps, .. } = self.level;
        self.level = Level {
            depth: if returns || jumps { deepest } else { outer.depth },
            deepest: deepest.max(outer.deepest),
            returns: returns || outer.returns,
            jumps: jumps || outer.jumps,
        };
    }

    /// A constant `u32`.
    pub fn bound(&self) -> TokenStream {
        let (own, callees) = (self.level.deepest, &self.callees);
        quote!(#own + ::tracescape_runtime::internal::greatest(&[#(#callees.nesting),*]))
    }
}
