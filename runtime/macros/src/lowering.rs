//! The state of one function's translation.
//!
//! Every Rust expression becomes a WGSL `let` of its own. That keeps Rust's order of evaluation and
//! its precedence, and lets an `if` be a value. What only rustc knows (an operation's types, a constant,
//! another function's name) is a hole `$n$` in the template, filled when a kernel is first built.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, Ident, Type, parse_quote_spanned};

use crate::nesting::Nesting;
use crate::signature::Parameter;
use crate::statements::Destination;

pub fn refuse<T>(tokens: impl ToTokens, what: &str, advice: &str) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, format!("{what} cannot be part of a user function: {advice}")))
}

pub fn probe_name(index: usize) -> Ident {
    Ident::new(&format!("probe{index}"), Span::mixed_site())
}

/// So that an error about its type points there.
pub fn located(probe: &Ident, span: Span) -> TokenStream {
    // rustc puts an error on an argument of the macro's own at the attribute.
    quote_spanned!(span=> ::core::convert::identity(#probe))
}

pub fn linker() -> Ident {
    Ident::new("linker", Span::mixed_site())
}

#[derive(Default)]
pub struct Lowering {
    pub own_name: String,
    pub template: String,
    /// Rust expressions that give each hole's text.
    pub holes: Vec<TokenStream>,
    /// Constant `f64`s, whose sum bounds the turns that the loops so far take.
    pub turns: Vec<TokenStream>,
    pub nesting: Nesting,
    /// A constant `[f64; 3]` for each look of a window, which bounds its offsets.
    pub looks: Vec<TokenStream>,
    /// The variables that count a loop of constant bounds, each with a constant `f64` that its magnitude stays within.
    pub counters: Vec<(String, TokenStream)>,
    /// A float without a suffix is an `f32`.
    pub has_narrow_floats: bool,
    pub probes: usize,
    inserts_probes: bool,
    /// Rust's names and WGSL's, innermost last.
    pub locals: Vec<(Ident, String)>,
    names: usize,
}

impl Lowering {
    pub fn new(own_name: &Ident, inserts_probes: bool, has_narrow_floats: bool) -> Self {
        Self { own_name: own_name.to_string(), inserts_probes, has_narrow_floats, ..Self::default() }
    }

    /// The template starts after the function's name.
    pub fn function(&mut self, parameters: &[Parameter], output: &Type, body: &mut Block) -> syn::Result<()> {
        let mut name_of = |own: &Type| {
            self.ask(
                "wgsl_type",
                own.span(),
                quote_spanned!(own.span()=> ::core::marker::PhantomData::<#own>),
            )
        };
        let output = name_of(output);
        let declare = |(index, Parameter { wgsl_type, rust_type, .. }): (usize, &Parameter)| {
            format!("p{index}: {}", wgsl_type.map_or_else(|| name_of(rust_type), str::to_owned))
        };
        let declared: Vec<String> = parameters.iter().enumerate().map(declare).collect();
        self.emit(format!("({}) -> {output} {{", declared.join(", ")));
        for (index, parameter) in parameters.iter().enumerate() {
            self.bind(&parameter.pattern, &format!("p{index}"))?;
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

    pub fn declare(&mut self, name: &Ident, initial: &str) {
        let variable = self.variable(initial);
        self.locals.push((name.clone(), variable));
    }

    pub fn locals_named<'a>(&'a self, expression: &'a Expr) -> impl Iterator<Item = &'a (Ident, String)> {
        self.locals
            .iter()
            .filter(move |(name, _)| matches!(expression, Expr::Path(path) if path.path.is_ident(name)))
    }

    pub fn is_local(&self, expression: &Expr) -> bool {
        self.locals_named(expression).next().is_some()
    }

    /// The variable that a local's name stands for. Of several, rustc chooses: one that a
    /// `macro_rules!` declares does not hide its caller's.
    pub fn local(&mut self, expression: &Expr) -> String {
        let (names, variables): (Vec<_>, Vec<_>) = self.locals_named(expression).cloned().unzip();
        match &variables[..] {
            [only] => only.clone(),
            _ => self.hole(quote!({ #(let #names = #variables;)* ::std::string::String::from(#expression) })),
        }
    }

    pub fn hole(&mut self, text: TokenStream) -> String {
        self.holes.push(text);
        format!("${}$", self.holes.len() - 1)
    }

    /// A hole that the function of this name in the runtime's `support.rs` fills.
    pub fn ask(&mut self, function: &str, span: Span, arguments: TokenStream) -> String {
        let (function, linker) = (Ident::new(function, span), linker());
        self.hole(quote_spanned!(span=> ::tracescape_runtime::internal::#function(#linker, #arguments)))
    }

    /// The WGSL name of the user function at that path.
    pub fn link(&mut self, path: impl ToTokens, span: Span) -> String {
        let (definition, linker) =
            (quote_spanned!(span=> ::tracescape_runtime::internal::definition_of(#path)), linker());
        self.turns.push(quote!(#definition.turns));
        self.looks.push(quote!(#definition.reach));
        self.nesting.callees.push(definition.clone());
        self.hole(quote_spanned!(span=> #linker.link(&#definition)))
    }

    /// The WGSL name of the expression's type.
    pub fn type_of(&mut self, expression: &mut Expr) -> String {
        let (span, probe) = (expression.span(), self.probe(expression));
        self.ask("wgsl_type", span, located(&probe, span))
    }

    /// The operator or method of this name, on operands of which the first has the probe's type.
    pub fn operation(&mut self, probe: &Ident, name: &str, operands: &[&str], span: Span) -> String {
        // Its WGSL loops over an exponent's bits, or over a long quotient's.
        match name {
            "powi" => self.turns.push(quote!(33.0)),
            "div" | "rem" | "is_multiple_of" => self.turns.push(quote!(8.0)),
            _ => {}
        }
        let at = located(probe, span);
        self.ask("operation", span, quote!(#at, #name, &[#(#operands),*], ::core::cfg!(debug_assertions)))
    }

    pub fn reserve_probe(&mut self) -> Ident {
        self.probes += 1;
        probe_name(self.probes - 1)
    }

    /// Ties a `PhantomData` to the expression, in a copy of the body that never runs. Rust's own
    /// inference then gives the `PhantomData` the expression's type.
    pub fn probe(&mut self, expression: &mut Expr) -> Ident {
        let probe = self.reserve_probe();
        self.tie(&probe, expression);
        probe
    }

    pub fn tie(&self, probe: &Ident, expression: &mut Expr) {
        if self.inserts_probes {
            *expression = parse_quote_spanned!(expression.span()=> ::tracescape_runtime::internal::tie(#probe, #expression));
        }
    }

    /// What may be assigned to cannot be wrapped, so its probe goes beside the value.
    pub fn probe_beside(&mut self, variable: &Expr, value: &mut Expr) -> Ident {
        let mut variable = variable.clone();
        let probe = self.probe(&mut variable);
        if self.inserts_probes {
            *value = parse_quote_spanned!(value.span()=> { #variable; #value });
        }
        probe
    }
}
