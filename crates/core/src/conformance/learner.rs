//! The contract of [`Learner`] and its [`Predictor`].

use std::fmt::Display;

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder, s};
use num_traits::Float;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::rules::{Violation, require, require_deterministic, require_err, require_ok};
use crate::{Cancel, Dataset, Learner, Predictor, Rows};

/// Checks a learner of any kind of data. Fitting must give the same model on any number of threads,
/// a serialized model must reload with the same predictions, and each data set in `invalid` must be
/// rejected.
///
/// `predict` computes the output by which two models are compared.
///
/// # Errors
/// Returns the first rule that was broken.
pub fn check_learner<Data, L, Output, E>(
    learner: &L,
    data: &Data,
    invalid: &[&Data],
    predict: impl Fn(&L::Model) -> Result<Output, E> + Sync,
) -> Result<(), Violation>
where
    Data: Sync + ?Sized,
    L: Learner<Data, Error: Display> + Sync,
    L::Model: Clone + Send + Sync + Serialize + DeserializeOwned,
    Output: PartialEq + Send,
    E: Display,
{
    let model = require_ok("valid data can be fitted", || learner.fit(data))?;
    let expected = require_ok("a fitted model predicts", || predict(&model))?;
    require_deterministic("the same seed gives the same model", &expected, || {
        let model = learner.fit(data).map_err(|error| error.to_string())?;
        predict(&model).map_err(|error| error.to_string())
    })?;

    let rule = "reloading a model keeps its predictions";
    let reloaded = require_ok(rule, || serde_json::from_slice(&serde_json::to_vec(&model)?))?;
    require(rule, require_ok(rule, || predict(&reloaded))? == expected, "they changed")?;

    for (index, data) in invalid.iter().enumerate() {
        require_err("invalid data is an error", format_args!("data set {index}"), || {
            learner.fit(data)
        })?;
    }
    Ok(())
}

/// Checks that `learner` reports to its monitor while it fits the valid `data`, and returns an error
/// if the monitor cancels.
///
/// # Errors
/// Returns the rule if it was broken.
pub fn check_cancelling<Data: ?Sized>(
    learner: &impl Learner<Data>,
    data: &Data,
) -> Result<(), Violation> {
    let cancel = Cancel::new();
    cancel.cancel();
    require_err("a cancelled fit is an error", "a monitor that cancels", || {
        learner.fit_with(data, &cancel)
    })
}

