//! A history as two tables.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use faultwise_core::{BoxError, Monitor, Progress, Silent};
use faultwise_io::table::{Table, TableError};
use faultwise_io::time::spreadsheet_date;
use faultwise_io::{Input, ReadError, entries, excerpt, plain_name};

use crate::history::{Build, Run, Tests, settle};
use crate::{Change, History, Outcome};

const MAX_RESULTS: u64 = 500_000_000;
const MAX_IN_A_BUILD: usize = 10_000_000;
const MAX_CHANGES: u64 = 20_000_000;
/// A number in place of a date is a Unix time if it lies between 1973 and 2286.
const UNIX_SECONDS: Range<f64> = 1e8..1e10;

/// A build while its rows come in.
#[derive(Default)]
struct Gathered {
    time: i64,
    paths: Vec<String>,
    runs: Vec<Run>,
}

impl History {
    /// Reads a folder with two tables, each of which may also end in `.gz` or `.xz`.
    ///
    /// | File | Columns |
    /// |---|---|
    /// | `changes.csv` | `build`, `path` (may be empty), and perhaps `timestamp` |
    /// | `results.csv` | `build`, `test`, `outcome` (`pass`, `fail`, `skip` or `flaky`), `seconds` |
    ///
    /// Builds are whole numbers, and ran in that order. Rows may come in any order.
    ///
    /// # Errors
    /// A file is missing or malformed, or a build has results but no row in `changes.csv`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ReadError> {
        Self::open_with(folder, &Silent)
    }

    /// [`open`](Self::open), reporting the rows read to `monitor`.
    ///
    /// # Errors
    /// As for [`open`](Self::open), or the monitor cancelled.
    pub fn open_with(folder: impl AsRef<Path>, monitor: &dyn Monitor) -> Result<Self, ReadError> {
        let (mut builds, mut tests) = (BTreeMap::new(), Tests::default());
        let [changes, results] =
            ["changes.csv", "results.csv"].map(|name| find(folder.as_ref(), name));
        // The spelling of dates is settled by all of them, so this table is read whole.
        let changes = changes?;
        Sheet { path: &changes, table: Table::open(&changes)? }.read_changes(&mut builds)?;
        let (results, mut rows) = (results?, 0);
        for part in Table::parts(Input::open(&results)?) {
            let sheet = Sheet { path: &results, table: part? };
            sheet.read_results(&mut builds, &mut tests)?;
            rows += sheet.table.row_count() as u64;
            if rows > MAX_RESULTS {
                return Err(sheet.error("it has more rows than the limit of 500 million"));
            } else if monitor.report(&Progress::new("results read", rows, None)).is_break() {
                return Err(sheet.error("reading was cancelled"));
            }
        }

        // Tests are numbered by name, so that the order of the rows leaves no trace.
        let (mut history, mut numbers) = (Self::new(), vec![0; tests.len()]);
        let mut by_name: Vec<u32> = (0..tests.len() as u32).collect();
        by_name.sort_unstable_by_key(|&test| tests.name(test));
        by_name
            .into_iter()
            .for_each(|test| numbers[test as usize] = history.tests.add(tests.name(test), ""));
        let mut earliest = 1;
        for (number, Gathered { time, paths, mut runs }) in builds {
            // Times must keep the numbers' order, also where the table has none.
            let time = time.max(earliest).max(i64::from(number as u32));
            earliest = time + 1;
            runs.iter_mut().for_each(|run| run.test = numbers[run.test as usize]);
            settle(&mut runs);
            runs.shrink_to_fit();
            let (id, change) = (number.to_string(), Change::new(paths));
            history.builds.push(Build { id, time, change, runs });
        }
        Ok(history)
    }
}

/// The file called `name` in `folder`, in any letter case and perhaps compressed.
fn find(folder: &Path, name: &str) -> Result<PathBuf, ReadError> {
    let mut found = entries(folder).unwrap_or_default();
    found.retain(|path| plain_name(path) == name);
    match &found[..] {
        [path] => Ok(path.clone()),
        [] => {
            Err(ReadError::new(folder.display(), format!("it is not a folder that holds {name}")))
        }
        [.., other] => Err(ReadError::new(
            other.display(),
            format!("another {name} lies beside it; keep only one"),
        )),
    }
}

/// A table, or a part of one.
struct Sheet<'a> {
    path: &'a Path,
    table: Table,
}

