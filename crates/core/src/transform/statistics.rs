//! The range, mean and standard deviation of each column, from which all scalers are built.

use ndarray::ArrayView2;
use num_traits::Float;

use super::{from_f64, to_f64, weight_of};
use crate::{DataError, check_finite, check_weights};

/// Statistics of one column, over the rows that have a positive weight.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColumnStatistics {
    /// The smallest value.
    pub min: f64,
    /// The largest value.
    pub max: f64,
    /// The weighted mean.
    pub mean: f64,
    /// The weighted standard deviation of the population.
    pub deviation: f64,
    /// Whether every value is 0 or 1.
    pub is_binary: bool,
    /// Whether the values differ by no more than rounding, or by too little to be scaled up.
    pub is_constant: bool,
}

impl ColumnStatistics {
    /// The statistics of each column of `table`.
    ///
    /// # Errors
    /// Fails if the table is empty or not finite, or if the weights are invalid.
    pub fn from_table<F: Float>(
        table: ArrayView2<'_, F>,
        weights: Option<&[f64]>,
    ) -> Result<Vec<Self>, DataError> {
        check_finite("inputs", table)?;
        if let Some(weights) = weights {
            check_weights(weights, table.nrows())?;
        }
        Ok(Self::from_rows(table.ncols(), |visit| {
            for (index, row) in table.rows().into_iter().enumerate() {
                match row.to_slice() {
                    Some(cells) => visit(cells, weight_of(weights, index)),
                    None => visit(&row.to_vec(), weight_of(weights, index)),
                }
            }
        }))
    }

    /// The statistics of rows that are stored in any other way. `for_each_row` is called twice, and
    /// must pass each row and its weight to its argument. The caller has checked them.
    pub fn from_rows<F: Float>(
        columns: usize,
        for_each_row: impl Fn(&mut dyn FnMut(&[F], f64)),
    ) -> Vec<Self> {
        let mut mins = vec![F::infinity(); columns];
        let mut maxes = vec![F::neg_infinity(); columns];
        let mut are_binary = vec![true; columns];
        for_each_row(&mut |row, weight| {
            if weight == 0.0 {
                return;
            }
            let ranges = mins.iter_mut().zip(&mut maxes).zip(&mut are_binary);
            for (((min, max), is_binary), &cell) in ranges.zip(row) {
                *min = if cell < *min { cell } else { *min };
                *max = if cell > *max { cell } else { *max };
                *is_binary &= cell.is_zero() | cell.is_one();
            }
        });

        // The moments are computed on cells scaled to [-1, 1]. They then cannot overflow, and a
        // large offset does not cancel the variance.
        let mut centres = Vec::new();
        let mut factors = Vec::new();
        for (&min, &max) in mins.iter().zip(&maxes) {
            let factor = half_range(to_f64(min), to_f64(max)).recip();
            centres.push(to_f64(min).midpoint(to_f64(max)));
            factors.push(if factor.is_finite() { factor } else { 1.0 });
        }
        let mut sums = vec![0.0; columns];
        let mut squares = vec![0.0; columns];
        let mut total_weight = 0.0;
        for_each_row(&mut |row, weight| {
            if weight == 0.0 {
                return;
            }
            let cells = row.iter().zip(&centres).zip(&factors);
            for ((sum, square), ((&cell, centre), factor)) in
                sums.iter_mut().zip(&mut squares).zip(cells)
            {
                let scaled = (to_f64(cell) - centre) * factor;
                *sum += weight * scaled;
                *square += weight * scaled * scaled;
            }
            total_weight += weight;
        });

        let statistics = |column: usize| {
            let min = mins[column];
            let max = maxes[column];
            let scaled_mean = sums[column] / total_weight;
            let scaled_variance = squares[column] / total_weight - scaled_mean * scaled_mean;
            let deviation = scaled_variance.max(0.0).sqrt() / factors[column];
            let rounding = from_f64::<F>(4.0) * F::epsilon() * max.abs();
            Self {
                min: to_f64(min),
                max: to_f64(max),
                mean: centres[column] + scaled_mean / factors[column],
                deviation,
                is_binary: are_binary[column],
                is_constant: max - min <= rounding || !from_f64::<F>(deviation.recip()).is_finite(),
            }
        };
        (0..columns).map(statistics).collect()
    }
}

/// Half of `max - min`. Halving the bounds first keeps their difference from overflowing.
pub(super) fn half_range(min: f64, max: f64) -> f64 {
    max / 2.0 - min / 2.0
}
