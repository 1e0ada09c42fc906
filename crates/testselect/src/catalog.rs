//! The names and files of all tests that a history has seen.
//!
//! `test_name` describes the syntax of names. A *place* is the suite or file in `NAME <in PLACE>`,
//! which tells apart tests with the same name.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::Outcome;
use crate::result::{Run, TestResult, sort_and_merge};
use crate::test_name::{SUITE_SUFFIX, enclosing_classes, without_place};

/// Maps each test's name to its file. A test's id is its index, in the order of first appearance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Catalog(IndexMap<String, String, RandomState>);

impl Catalog {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn find(&self, name: &str) -> Option<u32> {
        self.0.get_index_of(name).map(|test| test as u32)
    }

    /// Returns the name of a test, or an empty string if there is no such id.
    pub(crate) fn name(&self, test: u32) -> &str {
        self.0.get_index(test as usize).map_or("", |(name, _)| name)
    }

    pub(crate) fn file(&self, test: u32) -> &str {
        &self.0[test as usize]
    }

    /// Returns whether `file` is known and differs from the stored file of `test`.
    pub(crate) fn has_moved(&self, test: u32, file: &str) -> bool {
        !file.is_empty() && self.file(test) != file
    }

    /// Adds a test or updates its file, and returns its id.
    pub(crate) fn add(&mut self, name: &str, file: &str) -> u32 {
        let test = match self.0.get_index_of(name) {
            Some(test) => test,
            None => self.0.insert_full(name.into(), String::new()).0,
        };
        if self.has_moved(test as u32, file) {
            self.0[test] = file.into();
        }
        test as u32
    }

    /// Adds the tests of `results`, and returns one run for each, sorted by test.
    pub(crate) fn add_results(&mut self, results: &[TestResult]) -> Vec<Run> {
        let mut runs = Vec::with_capacity(results.len());
        for result in self.expand_group_failures(&self.respell(results)).iter() {
            let test = self.add(&result.name, &result.file);
            runs.push(Run::new(test, result.outcome, result.seconds));
        }
        sort_and_merge(&mut runs);
        runs
    }

    /// Maps each new name among `names` to the known name that differs from it only in Unicode normal
    /// form. If `names` has both spellings, they are two tests, and stay apart.
    pub(crate) fn known_spellings<'a>(
        &self,
        names: impl Iterator<Item = &'a str>,
    ) -> HashMap<&'a str, String> {
        let names: HashSet<&str> = names.filter(|name| !name.is_ascii()).collect();
        let mut new_names: Vec<&str> =
            names.iter().copied().filter(|name| self.find(name).is_none()).collect();
        if new_names.is_empty() {
            return HashMap::default();
        }
        new_names.sort_unstable();
        let mut absent: HashMap<String, &String> = self
            .0
            .keys()
            .filter(|known| !known.is_ascii() && !names.contains(known.as_str()))
            .map(|known| (known.nfc().collect(), known))
            .collect();
        new_names
            .into_iter()
            .filter_map(|name| {
                Some((name, absent.remove(&name.nfc().collect::<String>())?.clone()))
            })
            .collect()
    }

    /// Gives each result its [known spelling](Self::known_spellings).
    pub(crate) fn respell<'a>(&self, results: &'a [TestResult]) -> Cow<'a, [TestResult]> {
        let spellings = self.known_spellings(results.iter().map(|result| result.name.as_str()));
        if spellings.is_empty() {
            return results.into();
        }
        let mut respelled = results.to_vec();
        for result in &mut respelled {
            if let Some(known) = spellings.get(result.name.as_str()) {
                result.name.clone_from(known);
            }
        }
        respelled.into()
    }

    /// Replaces the failure of a whole class or suite by a failure of each of its tests. If the
    /// failure were stored under the class's own name, it would not force any of those tests to
    /// run. It would also never be cleared, because reports name a class only when it fails.
    ///
    /// Tests that share a name are told apart by their place only in a report that has several of
    /// them. So a failure under a name with a place also counts for the plain name, and vice versa.
    pub(crate) fn expand_group_failures<'a>(
        &self,
        results: &'a [TestResult],
    ) -> Cow<'a, [TestResult]> {
        let failures = GroupFailures::new(results);
        // Most failures are those of single tests, and then the results need not be copied.
        let has_place = |name: &String| without_place(name).is_some();
        let may_affect_others = |name: &&str| !name.contains('#') || name.ends_with('>');
        let needs_expanding = failures.by_name.keys().any(may_affect_others)
            || (!failures.by_name.is_empty() && self.0.keys().any(has_place));
        if !needs_expanding {
            return results.into();
        }
        let mut expanded = results.to_vec();
        let mut replaced = HashSet::default();
        let mut is_reported = vec![false; self.len()];
        for result in &mut expanded {
            if let Some(test) = self.find(&result.name) {
                is_reported[test as usize] = true;
            }
            for failure in failures.for_groups_containing(&result.name) {
                replaced.insert(&failure.name);
                if matches!(result.outcome, Outcome::Passed | Outcome::Flaky) {
                    result.outcome = failure.outcome;
                }
            }
        }
        for (name, is_reported) in self.0.keys().zip(is_reported) {
            if is_reported {
                continue;
            }
            let mut cause = failures.for_same_name(name);
            for failure in failures.for_groups_containing(name) {
                replaced.insert(&failure.name);
                cause = Some(failure);
            }
            if let Some(failure) = cause {
                expanded.push(TestResult::new(name, failure.outcome, failure.seconds));
            }
        }
        // A known test may just have the same name as a class, as a ctest program can.
        expanded
            .retain(|result| !replaced.contains(&result.name) || self.find(&result.name).is_some());
        expanded.into()
    }
}

/// The failures of one build, indexed by the groups of tests that they may stand for.
#[derive(Default)]
struct GroupFailures<'a> {
    by_name: HashMap<&'a str, &'a TestResult>,
    /// The failures named `CLASS#<suite>`, by class.
    by_suite: HashMap<&'a str, &'a TestResult>,
    /// The failures named `NAME <in PLACE>`, by name.
    by_plain_name: HashMap<&'a str, &'a TestResult>,
}

impl<'a> GroupFailures<'a> {
    fn new(results: &'a [TestResult]) -> Self {
        let mut failures = Self::default();
        for result in results.iter().filter(|result| result.outcome.fails_build()) {
            failures.by_name.insert(&result.name, result);
            if let Some(suite) = result.name.strip_suffix(SUITE_SUFFIX) {
                failures.by_suite.insert(suite, result);
            } else if let Some(name) = without_place(&result.name) {
                failures.by_plain_name.insert(name, result);
            }
        }
        failures
    }

    /// Returns the failures of the classes and suites that contain the test called `name`.
    fn for_groups_containing(&self, name: &str) -> Vec<&'a TestResult> {
        let mut failures = Vec::new();
        if !name.ends_with(SUITE_SUFFIX) {
            for class in enclosing_classes(name) {
                failures.extend(self.by_name.get(class));
                failures.extend(self.by_suite.get(class));
            }
            failures.extend(self.by_suite.get(name));
        }
        failures
    }

    /// Returns a failure whose name differs from `name` only by having or lacking a place.
    fn for_same_name(&self, name: &str) -> Option<&'a TestResult> {
        match without_place(name) {
            Some(plain_name) => self.by_name.get(plain_name).copied(),
            None => self.by_plain_name.get(name).copied(),
        }
    }
}
