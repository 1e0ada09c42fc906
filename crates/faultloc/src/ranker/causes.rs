//! Deciding whether one fault explains the failures, or several.
//!
//! The model is that a faulty element fails each test that runs it with one fixed probability. An
//! *explanation* is a set of elements such that every failing test ran at least one of them, and it
//! is scored by the log-likelihood of the outcomes. If two elements explain the failures much
//! better than any single one, the tests that ran the first are split off as a group, and the rest
//! are examined in the same way.

use std::cmp::Reverse;

use crate::{Counts, Formula, Ranking, Scorer, Spectrum};

/// How many of the most suspicious elements are tried as the first of two faults.
const MAX_CANDIDATES: usize = 12;
/// The maximum number of causes that the failing tests are split into.
const MAX_GROUPS: usize = 8;
/// A further fault must raise the log-likelihood by at least this, plus [`MIN_GAIN_PER_FAILURE`]
/// for each failing test. The bar is high because a single fault often fails tests only when
/// certain other lines run too, which looks like a gain.
const MIN_GAIN: f64 = 6.0;
/// The part of the required gain that grows with the number of failing tests.
const MIN_GAIN_PER_FAILURE: f64 = 0.5;
/// The upper limit of [`two_fault_advantage`].
const MAX_ADVANTAGE: f64 = 2.0;

/// Failing tests that seem to share a cause.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// Their indices among the spectrum's tests.
    pub tests: Vec<usize>,
    /// The elements, ranked as if only these tests had failed.
    pub ranking: Ranking,
}

/// The best explanations of some failures by one element and by two.
struct Explanations {
    /// The log-likelihood of the best single element, if there is one that all the failing tests
    /// ran.
    single: Option<f64>,
    pair: Option<PairExplanation>,
    /// The most suspicious element that some of the failing tests ran, but not all.
    best_partial_element: Option<usize>,
}

/// The best explanation by two elements. The second covers the failures that did not run the first.
#[derive(Clone, Copy)]
struct PairExplanation {
    log_likelihood: f64,
    first_element: usize,
}

/// An element that some of the failing tests ran, but not all.
struct Candidate {
    element: usize,
    failed: u32,
    passed: u32,
    ochiai: f64,
}

impl Explanations {
    fn new(spectrum: &Spectrum, failing: &[usize]) -> Self {
        let candidates = candidates(spectrum, failing);
        let mut pair: Option<PairExplanation> = None;
        for first in candidates.iter().take(MAX_CANDIDATES) {
            let (_, unexplained) = partition_by_element(spectrum, failing, first.element);
            let Some(second) = best_single_element(spectrum, &unexplained) else { continue };
            let log_likelihood = log_likelihood(first.failed, first.passed) + second;
            if pair.is_none_or(|best| log_likelihood > best.log_likelihood) {
                pair = Some(PairExplanation { log_likelihood, first_element: first.element });
            }
        }
        Self {
            single: best_single_element(spectrum, failing),
            pair,
            best_partial_element: candidates.first().map(|candidate| candidate.element),
        }
    }
}

/// Returns the candidates, most suspicious first. Of those with the same counts, only one is kept.
fn candidates(spectrum: &Spectrum, failing: &[usize]) -> Vec<Candidate> {
    let mut failed_counts = vec![0; spectrum.elements().len()];
    for &test in failing {
        // This iterator is a chain, on which `for_each` is faster than a `for` loop.
        spectrum.tests()[test].covered().for_each(|element| failed_counts[element] += 1);
    }
    let failures = failing.len() as u32;
    let mut candidates = Vec::new();
    for (element, failed) in failed_counts.into_iter().enumerate() {
        if (1..failures).contains(&failed) {
            let passed = spectrum.counts(element).passed;
            let counts =
                Counts { failed, passed, missed_failed: failures - failed, missed_passed: 0 };
            let Ok(ochiai) = Formula::Ochiai.score(&counts);
            candidates.push(Candidate { element, failed, passed, ochiai });
        }
    }
    // Ties are broken by name, so that the order of the elements does not matter.
    let tie_breaker = |candidate: &Candidate| {
        (candidate.failed, candidate.passed, spectrum.name(candidate.element))
    };
    candidates.sort_unstable_by(|a, b| {
        b.ochiai.total_cmp(&a.ochiai).then_with(|| tie_breaker(a).cmp(&tie_breaker(b)))
    });
    candidates.dedup_by_key(|candidate| (candidate.failed, candidate.passed));
    candidates
}

/// The log-likelihood of these outcomes, at the failure probability that fits them best.
fn log_likelihood(failed: u32, passed: u32) -> f64 {
    let total = f64::from(failed + passed);
    let term = |count: f64| if count == 0.0 { 0.0 } else { count * (count / total).ln() };
    term(failed.into()) + term(passed.into())
}

/// Splits `tests` into those that ran `element` and the others.
fn partition_by_element(
    spectrum: &Spectrum,
    tests: &[usize],
    element: usize,
) -> (Vec<usize>, Vec<usize>) {
    tests.iter().partition(|&&test| spectrum.tests()[test].covers(element))
}

/// The log-likelihood of the best element that all the failing `tests` ran, if there is one.
fn best_single_element(spectrum: &Spectrum, tests: &[usize]) -> Option<f64> {
    let (&first, others) = tests.split_first()?;
    let mut common: Vec<usize> = spectrum.tests()[first].covered().collect();
    for &test in others {
        // Both lists are sorted, so one pass intersects them.
        let mut covered = spectrum.tests()[test].covered().peekable();
        common.retain(|&element| {
            while covered.next_if(|&next| next < element).is_some() {}
            covered.peek() == Some(&element)
        });
        if common.is_empty() {
            return None;
        }
    }
    let min_passed = common.into_iter().map(|element| spectrum.counts(element).passed).min()?;
    Some(log_likelihood(tests.len() as u32, min_passed))
}

/// How much better two faults explain the failures than one, in log-likelihood per failing test.
/// The result lies from 0 to [`MAX_ADVANTAGE`].
pub(super) fn two_fault_advantage(spectrum: &Spectrum, failing: &[usize]) -> f64 {
    let explanations = Explanations::new(spectrum, failing);
    let Some(single) = explanations.single else { return MAX_ADVANTAGE };
    let Some(pair) = explanations.pair else { return 0.0 };
    ((pair.log_likelihood - single) / failing.len() as f64).clamp(0.0, MAX_ADVANTAGE)
}

/// Groups the `failing` tests by cause, largest group first. Tests that ran nothing are left out.
pub(super) fn group_by_cause(spectrum: &Spectrum, mut failing: Vec<usize>) -> Vec<Vec<usize>> {
    failing.retain(|&test| spectrum.tests()[test].covered().next().is_some());
    let mut groups = Vec::new();
    while groups.len() + 1 < MAX_GROUPS {
        let Explanations { single, pair, best_partial_element } =
            Explanations::new(spectrum, &failing);
        let min_gain = MIN_GAIN + MIN_GAIN_PER_FAILURE * failing.len() as f64;
        let cause = match (single, pair) {
            (Some(single), Some(pair)) if pair.log_likelihood > single + min_gain => {
                Some(pair.first_element)
            }
            (Some(_), _) => None,
            (None, Some(pair)) => Some(pair.first_element),
            (None, None) => best_partial_element,
        };
        let Some(element) = cause else { break };
        let (group, rest) = partition_by_element(spectrum, &failing, element);
        groups.push(group);
        failing = rest;
    }
    groups.push(failing);
    groups.sort_by_key(|group| Reverse(group.len()));
    groups
}
