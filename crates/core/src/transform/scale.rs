//! Feature scaling: standardization and min-max scaling.

use ndarray::{Array2, ArrayView2};
use num_traits::Float;
use serde::{Deserialize, Serialize};

use super::statistics::half_range;
use super::{ColumnStatistics, PipelineError, Transform, Transformer, from_f64};
use crate::model_file::Stored;
use crate::{DataError, InvalidSetting, Table, check_finite};

/// Scales each column to a mean of 0 and a standard deviation of 1. A constant column is only
/// shifted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standardize;

impl Standardize {
    /// Creates the transformer.
    pub fn new() -> Self {
        Self
    }
}

impl Transformer for Standardize {
    type Fitted = Scaler;

    fn fit_inputs<F: Float>(
        &self,
        inputs: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Scaler, PipelineError> {
        let columns = ColumnStatistics::from_table(inputs, weights)?;
        Ok(Scaler::from_columns(columns.iter().map(standard)))
    }
}

/// Maps the range of each column to fixed limits. Later values outside that range are not clipped,
/// and a constant column becomes the middle of the limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MinMax {
    lower: f64,
    upper: f64,
}

impl Default for MinMax {
    fn default() -> Self {
        Self { lower: 0.0, upper: 1.0 }
    }
}

impl MinMax {
    /// Creates the transformer with the limits 0 and 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits.
    #[must_use]
    pub fn limits(self, lower: f64, upper: f64) -> Self {
        Self { lower, upper }
    }

    fn column_map(self, column: &ColumnStatistics) -> ColumnMap {
        let mut factor = 1.0;
        if !column.is_constant {
            factor = half_range(self.lower, self.upper) / half_range(column.min, column.max);
        }
        let centre = column.min.midpoint(column.max) - self.lower.midpoint(self.upper) / factor;
        ColumnMap { centre, factor }
    }
}

impl Transformer for MinMax {
    type Fitted = Scaler;

    fn fit_inputs<F: Float>(
        &self,
        inputs: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Scaler, PipelineError> {
        InvalidSetting::require("the lower limit", self.lower, true, "finite")?;
        let is_above = self.upper > self.lower;
        InvalidSetting::require("the upper limit", self.upper, is_above, "above the lower one")?;
        let columns = ColumnStatistics::from_table(inputs, weights)?;
        Ok(Scaler::from_columns(columns.iter().map(|column| self.column_map(column))))
    }
}

/// How a learner scales its own data, using statistics of the training rows. A constant column is
/// only shifted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scaling {
    /// Like [`Standard`](Self::Standard), but it standardizes neither sparse inputs nor columns of
    /// only 0 and 1.
    #[default]
    Auto,
    /// No scaling.
    None,
    /// Scales to a weighted mean of 0 and a weighted standard deviation of 1.
    Standard,
    /// Scales to the range from -1 to 1.
    MinMax,
}

impl Scaling {
    /// Whether inputs that are stored this way are scaled at all.
    pub fn applies_to(self, is_sparse: bool) -> bool {
        match self {
            Self::None => false,
            Self::Auto => !is_sparse,
            Self::Standard | Self::MinMax => true,
        }
    }

    /// The scaler for columns with these statistics, or `None` if it would change nothing.
    pub fn scaler(self, columns: &[ColumnStatistics]) -> Option<Scaler> {
        let map = |column: &ColumnStatistics| match self {
            Self::None => IDENTITY,
            Self::Auto if column.is_binary => IDENTITY,
            Self::Auto | Self::Standard => standard(column),
            Self::MinMax => MinMax::new().limits(-1.0, 1.0).column_map(column),
        };
        if columns.iter().all(|column| map(column) == IDENTITY) {
            return None;
        }
        Some(Scaler::from_columns(columns.iter().map(map)))
    }
}

/// The scaling of one column.
#[derive(Clone, Copy, PartialEq)]
struct ColumnMap {
    centre: f64,
    factor: f64,
}

