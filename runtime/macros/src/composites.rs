//! Tuples, arrays and structs: making them, reaching into them and taking them apart.

use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprStruct, Pat, parse_quote_spanned};

use crate::element::field_name;
use crate::lowering::{Lowering, located, refuse};

impl Lowering {
    /// WGSL that names a local or a part of one without copying the whole, or else the expression's value.
    pub fn place(&mut self, expression: &mut Expr) -> syn::Result<String> {
        let span = expression.span();
        Ok(match expression {
            Expr::Paren(inner) => self.place(&mut inner.expr)?,
            Expr::Group(inner) => self.place(&mut inner.expr)?,
            Expr::Path(_) if self.is_local(expression) => self.local(expression),
            Expr::Field(field) => format!("{}.f_{}", self.place(&mut field.base)?, field_name(&field.member)),
            Expr::Index(indexing) => {
                let (list, index) = (self.place(&mut indexing.expr)?, self.expression(&mut indexing.index)?);
                let of_index = located(&self.probe(&mut indexing.index), span);
                let of_list = located(&self.probe_beside(&indexing.expr, &mut indexing.index), span);
                let rust_index = &indexing.index;
                *indexing.index =
                    parse_quote_spanned!(span=> ::tracescape_runtime::internal::index(#rust_index));
                let len = self.ask("length", span, quote!(#of_list, #list));
                let position = self.ask("position", span, quote!(#of_index, #index, #len));
                let position = self.value(position);
                self.ask("item", span, quote!(#of_list, #list, #position))
            }
            _ => self.expression(expression)?,
        })
    }

    /// As [`place`](Self::place), for an assignment.
    pub fn assignable(&mut self, target: &mut Expr) -> syn::Result<String> {
        let mut root = &*target;
        loop {
            root = match root {
                Expr::Paren(inner) => &inner.expr,
                Expr::Group(inner) => &inner.expr,
                Expr::Field(field) => &field.base,
                Expr::Index(indexing) => &indexing.expr,
                _ if self.is_local(root) => return self.place(target),
                _ => return refuse(root, "an assignment to this", "assign to locals, and return the result"),
            };
        }
    }

    pub fn assign(&mut self, target: &mut Expr, value: &str) -> syn::Result<()> {
        match target {
            Expr::Infer(_) => {}
            Expr::Tuple(tuple) => {
                for (at, member) in tuple.elems.iter_mut().enumerate() {
                    self.assign(member, &format!("{value}.f_{at}"))?;
                }
            }
            _ => {
                let place = self.assignable(target)?;
                self.emit(format!("{place} = {value};"));
            }
        }
        Ok(())
    }

    /// Declares the pattern's names.
    pub fn bind(&mut self, pattern: &Pat, value: &str) -> syn::Result<()> {
        match pattern {
            Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none() => {
                self.declare(&plain.ident, value)
            }
            Pat::Wild(_) => {}
            Pat::Type(typed) => self.bind(&typed.pat, value)?,
            Pat::Paren(inner) => self.bind(&inner.pat, value)?,
            Pat::Tuple(tuple) => {
                for (at, member) in tuple.elems.iter().enumerate() {
                    self.bind(member, &format!("{value}.f_{at}"))?;
                }
            }
            Pat::Slice(array) => {
                for (at, item) in array.elems.iter().enumerate() {
                    self.bind(item, &format!("{value}[{at}]"))?;
                }
            }
            Pat::Struct(own) => {
                for field in &own.fields {
                    self.bind(&field.pat, &format!("{value}.f_{}", field_name(&field.member)))?;
                }
            }
            _ => {
                return refuse(
                    pattern,
                    "this pattern",
                    "bind names, or take a tuple, an array or a struct apart",
                );
            }
        }
        Ok(())
    }

    /// A tuple, an array or a struct.
    pub fn composite(&mut self, expression: &mut Expr) -> syn::Result<String> {
        let span = expression.span();
        let members = match expression {
            Expr::Tuple(tuple) => self.expressions(&mut tuple.elems)?,
            Expr::Array(array) => self.expressions(&mut array.elems)?,
            Expr::Repeat(repeat) => {
                let (value, probe) = (self.expression(&mut repeat.expr)?, self.probe(expression));
                return Ok(self.ask("repeated", span, quote!(#probe, #value)));
            }
            Expr::Struct(ExprStruct { fields, rest, .. }) => {
                let values = self.expressions(fields.iter_mut().map(|field| &mut field.expr))?;
                let names: Vec<String> = fields.iter().map(|field| field_name(&field.member)).collect();
                let rest = rest.as_mut().map(|rest| self.expression(rest)).transpose()?;
                let initial = rest.unwrap_or_else(|| format!("{}()", self.type_of(expression)));
                let whole = self.variable(&initial);
                names
                    .iter()
                    .zip(values)
                    .for_each(|(name, value)| self.emit(format!("{whole}.f_{name} = {value};")));
                return Ok(whole);
            }
            _ => Vec::new(),
        };
        Ok(format!("{}({})", self.type_of(expression), members.join(", ")))
    }
}
