//! Feature scaling: standardization and min-max scaling.

use faultwise_math::Float;
use serde::{Deserialize, Serialize};

use super::InputMatrix;
use crate::NnError;

/// How columns are scaled, using statistics of the training rows. A constant column is only
/// shifted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scaling {
    /// Like [`Standard`](Self::Standard), but it leaves three things unscaled: sparse inputs,
    /// columns of only 0 and 1, and the targets of non-linear outputs.
    #[default]
    Auto,
    /// No scaling.
    None,
    /// Scales to a weighted mean of 0 and a weighted standard deviation of 1.
    Standard,
    /// Scales to the range from -1 to 1.
    MinMax,
}

/// A fitted scaling: a cell becomes `(cell - centre) * factor`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    centres: Vec<f64>,
    factors: Vec<f64>,
}

impl Scaler {
    /// For each column, the value that becomes 0.
    pub fn centres(&self) -> &[f64] {
        &self.centres
    }

    /// For each column, the factor that is applied after subtracting the centre.
    pub fn factors(&self) -> &[f64] {
        &self.factors
    }

    /// Fits a scaler to these `rows` of `source`. Returns `None` if it would change nothing.
    pub(crate) fn fit<F: Float>(
        scaling: Scaling,
        source: &InputMatrix<'_, F>,
        rows: &[usize],
        weights: Option<&[f64]>,
    ) -> Option<Self> {
        if let (Scaling::None, _) | (Scaling::Auto, InputMatrix::Sparse(_)) = (scaling, source) {
            return None;
        }
        let columns = source.columns();
        let mut buffer = Vec::new();
        let mut low = vec![F::infinity(); columns];
        let mut high = vec![F::neg_infinity(); columns];
        let mut is_binary = vec![true; columns];
        for &row in rows {
            let ranges = low.iter_mut().zip(&mut high).zip(&mut is_binary);
            for (((low, high), is_binary), &cell) in ranges.zip(source.row(row, &mut buffer)) {
                *low = if cell < *low { cell } else { *low };
                *high = if cell > *high { cell } else { *high };
                *is_binary &= cell.is_zero() | cell.is_one();
            }
        }
        // Halving the bounds first keeps their sum and difference from overflowing.
        let halves =
            low.iter().zip(&high).map(|(low, high)| (low.widen() / 2.0, high.widen() / 2.0));
        let (centres, half_ranges): (_, Vec<f64>) =
            halves.map(|(low, high)| (low + high, high - low)).unzip();
        let mut scaler =
            Self { centres, factors: half_ranges.into_iter().map(safe_reciprocal::<F>).collect() };

        if scaling != Scaling::MinMax {
            // The moments are computed on min-max scaled cells. They then cannot overflow, and a
            // large offset does not cancel the variance.
            let mut sums = vec![0.0; columns];
            let mut squares = vec![0.0; columns];
            let mut total = 0.0;
            for &row in rows {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                let cells =
                    source.row(row, &mut buffer).iter().zip(&scaler.centres).zip(&scaler.factors);
                for ((sum, square), ((cell, centre), factor)) in
                    sums.iter_mut().zip(&mut squares).zip(cells)
                {
                    let cell = (cell.widen() - centre) * factor;
                    *sum += weight * cell;
                    *square += weight * cell * cell;
                }
                total += weight;
            }
            for column in 0..columns {
                let mean = sums[column] / total;
                let factor = scaler.factors[column];
                let deviation = (squares[column] / total - mean * mean).max(0.0).sqrt();
                (scaler.centres[column], scaler.factors[column]) = match scaling {
                    Scaling::Auto if is_binary[column] => (0.0, 1.0),
                    _ => (
                        scaler.centres[column] + mean / factor,
                        safe_reciprocal::<F>(deviation / factor),
                    ),
                };
            }
        }
        for (column, (&low, &high)) in low.iter().zip(&high).enumerate() {
            // A column that varies only by rounding is constant, and its noise must not be
            // amplified.
            if high - low <= F::of(4.0) * F::epsilon() * high.abs() {
                scaler.factors[column] = scaler.factors[column].min(1.0);
            }
        }
        let is_identity = scaler.centres.iter().all(|&centre| centre == 0.0)
            && scaler.factors.iter().all(|&factor| factor == 1.0);
        (!is_identity).then_some(scaler)
    }

    /// Returns the function that scales a cell of `column`.
    #[inline]
    pub(crate) fn scale<F: Float>(&self, column: usize) -> impl Fn(F) -> F + use<F> {
        let centre = F::of(self.centres[column]);
        let factor = F::of(self.factors[column]);
        move |cell| (cell - centre) * factor
    }

    /// Scales one row in place.
    #[inline]
    pub(crate) fn scale_row<F: Float>(&self, row: &mut [F]) {
        for ((cell, &centre), &factor) in row.iter_mut().zip(&self.centres).zip(&self.factors) {
            *cell = (*cell - F::of(centre)) * F::of(factor);
        }
    }

    /// Undoes [`scale_row`](Self::scale_row).
    #[inline]
    pub(crate) fn restore_row<F: Float>(&self, row: &mut [F]) {
        for ((cell, &centre), &factor) in row.iter_mut().zip(&self.centres).zip(&self.factors) {
            *cell = *cell / F::of(factor) + F::of(centre);
        }
    }

    /// Checks a scaler that came from a file.
    pub(crate) fn check(&self, columns: usize) -> Result<(), NnError> {
        NnError::same_count("scaling centres", columns, self.centres.len())?;
        NnError::same_count("scaling factors", columns, self.factors.len())?;
        let usable = self.factors.iter().all(|factor| *factor > 0.0 && factor.is_finite());
        NnError::require(usable, "scaling", "positive factors")
    }
}

/// Returns `1 / spread`, or 1 if that is not a positive finite number in `F`.
fn safe_reciprocal<F: Float>(spread: f64) -> f64 {
    let factor = F::of(spread.recip());
    if factor.is_finite() && factor > F::zero() { spread.recip() } else { 1.0 }
}
