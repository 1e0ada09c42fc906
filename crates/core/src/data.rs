//! Data sets, and the checks that every learner makes on its input.
//!
//! [`Dataset`] pairs inputs with targets. Its parts can be of any type: [`Rows`] lets
//! cross-validation select rows from them, and [`Table`] lets a learner or metric view them as a
//! matrix.

use ndarray::{
    Array, ArrayBase, ArrayView1, ArrayView2, Axis, Data, Ix1, Ix2, OwnedRepr, RemoveAxis,
};
use num_traits::Float;

/// Why data cannot be used for fitting, predicting or scoring. Rows and columns are numbered from
/// 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum DataError {
    #[error("the data has no rows")]
    NoRows,
    #[error("the {what} have no columns")]
    NoColumns { what: &'static str },
    #[error("the {what} have {found} rows, where {expected} were expected")]
    Rows { what: &'static str, expected: usize, found: usize },
    #[error("the {what} have {found} columns, where {expected} were expected")]
    Columns { what: &'static str, expected: usize, found: usize },
    #[error("the {what} hold {value} in row {row}, column {column}, but must be {expected}")]
    Value { what: &'static str, row: usize, column: usize, value: f64, expected: &'static str },
    #[error("all weights are zero")]
    NoWeight,
    #[error("the targets are all the same, so {needs} is not defined")]
    OneTarget { needs: &'static str },
    #[error("the model is not a classifier of one label per row, or has labels of another type")]
    NoClasses,
    #[error("this metric is for two classes, not {found}: use MacroF1 or a ConfusionMatrix")]
    NotBinary { found: usize },
    #[error("there are {found} classes, but the maximum is {max}")]
    TooManyClasses { found: usize, max: usize },
    #[error("the model has no probabilities: train it for them, or wrap it in `Calibrated`")]
    NoProbabilities,
}

#[expect(clippy::missing_errors_doc, reason = "each check's summary says when it fails")]
impl DataError {
    /// Requires that `what` has the `expected` number of rows.
    pub fn same_rows(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Rows { what, expected, found }) }
    }

    /// Requires that `what` has the `expected` number of columns.
    #[inline]
    pub fn same_columns(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Columns { what, expected, found }) }
    }

    /// Requires that every cell of `table` is `valid`. In the message, `what` names the table and
    /// `expected` describes a valid cell.
    pub fn all_cells<F: Float>(
        what: &'static str,
        table: ArrayView2<'_, F>,
        expected: &'static str,
        valid: impl Fn(F) -> bool,
    ) -> Result<(), Self> {
        // A pass without an early exit can be vectorized. The slower search for the position runs
        // only if a cell is invalid.
        if table.fold(true, |all, &value| all & valid(value)) {
            return Ok(());
        }
        for ((row, column), &value) in table.indexed_iter() {
            if !valid(value) {
                let value = value.to_f64().unwrap_or(f64::NAN);
                return Err(Self::Value { what, row, column, value, expected });
            }
        }
        Ok(())
    }
}

/// Checks that `table`, called `what` in the message, has rows, columns and only finite numbers.
///
/// # Errors
/// Fails if the table is empty, or has a NaN or infinite cell. The error names the first such cell.
pub fn check_finite<F: Float>(
    what: &'static str,
    table: ArrayView2<'_, F>,
) -> Result<(), DataError> {
    match table.dim() {
        (0, _) => Err(DataError::NoRows),
        (_, 0) => Err(DataError::NoColumns { what }),
        _ => DataError::all_cells(what, table, "finite", F::is_finite),
    }
}

/// Checks that `weights` are valid sample weights for `rows` rows.
///
/// # Errors
/// Fails if their number is wrong, if one is negative or not finite, or if all are zero.
pub fn check_weights(weights: &[f64], rows: usize) -> Result<(), DataError> {
    DataError::same_rows("weights", rows, weights.len())?;
    DataError::all_cells("weights", weights.table(), "finite and not negative", |weight| {
        weight.is_finite() && weight >= 0.0
    })?;
    if weights.iter().any(|&weight| weight > 0.0) { Ok(()) } else { Err(DataError::NoWeight) }
}

/// Data whose rows can be selected, so that it can be split into folds.
pub trait Rows {
    /// The owned type that holds a selection of rows.
    type Owned;

    /// The number of rows.
    fn row_count(&self) -> usize;

    /// Copies the rows at these indices, which must all be below [`row_count`](Self::row_count).
    fn select_rows(&self, rows: &[usize]) -> Self::Owned;

