//! The numbers that describe a test before a build. Each is scaled to vary by about 1.

use std::ops::Range;

use super::Memory;
use super::episodes::Echo;
use super::record::Record;
use crate::history::MIN_SECONDS;
use crate::names::{Likeness, NameIndex};

pub(crate) const COUNT: usize = 25;
pub(crate) type Row = [f32; COUNT];

/// The kinds of evidence, which a choice is explained by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    Failures,
    Youth,
    Name,
    PastChanges,
    Neighbours,
}

/// The features of each kind. The last feature, the test's time, explains nothing.
pub(crate) const KINDS: [(Evidence, Range<usize>); 5] = [
    (Evidence::Failures, 0..10),
    (Evidence::Youth, 10..13),
    (Evidence::Name, 13..18),
    (Evidence::PastChanges, 18..20),
    (Evidence::Neighbours, 20..24),
];

/// The tests of one build, as they looked before it.
#[derive(Debug)]
pub(crate) struct Described {
    pub rows: Vec<Row>,
    /// What each is expected to take.
    pub seconds: Vec<f32>,
    /// Positions among the changed paths.
    pub edited: Vec<Option<u32>>,
    pub namesakes: Vec<Option<u32>>,
    pub likeness: Vec<Likeness>,
}

/// Compares a value with its mean over the build, so that its scale does not matter.
#[derive(Clone, Copy)]
struct Relative(f32);

impl Relative {
    /// `floor` keeps faint evidence faint when there is no other.
    fn to(values: impl ExactSizeIterator<Item = f32>, floor: f32) -> Self {
        let count = values.len() as f32;
        Self(count / (values.sum::<f32>() + floor))
    }

    fn of(self, value: f32) -> f32 {
        log(value * self.0)
    }
}

fn log(count: f32) -> f32 {
    if count > 1e-3 { (count + 1.0).ln() / 3.0 } else { 0.0 }
}

pub(super) fn describe(
    memory: &Memory,
    names: &NameIndex,
    paths: &[String],
    tests: &[u32],
) -> Described {
    let never_seen = Record::default();
    let records: Vec<&Record> = tests
        .iter()
        .map(|&test| memory.records.get(test as usize).unwrap_or(&never_seen))
        .collect();
    let seconds = expected_seconds(&records);
    let (edited, namesakes) = (names.edited(paths, tests), names.namesakes(paths, tests));
    let likeness = names.likeness(paths, tests);
    let echoes = memory.episodes.echoes(paths, tests, memory.records.len());
    let neighbours = neighbours(names, tests, &records, &echoes);

    let lone =
        [0, 1].map(|speed| Relative::to(records.iter().map(|it| it.lone_onsets[speed]), 1.0));
    let files = Relative::to(echoes.iter().map(|it| it.files), 0.1);
    let alike = Relative::to(echoes.iter().map(|it| it.alike), 0.1);
    let cosine = Relative::to(likeness.iter().map(|it| it.cosine.powi(4)), 0.01);
    let title = Relative::to(likeness.iter().map(|it| it.title.powi(2)), 0.1);
    let few_namesakes = (namesakes.iter().flatten().count().max(1) as f32).sqrt().recip();
    let reds = records.iter().filter(|it| it.failed_last()).count();
    let few_reds = (tests.len() as f32 / reds.max(1) as f32).ln() / 3.0;

    let describe = |row: usize| {
        let (it, like, echo) = (records[row], likeness[row], echoes[row]);
        let red = f32::from(it.failed_last());
        let green = 1.0 - red;
        let passes = it.runs.saturating_sub(it.failures) as f32;
        let idle = if it.runs > 0 { memory.builds.saturating_sub(it.last_run) } else { 0 };
        let group = neighbours[names.group(tests[row])];
        [
            red,
            red * few_reds,
            log(it.failures_in_a_row as f32 - 1.0),
            red * (2.0 * (it.relapses + 1.0) / (it.retries + 2.0) - 1.0),
            green * it.rates[0].sqrt(),
            it.rates[1].sqrt(),
            2.0 * it.excess,
            green * (((it.onsets + 0.1) / (passes + 10.0)).ln() / 3.0 + 1.5),
            green * lone[0].of(it.lone_onsets[0]),
            green * lone[1].of(it.lone_onsets[1]),
            // Youth
            f32::from(it.runs == 0),
            log(it.runs as f32),
            green * log(idle as f32),
            // Name
            f32::from(edited[row].is_some()),
            f32::from(namesakes[row].is_some()) * few_namesakes,
            cosine.of(like.cosine.powi(4)),
            like.title,
            title.of(like.title.powi(2)),
            // Past changes
            files.of(echo.files),
            alike.of(echo.alike),
            // Neighbours
            group[0],
            group[1],
            group[2],
            group[3],
            if it.runs > 0 { it.log_seconds } else { seconds[row].ln() } / 3.0,
        ]
    };
    Described {
        rows: (0..tests.len()).map(describe).collect(),
        seconds,
        edited,
        namesakes,
        likeness,
    }
}

/// For each group of tests: how much they fail, break, broke after like changes, and were touched
/// by those.
fn neighbours(
    names: &NameIndex,
    tests: &[u32],
    records: &[&Record],
    echoes: &[Echo],
) -> Vec<[f32; 4]> {
    // Two tests without any evidence temper a small group.
    let mut sizes = vec![2.0; names.group_count()];
    let mut groups = vec![[0.0_f32; 4]; names.group_count()];
    for ((&test, record), echo) in tests.iter().zip(records).zip(echoes) {
        let own = [record.rates[1], record.lone_onsets[1], echo.alike, echo.touched];
        groups[names.group(test)].iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        sizes[names.group(test)] += 1.0;
    }
    for part in 0..4 {
        let mean = |&test: &u32| groups[names.group(test)][part] / sizes[names.group(test)];
        let relative = Relative::to(tests.iter().map(mean), 0.1);
        groups
            .iter_mut()
            .zip(&sizes)
            .for_each(|(sums, size)| sums[part] = relative.of(sums[part] / size));
    }
    groups
}

/// A test that never ran is taken to need the median time, unless it has only ever been skipped.
fn expected_seconds(records: &[&Record]) -> Vec<f32> {
    let mut known: Vec<f32> =
        records.iter().filter(|it| it.runs > 0).map(|it| it.log_seconds).collect();
    let usual = match known.len() {
        some if some == 0 || some == records.len() => 1.0,
        some => known.select_nth_unstable_by(some / 2, f32::total_cmp).1.exp(),
    };
    let expected = |it: &&Record| match (it.runs, it.last_listed) {
        (0, 0) => usual,
        (0, _) => MIN_SECONDS,
        _ => it.log_seconds.exp(),
    };
    records.iter().map(expected).collect()
}
