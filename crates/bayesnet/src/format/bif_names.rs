//! Rewrites names for BIF. Strict readers such as pyAgrum's accept only identifiers and integers,
//! so other names are sanitized, and a comment after the variable keeps the originals.

use foldhash::{HashMap, HashSet};

use crate::Variable;

/// The start of the comment that holds a variable's original name and states, as JSON.
const COMMENT: &str = " // exactly ";
/// Strict readers also reject a variable with one state, so it gets this extra state with
/// probability 0.
const DUMMY_STATE: &str = "_never";
const KEYWORDS: [&str; 8] =
    ["network", "variable", "probability", "property", "type", "discrete", "default", "table"];

/// What a name is for. A state may be called by a number, but a variable may not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NameKind {
    Variable,
    State,
}

/// Whether strict readers accept `name`.
fn is_valid_name(name: &str, kind: NameKind) -> bool {
    let digits = name.bytes().take_while(u8::is_ascii_digit).count();
    let starts_well = match &name.as_bytes()[digits..] {
        [] => digits > 0 && kind == NameKind::State,
        // After digits, this letter would be read as the start of an exponent.
        [b'e' | b'E', ..] => digits == 0,
        [first, ..] => first.is_ascii_alphabetic() || *first == b'_',
    };
    starts_well
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        && !KEYWORDS.contains(&name)
}

/// Turns any text into a valid name, though not necessarily a unique one.
fn sanitize(name: &str) -> String {
    const WORDS: [(&str, &str); 5] =
        [("<=", "le"), (">=", "ge"), ("<", "lt"), (">", "gt"), ("+", "plus")];
    let mut with_words = name.to_owned();
    for (sign, word) in WORDS {
        with_words = with_words.replace(sign, word);
    }
    let sanitized =
        with_words.replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
    if is_valid_name(&sanitized, NameKind::Variable) { sanitized } else { format!("_{sanitized}") }
}

/// Returns a distinct, valid BIF name for each variable.
pub(super) fn variable_names(names: &[String]) -> Vec<String> {
    valid_names(names, NameKind::Variable)
}

/// Returns a distinct, valid BIF name for each of `names`.
fn valid_names(names: &[String], kind: NameKind) -> Vec<String> {
    let is_valid = |name: &&String| is_valid_name(name, kind);
    let mut taken: HashSet<String> = names.iter().filter(is_valid).cloned().collect();
    let mut suffix_counts: HashMap<String, usize> = HashMap::default();
    let to_written = |name: &String| {
        if is_valid(&name) {
            return name.clone();
        }
        let stem = sanitize(name);
        let mut written = stem.clone();
        let suffix = suffix_counts.entry(stem.clone()).or_insert(1);
        while !taken.insert(written.clone()) {
            *suffix += 1;
            written = format!("{stem}_{suffix}");
        }
        written
    };
    names.iter().map(to_written).collect()
}

/// Returns the states that are written for a variable with the states `original`.
pub(super) fn states(original: &[String]) -> Vec<String> {
    match original {
        [only] => valid_names(
            &[only.clone(), if only == DUMMY_STATE { "_" } else { DUMMY_STATE }.into()],
            NameKind::State,
        ),
        _ => valid_names(original, NameKind::State),
    }
}

/// Converts a family's table from the state counts `old` to the state counts `new`. An added state
/// of a parent copies the rows of its first state, and an added state of the child has probability
/// 0.
pub(super) fn resized(table: &[f64], old: &[usize], new: &[usize]) -> Vec<f64> {
    let value = |mut cell: usize| {
        let mut old_cell = 0;
        let mut stride = 1;
        for (axis, (&old, &new)) in old.iter().zip(new).rev().enumerate() {
            if axis == 0 && cell % new >= old {
                return 0.0;
            }
            old_cell += cell % new % old * stride;
            stride *= old;
            cell /= new;
        }
        table[old_cell]
    };
    (0..new.iter().product()).map(value).collect()
}

/// Returns the comment that records the original of a variable that was written as `written`.
pub(super) fn comment(original: &Variable, written: &Variable) -> String {
    if original == written {
        return String::new();
    }
    format!("{COMMENT}{}", serde_json::json!([original.name, original.states]))
}

/// Returns the original variable from the comment at the start of `text`, unless the variable has
/// been edited since.
pub(super) fn restore(text: &str, name: &str, states: &[String]) -> Option<Variable> {
    let line = text.strip_prefix(COMMENT)?.lines().next()?;
    let (original, original_states): (String, Vec<String>) = serde_json::from_str(line).ok()?;
    let unchanged = (original == name || name.starts_with(&sanitize(&original)))
        && self::states(&original_states) == states;
    if unchanged { Variable::new(original, original_states).ok() } else { None }
}
