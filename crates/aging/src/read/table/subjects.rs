//! Splitting a table whose rows are about several subjects, such as processes, pods or runs. If it
//! were read as one series, its lowest values would all come from the smallest subject, which would
//! hide a leak in any other.

use std::collections::{BTreeMap, HashSet};

use faultwise_io::table::Table;

use super::first_cell;
use super::name::ColumnName;

/// A column whose name ends in one of these words may say which subject each row is about.
#[rustfmt::skip]
const SUBJECT_WORDS: [&str; 24] = [
    "pid", "process", "command", "cmd", "name", "id", "app", "service", "worker", "container", "pod",
    "instance", "node", "host", "hostname", "server", "machine", "job", "shard", "replica", "target",
    "series", "metric", "run",
];
/// If times rise for fewer rows than this on average, the rows are merely unsorted.
pub(super) const MIN_ROWS_OF_A_RUN: usize = 10;

/// The rows of each subject, by its label. A table about one subject has the empty label.
pub(super) fn rows(
    table: &Table,
    names: &[ColumnName],
    times: &[Option<f64>],
    measured: &[usize],
) -> BTreeMap<String, Vec<usize>> {
    let columns = (0..names.len()).filter(|column| !measured.contains(column));
    let columns =
        columns.filter(|&column| identifies_subjects(table, column, &names[column], times));
    let columns: Vec<Vec<&str>> = columns.map(|column| table.cells(column).collect()).collect();
    if columns.is_empty() {
        return runs(table, times).unwrap_or([(String::new(), (0..times.len()).collect())].into());
    }
    let mut rows = BTreeMap::<String, Vec<usize>>::new();
    for row in 0..times.len() {
        let label: Vec<&str> = columns.iter().map(|cells| cells[row]).collect();
        rows.entry(label.join(" ")).or_default().push(row);
    }
    rows
}

/// Splits a table where its times start again, as when runs are appended to one file.
fn runs(table: &Table, times: &[Option<f64>]) -> Option<BTreeMap<String, Vec<usize>>> {
    let timed: Vec<(f64, usize)> =
        times.iter().zip(0..).filter_map(|(time, row)| Some(((*time)?, row))).collect();
    let runs: Vec<_> = timed.chunk_by(|a, b| a.0 <= b.0).collect();
    let same = |a, b| {
        (0..table.header().len()).all(|column| table.cell(a, column) == table.cell(b, column))
    };
    // Two overlapping exports of one run also repeat times, but then they repeat whole rows.
    let repeats_the_times = |pair: &[&[(f64, usize)]]| {
        let earlier = pair[0];
        let (time, row) = pair[1][pair[1].len() / 2];
        let position = earlier.partition_point(|other| other.0 < time);
        position > 0
            && !earlier[position..].iter().any(|other| other.0 == time && same(other.1, row))
            && pair[1][0].0 < earlier[earlier.len() / 2].0
    };
    let are_runs = runs.len() > 1
        && runs.len() * MIN_ROWS_OF_A_RUN <= timed.len()
        && runs.windows(2).all(repeats_the_times);
    if !are_runs {
        return None;
    }
    // A run takes every row up to the next run, so that rows without a time are counted as skipped.
    let mut bounds: Vec<usize> = runs.iter().map(|run| run[0].1).chain([times.len()]).collect();
    bounds[0] = 0;
    let digits = runs.len().to_string().len();
    let labelled = bounds.windows(2).zip(1..).map(|(run, number): (_, usize)| {
        (format!("run {number:0digits$}"), (run[0]..run[1]).collect())
    });
    Some(labelled.collect())
}

/// Whether the cells of `column` label several subjects that were measured at the same time.
fn identifies_subjects(
    table: &Table,
    column: usize,
    name: &ColumnName,
    times: &[Option<f64>],
) -> bool {
    let has_words =
        first_cell(table, column).is_some_and(|cell| cell.starts_with(char::is_alphabetic));
    // Numbers under a name such as `tests_run` or `rps_target` are amounts, not labels.
    let has_amounts = || {
        !name.has_any(&["pid", "id"])
            && (name.words.len() > 1 || name.has_any(&["target"]))
            && table.numbers(column).is_ok()
    };
    let named = name.words.last().is_some_and(|word| SUBJECT_WORDS.contains(&word.as_str()))
        && !has_amounts();
    let labelled =
        || table.cells(column).zip(times).filter_map(|(cell, time)| Some((cell, (*time)?)));
    // Without such a name, the only evidence of several subjects is a time that occurs twice.
    if !named && times.iter().flatten().is_sorted_by(|a, b| a < b) {
        return false;
    }
    let mut lifetimes = BTreeMap::new();
    for (cell, time) in labelled() {
        let (start, end) = lifetimes.entry(cell).or_insert((time, time));
        *start = time.min(*start);
        *end = time.max(*end);
    }
    // Subjects that follow one another, as after a restart, make one series.
    let mut lifetimes: Vec<(f64, f64)> = lifetimes.into_values().collect();
    lifetimes.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    if lifetimes.windows(2).all(|pair| pair[0].1 <= pair[1].0) {
        return false;
    }
    // Other labels may be a state or a phase, unless they distinguish the rows that share a time.
    named || {
        let pairs: HashSet<_> = labelled().map(|(cell, time)| (cell, time.to_bits())).collect();
        let instants: HashSet<_> = pairs.iter().map(|pair| pair.1).collect();
        // Numbers may be measurements, which have many more values than a time has rows.
        let are_labels = has_words || lifetimes.len() * instants.len() <= 2 * pairs.len();
        are_labels && pairs.len() == labelled().count() && 2 * pairs.len() > 3 * instants.len()
    }
}
