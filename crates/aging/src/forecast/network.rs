//! Neural forecasters: those of Pei, Bai, Dang and Pan (2019), and one that works on the
//! differences between consecutive values.
//!
//! All are small perceptrons, trained by Levenberg-Marquardt. They differ in how the starting
//! weights are chosen. The paper's names combine BP (backpropagation), GA (genetic algorithm), A
//! (adaptive rates) and SA (simulated annealing).

use std::fmt;
use std::sync::Arc;

use faultwise_core::ndarray::{Array1, Array2};
use faultwise_core::{BoxError, Dataset, Learner, Monitor, Search, Seed, Silent, Stop};
use faultwise_evo::Ga;
use faultwise_nn::{Activation, Mlp, NnError, Scaling, Trainer};

use super::error::ForecastError;
use super::model::{FittedModel, Forecaster};
use super::task::Task;

/// The number of past values, or differences, that the net sees.
const INPUTS: usize = 3;
/// The number of units in the hidden layer.
const HIDDEN_UNITS: usize = 10;
/// The search for starting weights covers the range from minus this to plus this.
const WEIGHT_BOUND: f64 = 1.0;

/// A 3-10-1 perceptron with tanh units, on data scaled to the range from -1 to 1. A search over its 51
/// weights finds where Levenberg-Marquardt starts (Pei, Bai, Dang and Pan 2019).
///
/// If it predicts the values themselves, as in the paper, it cannot follow a leak above the values that it was trained on.
///
/// ```
/// use faultwise_aging::forecast::{Network, Task};
/// use faultwise_aging::{Learner, Predictor};
///
/// let wave: Vec<f64> = (0..200).map(|step| (f64::from(step) / 5.0).sin()).collect();
/// let model = Network::nagsa_bp().seed(1).fit(&Task::new(&wave[..199], 1))?;
/// assert!((model.predict(&wave[..199])? - wave[199]).abs() < 0.01);
/// # Ok::<(), faultwise_aging::forecast::ForecastError>(())
/// ```
#[derive(Clone)]
pub struct Network {
    name: String,
    initialization: Initialization,
    /// Whether the net predicts the change from past differences, and not the value from past
    /// values.
    on_differences: bool,
    epochs: usize,
    seed: Seed,
}

/// How the starting weights are chosen.
#[derive(Clone)]
enum Initialization {
    Random,
    Genetic(Box<Ga>),
    Searched(Arc<dyn Search + Send>),
}

impl Network {
    /// Plain backpropagation, from weights drawn at random from the range that the searches cover.
    pub fn bp() -> Self {
        Self {
            name: "BP".into(),
            initialization: Initialization::Random,
            on_differences: false,
            epochs: 100,
            seed: Seed::default(),
        }
    }

    /// GA-BP: a genetic algorithm with fixed crossover and mutation rates finds the starting
    /// weights.
    pub fn ga_bp() -> Self {
        Self::genetic("GA-BP", Ga::classic())
    }

    /// AGA-BP: like GA-BP, but the rates adapt to each individual's fitness.
    pub fn aga_bp() -> Self {
        Self::genetic("AGA-BP", Ga::aga())
    }

    /// NGSA-BP: like AGA-BP, but differences in fitness are amplified as a temperature falls.
    pub fn ngsa_bp() -> Self {
        Self::genetic("NGSA-BP", Ga::ngsa())
    }

    /// NAGSA-BP: the rates and the order of the operators adapt to the spread of fitness.
    pub fn nagsa_bp() -> Self {
        Self::genetic("NAGSA-BP", Ga::nagsa())
    }

    /// A net from a random start that learns the change from the last three differences.
    pub fn on_differences() -> Self {
        Self { name: "a net on differences".into(), on_differences: true, ..Self::bp() }.epochs(30)
    }

