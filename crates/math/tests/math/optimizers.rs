//! Tests of BFGS, L-BFGS and Levenberg-Marquardt.

use faultwise_core::conformance::check_local_optimizer;
use faultwise_math::ndarray::{Array1, Array2, ArrayView1};
use faultwise_math::strategies::{seeded, table};
use faultwise_math::{
    Bfgs, Cancel, FromStart, Gradient, Lbfgs, LevenbergMarquardt, MinimizeError, Minimum,
    Optimizer, ResidualFn, Stop,
};
use proptest::prelude::*;

fn bfgs_and_lbfgs<F: Gradient>(problem: &FromStart<F>) -> [Minimum<Vec<f64>>; 2] {
    [Bfgs::new().minimize(problem).unwrap(), Lbfgs::new().minimize(problem).unwrap()]
}

fn rosenbrock(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.fill(0.0);
    let term = |index: usize| {
        let a = 1.0 - x[index];
        let b = x[index + 1] - x[index] * x[index];
        gradient[index] += -2.0 * a - 400.0 * x[index] * b;
        gradient[index + 1] += 200.0 * b;
        a * a + 100.0 * b * b
    };
    (0..x.len() - 1).map(term).sum()
}

#[test]
fn all_three_conform() {
    check_local_optimizer(&Bfgs::new()).unwrap();
    check_local_optimizer(&Lbfgs::new()).unwrap();
    check_local_optimizer(&LevenbergMarquardt::new()).unwrap();
    check_local_optimizer(&LevenbergMarquardt::new().rescale(false)).unwrap();
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_quadratic_is_solved_in_any_units(
        root in (1..10_usize).prop_flat_map(|size| table(size, size)),
        height in -12..12, width in -6..6, floor in prop_oneof![Just(0.0), Just(1.0)],
    ) {
        let size = root.nrows();
        let height = 10_f64.powi(height);
        let width = 10_f64.powi(width);
        let root = root.dot(&root.t()) + Array2::<f64>::eye(size) * 0.1;
        let centre = Array1::linspace(1.0, 2.0, size);
        let residuals = |x: &[f64]| root.dot(&(&ArrayView1::from(x) / width - &centre));
        let bowl = |x: &[f64], gradient: &mut [f64]| {
            let residuals = residuals(x);
            gradient.copy_from_slice(&(root.dot(&residuals) * 2.0 * height / width).to_vec());
            height * (floor + residuals.dot(&residuals))
        };
        let squares = ResidualFn::new(size + 1, |x, out| {
            out[..size].copy_from_slice(&(residuals(x) * height.sqrt()).to_vec());
            out[size] = floor * height.sqrt();
        });
        let start = vec![-width; size];
        let fitted = LevenbergMarquardt::new().minimize(&FromStart::new(start.clone(), squares))?;
        for found in bfgs_and_lbfgs(&FromStart::new(start, bowl)).into_iter().chain([fitted]) {
            prop_assert_eq!(found.stop, Stop::Converged);
            prop_assert!((Array1::from(found.point) / width).abs_diff_eq(&centre, 1e-5));
        }
    }
}

#[test]
fn a_long_valley_is_followed_to_its_end() {
    for found in bfgs_and_lbfgs(&FromStart::new(vec![0.0; 50], rosenbrock)) {
        assert_eq!(found.stop, Stop::Converged);
        assert!(found.value < 1e-15 && found.evaluations < 600, "{found:?}");
    }
}

#[test]
fn a_minimum_at_zero_is_converged_on() {
    let quartic = |x: &[f64], gradient: &mut [f64]| {
        gradient.copy_from_slice(&[4.0 * x[0].powi(3), 2.0 * x[1]]);
        x[0].powi(4) + x[1] * x[1]
    };
    for found in bfgs_and_lbfgs(&FromStart::new([1.0, -3.0], quartic)) {
        assert_eq!(found.stop, Stop::Converged);
        assert!(found.value < 1e-20 && found.evaluations < 500, "{found:?}");
    }
}

