//! Computes the features that describe each test before a build.
//!
//! Each feature is scaled so that it varies by about 1. Scores without a natural scale are divided by
//! their mean over the build first, so that the same weights suit small and large projects.

use std::ops::Range;

use super::model::FeatureRow;
use super::past_changes::CoChangeScore;
use super::state::State;
use super::test_stats::TestStats;
use crate::names::{NameIndex, Similarity};
use crate::result::MIN_SECONDS;

/// A group of features. The reason shown for a test is the group that raises its score most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FeatureGroup {
    Failures,
    Age,
    Name,
    PastChanges,
    Neighbours,
}

/// The columns of each group. The last column, the test's duration, is in no group.
pub(crate) const GROUP_COLUMNS: [(FeatureGroup, Range<usize>); 5] = [
    (FeatureGroup::Failures, 0..10),
    (FeatureGroup::Age, 10..13),
    (FeatureGroup::Name, 13..18),
    (FeatureGroup::PastChanges, 18..20),
    (FeatureGroup::Neighbours, 20..24),
];
/// The column with the logarithm of the number of runs.
pub(crate) const RUN_COUNT_COLUMN: usize = 11;

/// The features of the tests of one build. Each list has one entry for each test.
#[derive(Debug)]
pub(crate) struct Features {
    pub rows: Vec<FeatureRow>,
    /// The expected duration.
    pub seconds: Vec<f32>,
    /// The index of a changed path that may define the test.
    pub defining_paths: Vec<Option<u32>>,
    /// The index of a changed path that the test is named after.
    pub subject_paths: Vec<Option<u32>>,
    pub similarities: Vec<Similarity>,
}

/// Scales a value by its mean over the build.
#[derive(Clone, Copy)]
struct MeanScaler {
    inverse_mean: f32,
}

impl MeanScaler {
    /// `smoothing` is added to the sum, so that a weak signal stays weak when it is the only one.
    fn new(values: impl ExactSizeIterator<Item = f32>, smoothing: f32) -> Self {
        let count = values.len() as f32;
        Self { inverse_mean: count / (values.sum::<f32>() + smoothing) }
    }

    fn scale(self, value: f32) -> f32 {
        log_scale(value * self.inverse_mean)
    }
}

/// Compresses a count logarithmically. Dividing by 3 maps the counts up to 400 to the range from 0
/// to 2.
fn log_scale(count: f32) -> f32 {
    if count > 1e-3 { (count + 1.0).ln() / 3.0 } else { 0.0 }
}

