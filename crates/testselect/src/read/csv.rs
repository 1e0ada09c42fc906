//! Reads a history from two CSV tables.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use faultwise_core::{BoxError, Monitor, Progress, Silent};
use faultwise_io::table::{Table, TableError};
use faultwise_io::time::spreadsheet_date;
use faultwise_io::{Input, ReadError, entries, excerpt, plain_name};

use crate::catalog::Catalog;
use crate::history::Build;
use crate::result::{Run, sort_and_merge};
use crate::{Change, History, Outcome};

const MAX_RESULTS: u64 = 500_000_000;
const MAX_RESULTS_PER_BUILD: usize = 10_000_000;
const MAX_CHANGES: usize = 20_000_000;
/// A number in place of a date is a Unix time if it lies between 1973 and 2286.
const UNIX_SECONDS: Range<f64> = 1e8..1e10;

impl History {
    /// Reads a folder with two tables, each of which may also end in `.gz` or `.xz`.
    ///
    /// | File | Columns |
    /// |---|---|
    /// | `changes.csv` | `build`, `path` (may be empty), and optionally `timestamp` |
    /// | `results.csv` | `build`, `test`, `outcome` (`pass`, `fail`, `skip` or `flaky`), `seconds` |
    ///
    /// Builds are whole numbers, in the order in which they ran. Rows may come in any order.
    ///
    /// # Errors
    /// A file is missing or malformed, or a build has results but no row in `changes.csv`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(CsvHistory::open(folder, &Silent)?.history)
    }
}

/// A history that was read from CSV, with notes on how its tables were read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CsvHistory {
    /// The history.
    pub history: History,
    /// What the reader skipped or assumed, such as a title above the header. Show these to the user.
    pub notes: Vec<String>,
}

impl CsvHistory {
    /// Reads a folder as [`History::open`] does, and reports the number of rows read to `monitor`.
    ///
    /// # Errors
    /// As for [`History::open`], or the monitor cancelled the work.
    pub fn open(folder: impl AsRef<Path>, monitor: &dyn Monitor) -> Result<Self, ReadError> {
        let mut builder = HistoryBuilder::default();
        let mut notes = Vec::new();

        // The format of the dates is decided by all of them, so this table is read whole.
        let path = find_file(folder.as_ref(), "changes.csv")?;
        let changes = TableFile { path: &path, table: Table::open(&path)? };
        notes.extend(changes.notes());
        builder.add_changes(&changes)?;

        let path = find_file(folder.as_ref(), "results.csv")?;
        let mut row_count = 0;
        for part in Table::parts(Input::open(&path)?) {
            let results = TableFile { path: &path, table: part? };
            notes.extend(results.notes());
            builder.add_results(&results)?;
            row_count += results.table.row_count() as u64;
            if row_count > MAX_RESULTS {
                return Err(results.error("it has more rows than the limit of 500 million"));
            }
            if monitor.report(&Progress::new("results read", row_count, None)).is_break() {
                return Err(results.error("reading was cancelled"));
            }
        }
        Ok(Self { history: builder.finish(), notes })
    }
}

/// Finds the file called `name` in `folder`, in any letter case and possibly compressed.
fn find_file(folder: &Path, name: &str) -> Result<PathBuf, ReadError> {
    let mut paths = entries(folder).unwrap_or_default();
    paths.retain(|path| plain_name(path) == name);
    match paths.as_slice() {
        [path] => Ok(path.clone()),
        [] => Err(ReadError::new(
            folder.display(),
            format!("it is not a folder that contains {name}"),
        )),
        [.., path] => Err(ReadError::new(
            path.display(),
            format!("its folder contains another {name}; keep only one"),
        )),
    }
}

/// A build whose rows are still being read.
#[derive(Default)]
struct PartialBuild {
    time: i64,
    paths: Vec<String>,
    runs: Vec<Run>,
}

/// Collects the rows of both tables by build number.
#[derive(Default)]
struct HistoryBuilder {
    builds: BTreeMap<u64, PartialBuild>,
    tests: Catalog,
}

impl HistoryBuilder {
    fn add_changes(&mut self, file: &TableFile<'_>) -> Result<(), ReadError> {
        if file.table.row_count() > MAX_CHANGES {
            return Err(file.error("it has more rows than the limit of 20 million"));
        }
        let times = file.timestamps().map_err(|cause| file.error(cause))?;
        let numbers = file.table.cells(file.column("build")?);
        let paths = file.table.cells(file.column("path")?);
        for (row, (number, path)) in numbers.zip(paths).enumerate() {
            let build = self.builds.entry(file.parse_build(row, number)?).or_default();
            if let Some(seconds) = times[row] {
                build.time = build.time.max((seconds * 1e6) as i64);
            }
            if build.paths.last().is_none_or(|last| last != path) {
                build.paths.push(path.into());
            }
        }
        Ok(())
    }

