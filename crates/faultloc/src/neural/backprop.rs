//! How BPN and GL2-DNN train a perceptron. `docs/gl2-dnn.md` gives the reason for each choice.

use faultwise_core::ndarray::{Array1, Array2, array};
use faultwise_core::{Dataset, Learner, Monitor, Seed, Silent};
use faultwise_nn::{Activation, Mlp, NnError, Perceptron, Scaling, Sgd};

use super::merged::{Merged, Table};
use crate::{LocateError, NetworkSettings, Ranking};

/// Rows are shrunk to at most this mean squared distance from their centre, so that one range of
/// learning rates suits programs of any size.
const MAX_SPREAD: f32 = 32.0;

pub(super) struct Backprop {
    pub settings: NetworkSettings,
    /// The tests of the whole spectrum, which the L2 weight is divided by.
    pub tests: usize,
    pub seed: Seed,
}

impl Backprop {
    pub(super) fn mlp(&self, inputs: usize) -> Result<Mlp, NnError> {
        let NetworkSettings { widths, learning_rate, epochs, l2 } = &self.settings;
        let mlp = Mlp::new(widths.iter().copied())
            .activation(Activation::Tanh)
            .scale_inputs(Scaling::None)
            .l2(l2 / self.tests as f64)
            .trainer(Sgd::new(*learning_rate))
            .epochs(*epochs)
            .batch_size(usize::MAX)
            .shuffle(false)
            .seed(self.seed);

        // The first layer starts at zero, so that no element is suspected for its random start. The
        // others are drawn as for one input, so that they do not depend on how columns were merged.
        let one_input = Dataset::new(array![[0.0_f32]], vec![true]);
        let (random, first) = (mlp.surface(&one_input)?, widths[0]);
        Ok(mlp
            .clone()
            .start_weights([&vec![0.0; inputs * first], &random.start()[first..]].concat()))
    }

    /// Trains on all tests, and ranks the elements.
    pub(super) fn rank(
        &self,
        merged: &Merged<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Ranking, LocateError> {
        let network = self.fit_with(&merged.whole_table(), monitor)?;
        merged.rank(|inputs| network.logits(&inputs))
    }
}

impl Learner<Table> for Backprop {
    type Model = Network;
    type Error = NnError;

    fn fit(&self, table: &Table) -> Result<Network, NnError> {
        self.fit_with(table, &Silent)
    }

    fn fit_with(&self, table: &Table, monitor: &dyn Monitor) -> Result<Network, NnError> {
        let centring = Centring::of(table);
        let perceptron =
            self.mlp(table.inputs.ncols())?.fit_with(&centring.table(table), monitor)?;
        Ok(Network { centring, perceptron })
    }
}

pub(super) struct Network {
    centring: Centring,
    perceptron: Perceptron<f32>,
}

impl Network {
    /// The log-odds of failing, because probabilities near 0 or 1 would round into ties.
    pub(super) fn logits(&self, inputs: &Array2<f32>) -> Result<Array2<f32>, NnError> {
        self.perceptron.logits(self.centring.apply(inputs))
    }

    /// The class-balanced cross-entropy on `table`.
    pub(super) fn loss(&self, table: &Table) -> Result<f64, NnError> {
        self.perceptron.loss(&self.centring.table(table))
    }
}

/// Without centring, elements that nearly all tests run would serve as a bias, and be ranked by that.
struct Centring {
    centre: Array1<f32>,
    factor: f32,
}

impl Centring {
    fn of(table: &Table) -> Self {
        let weights: Array1<f32> =
            table.weights.iter().flatten().map(|&weight| weight as f32).collect();
        let shares = &weights / weights.sum();
        let centre = shares.dot(&table.inputs);
        let squares = table.inputs.rows().into_iter().map(|row| row.dot(&row));
        let spread = shares.dot(&squares.collect::<Array1<f32>>()) - centre.dot(&centre);
        Self { centre, factor: (MAX_SPREAD / spread.max(MAX_SPREAD)).sqrt() }
    }

    fn apply(&self, inputs: &Array2<f32>) -> Array2<f32> {
        (inputs - &self.centre) * self.factor
    }

    fn table(&self, table: &Table) -> Table {
        let (targets, weights) = (table.targets.clone(), table.weights.clone());
        Dataset { inputs: self.apply(&table.inputs), targets, weights }
    }
}