#[test]
fn a_wrong_gradient_or_an_unbounded_function_is_not_called_converged() {
    let wrong = |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = -2.0 * x[0];
        x[0] * x[0]
    };
    for found in bfgs_and_lbfgs(&FromStart::new([1.0], wrong)) {
        assert_eq!((found.stop, found.point), (Stop::Stalled, vec![1.0]));
    }
    let unbounded = |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = 1.0;
        x[0]
    };
    for found in bfgs_and_lbfgs(&FromStart::new([1.0], unbounded)) {
        assert!(!found.stop.converged() && found.value.is_finite(), "{found:?}");
    }
}

#[test]
fn limits_and_the_monitor_stop_the_search() {
    let problem = FromStart::new([-1.2, 1.0], rosenbrock);
    let brief = Bfgs::new().iterations(3).minimize(&problem).unwrap();
    assert_eq!((brief.stop, brief.history.last().unwrap().iteration), (Stop::Iterations, 3));
    let rough = Lbfgs::new().target(1.0).minimize(&problem).unwrap();
    assert!(rough.stop == Stop::Target && rough.value <= 1.0 && rough.value > 0.1);
    let cancel = Cancel::new();
    cancel.cancel();
    let cancelled = Lbfgs::new().minimize_with(&problem, &cancel).unwrap();
    assert_eq!((cancelled.stop, cancelled.evaluations), (Stop::Cancelled, 1));
}

#[test]
fn bad_settings_are_named() {
    let problem = FromStart::new([-1.2, 1.0], rosenbrock);
    let message = |lbfgs: Lbfgs| lbfgs.minimize(&problem).unwrap_err().to_string();
    assert_eq!(message(Lbfgs::new().memory(0)), "memory is 0, but must be at least 1");
    assert_eq!(message(Lbfgs::new().target(f64::NAN)), "target is NaN, but must be finite");
    assert!(message(Lbfgs::new().tolerance(-1.0)).starts_with("tolerance is -1"));
    let huge = Bfgs::new().minimize(&FromStart::new(vec![0.0; 10_001], rosenbrock));
    assert_eq!(huge, Err(MinimizeError::TooManyVariables { variables: 10_001, max: 10_000 }));
}

#[test]
fn least_squares_copes_with_unused_variables_and_few_residuals() {
    let underdetermined = ResidualFn::new(1, |x, out| out[0] = x[0] * x[1] - 6.0);
    let found = LevenbergMarquardt::new()
        .minimize(&FromStart::new([1.0, 1.0, 5.0], underdetermined))
        .unwrap();
    assert!(found.stop.converged() && found.value < 1e-15 && found.point[2] == 5.0, "{found:?}");
}

#[test]
fn least_squares_follows_a_jacobian_that_shrinks_by_many_powers_of_ten() {
    let growth = ResidualFn::new(50, |p, out| {
        for (time, out) in (0..50).map(f64::from).zip(out) {
            *out = p[0] * (p[1] * time).exp() - 3.0 * (0.05 * time).exp();
        }
    });
    for start in [[1.0, 0.5], [1.0, 1.0]] {
        let found = LevenbergMarquardt::new().minimize(&FromStart::new(start, growth)).unwrap();
        assert!(found.stop.converged() && found.value < 1e-15, "{found:?}");
    }
    let steep = FromStart::new([30.0], ResidualFn::new(1, |x, out| out[0] = x[0].exp() - 2.0));
    for rescale in [true, false] {
        let found = LevenbergMarquardt::new().rescale(rescale).minimize(&steep).unwrap();
        assert!(found.value < 1e-15 && found.evaluations < 100, "{found:?}");
    }
}

#[test]
fn tiny_variables_are_not_taken_for_converged() {
    let tiny = ResidualFn::new(1, |x, out| out[0] = (x[0] * 1e23).powi(3) - 8.0);
    let found = LevenbergMarquardt::new().minimize(&FromStart::new([7e-23], tiny)).unwrap();
    assert!(found.stop.converged() && (found.point[0] * 1e23 - 2.0).abs() < 1e-8, "{found:?}");
}

#[test]
fn a_restart_at_a_minimum_has_converged() {
    let raised = |x: &[f64], gradient: &mut [f64]| 100.0 + rosenbrock(x, gradient);
    for first in bfgs_and_lbfgs(&FromStart::new([-1.2, 1.0], raised)) {
        for again in bfgs_and_lbfgs(&FromStart::new(first.point.clone(), raised)) {
            assert_eq!((first.stop, again.stop), (Stop::Converged, Stop::Converged));
        }
    }
}

