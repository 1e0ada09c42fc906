//! Tests of the methods that use a neural network: BPN (backpropagation), RBFN (radial basis
//! functions) and GL2-DNN (a deep network that a genetic algorithm tunes).

use std::ops::ControlFlow;

use faultwise_core::conformance::{check_cancelling, check_learner};
use faultwise_evo::Ga;
use faultwise_faultloc::{
    Bpn, Cancel, Gl2Dnn, Learner, Localization, LocateError, Method, Outcome, Progress, Rbfn,
    Silent, Spectrum,
};

const NETWORKS: [Method; 3] = [Method::Bpn, Method::Rbfn, Method::Gl2Dnn];

/// Builds a spectrum from whether each test failed and what it covered.
fn spectrum(elements: usize, tests: impl IntoIterator<Item = (bool, Vec<usize>)>) -> Spectrum {
    let mut spectrum = Spectrum::new();
    for element in 0..elements {
        spectrum.add_element(element.to_string()).unwrap();
    }
    for (failed, covered) in tests {
        let outcome = if failed { Outcome::Failed } else { Outcome::Passed };
        spectrum.add_test(None, outcome, covered).unwrap();
    }
    spectrum
}

/// Returns a test for every path through four branches. The tests that take the third branch fail.
/// That branch is the elements 2 and 4, and element 5 always runs.
fn branches() -> Spectrum {
    let test = |path: usize| {
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|branch| path >> branch & 1 == 1);
        let runs = [first, second, third, fourth, third, true];
        (third, (0..6).filter(|&element| runs[element]).collect())
    };
    spectrum(6, (0..16).map(test))
}

fn quick_gl2_dnn() -> Gl2Dnn {
    Gl2Dnn::new().layers(2).optimizer(Ga::new().population(4).generations(1))
}

#[test]
fn each_network_finds_an_obvious_fault_and_ties_equal_columns() {
    for method in NETWORKS {
        let localization = method.locate(&branches(), 1, &Silent).unwrap();
        assert_eq!(localization.ranking.ties().next().unwrap().elements, [2, 4], "{method}");
    }
}

#[test]
fn each_network_passes_the_conformance_checks() {
    fn check(learner: &(impl Learner<Spectrum, Model = Localization, Error = LocateError> + Sync)) {
        let invalid =
            [Spectrum::new(), spectrum(1, [(false, vec![0])]), spectrum(0, [(true, vec![])])];
        let output = |localization: &Localization| Ok::<_, LocateError>(localization.clone());
        check_learner(learner, &branches(), &invalid.each_ref(), output).unwrap();
        check_cancelling(learner, &branches()).unwrap();
    }
    check(&Bpn::new());
    check(&Rbfn::new());
    check(&Gl2Dnn::new().layers(1));
}

#[test]
fn the_search_chooses_the_settings() {
    let tuning = |learner: Gl2Dnn| learner.fit(&branches()).unwrap().tuning.unwrap();
    let [one, other] = [0, 1].map(|seed| tuning(Gl2Dnn::new().layers(2).seed(seed)));
    assert!(one.held_out && one.evaluations > 8 + 4 * 5 && one.loss < 0.1, "{one:?}");
    assert_ne!(one.settings, other.settings);

    let point = [7.0, 9.0, 0.03, 40.0, 0.25];
    let given = Ga::new().start_at(point).evaluations(1);
    let settings = tuning(Gl2Dnn::new().layers(2).optimizer(given)).settings;
    assert_eq!((settings.widths, settings.epochs), (vec![7, 9], 40));
    assert_eq!((settings.learning_rate, settings.l2), (0.03, 0.25));
}

#[test]
fn a_lone_failing_test_is_not_held_out() {
    let lone = spectrum(3, [(true, vec![0, 1])]);
    assert!(!quick_gl2_dnn().fit(&lone).unwrap().tuning.unwrap().held_out);
    for method in [Method::Bpn, Method::Rbfn] {
        assert_eq!(method.locate(&lone, 0, &Silent).unwrap().ranking.scores().len(), 3);
    }
}

#[test]
fn a_cancelled_network_ranks_nothing() {
    let cancel = Cancel::new();
    cancel.cancel();
    for method in NETWORKS {
        assert!(matches!(method.locate(&branches(), 0, &cancel), Err(LocateError::Cancelled)));
    }
    let cancel_final_training = |progress: &Progress<'_>| match progress.unit {
        "epochs" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    assert!(matches!(
        quick_gl2_dnn().fit_with(&branches(), &cancel_final_training),
        Err(LocateError::Cancelled)
    ));
}

#[test]
fn bad_settings_are_named() {
    let data = branches();
    let cases = [
        (Bpn::new().width(0).fit(&data), "width"),
        (Bpn::new().epochs(0).fit(&data), "epochs"),
        (Bpn::new().learning_rate(f64::NAN).fit(&data), "learning_rate"),
        (Rbfn::new().centres(0).fit(&data), "centres"),
        (Rbfn::new().l2(-1.0).fit(&data), "l2"),
        (Gl2Dnn::new().layers(0).fit(&data), "layers"),
        (Gl2Dnn::new().search_rows(0).fit(&data), "search_rows"),
    ];
    for (result, name) in cases {
        assert!(
            matches!(result, Err(LocateError::Setting(error)) if error.name.contains(name)),
            "{name}"
        );
    }
}

#[test]
fn a_spectrum_too_large_for_a_network_is_refused() {
    // Each test covers the elements with one bit set, so all 65,536 elements have distinct columns.
    let bits =
        (0..16).map(|bit| (true, (0..1 << 16).filter(|element| element >> bit & 1 == 1).collect()));
    let refused = Bpn::new().fit(&spectrum(1 << 16, bits));
    assert!(matches!(refused, Err(LocateError::TooLarge { rows: 16, max_columns: 50_000 })));
}
