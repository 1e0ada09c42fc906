//! Whether one fault explains the failures, or several.
//!
//! An element is taken to fail each test that runs it with one fixed chance. An explanation is a few
//! elements that every failing test runs one of, and is judged by the likelihood of the outcomes.

use crate::{Formula, Ranking, Scorer, Spectrum};

/// The elements that are tried as the first of two causes.
const PARTNERS: usize = 12;
const MAX_GROUPS: usize = 8;
/// The gain in log-likelihood that a further cause has to bring. A single fault often fails tests only
/// where certain other lines run too, which looks like a gain.
const MIN_CAUSE_GAIN: f64 = 6.0;
/// What it has to bring on top of that.
const GAIN_FOR_EACH_FAILURE: f64 = 0.5;

/// Failing tests that seem to share a cause.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// Their places among the spectrum's tests.
    pub tests: Vec<usize>,
    /// The elements, ranked as if only these tests had failed.
    pub ranking: Ranking,
}

fn likelihood(failed: u32, passed: u32) -> f64 {
    let term = |count: u32| {
        if count == 0 {
            0.0
        } else {
            f64::from(count) * (f64::from(count) / f64::from(failed + passed)).ln()
        }
    };
    term(failed) + term(passed)
}

/// For each element, how many of `tests` ran it.
fn counts(spectrum: &Spectrum, tests: &[usize]) -> Vec<u32> {
    let mut counts = vec![0; spectrum.elements().len()];
    tests.iter().for_each(|&test| {
        spectrum.tests()[test].covered().for_each(|element| counts[element] += 1)
    });
    counts
}

/// Those of `tests` that ran `element`, and the rest.
fn split(spectrum: &Spectrum, tests: &[usize], element: usize) -> (Vec<usize>, Vec<usize>) {
    tests.iter().partition(|&&test| {
        spectrum.tests()[test].covered().find(|&found| found >= element) == Some(element)
    })
}

/// The likelihood of the best element that all `tests` ran, if there is one.
fn best_single(spectrum: &Spectrum, tests: &[usize]) -> Option<f64> {
    let mut common: Vec<usize> = spectrum.tests()[*tests.first()?].covered().collect();
    for &test in &tests[1..] {
        let mut covered = spectrum.tests()[test].covered().peekable();
        common.retain(|&element| {
            while covered.next_if(|&found| found < element).is_some() {}
            covered.peek() == Some(&element)
        });
        if common.is_empty() {
            return None;
        }
    }
    let fewest = common.into_iter().map(|element| spectrum.counts(element).passed).min()?;
    Some(likelihood(tests.len() as u32, fewest))
}

/// The best explanations of some failures by one element and by two.
struct Explanations {
    one: Option<f64>,
    /// With its first element.
    two: Option<(f64, usize)>,
    /// The most suspicious element that some of them ran, but not all.
    partial: Option<usize>,
}

impl Explanations {
    fn of(spectrum: &Spectrum, failing: &[usize]) -> Self {
        let (failed, total) = (counts(spectrum, failing), failing.len() as u32);
        let key = |element: usize| (failed[element], spectrum.counts(element).passed);
        let ochiai = |element: usize| {
            let (failed, passed) = key(element);
            let Ok(score) = Formula::Ochiai.score(&crate::Counts {
                failed,
                passed,
                missed_failed: total - failed,
                missed_passed: 0,
            });
            score
        };
        let mut partners: Vec<_> = (0..failed.len())
            .filter(|&it| (1..total).contains(&failed[it]))
            .map(|it| (ochiai(it), it))
            .collect();
        // By name among equals, so that the order of the elements does not matter.
        partners.sort_unstable_by(|a, b| {
            b.0.total_cmp(&a.0)
                .then_with(|| (key(a.1), spectrum.name(a.1)).cmp(&(key(b.1), spectrum.name(b.1))))
        });
        partners.dedup_by_key(|partner| key(partner.1));
        let pairs = partners.iter().take(PARTNERS).filter_map(|&(_, first)| {
            let rest = best_single(spectrum, &split(spectrum, failing, first).1)?;
            Some((likelihood(key(first).0, key(first).1) + rest, first))
        });
        let two = pairs.reduce(|best, next| if next.0 > best.0 { next } else { best });
        Self {
            one: best_single(spectrum, failing),
            two,
            partial: partners.first().map(|partner| partner.1),
        }
    }
}

/// How much better two faults explain the failures than one, for each failure: from 0 to 2.
pub(super) fn plurality(spectrum: &Spectrum, failing: &[usize]) -> f64 {
    match Explanations::of(spectrum, failing) {
        Explanations { one: None, .. } => 2.0,
        Explanations { one: Some(one), two, .. } => {
            two.map_or(0.0, |two| ((two.0 - one) / failing.len() as f64).clamp(0.0, 2.0))
        }
    }
}

/// The `failing` tests by cause, largest group first. Those that ran nothing are in none.
pub(super) fn groups(spectrum: &Spectrum, mut failing: Vec<usize>) -> Vec<Vec<usize>> {
    failing.retain(|&test| spectrum.tests()[test].covered().next().is_some());
    let mut groups = Vec::new();
    while groups.len() + 1 < MAX_GROUPS {
        let Explanations { one, two, partial } = Explanations::of(spectrum, &failing);
        let least = MIN_CAUSE_GAIN + GAIN_FOR_EACH_FAILURE * failing.len() as f64;
        let first = match (one, two) {
            (Some(one), two) => two.filter(|two| two.0 > one + least).map(|two| two.1),
            (None, two) => two.map(|two| two.1).or(partial),
        };
        let Some((group, rest)) = first.map(|first| split(spectrum, &failing, first)) else {
            break;
        };
        groups.push(group);
        failing = rest;
    }
    groups.push(failing);
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}
