//! The spectrum of a test suite: which tests ran which elements of the program, and which tests
//! failed. An element is usually a line.

mod coverage;

use std::borrow::Cow;
use std::collections::HashMap;

use faultwise_core::{BoxError, Scorer};
use faultwise_io::normalize;
use indexmap::IndexSet;

pub(crate) use self::coverage::Coverage;
use crate::{Counts, LocateError, Outcome, Ranking};

// These limits also keep the products in the formulas exact in `f64`.
pub(crate) const MAX_ELEMENTS: usize = 20_000_000;
pub(crate) const MAX_TESTS: usize = 2_000_000;

/// Why something cannot be added to a spectrum.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SpectrumError {
    #[error("a test covers element {element}, but there are only {elements}, numbered from 0")]
    NoSuchElement { element: usize, elements: usize },
    #[error("there are more {what} than the limit of {limit}")]
    TooMany { what: &'static str, limit: usize },
    #[error("a test of a spectrum must have passed or failed, but this one is {outcome:?}")]
    NoVerdict { outcome: Outcome },
}

/// One run of a test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub(crate) name: Option<Box<str>>,
    pub(crate) details: Box<str>,
    pub(crate) outcome: Outcome,
    pub(crate) coverage: Coverage,
}

impl Test {
    /// Its name, if the spectrum has one for it.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its failure output, such as a stack trace.
    pub fn details(&self) -> &str {
        &self.details
    }

    /// How it ended, which is either `Passed` or `Failed`.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// The elements that it ran, in ascending order.
    pub fn covered(&self) -> impl Iterator<Item = usize> + '_ {
        self.coverage.elements()
    }

    /// Whether it ran `element`.
    pub fn covers(&self, element: usize) -> bool {
        self.covered().find(|&covered| covered >= element) == Some(element)
    }
}

/// Tests, with their outcomes and the elements that each ran. An element is any named part of a
/// program, usually a line. Elements are numbered from 0 in the order that they were added.
///
/// A test takes about a byte for each element that it covers, or a bit for each element of the
/// spectrum if it covers many.
#[derive(Clone, Debug, Default)]
pub struct Spectrum {
    elements: IndexSet<Box<str>, foldhash::fast::RandomState>,
    runs: TestRuns,
}

/// Tests, and for each element how many of them covered it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct TestRuns {
    pub tests: Vec<Test>,
    /// The number of failing tests.
    failing: usize,
    /// For each element, the number of failing tests that ran it.
    failed: Vec<u32>,
    /// For each element, the number of passing tests that ran it.
    passed: Vec<u32>,
}

impl TestRuns {
    /// Makes room for the counts of this many elements, padded to whole 64-bit words.
    pub(crate) fn widen(&mut self, elements: usize) {
        self.failed.resize(elements.next_multiple_of(64), 0);
        self.passed.resize(elements.next_multiple_of(64), 0);
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, test: Test) -> Result<(), SpectrumError> {
        check_limit("tests", self.tests.len() + 1, MAX_TESTS)?;
        let failed = test.outcome == Outcome::Failed;
        test.coverage.add_to(if failed { &mut self.failed } else { &mut self.passed });
        self.failing += usize::from(failed);
        self.tests.push(test);
        Ok(())
    }
}

/// Returns an error if `count` exceeds `limit`. `what` names the things that are counted.
pub(crate) fn check_limit(
    what: &'static str,
    count: usize,
    limit: usize,
) -> Result<(), SpectrumError> {
    if count <= limit { Ok(()) } else { Err(SpectrumError::TooMany { what, limit }) }
}

