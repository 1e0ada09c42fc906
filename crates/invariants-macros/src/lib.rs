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
/// references then point to. Values of types that do not implement `Observe` are skipped.
///
/// - `#[trace(size = self.len(), LIMIT)]` also records these expressions, at entry and exit.
/// - `#[trace(skip(key, self))]` leaves out these parameters.
///
/// If the result's type shows a reference or a lifetime, `&mut` parameters are still borrowed at the
/// exit, and have no value there. So write `Iter<'_, T>`, not `Iter<T>`.
#[proc_macro_attribute]
pub fn trace(arguments: TokenStream, function: TokenStream) -> TokenStream {
    expand_trace(arguments.into(), function.into()).unwrap_or_else(Error::into_compile_error).into()
}

/// Implements `Observe`: for a struct as those of its fields that implement it, and for an enum as the
/// name of its variant.
#[proc_macro_derive(Observe)]
pub fn derive_observe(item: TokenStream) -> TokenStream {
    syn::parse(item)
        .and_then(|item| expand_observe(&item))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// The path of the module that the generated code calls.
fn support() -> Tokens {
    quote!(::faultwise_invariants::record::macro_support)
}

/// Whether any token, at any depth of brackets, is one of `wanted`.
fn contains_any(tokens: Tokens, wanted: &[&str]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => contains_any(group.stream(), wanted),
        token => wanted.contains(&&*token.to_string()),
    })
}

/// How a parameter is passed. A `&str` counts as a value, since nothing can change it.
#[derive(Clone, Copy, PartialEq)]
enum PassedBy {
    Value,
    SharedReference,
    MutableReference,
}

fn passed_by(parameter_type: &Type) -> PassedBy {
    match parameter_type {
        Type::Reference(to) if to.mutability.is_some() => PassedBy::MutableReference,
        Type::Reference(to) if to.elem.to_token_stream().to_string() != "str" => {
            PassedBy::SharedReference
        }
        _ => PassedBy::Value,
    }
}

/// A parameter's name and how it is passed, unless it is a pattern.
fn parameter(input: &FnArg) -> Option<(Tokens, PassedBy)> {
    match input {
        FnArg::Receiver(receiver) => Some((
            receiver.self_token.to_token_stream(),
            match &receiver.kind {
                ReceiverKind::Reference(_, _, Some(_)) => PassedBy::MutableReference,
                ReceiverKind::Reference(..) => PassedBy::SharedReference,
                ReceiverKind::Typed(_, receiver_type) => passed_by(receiver_type),
                _ => PassedBy::Value,
            },
        )),
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(name) => Some((name.ident.to_token_stream(), passed_by(&typed.ty))),
            _ => None,
        },
    }
}

/// An expression to record, with its name.
type NamedExpression = (String, Expr);

/// The names in `skip(…)`, and the other arguments with their names.
fn parse_arguments(arguments: Tokens) -> syn::Result<(Vec<Tokens>, Vec<NamedExpression>)> {
    let mut skipped = Vec::new();
    let mut extras = Vec::new();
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

/// Wraps the function's body in a closure, so that every `return` and `?` passes the recording of the exit.
fn expand_trace(arguments: Tokens, function: Tokens) -> syn::Result<Tokens> {
    let mut function: ItemFn = syn::parse2(function)?;
    let signature = &function.sig;
    let support = support();
    if signature.asyncness.is_some() || signature.constness.is_some() {
        let message = "#[trace] takes no async or const function; use point! in an async one";
        return Err(Error::new_spanned(signature, message));
    }
    let (skipped, extras) = parse_arguments(arguments)?;
    let mut parameters: Vec<_> = signature.inputs.iter().filter_map(parameter).collect();
    for name in skipped {
        let index = parameters.iter().position(|(other, _)| other.to_string() == name.to_string());
        parameters
            .remove(index.ok_or_else(|| Error::new_spanned(name, "no parameter has this name"))?);
    }
    let output = signature.output.to_token_stream();
    let result_borrows = contains_any(output.clone(), &["&", "'", "impl"]);
    let annotation = match signature.output {
        ReturnType::Default => quote!(-> ()),
        _ if contains_any(output.clone(), &["impl"]) => Tokens::new(),
        _ => output,
    };

    let [record, call, result] =
        ["record", "call", "result"].map(|name| syn::Ident::new(name, Span::mixed_site()));
    let mut probes = Tokens::new();
    let mut at_entry = Tokens::new();
    let mut at_exit = Tokens::new();
    let mut reborrows = Tokens::new();
    for (index, (name, passed_by)) in parameters.iter().enumerate() {
        let probe = format_ident!("probe{index}", span = Span::mixed_site());
        let text = name.to_string();
        let by_value = *passed_by == PassedBy::Value;
        let entry_value = if by_value { quote!(Some(&#name)) } else { quote!(Some(&*#name)) };
        let exit_value = if by_value || (*passed_by == PassedBy::MutableReference && result_borrows)
        {
            quote!(None)
        } else {
            entry_value.clone()
        };
        let mark = quote!(#support::by_value(#record, #by_value););
        probes.extend(quote!(let #probe = #support::Probe::for_value(#entry_value);));
        at_entry.extend(quote!(#mark (&#probe).add(#record, #text, #entry_value);));
        at_exit.extend(quote!(#mark (&#probe).add(#record, #text, #exit_value);));
        // The body may move its reference or point it elsewhere, so it gets a copy and the exit keeps the original.
        match passed_by {
            PassedBy::SharedReference if text != "self" => {
                reborrows.extend(quote!(let mut #name = #name;))
            }
            PassedBy::MutableReference if text != "self" && !result_borrows => {
                reborrows.extend(quote!(let mut #name = &mut *#name;))
            }
            _ => {}
        }
    }
    let extras = extras.iter().map(|(name, value)| quote!(#record.add(#name, Some(&#value));));
    let extras = quote!(#support::by_value(#record, false); #(#extras)*);
    let body = &function.block;
    let imports = quote!(use #support::{Recorded as _, Skipped as _};);
    *function.block = syn::parse2(quote!({
        #probes
        let #call = #support::Call::enter(::core::any::type_name_of_val(&|| ()), &|#record| {
            #imports #at_entry #extras
        });
        let #result = #support::run(|| #annotation { #reborrows #body });
        if let Some(#call) = #call {
            #call.exit(&|#record| {
                #imports #at_exit #extras
                (&#support::Probe::for_value(Some(&#result))).add(#record, "return", Some(&#result));
            });
        }
        #result
    }))?;
    let allowances = quote!(#[allow(unused_mut, unused_braces, unused_imports, unreachable_code)]);
    Ok(quote!(#allowances #function))
}

/// Generates the implementation of `Observe` for a struct or an enum.
fn expand_observe(item: &DeriveInput) -> syn::Result<Tokens> {
    let name = &item.ident;
    let support = support();
    let body = match &item.data {
        Data::Struct(data) => {
            let fields = data.fields.members().map(|field| {
                let text = field.to_token_stream().to_string();
                quote! {
                    let field = value.map(|value| &value.#field);
                    (&#support::Probe::for_value(field)).add(record, #text, field);
                }
            });
            quote!(use #support::{Recorded as _, Skipped as _}; #(#fields)*)
        }
        Data::Enum(data) => {
            let arms = data.variants.iter().map(|variant| {
                let variant = &variant.ident;
                let text = variant.to_string();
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
