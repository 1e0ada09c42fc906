//! Small statistics that the steps of the analysis share.

use crate::series::Sample;

/// With fewer samples than this, lasting growth cannot be told from the rise and fall of garbage.
pub(super) const MIN_SAMPLES: usize = 20;

pub(super) fn min_bytes(samples: &[Sample]) -> f64 {
    samples.iter().map(|sample| sample.bytes).fold(f64::INFINITY, f64::min)
}

pub(super) fn max_bytes(samples: &[Sample]) -> f64 {
    samples.iter().map(|sample| sample.bytes).fold(f64::NEG_INFINITY, f64::max)
}

/// The difference between the largest and the smallest size.
pub(super) fn byte_range(samples: &[Sample]) -> f64 {
    max_bytes(samples) - min_bytes(samples)
}

/// A least-squares line.
pub(super) struct LineFit {
    pub slope: f64,
    /// The root mean squared residual.
    pub rms_error: f64,
}

impl LineFit {
    /// Fits a line to `(x, y)` points.
    pub(super) fn through(points: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let count = points.clone().count() as f64;
        let mean = |term: &dyn Fn((f64, f64)) -> f64| points.clone().map(term).sum::<f64>() / count;
        let mean_x = mean(&|(x, _)| x);
        let mean_y = mean(&|(_, y)| y);
        let variance = mean(&|(x, _)| (x - mean_x).powi(2));
        let covariance = mean(&|(x, y)| (x - mean_x) * (y - mean_y));
        let slope = if variance > 0.0 { covariance / variance } else { 0.0 };
        let rms_error = mean(&|(x, y)| (y - mean_y - slope * (x - mean_x)).powi(2)).sqrt();
        Self { slope, rms_error }
    }
}