#[test]
fn being_stuck_in_a_badly_scaled_valley_is_not_called_converged() {
    let meyer = |x: &[f64], gradient: &mut [f64]| {
        gradient.fill(0.0);
        let term = |time: f64| {
            let rate = 1.0 / (time + x[2]);
            let truth = 0.0056 * (6181.0 / (time + 345.0)).exp();
            let power = (x[1] * rate).exp();
            let residual = x[0] * power - truth;
            let slope = x[0] * power * rate;
            for (sum, factor) in gradient.iter_mut().zip([power, slope, -slope * x[1] * rate]) {
                *sum += 2.0 * residual * factor;
            }
            residual * residual
        };
        (1..=16).map(|index| 45.0 + 5.0 * f64::from(index)).map(term).sum::<f64>()
    };
    for found in bfgs_and_lbfgs(&FromStart::new([0.2, 40_000.0, 2_500.0], meyer)) {
        assert!(found.value < 1e-6 || !found.stop.converged(), "{} {}", found.value, found.stop);
    }
}

#[test]
fn a_logistic_fit_to_raw_times_and_balanced_classes_leaves_the_origin() {
    // With as many positives as negatives, the intercept's slope at the origin is exactly zero.
    let fit = |origin: f64| {
        let loss = |p: &[f64], gradient: &mut [f64]| {
            gradient.fill(0.0);
            let mut loss = 0.0;
            for (seconds, sign) in [(0.0, -1.0), (100.0, 1.0), (200.0, -1.0), (300.0, 1.0)] {
                let time = origin + seconds;
                let margin = sign * (p[0] + p[1] * time);
                loss += (-margin).max(0.0) + (-margin.abs()).exp().ln_1p();
                let slope = -sign / (1.0 + margin.exp());
                gradient[0] += slope;
                gradient[1] += slope * time;
            }
            loss
        };
        bfgs_and_lbfgs(&FromStart::new([0.0; 2], loss))
    };
    for (raw, centred) in fit(1.7e11).into_iter().zip(fit(0.0)) {
        assert!(raw.value <= centred.value * (1.0 + 1e-5), "{raw:?} {}", centred.value);
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn a_fit_to_raw_times_reaches_the_value_of_a_fit_to_centred_ones(
        noise in table(60, 2),
        (origin, span) in prop::sample::select(
            &[(2020.0, 10.0), (1.7e9, 3e7), (1.7e9, 86_400.0), (1.7e9, 600.0), (1.7e12, 3.6e6)][..],
        ),
        start in prop::sample::select(&[0.0, 1e-9][..]),
        logistic: bool,
    ) {
        let fit = |origin: f64| {
            let loss = |p: &[f64], gradient: &mut [f64]| {
                gradient.fill(0.0);
                let term = |(index, noise): (usize, ArrayView1<f64>)| {
                    let fraction = index as f64 / 60.0 - 0.5;
                    let inputs = [1.0, origin + span * fraction, noise[0]];
                    let prediction: f64 = inputs.iter().zip(p).map(|(x, factor)| x * factor).sum();
                    let observed = fraction + 0.3 * noise[0] + noise[1];
                    let (loss, slope) = if logistic {
                        let negated_margin = -observed.signum() * prediction;
                        let loss = negated_margin.max(0.0) + (-negated_margin.abs()).exp().ln_1p();
                        (loss, -observed.signum() / (1.0 + (-negated_margin).exp()))
                    } else {
                        ((prediction - observed).powi(2), 2.0 * (prediction - observed))
                    };
                    for (sum, x) in gradient.iter_mut().zip(inputs) {
                        *sum += slope * x;
                    }
                    loss
                };
                noise.outer_iter().enumerate().map(term).sum::<f64>()
            };
            bfgs_and_lbfgs(&FromStart::new([start; 3], loss))
        };
        for (raw, centred) in fit(origin).into_iter().zip(fit(0.0)) {
            prop_assert!(raw.value <= centred.value * (1.0 + 1e-6), "{raw:?} {}", centred.value);
        }
    }
}
