//! Writes a plan in the syntax of a test runner.

mod maven;
mod nextest;
mod patterns;
mod pytest;

use crate::Plan;

/// The formats that [`Plan::emit`] can write.
///
/// A syntax that lists the tests to run needs a [complete](Plan::is_complete) plan. The others name
/// only the tests that are left out, so a test that the plan does not know still runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// A list of the tests to run, in order, one per line.
    Names,
    /// A filterset for `cargo nextest run -E`. It cannot set the order.
    Nextest,
    /// A file for nextest's `--tool-config-file`, which sets the order. It leaves tests out only if
    /// the plan is complete.
    NextestConfig,
    /// A list of node ids, in order, as a file for `pytest @FILE`.
    Pytest,
    /// A module for `pytest -p`, which deselects and orders tests.
    PytestPlugin,
    /// Arguments for `mvn test`, one per line. They cannot set the order.
    Maven,
}

/// The reason why a plan cannot be written in some syntax.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum EmitError {
    #[error("a list of tests made from the history alone would miss the new ones")]
    Incomplete,
    #[error("{name:?} is not a node id, as `pytest --collect-only --verbosity=-1` prints them")]
    NotNodeId { name: String },
    #[error("the name {name:?} contains a line break")]
    LineBreak { name: String },
}

/// A plan in a runner's syntax.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Emitted {
    /// The text to pass to the runner.
    pub text: String,
    /// The number of tests that the text leaves out. That is fewer than in the plan if the runner
    /// cannot name some, or if they do not fit in one argument. The slowest are left out first.
    pub left_out: usize,
}

impl Plan {
    /// Writes the plan for a runner.
    ///
    /// # Errors
    /// The syntax lists tests, and the plan is not complete or has a name that cannot be listed.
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

    fn list(
        &self,
        format_name: fn(&str) -> Result<String, EmitError>,
    ) -> Result<Emitted, EmitError> {
        if !self.is_complete {
            return Err(EmitError::Incomplete);
        }
        let mut text = String::new();
        for test in self.selected() {
            let line = format_name(test.listed_name())?;
            if line.contains(['\n', '\r']) {
                return Err(EmitError::LineBreak { name: line });
            }
            text.push_str(&line);
            text.push('\n');
        }
        Ok(Emitted { text, left_out: self.left_out().count() })
    }
}
