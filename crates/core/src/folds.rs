//! Splits of rows into a training set and a test set: k-fold, stratified, grouped, time-ordered and
//! holdout.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;

use rand::seq::SliceRandom;

use crate::{InvalidSetting, Seed};

/// Why the rows cannot be split as requested.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FoldsError {
    #[error(transparent)]
    Setting(#[from] InvalidSetting),
    #[error("these folds need at least {needed} {what}, but there are {found}")]
    TooFew { what: &'static str, needed: usize, found: usize },
}

/// One train/test split. Both lists hold row indices in ascending order, and neither is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The rows to test on.
    pub test: Vec<usize>,
}

/// One or more train/test splits of the same rows. The row indices are stored once, however many
/// folds there are.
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
    /// The row indices, ordered so that each fold's test set is contiguous.
    order: Vec<usize>,
    /// The range of `order` that each fold tests on.
    test_ranges: Vec<Range<usize>>,
    train_on_past_only: bool,
}

impl Folds {
    /// Splits the rows at random into `count` folds (k-fold). Each row is tested once.
    ///
    /// # Errors
    /// Fails if `count` is below 2 or above `rows`.
    pub fn shuffled(rows: usize, count: usize, seed: impl Into<Seed>) -> Result<Self, FoldsError> {
        Self::stratified(vec![(); rows], count, seed)
    }

    /// Splits the rows at random into `count` folds that keep the class proportions (stratified
    /// k-fold). Each row is tested once.
    ///
    /// # Errors
    /// Fails if `count` is below 2 or above the number of rows.
    pub fn stratified<C: Eq + Hash>(
        classes: impl IntoIterator<Item = C>,
        count: usize,
        seed: impl Into<Seed>,
    ) -> Result<Self, FoldsError> {
        let rows = shuffled_classes(classes, seed.into()).concat();
        require_enough("rows", count, rows.len())?;
        // The rows are sorted by class, so assigning them round-robin spreads each class evenly.
        let test_sets =
            (0..count).map(|fold| rows[fold..].iter().step_by(count).copied().collect());
        Ok(Self::from_test_sets(test_sets))
    }

    /// Splits the rows into `count` folds of about equal size, keeping the rows of each group
    /// together. No group is in both the training and the test set of a fold.
    ///
    /// # Errors
    /// Fails if `count` is below 2 or above the number of groups.
    pub fn grouped<G: Eq + Hash>(
        groups: impl IntoIterator<Item = G>,
        count: usize,
    ) -> Result<Self, FoldsError> {
        let mut groups = rows_by_key(groups);
        require_enough("groups", count, groups.len())?;
        // Greedy balancing: the largest remaining group goes to the smallest fold.
        groups.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        let mut test_sets = vec![Vec::new(); count];
        for rows in groups {
            if let Some(smallest) = test_sets.iter_mut().min_by_key(|test| test.len()) {
                smallest.extend(rows);
            }
        }
        Ok(Self::from_test_sets(test_sets))
    }

    /// Splits the groups at random into `count` folds with about equally many groups, keeping the
    /// rows of each group together.
    ///
    /// # Errors
    /// Fails if `count` is below 2 or above the number of groups.
    pub fn shuffled_groups<G: Eq + Hash>(
        groups: impl IntoIterator<Item = G>,
        count: usize,
        seed: impl Into<Seed>,
    ) -> Result<Self, FoldsError> {
        let mut groups = rows_by_key(groups);
        require_enough("groups", count, groups.len())?;
        groups.shuffle(&mut seed.into().rng());
        let test_set = |fold| groups.iter().skip(fold).step_by(count).flatten().copied().collect();
        Ok(Self::from_test_sets((0..count).map(test_set)))
    }

