//! The value parser for `--method`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use faultwise_core::method_named;

/// Takes the name of one of `methods`, and lists them all in `--help`.
pub(crate) fn parser<M: Copy + Send + Sync>(
    methods: &'static [M],
    name_of: fn(M) -> &'static str,
) -> impl TypedValueParser<Value = M> {
    PossibleValuesParser::new(methods.iter().copied().map(name_of))
        .try_map(move |name| method_named(&name, methods, name_of))
}
