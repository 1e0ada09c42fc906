//! A trained multilayer perceptron, and its stored form.

use approx::{AbsDiffEq, RelativeEq};
use faultwise_core::model_file::Stored;
use faultwise_core::{Dataset, Objective, Predictor, Table};
use faultwise_math::{Float, Matrix};
use ndarray::{Array1, Array2};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::most_probable;
use crate::engine::{Layout, Outputs, Purpose};
use crate::{
    Architecture, History, Inputs, Loss, Mlp, NnError, Real, RowPredictor, Scaler, Target,
};

/// A multilayer perceptron in the precision `F`, together with the scaling of its training data.
/// [`Mlp`] trains one.
///
/// It predicts a row of outputs for each row of inputs. With the squared-error loss these are
/// numbers in the targets' units, and otherwise they are probabilities.
#[derive(Clone, Debug)]
pub struct Perceptron<F> {
    architecture: Architecture,
    pub(crate) layout: Layout,
    /// The weights and biases, arranged as `layout` says.
    pub(crate) packed: Matrix<F>,
    pub(crate) input_scaler: Option<Scaler>,
    pub(crate) target_scaler: Option<Scaler>,
    pub(crate) history: Option<History>,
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
        architecture.check()?;
        check_weights::<F>(&architecture, weights)?;
        let layout = Layout::new::<F>(&architecture, Purpose::Prediction);
        let mut packed = layout.zeros();
        layout.pack(weights, packed.cells_mut());
        Ok(Self {
            architecture,
            layout,
            packed,
            input_scaler: None,
            target_scaler: None,
            history: None,
        })
    }

    /// The layer widths, activation functions and loss.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Returns all weights and biases as one vector, in the order that [`Architecture`] defines.
    /// They map scaled inputs to scaled outputs.
    pub fn weights(&self) -> Vec<f64> {
        self.layout.flat(self.packed.cells())
    }

    /// The scaler of the inputs, if they are scaled.
    pub fn input_scaler(&self) -> Option<&Scaler> {
        self.input_scaler.as_ref()
    }

    /// The scaler of the targets, if they were scaled. Predictions are converted back to the
    /// original units.
    pub fn target_scaler(&self) -> Option<&Scaler> {
        self.target_scaler.as_ref()
    }

    /// The training history. A perceptron that was created from weights has none.
    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    fn eq_ignoring_weights(&self, other: &Self) -> bool {
        (&self.architecture, &self.input_scaler, &self.target_scaler)
            == (&other.architecture, &other.input_scaler, &other.target_scaler)
    }
}

impl<F: Real> Perceptron<F> {
    /// Creates a predictor for single rows that does not allocate.
    pub fn row_predictor(&self) -> RowPredictor<'_, F> {
        RowPredictor::new(self)
    }

    /// Returns the outputs before they are converted to probabilities. Unlike probabilities, logits
    /// still rank rows about which the model is very confident. With the squared-error loss they
    /// equal the predictions.
    ///
    /// # Errors
    /// Fails in the same cases as [`predict`](Predictor::predict).
    pub fn logits(&self, inputs: impl Inputs<Float = F>) -> Result<Array2<F>, NnError> {
        (F::compiled().predict)(self, inputs.input_view(), Outputs::Logits)
    }

    /// Returns the most probable class of each row. A binary classifier returns 0 or 1.
    ///
    /// # Errors
    /// Fails like [`predict`](Predictor::predict), and for a regression or multi-label model.
    pub fn predict_classes(
        &self,
        inputs: impl Inputs<Float = F>,
    ) -> Result<Array1<usize>, NnError> {
        let classifies = match self.architecture.loss {
            Loss::SquaredError => false,
            Loss::BinaryCrossEntropy => self.architecture.outputs() == 1,
            Loss::SoftmaxCrossEntropy => true,
        };
        NnError::require(classifies, "predict_classes", "a binary or multi-class classifier")?;
        Ok(most_probable(self.predict(inputs)?.view()))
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

impl<F: Real, X: Inputs<Float = F>> Predictor<X> for Perceptron<F> {
    type Output = Array2<F>;
    type Error = NnError;

    fn predict(&self, inputs: X) -> Result<Array2<F>, NnError> {
        (F::compiled().predict)(self, inputs.input_view(), Outputs::Final)
    }
}

pub(crate) fn check_weights<F: Float>(
    architecture: &Architecture,
    weights: &[f64],
) -> Result<(), NnError> {
    NnError::same_count("weights", architecture.weight_count(), weights.len())?;
    match weights.iter().position(|&weight| !F::of(weight).is_finite()) {
        Some(index) => {
            Err(NnError::WeightNotFinite { index, value: F::of(weights[index]).widen() })
        }
        None => Ok(()),
    }
}

/// Compares what the perceptrons compute, not their histories.
impl<F: Float> PartialEq for Perceptron<F> {
    fn eq(&self, other: &Self) -> bool {
        self.eq_ignoring_weights(other) && self.packed == other.packed
    }
}

/// The tolerance applies to the weights.
impl<F: Float> AbsDiffEq for Perceptron<F> {
    type Epsilon = f64;

    fn default_epsilon() -> f64 {
        F::epsilon().widen()
    }

    fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
        self.relative_eq(other, epsilon, 0.0)
    }
}

impl<F: Float> RelativeEq for Perceptron<F> {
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
struct StoredPerceptron {
    architecture: Architecture,
    input_scaler: Option<Scaler>,
    target_scaler: Option<Scaler>,
    weights: Vec<f64>,
    history: Option<History>,
}

impl<F: Float> Serialize for Perceptron<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { architecture, input_scaler, target_scaler, history, .. } = self.clone();
        StoredPerceptron {
            architecture,
            input_scaler,
            target_scaler,
            weights: self.weights(),
            history,
        }
        .serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for Perceptron<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredPerceptron { architecture, input_scaler, target_scaler, weights, history } =
            StoredPerceptron::deserialize(deserializer)?;
        let checked = Self::new(architecture, &weights).and_then(|model| {
            if let Some(scaler) = &input_scaler {
                scaler.check(model.layout.inputs())?;
            }
            if let Some(scaler) = &target_scaler {
                scaler.check(model.layout.outputs())?;
            }
            Ok(Self { input_scaler, target_scaler, history, ..model })
        });
        checked.map_err(serde::de::Error::custom)
    }
}

impl<F: Float> Stored for Perceptron<F> {
    const KIND: &'static str = "nn/perceptron";
    const VERSION: u32 = 1;
}
