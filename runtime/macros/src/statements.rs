//! Blocks, `let`, assignment and control flow.

use quote::ToTokens;
use syn::{Block, Expr, ExprForLoop, ExprIf, ExprReturn, Label, Local, Pat, RangeLimits, Stmt};

use crate::expressions::compound_operator;
use crate::lowering::{Lowering, refuse};
use crate::signature::{binding, scalar};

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
        let name = match &local.pat {
            Pat::Type(typed) => scalar(&typed.ty).and_then(|_| binding(&typed.pat))?,
            pattern => binding(pattern)?,
        };
        let Some(initial) = local.init.as_mut().filter(|initial| initial.diverge.is_none()) else {
            return refuse(local, "a `let` without a plain value", "give it one");
        };
        let value = self.expression(&mut initial.expr)?;
        self.declare(name, &value);
        Ok(())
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
            Expr::Break(jump) if jump.label.is_none() && jump.expr.is_none() => self.emit("break;"),
            Expr::Continue(jump) if jump.label.is_none() => self.emit("continue;"),
            Expr::Break(_) | Expr::Continue(_) => {
                return refuse(expression, "a jump with a label or a value", "use a variable, or `return`");
            }
            Expr::Return(ExprReturn { expr: Some(value), .. }) => {
                self.statement(value, &Destination::Return)?
            }
            Expr::Assign(assignment) => {
                let (variable, value) =
                    (self.assignable(&assignment.left)?, self.expression(&mut assignment.right)?);
                self.emit(format!("{variable} = {value};"));
            }
            Expr::Binary(update) if let Some(operator) = compound_operator(update.op) => {
                let (variable, value) = (self.assignable(&update.left)?, self.expression(&mut update.right)?);
                let result = self.operation(&variable, operator, &value, &mut update.right);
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

    fn assignable(&self, target: &Expr) -> syn::Result<String> {
        self.local(target).map_or_else(
            || refuse(target, "an assignment to this", "assign to locals, and return the result"),
            Ok,
        )
    }

    fn branches(&mut self, branches: &mut ExprIf, destination: &Destination) -> syn::Result<()> {
        let condition = self.expression(&mut branches.cond)?;
        self.emit(format!("if {condition} {{"));
        self.block(&mut branches.then_branch, destination)?;
        if let Some((_, otherwise)) = &mut branches.else_branch {
            self.emit("} else {");
            self.statement(otherwise, destination)?;
        }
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
        self.emit("loop {");
        if let Some(condition) = condition {
            let condition = self.expression(condition)?;
            self.emit(format!("if !{condition} {{ break; }}"));
        }
        self.block(body, &Destination::Nowhere)?;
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
        let (start, end) = (self.expression(start)?, self.expression(end)?);
        let counter = self.variable(&start);
        let is_closed = matches!(limits, RangeLimits::Closed(_));
        self.emit(format!("loop {{\nif {counter} {} {end} {{ break; }}", if is_closed { ">" } else { ">=" }));
        let outer_locals = self.locals.len();
        self.declare(binding(&counted.pat)?, &counter);
        self.block(&mut counted.body, &Destination::Nowhere)?;
        self.locals.truncate(outer_locals);
        // A closed range may end at the type's greatest value, where the counter wraps.
        let stop = if is_closed { format!("break if {counter} - 1 == {end};") } else { String::new() };
        self.emit(format!("continuing {{ {counter} += 1; {stop} }}\n}}"));
        Ok(())
    }
}
