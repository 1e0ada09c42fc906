//! A Newton direction for few columns, from a Hessian that is built from a sample of the rows.
//!
//! A row's chance to be drawn grows with its curvature and its leverage, so that rare features and
//! outliers are not missed. The gradient is exact, so sampling affects only the number of
//! iterations. The sample grows if there are many of those.

use faultwise_core::Generator;
use faultwise_math::vector::{add_scaled, dot};
use rand::RngExt;

use super::{Quadratic, l1_subgradient};
use crate::linear::Penalty;
use crate::linear::matrix::Matrix;
use crate::linear::problem::soft_threshold;
use crate::solver::cholesky::Cholesky;

const SAMPLES_PER_COLUMN: f64 = 20.0;
const MAX_COLUMNS: usize = 2048;
/// The number of dense rows that are multiplied together.
const BLOCK_ROWS: usize = 128;
const MAX_SWEEPS: usize = 200;

/// Estimates the time of one direction, in passes over the rows.
pub(in crate::linear) fn hessian_cost(matrix: &Matrix<'_>) -> f64 {
    if matrix.width() > MAX_COLUMNS {
        return f64::INFINITY;
    }
    let width = matrix.width() as f64;
    let samples = (SAMPLES_PER_COLUMN * width).min(matrix.rows() as f64);
    (samples * sample_cost(matrix) + width.powi(3) / 24.0) / pass_cost(matrix)
}

/// The time to add one row to the Hessian, in sparse multiplications.
fn sample_cost(matrix: &Matrix<'_>) -> f64 {
    let cells = matrix.stored() as f64 / matrix.rows() as f64;
    20.0 + cells * (4.0 + cells / if matrix.is_dense() { 12.0 } else { 2.0 })
}

/// The time to multiply by the matrix and by its transpose, in sparse multiplications.
fn pass_cost(matrix: &Matrix<'_>) -> f64 {
    30.0 * matrix.rows() as f64 + matrix.stored() as f64 * if matrix.is_dense() { 1.0 } else { 2.0 }
}

pub(super) fn direction(quadratic: Quadratic<'_>, iteration: u64, rng: &mut Generator) -> Vec<f64> {
    let matrix = quadratic.problem.context.matrix;
    let width = matrix.width();
    let cheap_samples = 0.25 * pass_cost(matrix) / sample_cost(matrix);
    let growth = 1.5_f64.powi(iteration.clamp(4, 100) as i32 - 4);
    let samples = growth * cheap_samples.max(SAMPLES_PER_COLUMN * width as f64);
    let sample = draw(quadratic, samples, rng);
    let mut hessian = if matrix.is_dense() {
        dense_hessian(matrix, &sample)
    } else {
        sparse_hessian(matrix, &sample)
    };
    match quadratic.problem.penalty {
        Penalty::L1 => {
            for row in 0..width {
                for column in 0..row {
                    hessian[column * width + row] = hessian[row * width + column];
                }
            }
            descend(quadratic, &hessian)
        }
        Penalty::L2 => {
            let mut factor = Cholesky::default();
            for (index, row) in hessian.chunks_exact_mut(width).enumerate() {
                row[index] += 1.0;
                factor.push(row[..=index].to_vec(), (1e-13 * row[index]).max(1.0));
            }
            let mut direction: Vec<f64> = quadratic.gradient.iter().map(|slope| -slope).collect();
            factor.solve_lower(&mut direction);
            factor.solve_upper(&mut direction);
            direction
        }
    }
}

/// A row of the sample.
struct Drawn {
    row: usize,
    /// The square root of its curvature over its chance to be drawn.
    scale: f64,
}

/// Draws about as many rows as `samples`, or fewer.
fn draw(quadratic: Quadratic<'_>, samples: f64, rng: &mut Generator) -> Vec<Drawn> {
    let leverages = quadratic.problem.context.matrix.leverages();
    let rate = samples / dot(quadratic.curvatures, leverages);
    let mut sample = Vec::new();
    for (row, (curvature, leverage)) in quadratic.curvatures.iter().zip(leverages).enumerate() {
        let chance = rate * curvature * leverage;
        if rng.random::<f64>() < chance {
            sample.push(Drawn { row, scale: (curvature / chance.min(1.0)).sqrt() });
        }
    }
    sample
}

/// Returns a square matrix whose lower triangle is the Hessian of the loss.
fn sparse_hessian(matrix: &Matrix<'_>, sample: &[Drawn]) -> Vec<f64> {
    let width = matrix.width();
    let mut hessian = vec![0.0; width * width];
    let mut cells = Vec::new();
    for &Drawn { row, scale } in sample {
        cells.clear();
        matrix.row(row).for_each(|column, value| cells.push((column, scale * value)));
        if matrix.bias != 0.0 {
            cells.push((width - 1, scale * matrix.bias));
        }
        for (position, &(column, value)) in cells.iter().enumerate() {
            let sums = &mut hessian[column * width..][..width];
            for &(other_column, other_value) in &cells[..=position] {
                sums[other_column] += value * other_value;
            }
        }
    }
    hessian
}

/// Does the same as [`sparse_hessian`], by dot products of the columns of a block of rows.
fn dense_hessian(matrix: &Matrix<'_>, sample: &[Drawn]) -> Vec<f64> {
    let width = matrix.width();
    let mut hessian = vec![0.0; width * width];
    // The padding keeps the columns from competing for the same cache sets.
    let mut block = vec![[0.0; BLOCK_ROWS + 8]; width];
    for rows in sample.chunks(BLOCK_ROWS) {
        for drawn in rows {
            matrix.prefetch_row(drawn.row);
        }
        for (position, &Drawn { row, scale }) in rows.iter().enumerate() {
            matrix.row(row).for_each(|column, value| block[column][position] = scale * value);
            block[width - 1][position] = scale * matrix.bias;
        }
        for (column, sums) in hessian.chunks_exact_mut(width).enumerate() {
            for (sum, other) in sums.iter_mut().zip(&block[..=column]) {
                *sum += dot(&block[column][..rows.len()], &other[..rows.len()]);
            }
        }
    }
    hessian
}

/// Minimizes the quadratic plus the L1 penalty by coordinate descent.
fn descend(quadratic: Quadratic<'_>, hessian: &[f64]) -> Vec<f64> {
    let mut weights = quadratic.weights.to_vec();
    let mut gradient = quadratic.gradient.to_vec();
    let mut first_violation = None;
    for _ in 0..MAX_SWEEPS {
        let mut violation = 0.0;
        for (column, row) in hessian.chunks_exact(weights.len()).enumerate() {
            let old = weights[column];
            violation += l1_subgradient(old, gradient[column]).abs();
            let step_size = 1.0 / (row[column] + 1e-12);
            weights[column] = soft_threshold(old - gradient[column] * step_size, step_size);
            if weights[column] != old {
                add_scaled(&mut gradient, weights[column] - old, row);
            }
        }
        if violation <= 0.01 * *first_violation.get_or_insert(violation) {
            break;
        }
    }
    weights.iter().zip(quadratic.weights).map(|(new, old)| new - old).collect()
}
