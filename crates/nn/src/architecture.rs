//! The architecture of a perceptron: its layer widths, activation functions and loss.

use faultwise_core::{InvalidSetting, Seed};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::NnError;

const MAX_LAYERS: usize = 1_000;
const MAX_WEIGHTS: usize = 100_000_000;

/// The function that a unit applies to its weighted sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activation {
    /// The identity.
    Linear,
    /// `1 / (1 + exp(-sum))`, from 0 to 1.
    Logistic,
    /// The hyperbolic tangent, from -1 to 1.
    Tanh,
    /// `max(0, sum)`.
    Relu,
}

/// The loss function. Training minimizes its weighted mean over the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// The mean of the outputs' squared errors, without a factor of 1/2.
    SquaredError,
    /// Each output is the probability of a label, and the loss is the mean of their
    /// cross-entropies. One output makes a binary classifier, and several make a multi-label
    /// classifier.
    BinaryCrossEntropy,
    /// The outputs are the probabilities of mutually exclusive classes.
    SoftmaxCrossEntropy,
}

impl Loss {
    /// Whether a network with this loss and this many outputs gives each row exactly one class.
    pub(crate) fn has_classes(self, outputs: usize) -> bool {
        match self {
            Self::SquaredError => false,
            Self::BinaryCrossEntropy => outputs == 1,
            Self::SoftmaxCrossEntropy => true,
        }
    }
}

/// The layer widths, activation functions and loss of a perceptron.
///
/// It also defines the order of the "flat weights", the single vector of all weights and biases.
/// Layers follow each other from the input side. Each has its matrix `w[input][output]` in
/// row-major order, and then its biases. A perceptron can have up to 1,000 layers and 100 million
/// weights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Architecture {
    /// The number of inputs, of units in each hidden layer, and of outputs.
    pub widths: Vec<usize>,
    /// The activation function of the hidden layers.
    pub activation: Activation,
    /// The activation function of the output layer. It must be `Linear` with a cross-entropy loss,
    /// which applies its own.
    pub output: Activation,
    /// The loss function, which also decides whether the outputs are numbers or probabilities.
    pub loss: Loss,
}

impl Architecture {
    /// Creates an architecture with linear outputs.
    pub fn new(widths: impl Into<Vec<usize>>, activation: Activation, loss: Loss) -> Self {
        Self { widths: widths.into(), activation, output: Activation::Linear, loss }
    }

    /// The number of weights and biases.
    pub fn weight_count(&self) -> usize {
        let layer =
            |(inputs, outputs): (usize, usize)| inputs.saturating_add(1).saturating_mul(outputs);
        self.layers().map(layer).fold(0, usize::saturating_add)
    }

    /// Returns the number of inputs and outputs of each layer of weights.
    pub(crate) fn layers(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        self.widths.windows(2).map(|pair| (pair[0], pair[1]))
    }

    pub(crate) fn inputs(&self) -> usize {
        self.widths[0]
    }

    pub(crate) fn outputs(&self) -> usize {
        self.widths[self.widths.len() - 1]
    }

    pub(crate) fn check(&self) -> Result<(), NnError> {
        InvalidSetting::at_least("the number of widths", self.widths.len(), 2)?;
        InvalidSetting::at_most("the number of layers", self.layers().len(), MAX_LAYERS)?;
        for &width in &self.widths {
            InvalidSetting::at_least("the width of a layer", width, 1)?;
        }
        InvalidSetting::at_most("the number of weights", self.weight_count(), MAX_WEIGHTS)?;
        let linear = self.output == Activation::Linear;
        NnError::require(
            linear || self.loss == Loss::SquaredError,
            "an output activation",
            "squared error",
        )?;
        let softmax = self.loss == Loss::SoftmaxCrossEntropy;
        NnError::require(!softmax || self.outputs() > 1, "softmax", "at least two classes")
    }

    /// Draws initial weights from a uniform distribution, with He initialization for layers that
    /// feed a ReLU and Glorot initialization for the others. Biases are zero.
    pub(crate) fn random_weights(&self, seed: Seed) -> Vec<f64> {
        let mut rng = seed.rng();
        let mut weights = Vec::with_capacity(self.weight_count());
        for (index, (inputs, outputs)) in self.layers().enumerate() {
            let feeds_relu = self.activation == Activation::Relu && index + 1 < self.layers().len();
            let fan = if feeds_relu { inputs } else { inputs + outputs };
            let limit = (6.0 / fan as f64).sqrt();
            weights
                .extend((0..inputs * outputs).map(|_| limit * (2.0 * rng.random::<f64>() - 1.0)));
            weights.extend(std::iter::repeat_n(0.0, outputs));
        }
        weights
    }
}
