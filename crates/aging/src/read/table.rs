//! Tables: which columns hold the time and the memory, and in which units.

use faultwise_io::table::{Table, TableError, is_missing};

use super::{FormatError, HOST_METRIC, Limit, Measured, recording, unit_bytes};
use crate::series::median;

const TIME_WORDS: [&str; 9] =
    ["t", "ts", "time", "timestamp", "datetime", "date", "epoch", "elapsed", "uptime"];
const USE_WORDS: [&str; 8] =
    ["used", "usage", "rss", "pss", "uss", "resident", "working", "memused"];
const MEMORY_WORDS: [&str; 3] = ["memory", "mem", "heap"];
const LIMIT_WORDS: [&str; 4] = ["limit", "total", "max", "maximum"];
const OTHER_WORDS: [&str; 8] = ["cpu", "percent", "pct", "%", "free", "available", "disk", "swap"];

/// The columns that the user named.
#[derive(Clone, Debug, Default)]
pub(super) struct Columns {
    pub time: Option<String>,
    pub values: Vec<String>,
}

/// A column's name as lower-case words: `usedMemory (MiB)` has `used`, `memory` and `mib`.
struct Name(Vec<String>);

impl Name {
    fn of(name: &str) -> Self {
        // sysstat runs the unit into the name, and its kB are KiB.
        let name = name
            .to_lowercase()
            .strip_prefix("kbmem")
            .map_or(name.to_owned(), |rest| format!("kib mem{rest}"));
        let name = name.replace("iB", "ib").replace("kB", "kb").replace('%', " % ");
        let mut spaced = String::new();
        for letter in name.chars() {
            if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(letter);
        }
        let words = spaced.split(|c: char| !c.is_alphanumeric() && c != '%');
        Self(words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect())
    }

    fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    fn bytes_unit(&self) -> Option<f64> {
        self.0.iter().filter(|word| word.len() > 1).find_map(|word| unit_bytes(word))
    }

    fn seconds_unit(&self) -> Option<f64> {
        self.0.iter().find_map(|word| match word.as_str() {
            "ns" | "nanoseconds" => Some(1e-9),
            "us" | "microseconds" => Some(1e-6),
            "ms" | "millis" | "milliseconds" => Some(1e-3),
            "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
            "min" | "minute" | "minutes" => Some(60.0),
            "h" | "hour" | "hours" => Some(3600.0),
            "day" | "days" => Some(86_400.0),
            _ => None,
        })
    }

    fn is_time(&self) -> bool {
        self.has(&TIME_WORDS) || self.seconds_unit().is_some()
    }

    fn is_memory(&self) -> bool {
        self.has(&USE_WORDS) || self.has(&MEMORY_WORDS) || self.bytes_unit().is_some()
    }
}

