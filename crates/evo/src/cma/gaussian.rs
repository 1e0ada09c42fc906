//! The search distribution: drawing from it, and moving it towards the better samples.
//!
//! A sample is `mean + deviation * y`, with `y = z * factor` for a standard normal row `z`. Seen
//! from `z`, the usual update turns the covariance into `I + Σ rate (zᵀz - I)`. For orthogonal `z`
//! the root of that is a multiple of `I + Σ gain zᵀz`, so the factor just grows by `Σ gain zᵀy`.
//! Nothing is decomposed or inverted, and the covariance cannot turn indefinite.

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
use super::plan::Plan;
use super::{WIDEST, rows};

/// Steps grow by this when all samples have the same value, to find the edge of the plateau.
const PLATEAU_GROWTH: f64 = 1.4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Gaussian {
    pub(super) mean: Vec<f64>,
    /// The standard deviation on each axis.
    pub(super) deviation: Vec<f64>,
    /// Its columns have length 1, and their dot products are the correlations.
    #[serde(with = "rows")]
    factor: Matrix<f64>,
    /// Two fading sums of the mean's steps in `z`: for the step size, and for the shape.
    #[serde(with = "rows")]
    paths: Matrix<f64>,
    /// The `z` of each sample, and two spare rows: for the shape's path, and for the mean's step.
    #[serde(with = "rows")]
    normals: Matrix<f64>,
    /// The `y` of each row of `normals`.
    #[serde(with = "rows")]
    steps: Matrix<f64>,
    #[serde(skip)]
    sums: Vec<f64>,
}

impl Gaussian {
    pub(super) fn new(
        axes: &[Axis],
        population: usize,
        origin: Option<&[f64]>,
        spread: f64,
        rng: &mut Generator,
    ) -> Self {
        let n = axes.len();
        let centre = |axis: &Axis| match origin {
            Some(origin) => axis.coordinate(origin[axis.index]),
            None => axis.low + axis.width * rng.random_range(0.1..0.9),
        };
        Self {
            mean: axes.iter().map(centre).collect(),
            deviation: axes.iter().map(|axis| spread * axis.reach()).collect(),
            factor: Matrix::from_fn(n, n, |row, column| f64::from(row == column)),
            paths: Matrix::zeros(2, n),
            normals: Matrix::zeros(population + 2, n),
            steps: Matrix::zeros(population + 2, n),
            sums: Vec::new(),
        }
    }

