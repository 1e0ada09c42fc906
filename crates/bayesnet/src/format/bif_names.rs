//! Names that BIF can hold. Strict readers, such as pyAgrum's, take only identifiers and whole
//! numbers, so other names are respelt, and a comment after the variable keeps the exact ones.

use foldhash::{HashMap, HashSet};

use crate::Variable;

const COMMENT: &str = " // exactly ";
/// Strict readers also refuse a variable of one state, so it gets this one too, of probability 0.
const NEVER: &str = "_never";
const KEYWORDS: [&str; 8] =
    ["network", "variable", "probability", "property", "type", "discrete", "default", "table"];

fn is_plain(name: &str, may_be_number: bool) -> bool {
    let digits = name.bytes().take_while(u8::is_ascii_digit).count();
    let starts_well = match &name.as_bytes()[digits..] {
        [] => digits > 0 && may_be_number,
        // With digits before it, this would start an exponent.
        [b'e' | b'E', ..] => digits == 0,
        [first, ..] => first.is_ascii_alphabetic() || *first == b'_',
    };
    starts_well
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        && !KEYWORDS.contains(&name)
}

fn respell(name: &str) -> String {
    const WORDS: [(&str, &str); 5] =
        [("<=", "le"), (">=", "ge"), ("<", "lt"), (">", "gt"), ("+", "plus")];
    let worded = WORDS.iter().fold(name.to_owned(), |name, (sign, word)| name.replace(sign, word));
    let plain = worded.replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
    if is_plain(&plain, false) { plain } else { format!("_{plain}") }
}

/// A distinct plain name for each of `names`.
pub(super) fn plain(names: &[String], may_be_numbers: bool) -> Vec<String> {
    let kept = |name: &&String| is_plain(name, may_be_numbers);
    let mut taken: HashSet<String> = names.iter().filter(kept).cloned().collect();
    let mut copies: HashMap<String, usize> = HashMap::default();
    let spell = |name: &String| {
        if kept(&name) {
            return name.clone();
        }
        let stem = respell(name);
        let (mut spelt, copy) = (stem.clone(), copies.entry(stem.clone()).or_insert(1));
        while !taken.insert(spelt.clone()) {
            *copy += 1;
            spelt = format!("{stem}_{copy}");
        }
        spelt
    };
    names.iter().map(spell).collect()
}

/// The states that `exact` is written with.
pub(super) fn states(exact: &[String]) -> Vec<String> {
    match exact {
        [only] => plain(&[only.clone(), if only == NEVER { "_" } else { NEVER }.into()], true),
        _ => plain(exact, true),
    }
}

/// The table of a family whose variables are `old`, for the same ones with the states of `new`. A
/// state that is new has the rows of the first, and no probability.
pub(super) fn resized(table: &[f64], old: &[usize], new: &[usize]) -> Vec<f64> {
    let value = |mut cell: usize| {
        let (mut place, mut stride) = (0, 1);
        for (axis, (&old, &new)) in old.iter().zip(new).rev().enumerate() {
            if axis == 0 && cell % new >= old {
                return 0.0;
            }
            (place, stride, cell) = (place + cell % new % old * stride, stride * old, cell / new);
        }
        table[place]
    };
    (0..new.iter().product()).map(value).collect()
}

/// What follows the block of a variable that was written as `spelt`.
pub(super) fn comment(exact: &Variable, spelt: &Variable) -> String {
    if exact == spelt {
        return String::new();
    }
    format!("{COMMENT}{}", serde_json::json!([exact.name, exact.states]))
}

/// The variable in the comment that starts `text`, unless the block was edited since.
pub(super) fn restore(text: &str, name: &str, states: &[String]) -> Option<Variable> {
    let line = text.strip_prefix(COMMENT)?.lines().next()?;
    let (exact, exact_states): (String, Vec<String>) = serde_json::from_str(line).ok()?;
    let unchanged = (exact == name || name.starts_with(&respell(&exact)))
        && self::states(&exact_states) == states;
    Variable::new(exact, exact_states).ok().filter(|_| unchanged)
}
