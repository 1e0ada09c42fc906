//! Reading series from a table: finding the columns of times and of memory use, and their units.
//!
//! Columns are chosen by the words in their names. If that leaves several candidates, the error asks the
//! user to name one.

mod name;
mod subjects;
mod times;

use std::borrow::Cow;
use std::cmp::Ordering;

use faultwise_io::table::{Table, TableError, is_missing};

use self::name::{
    ColumnName, LIMIT_WORDS, MEMORY_WORDS, NON_MEMORY_WORDS, TIME_WORDS, USAGE_WORDS,
};
use super::{FormatError, HOST_METRIC, Limit, Measured, recording, unit_bytes};
use crate::Series;

/// The columns that the user named.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    pub time: Option<String>,
    pub values: Vec<String>,
}

/// Reads one series for each memory column and each subject, such as a process, in the table.
pub(super) fn read(
    text: &str,
    named: &Columns,
    note: &dyn Fn(&str),
) -> Result<Vec<Measured>, FormatError> {
    if text.trim_start().starts_with(['{', '<']) {
        return Err(FormatError::Unknown);
    }
    let table = match Table::parse(&without_sadf_events(recording::without_cut_off_sample(text))) {
        // Prose and logs also have rows of uneven length. So this error is reported only if one of
        // the first lines names a time column, and otherwise the format is unknown.
        Err(TableError::Width { .. } | TableError::RepeatedHeader { .. })
            if !text.lines().take(20).any(|line| ColumnName::parse(line).is_time()) =>
        {
            return Err(FormatError::Unknown);
        }
        table => table?,
    };
    let names: Vec<ColumnName> =
        table.header().iter().map(|name| ColumnName::parse(name)).collect();
    if names.len() < 2 && table.row_count() > 0 && (names[0].is_time() || names[0].is_memory()) {
        return Err(FormatError::NoSamples {
            hint: "a table needs a column of times and one of sizes, with a comma, semicolon, tab or bar between them",
        });
    }
    if names.len() < 2 || table.header()[0].starts_with(['{', '<']) {
        return Err(FormatError::Unknown);
    }
    if table.row_count() == 0 {
        return Err(FormatError::NoSamples { hint: "no row follows the header" });
    }
    let time = match &named.time {
        Some(name) => table.column(name)?,
        None => time_column(&table, &names)?,
    };
    let columns = match &named.values[..] {
        [] => memory_columns(&table, &names, time, is_grafana(text))?,
        values => values.iter().map(|name| table.column(name)).collect::<Result<_, _>>()?,
    };

    if !recording::is_recording(text) {
        for table_note in table.notes() {
            note(&table_note.to_string());
        }
    }

    let times = times::seconds(&table, &names, time)?;
    let subjects = subjects::rows_by_subject(&table, &names, &times, &columns);
    let mut found = Vec::new();
    let sizes =
        columns.iter().map(|&column| parse_sizes(&table, column, names[column].bytes_per_unit()));
    let sizes: Vec<_> = sizes.collect::<Result<_, _>>()?;
    // Series that share a table need not share their times, so an empty cell is normal. A row
    // counts as skipped only if it lacks its time, or all of its sizes.
    let is_skipped =
        |row: usize| times[row].is_none() || sizes.iter().all(|values| values[row].is_none());
    for (&column, values) in columns.iter().zip(&sizes) {
        let name = &table.header()[column];
        let unit = names[column].bytes_per_unit();
        let with_unit =
            first_cell(&table, column).is_some_and(|cell| cell.ends_with(char::is_alphabetic));
        let assumption = if unit.is_some() || with_unit { "" } else { ", taken as bytes" };
        for (label, rows) in &subjects {
            let samples = rows.iter().filter_map(|&row| times[row].zip(values[row]));
            let title = if label.is_empty() { name.clone() } else { format!("{name} of {label}") };
            let mut measured =
                Measured::new(title, format!("column {name}{assumption}"), samples, None)?;
            let is_only_subject = subjects.len() == 1;
            if names[column].starts_with(&["kib", "memused"]) {
                measured.metric = HOST_METRIC.into();
                if is_only_subject {
                    measured.limit = host_memory(&table, &names, &measured.series, &times)?;
                }
            } else if columns.len() == 1 && is_only_subject {
                measured.limit = limit_column(&table, &names, column, &measured.series)?;
            }
            recording::describe(table.title(), &mut measured)?;
            measured.skipped_rows = rows.iter().filter(|&&row| is_skipped(row)).count();
            let lacks_only_time = |row: usize| times[row].is_none() && values[row].is_some();
            measured.skipped_sizes = rows.iter().filter(|&&row| lacks_only_time(row)).count();
            found.push(measured);
        }
    }
    if found.iter().all(|measured| measured.series.samples().is_empty()) {
        return Err(FormatError::NoSamples { hint: "no row has both a time and a size" });
    }
    Ok(found)
}

