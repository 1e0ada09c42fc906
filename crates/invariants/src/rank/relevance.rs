//! Relevance and brevity, the measures of a list of invariants in Yang, Liu and Sun (2010).
//! Relevance is the list's precision, and brevity is the inverse of that.

use std::iter::Sum;

/// The share of some invariants that reveal a fault.
///
/// ```
/// use faultwise_invariants::rank::Relevance;
///
/// // The paper's Table 1.
/// let scores = [91.0, 89.0, 89.0, 77.0, 47.0, 47.0, 32.0, 32.0];
/// let revealing = [true, true, false, false, false, false, false, false];
/// assert_eq!(Relevance::from_labels(revealing).share(), 0.25);
/// assert_eq!(Relevance::of_top(4, &scores, &revealing).brevity(), 2.0);
/// assert_eq!(Relevance::of_top(3, &scores, &revealing).brevity(), 1.5);
/// // The second place is tied.
/// assert_eq!(Relevance::of_top(2, &scores, &revealing).share(), 0.75);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relevance {
    revealing: f64,
    total: f64,
}

impl Relevance {
    /// The relevance of invariants with these labels.
    pub fn from_labels(labels: impl IntoIterator<Item = bool>) -> Self {
        labels.into_iter().map(|label| Self { revealing: u8::from(label).into(), total: 1.0 }).sum()
    }

    /// The relevance of the `count` invariants with the highest scores. Ties count at their expected value.
    pub fn of_top(count: usize, scores: &[f64], labels: &[bool]) -> Self {
        // Scores that differ only by rounding are tied.
        let mut rows: Vec<(f64, bool)> =
            scores.iter().map(|score| (score * 1e9).round()).zip(labels.iter().copied()).collect();
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut remaining = count;
        let tie = |tied: &[(f64, bool)]| {
            let taken = remaining.min(tied.len());
            remaining -= taken;
            let share = Self::from_labels(tied.iter().map(|row| row.1)).share();
            Self { revealing: share * taken as f64, total: taken as f64 }
        };
        rows.chunk_by(|a, b| a.0 == b.0).map(tie).sum()
    }

    /// The macro average over several programs. Summing gives the micro average instead.
    pub fn mean(programs: impl IntoIterator<Item = Self>) -> Self {
        programs.into_iter().map(|program| Self { revealing: program.share(), total: 1.0 }).sum()
    }

    /// The relevance as a number from 0 to 1. It is 0 if there are no invariants.
    pub fn share(self) -> f64 {
        if self.total > 0.0 { self.revealing / self.total } else { 0.0 }
    }

    /// The number of invariants per fault-revealing one. It is infinite if none reveals a fault.
    pub fn brevity(self) -> f64 {
        if self.revealing > 0.0 { self.total / self.revealing } else { f64::INFINITY }
    }
}

impl Sum for Relevance {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            revealing: sum.revealing + part.revealing,
            total: sum.total + part.total,
        })
    }
}
