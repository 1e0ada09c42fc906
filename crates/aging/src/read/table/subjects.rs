//! Tables whose rows take turns among several processes. Read as one series, their floor would be
//! that of the smallest process, and hide a leak in any other.

use std::collections::{BTreeMap, HashSet};

use faultwise_io::table::Table;

use super::first_cell;
use super::name::Name;

#[rustfmt::skip]
const SUBJECT_WORDS: [&str; 14] = [
    "pid", "process", "command", "name", "id", "app", "service", "worker", "container", "pod",
    "instance", "node", "host", "hostname",
];

/// The rows of each subject, by its label. A table about one subject has the empty label.
pub(super) fn rows(
    table: &Table,
    names: &[Name],
    times: &[Option<f64>],
) -> BTreeMap<String, Vec<usize>> {
    let columns =
        (0..names.len()).filter(|&column| tells_apart(table, column, &names[column], times));
    let columns: Vec<Vec<&str>> = columns.map(|column| table.cells(column).collect()).collect();
    if columns.is_empty() {
        return [(String::new(), (0..times.len()).collect())].into();
    }
    let mut rows = BTreeMap::<String, Vec<usize>>::new();
    for row in 0..times.len() {
        let label: Vec<&str> = columns.iter().map(|cells| cells[row]).collect();
        rows.entry(label.join(" ")).or_default().push(row);
    }
    rows
}

fn tells_apart(table: &Table, column: usize, name: &Name, times: &[Option<f64>]) -> bool {
    let named = name.0.last().is_some_and(|word| SUBJECT_WORDS.contains(&word.as_str()));
    let words = first_cell(table, column).is_some_and(|cell| cell.starts_with(char::is_alphabetic));
    let labelled =
        || table.cells(column).zip(times).filter_map(|(cell, time)| Some((cell, (*time)?)));
    if !(named || words) {
        return false;
    }
    let mut lives = BTreeMap::new();
    for (cell, time) in labelled() {
        let (start, end) = lives.entry(cell).or_insert((time, time));
        (*start, *end) = (time.min(*start), time.max(*end));
    }
    // Subjects that follow one another, as after a restart, make one series.
    let mut lives: Vec<(f64, f64)> = lives.into_values().collect();
    lives.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    if lives.windows(2).all(|pair| pair[0].1 <= pair[1].0) {
        return false;
    }
    // Other words may be a state or a phase, unless they are what parts the rows of each time.
    named || {
        let pairs: HashSet<_> = labelled().map(|(cell, time)| (cell, time.to_bits())).collect();
        let instants: HashSet<_> = pairs.iter().map(|pair| pair.1).collect();
        pairs.len() == labelled().count() && 2 * pairs.len() > 3 * instants.len()
    }
}