/// Blanks the lines of `sadf -d` that are not samples, which keeps the line numbers. sadf writes
/// restarts and comments with an interval of -1, and repeats its header after a restart.
fn without_sadf_events(text: &str) -> Cow<'_, str> {
    let is_header = |line: &&str| line.starts_with("# hostname;interval;");
    let Some(header) = text.lines().take(10).find(is_header) else { return text.into() };
    let mut samples = String::with_capacity(text.len());
    let mut has_header = false;
    for line in text.lines() {
        let is_event = line.split(';').nth(1) == Some("-1");
        if !(is_event || (has_header && line == header)) {
            samples.push_str(line);
        }
        samples.push('\n');
        has_header |= line == header;
    }
    samples.into()
}

/// Recognises Grafana's export by its quoted `"Time"` header. In such a file, each column after the
/// time is a series that the user put on a panel.
fn is_grafana(text: &str) -> bool {
    text.lines().take(2).any(|line| line.starts_with("\"Time\""))
}

/// The first cell of a column that is not missing.
fn first_cell(table: &Table, column: usize) -> Option<&str> {
    table.cells(column).find(|cell| !is_missing(cell))
}

/// Finds the column of times, by its name or else because it alone holds dates.
fn time_column(table: &Table, names: &[ColumnName]) -> Result<usize, FormatError> {
    if table.header() == ["1", "2"] {
        return Ok(0);
    }
    let all = || 0..names.len();
    let tests: [&dyn Fn(&ColumnName) -> bool; 3] = [
        &|name| name.words.len() == 1 && name.has_any(&["time", "timestamp", "seconds"]),
        &|name| name.has_any(&TIME_WORDS) && !name.is_memory() && !name.is_duration(),
        &|name| name.seconds_per_unit().is_some() && !name.is_memory() && !name.is_duration(),
    ];
    let has_dates = |&column: &usize| {
        first_cell(table, column).is_some()
            && table
                .elapsed(column)
                .is_ok_and(|times| times.windows(2).any(|pair| pair[0] != pair[1]))
    };
    // A column of numbers that often go both up and down holds durations, not the times of samples.
    // Those change direction only where a new run starts.
    let goes_up_and_down = |column: usize| {
        let numbers: Vec<f64> = table.numbers(column).into_iter().flatten().flatten().collect();
        let steps =
            |order| numbers.windows(2).filter(|pair| pair[0].total_cmp(&pair[1]) == order).count();
        let rises = steps(Ordering::Less);
        let falls = steps(Ordering::Greater);
        rises.min(falls) * subjects::MIN_ROWS_PER_RUN > rises.max(falls)
    };
    // If a date is shared by many rows, another column with a finer time is preferred.
    let is_coarse = |column: usize| {
        names[column].words == ["date"]
            && table.row_count() > 2
            && table.cell(0, column) == table.cell(2, column)
    };
    let finer = all().filter(|&column| !is_coarse(column));
    match first_unique_match(all(), names, &tests)
        .or_else(|| first_unique_match(finer, names, &tests[..2]))
    {
        Some(named) if !goes_up_and_down(named) => Some(named),
        named => only_one(all().filter(has_dates)).or(named),
    }
    .ok_or_else(|| which_column_error(table, "times", "--time-column", all()))
}

