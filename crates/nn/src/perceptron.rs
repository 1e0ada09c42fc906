//! A perceptron with its weights.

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

/// A perceptron in the precision `F`, with the scaling that it was trained under. [`Mlp`] fits one.
///
/// It predicts a row of outputs for each row of inputs: numbers in the targets' units under squared
/// error, and otherwise probabilities.
#[derive(Clone, Debug)]
pub struct Perceptron<F> {
    architecture: Architecture,
    pub(crate) layout: Layout,
    pub(crate) packed: Matrix<F>,
    pub(crate) input_scaler: Option<Scaler>,
    pub(crate) target_scaler: Option<Scaler>,
    pub(crate) history: Option<History>,
}

impl<F: Float> Perceptron<F> {
    /// The perceptron with these flat `weights`, in the order that [`Architecture`] gives, and no
    /// scaling.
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
    /// The architecture is impossible or too large, or the weights do not fit it or are not finite.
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

    /// Its layers and units.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// All weights and biases as one vector, in the order that [`Architecture`] gives. They act on
    /// scaled inputs, and give scaled outputs.
    pub fn weights(&self) -> Vec<f64> {
        self.layout.flat(self.packed.cells())
    }

    /// How inputs are scaled, if they are.
    pub fn input_scaler(&self) -> Option<&Scaler> {
        self.input_scaler.as_ref()
    }

    /// How targets were scaled, if they were. Predictions are scaled back.
    pub fn target_scaler(&self) -> Option<&Scaler> {
        self.target_scaler.as_ref()
    }

    /// How training went, and whether it converged. A perceptron made from weights has no history.
    pub fn history(&self) -> Option<&History> {
        self.history.as_ref()
    }

    fn same_but_for_weights(&self, other: &Self) -> bool {
        (&self.architecture, &self.input_scaler, &self.target_scaler)
            == (&other.architecture, &other.input_scaler, &other.target_scaler)
    }
}

impl<F: Real> Perceptron<F> {
    /// What predicts for single rows without allocating.
    pub fn row_predictor(&self) -> RowPredictor<'_, F> {
        RowPredictor::new(self)
    }

    /// The outputs before they are turned into probabilities. Unlike those, they still tell apart
    /// rows of which the model is very sure. Under squared error they are the predictions.
    ///
    /// # Errors
    /// As for [`predict`](Predictor::predict).
    pub fn logits(&self, inputs: impl Inputs<Float = F>) -> Result<Array2<F>, NnError> {
        (F::compiled().predict)(self, inputs.input_view(), Outputs::Logits)
    }

    /// The most probable class of each row. A single label gives 0 or 1.
    ///
    /// # Errors
    /// The model predicts numbers or several labels, or as for [`predict`](Predictor::predict).
    pub fn predict_classes(
        &self,
        inputs: impl Inputs<Float = F>,
    ) -> Result<Array1<usize>, NnError> {
        let classifies = match self.architecture.loss {
            Loss::SquaredError => false,
            Loss::BinaryCrossEntropy => self.architecture.outputs() == 1,
            Loss::SoftmaxCrossEntropy => true,
        };
        NnError::unless(classifies, "predict_classes", "a model of one label or of classes")?;
        Ok(most_probable(self.predict(inputs)?.view()))
    }

    /// The weighted mean loss on `data`, without a penalty, and in scaled units as in the history.
    ///
    /// # Errors
    /// The data is empty or not finite, or does not fit the model, or the loss overflows.
    pub fn loss<X, Y>(&self, data: &Dataset<X, Y>) -> Result<f64, NnError>
    where
        X: Inputs<Float = F>,
        Y: Table<Cell: Target>,
    {
        let surface = Mlp::warm_start(self).surface(data)?;
        let loss = surface.value(surface.start());
        NnError::unless(loss.is_finite(), "the loss", "outputs and errors that do not overflow")?;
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
        self.same_but_for_weights(other) && self.packed == other.packed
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
        self.same_but_for_weights(other)
            && self.weights()[..].relative_eq(&other.weights()[..], epsilon, max_relative)
    }
}

/// A perceptron as it is stored, free of this CPU's padding. Either precision reads the other's.
#[derive(Serialize, Deserialize)]
struct Plain {
    architecture: Architecture,
    input_scaler: Option<Scaler>,
    target_scaler: Option<Scaler>,
    weights: Vec<f64>,
    history: Option<History>,
}

impl<F: Float> Serialize for Perceptron<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { architecture, input_scaler, target_scaler, history, .. } = self.clone();
        Plain { architecture, input_scaler, target_scaler, weights: self.weights(), history }
            .serialize(serializer)
    }
}

impl<'de, F: Float> Deserialize<'de> for Perceptron<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Plain { architecture, input_scaler, target_scaler, weights, history } =
            Plain::deserialize(deserializer)?;
        let checked = Self::new(architecture, &weights).and_then(|model| {
            input_scaler.as_ref().map_or(Ok(()), |scaler| scaler.check(model.layout.inputs()))?;
            target_scaler.as_ref().map_or(Ok(()), |scaler| scaler.check(model.layout.outputs()))?;
            Ok(Self { input_scaler, target_scaler, history, ..model })
        });
        checked.map_err(serde::de::Error::custom)
    }
}

impl<F: Float> Stored for Perceptron<F> {
    const KIND: &'static str = "nn/perceptron";
    const VERSION: u32 = 1;
}
