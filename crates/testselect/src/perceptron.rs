//! The change-risk perceptron of Danilov and Mugatina (2018).
//!
//! [`Observations`] counts, for each set of changed methods, how often each module had a defect.
//! [`ChangeRisk`] fits a small neural network to those frequencies. The resulting [`RiskModel`] gives
//! a module a full test if its predicted risk is above a threshold, and a smoke test otherwise.

use std::collections::BTreeMap;

use faultwise_core::ndarray::Array2;
use faultwise_core::{
    DataError, Dataset, InvalidSetting, Learner, Monitor, Predictor, Seed, Silent,
};
use faultwise_nn::{Activation, Loss, Mlp, Perceptron, Scaling, Trainer};
use serde::{Deserialize, Serialize};

/// With more weights than this, L-BFGS is faster than BFGS, whose matrix grows quadratically.
const MAX_BFGS_WEIGHTS: usize = 300;

/// The reason why the perceptron could not be trained or could not predict.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum RiskError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error(transparent)]
    Data(#[from] DataError),
    #[error(transparent)]
    Network(#[from] faultwise_nn::NnError),
}

/// The paper's table: for each set of changed methods, how often each module had a defect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "SavedObservations", try_from = "SavedObservations")]
pub struct Observations {
    methods: usize,
    modules: usize,
    rows: BTreeMap<Vec<bool>, Counts>,
}

/// What was observed for one set of changed methods.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Counts {
    changes: u32,
    /// The number of defects in each module.
    defects: Vec<u32>,
}

impl Counts {
    fn defect_frequency(&self, module: usize) -> f64 {
        f64::from(self.defects[module]) / f64::from(self.changes)
    }
}

/// The serialized form of [`Observations`]: the numbers of methods and modules, and the rows. JSON
/// cannot use lists as the keys of a map.
#[derive(Serialize, Deserialize)]
struct SavedObservations(usize, usize, Vec<SavedRow>);

/// The changed methods, and the two fields of [`Counts`].
type SavedRow = (Vec<bool>, (u32, Vec<u32>));

impl From<Observations> for SavedObservations {
    fn from(table: Observations) -> Self {
        let rows = table
            .rows
            .into_iter()
            .map(|(changed, counts)| (changed, (counts.changes, counts.defects)));
        Self(table.methods, table.modules, rows.collect())
    }
}

impl TryFrom<SavedObservations> for Observations {
    type Error = DataError;

    fn try_from(
        SavedObservations(methods, modules, rows): SavedObservations,
    ) -> Result<Self, DataError> {
        let mut table = Self::new(methods, modules);
        for (changed, (changes, defects)) in rows {
            table.check_lengths(changed.len(), defects.len())?;
            table.rows.insert(changed, Counts { changes, defects });
        }
        Ok(table)
    }
}

impl Observations {
    /// Creates an empty table for this many methods and modules.
    pub fn new(methods: usize, modules: usize) -> Self {
        Self { methods, modules, rows: BTreeMap::new() }
    }

    /// Adds one change: whether each method changed, and whether each module then had a defect.
    ///
    /// # Errors
    /// `changed` does not have an entry for each method, or `defects` for each module.
    pub fn add(&mut self, changed: &[bool], defects: &[bool]) -> Result<(), DataError> {
        self.check_lengths(changed.len(), defects.len())?;
        let no_counts = || Counts { changes: 0, defects: vec![0; defects.len()] };
        let counts = self.rows.entry(changed.into()).or_insert_with(no_counts);
        counts.changes += 1;
        for (count, &has_defect) in counts.defects.iter_mut().zip(defects) {
            *count += u32::from(has_defect);
        }
        Ok(())
    }

    /// Returns each set of changed methods, how often it occurred, and each module's defect frequency.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&[bool], u32, Vec<f64>)> {
        self.rows.iter().map(|(changed, counts)| {
            let frequencies = (0..self.modules).map(|module| counts.defect_frequency(module));
            (changed.as_slice(), counts.changes, frequencies.collect())
        })
    }

    fn check_lengths(&self, methods: usize, modules: usize) -> Result<(), DataError> {
        DataError::same_columns("changed methods", self.methods, methods)?;
        DataError::same_columns("modules' defects", self.modules, modules)
    }

    /// Returns one training example for each set of changed methods, weighted by how often it occurred.
    fn dataset(&self) -> Dataset<Array2<f64>, Array2<f64>> {
        let changed: Vec<&Vec<bool>> = self.rows.keys().collect();
        let counts: Vec<&Counts> = self.rows.values().collect();
        let inputs = Array2::from_shape_fn((changed.len(), self.methods), |(row, method)| {
            changed[row][method].into()
        });
        let targets = Array2::from_shape_fn((counts.len(), self.modules), |(row, module)| {
            counts[row].defect_frequency(module)
        });
        let weights: Vec<f64> = counts.iter().map(|counts| counts.changes.into()).collect();
        Dataset::new(inputs, targets).weighted(weights)
    }
}

