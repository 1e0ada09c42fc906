//! Writes node ids and a plugin for pytest.
//!
//! `--deselect` cannot be used, because it matches prefixes: leaving out `test_a` would also hide a
//! new `test_ab`.

use super::{EmitError, Emitted};
use crate::listed::from_node_id;
use crate::{Plan, PlannedTest};

/// Converts a node id to a line of an argument file.
pub(super) fn argument(mut id: &str) -> Result<String, EmitError> {
    if from_node_id(id).is_none() {
        return Err(EmitError::NotNodeId { name: id.into() });
    }
    // Python would split the line at such a character, so run all cases of the function instead.
    let breaks_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if id.contains(breaks_line)
        && let Some((function, _)) = id.split_once('[')
    {
        id = function;
    }
    // pytest would read a leading `-` as an option, and `@` as another argument file.
    Ok(if id.starts_with(['-', '@']) { format!("./{id}") } else { id.into() })
}

/// Writes the Python source of a plugin that orders the tests, and deselects those that are left
/// out.
pub(super) fn plugin(plan: &Plan) -> Emitted {
    let code = include_str!("plugin.py.in");
    let order = python_list(plan.selected());
    let left_out = python_list(plan.left_out());
    Emitted {
        text: format!("{code}\n\nORDER = {order}\n\nLEFT_OUT = {left_out}\n"),
        left_out: plan.left_out().count(),
    }
}

/// Formats the names of `tests` as a Python list, in ASCII.
fn python_list<'a>(tests: impl Iterator<Item = &'a PlannedTest>) -> String {
    let mut list = "[\n".to_owned();
    for test in tests {
        list.push_str("    \"");
        for character in test.name.chars() {
            if matches!(character, ' '..='~') && !matches!(character, '"' | '\\') {
                list.push(character);
            } else {
                list += &format!("\\U{:08x}", u32::from(character));
            }
        }
        list.push_str("\",\n");
    }
    list + "]"
}
