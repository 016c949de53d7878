//! `lambda!`, which makes a function of a closure.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ExprClosure, Ident, Pat, ReturnType, parse_quote};

use crate::lowering::refuse;

pub fn expand(closure: ExprClosure) -> syn::Result<TokenStream> {
    let ExprClosure { inputs, output, body, or2_token, .. } = &closure;
    if let Some(untyped) = inputs.iter().find(|input| !matches!(input, Pat::Type(_))) {
        return refuse(untyped, "a parameter without a type", "write it as in `|x: f32|`");
    }
    if matches!(output, ReturnType::Default) {
        return refuse(
            or2_token,
            "a closure without a result's type",
            "write it as in `|x: f32| -> f32 { x }`",
        );
    }
    let name = Ident::new("Lambda", closure.span());
    let title = quote_spanned!(closure.span()=> ::core::concat!("lambda:", ::core::line!()));
    let function = crate::expand(parse_quote!(fn #name(#inputs) #output #body), Some(title))?;
    Ok(quote!({ #function #name }))
}
