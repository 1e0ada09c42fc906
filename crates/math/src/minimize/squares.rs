//! Least-squares problems and their normal equations, for Levenberg-Marquardt.

use faultwise_core::Residuals;

use crate::product::add_lower_gram;
use crate::vector::dot;
use crate::{Float, Matrix, MatrixView, gather_columns};

/// The number of residuals added to the normal equations at a time, chosen so that they stay in the
/// cache.
const BLOCK_RESIDUALS: usize = 256;

/// A sum of squared residuals. Every [`Residuals`] implements this trait. Implement it directly if
/// the whole Jacobian would not fit in memory.
pub trait SumOfSquares {
    /// Returns the sum at `point`.
    fn sum_of_squares(&self, point: &[f64]) -> f64;

    /// Adds every residual at `point`, with its derivatives, to `equations`.
    fn linearize(&self, point: &[f64], equations: &mut NormalEquations);
}

impl<R: Residuals> SumOfSquares for R {
    fn sum_of_squares(&self, point: &[f64]) -> f64 {
        let residuals = residuals_at(self, point);
        dot(&residuals, &residuals)
    }

    fn linearize(&self, point: &[f64], equations: &mut NormalEquations) {
        let residuals = residuals_at(self, point);
        let variables = point.len();
        let mut jacobian = vec![0.0; residuals.len() * variables];
        self.jacobian(point, &mut jacobian);
        for (residuals, rows) in
            residuals.chunks(BLOCK_RESIDUALS).zip(jacobian.chunks(BLOCK_RESIDUALS * variables))
        {
            let mut block = Matrix::zeros(variables + 1, residuals.len());
            gather_columns(rows, variables, None, block.view_mut().row_range(0..variables));
            block.view_mut().row(variables).copy_from_slice(residuals);
            equations.add(block.view());
        }
    }
}

fn residuals_at(problem: &impl Residuals, point: &[f64]) -> Vec<f64> {
    let mut residuals = vec![0.0; problem.count()];
    problem.residuals(point, &mut residuals);
    residuals
}

/// Accumulates `JᵀJ` and `Jᵀr` for a Jacobian `J` and residuals `r`, one block of residuals at a
/// time.
#[derive(Debug)]
pub struct NormalEquations {
    /// The lower triangle of the Gram matrix of `[J r]`. Its last row holds `Jᵀr`.
    gram: Matrix<f64>,
    /// A buffer for the current block, converted to `f64`.
    widened: Matrix<f64>,
}

impl NormalEquations {
    pub(super) fn new(variables: usize) -> Self {
        Self { gram: Matrix::zeros(variables + 1, variables + 1), widened: Matrix::zeros(0, 0) }
    }

    /// Adds one residual for each column of `block`. Row `i` holds their derivatives with respect
    /// to variable `i`, and one extra last row holds the residuals. The padding must be zero.
    ///
    /// # Panics
    /// Panics if `block` does not have one more row than there are variables.
    pub fn add<F: Float>(&mut self, block: MatrixView<'_, F>) {
        // Forming JᵀJ squares the condition number, so it needs f64 even for f32 input.
        if (self.widened.view().rows, self.widened.view().columns) != (block.rows, block.columns) {
            self.widened = Matrix::zeros(block.rows, block.columns);
        }
        let mut widened = self.widened.view_mut();
        for row in 0..block.rows {
            for (to, from) in widened.row(row).iter_mut().zip(block.row(row)) {
                *to = from.widen();
            }
        }
        add_lower_gram(self.widened.view(), self.gram.view_mut());
    }

    /// Adds a residual that depends only on `variable`, such as a weight penalty.
    ///
    /// # Panics
    /// Panics if `variable` is out of range.
    pub fn add_single(&mut self, variable: usize, derivative: f64, residual: f64) {
        let last = self.gram.view().rows - 1;
        let mut gram = self.gram.view_mut();
        gram.row(last)[..last][variable] += derivative * residual;
        gram.row(variable)[variable] += derivative * derivative;
    }

    pub(super) fn clear(&mut self) {
        self.gram.cells_mut().fill(0.0);
    }

    /// Returns row `variable` of `JᵀJ`, up to the diagonal.
    pub(super) fn gram_row(&self, variable: usize) -> &[f64] {
        &self.gram.view().row(variable)[..=variable]
    }

    /// Returns `Jᵀr`, which is half the gradient of the sum of squares.
    pub(super) fn half_gradient(&self) -> &[f64] {
        let last = self.gram.view().rows - 1;
        &self.gram.view().row(last)[..last]
    }
}

/// Implements [`Residuals`] for a closure. The Jacobian is estimated by finite differences.
#[derive(Clone, Copy, Debug)]
pub struct ResidualFn<F> {
    count: usize,
    fill: F,
}

impl<F: Fn(&[f64], &mut [f64])> ResidualFn<F> {
    /// Creates a problem with `count` residuals, which `fill(point, residuals)` must overwrite.
    pub fn new(count: usize, fill: F) -> Self {
        Self { count, fill }
    }
}

impl<F: Fn(&[f64], &mut [f64])> Residuals for ResidualFn<F> {
    fn count(&self) -> usize {
        self.count
    }

    fn residuals(&self, point: &[f64], residuals: &mut [f64]) {
        (self.fill)(point, residuals);
    }
}
