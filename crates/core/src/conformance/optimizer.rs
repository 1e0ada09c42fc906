//! The contract of [`Optimizer`], for each kind of problem.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::{Violation, fails, holds, repeats, succeeds};
use crate::{
    Bounded, FromStart, Gene, Gradient, Minimum, Optimizer, Residuals, Search, Silent, Space,
};

/// Checks an optimizer of [`Bounded`] problems, on a small space with every kind of gene: it stays
/// in the space, reports the best value that it saw and the evaluations that it used, repeats itself
/// on any number of threads, and never takes NaN for the best.
///
/// Give it a budget of at least a few dozen evaluations, and none in time.
///
/// # Errors
/// The first rule that was broken.
pub fn check_search(optimizer: &(impl Search + ?Sized)) -> Result<(), Violation> {
    let genes = [Gene::Real(-2.0, 3.0), Gene::Log(0.01, 10.0), Gene::Integer(-3, 4)];
    let more = [Gene::Categorical(3), Gene::Real(1.0, 1.0)];
    let space = succeeds("the test space is valid", || Space::new(genes.into_iter().chain(more)))?;
    let run = |objective: &(dyn Fn(&[f64]) -> f64 + Sync)| {
        let problem = Bounded::new(space.clone(), objective);
        optimizer.search(&problem, &Silent).map_err(|error| error.to_string())
    };
    let bowl = |x: &[f64]| (x[0] - 3.5).powi(2) + x[1].ln().powi(2) + (x[2] - 1.0).abs() + x[3];

    let (calls, left_space) = (AtomicU64::new(0), AtomicBool::new(false));
    // The bowl is never negative, so the bits of its values are ordered as the values are.
    let lowest = AtomicU64::new(u64::MAX);
    let watched = |point: &[f64]| {
        calls.fetch_add(1, Relaxed);
        left_space.fetch_or(!space.contains(point), Relaxed);
        lowest.fetch_min(bowl(point).abs().to_bits(), Relaxed);
        bowl(point)
    };
    let found = succeeds("a valid problem has a minimum", || run(&watched))?;
    holds("every candidate lies in the space", !left_space.into_inner(), "one did not")?;
    check_result(&found, bowl(&found.point))?;
    let (calls, lowest) = (calls.into_inner(), f64::from_bits(lowest.into_inner()));
    let detail = format_args!("it saw {lowest} and reported {}", found.value);
    holds("the best value seen is reported", found.value == lowest, detail)?;
    let detail = format_args!("it made {calls} and reported {}", found.evaluations);
    holds("evaluations are counted", found.evaluations == calls, detail)?;
    repeats("the same seed gives the same result", &found, || run(&bowl))?;

    let rule = "NaN counts as worst";
    let found = succeeds(rule, || run(&|x| if x[0] > 1.0 { f64::NAN } else { bowl(x) }))?;
    holds(rule, found.point[0] <= 1.0 && !found.value.is_nan(), "it was reported as best")?;
    fails("a problem without values is an error", "one", || run(&|_| f64::NAN))
}

/// Checks an optimizer that follows a gradient or residuals: it descends into Rosenbrock's valley, repeats itself,
/// steps back from where the function is NaN, and refuses a start that is empty or has no value.
///
/// # Errors
/// The first rule that was broken.
pub fn check_local_optimizer<O>(optimizer: &O) -> Result<(), Violation>
where
    O: Optimizer<FromStart<Valley>, Point = Vec<f64>, Error: Display> + Sync,
{
    let run = |start: &[f64], wall: f64| {
        let problem = FromStart::new(start, Valley { wall });
        optimizer.minimize(&problem).map_err(|error| error.to_string())
    };
    let value = |point: &[f64]| Valley { wall: f64::MAX }.value_and_gradient(point, &mut [0.0; 2]);
    let start = [-1.2, 1.0];

    let found = succeeds("a valid problem has a minimum", || run(&start, f64::MAX))?;
    check_result(&found, value(&found.point))?;
    holds("the result is better than the start", found.value < value(&start), found.value)?;
    repeats("the same start gives the same result", &found, || run(&start, f64::MAX))?;

    let rule = "NaN counts as worst";
    let found = succeeds(rule, || run(&start, 0.0))?;
    holds(rule, found.point[0] <= 0.0 && found.value <= value(&start), found.value)?;

    let rule = "a bad start is an error";
    fails(rule, "an empty one", || run(&[], f64::MAX))?;
    fails(rule, "one with NaN", || run(&[f64::NAN, 1.0], f64::MAX))?;
    fails(rule, "one without a value", || run(&start, -2.0))
}

/// Rosenbrock's function, as a [`Gradient`] and as [`Residuals`]: the problem that
/// [`check_local_optimizer`] poses.
#[derive(Clone, Copy, Debug)]
pub struct Valley {
    /// The function is NaN where the first coordinate is above this.
    wall: f64,
}

impl Residuals for Valley {
    fn count(&self) -> usize {
        2
    }

    fn residuals(&self, x: &[f64], residuals: &mut [f64]) {
        residuals[0] = if x[0] > self.wall { f64::NAN } else { 1.0 - x[0] };
        residuals[1] = 10.0 * (x[1] - x[0] * x[0]);
    }
}

impl Gradient for Valley {
    fn value_and_gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let mut r = [0.0; 2];
        self.residuals(x, &mut r);
        gradient.copy_from_slice(&[-2.0 * r[0] - 40.0 * x[0] * r[1], 20.0 * r[1]]);
        r[0] * r[0] + r[1] * r[1]
    }
}

fn check_result(found: &Minimum<Vec<f64>>, value: f64) -> Result<(), Violation> {
    let detail = format_args!("it reported {}, and the point has {value}", found.value);
    let agrees = (found.value - value).abs() <= 1e-12 * value.abs();
    holds("the value belongs to the point", agrees, detail)?;
    let falls = found.history.is_sorted_by(|before, after| before.value >= after.value);
    holds("the history never worsens", falls, "it did")
}
