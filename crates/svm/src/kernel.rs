//! The kernels.

use std::fmt;
use std::sync::Arc;

use faultwise_core::InvalidSetting;
use serde::{Deserialize, Serialize};

use crate::Row;

/// A measure of the similarity of two rows `u` and `v`. The parameters mean what they mean in
/// LIBSVM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the formulas describe the fields")]
pub enum Kernel {
    /// `u·v`
    Linear,
    /// `(gamma u·v + coef0)^degree`
    Polynomial { degree: u32, gamma: f64, coef0: f64 },
    /// `exp(-gamma |u - v|²)`
    Rbf { gamma: f64 },
    /// `tanh(gamma u·v + coef0)`
    Sigmoid { gamma: f64, coef0: f64 },
    /// The inputs are the kernel values themselves, with a column for each training row.
    Precomputed,
    /// Made by [`Kernel::custom`]. A model that uses it cannot be saved.
    #[serde(skip)]
    Custom(CustomKernel),
}

impl Kernel {
    /// A kernel of your own. It has to be symmetric, and should be positive semi-definite.
    ///
    /// ```
    /// use faultwise_svm::{Dataset, Kernel, Learner, Predictor, Svc, ndarray::array};
    ///
    /// let overlap = Kernel::custom(|u, v| u.pairs(v).map(|(u, v)| u.min(v)).sum());
    /// let histograms = array![[3.0, 0.0, 1.0], [4.0, 0.0, 0.0], [0.0, 3.0, 1.0], [1.0, 3.0, 0.0]];
    /// let model = Svc::new().kernel(overlap).fit(&Dataset::new(histograms, vec!['a', 'a', 'b', 'b']))?;
    /// assert_eq!(model.predict(array![[0.0, 4.0, 0.0]])?, array!['b']);
    /// # Ok::<(), faultwise_svm::SvmError>(())
    /// ```
    pub fn custom(kernel: impl Fn(&Row, &Row) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(CustomKernel(Arc::new(kernel)))
    }

    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        let check_coef0 = |coef0| InvalidSetting::require("coef0", coef0, true, "finite");
        match *self {
            Self::Polynomial { degree, gamma, coef0 } => {
                InvalidSetting::at_most("degree", degree as usize, 1000)?;
                InvalidSetting::non_negative("gamma", gamma).and(check_coef0(coef0))
            }
            Self::Rbf { gamma } => InvalidSetting::non_negative("gamma", gamma),
            Self::Sigmoid { gamma, coef0 } => {
                InvalidSetting::non_negative("gamma", gamma).and(check_coef0(coef0))
            }
            Self::Linear | Self::Precomputed | Self::Custom(_) => Ok(()),
        }
    }
}

pub(crate) type KernelFn = Arc<dyn Fn(&Row, &Row) -> f64 + Send + Sync>;

/// The function of a [`Kernel::Custom`]. It is equal only to its own clones.
#[derive(Clone)]
pub struct CustomKernel(pub(crate) KernelFn);

impl PartialEq for CustomKernel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for CustomKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CustomKernel").finish_non_exhaustive()
    }
}
