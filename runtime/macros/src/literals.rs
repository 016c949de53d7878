//! Numbers as they are written, and the types that they get.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, FnArg, ItemFn, Lit, LitFloat, LitInt, Stmt};

use crate::lowering::{Lowering, located, refuse};
use crate::signature::NUMBERS;

fn any_word(tokens: TokenStream, is_it: &dyn Fn(&str) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => any_word(group.stream(), is_it),
        TokenTree::Punct(_) => false,
        word => is_it(&word.to_string()),
    })
}

/// Whether its floats without a suffix are `f32`. Left to itself, Rust makes an `f64` of one that meets no other.
pub fn are_narrow(function: &ItemFn) -> bool {
    let types = function
        .sig
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(own) = input { Some(&own.ty) } else { None });
    let (output, narrow) = (&function.sig.output, ["f32", "i32", "u32", "Window", "_", "tracescape_runtime"]);
    let names_f64 = |word: &str| {
        word == "f64"
            || word.ends_with("f64") && word.starts_with(char::is_numeric) && !word.starts_with("0x")
    };
    !any_word(quote!(#(#types)* #output), &|word| {
        !narrow.contains(&word) && word.starts_with(char::is_alphabetic)
    }) && !any_word(function.block.to_token_stream(), &names_f64)
}

/// In `3_000_000_000 as u32` the cast gives the literal its type, which a probe between them would stop.
pub fn type_literal(operand: &mut Expr, cast: &str) {
    match operand {
        Expr::Paren(inner) => type_literal(&mut inner.expr, cast),
        Expr::Group(inner) => type_literal(&mut inner.expr, cast),
        Expr::Unary(inner) => type_literal(&mut inner.expr, cast),
        Expr::Block(inner) => {
            if let Some(Stmt::Expr(last, None)) = inner.block.stmts.last_mut() {
                type_literal(last, cast)
            }
        }
        Expr::Lit(ExprLit { lit: Lit::Int(integer), .. })
            if integer.suffix().is_empty() && cast.starts_with(['i', 'u']) =>
        {
            *integer = LitInt::new(&format!("{integer}{cast}"), integer.span())
        }
        Expr::Lit(ExprLit { lit: Lit::Float(float), .. })
            if float.suffix().is_empty() && cast.starts_with('f') =>
        {
            *float =
                LitFloat::new(&format!("{}{cast}", float.base10_digits().trim_end_matches('.')), float.span())
        }
        _ => {}
    }
}

impl Lowering {
    pub fn literal(&mut self, expression: &mut Expr) -> syn::Result<String> {
        let span = expression.span();
        let (sign, unsigned) = match &mut *expression {
            Expr::Unary(negated) => (-1_i8, &mut *negated.expr),
            plain => (1, plain),
        };
        let Expr::Lit(ExprLit { lit: literal, .. }) = unsigned else {
            return refuse(unsigned, "this expression", "write a literal");
        };
        let (narrow, wide): (f32, f64) = match &*literal {
            Lit::Bool(truth) => return Ok(truth.value.to_string()),
            Lit::Int(integer) if integer.suffix().starts_with('f') => {
                (integer.base10_parse()?, integer.base10_parse()?)
            }
            Lit::Int(integer) if integer.suffix().is_empty() || NUMBERS.contains(&integer.suffix()) => {
                let value = i128::from(sign) * i128::from(integer.base10_parse::<u64>()?);
                let probe = located(&self.probe(expression), span);
                return Ok(self.ask("integer", span, quote!(#probe, #value)));
            }
            Lit::Float(float) => (float.base10_parse()?, float.base10_parse()?),
            _ => return refuse(literal, "this literal", "use f32, f64, i32, u32, i64, u64, usize or bool"),
        };
        if self.has_narrow_floats {
            if !narrow.is_finite() {
                return refuse(literal, "a number too large for f32", "write `f32::INFINITY`");
            }
            *literal = Lit::Float(LitFloat::new(&format!("{narrow:?}f32"), literal.span()));
        }
        let bits = (narrow.copysign(sign.into()).to_bits(), wide.copysign(sign.into()).to_bits());
        let ((narrow, wide), probe) = (bits, located(&self.probe(expression), span));
        Ok(self.ask("float", span, quote!(#probe, #narrow, #wide)))
    }
}
