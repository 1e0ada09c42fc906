//! Fault localization with neural networks.
//!
//! Each method trains a network to predict from a test's coverage whether it fails. It then scores
//! an element by the network's output for a *virtual test*, which covers that element alone.
//!
//! [`merged`] turns a spectrum into training data. [`Bpn`] and [`Gl2Dnn`] train a perceptron on it
//! through [`backprop`], and [`Rbfn`] trains a radial basis function network.

mod backprop;
mod bpn;
mod gl2_dnn;
mod merged;
mod rbfn;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use faultwise_core::{Cancel, Monitor, Progress};

pub use self::bpn::Bpn;
pub use self::gl2_dnn::Gl2Dnn;
pub use self::rbfn::Rbfn;
use crate::LocateError;

impl From<faultwise_nn::NnError> for LocateError {
    fn from(error: faultwise_nn::NnError) -> Self {
        match error {
            faultwise_nn::NnError::Setting(setting) => Self::Setting(setting),
            cause => Self::Training { cause: cause.into() },
        }
    }
}

/// Runs `work`, and returns an error if `monitor` cancels it, since the ranking of a half-trained
/// network would be misleading.
fn fail_if_cancelled<T>(
    monitor: &dyn Monitor,
    work: impl FnOnce(&dyn Monitor) -> Result<T, LocateError>,
) -> Result<T, LocateError> {
    let cancel = Cancel::new();
    let result = work(&|progress: &Progress<'_>| -> ControlFlow<()> {
        if monitor.report(progress).is_break() {
            cancel.cancel();
        }
        cancel.report(progress)
    });
    if cancel.is_cancelled() { Err(LocateError::Cancelled) } else { result }
}
