//! Expressions that have a value. Each gives the name of a WGSL `let`.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    BinOp, Expr, ExprBinary, ExprCall, ExprLit, ExprUnary, Ident, Lit, LitFloat, LitInt, Stmt, UnOp,
    parse_quote_spanned,
};

use crate::lowering::{Lowering, refuse};
use crate::methods;
use crate::signature::scalar;
use crate::statements::Destination;

#[rustfmt::skip]
const OPERATORS: [(&str, &str); 16] = [
    ("==", "eq"), ("!=", "ne"), ("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge"),
    ("+", "add"), ("-", "sub"), ("*", "mul"), ("/", "div"), ("%", "rem"),
    ("&", "bitand"), ("|", "bitor"), ("^", "bitxor"), ("<<", "shl"), (">>", "shr"),
];

fn operator_name(text: &str) -> Option<&'static str> {
    OPERATORS.into_iter().find(|(symbol, _)| *symbol == text).map(|(_, name)| name)
}

/// `add` for `+=`.
pub fn compound_operator(operator: BinOp) -> Option<&'static str> {
    let text = operator.to_token_stream().to_string();
    text.strip_suffix('=').filter(|_| operator_name(&text).is_none()).and_then(operator_name)
}

/// In `3_000_000_000 as u32` the cast gives the literal its type, which a probe between them would stop.
fn type_literal(operand: &mut Expr, integer_type: &str) {
    match operand {
        Expr::Paren(inner) => type_literal(&mut inner.expr, integer_type),
        Expr::Group(inner) => type_literal(&mut inner.expr, integer_type),
        Expr::Unary(inner) => type_literal(&mut inner.expr, integer_type),
        Expr::Block(inner) => {
            if let Some(Stmt::Expr(last, None)) = inner.block.stmts.last_mut() {
                type_literal(last, integer_type)
            }
        }
        Expr::Lit(ExprLit { lit: Lit::Int(integer), .. }) if integer.suffix().is_empty() => {
            *integer = LitInt::new(&format!("{integer}{integer_type}"), integer.span())
        }
        _ => {}
    }
}