    /// Overwrites the genes of `points` that have an axis.
    pub(super) fn sample<'a>(
        &mut self,
        axes: &[Axis],
        points: impl ExactSizeIterator<Item = &'a mut [f64]>,
        rng: &mut Generator,
    ) {
        let (count, stride) = (points.len(), self.stride());
        let mut normals = self.normals.grid_mut();
        for row in 0..count {
            normals.row(row).fill_with(|| rng.sample(StandardNormal));
        }
        for block in self.normals.cells_mut()[..count * stride].chunks_mut(axes.len() * stride) {
            vectorized!(simd => orthogonalize(simd, block, stride, &mut self.sums));
        }
        self.transform(0..count);
        let steps = self.steps.grid();
        for (row, point) in points.enumerate() {
            let parts = self.mean.iter().zip(&self.deviation).zip(steps.row(row));
            for (axis, ((mean, deviation), step)) in axes.iter().zip(parts) {
                point[axis.index] = axis.value(mean + deviation * step);
            }
        }
    }

    /// Where one of the last samples lies on an axis.
    pub(super) fn coordinate(&self, sample: usize, axis: usize) -> f64 {
        self.mean[axis] + self.deviation[axis] * self.steps.grid().row(sample)[axis]
    }

    /// Learns from the order of the last samples. Says why, if no more are worth drawing.
    pub(super) fn learn(
        &mut self,
        axes: &[Axis],
        plan: &Plan,
        best_first: &[usize],
        is_flat: bool,
    ) -> Option<Stop> {
        let growth = vectorized!(simd => {
            let step_growth = self.advance(simd, plan, best_first);
            let shape_growth = self.reshape(simd, plan, best_first);
            self.rescale(simd, plan);
            step_growth * shape_growth
        });
        let growth = if is_flat { growth * PLATEAU_GROWTH } else { growth };
        let (mut is_finite, mut is_resolved) = (true, true);
        for ((axis, mean), deviation) in axes.iter().zip(&self.mean).zip(&mut self.deviation) {
            let grown = *deviation * growth;
            is_finite &= (mean + grown).is_finite();
            *deviation = grown.min(WIDEST * axis.reach());
            is_resolved &= *deviation < axis.resolution(*mean);
        }
        if is_finite { is_resolved.then_some(Stop::Converged) } else { Some(Stop::Stalled) }
    }

    /// Moves the mean and extends the paths. Returns the factor that the step size calls for.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, plan: &Plan, best_first: &[usize]) -> f64 {
        let (count, stride) = (best_first.len(), self.stride());
        for matrix in [&mut self.normals, &mut self.steps] {
            let (samples, average) = matrix.cells_mut().split_at_mut((count + 1) * stride);
            average.fill(0.0);
            for (&sample, &weight) in best_first[..count / 2].iter().zip(&plan.weights) {
                add_scaled(simd, average, weight, &samples[sample * stride..][..stride]);
            }
        }
        let step = self.steps.grid().row(count + 1);
        for ((mean, deviation), step) in self.mean.iter_mut().zip(&self.deviation).zip(step) {
            *mean += deviation * step;
        }

        let (path_row, step) = self.normals.cells_mut()[count * stride..].split_at_mut(stride);
        let (step_path, shape_path) = self.paths.cells_mut().split_at_mut(stride);
        extend_path(simd, step_path, plan.step_rate, plan.root_mass, step);
        let length = dot(simd, step_path, step_path).sqrt() / plan.normal_length;
        // While the step size is catching up, the shape must not grow in its place.
        let is_calm = length < 1.4 + 2.0 / (self.mean.len() as f64 + 1.0);
        extend_path(simd, shape_path, plan.path_rate, plan.root_mass * f64::from(is_calm), step);
        path_row.copy_from_slice(shape_path);
        self.transform(count..count + 1);
        (plan.step_rate / plan.step_damping * (length - 1.0)).min(1.0).exp()
    }

    /// Updates the factor, but for a multiple that it returns. Leaves the weighted squares of the
    /// samples' `z` in `sums`.
    #[inline(always)]
    fn reshape<S: Simd>(&mut self, simd: S, plan: &Plan, best_first: &[usize]) -> f64 {
        let (count, stride, n) = (best_first.len(), self.stride(), self.mean.len() as f64);
        let kept = 1.0 - plan.rank_one_rate - plan.rank_many_rate * plan.weight_sum;
        let (many_rate, one_rate) = (plan.rank_many_rate / kept, plan.rank_one_rate / kept);
        let shape_path = &mut self.paths.cells_mut()[stride..];
        self.sums.clear();
        self.sums.resize(stride, 0.0);
        for rank in 0..=count {
            let row = best_first.get(rank).copied().unwrap_or(count);
            let z = &mut self.normals.cells_mut()[row * stride..][..stride];
            let square = dot(simd, z, z).max(1e-100);
            let inverse = square.recip();
            let rate = match plan.weights.get(rank) {
                Some(&weight) => {
                    // A bad sample counts by its direction only, since long ones are often bad.
                    let weight = if weight < 0.0 { weight * n * inverse } else { weight };
                    add_squares(simd, &mut self.sums, weight, z);
                    many_rate * weight
                }
                None => one_rate,
            };
            let stretch = (1.0 + rate * square).max(0.1).sqrt();
            let gain = (stretch - 1.0) * inverse;
            // The path has to shrink in `z` where the factor stretches, to stay the same in space.
            add_scaled(simd, shape_path, dot(simd, z, shape_path) * (-gain / stretch), z);
            scale(simd, z, gain);
        }
        let gains = Left::Transposed(self.normals.grid().row_range(0..count + 1));
        let steps = self.steps.grid().row_range(0..count + 1);
        multiply(gains, steps, Start::Existing, self.factor.grid_mut());
        kept.sqrt()
    }

    /// Applies the diagonal's further rate, and moves the columns' lengths into the deviations.
    #[inline(always)]
    fn rescale<S: Simd>(&mut self, simd: S, plan: &Plan) {
        let (stride, n) = (self.stride(), self.mean.len());
        // A matrix of one row may be less padded.
        let width = self.factor.cells().len() / n;
        self.sums.resize(2 * stride, 0.0);
        let (stretches, squares) = self.sums.split_at_mut(stride);
        for (row, stretch) in self.factor.cells().chunks_exact(width).zip(stretches.iter_mut()) {
            // This is close to the exponential of twice `half`, and much quicker.
            let half = (0.25 * plan.diagonal_rate * (*stretch - plan.weight_sum)).clamp(-0.5, 0.5);
            *stretch = (1.0 + half) / (1.0 - half);
            add_squares(simd, squares, *stretch * *stretch, row);
        }
        for (square, deviation) in squares.iter_mut().zip(&mut self.deviation) {
            let length = square.sqrt();
            (*deviation, *square) = (*deviation * length, length.recip());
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

    /// Works out these rows of `steps`.
    fn transform(&mut self, rows: Range<usize>) {
        let normals = Left::Plain(self.normals.grid().row_range(rows.clone()));
        multiply(normals, self.factor.grid(), Start::Zero, self.steps.grid_mut().row_range(rows));
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        self.paths.cells().len() / 2
    }

    pub(super) fn is_sound(&self, n: usize, population: usize) -> bool {
        let shape = |matrix: &Matrix<f64>| (matrix.grid().rows(), matrix.grid().columns());
        let shapes = [&self.factor, &self.paths, &self.normals, &self.steps].map(shape);
        n > 0
            && [self.mean.len(), self.deviation.len()] == [n, n]
            && shapes == [n, 2, population + 2, population + 2].map(|rows| (rows, n))
            && self.deviation.iter().all(|&deviation| deviation >= 0.0)
    }
}

#[inline(always)]
fn extend_path<S: Simd>(simd: S, path: &mut [f64], rate: f64, gain: f64, step: &[f64]) {
    scale(simd, path, 1.0 - rate);
    add_scaled(simd, path, gain * (rate * (2.0 - rate)).sqrt(), step);
}
