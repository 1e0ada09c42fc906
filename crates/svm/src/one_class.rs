//! Novelty detection.

use faultwise_core::model_file::Stored;
use faultwise_core::{
    ClassPredictor, Classes, Dataset, InvalidSetting, Learner, Monitor, Predictor, Silent,
};
use faultwise_math::{Float, Inputs, SparseRows};
use ndarray::{Array1, Array2, ArrayBase, Axis, Data, Ix2, stack};
use serde::{Deserialize, Serialize};

use crate::machine::deserialize_without_classes;
use crate::probability::DensityMarks;
use crate::settings::{Settings, shared_setters};
use crate::train::{Formulation, TrainingInput, train_single};
use crate::{Machine, SvmError};

/// The one-class SVM, which learns the region that most rows lie in. It is fitted to inputs alone,
/// or to a [`Dataset`], of which it uses the weights and ignores the targets.
///
/// ```
/// use faultwise_svm::ndarray::{Array2, array};
/// use faultwise_svm::{Learner, OneClass, Predictor};
///
/// let usual = Array2::from_shape_fn((100, 2), |(row, column)| [row % 10, row / 10][column] as f64 / 10.0);
/// let region = OneClass::new().nu(0.05).fit(&usual)?;
/// assert_eq!(region.predict(array![[0.5, 0.5], [3.0, 0.5]])?, array![true, false]);
/// # Ok::<(), faultwise_svm::SvmError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct OneClass {
    nu: f64,
    pub(crate) settings: Settings,
}

impl Default for OneClass {
    fn default() -> Self {
        Self { nu: 0.5, settings: Settings::default() }
    }
}

impl OneClass {
    /// A machine with LIBSVM's nu of 0.5, which leaves half of the rows outside.
    pub fn new() -> Self {
        Self::default()
    }

    /// The fraction of the training rows that may lie outside the region.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { nu, ..self }
    }

    /// Whether to calibrate [`Region::probabilities`], on the training rows.
    #[must_use]
    pub fn probabilities(mut self, probabilities: bool) -> Self {
        self.settings.probabilities = probabilities;
        self
    }

    shared_setters!();

    pub(crate) fn train(&self, input: TrainingInput<'_>) -> Result<Region, SvmError> {
        InvalidSetting::share("nu", self.nu)?;
        input.check(input.inputs.rows())?;
        let (machine, calibration) =
            train_single(input, Formulation::OneClass { nu: self.nu }, &|_| 1.0)?;
        let marks =
            input.settings.probabilities.then(|| DensityMarks::fit(&calibration)).transpose()?;
        Ok(Region { machine, marks })
    }
}

/// Implements `Learner` for one type of data, given expressions for its inputs and weights.
macro_rules! impl_learner {
    ([$($generics:tt)*] $data:ty, $name:ident => $inputs:expr, $weights:expr) => {
        impl<$($generics)*> Learner<$data> for OneClass {
            type Model = Region;
            type Error = SvmError;

            fn fit(&self, data: &$data) -> Result<Region, SvmError> {
                self.fit_with(data, &Silent)
            }

            fn fit_with(&self, $name: &$data, monitor: &dyn Monitor) -> Result<Region, SvmError> {
                self.train(TrainingInput::new(&$inputs.input_view(), $weights, &self.settings, monitor))
            }
        }
    };
}
impl_learner!([X: Inputs, Y] Dataset<X, Y>, data => data.inputs, data.weights.as_deref());
impl_learner!([F: Float, S: Data<Elem = F>] ArrayBase<S, Ix2>, inputs => inputs, None);
impl_learner!([F: Float] SparseRows<F>, inputs => inputs, None);

/// A fitted [`OneClass`] model. It predicts `true` for a row inside, and `false` for an outlier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    #[serde(deserialize_with = "deserialize_without_classes")]
    pub(crate) machine: Machine,
    pub(crate) marks: Option<DensityMarks>,
}

impl Region {
    /// The support vectors, their coefficients, and how training went.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// For each row, a value that is positive inside the region, and lower the more unusual the row
    /// is.
    ///
    /// # Errors
    /// The inputs are empty, not finite, or of another width than the training inputs.
    pub fn decision_values(&self, inputs: impl Inputs) -> Result<Array1<f64>, SvmError> {
        self.machine.single_decision_values(inputs)
    }

    /// For each row, the probability that it is normal, in steps of a tenth. On the boundary it is
    /// a half.
    ///
    /// # Errors
    /// The model was not trained for probabilities, or as for
    /// [`decision_values`](Self::decision_values).
    pub fn probabilities(&self, inputs: impl Inputs) -> Result<Array1<f64>, SvmError> {
        let marks = self.marks.ok_or(SvmError::NoProbabilities)?;
        Ok(self.decision_values(inputs)?.mapv_into(|decision| marks.probability(decision)))
    }
}

impl<X: Inputs> Predictor<X> for Region {
    type Output = Array1<bool>;
    type Error = SvmError;

    fn predict(&self, inputs: X) -> Result<Array1<bool>, SvmError> {
        Ok(self.decision_values(inputs)?.mapv(|decision| decision > 0.0))
    }
}

impl Classes<bool> for Region {
    fn classes(&self) -> Vec<bool> {
        vec![false, true]
    }
}

/// The first column is for outliers, and the second for normal rows.
impl<X: Inputs> ClassPredictor<X> for Region {
    fn scores(&self, inputs: X) -> Result<Array2<f64>, SvmError> {
        let decisions = self.decision_values(inputs)?;
        Ok(stack![Axis(1), -&decisions, decisions])
    }

    fn probabilities(&self, inputs: X) -> Result<Array2<f64>, SvmError> {
        let normal = Self::probabilities(self, inputs)?;
        Ok(stack![Axis(1), 1.0 - &normal, normal])
    }

    fn has_probabilities(&self) -> bool {
        self.marks.is_some()
    }
}

impl Stored for Region {
    const KIND: &'static str = "svm/region";
    const VERSION: u32 = 2;
}
