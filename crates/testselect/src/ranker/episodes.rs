//! Which tests broke, or were edited, when like files changed before.

use std::collections::VecDeque;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::names::{hash, spread};
use crate::tally::Tally;

const MAX_EPISODES: usize = 600;
const MAX_PATHS: usize = 100;
const MAX_TESTS: usize = 300;

/// A past change with consequences.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Episode {
    /// Its files and their folders, as positions in [`Episodes::changes`].
    places: Vec<u32>,
    /// The tests that it broke.
    broken: Vec<u32>,
    /// The tests that are named after its files.
    touched: Vec<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Episodes {
    /// How often each file and folder changed, by its hash.
    changes: IndexMap<u64, u32, RandomState>,
    known_changes: u32,
    recent: VecDeque<Episode>,
}

/// What past changes say about one test.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Echo {
    /// How often it broke when the same files changed.
    pub files: f32,
    /// How like this change those were that broke it.
    pub alike: f32,
    /// How like this change those were that touched it.
    pub touched: f32,
}

/// The hashes of the files and of all folders above them, each with whether it is a file.
fn places(paths: &[String]) -> Vec<(u64, bool)> {
    let mut places = Vec::new();
    for (_, path) in spread(paths, MAX_PATHS) {
        places.push((hash(path), true));
        places.extend(path.rmatch_indices('/').take(16).map(|(at, _)| (hash(&path[..=at]), false)));
    }
    places.sort_unstable();
    places.dedup();
    places
}

impl Episodes {
    pub(super) fn add(&mut self, paths: &[String], broken: &[u32], touched: &[u32]) {
        if paths.is_empty() {
            return;
        }
        self.known_changes += 1;
        let count = |(place, _)| {
            let entry = self.changes.entry(place);
            let position = entry.index() as u32;
            *entry.or_default() += 1;
            position
        };
        let places = places(paths).into_iter().map(count).collect();
        // What breaks or touches a great many tests says little about any one.
        let few = |tests: &[u32]| if tests.len() > MAX_TESTS { Vec::new() } else { tests.to_vec() };
        let (broken, touched) = (few(broken), few(touched));
        if !(broken.is_empty() && touched.is_empty()) {
            self.recent.push_back(Episode { places, broken, touched });
        }
        if self.recent.len() > MAX_EPISODES {
            // Breaks are rare, and so are kept for longer.
            let old = self.recent.iter().take(MAX_EPISODES / 2).position(|it| it.broken.is_empty());
            self.recent.remove(old.unwrap_or(0));
        }
    }

    /// An echo for each of `tests`. Past changes broke only tests below `known`.
    pub(super) fn echoes(&self, paths: &[String], tests: &[u32], known: usize) -> Vec<Echo> {
        if paths.is_empty() {
            return vec![Echo::default(); tests.len()];
        }
        let mut echoes = Tally::<Echo>::new(known, tests.len() + 16 * self.recent.len());
        let rarity =
            |changes: u32| ((self.known_changes as f32 + 2.0) / (changes as f32 + 1.0)).ln();
        // For each place of this change: its rarity, and for a file, what one of its changes counts.
        let mut weights = vec![(0.0, 0.0); self.changes.len()];
        let mut size = 1e-6;
        for (place, is_file) in places(paths) {
            let known = self.changes.get_full(&place);
            let changes = known.map_or(0, |(.., &changes)| changes);
            size += rarity(changes);
            if let Some((position, ..)) = known {
                weights[position] = (rarity(changes), f32::from(is_file) / (changes as f32 + 2.0));
            }
        }
        let rarities: Vec<f32> = (0..256).map(rarity).collect();
        for episode in &self.recent {
            let common = episode.places.iter().map(|&place| weights[place as usize]);
            let (shared, files) = common.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
            if shared <= 0.0 {
                continue;
            }
            let own = episode.places.iter().map(|&place| self.changes[place as usize]);
            let own: f32 = own.map(|changes| rarities[changes.min(255) as usize]).sum();
            let squared_cosine = shared * shared / (size * own.max(shared));
            let blame = files / (episode.places.len() as f32).sqrt();
            for &test in &episode.broken {
                let echo = echoes.at(test);
                echo.files += blame / episode.broken.len() as f32;
                echo.alike += squared_cosine / episode.broken.len() as f32;
            }
            for &test in &episode.touched {
                echoes.at(test).touched += squared_cosine / episode.touched.len() as f32;
            }
        }
        tests.iter().map(|&test| echoes.get(test).copied().unwrap_or_default()).collect()
    }

    /// Whether every position lies within what it points into.
    pub(super) fn is_sound(&self, tests: usize) -> bool {
        let below = |items: &[u32], end: usize| items.iter().all(|&item| (item as usize) < end);
        self.recent.iter().all(|it| {
            below(&it.places, self.changes.len())
                && below(&it.broken, tests)
                && below(&it.touched, tests)
        })
    }
}
