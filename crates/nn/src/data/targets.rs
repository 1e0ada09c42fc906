//! Regression and classification targets, and class weights.

use faultwise_core::{DataError, InvalidSetting, argmax, check_finite};
use ndarray::{Array2, ArrayView1};

use super::OutputClasses;
use crate::{Loss, NnError};

/// A weight for each class, which multiplies the sample weights of its rows.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ClassWeights {
    /// All classes have weight 1.
    #[default]
    Equal,
    /// Every class has the same total weight, however rare it is.
    Balanced,
    /// One weight per class, in ascending order of the classes.
    Given(Vec<f64>),
}

/// Targets that have been validated for a loss.
pub(crate) struct Targets {
    /// One column per output, or if `are_class_indices`, a single column with each row's output.
    pub(crate) table: Array2<f64>,
    pub(crate) are_class_indices: bool,
    pub(crate) outputs: usize,
    /// This is `None` for regression and multi-label targets.
    pub(crate) classes: Option<OutputClasses>,
}

/// The outputs of the network that a warm start continues.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ExistingOutputs {
    pub(crate) count: usize,
    pub(crate) classes: Option<OutputClasses>,
}

impl Targets {
    pub(crate) fn new(
        mut table: Array2<f64>,
        loss: Loss,
        existing: Option<&ExistingOutputs>,
    ) -> Result<Self, NnError> {
        check_finite("targets", table.view())?;
        let existing_classes = existing.and_then(|outputs| outputs.classes.as_ref());
        let are_class_indices = loss == Loss::SoftmaxCrossEntropy && table.ncols() == 1;
        let mut outputs = table.ncols();
        let mut classes = None;
        if are_class_indices {
            let found = OutputClasses::from_targets(table.view(), existing_classes)?;
            table.mapv_inplace(|class| found.output_of(class as i64).unwrap_or_default() as f64);
            outputs = found.width();
            classes = Some(found);
        } else if loss != Loss::SquaredError {
            let is_probability = |cell: f64| (0.0..=1.0).contains(&cell);
            DataError::all_cells("targets", table.view(), "from 0 to 1", is_probability)?;
            if loss.has_classes(outputs) {
                classes = existing_classes.cloned().or(Some(OutputClasses::counting(outputs)));
            }
        }
        if loss == Loss::SoftmaxCrossEntropy && !are_class_indices {
            let sums_to_one = table.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-3);
            let needs =
                "rows of targets that sum to 1; for multi-label data, use binary cross-entropy";
            NnError::require(sums_to_one, "softmax", needs)?;
        }
        if let Some(existing) = existing {
            DataError::same_columns("targets", existing.count, outputs)?;
        }
        Ok(Self { table, are_class_indices, outputs, classes })
    }

    /// Returns each row's class for a stratified split, or all zeros if there are no classes.
    pub(crate) fn strata(&self) -> Vec<usize> {
        let stratum = |row: ArrayView1<'_, f64>| match self.classes {
            None => 0,
            Some(_) if row.len() == 1 => row[0].round() as usize,
            Some(_) => argmax(row),
        };
        self.table.rows().into_iter().map(stratum).collect()
    }

    /// Calls `visit` with each class of a row and the row's probability of that class.
    fn for_each_class(&self, row: ArrayView1<'_, f64>, mut visit: impl FnMut(usize, f64)) {
        if self.are_class_indices {
            visit(row[0] as usize, 1.0);
        } else if self.outputs == 1 {
            visit(0, 1.0 - row[0]);
            visit(1, row[0]);
        } else {
            for (class, &cell) in row.iter().enumerate() {
                visit(class, cell);
            }
        }
    }

    /// Multiplies the sample `weights` by the class weights.
    pub(crate) fn combined_weights(
        &self,
        weights: Option<&[f64]>,
        class_weights: &ClassWeights,
    ) -> Result<Option<Vec<f64>>, NnError> {
        if *class_weights == ClassWeights::Equal {
            return Ok(weights.map(<[f64]>::to_vec));
        }
        let needs = "targets with one class in each row";
        let classes =
            self.classes.as_ref().ok_or(NnError::Unsuited { what: "class_weights", needs })?;
        let sample_weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let rows = || self.table.rows().into_iter().enumerate();
        let factors = if let ClassWeights::Given(factors) = class_weights {
            for &factor in factors {
                InvalidSetting::non_negative("a class weight", factor)?;
            }
            weights_by_output(classes, factors)?
        } else {
            let mut class_totals = vec![0.0; classes.width()];
            for (row, cells) in rows() {
                self.for_each_class(cells, |class, membership| {
                    class_totals[class] += sample_weight(row) * membership
                });
            }
            class_totals.into_iter().map(|size| if size > 0.0 { 1.0 / size } else { 0.0 }).collect()
        };
        let combined_weights = |(row, cells)| {
            let mut factor = 0.0;
            self.for_each_class(cells, |class, membership| factor += factors[class] * membership);
            sample_weight(row) * factor
        };
        Ok(Some(rows().map(combined_weights).collect()))
    }
}

/// Converts one weight for each class to one for each output. If the classes have gaps, the gaps may
/// be given weights too.
fn weights_by_output(classes: &OutputClasses, weights: &[f64]) -> Result<Vec<f64>, NnError> {
    if weights.len() == classes.width() {
        return Ok(weights.to_vec());
    }
    NnError::same_count("class weights", classes.numbers().len(), weights.len())?;
    let mut by_output = vec![0.0; classes.width()];
    let outputs = classes.numbers().iter().filter_map(|&class| classes.output_of(class));
    for (output, &weight) in outputs.zip(weights) {
        by_output[output] = weight;
    }
    Ok(by_output)
}