    /// Creates a net whose starting weights are found by `ga`, run with the net's
    /// [`seed`](Self::seed).
    pub fn genetic(name: impl Into<String>, ga: Ga) -> Self {
        Self {
            name: name.into(),
            initialization: Initialization::Genetic(Box::new(ga)),
            ..Self::bp()
        }
    }

    /// Creates a net whose starting weights are found by any optimizer, such as CMA-ES. The
    /// optimizer keeps its own seed.
    pub fn searched(name: impl Into<String>, search: impl Search + Send + 'static) -> Self {
        Self {
            name: name.into(),
            initialization: Initialization::Searched(Arc::new(search)),
            ..Self::bp()
        }
    }

    /// Sets the maximum number of iterations of Levenberg-Marquardt. The default is 100, and 30 on differences.
    #[must_use]
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// Sets the seed of the starting weights.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Builds the training data, with one row for each window of past values.
    fn examples(
        &self,
        task: &Task<'_>,
    ) -> Result<Dataset<Array2<f64>, Array1<f64>>, ForecastError> {
        let values = task.values;
        let window = INPUTS + usize::from(self.on_differences);
        let rows = task.count_examples(window, 2)?;
        let base = |index: usize| if self.on_differences { values[index] } else { 0.0 };
        let inputs = Array2::from_shape_fn((rows, INPUTS), |(row, input)| {
            values[row + input + window - INPUTS] - base(row + input)
        });
        let target = |row: usize| values[row + window - 1 + task.horizon] - base(row + window - 1);
        Ok(Dataset::new(inputs, Array1::from_shape_fn(rows, target)))
    }

    /// Searches for starting weights, and then trains the net from them.
    fn train(
        &self,
        data: &Dataset<Array2<f64>, Array1<f64>>,
        monitor: &dyn Monitor,
    ) -> Result<FittedModel, BoxError> {
        let net = Mlp::new([HIDDEN_UNITS]).activation(Activation::Tanh);
        let net = net.scale_inputs(Scaling::MinMax).scale_targets(Scaling::MinMax);
        let surface = net.surface(data)?;
        let problem = surface.within(WEIGHT_BOUND)?;
        let search_with = |search: &dyn Search| -> Result<Vec<f64>, BoxError> {
            let minimum = search.search(&problem, monitor)?;
            if minimum.stop == Stop::Cancelled {
                return Err(NnError::Cancelled.into());
            }
            Ok(minimum.point)
        };
        let start_weights = match &self.initialization {
            Initialization::Random => problem.space().sample(&mut self.seed.rng()),
            Initialization::Genetic(ga) => search_with(&ga.clone().seed(self.seed))?,
            Initialization::Searched(search) => search_with(&**search)?,
        };
        let net = net
            .start_weights(start_weights)
            .trainer(Trainer::LevenbergMarquardt)
            .epochs(self.epochs);
        let perceptron = Box::new(net.fit_with(data, monitor)?);
        Ok(FittedModel::Network { perceptron, differences: self.on_differences })
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, epochs, seed, .. } = self;
        f.debug_struct("Network")
            .field("name", name)
            .field("epochs", epochs)
            .field("seed", seed)
            .finish_non_exhaustive()
    }
}

impl Learner<Task<'_>> for Network {
    type Model = Forecaster;
    type Error = ForecastError;

    fn fit(&self, task: &Task<'_>) -> Result<Forecaster, ForecastError> {
        self.fit_with(task, &Silent)
    }

    /// Reports generations, then epochs. Cancelling is an error.
    fn fit_with(
        &self,
        task: &Task<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Forecaster, ForecastError> {
        faultwise_core::InvalidSetting::at_least("epochs", self.epochs, 1)?;
        let rule = self.train(&self.examples(task)?, monitor).map_err(|cause| {
            match cause.downcast_ref() {
                Some(NnError::Cancelled) => ForecastError::Cancelled,
                _ => ForecastError::Fitting(cause),
            }
        })?;
        Ok(Forecaster::new(&self.name, task.horizon, rule))
    }
}