    fn add_results(&mut self, file: &TableFile<'_>) -> Result<(), ReadError> {
        let table = &file.table;
        let build_column = file.column("build")?;
        let test_column = file.column("test")?;
        let outcome_column = file.column("outcome")?;
        let seconds = table.numbers(file.column("seconds")?).map_err(|cause| file.error(cause))?;

        // Rows are usually grouped by build, with the tests in the same order each time. So a build
        // is looked up once for each group, and the next test id is tried before the hash table.
        let mut row = 0;
        let mut test = 0;
        while row < table.row_count() {
            let number = table.cell(row, build_column);
            let Some(build) = self.builds.get_mut(&file.parse_build(row, number)?) else {
                return Err(file.cell_error(row, "build", number, "is not in changes.csv"));
            };
            while row < table.row_count() && table.cell(row, build_column) == number {
                let name = table.cell(row, test_column);
                let word = table.cell(row, outcome_column);
                let Some(outcome) = parse_outcome(word) else {
                    return Err(file.cell_error(
                        row,
                        "outcome",
                        word,
                        "is not pass, fail, skip or flaky",
                    ));
                };
                if name.is_empty() {
                    return Err(file.cell_error(row, "test", name, "has no name"));
                }
                if seconds[row].is_none() && outcome != Outcome::Skipped {
                    return Err(file.cell_error(row, "test", name, "has no seconds"));
                }
                if build.runs.len() == MAX_RESULTS_PER_BUILD {
                    let problem = "has more rows than the limit of 10 million";
                    return Err(file.cell_error(row, "build", number, problem));
                }
                test = if self.tests.name(test + 1) == name {
                    test + 1
                } else {
                    self.tests.add(name, "")
                };
                build.runs.try_reserve(1).map_err(|cause| file.error(cause))?;
                build.runs.push(Run::new(test, outcome, seconds[row].unwrap_or(0.0)));
                row += 1;
            }
        }
        Ok(())
    }

    /// Puts the builds in order, and merges repeated runs of a test.
    fn finish(self) -> History {
        // Tests are renumbered by name, so that the order of the rows does not affect the result.
        let mut history = History::new();
        let mut by_name: Vec<u32> = (0..self.tests.len() as u32).collect();
        by_name.sort_unstable_by_key(|&test| self.tests.name(test));
        let mut new_ids = vec![0; self.tests.len()];
        for test in by_name {
            new_ids[test as usize] = history.tests.add(self.tests.name(test), "");
        }

        let mut min_time = 1;
        for (number, PartialBuild { time, paths, mut runs }) in self.builds {
            // The history file sorts builds by time, so the times must increase with the build
            // numbers.
            let time = time.max(min_time).max(i64::from(number as u32));
            min_time = time.saturating_add(1);
            for run in &mut runs {
                run.test = new_ids[run.test as usize];
            }
            sort_and_merge(&mut runs);
            runs.shrink_to_fit();
            history.builds.push(Build {
                id: number.to_string(),
                time,
                change: Change::new(paths),
                runs,
            });
        }
        history
    }
}

/// A table, or a part of a long one, with its path for error messages.
struct TableFile<'a> {
    path: &'a Path,
    table: Table,
}

impl TableFile<'_> {
    fn error(&self, cause: impl Into<BoxError>) -> ReadError {
        ReadError::new(self.path.display(), cause)
    }

    fn cell_error(&self, row: usize, column: &str, cell: &str, problem: &str) -> ReadError {
        let cause = format!("the {column} {:?} {problem}", excerpt(cell));
        self.error(cause).at_line(self.table.line(row))
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        self.table.notes().iter().map(|note| format!("{}: {note}", self.path.display()))
    }

    fn column(&self, name: &str) -> Result<usize, ReadError> {
        self.table.column(name).map_err(|cause| self.error(cause))
    }

    fn parse_build(&self, row: usize, cell: &str) -> Result<u64, ReadError> {
        if let Ok(number) = cell.parse() {
            return Ok(number);
        }
        // A spreadsheet may write 100 as `100.00` or `1.00E+02`. But `1.000` could be a thousand.
        let may_be_thousands = cell.rsplit('.').next().is_some_and(|digits| digits.len() == 3);
        match cell.parse::<f64>() {
            Ok(number)
                if !may_be_thousands && (0.0..1e15).contains(&number) && number.fract() == 0.0 =>
            {
                Ok(number as u64)
            }
            _ => Err(self.cell_error(row, "build", cell, "is not a whole number")),
        }
    }

    /// Returns each row's Unix time in seconds, where it has one.
    fn timestamps(&self) -> Result<Vec<Option<f64>>, TableError> {
        let column = match self.table.column("timestamp") {
            Err(TableError::NoColumn { .. }) => return Ok(vec![None; self.table.row_count()]),
            column => column?,
        };
        let date_error = match self.table.timestamps(column) {
            Ok(times) => return Ok(times),
            Err(error) => error,
        };
        let Ok(mut times) = self.table.numbers(column) else { return Err(date_error) };
        for time in times.iter_mut().flatten() {
            let Some(seconds) = unix_seconds(*time) else { return Err(date_error) };
            *time = seconds;
        }
        Ok(times)
    }
}

/// Interprets a number as a Unix time in seconds or milliseconds, or as a spreadsheet's serial date.
fn unix_seconds(number: f64) -> Option<f64> {
    let mut candidates = [number, number / 1e3].into_iter();
    candidates.find(|seconds| UNIX_SECONDS.contains(seconds)).or(spreadsheet_date(number))
}

fn parse_outcome(word: &str) -> Option<Outcome> {
    const SPELLINGS: [(&str, Outcome); 9] = [
        ("pass", Outcome::Passed),
        ("passed", Outcome::Passed),
        ("fail", Outcome::Failed),
        ("failed", Outcome::Failed),
        ("failure", Outcome::Failed),
        ("error", Outcome::Failed),
        ("skip", Outcome::Skipped),
        ("skipped", Outcome::Skipped),
        ("flaky", Outcome::Flaky),
    ];
    let (_, outcome) =
        SPELLINGS.iter().find(|(spelling, _)| word.eq_ignore_ascii_case(spelling))?;
    Some(*outcome)
}
