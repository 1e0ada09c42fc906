//! The crate's error type.

use faultwise_core::InvalidSetting;

/// Why a search could not start, or has no result. Starting points and genes are numbered from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum EvoError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("starting point {start} has {found} coordinates, but the space has {genes} genes")]
    StartLength { start: usize, found: usize, genes: usize },
    #[error("starting point {start} has the value {value}, which gene {gene} does not allow")]
    StartOutside { start: usize, gene: usize, value: f64 },
    #[error("a population of {population} with {genes} genes each has more than {max} numbers")]
    TooLarge { population: usize, genes: usize, max: usize },
    #[error("CMA-ES takes at most {max} genes, not {genes}: use differential evolution or the GA")]
    TooManyGenes { genes: usize, max: usize },
    #[error("the saved run has a population of {saved}, but the settings ask for {asked}")]
    PopulationMismatch { saved: usize, asked: usize },
    #[error("no point has a value: {evaluations} were evaluated, and each failed or gave NaN")]
    NoValue { evaluations: u64 },
}
