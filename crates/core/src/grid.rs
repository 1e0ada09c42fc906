//! The plainest optimizer, for tuning two or three settings.

use std::collections::HashSet;

use rayon::prelude::*;

use crate::{
    Bounded, InvalidSetting, Minimum, Monitor, Objective, Optimizer, Progress, Silent, Stop,
};

const MAX_POINTS: f64 = 1e6;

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

/// Tries an even grid, and then ever finer ones around the best point, each in parallel. Of equal
/// points the first wins, which has the lowest coordinates on its grid.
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
    /// Five values of each gene, and two refinements.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many values of each gene the first grid has, both bounds included.
    #[must_use]
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// How often the spacing is halved, to try the neighbours of the best point.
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
        let small = (self.steps.max(3) as f64).powi(genes.len() as i32) <= MAX_POINTS;
        InvalidSetting::require(
            "steps",
            self.steps as f64,
            small,
            "so few that the grid has at most a million points",
        )?;

        let mut spacing = 1.0 / (self.steps - 1) as f64;
        let mut axes =
            vec![(0..self.steps).map(|step| step as f64 * spacing).collect(); genes.len()];
        let point = |units: &[f64]| {
            genes.iter().zip(units).map(|(gene, &unit)| gene.from_unit(unit)).collect::<Vec<_>>()
        };
        let (mut seen, mut best, mut stop) =
            (HashSet::new(), None::<(f64, Vec<f64>)>, Stop::Converged);
        let mut evaluations = 0;
        'search: for _ in 0..=self.refinements {
            let mut grid = product(&axes);
            grid.retain(|units| {
                seen.insert(point(units).into_iter().map(f64::to_bits).collect::<Vec<_>>())
            });
            // A fixed number at a time, so that cancelling does not depend on the threads.
            for chunk in grid.chunks(32) {
                let values: Vec<f64> =
                    chunk.par_iter().map(|units| problem.value(&point(units))).collect();
                for (&value, units) in values.iter().zip(chunk).filter(|(value, _)| !value.is_nan())
                {
                    if best.as_ref().is_none_or(|best| value < best.0) {
                        best = Some((value, units.clone()));
                    }
                }
                evaluations += chunk.len() as u64;
                let progress = Progress::new("points", evaluations, None);
                if monitor
                    .report(&best.as_ref().map_or(progress, |best| progress.value(best.0)))
                    .is_break()
                {
                    stop = Stop::Cancelled;
                    break 'search;
                }
            }
            spacing /= 2.0;
            let around = |&unit: &f64| {
                [-spacing, 0.0, spacing].map(|by| (unit + by).clamp(0.0, 1.0)).to_vec()
            };
            axes = best.as_ref().ok_or(GridError::NoValue)?.1.iter().map(around).collect();
        }
        let (value, units) = best.ok_or(GridError::NoValue)?;
        Ok(Minimum::new(point(&units), value, evaluations, stop))
    }
}

/// Every way to take one value of each axis.
fn product(axes: &[Vec<f64>]) -> Vec<Vec<f64>> {
    axes.iter().fold(vec![Vec::new()], |points, axis| {
        points
            .iter()
            .flat_map(|point| axis.iter().map(|&value| [&point[..], &[value]].concat()))
            .collect()
    })
}
