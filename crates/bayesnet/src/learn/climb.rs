//! Hill climbing over graphs, and MMHC.

use faultwise_core::{BoxError, Monitor, Scorer, Seed};

use super::StructureLearner;
use super::climber::Climber;
use super::families::{Problem, Rating};
use crate::{BayesError, Constraints, Dag, Data, Family, Mmpc, Score};

/// Hill climbing: adds, deletes or reverses the arc that raises the score most, until none does.
/// Ties go to the first names.
#[derive(Clone, Debug)]
pub struct HillClimb {
    rating: Rating,
    tabu: usize,
    restarts: usize,
    start: Option<Dag>,
    seed: Seed,
}

impl Default for HillClimb {
    fn default() -> Self {
        let rating = Rating::new(Score::default());
        Self { rating, tabu: 0, restarts: 0, start: None, seed: Seed::default() }
    }
}

impl HillClimb {
    /// One plain climb from the empty graph, under BDeu with an equivalent sample size of 1.
    pub fn new() -> Self {
        Self::default()
    }

    /// The score of a family: a [`Score`], or a scorer of your own.
    #[must_use]
    pub fn score<S, E>(self, scorer: S) -> Self
    where
        S: for<'a> Scorer<Family<'a>, Error = E> + Send + Sync + 'static,
        E: Into<BoxError>,
    {
        Self { rating: Rating::new(scorer), ..self }
    }

    /// At a summit, goes on for up to this many steps without a better graph, never back to a graph
    /// that it has seen.
    #[must_use]
    pub fn tabu(self, steps: usize) -> Self {
        Self { tabu: steps, ..self }
    }

    /// This many times, changes some arcs of the best graph at random and climbs again.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Starts from those arcs of this graph that the constraints allow.
    #[must_use]
    pub fn start(self, dag: Dag) -> Self {
        Self { start: Some(dag), ..self }
    }

    /// The seed of the restarts.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    fn among(
        &self,
        problem: &Problem<'_>,
        candidates: Vec<Vec<usize>>,
        monitor: &dyn Monitor,
    ) -> Result<Dag, BayesError> {
        let mut climber = Climber::new(problem, &self.rating, candidates, monitor)?;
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
        self.among(&problem, problem.rules.candidates(), monitor)
    }
}

/// Max-min hill climbing (Tsamardinos, Brown and Aliferis 2006): a [`HillClimb`] that adds arcs only
/// between the neighbours that [`Mmpc`] finds.
#[derive(Clone, Debug)]
pub struct Mmhc {
    mmpc: Mmpc,
    climb: HillClimb,
}

impl Default for Mmhc {
    fn default() -> Self {
        Self { mmpc: Mmpc::new(), climb: HillClimb::new().tabu(15) }
    }
}

impl Mmhc {
    /// The defaults of [`Mmpc`], and a climb that ends after 15 steps without a better graph, as its
    /// authors' does.
    pub fn new() -> Self {
        Self::default()
    }

    /// The settings of the first phase.
    #[must_use]
    pub fn mmpc(self, mmpc: Mmpc) -> Self {
        Self { mmpc, ..self }
    }

    /// The settings of the second phase.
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
        for (to, own) in candidates.iter_mut().enumerate() {
            own.retain(|&from| problem.rules.allows(from, to));
        }
        self.climb.among(&problem, candidates, monitor)
    }
}
