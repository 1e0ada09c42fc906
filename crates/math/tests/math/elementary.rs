//! Compares the SIMD elementary functions with the standard library, on the CPU's best and baseline
//! instruction sets.

use faultwise_math::fearless_simd::{Level, dispatch, prelude::*};
use faultwise_math::{Float, lanes};

#[derive(Clone, Copy, Debug)]
enum Function {
    Exp,
    ExpNeg,
    Logistic,
    Tanh,
    Ln1p,
}

#[inline(always)]
fn apply<F: Float, S: Simd>(simd: S, function: Function, x: F) -> F {
    let x = lanes::Lanes::<F, S>::splat(simd, x);
    (match function {
        Function::Exp => lanes::exp::<F, S>(simd, x),
        Function::ExpNeg => {
            let mut both = [x; 2];
            lanes::exp_neg::<F, S, 2>(simd, &mut both);
            both[1]
        }
        Function::Logistic => lanes::logistic::<F, S>(simd, x),
        Function::Tanh => lanes::tanh::<F, S>(simd, x),
        Function::Ln1p => lanes::ln_1p::<F, S>(simd, x),
    })[0]
}

fn on_each_level<F: Float>(function: Function, x: f64) -> [f64; 2] {
    [Level::new(), Level::baseline()]
        .map(|level| dispatch!(level, simd => apply(simd, function, F::of(x))).widen())
}

fn check_accuracy<F: Float>(function: Function, exact: fn(f64) -> f64, low: f64, high: f64) {
    let evenly_spaced = (0..=20_000).map(|index| low + (high - low) * f64::from(index) / 20_000.0);
    let tiny = (1..30).map(|power| 10_f64.powi(-power));
    for x in evenly_spaced.chain(tiny).map(|x| F::of(x).widen()) {
        for found in on_each_level::<F>(function, x) {
            let allowed = 4.0 * F::epsilon().widen() * exact(x).abs();
            assert!((found - exact(x)).abs() <= allowed, "{function:?}({x}) gave {found}");
        }
    }
}

fn check_all<F: Float>(limit: f64) {
    check_accuracy::<F>(Function::Exp, f64::exp, -limit, limit + 1.0);
    check_accuracy::<F>(Function::Logistic, |x| 1.0 / (1.0 + (-x).exp()), -limit, limit);
    check_accuracy::<F>(Function::Tanh, f64::tanh, -25.0, 25.0);
    check_accuracy::<F>(Function::Ln1p, f64::ln_1p, 0.0, 1.0);

    check_accuracy::<F>(Function::ExpNeg, |x| (-x.max(0.0)).exp(), -1.0, 3.0);
    for x in [5.0, 20.0, 43.0, 300.0, f64::INFINITY] {
        let exact = (-x.min(limit / 2.0)).exp();
        let allowed = F::epsilon().widen() * x.min(limit) * exact;
        assert!(
            on_each_level::<F>(Function::ExpNeg, x)
                .iter()
                .all(|found| (found - exact).abs() < allowed),
            "{x}"
        );
    }

    for large in [1e3, 1e30, f64::INFINITY] {
        assert_eq!(on_each_level::<F>(Function::Exp, large), [f64::INFINITY; 2]);
        assert_eq!(on_each_level::<F>(Function::Exp, -large), [0.0; 2]);
        assert_eq!(on_each_level::<F>(Function::Tanh, large), [1.0; 2]);
        assert_eq!(on_each_level::<F>(Function::Tanh, -large), [-1.0; 2]);
        assert_eq!(on_each_level::<F>(Function::Logistic, large), [1.0; 2]);
        let low = on_each_level::<F>(Function::Logistic, -large);
        assert!(low.iter().all(|low| (0.0..1e-37).contains(low)), "{low:?}");
    }
    for function in [Function::Exp, Function::Logistic, Function::Tanh, Function::Ln1p] {
        assert!(on_each_level::<F>(function, f64::NAN).iter().all(|found| found.is_nan()));
    }
}

#[test]
fn f32_is_within_four_units_in_the_last_place() {
    check_all::<f32>(87.0);
}

#[test]
fn f64_is_within_four_units_in_the_last_place() {
    check_all::<f64>(708.0);
}