impl Lowering {
    pub fn expression(&mut self, expression: &mut Expr) -> syn::Result<String> {
        let span = expression.span();
        let wgsl = match expression {
            Expr::Paren(inner) => return self.expression(&mut inner.expr),
            Expr::Group(inner) => return self.expression(&mut inner.expr),
            Expr::Lit(_) => self.literal(expression)?,
            // The least `i32` has no positive twin to negate.
            Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) if matches!(**expr, Expr::Lit(_)) => {
                self.literal(expression)?
            }
            Expr::Path(_) if self.is_local(expression) => self.local(expression),
            Expr::Path(constant) => self.ask("constant", span, constant.to_token_stream()),
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(_) => self.method("neg", [&mut *unary.expr], span)?,
                UnOp::Not(_) => self.method("not", [&mut *unary.expr], span)?,
                _ => return refuse(unary.op, "this operator", "pass values, not references"),
            },
            Expr::Binary(binary) if compound_operator(binary.op).is_none() => self.binary(binary)?,
            Expr::Cast(cast) => {
                if let integer_type @ ("i32" | "u32" | "usize") = scalar(&cast.ty)? {
                    type_literal(&mut cast.expr, integer_type);
                }
                let value = self.expression(&mut cast.expr)?;
                let (from, to) = (self.probe(&mut cast.expr), self.probe(expression));
                self.ask("cast", span, quote!(#from, #to, #value))
            }
            Expr::Index(indexing) => {
                let (slice, index) =
                    (self.expression(&mut indexing.expr)?, self.expression(&mut indexing.index)?);
                let probe = self.probe(&mut indexing.index);
                let index = self.ask("widened", span, quote!(#probe, #index));
                let (rust_slice, rust_index) = (&indexing.expr, &indexing.index);
                *expression =
                    parse_quote_spanned!(span=> ::tracescape_runtime::internal::at(#rust_slice, #rust_index));
                self.element(expression, &format!("slice_at({slice}, {index})"))
            }
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) if call.method == "len" => {
                let len = format!("{}.len", self.expression(&mut call.receiver)?);
                let to = self.probe(expression);
                self.ask("cast", span, quote!(::core::marker::PhantomData::<u32>, #to, #len))
            }
            Expr::MethodCall(call) => {
                let operands = [&mut *call.receiver].into_iter().chain(&mut call.args);
                match call.method.to_string().as_str() {
                    name @ ("at" | "beside") => {
                        let mut operands = self.expressions(operands)?;
                        if name == "beside" {
                            operands.insert(1, "0".to_owned());
                        }
                        self.element(expression, &format!("window_at({})", operands.join(", ")))
                    }
                    "asinh" => {
                        let wgsl = self.method("asinh", operands, span)?;
                        let (receiver, rest) = (&call.receiver, &call.args);
                        *expression = parse_quote_spanned!(span=> ::tracescape_runtime::internal::asinh(#receiver, #rest));
                        wgsl
                    }
                    _ => self.method(methods::known(&call.method)?, operands, span)?,
                }
            }
            Expr::If(_) | Expr::Block(_) => {
                let probe = self.reserve_probe();
                let wgsl_type = self.ask("wgsl_type", span, quote!(#probe));
                let result = self.variable(&format!("{wgsl_type}()"));
                self.statement(expression, &Destination::Variable(result.clone()))?;
                self.tie(&probe, expression);
                result
            }
            Expr::Match(matching) => return refuse(matching.match_token, "`match`", "use `if`"),
            Expr::Macro(call) => return refuse(&call.mac.path, "a macro", "a GPU cannot run it"),
            Expr::Closure(_) => {
                return refuse(expression, "a closure", "write another user function, and call it");
            }
            _ => {
                return refuse(
                    expression,
                    "this expression",
                    "the documentation of `#[function]` lists what can",
                );
            }
        };
        Ok(self.value(wgsl))
    }

    fn expressions<'a>(&mut self, all: impl IntoIterator<Item = &'a mut Expr>) -> syn::Result<Vec<String>> {
        all.into_iter().map(|operand| self.expression(operand)).collect()
    }

    /// The expression's value, from the bits that a container holds.
    fn element(&mut self, expression: &mut Expr, bits: &str) -> String {
        let probe = self.probe(expression);
        format!("bitcast<{}>({bits})", self.ask("wgsl_type", expression.span(), quote!(#probe)))
    }

    fn method<'a>(
        &mut self,
        name: &str,
        operands: impl IntoIterator<Item = &'a mut Expr>,
        span: Span,
    ) -> syn::Result<String> {
        let mut operands: Vec<_> = operands.into_iter().collect();
        let values = self.expressions(operands.iter_mut().map(|operand| &mut **operand))?;
        let receiver = operands.first_mut().ok_or_else(|| syn::Error::new(span, "this needs an argument"))?;
        let probe = self.probe(receiver);
        Ok(self.operation(&probe, name, &values.iter().map(String::as_str).collect::<Vec<_>>(), span))
    }

    fn literal(&mut self, expression: &mut Expr) -> syn::Result<String> {
        let span = expression.span();
        let (sign, unsigned) = match &mut *expression {
            Expr::Unary(negated) => (-1_i8, &mut *negated.expr),
            plain => (1, plain),
        };
        let Expr::Lit(ExprLit { lit: literal, .. }) = unsigned else {
            return refuse(unsigned, "this expression", "write a literal");
        };
        let float = match &*literal {
            Lit::Bool(truth) => return Ok(truth.value.to_string()),
            Lit::Int(integer) if ["", "i32", "u32", "usize"].contains(&integer.suffix()) => {
                let value = i128::from(sign) * i128::from(integer.base10_parse::<u64>()?);
                let probe = self.probe(expression);
                return Ok(self.ask("integer", span, quote!(#probe, #value)));
            }
            Lit::Int(integer) if integer.suffix() == "f32" => integer.base10_parse::<f32>()?,
            Lit::Float(float) if ["", "f32"].contains(&float.suffix()) => float.base10_parse::<f32>()?,
            _ => return refuse(literal, "this literal", "use f32, i32, u32, usize or bool"),
        };
        if !float.is_finite() {
            return refuse(literal, "a number too large for f32", "write `f32::INFINITY`");
        }
        // Left to itself, Rust would make it an f64.
        *literal = Lit::Float(LitFloat::new(&format!("{float:?}f32"), literal.span()));
        Ok(format!("from_bits({}u)", float.copysign(sign.into()).to_bits()))
    }

    fn binary(&mut self, binary: &mut ExprBinary) -> syn::Result<String> {
        let left = self.expression(&mut binary.left)?;
        if let Some(name) = operator_name(&binary.op.to_token_stream().to_string()) {
            let right = self.expression(&mut binary.right)?;
            let probe = self.probe(&mut binary.left);
            return Ok(self.operator(&probe, name, [&left, &right], &mut binary.right));
        }
        let result = self.variable(&left);
        self.emit(format!("if {}{left} {{", if matches!(binary.op, BinOp::Or(_)) { "!" } else { "" }));
        let outer = self.nesting.enter(1);
        let right = self.expression(&mut binary.right)?;
        self.nesting.leave(outer);
        self.emit(format!("{result} = {right};\n}}"));
        Ok(result)
    }

    /// `probe` has the left operand's type. Only in a shift may the right one have another.
    pub fn operator(
        &mut self,
        probe: &Ident,
        name: &str,
        [left, right]: [&str; 2],
        rust_right: &mut Expr,
    ) -> String {
        let span = rust_right.span();
        if !matches!(name, "shl" | "shr") {
            return self.operation(probe, name, &[left, right], span);
        }
        let count = self.probe(rust_right);
        let places = self.ask("places", span, quote!(#probe, #count, #right, ::core::cfg!(debug_assertions)));
        let places = self.value(places);
        self.operation(probe, name, &[left, &places], span)
    }

    fn call(&mut self, call: &mut ExprCall) -> syn::Result<String> {
        let Expr::Path(callee) = &*call.func else {
            return refuse(&call.func, "a call of this", "call a user function by its name");
        };
        let (path, span) = (&callee.path, callee.span());
        if path.is_ident(&self.own_name) {
            return refuse(path, "recursion", "use a loop");
        }
        // `f32::max(a, b)` is `a.max(b)`.
        if path.segments.len() == 2
            && ["f32", "i32", "u32", "usize"].iter().any(|name| path.segments[0].ident == name)
        {
            let name = methods::known(&path.segments[1].ident)?;
            if name == "asinh" {
                *call.func = parse_quote_spanned!(span=> ::tracescape_runtime::internal::asinh);
            }
            return self.method(name, &mut call.args, span);
        }
        let operands = self.expressions(&mut call.args)?;
        let definition = quote_spanned!(span=> ::tracescape_runtime::internal::definition_of(#path));
        let name = self.hole(quote_spanned!(span=> linker.link(&#definition)));
        self.turns.push(quote!(#definition.turns));
        self.nesting.callees.push(definition);
        *call.func = parse_quote_spanned!(span=> #path::call);
        Ok(format!("{name}({})", operands.join(", ")))
    }
}
