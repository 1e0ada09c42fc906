//! Fits an exponential decay to a few samples with the Levenberg-Marquardt method.

use faultwise_math::{FromStart, LevenbergMarquardt, MinimizeError, Optimizer, ResidualFn};

/// Made-up pairs of a time and the value observed at that time.
const SAMPLES: [(f64, f64); 6] =
    [(0.0, 10.1), (1.0, 6.0), (2.0, 3.8), (3.0, 2.2), (4.0, 1.3), (5.0, 0.9)];

fn main() -> Result<(), MinimizeError> {
    let residuals = ResidualFn::new(SAMPLES.len(), |parameters, residuals| {
        let amplitude = parameters[0];
        let rate = parameters[1];
        for (residual, (time, observed)) in residuals.iter_mut().zip(SAMPLES) {
            *residual = amplitude * (-rate * time).exp() - observed;
        }
    });
    let fit = LevenbergMarquardt::new().minimize(&FromStart::new([1.0, 1.0], residuals))?;

    println!("value = {:.2} * exp(-{:.3} * time)", fit.point[0], fit.point[1]);
    println!("sum of squared residuals: {:.4} ({})", fit.value, fit.stop);
    Ok(())
}