const IDENTITY: ColumnMap = ColumnMap { centre: 0.0, factor: 1.0 };

fn standard(column: &ColumnStatistics) -> ColumnMap {
    // The rounding noise in a constant column must not be amplified.
    let factor = if column.is_constant { 1.0 } else { column.deviation.recip() };
    ColumnMap { centre: column.mean, factor }
}

/// A fitted scaling: a cell becomes `(cell - centre) * factor`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedScaler")]
pub struct Scaler {
    centres: Vec<f64>,
    factors: Vec<f64>,
}

#[derive(Deserialize)]
struct UncheckedScaler {
    centres: Vec<f64>,
    factors: Vec<f64>,
}

impl TryFrom<UncheckedScaler> for Scaler {
    type Error = DataError;

    fn try_from(stored: UncheckedScaler) -> Result<Self, DataError> {
        Self::new(stored.centres, stored.factors)
    }
}

impl Stored for Scaler {
    const KIND: &'static str = "core/scaler";
    const VERSION: u32 = 1;
}

impl Scaler {
    /// Creates a scaler from the centre and the factor of each column.
    ///
    /// # Errors
    /// Fails if their numbers differ, a centre is not finite, or a factor is not positive.
    pub fn new(centres: Vec<f64>, factors: Vec<f64>) -> Result<Self, DataError> {
        DataError::same_columns("scaling centres", factors.len(), centres.len())?;
        check_finite("scaling centres", centres.table().t())?;
        DataError::all_cells("scaling factors", factors.table().t(), "positive", |factor| {
            factor > 0.0 && factor.is_finite()
        })?;
        Ok(Self { centres, factors })
    }

    fn from_columns(columns: impl Iterator<Item = ColumnMap>) -> Self {
        let (centres, factors) = columns.map(|column| (column.centre, column.factor)).unzip();
        Self { centres, factors }
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.centres.len()
    }

    /// For each column, the value that becomes 0.
    pub fn centres(&self) -> &[f64] {
        &self.centres
    }

    /// For each column, the factor that is applied after subtracting the centre.
    pub fn factors(&self) -> &[f64] {
        &self.factors
    }

    /// Returns the function that scales a cell of `column`.
    ///
    /// # Panics
    /// Panics if `column` is not below [`columns`](Self::columns).
    #[inline]
    pub fn scale<F: Float>(&self, column: usize) -> impl Fn(F) -> F + use<F> {
        let centre: F = from_f64(self.centres[column]);
        let factor: F = from_f64(self.factors[column]);
        move |cell| (cell - centre) * factor
    }

    /// Scales one row in place, without checking it.
    #[inline]
    pub fn scale_row<F: Float>(&self, row: &mut [F]) {
        for ((cell, &centre), &factor) in row.iter_mut().zip(&self.centres).zip(&self.factors) {
            *cell = (*cell - from_f64(centre)) * from_f64(factor);
        }
    }

    /// Undoes [`scale_row`](Self::scale_row).
    #[inline]
    pub fn restore_row<F: Float>(&self, row: &mut [F]) {
        for ((cell, &centre), &factor) in row.iter_mut().zip(&self.centres).zip(&self.factors) {
            *cell = *cell / from_f64(factor) + from_f64(centre);
        }
    }
}

impl Transform for Scaler {
    fn transform<F: Float>(&self, inputs: ArrayView2<'_, F>) -> Result<Array2<F>, PipelineError> {
        check_finite("inputs", inputs)?;
        DataError::same_columns("inputs", self.columns(), inputs.ncols())?;
        let mut scaled = inputs.as_standard_layout().into_owned();
        for mut row in scaled.rows_mut() {
            self.scale_row(row.as_slice_mut().expect("a standard layout has contiguous rows"));
        }
        check_finite("scaled inputs", scaled.view())?;
        Ok(scaled)
    }
}
