//! GL2-DNN: an optimizer tuning a learner.

use std::fmt;
use std::sync::Arc;

use faultwise_core::{
    BoxError, Folds, Gene, InvalidSetting, Learner, Monitor, Scorer, Search, Seed, Silent, Space,
    Stop, tune_with,
};
use faultwise_evo::Ga;
use rand::seq::SliceRandom;

use super::backprop::Backprop;
use super::merged::{Merged, Table};
use crate::{LocateError, Located, NetworkSettings, Spectrum, Test, Tuning};

const HELD_OUT_SHARE: f64 = 0.25;
const MAX_LAYERS: usize = 100;

/// The paper's genes, each with the largest step of its mutation.
const WIDTH: (Gene, f64) = (Gene::Integer(1, 300), 20.0);
const LEARNING_RATE: (Gene, f64) = (Gene::Real(0.00001, 0.05), 0.005);
const EPOCHS: (Gene, f64) = (Gene::Integer(1, 100), 10.0);
const L2: (Gene, f64) = (Gene::Real(0.0001, 0.5), 0.005);

/// Ranks by a deep perceptron whose widths, learning rate, epochs and L2 weight are chosen by a
/// genetic algorithm (Peng, Liu and Peng 2023).
///
/// Settings are judged by the class-balanced cross-entropy on a held-out quarter of the tests, or on
/// the training tests if fewer than two fail. The best are then trained on all tests. The paper's
/// formulas were lost, so the fitness, the units and the training are our choices; `docs/gl2-dnn.md`
/// lists them. On the Siemens programs the [formulas](crate::Formula) do better, in far less time.
///
/// Any optimizer can take the place of the genetic algorithm:
///
/// ```
/// use faultwise_evo::CmaEs;
/// use faultwise_faultloc::{Gl2Dnn, Learner, Outcome, Spectrum};
///
/// let mut spectrum = Spectrum::new();
/// let (sound, faulty) = (spectrum.add_element("mid.c:3")?, spectrum.add_element("mid.c:7")?);
/// spectrum.add_test(None, Outcome::Passed, [sound])?;
/// spectrum.add_test(None, Outcome::Failed, [sound, faulty])?;
///
/// let located = Gl2Dnn::new().optimizer(CmaEs::new().evaluations(20)).fit(&spectrum)?;
/// assert!(located.ranking.scores()[faulty] > located.ranking.scores()[sound]);
/// assert_eq!(located.tuning.map(|tuning| tuning.evaluations), Some(20));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Gl2Dnn {
    layers: usize,
    search_rows: usize,
    optimizer: Option<Arc<dyn Search + Send>>,
    seed: Seed,
}

impl Gl2Dnn {
    /// Five hidden layers, and the paper's genetic algorithm with 8 members and 5 generations.
    pub fn new() -> Self {
        Self { layers: 5, search_rows: 128, optimizer: None, seed: Seed::default() }
    }

    /// The number of hidden layers.
    #[must_use]
    pub fn layers(self, layers: usize) -> Self {
        Self { layers, ..self }
    }

    /// While searching, trains on a random sample of the tests that has at most this many different
    /// failing rows, and as many passing ones. The default is 128, and `usize::MAX` takes all.
    #[must_use]
    pub fn search_rows(self, search_rows: usize) -> Self {
        Self { search_rows, ..self }
    }

    /// Searches with `optimizer`, which keeps its own seed and budget. A point holds the width of
    /// each layer, then the learning rate, the epochs and the L2 weight.
    #[must_use]
    pub fn optimizer(self, optimizer: impl Search + Send + 'static) -> Self {
        Self { optimizer: Some(Arc::new(optimizer)), ..self }
    }

    /// The source of the held-out tests, the starting weights and the genetic algorithm's choices.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    fn locate(&self, spectrum: &Spectrum, monitor: &dyn Monitor) -> Result<Located, LocateError> {
        InvalidSetting::at_least("layers", self.layers, 1)?;
        InvalidSetting::at_most("layers", self.layers, MAX_LAYERS)?;
        InvalidSetting::at_least("search_rows", self.search_rows, 1)?;
        let merged = Merged::new(spectrum)?;
        let fitness = self.fitness(spectrum, &merged)?;

        let widths = std::iter::repeat_n(WIDTH, self.layers);
        let (genes, steps): (Vec<_>, Vec<_>) = widths.chain([LEARNING_RATE, EPOCHS, L2]).unzip();
        let ga = Ga::gl2_dnn(steps).population(8).generations(5).seed(self.seed.derive(2).0);
        let optimizer = self.optimizer.as_deref().unwrap_or(&ga);
        let build = |point: &[f64]| {
            let (widths, rest) = point.split_at(self.layers);
            let widths = widths.iter().map(|&width| width as usize).collect();
            let (learning_rate, epochs, l2) = (rest[0], rest[1] as usize, rest[2]);
            let settings = NetworkSettings { widths, learning_rate, epochs, l2 };
            Backprop { settings, tests: merged.tests(), seed: self.seed.derive(3) }
        };
        let space = Space::new(genes).map_err(training)?;
        let best = tune_with(optimizer, &space, build, &fitness, monitor).map_err(training)?;
        if best.search.stop == Stop::Cancelled {
            return Err(LocateError::Cancelled);
        }

        let ranking = best.learner.rank(&merged, monitor)?;
        let tuning = Tuning {
            settings: best.learner.settings,
            loss: -best.score,
            held_out: fitness.held_out.is_some(),
            evaluations: best.search.evaluations,
        };
        Ok(Located { ranking, tuning: Some(tuning) })
    }

    fn fitness(&self, spectrum: &Spectrum, merged: &Merged<'_>) -> Result<Fitness, LocateError> {
        let (mut tests, mut held_out) = ((0..merged.tests()).collect::<Vec<_>>(), None);
        if spectrum.failing() >= 2 {
            let outcomes = spectrum.tests().iter().map(Test::outcome);
            let folds = Folds::stratified_holdout(outcomes, HELD_OUT_SHARE, self.seed.derive(0));
            let fold = folds.map_err(training)?.fold(0);
            (tests, held_out) = (fold.train, Some(merged.table(fold.test, usize::MAX)));
        }
        tests.shuffle(&mut self.seed.derive(1).rng());
        Ok(Fitness { training: merged.table(tests, self.search_rows), held_out })
    }
}

fn training(cause: impl Into<BoxError>) -> LocateError {
    LocateError::Training { cause: cause.into() }
}

/// Judges settings by how well their network tells failing tests from passing ones.
struct Fitness {
    training: Table,
    held_out: Option<Table>,
}

impl Scorer<Backprop> for Fitness {
    type Error = faultwise_nn::NnError;

    fn score(&self, learner: &Backprop) -> Result<f64, Self::Error> {
        let network = learner.fit(&self.training)?;
        Ok(-network.loss(self.held_out.as_ref().unwrap_or(&self.training))?)
    }
}

impl Default for Gl2Dnn {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Gl2Dnn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gl2Dnn")
            .field("layers", &self.layers)
            .field("search_rows", &self.search_rows)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl Learner<Spectrum> for Gl2Dnn {
    type Model = Located;
    type Error = LocateError;

    fn fit(&self, spectrum: &Spectrum) -> Result<Located, LocateError> {
        self.fit_with(spectrum, &Silent)
    }

    /// Reports the search, and then the epochs of the last training. Being cancelled is an error.
    fn fit_with(&self, spectrum: &Spectrum, monitor: &dyn Monitor) -> Result<Located, LocateError> {
        super::whole(monitor, |monitor| self.locate(spectrum, monitor))
    }
}
