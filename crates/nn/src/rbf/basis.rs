//! Computes distances and Gaussian features between rows and centres, one block of rows at a time.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, store};
use faultwise_math::product::{Left, Start, multiply};
use faultwise_math::vector::dot;
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, vectorized};
use ndarray::ArrayView2;

use crate::Scaler;
use crate::data::InputMatrix;

/// The number of rows processed at a time.
pub(super) const BLOCK_ROWS: usize = 192;

/// A source of scaled rows as `f64`, however they are stored.
pub(super) trait Points: Sync {
    fn columns(&self) -> usize;
    /// Copies the row with the index `row` into `out`.
    fn copy_row(&self, row: usize, out: &mut [f64]);
}

impl<F: Float> Points for (&InputMatrix<'_, F>, Option<&Scaler>) {
    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn copy_row(&self, row: usize, out: &mut [f64]) {
        for (to, from) in out.iter_mut().zip(self.0.row(row, &mut Vec::new())) {
            *to = from.widen();
        }
        if let Some(scaler) = self.1 {
            scaler.scale_row(out);
        }
    }
}

impl Points for ArrayView2<'_, f64> {
    fn columns(&self) -> usize {
        self.ncols()
    }

    fn copy_row(&self, row: usize, out: &mut [f64]) {
        for (to, from) in out.iter_mut().zip(self.row(row)) {
            *to = *from;
        }
    }
}

/// The centres, arranged so that one matrix product gives all squared distances as
/// `|x|² - 2 x·c + |c|²`.
pub(super) struct Basis {
    /// The first centre. It is subtracted from all points, so that a large common offset causes no
    /// cancellation.
    origin: Vec<f64>,
    /// One column per centre `c`, holding `-2c`, `|c|²` and 1. It is multiplied by rows that hold
    /// `x`, 1 and `|x|²`.
    terms: Matrix<f64>,
}

impl Basis {
    pub(super) fn new(centres: ArrayView2<'_, f64>) -> Self {
        let shifted = &centres - &centres.row(0);
        let terms =
            Matrix::from_fn(centres.ncols() + 2, centres.nrows(), |term, centre| {
                match term.checked_sub(centres.ncols()) {
                    None => -2.0 * shifted[[centre, term]],
                    Some(0) => shifted.row(centre).dot(&shifted.row(centre)),
                    Some(_) => 1.0,
                }
            });
        Self { origin: centres.row(0).to_vec(), terms }
    }

    /// Returns the squared distance from each of `rows` to each centre, followed by `extra_columns`
    /// zeros. Rounding can make a distance slightly negative.
    pub(super) fn distances(
        &self,
        points: &dyn Points,
        rows: &[usize],
        extra_columns: usize,
    ) -> Matrix<f64> {
        let inputs = self.origin.len();
        let centres = self.terms.view().columns();
        let mut block = Matrix::zeros(rows.len(), inputs + 2);
        for (index, &row) in rows.iter().enumerate() {
            let mut block = block.view_mut();
            let (point, rest) = block.row(index).split_at_mut(inputs);
            points.copy_row(row, point);
            for (cell, origin) in point.iter_mut().zip(&self.origin) {
                *cell -= origin;
            }
            rest.copy_from_slice(&[1.0, dot(point, point)]);
        }
        let mut distances = Matrix::zeros(rows.len(), centres + extra_columns);
        let out = distances.view_mut().narrowed(centres);
        multiply(Left::Plain(block.view()), self.terms.view(), Start::Zero, out);
        distances
    }

    /// Returns the features of each of `rows`: one Gaussian per centre, a 1 for the bias, and
    /// `extra_columns` zeros.
    pub(super) fn features(
        &self,
        points: &dyn Points,
        rows: &[usize],
        width: f64,
        extra_columns: usize,
    ) -> Matrix<f64> {
        let centres = self.terms.view().columns();
        let mut features = self.distances(points, rows, 1 + extra_columns);
        vectorized!(simd => gaussians(simd, features.cells_mut(), -0.5 / (width * width)));
        let mut view: MatrixViewMut<'_, f64> = features.view_mut();
        for row in 0..rows.len() {
            view.row(row)[centres..].fill(0.0);
            view.row(row)[centres] = 1.0;
        }
        features
    }
}

#[inline(always)]
fn gaussians<S: Simd>(simd: S, distances: &mut [f64], rate: f64) {
    for cells in distances.chunks_exact_mut(Lanes::<f64, S>::LEN) {
        let exponent = lanes::splat::<f64, S>(simd, 0.0).max(load(simd, cells)) * rate;
        store::<f64, S>(
            lanes::flush_to_zero::<f64, S>(simd, lanes::exp::<f64, S>(simd, exponent)),
            cells,
        );
    }
}

/// Returns the index of the nearest centre and its squared distance, for each row of `distances`.
pub(super) fn nearest(distances: MatrixView<'_, f64>) -> impl Iterator<Item = (usize, f64)> {
    (0..distances.rows()).map(move |row| {
        let closer = |best: (usize, f64), (centre, &distance): (usize, &f64)| {
            if distance < best.1 { (centre, distance) } else { best }
        };
        let (centre, distance) =
            distances.row(row).iter().enumerate().fold((0, f64::INFINITY), closer);
        (centre, distance.max(0.0))
    })
}