impl Sheet<'_> {
    fn error(&self, cause: impl Into<BoxError>) -> ReadError {
        ReadError::new(self.path.display(), cause)
    }

    fn column(&self, name: &str) -> Result<usize, ReadError> {
        self.table.column(name).map_err(|cause| self.error(cause))
    }

    fn fault(&self, row: usize, what: &str, cell: &str, problem: &str) -> ReadError {
        let cause = format!("the {what} {:?} {problem}", excerpt(cell));
        self.error(cause).at_line(self.table.line(row))
    }

    fn build(&self, row: usize, cell: &str) -> Result<u64, ReadError> {
        // A spreadsheet may have made it `100.00` or `1.00E+02`. But `1.000` may be a thousand.
        let grouped = cell.rsplit('.').next().is_some_and(|last| last.len() == 3);
        let spelled = || {
            cell.parse()
                .ok()
                .filter(|it: &f64| !grouped && (0.0..1e15).contains(it) && it.fract() == 0.0)
        };
        let number = cell.parse().ok().or_else(|| Some(spelled()? as u64));
        number.ok_or_else(|| self.fault(row, "build", cell, "is not a whole number"))
    }

    /// Each row's Unix time, if the table has any.
    fn timestamps(&self) -> Result<Vec<Option<f64>>, TableError> {
        let column = match self.table.column("timestamp") {
            Err(TableError::NoColumn { .. }) => return Ok(vec![None; self.table.row_count()]),
            column => column?,
        };
        self.table.timestamps(column).or_else(|error| {
            let seconds = |number: f64| {
                [number, number / 1e3]
                    .into_iter()
                    .find(|it| UNIX_SECONDS.contains(it))
                    .or(spreadsheet_date(number))
            };
            let numbers = self.table.numbers(column).map_err(|_| error.clone())?.into_iter();
            numbers
                .map(|number| number.map(|it| seconds(it).ok_or_else(|| error.clone())).transpose())
                .collect()
        })
    }

    fn read_changes(&self, builds: &mut BTreeMap<u64, Gathered>) -> Result<(), ReadError> {
        let cells = |name| Ok(self.table.cells(self.column(name)?));
        if self.table.row_count() as u64 > MAX_CHANGES {
            return Err(self.error("it has more rows than the limit of 20 million"));
        }
        let times = self.timestamps().map_err(|cause| self.error(cause))?;
        for (row, (number, path)) in cells("build")?.zip(cells("path")?).enumerate() {
            let build = builds.entry(self.build(row, number)?).or_default();
            // The numbers give the order, so a time matters only beside other histories.
            build.time = build.time.max(times[row].map_or(0, |seconds| (seconds * 1e6) as i64));
            if build.paths.last().is_none_or(|last| last != path) {
                build.paths.push(path.into());
            }
        }
        Ok(())
    }

    fn read_results(
        &self,
        builds: &mut BTreeMap<u64, Gathered>,
        tests: &mut Tests,
    ) -> Result<(), ReadError> {
        let (numbers, names) = (self.column("build")?, self.column("test")?);
        let (words, seconds) = (self.column("outcome")?, self.column("seconds")?);
        let seconds = self.table.numbers(seconds).map_err(|cause| self.error(cause))?;
        // Rows mostly come by build, with the tests in the same order each time.
        let (mut row, mut last_test) = (0, 0);
        while row < seconds.len() {
            let number = self.table.cell(row, numbers);
            let build = builds.get_mut(&self.build(row, number)?);
            let runs = &mut build
                .ok_or_else(|| self.fault(row, "build", number, "is not in changes.csv"))?
                .runs;
            while row < seconds.len() && self.table.cell(row, numbers) == number {
                let (name, word) = (self.table.cell(row, names), self.table.cell(row, words));
                let fault = |what, cell, problem| self.fault(row, what, cell, problem);
                let outcome = outcome(word)
                    .ok_or_else(|| fault("outcome", word, "is not pass, fail, skip or flaky"))?;
                if name.is_empty() {
                    return Err(fault("test", name, "has no name"));
                } else if seconds[row].is_none() && outcome != Outcome::Skipped {
                    return Err(fault("test", name, "has no seconds"));
                } else if runs.len() == MAX_IN_A_BUILD {
                    return Err(fault(
                        "build",
                        number,
                        "has more rows than the limit of 10 million",
                    ));
                }
                last_test = if tests.name(last_test + 1) == name {
                    last_test + 1
                } else {
                    tests.add(name, "")
                };
                runs.try_reserve(1).map_err(|cause| self.error(cause))?;
                runs.push(Run::new(last_test, outcome, seconds[row].unwrap_or(0.0)));
                row += 1;
            }
        }
        Ok(())
    }
}

fn outcome(word: &str) -> Option<Outcome> {
    let spellings: [(&[&str], _); 4] = [
        (&["pass", "passed"], Outcome::Passed),
        (&["fail", "failed", "failure", "error"], Outcome::Failed),
        (&["skip", "skipped"], Outcome::Skipped),
        (&["flaky"], Outcome::Flaky),
    ];
    let spelled = |words: &[&str]| words.iter().any(|known| word.eq_ignore_ascii_case(known));
    spellings.into_iter().find_map(|(words, outcome)| spelled(words).then_some(outcome))
}
