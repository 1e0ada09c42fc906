//! A plan in the words of a test runner.

mod maven;
mod nextest;
mod pytest;

use std::collections::BTreeMap;

use crate::Plan;

/// Linux refuses an argument above 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 120_000;

/// What [`Plan::emit`] can write.
///
/// A syntax that lists tests needs a [complete](Plan::is_complete) plan. The others name only what
/// is left out, so a test that the plan does not know runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// Lists the tests to run, in order, one to a line.
    Names,
    /// A filterset for `cargo nextest run -E`. It cannot impose an order.
    Nextest,
    /// A file for nextest's `--tool-config-file`, which imposes the order. It leaves tests out only
    /// if the plan is complete.
    NextestConfig,
    /// Lists node ids, in order, as a file for `pytest @FILE`.
    Pytest,
    /// A module for `pytest -p`, which deselects and orders tests.
    PytestPlugin,
    /// Arguments for `mvn test`, one to a line. They cannot impose an order.
    Maven,
}

/// Why a plan cannot be written in some syntax.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum EmitError {
    #[error("a list of tests made from the history alone would miss the new ones")]
    Incomplete,
    #[error("{name:?} is not a node id, as `pytest --collect-only -q` prints them")]
    NotNodeId { name: String },
    #[error("the name {name:?} does not fit on a line")]
    LineBreak { name: String },
}

/// A plan for a runner.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Emitted {
    /// What to hand to the runner.
    pub text: String,
    /// How many tests it leaves out. That is fewer than the plan does if the runner cannot name some,
    /// or if they do not fit in one argument; the slowest are then left out first.
    pub left_out: usize,
}

impl Plan {
    /// Writes the plan for a runner.
    ///
    /// # Errors
    /// The syntax lists tests, and the plan may lack some or has a name that it cannot list.
    pub fn emit(&self, syntax: Syntax) -> Result<Emitted, EmitError> {
        match syntax {
            Syntax::Names => self.list(|name| Ok(name.into())),
            Syntax::Pytest => self.list(pytest::argument),
            Syntax::PytestPlugin => Ok(pytest::plugin(self)),
            Syntax::Nextest => Ok(nextest::filterset(self)),
            Syntax::NextestConfig => Ok(nextest::config(self)),
            Syntax::Maven => Ok(maven::arguments(self)),
        }
    }

    fn list(&self, line: fn(&str) -> Result<String, EmitError>) -> Result<Emitted, EmitError> {
        if !self.is_complete {
            return Err(EmitError::Incomplete);
        }
        let mut text = String::new();
        for test in self.selected() {
            let line = line(test.listed_name())?;
            if line.contains(['\n', '\r']) {
                return Err(EmitError::LineBreak { name: line });
            }
            text.extend([&line, "\n"]);
        }
        Ok(Emitted { text, left_out: self.left_out().count() })
    }
}

/// What names some tests within a class or a binary.
struct Pattern<'a> {
    unit: &'a str,
    text: String,
    tests: usize,
    seconds: f64,
}

/// The patterns of each unit.
type Grouped<'a> = BTreeMap<&'a str, Vec<String>>;

/// Groups the slowest patterns that fit in `bytes`, and counts their tests. `overhead` is what a unit
/// adds, and each pattern may add four bytes.
fn slowest_within<'a>(
    mut patterns: Vec<Pattern<'a>>,
    mut bytes: usize,
    overhead: impl Fn(&str) -> usize,
) -> (Grouped<'a>, usize) {
    patterns.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let (mut grouped, mut count) = (Grouped::new(), 0);
    for Pattern { unit, text, tests, .. } in patterns {
        let opening = if grouped.contains_key(unit) { 0 } else { overhead(unit) };
        let Some(left) = bytes.checked_sub(opening + text.len() + 4) else { break };
        (bytes, count) = (left, count + tests);
        grouped.entry(unit).or_default().push(text);
    }
    (grouped, count)
}

/// `text` in ASCII, with all but letters, digits, `_` and `plain` as `\MARK{HEX}`.
fn escaped(text: &str, plain: &str, mark: char) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_alphanumeric() || c == '_' || plain.contains(c) {
            escaped.push(c);
        } else {
            escaped += &format!("\\{mark}{{{:x}}}", u32::from(c));
        }
    }
    escaped
}
