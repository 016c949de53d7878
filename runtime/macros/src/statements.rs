//! Blocks, `let`, assignment and control flow.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{
    Block, Expr, ExprForLoop, ExprIf, ExprLit, ExprReturn, Label, Lit, Local, Pat, RangeLimits, Stmt, UnOp,
};

use crate::expressions::compound_operator;
use crate::lowering::{Lowering, refuse};

/// What becomes of an expression's value.
pub enum Destination {
    Nowhere,
    Return,
    Variable(String),
}

fn unlabelled(label: Option<&Label>) -> syn::Result<()> {
    label.map_or(Ok(()), |label| refuse(label, "a label", "use a flag, or `return`"))
}

impl Lowering {
    pub fn block(&mut self, block: &mut Block, destination: &Destination) -> syn::Result<()> {
        let (outer_locals, count) = (self.locals.len(), block.stmts.len());
        for (index, statement) in block.stmts.iter_mut().enumerate() {
            match statement {
                Stmt::Local(local) => self.let_statement(local)?,
                Stmt::Expr(expression, None) if index + 1 == count => {
                    self.statement(expression, destination)?
                }
                Stmt::Expr(expression, _) => self.statement(expression, &Destination::Nowhere)?,
                Stmt::Item(item) => return refuse(item, "an item", "move it out of the function"),
                Stmt::Macro(call) => return refuse(&call.mac.path, "a macro", "a GPU cannot run it"),
            }
        }
        self.locals.truncate(outer_locals);
        Ok(())
    }

    fn let_statement(&mut self, local: &mut Local) -> syn::Result<()> {
        let Some(initial) = local.init.as_mut().filter(|initial| initial.diverge.is_none()) else {
            return refuse(local, "a `let` without a plain value", "give it one");
        };
        let value = self.expression(&mut initial.expr)?;
        self.bind(&local.pat, &value)
    }

    pub fn statement(&mut self, expression: &mut Expr, destination: &Destination) -> syn::Result<()> {
        match expression {
            Expr::If(branches) => self.branches(branches, destination)?,
            Expr::Block(inner) => {
                unlabelled(inner.label.as_ref()).and_then(|()| self.block(&mut inner.block, destination))?
            }
            Expr::ForLoop(counted) => self.for_loop(counted)?,
            Expr::While(looping) => {
                self.plain_loop(looping.label.as_ref(), Some(&mut looping.cond), &mut looping.body)?
            }
            Expr::Loop(looping) => self.plain_loop(looping.label.as_ref(), None, &mut looping.body)?,
            Expr::Break(jump) if jump.label.is_none() && jump.expr.is_none() => self.jump("break;"),
            Expr::Continue(jump) if jump.label.is_none() => self.jump("continue;"),
            Expr::Break(_) | Expr::Continue(_) => {
                return refuse(expression, "a jump with a label or a value", "use a variable, or `return`");
            }
            Expr::Return(ExprReturn { expr: Some(value), .. }) => {
                self.statement(value, &Destination::Return)?;
                self.nesting.level.returns = true;
            }
            Expr::Assign(assignment) => {
                let value = self.expression(&mut assignment.right)?;
                self.assign(&mut assignment.left, &value)?;
            }
            Expr::Binary(update) if let Some(operator) = compound_operator(update.op) => {
                let (value, variable) =
                    (self.expression(&mut update.right)?, self.assignable(&mut update.left)?);
                let former = self.value(&variable);
                let probe = self.probe_beside(&update.left, &mut update.right);
                let result = self.operator(&probe, operator, [&former, &value], &mut update.right);
                self.emit(format!("{variable} = {result};"));
            }
            _ => match (self.expression(expression)?, destination) {
                (_, Destination::Nowhere) => {}
                (value, Destination::Return) => self.emit(format!("return {value};")),
                (value, Destination::Variable(variable)) => self.emit(format!("{variable} = {value};")),
            },
        }
        Ok(())
    }

    fn jump(&mut self, wgsl: &str) {
        self.emit(wgsl);
        self.nesting.level.jumps = true;
    }

    /// The tests at a loop's head are jumps too.
    fn loop_body(&mut self, lower: impl FnOnce(&mut Self) -> syn::Result<()>) -> syn::Result<()> {
        let outer = self.nesting.enter(3);
        lower(self)?;
        self.nesting.level.jumps = false;
        self.nesting.leave(outer);
        Ok(())
    }

