//! Splitting a table whose rows are about several subjects, such as processes, pods or runs. If it
//! were read as one series, its lowest values would all come from the smallest subject, which would
//! hide a leak in any other.
//!
//! Rows are grouped by the columns that name a subject. A column qualifies if its labels overlap in
//! time, and either its name suggests a subject or it tells apart rows with the same time. Without
//! such a column, the table is split into *runs* where its times start again.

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
/// Runs must average at least this many rows. If time goes backwards more often, the table is merely
/// unsorted.
pub(super) const MIN_ROWS_PER_RUN: usize = 10;
/// A column must give more than this many rows for each time to identify subjects. Two subjects
/// that are measured together give 2, and the lower threshold allows for times at which only one
/// was measured.
const MIN_ROWS_PER_TIME: f64 = 1.5;

#[derive(Clone, Copy)]
struct TimedRow {
    time: f64,
    row: usize,
}

/// Returns the rows of each subject, by its label. A table about one subject has the empty label.
pub(super) fn rows_by_subject(
    table: &Table,
    names: &[ColumnName],
    times: &[Option<f64>],
    measurement_columns: &[usize],
) -> BTreeMap<String, Vec<usize>> {
    let mut label_columns: Vec<Vec<&str>> = Vec::new();
    for (column, name) in names.iter().enumerate() {
        if !measurement_columns.contains(&column) && identifies_subjects(table, column, name, times)
        {
            label_columns.push(table.cells(column).collect());
        }
    }
    if label_columns.is_empty() {
        if let Some(runs) = split_into_runs(table, times) {
            return runs;
        }
        let all_rows = (0..times.len()).collect();
        return BTreeMap::from([(String::new(), all_rows)]);
    }
    let mut rows = BTreeMap::<String, Vec<usize>>::new();
    for row in 0..times.len() {
        let label: Vec<&str> = label_columns.iter().map(|cells| cells[row]).collect();
        rows.entry(label.join(" ")).or_default().push(row);
    }
    rows
}

/// Splits a table where its times start again, as when runs are appended to one file.
fn split_into_runs(table: &Table, times: &[Option<f64>]) -> Option<BTreeMap<String, Vec<usize>>> {
    let mut timed_rows = Vec::new();
    for (row, time) in times.iter().enumerate() {
        if let Some(time) = *time {
            timed_rows.push(TimedRow { time, row });
        }
    }
    let runs: Vec<_> = timed_rows.chunk_by(|a, b| a.time <= b.time).collect();
    let are_runs = runs.len() > 1
        && runs.len() * MIN_ROWS_PER_RUN <= timed_rows.len()
        && runs.windows(2).all(|pair| is_new_run(table, pair[0], pair[1]));
    if !are_runs {
        return None;
    }
    // A run takes every row up to the next run, so that rows without a time are counted as skipped.
    let mut bounds: Vec<usize> = runs.iter().map(|run| run[0].row).chain([times.len()]).collect();
    bounds[0] = 0;
    let digits = runs.len().to_string().len();
    let mut rows = BTreeMap::new();
    for (index, run) in bounds.windows(2).enumerate() {
        rows.insert(format!("run {:0digits$}", index + 1), (run[0]..run[1]).collect());
    }
    Some(rows)
}

/// Whether the rows `later` cover the times of the rows `earlier` again, with new measurements.
fn is_new_run(table: &Table, earlier: &[TimedRow], later: &[TimedRow]) -> bool {
    let middle = later[later.len() / 2];
    let position = earlier.partition_point(|other| other.time < middle.time);
    let overlaps = position > 0;
    let restarts_early = later[0].time < earlier[earlier.len() / 2].time;
    // Two overlapping exports of one run also repeat times, but then they repeat whole rows.
    let is_copy_of_middle = |other: &TimedRow| {
        other.time == middle.time
            && (0..table.header().len())
                .all(|column| table.cell(other.row, column) == table.cell(middle.row, column))
    };
    overlaps && restarts_early && !earlier[position..].iter().any(is_copy_of_middle)
}

/// Whether the cells of `column` label several subjects that were measured at the same time.
fn identifies_subjects(
    table: &Table,
    column: usize,
    name: &ColumnName,
    times: &[Option<f64>],
) -> bool {
    let first_cell_is_text =
        first_cell(table, column).is_some_and(|cell| cell.starts_with(char::is_alphabetic));
    // Numbers under a name such as `tests_run` or `rps_target` are amounts, not labels.
    let has_amounts = || {
        !name.has_any(&["pid", "id"])
            && (name.words.len() > 1 || name.has_any(&["target"]))
            && table.numbers(column).is_ok()
    };
    let has_subject_name =
        name.words.last().is_some_and(|word| SUBJECT_WORDS.contains(&word.as_str()))
            && !has_amounts();
    // Without such a name, the only evidence of several subjects is a time that occurs twice.
    if !has_subject_name && times.iter().flatten().is_sorted_by(|a, b| a < b) {
        return false;
    }
    let mut labels_with_times = Vec::new();
    for (cell, time) in table.cells(column).zip(times) {
        if let Some(time) = *time {
            labels_with_times.push((cell, time));
        }
    }
    let mut lifetimes = BTreeMap::new();
    for &(cell, time) in &labels_with_times {
        let (start, end) = lifetimes.entry(cell).or_insert((time, time));
        *start = time.min(*start);
        *end = time.max(*end);
    }
    // Labels that never overlap in time, such as the process ids before and after a restart, belong
    // to one series.
    let mut lifetimes: Vec<(f64, f64)> = lifetimes.into_values().collect();
    lifetimes.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    if lifetimes.windows(2).all(|pair| pair[0].1 <= pair[1].0) {
        return false;
    }
    if has_subject_name {
        return true;
    }
    // A column whose name does not suggest a subject may hold something else, such as a status. It
    // counts only if it tells apart the rows that have the same time.
    let distinct_pairs: HashSet<_> =
        labels_with_times.iter().map(|(cell, time)| (cell, time.to_bits())).collect();
    let distinct_times: HashSet<_> = distinct_pairs.iter().map(|(_, time)| time).collect();
    let rows_per_time = distinct_pairs.len() as f64 / distinct_times.len() as f64;
    // Numbers may be measurements. They count as labels only if they have at most twice as many
    // distinct values as there are rows for each time.
    let are_labels = first_cell_is_text || lifetimes.len() as f64 <= 2.0 * rows_per_time;
    let tells_rows_apart = distinct_pairs.len() == labels_with_times.len();
    are_labels && tells_rows_apart && rows_per_time > MIN_ROWS_PER_TIME
}
