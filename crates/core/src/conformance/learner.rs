//! The contract of [`Learner`] and its [`Predictor`].

use std::fmt::Display;

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder, s};
use num_traits::Float;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Violation, fails, holds, repeats, succeeds};
use crate::{Dataset, Learner, Predictor, Rows};

/// Checks a learner of any kind of data: fitting repeats itself on any number of threads, a
/// serialized model reloads to the same predictions, and each of `invalid` is refused.
///
/// `predict` draws from a model whatever should stay the same.
///
/// # Errors
/// The first rule that was broken.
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
    let model = succeeds("valid data can be fitted", || learner.fit(data))?;
    let expected = succeeds("a fitted model predicts", || predict(&model))?;
    repeats("the same seed gives the same model", &expected, || {
        let model = learner.fit(data).map_err(|error| error.to_string())?;
        predict(&model).map_err(|error| error.to_string())
    })?;

    let rule = "reloading a model keeps its predictions";
    let reloaded = succeeds(rule, || serde_json::from_slice(&serde_json::to_vec(&model)?))?;
    holds(rule, succeeds(rule, || predict(&reloaded))? == expected, "they changed")?;

    invalid.iter().enumerate().try_for_each(|(index, data)| {
        fails("invalid data is an error", format_args!("data set {index}"), || learner.fit(data))
    })
}

/// Checks a learner of a table of numbers. Beyond [`check_learner`]: every array layout gives the
/// same predictions, and NaN, infinity, no rows or a wrong shape is an error, in fitting and in
/// predicting.
///
/// # Errors
/// The first rule that was broken.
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
    let model = succeeds("valid data can be fitted", || learner.fit(&data))?;
    let expected = succeeds("a fitted model predicts", || model.predict(inputs))?;

    let rule = "any array layout gives the same result";
    for (layout, copy) in layouts(inputs) {
        let refitted = succeeds(rule, || fit(&copy, targets.clone()))?;
        let same = succeeds(rule, || refitted.predict(inputs))? == expected
            && succeeds(rule, || model.predict(copy.view()))? == expected;
        holds(rule, same, format_args!("a {layout} array differed"))?;
    }

    let (rows, columns) = inputs.dim();
    let rule = "input that is not finite is an error";
    for (name, value) in [("NaN", F::nan()), ("infinity", F::infinity())] {
        let mut spoilt = inputs.to_owned();
        spoilt[[rows - 1, columns - 1]] = value;
        fails(rule, format_args!("{name} to fit"), || fit(&spoilt, targets.clone()))?;
        fails(rule, format_args!("{name} to predict"), || model.predict(spoilt.view()))?;
    }

    let rule = "empty input is an error";
    let no_rows = Array2::zeros((0, columns));
    fails(rule, "no rows to fit", || fit(&no_rows, targets.select_rows(&[])))?;
    fails(rule, "no columns to fit", || fit(&Array2::zeros((rows, 0)), targets.clone()))?;
    fails(rule, "no rows to predict", || model.predict(no_rows.view()))?;

    let rule = "misshapen input is an error";
    let all_but_one: Vec<usize> = (1..rows).collect();
    fails(rule, "too few targets", || fit(&inputs.to_owned(), targets.select_rows(&all_but_one)))?;
    fails(rule, "too few columns", || model.predict(inputs.slice(s![.., 1..])))?;
    let wider = Array2::zeros((rows, columns + 1));
    fails(rule, "too many columns", || model.predict(wider.view()))
}

/// The same table, laid out in memory in other ways.
fn layouts<F: Float>(table: ArrayView2<'_, F>) -> [(&'static str, Array2<F>); 3] {
    let (rows, columns) = table.dim();
    let column_major = Array2::zeros((rows, columns).f());
    let strided = Array2::from_elem((2 * rows, 3 * columns), F::nan()).slice_move(s![..;2, ..;3]);
    let mut reversed = Array2::zeros((rows, columns));
    reversed.invert_axis(Axis(0));
    reversed.invert_axis(Axis(1));
    let mut layouts =
        [("column-major", column_major), ("strided", strided), ("reversed", reversed)];
    layouts.iter_mut().for_each(|(_, copy)| copy.assign(&table));
    layouts
}
