//! Checks that a learner, scorer or optimizer, yours too, keeps the contract of its trait.
//!
//! Each check returns the first rule that was broken. A panic counts as breaking the rule under test.
//!
//! ```
//! use faultwise_core::conformance::check_scorer;
//! use faultwise_core::metrics::{NegMeanSquaredError, Predictions};
//!
//! let (good, bad, truth) = (vec![1.0, 2.0], vec![9.0, 9.0], vec![1.0, 2.5]);
//! let broken = vec![f64::NAN, 2.0];
//! let [good, bad, broken] = [&good, &bad, &broken].map(|guess| Predictions::new(guess, &truth));
//! check_scorer(&NegMeanSquaredError, &[&good, &bad], &[&broken])?;
//! # Ok::<(), faultwise_core::conformance::Violation>(())
//! ```

mod learner;
mod optimizer;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::learner::{check_learner, check_table_learner};
pub use self::optimizer::{Valley, check_local_optimizer, check_search};
use crate::Scorer;

/// A rule that was broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("broke the rule that {rule}: {detail}")]
#[non_exhaustive]
pub struct Violation {
    /// The rule, in words.
    pub rule: &'static str,
    /// What happened instead.
    pub detail: String,
}

/// Checks that `scorer` repeats itself, never gives NaN, does not rise along `best_first`, and
/// refuses each of `invalid`.
///
/// # Errors
/// The first rule that was broken.
pub fn check_scorer<Subject, S>(
    scorer: &S,
    best_first: &[&Subject],
    invalid: &[&Subject],
) -> Result<(), Violation>
where
    Subject: Sync + ?Sized,
    S: Scorer<Subject, Error: Display> + Sync,
{
    let mut previous = f64::INFINITY;
    for subject in best_first {
        let score = || scorer.score(subject).map_err(|error| error.to_string());
        let first = succeeds("a valid subject has a score", score)?;
        holds("a score is never NaN", !first.is_nan(), "it was")?;
        repeats("a subject always gets the same score", &first, score)?;
        let detail = format_args!("{first} came after {previous}");
        holds("a better subject scores higher", first <= previous, detail)?;
        previous = first;
    }
    invalid.iter().enumerate().try_for_each(|(index, subject)| {
        fails("an invalid subject is an error", format_args!("subject {index}"), || {
            scorer.score(subject)
        })
    })
}

fn holds(rule: &'static str, holds: bool, detail: impl Display) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(Violation { rule, detail: detail.to_string() }) }
}

fn unwound<T>(rule: &'static str, work: impl FnOnce() -> T) -> Result<T, Violation> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| Violation { rule, detail: "it panicked".into() })
}

fn succeeds<T, E: Display>(
    rule: &'static str,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, Violation> {
    unwound(rule, work)?.map_err(|error| Violation { rule, detail: error.to_string() })
}

fn fails<T, E>(
    rule: &'static str,
    input: impl Display,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<(), Violation> {
    holds(rule, unwound(rule, work)?.is_err(), format_args!("it accepted {input}"))
}

/// Requires that `work` gives `expected` again, on one thread and on several.
fn repeats<T: PartialEq + Send>(
    rule: &'static str,
    expected: &T,
    work: impl Fn() -> Result<T, String> + Sync,
) -> Result<(), Violation> {
    [1, 3].into_iter().try_for_each(|threads| {
        let pool = succeeds(rule, || rayon::ThreadPoolBuilder::new().num_threads(threads).build())?;
        let again = succeeds(rule, || pool.install(&work))?;
        holds(rule, again == *expected, format_args!("a run on {threads} threads differed"))
    })
}
