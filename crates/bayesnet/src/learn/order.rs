//! Structure search over orderings of the variables.
//!
//! An ordering determines a graph: each variable takes its best parents from the variables before
//! it. `Pools` first narrows each variable's candidate parents, and `Trees` caches its best parents
//! for any set of predecessors. Each `Chain` is a random walk over orderings. `vote` combines the
//! graphs that the chains visit, and `mixture` is the default score.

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
use super::problem::{FamilyEvaluator, FamilyScorer, Problem};
use crate::error::report_progress;
use crate::{BayesError, Constraints, Dag, Data, Family};

/// When a chain tries new positions for a variable, it stops going further in one direction once
/// the score has dropped by this constant times the square root of the number of rows. Positions
/// beyond that are hardly ever better, and their large families are the slowest to score.
const MAX_SCORE_DROP: f64 = 4.0;
/// Replaces [`MAX_SCORE_DROP`] when the chains start from a draft: a graph that was learned from
/// [`DRAFT_ROWS`] of the rows.
const MAX_SCORE_DROP_AFTER_DRAFT: f64 = 0.25;
/// Large data sets are first searched on this many rows. More rows reveal weaker arcs. But in a
/// random starting ordering they also give the variables very many parents, which are slow to
/// score.
const DRAFT_ROWS: usize = 20_000;

/// Order-based structure search. It is the default learner, and the most accurate in our benchmark.
///
/// - It searches over orderings of the variables, in which each variable takes its best parents
///   from those before it, as BOSS does (Andrews et al. 2023). Each chain is a random walk that
///   moves one variable at a time, and shuffles small neighbourhoods to escape local optima.
/// - The default score averages each family's marginal likelihood over eight Dirichlet priors, from
///   nearly deterministic to nearly independent. Each arc lowers the score by the logarithm of the
///   number of variables.
/// - Halfway through, chains that lag behind jump to the best one. The result is the graph with the
///   lowest total structural Hamming distance to the graphs visited after that, not the one with
///   the highest score.
/// - With more than 30,000 rows, a draft graph is learned from 20,000 of them. Shorter chains then
///   start from the draft, and use all rows.
#[derive(Clone, Debug)]
pub struct OrderSearch {
    scorer: Option<FamilyScorer>,
    arc_cost: Option<f64>,
    chains: usize,
    rounds: usize,
    seed: Seed,
}

impl Default for OrderSearch {
    fn default() -> Self {
        Self { scorer: None, arc_cost: None, chains: 2, rounds: 10, seed: Seed::default() }
    }
}

impl OrderSearch {
    /// Creates a search with two chains of ten rounds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the score of a family with a [`Score`](crate::Score) or your own scorer. The score
    /// is treated as a log-probability.
    #[must_use]
    pub fn score<S, E>(self, scorer: S) -> Self
    where
        S: for<'a> Scorer<Family<'a>, Error = E> + Send + Sync + 'static,
        E: Into<BoxError>,
    {
        Self { scorer: Some(FamilyScorer::new(scorer)), ..self }
    }

    /// Sets the penalty for each arc, which is the logarithm of the prior odds against it.
    #[must_use]
    pub fn arc_cost(self, cost: f64) -> Self {
        Self { arc_cost: Some(cost), ..self }
    }

    /// Sets the number of chains, which run in parallel.
    #[must_use]
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// Sets the length of each chain. A round moves every variable once, and shuffles half as many
    /// neighbourhoods as there are variables.
    #[must_use]
    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    /// Sets the seed for the chains.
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
        let arc_cost = self.arc_cost.unwrap_or((problem.variable_count() as f64).ln());
        InvalidSetting::non_negative("arc_cost", arc_cost)?;
        let scorer = self.scorer.clone().unwrap_or_else(|| mixture::scorer(&problem.index));
        let pools = Pools { problem: &problem, scorer: &scorer, arc_cost, monitor };
        let (draft, pools, max_drop, rounds) = if data.rows() > DRAFT_ROWS * 3 / 2 {
            let draft = self.structure(&data.subsample(DRAFT_ROWS), constraints, monitor)?.parents;
            let pools = pools.build_from_draft(&draft)?;
            (draft, pools, MAX_SCORE_DROP_AFTER_DRAFT, self.rounds.div_ceil(5))
        } else {
            (
                problem.rules.required.clone(),
                pools.build_from_all_candidates()?,
                MAX_SCORE_DROP,
                self.rounds,
            )
        };
        let max_drop = max_drop * (data.rows() as f64).sqrt();
        let trees = Trees::new(&problem, pools, arc_cost);

        let done = AtomicUsize::new(0);
        let total = self.chains.checked_mul(rounds);
        // This continues a chain, and returns its graph after each round.
        let run_rounds = |chain: &mut Chain<'_>, rounds: usize| -> Result<Vec<_>, BayesError> {
            let evaluator = &mut FamilyEvaluator::new(&problem, &scorer);
            let round = |_| {
                report_progress(monitor, "rounds", done.fetch_add(1, Ordering::Relaxed), total)?;
                for _ in 0..problem.variable_count().div_ceil(2) {
                    chain.perturb(evaluator)?;
                }
                chain.sweep(evaluator)?;
                Ok(chain.parents())
            };
            (0..rounds).map(round).collect()
        };
        let explore = |index: usize| {
            let seed = self.seed.derive(index as u64);
            let mut chain = Chain::new(
                &trees,
                &draft,
                max_drop,
                &mut FamilyEvaluator::new(&problem, &scorer),
                seed,
            )?;
            run_rounds(&mut chain, rounds / 2).map(|_| chain)
        };
        let mut chains: Vec<Chain<'_>> =
            (0..self.chains).into_par_iter().map(explore).collect::<Result<_, _>>()?;
        let best = chains
            .iter()
            .max_by(|a, b| a.score().total_cmp(&b.score()))
            .expect("there is a chain")
            .clone();
        let sample = |chain: &mut Chain<'_>| run_rounds(chain, rounds.div_ceil(2));
        for chain in &mut chains {
            chain.catch_up_with(&best);
        }
        let samples: Vec<_> = chains.par_iter_mut().map(sample).collect::<Result<_, _>>()?;
        problem.dag(vote::consensus(&problem, &samples.concat()))
    }
}
