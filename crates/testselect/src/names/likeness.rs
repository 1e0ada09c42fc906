//! How alike the names of tests and of changed files are. Rare words count most.

use super::words::{each_word, stem, title};
use super::{NameIndex, spread};
use crate::tally::Tally;

const MAX_PATHS: usize = 200;

/// A test's likeness to a change. Each measure runs from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Likeness {
    /// The greatest cosine with a whole path.
    pub cosine: f32,
    /// That path's position.
    pub nearest: u32,
    /// The greatest share of a file's title that the test's name holds.
    pub title: f32,
}

/// The words of a path that some test has, each with whether the title has it.
type Query = Vec<(u32, bool)>;

/// What a word is to the tests at hand.
#[derive(Clone, Copy, Default)]
struct Word {
    count: u32,
    weight: f32,
    /// Which list has the tests that hold it, if the change has it too. The first list stays empty.
    holders: u32,
}

impl NameIndex {
    /// The likeness of each of `tests` to `paths`. Only these tests say how rare a word is.
    pub(crate) fn likeness(&self, paths: &[String], tests: &[u32]) -> Vec<Likeness> {
        let mut likeness = vec![Likeness::default(); tests.len()];
        if paths.is_empty() {
            return likeness;
        }
        let mut words = Tally::<Word>::new(self.vocabulary.len(), tests.len());
        for &word in tests.iter().flat_map(|&test| self.words.of(test)) {
            words.at(word).count += 1;
        }
        let rarity = |count: u32| ((tests.len() + 1) as f32 / (count + 1) as f32).ln().powi(2);
        let rarities: Vec<f32> = (0..16).map(rarity).collect();
        words.change_each(|word| {
            let known = rarities.get(word.count as usize).copied();
            word.weight = known.unwrap_or_else(|| rarity(word.count));
        });
        let queries: Vec<(usize, Query)> =
            spread(paths, MAX_PATHS).map(|(at, path)| (at, self.query(path, &words))).collect();

        // The tests that hold each word of the change, unless nearly all do.
        let mut holders: Vec<Vec<u32>> = vec![Vec::new()];
        for &(word, _) in queries.iter().flat_map(|(_, query)| query) {
            let word = words.at(word);
            if word.weight > 0.01 && word.holders == 0 {
                word.holders = holders.len() as u32;
                holders.push(Vec::with_capacity(word.count as usize));
            }
        }
        let mut scales = Vec::with_capacity(tests.len());
        for (row, &test) in tests.iter().enumerate() {
            let mut size = 1e-6;
            for &word in self.words.of(test) {
                let word = words.at(word);
                size += word.weight;
                if word.holders > 0 {
                    holders[word.holders as usize].push(row as u32);
                }
            }
            scales.push(size.sqrt().recip());
        }

        // What each test shares with the path, and with its title.
        let mut shared = vec![(0.0, 0.0); tests.len()];
        let mut touched = Vec::new();
        for (position, query) in &queries {
            let (mut size, mut title_size) = (1e-6, 1e-6);
            for &(word, in_title) in query {
                let Word { weight, holders: list, .. } = *words.at(word);
                let title_weight = f32::from(in_title) * weight;
                (size, title_size) = (size + weight, title_size + title_weight);
                for &row in &holders[list as usize] {
                    let sums = &mut shared[row as usize];
                    if sums.0 == 0.0 {
                        touched.push(row as usize);
                    }
                    *sums = (sums.0 + weight, sums.1 + title_weight);
                }
            }
            let (scale, title_scale) = (size.sqrt().recip(), title_size.recip());
            for row in touched.drain(..) {
                let ((whole, title), best) = (std::mem::take(&mut shared[row]), &mut likeness[row]);
                let cosine = whole * scale * scales[row];
                if cosine > best.cosine {
                    (best.cosine, best.nearest) = (cosine, *position as u32);
                }
                best.title = best.title.max(title * title_scale);
            }
        }
        likeness
    }

    fn query(&self, path: &str, words: &Tally<Word>) -> Query {
        let mut query = Query::new();
        for (text, in_title) in [(title(path), true), (stem(path), false)] {
            each_word(text, |word| {
                if let Some(word) = self.vocabulary.find(word)
                    && words.get(word).is_some_and(|word| word.count > 0)
                    && query.iter().all(|&(known, _)| known != word)
                {
                    query.push((word, in_title));
                }
            });
        }
        query
    }
}
