//! The multivariate normal search distribution of CMA-ES: sampling from it, and updating it.
//!
//! A sample is `mean + deviation * y`, where `y = z * factor`, `z` is a standard normal row vector,
//! and `factor` is a square root of the correlation matrix. In the coordinates of `z`, the usual
//! update changes the covariance from `I` to `I + Σ rate (zᵀz - I)`. If the `z` are orthogonal, the
//! square root of that matrix is a multiple of `I + Σ gain zᵀz`, so the factor is updated by adding
//! `Σ gain zᵀy`. No matrix is decomposed or inverted, and the covariance cannot become indefinite.
//!
//! Here `rate` is the learning rate of one sample, which depends on its rank, and `gain` is
//! `(sqrt(1 + rate |z|²) - 1) / |z|²`. An *axis* is the coordinate of one sampled gene. The other
//! terms, such as *evolution path* and *rank-mu update*, are those of Hansen's "The CMA Evolution
//! Strategy: A Tutorial".

use std::ops::Range;

use faultwise_core::{Generator, Stop};
use faultwise_math::fearless_simd::Simd;
use faultwise_math::product::{Left, Start, multiply};
use faultwise_math::{Matrix, vectorized};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::axes::Axis;
use super::kernels::{add_scaled, add_squares, dot, orthogonalize, scale, update};
use super::matrix_serde;
use super::parameters::{MAX_SPREAD, StrategyParameters};

/// The step size is multiplied by this when all samples have the same value, to escape the plateau.
const PLATEAU_GROWTH: f64 = 1.4;

/// The search distribution, with the latest samples that were drawn from it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Gaussian {
    pub(super) mean: Vec<f64>,
    /// The standard deviation on each axis.
    pub(super) deviation: Vec<f64>,
    /// A square root of the correlation matrix: its columns have length 1, and their dot products
    /// are the correlations.
    #[serde(with = "matrix_serde")]
    factor: Matrix<f64>,
    /// The two evolution paths, which are decaying sums of the mean's steps in the coordinates of
    /// `z`. Row 0 controls the step size, and row 1 the rank-one update of the covariance.
    #[serde(with = "matrix_serde")]
    paths: Matrix<f64>,
    /// The `z` of each sample, followed by two scratch rows: a copy of the covariance path, and the
    /// mean's step.
    #[serde(with = "matrix_serde")]
    normals: Matrix<f64>,
    /// The `y` of each row of `normals`.
    #[serde(with = "matrix_serde")]
    steps: Matrix<f64>,
    /// A buffer that is reused between generations.
    #[serde(skip)]
    scratch: Vec<f64>,
}

impl Gaussian {
    /// Centres the distribution on `origin`, or else on a random point away from the bounds. Each
    /// standard deviation is the fraction `spread` of its axis's range.
    pub(super) fn new(
        axes: &[Axis],
        population: usize,
        origin: Option<&[f64]>,
        spread: f64,
        rng: &mut Generator,
    ) -> Self {
        let dimension = axes.len();
        let centre = |axis: &Axis| match origin {
            Some(origin) => axis.coordinate(origin[axis.index]),
            None => axis.low + axis.width * rng.random_range(0.1..0.9),
        };
        Self {
            mean: axes.iter().map(centre).collect(),
            deviation: axes.iter().map(|axis| spread * axis.range()).collect(),
            factor: Matrix::from_fn(dimension, dimension, |row, column| f64::from(row == column)),
            paths: Matrix::zeros(2, dimension),
            normals: Matrix::zeros(population + 2, dimension),
            steps: Matrix::zeros(population + 2, dimension),
            scratch: Vec::new(),
        }
    }

