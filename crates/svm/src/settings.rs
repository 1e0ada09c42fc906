//! The settings that all machines share.

use faultwise_core::{InvalidSetting, Scaling, Seed};

use crate::Kernel;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub(crate) kernel: Option<Kernel>,
    pub(crate) tolerance: f64,
    pub(crate) cache_megabytes: f64,
    pub(crate) shrinking: bool,
    pub(crate) probabilities: bool,
    /// This is `None` for the default, which depends on the number of rows.
    pub(crate) iterations: Option<u64>,
    pub(crate) seed: Seed,
    pub(crate) input_scaling: Scaling,
    /// Whether to follow LIBSVM, which orders classes by their first row, and calibrates
    /// probabilities without the class weights.
    pub(crate) follows_libsvm: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kernel: None,
            tolerance: 1e-3,
            cache_megabytes: 100.0,
            shrinking: true,
            probabilities: false,
            iterations: None,
            seed: Seed::default(),
            input_scaling: Scaling::Auto,
            follows_libsvm: false,
        }
    }
}

impl Settings {
    /// Checks the settings, and returns the kernel for inputs with this many columns.
    pub(crate) fn checked_kernel(&self, columns: usize) -> Result<Kernel, InvalidSetting> {
        InvalidSetting::positive("tolerance", self.tolerance)?;
        InvalidSetting::positive("cache_megabytes", self.cache_megabytes)?;
        if self.iterations == Some(0) {
            InvalidSetting::at_least("iterations", 0, 1)?;
        }
        let kernel =
            self.kernel.clone().unwrap_or(Kernel::Rbf { gamma: 1.0 / columns.max(1) as f64 });
        kernel.check()?;
        Ok(kernel)
    }

    /// The scaling that suits the kernel. A custom kernel is written for the caller's own units, and
    /// a precomputed one has no features to scale.
    pub(crate) fn scaling_for_kernel(&self) -> Scaling {
        match (&self.kernel, self.input_scaling) {
            (Some(Kernel::Precomputed), _) | (Some(Kernel::Custom(_)), Scaling::Auto) => {
                Scaling::None
            }
            (_, scaling) => scaling,
        }
    }

    pub(crate) fn cache_bytes(&self) -> usize {
        (self.cache_megabytes * f64::from(1 << 20)) as usize
    }

    pub(crate) fn max_iterations(&self, rows: usize) -> u64 {
        self.iterations.unwrap_or(30_000_000.max(300 * rows as u64))
    }
}

/// Defines the setters that every learner has for its `settings` field.
macro_rules! shared_setters {
    () => {
        /// The kernel. The default is RBF, with a gamma of 1 over the number of columns.
        #[must_use]
        pub fn kernel(mut self, kernel: $crate::Kernel) -> Self {
            self.settings.kernel = Some(kernel);
            self
        }

        /// The RBF kernel with this `gamma`.
        #[must_use]
        pub fn rbf(self, gamma: f64) -> Self {
            self.kernel($crate::Kernel::Rbf { gamma })
        }

        /// How the inputs are scaled before the kernel sees them. The scaler is stored with the
        /// model. By default dense inputs are standardized, but columns of only 0 and 1 are
        /// doubled instead, and a custom kernel gets the inputs as they are. A precomputed kernel
        /// is never scaled.
        #[must_use]
        pub fn scale_inputs(mut self, scaling: $crate::Scaling) -> Self {
            self.settings.input_scaling = scaling;
            self
        }

        /// How far the optimality conditions may be violated at the end. The default is 0.001.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.settings.tolerance = tolerance;
            self
        }

        /// The memory for cached kernel values and copied rows, in MiB. The default is 100. It
        /// changes the time that a fit takes, and never its result.
        #[must_use]
        pub fn cache_megabytes(mut self, megabytes: f64) -> Self {
            self.settings.cache_megabytes = megabytes;
            self
        }

        /// Whether to use shrinking, which temporarily sets aside the rows that seem to have
        /// converged. The default is true.
        #[must_use]
        pub fn shrinking(mut self, shrinking: bool) -> Self {
            self.settings.shrinking = shrinking;
            self
        }

        /// The maximum number of solver steps, for each pair of classes in a classifier. The
        /// default is 30 million, or 300 for each row if that is more.
        #[must_use]
        pub fn iterations(mut self, iterations: u64) -> Self {
            self.settings.iterations = Some(iterations);
            self
        }
    };
}
pub(crate) use shared_setters;
