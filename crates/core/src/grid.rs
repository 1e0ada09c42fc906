//! Grid search with refinement, for tuning two or three hyperparameters.
//!
//! The search works in unit coordinates, which run from 0 to 1 over each gene. It first evaluates
//! an evenly spaced grid. Each refinement then halves the spacing, and evaluates the neighbours of
//! the best point so far. No point is evaluated twice.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::{
    Bounded, InvalidSetting, Minimum, Monitor, Objective, Optimizer, Progress, Silent, Stop,
};

const MAX_POINTS: f64 = 1e6;

/// The number of points evaluated between progress reports. It is fixed so that the result of a
/// cancelled search does not depend on the number of threads.
const BATCH_SIZE: usize = 32;

/// Why a grid search found nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum GridError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("no point of the grid had a value")]
    NoValue,
}

/// Evaluates an evenly spaced grid in parallel, and then finer grids around the best point. A tie
/// goes to the point evaluated first, which has the lowest coordinates on its grid.
///
/// ```
/// use faultwise_core::{Bounded, GridSearch, Optimizer, Space};
///
/// let bowl = Bounded::new(Space::cube(2, 0.0, 8.0)?, |x| (x[0] - 2.5).abs() + (x[1] - 7.0).abs());
/// assert_eq!(GridSearch::new().minimize(&bowl)?.point, [2.5, 7.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridSearch {
    steps: usize,
    refinements: usize,
}

impl Default for GridSearch {
    fn default() -> Self {
        Self { steps: 5, refinements: 2 }
    }
}

impl GridSearch {
    /// Creates a search with five values per gene and two refinements.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of values per gene in the first grid, including both bounds.
    #[must_use]
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Sets how many times the spacing is halved to search around the best point.
    #[must_use]
    pub fn refinements(self, refinements: usize) -> Self {
        Self { refinements, ..self }
    }
}

impl Optimizer<Bounded<'_>> for GridSearch {
    type Point = Vec<f64>;
    type Error = GridError;

    fn minimize(&self, problem: &Bounded<'_>) -> Result<Minimum<Vec<f64>>, GridError> {
        self.minimize_with(problem, &Silent)
    }

    fn minimize_with(
        &self,
        problem: &Bounded<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Minimum<Vec<f64>>, GridError> {
        let genes = problem.space().genes();
        InvalidSetting::at_least("steps", self.steps, 2)?;
        InvalidSetting::at_most("refinements", self.refinements, 50)?;
        let small_enough = (self.steps.max(3) as f64).powi(genes.len() as i32) <= MAX_POINTS;
        InvalidSetting::require(
            "steps",
            self.steps as f64,
            small_enough,
            "small enough that the grid has at most a million points",
        )?;

        let mut spacing = 1.0 / (self.steps - 1) as f64;
        let mut axes =
            vec![(0..self.steps).map(|step| step as f64 * spacing).collect(); genes.len()];
        let to_point = |units: &[f64]| -> Vec<f64> {
            genes.iter().zip(units).map(|(gene, &unit)| gene.from_unit(unit)).collect()
        };
        let mut seen = HashSet::new();
        let mut best: Option<Candidate> = None;
        let mut stop = Stop::Converged;
        let mut evaluations = 0;
        'search: for _ in 0..=self.refinements {
            let mut grid = cartesian_product(&axes);
            grid.retain(|units| {
                seen.insert(to_point(units).into_iter().map(f64::to_bits).collect::<Vec<_>>())
            });
            for batch in grid.chunks(BATCH_SIZE) {
                let values: Vec<f64> =
                    batch.par_iter().map(|units| problem.value(&to_point(units))).collect();
                for (&value, units) in values.iter().zip(batch) {
                    if !value.is_nan() && best.as_ref().is_none_or(|best| value < best.value) {
                        best = Some(Candidate { units: units.clone(), value });
                    }
                }
                evaluations += batch.len() as u64;
                let mut progress = Progress::new("points", evaluations, None);
                if let Some(best) = &best {
                    progress = progress.value(best.value);
                }
                if monitor.report(&progress).is_break() {
                    stop = Stop::Cancelled;
                    break 'search;
                }
            }
            spacing /= 2.0;
            let neighbours = |&unit: &f64| {
                [-spacing, 0.0, spacing].map(|offset| (unit + offset).clamp(0.0, 1.0)).to_vec()
            };
            axes = best.as_ref().ok_or(GridError::NoValue)?.units.iter().map(neighbours).collect();
        }
        let best = best.ok_or(GridError::NoValue)?;
        Ok(Minimum::new(to_point(&best.units), best.value, evaluations, stop))
    }
}

/// An evaluated grid point, in unit coordinates.
struct Candidate {
    units: Vec<f64>,
    value: f64,
}

/// Returns every combination of one value from each axis.
fn cartesian_product(axes: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut points = vec![Vec::new()];
    for axis in axes {
        points = points
            .iter()
            .flat_map(|point| axis.iter().map(|&value| [&point[..], &[value]].concat()))
            .collect();
    }
    points
}
