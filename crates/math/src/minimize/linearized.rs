//! A sum of squares near one point, and the best step within a given distance of it.

use ndarray::Array2;

use super::{NormalEquations, SumOfSquares};
use crate::factor::Cholesky;
use crate::vector::{all_finite, dot};

/// Damping below this is lost in the rounding of a unit diagonal.
const MIN_DAMPING: f64 = 1e-16;
/// A scale remembers how long its column has been, but only up to this many times its length now, or
/// even the least damping would swamp it.
const MAX_SHRINKING: f64 = 1e3;
/// How far a step's length may be from the radius.
const SLACK: f64 = 0.25;
const MAX_FACTORISATIONS: usize = 12;

/// The problem, linearised. Lengths and damping are in scaled variables.
pub(super) struct Model {
    equations: NormalEquations,
    /// For each variable, the length of a column of the Jacobian, or 0 while it has had none.
    scales: Vec<f64>,
    rescale: bool,
}

/// A step that minimises the model plus `damping` times its own squared length.
pub(super) struct Step {
    pub(super) by: Vec<f64>,
    pub(super) length: f64,
    pub(super) damping: f64,
    /// The decrease of the sum of squares, were the residuals linear.
    pub(super) promised: f64,
    /// How fast the logarithm of `length` falls as `damping` grows.
    shrinkage: f64,
}

impl Model {
    pub(super) fn new(variables: usize, rescale: bool) -> Self {
        Self { equations: NormalEquations::new(variables), scales: vec![0.0; variables], rescale }
    }

    /// Linearises at `point`, and says whether the derivatives there are finite.
    pub(super) fn rebuild(&mut self, problem: &dyn SumOfSquares, point: &[f64]) -> bool {
        self.equations.clear();
        problem.linearize(point, &mut self.equations);
        let lengths: Vec<f64> =
            (0..point.len()).map(|index| self.equations.curvature(index)[index].sqrt()).collect();
        let longest = lengths.iter().copied().fold(0.0, f64::max);
        for (scale, &own) in self.scales.iter_mut().zip(&lengths) {
            let length = if self.rescale { own } else { longest };
            if length > 0.0 && length.is_finite() {
                *scale = scale.clamp(length, MAX_SHRINKING * length);
            }
        }
        all_finite(&lengths) && all_finite(self.equations.slope())
    }

    /// The first step may be as long as the start is far from zero, and no longer: a bolder one can
    /// throw a variable out to where it has no effect any more.
    pub(super) fn first_radius(&self, start: &[f64]) -> f64 {
        let scaled: Vec<f64> = start.iter().zip(&self.scales).map(|(at, by)| at * by).collect();
        // A start at or near zero says nothing about the scale.
        length(&scaled).max(1e-3 * length(&self.downhill()))
    }

    /// The best step no longer than about `radius`, found by Newton's method on the damping, from
    /// `guess`. There is none where the gradient is zero.
    pub(super) fn step_within(&self, radius: f64, guess: f64) -> Option<Step> {
        let (mut low, mut high) = (0.0_f64, length(&self.downhill()) / radius);
        if !high.is_normal() {
            return None;
        }
        let (mut damping, mut least) = (guess.min(high), MIN_DAMPING);
        for _ in 0..MAX_FACTORISATIONS {
            damping = damping.max(least);
            let Some(step) = self.step(damping) else {
                least = 10.0 * damping;
                continue;
            };
            let excess = step.length / radius - 1.0;
            if excess.abs() <= SLACK || (excess < 0.0 && damping == least) {
                return Some(step);
            }
            *(if excess > 0.0 { &mut low } else { &mut high }) = damping;
            damping += excess / step.shrinkage;
            if !(low < damping && damping < high) {
                damping = (low * high).sqrt();
            }
        }
        self.step(high.max(least))
    }

    /// The step for this damping, unless rounding has left the system singular.
    pub(super) fn step(&self, damping: f64) -> Option<Step> {
        let units: Vec<f64> = self.units().collect();
        let mut system = Array2::zeros((units.len(), units.len()));
        for (row, mut cells) in system.rows_mut().into_iter().enumerate() {
            let curvature = self.equations.curvature(row).iter().zip(&units);
            for (cell, (curvature, unit)) in cells.iter_mut().zip(curvature) {
                *cell = curvature * unit * units[row];
            }
            cells[row] += damping;
        }
        let (factor, downhill) = (Cholesky::new(system.view()).ok()?, self.downhill());
        let mut scaled = downhill.clone();
        factor.solve(&mut scaled);
        let mut twice_solved = scaled.clone();
        factor.solve(&mut twice_solved);
        let square = dot(&scaled, &scaled);
        square.is_finite().then(|| Step {
            by: scaled.iter().zip(units).map(|(scaled, unit)| scaled * unit).collect(),
            length: square.sqrt(),
            damping,
            promised: dot(&scaled, &downhill) + damping * square,
            shrinkage: dot(&scaled, &twice_solved) / square,
        })
    }

    /// How much of each variable one scaled unit is.
    fn units(&self) -> impl Iterator<Item = f64> {
        self.scales.iter().map(|&scale| if scale > 0.0 { scale.recip() } else { 1.0 })
    }

    /// Minus half the gradient.
    fn downhill(&self) -> Vec<f64> {
        self.equations.slope().iter().zip(self.units()).map(|(slope, unit)| -slope * unit).collect()
    }
}

fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}
