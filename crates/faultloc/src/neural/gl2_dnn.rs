//! GL2-DNN: a deep perceptron whose hyperparameters are tuned by a genetic algorithm.

use std::fmt;
use std::sync::Arc;

use faultwise_core::{
    Folds, Gene, InvalidSetting, Learner, Monitor, Scorer, Search, Seed, Silent, Space, Stop,
    tune_with,
};
use faultwise_evo::Ga;
use rand::seq::SliceRandom;

use super::backprop::Backprop;
use super::merged::{MergedSpectrum, TrainingData};
use super::training_error;
use crate::{Localization, LocateError, NetworkSettings, Spectrum, Test, Tuning};

/// The fraction of the tests on which each set of hyperparameters is scored.
const HELD_OUT_FRACTION: f64 = 0.25;
const MAX_LAYERS: usize = 100;

/// A hyperparameter's range, and the largest step by which a mutation changes it.
struct SearchRange {
    gene: Gene,
    max_mutation: f64,
}

// These ranges are those of Peng, Liu and Peng (2023).
const WIDTH: SearchRange = SearchRange { gene: Gene::Integer(1, 300), max_mutation: 20.0 };
const LEARNING_RATE: SearchRange =
    SearchRange { gene: Gene::Real(0.00001, 0.05), max_mutation: 0.005 };
const EPOCHS: SearchRange = SearchRange { gene: Gene::Integer(1, 100), max_mutation: 10.0 };
const L2: SearchRange = SearchRange { gene: Gene::Real(0.0001, 0.5), max_mutation: 0.005 };

/// Ranks by a deep perceptron whose widths, learning rate, epochs and L2 weight are chosen by a
/// genetic algorithm (Peng, Liu and Peng 2023).
///
/// Settings are scored by the class-balanced cross-entropy on a held-out quarter of the tests, or
/// on the training tests if fewer than two fail. The best are then trained on all tests. Our copy
/// of the paper lacks its formulas, so the fitness, the units and the training are our choices;
/// `docs/gl2-dnn.md` lists them. On the Siemens programs the [formulas](crate::Formula) do better,
/// in far less time.
///
/// Any optimizer can take the place of the genetic algorithm:
///
/// ```
/// use faultwise_evo::CmaEs;
/// use faultwise_faultloc::{Gl2Dnn, Learner, Outcome, Spectrum};
///
/// let mut spectrum = Spectrum::new();
/// let correct = spectrum.add_element("mid.c:3")?;
/// let faulty = spectrum.add_element("mid.c:7")?;
/// spectrum.add_test(None, Outcome::Passed, [correct])?;
/// spectrum.add_test(None, Outcome::Failed, [correct, faulty])?;
///
/// let localization = Gl2Dnn::new().optimizer(CmaEs::new().evaluations(20)).fit(&spectrum)?;
/// assert!(localization.ranking.scores()[faulty] > localization.ranking.scores()[correct]);
/// assert_eq!(localization.tuning.map(|tuning| tuning.evaluations), Some(20));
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

    /// The seed of the held-out tests, the initial weights and the genetic algorithm.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Searches for the best hyperparameters, then trains on all tests and ranks the elements.
    fn locate(
        &self,
        spectrum: &Spectrum,
        monitor: &dyn Monitor,
    ) -> Result<Localization, LocateError> {
        InvalidSetting::at_least("layers", self.layers, 1)?;
        InvalidSetting::at_most("layers", self.layers, MAX_LAYERS)?;
        InvalidSetting::at_least("search_rows", self.search_rows, 1)?;
        let merged = MergedSpectrum::new(spectrum)?;
        let fitness = self.fitness(spectrum, &merged)?;

        let ranges = (0..self.layers).map(|_| WIDTH).chain([LEARNING_RATE, EPOCHS, L2]);
        let (genes, steps): (Vec<_>, Vec<_>) =
            ranges.map(|range| (range.gene, range.max_mutation)).unzip();
        let ga = Ga::gl2_dnn(steps).population(8).generations(5).seed(self.seed.derive(2).0);
        let optimizer = self.optimizer.as_deref().unwrap_or(&ga);
        let build = |point: &[f64]| {
            let (widths, rest) = point.split_at(self.layers);
            let widths = widths.iter().map(|&width| width as usize).collect();
            let settings = NetworkSettings {
                widths,
                learning_rate: rest[0],
                epochs: rest[1] as usize,
                l2: rest[2],
            };
            Backprop { settings, test_count: merged.test_count(), seed: self.seed.derive(3) }
        };
        let space = Space::new(genes).map_err(training_error)?;
        let best =
            tune_with(optimizer, &space, build, &fitness, monitor).map_err(training_error)?;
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
        Ok(Localization { ranking, tuning: Some(tuning) })
    }

    /// Splits the tests into those to train on during the search, and those to score on.
    fn fitness(
        &self,
        spectrum: &Spectrum,
        merged: &MergedSpectrum<'_>,
    ) -> Result<Fitness, LocateError> {
        let mut tests: Vec<usize> = (0..merged.test_count()).collect();
        let mut held_out = None;
        if spectrum.failing() >= 2 {
            let outcomes = spectrum.tests().iter().map(Test::outcome);
            let folds = Folds::stratified_holdout(outcomes, HELD_OUT_FRACTION, self.seed.derive(0));
            let fold = folds.map_err(training_error)?.fold(0);
            tests = fold.train;
            held_out = Some(merged.training_data(fold.test, usize::MAX));
        }
        tests.shuffle(&mut self.seed.derive(1).rng());
        Ok(Fitness { training: merged.training_data(tests, self.search_rows), held_out })
    }
}

/// Scores settings by how well their network separates failing tests from passing ones.
struct Fitness {
    training: TrainingData,
    held_out: Option<TrainingData>,
}

impl Scorer<Backprop> for Fitness {
    type Error = LocateError;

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
    type Model = Localization;
    type Error = LocateError;

    fn fit(&self, spectrum: &Spectrum) -> Result<Localization, LocateError> {
        self.fit_with(spectrum, &Silent)
    }

    /// Reports the search, and then the epochs of the last training. Being cancelled is an error.
    fn fit_with(
        &self,
        spectrum: &Spectrum,
        monitor: &dyn Monitor,
    ) -> Result<Localization, LocateError> {
        self.locate(spectrum, monitor)
    }
}
