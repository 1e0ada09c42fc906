//! Training a multilayer perceptron by full-batch gradient descent, as both the backpropagation
//! network (BPN) and GL2-DNN do. Each input row is the coverage of a test, and its target is
//! whether the test failed. `docs/gl2-dnn.md` gives the reason for each choice.

use faultwise_core::ndarray::{Array2, array};
use faultwise_core::{
    ColumnStatistics, DataError, Dataset, Learner, Monitor, Scaler, Seed, Silent, Transform,
};
use faultwise_nn::{Activation, Mlp, NnError, Perceptron, Scaling, Sgd};

use super::merged::{MergedSpectrum, TrainingData};
use super::training_error;
use crate::{LocateError, NetworkSettings, Ranking};

/// Rows are scaled down to at most this mean squared distance from their centre, so that one range
/// of learning rates suits programs of any size.
const MAX_TOTAL_VARIANCE: f64 = 32.0;

/// A learner for a perceptron with fixed hyperparameters.
pub(super) struct Backprop {
    pub settings: NetworkSettings,
    /// The number of tests in the whole spectrum, by which the L2 weight is divided.
    pub test_count: usize,
    pub seed: Seed,
}

impl Backprop {
    /// Builds the untrained perceptron for this many inputs.
    pub(super) fn mlp(&self, inputs: usize) -> Result<Mlp, NnError> {
        let NetworkSettings { widths, learning_rate, epochs, l2 } = &self.settings;
        let mlp = Mlp::new(widths.iter().copied())
            .activation(Activation::Tanh)
            .scale_inputs(Scaling::None)
            .l2(l2 / self.test_count as f64)
            .trainer(Sgd::new(*learning_rate))
            .epochs(*epochs)
            .batch_size(usize::MAX)
            .shuffle(false)
            .seed(self.seed);

        // The first layer starts at zero, so that random weights make no element look suspicious.
        // The others are drawn as if there were one input, so that they do not depend on how
        // columns were merged.
        let one_input = Dataset::new(array![[0.0_f32]], vec![true]);
        let random = mlp.surface(&one_input)?;
        let first_width = widths[0];
        let mut start = vec![0.0; inputs * first_width];
        start.extend_from_slice(&random.start()[first_width..]);
        Ok(mlp.clone().start_weights(start))
    }

    /// Trains on all tests, and ranks the elements.
    pub(super) fn rank(
        &self,
        merged: &MergedSpectrum<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Ranking, LocateError> {
        let network = self.fit_with(&merged.all_training_data(), monitor)?;
        merged.rank(|inputs| network.logits(&inputs))
    }
}

impl Learner<TrainingData> for Backprop {
    type Model = Network;
    type Error = LocateError;

    fn fit(&self, data: &TrainingData) -> Result<Network, LocateError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(&self, data: &TrainingData, monitor: &dyn Monitor) -> Result<Network, LocateError> {
        let scaler = fit_scaler(data).map_err(training_error)?;
        let perceptron =
            self.mlp(data.inputs.ncols())?.fit_with(&scaled(&scaler, data)?, monitor)?;
        Ok(Network { scaler, perceptron })
    }
}

/// A trained perceptron, with the scaling of its inputs.
pub(super) struct Network {
    scaler: Scaler,
    perceptron: Perceptron<f32>,
}

impl Network {
    /// Returns the log-odds of failing. Probabilities near 0 or 1 would be rounded into ties.
    pub(super) fn logits(&self, inputs: &Array2<f32>) -> Result<Array2<f32>, LocateError> {
        Ok(self.perceptron.logits(self.scaler.transform(inputs.view()).map_err(training_error)?)?)
    }

    /// The class-balanced cross-entropy on `data`.
    pub(super) fn loss(&self, data: &TrainingData) -> Result<f64, LocateError> {
        Ok(self.perceptron.loss(&scaled(&self.scaler, data)?)?)
    }
}

/// Centres the inputs, and scales all by one factor. Without that, the elements that nearly all
/// tests run would act as a bias term, and their scores would reflect the bias.
fn fit_scaler(data: &TrainingData) -> Result<Scaler, DataError> {
    let columns = ColumnStatistics::from_table(data.inputs.view(), data.weights.as_deref())?;
    let variance: f64 = columns.iter().map(|column| column.deviation.powi(2)).sum();
    let factor = (MAX_TOTAL_VARIANCE / variance.max(MAX_TOTAL_VARIANCE)).sqrt();
    Scaler::new(columns.iter().map(|column| column.mean).collect(), vec![factor; columns.len()])
}

fn scaled(scaler: &Scaler, data: &TrainingData) -> Result<TrainingData, LocateError> {
    let inputs = scaler.transform(data.inputs.view()).map_err(training_error)?;
    Ok(Dataset { inputs, targets: data.targets.clone(), weights: data.weights.clone() })
}