    /// Checks that the parts of the data agree on the number of rows.
    ///
    /// # Errors
    /// Fails if they disagree. The default never fails, which suits data that has only one part.
    fn check_rows(&self) -> Result<(), DataError> {
        Ok(())
    }
}

impl<A: Clone, S: Data<Elem = A>, D: RemoveAxis> Rows for ArrayBase<S, D> {
    type Owned = Array<A, D>;

    fn row_count(&self) -> usize {
        self.len_of(Axis(0))
    }

    fn select_rows(&self, rows: &[usize]) -> Array<A, D> {
        self.select(Axis(0), rows)
    }
}

impl<A: Clone> Rows for [A] {
    type Owned = Vec<A>;

    fn row_count(&self) -> usize {
        self.len()
    }

    fn select_rows(&self, rows: &[usize]) -> Vec<A> {
        rows.iter().map(|&row| self[row].clone()).collect()
    }
}

impl<A: Clone> Rows for Vec<A> {
    type Owned = Self;

    fn row_count(&self) -> usize {
        self.len()
    }

    fn select_rows(&self, rows: &[usize]) -> Self {
        self[..].select_rows(rows)
    }
}

impl<T: Rows + ?Sized> Rows for &T {
    type Owned = T::Owned;

    fn row_count(&self) -> usize {
        (**self).row_count()
    }

    fn select_rows(&self, rows: &[usize]) -> T::Owned {
        (**self).select_rows(rows)
    }

    fn check_rows(&self) -> Result<(), DataError> {
        (**self).check_rows()
    }
}

/// `Array2<F>`, with its element type spelled out. The compiler cannot match a trait bound that uses
/// ndarray's own alias.
pub(crate) type OwnedMatrix<F> = ArrayBase<OwnedRepr<F>, Ix2, F>;

/// Values that can be viewed as a matrix. A vector or a slice is one column.
pub trait Table {
    /// The type of a cell.
    type Cell;

    /// Returns a view of the values.
    fn table(&self) -> ArrayView2<'_, Self::Cell>;
}

impl<A, S: Data<Elem = A>> Table for ArrayBase<S, Ix2> {
    type Cell = A;

    fn table(&self) -> ArrayView2<'_, A> {
        self.view()
    }
}

impl<A, S: Data<Elem = A>> Table for ArrayBase<S, Ix1> {
    type Cell = A;

    fn table(&self) -> ArrayView2<'_, A> {
        self.view().insert_axis(Axis(1))
    }
}

impl<A> Table for [A] {
    type Cell = A;

    fn table(&self) -> ArrayView2<'_, A> {
        ArrayView1::from(self).insert_axis(Axis(1))
    }
}

impl<A> Table for Vec<A> {
    type Cell = A;

    fn table(&self) -> ArrayView2<'_, A> {
        self[..].table()
    }
}

impl<T: Table + ?Sized> Table for &T {
    type Cell = T::Cell;

    fn table(&self) -> ArrayView2<'_, T::Cell> {
        (**self).table()
    }
}

/// Rows of inputs with their targets, and optionally a weight for each row.
///
/// The parts may be owned, borrowed or views. The learner checks them when it is fitted.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset<X, Y> {
    /// The features that the model receives.
    pub inputs: X,
    /// The values that the model should predict.
    pub targets: Y,
    /// How much each row counts. A weight of 2 counts like the row written twice.
    pub weights: Option<Vec<f64>>,
}

impl<X, Y> Dataset<X, Y> {
    /// Creates a data set in which all rows have the same weight.
    pub fn new(inputs: X, targets: Y) -> Self {
        Self { inputs, targets, weights: None }
    }

    /// Gives each row a weight.
    #[must_use]
    pub fn weighted(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }
}

impl<X: Rows, Y: Rows> Rows for Dataset<X, Y> {
    type Owned = Dataset<X::Owned, Y::Owned>;

    fn row_count(&self) -> usize {
        self.inputs.row_count()
    }

    fn select_rows(&self, rows: &[usize]) -> Self::Owned {
        Dataset {
            inputs: self.inputs.select_rows(rows),
            targets: self.targets.select_rows(rows),
            weights: self.weights.as_ref().map(|weights| weights.select_rows(rows)),
        }
    }

    fn check_rows(&self) -> Result<(), DataError> {
        let rows = self.row_count();
        if rows == 0 {
            return Err(DataError::NoRows);
        }
        DataError::same_rows("targets", rows, self.targets.row_count())?;
        match &self.weights {
            Some(weights) => check_weights(weights, rows),
            None => Ok(()),
        }
    }
}
