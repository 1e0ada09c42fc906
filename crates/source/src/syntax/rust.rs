//! Rust. The input of a macro is only a tree of tokens, so functions are found there by their tokens.

use tree_sitter::Node;

use super::builder::{Builder, Grammar, Place, first_line};

pub(super) fn grammar() -> Grammar {
    Grammar {
        language: tree_sitter_rust::LANGUAGE.into(),
        strings: &["string_literal", "raw_string_literal", "char_literal"],
        blocks: &["source_file", "declaration_list", "block", "match_block"],
        clauses: &["else_clause"],
        visit,
    }
}

fn visit(place: &Place<'_, '_>, builder: &mut Builder<'_>) {
    let node = place.node;
    match node.kind() {
        "function_item" => builder.add_named_function(node),
        "source_file" | "declaration_list" | "block" => find_test_items(node, builder),
        "token_tree" | "token_repetition" => find_functions_in_tokens(node, builder),
        _ => {}
    }
}

/// Marks the children of `block` that an attribute makes test code.
fn find_test_items(block: Node<'_>, builder: &mut Builder<'_>) {
    let mut test_attribute = None;
    for child in block.named_children(&mut block.walk()) {
        match child.kind() {
            "attribute_item" | "inner_attribute_item"
                if !is_test_attribute(builder.text(child.byte_range())) => {}
            "attribute_item" => test_attribute = test_attribute.or(Some(child)),
            "inner_attribute_item" => builder.mark_as_test_code(block, block),
            _ if child.is_extra() => {}
            _ => {
                if let Some(attribute) = test_attribute.take() {
                    builder.mark_as_test_code(attribute, child);
                }
            }
        }
    }
}

/// Finds each `fn NAME ... { ... }` among the children of `tokens`, and marks the test code there.
fn find_functions_in_tokens(tokens: Node<'_>, builder: &mut Builder<'_>) {
    let mut previous = "";
    let mut name = None;
    let mut test_attribute = None;
    for token in tokens.children(&mut tokens.walk()) {
        let text = builder.text(token.byte_range());
        if previous == "fn" && matches!(token.kind(), "identifier" | "metavariable") {
            name = Some(token);
        } else if previous == "#" && text.starts_with('[') && is_test_attribute(text) {
            test_attribute = Some(token);
        } else if text == ";" {
            name = None;
            test_attribute = None;
        } else if token.kind() == "token_tree" && text.starts_with('{') {
            if let Some(name) = name.take() {
                builder.add_function(builder.text(name.byte_range()), first_line(name), token);
            }
            if let Some(attribute) = test_attribute.take() {
                builder.mark_as_test_code(attribute, token);
            }
        }
        previous = text;
    }
}

/// Whether an attribute marks test code, as `#[cfg(test)]` and `#[tokio::test]` do.
fn is_test_attribute(attribute: &str) -> bool {
    let content: String = attribute.trim_matches(['#', '!', '[', ']']).split_whitespace().collect();
    let (path, arguments) = content.split_once('(').unwrap_or((&content, ""));
    match path.rsplit("::").next() {
        Some("cfg") => match arguments.strip_prefix("all(") {
            Some(conditions) => has_test_condition(conditions),
            None => arguments == "test)",
        },
        Some("test" | "bench" | "rstest" | "test_case" | "quickcheck") => true,
        _ => false,
    }
}

/// Whether `test` is one of the `conditions`, outside any `not(...)` or `any(...)`.
fn has_test_condition(conditions: &str) -> bool {
    let mut depth = 0;
    for condition in conditions.split_inclusive([',', '(', ')']) {
        if depth == 0 && matches!(condition, "test," | "test)") {
            return true;
        }
        depth += i32::from(condition.ends_with('(')) - i32::from(condition.ends_with(')'));
    }
    false
}
