//! Measures how similar the names of tests are to the changed paths.
//!
//! Names and paths are sets of words, weighted by inverse document frequency (IDF), so that rare words
//! count most. An inverted index from each word of the change to its tests keeps the cost proportional
//! to the number of matches.
//!
//! A path's *topic* is the part that says what the file is about: its name without the extension,
//! or its folder's name if that is generic, as `mod.rs` is.

use super::NameIndex;
use super::words::{topic, visit_words};
use crate::id_map::IdMap;
use crate::paths::without_extension;
use crate::sample::evenly_spaced;

/// A larger change is represented by this many of its paths, evenly spaced, to bound the cost.
const MAX_COMPARED_PATHS: usize = 200;
/// A word with a lower weight occurs in nearly every test, and is not indexed.
const MIN_INDEXED_WEIGHT: f32 = 0.01;
/// Keeps the norm of an empty set of words from being 0.
const EPSILON: f32 = 1e-6;

/// The similarity of one test to a change. Both measures lie between 0 and 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Similarity {
    /// The highest cosine similarity to a whole path.
    pub cosine: f32,
    /// The index of that path.
    pub nearest_path: u32,
    /// The highest weighted fraction of the words of a file's topic that the test's name contains.
    pub topic_overlap: f32,
}

/// A word of a changed path that also occurs in some test.
#[derive(Clone, Copy)]
struct QueryWord {
    id: u32,
    is_in_topic: bool,
}

/// The statistics of a word over the tests of one build.
#[derive(Clone, Copy, Default)]
struct WordStats {
    test_count: u32,
    /// The squared IDF.
    weight: f32,
    /// The index of the word's list in the inverted index. List 0 is empty, for words without one.
    postings: u32,
}

/// The summed weights of some words of a path, and of those among them that are in its topic.
#[derive(Clone, Copy, Default)]
struct Weights {
    path: f32,
    topic: f32,
}

impl NameIndex {
    /// Returns the similarity of each of `tests` to `paths`. The IDF is computed over these tests.
    pub(crate) fn similarities(&self, paths: &[String], tests: &[u32]) -> Vec<Similarity> {
        let mut similarities = vec![Similarity::default(); tests.len()];
        if paths.is_empty() {
            return similarities;
        }
        let mut stats = self.word_stats(tests);
        let queries: Vec<(usize, Vec<QueryWord>)> = evenly_spaced(paths, MAX_COMPARED_PATHS)
            .map(|(index, path)| (index, self.query(path, &stats)))
            .collect();

        // Build the inverted index, and compute each test's norm in the same pass.
        let mut postings: Vec<Vec<u32>> = vec![Vec::new()];
        for query_word in queries.iter().flat_map(|(_, query)| query) {
            let word = stats.entry(query_word.id);
            if word.weight > MIN_INDEXED_WEIGHT && word.postings == 0 {
                word.postings = postings.len() as u32;
                postings.push(Vec::with_capacity(word.test_count as usize));
            }
        }
        let mut inverse_norms = Vec::with_capacity(tests.len());
        for (row, &test) in tests.iter().enumerate() {
            let mut squared_norm = EPSILON;
            for &id in self.words.get(test) {
                let word = stats.entry(id);
                squared_norm += word.weight;
                if word.postings > 0 {
                    postings[word.postings as usize].push(row as u32);
                }
            }
            inverse_norms.push(squared_norm.sqrt().recip());
        }

        let mut overlaps = vec![Weights::default(); tests.len()];
        let mut matched_rows = Vec::new();
        for (path_index, query) in &queries {
            let mut total = Weights { path: EPSILON, topic: EPSILON };
            for query_word in query {
                let word = *stats.entry(query_word.id);
                let topic_weight = if query_word.is_in_topic { word.weight } else { 0.0 };
                total.path += word.weight;
                total.topic += topic_weight;
                for &row in &postings[word.postings as usize] {
                    let overlap = &mut overlaps[row as usize];
                    if overlap.path == 0.0 {
                        matched_rows.push(row as usize);
                    }
                    overlap.path += word.weight;
                    overlap.topic += topic_weight;
                }
            }
            let inverse_path_norm = total.path.sqrt().recip();
            let inverse_topic_weight = total.topic.recip();
            for row in matched_rows.drain(..) {
                let overlap = std::mem::take(&mut overlaps[row]);
                let best = &mut similarities[row];
                let cosine = overlap.path * inverse_path_norm * inverse_norms[row];
                if cosine > best.cosine {
                    best.cosine = cosine;
                    best.nearest_path = *path_index as u32;
                }
                best.topic_overlap = best.topic_overlap.max(overlap.topic * inverse_topic_weight);
            }
        }
        similarities
    }

    /// Counts in how many of `tests` each word occurs, and computes its weight from that.
    fn word_stats(&self, tests: &[u32]) -> IdMap<WordStats> {
        let mut stats = IdMap::<WordStats>::new(self.vocabulary.len(), tests.len());
        for &id in tests.iter().flat_map(|&test| self.words.get(test)) {
            stats.entry(id).test_count += 1;
        }
        let squared_idf = |count: u32| ((tests.len() + 1) as f32 / (count + 1) as f32).ln().powi(2);
        // Most words are rare, so a small table saves most of the logarithms.
        let table: Vec<f32> = (0..16).map(squared_idf).collect();
        stats.update_all(|word| {
            word.weight = match table.get(word.test_count as usize) {
                Some(&weight) => weight,
                None => squared_idf(word.test_count),
            };
        });
        stats
    }

    /// Returns the distinct words of `path` that occur in some test.
    fn query(&self, path: &str, stats: &IdMap<WordStats>) -> Vec<QueryWord> {
        let mut query: Vec<QueryWord> = Vec::new();
        for (text, is_in_topic) in [(topic(path), true), (without_extension(path), false)] {
            visit_words(text, |word| {
                if let Some(id) = self.vocabulary.find(word)
                    && stats.get(id).is_some_and(|word| word.test_count > 0)
                    && query.iter().all(|word| word.id != id)
                {
                    query.push(QueryWord { id, is_in_topic });
                }
            });
        }
        query
    }
}
