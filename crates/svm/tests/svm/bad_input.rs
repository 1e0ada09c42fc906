//! Invalid settings and data give clear errors, and fits that do not converge say so.

use std::ops::ControlFlow;

use faultwise_svm::ndarray::{Array2, array};
use faultwise_svm::{
    DataError, Dataset, Kernel, Learner, Predictor, Progress, Stop, Svc, SvmError,
};

use crate::{layered_data, unscaled_one_class, unscaled_svc, unscaled_svr};

#[test]
fn a_bad_setting_is_named() {
    let data = layered_data(20, 2, 2);
    for (svc, name) in [
        (unscaled_svc().c(0.0), "c"),
        (unscaled_svc().c(f64::NAN), "c"),
        (unscaled_svc().nu(1.5), "nu"),
        (unscaled_svc().rbf(-1.0), "gamma"),
        (unscaled_svc().kernel(Kernel::Sigmoid { gamma: 1.0, coef0: f64::INFINITY }), "coef0"),
        (unscaled_svc().tolerance(0.0), "tolerance"),
        (unscaled_svc().cache_megabytes(-1.0), "cache_megabytes"),
        (unscaled_svc().iterations(0), "iterations"),
        (unscaled_svc().class_weight(1, -2.0), "class_weight"),
    ] {
        assert!(
            matches!(svc.fit(&data), Err(SvmError::Setting(error)) if error.name == name),
            "{name}"
        );
    }
    assert!(
        matches!(unscaled_svr().epsilon(-0.1).fit(&data), Err(SvmError::Setting(error)) if error.name == "epsilon")
    );
    assert!(
        matches!(unscaled_one_class().nu(0.0).fit(&data), Err(SvmError::Setting(error)) if error.name == "nu")
    );
}

#[test]
fn data_that_cannot_be_learned_gives_a_specific_error() {
    let inputs = array![[0.0], [1.0], [2.0], [3.0]];
    let fit =
        |svc: Svc<i32>, labels: [i32; 4]| svc.fit(&Dataset::new(&inputs, &labels[..])).unwrap_err();
    assert_eq!(fit(unscaled_svc(), [1; 4]), SvmError::OneClass);
    assert_eq!(
        fit(unscaled_svc().nu(0.6), [1, 1, 1, 2]),
        SvmError::InfeasibleNu { nu: 0.6, max: 0.5 }
    );
    assert_eq!(
        fit(unscaled_svc().kernel(Kernel::Precomputed), [1, 1, 2, 2]),
        SvmError::NotSquare { rows: 4, columns: 1 }
    );
    assert_eq!(
        fit(unscaled_svc().kernel(Kernel::custom(|_, _| f64::NAN)), [1, 1, 2, 2]),
        SvmError::Overflow
    );
    let high_degree = Kernel::Polynomial { degree: 200, gamma: 1.0, coef0: 1.0 };
    assert_eq!(fit(unscaled_svc().kernel(high_degree), [1, 1, 2, 2]), SvmError::Overflow);

    let weightless = Dataset::new(&inputs, vec![1, 1, 2, 2]).weighted([1.0, 1.0, 0.0, 0.0]);
    assert_eq!(unscaled_svc().fit(&weightless).unwrap_err(), SvmError::OneClass);
    let identical_rows = Dataset::new(Array2::<f64>::ones((4, 1)), vec![1, 1, 2, 2]);
    assert_eq!(
        unscaled_svc().nu(0.5).fit(&identical_rows).unwrap_err(),
        SvmError::NoMargin { nu: 0.5 }
    );
    let with_nan = Dataset::new(&inputs, vec![0.0, f64::NAN, 1.0, 2.0]);
    assert!(matches!(
        unscaled_svr().fit(&with_nan),
        Err(SvmError::Data(DataError::Value { row: 1, .. }))
    ));
    let regression_data =
        Dataset::new(Array2::<f64>::zeros((3000, 1)), (0..3000).collect::<Vec<_>>());
    assert_eq!(
        unscaled_svc().fit(&regression_data).unwrap_err(),
        SvmError::TooManyClasses { max: 2000 }
    );
}

