//! The vector loops that make a tile of kernel values.

use faultwise_math::fearless_simd::prelude::*;
use faultwise_math::lanes::{self, Lanes, load, splat, store};
use faultwise_math::{Float, Matrix, MatrixViewMut, vectorized};

/// The vectors of targets that a sparse query is multiplied with at once.
pub(super) const STRIP: usize = 8;

/// A kernel that is a function of dot products.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Linear,
    Polynomial { degree: u32, gamma: f64, coef0: f64 },
    Rbf { gamma: f64 },
    Sigmoid { gamma: f64, coef0: f64 },
}

impl Shape {
    /// The error of a value over that of the arithmetic, among rows whose squared length is at most
    /// `reach`.
    pub(super) fn sensitivity(self, reach: f64) -> f64 {
        match self {
            Self::Linear => reach,
            Self::Polynomial { degree, gamma, coef0 } => {
                f64::from(degree) * (gamma * reach + coef0.abs()).powi(degree as i32)
            }
            Self::Rbf { gamma } => 1.0 + 2.0 * gamma * reach,
            Self::Sigmoid { gamma, coef0 } => 1.0 + gamma * reach + coef0.abs(),
        }
    }

    /// Turns dot products into kernel values, given the squared lengths of the query and the targets.
    #[inline(always)]
    fn apply<F: Float, S: Simd, const N: usize>(
        self,
        simd: S,
        vectors: &mut [Lanes<F, S>; N],
        query: F,
        targets: &[F],
    ) {
        match self {
            Self::Linear => {}
            Self::Polynomial { degree, gamma, coef0 } => {
                let (mut squares, mut rest) = (*vectors, degree);
                for (power, square) in vectors.iter_mut().zip(&mut squares) {
                    (*power, *square) =
                        (splat::<F, S>(simd, 1.0), square.mul_add(F::of(gamma), F::of(coef0)));
                }
                while rest > 0 {
                    for (power, square) in vectors.iter_mut().zip(&mut squares) {
                        if rest & 1 == 1 {
                            *power *= *square;
                        }
                        *square *= *square;
                    }
                    rest >>= 1;
                }
            }
            Self::Rbf { gamma } => {
                for (index, dot) in vectors.iter_mut().enumerate() {
                    let squares = load(simd, &targets[index * Lanes::<F, S>::LEN..]) + query;
                    *dot = dot.mul_add(F::of(-2.0), squares) * F::of(gamma);
                }
                lanes::exp_neg::<F, S, N>(simd, vectors);
            }
            Self::Sigmoid { gamma, coef0 } => {
                for dot in vectors {
                    *dot = lanes::tanh::<F, S>(simd, dot.mul_add(F::of(gamma), F::of(coef0)));
                }
            }
        }
    }

    /// Turns the dot products in `tile` into kernel values. The targets' squared lengths are padded.
    pub(super) fn apply_to_tile<F: Float>(
        self,
        queries: &[F],
        targets: &[F],
        mut tile: MatrixViewMut<'_, F>,
    ) {
        if self == Self::Linear {
            return;
        }
        vectorized!(simd => for (query, &square) in queries.iter().enumerate() {
            let (row, width) = (&mut tile.padded_row(query)[..targets.len()], lanes_of::<F, _>(simd));
            let whole = targets.len() / (4 * width) * (4 * width);
            self.apply_to_cells::<F, _, 4>(simd, &mut row[..whole], square, targets);
            self.apply_to_cells::<F, _, 1>(simd, &mut row[whole..], square, &targets[whole..]);
        });
    }

    #[inline(always)]
    fn apply_to_cells<F: Float, S: Simd, const N: usize>(
        self,
        simd: S,
        cells: &mut [F],
        query: F,
        targets: &[F],
    ) {
        let width = Lanes::<F, S>::LEN;
        for (cells, targets) in
            cells.chunks_exact_mut(N * width).zip(targets.chunks_exact(N * width))
        {
            let mut vectors = [splat::<F, S>(simd, 0.0); N];
            for (index, vector) in vectors.iter_mut().enumerate() {
                *vector = load(simd, &cells[index * width..]);
            }
            self.apply::<F, S, N>(simd, &mut vectors, query, targets);
            for (index, &vector) in vectors.iter().enumerate() {
                store::<F, S>(vector, &mut cells[index * width..]);
            }
        }
    }
}

