//! Linear support vector regression.

use faultwise_core::metrics::Number;
use faultwise_core::model_file::Stored;
use faultwise_core::{
    ColumnStatistics, Dataset, InvalidSetting, Learner, Monitor, Predictor, Scaling, Silent, Table,
    check_finite,
};
use faultwise_math::Inputs;
use ndarray::{Array1, Axis};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::settings::{Settings, Task, check_data, linear_setters};
use super::{Coefficients, Loss, Targets};
use crate::SvmError;

const DEFAULT_EPSILON: f64 = 0.1;

/// Linear support vector regression. Dense inputs and the targets are standardized. With an
/// [`epsilon`](Self::epsilon) of 0 this is ridge regression, or with the L1 penalty, the lasso.
///
/// ```
/// use faultwise_svm::ndarray::array;
/// use faultwise_svm::{Dataset, Learner, LinearSvr, Predictor};
///
/// let data = Dataset::new(array![[1.0], [2.0], [3.0], [4.0]], vec![110.0, 120.0, 130.0, 140.0]);
/// let model = LinearSvr::new().c(100.0).epsilon(0.0).fit(&data)?;
/// assert!((model.predict(array![[5.0]])?[0] - 150.0).abs() < 0.1);
/// # Ok::<(), faultwise_svm::SvmError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvr {
    /// This is `None` for the default, which is in the units of the scaled targets.
    epsilon: Option<f64>,
    squared: bool,
    target_scaling: Scaling,
    settings: Settings,
}

impl Default for LinearSvr {
    fn default() -> Self {
        Self {
            epsilon: None,
            squared: true,
            target_scaling: Scaling::Auto,
            settings: Settings::default(),
        }
    }
}

impl LinearSvr {
    /// A regressor with the squared loss and the L2 penalty. C is 1 and epsilon 0.1, both in the
    /// units of the scaled targets.
    pub fn new() -> Self {
        Self::default()
    }

    /// The largest error that costs nothing, in the targets' original units.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }

    /// Whether the error beyond epsilon is squared, as it is by default. Otherwise outliers matter
    /// less, and training takes longer.
    #[must_use]
    pub fn squared(self, squared: bool) -> Self {
        Self { squared, ..self }
    }

    /// How the targets are scaled for training. Predictions are in the original units. By default
    /// the targets are standardized, unless they are all 0 or 1.
    #[must_use]
    pub fn scale_targets(self, target_scaling: Scaling) -> Self {
        Self { target_scaling, ..self }
    }

    linear_setters!();
}

impl<X: Inputs, Y: Table<Cell: Number>> Learner<Dataset<X, Y>> for LinearSvr {
    type Model = LinearRegressor;
    type Error = SvmError;

    fn fit(&self, data: &Dataset<X, Y>) -> Result<LinearRegressor, SvmError> {
        self.fit_with(data, &Silent)
    }

    fn fit_with(
        &self,
        data: &Dataset<X, Y>,
        monitor: &dyn Monitor,
    ) -> Result<LinearRegressor, SvmError> {
        InvalidSetting::non_negative("epsilon", self.epsilon.unwrap_or(DEFAULT_EPSILON))?;
        let inputs = data.inputs.input_view();
        let targets = data.targets.table().mapv(Number::to_f64);
        let row_weights = data.weights.as_deref();
        check_data(&inputs, targets.dim(), row_weights)?;
        check_finite("targets", targets.view())?;

        let statistics = ColumnStatistics::from_table(targets.view(), row_weights)?;
        let (centre, factor) = match self.target_scaling.scaler(&statistics) {
            // Centring would bring in an intercept.
            Some(scaler) if self.settings.bias == 0.0 => (0.0, scaler.factors()[0]),
            Some(scaler) => (scaler.centres()[0], scaler.factors()[0]),
            None => (0.0, 1.0),
        };
        let scaled: Vec<f64> = targets.iter().map(|target| (target - centre) * factor).collect();
        let epsilon = self.epsilon.map_or(DEFAULT_EPSILON, |epsilon| epsilon * factor);
        let loss = Loss::Insensitive { epsilon, squared: self.squared };
        let task = Task { loss, targets: Targets::Values(&scaled), row_weights, monitor };
        let mut coefficients = self.settings.fit(inputs, task)?;
        coefficients.rescale(1.0 / factor, centre);
        Ok(LinearRegressor { coefficients })
    }
}

/// A fitted [`LinearSvr`] model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinearRegressor {
    #[serde(deserialize_with = "deserialize_one_output")]
    coefficients: Coefficients,
}

fn deserialize_one_output<'de, D: Deserializer<'de>>(source: D) -> Result<Coefficients, D::Error> {
    let coefficients = Coefficients::deserialize(source)?;
    if !coefficients.has_outputs(1) {
        return Err(de::Error::custom("a regressor must have one output"));
    }
    Ok(coefficients)
}

impl LinearRegressor {
    /// The weights, and how training went. The objective is that of the scaled problem.
    pub fn coefficients(&self) -> &Coefficients {
        &self.coefficients
    }
}

impl<X: Inputs> Predictor<X> for LinearRegressor {
    type Output = Array1<f64>;
    type Error = SvmError;

    fn predict(&self, inputs: X) -> Result<Array1<f64>, SvmError> {
        Ok(self.coefficients.checked_scores(inputs.input_view())?.remove_axis(Axis(1)))
    }
}

impl Stored for LinearRegressor {
    const KIND: &'static str = "svm/linear-regressor";
    const VERSION: u32 = 1;
}
