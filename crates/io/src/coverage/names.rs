//! Finding the test that a coverage tool means. Tools cut names short, and replace their punctuation.

use foldhash::HashMap;

use crate::excerpt;

/// Tests by the ways in which their names may be spelled.
#[derive(Debug, Default)]
pub(super) struct Names {
    exact: HashMap<String, Vec<usize>>,
    /// By the words of each tail of a name that starts after a `::`, `.` or `/`.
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
        let parameters = class.len() + 2 + name.find(['[', '(', ' ']).unwrap_or(name.len());
        let starts = whole[..parameters].rmatch_indices([':', '.', '/', '$']).map(|(at, _)| at + 1);
        starts.take(16).chain([0]).for_each(|start| note(&mut self.loose, words(&whole[start..])));
    }

    /// The test that is called `label`, or whose name is the longest that ends it.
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
