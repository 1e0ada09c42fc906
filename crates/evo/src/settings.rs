//! The settings that all methods share, and the methods that set them.

use std::time::Duration;

use faultwise_core::{InvalidSetting, Seed};

use crate::EvoError;
use crate::domain::Domain;

const DEFAULT_EVALUATIONS_PER_GENE: u64 = 2000;

/// Budgets, randomness, threads and starting points.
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
            let (found, genes) = (point.len(), domain.dimension());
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

    /// The evaluations allowed. A run without any budget gets one, so that it ends.
    pub(crate) fn most_evaluations(&self, domain: &Domain) -> Option<u64> {
        let unlimited = self.generations.is_none() && self.time.is_none();
        let default = DEFAULT_EVALUATIONS_PER_GENE * domain.dimension() as u64;
        self.evaluations.or(unlimited.then_some(default))
    }
}

/// Gives a method, which has a field `settings`, its shared setters and its entry points.
macro_rules! optimizer {
    ($method:ty) => {
        /// Budgets, seeds and runs: the same for every optimizer of this crate.
        impl $method {
            /// The source of all randomness. The default is 0.
            #[must_use]
            pub fn seed(mut self, seed: impl Into<$crate::Seed>) -> Self {
                self.settings.seed = seed.into();
                self
            }

            /// Never evaluate more points than this. If no evaluations, generations or time are
            /// set, the limit is 2,000 for each gene.
            #[must_use]
            pub fn evaluations(mut self, most: u64) -> Self {
                self.settings.evaluations = Some(most);
                self
            }

            /// Stop after this many generations, the first, random one included.
            #[must_use]
            pub fn generations(mut self, most: u64) -> Self {
                self.settings.generations = Some(most);
                self
            }

            /// Stop this long after the run was started or resumed. Evaluations under way are
            /// finished, and a run makes at least one.
            #[must_use]
            pub fn time(mut self, most: std::time::Duration) -> Self {
                self.settings.time = Some(most);
                self
            }

            /// Stop with the generation that finds this value or a lower one.
            #[must_use]
            pub fn target(mut self, value: f64) -> Self {
                self.settings.target = Some(value);
                self
            }

            /// Whether the objective may run on several of rayon's threads at once, where it is
            /// slow enough to gain from that. The default is true. The result is the same.
            #[must_use]
            pub fn parallel(mut self, allowed: bool) -> Self {
                self.settings.serial = !allowed;
                self
            }

            /// Adds a point to evaluate first and to search from. It must lie in the space.
            ///
            /// The GA and DE put such points into their first population. CMA-ES spends its first
            /// generation on them, and sets out from the best.
            #[must_use]
            pub fn start_at(mut self, point: impl Into<Vec<f64>>) -> Self {
                self.settings.starts.push(point.into());
                self
            }

            /// Begins a run that can be stepped with ask and tell, saved and resumed.
            ///
            /// # Errors
            /// A setting is out of range, or does not suit `space`.
            pub fn start(
                &self,
                space: &$crate::Space,
            ) -> Result<$crate::Run<Self>, $crate::EvoError> {
                $crate::Run::start(self, space)
            }

            /// Goes on from a saved state. With the settings that began it, the run is the same as
            /// an unbroken one. Budgets may differ, and count the evaluations and generations made
            /// before.
            ///
            /// # Errors
            /// As for [`start`](Self::start), or the population is not that of the saved run.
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
