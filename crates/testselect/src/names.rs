//! Relates the names of tests to the paths of changed files.
//!
//! [`NameIndex`] splits each test's name once, and answers three questions for a change:
//!
//! - Which tests were edited? See [`test_files`] and [`relatives`].
//! - Which tests are named after a changed file, as `CartTest` is after `Cart.java`? See [`words`].
//! - How similar is each test's name to the changed paths? See [`similarity`].
//!
//! For the first two, a test and a path each give a few hashed keys, and match if they share one.

mod relatives;
mod similarity;
mod test_files;
mod words;

use foldhash::HashMap;

use self::relatives::{NameParts, Relation};
pub(crate) use self::similarity::Similarity;
pub(crate) use self::words::stable_hash;
use crate::catalog::Catalog;
use crate::id_map::IdMap;
use crate::test_name::SUITE_SUFFIX;

/// Gives each distinct hash a consecutive id.
#[derive(Clone, Debug, Default)]
struct Interner(HashMap<u64, u32>);

impl Interner {
    fn add(&mut self, hash: u64) -> u32 {
        let next_id = self.0.len() as u32;
        *self.0.entry(hash).or_insert(next_id)
    }

    fn find(&self, hash: u64) -> Option<u32> {
        self.0.get(&hash).copied()
    }

    fn len(&self) -> usize {
        self.0.len()
    }
}

/// A short, sorted list of ids for each test, stored in one allocation.
#[derive(Clone, Debug, Default)]
struct IdLists {
    ids: Vec<u32>,
    ends: Vec<usize>,
}

impl IdLists {
    /// Moves the contents of `list` into the list of the next test.
    fn push(&mut self, list: &mut Vec<u32>) {
        list.sort_unstable();
        list.dedup();
        self.ids.append(list);
        self.ends.push(self.ids.len());
    }

    /// The ids of one test.
    fn get(&self, test: u32) -> &[u32] {
        let start = if test == 0 { 0 } else { self.ends[test as usize - 1] };
        &self.ids[start..self.ends[test as usize]]
    }
}

/// The words and keys of every test in a [`Catalog`]. A key is a hash that a test shares with the
/// paths that it matches.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameIndex {
    /// The id of each word that occurs in a test's name.
    vocabulary: Interner,
    /// The words of each test.
    words: IdLists,
    /// The id of each key in `file_keys` and `subject_keys`.
    keys: Interner,
    /// The keys of the files that may define each test.
    file_keys: IdLists,
    /// The keys of the files that each test may be named after.
    subject_keys: IdLists,
    group_ids: Interner,
    /// The id of each test's class, module or folder.
    groups: Vec<u32>,
    /// The hash of each test's name.
    hashes: Vec<u64>,
    parts: Vec<NameParts>,
    /// The entries that are failures of whole suites, and not tests, sorted by id.
    suites: Vec<(u32, String)>,
}

impl NameIndex {
    /// Indexes the tests that were added to `tests` since the last call.
    pub(crate) fn extend(&mut self, tests: &Catalog) {
        let mut list = Vec::new();
        for test in self.hashes.len() as u32..tests.len() as u32 {
            let name = tests.name(test);
            words::visit_words_of_test(name, |word| list.push(self.vocabulary.add(word)));
            self.words.push(&mut list);
            test_files::visit_test_keys(name, tests.file(test), &mut |key| {
                list.push(self.keys.add(key));
            });
            self.file_keys.push(&mut list);
            words::visit_subjects(name, |key| list.push(self.keys.add(key)));
            self.subject_keys.push(&mut list);
            self.groups.push(self.group_ids.add(stable_hash(words::group(name))));
            self.hashes.push(stable_hash(name));
            self.parts.push(NameParts::parse(name));
            if let Some(suite) = name.strip_suffix(SUITE_SUFFIX) {
                self.suites.push((test, suite.into()));
            }
        }
    }

