#![doc = include_str!("../README.md")]

use proc_macro::TokenStream;
use proc_macro2::{Span, TokenStream as Tokens, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{
    Data, DeriveInput, Error, Expr, FnArg, ItemFn, Pat, ReceiverKind, ReturnType, Token, Type,
};

/// Records each call of a function: its parameters at entry, and at exit its result and what its
/// references then point to. Values of types that do not implement `Observe` are passed over.
///
/// - `#[trace(size = self.len(), LIMIT)]` also records these expressions, at entry and exit.
/// - `#[trace(skip(key, self))]` leaves out these parameters.
///
/// If the result's type shows a reference or a lifetime, `&mut` parameters are still borrowed at the
/// exit, and have no value there. So write `Iter<'_, T>`, not `Iter<T>`.
#[proc_macro_attribute]
pub fn trace(arguments: TokenStream, function: TokenStream) -> TokenStream {
    traced(arguments.into(), function.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `Observe`: for a struct as those of its fields that implement it, and for an enum as the
/// name of its variant.
#[proc_macro_derive(Observe)]
pub fn derive_observe(item: TokenStream) -> TokenStream {
    syn::parse(item)
        .and_then(|item| observed(&item))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

fn site() -> Tokens {
    quote!(::faultwise_invariants::record::site)
}

fn mentions(tokens: Tokens, wanted: &[&str]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), wanted),
        token => wanted.contains(&&*token.to_string()),
    })
}

/// How a parameter is passed. A `&str` counts as a value, since nothing can change it.
#[derive(Clone, Copy, PartialEq)]
enum Passed {
    Value,
    Shared,
    Unique,
}

fn passed(of: &Type) -> Passed {
    match of {
        Type::Reference(to) if to.mutability.is_some() => Passed::Unique,
        Type::Reference(to) if to.elem.to_token_stream().to_string() != "str" => Passed::Shared,
        _ => Passed::Value,
    }
}

/// A parameter's name and how it is passed, unless it is a pattern.
fn parameter(input: &FnArg) -> Option<(Tokens, Passed)> {
    match input {
        FnArg::Receiver(receiver) => Some((
            receiver.self_token.to_token_stream(),
            match &receiver.kind {
                ReceiverKind::Reference(_, _, Some(_)) => Passed::Unique,
                ReceiverKind::Reference(..) => Passed::Shared,
                ReceiverKind::Typed(_, of) => passed(of),
                _ => Passed::Value,
            },
        )),
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(name) => Some((name.ident.to_token_stream(), passed(&typed.ty))),
            _ => None,
        },
    }
}

/// An expression to record, with its name.
type Extra = (String, Expr);

/// The names in `skip(…)`, and the other arguments with their names.
fn options(arguments: Tokens) -> syn::Result<(Vec<Tokens>, Vec<Extra>)> {
    let (mut skipped, mut extras) = (Vec::new(), Vec::new());
    let name = |expression: &Expr| expression.to_token_stream().to_string().replace(' ', "");
    for argument in Punctuated::<Expr, Token![,]>::parse_terminated.parse2(arguments)? {
        match argument {
            Expr::Call(call) if name(&call.func) == "skip" => {
                skipped.extend(call.args.iter().map(ToTokens::to_token_stream));
            }
            Expr::Assign(named) => extras.push((name(&named.left), *named.right)),
            expression => extras.push((name(&expression), expression)),
        }
    }
    Ok((skipped, extras))
}

