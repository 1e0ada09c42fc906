//! The settings for training a perceptron.

use faultwise_core::{Dataset, InvalidSetting, Learner, Monitor, Seed, Silent, Table};
use faultwise_math::Float;

use crate::compiled::Compiled;
use crate::data::RawData;
use crate::{
    Activation, Adam, ClassWeights, Inputs, Loss, LossSurface, NnError, Perceptron, Real, Scaler,
    Scaling, Target, Trainer,
};

/// Learns a multilayer [`Perceptron`]. The data gives the number of inputs and outputs.
///
/// By default it has ReLU units, scales the data, and trains by Adam for 200 epochs on shuffled
/// batches of 32 rows. The crate's front page has examples.
#[derive(Clone, Debug, PartialEq)]
pub struct Mlp {
    pub(crate) hidden: Vec<usize>,
    pub(crate) activation: Activation,
    pub(crate) output: Activation,
    pub(crate) loss: Option<Loss>,
    pub(crate) l2: f64,
    pub(crate) class_weights: ClassWeights,
    pub(crate) input_scaling: Scaling,
    pub(crate) target_scaling: Scaling,
    pub(crate) trainer: Trainer,
    pub(crate) epochs: usize,
    pub(crate) batch_size: usize,
    pub(crate) shuffle: bool,
    pub(crate) validation_share: Option<f64>,
    pub(crate) patience: Option<usize>,
    pub(crate) target_loss: Option<f64>,
    pub(crate) seed: Seed,
    pub(crate) start_weights: Option<Vec<f64>>,
    pub(crate) inherited: Option<Inherited>,
}

/// What a warm start keeps, because the weights mean nothing without it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Inherited {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) input_scaler: Option<Scaler>,
    pub(crate) target_scaler: Option<Scaler>,
}

impl Mlp {
    /// A perceptron with hidden layers of these widths. With none, it is a linear or logistic model.
    pub fn new(hidden: impl IntoIterator<Item = usize>) -> Self {
        Self {
            hidden: hidden.into_iter().collect(),
            activation: Activation::Relu,
            output: Activation::Linear,
            loss: None,
            l2: 0.0,
            class_weights: ClassWeights::Equal,
            input_scaling: Scaling::Auto,
            target_scaling: Scaling::Auto,
            trainer: Adam::default().into(),
            epochs: 200,
            batch_size: 32,
            shuffle: true,
            validation_share: None,
            patience: None,
            target_loss: None,
            seed: Seed::default(),
            start_weights: None,
            inherited: None,
        }
    }

    /// Trains `model` further, on the same rows or on new ones. It keeps the model's architecture,
    /// weights and scaling; the other settings, and the trainer's momentum, start afresh.
    ///
    /// ```
    /// use faultwise_nn::ndarray::array;
    /// use faultwise_nn::{Dataset, Learner, Mlp};
    ///
    /// let model = Mlp::new([8]).fit(&Dataset::new(array![[0.0], [1.0]], vec![0.0, 1.0]))?;
    /// let news = Dataset::new(array![[2.0]], vec![4.0]);
    /// let further = Mlp::warm_start(&model).epochs(50).fit(&news)?;
    /// assert!(further.loss(&news)? < model.loss(&news)?);
    /// # Ok::<(), faultwise_nn::NnError>(())
    /// ```
    pub fn warm_start<F: Float>(model: &Perceptron<F>) -> Self {
        let architecture = model.architecture();
        let inherited = Inherited {
            inputs: architecture.inputs(),
            outputs: architecture.outputs(),
            input_scaler: model.input_scaler.clone(),
            target_scaler: model.target_scaler.clone(),
        };
        let hidden = &architecture.widths[1..architecture.widths.len() - 1];
        Self { inherited: Some(inherited), ..Self::new(hidden.iter().copied()) }
            .activation(architecture.activation)
            .output(architecture.output)
            .loss(architecture.loss)
            .start_weights(model.weights())
    }

    /// The hidden units. The default is ReLU.
    #[must_use]
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// The output units under squared error. The default is linear.
    #[must_use]
    pub fn output(self, output: Activation) -> Self {
        Self { output, ..self }
    }

