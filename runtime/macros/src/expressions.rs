//! Expressions that have a value. Each gives the name of a WGSL `let`.

use proc_macro2::Span;
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprCall, ExprUnary, Ident, UnOp, parse_quote_spanned};

use crate::literals::type_literal;
use crate::lowering::{Lowering, located, refuse};
use crate::methods;
use crate::signature::{NUMBERS, number};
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
                type_literal(&mut cast.expr, number(&cast.ty)?);
                let value = self.expression(&mut cast.expr)?;
                let (from, to) = (self.probe(&mut cast.expr), self.probe(expression));
                let from = located(&from, span);
                self.ask("cast", span, quote!(#from, #to, #value))
            }
            Expr::Index(_) | Expr::Field(_) => self.place(expression)?,
            Expr::Tuple(_) | Expr::Array(_) | Expr::Repeat(_) | Expr::Struct(_) => {
                self.composite(expression)?
            }
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) if call.method == "len" => {
                let (list, probe) = (self.place(&mut call.receiver)?, self.probe(&mut call.receiver));
                let len = self.ask("length", span, quote!(#probe, #list));
                let to = self.probe(expression);
                self.ask("cast", span, quote!(::core::marker::PhantomData::<u32>, #to, #len))
            }
            Expr::MethodCall(call) if ["u32", "u64", "f32", "f64"].iter().any(|name| call.method == name) => {
                let (random, function) =
                    (self.assignable(&mut call.receiver)?, format_ident!("random_{}", call.method));
                let function = self.link(quote!(::tracescape_runtime::internal::#function), span);
                let number = self.value(format!("{function}({random})"));
                self.emit(format!("{random}.f_drawn += 1u;"));
                number
            }
            Expr::MethodCall(call) if ["at", "at3", "beside"].iter().any(|name| call.method == name) => {
                let mut reach = vec![quote!(0.0); 3_usize.saturating_sub(call.args.len())];
                reach.extend(call.args.iter().take(3).map(|offset| self.magnitude(offset)));
                self.looks.push(quote!([#(#reach),*]));
                let (window, offsets) =
                    (self.expression(&mut call.receiver)?, self.expressions(&mut call.args)?.join(", "));
                let place = match call.method == "beside" {
                    true => format!("window_at({window}, 0, {offsets})"),
                    false => format!("window_{}({window}, {offsets})", call.method),
                };
                let probe = self.probe(expression);
                self.ask("seen", span, quote!(#probe, #window, #place))
            }
            Expr::MethodCall(call) => {
                let operands = [&mut *call.receiver].into_iter().chain(&mut call.args);
                match call.method.to_string().as_str() {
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

    pub fn expressions<'a>(
        &mut self,
        all: impl IntoIterator<Item = &'a mut Expr>,
    ) -> syn::Result<Vec<String>> {
        all.into_iter().map(|operand| self.expression(operand)).collect()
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
        if path.segments.len() == 2 && NUMBERS.iter().any(|name| path.segments[0].ident == name) {
            let name = methods::known(&path.segments[1].ident)?;
            if name == "asinh" {
                *call.func = parse_quote_spanned!(span=> ::tracescape_runtime::internal::asinh);
            }
            return self.method(name, &mut call.args, span);
        }
        let operands = self.expressions(&mut call.args)?;
        let name = self.link(path, span);
        *call.func = parse_quote_spanned!(span=> #path::call);
        Ok(format!("{name}({})", operands.join(", ")))
    }
}
