//! The macros of `tracescape-runtime`, which documents them.
//!
//! One pass over a function's body does three things. It refuses what is outside the subset, it writes a
//! WGSL template, and it rewrites the Rust so that rustc itself infers the types that the template
//! needs: see [`lowering::Lowering::probe`].

mod composites;
mod element;
mod expressions;
mod lambda;
mod literals;
mod lowering;
mod methods;
mod nesting;
mod signature;
mod statements;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ItemFn;

use lowering::Lowering;

#[proc_macro_attribute]
pub fn function(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    syn::parse_macro_input!(arguments as syn::parse::Nothing);
    expand(syn::parse_macro_input!(item as ItemFn), None)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

#[proc_macro]
pub fn lambda(closure: proc_macro::TokenStream) -> proc_macro::TokenStream {
    lambda::expand(syn::parse_macro_input!(closure)).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_derive(Element)]
pub fn element(item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    element::derive(syn::parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// `title` is its name in a trace, if that is not its own.
fn expand(item: ItemFn, title: Option<TokenStream>) -> syn::Result<TokenStream> {
    let (parameters, output) = signature::read(&item.sig)?;
    let has_narrow_floats = literals::are_narrow(&item);
    let ItemFn { attrs, vis, sig, block } = item;
    let (name, inputs) = (&sig.ident, &sig.inputs);

    // The same lowering runs twice: once for the code that runs, and once with probes.
    let [(body, _), (probed_body, lowering)] = [false, true].map(|probes| {
        let (mut body, mut lowering) = (block.clone(), Lowering::new(name, probes, has_narrow_floats));
        let lowered = lowering.function(&parameters, &output, &mut body);
        (lowered.map(|()| body), lowering)
    });
    let (body, probed_body) = (body?, probed_body?);
    let Lowering { template, holes, turns, nesting, looks, .. } = lowering;
    let nesting = nesting.bound();
    let probes = (0..lowering.probes).map(lowering::probe_name);

    let kinds = parameters.iter().map(|parameter| &parameter.kind);
    let types: Vec<_> = parameters.iter().map(|parameter| &parameter.rust_type).collect();
    let values: Vec<_> = (0..parameters.len()).map(|index| format_ident!("value{index}")).collect();
    let (title, linker) = (title.unwrap_or(quote!(::core::stringify!(#name))), lowering::linker());
    let line = quote_spanned!(name.span()=> ::core::line!());
    let (docs, other_attributes): (Vec<_>, Vec<_>) =
        attrs.iter().partition(|attribute| attribute.path().is_ident("doc"));
    Ok(quote! {
        #(#docs)*
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug)]
        #vis struct #name;

        impl #name {
            #(#other_attributes)*
            #[doc(hidden)]
            #[inline(always)]
            #[allow(clippy::too_many_arguments)]
            pub fn call(#inputs) -> #output #body
        }

        impl ::core::ops::Deref for #name {
            type Target = fn(#(#types),*) -> #output;

            fn deref(&self) -> &Self::Target {
                &(Self::call as Self::Target)
            }
        }

        impl ::tracescape_runtime::Function for #name {
            type Parameters = (#(#kinds,)*);
            type Output = #output;

            #[allow(clippy::all)]
            const DEFINITION: ::tracescape_runtime::internal::Definition = ::tracescape_runtime::internal::Definition {
                name: #title,
                file: ::core::file!(),
                line: #line,
                identity: ::core::any::TypeId::of::<#name>(),
                turns: 0.0 #(+ #turns)*,
                nesting: #nesting,
                reach: ::tracescape_runtime::internal::farthest(&[#(#looks),*]),
                template: #template,
                #[allow(warnings, clippy::all)]
                holes: |#linker| {
                    #(let #probes = ::core::marker::PhantomData;)*
                    let _ = |#inputs| -> #output #probed_body;
                    // One at a time: hundreds in one `vec!` take long to optimise.
                    let mut holes = ::std::vec::Vec::new();
                    #(::tracescape_runtime::internal::push(&mut holes, #holes);)*
                    holes
                },
            };

            #[inline(always)]
            fn apply((#(#values,)*): ::tracescape_runtime::internal::Values<'_, Self>) -> #output {
                Self::call(#(#values),*)
            }
        }
    })
}
