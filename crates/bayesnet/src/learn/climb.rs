//! The settings of hill climbing and of max-min hill climbing (MMHC). The search itself is in
//! `climber`.

use faultwise_core::{BoxError, Monitor, Scorer, Seed};

use super::StructureLearner;
use super::climber::Climber;
use super::problem::{FamilyScorer, Problem};
use crate::{BayesError, Constraints, Dag, Data, Family, Mmpc, Score};

/// Greedy hill climbing: repeatedly adds, deletes or reverses the arc that raises the score most,
/// until none does. Ties are broken by the variables' names.
#[derive(Clone, Debug)]
pub struct HillClimb {
    scorer: FamilyScorer,
    tabu: usize,
    restarts: usize,
    start: Option<Dag>,
    seed: Seed,
}

impl Default for HillClimb {
    fn default() -> Self {
        let scorer = FamilyScorer::new(Score::default());
        Self { scorer, tabu: 0, restarts: 0, start: None, seed: Seed::default() }
    }
}

impl HillClimb {
    /// Creates a single climb from the empty graph, scored by BDeu with an equivalent sample size
    /// of 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Creates a tabu search that ends after 100 steps without a better graph, with 20 restarts.
    pub fn tabu_search() -> Self {
        Self::new().tabu(100).restarts(20)
    }

    /// Creates the search that [`Mmhc`] uses by default.
    pub fn as_in_mmhc() -> Self {
        Self::new().tabu(15)
    }

    /// Sets how a family (a variable with its parents) is scored: a [`Score`], or your own scorer.
    #[must_use]
    pub fn score<S, E>(self, scorer: S) -> Self
    where
        S: for<'a> Scorer<Family<'a>, Error = E> + Send + Sync + 'static,
        E: Into<BoxError>,
    {
        Self { scorer: FamilyScorer::new(scorer), ..self }
    }

    /// Enables tabu search: at a local optimum, take up to `steps` non-improving moves, and never
    /// return to a graph already visited.
    #[must_use]
    pub fn tabu(self, steps: usize) -> Self {
        Self { tabu: steps, ..self }
    }

    /// Sets the number of restarts. Each changes some arcs of the best graph at random, and climbs
    /// again.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Starts from the arcs of `dag` that the constraints allow.
    #[must_use]
    pub fn start(self, dag: Dag) -> Self {
        Self { start: Some(dag), ..self }
    }

    /// Sets the seed for the restarts.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    fn climb_with_candidates(
        &self,
        problem: &Problem<'_>,
        candidates: Vec<Vec<usize>>,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError> {
        let mut climber = Climber::new(problem, &self.scorer, candidates, monitor)?;
        for (from, to) in self.start.iter().flat_map(Dag::arcs) {
            climber.try_to_add(problem.data.names.find(from)?, problem.data.names.find(to)?)?;
        }
        climber.climb(self.tabu)?;
        let mut rng = self.seed.rng();
        for _ in 0..self.restarts {
            climber.restart(self.tabu, &mut rng)?;
        }
        problem.dag(climber.parents)
    }
}

impl StructureLearner for HillClimb {
    fn structure(
        &self,
        data: &Data,
        constraints: &Constraints,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError> {
        let problem = Problem::new(data, constraints)?;
        self.climb_with_candidates(&problem, problem.rules.candidates(), monitor)
    }
}

/// Max-min hill climbing (Tsamardinos, Brown and Aliferis 2006): a [`HillClimb`] that adds arcs
/// only between the neighbours that [`Mmpc`] finds.
#[derive(Clone, Debug)]
pub struct Mmhc {
    mmpc: Mmpc,
    climb: HillClimb,
}

impl Default for Mmhc {
    fn default() -> Self {
        Self { mmpc: Mmpc::new(), climb: HillClimb::as_in_mmhc() }
    }
}

impl Mmhc {
    /// Creates MMHC with the defaults of [`Mmpc`], and a tabu search that ends after 15
    /// non-improving moves, as in the original paper.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the first phase, which finds each variable's neighbours.
    #[must_use]
    pub fn mmpc(self, mmpc: Mmpc) -> Self {
        Self { mmpc, ..self }
    }

    /// Sets the second phase, which chooses arcs between neighbours.
    #[must_use]
    pub fn climb(self, climb: HillClimb) -> Self {
        Self { climb, ..self }
    }
}

impl StructureLearner for Mmhc {
    fn structure(
        &self,
        data: &Data,
        constraints: &Constraints,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError> {
        let problem = Problem::new(data, constraints)?;
        let mut candidates = self.mmpc.neighbours(&problem, monitor)?;
        for (to, parents) in candidates.iter_mut().enumerate() {
            parents.retain(|&from| problem.rules.allows(from, to));
        }
        self.climb.climb_with_candidates(&problem, candidates, monitor)
    }
}