pub(super) fn read(text: &str, named: &Columns) -> Result<Vec<Measured>, FormatError> {
    let table = match Table::parse(recording::whole_lines(text)) {
        // Prose and logs split unevenly. A table has a name for its times.
        Err(TableError::Width { .. })
            if !text.lines().take(20).any(|line| Name::of(line).is_time()) =>
        {
            return Err(FormatError::Unknown);
        }
        table => table?,
    };
    let names: Vec<Name> = table.header().iter().map(|name| Name::of(name)).collect();
    if names.len() < 2 && table.row_count() > 0 && (names[0].is_time() || names[0].is_memory()) {
        return Err(FormatError::NoSamples {
            hint: "a table needs a column of times and one of sizes",
        });
    }
    if names.len() < 2
        || table.header()[0].starts_with(['{', '<'])
        || text.trim_start().starts_with(['{', '<'])
    {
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

    let times = seconds(&table, time, &names[time])?;
    let mut found = Vec::new();
    for &column in &columns {
        let values = bytes(&table, column, &names[column])?;
        let samples = times.iter().zip(values).filter_map(|(time, value)| time.zip(value));
        let name = &table.header()[column];
        let mut measured = Measured::new(name, format!("column {name}"), samples, None)?;
        if name == "kbmemused" {
            measured.metric = HOST_METRIC.into();
            measured.limit = host_memory(&table, column);
        } else if columns.len() == 1 {
            measured.limit = limit_column(&table, &names, column);
        }
        recording::describe(table.title(), &mut measured)?;
        found.extend((!measured.series.samples().is_empty()).then_some(measured));
    }
    let hint = "no row has both a time and a size";
    if found.is_empty() { Err(FormatError::NoSamples { hint }) } else { Ok(found) }
}

/// Grafana quotes its header, and each column after the time is a series that the user put on a panel.
fn is_grafana(text: &str) -> bool {
    text.lines().take(2).any(|line| line.starts_with("\"Time\""))
}

fn time_column(table: &Table, names: &[Name]) -> Result<usize, FormatError> {
    if table.header() == ["1", "2"] {
        return Ok(0);
    }
    let all = || 0..names.len();
    let tests: [&dyn Fn(&Name) -> bool; 3] = [
        &|name| name.0.len() == 1 && name.has(&["time", "timestamp", "seconds"]),
        &|name| name.has(&TIME_WORDS) && !name.is_memory(),
        &|name| name.seconds_unit().is_some() && !name.is_memory(),
    ];
    let dates =
        |&column: &usize| table.elapsed(column).is_ok_and(|t| t.iter().any(Option::is_some));
    first_single(all(), names, &tests)
        .or_else(|| single(all().filter(dates)))
        .ok_or_else(|| which(table, "times", "--time-column", all()))
}

fn memory_columns(
    table: &Table,
    names: &[Name],
    time: usize,
    grafana: bool,
) -> Result<Vec<usize>, FormatError> {
    let first = |column| table.cells(column).find(|cell| !is_missing(cell));
    let unit = |column| {
        let cell = first(column).filter(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))?;
        let unit = cell.rsplit(|c: char| c.is_ascii_digit()).next()?.trim();
        unit_bytes(unit).map(|_| unit)
    };
    let others: Vec<usize> =
        (0..names.len()).filter(|&c| c != time && first(c).is_some()).collect();
    let sizes: Vec<usize> = others.iter().copied().filter(|&c| unit(c).is_some()).collect();
    let with_units = !sizes.is_empty() && sizes.iter().all(|&column| unit(column) != Some(""));
    if others.len() <= 1 {
        return Ok(others);
    } else if (grafana && !sizes.is_empty()) || (with_units && names[time].0 == ["time"]) {
        return Ok(sizes);
    }
    let plausible = |&c: &usize| !names[c].has(&LIMIT_WORDS) && !names[c].has(&OTHER_WORDS);
    let tests: [&dyn Fn(&Name) -> bool; 3] =
        [&|name| name.has(&USE_WORDS), &Name::is_memory, &|_| true];
    let candidates = sizes.iter().copied().filter(plausible);
    // Beside a column of memory in use, one that is just called `heap` could be meant as well.
    let rivals =
        candidates.clone().filter(|&c| names[c].has(&USE_WORDS) || names[c].has(&MEMORY_WORDS));
    first_single(candidates, names, &tests)
        .filter(|_| rivals.count() <= 1)
        .map(|column| vec![column])
        .ok_or_else(|| which(table, "memory use", "--column", others.into_iter()))
}

/// The one column that passes the first of `tests` that any passes.
fn first_single(
    columns: impl Iterator<Item = usize> + Clone,
    names: &[Name],
    tests: &[&dyn Fn(&Name) -> bool],
) -> Option<usize> {
    let test = tests.iter().find(|test| columns.clone().any(|column| test(&names[column])))?;
    single(columns.filter(|&column| test(&names[column])))
}

fn single(mut columns: impl Iterator<Item = usize>) -> Option<usize> {
    columns.next().filter(|_| columns.next().is_none())
}

