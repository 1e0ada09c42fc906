//! Checks that an implementation of `Learner`, `Scorer` or `Optimizer` follows the trait's
//! contract.
//!
//! Each check returns the first rule that was broken. A panic counts as breaking the rule under test.
//!
//! ```
//! use faultwise_core::conformance::check_scorer;
//! use faultwise_core::metrics::{NegMeanSquaredError, Predictions};
//!
//! let truth = vec![1.0, 2.5];
//! let guesses = [vec![1.0, 2.0], vec![9.0, 9.0], vec![f64::NAN, 2.0]];
//! let [good, bad, invalid] = guesses.each_ref().map(|guess| Predictions::new(guess, &truth));
//! check_scorer(&NegMeanSquaredError, &[&good, &bad], &[&invalid])?;
//! # Ok::<(), faultwise_core::conformance::Violation>(())
//! ```

mod classifier;
mod learner;
mod optimizer;
mod rules;

use std::fmt::Display;

pub use self::classifier::check_classifier;
pub use self::learner::{check_cancelling, check_learner, check_table_learner};
pub use self::optimizer::{Rosenbrock, check_local_optimizer, check_search};
pub use self::rules::Violation;
use self::rules::{require, require_deterministic, require_err, require_ok};
use crate::Scorer;

/// Checks that `scorer` is deterministic and never returns NaN, that its scores do not increase
/// along `best_first`, and that it rejects each subject in `invalid`.
///
/// # Errors
/// Returns the first rule that was broken.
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
        let first = require_ok("a valid subject has a score", score)?;
        require("a score is never NaN", !first.is_nan(), "it was")?;
        require_deterministic("a subject always gets the same score", &first, score)?;
        let detail = format_args!("{first} came after {previous}");
        require("a better subject scores higher", first <= previous, detail)?;
        previous = first;
    }
    for (index, subject) in invalid.iter().enumerate() {
        require_err("an invalid subject is an error", format_args!("subject {index}"), || {
            scorer.score(subject)
        })?;
    }
    Ok(())
}
