//! Search over the orders of the variables.

mod chain;
mod mixture;
mod pool;
mod tree;
mod vote;

use std::sync::atomic::{AtomicUsize, Ordering};

use faultwise_core::{BoxError, InvalidSetting, Monitor, Scorer, Seed};
use rayon::prelude::*;

use self::chain::Chain;
use self::pool::Pools;
use self::tree::Trees;

use super::StructureLearner;
use super::families::{Families, Problem, Rating};
use crate::error::go_on;
use crate::{BayesError, Constraints, Dag, Data, Family};

/// A variable is moved no further once that has cost this, times the root of the number of rows.
/// Places beyond are hardly ever better, and their large families take the longest to score.
const DEEPEST_VALLEY: f64 = 4.0;
const VALLEY_AROUND_DRAFT: f64 = 0.25;
/// More rows show weaker arcs, but a walk from a random order meets ever larger families in them.
const DRAFT_ROWS: usize = 20_000;

/// The default learner, and the most accurate.
///
/// - It searches over orders of the variables, each taking its best parents from those before it, as
///   BOSS does (Andrews et al. 2023). Random walks move one variable at a time to any place,
///   and shuffle small neighbourhoods to leave local summits.
/// - Its score averages each family's marginal likelihood over eight Dirichlet priors, from nearly
///   deterministic to nearly independent, and each arc costs `ln(variables)`.
/// - Halfway, walks that lag join the best. The graphs after that vote: the result is the graph with
///   the least structural Hamming distance to them, not the one with the highest score.
/// - Of more than 30,000 rows, 20,000 make a draft. Shorter walks then start from it, on all rows.
#[derive(Clone, Debug)]
pub struct OrderSearch {
    rating: Option<Rating>,
    arc_cost: Option<f64>,
    chains: usize,
    rounds: usize,
    seed: Seed,
}

impl Default for OrderSearch {
    fn default() -> Self {
        Self { rating: None, arc_cost: None, chains: 2, rounds: 10, seed: Seed::default() }
    }
}

impl OrderSearch {
    /// Two walks of ten rounds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Another score of a family: a [`Score`](crate::Score), or a scorer of your own. It is read as a
    /// log-probability.
    #[must_use]
    pub fn score<S, E>(self, scorer: S) -> Self
    where
        S: for<'a> Scorer<Family<'a>, Error = E> + Send + Sync + 'static,
        E: Into<BoxError>,
    {
        Self { rating: Some(Rating::new(scorer)), ..self }
    }

    /// What an arc must add to the score: the logarithm of the prior odds against it.
    #[must_use]
    pub fn arc_cost(self, cost: f64) -> Self {
        Self { arc_cost: Some(cost), ..self }
    }

    /// The number of walks, which run in parallel.
    #[must_use]
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// The length of a walk. A round moves every variable, and shuffles a neighbourhood for every
    /// second one.
    #[must_use]
    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    /// The seed of the walks.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }
}

impl StructureLearner for OrderSearch {
    fn structure(
        &self,
        data: &Data,
        constraints: &Constraints,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError> {
        InvalidSetting::at_least("chains", self.chains, 1)?;
        InvalidSetting::at_least("rounds", self.rounds, 1)?;
        let problem = Problem::new(data, constraints)?;
        let arc_cost = self.arc_cost.unwrap_or((problem.size() as f64).ln());
        InvalidSetting::non_negative("arc_cost", arc_cost)?;
        let rating = self.rating.clone().unwrap_or_else(|| mixture::rating(&problem.index));
        let pools = Pools { problem: &problem, rating: &rating, arc_cost, monitor };
        let (draft, pools, valley, rounds) = if data.rows() > DRAFT_ROWS * 3 / 2 {
            let draft = self.structure(&data.thinned(DRAFT_ROWS), constraints, monitor)?.parents;
            let pools = pools.around(&draft)?;
            (draft, pools, VALLEY_AROUND_DRAFT, self.rounds.div_ceil(5))
        } else {
            (problem.rules.required.clone(), pools.among_all()?, DEEPEST_VALLEY, self.rounds)
        };
        let valley = valley * (data.rows() as f64).sqrt();
        let trees = Trees::new(&problem, pools, arc_cost);

        let (done, total) = (AtomicUsize::new(0), self.chains.checked_mul(rounds));
        // Walks on, and gives the graph after each round.
        let walk = |chain: &mut Chain<'_>, rounds: usize| -> Result<Vec<_>, BayesError> {
            let families = &mut Families::new(&problem, &rating);
            let round = |_| {
                go_on(monitor, "rounds", done.fetch_add(1, Ordering::Relaxed), total)?;
                (0..problem.size().div_ceil(2)).try_for_each(|_| chain.kick(families))?;
                chain.sweep(families)?;
                Ok(chain.parents())
            };
            (0..rounds).map(round).collect()
        };
        let explore = |number: usize| {
            let seed = self.seed.derive(number as u64);
            let mut chain =
                Chain::new(&trees, &draft, valley, &mut Families::new(&problem, &rating), seed)?;
            walk(&mut chain, rounds / 2).map(|_| chain)
        };
        let mut chains: Vec<Chain<'_>> =
            (0..self.chains).into_par_iter().map(explore).collect::<Result<_, _>>()?;
        let best = chains
            .iter()
            .max_by(|a, b| a.score().total_cmp(&b.score()))
            .expect("there is a chain")
            .clone();
        let sample = |chain: &mut Chain<'_>| walk(chain, rounds.div_ceil(2));
        chains.iter_mut().for_each(|chain| chain.follow(&best));
        let samples: Vec<_> = chains.par_iter_mut().map(sample).collect::<Result<_, _>>()?;
        problem.dag(vote::consensus(&problem, &samples.concat()))
    }
}
