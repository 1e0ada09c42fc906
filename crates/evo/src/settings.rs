//! The settings that all methods share, and the macro that gives each method their setters.

use std::time::Duration;

use faultwise_core::{InvalidSetting, Seed};

use crate::EvoError;
use crate::domain::Domain;

const DEFAULT_EVALUATIONS_PER_GENE: u64 = 2000;

/// The seed, the budgets, the use of threads, and the starting points.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub(crate) seed: Seed,
    pub(crate) evaluations: Option<u64>,
    pub(crate) generations: Option<u64>,
    pub(crate) time: Option<Duration>,
    pub(crate) target: Option<f64>,
    pub(crate) serial: bool,
    pub(crate) starts: Vec<Vec<f64>>,
}

impl Settings {
    pub(crate) fn check(&self, domain: &Domain) -> Result<(), EvoError> {
        for (name, limit) in [("evaluations", self.evaluations), ("generations", self.generations)]
        {
            InvalidSetting::at_least(name, usize::from(limit != Some(0)), 1)?;
        }
        InvalidSetting::require("target", self.target.unwrap_or(0.0), true, "a finite number")?;
        for (start, point) in self.starts.iter().enumerate() {
            let found = point.len();
            let genes = domain.dimension();
            if found != genes {
                return Err(EvoError::StartLength { start, found, genes });
            }
            if let Some(gene) = (0..genes).find(|&i| domain.genes[i].nearest(point[i]) != point[i])
            {
                return Err(EvoError::StartOutside { start, gene, value: point[gene] });
            }
        }
        Ok(())
    }

    /// Requires that the starting points fit into a first generation of this size.
    pub(crate) fn check_starts_fit(&self, population: usize) -> Result<(), InvalidSetting> {
        let starts = self.starts.len();
        let expected = format_args!("at least the number of starting points, {starts}");
        InvalidSetting::require("population", population as f64, population >= starts, expected)
    }

    /// Returns the evaluation budget. A run with no budget of any kind gets a default, so that it
    /// ends.
    pub(crate) fn max_evaluations(&self, domain: &Domain) -> Option<u64> {
        let unlimited = self.generations.is_none() && self.time.is_none();
        let default = DEFAULT_EVALUATIONS_PER_GENE * domain.dimension() as u64;
        self.evaluations.or(unlimited.then_some(default))
    }
}

/// Implements the shared setters, `start`, `resume` and `Optimizer` for a type with a `settings`
/// field.
macro_rules! optimizer {
    ($method:ty) => {
        /// These methods are the same for every optimizer in this crate.
        impl $method {
            /// Sets the random seed. The default is 0.
            #[must_use]
            pub fn seed(mut self, seed: impl Into<$crate::Seed>) -> Self {
                self.settings.seed = seed.into();
                self
            }

            /// Sets the maximum number of evaluations. If no limit on evaluations, generations or
            /// time is set, the maximum is 2,000 per gene.
            #[must_use]
            pub fn evaluations(mut self, max: u64) -> Self {
                self.settings.evaluations = Some(max);
                self
            }

            /// Sets the maximum number of generations, including the random first one.
            #[must_use]
            pub fn generations(mut self, max: u64) -> Self {
                self.settings.generations = Some(max);
                self
            }

            /// Sets a time limit, counted from when the run is started or resumed. Evaluations in
            /// progress are finished, and a run always makes at least one.
            #[must_use]
            pub fn time(mut self, max: std::time::Duration) -> Self {
                self.settings.time = Some(max);
                self
            }

            /// Stops the run after the generation that finds this value or a lower one.
            #[must_use]
            pub fn target(mut self, value: f64) -> Self {
                self.settings.target = Some(value);
                self
            }

            /// Sets whether the objective may run on several of rayon's threads, if it is slow
            /// enough to benefit. The default is true. The result is the same either way.
            #[must_use]
            pub fn parallel(mut self, allowed: bool) -> Self {
                self.settings.serial = !allowed;
                self
            }

            /// Adds a point to evaluate first and to search from. It must lie in the space.
            ///
            /// The GA and DE put such points into their first population. CMA-ES evaluates them as
            /// its first generation, and starts from the best.
            #[must_use]
            pub fn start_at(mut self, point: impl Into<Vec<f64>>) -> Self {
                self.settings.starts.push(point.into());
                self
            }

            /// Starts a run that can be stepped with ask and tell, saved and resumed.
            ///
            /// # Errors
            /// Fails if a setting is out of range or does not suit `space`.
            pub fn start(
                &self,
                space: &$crate::Space,
            ) -> Result<$crate::Run<Self>, $crate::EvoError> {
                $crate::Run::start(self, space)
            }

            /// Continues from a saved state. With the original settings, the result equals that of
            /// an uninterrupted run. The budgets may be changed, and they include the evaluations
            /// and generations before the save.
            ///
            /// # Errors
            /// Fails like [`start`](Self::start), or if the population size differs from the saved
            /// one.
            pub fn resume(
                &self,
                state: $crate::State<Self>,
            ) -> Result<$crate::Run<Self>, $crate::EvoError> {
                $crate::Run::resume(self, state)
            }
        }

        impl $crate::Optimizer<$crate::Bounded<'_>> for $method {
            type Point = Vec<f64>;
            type Error = $crate::EvoError;

            fn minimize(
                &self,
                problem: &$crate::Bounded<'_>,
            ) -> Result<$crate::Minimum<Vec<f64>>, Self::Error> {
                self.minimize_with(problem, &$crate::Silent)
            }

            fn minimize_with(
                &self,
                problem: &$crate::Bounded<'_>,
                monitor: &dyn $crate::Monitor,
            ) -> Result<$crate::Minimum<Vec<f64>>, Self::Error> {
                let objective = |point: &[f64]| $crate::Objective::value(problem, point);
                self.start(problem.space())?.minimize_with(objective, monitor)
            }
        }
    };
}

pub(crate) use optimizer;
