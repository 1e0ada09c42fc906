//! Go.

use super::builder::{Builder, Grammar, Place};

pub(super) fn grammar() -> Grammar {
    Grammar {
        language: tree_sitter_go::LANGUAGE.into(),
        strings: &["interpreted_string_literal", "raw_string_literal", "rune_literal"],
        blocks: &["source_file", "statement_list"],
        clauses: &["expression_case", "type_case", "communication_case", "default_case"],
        visit,
    }
}

fn visit(place: &Place<'_, '_>, builder: &mut Builder<'_>) {
    if matches!(place.node.kind(), "function_declaration" | "method_declaration") {
        builder.add_named_function(place.node);
    }
}
