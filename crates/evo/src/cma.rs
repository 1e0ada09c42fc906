//! CMA-ES: the settings, and the restarts.

mod axes;
mod choices;
mod descent;
mod gaussian;
mod integers;
mod kernels;
mod patience;
mod plan;
mod rows;

use faultwise_core::{Generator, InvalidSetting, Stop, any_float};
use serde::{Deserialize, Serialize};

use self::descent::Descent;
use crate::EvoError;
use crate::domain::Domain;
use crate::method::{Memory, Steps};
use crate::population::{Brood, check_size};
use crate::rank::rank;
use crate::settings::{Settings, optimizer};

/// The covariance factor of this many genes takes 200 MB.
const MAX_GENES: usize = 5000;
/// The largest standard deviation, as a share of the range. A wider one sees mostly mirror images.
const WIDEST: f64 = 0.2;

/// The covariance matrix adaptation evolution strategy, with active updates and restarts that
/// double the population. It learns the scales and correlations of the genes, and is the first
/// choice for up to a few hundred genes that are mostly continuous.
///
/// Samples are orthogonal to each other, and the covariance is kept as a factor that is updated by
/// multiplication, so that no step is cubic in the number of genes. Bounds are smooth mirrors.
/// An integer gene keeps enough spread to reach its neighbours, and categorical genes are drawn
/// from recent winners.
///
/// ```
/// use faultwise_evo::{Bounded, CmaEs, Optimizer, Space};
///
/// let valley = |x: &[f64]| 100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2);
/// let problem = Bounded::new(Space::cube(2, -5.0, 5.0)?, valley);
/// let best = CmaEs::new().start_at([-1.2, 1.0]).target(1e-12).minimize(&problem)?;
/// assert!((best.point[0] - 1.0).abs() < 1e-5 && best.evaluations < 1500);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct CmaEs {
    settings: Settings,
    population: Option<usize>,
    spread: f64,
    restarts: u32,
}

impl Default for CmaEs {
    fn default() -> Self {
        Self::new()
    }
}

impl CmaEs {
    /// The usual settings, which seldom need changing.
    pub fn new() -> Self {
        Self { settings: Settings::default(), population: None, spread: WIDEST, restarts: 9 }
    }

    /// The samples in each generation before any restart: from 4 to a million. The default is
    /// `4 + 3 ln(genes)`. Raise it to the number of cores, if a slow objective is to use them all.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population: Some(population), ..self }
    }

    /// The first standard deviation, as a share of each gene's range: above 0, and at most the
    /// default, 0.2. A good starting point deserves less. Restarts always have the default.
    #[must_use]
    pub fn spread(self, spread: f64) -> Self {
        Self { spread, ..self }
    }

    /// How often the search may start anew, from a random point, before it stops as converged or
    /// stalled. The default is 9.
    #[must_use]
    pub fn restarts(self, restarts: u32) -> Self {
        Self { restarts, ..self }
    }
}

optimizer!(CmaEs);

/// A series of descents.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Series {
    first_size: usize,
    restarts: u32,
    /// The best starting point, until the first descent sets out from it.
    origin: Option<Vec<f64>>,
    /// The best value of the descents that have ended.
    #[serde(with = "any_float")]
    to_beat: f64,
    descent: Option<Descent>,
}

impl Series {
    /// The population doubles with each restart, while the limits allow.
    fn population(&self, domain: &Domain) -> usize {
        let doubled = (0..=self.restarts.min(9)).map(|times| self.first_size << times);
        let allowed = |&size: &usize| check_size(size, 0, domain.dimension()).is_ok();
        doubled.take_while(allowed).last().unwrap_or(self.first_size)
    }
}

impl Memory for Series {
    fn size(&self) -> usize {
        self.first_size
    }

    fn is_sound(&self, domain: &Domain, pending: Option<usize>) -> bool {
        let fits = |descent: &Descent| descent.is_sound(domain, self.population(domain), pending);
        check_size(self.first_size, 4, domain.dimension()).is_ok()
            && self.origin.as_ref().is_none_or(|origin| domain.holds(origin, 1))
            && self.descent.as_ref().is_none_or(fits)
    }
}

impl Steps for CmaEs {
    type Memory = Series;
    const KIND: &'static str = "evo/cma-es";

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn check(&self, domain: &Domain) -> Result<(), EvoError> {
        let genes = domain.dimension();
        if genes > MAX_GENES {
            return Err(EvoError::TooManyGenes { genes, most: MAX_GENES });
        }
        check_size(self.size(domain), 4, genes)?;
        let in_range = self.spread > 0.0 && self.spread <= WIDEST;
        Ok(InvalidSetting::require("spread", self.spread, in_range, "above 0 and at most 0.2")?)
    }

    fn size(&self, domain: &Domain) -> usize {
        self.population.unwrap_or(plan::usual_population(domain.dimension()))
    }

    fn begin(&self, domain: &Domain) -> Series {
        let first_size = self.size(domain);
        Series { first_size, restarts: 0, origin: None, to_beat: f64::INFINITY, descent: None }
    }

    fn propose(
        &self,
        series: &mut Series,
        domain: &Domain,
        finished: u64,
        brood: &mut Brood,
        rng: &mut Generator,
    ) {
        let starts = &self.settings.starts;
        if finished == 0 && !starts.is_empty() && series.descent.is_none() {
            return brood.found(starts.len(), starts, domain, rng);
        }
        if series.descent.is_none() {
            let spread = if series.restarts == 0 { self.spread } else { WIDEST };
            let (size, origin) = (series.population(domain), series.origin.take());
            series.descent = Some(Descent::new(domain, size, origin.as_deref(), spread, rng));
        }
        if let Some(descent) = &mut series.descent {
            descent.sample(domain, brood, rng);
        }
    }

    fn absorb(&self, series: &mut Series, domain: &Domain, brood: &Brood) -> Option<Stop> {
        let members = &brood.members;
        let Some(descent) = &mut series.descent else {
            let best = (0..members.len()).min_by_key(|&member| rank(members.values[member]));
            series.origin = best.map(|best| members.point(best, domain.dimension()).to_vec());
            return None;
        };
        let stop = descent.learn(domain, members, series.to_beat)?;
        series.to_beat = series.to_beat.min(descent.best());
        series.descent = None;
        let is_last = series.restarts >= self.restarts;
        series.restarts = series.restarts.saturating_add(1);
        is_last.then_some(stop)
    }
}
