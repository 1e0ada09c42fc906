//! The training data of rankers, and its folds.
//!
//! A *pair* is a buggy version of a program together with its fix. Each pair gives one
//! [`Labelled`].

use std::collections::BTreeSet;

use faultwise_core::ndarray::{Array2, ArrayView2, Axis, concatenate};
use faultwise_core::{DataError, Dataset, Folds, FoldsError, Seed};

use super::error::RankError;

/// The features and labels of the invariants of one buggy program.
#[derive(Clone, Debug, PartialEq)]
pub struct Labelled {
    /// The name of the program. Cross-validation keeps all versions of a program in one fold.
    pub program: String,
    /// A row of features for each invariant. The SVM methods use the 44 features of Yang, Liu and
    /// Sun (2010).
    pub inputs: Array2<f64>,
    /// Whether each invariant reveals the fault.
    pub labels: Vec<bool>,
}

/// The distinct programs, sorted.
pub(super) fn program_names(pairs: &[Labelled]) -> Vec<&str> {
    BTreeSet::from_iter(pairs.iter().map(|pair| &*pair.program)).into_iter().collect()
}

/// Splits the pairs at random, keeping the versions of a program in one fold.
pub(super) fn program_folds(
    pairs: &[Labelled],
    count: usize,
    seed: Seed,
) -> Result<Folds, FoldsError> {
    Folds::shuffled_groups(pairs.iter().map(|pair| &pair.program), count, seed)
}

/// Joins the pairs into one data set. `prepare` transforms the rows of a pair, and `row_weight` gives
/// their weight from their number.
pub(super) fn to_dataset(
    pairs: &[Labelled],
    prepare: impl Fn(ArrayView2<'_, f64>) -> Array2<f64>,
    row_weight: impl Fn(f64) -> f64,
) -> Result<Dataset<Array2<f64>, Vec<bool>>, RankError> {
    let labels: Vec<bool> = pairs.iter().flat_map(|pair| pair.labels.iter().copied()).collect();
    let revealing = labels.iter().filter(|&&label| label).count();
    if revealing == 0 || revealing == labels.len() {
        return Err(RankError::OneSided { revealing, invariants: labels.len() });
    }
    let inputs: Vec<_> = pairs.iter().map(|pair| prepare(pair.inputs.view())).collect();
    let inputs = concatenate(Axis(0), &Vec::from_iter(inputs.iter().map(|rows| rows.view())));
    let weights =
        pairs.iter().flat_map(|pair| vec![row_weight(pair.labels.len() as f64); pair.labels.len()]);
    Ok(Dataset::new(inputs.map_err(|_| DataError::NoRows)?, labels)
        .weighted(Vec::from_iter(weights)))
}