impl Features {
    pub(super) fn compute(
        state: &State,
        names: &NameIndex,
        paths: &[String],
        tests: &[u32],
    ) -> Self {
        let unseen = TestStats::default();
        let all_stats: Vec<&TestStats> = tests
            .iter()
            .map(|&test| state.test_stats.get(test as usize).unwrap_or(&unseen))
            .collect();
        let seconds = expected_seconds(&all_stats);
        let defining_paths = names.defining_paths(paths, tests);
        let subject_paths = names.subject_paths(paths, tests);
        let similarities = names.similarities(paths, tests);
        let co_changes = state.past_changes.scores(paths, tests, state.test_stats.len());
        let neighbours = neighbour_features(names, tests, &all_stats, &co_changes);

        let fast_new = MeanScaler::new(all_stats.iter().map(|stats| stats.fast_new_failures), 1.0);
        let slow_new = MeanScaler::new(all_stats.iter().map(|stats| stats.slow_new_failures), 1.0);
        let same_files =
            MeanScaler::new(co_changes.iter().map(|score| score.broken_by_same_files), 0.1);
        let similar_files =
            MeanScaler::new(co_changes.iter().map(|score| score.broken_by_similar), 0.1);
        // Raising the similarities to a power makes the weak ones negligible.
        let cosine = MeanScaler::new(similarities.iter().map(|name| name.cosine.powi(4)), 0.01);
        let topic =
            MeanScaler::new(similarities.iter().map(|name| name.topic_overlap.powi(2)), 0.1);
        // A signal means more when few tests have it.
        let subject_weight = (subject_paths.iter().flatten().count().max(1) as f32).sqrt().recip();
        let failing_count = all_stats.iter().filter(|stats| stats.failed_last()).count();
        let failing_weight = (tests.len() as f32 / failing_count.max(1) as f32).ln() / 3.0;

        let compute_row = |row: usize| {
            let stats = all_stats[row];
            let similarity = similarities[row];
            let co_change = co_changes[row];
            let group = neighbours[names.group(tests[row])];
            let failed = f32::from(stats.failed_last());
            let passed = 1.0 - failed;
            let passes = stats.runs.saturating_sub(stats.failures) as f32;
            let has_run = stats.runs > 0;
            let idle_builds =
                if has_run { state.build_count.saturating_sub(stats.last_run) } else { 0 };
            let log_seconds = if has_run { stats.log_seconds } else { seconds[row].ln() };
            [
                // Failures
                failed,
                // Whether it failed last time, weighted higher if few other tests are failing.
                failed * failing_weight,
                // How long the test has been failing, and then how often its failures persist, from
                // -1 to 1.
                log_scale(stats.consecutive_failures as f32 - 1.0),
                failed
                    * (2.0 * (stats.failures_after_failure + 1.0)
                        / (stats.runs_after_failure + 2.0)
                        - 1.0),
                passed * stats.fast_failure_rate.sqrt(),
                stats.slow_failure_rate.sqrt(),
                2.0 * stats.excess_failure_rate,
                // The log rate of new failures per pass. The prior of 0.1 in 10 passes gives a test
                // without history a rate of 1%, and the offset maps that rate to about 0.
                passed * (((stats.new_failures + 0.1) / (passes + 10.0)).ln() / 3.0 + 1.5),
                passed * fast_new.scale(stats.fast_new_failures),
                passed * slow_new.scale(stats.slow_new_failures),
                // Age
                f32::from(!has_run),
                log_scale(stats.runs as f32),
                passed * log_scale(idle_builds as f32),
                // Name
                f32::from(defining_paths[row].is_some()),
                f32::from(subject_paths[row].is_some()) * subject_weight,
                cosine.scale(similarity.cosine.powi(4)),
                similarity.topic_overlap,
                topic.scale(similarity.topic_overlap.powi(2)),
                // Past changes
                same_files.scale(co_change.broken_by_same_files),
                similar_files.scale(co_change.broken_by_similar),
                // Neighbours
                group[0],
                group[1],
                group[2],
                group[3],
                // Duration
                log_seconds / 3.0,
            ]
        };
        let rows = (0..tests.len()).map(compute_row).collect();
        Self { rows, seconds, defining_paths, subject_paths, similarities }
    }
}

/// For each class, module or folder, returns the scaled means of four signals of its tests: the failure
/// rate, the new failures, and the two scores from similar changes.
fn neighbour_features(
    names: &NameIndex,
    tests: &[u32],
    all_stats: &[&TestStats],
    co_changes: &[CoChangeScore],
) -> Vec<[f32; 4]> {
    // Each group starts with two imaginary tests, which shrink the means of small groups towards 0.
    let mut sizes = vec![2.0; names.group_count()];
    let mut groups = vec![[0.0_f32; 4]; names.group_count()];
    for ((&test, stats), co_change) in tests.iter().zip(all_stats).zip(co_changes) {
        let signals = [
            stats.slow_failure_rate,
            stats.slow_new_failures,
            co_change.broken_by_similar,
            co_change.named_in_similar,
        ];
        for (sum, signal) in groups[names.group(test)].iter_mut().zip(signals) {
            *sum += signal;
        }
        sizes[names.group(test)] += 1.0;
    }
    for signal in 0..4 {
        let group_mean = |&test: &u32| groups[names.group(test)][signal] / sizes[names.group(test)];
        let scaler = MeanScaler::new(tests.iter().map(group_mean), 0.1);
        for (sums, size) in groups.iter_mut().zip(&sizes) {
            sums[signal] = scaler.scale(sums[signal] / size);
        }
    }
    groups
}

/// A new test is expected to take the median time, and one that has always been skipped no time.
fn expected_seconds(all_stats: &[&TestStats]) -> Vec<f32> {
    let mut log_seconds: Vec<f32> =
        all_stats.iter().filter(|stats| stats.runs > 0).map(|stats| stats.log_seconds).collect();
    let known_count = log_seconds.len();
    // The median is needed only if some tests have run and others have not.
    let mut median = 1.0;
    if known_count > 0 && known_count < all_stats.len() {
        median = log_seconds.select_nth_unstable_by(known_count / 2, f32::total_cmp).1.exp();
    }
    let expected = |stats: &&TestStats| {
        if stats.runs > 0 {
            stats.log_seconds.exp()
        } else if stats.last_listed > 0 {
            MIN_SECONDS
        } else {
            median
        }
    };
    all_stats.iter().map(expected).collect()
}
