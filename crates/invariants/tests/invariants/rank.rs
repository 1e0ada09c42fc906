//! Tests of training and using rankers. Their cross-validated accuracy is tested by the paper's
//! example.

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use faultwise_core::conformance::{check_cancelling, check_learner};
use faultwise_invariants::approx::assert_abs_diff_eq;
use faultwise_invariants::ndarray::Array2;
use faultwise_invariants::rank::{Label, Labelled, Method, Pair, RankError, Ranker};
use faultwise_invariants::{Detector, Learner, Predictor, Progress, Silent, Traces};

use crate::{fixture, texts};

/// The traces of the 93 buggy programs and their fixes.
static PAIRS: LazyLock<Vec<Pair>> = LazyLock::new(|| {
    Pair::open_all(fixture("pairs"), &Method::default().detector(), &Silent).unwrap()
});

/// Returns the first `count` pairs as training data for `method`.
fn labelled(method: Method, count: usize) -> Vec<Labelled> {
    PAIRS.iter().take(count).map(|pair| method.labelled(pair)).collect()
}

#[test]
fn the_shipped_ranker_is_what_training_on_the_pairs_gives() {
    let pairs = labelled(Method::default(), usize::MAX);
    let trained = Method::default().fit(&pairs).unwrap();
    let shipped = Ranker::pretrained();
    assert_eq!(
        shipped.trained_on(),
        "small C and Python exercises (93 buggy and fixed pairs of 49 programs)"
    );
    for pair in &pairs {
        let [trained_scores, shipped_scores] =
            [&trained, &shipped].map(|ranker| ranker.predict(pair.inputs.view()).unwrap());
        assert!(
            trained_scores.iter().zip(shipped_scores).all(|(x, y)| (x - y).abs() < 1e-6),
            "retrain it: see docs/invariants.md"
        );
    }
}

#[test]
fn the_two_labels_differ_where_the_fix_only_narrows_a_set() {
    let table = |text| Traces::new().bytes("t.csv", text);
    let buggy = table("x,y,z\n1,5,7\n2,5,7\n");
    let fixed = table("x,y,z\n1,6,7\n1,6,7\n");
    let pair = Pair::new("one", &Detector::new(), &buggy, &fixed).unwrap();
    assert_eq!(texts(pair.suspects().invariants()), ["x one of { 1, 2 }", "y == 5", "z == 7"]);
    assert_eq!(pair.labels(Label::FaultRevealing), [true, true, false]);
    assert_eq!(pair.labels(Label::BrokenByFixed), [false, true, false]);
    assert!(Pair::new("empty", &Detector::new(), &buggy, &table("")).is_err());
}

#[test]
fn slots_agree_with_those_filled_independently_from_daikons_text() {
    let read = |name| std::fs::read_to_string(fixture(name)).unwrap();
    let rows = read("pairs/invariants.tsv");
    let slots = read("pairs/slots44.libsvm");
    let mut compared = 0;
    let mut differing = Vec::new();
    for (row, slots) in rows.lines().skip(1).zip(slots.lines()) {
        let cells: Vec<&str> = row.split('\t').collect();
        let pair = PAIRS.iter().find(|pair| pair.name() == cells[0]).unwrap();
        let mut ours = pair.suspects().invariants().all().iter();
        // Daikon numbers and flags derived variables in its own way.
        let has_no_derived_variable = !slots.contains("39:");
        if let Some(index) = ours.position(|invariant| {
            has_no_derived_variable && [invariant.point(), invariant.text()] == cells[1..3]
        }) {
            let inputs = Method::Svr.labelled(pair).inputs;
            let set = inputs.row(index).into_iter().zip(1..).filter(|(value, _)| **value != 0.0);
            let ours = Vec::from_iter(set.map(|(value, slot)| format!("{slot}:{value}"))).join(" ");
            compared += 1;
            if ours != slots[3..] {
                differing.push(format!("{}: {ours} / {slots}", cells[2]));
            }
        }
    }
    assert!(compared > 700 && differing.is_empty(), "of {compared}: {differing:#?}");
}

#[test]
fn each_method_keeps_the_contract_of_a_learner() {
    for method in Method::ALL.iter().copied() {
        let pairs = labelled(method, 20);
        let mut invalid = pairs.clone();
        invalid[0].inputs[[0, 0]] = f64::NAN;
        let scores = |ranker: &Ranker| ranker.predict(pairs[3].inputs.view());
        check_learner(&method, &pairs[..], &[&[], &invalid], scores).unwrap();
        check_cancelling(&method, &pairs[..]).unwrap();
        invalid[1].labels.fill(false);
        assert!(matches!(
            method.fit(&invalid[1..2]),
            Err(RankError::OneSided { revealing: 0, .. })
        ));
    }
}

#[test]
fn one_request_to_stop_cancels_training() {
    // With one pair, there is no cross-validation.
    for count in [1, 20] {
        for method in Method::ALL.iter().copied() {
            let has_asked = AtomicBool::new(false);
            let stop_once = |_: &Progress<'_>| {
                let has_asked = has_asked.swap(true, Ordering::Relaxed);
                if has_asked { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            let result = method.fit_with(&labelled(method, count), &stop_once);
            assert!(matches!(result, Err(RankError::Cancelled)), "{method:?}: {result:?}");
        }
    }
}

#[test]
fn held_out_scores_never_see_their_own_programs_labels() {
    let method = Method::Svr;
    let mut pairs = labelled(Method::Svr, 30);
    let before = method.held_out_scores(&pairs, 3, 1).unwrap();
    let program = pairs[3].program.clone();
    let flipped = pairs.iter_mut().filter(|pair| pair.program == program);
    for label in flipped.flat_map(|pair| &mut pair.labels) {
        *label = !*label;
    }
    let after = method.held_out_scores(&pairs, 3, 1).unwrap();
    assert!(before[3] == after[3] && before != after);
}

#[test]
fn version_1_of_each_rankers_file_opens() {
    for method in Method::ALL.iter().copied() {
        let ranker = Ranker::open(fixture(&format!("files/{}-1.json", method.name()))).unwrap();
        let ranked = ranker.rank(PAIRS[2].suspects()).unwrap();
        assert!(ranker.method() == method && ranked[0].score > ranked[ranked.len() - 1].score);
    }
}

#[test]
fn version_1_of_an_svm_divides_the_slots_as_it_did() {
    // These are the decision functions for a row of ones, evaluated in Python from the files.
    for (name, expected) in [("svr", 0.856_357_369_594), ("svc", 0.160_326_431_154)] {
        let ranker = Ranker::open(fixture(&format!("files/{name}-1.json"))).unwrap();
        let score = ranker.predict(Array2::ones((1, 44)).view()).unwrap()[0];
        assert_abs_diff_eq!(score, expected, epsilon = 1e-11);
    }
}
