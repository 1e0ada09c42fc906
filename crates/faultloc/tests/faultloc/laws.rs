//! Properties that hold for every spectrum.
//!
//! A *spectrum* records which elements (lines) each test ran, and whether it passed.

use std::collections::{BTreeMap, BTreeSet};

use approx::assert_abs_diff_eq;
use faultwise_core::conformance;
use faultwise_core::strategies::seeded;
use faultwise_faultloc::strategies::spectrum;
use faultwise_faultloc::{
    Counts, Formula, LocateError, Method, Outcome, Ranking, Scorer, Spectrum, SpectrumError, Test,
};
use proptest::prelude::*;

fn formulas() -> impl Iterator<Item = Formula> {
    Method::ALL.iter().filter_map(|method| match method {
        Method::Formula(formula) => Some(*formula),
        _ => None,
    })
}

/// Returns a spectrum of these `tests` of `whole`. It has only the elements that they cover, in the
/// order in which they first cover them.
fn shard<'a>(whole: &Spectrum, tests: impl Iterator<Item = &'a Test>) -> Spectrum {
    let mut shard = Spectrum::new();
    for test in tests {
        let add = |element| shard.add_element(whole.name(element)).unwrap();
        let covered: Vec<_> = test.covered().map(add).collect();
        shard.add_test(test.name(), test.outcome(), covered).unwrap();
    }
    shard
}

fn ranks(spectrum: &Spectrum, formula: Formula) -> BTreeMap<&str, f64> {
    let ranking = spectrum.rank(&formula).unwrap();
    ranking.iter().map(|(element, tie)| (spectrum.name(element), tie.rank())).collect()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_test_returns_the_elements_it_covered(
        covered in prop_oneof![
            prop::collection::vec(0..40_000_usize, 0..6),
            prop::collection::vec(0..300_usize, 0..200),
        ],
    ) {
        let mut spectrum = Spectrum::new();
        for element in 0..covered.iter().max().map_or(0, |last| last + 1) {
            spectrum.add_element(element.to_string()).unwrap();
        }
        spectrum.add_test(None, Outcome::Failed, covered.clone()).unwrap();
        let expected = BTreeSet::from_iter(covered);
        prop_assert!(spectrum.tests()[0].covered().eq(expected.iter().copied()));
        for element in 0..spectrum.elements().len() {
            prop_assert_eq!(spectrum.counts(element).failed, u32::from(expected.contains(&element)));
        }
    }

    #[test]
    fn shards_in_any_order_merge_to_the_same_ranks(whole in spectrum(1..=12, 1..=200), cut in 0..12_usize) {
        let (early, late) = whole.tests().split_at(cut.min(whole.tests().len()));
        let mut merged = shard(&whole, late.iter().rev());
        merged.merge(shard(&whole, early.iter())).unwrap();
        for name in whole.elements() {
            let element = merged.add_element(name).unwrap();
            prop_assert_eq!(merged.counts(element), whole.counts(whole.find(name).unwrap()));
        }
        for formula in formulas() {
            prop_assert_eq!(ranks(&merged, formula), ranks(&whole, formula));
        }
    }

    #[test]
    fn costs_equal_those_of_trying_every_order(
        scores in prop::collection::vec(0..3_u8, 6),
        faults in prop::collection::vec(0..6_usize, 1..4),
    ) {
        // Each permutation of the six elements breaks the ties in one way. They are found by
        // filtering all six-digit numbers in base 6.
        let numberings = (0..6_usize.pow(6)).map(|code| [0, 1, 2, 3, 4, 5].map(|digit| code / 6_usize.pow(digit) % 6));
        let orders = numberings.filter(|order| (0..6).all(|element| order.contains(&element)));
        let positions: Vec<usize> = orders.map(|mut order| {
            order.sort_by_key(|&element| std::cmp::Reverse(scores[element]));
            1 + order.iter().position(|element| faults.contains(element)).unwrap()
        }).collect();
        let ranking = Ranking::new(scores.iter().map(|&score| score.into()).collect()).unwrap();
        let cost = ranking.cost(&faults).unwrap();
        prop_assert_eq!(Some(&cost.best()), positions.iter().min());
        prop_assert_eq!(Some(&cost.worst()), positions.iter().max());
        assert_abs_diff_eq!(cost.rank(), positions.iter().sum::<usize>() as f64 / 720.0, epsilon = 1e-12);
        for k in 0..8 {
            let hits = positions.iter().filter(|&&position| position <= k).count();
            assert_abs_diff_eq!(cost.top(k), hits as f64 / 720.0, epsilon = 1e-12);
        }
    }
}

#[test]
fn the_formulas_conform() {
    // Two bits of `code` choose each count, so the codes below 256 give every combination.
    let counts = |code: u32| {
        let [failed, passed, missed_failed, missed_passed] =
            [0, 1, 2, 3].map(|field| [0, 1, 7, u32::MAX][(code >> (2 * field) & 3) as usize]);
        Counts { failed, passed, missed_failed, missed_passed }
    };
    let all: Vec<Counts> = (0..256).map(counts).collect();
    let worse = Counts { failed: 1, passed: 5, missed_failed: 2, missed_passed: 1 };
    let better = Counts { failed: 3, passed: 1, missed_failed: 0, missed_passed: 5 };
    for formula in formulas() {
        conformance::check_scorer(&formula, &[&better, &worse], &[]).unwrap();
        assert!(all.iter().all(|counts| formula.score(counts).is_ok_and(|score| !score.is_nan())));
    }
}

#[test]
fn nothing_is_ranked_without_a_failing_test() {
    let mut spectrum = Spectrum::new();
    let element = spectrum.add_element("a").unwrap();
    spectrum.add_test(None, Outcome::Passed, [element]).unwrap();
    for method in Method::ALL {
        let localization = method.locate(&spectrum, 0, &faultwise_faultloc::Silent);
        assert!(matches!(localization, Err(LocateError::NoFailingTest)), "{method}");
    }
}

#[test]
fn a_test_of_an_unknown_element_is_refused() {
    let mut spectrum = Spectrum::new();
    let refused = spectrum.add_test(None, Outcome::Failed, [0]);
    assert_eq!(refused, Err(SpectrumError::NoSuchElement { element: 0, elements: 0 }));
    assert_eq!(spectrum, Spectrum::new());
}

#[test]
fn infinity_and_negative_zero_keep_their_order() {
    assert!(matches!(
        Ranking::new(vec![0.0, f64::NAN]),
        Err(LocateError::NotANumber { element: 1 })
    ));
    let ranking = Ranking::new(vec![-0.0, f64::INFINITY, 0.0]).unwrap();
    let reloaded: Ranking =
        serde_json::from_str(&serde_json::to_string(&ranking).unwrap()).unwrap();
    for ranking in [ranking, reloaded] {
        assert!(ranking.iter().map(|(element, tie)| (element, tie.rank())).eq([
            (1, 1.0),
            (0, 2.5),
            (2, 2.5)
        ]));
    }
}

#[test]
fn a_few_lines_of_a_large_program_are_kept_exactly() {
    let mut spectrum = Spectrum::new();
    for line in 0..40_000 {
        spectrum.add_element(line.to_string()).unwrap();
    }
    spectrum.add_test(None, Outcome::Failed, [39_999, 0, 200, 0]).unwrap();
    assert!(spectrum.tests()[0].covered().eq([0, 200, 39_999]));
}