/// Checks a learner whose inputs are a matrix of numbers. In addition to the rules of
/// [`check_learner`] and [`check_cancelling`], every memory layout must give the same predictions,
/// row weights must be either used or refused, and both fitting and predicting must reject NaN,
/// infinity, empty input and a wrong shape.
///
/// # Errors
/// Returns the first rule that was broken.
pub fn check_table_learner<F, Y, L, Model, Output, FitError, PredictError>(
    learner: &L,
    inputs: ArrayView2<'_, F>,
    targets: &Y,
) -> Result<(), Violation>
where
    F: Float + Sync,
    Y: Rows<Owned = Y> + Clone + Sync,
    L: for<'a> Learner<Dataset<ArrayView2<'a, F>, Y>, Model = Model, Error = FitError> + Sync,
    Model: for<'a> Predictor<ArrayView2<'a, F>, Output = Output, Error = PredictError>,
    Model: Clone + Send + Sync + Serialize + DeserializeOwned,
    Output: PartialEq + Send,
    FitError: Display,
    PredictError: Display,
{
    let data = Dataset::new(inputs.view(), targets.clone());
    check_learner(learner, &data, &[], |model| model.predict(inputs))?;
    let fit = |inputs: &Array2<F>, targets: Y| learner.fit(&Dataset::new(inputs.view(), targets));
    let model = require_ok("valid data can be fitted", || learner.fit(&data))?;
    let expected = require_ok("a fitted model predicts", || model.predict(inputs))?;

    let rule = "any array layout gives the same result";
    for (layout, copy) in layouts(inputs) {
        let refitted = require_ok(rule, || fit(&copy, targets.clone()))?;
        let same = require_ok(rule, || refitted.predict(inputs))? == expected
            && require_ok(rule, || model.predict(copy.view()))? == expected;
        require(rule, same, format_args!("a {layout} array differed"))?;
    }

    let (rows, columns) = inputs.dim();
    let rule = "input that is not finite is an error";
    for (name, value) in [("NaN", F::nan()), ("infinity", F::infinity())] {
        let mut corrupted = inputs.to_owned();
        corrupted[[rows - 1, columns - 1]] = value;
        require_err(rule, format_args!("{name} to fit"), || fit(&corrupted, targets.clone()))?;
        require_err(rule, format_args!("{name} to predict"), || model.predict(corrupted.view()))?;
    }

    let rule = "empty input is an error";
    let no_rows = Array2::zeros((0, columns));
    require_err(rule, "no rows to fit", || fit(&no_rows, targets.select_rows(&[])))?;
    require_err(rule, "no columns to fit", || fit(&Array2::zeros((rows, 0)), targets.clone()))?;
    require_err(rule, "no rows to predict", || model.predict(no_rows.view()))?;

    let rule = "misshapen input is an error";
    let all_but_one: Vec<usize> = (1..rows).collect();
    require_err(rule, "too few targets", || {
        fit(&inputs.to_owned(), targets.select_rows(&all_but_one))
    })?;
    require_err(rule, "too few columns", || model.predict(inputs.slice(s![.., 1..])))?;
    let wider = Array2::zeros((rows, columns + 1));
    require_err(rule, "too many columns", || model.predict(wider.view()))?;

    check_cancelling(learner, &data)?;
    // Each row is repeated with the target of another row. If the copies are weightless, their
    // targets must not matter. Otherwise their weight must matter.
    let twice: Vec<usize> = (0..rows).chain(0..rows).collect();
    let mismatched: Vec<usize> = (0..rows).chain((0..rows).rev()).collect();
    let doubled = inputs.select_rows(&twice);
    let fit_weighted = |target_rows: &[usize], copy_weight: f64| {
        let weights = [vec![1.0; rows], vec![copy_weight; rows]].concat();
        learner
            .fit(&Dataset::new(doubled.view(), targets.select_rows(target_rows)).weighted(weights))
    };
    require_err("an invalid weight is an error", "a weight of -1", || fit_weighted(&twice, -1.0))?;
    if fit_weighted(&twice, 1.0).is_err() {
        return Ok(());
    }

    let rule = "a row of weight 0 has no effect";
    let predict_weighted = |target_rows: &[usize]| {
        let model = require_ok(rule, || fit_weighted(target_rows, 0.0))?;
        require_ok(rule, || model.predict(inputs))
    };
    require(rule, predict_weighted(&twice)? == predict_weighted(&mismatched)?, "its target did")?;

    let rule = "row weights are used";
    let serialized = |copy_weight: f64| {
        let model = require_ok(rule, || fit_weighted(&mismatched, copy_weight))?;
        require_ok(rule, || serde_json::to_vec(&model))
    };
    require(rule, serialized(0.5)? != serialized(2.0)?, "other weights gave the same model")
}

/// Returns named copies of `table` with other memory layouts.
fn layouts<F: Float>(table: ArrayView2<'_, F>) -> [(&'static str, Array2<F>); 3] {
    let (rows, columns) = table.dim();
    let column_major = Array2::zeros((rows, columns).f());
    let strided = Array2::from_elem((2 * rows, 3 * columns), F::nan()).slice_move(s![..;2, ..;3]);
    let mut reversed = Array2::zeros((rows, columns));
    reversed.invert_axis(Axis(0));
    reversed.invert_axis(Axis(1));
    let mut layouts =
        [("column-major", column_major), ("strided", strided), ("reversed", reversed)];
    for (_, copy) in &mut layouts {
        copy.assign(&table);
    }
    layouts
}
