//! Values with confidence intervals.

use serde::Serialize;

/// The quantile of the standard normal distribution for a two-sided 95% interval.
const Z_95: f64 = 1.959_963_984_540_054;

/// A value with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The point estimate.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

faultwise_core::approximately!(Estimate: value, low, high);

impl Estimate {
    /// Returns a proportion of this many trials, with Wilson's score interval.
    pub(super) fn proportion(value: f64, trials: f64) -> Self {
        let value = value.clamp(0.0, 1.0);
        let shrinkage = Z_95 * Z_95 / trials;
        let centre = (value + shrinkage / 2.0) / (1.0 + shrinkage);
        let radius =
            (shrinkage * (value * (1.0 - value) + shrinkage / 4.0)).sqrt() / (1.0 + shrinkage);
        Self {
            value,
            low: (centre - radius).clamp(0.0, value),
            high: (centre + radius).clamp(value, 1.0),
        }
    }

    /// Returns a count of at most `max`. Its interval is that of a gamma distribution with this mean
    /// and variance, by the Wilson-Hilferty approximation.
    pub(super) fn count(mean: f64, variance: f64, max: usize) -> Self {
        let cube_root_variance = variance / (9.0 * mean * mean);
        let quantile = |z: f64| {
            mean * (1.0 - cube_root_variance + z * cube_root_variance.sqrt()).max(0.0).powi(3)
        };
        let max = max as f64;
        Self {
            value: mean.min(max),
            low: quantile(-Z_95).floor().min(max),
            high: quantile(Z_95).max(mean).ceil().min(max),
        }
    }

    /// Returns the difference of two independent proportions, with Newcombe's interval.
    pub(super) fn minus(self, other: Self) -> Self {
        let value = self.value - other.value;
        let low = value - (self.value - self.low).hypot(other.high - other.value);
        let high = value + (self.high - self.value).hypot(other.value - other.low);
        Self { value, low, high }
    }
}
