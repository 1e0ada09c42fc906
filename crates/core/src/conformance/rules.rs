//! The assertions that the conformance checks are built from. Each names the rule that it tests.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A rule of a trait's contract that was broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("broke the rule that {rule}: {detail}")]
#[non_exhaustive]
pub struct Violation {
    /// The rule, as a sentence.
    pub rule: &'static str,
    /// What happened instead.
    pub detail: String,
}

pub(super) fn require(
    rule: &'static str,
    condition: bool,
    detail: impl Display,
) -> Result<(), Violation> {
    if condition { Ok(()) } else { Err(Violation { rule, detail: detail.to_string() }) }
}

fn catch_panic<T>(rule: &'static str, work: impl FnOnce() -> T) -> Result<T, Violation> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| Violation { rule, detail: "it panicked".into() })
}

/// Requires that `work` succeeds, and returns its value.
pub(super) fn require_ok<T, E: Display>(
    rule: &'static str,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, Violation> {
    catch_panic(rule, work)?.map_err(|error| Violation { rule, detail: error.to_string() })
}

/// Requires that `work` returns an error. `input` describes the invalid input that it was given.
pub(super) fn require_err<T, E>(
    rule: &'static str,
    input: impl Display,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<(), Violation> {
    require(rule, catch_panic(rule, work)?.is_err(), format_args!("it accepted {input}"))
}

/// Requires that `work` returns `expected` both on one thread and on several.
pub(super) fn require_deterministic<T: PartialEq + Send>(
    rule: &'static str,
    expected: &T,
    work: impl Fn() -> Result<T, String> + Sync,
) -> Result<(), Violation> {
    for threads in [1, 3] {
        let pool =
            require_ok(rule, || rayon::ThreadPoolBuilder::new().num_threads(threads).build())?;
        let result = require_ok(rule, || pool.install(&work))?;
        require(rule, result == *expected, format_args!("a run on {threads} threads differed"))?;
    }
    Ok(())
}
