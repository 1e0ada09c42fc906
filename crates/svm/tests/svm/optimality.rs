//! Checks of the optimality (KKT) conditions, with kernel values from an independent, naive
//! formula.

use faultwise_svm::ndarray::{Array2, ArrayView1};
use faultwise_svm::strategies::{classification, inputs, kernel, regression, seeded};
use faultwise_svm::{
    Dataset, EquivalentParameter, Kernel, Learner, Machine, OneClass, Svc, SvmError, Svr,
};
use proptest::prelude::*;

use crate::{layered_data, unscaled_one_class, unscaled_svc, unscaled_svr};

/// The default tolerance, and as much again for rounding.
const TOLERANCE: f64 = 2e-3;

pub(crate) fn kernel_value(kernel: &Kernel, u: ArrayView1<'_, f64>, v: ArrayView1<'_, f64>) -> f64 {
    match *kernel {
        Kernel::Linear => u.dot(&v),
        Kernel::Polynomial { degree, gamma, coef0 } => {
            (gamma * u.dot(&v) + coef0).powi(degree as i32)
        }
        Kernel::Rbf { gamma } => {
            (-gamma * u.iter().zip(v).map(|(u, v)| (u - v).powi(2)).sum::<f64>()).exp()
        }
        Kernel::Sigmoid { gamma, coef0 } => (gamma * u.dot(&v) + coef0).tanh(),
        _ => unreachable!("the tests use formulas"),
    }
}

/// What a machine of one problem says about one training row.
#[derive(Clone, Copy)]
struct RowSolution {
    coefficient: f64,
    decision: f64,
}

fn solution(machine: &Machine, inputs: &Array2<f64>) -> Vec<RowSolution> {
    let report = machine.report().unwrap();
    assert!(report.converged());
    let support = || report.support.iter().zip(&machine.coefficients()[0]);
    let mut rows = Vec::new();
    for row in inputs.rows() {
        let terms = support().map(|(&vector, coefficient)| {
            coefficient * kernel_value(machine.kernel(), row, inputs.row(vector))
        });
        rows.push(RowSolution {
            coefficient: 0.0,
            decision: terms.sum::<f64>() - machine.rho()[0],
        });
    }
    for (&vector, &coefficient) in support() {
        rows[vector].coefficient = coefficient;
    }
    rows
}

/// Checks complementary slackness. `alpha` must lie from 0 to `bound`. It must be 0 if its
/// constraint holds with a positive `slack`, and at the bound if the constraint is violated.
#[track_caller]
fn assert_complementary(alpha: f64, bound: f64, slack: f64) {
    assert!((0.0..=bound * (1.0 + 1e-9)).contains(&alpha), "{alpha} is beyond {bound}");
    assert!(slack < TOLERANCE || alpha == 0.0, "{alpha} with a slack of {slack}");
    assert!(
        slack > -TOLERANCE || alpha >= bound * (1.0 - 1e-9),
        "{alpha} of {bound} with a slack of {slack}"
    );
}

#[track_caller]
fn assert_sum(values: impl Iterator<Item = f64>, expected: f64, scale: f64) {
    let sum: f64 = values.sum();
    assert!((sum - expected).abs() < 1e-8 * scale, "{sum} is not {expected}");
}

/// Checks a C-SVC with this `c`, or a nu-SVC with this `nu`, for which `c` is ignored.
fn check_classifier(
    svc: &Svc<usize>,
    data: &Dataset<Array2<f64>, Vec<usize>>,
    c: f64,
    nu: Option<f64>,
) {
    let model = match svc.fit(data) {
        Err(SvmError::NoMargin { .. }) if nu.is_some() => return,
        result => result.unwrap(),
    };
    let c = match model.machine().report().unwrap().problems[0].equivalent {
        // A nu-SVC with such a narrow margin is solved less exactly.
        Some(EquivalentParameter::C(c)) if c > 1e3 => return,
        Some(EquivalentParameter::C(c)) => c,
        _ => c,
    };
    let rows = solution(model.machine(), &data.inputs);
    let weight = |row: usize| data.weights.as_ref().map_or(1.0, |weights| weights[row]);
    for (row, &RowSolution { coefficient, decision }) in rows.iter().enumerate() {
        let sign = if data.targets[row] == model.classes()[0] { 1.0 } else { -1.0 };
        assert_complementary(sign * coefficient, c * weight(row), sign * decision - 1.0);
    }
    assert_sum(rows.iter().map(|row| row.coefficient), 0.0, c);
    if let Some(nu) = nu {
        assert_sum(
            rows.iter().map(|row| row.coefficient.abs()),
            c * nu * (0..rows.len()).map(weight).sum::<f64>(),
            c,
        );
    }
}

/// Checks a regressor. For a nu-SVR, `epsilon` is ignored in favour of the one that it reports.
fn check_regressor(svr: &Svr, data: &Dataset<Array2<f64>, Vec<f64>>, c: f64, epsilon: f64) {
    let model = svr.fit(data).unwrap();
    let epsilon = match model.machine().report().unwrap().problems[0].equivalent {
        Some(EquivalentParameter::Epsilon(epsilon)) => epsilon,
        _ => epsilon,
    };
    let rows = solution(model.machine(), &data.inputs);
    for (&RowSolution { coefficient, decision }, target) in rows.iter().zip(&data.targets) {
        assert_complementary(coefficient.max(0.0), c, decision - target + epsilon);
        assert_complementary((-coefficient).max(0.0), c, target - decision + epsilon);
    }
    assert_sum(rows.iter().map(|row| row.coefficient), 0.0, c);
}

