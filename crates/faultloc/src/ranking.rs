//! A ranking of elements by suspiciousness, which keeps track of ties.

use serde::{Deserialize, Serialize, Serializer};

use crate::LocateError;

/// Every element of a spectrum, most suspicious first.
///
/// It is serialized as its scores, with an infinite one as the largest finite number, which JSON
/// can hold.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Ranking {
    scores: Vec<f64>,
    /// The elements, sorted by descending score.
    order: Vec<usize>,
}

/// Elements with the same score, which the method cannot tell apart. There may be just one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tie<'a> {
    /// The elements, in the order of the spectrum.
    pub elements: &'a [usize],
    /// Their score.
    pub score: f64,
    /// How many elements have a higher score.
    pub above: usize,
}

impl Tie<'_> {
    /// The first of the positions that the elements share, counted from 1.
    pub fn first(&self) -> usize {
        self.above + 1
    }

    /// The last of those positions.
    pub fn last(&self) -> usize {
        self.above + self.elements.len()
    }

    /// The mean of those positions.
    pub fn rank(&self) -> f64 {
        (self.first() + self.last()) as f64 / 2.0
    }

    /// The score, with infinity replaced by the largest finite number, for formats such as JSON.
    pub fn finite_score(&self) -> f64 {
        clamp_to_finite(self.score)
    }
}

fn clamp_to_finite(score: f64) -> f64 {
    score.clamp(f64::MIN, f64::MAX)
}

impl Ranking {
    /// Ranks elements by `scores`, one for each. Higher is more suspicious.
    ///
    /// # Errors
    /// A score is NaN.
    pub fn new(mut scores: Vec<f64>) -> Result<Self, LocateError> {
        if let Some(element) = scores.iter().position(|score| score.is_nan()) {
            return Err(LocateError::NotANumber { element });
        }
        // Adding zero turns -0 into 0, so that `total_cmp` does not tell them apart.
        for score in &mut scores {
            *score += 0.0;
        }
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        Ok(Self { scores, order })
    }

    /// The score of each element, in the order of the spectrum.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The elements in groups of equal score, best first.
    pub fn ties(&self) -> impl Iterator<Item = Tie<'_>> {
        let groups = self.order.chunk_by(|&a, &b| self.scores[a] == self.scores[b]);
        let mut above = 0;
        groups.map(move |elements| {
            let tie = Tie { elements, score: self.scores[elements[0]], above };
            above += elements.len();
            tie
        })
    }

    /// Each element with its tie, best first.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Tie<'_>)> {
        self.ties().flat_map(|tie| tie.elements.iter().map(move |&element| (element, tie)))
    }
}

impl TryFrom<Vec<f64>> for Ranking {
    type Error = LocateError;

    fn try_from(scores: Vec<f64>) -> Result<Self, LocateError> {
        Self::new(scores)
    }
}

impl Serialize for Ranking {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.scores.iter().copied().map(clamp_to_finite))
    }
}

faultwise_core::approximately!(
    /// Compares the scores.
    Ranking,
    |a, b, epsilon, relative| a.scores[..].relative_eq(&b.scores[..], epsilon, relative)
);