    /// Draws a sample into each of `points`. Genes without an axis are left unchanged.
    pub(super) fn sample<'a>(
        &mut self,
        axes: &[Axis],
        points: impl ExactSizeIterator<Item = &'a mut [f64]>,
        rng: &mut Generator,
    ) {
        let count = points.len();
        let stride = self.stride();
        let mut normals = self.normals.view_mut();
        for row in 0..count {
            normals.row(row).fill_with(|| rng.sample(StandardNormal));
        }
        // At most as many rows as there are axes can be orthogonal to each other.
        for block in self.normals.cells_mut()[..count * stride].chunks_mut(axes.len() * stride) {
            vectorized!(simd => orthogonalize(simd, block, stride, &mut self.scratch));
        }
        self.compute_steps(0..count);
        let steps = self.steps.view();
        for (row, point) in points.enumerate() {
            let parts = self.mean.iter().zip(&self.deviation).zip(steps.row(row));
            for (axis, ((mean, deviation), step)) in axes.iter().zip(parts) {
                point[axis.index] = axis.value(mean + deviation * step);
            }
        }
    }

    /// Returns the coordinate on `axis` of one of the latest samples.
    pub(super) fn coordinate(&self, sample: usize, axis: usize) -> f64 {
        self.mean[axis] + self.deviation[axis] * self.steps.view().row(sample)[axis]
    }

    /// Updates the distribution from the ranking of the latest samples. `is_flat` says that they
    /// all had the same value. Returns a reason to stop if the distribution has collapsed or
    /// overflowed.
    pub(super) fn learn(
        &mut self,
        axes: &[Axis],
        parameters: &StrategyParameters,
        best_first: &[usize],
        is_flat: bool,
    ) -> Option<Stop> {
        let growth = vectorized!(simd => {
            let step_growth = self.update_mean_and_paths(simd, parameters, best_first);
            let covariance_growth = self.update_covariance(simd, parameters, best_first);
            self.rescale(simd, parameters);
            step_growth * covariance_growth
        });
        let growth = if is_flat { growth * PLATEAU_GROWTH } else { growth };
        let mut is_finite = true;
        let mut is_converged = true;
        for ((axis, mean), deviation) in axes.iter().zip(&self.mean).zip(&mut self.deviation) {
            let grown = *deviation * growth;
            is_finite &= (mean + grown).is_finite();
            *deviation = grown.min(MAX_SPREAD * axis.range());
            is_converged &= *deviation < axis.resolution(*mean);
        }
        if !is_finite {
            Some(Stop::Stalled)
        } else if is_converged {
            Some(Stop::Converged)
        } else {
            None
        }
    }

    /// Moves the mean and updates the evolution paths. Returns the factor by which the step size
    /// should change (cumulative step-size adaptation).
    #[inline(always)]
    fn update_mean_and_paths<S: Simd>(
        &mut self,
        simd: S,
        parameters: &StrategyParameters,
        best_first: &[usize],
    ) -> f64 {
        let count = best_first.len();
        let stride = self.stride();
        for matrix in [&mut self.normals, &mut self.steps] {
            let (samples, average) = matrix.cells_mut().split_at_mut((count + 1) * stride);
            average.fill(0.0);
            for (&sample, &weight) in best_first[..count / 2].iter().zip(&parameters.weights) {
                add_scaled(simd, average, weight, &samples[sample * stride..][..stride]);
            }
        }
        let step = self.steps.view().row(count + 1);
        for ((mean, deviation), step) in self.mean.iter_mut().zip(&self.deviation).zip(step) {
            *mean += deviation * step;
        }

        let (path_row, step) = self.normals.cells_mut()[count * stride..].split_at_mut(stride);
        let (step_path, covariance_path) = self.paths.cells_mut().split_at_mut(stride);
        update_path(simd, step_path, parameters.step_path_rate, parameters.sqrt_mu_eff, step);
        let length = dot(simd, step_path, step_path).sqrt() / parameters.expected_norm;
        // A long path means that the step size is still too small. The covariance path then pauses,
        // so that the covariance does not grow instead (Hansen's h_sigma).
        let is_path_short = length < 1.4 + 2.0 / (self.mean.len() as f64 + 1.0);
        update_path(
            simd,
            covariance_path,
            parameters.covariance_path_rate,
            parameters.sqrt_mu_eff * f64::from(is_path_short),
            step,
        );
        path_row.copy_from_slice(covariance_path);
        self.compute_steps(count..count + 1);
        (parameters.step_path_rate / parameters.step_damping * (length - 1.0)).min(1.0).exp()
    }

    /// Applies the rank-one and rank-mu updates to the factor, except for a scalar multiple, which
    /// it returns. Leaves the weighted sums of the squared `z` in `scratch`, for `rescale`.
    #[inline(always)]
    fn update_covariance<S: Simd>(
        &mut self,
        simd: S,
        parameters: &StrategyParameters,
        best_first: &[usize],
    ) -> f64 {
        let count = best_first.len();
        let stride = self.stride();
        let dimension = self.mean.len() as f64;
        let retained =
            1.0 - parameters.rank_one_rate - parameters.rank_mu_rate * parameters.weight_sum;
        let rank_mu_rate = parameters.rank_mu_rate / retained;
        let rank_one_rate = parameters.rank_one_rate / retained;
        let covariance_path = &mut self.paths.cells_mut()[stride..];
        self.scratch.clear();
        self.scratch.resize(stride, 0.0);
        for rank in 0..=count {
            // The extra last row is the covariance path, which makes the rank-one update.
            let row = best_first.get(rank).copied().unwrap_or(count);
            let z = &mut self.normals.cells_mut()[row * stride..][..stride];
            let squared_norm = dot(simd, z, z).max(1e-100);
            let inverse_squared_norm = squared_norm.recip();
            let rate = match parameters.weights.get(rank) {
                Some(&weight) => {
                    // Active update: a bad sample is normalized, because long samples are often bad
                    // for their length alone.
                    let weight = if weight < 0.0 {
                        weight * dimension * inverse_squared_norm
                    } else {
                        weight
                    };
                    add_squares(simd, &mut self.scratch, weight, z);
                    rank_mu_rate * weight
                }
                None => rank_one_rate,
            };
            // The lower limit keeps a negative weight from collapsing the covariance along `z`.
            let stretch = (1.0 + rate * squared_norm).max(0.1).sqrt();
            let gain = (stretch - 1.0) * inverse_squared_norm;
            // The path is stored in the coordinates of `z`, so it must shrink where the factor
            // stretches in order to stay the same in the search space.
            add_scaled(simd, covariance_path, dot(simd, z, covariance_path) * (-gain / stretch), z);
            scale(simd, z, gain);
        }
        let gains = Left::Transposed(self.normals.view().row_range(0..count + 1));
        let steps = self.steps.view().row_range(0..count + 1);
        multiply(gains, steps, Start::Existing, self.factor.view_mut());
        retained.sqrt()
    }

    /// Applies the extra learning rate of the diagonal. Then normalizes the factor's columns, and
    /// moves their lengths into the standard deviations.
    #[inline(always)]
    fn rescale<S: Simd>(&mut self, simd: S, parameters: &StrategyParameters) {
        let stride = self.stride();
        let dimension = self.mean.len();
        // A matrix with one row may have less padding than `stride`.
        let width = self.factor.cells().len() / dimension;
        self.scratch.resize(2 * stride, 0.0);
        let (stretches, squares) = self.scratch.split_at_mut(stride);
        for (row, stretch) in self.factor.cells().chunks_exact(width).zip(stretches.iter_mut()) {
            // This approximates exp(2 * half), and is much faster.
            let half = (0.25 * parameters.diagonal_rate * (*stretch - parameters.weight_sum))
                .clamp(-0.5, 0.5);
            *stretch = (1.0 + half) / (1.0 - half);
            add_squares(simd, squares, *stretch * *stretch, row);
        }
        for (cell, deviation) in squares.iter_mut().zip(&mut self.deviation) {
            // Each column's squared length is replaced by the factor that normalizes the column.
            let length = cell.sqrt();
            *deviation *= length;
            *cell = length.recip();
        }
        for (row, &stretch) in self.factor.cells_mut().chunks_exact_mut(width).zip(&*stretches) {
            update(
                simd,
                row,
                squares,
                #[inline(always)]
                |cell, shrink| cell * shrink * stretch,
            );
        }
    }

    /// Computes these rows of `steps` as `normals * factor`.
    fn compute_steps(&mut self, rows: Range<usize>) {
        let normals = Left::Plain(self.normals.view().row_range(rows.clone()));
        multiply(normals, self.factor.view(), Start::Zero, self.steps.view_mut().row_range(rows));
    }

    /// Returns the padded length of a row.
    #[inline(always)]
    fn stride(&self) -> usize {
        self.paths.cells().len() / 2
    }

    /// Whether a loaded distribution has the right shapes for this `dimension` and `population`.
    pub(super) fn is_valid(&self, dimension: usize, population: usize) -> bool {
        let shape = |matrix: &Matrix<f64>| (matrix.view().rows(), matrix.view().columns());
        let shapes = [&self.factor, &self.paths, &self.normals, &self.steps].map(shape);
        dimension > 0
            && [self.mean.len(), self.deviation.len()] == [dimension, dimension]
            && shapes
                == [dimension, 2, population + 2, population + 2].map(|rows| (rows, dimension))
            && self.deviation.iter().all(|&deviation| deviation >= 0.0)
    }
}

/// Decays an evolution path at `rate`, and adds `step` with the weight that keeps its variance.
#[inline(always)]
fn update_path<S: Simd>(simd: S, path: &mut [f64], rate: f64, gain: f64, step: &[f64]) {
    scale(simd, path, 1.0 - rate);
    add_scaled(simd, path, gain * (rate * (2.0 - rate)).sqrt(), step);
}
