//! The contract of [`Classes`] and [`ClassPredictor`].

use std::fmt::Display;

use ndarray::{Array2, ArrayView2};

use super::rules::{Violation, require, require_ok};
use crate::data::OwnedMatrix;
use crate::metrics::{Predictions, RocAuc};
use crate::{ClassPredictor, Classes, Dataset, Learner, Rows, Scorer, Silent, encode_labels};

/// Checks a classifier, on rows whose `labels` it can learn better than chance.
///
/// Its classes must be sorted, whichever comes first in the rows. Its scores and probabilities must
/// have a column for each class in that order, and it must predict the most probable class.
///
/// # Errors
/// Returns the first rule that was broken.
pub fn check_classifier<F: Clone, Label: Ord + Clone, L>(
    learner: &L,
    inputs: ArrayView2<'_, F>,
    labels: &[Label],
) -> Result<(), Violation>
where
    L: Learner<Dataset<OwnedMatrix<F>, Vec<Label>>, Error: Display>,
    L::Model: Classes<Label> + for<'a> ClassPredictor<&'a OwnedMatrix<F>, Error: Display>,
{
    // With the greatest label first, the order of appearance is not the sorted order.
    let mut rows: Vec<usize> = (0..labels.len()).collect();
    rows.sort_by(|&a, &b| labels[b].cmp(&labels[a]));
    let data = Dataset::new(inputs.select_rows(&rows), labels.select_rows(&rows));
    let (classes, actual) = encode_labels(&data.targets);
    let model =
        require_ok("valid data can be fitted", || learner.fit_for_probabilities(&data, &Silent))?;
    require("the classes are the sorted labels", model.classes() == classes, "they are not")?;

    let rule = "each class has its column, in which its rows score higher";
    let check_columns = |table: &Array2<f64>| {
        require(rule, table.dim() == (rows.len(), classes.len()), "the shape is wrong")?;
        for (class, column) in table.columns().into_iter().enumerate() {
            let is_member: Vec<bool> = actual.iter().map(|&index| index == class).collect();
            let area = require_ok(rule, || RocAuc.score(&Predictions::new(&column, &is_member)))?;
            require(rule, area > 0.5, format_args!("column {class} has an AUC of {area:.2}"))?;
        }
        Ok(())
    };
    check_columns(&require_ok(rule, || model.scores(&data.inputs))?)?;
    if !model.has_probabilities() {
        return Ok(());
    }
    let probabilities = require_ok(rule, || model.probabilities(&data.inputs))?;
    check_columns(&probabilities)?;

    let predicted = require_ok("a fitted model predicts", || model.class_indices(&data.inputs))?;
    for (row, class) in probabilities.rows().into_iter().zip(predicted) {
        let is_distribution = row.iter().all(|&cell| cell >= 0.0) && (row.sum() - 1.0).abs() < 1e-5;
        require("probabilities sum to 1", is_distribution, format_args!("a row is {row}"))?;
        let is_most_probable = row.get(class).is_some_and(|best| row.iter().all(|p| p <= best));
        let detail = format_args!("class {class} was predicted for {row}");
        require("the predicted class is the most probable one", is_most_probable, detail)?;
    }
    Ok(())
}
