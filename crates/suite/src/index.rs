//! Finds the tests that another tool's name refers to.
//!
//! Tools drop or add leading parts of a test's name, and replace its punctuation. So a name is first
//! looked up exactly. If that fails, only its words are compared, and leading words are dropped
//! until the rest matches the end of some test's name.

use foldhash::HashMap;

use crate::TestId;

// These limits keep a very long name from taking quadratic time.
const MAX_SUFFIXES: usize = 16;
const MAX_DROPPED_WORDS: usize = 64;

/// An index from the spellings of some tests to their positions.
#[derive(Debug, Default)]
pub struct TestIndex {
    /// The keys are each test's name, alone and as `CLASS::NAME`.
    exact: Positions,
    /// The keys are the [`words`] of each suffix of `CLASS::NAME`.
    suffixes: Positions,
    /// The same for tests with parameters, without those parameters.
    without_parameters: Positions,
}

#[derive(Debug, Default)]
struct Positions(HashMap<String, Vec<usize>>);

impl Positions {
    fn add(&mut self, key: String, position: usize) {
        let positions = self.0.entry(key).or_default();
        if positions.last() != Some(&position) {
            positions.push(position);
        }
    }

    fn get(&self, key: &str) -> Option<&[usize]> {
        self.0.get(key).map(Vec::as_slice)
    }
}

impl TestIndex {
    /// Indexes `tests`.
    pub fn new<'a>(tests: impl IntoIterator<Item = &'a TestId>) -> Self {
        let mut index = Self::default();
        for (position, test) in tests.into_iter().enumerate() {
            index.add(test, position);
            if let Some(reported) = test.in_pytest_report() {
                index.add(&reported, position);
            }
        }
        index
    }

    fn add(&mut self, test: &TestId, position: usize) {
        let whole = full_name(test);
        // Punctuation within a test's parameters does not start a suffix.
        let name_start = whole.len() - test.name().len();
        let function_end =
            name_start + test.name().find(['[', '(', ' ']).unwrap_or(test.name().len());
        let has_parameters = whole[function_end..].starts_with('[');
        let separators = whole[..function_end].rmatch_indices([':', '.', '/', '$']);
        for start in separators.map(|(separator, _)| separator + 1).take(MAX_SUFFIXES).chain([0]) {
            self.suffixes.add(words(&whole[start..]), position);
            if has_parameters {
                self.without_parameters.add(words(&whole[start..function_end]), position);
            }
        }
        self.exact.add(test.name().into(), position);
        self.exact.add(whole, position);
    }

    /// Returns the positions of the tests that fit `name` best, in ascending order.
    ///
    /// There are several if the name is ambiguous, or if it names a test function without its
    /// parameters.
    pub fn find(&self, name: &str) -> &[usize] {
        let find_exactly = |test: &TestId| self.exact.get(&full_name(test));
        if let Some(positions) = self.exact.get(name) {
            return positions;
        }
        let resolved = TestId::resolve(name, |test| find_exactly(test).is_some());
        if let Some(positions) = resolved.as_ref().and_then(find_exactly) {
            return positions;
        }
        let words = words(name);
        let mut rest = words.as_str();
        for _ in 0..=MAX_DROPPED_WORDS {
            let Some((_, shorter)) = rest.split_once(' ') else { break };
            if let Some(positions) = self.suffixes.get(rest).or(self.without_parameters.get(rest)) {
                return positions;
            }
            rest = shorter;
        }
        &[]
    }
}

fn full_name(test: &TestId) -> String {
    format!("{}::{}", test.class(), test.name())
}

/// Returns the words of `name`, each followed by a space.
fn words(name: &str) -> String {
    name.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .flat_map(|word| [word, " "])
        .collect()
}
