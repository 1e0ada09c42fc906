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

use faultwise_core::BoxError;

pub use self::bpn::Bpn;
pub use self::gl2_dnn::Gl2Dnn;
pub use self::rbfn::Rbfn;
use crate::LocateError;

impl From<faultwise_nn::NnError> for LocateError {
    fn from(error: faultwise_nn::NnError) -> Self {
        match error {
            faultwise_nn::NnError::Setting(setting) => Self::Setting(setting),
            faultwise_nn::NnError::Cancelled => Self::Cancelled,
            cause => training_error(cause),
        }
    }
}

fn training_error(cause: impl Into<BoxError>) -> LocateError {
    LocateError::Training { cause: cause.into() }
}