impl Spectrum {
    /// A spectrum without elements or tests.
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds a spectrum from tests whose columns have these names. Columns with the same name
    /// become one element.
    pub(crate) fn from_columns<'a>(
        names: impl ExactSizeIterator<Item = &'a str>,
        runs: TestRuns,
    ) -> Result<Self, SpectrumError> {
        let mut spectrum = Self::new();
        spectrum.append(names.map(Into::into), runs)?;
        Ok(spectrum)
    }

    /// Returns the index of the element called `name`, after adding it if it is new.
    ///
    /// # Errors
    /// There would be more than 20 million elements.
    pub fn add_element(&mut self, name: impl Into<Box<str>>) -> Result<usize, SpectrumError> {
        let (element, _) = self.elements.insert_full(name.into());
        if let Err(error) = check_limit("elements", element + 1, MAX_ELEMENTS) {
            self.elements.truncate(MAX_ELEMENTS);
            return Err(error);
        }
        self.runs.widen(self.elements.len());
        Ok(element)
    }

    /// Adds a test that ran the elements `covered`, which may come in any order and more than once.
    ///
    /// # Errors
    /// One of them was not added, the outcome is neither `Passed` nor `Failed`, or there would be more
    /// than 2 million tests.
    pub fn add_test(
        &mut self,
        name: Option<&str>,
        outcome: Outcome,
        covered: impl IntoIterator<Item = usize>,
    ) -> Result<(), SpectrumError> {
        if !matches!(outcome, Outcome::Passed | Outcome::Failed) {
            return Err(SpectrumError::NoVerdict { outcome });
        }
        let elements = self.elements.len();
        let covered: Vec<usize> = covered.into_iter().collect();
        if let Some(&element) = covered.iter().find(|&&element| element >= elements) {
            return Err(SpectrumError::NoSuchElement { element, elements });
        }
        self.runs.push(Test {
            name: name.map(Into::into),
            details: Box::default(),
            outcome,
            coverage: Coverage::from_elements(covered),
        })
    }

    /// Sets the failure output of the last test, in which a [`Project`](crate::Project) finds the
    /// stack trace.
    pub(crate) fn set_last_test_details(&mut self, details: &str) {
        if let Some(test) = self.runs.tests.last_mut() {
            test.details = details.into();
        }
    }

    /// Adds the tests of `other`, matching elements by name. Names match even if they differ in the
    /// path separator or the Unicode normal form.
    ///
    /// A test counts as not covering the elements that its own spectrum lacks. A test that is in
    /// both spectra counts as two runs.
    ///
    /// # Errors
    /// There would be more than 20 million elements or 2 million tests. No test is added then.
    pub fn merge(&mut self, other: Self) -> Result<(), SpectrumError> {
        self.append(other.elements.into_iter(), other.runs)
    }

    /// Adds `runs`, whose columns have these `names`.
    fn append(
        &mut self,
        names: impl ExactSizeIterator<Item = Box<str>>,
        mut runs: TestRuns,
    ) -> Result<(), SpectrumError> {
        check_limit("tests", self.runs.tests.len() + runs.tests.len(), MAX_TESTS)?;
        self.elements.reserve(names.len().saturating_sub(self.elements.len()));
        let known = self.elements.len();
        // Existing names that are not normalized are found by their normal form.
        let by_normal_form: HashMap<String, usize> = self
            .elements()
            .enumerate()
            .filter_map(|(element, name)| match normalize(name) {
                Cow::Owned(normal) => Some((normal, element)),
                Cow::Borrowed(_) => None,
            })
            .collect();
        let mut element_of_column = Vec::with_capacity(names.len());
        for name in names {
            let same = if known > 0 { self.find_same(&name, known, &by_normal_form) } else { None };
            element_of_column.push(match same {
                Some(element) => element,
                None => self.add_element(name)?,
            });
        }
        let keeps_numbering = element_of_column.iter().copied().eq(0..element_of_column.len());
        if keeps_numbering && self.runs.tests.is_empty() {
            runs.widen(self.elements.len());
            self.runs = runs;
            return Ok(());
        }
        for test in runs.tests {
            if keeps_numbering {
                self.runs.push(test)?;
            } else {
                let covered = test.covered().map(|column| element_of_column[column]);
                self.add_test(test.name(), test.outcome, covered)?;
                self.set_last_test_details(&test.details);
            }
        }
        Ok(())
    }

    /// Finds `name`, or else one of the first `known` elements whose name differs from it only in
    /// the path separator or the Unicode normal form.
    fn find_same(
        &self,
        name: &str,
        known: usize,
        by_normal_form: &HashMap<String, usize>,
    ) -> Option<usize> {
        if let Some(element) = self.find(name) {
            return Some(element);
        }
        let find_known = |name: &str| {
            let element = self.find(name).or_else(|| by_normal_form.get(name).copied())?;
            (element < known).then_some(element)
        };
        let normal = normalize(name);
        find_known(&normal)
            .or_else(|| find_known(&normal.replace('\\', "/")))
            .or_else(|| find_known(&normal.replace('/', "\\")))
    }

    /// The names of the elements, in order.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = &str> {
        self.elements.iter().map(|name| &**name)
    }

    /// The name of `element`.
    ///
    /// # Panics
    /// There is no such element.
    pub fn name(&self, element: usize) -> &str {
        &self.elements[element]
    }

    /// The index of the element called `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.elements.get_index_of(name)
    }

    /// The tests, in the order that they were added.
    pub fn tests(&self) -> &[Test] {
        &self.runs.tests
    }

    /// How many tests failed.
    pub fn failing(&self) -> usize {
        self.runs.failing
    }

    /// How many tests passed.
    pub fn passing(&self) -> usize {
        self.runs.tests.len() - self.runs.failing
    }

    /// How many failing and passing tests ran `element`.
    ///
    /// # Panics
    /// There is no such element.
    pub fn counts(&self, element: usize) -> Counts {
        assert!(element < self.elements.len(), "there is no element {element}");
        let failed = self.runs.failed[element];
        let passed = self.runs.passed[element];
        Counts {
            failed,
            passed,
            missed_failed: self.failing() as u32 - failed,
            missed_passed: self.passing() as u32 - passed,
        }
    }

    pub(crate) fn check_rankable(&self) -> Result<(), LocateError> {
        if self.failing() == 0 {
            return Err(LocateError::NoFailingTest);
        }
        if self.elements.is_empty() {
            return Err(LocateError::NoElements);
        }
        Ok(())
    }

    /// Ranks the elements by a [`Formula`](crate::Formula), or by a scorer of your own.
    ///
    /// # Errors
    /// No test failed, there are no elements, or the scorer gave an error or NaN.
    pub fn rank(
        &self,
        scorer: &(impl Scorer<Counts, Error: Into<BoxError>> + ?Sized),
    ) -> Result<Ranking, LocateError> {
        self.check_rankable()?;
        let score = |element| {
            let score = scorer.score(&self.counts(element));
            score.map_err(|cause| LocateError::Score { element, cause: cause.into() })
        };
        Ranking::new((0..self.elements.len()).map(score).collect::<Result<_, _>>()?)
    }
}

/// Equal spectra have the same elements and tests, in the same order.
impl PartialEq for Spectrum {
    fn eq(&self, other: &Self) -> bool {
        self.elements.as_slice() == other.elements.as_slice() && self.runs == other.runs
    }
}
