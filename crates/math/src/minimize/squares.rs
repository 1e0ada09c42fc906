//! Sums of squares, as Levenberg-Marquardt sees them.

use faultwise_core::Residuals;

use crate::product::add_lower_gram;
use crate::vector::dot;
use crate::{Float, Grid, Matrix, gather_columns};

/// The residuals that are linearised at a time, few enough to stay in the cache.
const BLOCK: usize = 256;

/// A sum of squares. Anything with [`Residuals`] is one; implement this instead when the whole
/// Jacobian would not fit in memory.
pub trait SumOfSquares {
    /// The sum at `point`.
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
        let (residuals, variables) = (residuals_at(self, point), point.len());
        let mut jacobian = vec![0.0; residuals.len() * variables];
        self.jacobian(point, &mut jacobian);
        for (residuals, rows) in residuals.chunks(BLOCK).zip(jacobian.chunks(BLOCK * variables)) {
            let mut block = Matrix::zeros(variables + 1, residuals.len());
            gather_columns(rows, variables, None, block.grid_mut().row_range(0..variables));
            block.grid_mut().row(variables).copy_from_slice(residuals);
            equations.add(block.grid());
        }
    }
}

fn residuals_at(problem: &impl Residuals, point: &[f64]) -> Vec<f64> {
    let mut residuals = vec![0.0; problem.count()];
    problem.residuals(point, &mut residuals);
    residuals
}

/// The Jacobian's products with itself and with the residuals, summed as they come.
#[derive(Debug)]
pub struct NormalEquations {
    /// The lower triangle of the Gram matrix of the Jacobian's columns and, last, the residuals.
    gram: Matrix<f64>,
    widened: Matrix<f64>,
}

impl NormalEquations {
    pub(super) fn new(variables: usize) -> Self {
        Self { gram: Matrix::zeros(variables + 1, variables + 1), widened: Matrix::zeros(0, 0) }
    }

    /// Adds some residuals, one for each column of `block`. Row `i` holds their derivatives by
    /// variable `i`, and one last row the residuals themselves. The padding has to be zero.
    ///
    /// # Panics
    /// `block` has another number of rows.
    pub fn add<F: Float>(&mut self, block: Grid<'_, F>) {
        // The products square the condition number, so they need all of f64 even for f32 input.
        if (self.widened.grid().rows, self.widened.grid().columns) != (block.rows, block.columns) {
            self.widened = Matrix::zeros(block.rows, block.columns);
        }
        let mut widened = self.widened.grid_mut();
        for row in 0..block.rows {
            widened
                .row(row)
                .iter_mut()
                .zip(block.row(row))
                .for_each(|(to, from)| *to = from.widen());
        }
        add_lower_gram(self.widened.grid(), self.gram.grid_mut());
    }

    /// Adds a residual that depends on `variable` alone, with this `derivative`, as a penalty does.
    ///
    /// # Panics
    /// There is no such variable.
    pub fn add_single(&mut self, variable: usize, derivative: f64, residual: f64) {
        let (last, mut gram) = (self.gram.grid().rows - 1, self.gram.grid_mut());
        gram.row(last)[..last][variable] += derivative * residual;
        gram.row(variable)[variable] += derivative * derivative;
    }

    pub(super) fn clear(&mut self) {
        self.gram.cells_mut().fill(0.0);
    }

    /// Row `variable` of the Jacobian's product with itself, up to the diagonal.
    pub(super) fn curvature(&self, variable: usize) -> &[f64] {
        &self.gram.grid().row(variable)[..=variable]
    }

    /// The Jacobian's product with the residuals: half the gradient.
    pub(super) fn slope(&self) -> &[f64] {
        let last = self.gram.grid().rows - 1;
        &self.gram.grid().row(last)[..last]
    }
}

/// [`Residuals`] from a closure that fills them in. Their derivatives come from differences.
#[derive(Clone, Copy, Debug)]
pub struct ResidualFn<F> {
    count: usize,
    fill: F,
}

impl<F: Fn(&[f64], &mut [f64])> ResidualFn<F> {
    /// `count` residuals, which `fill(point, residuals)` overwrites.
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
