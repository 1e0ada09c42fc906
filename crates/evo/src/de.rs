//! Self-adaptive differential evolution (jDE: Brest and others 2006).
//!
//! Each generation makes one trial per member. A donor vector is computed from a few other members,
//! and binomial crossover mixes it with the member. The trial replaces the member unless it is
//! worse.
//!
//! [`De`] holds the settings, and [`DeState`] the population with each member's [`Controls`]. This
//! module chooses the members for each trial, and [`TrialBuilder`] does the arithmetic.

mod trial;

use std::hint::select_unpredictable;

use faultwise_core::{Generator, InvalidSetting, Stop};
use faultwise_math::vectorized;
use rand::Rng;
use serde::{Deserialize, Serialize};

use self::trial::{Controls, TrialBuilder, TrialSpec};
use crate::EvoError;
use crate::domain::Domain;
use crate::method::{Algorithm, MethodState};
use crate::ordering::{is_better, sort_key};
use crate::population::{Offspring, Population, check_size};
use crate::random::{random_index, three_distinct_indices};
use crate::settings::{Settings, optimizer};

/// The population is reinitialized after this many consecutive generations in which all members
/// have the same value.
const MAX_FLAT_GENERATIONS: u32 = 20;

/// Differential evolution in which each member has its own differential weight and crossover rate.
/// A member keeps newly drawn ones if they gave it a successful trial (jDE: Brest and others 2006).
///
/// A gene that would leave its range moves halfway to the bound. Log-scaled genes move in their
/// logarithm, integers are rounded at random, and categorical values are copied rather than
/// averaged. The population is reinitialized when all its values have been equal for 20
/// generations.
///
/// ```
/// use faultwise_evo::{Bounded, De, Optimizer, Space, Stop};
///
/// let problem = Bounded::new(Space::cube(5, -5.0, 5.0)?, |x| x.iter().map(|x| x.abs()).sum());
/// assert_eq!(De::new().target(1e-6).minimize(&problem)?.stop, Stop::Target);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct De {
    settings: Settings,
    population: usize,
    greed: f64,
}

impl Default for De {
    fn default() -> Self {
        Self::new()
    }
}

impl De {
    /// Creates the optimizer with 50 members and a [`greed`](Self::greed) of 0.4.
    pub fn new() -> Self {
        Self { settings: Settings::default(), population: 50, greed: 0.4 }
    }

    /// Creates jDE as published (DE/rand/1/bin), with 50 members.
    pub fn jde() -> Self {
        Self::new().greed(0.0)
    }

    /// Sets the number of members, which is also the number of trials per generation: from 4 to a
    /// million.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// Sets the fraction of trials whose donor is `x + F (p - x) + F (b - c)` (current-to-pbest/1)
    /// instead of `a + F (b - c)` (rand/1). Here `x` is the trial's member, `p` is one of the best
    /// fifth, `F` is the differential weight, and `a`, `b` and `c` are random members. A higher
    /// value converges faster, but is more easily trapped in a local minimum.
    #[must_use]
    pub fn greed(self, greed: f64) -> Self {
        Self { greed, ..self }
    }
}

optimizer!(De);

/// The state of differential evolution between generations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeState {
    /// It is empty until the first generation has been evaluated.
    members: Population,
    /// For each member, its own control parameters and those of its latest trial.
    controls: Vec<[Controls; 2]>,
    /// The number of consecutive generations in which all members had the same value.
    #[serde(rename = "level")]
    flat_generations: u32,
    /// A buffer for `best_fifth`.
    #[serde(skip)]
    ranking: Vec<(u64, usize)>,
}

impl MethodState for DeState {
    fn size(&self) -> usize {
        self.controls.len()
    }

    fn is_valid(&self, domain: &Domain, pending: Option<usize>) -> bool {
        let controls = self.controls.iter().flatten();
        self.members.is_valid(self.size(), domain, pending)
            && controls
                .flat_map(|controls| [controls.weight, controls.crossover])
                .all(|value| (0.0..=1.0).contains(&value))
            && self.flat_generations < MAX_FLAT_GENERATIONS
    }
}

