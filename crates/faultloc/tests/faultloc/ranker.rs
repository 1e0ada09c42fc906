//! Tests of the learned ranker.

use approx::assert_abs_diff_eq;
use faultwise_core::conformance::check_cancelling;
use faultwise_core::model_file;
use faultwise_faultloc::{
    Formula, KnownFault, Learner, Outcome, Ranker, RankerTraining, Ranking, Spectrum, Version,
};

use crate::fixture;

#[test]
fn trained_on_other_programs_it_beats_ochiai() {
    let versions = |name: &str| {
        Version::open_all(fixture(&format!("siemens/{name}.tar.xz")))
            .unwrap()
            .into_iter()
            .filter(Version::is_usable)
    };
    let known = ["tcas", "schedule", "schedule2", "print_tokens2"].into_iter().flat_map(versions);
    let known: Vec<_> = known.map(|version| KnownFault::new(&version, None).unwrap()).collect();
    let known: Vec<_> = known.iter().collect();
    let ranker = RankerTraining::new().fit(&known[..]).unwrap();
    check_cancelling(&RankerTraining::new(), &known[..]).unwrap();
    assert_eq!(
        model_file::from_bytes::<Ranker>(&model_file::to_bytes(&ranker).unwrap()).unwrap(),
        ranker
    );

    let unseen: Vec<_> = versions("tot_info").collect();
    let total_rank = |rank: &dyn Fn(&Spectrum) -> Ranking| {
        unseen
            .iter()
            .map(|version| rank(&version.spectrum).cost(&version.faults).unwrap().rank())
            .sum::<f64>()
    };
    let ochiai = total_rank(&|spectrum| spectrum.rank(&Formula::Ochiai).unwrap());
    assert!(total_rank(&|spectrum| ranker.rank(spectrum, None).unwrap()) < 0.8 * ochiai);
    assert!(
        total_rank(&|spectrum| Ranker::pretrained().rank(spectrum, None).unwrap()) < 0.8 * ochiai
    );
}

#[test]
fn the_order_of_tests_and_elements_changes_no_score() {
    let spectrum = Spectrum::open(fixture("tcas-v1")).unwrap();
    let last = spectrum.elements().len() - 1;
    let mut reversed = Spectrum::new();
    for element in (0..=last).rev() {
        reversed.add_element(spectrum.name(element)).unwrap();
    }
    for test in spectrum.tests().iter().rev() {
        reversed
            .add_test(None, test.outcome(), test.covered().map(|element| last - element))
            .unwrap();
    }
    let [scores, mut reversed_scores] = [spectrum, reversed]
        .map(|spectrum| Ranker::pretrained().rank(&spectrum, None).unwrap().scores().to_vec());
    reversed_scores.reverse();
    assert_abs_diff_eq!(scores[..], reversed_scores[..], epsilon = 1e-14);
    assert_abs_diff_eq!(scores.iter().sum::<f64>(), 1.0, epsilon = 1e-12);
}

#[test]
fn failures_are_split_only_where_no_line_explains_them_all() {
    let causes = |passing_tests: usize| {
        let mut spectrum = Spectrum::new();
        let [shared, left, right] =
            ["main:1", "left:10", "right:20"].map(|name| spectrum.add_element(name).unwrap());
        for test in 0..7 {
            let branch = if test < 3 { left } else { right };
            spectrum.add_test(None, Outcome::Failed, [shared, branch]).unwrap();
        }
        // The more passing tests run the shared line, the worse it explains the failures.
        for _ in 0..passing_tests {
            spectrum.add_test(None, Outcome::Passed, [shared]).unwrap();
        }
        let causes = Ranker::pretrained().causes(&spectrum, None).unwrap();
        causes
            .iter()
            .map(|cause| (cause.tests.clone(), cause.ranking.iter().next().unwrap().0))
            .collect::<Vec<_>>()
    };
    assert_eq!(causes(1), []);
    assert_eq!(causes(100), [(vec![3, 4, 5, 6], 2), (vec![0, 1, 2], 1)]);
}

#[test]
fn a_ranker_and_a_saved_spectrum_of_version_1_open() {
    let ranker: Ranker = model_file::load(fixture("stored/ranker-v1.json")).unwrap();
    let spectrum = Spectrum::open(fixture("stored/spectrum-v1")).unwrap();
    let failed = &spectrum.tests()[0];
    assert_eq!((failed.name(), failed.details()), (Some("=sum[1,2]"), "Error: \"a\"\n-1 != 1"));
    assert!(failed.covered().eq([0, 1]) && spectrum.elements().eq(["a.py:1", "a.py:2", "a.py:3"]));
    assert_abs_diff_eq!(
        ranker.rank(&spectrum, None).unwrap().scores()[1],
        0.779_554_373,
        epsilon = 1e-9
    );
}