/// Learns which modules a change to some methods puts at risk: a perceptron with one hidden layer
/// and logistic units, trained by BFGS on the squared error of the defect frequencies.
///
/// ```
/// use faultwise_testselect::{ChangeRisk, Depth, Learner, Observations};
///
/// // Two methods and three modules. Changing the second method tends to break the third module.
/// let mut table = Observations::new(2, 3);
/// table.add(&[true, false], &[true, false, false])?;
/// table.add(&[false, true], &[false, false, true])?;
/// table.add(&[false, true], &[false, false, false])?;
/// let model = ChangeRisk::new().fit(&table)?;
/// assert_eq!(model.plan(&[false, true])?, [Depth::Smoke, Depth::Smoke, Depth::Full]);
///
/// // A smoke test finds a defect in the second module.
/// let model = model.retrained(&[false, true], &[false, true, true])?;
/// assert_eq!(model.plan(&[false, true])?, [Depth::Smoke, Depth::Full, Depth::Full]);
/// # Ok::<(), faultwise_testselect::RiskError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangeRisk {
    hidden: usize,
    threshold: f64,
    iterations: usize,
    l2: f64,
    seed: Seed,
}

impl Default for ChangeRisk {
    fn default() -> Self {
        Self { hidden: 5, threshold: 0.3, iterations: 200, l2: 1e-5, seed: Seed::default() }
    }
}

impl ChangeRisk {
    /// Uses the paper's settings: five hidden units, and a threshold of 0.3.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of hidden units.
    #[must_use]
    pub fn hidden(self, hidden: usize) -> Self {
        Self { hidden, ..self }
    }

    /// Sets the probability of a defect above which a module is tested in full.
    #[must_use]
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Sets the maximum number of BFGS iterations. The default is 200.
    #[must_use]
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Sets the L2 penalty on the weights. The paper has none, but without one a frequency of 0 saturates
    /// its unit, and further training cannot move it. The default is 0.00001.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets the seed of the initial weights.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Trains the network `start` on `table`.
    fn train(
        self,
        start: Mlp,
        table: Observations,
        monitor: &dyn Monitor,
    ) -> Result<RiskModel, RiskError> {
        InvalidSetting::probability("threshold", self.threshold)?;
        InvalidSetting::at_least("iterations", self.iterations, 1)?;
        let weight_count = self.hidden.saturating_mul(table.methods.saturating_add(table.modules));
        let trainer = if weight_count <= MAX_BFGS_WEIGHTS { Trainer::Bfgs } else { Trainer::Lbfgs };
        let learner = start.trainer(trainer).epochs(self.iterations).l2(self.l2);
        Ok(RiskModel {
            network: learner.fit_with(&table.dataset(), monitor)?,
            table,
            settings: self,
        })
    }
}

impl Learner<Observations> for ChangeRisk {
    type Model = RiskModel;
    type Error = RiskError;

    fn fit(&self, table: &Observations) -> Result<RiskModel, RiskError> {
        self.fit_with(table, &Silent)
    }

    fn fit_with(
        &self,
        table: &Observations,
        monitor: &dyn Monitor,
    ) -> Result<RiskModel, RiskError> {
        InvalidSetting::at_least("hidden", self.hidden, 1)?;
        let start = Mlp::new([self.hidden])
            .activation(Activation::Logistic)
            .output(Activation::Logistic)
            .loss(Loss::SquaredError)
            .scale_inputs(Scaling::None)
            .scale_targets(Scaling::None)
            .seed(self.seed);
        self.train(start, table.clone(), monitor)
    }
}

/// How thoroughly to test a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Run only its smoke test.
    Smoke,
    /// Run all its tests.
    Full,
}

/// A trained [`ChangeRisk`]. Given which methods changed, it predicts each module's probability of a defect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RiskModel {
    network: Perceptron<f64>,
    table: Observations,
    settings: ChangeRisk,
}

impl RiskModel {
    /// Returns how to test each module after a change to these methods.
    ///
    /// # Errors
    /// `changed` does not have an entry for each method.
    pub fn plan(&self, changed: &[bool]) -> Result<Vec<Depth>, RiskError> {
        let depth = |risk| if risk > self.settings.threshold { Depth::Full } else { Depth::Smoke };
        Ok(self.predict(changed)?.into_iter().map(depth).collect())
    }

    /// Returns a copy of this model, trained further with one more change. The paper does that
    /// whenever a smoke test finds a defect.
    ///
    /// # Errors
    /// As for [`Observations::add`].
    pub fn retrained(&self, changed: &[bool], defects: &[bool]) -> Result<Self, RiskError> {
        let mut table = self.table.clone();
        table.add(changed, defects)?;
        self.settings.train(Mlp::warm_start(&self.network), table, &Silent)
    }

    /// Returns the network, which also reports whether its training converged.
    pub fn network(&self) -> &Perceptron<f64> {
        &self.network
    }
}

impl Predictor<&[bool]> for RiskModel {
    type Output = Vec<f64>;
    type Error = RiskError;

    fn predict(&self, changed: &[bool]) -> Result<Vec<f64>, RiskError> {
        let inputs =
            Array2::from_shape_fn((1, changed.len()), |(_, method)| f64::from(changed[method]));
        Ok(self.network.predict(&inputs)?.into_iter().collect())
    }
}
