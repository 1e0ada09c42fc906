//! The settings for training a multilayer perceptron.

use faultwise_core::{Dataset, InvalidSetting, Learner, Monitor, Seed, Silent, Table};
use faultwise_math::Float;

use crate::compiled::Compiled;
use crate::data::{ExistingOutputs, RawData};
use crate::{
    Activation, ClassWeights, Inputs, Loss, LossSurface, NnError, Perceptron, Real, Scaler,
    Scaling, Target, Trainer,
};

/// Trains a multilayer [`Perceptron`]. The numbers of inputs and outputs come from the data.
///
/// By default it uses ReLU units, scales the data, and trains with Adam on shuffled batches of 32
/// rows. The crate's front page has examples.
///
/// Training is *automatic*: cross-validation chooses the penalty and the number of epochs, and the
/// model is then trained on all rows. It is manual instead, with no penalty and at most 200 epochs
/// by default, in these cases:
///
/// - [`epochs`](Self::epochs), [`early_stopping`](Self::early_stopping),
///   [`patience`](Self::patience) or [`target_loss`](Self::target_loss) is set;
/// - the trainer is a second-order one;
/// - it is a warm start, or there are fewer than 30 rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Mlp {
    pub(crate) hidden: Vec<usize>,
    pub(crate) activation: Activation,
    pub(crate) output: Activation,
    pub(crate) loss: Option<Loss>,
    pub(crate) l2: Option<f64>,
    pub(crate) class_weights: ClassWeights,
    pub(crate) input_scaling: Scaling,
    pub(crate) target_scaling: Scaling,
    pub(crate) trainer: Option<Trainer>,
    pub(crate) epochs: Option<usize>,
    pub(crate) batch_size: usize,
    pub(crate) shuffle: bool,
    pub(crate) validation_fraction: Option<f64>,
    pub(crate) patience: Option<usize>,
    pub(crate) target_loss: Option<f64>,
    pub(crate) seed: Seed,
    pub(crate) start_weights: Option<Vec<f64>>,
    pub(crate) warm_start: Option<WarmStart>,
}

/// What a warm start takes from the earlier model, because its weights are meaningless without it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WarmStart {
    pub(crate) inputs: usize,
    pub(crate) outputs: ExistingOutputs,
    pub(crate) input_scaler: Option<Scaler>,
    pub(crate) target_scaler: Option<Scaler>,
}

impl Mlp {
    /// Creates the settings for hidden layers of these widths. With no hidden layers, the model is
    /// a linear or logistic regression.
    pub fn new(hidden: impl IntoIterator<Item = usize>) -> Self {
        Self {
            hidden: hidden.into_iter().collect(),
            activation: Activation::Relu,
            output: Activation::Linear,
            loss: None,
            l2: None,
            class_weights: ClassWeights::Equal,
            input_scaling: Scaling::Auto,
            target_scaling: Scaling::Auto,
            trainer: None,
            epochs: None,
            batch_size: 32,
            shuffle: true,
            validation_fraction: None,
            patience: None,
            target_loss: None,
            seed: Seed::default(),
            start_weights: None,
            warm_start: None,
        }
    }

    /// Continues training `model`, on the same rows or on new ones. The model's architecture,
    /// weights and scaling are kept. The other settings and the trainer's momentum are reset.
    ///
    /// ```
    /// use faultwise_nn::ndarray::array;
    /// use faultwise_nn::{Dataset, Learner, Mlp};
    ///
    /// let model = Mlp::new([8]).fit(&Dataset::new(array![[0.0], [1.0]], vec![0.0, 1.0]))?;
    /// let new_data = Dataset::new(array![[2.0]], vec![4.0]);
    /// let further = Mlp::warm_start(&model).epochs(50).fit(&new_data)?;
    /// assert!(further.loss(&new_data)? < model.loss(&new_data)?);
    /// # Ok::<(), faultwise_nn::NnError>(())
    /// ```
    pub fn warm_start<F: Float, L>(model: &Perceptron<F, L>) -> Self {
        let architecture = model.architecture();
        let warm_start = WarmStart {
            inputs: architecture.inputs(),
            outputs: ExistingOutputs {
                count: architecture.outputs(),
                classes: model.network.classes.clone(),
            },
            input_scaler: model.input_scaler().cloned(),
            target_scaler: model.target_scaler().cloned(),
        };
        let hidden = &architecture.widths[1..architecture.widths.len() - 1];
        Self { warm_start: Some(warm_start), ..Self::new(hidden.iter().copied()) }
            .activation(architecture.activation)
            .output(architecture.output)
            .loss(architecture.loss)
            .start_weights(model.weights())
    }

    /// Sets the activation function of the hidden layers. The default is ReLU.
    #[must_use]
    pub fn activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Sets the activation function of the output layer, for the squared-error loss. The default is
    /// linear.
    #[must_use]
    pub fn output(self, output: Activation) -> Self {
        Self { output, ..self }
    }

    /// Sets the loss. The default depends on the type of the targets: see [`Target`].
    #[must_use]
    pub fn loss(self, loss: Loss) -> Self {
        Self { loss: Some(loss), ..self }
    }

