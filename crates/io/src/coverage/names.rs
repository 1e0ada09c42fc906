//! Finds the test of a JUnit report that a name in a coverage file refers to.
//!
//! Coverage tools drop or add leading parts of a test's name, and replace its punctuation. So a
//! name is first looked up exactly. If that fails, only its words are compared, and leading words
//! are dropped until the rest matches the end of some test's name.

use foldhash::HashMap;

use crate::excerpt;

/// An index from each possible spelling of a name to the tests that have it.
#[derive(Debug, Default)]
pub(super) struct Names {
    /// The keys are each test's name, alone and after its class.
    exact: HashMap<String, Vec<usize>>,
    /// The keys are the [`words`] of each suffix of `CLASS::NAME` that starts after a `:`, `.`, `/`
    /// or `$`.
    loose: HashMap<String, Vec<usize>>,
}

/// The words of `name`, each followed by a space.
fn words(name: &str) -> String {
    name.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .flat_map(|word| [word, " "])
        .collect()
}

impl Names {
    pub(super) fn add(&mut self, test: usize, class: &str, name: &str) {
        let note = |map: &mut HashMap<String, Vec<usize>>, key| {
            let tests = map.entry(key).or_default();
            if tests.last() != Some(&test) {
                tests.push(test);
            }
        };
        let whole = format!("{class}::{name}");
        for spelling in
            [name.to_owned(), whole.clone(), format!("{class}.{name}"), format!("{class}#{name}")]
        {
            note(&mut self.exact, spelling);
        }
        // Punctuation within a test's parameters does not start a suffix. The number of suffixes is
        // limited, so that a very long name cannot take quadratic time.
        let parameters = class.len() + 2 + name.find(['[', '(', ' ']).unwrap_or(name.len());
        let starts = whole[..parameters].rmatch_indices([':', '.', '/', '$']).map(|(at, _)| at + 1);
        starts.take(16).chain([0]).for_each(|start| note(&mut self.loose, words(&whole[start..])));
    }

    /// Returns the test that is called `label`, or else the one that matches the longest suffix of
    /// its words. It is an error if several tests match equally well.
    pub(super) fn find(&self, label: &str) -> Result<Option<usize>, String> {
        let loose = || {
            let words = words(label);
            let starts = words.match_indices(' ').map(|(at, _)| at + 1).take(64);
            let mut tails = [0].into_iter().chain(starts).filter(|&start| start < words.len());
            tails.find_map(|start| self.loose.get(&words[start..]))
        };
        match self.exact.get(label).or_else(loose).map(Vec::as_slice) {
            None => Ok(None),
            Some(&[test]) => Ok(Some(test)),
            Some(tests) => Err(format!(
                "{:?} could be any of {} tests; name it with its class or module",
                excerpt(label),
                tests.len()
            )),
        }
    }
}