/// Finds the columns of memory use. There is normally just one, but in a table such as Grafana's
/// export each column of sizes is a series.
fn memory_columns(
    table: &Table,
    names: &[ColumnName],
    time: usize,
    grafana: bool,
) -> Result<Vec<usize>, FormatError> {
    let first = |column| first_cell(table, column);
    let unit = |column| {
        // Two cells are tried, so that a typo in the first does not rule out the column. The typo
        // is reported later, as an error in that cell.
        let cell = table
            .cells(column)
            .filter(|cell| !is_missing(cell))
            .take(2)
            .find(|cell| starts_with_digit(cell))?;
        let unit = cell.rsplit(|character: char| character.is_ascii_digit()).next()?.trim();
        unit_bytes(unit).map(|_| unit)
    };
    let others: Vec<usize> =
        (0..names.len()).filter(|&column| column != time && first(column).is_some()).collect();
    let sizes: Vec<usize> =
        others.iter().copied().filter(|&column| unit(column).is_some()).collect();
    let with_units = !sizes.is_empty() && sizes.iter().all(|&column| unit(column) != Some(""));
    if let [only] = others[..] {
        let name = &table.header()[only];
        // Prometheus's labels follow the metric in braces.
        let metric = ColumnName::parse(name.split('{').next().unwrap_or(name));
        if metric.is_free_memory() || metric.has_any(&["cpu", "percent", "pct", "%"]) {
            let why = "its name says that it is not the size of the memory in use; if it is, give it as --column";
            return Err(FormatError::Column { name: name.clone(), why });
        }
    }
    if grafana && !sizes.is_empty() {
        // A series without samples is kept, so that it gets the verdict "unsure" and a CI check
        // does not pass on it.
        let is_empty = |column| first(column).is_none() && !table.is_unnamed(column);
        let is_series = |&column: &usize| sizes.contains(&column) || is_empty(column);
        return Ok((0..names.len()).filter(is_series).collect());
    } else if others.len() <= 1 {
        return Ok(others);
    } else if with_units && names[time].words == ["time"] {
        return Ok(sizes);
    }
    let plausible = |&column: &usize| {
        !(names[column].has_any(&LIMIT_WORDS)
            || names[column].has_any(&NON_MEMORY_WORDS)
            || names[column].is_free_memory())
    };
    let tests: [&dyn Fn(&ColumnName) -> bool; 3] =
        [&|name| name.has_any(&USAGE_WORDS), &ColumnName::is_memory, &|_| true];
    // A column that is surely memory is preferred to names such as `gpu_usage` or `connections_used`.
    let is_surely_memory =
        |&column: &usize| names[column].is_surely_memory() || unit(column) != Some("");
    let any_sure = sizes.iter().copied().filter(plausible).any(|column| is_surely_memory(&column));
    let candidates = sizes
        .iter()
        .copied()
        .filter(|column| plausible(column) && (is_surely_memory(column) || !any_sure));
    // If one column is called `used` and another just `heap`, either could be meant, so the user
    // must choose.
    let likely_columns = candidates.clone().filter(|&column| {
        names[column].has_any(&USAGE_WORDS) || names[column].has_any(&MEMORY_WORDS)
    });
    match first_unique_match(candidates, names, &tests) {
        Some(column) if likely_columns.count() <= 1 => Ok(vec![column]),
        _ => Err(which_column_error(table, "memory use", "--column", others.into_iter())),
    }
}

/// Finds the first of `tests` that any column passes, and returns that column if it is the only one.
fn first_unique_match(
    columns: impl Iterator<Item = usize> + Clone,
    names: &[ColumnName],
    tests: &[&dyn Fn(&ColumnName) -> bool],
) -> Option<usize> {
    let test = tests.iter().find(|test| columns.clone().any(|column| test(&names[column])))?;
    only_one(columns.filter(|&column| test(&names[column])))
}

/// Returns the column if there is exactly one.
fn only_one(mut columns: impl Iterator<Item = usize>) -> Option<usize> {
    match (columns.next(), columns.next()) {
        (Some(column), None) => Some(column),
        _ => None,
    }
}

/// The error that asks the user to choose one of `columns` with `option`.
fn which_column_error(
    table: &Table,
    what: &'static str,
    option: &'static str,
    columns: impl Iterator<Item = usize>,
) -> FormatError {
    // Prose, code and logs also split at commas, but have no column that holds only numbers.
    let is_number_or_empty = |cell: &str| is_missing(cell) || starts_with_digit(cell);
    let is_numeric = |column| {
        table.cells(column).all(is_number_or_empty) && !table.cells(column).all(is_missing)
    };
    if !(0..table.header().len()).any(is_numeric) {
        return FormatError::Unknown;
    }
    let choices = columns.map(|column| table.header()[column].clone()).collect();
    FormatError::WhichColumn { what, option, choices }
}

