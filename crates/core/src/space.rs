//! Search spaces: box constraints over real, log-scaled, integer and categorical variables.
//!
//! A [`Space`] is a validated list of [`Gene`]s. "Gene" is the genetic algorithms' word for one
//! variable. Optimizers can ignore the kinds of variables by working in unit coordinates, which run
//! from 0 to 1, and which [`Gene::from_unit`] maps to real values.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// An `f64` cannot represent every integer beyond this one.
const MAX_EXACT_INTEGER: i64 = 1 << 53;
const MAX_GENES: usize = 1_000_000;

/// One variable of a search space. Its bounds are inclusive.
///
/// Points are slices of `f64` in natural units: an integer gene holds a whole number, and a
/// categorical one the index of its choice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gene {
    /// A real number between the lower and the upper bound.
    Real(f64, f64),
    /// A positive real number between the bounds, searched on a logarithmic scale.
    Log(f64, f64),
    /// A whole number between the bounds.
    Integer(i64, i64),
    /// One of this many unordered choices, numbered from 0.
    Categorical(usize),
}

impl Gene {
    /// The lowest and the highest value.
    #[inline]
    pub fn bounds(self) -> (f64, f64) {
        match self {
            Self::Real(low, high) | Self::Log(low, high) => (low, high),
            Self::Integer(low, high) => (low as f64, high as f64),
            Self::Categorical(choices) => (0.0, choices as f64 - 1.0),
        }
    }

    /// Whether the gene holds whole numbers only.
    #[inline]
    pub fn is_discrete(self) -> bool {
        matches!(self, Self::Integer(..) | Self::Categorical(_))
    }

    /// The allowed value nearest to `value`. NaN gives the lower bound.
    #[inline]
    pub fn nearest(self, value: f64) -> f64 {
        let (low, high) = self.bounds();
        // Adding zero turns -0 into 0.
        let value = if self.is_discrete() { value.round() + 0.0 } else { value };
        value.max(low).min(high)
    }

    /// Maps `unit`, from 0 to 1, onto the gene's range. For a discrete gene, each value gets an
    /// equal part of the unit interval.
    #[inline]
    pub fn from_unit(self, unit: f64) -> f64 {
        let (low, high) = self.bounds();
        self.nearest(match self {
            Self::Real(..) => low + unit * (high - low),
            Self::Log(..) => (low.ln() + unit * (high.ln() - low.ln())).exp(),
            Self::Integer(..) | Self::Categorical(_) => low + (unit * (high - low + 1.0)).floor(),
        })
    }

    /// The inverse of [`from_unit`](Self::from_unit). A discrete value maps to the middle of its
    /// part of the unit interval.
    pub fn to_unit(self, value: f64) -> f64 {
        let (low, high) = self.bounds();
        match self {
            _ if low == high => 0.5,
            Self::Real(..) => (value - low) / (high - low),
            Self::Log(..) => (value.ln() - low.ln()) / (high.ln() - low.ln()),
            Self::Integer(..) | Self::Categorical(_) => (value - low + 0.5) / (high - low + 1.0),
        }
    }

    fn check(self, gene: usize) -> Result<(), SpaceError> {
        let (low, high) = self.bounds();
        let is_exact = |bound: i128| bound.abs() <= MAX_EXACT_INTEGER.into();
        let has_exact_values = match self {
            Self::Integer(low, high) => is_exact(low.into()) && is_exact(high.into()),
            Self::Categorical(choices) => is_exact(choices as i128),
            Self::Real(..) | Self::Log(..) => true,
        };
        if self == Self::Categorical(0) {
            return Err(SpaceError::NoChoices { gene });
        } else if !has_exact_values {
            return Err(SpaceError::TooManyIntegers { gene });
        } else if !(high - low).is_finite() {
            return Err(SpaceError::NotFinite { gene, low, high });
        } else if matches!(self, Self::Log(..)) && low <= 0.0 {
            return Err(SpaceError::LogNotPositive { gene, low });
        }
        if low <= high { Ok(()) } else { Err(SpaceError::Reversed { gene, low, high }) }
    }
}

/// Why a list of genes is not a valid search space. Genes are numbered from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SpaceError {
    #[error("a search space needs at least one gene")]
    Empty,
    #[error("a search space may have at most {most} genes")]
    TooManyGenes { most: usize },
    #[error("gene {gene} has its lower bound {low} above its upper bound {high}")]
    Reversed { gene: usize, low: f64, high: f64 },
    #[error("gene {gene} runs from {low:e} to {high:e}, which is not a finite range")]
    NotFinite { gene: usize, low: f64, high: f64 },
    #[error("gene {gene} is log-scaled, so its lower bound must be positive, not {low}")]
    LogNotPositive { gene: usize, low: f64 },
    #[error("gene {gene} is categorical, but has no choices")]
    NoChoices { gene: usize },
    #[error("gene {gene} has whole numbers beyond 2^53, which a point cannot hold exactly")]
    TooManyIntegers { gene: usize },
}

/// A search space: a validated list of genes. A gene whose bounds are equal is a constant.
///
/// ```
/// use faultwise_core::{Gene, Seed, Space};
///
/// let space = Space::new([Gene::Integer(1, 300), Gene::Log(1e-5, 0.05), Gene::Categorical(3)])?;
/// let point = space.sample(&mut Seed(1).rng());
/// assert!(space.contains(&point));
/// assert!(!space.contains(&[1.5, 0.01, 2.0]));
/// # Ok::<(), faultwise_core::SpaceError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Gene>")]
pub struct Space(Vec<Gene>);

impl Space {
    /// Creates a space from its genes.
    ///
    /// # Errors
    /// Fails if there are no genes or more than a million, or if a gene has reversed, infinite or
    /// otherwise invalid bounds.
    pub fn new(genes: impl IntoIterator<Item = Gene>) -> Result<Self, SpaceError> {
        let genes: Vec<Gene> = genes.into_iter().take(MAX_GENES + 1).collect();
        if genes.len() > MAX_GENES {
            return Err(SpaceError::TooManyGenes { most: MAX_GENES });
        }
        if genes.is_empty() {
            return Err(SpaceError::Empty);
        }
        for (index, gene) in genes.iter().enumerate() {
            gene.check(index)?;
        }
        Ok(Self(genes))
    }

    /// Creates a space of `dimension` real genes with the same bounds.
    ///
    /// # Errors
    /// Fails in the same cases as [`new`](Self::new).
    pub fn cube(dimension: usize, low: f64, high: f64) -> Result<Self, SpaceError> {
        Self::new(std::iter::repeat_n(Gene::Real(low, high), dimension))
    }

    /// The genes, in the order of a point's coordinates.
    pub fn genes(&self) -> &[Gene] {
        &self.0
    }

    /// The number of genes.
    pub fn dimension(&self) -> usize {
        self.0.len()
    }

    /// Whether `point` has an allowed value for each gene.
    pub fn contains(&self, point: &[f64]) -> bool {
        point.len() == self.0.len()
            && self.0.iter().zip(point).all(|(gene, &value)| gene.nearest(value) == value)
    }

    /// Draws a uniformly random point.
    pub fn sample(&self, rng: &mut impl Rng) -> Vec<f64> {
        self.0.iter().map(|gene| gene.from_unit(rng.random())).collect()
    }
}

impl TryFrom<Vec<Gene>> for Space {
    type Error = SpaceError;

    fn try_from(genes: Vec<Gene>) -> Result<Self, SpaceError> {
        Self::new(genes)
    }
}