fn traced(arguments: Tokens, function: Tokens) -> syn::Result<Tokens> {
    let mut function: ItemFn = syn::parse2(function)?;
    let (signature, site) = (&function.sig, site());
    if signature.asyncness.is_some() || signature.constness.is_some() {
        let message = "#[trace] takes no async or const function; use point! in an async one";
        return Err(Error::new_spanned(signature, message));
    }
    let (skipped, extras) = options(arguments)?;
    let mut parameters: Vec<_> = signature.inputs.iter().filter_map(parameter).collect();
    for name in skipped {
        let at = parameters.iter().position(|(other, _)| other.to_string() == name.to_string());
        parameters
            .remove(at.ok_or_else(|| Error::new_spanned(name, "no parameter has this name"))?);
    }
    let output = signature.output.to_token_stream();
    let borrows = mentions(output.clone(), &["&", "'", "impl"]);
    let annotation = match signature.output {
        ReturnType::Default => quote!(-> ()),
        _ if mentions(output.clone(), &["impl"]) => Tokens::new(),
        _ => output,
    };

    let [record, call, result] =
        ["record", "call", "result"].map(|name| syn::Ident::new(name, Span::mixed_site()));
    let [mut probes, mut at_entry, mut at_exit, mut reborrows] = [(); 4].map(|()| Tokens::new());
    for (at, (name, passed)) in parameters.iter().enumerate() {
        let (probe, text) =
            (format_ident!("probe{at}", span = Span::mixed_site()), name.to_string());
        let by_value = *passed == Passed::Value;
        let now = if by_value { quote!(Some(&#name)) } else { quote!(Some(&*#name)) };
        let later = if by_value || (*passed == Passed::Unique && borrows) {
            quote!(None)
        } else {
            now.clone()
        };
        let mark = quote!(#site::by_value(#record, #by_value););
        probes.extend(quote!(let #probe = #site::Probe::of(#now);));
        at_entry.extend(quote!(#mark (&#probe).add(#record, #text, #now);));
        at_exit.extend(quote!(#mark (&#probe).add(#record, #text, #later);));
        // The body may move its reference or point it elsewhere, and the exit needs the first one.
        match passed {
            Passed::Shared if text != "self" => reborrows.extend(quote!(let mut #name = #name;)),
            Passed::Unique if text != "self" && !borrows => {
                reborrows.extend(quote!(let mut #name = &mut *#name;))
            }
            _ => {}
        }
    }
    let extras = extras.iter().map(|(name, value)| quote!(#record.add(#name, Some(&#value));));
    let extras = quote!(#site::by_value(#record, false); #(#extras)*);
    let (body, imports) = (&function.block, quote!(use #site::{Recorded as _, Skipped as _};));
    *function.block = syn::parse2(quote!({
        #probes
        let #call = #site::Call::enter(::core::any::type_name_of_val(&|| ()), &|#record| {
            #imports #at_entry #extras
        });
        let #result = #site::run(|| #annotation { #reborrows #body });
        if let Some(#call) = #call {
            #call.exit(&|#record| {
                #imports #at_exit #extras
                (&#site::Probe::of(Some(&#result))).add(#record, "return", Some(&#result));
            });
        }
        #result
    }))?;
    let quiet = quote!(#[allow(unused_mut, unused_braces, unused_imports, unreachable_code)]);
    Ok(quote!(#quiet #function))
}

fn observed(item: &DeriveInput) -> syn::Result<Tokens> {
    let (name, site) = (&item.ident, site());
    let body = match &item.data {
        Data::Struct(data) => {
            let fields = data.fields.members().map(|field| {
                let text = field.to_token_stream().to_string();
                quote! {
                    let field = value.map(|value| &value.#field);
                    (&#site::Probe::of(field)).add(record, #text, field);
                }
            });
            quote!(use #site::{Recorded as _, Skipped as _}; #(#fields)*)
        }
        Data::Enum(data) => {
            let arms = data.variants.iter().map(|variant| {
                let (variant, text) = (&variant.ident, variant.ident.to_string());
                quote!(Self::#variant { .. } => #text)
            });
            quote! {
                let variant = value.map(|value| match *value { #(#arms),* });
                <str as ::faultwise_invariants::record::Observe>::observe(variant, record);
            }
        }
        Data::Union(_) => return Err(Error::new_spanned(name, "a union cannot be observed")),
    };
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    Ok(quote! {
        #[allow(unused_imports, unused_variables)]
        impl #parameters ::faultwise_invariants::record::Observe for #name #arguments #bounds {
            fn observe(value: ::core::option::Option<&Self>, record: &mut ::faultwise_invariants::record::Record) {
                #body
            }
        }
    })
}
