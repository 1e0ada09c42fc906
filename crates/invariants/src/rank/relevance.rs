//! The paper's measures of a list of invariants.

use std::iter::Sum;

/// The share of some invariants that reveal a fault.
///
/// ```
/// use faultwise_invariants::rank::Relevance;
///
/// // The paper's Table 1.
/// let scores = [91.0, 89.0, 89.0, 77.0, 47.0, 47.0, 32.0, 32.0];
/// let revealing = [true, true, false, false, false, false, false, false];
/// assert_eq!(Relevance::of(revealing).share(), 0.25);
/// assert_eq!(Relevance::of_top(4, &scores, &revealing).brevity(), 2.0);
/// assert_eq!(Relevance::of_top(3, &scores, &revealing).brevity(), 1.5);
/// // The second place is tied.
/// assert_eq!(Relevance::of_top(2, &scores, &revealing).share(), 0.75);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relevance {
    revealing: f64,
    among: f64,
}

impl Relevance {
    /// Of invariants with these labels.
    pub fn of(labels: impl IntoIterator<Item = bool>) -> Self {
        labels.into_iter().map(|label| Self { revealing: u8::from(label).into(), among: 1.0 }).sum()
    }

    /// Of the `count` best scored, or of all if they are fewer. Ties count at their expected value.
    pub fn of_top(count: usize, scores: &[f64], labels: &[bool]) -> Self {
        // Scores that differ only by rounding are tied.
        let mut rows: Vec<(f64, bool)> =
            scores.iter().map(|score| (score * 1e9).round()).zip(labels.iter().copied()).collect();
        rows.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut left = count;
        let tie = |tied: &[(f64, bool)]| {
            let taken = left.min(tied.len());
            left -= taken;
            let share = Self::of(tied.iter().map(|row| row.1)).share();
            Self { revealing: share * taken as f64, among: taken as f64 }
        };
        rows.chunk_by(|one, other| one.0 == other.0).map(tie).sum()
    }

    /// The mean share over several programs, where summing would pool their invariants.
    pub fn mean(programs: impl IntoIterator<Item = Self>) -> Self {
        programs.into_iter().map(|program| Self { revealing: program.share(), among: 1.0 }).sum()
    }

    /// From 0 to 1. That of no invariants is 0.
    pub fn share(self) -> f64 {
        if self.among > 0.0 { self.revealing / self.among } else { 0.0 }
    }

    /// How many invariants one reads to meet one that reveals a fault. Infinite if none does.
    pub fn brevity(self) -> f64 {
        if self.revealing > 0.0 { self.among / self.revealing } else { f64::INFINITY }
    }
}

impl Sum for Relevance {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            revealing: sum.revealing + part.revealing,
            among: sum.among + part.among,
        })
    }
}
