//! Node ids and a plugin for pytest.
//!
//! `--deselect` is of no use: it matches prefixes, so leaving out `test_a` would hide a new `test_ab`.

use super::{EmitError, Emitted};
use crate::names::listed::from_node_id;
use crate::{Plan, Planned};

pub(super) fn argument(id: &str) -> Result<String, EmitError> {
    if from_node_id(id).is_none() {
        return Err(EmitError::NotNodeId { name: id.into() });
    }
    // Python ends a line at any of these, so run all cases of a function that has one in a parameter.
    let breaks_line = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let id = id
        .split_once('[')
        .filter(|_| id.contains(breaks_line))
        .map_or(id, |(function, _)| function);
    Ok(if id.starts_with(['-', '@']) { format!("./{id}") } else { id.into() })
}

pub(super) fn plugin(plan: &Plan) -> Emitted {
    let list = |tests: &mut dyn Iterator<Item = &Planned>| -> String {
        tests.flat_map(|test| ["    \"".into(), literal(&test.name), "\",\n".into()]).collect()
    };
    let (order, left_out) = (list(&mut plan.selected()), list(&mut plan.left_out()));
    let code = include_str!("plugin.py.in");
    Emitted {
        text: format!("{code}\n\nORDER = [\n{order}]\n\nLEFT_OUT = [\n{left_out}]\n"),
        left_out: plan.left_out().count(),
    }
}

/// The inside of a Python string.
fn literal(text: &str) -> String {
    let spell = |c: char| match c {
        ' '..='~' if !matches!(c, '"' | '\\') => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    text.chars().map(spell).collect()
}
