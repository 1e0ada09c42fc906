//! C and C++. The text is not preprocessed, so a function that a macro declares is named by the
//! macro's call.

use tree_sitter::{Language, Node};

use super::builder::{Builder, Grammar, Place, first_line};

/// The macros that define a test in GoogleTest, Catch2, doctest, Boost.Test and Check.
const TEST_MACROS: [&str; 9] = [
    "TEST",
    "TEST_F",
    "TEST_P",
    "TYPED_TEST",
    "TEST_CASE",
    "TEST_CASE_METHOD",
    "SCENARIO",
    "BOOST_AUTO_TEST_CASE",
    "START_TEST",
];
/// The nodes that hold definitions, rather than the statements of a function.
const TOP_LEVELS: [&str; 2] = ["translation_unit", "declaration_list"];

pub(super) fn grammar(language: Language) -> Grammar {
    Grammar {
        language,
        strings: &["string_literal", "raw_string_literal", "char_literal"],
        blocks: &["translation_unit", "declaration_list", "compound_statement"],
        clauses: &["else_clause", "catch_clause"],
        visit,
    }
}

fn visit(place: &Place<'_, '_>, builder: &mut Builder<'_>) {
    let node = place.node;
    let is_in_function = || {
        let mut kinds = place.ancestors.iter().rev().map(|(ancestor, _)| ancestor.kind());
        kinds
            .find(|kind| !kind.starts_with("preproc"))
            .is_none_or(|kind| !TOP_LEVELS.contains(&kind))
    };
    match node.kind() {
        // Within a function, this is a macro that stands for a loop, such as `FOR_EACH(x) { ... }`.
        "function_definition"
            if place.parent().is_some_and(|parent| parent.kind() == "compound_statement") => {}
        "function_definition" => {
            if let Some(body) = node.child_by_field_name("body") {
                add_function(node, declared_name(node), body, builder);
            }
        }
        // `TEST_CASE("name") { ... }` parses as a call and a block.
        "compound_statement" if !is_in_function() => {
            if let Some(call) = node.prev_named_sibling() {
                add_function(call, None, node, builder);
            }
        }
        _ => {}
    }
}

/// Returns the name within a definition's declarator, which may be nested as in `(*name(int))(int)`.
fn declared_name(definition: Node<'_>) -> Option<Node<'_>> {
    let mut node = definition.child_by_field_name("declarator")?;
    let mut has_parameters = false;
    while node.kind().ends_with("_declarator") {
        has_parameters |= node.kind() == "function_declarator";
        node = node.child_by_field_name("declarator").or_else(|| node.named_child(0))?;
    }
    // Without parameters, as in `HANDLER(login) { ... }`, the parser took a macro for the return type.
    (has_parameters || node.kind() == "operator_cast").then_some(node)
}

/// Adds the function whose text starts at `start`.
fn add_function(
    start: Node<'_>,
    name: Option<Node<'_>>,
    body: Node<'_>,
    builder: &mut Builder<'_>,
) {
    let first = name.unwrap_or(start);
    let header = builder.text(first.start_byte()..body.start_byte());
    let call = macro_call(header).filter(|call| name.is_none() || has_no_typed_parameter(call));
    match (call, name) {
        (Some(call), _) => {
            let words: Vec<&str> = call.split_whitespace().collect();
            builder.add_function(&words.join(" "), first_line(first), body);
            if call.split('(').next().is_some_and(|name| TEST_MACROS.contains(&name.trim())) {
                builder.mark_as_test_code(start, body);
            }
        }
        (None, Some(name)) => {
            builder.add_function(builder.text(name.byte_range()), first_line(name), body);
        }
        (None, None) => {}
    }
}

/// Returns the first `NAME(...)` in `header`, if that name is in upper case.
fn macro_call(header: &str) -> Option<&str> {
    let opening = header.find('(')?;
    let before = header[..opening].trim_end();
    let name = before.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next()?;
    if name.is_empty() || name.contains(char::is_lowercase) {
        return None;
    }
    let closing = opening + header[opening..].find(')')?;
    header.get(before.len() - name.len()..=closing)
}

/// Whether the arguments of `call` are all single words, which tells it from `F(int x)` and `F(void)`.
fn has_no_typed_parameter(call: &str) -> bool {
    let Some((_, arguments)) = call.trim_end_matches(')').split_once('(') else { return false };
    let is_word = |argument: &str| !argument.trim().contains([' ', '*', '&']);
    !matches!(arguments.trim(), "" | "void") && arguments.split(',').all(is_word)
}
