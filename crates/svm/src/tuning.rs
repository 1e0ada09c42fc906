//! The search over C and gamma.

use faultwise_core::{BoxError, Gene, Scorer, Search, Space, TuneError, Tuned, tune};

use crate::{Kernel, Svc, Svr};

/// C from 2^-5 to 2^15 and gamma from 2^-15 to 2^3, as in LIBSVM's guide. Both suit scaled
/// features.
pub(crate) fn search_space(has_gamma: bool) -> Space {
    let gamma = if has_gamma { Gene::Log(2_f64.powi(-15), 8.0) } else { Gene::Real(1.0, 1.0) };
    Space::new([Gene::Log(2_f64.powi(-5), 32768.0), gamma]).expect("the bounds are in order")
}

/// Returns `kernel` with another gamma, or `None` if it has no gamma. The default kernel is RBF.
fn with_gamma(kernel: Option<&Kernel>, gamma: f64) -> Option<Kernel> {
    match kernel {
        None | Some(Kernel::Rbf { .. }) => Some(Kernel::Rbf { gamma }),
        Some(&Kernel::Polynomial { degree, coef0, .. }) => {
            Some(Kernel::Polynomial { degree, gamma, coef0 })
        }
        Some(&Kernel::Sigmoid { coef0, .. }) => Some(Kernel::Sigmoid { gamma, coef0 }),
        Some(_) => None,
    }
}

/// Defines the method `tune`, whose documentation includes the given example.
macro_rules! tune_c_and_gamma {
    ($(#[$example:meta])*) => {
        /// Finds the C, and the gamma if the kernel has one, that `scorer` rates highest. That is
        /// usually a [`CrossValidation`](crate::CrossValidation). C is searched from 2^-5 to 2^15
        /// and gamma from 2^-15 to 2^3, which suits scaled features; [`tune`](crate::tune) takes
        /// any space.
        ///
        $(#[$example])*
        ///
        /// # Errors
        /// The optimizer refused its settings, or no candidate could be scored.
        pub fn tune<S>(&self, optimizer: &(impl Search + ?Sized), scorer: &S) -> Result<Tuned<Self>, TuneError>
        where
            S: Scorer<Self, Error: Into<BoxError>> + Sync,
        {
            let kernel = |gamma| with_gamma(self.settings.kernel.as_ref(), gamma);
            let build = |point: &[f64]| {
                let learner = self.clone().c(point[0]);
                match kernel(point[1]) {
                    Some(kernel) => learner.kernel(kernel),
                    None => learner,
                }
            };
            tune(optimizer, &search_space(kernel(1.0).is_some()), build, scorer)
        }
    };
}

impl<L: Clone + Sync> Svc<L> {
    tune_c_and_gamma! {
        /// ```
        /// use faultwise_svm::metrics::{Accuracy, by};
        /// use faultwise_svm::ndarray::Array2;
        /// use faultwise_svm::{CrossValidation, Dataset, Folds, GridSearch, Svc};
        ///
        /// let points = Array2::from_shape_fn((120, 1), |(row, _)| row as f64 / 30.0);
        /// let stripes: Vec<bool> = (0..120).map(|row| row / 20 % 2 == 0).collect();
        /// let folds = Folds::stratified(&stripes, 5, 0)?;
        /// let data = Dataset::new(points, stripes);
        /// let best = Svc::new().tune(&GridSearch::new(), &CrossValidation::new(&data, &folds, by(Accuracy)))?;
        /// assert!(best.score > 0.9);
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
    }
}

impl Svr {
    tune_c_and_gamma! {}
}