#[test]
fn a_nu_that_leaves_no_margin_is_refused_quickly() {
    let cancel_if_slow = |progress: &Progress<'_>| {
        if progress.done < 1_000_000 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let refused = unscaled_svc()
        .nu(0.02)
        .kernel(Kernel::Linear)
        .fit_with(&layered_data(300, 10, 2), &cancel_if_slow);
    assert_eq!(refused.unwrap_err(), SvmError::NoMargin { nu: 0.02 });
}

#[test]
fn one_huge_target_counts_like_a_large_one() {
    let inputs = layered_data(100, 3, 2).inputs;
    let predict = |outlier| {
        let mut targets = inputs.column(0).to_owned();
        targets[0] = outlier;
        unscaled_svr().fit(&Dataset::new(&inputs, targets)).unwrap().predict(&inputs).unwrap()
    };
    approx::assert_abs_diff_eq!(predict(1e20), predict(100.0), epsilon = 0.01);
}

#[test]
fn a_model_without_support_vectors_predicts_its_bias() {
    let model = unscaled_svr()
        .epsilon(5.0)
        .fit(&Dataset::new(array![[0.0], [1.0]], vec![1.0, 3.0]))
        .unwrap();
    assert_eq!(
        (model.machine().support_vectors().rows(), model.predict(array![[9.0]]).unwrap()[0]),
        (0, 2.0)
    );
}

#[test]
fn prediction_refuses_what_it_cannot_answer() {
    let data = layered_data(40, 2, 2);
    let model = unscaled_svc()
        .kernel(Kernel::Polynomial { degree: 3, gamma: 1.0, coef0: 0.0 })
        .fit(&data)
        .unwrap();
    assert_eq!(model.probabilities(&data.inputs).unwrap_err(), SvmError::NoProbabilities);
    assert_eq!(
        model.predict(array![[0.0, 0.0], [1e200, 0.0]]).unwrap_err(),
        SvmError::OutputOverflow { row: 1 }
    );
    // Far from all support vectors an RBF machine returns its bias, even if the distances overflow.
    let model = unscaled_svc().fit(&data).unwrap();
    for decision in [
        model.decision_values(array![[1e308, -1e308]]),
        model.decision_values(array![[3e38_f32, 3e38]]),
    ] {
        assert!((decision.unwrap()[[0, 0]] + model.machine().rho()[0]).abs() < 1e-9);
    }
}

#[test]
fn a_fit_can_be_cancelled() {
    let stop = |progress: &Progress<'_>| {
        if progress.done < 300 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    assert_eq!(
        unscaled_svc().c(100.0).fit_with(&layered_data(1000, 5, 2), &stop).unwrap_err(),
        SvmError::Cancelled
    );
}

#[test]
fn a_fit_that_is_dominated_by_rounding_is_not_called_converged() {
    let square = Kernel::Polynomial { degree: 2, gamma: 0.25, coef0: 0.0 };
    for (kernel, offset) in [(Kernel::Linear, 1.7e9), (square, 3e5)] {
        let mut data = layered_data(300, 4, 2);
        data.inputs.column_mut(2).mapv_inplace(|value| offset * (1.0 + 0.1 * value));
        let model = unscaled_svc().kernel(kernel).iterations(200_000).fit(&data).unwrap();
        let warning = model.machine().report().unwrap().warning();
        assert!(warning.is_some_and(|warning| warning.contains("not scaled, as column 2")));
    }
}

#[test]
fn a_fit_that_hits_its_limit_says_so_and_names_an_unscaled_feature() {
    let mut data = layered_data(300, 3, 2);
    let svc = unscaled_svc().kernel(Kernel::Linear);
    let report = |svc: Svc<usize>, data| svc.fit(data).unwrap().machine().report().unwrap().clone();
    let scaled = data.clone();
    assert_eq!(report(svc.clone(), &scaled).warning(), None);
    assert!(report(svc.clone().iterations(5), &scaled).warning().unwrap().contains("lower C"));

    data.inputs.column_mut(2).mapv_inplace(|value| 5e4 * value);
    let report = report(svc.iterations(1_000), &data);
    assert_eq!((report.problems[0].stop, report.problems[0].iterations), (Stop::Iterations, 1_000));
    assert!(report.warning().unwrap().contains("not scaled, as column 2 reaches"));
}