/// Converts a column to bytes. `unit` is the number of bytes per unit that its name gives.
fn parse_sizes(
    table: &Table,
    column: usize,
    unit: Option<f64>,
) -> Result<Vec<Option<f64>>, FormatError> {
    // `top` prints KiB without a unit, and larger sizes with one. Such a mixed column is refused
    // below, unless its name gives the unit of the plain numbers.
    let sizes = || table.cells(column).filter(|cell| starts_with_digit(cell) && *cell != "0");
    let has_unit = |cell: &str| cell.ends_with(char::is_alphabetic);
    let default_unit = unit.unwrap_or(1.0);
    let factor = |unit: &str| if unit.is_empty() { Some(default_unit) } else { unit_bytes(unit) };
    let mut values = table.quantities(column, "a size, such as 1048576 or 1.5 MiB", factor)?;
    if unit.is_none() && sizes().any(has_unit) && !sizes().all(has_unit) {
        let why =
            "only some sizes have a unit; put that of the others in its name, as in `RES (KiB)`";
        return Err(FormatError::Column { name: table.header()[column].clone(), why });
    }
    // A size with a unit is rounded to whole bytes. A number without one is left as it is.
    for (value, cell) in values.iter_mut().zip(table.cells(column)) {
        if has_unit(cell) {
            *value = value.map(f64::round_ties_even);
        }
        // Scripts and the JVM write -1 for a failed reading, which would otherwise look like the
        // lowest memory use.
        if *value == Some(-default_unit) {
            *value = None;
        }
    }
    Ok(values)
}

/// Finds the memory limit in another column, such as `limit`, or `totalMemory` beside `usedMemory`.
/// That column must have the same value in every row.
fn limit_column(
    table: &Table,
    names: &[ColumnName],
    memory: usize,
    series: &Series,
) -> Result<Option<Limit>, FormatError> {
    let same_subject = |word: &String| {
        LIMIT_WORDS.contains(&word.as_str())
            || unit_bytes(word).is_some()
            || names[memory].words.contains(word)
    };
    let is_limit =
        |name: &ColumnName| name.has_any(&LIMIT_WORDS) && name.words.iter().all(same_subject);
    // A column whose cells say `max` or `unlimited` gives no limit.
    let has_sizes = |&column: &usize| first_cell(table, column).is_some_and(starts_with_digit);
    let column =
        only_one((0..names.len()).filter(|&column| column != memory && is_limit(&names[column])));
    let Some(column) = column.filter(has_sizes) else { return Ok(None) };
    // A runtime's "total heap" is not a limit, but only the memory that it has reserved so far.
    let grows = names[column].has_any(&["total"]) && names[column].has_any(&["heap"]);
    // Nor is the "maximum RSS" a limit: it is the highest use so far.
    let peak = names[column].has_any(&["max", "maximum"])
        && names[column].has_any(&["rss", "resident", "pss"]);
    if grows || peak {
        return Ok(None);
    }
    let unit = names[column].bytes_per_unit();
    let values: Vec<f64> = parse_sizes(table, column, unit)?.into_iter().flatten().collect();
    let constant = values.first().filter(|first| values.iter().all(|value| value == *first));
    let Some(constant) = constant else { return Ok(None) };
    // A limit without a unit is in bytes, unless every sample would then exceed it. In that case it
    // is taken to have the unit of the memory column.
    let has_no_unit = unit.is_none() && table.numbers(column).is_ok();
    let too_small = series.samples().iter().all(|sample| sample.bytes > *constant);
    let scale =
        if has_no_unit && too_small { names[memory].bytes_per_unit().unwrap_or(1.0) } else { 1.0 };
    Ok(Limit::if_positive(constant * scale, format!("column {}", table.header()[column])))
}

/// Computes the machine's total memory from sysstat's column `%memused`, if the table has it.
fn host_memory(
    table: &Table,
    names: &[ColumnName],
    used: &Series,
    times: &[Option<f64>],
) -> Result<Option<Limit>, FormatError> {
    let column = names.iter().position(|name| name.starts_with(&["%", "memused"]));
    let Some((column, last)) = column.zip(used.samples().last()) else { return Ok(None) };
    let shares =
        table.quantities(column, "a share", |unit| matches!(unit, "" | "%").then_some(1.0))?;
    let row = times.iter().rposition(|&time| time == Some(last.seconds));
    Ok(row.and_then(|row| Limit::from_host_usage(last.bytes, shares[row]?)))
}

fn starts_with_digit(cell: &str) -> bool {
    cell.starts_with(|first: char| first.is_ascii_digit())
}