    /// Creates `count` folds for rows in time order (an expanding window). The rows are split into
    /// `count + 1` blocks. Each block after the first is a test set, whose training set is all
    /// earlier blocks.
    ///
    /// # Errors
    /// Fails if `count` is 0, or not below `rows`.
    pub fn time_ordered(rows: usize, count: usize) -> Result<Self, FoldsError> {
        InvalidSetting::at_least("folds", count, 1)?;
        require_enough("rows", count.saturating_add(1), rows)?;
        let boundary = |block: usize| block * rows / (count + 1);
        let test_ranges = (1..=count).map(|block| boundary(block)..boundary(block + 1)).collect();
        Ok(Self { order: (0..rows).collect(), test_ranges, train_on_past_only: true })
    }

    /// Creates one fold whose test set is a random fraction `share` of the rows.
    ///
    /// # Errors
    /// Fails if `share` is not between 0 and 1, or there are fewer than two rows.
    pub fn holdout(rows: usize, share: f64, seed: impl Into<Seed>) -> Result<Self, FoldsError> {
        Self::stratified_holdout(vec![(); rows], share, seed)
    }

    /// Creates one fold whose test set is a random fraction `share` of each class. A class with two
    /// or more rows appears in both sets, and a class with one row goes to the training set.
    ///
    /// # Errors
    /// Fails if `share` is not between 0 and 1, or no class has two rows.
    pub fn stratified_holdout<C: Eq + Hash>(
        classes: impl IntoIterator<Item = C>,
        share: f64,
        seed: impl Into<Seed>,
    ) -> Result<Self, FoldsError> {
        InvalidSetting::proper_share("share", share)?;
        let classes = shuffled_classes(classes, seed.into());
        require_enough("rows of one class", 2, classes.iter().map(Vec::len).max().unwrap_or(0))?;
        let mut test = Vec::new();
        let mut train = Vec::new();
        for rows in &classes {
            let test_size =
                ((rows.len() as f64 * share).round() as usize).max(1).min(rows.len() - 1);
            test.extend(&rows[..test_size]);
            train.extend(&rows[test_size..]);
        }
        let mut folds = Self::from_test_sets([test, train]);
        folds.test_ranges.truncate(1);
        Ok(folds)
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.test_ranges.len()
    }

    /// The number of rows that are split.
    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// The fold at `index`.
    ///
    /// # Panics
    /// Panics if `index` is not below [`count`](Self::count).
    pub fn fold(&self, index: usize) -> Fold {
        let block = self.test_ranges[index].clone();
        let later = if self.train_on_past_only { &[] } else { &self.order[block.end..] };
        let mut train = [&self.order[..block.start], later].concat();
        let mut test = self.order[block].to_vec();
        train.sort_unstable();
        test.sort_unstable();
        Fold { train, test }
    }

    /// Iterates over the folds.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Fold> + '_ {
        (0..self.count()).map(|index| self.fold(index))
    }

    fn from_test_sets(test_sets: impl IntoIterator<Item = Vec<usize>>) -> Self {
        let mut folds =
            Self { order: Vec::new(), test_ranges: Vec::new(), train_on_past_only: false };
        for test in test_sets {
            folds.test_ranges.push(folds.order.len()..folds.order.len() + test.len());
            folds.order.extend(test);
        }
        folds
    }
}

fn require_enough(what: &'static str, needed: usize, found: usize) -> Result<(), FoldsError> {
    InvalidSetting::at_least("folds", needed, 2)?;
    if found < needed { Err(FoldsError::TooFew { what, needed, found }) } else { Ok(()) }
}

/// Groups the row indices by key. The groups are in the order in which their keys first appear.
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

/// Groups the row indices by class, and shuffles each group.
fn shuffled_classes<C: Eq + Hash>(
    classes: impl IntoIterator<Item = C>,
    seed: Seed,
) -> Vec<Vec<usize>> {
    let mut rng = seed.rng();
    let mut classes = rows_by_key(classes);
    for rows in &mut classes {
        rows.shuffle(&mut rng);
    }
    classes
}