/// The cells of some queries that are not zero.
#[derive(Debug, Default)]
pub(super) struct SetCells<F> {
    /// Where each query's cells start, and where the last one's end.
    pub(super) starts: Vec<usize>,
    pub(super) cells: Vec<(u32, F)>,
}

impl<F: Float> SetCells<F> {
    /// Sets `out` to the queries times the `panels`, at the cost of the cells that are set. The bits
    /// are those of the dense product, since both add term after term.
    pub(super) fn multiply(&self, panels: &[Matrix<F>], mut out: MatrixViewMut<'_, F>) {
        vectorized!(simd => {
            let (width, mut done) = (lanes_of::<F, _>(simd), 0);
            for panel in panels {
                let (mut first, end) = (0, panel.view().columns().next_multiple_of(width));
                while first < end {
                    let strip = (&panel.cells()[first..], panel.stride());
                    first += match (end - first) / width {
                        STRIP.. => self.strip::<_, STRIP>(simd, strip, done + first, &mut out),
                        4.. => self.strip::<_, 4>(simd, strip, done + first, &mut out),
                        _ => self.strip::<_, 1>(simd, strip, done + first, &mut out),
                    };
                }
                done += end;
            }
        });
    }

    /// All queries against one strip of targets, which stays in the L1 cache meanwhile.
    #[inline(always)]
    fn strip<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        (strip, stride): (&[F], usize),
        first: usize,
        out: &mut MatrixViewMut<'_, F>,
    ) -> usize {
        let width = Lanes::<F, S>::LEN;
        for (query, ends) in self.starts.windows(2).enumerate() {
            let mut sums = [splat::<F, S>(simd, 0.0); VECTORS];
            for &(column, value) in &self.cells[ends[0]..ends[1]] {
                let at = column as usize * stride;
                let (targets, value) =
                    (&strip[at..at + VECTORS * width], Lanes::<F, S>::splat(simd, value));
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = value.mul_add(load(simd, &targets[index * width..]), *sum);
                }
            }
            let cells = &mut out.padded_row(query)[first..first + VECTORS * width];
            for (index, &sum) in sums.iter().enumerate() {
                store::<F, S>(sum, &mut cells[index * width..]);
            }
        }
        VECTORS * width
    }
}

#[inline(always)]
fn lanes_of<F: Float, S: Simd>(_: S) -> usize {
    Lanes::<F, S>::LEN
}

/// Adds each row times its weight to `sums`, one after the other.
pub(super) fn add_rows(rows: &[(&[f32], f64)], sums: &mut [f64]) {
    vectorized!(simd => {
        let (fours, rest) = rows.as_chunks::<4>();
        for rows in fours {
            add_some(simd, rows, sums);
        }
        for &row in rest {
            add_some(simd, &[row], sums);
        }
    });
}

#[inline(always)]
fn add_some<S: Simd, const N: usize>(simd: S, rows: &[(&[f32], f64); N], sums: &mut [f64]) {
    let width = S::f32s::LEN;
    let whole = sums.len() / width * width;
    let mut rows = *rows;
    for row in &mut rows {
        row.0 = &row.0[..sums.len()];
    }
    let mut at = 0;
    while at + width <= sums.len() {
        let (low, high) = sums[at..at + width].split_at_mut(width / 2);
        let mut halves = (load(simd, low), load(simd, high));
        for &(row, weight) in &rows {
            let values = load(simd, &row[at..at + width]).widen();
            halves = (values.0.mul_add(weight, halves.0), values.1.mul_add(weight, halves.1));
        }
        store::<f64, S>(halves.0, low);
        store::<f64, S>(halves.1, high);
        at += width;
    }
    for (row, weight) in rows {
        for (sum, &value) in sums[whole..].iter_mut().zip(&row[whole..]) {
            *sum += weight * f64::from(value);
        }
    }
}
