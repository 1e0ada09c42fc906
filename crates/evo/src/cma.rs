//! CMA-ES with restarts that double the population (IPOP-CMA-ES: Auger and Hansen 2005).
//!
//! Each generation samples points from a multivariate normal distribution, and moves its mean, step
//! size and covariance towards the better samples.
//!
//! A *gene* is one coordinate of the search space. [`CmaEs`] holds the settings, and [`CmaState`]
//! counts the restarts. Between two restarts, a [`SingleRun`] does the work. It samples real and
//! integer genes from a `Gaussian`, and an `Axis` maps each sampled coordinate into its gene's
//! bounds. Categorical genes come from a `CategoricalPool`. A `StagnationCheck` decides when to
//! restart.

mod axes;
mod categorical;
mod gaussian;
mod integers;
mod kernels;
mod matrix_serde;
mod parameters;
mod single_run;
mod stagnation;

use faultwise_core::{Generator, InvalidSetting, Stop, any_float};
use serde::{Deserialize, Serialize};

use self::parameters::{MAX_SPREAD, default_population};
use self::single_run::SingleRun;
use crate::EvoError;
use crate::domain::Domain;
use crate::method::{Algorithm, MethodState};
use crate::ordering::sort_key;
use crate::population::{Offspring, check_size};
use crate::settings::{Settings, optimizer};

/// At this many genes, the square root of the covariance matrix takes 200 MB.
const MAX_GENES: usize = 5000;
const MIN_POPULATION: usize = 4;
/// Later restarts leave the size of the population as it is.
const MAX_DOUBLINGS: u32 = 9;

/// The covariance matrix adaptation evolution strategy, with active updates and restarts that
/// double the population. It learns the scales and correlations of the genes, and is the first
/// choice for up to a few hundred genes that are mostly continuous.
///
/// Samples are orthogonalized, and a square root of the covariance matrix is stored and updated
/// directly, so no step takes cubic time in the number of genes. Samples outside the bounds are
/// reflected back inside. An integer gene whose deviation has become too small gets random steps of
/// 1, and categorical genes are copied from recent good samples.
///
/// ```
/// use faultwise_evo::{Bounded, CmaEs, Optimizer, Space};
///
/// let rosenbrock = |x: &[f64]| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2);
/// let problem = Bounded::new(Space::cube(2, -5.0, 5.0)?, rosenbrock);
/// let best = CmaEs::new().start_at([-1.2, 1.0]).target(1e-12).minimize(&problem)?;
/// assert!((best.point[0] - 1.0).abs() < 1e-5 && best.evaluations < 1500);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct CmaEs {
    settings: Settings,
    population: Option<usize>,
    /// The initial step size, as a fraction of each gene's range.
    spread: f64,
    max_restarts: u32,
}

impl Default for CmaEs {
    fn default() -> Self {
        Self::new()
    }
}

impl CmaEs {
    /// Creates the optimizer with its default settings, which seldom need changing.
    pub fn new() -> Self {
        Self {
            settings: Settings::default(),
            population: None,
            spread: MAX_SPREAD,
            max_restarts: 9,
        }
    }

    /// Sets the number of samples per generation before the first restart, from 4 to a million. The
    /// default is `4 + 3 ln(genes)`. Raise it to the number of cores if a slow objective should use
    /// them all.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population: Some(population), ..self }
    }

    /// Sets the initial standard deviation, as a fraction of each gene's range. It must be above 0
    /// and at most the default, 0.2. Use less with a good starting point. Restarts always use the
    /// default.
    #[must_use]
    pub fn spread(self, spread: f64) -> Self {
        Self { spread, ..self }
    }

    /// Sets how many times the search may restart from a random point before it stops as converged
    /// or stalled. The default is 9.
    #[must_use]
    pub fn restarts(self, restarts: u32) -> Self {
        Self { max_restarts: restarts, ..self }
    }
}

optimizer!(CmaEs);

