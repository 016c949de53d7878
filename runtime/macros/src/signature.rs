use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{FnArg, GenericArgument, Ident, Pat, PathArguments, ReturnType, Signature, Type};

use crate::lowering::refuse;

const MAX_PARAMETERS: usize = 10;

pub struct Parameter {
    pub name: Option<Ident>,
    pub rust_type: Type,
    /// The type that stands for it in `Function::Parameters`.
    pub kind: TokenStream,
    pub wgsl_type: &'static str,
}

fn named(rust_type: &Type, names: &[&'static str]) -> Option<&'static str> {
    let Type::Path(path) = rust_type else { return None };
    names.iter().copied().find(|name| path.path.is_ident(name))
}

fn element(rust_type: &Type) -> Option<&'static str> {
    named(rust_type, &["f32", "i32", "u32"])
}

/// The type of a local or a cast.
pub fn scalar(rust_type: &Type) -> syn::Result<&'static str> {
    match named(rust_type, &["f32", "i32", "u32", "bool", "usize"]) {
        Some(name) => Ok(name),
        None => refuse(rust_type, "this type", "use f32, i32, u32, usize or bool"),
    }
}

/// The name that a pattern binds; none for `_`.
pub fn binding(pattern: &Pat) -> syn::Result<Option<Ident>> {
    match pattern {
        Pat::Ident(plain) if plain.by_ref.is_none() && plain.subpat.is_none() => {
            Ok(Some(plain.ident.clone()))
        }
        Pat::Wild(_) => Ok(None),
        _ => refuse(pattern, "this pattern", "bind one name"),
    }
}

fn parameter(argument: &FnArg) -> syn::Result<Parameter> {
    let FnArg::Typed(argument) = argument else { return refuse(argument, "`self`", "write a free function") };
    let kind = match &*argument.ty {
        Type::Reference(reference) if reference.mutability.is_none() => match &*reference.elem {
            Type::Slice(slice) if element(&slice.elem).is_some() => {
                let element = &slice.elem;
                Some((quote!(::tracescape_runtime::internal::SliceOf<#element>), "Slice"))
            }
            _ => None,
        },
        Type::Path(path)
            if let Some(last) = path.path.segments.last().filter(|last| last.ident == "Window") =>
        {
            match &last.arguments {
                PathArguments::AngleBracketed(generics)
                    if let Some(GenericArgument::Type(inner)) = generics.args.last() =>
                {
                    element(inner)
                        .map(|_| (quote!(::tracescape_runtime::internal::WindowOf<#inner>), "Window"))
                }
                _ => None,
            }
        }
        other => element(other).map(|name| (other.to_token_stream(), name)),
    };
    let Some((kind, wgsl_type)) = kind else {
        return refuse(
            &argument.ty,
            "this parameter type",
            "use f32, i32 or u32, or a `&[T]` or `Window<T>` of one",
        );
    };
    Ok(Parameter { name: binding(&argument.pat)?, rust_type: (*argument.ty).clone(), kind, wgsl_type })
}

/// The parameters, and the name of the output's type.
pub fn read(signature: &Signature) -> syn::Result<(Vec<Parameter>, &'static str)> {
    let Signature { constness, asyncness, unsafety, abi, generics, .. } = signature;
    let qualifiers = quote!(#constness #asyncness #unsafety #abi #generics);
    if !qualifiers.is_empty() {
        return refuse(qualifiers, "a qualifier or generic parameter", "write a plain `fn`");
    }
    if let Some(extra) = signature.inputs.iter().nth(MAX_PARAMETERS) {
        return refuse(extra, "an eleventh parameter", "make some of them constants");
    }
    let output = match &signature.output {
        ReturnType::Type(_, output) => element(output)
            .map_or_else(|| refuse(output, "this return type", "return f32, i32 or u32"), Ok)?,
        ReturnType::Default => {
            return refuse(&signature.ident, "a function without a result", "return f32, i32 or u32");
        }
    };
    Ok((signature.inputs.iter().map(parameter).collect::<syn::Result<_>>()?, output))
}
