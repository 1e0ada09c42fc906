//! The classic formulas of spectrum-based fault localization. Each scores an element, such as a
//! line, from how many failing and passing tests did and did not run it.

use std::convert::Infallible;

use faultwise_core::Scorer;

/// How many failing and passing tests did and did not run one element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Counts {
    /// The failing tests that ran it, which the formulas call `ef`.
    pub failed: u32,
    /// The passing tests that ran it (`ep`).
    pub passed: u32,
    /// The failing tests that did not run it (`nf`).
    pub missed_failed: u32,
    /// The passing tests that did not run it (`np`).
    pub missed_passed: u32,
}

/// A suspiciousness formula, over [`Counts`] and the totals `F = ef + nf` and `P = ep + np`.
///
/// Each is computed with a single division of whole numbers, so mathematically equal scores tie
/// exactly. 0/0 counts as 0.
///
/// ```
/// use faultwise_faultloc::{Counts, Formula, Scorer};
///
/// let counts = Counts { failed: 2, passed: 6, missed_failed: 0, missed_passed: 90 };
/// assert_eq!(Formula::Ochiai.score(&counts), Ok(0.5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Formula {
    /// `ef / sqrt(F (ef + ep))`
    Ochiai,
    /// `(ef / F) / (ef / F + ep / P)`
    Tarantula,
    /// `ef / (F + ep)`
    Jaccard,
    /// `ef² / (ep + nf)`, which is infinite if the element ran in exactly the failing tests.
    DStar,
    /// `ef - ep / (P + 1)`: the best with a single fault, and poor with several.
    Op2,
    /// `ef / (ef + ep)`, which orders elements as Tarantula does.
    Barinel,
}

impl Scorer<Counts> for Formula {
    type Error = Infallible;

    fn score(&self, counts: &Counts) -> Result<f64, Infallible> {
        let [ef, ep, nf, np] =
            [counts.failed, counts.passed, counts.missed_failed, counts.missed_passed]
                .map(f64::from);
        let failing = ef + nf;
        let passing = ep + np;
        let ratio = |numerator: f64, denominator: f64| {
            if numerator == 0.0 { 0.0 } else { numerator / denominator }
        };
        Ok(match self {
            Self::Ochiai => ratio(ef * ef, failing * (ef + ep)).sqrt(),
            Self::Tarantula => ratio(ef * passing.max(1.0), ef * passing.max(1.0) + ep * failing),
            Self::Jaccard => ratio(ef, failing + ep),
            Self::DStar => ratio(ef * ef, ep + nf),
            Self::Op2 => ratio(ef * (passing + 1.0) - ep, passing + 1.0),
            Self::Barinel => ratio(ef, ef + ep),
        })
    }
}
