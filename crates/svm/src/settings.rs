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
    /// Checks the settings, and gives the kernel for inputs of this width.
    pub(crate) fn checked_kernel(&self, columns: usize) -> Result<Kernel, InvalidSetting> {
        InvalidSetting::positive("tolerance", self.tolerance)?;
        InvalidSetting::positive("cache_megabytes", self.cache_megabytes)?;
        if self.iterations == Some(0) {
            InvalidSetting::at_least("iterations", 0, 1)?;
        }
        let kernel =
            self.kernel.clone().unwrap_or(Kernel::Rbf { gamma: 1.0 / columns.max(1) as f64 });
        kernel.check().map(|()| kernel)
    }

    pub(crate) fn cache_bytes(&self) -> usize {
        (self.cache_megabytes * f64::from(1 << 20)) as usize
    }

    pub(crate) fn most_iterations(&self, rows: usize) -> u64 {
        self.iterations.unwrap_or(30_000_000.max(300 * rows as u64))
    }
}

/// The setters of a builder's `settings`.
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

        /// The memory for kernel values and prepared rows, in MiB. The default is 100. It changes the
        /// time that a fit takes, and never its result.
        #[must_use]
        pub fn cache_megabytes(mut self, megabytes: f64) -> Self {
            self.settings.cache_megabytes = megabytes;
            self
        }

        /// Whether rows that have settled are set aside for a while, as they are by default.
        #[must_use]
        pub fn shrinking(mut self, shrinking: bool) -> Self {
            self.settings.shrinking = shrinking;
            self
        }

        /// The most steps for one problem, which is one pair of classes in a classifier. The default
        /// is 30 million, or 300 for each row if that is more.
        #[must_use]
        pub fn iterations(mut self, iterations: u64) -> Self {
            self.settings.iterations = Some(iterations);
            self
        }
    };
}
pub(crate) use shared_setters;
