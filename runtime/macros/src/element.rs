//! `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Member};

/// As the WGSL has it, after `f_`.
pub fn field_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

pub fn derive(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(own) if !own.fields.is_empty() => &own.fields,
        _ => {
            return Err(syn::Error::new_spanned(&input.ident, "only a struct with fields can be an element"));
        }
    };
    input
        .generics
        .type_params_mut()
        .for_each(|own| own.bounds.push(syn::parse_quote!(::tracescape_runtime::Element)));
    let (name, (generics, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    let members: Vec<Member> = fields.members().collect();
    let names = members.iter().map(field_name);
    let types: Vec<TokenStream> = (fields.iter().map(|field| &field.ty))
        .map(|own| quote_spanned!(own.span()=> <#own as ::tracescape_runtime::Element>))
        .collect();
    Ok(quote! {
        impl #generics ::tracescape_runtime::Element for #name #arguments #bounds {
            const TYPE: ::tracescape_runtime::internal::Type =
                ::tracescape_runtime::internal::Type::Struct(&[#((#names, #types::TYPE)),*]);
            const ZERO: Self = Self { #(#members: #types::ZERO),* };

            fn put(self, words: &mut ::std::vec::Vec<u32>) {
                #(#types::put(self.#members, words);)*
            }

            fn take(words: &mut &[u32]) -> Self {
                Self { #(#members: #types::take(words)),* }
            }
        }
    })
}
