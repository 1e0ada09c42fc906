//! What the ranker computes once for a spectrum, and reuses for each group of failing tests.

use rayon::prelude::*;

use super::neighbours::Neighbours;
use crate::{LocateError, Outcome, Project, Spectrum, Test};

/// Counting fewer tests than this is not worth a thread.
const MIN_TESTS_PER_THREAD: usize = 2000;
/// Each thread needs its own counts for all elements, so their number is limited.
const MAX_THREADS: usize = 8;

/// How much is known about the code. Each level has its own weights, because a signal's meaning
/// depends on it: "first of its function" means the first line of a file where functions are
/// unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SourceKnowledge {
    /// The elements' names include their function.
    FunctionNames,
    /// The names include only the file.
    FileNames,
    /// The source files are available.
    Project,
}

/// The inputs of the ranker that do not depend on which failing tests are examined.
pub(super) struct Context<'a> {
    pub(super) spectrum: &'a Spectrum,
    pub(super) project: Option<&'a Project>,
    pub(super) knowledge: SourceKnowledge,
    pub(super) neighbours: Neighbours,
    /// How many passing tests ran each element.
    pub(super) passing: CoverageCounts,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        spectrum: &'a Spectrum,
        project: Option<&'a Project>,
    ) -> Result<Self, LocateError> {
        spectrum.check_rankable()?;
        if project.is_some_and(|project| !project.matches(spectrum)) {
            return Err(LocateError::ProjectMismatch);
        }
        let knowledge = if project.is_some() {
            SourceKnowledge::Project
        } else if spectrum.elements().any(|name| name.contains(['#', '('])) {
            SourceKnowledge::FunctionNames
        } else {
            SourceKnowledge::FileNames
        };
        let neighbours = Neighbours::new(spectrum, project);
        let passing_tests: Vec<&Test> =
            spectrum.tests().iter().filter(|test| test.outcome() == Outcome::Passed).collect();
        let passing = CoverageCounts::new(&passing_tests, &neighbours);
        Ok(Self { spectrum, project, knowledge, neighbours, passing })
    }
}

/// How many tests of some set ran each element.
pub(super) struct CoverageCounts {
    /// The number of tests in the set.
    pub(super) tests: usize,
    elements: Vec<ElementCounts>,
}

#[derive(Clone, Copy, Default)]
struct ElementCounts {
    ran: u32,
    /// The number of tests that ran both this element and the next one in its function.
    ran_with_next: u32,
}

impl CoverageCounts {
    pub(super) fn new(tests: &[&Test], neighbours: &Neighbours) -> Self {
        let threads = rayon::current_num_threads().min(MAX_THREADS);
        let tests_per_thread = tests.len().div_ceil(threads).max(MIN_TESTS_PER_THREAD);
        let elements = tests
            .par_chunks(tests_per_thread)
            .map(|tests| count_coverage(tests, &neighbours.next))
            .reduce_with(|mut totals, counts| {
                for (total, count) in totals.iter_mut().zip(counts) {
                    total.ran += count.ran;
                    total.ran_with_next += count.ran_with_next;
                }
                totals
            })
            .unwrap_or_else(|| vec![ElementCounts::default(); neighbours.next.len()]);
        Self { tests: tests.len(), elements }
    }

    /// The number of tests that ran `element`.
    pub(super) fn ran(&self, element: usize) -> f64 {
        self.elements[element].ran.into()
    }

    /// The number of tests that ran both `element` and the next element of its function.
    pub(super) fn ran_with_next(&self, element: usize) -> f64 {
        self.elements[element].ran_with_next.into()
    }

    /// The number of tests that ran `element` but not the next one.
    pub(super) fn ran_without_next(&self, element: usize) -> f64 {
        self.ran(element) - self.ran_with_next(element)
    }
}

/// Counts the `tests` that ran each element. `next` gives each element's successor in its function.
fn count_coverage(tests: &[&Test], next: &[usize]) -> Vec<ElementCounts> {
    let mut counts = vec![ElementCounts::default(); next.len()];
    // This holds the number of the last test that ran each element, so it never needs clearing.
    let mut last_test = vec![0; next.len()];
    let mut covered = Vec::new();
    for (test_number, test) in (1_u32..).zip(tests) {
        covered.clear();
        // This iterator is a chain, on which `for_each` is faster than a `for` loop or `extend`.
        test.covered().for_each(|element| covered.push(element));
        for &element in &covered {
            last_test[element] = test_number;
        }
        for &element in &covered {
            counts[element].ran += 1;
            counts[element].ran_with_next += u32::from(last_test[next[element]] == test_number);
        }
    }
    counts
}