impl Algorithm for De {
    type MethodState = DeState;
    const KIND: &'static str = "evo/de";

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn check(&self, domain: &Domain) -> Result<(), EvoError> {
        check_size(self.population, 4, domain.dimension())?;
        InvalidSetting::probability("greed", self.greed)?;
        Ok(self.settings.check_starts_fit(self.population)?)
    }

    fn size(&self, _: &Domain) -> usize {
        self.population
    }

    fn initial_state(&self, _: &Domain) -> DeState {
        let controls = vec![[Controls::INITIAL; 2]; self.population];
        DeState {
            members: Population::default(),
            controls,
            flat_generations: 0,
            ranking: Vec::new(),
        }
    }

    fn propose(
        &self,
        state: &mut DeState,
        domain: &Domain,
        finished_generations: u64,
        offspring: &mut Offspring,
        rng: &mut Generator,
    ) {
        let DeState { members, controls, ranking, .. } = state;
        let count = self.population;
        if members.len() == 0 {
            let starts = if finished_generations == 0 { &self.settings.starts[..] } else { &[] };
            offspring.initialize(count, starts, domain, rng);
            return;
        }
        let leaders = if self.greed > 0.0 { best_fifth(&members.values, ranking) } else { &[] };
        // This is the probability in fixed point, to be compared with 32 random bits.
        let greed = (self.greed * 2.0_f64.powi(32)) as u64;
        offspring.reset(count, domain.dimension());
        let mut builder = TrialBuilder::new(domain, members, offspring);
        // A local copy of the generator can stay in registers.
        let mut local_rng = rng.clone();
        vectorized!(simd => for (member, [member_controls, trial_controls]) in controls.iter_mut().enumerate() {
            *trial_controls = member_controls.adapted(local_rng.next_u64());
            let first = local_rng.next_u64();
            let second = local_rng.next_u64();
            let [a, b, c] = three_distinct_indices([first, first >> 32, second], count, member);
            let (base, pull) = if leaders.is_empty() {
                (a, a)
            } else {
                let bits = local_rng.next_u64();
                let (_, leader) = leaders[random_index(bits, leaders.len())];
                select_unpredictable(bits >> 32 < greed, (member, leader), (a, a))
            };
            let forced = random_index(second >> 32, domain.dimension());
            let spec = TrialSpec { member, base, pull, plus: b, minus: c, forced, controls: *trial_controls };
            builder.build(simd, &spec, &mut local_rng);
        });
        *rng = local_rng;
    }

    fn update(&self, state: &mut DeState, domain: &Domain, offspring: &Offspring) -> Option<Stop> {
        let members = &mut state.members;
        let trials = &offspring.members;
        if members.len() == 0 {
            *members = trials.clone();
            return None;
        }
        for (member, [member_controls, trial_controls]) in state.controls.iter_mut().enumerate() {
            if !is_better(members.values[member], trials.values[member]) {
                members.replace(member, trials, member, domain.dimension());
                *member_controls = *trial_controls;
            }
        }
        let first = sort_key(members.values[0]);
        let is_flat = members.values.iter().all(|&value| sort_key(value) == first);
        state.flat_generations = if is_flat { state.flat_generations + 1 } else { 0 };
        if state.flat_generations == MAX_FLAT_GENERATIONS {
            *state = self.initial_state(domain);
        }
        None
    }
}

/// Returns the sort key and index of the best fifth of the members, and of at least two.
fn best_fifth<'a>(values: &[f64], ranking: &'a mut Vec<(u64, usize)>) -> &'a [(u64, usize)] {
    ranking.clear();
    ranking.extend(values.iter().map(|&value| sort_key(value)).zip(0..));
    let (best, ..) = ranking.select_nth_unstable((values.len() / 5).max(2));
    // The order left by `select_nth_unstable` may change between Rust versions, and results must
    // not.
    best.sort_unstable_by_key(|&(_, member)| member);
    best
}
