//! Java.

use super::builder::{Builder, Grammar, Place};

const FUNCTIONS: [&str; 3] =
    ["method_declaration", "constructor_declaration", "compact_constructor_declaration"];

pub(super) fn grammar() -> Grammar {
    Grammar {
        language: tree_sitter_java::LANGUAGE.into(),
        strings: &["string_literal", "character_literal"],
        blocks: &[
            "program",
            "class_body",
            "block",
            "constructor_body",
            "switch_block_statement_group",
        ],
        clauses: &["catch_clause", "finally_clause", "switch_rule"],
        visit,
    }
}

fn visit(place: &Place<'_, '_>, builder: &mut Builder<'_>) {
    if FUNCTIONS.contains(&place.node.kind()) {
        builder.add_named_function(place.node);
    }
}
