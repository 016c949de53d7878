use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{FnArg, GenericArgument, Pat, PathArguments, ReturnType, Signature, Type};

use crate::lowering::refuse;

const MAX_PARAMETERS: usize = 10;
pub const NUMBERS: [&str; 7] = ["f32", "f64", "i32", "u32", "i64", "u64", "usize"];

pub struct Parameter {
    pub pattern: Pat,
    pub rust_type: Type,
    /// The type that stands for it in `Function::Parameters`.
    pub kind: TokenStream,
    /// None for an element, which only rustc knows.
    pub wgsl_type: Option<&'static str>,
}

/// Without what a `macro_rules!` wraps it in.
fn bare(rust_type: &Type) -> &Type {
    if let Type::Group(group) = rust_type { bare(&group.elem) } else { rust_type }
}

/// The type of a cast.
pub fn number(rust_type: &Type) -> syn::Result<&'static str> {
    let is_it = |name: &&str| matches!(bare(rust_type), Type::Path(path) if path.path.is_ident(name));
    let found = NUMBERS.into_iter().chain(["bool"]).find(is_it);
    found.map_or_else(
        || refuse(rust_type, "a cast to this type", "use f32, f64, i32, u32, i64, u64 or usize"),
        Ok,
    )
}

fn parameter(argument: &FnArg) -> syn::Result<Parameter> {
    let FnArg::Typed(argument) = argument else { return refuse(argument, "`self`", "write a free function") };
    let (kind, wgsl_type) = match bare(&argument.ty) {
        Type::Reference(reference) => match bare(&reference.elem) {
            Type::Slice(syn::TypeSlice { elem, .. }) if reference.mutability.is_none() => {
                (quote!(::tracescape_runtime::internal::SliceOf<#elem>), Some("Slice"))
            }
            _ => return refuse(reference, "this reference", "pass an element by value, or a `&[T]`"),
        },
        Type::Path(path)
            if let Some(last) = path.path.segments.last().filter(|last| last.ident == "Window")
                && let PathArguments::AngleBracketed(generics) = &last.arguments
                && let Some(GenericArgument::Type(inner)) = generics.args.last() =>
        {
            (quote!(::tracescape_runtime::internal::WindowOf<#inner>), Some("Window"))
        }
        other => (other.to_token_stream(), None),
    };
    Ok(Parameter { pattern: (*argument.pat).clone(), rust_type: (*argument.ty).clone(), kind, wgsl_type })
}

/// The parameters, and the result's type.
pub fn read(signature: &Signature) -> syn::Result<(Vec<Parameter>, Type)> {
    let Signature { constness, asyncness, unsafety, abi, generics, .. } = signature;
    let qualifiers = quote!(#constness #asyncness #unsafety #abi #generics);
    if !qualifiers.is_empty() {
        return refuse(qualifiers, "a qualifier or generic parameter", "write a plain `fn`");
    }
    if let Some(extra) = signature.inputs.iter().nth(MAX_PARAMETERS) {
        return refuse(extra, "an eleventh parameter", "put some of them in a struct");
    }
    let ReturnType::Type(_, output) = &signature.output else {
        return refuse(
            &signature.ident,
            "a function without a result",
            "return an element, or a tuple of them",
        );
    };
    Ok((signature.inputs.iter().map(parameter).collect::<syn::Result<_>>()?, (**output).clone()))
}
