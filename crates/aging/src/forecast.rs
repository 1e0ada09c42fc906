//! Short-term forecasts of a series' values, including its sawteeth.
//!
//! Each forecaster is a [`Learner`](crate::Learner) of a [`Task`], and gives a [`Forecaster`] that
//! predicts from the latest values. [`Backtest`] chooses among them. [`Method`] resamples a series with
//! timestamps, runs a backtest, and gives forecasts with intervals.
//!
//! ```
//! use faultwise_aging::forecast::{Backtest, Task};
//! use faultwise_aging::{Learner, Predictor};
//!
//! let heap: Vec<f64> = (0..1000).map(|step| f64::from(500 + step + 40 * (step % 25))).collect();
//! let model = Backtest::new().fit(&Task::new(&heap[..900], 100))?;
//! assert!((model.predict(&heap[..900])? - heap[999]).abs() < 1.0);
//! # Ok::<(), faultwise_aging::forecast::ForecastError>(())
//! ```

mod autoregression;
mod backtest;
mod error;
mod method;
mod model;
#[cfg(feature = "networks")]
mod network;
mod resample;
mod task;

pub use autoregression::{Autoregression, Persistence};
pub use backtest::Backtest;
pub use error::ForecastError;
pub use method::{Forecast, Method, Point};
pub use model::Forecaster;
#[cfg(feature = "networks")]
pub use network::Network;
pub use task::Task;
