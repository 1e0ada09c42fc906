//! Python, with what its code does with each name.

use super::builder::{Builder, Grammar, Place, first_line};
use crate::outline::{NameRole, NameUse};

/// The nodes in which each name is bound, as in `a, *b = values`.
const PATTERNS: [&str; 9] = [
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
    "dictionary_splat_pattern",
    "as_pattern_target",
    "parameters",
    "lambda_parameters",
    "typed_parameter",
];
const ASSIGNMENTS: [&str; 4] =
    ["assignment", "augmented_assignment", "for_statement", "for_in_clause"];

pub(super) fn grammar() -> Grammar {
    Grammar {
        language: tree_sitter_python::LANGUAGE.into(),
        strings: &["string"],
        blocks: &["module", "block"],
        // A definition is a statement of its own even below its decorators.
        clauses: &[
            "elif_clause",
            "else_clause",
            "except_clause",
            "finally_clause",
            "function_definition",
            "class_definition",
        ],
        visit,
    }
}

fn visit(place: &Place<'_, '_>, builder: &mut Builder<'_>) {
    let node = place.node;
    match node.kind() {
        "function_definition" => builder.add_named_function(node),
        "identifier" => {
            if let Some(role) = role_of(place, builder) {
                let name = builder.text(node.byte_range()).into();
                builder.outline.names.push(NameUse { name, line: first_line(node), role });
            }
        }
        _ => {}
    }
}

/// Returns `None` if the identifier at `place` is neither a variable nor an attribute.
fn role_of(place: &Place<'_, '_>, builder: &Builder<'_>) -> Option<NameRole> {
    let [.., (grandparent, _), (parent, parent_field)] = *place.ancestors else {
        return Some(NameRole::Read);
    };
    let is_imported_from =
        grandparent.kind() == "import_from_statement" && parent_field == Some("name");
    let is_assigned_to = ASSIGNMENTS.contains(&grandparent.kind()) && parent_field == Some("left");
    Some(match (parent.kind(), place.field) {
        ("attribute", Some("attribute")) => NameRole::Attribute,
        ("global_statement", _) => NameRole::Global,
        ("dotted_name", _) if is_imported_from => {
            NameRole::Import(builder.text(parent.byte_range()).into())
        }
        ("aliased_import", Some("alias")) if is_imported_from => {
            NameRole::Import(builder.text(parent.child_by_field_name("name")?.byte_range()).into())
        }
        ("subscript", Some("value")) if is_assigned_to => NameRole::AssignItem,
        ("default_parameter" | "typed_default_parameter" | "named_expression", Some("name")) => {
            NameRole::Assign
        }
        (kind, Some("left")) if ASSIGNMENTS.contains(&kind) => NameRole::Assign,
        (kind, _) if PATTERNS.contains(&kind) => NameRole::Assign,
        ("dotted_name" | "aliased_import", _) | (_, Some("name")) => return None,
        _ => NameRole::Read,
    })
}