fn which(
    table: &Table,
    what: &'static str,
    option: &'static str,
    columns: impl Iterator<Item = usize>,
) -> FormatError {
    // Prose, code and logs also split at commas, but have no column that holds only figures.
    let figure = |cell: &str| is_missing(cell) || cell.starts_with(|c: char| c.is_ascii_digit());
    let has_figures = |c| table.cells(c).all(figure) && !table.cells(c).all(is_missing);
    if !(0..table.header().len()).any(has_figures) {
        return FormatError::Unknown;
    }
    let choices = columns.map(|column| table.header()[column].clone()).collect();
    FormatError::WhichColumn { what, option, choices }
}

fn seconds(table: &Table, column: usize, name: &Name) -> Result<Vec<Option<f64>>, FormatError> {
    let mut numbers = match table.numbers(column) {
        Ok(numbers) => numbers,
        Err(no_numbers) => {
            let first = table.cells(column).find(|cell| !is_missing(cell)).unwrap_or("");
            let parts = first.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
            let dated = first.contains(':') || parts.count() > 2 || name.has(&["date"]);
            return Ok(if dated { table.elapsed(column)? } else { Err(no_numbers)? });
        }
    };
    let unit = name.seconds_unit().unwrap_or_else(|| unnamed_unit(&numbers, name));
    numbers.iter_mut().flatten().for_each(|number| *number *= unit);
    Ok(numbers)
}

/// Unix times show their unit by their size, and so do a spreadsheet's days since 1900.
fn unnamed_unit(times: &[Option<f64>], name: &Name) -> f64 {
    let times: Vec<f64> = times.iter().flatten().copied().collect();
    let this_century =
        times.len() > 1 && times.iter().all(|day| (36_526.0..73_051.0).contains(day));
    let step = || median(times.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
    match times.first() {
        _ if this_century && (name.has(&["date", "datetime"]) || step() < 0.05) => 86_400.0,
        Some(1e17..) => 1e-9,
        Some(1e14..) => 1e-6,
        Some(1e11..) => 1e-3,
        _ => 1.0,
    }
}

fn bytes(table: &Table, column: usize, name: &Name) -> Result<Vec<Option<f64>>, FormatError> {
    let bare = name.bytes_unit().unwrap_or(1.0);
    let factor = |unit: &str| if unit.is_empty() { Some(bare) } else { unit_bytes(unit) };
    let mut values = table.quantities(column, "a size, such as 1048576 or 1.5 MiB", factor)?;
    // A size in a larger unit stands for whole bytes. A bare number is left as it is.
    for (value, cell) in values.iter_mut().zip(table.cells(column)) {
        if cell.ends_with(char::is_alphabetic) {
            *value = value.map(f64::round_ties_even);
        }
    }
    Ok(values)
}

/// A column such as `totalMemory` beside `usedMemory`, or one just called `limit`, that never changes.
fn limit_column(table: &Table, names: &[Name], memory: usize) -> Option<Limit> {
    let same_subject = |word: &String| {
        LIMIT_WORDS.contains(&word.as_str())
            || unit_bytes(word).is_some()
            || names[memory].0.contains(word)
    };
    let is_limit = |name: &Name| name.has(&LIMIT_WORDS) && name.0.iter().all(same_subject);
    let column = single((0..names.len()).filter(|&c| c != memory && is_limit(&names[c])))?;
    // A runtime's "total heap" is only what it has taken so far.
    let grows = names[column].has(&["total"]) && names[column].has(&["heap"]);
    let values: Vec<f64> =
        bytes(table, column, &names[column]).ok()?.into_iter().flatten().collect();
    let constant =
        values.first().filter(|first| !grows && values.iter().all(|value| value == *first))?;
    Limit::found(*constant, format!("column {}", table.header()[column]))
}

fn host_memory(table: &Table, used: usize) -> Option<Limit> {
    let last = |column| table.numbers(column).ok()?.pop()?;
    Limit::of_host(1024.0 * last(used)?, last(table.column("%memused").ok()?)?)
}