    /// Adds `l2 / 2` times the sum of the squared weights, excluding biases, to the mean loss. By
    /// default, automatic training chooses it for dense inputs, and otherwise it is 0.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2: Some(l2), ..self }
    }

    /// Sets a weight for each class. By default all classes have weight 1.
    #[must_use]
    pub fn class_weights(self, class_weights: ClassWeights) -> Self {
        Self { class_weights, ..self }
    }

    /// Sets how the inputs are scaled. Scaling sparse inputs makes them as slow as dense ones.
    #[must_use]
    pub fn scale_inputs(self, input_scaling: Scaling) -> Self {
        Self { input_scaling, ..self }
    }

    /// Sets how regression targets are scaled. Losses are then in the scaled units, and predictions
    /// in the original units.
    #[must_use]
    pub fn scale_targets(self, target_scaling: Scaling) -> Self {
        Self { target_scaling, ..self }
    }

    /// Sets the training method. The default is Adam, with a learning rate of 0.003 in automatic
    /// training and 0.001 otherwise.
    #[must_use]
    pub fn trainer(self, trainer: impl Into<Trainer>) -> Self {
        Self { trainer: Some(trainer.into()), ..self }
    }

    /// Sets the maximum number of passes over the rows, or of iterations of a second-order trainer.
    /// This turns automatic training off.
    #[must_use]
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs: Some(epochs), ..self }
    }

    /// Sets the number of rows per step of Adam or SGD. The last batch of an epoch may be smaller.
    /// The default is 32, and `usize::MAX` means all rows. Multiples of 16 waste no SIMD lanes.
    #[must_use]
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Sets whether the rows are shuffled in each epoch. The default is true.
    #[must_use]
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// Holds out a random `fraction` of the rows, stratified by class, for validation. Training
    /// stops when the validation loss has not improved for [`patience`](Self::patience) epochs, and
    /// keeps the weights with the lowest validation loss.
    #[must_use]
    pub fn early_stopping(self, fraction: f64) -> Self {
        Self { validation_fraction: Some(fraction), ..self }
    }

    /// Stops after this many epochs in which the loss has not improved by 0.01%. With early
    /// stopping, this is the validation loss and the default is 10. Otherwise it is the training
    /// loss, and by default all epochs are run.
    #[must_use]
    pub fn patience(self, epochs: usize) -> Self {
        Self { patience: Some(epochs), ..self }
    }

    /// Stops as soon as the training loss is at most `loss`, and keeps the weights of that epoch.
    #[must_use]
    pub fn target_loss(self, loss: f64) -> Self {
        Self { target_loss: Some(loss), ..self }
    }

    /// Sets the seed for the initial weights, the shuffling and the validation split.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Starts from these weights instead of random ones. [`Architecture`](crate::Architecture)
    /// defines their order.
    #[must_use]
    pub fn start_weights(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { start_weights: Some(weights.into()), ..self }
    }

    /// Returns the training loss on `data` as a function of the flat weights, so that any optimizer
    /// can minimize it.
    ///
    /// # Errors
    /// Fails in the same cases as [`fit`](Learner::fit).
    pub fn surface<'a, X, Y>(
        &self,
        data: &'a Dataset<X, Y>,
    ) -> Result<LossSurface<'a, X::Float>, NnError>
    where
        X: Inputs<Float: Real>,
        Y: Table<Cell: Target>,
    {
        (X::Float::compiled().surface)(self, RawData::new(data).0)
    }

    /// The maximum number of epochs when training is not automatic.
    pub(crate) fn max_epochs(&self) -> usize {
        self.epochs.unwrap_or(200)
    }

    /// Whether no setting says when to stop, so that a mini-batch trainer decides for itself.
    pub(crate) fn stops_automatically(&self) -> bool {
        self.epochs.is_none()
            && self.validation_fraction.is_none()
            && self.patience.is_none()
            && self.target_loss.is_none()
            && self.warm_start.is_none()
    }

    /// Validates the settings that do not depend on the data.
    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        InvalidSetting::non_negative("l2", self.l2.unwrap_or(0.0))?;
        InvalidSetting::at_least("epochs", self.max_epochs(), 1)?;
        InvalidSetting::at_least("batch_size", self.batch_size, 1)?;
        InvalidSetting::at_least("patience", self.patience.unwrap_or(1), 1)?;
        InvalidSetting::non_negative("target_loss", self.target_loss.unwrap_or(0.0))?;
        let fraction = self.validation_fraction.unwrap_or(0.5);
        InvalidSetting::proper_share("early_stopping", fraction)?;
        self.trainer.map_or(Ok(()), Trainer::check)
    }
}

impl<X: Inputs<Float: Real>, Y: Table<Cell: Target>> Learner<Dataset<X, Y>> for Mlp {
    type Model = Perceptron<X::Float, <Y::Cell as Target>::Label>;
    type Error = NnError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Self::Model, NnError> {
        self.fit_with(data, &Silent)
    }

    /// Reports the losses after each epoch, and also reports during a long epoch.
    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<Self::Model, NnError> {
        let (raw, labels) = RawData::new(data);
        Ok(Perceptron { network: (X::Float::compiled().fit)(self, raw, monitor)?, labels })
    }
}