/// The state of CMA-ES across restarts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CmaState {
    #[serde(rename = "first_size")]
    initial_population: usize,
    restarts: u32,
    /// The best of the user's starting points, kept until the first run starts from it.
    origin: Option<Vec<f64>>,
    /// The best value of the runs that have ended.
    #[serde(rename = "to_beat", with = "any_float")]
    previous_best: f64,
    /// `None` before the first run and between runs.
    #[serde(rename = "descent")]
    current_run: Option<SingleRun>,
}

impl CmaState {
    /// Returns the current population size, which doubles with each restart up to the size limits.
    fn population(&self, domain: &Domain) -> usize {
        let mut size = self.initial_population;
        for _ in 0..self.restarts.min(MAX_DOUBLINGS) {
            if check_size(2 * size, MIN_POPULATION, domain.dimension()).is_err() {
                break;
            }
            size *= 2;
        }
        size
    }
}

impl MethodState for CmaState {
    fn size(&self) -> usize {
        self.initial_population
    }

    fn is_valid(&self, domain: &Domain, pending: Option<usize>) -> bool {
        let is_valid_run = |current_run: &SingleRun| {
            current_run.is_valid(domain, self.population(domain), pending)
        };
        check_size(self.initial_population, MIN_POPULATION, domain.dimension()).is_ok()
            && self.origin.as_ref().is_none_or(|origin| domain.contains_points(origin, 1))
            && self.current_run.as_ref().is_none_or(is_valid_run)
    }
}

impl Algorithm for CmaEs {
    type MethodState = CmaState;
    const KIND: &'static str = "evo/cma-es";

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn check(&self, domain: &Domain) -> Result<(), EvoError> {
        let genes = domain.dimension();
        if genes > MAX_GENES {
            return Err(EvoError::TooManyGenes { genes, max: MAX_GENES });
        }
        check_size(self.size(domain), MIN_POPULATION, genes)?;
        let in_range = self.spread > 0.0 && self.spread <= MAX_SPREAD;
        Ok(InvalidSetting::require("spread", self.spread, in_range, "above 0 and at most 0.2")?)
    }

    fn size(&self, domain: &Domain) -> usize {
        self.population.unwrap_or(default_population(domain.dimension()))
    }

    fn initial_state(&self, domain: &Domain) -> CmaState {
        let initial_population = self.size(domain);
        CmaState {
            initial_population,
            restarts: 0,
            origin: None,
            previous_best: f64::INFINITY,
            current_run: None,
        }
    }

    fn propose(
        &self,
        state: &mut CmaState,
        domain: &Domain,
        finished_generations: u64,
        offspring: &mut Offspring,
        rng: &mut Generator,
    ) {
        let starts = &self.settings.starts;
        if finished_generations == 0 && !starts.is_empty() && state.current_run.is_none() {
            // The first generation only evaluates the starting points, to find the best of them.
            offspring.initialize(starts.len(), starts, domain, rng);
            return;
        }
        if state.current_run.is_none() {
            let spread = if state.restarts == 0 { self.spread } else { MAX_SPREAD };
            let size = state.population(domain);
            let origin = state.origin.take();
            state.current_run = Some(SingleRun::new(domain, size, origin.as_deref(), spread, rng));
        }
        if let Some(current_run) = &mut state.current_run {
            current_run.sample(domain, offspring, rng);
        }
    }

    fn update(&self, state: &mut CmaState, domain: &Domain, offspring: &Offspring) -> Option<Stop> {
        let members = &offspring.members;
        let Some(current_run) = &mut state.current_run else {
            // This generation held the starting points.
            let best = (0..members.len()).min_by_key(|&member| sort_key(members.values[member]));
            state.origin = best.map(|best| members.point(best, domain.dimension()).to_vec());
            return None;
        };
        // Learning gives no reason to stop while the run goes on.
        let stop = current_run.learn(domain, members, state.previous_best)?;
        state.previous_best = state.previous_best.min(current_run.best());
        state.current_run = None;
        let is_last = state.restarts >= self.max_restarts;
        state.restarts = state.restarts.saturating_add(1);
        if is_last { Some(stop) } else { None }
    }
}
