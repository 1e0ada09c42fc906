//! Self-adapting differential evolution.

mod trial;

use std::hint::select_unpredictable;

use faultwise_core::{Generator, InvalidSetting, Stop};
use faultwise_math::vectorized;
use rand::Rng;
use serde::{Deserialize, Serialize};

use self::trial::{Recipe, Workshop};
use crate::EvoError;
use crate::domain::Domain;
use crate::method::{Memory, Steps};
use crate::population::{Brood, Population, check_size};
use crate::random::{below, three_others};
use crate::rank::{beats, rank};
use crate::settings::{Settings, optimizer};

/// A population starts anew after this many generations in a row with one value for all members.
const MAX_LEVEL_GENERATIONS: u32 = 20;

/// Differential evolution in which each member carries its own weight and crossover rate, and
/// keeps new ones if they gave it a better trial (jDE: Brest and others 2006).
///
/// A gene that would leave its range goes halfway to the bound. Log-scaled genes move in their
/// logarithm, integers are rounded at random, and choices are copied, never averaged. A population
/// whose values have all been equal for 20 generations starts anew.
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
    /// 50 members and a [`greed`](Self::greed) of 0.4.
    pub fn new() -> Self {
        Self { settings: Settings::default(), population: 50, greed: 0.4 }
    }

    /// jDE as published, rand/1/bin, with 50 members.
    pub fn jde() -> Self {
        Self::new().greed(0.0)
    }

    /// The number of members, and of trials in each generation: from 4 to a million.
    #[must_use]
    pub fn population(self, population: usize) -> Self {
        Self { population, ..self }
    }

    /// The share of trials that take genes from `x + F (p - x) + F (b - c)`, and not from
    /// `a + F (b - c)`. Here `x` is the trial's member, `p` one of the best fifth, `F` the weight,
    /// and the others are random members. More is quicker, and more easily trapped.
    #[must_use]
    pub fn greed(self, greed: f64) -> Self {
        Self { greed, ..self }
    }
}

optimizer!(De);

/// The population of differential evolution.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Swarm {
    /// Empty until a first generation is evaluated.
    members: Population,
    /// Each member's controls, and those of its latest trial.
    controls: Vec<[Controls; 2]>,
    /// Generations in a row in which all members had the same value.
    level: u32,
    #[serde(skip)]
    ranking: Vec<(u64, usize)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Controls {
    weight: f64,
    crossover: f64,
}

impl Controls {
    const FIRST: Self = Self { weight: 0.5, crossover: 0.9 };

    /// Draws each control anew with a chance of a tenth.
    #[inline(always)]
    fn varied(self, bits: u64) -> Self {
        let unit = |part: u32| f64::from((bits >> (16 * part)) as u16) / 65536.0;
        let either = |part, new: f64, old: f64| {
            f64::from_bits(select_unpredictable(unit(part) < 0.1, new.to_bits(), old.to_bits()))
        };
        Self {
            weight: either(0, 0.1 + 0.9 * unit(1), self.weight),
            crossover: either(2, unit(3), self.crossover),
        }
    }
}

impl Memory for Swarm {
    fn size(&self) -> usize {
        self.controls.len()
    }

    fn is_sound(&self, domain: &Domain, pending: Option<usize>) -> bool {
        let controls = self.controls.iter().flatten();
        self.members.is_sound(self.size(), domain, pending)
            && controls.flat_map(|c| [c.weight, c.crossover]).all(|x| (0.0..=1.0).contains(&x))
            && self.level < MAX_LEVEL_GENERATIONS
    }
}

impl Steps for De {
    type Memory = Swarm;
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

    fn begin(&self, _: &Domain) -> Swarm {
        let controls = vec![[Controls::FIRST; 2]; self.population];
        Swarm { members: Population::default(), controls, level: 0, ranking: Vec::new() }
    }

    fn propose(
        &self,
        swarm: &mut Swarm,
        domain: &Domain,
        finished: u64,
        brood: &mut Brood,
        rng: &mut Generator,
    ) {
        let Swarm { members, controls, ranking, .. } = swarm;
        let count = self.population;
        if members.len() == 0 {
            let starts = if finished == 0 { &self.settings.starts[..] } else { &[] };
            return brood.found(count, starts, domain, rng);
        }
        let leaders = if self.greed > 0.0 { best_fifth(&members.values, ranking) } else { &[] };
        let greed = (self.greed * 2.0_f64.powi(32)) as u64;
        brood.open(count, domain.dimension());
        let mut workshop = Workshop::new(domain, members, brood);
        // A local generator can live in registers.
        let mut local = rng.clone();
        vectorized!(simd => for (member, [own, tried]) in controls.iter_mut().enumerate() {
            *tried = own.varied(local.next_u64());
            let (first, second) = (local.next_u64(), local.next_u64());
            let [a, b, c] = three_others([first, first >> 32, second], count, member);
            let (base, pull) = if leaders.is_empty() {
                (a, a)
            } else {
                let bits = local.next_u64();
                let (_, leader) = leaders[below(bits, leaders.len())];
                select_unpredictable(bits >> 32 < greed, (member, leader), (a, a))
            };
            let forced = below(second >> 32, domain.dimension());
            let recipe = Recipe { member, base, pull, plus: b, minus: c, forced, controls: *tried };
            workshop.make(simd, &recipe, &mut local);
        });
        *rng = local;
    }

    fn absorb(&self, swarm: &mut Swarm, domain: &Domain, brood: &Brood) -> Option<Stop> {
        let (members, trials) = (&mut swarm.members, &brood.members);
        if members.len() == 0 {
            *members = trials.clone();
            return None;
        }
        for (member, [own, tried]) in swarm.controls.iter_mut().enumerate() {
            if !beats(members.values[member], trials.values[member]) {
                members.replace(member, trials, member, domain.dimension());
                *own = *tried;
            }
        }
        let first = rank(members.values[0]);
        let is_level = members.values.iter().all(|&value| rank(value) == first);
        swarm.level = if is_level { swarm.level + 1 } else { 0 };
        if swarm.level == MAX_LEVEL_GENERATIONS {
            *swarm = self.begin(domain);
        }
        None
    }
}

/// The best fifth of the members, and at least two, with their ranks.
fn best_fifth<'a>(values: &[f64], ranking: &'a mut Vec<(u64, usize)>) -> &'a [(u64, usize)] {
    ranking.clear();
    ranking.extend(values.iter().map(|&value| rank(value)).zip(0..));
    let (best, ..) = ranking.select_nth_unstable((values.len() / 5).max(2));
    // The order that selecting leaves may change with the standard library.
    best.sort_unstable_by_key(|&(_, member)| member);
    best
}
