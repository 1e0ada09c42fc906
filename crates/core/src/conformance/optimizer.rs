//! The contract of [`Optimizer`], for each kind of problem.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::rules::{Violation, require, require_deterministic, require_err, require_ok};
use crate::{
    Bounded, FromStart, Gene, Gradient, Minimum, Optimizer, Residuals, Search, Silent, Space,
};

/// Checks an optimizer of [`Bounded`] problems on a small space with every kind of gene. It must
/// stay inside the space, report the best value that it saw and the number of evaluations, give the
/// same result on any number of threads, and never report NaN as the best value.
///
/// Give the optimizer a budget of at least a few dozen evaluations, and no time limit.
///
/// # Errors
/// Returns the first rule that was broken.
pub fn check_search(optimizer: &(impl Search + ?Sized)) -> Result<(), Violation> {
    let genes = [Gene::Real(-2.0, 3.0), Gene::Log(0.01, 10.0), Gene::Integer(-3, 4)];
    let more_genes = [Gene::Categorical(3), Gene::Real(1.0, 1.0)];
    let space =
        require_ok("the test space is valid", || Space::new(genes.into_iter().chain(more_genes)))?;
    let run = |objective: &(dyn Fn(&[f64]) -> f64 + Sync)| {
        let problem = Bounded::new(space.clone(), objective);
        optimizer.search(&problem, &Silent).map_err(|error| error.to_string())
    };
    let bowl = |x: &[f64]| (x[0] - 3.5).powi(2) + x[1].ln().powi(2) + (x[2] - 1.0).abs() + x[3];

    let calls = AtomicU64::new(0);
    let left_space = AtomicBool::new(false);
    // The bowl is never negative, so the bits of its values are ordered as the values are.
    let lowest = AtomicU64::new(u64::MAX);
    let instrumented = |point: &[f64]| {
        calls.fetch_add(1, Relaxed);
        left_space.fetch_or(!space.contains(point), Relaxed);
        lowest.fetch_min(bowl(point).abs().to_bits(), Relaxed);
        bowl(point)
    };
    let found = require_ok("a valid problem has a minimum", || run(&instrumented))?;
    require("every candidate lies in the space", !left_space.into_inner(), "one did not")?;
    check_result(&found, bowl(&found.point))?;
    let calls = calls.into_inner();
    let lowest = f64::from_bits(lowest.into_inner());
    let detail = format_args!("it saw {lowest} and reported {}", found.value);
    require("the best value seen is reported", found.value == lowest, detail)?;
    let detail = format_args!("it made {calls} and reported {}", found.evaluations);
    require("evaluations are counted", found.evaluations == calls, detail)?;
    require_deterministic("the same seed gives the same result", &found, || run(&bowl))?;

    let rule = "NaN counts as worst";
    let found = require_ok(rule, || run(&|x| if x[0] > 1.0 { f64::NAN } else { bowl(x) }))?;
    require(rule, found.point[0] <= 1.0 && !found.value.is_nan(), "it was reported as best")?;
    require_err("a problem without values is an error", "one", || run(&|_| f64::NAN))
}

/// Checks an optimizer that uses a gradient or residuals. It must make progress on Rosenbrock's
/// function, be deterministic, back away from regions where the function is NaN, and reject a
/// starting point that is empty or where the function is NaN.
///
/// # Errors
/// Returns the first rule that was broken.
pub fn check_local_optimizer<O>(optimizer: &O) -> Result<(), Violation>
where
    O: Optimizer<FromStart<Rosenbrock>, Point = Vec<f64>, Error: Display> + Sync,
{
    let run = |start: &[f64], nan_above: f64| {
        let problem = FromStart::new(start, Rosenbrock { nan_above });
        optimizer.minimize(&problem).map_err(|error| error.to_string())
    };
    let value =
        |point: &[f64]| Rosenbrock { nan_above: f64::MAX }.value_and_gradient(point, &mut [0.0; 2]);
    let start = [-1.2, 1.0];

    let found = require_ok("a valid problem has a minimum", || run(&start, f64::MAX))?;
    check_result(&found, value(&found.point))?;
    require("the result is better than the start", found.value < value(&start), found.value)?;
    require_deterministic("the same start gives the same result", &found, || {
        run(&start, f64::MAX)
    })?;

    let rule = "NaN counts as worst";
    let found = require_ok(rule, || run(&start, 0.0))?;
    require(rule, found.point[0] <= 0.0 && found.value <= value(&start), found.value)?;

    let rule = "a bad start is an error";
    require_err(rule, "an empty one", || run(&[], f64::MAX))?;
    require_err(rule, "one with NaN", || run(&[f64::NAN, 1.0], f64::MAX))?;
    require_err(rule, "one without a value", || run(&start, -2.0))
}

/// Rosenbrock's function in two dimensions, which [`check_local_optimizer`] minimizes. It
/// implements both [`Gradient`] and [`Residuals`].
#[derive(Clone, Copy, Debug)]
pub struct Rosenbrock {
    /// The function is NaN where the first coordinate is above this.
    nan_above: f64,
}

impl Residuals for Rosenbrock {
    fn count(&self) -> usize {
        2
    }

    fn residuals(&self, x: &[f64], residuals: &mut [f64]) {
        residuals[0] = if x[0] > self.nan_above { f64::NAN } else { 1.0 - x[0] };
        residuals[1] = 10.0 * (x[1] - x[0] * x[0]);
    }
}

impl Gradient for Rosenbrock {
    fn value_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let mut residuals = [0.0; 2];
        self.residuals(x, &mut residuals);
        let [first, second] = residuals;
        gradient.copy_from_slice(&[-2.0 * first - 40.0 * x[0] * second, 20.0 * second]);
        first * first + second * second
    }
}

fn check_result(found: &Minimum<Vec<f64>>, value: f64) -> Result<(), Violation> {
    let detail = format_args!("it reported {}, and the point has {value}", found.value);
    let agrees = (found.value - value).abs() <= 1e-12 * value.abs();
    require("the value belongs to the point", agrees, detail)?;
    let never_increases = found.history.is_sorted_by(|before, after| before.value >= after.value);
    require("the history never worsens", never_increases, "it did")
}
