//! Bringing columns to a common scale.

use faultwise_math::Float;
use serde::{Deserialize, Serialize};

use super::Source;
use crate::NnError;

/// How columns are scaled, by figures taken from the training rows. A constant column is only shifted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scaling {
    /// [`Standard`](Self::Standard), except for sparse rows, columns of only 0 and 1, and targets of
    /// outputs that are not linear, which stay as they are.
    #[default]
    Auto,
    /// Not at all.
    None,
    /// To a mean of 0 and a standard deviation of 1, counting each row by its weight.
    Standard,
    /// To the range from -1 to 1.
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

    /// For each column, what the distance from its centre is multiplied by.
    pub fn factors(&self) -> &[f64] {
        &self.factors
    }

    /// The scaler for these `rows` of `source`, unless it would change nothing.
    pub(crate) fn fit<F: Float>(
        scaling: Scaling,
        source: &Source<'_, F>,
        rows: &[usize],
        weights: Option<&[f64]>,
    ) -> Option<Self> {
        if let (Scaling::None, _) | (Scaling::Auto, Source::Sparse(_)) = (scaling, source) {
            return None;
        }
        let (columns, mut spare) = (source.columns(), Vec::new());
        let (mut low, mut high) = (vec![F::infinity(); columns], vec![F::neg_infinity(); columns]);
        let mut binary = vec![true; columns];
        for &row in rows {
            let ranges = low.iter_mut().zip(&mut high).zip(&mut binary);
            for (((low, high), binary), &cell) in ranges.zip(source.row(row, &mut spare)) {
                *low = if cell < *low { cell } else { *low };
                *high = if cell > *high { cell } else { *high };
                *binary &= cell.is_zero() | cell.is_one();
            }
        }
        let halves =
            low.iter().zip(&high).map(|(low, high)| (low.widen() / 2.0, high.widen() / 2.0));
        let (centres, spreads): (_, Vec<f64>) =
            halves.map(|(low, high)| (low + high, high - low)).unzip();
        let mut scaler = Self { centres, factors: spreads.into_iter().map(inverse::<F>).collect() };

        if scaling != Scaling::MinMax {
            // Taken on cells that already lie within 1 of zero, the moments neither overflow nor
            // lose the spread beside a large offset.
            let (mut sums, mut squares, mut total) = (vec![0.0; columns], vec![0.0; columns], 0.0);
            for &row in rows {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                let cells =
                    source.row(row, &mut spare).iter().zip(&scaler.centres).zip(&scaler.factors);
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
                let (mean, factor) = (sums[column] / total, scaler.factors[column]);
                let deviation = (squares[column] / total - mean * mean).max(0.0).sqrt();
                (scaler.centres[column], scaler.factors[column]) = match scaling {
                    Scaling::Auto if binary[column] => (0.0, 1.0),
                    _ => (scaler.centres[column] + mean / factor, inverse::<F>(deviation / factor)),
                };
            }
        }
        for (column, (&low, &high)) in low.iter().zip(&high).enumerate() {
            // A column that differs only by rounding is constant, and must not be blown up.
            if high - low <= F::of(4.0) * F::epsilon() * high.abs() {
                scaler.factors[column] = scaler.factors[column].min(1.0);
            }
        }
        let idle =
            scaler.centres.iter().all(|&c| c == 0.0) && scaler.factors.iter().all(|&f| f == 1.0);
        (!idle).then_some(scaler)
    }

    #[inline]
    pub(crate) fn scale<F: Float>(&self, column: usize) -> impl Fn(F) -> F + use<F> {
        let (centre, factor) = (F::of(self.centres[column]), F::of(self.factors[column]));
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
        NnError::unless(usable, "scaling", "positive factors")
    }
}

/// 1 / `spread`, or 1 where that is no usable number.
fn inverse<F: Float>(spread: f64) -> f64 {
    let factor = F::of(spread.recip());
    if factor.is_finite() && factor > F::zero() { spread.recip() } else { 1.0 }
}
