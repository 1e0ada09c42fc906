//! A trained multilayer perceptron, and its stored form.

use approx::{AbsDiffEq, RelativeEq};
use faultwise_core::model_file::Stored;
use faultwise_core::{
    ClassPredictor, Classes, DataError, Dataset, Objective, Predictor, Scaler, Table, argmax,
};
use faultwise_math::Float;
use ndarray::{Array1, Array2};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::OutputClasses;
use crate::engine::Outputs;
use crate::network::{Network, check_labels, check_scaler};
use crate::{
    Architecture, History, Inputs, Label, Mlp, NnError, Numeric, Real, RowPredictor, Target,
    WholeNumber,
};

/// A multilayer perceptron in the precision `F`, together with the scaling of its training data.
/// [`Mlp`] trains one. `L` is the type of its labels, if they are not numbers or `bool`s.
///
/// It predicts a row of outputs for each row of inputs. With the squared-error loss these are
/// numbers in the targets' units, and otherwise they are probabilities. A classifier also has the
/// labels, scores and probabilities of [`ClassPredictor`].
#[derive(Clone, Debug)]
pub struct Perceptron<F, L = Numeric> {
    pub(crate) network: Network<F>,
    /// The label of each class. It is empty if `L` is [`Numeric`].
    pub(crate) labels: Vec<L>,
}

impl<F: Float> Perceptron<F> {
    /// Creates a perceptron without scaling from its `weights`, in the order that [`Architecture`]
    /// defines.
    ///
    /// ```
    /// use faultwise_nn::{Activation, Architecture, Loss, Perceptron};
    ///
    /// let line = Architecture::new([2, 1], Activation::Linear, Loss::SquaredError);
    /// let model = Perceptron::<f32>::new(line, &[2.0, 3.0, 0.5])?;
    /// assert_eq!(model.row_predictor().predict(&[1.0, 10.0])?, [32.5]);
    /// # Ok::<(), faultwise_nn::NnError>(())
    /// ```
    ///
    /// # Errors
    /// Fails if the architecture is invalid or too large, or if the weights have the wrong length
    /// or are not finite.
    pub fn new(architecture: Architecture, weights: &[f64]) -> Result<Self, NnError> {
        Ok(Self { network: Network::new(architecture, weights)?, labels: Vec::new() })
    }
}

impl<F: Float, L> Perceptron<F, L> {
    /// The layer widths, activation functions and loss.
    pub fn architecture(&self) -> &Architecture {
        &self.network.architecture
    }

    /// Returns all weights and biases as one vector, in the order that [`Architecture`] defines.
    /// They map scaled inputs to scaled outputs.
    pub fn weights(&self) -> Vec<f64> {
        self.network.layout.flat(self.network.packed.cells())
    }

    /// The scaler of the inputs, if they are scaled.
    pub fn input_scaler(&self) -> Option<&Scaler> {
        self.network.input_scaler.as_ref()
    }

    /// The scaler of the targets, if they were scaled. Predictions are converted back to the
    /// original units.
    pub fn target_scaler(&self) -> Option<&Scaler> {
        self.network.target_scaler.as_ref()
    }

    /// The training history. A perceptron that was created from weights has none.
    pub fn history(&self) -> Option<&History> {
        self.network.history.as_ref()
    }

    fn eq_ignoring_weights(&self, other: &Self) -> bool
    where
        L: PartialEq,
    {
        self.architecture() == other.architecture()
            && self.input_scaler() == other.input_scaler()
            && self.target_scaler() == other.target_scaler()
            && self.network.classes == other.network.classes
            && self.labels == other.labels
    }
}

impl<F: Real, L> Perceptron<F, L> {
    /// Creates a predictor for single rows that does not allocate.
    pub fn row_predictor(&self) -> RowPredictor<'_, F> {
        RowPredictor::new(&self.network)
    }

    /// Returns the outputs before they are converted to probabilities. Unlike probabilities, logits
    /// still rank rows about which the model is very confident. With the squared-error loss they
    /// equal the predictions.
    ///
    /// # Errors
    /// Fails in the same cases as [`predict`](Predictor::predict).
    pub fn logits(&self, inputs: impl Inputs<Float = F>) -> Result<Array2<F>, NnError> {
        (F::compiled().predict)(&self.network, inputs.input_view(), Outputs::Logits)
    }

    /// Returns the most probable class of each row as a number: 0 or 1 for `bool`s, the class itself
    /// for whole numbers, and its position for other labels. [`ClassPredictor::labels`] returns the
    /// labels themselves.
    ///
    /// # Errors
    /// Fails like [`predict`](Predictor::predict), for a regression or multi-label model, and if a
    /// class is negative.
    pub fn predict_classes(
        &self,
        inputs: impl Inputs<Float = F>,
    ) -> Result<Array1<usize>, NnError> {
        self.output_classes()?.best(&self.scores(inputs)?)
    }

    fn output_classes(&self) -> Result<&OutputClasses, DataError> {
        self.network.classes.as_ref().ok_or(DataError::NoClasses)
    }

    /// Returns the weighted mean loss on `data`, without the penalty. As in the history, it is in
    /// scaled units.
    ///
    /// # Errors
    /// Fails if the data is empty, not finite or of the wrong shape, or if the loss overflows.
    pub fn loss<X, Y>(&self, data: &Dataset<X, Y>) -> Result<f64, NnError>
    where
        X: Inputs<Float = F>,
        Y: Table<Cell: Target>,
    {
        let surface = Mlp::warm_start(self).surface(data)?;
        let loss = surface.value(surface.start());
        NnError::require(loss.is_finite(), "the loss", "outputs and errors that do not overflow")?;
        Ok(loss)
    }
}

