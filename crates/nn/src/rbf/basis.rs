//! Distances from rows to centres, a block at a time.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, store};
use faultwise_math::product::{Left, Start, multiply};
use faultwise_math::vector::dot;
use faultwise_math::{Float, Matrix, MatrixView, MatrixViewMut, vectorized};
use ndarray::ArrayView2;

use crate::Scaler;
use crate::data::Source;

/// The rows that are measured at a time.
pub(super) const BLOCK: usize = 192;

/// Scaled rows in `f64`, whatever they are stored as.
pub(super) trait Points: Sync {
    fn columns(&self) -> usize;
    fn write(&self, row: usize, out: &mut [f64]);
}

impl<F: Float> Points for (&Source<'_, F>, Option<&Scaler>) {
    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn write(&self, row: usize, out: &mut [f64]) {
        out.iter_mut()
            .zip(self.0.row(row, &mut Vec::new()))
            .for_each(|(to, from)| *to = from.widen());
        self.1.inspect(|scaler| scaler.scale_row(out));
    }
}

impl Points for ArrayView2<'_, f64> {
    fn columns(&self) -> usize {
        self.ncols()
    }

    fn write(&self, row: usize, out: &mut [f64]) {
        out.iter_mut().zip(self.row(row)).for_each(|(to, from)| *to = *from);
    }
}

/// Centres, arranged so that all distances come from one matrix product.
pub(super) struct Basis {
    /// The first centre. Measured from there, an offset that all rows share costs no digits.
    origin: Vec<f64>,
    /// A column for each centre `c`: `-2 c`, then `|c|^2` and 1. A row `x` becomes `x`, 1 and `|x|^2`.
    terms: Matrix<f64>,
}

impl Basis {
    pub(super) fn new(centres: ArrayView2<'_, f64>) -> Self {
        let moved = &centres - &centres.row(0);
        let terms =
            Matrix::from_fn(centres.ncols() + 2, centres.nrows(), |term, centre| {
                match term.checked_sub(centres.ncols()) {
                    None => -2.0 * moved[[centre, term]],
                    Some(0) => moved.row(centre).dot(&moved.row(centre)),
                    Some(_) => 1.0,
                }
            });
        Self { origin: centres.row(0).to_vec(), terms }
    }

    /// The squared distance from each of `rows` to each centre, with `spare` more columns of zeros.
    /// Rounding can leave one slightly below zero.
    pub(super) fn distances(
        &self,
        points: &dyn Points,
        rows: &[usize],
        spare: usize,
    ) -> Matrix<f64> {
        let (inputs, centres) = (self.origin.len(), self.terms.view().columns());
        let mut block = Matrix::zeros(rows.len(), inputs + 2);
        for (index, &row) in rows.iter().enumerate() {
            let mut block = block.view_mut();
            let (point, rest) = block.row(index).split_at_mut(inputs);
            points.write(row, point);
            point.iter_mut().zip(&self.origin).for_each(|(cell, origin)| *cell -= origin);
            rest.copy_from_slice(&[1.0, dot(point, point)]);
        }
        let mut distances = Matrix::zeros(rows.len(), centres + spare);
        let out = distances.view_mut().narrowed(centres);
        multiply(Left::Plain(block.view()), self.terms.view(), Start::Zero, out);
        distances
    }

    /// For each of `rows`: each centre's Gaussian of this `width`, then a 1, then `spare` zeros.
    pub(super) fn features(
        &self,
        points: &dyn Points,
        rows: &[usize],
        width: f64,
        spare: usize,
    ) -> Matrix<f64> {
        let centres = self.terms.view().columns();
        let mut features = self.distances(points, rows, 1 + spare);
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

/// The nearest centre to each row of `distances`, and its squared distance.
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
