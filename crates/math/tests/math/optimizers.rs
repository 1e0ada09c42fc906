use faultwise_core::conformance::check_local_optimizer;
use faultwise_math::ndarray::{Array1, Array2, ArrayView1};
use faultwise_math::strategies::{seeded, table};
use faultwise_math::{
    Bfgs, Cancel, FromStart, Gradient, Lbfgs, LevenbergMarquardt, MinimizeError, Minimum,
    Optimizer, ResidualFn, Stop,
};
use proptest::prelude::*;

fn both<F: Gradient>(problem: &FromStart<F>) -> [Minimum<Vec<f64>>; 2] {
    [Bfgs::new().minimize(problem).unwrap(), Lbfgs::new().minimize(problem).unwrap()]
}

fn rosenbrock(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.fill(0.0);
    let link = |index: usize| {
        let (a, b) = (1.0 - x[index], x[index + 1] - x[index] * x[index]);
        gradient[index] += -2.0 * a - 400.0 * x[index] * b;
        gradient[index + 1] += 200.0 * b;
        a * a + 100.0 * b * b
    };
    (0..x.len() - 1).map(link).sum()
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
    fn a_bowl_is_solved_in_any_units(
        root in (1..10_usize).prop_flat_map(|size| table(size, size)),
        height in -12..12, width in -6..6, floor in prop_oneof![Just(0.0), Just(1.0)],
    ) {
        let (size, height, width) = (root.nrows(), 10_f64.powi(height), 10_f64.powi(width));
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
        for found in both(&FromStart::new(start, bowl)).into_iter().chain([fitted]) {
            prop_assert_eq!(found.stop, Stop::Converged);
            prop_assert!((Array1::from(found.point) / width).abs_diff_eq(&centre, 1e-5));
        }
    }
}

#[test]
fn a_long_valley_is_followed_to_its_end() {
    for found in both(&FromStart::new(vec![0.0; 50], rosenbrock)) {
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
    for found in both(&FromStart::new([1.0, -3.0], quartic)) {
        assert_eq!(found.stop, Stop::Converged);
        assert!(found.value < 1e-20 && found.evaluations < 500, "{found:?}");
    }
}

#[test]
fn a_wrong_gradient_or_a_bottomless_function_is_not_called_converged() {
    let wrong = |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = -2.0 * x[0];
        x[0] * x[0]
    };
    for found in both(&FromStart::new([1.0], wrong)) {
        assert_eq!((found.stop, found.point), (Stop::Stalled, vec![1.0]));
    }
    let bottomless = |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = 1.0;
        x[0]
    };
    for found in both(&FromStart::new([1.0], bottomless)) {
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
    let none = Lbfgs::new().minimize_with(&problem, &cancel).unwrap();
    assert_eq!((none.stop, none.evaluations), (Stop::Cancelled, 1));
}

#[test]
fn bad_settings_are_named() {
    let problem = FromStart::new([-1.2, 1.0], rosenbrock);
    let message = |lbfgs: Lbfgs| lbfgs.minimize(&problem).unwrap_err().to_string();
    assert_eq!(message(Lbfgs::new().memory(0)), "memory is 0, but must be at least 1");
    assert_eq!(message(Lbfgs::new().target(f64::NAN)), "target is NaN, but must be finite");
    assert!(message(Lbfgs::new().tolerance(-1.0)).starts_with("tolerance is -1"));
    let huge = Bfgs::new().minimize(&FromStart::new(vec![0.0; 10_001], rosenbrock));
    assert_eq!(huge, Err(MinimizeError::TooManyVariables { variables: 10_001, most: 10_000 }));
}

#[test]
fn least_squares_copes_with_idle_variables_and_few_residuals() {
    let one = ResidualFn::new(1, |x, out| out[0] = x[0] * x[1] - 6.0);
    let found = LevenbergMarquardt::new().minimize(&FromStart::new([1.0, 1.0, 5.0], one)).unwrap();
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
    for first in both(&FromStart::new([-1.2, 1.0], raised)) {
        for again in both(&FromStart::new(first.point.clone(), raised)) {
            assert_eq!((first.stop, again.stop), (Stop::Converged, Stop::Converged));
        }
    }
}

#[test]
fn being_stuck_in_a_badly_scaled_valley_is_not_called_converged() {
    let meyer = |x: &[f64], gradient: &mut [f64]| {
        gradient.fill(0.0);
        let term = |time: f64| {
            let (rate, truth) = (1.0 / (time + x[2]), 0.0056 * (6181.0 / (time + 345.0)).exp());
            let power = (x[1] * rate).exp();
            let (miss, slope) = (x[0] * power - truth, x[0] * power * rate);
            for (sum, by) in gradient.iter_mut().zip([power, slope, -slope * x[1] * rate]) {
                *sum += 2.0 * miss * by;
            }
            miss * miss
        };
        (1..=16).map(|index| 45.0 + 5.0 * f64::from(index)).map(term).sum::<f64>()
    };
    for found in both(&FromStart::new([0.2, 40_000.0, 2_500.0], meyer)) {
        assert!(found.value < 1e-6 || !found.stop.converged(), "{} {}", found.value, found.stop);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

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
                    let share = index as f64 / 60.0 - 0.5;
                    let inputs = [1.0, origin + span * share, noise[0]];
                    let guess: f64 = inputs.iter().zip(p).map(|(x, by)| x * by).sum();
                    let seen = share + 0.3 * noise[0] + noise[1];
                    let (loss, slope) = if logistic {
                        let wrong_by = -seen.signum() * guess;
                        let loss = wrong_by.max(0.0) + (-wrong_by.abs()).exp().ln_1p();
                        (loss, -seen.signum() / (1.0 + (-wrong_by).exp()))
                    } else {
                        ((guess - seen).powi(2), 2.0 * (guess - seen))
                    };
                    gradient.iter_mut().zip(inputs).for_each(|(sum, x)| *sum += slope * x);
                    loss
                };
                noise.outer_iter().enumerate().map(term).sum::<f64>()
            };
            both(&FromStart::new([start; 3], loss))
        };
        for (raw, centred) in fit(origin).into_iter().zip(fit(0.0)) {
            prop_assert!(raw.value <= centred.value * (1.0 + 1e-6), "{raw:?} {}", centred.value);
        }
    }
}
