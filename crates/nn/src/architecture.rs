//! The shape of a perceptron.

use faultwise_core::{InvalidSetting, Seed};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::NnError;

const MAX_LAYERS: usize = 1_000;
const MAX_WEIGHTS: usize = 100_000_000;

/// What a unit makes of its weighted sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activation {
    /// The sum itself.
    Linear,
    /// `1 / (1 + exp(-sum))`, from 0 to 1.
    Logistic,
    /// The hyperbolic tangent, from -1 to 1.
    Tanh,
    /// The sum if it is positive, or else 0.
    Relu,
}

/// What training minimises, as a weighted mean over the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    /// The mean of the outputs' squared errors, with no factor of a half.
    SquaredError,
    /// Each output is the probability of a label, and the loss the mean of their cross-entropies.
    /// One output tells two classes apart; several make a multi-label classifier.
    BinaryCrossEntropy,
    /// The outputs are the probabilities of classes that exclude each other.
    SoftmaxCrossEntropy,
}

/// The layers and units of a perceptron.
///
/// A perceptron's flat weights run layer by layer from the inputs: first `w[input][output]` row by
/// row, then the layer's biases. It may have 1,000 layers and 100 million weights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Architecture {
    /// The number of inputs, of units in each hidden layer, and of outputs.
    pub widths: Vec<usize>,
    /// The hidden units.
    pub activation: Activation,
    /// The output units under squared error. A cross-entropy brings its own, and needs `Linear` here.
    pub output: Activation,
    /// What the outputs mean, and how they are judged.
    pub loss: Loss,
}

impl Architecture {
    /// An architecture with linear outputs.
    pub fn new(widths: impl Into<Vec<usize>>, activation: Activation, loss: Loss) -> Self {
        Self { widths: widths.into(), activation, output: Activation::Linear, loss }
    }

    /// The number of weights and biases.
    pub fn weight_count(&self) -> usize {
        let layer =
            |(inputs, outputs): (usize, usize)| inputs.saturating_add(1).saturating_mul(outputs);
        self.layers().map(layer).fold(0, usize::saturating_add)
    }

    /// The inputs and outputs of each layer of weights.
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
        NnError::unless(
            linear || self.loss == Loss::SquaredError,
            "an output activation",
            "squared error",
        )?;
        let softmax = self.loss == Loss::SoftmaxCrossEntropy;
        NnError::unless(!softmax || self.outputs() > 1, "softmax", "at least two classes")
    }

    /// Uniform weights that keep the signal's variance from layer to layer, by He's rule before a
    /// ReLU and Glorot's elsewhere, and biases of zero.
    pub(crate) fn random_weights(&self, seed: Seed) -> Vec<f64> {
        let (mut rng, mut weights) = (seed.rng(), Vec::with_capacity(self.weight_count()));
        for (index, (inputs, outputs)) in self.layers().enumerate() {
            let rectified = self.activation == Activation::Relu && index + 1 < self.layers().len();
            let reach = (6.0 / if rectified { inputs } else { inputs + outputs } as f64).sqrt();
            weights
                .extend((0..inputs * outputs).map(|_| reach * (2.0 * rng.random::<f64>() - 1.0)));
            weights.extend(std::iter::repeat_n(0.0, outputs));
        }
        weights
    }
}
