//! Expressions that have a value. Each gives the name of a WGSL `let`.

use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprCall, ExprLit, ExprUnary, Lit, LitFloat, UnOp, parse_quote_spanned};

use crate::lowering::{Lowering, refuse};
use crate::signature::scalar;
use crate::statements::Destination;

/// `+` for `+=`.
pub fn compound_operator(operator: BinOp) -> Option<&'static str> {
    let text = operator.to_token_stream().to_string();
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]
        .into_iter()
        .find(|plain| text.strip_suffix('=') == Some(plain))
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
            Expr::Path(_) if let Some(variable) = self.local(expression) => variable,
            Expr::Path(constant) => {
                self.hole(quote_spanned!(span=> ::tracescape_runtime::internal::constant(#constant)))
            }
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(_) => format!("-{}", self.expression(&mut unary.expr)?),
                UnOp::Not(_) => {
                    let operand = self.expression(&mut unary.expr)?;
                    self.probe(&mut unary.expr, "not_operator") + &operand
                }
                _ => return refuse(unary.op, "this operator", "pass values, not references"),
            },
            Expr::Binary(binary) if compound_operator(binary.op).is_none() => self.binary(binary)?,
            Expr::Cast(cast) => format!("{}({})", scalar(&cast.ty)?, self.expression(&mut cast.expr)?),
            Expr::Index(indexing) => {
                let (slice, index) =
                    (self.expression(&mut indexing.expr)?, self.expression(&mut indexing.index)?);
                let (rust_slice, rust_index) = (&indexing.expr, &indexing.index);
                *expression =
                    parse_quote_spanned!(span=> ::tracescape_runtime::internal::at(#rust_slice, #rust_index));
                format!(
                    "bitcast<{}>(load({slice}.source, u32({index})))",
                    self.probe(expression, "wgsl_type")
                )
            }
            Expr::Call(call) => self.call(call)?,
            Expr::MethodCall(call) => {
                let operands = [&mut *call.receiver]
                    .into_iter()
                    .chain(&mut call.args)
                    .map(|operand| self.expression(operand));
                let operands = operands.collect::<syn::Result<Vec<_>>>()?;
                let wgsl = crate::methods::translate(&call.method, &operands)?;
                if wgsl.contains("{type}") {
                    wgsl.replace("{type}", &self.probe(expression, "wgsl_type"))
                } else {
                    wgsl
                }
            }
            Expr::If(_) | Expr::Block(_) => {
                let (probe, wgsl_type) = self.reserve_probe("wgsl_type", span);
                let result = self.variable(&format!("{wgsl_type}()"));
                self.statement(expression, &Destination::Variable(result.clone()))?;
                self.tie(probe, expression);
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

    fn literal(&mut self, expression: &mut Expr) -> syn::Result<String> {
        let (sign, unsigned) = match &mut *expression {
            Expr::Unary(negated) => ("-", &mut *negated.expr),
            plain => ("", plain),
        };
        let Expr::Lit(ExprLit { lit: literal, .. }) = unsigned else {
            return refuse(unsigned, "this expression", "write a literal");
        };
        let float = match &*literal {
            Lit::Bool(truth) => return Ok(truth.value.to_string()),
            Lit::Int(integer) if ["", "i32", "u32", "usize"].contains(&integer.suffix()) => {
                let value = integer.base10_parse::<u32>()?;
                return Ok(format!("{}({sign}{value})", self.probe(expression, "wgsl_type")));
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
        Ok(format!("{sign}{float:?}f"))
    }

    fn binary(&mut self, binary: &mut ExprBinary) -> syn::Result<String> {
        let left = self.expression(&mut binary.left)?;
        if !matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) {
            let right = self.expression(&mut binary.right)?;
            return Ok(self.operation(
                &left,
                &binary.op.to_token_stream().to_string(),
                &right,
                &mut binary.right,
            ));
        }
        let result = self.variable(&left);
        self.emit(format!("if {}{left} {{", if matches!(binary.op, BinOp::Or(_)) { "!" } else { "" }));
        let right = self.expression(&mut binary.right)?;
        self.emit(format!("{result} = {right};\n}}"));
        Ok(result)
    }

    pub fn operation(&mut self, left: &str, operator: &str, right: &str, rust_right: &mut Expr) -> String {
        match operator {
            "<<" | ">>" => format!("({left} {operator} u32({right}))"),
            "^" => format!("{left} {} {right}", self.probe(rust_right, "xor_operator")),
            _ => format!("({left} {operator} {right})"),
        }
    }

    fn call(&mut self, call: &mut ExprCall) -> syn::Result<String> {
        let operands =
            call.args.iter_mut().map(|operand| self.expression(operand)).collect::<syn::Result<Vec<_>>>()?;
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
            return crate::methods::translate(&path.segments[1].ident, &operands);
        }
        let name = self
            .hole(quote_spanned!(span=> linker.link(&::tracescape_runtime::internal::definition_of(#path))));
        *call.func = parse_quote_spanned!(span=> #path::call);
        Ok(format!("{name}({})", operands.join(", ")))
    }
}
