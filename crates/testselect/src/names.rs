//! What the names of tests and of changed files say about each other.

mod homes;
mod likeness;
pub(crate) mod listed;
mod words;

use foldhash::HashMap;

pub(crate) use self::homes::is_build_file;
pub(crate) use self::likeness::Likeness;
pub(crate) use self::words::hash;
use crate::history::Tests;
use crate::tally::Tally;

/// Numbers hashes from 0, in the order that they come.
#[derive(Clone, Debug, Default)]
struct Numbering(HashMap<u64, u32>);

impl Numbering {
    fn add(&mut self, hash: u64) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(hash).or_insert(next)
    }

    fn find(&self, hash: u64) -> Option<u32> {
        self.0.get(&hash).copied()
    }

    fn len(&self) -> usize {
        self.0.len()
    }
}

/// A short list of numbers for each test.
#[derive(Clone, Debug, Default)]
struct Lists {
    items: Vec<u32>,
    ends: Vec<usize>,
}

impl Lists {
    /// Adds the next test's list, and leaves `list` empty.
    fn push(&mut self, list: &mut Vec<u32>) {
        list.sort_unstable();
        list.dedup();
        self.items.append(list);
        self.ends.push(self.items.len());
    }

    fn of(&self, test: u32) -> &[u32] {
        let start = test.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.items[start..self.ends[test as usize]]
    }
}

/// The tests' names, taken apart once.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameIndex {
    vocabulary: Numbering,
    words: Lists,
    /// Homes and subjects share one numbering.
    keys: Numbering,
    /// Keys of the files that may define the test.
    homes: Lists,
    /// Keys of the files that the test is named after.
    subjects: Lists,
    group_numbers: Numbering,
    groups: Vec<u32>,
    hashes: Vec<u64>,
}

impl NameIndex {
    /// Takes in the tests that were added to `tests` since the last call.
    pub(crate) fn extend(&mut self, tests: &Tests) {
        let mut list = Vec::new();
        for test in self.hashes.len() as u32..tests.len() as u32 {
            let name = tests.name(test);
            words::each_word(words::without_extension(name), |word| {
                list.push(self.vocabulary.add(word));
            });
            self.words.push(&mut list);
            homes::of_test(name, tests.file(test), |key| list.push(self.keys.add(key)));
            self.homes.push(&mut list);
            words::each_subject(name, |key| list.push(self.keys.add(key)));
            self.subjects.push(&mut list);
            self.groups.push(self.group_numbers.add(hash(words::group(name))));
            self.hashes.push(hash(name));
        }
    }

    /// The number of the test's class, module or folder.
    pub(crate) fn group(&self, test: u32) -> usize {
        self.groups[test as usize] as usize
    }

    pub(crate) fn group_count(&self) -> usize {
        self.group_numbers.len()
    }

    /// Breaks ties in a way that no outcome and no order of recording can affect.
    pub(crate) fn hash(&self, test: u32) -> u64 {
        self.hashes[test as usize]
    }

    /// For each of `tests`, the position in `paths` of a file that may define it.
    pub(crate) fn edited(&self, paths: &[String], tests: &[u32]) -> Vec<Option<u32>> {
        self.matches(&self.homes, paths, tests, homes::of_path)
    }

    /// For each of `tests`, the position in `paths` of a file that it is named after.
    pub(crate) fn namesakes(&self, paths: &[String], tests: &[u32]) -> Vec<Option<u32>> {
        self.matches(&self.subjects, paths, tests, |path, add| add(words::subject_of_path(path)))
    }

    fn matches(
        &self,
        lists: &Lists,
        paths: &[String],
        tests: &[u32],
        keys_of: impl Fn(&str, &mut dyn FnMut(u64)),
    ) -> Vec<Option<u32>> {
        let mut path_of_key = Tally::<Option<u32>>::new(self.keys.len(), tests.len() + paths.len());
        for (position, path) in paths.iter().enumerate() {
            keys_of(path, &mut |key| {
                if let Some(key) = self.keys.find(key) {
                    path_of_key.at(key).get_or_insert(position as u32);
                }
            });
        }
        let find = |&test| lists.of(test).iter().find_map(|&key| *path_of_key.get(key)?);
        tests.iter().map(find).collect()
    }
}

/// A test's class, which may be empty, and its name within the class.
pub(crate) fn class_and_case(name: &str) -> (&str, &str) {
    name.split_once('#').unwrap_or(("", name))
}

/// The class of a test, and the classes or the module that it is nested in.
pub(crate) fn enclosing(name: &str) -> impl Iterator<Item = &str> {
    let class = class_and_case(name).0;
    let marks = class.match_indices(['$', '.']);
    let nested =
        marks.filter(|&(at, mark)| mark == "$" || class[at + 1..].starts_with(char::is_uppercase));
    nested.map(|(at, _)| &class[..at]).chain((!class.is_empty()).then_some(class))
}

/// A path's folder, which may be empty, and its last part.
pub(crate) fn folder_and_file(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// At most `most` of `items`, evenly spread, with their positions.
pub(crate) fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = (usize, &T)> + Clone {
    items.iter().enumerate().step_by(items.len().div_ceil(most).max(1))
}
