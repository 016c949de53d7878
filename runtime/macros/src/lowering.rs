//! The state of one function's translation.
//!
//! Every Rust expression becomes a WGSL `let` of its own. That keeps Rust's order of evaluation and
//! its precedence, and lets an `if` be a value. What only rustc knows (a type, a constant, another
//! function's name) is a hole `$n$` in the template, filled when a kernel is first built.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, Ident, parse_quote_spanned};

use crate::signature::Parameter;
use crate::statements::Destination;

pub fn refuse<T>(tokens: impl ToTokens, what: &str, advice: &str) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, format!("{what} cannot be part of a user function: {advice}")))
}

pub fn probe_name(index: usize) -> Ident {
    Ident::new(&format!("probe{index}"), Span::mixed_site())
}

pub struct Lowering {
    pub own_name: Ident,
    pub template: String,
    /// Rust expressions that give each hole's text.
    pub holes: Vec<TokenStream>,
    pub probes: usize,
    inserts_probes: bool,
    /// Rust's names and WGSL's, innermost last.
    pub locals: Vec<(Ident, String)>,
    names: usize,
}

impl Lowering {
    pub fn new(own_name: Ident, inserts_probes: bool) -> Self {
        Self {
            own_name,
            template: String::new(),
            holes: Vec::new(),
            probes: 0,
            inserts_probes,
            locals: Vec::new(),
            names: 0,
        }
    }

    /// The template starts after the function's name.
    pub fn function(&mut self, parameters: &[Parameter], output: &str, body: &mut Block) -> syn::Result<()> {
        let declared: Vec<String> = parameters
            .iter()
            .enumerate()
            .map(|(index, parameter)| format!("p{index}: {}", parameter.wgsl_type))
            .collect();
        self.emit(format!("({}) -> {output} {{", declared.join(", ")));
        for (index, parameter) in parameters.iter().enumerate() {
            self.declare(parameter.name.clone(), &format!("p{index}"));
        }
        self.block(body, &Destination::Return)?;
        // WGSL wants a return after an endless loop too.
        self.emit(format!("return {output}();\n}}"));
        Ok(())
    }

    pub fn emit(&mut self, line: impl AsRef<str>) {
        self.template.extend([line.as_ref(), "\n"]);
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Evaluates WGSL here, and gives the result's name.
    pub fn value(&mut self, wgsl: impl AsRef<str>) -> String {
        let name = self.fresh_name();
        self.emit(format!("let {name} = {};", wgsl.as_ref()));
        name
    }

    pub fn variable(&mut self, initial: &str) -> String {
        let name = self.fresh_name();
        self.emit(format!("var {name} = {initial};"));
        name
    }

    pub fn declare(&mut self, name: Option<Ident>, initial: &str) {
        let variable = self.variable(initial);
        self.locals.extend(name.map(|name| (name, variable)));
    }

    pub fn local(&self, expression: &Expr) -> Option<String> {
        let Expr::Path(path) = expression else { return None };
        self.locals.iter().rfind(|(name, _)| path.path.is_ident(name)).map(|(_, variable)| variable.clone())
    }

    pub fn hole(&mut self, text: TokenStream) -> String {
        self.holes.push(text);
        format!("${}$", self.holes.len() - 1)
    }

    /// A hole for a property of the expression's type, such as `wgsl_type`.
    pub fn reserve_probe(&mut self, property: &str, span: Span) -> (usize, String) {
        let (probe, property) = (probe_name(self.probes), Ident::new(property, span));
        self.probes += 1;
        (self.probes - 1, self.hole(quote_spanned!(span=> ::tracescape_runtime::internal::#property(#probe))))
    }

    /// Ties a `PhantomData` to the expression, in a copy of the body that never runs. Rust's own
    /// inference then gives the `PhantomData` the expression's type.
    pub fn probe(&mut self, expression: &mut Expr, property: &str) -> String {
        let (probe, hole) = self.reserve_probe(property, expression.span());
        self.tie(probe, expression);
        hole
    }

    pub fn tie(&self, probe: usize, expression: &mut Expr) {
        if self.inserts_probes {
            let probe = probe_name(probe);
            *expression = parse_quote_spanned!(expression.span()=> ::tracescape_runtime::internal::tie(#probe, #expression));
        }
    }
}