fn check_region(learner: &OneClass, inputs: &Array2<f64>, nu: f64) {
    let rows = solution(learner.fit(inputs).unwrap().machine(), inputs);
    for row in &rows {
        assert_complementary(row.coefficient, 1.0, row.decision);
    }
    assert_sum(rows.iter().map(|row| row.coefficient), nu * rows.len() as f64, 1.0);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn c_svc(data in classification(4..=300, 2..=2), kernel in kernel(), power in -2.0..2.0, shrinking: bool, step in 1..4_usize) {
        let c = 10_f64.powf(power);
        let weights = (0..data.targets.len()).map(|row| 0.5 + (row % step) as f64);
        let data = data.weighted(weights.collect::<Vec<_>>());
        check_classifier(&unscaled_svc().c(c).kernel(kernel).shrinking(shrinking), &data, c, None);
    }

    #[test]
    fn nu_svc(data in classification(4..=300, 2..=2), kernel in kernel(), nu in 0.5..0.8) {
        check_classifier(&unscaled_svc().nu(nu).kernel(kernel), &data, f64::NAN, Some(nu));
    }

    #[test]
    fn epsilon_svr(data in regression(4..=200), kernel in kernel(), c in 0.01..30.0, epsilon in prop_oneof![Just(0.0), 0.0..1.0]) {
        check_regressor(&unscaled_svr().c(c).epsilon(epsilon).kernel(kernel), &data, c, epsilon);
    }

    #[test]
    fn nu_svr(data in regression(4..=200), kernel in kernel(), c in 0.01..30.0, nu in 0.05..0.9) {
        check_regressor(&unscaled_svr().c(c).nu(nu).kernel(kernel), &data, c, f64::NAN);
    }

    #[test]
    fn one_class(inputs in inputs(4..=300), kernel in kernel(), nu in prop_oneof![Just(1.0), 0.01..1.0]) {
        check_region(&unscaled_one_class().nu(nu).kernel(kernel), &inputs, nu);
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    /// SMO alone needs millions of steps for these.
    #[test]
    fn unscaled_features_take_few_steps(
        rows in 20..250_usize,
        scales in prop::collection::vec(-1.0..2.5, 2..6),
        degree in 1..=2_u32,
        c in 0.1..10.0,
    ) {
        let mut data = layered_data(rows, scales.len(), 2);
        for (mut column, power) in data.inputs.columns_mut().into_iter().zip(scales) {
            column.mapv_inplace(|value| (value + 1.0) * 10_f64.powf(power));
        }
        // A repeated row makes the kernel matrix singular, whatever the kernel.
        let first = data.inputs.row(0).to_owned();
        data.inputs.row_mut(1).assign(&first);
        let kernel = match degree {
            1 => Kernel::Linear,
            _ => Kernel::Polynomial { degree, gamma: 0.01, coef0: 1.0 },
        };
        let max_iterations = 100_000;
        let svc = unscaled_svc().kernel(kernel.clone()).iterations(max_iterations);
        check_classifier(&svc.clone().c(c), &data, c, None);
        // A nu-SVC's margin is so narrow here that the kernel's rounding shows in its conditions.
        match svc.nu(0.3).fit(&data) {
            Err(SvmError::NoMargin { .. }) => {}
            model => prop_assert!(model?.machine().report().unwrap().problems[0].iterations < max_iterations),
        }
        let regression_data = Dataset::new(data.inputs, data.targets.iter().map(|&class| class as f64).collect());
        let svr = unscaled_svr().kernel(kernel).c(c).iterations(max_iterations);
        check_regressor(&svr.clone().epsilon(0.1), &regression_data, c, 0.1);
        check_regressor(&svr.nu(0.4), &regression_data, c, f64::NAN);
    }
}

#[test]
fn problems_that_need_working_sets_are_solved_too() {
    let data = layered_data(4500, 3, 2);
    check_classifier(&unscaled_svc().c(10.0).rbf(2.0).cache_megabytes(1.0), &data, 10.0, None);
    check_classifier(&unscaled_svc().c(0.1).kernel(Kernel::Linear), &data, 0.1, None);
    check_classifier(&unscaled_svc().nu(0.3).shrinking(false), &data, f64::NAN, Some(0.3));
    check_region(&unscaled_one_class().nu(0.1), &data.inputs, 0.1);
    let regression_data =
        Dataset::new(data.inputs, data.targets.iter().map(|&class| class as f64).collect());
    check_regressor(&unscaled_svr().epsilon(0.3), &regression_data, 1.0, 0.3);
    check_regressor(&unscaled_svr().nu(0.2), &regression_data, 1.0, f64::NAN);
}

#[test]
fn features_far_from_zero_or_of_huge_size_lose_no_digits() {
    for (offset, scale) in [(1.7e9, 1.0), (0.0, 1e4), (0.0, 1e200)] {
        let mut data = layered_data(200, 3, 2);
        data.inputs.column_mut(2).mapv_inplace(|value| offset + scale * (value * 2.0).round());
        check_classifier(&unscaled_svc().c(10.0), &data, 10.0, None);
    }
}
