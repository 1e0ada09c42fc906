//! The change-risk perceptron of Danilov and Mugatina (2018).

use std::collections::BTreeMap;

use faultwise_core::ndarray::Array2;
use faultwise_core::{
    DataError, Dataset, InvalidSetting, Learner, Monitor, Predictor, Seed, Silent,
};
use faultwise_nn::{Activation, Loss, Mlp, Perceptron, Scaling, Trainer};
use serde::{Deserialize, Serialize};

/// Beyond this many weights, BFGS's square matrix costs more than it gains, and L-BFGS takes over.
const MAX_BFGS_WEIGHTS: usize = 300;

/// Why the perceptron could not be trained or asked.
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
#[serde(into = "Listed", try_from = "Listed")]
pub struct Observations {
    methods: usize,
    modules: usize,
    rows: BTreeMap<Vec<bool>, Counts>,
}

/// The number of changes, and of defects in each module.
type Counts = (u32, Vec<u32>);

/// JSON has no maps with lists as keys.
#[derive(Serialize, Deserialize)]
struct Listed(usize, usize, Vec<(Vec<bool>, Counts)>);

impl From<Observations> for Listed {
    fn from(table: Observations) -> Self {
        Self(table.methods, table.modules, table.rows.into_iter().collect())
    }
}

impl TryFrom<Listed> for Observations {
    type Error = DataError;

    fn try_from(Listed(methods, modules, rows): Listed) -> Result<Self, DataError> {
        for (changed, (_, defects)) in &rows {
            DataError::same_columns("changed methods", methods, changed.len())?;
            DataError::same_columns("modules' defects", modules, defects.len())?;
        }
        Ok(Self { methods, modules, rows: rows.into_iter().collect() })
    }
}

impl Observations {
    /// An empty table for this many methods and modules.
    pub fn new(methods: usize, modules: usize) -> Self {
        Self { methods, modules, rows: BTreeMap::new() }
    }

    /// Adds one change: whether each method changed, and whether each module then had a defect.
    ///
    /// # Errors
    /// A list is not as long as the table is wide.
    pub fn add(&mut self, changed: &[bool], defects: &[bool]) -> Result<(), DataError> {
        DataError::same_columns("changed methods", self.methods, changed.len())?;
        DataError::same_columns("modules' defects", self.modules, defects.len())?;
        let row = self.rows.entry(changed.into()).or_insert_with(|| (0, vec![0; defects.len()]));
        row.0 += 1;
        row.1.iter_mut().zip(defects).for_each(|(count, &defect)| *count += u32::from(defect));
        Ok(())
    }

    /// Each set of changed methods, with how often it was seen and each module's defect frequency.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&[bool], u32, Vec<f64>)> {
        self.rows.iter().map(|(changed, (changes, defects))| {
            let frequency = |&count: &u32| f64::from(count) / f64::from(*changes);
            (&changed[..], *changes, defects.iter().map(frequency).collect())
        })
    }

    /// A set of changed methods weighs as often as it was seen.
    fn dataset(&self) -> Dataset<Array2<f64>, Array2<f64>> {
        let rows: Vec<_> = self.rows().collect();
        let inputs =
            Array2::from_shape_fn((rows.len(), self.methods), |(row, at)| rows[row].0[at].into());
        let targets =
            Array2::from_shape_fn((rows.len(), self.modules), |(row, at)| rows[row].2[at]);
        Dataset::new(inputs, targets)
            .weighted(rows.iter().map(|row| row.1.into()).collect::<Vec<f64>>())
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
    /// The paper's settings: five hidden units, and a threshold of 0.3.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of hidden units.
    #[must_use]
    pub fn hidden(self, hidden: usize) -> Self {
        Self { hidden, ..self }
    }

    /// The chance of a defect above which a module is tested in full.
    #[must_use]
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// The most iterations of BFGS. The default is 200.
    #[must_use]
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// The penalty on the weights. The paper has none, but without one a frequency of 0 saturates
    /// its unit, and further training cannot move it. The default is 0.00001.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// The source of the first weights.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    fn train(
        self,
        start: Mlp,
        table: Observations,
        monitor: &dyn Monitor,
    ) -> Result<RiskModel, RiskError> {
        InvalidSetting::probability("threshold", self.threshold)?;
        InvalidSetting::at_least("iterations", self.iterations, 1)?;
        let weights = self.hidden.saturating_mul(table.methods.saturating_add(table.modules));
        let trainer = if weights <= MAX_BFGS_WEIGHTS { Trainer::Bfgs } else { Trainer::Lbfgs };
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
    /// Only its smoke test.
    Smoke,
    /// All its tests.
    Full,
}

/// A trained [`ChangeRisk`]. Given which methods changed, it predicts each module's chance of a defect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RiskModel {
    network: Perceptron<f64>,
    table: Observations,
    settings: ChangeRisk,
}

impl RiskModel {
    /// How to test each module after a change to these methods.
    ///
    /// # Errors
    /// `changed` does not have an entry for each method.
    pub fn plan(&self, changed: &[bool]) -> Result<Vec<Depth>, RiskError> {
        let depth = |risk| if risk > self.settings.threshold { Depth::Full } else { Depth::Smoke };
        Ok(self.predict(changed)?.into_iter().map(depth).collect())
    }

    /// This model, trained further with one more change in its table. The paper does so whenever a
    /// smoke test finds a defect.
    ///
    /// # Errors
    /// As for [`Observations::add`].
    pub fn retrained(&self, changed: &[bool], defects: &[bool]) -> Result<Self, RiskError> {
        let mut table = self.table.clone();
        table.add(changed, defects)?;
        self.settings.train(Mlp::warm_start(&self.network), table, &Silent)
    }

    /// The network, which tells how its training went.
    pub fn network(&self) -> &Perceptron<f64> {
        &self.network
    }
}

impl Predictor<&[bool]> for RiskModel {
    type Output = Vec<f64>;
    type Error = RiskError;

    fn predict(&self, changed: &[bool]) -> Result<Vec<f64>, RiskError> {
        let inputs = Array2::from_shape_fn((1, changed.len()), |(_, at)| f64::from(changed[at]));
        Ok(self.network.predict(&inputs)?.into_iter().collect())
    }
}
