//! Support vector regression.

use faultwise_core::metrics::Number;
use faultwise_core::model_file::Stored;
use faultwise_core::{
    ColumnStatistics, DataError, Dataset, InvalidSetting, Learner, Monitor, Predictor, Scaling,
    Seed, Silent, Table, check_finite,
};
use faultwise_math::Inputs;
use ndarray::{Array1, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::machine::deserialize_without_classes;
use crate::probability::laplace_scale;
use crate::settings::{Settings, shared_setters};
use crate::train::{Formulation, TrainingInput, Tube, train_single};
use crate::{EquivalentParameter, Machine, SvmError};

const DEFAULT_EPSILON: f64 = 0.1;

/// Support vector regression: epsilon-SVR, or with [`nu`](Self::nu), nu-SVR. Dense inputs and the
/// targets are standardized, and the other defaults are LIBSVM's.
///
/// ```
/// use faultwise_svm::ndarray::{Array, Axis, array};
/// use faultwise_svm::{Dataset, Learner, Predictor, Svr};
///
/// let angles = Array::linspace(0.0, 6.0, 50);
/// let data = Dataset::new(angles.view().insert_axis(Axis(1)), angles.mapv(f64::sin));
/// let model = Svr::new().c(10.0).epsilon(0.01).fit(&data)?;
/// assert!((model.predict(array![[1.0]])?[0] - 1.0_f64.sin()).abs() < 0.02);
/// # Ok::<(), faultwise_svm::SvmError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Svr {
    c: f64,
    /// This is `None` for the default, which is in the units of the scaled targets.
    tube: Option<Tube>,
    target_scaling: Scaling,
    pub(crate) settings: Settings,
}

impl Default for Svr {
    fn default() -> Self {
        Self { c: 1.0, tube: None, target_scaling: Scaling::Auto, settings: Settings::default() }
    }
}

impl Svr {
    /// An epsilon-SVR with C = 1 and epsilon = 0.1, both in the units of the scaled targets.
    pub fn new() -> Self {
        Self::default()
    }

    /// The cost of each unit by which a scaled target lies outside the tube.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// Makes this an epsilon-SVR, in which an error up to `epsilon` costs nothing. It is in the
    /// targets' original units.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { tube: Some(Tube::Epsilon(epsilon)), ..self }
    }

    /// Makes this a nu-SVR, whose tube is so wide that at most this fraction of the rows lie
    /// outside.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { tube: Some(Tube::Nu(nu)), ..self }
    }

    /// How the targets are scaled for training. Predictions are in the original units. By default
    /// the targets are standardized, unless they are all 0 or 1.
    #[must_use]
    pub fn scale_targets(self, target_scaling: Scaling) -> Self {
        Self { target_scaling, ..self }
    }

    /// Whether to estimate [`Regressor::error_scale`], by five-fold cross-validation.
    #[must_use]
    pub fn probabilities(mut self, probabilities: bool) -> Self {
        self.settings.probabilities = probabilities;
        self
    }

    /// The seed of the folds that estimate the errors. Nothing else is random.
    #[must_use]
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.settings.seed = seed.into();
        self
    }

    shared_setters!();

    pub(crate) fn train(
        &self,
        input: TrainingInput<'_>,
        targets: ArrayView2<'_, f64>,
    ) -> Result<Regressor, SvmError> {
        InvalidSetting::positive("c", self.c)?;
        match self.tube {
            Some(Tube::Epsilon(epsilon)) => InvalidSetting::non_negative("epsilon", epsilon)?,
            Some(Tube::Nu(nu)) => InvalidSetting::share("nu", nu)?,
            None => {}
        }
        input.check(targets.nrows())?;
        DataError::same_columns("targets", 1, targets.ncols())?;
        check_finite("targets", targets)?;

        let statistics = ColumnStatistics::from_table(targets, input.weights)?;
        let (centre, factor) = match self.target_scaling.scaler(&statistics) {
            Some(scaler) => (scaler.centres()[0], scaler.factors()[0]),
            None => (0.0, 1.0),
        };
        let tube = match self.tube {
            Some(Tube::Epsilon(epsilon)) => Tube::Epsilon(epsilon * factor),
            Some(tube) => tube,
            None => Tube::Epsilon(DEFAULT_EPSILON),
        };
        let formulation = Formulation::Regression { c: self.c, tube };
        let scaled_target = |row: usize| (targets[[row, 0]] - centre) * factor;
        let (mut machine, calibration) = train_single(input, formulation, &scaled_target)?;
        restore_target_units(&mut machine, centre, factor);
        Ok(Regressor {
            machine,
            error_scale: input.settings.probabilities.then(|| laplace_scale(&calibration) / factor),
        })
    }
}

/// Converts a machine that predicts `(target - centre) * factor` to one that predicts the target.
/// The objective in its report stays that of the scaled problem.
fn restore_target_units(machine: &mut Machine, centre: f64, factor: f64) {
    for coefficient in &mut machine.coefficients[0] {
        *coefficient /= factor;
    }
    machine.rho[0] = machine.rho[0] / factor - centre;
    if let Some(report) = &mut machine.report {
        let problem = &mut report.problems[0];
        problem.rho = machine.rho[0];
        if let Some(EquivalentParameter::Epsilon(epsilon)) = &mut problem.equivalent {
            *epsilon /= factor;
        }
    }
}

impl<X: Inputs, Y: Table<Cell: Number>> Learner<Dataset<X, Y>> for Svr {
    type Model = Regressor;
    type Error = SvmError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<Regressor, SvmError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(&self, data: &Dataset<X, Y>, monitor: &dyn Monitor) -> Result<Regressor, SvmError> {
        let inputs = &data.inputs.input_view();
        let targets = data.targets.table().mapv(Number::to_f64);
        let input = TrainingInput::new(inputs, data.weights.as_deref(), &self.settings, monitor);
        self.train(input, targets.view())
    }
}

/// A fitted [`Svr`] model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regressor {
    #[serde(deserialize_with = "deserialize_without_classes")]
    pub(crate) machine: Machine,
    pub(crate) error_scale: Option<f64>,
}

impl Regressor {
    /// The support vectors, their coefficients, and how training went.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The scale of a Laplace distribution of the errors on new rows, which is their mean absolute
    /// value, if the model was trained for probabilities.
    pub fn error_scale(&self) -> Option<f64> {
        self.error_scale
    }
}

impl<X: Inputs> Predictor<X> for Regressor {
    type Output = Array1<f64>;
    type Error = SvmError;

    fn predict(&self, inputs: X) -> Result<Array1<f64>, SvmError> {
        self.machine.single_decision_values(inputs)
    }
}

impl Stored for Regressor {
    const KIND: &'static str = "svm/regressor";
    const VERSION: u32 = 2;
}
