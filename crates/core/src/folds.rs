//! Ways to cut rows into a part to train on and a part to test on.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use rand::seq::SliceRandom;

use crate::{InvalidSetting, Seed};

/// Why rows cannot be cut as asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FoldsError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("these folds need at least {needed} {what}, but there are {found}")]
    TooFew { what: &'static str, needed: usize, found: usize },
}

/// One cut. Both lists hold positions of rows, in rising order, and neither is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The rows to test on.
    pub test: Vec<usize>,
}

/// One or more cuts of the same rows. It takes memory for the rows once, however many folds it has.
///
/// ```
/// use faultwise_core::Folds;
///
/// let folds = Folds::time_ordered(6, 2)?;
/// let last = folds.fold(1);
/// assert_eq!((last.train, last.test), (vec![0, 1, 2, 3], vec![4, 5]));
/// # Ok::<(), faultwise_core::FoldsError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    /// The rows, arranged so that each fold tests on one stretch.
    order: Vec<usize>,
    tests: Vec<Range<usize>>,
    train_on_past_only: bool,
}

impl Folds {
    /// `count` folds of random rows. Each row is tested once.
    ///
    /// # Errors
    /// `count` is below 2 or above `rows`.
    pub fn shuffled(rows: usize, count: usize, seed: impl Into<Seed>) -> Result<Self, FoldsError> {
        Self::stratified(vec![(); rows], count, seed)
    }

    /// `count` random folds that each hold their share of every class. Each row is tested once.
    ///
    /// # Errors
    /// `count` is below 2 or above the number of rows.
    pub fn stratified<C: Eq + Hash>(
        classes: impl IntoIterator<Item = C>,
        count: usize,
        seed: impl Into<Seed>,
    ) -> Result<Self, FoldsError> {
        let rows = shuffled_classes(classes, seed.into()).concat();
        enough("rows", count, rows.len())?;
        let dealt = (0..count).map(|fold| rows[fold..].iter().step_by(count).copied().collect());
        Ok(Self::from_tests(dealt))
    }

    /// `count` folds of about equal size that keep the rows of each group together, so that no
    /// group is both trained and tested on.
    ///
    /// # Errors
    /// `count` is below 2 or above the number of groups.
    pub fn grouped<G: Eq + Hash>(
        groups: impl IntoIterator<Item = G>,
        count: usize,
    ) -> Result<Self, FoldsError> {
        let mut groups = rows_by_key(groups);
        enough("groups", count, groups.len())?;
        groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        let mut tests = vec![Vec::new(); count];
        for rows in groups {
            if let Some(smallest) = tests.iter_mut().min_by_key(|test| test.len()) {
                smallest.extend(rows);
            }
        }
        Ok(Self::from_tests(tests))
    }

    /// `count` folds over rows that are in order of time. The rows are cut into `count + 1`
    /// stretches, and each but the first is tested on after training on all that came before it.
    ///
    /// # Errors
    /// `count` is 0, or not below `rows`.
    pub fn time_ordered(rows: usize, count: usize) -> Result<Self, FoldsError> {
        InvalidSetting::at_least("folds", count, 1)?;
        enough("rows", count.saturating_add(1), rows)?;
        let edge = |stretch: usize| stretch * rows / (count + 1);
        let tests = (1..=count).map(|stretch| edge(stretch)..edge(stretch + 1)).collect();
        Ok(Self { order: (0..rows).collect(), tests, train_on_past_only: true })
    }

    /// One fold that tests on a random `share` of the rows.
    ///
    /// # Errors
    /// `share` is not between 0 and 1, or there are fewer than two rows.
    pub fn holdout(rows: usize, share: f64, seed: impl Into<Seed>) -> Result<Self, FoldsError> {
        Self::stratified_holdout(vec![(); rows], share, seed)
    }

    /// One fold that tests on a random `share` of each class. A class of two or more rows has some
    /// on both sides, and a class of one row is trained on.
    ///
    /// # Errors
    /// `share` is not between 0 and 1, or no class has two rows.
    pub fn stratified_holdout<C: Eq + Hash>(
        classes: impl IntoIterator<Item = C>,
        share: f64,
        seed: impl Into<Seed>,
    ) -> Result<Self, FoldsError> {
        InvalidSetting::proper_share("share", share)?;
        let classes = shuffled_classes(classes, seed.into());
        enough("rows of one class", 2, classes.iter().map(Vec::len).max().unwrap_or(0))?;
        let (mut test, mut train) = (Vec::new(), Vec::new());
        for rows in &classes {
            let held = ((rows.len() as f64 * share).round() as usize).max(1).min(rows.len() - 1);
            test.extend(&rows[..held]);
            train.extend(&rows[held..]);
        }
        let mut folds = Self::from_tests([test, train]);
        folds.tests.truncate(1);
        Ok(folds)
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// The number of rows that are cut.
    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// The fold at `index`.
    ///
    /// # Panics
    /// `index` is not below [`count`](Self::count).
    pub fn fold(&self, index: usize) -> Fold {
        let stretch = self.tests[index].clone();
        let later = if self.train_on_past_only { &[] } else { &self.order[stretch.end..] };
        let mut train = [&self.order[..stretch.start], later].concat();
        let mut test = self.order[stretch].to_vec();
        train.sort_unstable();
        test.sort_unstable();
        Fold { train, test }
    }

    /// All folds, one at a time.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Fold> + '_ {
        (0..self.count()).map(|index| self.fold(index))
    }

    fn from_tests(tests: impl IntoIterator<Item = Vec<usize>>) -> Self {
        let mut folds = Self { order: Vec::new(), tests: Vec::new(), train_on_past_only: false };
        for test in tests {
            folds.tests.push(folds.order.len()..folds.order.len() + test.len());
            folds.order.extend(test);
        }
        folds
    }
}

fn enough(what: &'static str, needed: usize, found: usize) -> Result<(), FoldsError> {
    InvalidSetting::at_least("folds", needed, 2)?;
    if found < needed { Err(FoldsError::TooFew { what, needed, found }) } else { Ok(()) }
}

/// The rows of each key, keys in order of first appearance.
fn rows_by_key<K: Eq + Hash>(keys: impl IntoIterator<Item = K>) -> Vec<Vec<usize>> {
    let mut positions = HashMap::new();
    let mut rows: Vec<Vec<usize>> = Vec::new();
    for (row, key) in keys.into_iter().enumerate() {
        let position = *positions.entry(key).or_insert_with(|| {
            rows.push(Vec::new());
            rows.len() - 1
        });
        rows[position].push(row);
    }
    rows
}

fn shuffled_classes<C: Eq + Hash>(
    classes: impl IntoIterator<Item = C>,
    seed: Seed,
) -> Vec<Vec<usize>> {
    let mut rng = seed.rng();
    let mut classes = rows_by_key(classes);
    classes.iter_mut().for_each(|rows| rows.shuffle(&mut rng));
    classes
}
