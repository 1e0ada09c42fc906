//! JavaScript and TypeScript. TypeScript's grammars parse both.

use tree_sitter::{Language, Node};

use super::builder::{Builder, Grammar, Place, first_line};

pub(super) fn grammar(language: Language) -> Grammar {
    Grammar {
        language,
        strings: &["string", "template_string", "regex"],
        blocks: &["program", "statement_block", "class_body", "switch_body"],
        clauses: &["else_clause", "catch_clause", "finally_clause"],
        visit,
    }
}

fn visit(place: &Place<'_, '_>, builder: &mut Builder<'_>) {
    let node = place.node;
    match node.kind() {
        "function_declaration" | "generator_function_declaration" | "method_definition" => {
            builder.add_named_function(node);
        }
        "arrow_function" | "function_expression" | "generator_function" => {
            match (assigned_name(place), node.child_by_field_name("body")) {
                (Some(name), Some(body)) => {
                    builder.add_function(builder.text(name.byte_range()), first_line(name), body);
                }
                _ => builder.add_named_function(node),
            }
        }
        _ => {}
    }
}

/// Returns the variable, field or property that the expression at `place` is assigned to.
fn assigned_name<'tree>(place: &Place<'_, 'tree>) -> Option<Node<'tree>> {
    let parent = place.parent()?;
    let field = match (parent.kind(), place.field?) {
        ("variable_declarator" | "public_field_definition", "value") => "name",
        ("pair", "value") => "key",
        ("assignment_expression", "right") => "left",
        _ => return None,
    };
    let target = parent.child_by_field_name(field)?;
    Some(target.child_by_field_name("property").unwrap_or(target))
}