    fn branches(&mut self, branches: &mut ExprIf, destination: &Destination) -> syn::Result<()> {
        let condition = self.expression(&mut branches.cond)?;
        self.emit(format!("if {condition} {{"));
        let outer = self.nesting.enter(1);
        self.block(&mut branches.then_branch, destination)?;
        if let Some((_, otherwise)) = &mut branches.else_branch {
            self.emit("} else {");
            self.statement(otherwise, destination)?;
        }
        self.nesting.leave(outer);
        self.emit("}");
        Ok(())
    }

    fn plain_loop(
        &mut self,
        label: Option<&Label>,
        condition: Option<&mut Expr>,
        body: &mut Block,
    ) -> syn::Result<()> {
        unlabelled(label)?;
        self.turns.push(quote!(::core::primitive::f64::INFINITY));
        self.emit("loop {\nif must_stop() { break; }");
        self.loop_body(|this| {
            if let Some(condition) = condition {
                let condition = this.expression(condition)?;
                this.emit(format!("if !{condition} {{ break; }}"));
            }
            this.block(body, &Destination::Nowhere)
        })?;
        self.emit("}");
        Ok(())
    }

    fn for_loop(&mut self, counted: &mut ExprForLoop) -> syn::Result<()> {
        unlabelled(counted.label.as_ref())?;
        let source = counted.expr.to_token_stream();
        let Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) =
            &mut *counted.expr
        else {
            return refuse(source, "a loop over this", "loop over `a..b` or `a..=b`");
        };
        let span = source.span();
        let bounds = self.constant_bound(start).zip(self.constant_bound(end));
        let count = match &bounds {
            Some((start, end)) => quote!(::core::primitive::f64::max(#end - #start, 0.0)),
            None => quote!(::core::primitive::f64::INFINITY),
        };
        let (first, last) = (self.expression(start)?, self.expression(end)?);
        let (probe, counter) = (self.probe(start), self.variable(&first));
        let is_closed = matches!(limits, RangeLimits::Closed(_));
        let is_past = self.operation(&probe, if is_closed { "gt" } else { "ge" }, &[&counter, &last], span);
        self.emit(format!("loop {{\nif must_stop() || {is_past} {{ break; }}"));
        // A closed range may end at the type's greatest value, where the counter wraps.
        let stop = if is_closed {
            let is_last = self.operation(&probe, "eq", &[&counter, &last], span);
            format!("break if {};", self.value(is_last))
        } else {
            String::new()
        };
        let one = self.ask("integer", span, quote!(#probe, 1));
        let one = self.value(one);

        let (outer_locals, outer_turns) = (self.locals.len(), self.turns.len());
        self.bind(&counted.pat, &counter)?;
        if let (Some((start, end)), Pat::Ident(syn::PatIdent { mutability: None, .. })) =
            (bounds, &*counted.pat)
        {
            let past = f64::from(u8::from(!is_closed));
            let most = quote!(::core::primitive::f64::max(-#start, #end - #past).max(0.0));
            self.counters.push((self.locals[outer_locals].1.clone(), most));
        }
        self.loop_body(|this| this.block(&mut counted.body, &Destination::Nowhere))?;
        self.locals.truncate(outer_locals);
        let inner_turns = self.turns.split_off(outer_turns);
        self.turns.push(quote!((#count + 2.0) * (1.0 #(+ #inner_turns)*)));

        let next = self.operation(&probe, "wrapping_add", &[&counter, &one], span);
        self.emit(format!("continuing {{ {counter} = {next}; {stop} }}\n}}"));
        Ok(())
    }

    /// A constant `f64` that the offset's magnitude stays within. It may be infinite.
    pub fn magnitude(&self, offset: &Expr) -> TokenStream {
        let counted = || match self.locals_named(offset).collect::<Vec<_>>()[..] {
            [(_, only)] => {
                self.counters.iter().find(|counter| counter.0 == *only).map(|counter| counter.1.clone())
            }
            _ => None,
        };
        self.constant_bound(offset).or_else(counted).unwrap_or(quote!(::core::primitive::f64::INFINITY))
    }

    /// The end of a range as an `f64`, if it is a literal or a constant.
    fn constant_bound(&self, bound: &Expr) -> Option<TokenStream> {
        match bound {
            Expr::Lit(ExprLit { lit: Lit::Int(integer), .. }) => {
                integer.base10_parse::<f64>().ok().map(|value| quote!(#value))
            }
            Expr::Path(constant) if !self.is_local(bound) => Some(quote!((#constant as f64))),
            Expr::Unary(negated) if matches!(negated.op, UnOp::Neg(_)) => {
                self.constant_bound(&negated.expr).map(|value| quote!((-#value)))
            }
            _ => None,
        }
    }
}
