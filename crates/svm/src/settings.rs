//! The settings that all machines share.

use faultwise_core::{InvalidSetting, Seed};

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