    /// The loss. By default it follows the type of the targets: see [`Target`].
    #[must_use]
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss: Some(loss), ..self }
    }

    /// Adds `l2` / 2 times the sum of the squared weights, biases left out, to the mean loss. The
    /// default is 0.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// How much the rows of each class count. By default all rows count the same.
    #[must_use]
    pub fn class_weights(self, class_weights: ClassWeights) -> Self {
        Self { class_weights, ..self }
    }

    /// How the inputs are scaled. Scaling sparse rows makes them as slow as dense ones.
    #[must_use]
    pub fn scale_inputs(self, input_scaling: Scaling) -> Self {
        Self { input_scaling, ..self }
    }

    /// How the targets of squared error are scaled. Losses are then in the scaled units, and
    /// predictions in the original ones.
    #[must_use]
    pub fn scale_targets(self, target_scaling: Scaling) -> Self {
        Self { target_scaling, ..self }
    }

    /// The method of training. The default is Adam with a learning rate of 0.001.
    #[must_use]
    pub fn trainer(self, trainer: impl Into<Trainer>) -> Self {
        Self { trainer: trainer.into(), ..self }
    }

    /// The most passes over the rows, or iterations of a second-order trainer. The default is 200.
    #[must_use]
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// The rows in each step of Adam or SGD; the last batch of an epoch may have fewer. The default
    /// is 32, and `usize::MAX` takes all rows at once. Multiples of 16 waste no vector lanes.
    #[must_use]
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Whether the rows come in a new random order in each epoch, as they do by default.
    #[must_use]
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// Holds out a random `share` of the rows, of each class alike, stops when their loss has not
    /// improved for the [`patience`](Self::patience), and keeps the weights that were best on them.
    #[must_use]
    pub fn early_stopping(self, share: f64) -> Self {
        Self { validation_share: Some(share), ..self }
    }

    /// Converged after this many epochs in which the loss has not fallen by a ten-thousandth. Under
    /// early stopping that is the held-out loss, and the default is 10. Otherwise it is the training
    /// loss, and by default all epochs are run.
    #[must_use]
    pub fn patience(self, epochs: usize) -> Self {
        Self { patience: Some(epochs), ..self }
    }

    /// Stops as soon as the training loss is this low, and keeps the weights of that epoch.
    #[must_use]
    pub fn target_loss(self, loss: f64) -> Self {
        Self { target_loss: Some(loss), ..self }
    }

    /// The source of the starting weights, the order of the rows and the held-out rows.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Starts from these flat weights, in the order that [`Architecture`](crate::Architecture) gives,
    /// in place of random ones.
    #[must_use]
    pub fn start_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { start_weights: Some(weights.into()), ..self }
    }

    /// The training loss on `data` as a function of the flat weights, for any optimizer to search.
    ///
    /// # Errors
    /// As for [`fit`](Learner::fit).
    pub fn surface<'a, X, Y>(
        &self,
        data: &'a Dataset<X, Y>,
    ) -> Result<LossSurface<'a, X::Float>, NnError>
    where
        X: Inputs<Float: Real>,
        Y: Table<Cell: Target>,
    {
        (X::Float::compiled().surface)(self, RawData::of(data))
    }

    /// Checks what can be checked without the data.
    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::non_negative("l2", self.l2)?;
        InvalidSetting::at_least("epochs", self.epochs, 1)?;
        InvalidSetting::at_least("batch_size", self.batch_size, 1)?;
        InvalidSetting::at_least("patience", self.patience.unwrap_or(1), 1)?;
        InvalidSetting::non_negative("target_loss", self.target_loss.unwrap_or(0.0))?;
        let share = self.validation_share.unwrap_or(0.5);
        InvalidSetting::proper_share("early_stopping", share)?;
        self.trainer.check()
    }
}

impl<X: Inputs<Float: Real>, Y: Table<Cell: Target>> Learner<Dataset<X, Y>> for Mlp {
    type Model = Perceptron<X::Float>;
    type Error = NnError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, NnError> {
        self.fit_with(data, &Silent)
    }

    /// Reports each epoch with its losses, and also within an epoch that is long. A cancelled fit
    /// returns the model as far as it came.
    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, NnError> {
        (X::Float::compiled().fit)(self, RawData::of(data), monitor)
    }
}