    /// Returns the id of the test's class, module or folder.
    pub(crate) fn group(&self, test: u32) -> usize {
        self.groups[test as usize] as usize
    }

    pub(crate) fn group_count(&self) -> usize {
        self.group_ids.len()
    }

    /// Returns the hash of the test's name. It breaks ties independently of outcomes and of the order
    /// of recording.
    pub(crate) fn hash(&self, test: u32) -> u64 {
        self.hashes[test as usize]
    }

    /// Returns the id and name of each suite that once failed as a whole while its tests were unknown.
    pub(crate) fn suites(&self) -> &[(u32, String)] {
        &self.suites
    }

    /// Returns whether `test` is one of the [`suites`](Self::suites).
    pub(crate) fn is_suite(&self, test: u32) -> bool {
        self.suites.binary_search_by_key(&test, |(id, _)| *id).is_ok()
    }

    /// For each of `tests`, returns the index in `paths` of a file that may define it.
    pub(crate) fn defining_paths(&self, paths: &[String], tests: &[u32]) -> Vec<Option<u32>> {
        self.match_paths(&self.file_keys, paths, tests, test_files::visit_path_keys)
    }

    /// For each of `tests`, returns the index in `paths` of a test file that it may share code with.
    pub(crate) fn related_paths(&self, paths: &[String], tests: &[u32]) -> Vec<Option<u32>> {
        let mut related_paths = vec![None; tests.len()];
        for relation in Relation::ALL {
            if !paths.iter().any(|path| relation.applies_to(path)) {
                continue;
            }
            let defining = self.match_paths(&self.file_keys, paths, tests, |path, visit| {
                if relation.applies_to(path) {
                    test_files::visit_path_keys(path, visit);
                }
            });
            let parts: Vec<_> = tests.iter().map(|&test| self.parts[test as usize]).collect();
            for (path, related) in related_paths.iter_mut().zip(relation.spread(&parts, &defining))
            {
                *path = path.or(related);
            }
        }
        related_paths
    }

    /// For each of `tests`, returns the index in `paths` of a file that it is named after.
    pub(crate) fn subject_paths(&self, paths: &[String], tests: &[u32]) -> Vec<Option<u32>> {
        self.match_paths(&self.subject_keys, paths, tests, |path, visit| {
            visit(words::subject_of_path(path));
        })
    }

    /// Returns the first of `test_files` whose tests cannot be identified among `tests`.
    pub(crate) fn find_untraced<'a>(
        &self,
        test_files: &[&'a str],
        tests: &[u32],
    ) -> Option<&'a str> {
        if test_files.is_empty() {
            return None;
        }
        let mut has_test = IdMap::<bool>::new(self.keys.len(), tests.len());
        for &key in tests.iter().flat_map(|&test| self.file_keys.get(test)) {
            *has_test.entry(key) = true;
        }
        test_files.iter().copied().find(|path| {
            let mut is_traced = false;
            test_files::visit_conclusive_keys(path, &mut |key| {
                is_traced |=
                    self.keys.find(key).is_some_and(|key| has_test.get(key) == Some(&true));
            });
            !is_traced
        })
    }

    /// For each of `tests`, returns the index of a path that shares a key with it. `visit_keys`
    /// gives the keys of a path.
    fn match_paths(
        &self,
        keys_of_tests: &IdLists,
        paths: &[String],
        tests: &[u32],
        visit_keys: impl Fn(&str, &mut dyn FnMut(u64)),
    ) -> Vec<Option<u32>> {
        let mut path_of_key = IdMap::<Option<u32>>::new(self.keys.len(), tests.len() + paths.len());
        for (index, path) in paths.iter().enumerate() {
            visit_keys(path, &mut |key| {
                if let Some(key) = self.keys.find(key) {
                    path_of_key.entry(key).get_or_insert(index as u32);
                }
            });
        }
        let find_path =
            |&test| keys_of_tests.get(test).iter().find_map(|&key| *path_of_key.get(key)?);
        tests.iter().map(find_path).collect()
    }
}