impl<F: Real, L, X: Inputs<Float = F>> Predictor<X> for Perceptron<F, L> {
    type Output = Array2<F>;
    type Error = NnError;

    fn predict(&self, inputs: X) -> Result<Array2<F>, NnError> {
        (F::compiled().predict)(&self.network, inputs.input_view(), Outputs::Final)
    }
}

impl<F, L: Label> Classes<L> for Perceptron<F, L> {
    fn classes(&self) -> Vec<L> {
        self.labels.clone()
    }
}

impl<F, N: WholeNumber> Classes<N> for Perceptron<F> {
    fn classes(&self) -> Vec<N> {
        self.network.classes.as_ref().map(OutputClasses::as_type).unwrap_or_default()
    }
}

impl<F: Real, L, X: Inputs<Float = F>> ClassPredictor<X> for Perceptron<F, L> {
    /// The score of a class is its log odds against all other classes.
    fn scores(&self, inputs: X) -> Result<Array2<f64>, NnError> {
        let classes = self.output_classes()?;
        let logits = self.logits(inputs)?.mapv(F::widen);
        if logits.ncols() == 1 {
            return Ok(classes.columns(logits, |logit| -logit));
        }
        Ok(log_odds(classes.columns(logits, |logit| logit)))
    }

    fn probabilities(&self, inputs: X) -> Result<Array2<f64>, NnError> {
        Ok(self.scores(inputs)?.mapv_into(|log_odds| 1.0 / (1.0 + (-log_odds).exp())))
    }
}

/// Converts softmax logits to each class's log odds, which still differ where probabilities would
/// round to 1.
fn log_odds(mut logits: Array2<f64>) -> Array2<f64> {
    for mut row in logits.rows_mut() {
        let best = argmax(&row);
        let max = row[best];
        let others = row.indexed_iter().filter(|&(class, _)| class != best);
        let others_sum: f64 = others.map(|(_, logit)| (logit - max).exp()).sum();
        for (class, logit) in row.indexed_iter_mut() {
            let shifted = *logit - max;
            let rest = if class == best { others_sum } else { 1.0 + others_sum - shifted.exp() };
            *logit = shifted - rest.max(f64::MIN_POSITIVE).ln();
        }
    }
    logits
}

/// Compares what the perceptrons compute, not their histories.
impl<F: Float, L: PartialEq> PartialEq for Perceptron<F, L> {
    fn eq(&self, other: &Self) -> bool {
        self.eq_ignoring_weights(other) && self.network.packed == other.network.packed
    }
}

/// The tolerance applies to the weights.
impl<F: Float, L: PartialEq> AbsDiffEq for Perceptron<F, L> {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        F::epsilon().widen()
    }

    fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
        self.relative_eq(other, epsilon, 0.0)
    }
}

impl<F: Float, L: PartialEq> RelativeEq for Perceptron<F, L> {
    fn default_max_relative() -> f64 {
        F::epsilon().widen()
    }

    fn relative_eq(&self, other: &Self, epsilon: f64, max_relative: f64) -> bool {
        self.eq_ignoring_weights(other)
            && self.weights()[..].relative_eq(&other.weights()[..], epsilon, max_relative)
    }
}

/// The stored form of a perceptron. It has no CPU-dependent padding, and can be loaded in either
/// precision.
#[derive(Serialize, Deserialize)]
struct StoredPerceptron<Labels> {
    architecture: Architecture,
    input_scaler: Option<Scaler>,
    target_scaler: Option<Scaler>,
    weights: Vec<f64>,
    history: Option<History>,
    classes: Option<Vec<i64>>,
    #[serde(default)]
    labels: Labels,
}

impl<F: Float, L: Serialize> Serialize for Perceptron<F, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Network { architecture, input_scaler, target_scaler, classes, history, .. } =
            self.network.clone();
        let stored = StoredPerceptron {
            architecture,
            input_scaler,
            target_scaler,
            weights: self.weights(),
            history,
            classes: classes.map(|classes| classes.numbers().to_vec()),
            labels: &self.labels,
        };
        stored.serialize(serializer)
    }
}

impl<L> StoredPerceptron<Vec<L>> {
    fn into_perceptron<F: Float>(self) -> Result<Perceptron<F, L>, NnError> {
        let Self { architecture, input_scaler, target_scaler, weights, history, classes, labels } =
            self;
        let mut network = Network::new(architecture, &weights)?;
        check_scaler(input_scaler.as_ref(), network.layout.inputs())?;
        check_scaler(target_scaler.as_ref(), network.layout.outputs())?;
        if network.classes.is_some() {
            network.classes = Some(OutputClasses::from_stored(classes, network.layout.outputs())?);
        }
        check_labels(labels.len(), network.classes.as_ref())?;
        Ok(Perceptron {
            network: Network { input_scaler, target_scaler, history, ..network },
            labels,
        })
    }
}

impl<'de, F: Float, L: Deserialize<'de>> Deserialize<'de> for Perceptron<F, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = StoredPerceptron::<Vec<L>>::deserialize(deserializer)?;
        stored.into_perceptron().map_err(serde::de::Error::custom)
    }
}

impl<F: Float, L: Serialize + DeserializeOwned> Stored for Perceptron<F, L> {
    const KIND: &'static str = "nn/perceptron";
    const VERSION: u32 = 2;
}
