//! A number, and how sure it is.

use serde::Serialize;

/// The normal quantile of a 95% interval.
pub(super) const Z: f64 = 1.959_963_984_540_054;

/// A value with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The likeliest value.
    pub value: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

faultwise_core::approximately!(Estimate: value, low, high);

impl Estimate {
    /// A share of so many trials, with Wilson's interval.
    pub(super) fn share(value: f64, trials: f64) -> Self {
        let (value, pad) = (value.clamp(0.0, 1.0), Z * Z / trials);
        let middle = (value + pad / 2.0) / (1.0 + pad);
        let radius = (pad * (value * (1.0 - value) + pad / 4.0)).sqrt() / (1.0 + pad);
        let (low, high) =
            ((middle - radius).clamp(0.0, value), (middle + radius).clamp(value, 1.0));
        Self { value, low, high }
    }

    /// The difference of two independent shares, with Newcombe's interval.
    pub(super) fn minus(self, other: Self) -> Self {
        let value = self.value - other.value;
        let low = value - (self.value - self.low).hypot(other.high - other.value);
        let high = value + (self.high - self.value).hypot(other.value - other.low);
        Self { value, low, high }
    }
}
