//! A history as two tables.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use faultwise_io::table::Table;
use faultwise_io::{Input, ReadError, excerpt, time};

use crate::history::{Build, Run, settle};
use crate::{Change, History, Outcome};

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
        let mut builds = BTreeMap::new();
        let mut history = Self::new();
        Sheet::open(folder.as_ref(), "changes.csv")?.read_changes(&mut builds)?;
        Sheet::open(folder.as_ref(), "results.csv")?.read_results(&mut builds, &mut history)?;
        let mut earliest = 1;
        for (number, Gathered { time, paths, mut runs }) in builds {
            // Times must keep the numbers' order, also where the table has none.
            let time = time.max(earliest).max(i64::from(number as u32));
            earliest = time + 1;
            settle(&mut runs);
            let (id, change) = (number.to_string(), Change::new(paths));
            history.builds.push(Build { id, time, change, runs });
        }
        Ok(history)
    }
}

struct Sheet {
    path: PathBuf,
    table: Table,
}

impl Sheet {
    fn open(folder: &Path, name: &str) -> Result<Self, ReadError> {
        let paths = ["", ".gz", ".xz"].map(|ending| folder.join(format!("{name}{ending}")));
        let mut found = paths.into_iter().filter(|path| path.exists());
        let path = match (found.next(), found.next()) {
            (Some(path), None) => path,
            (Some(_), Some(other)) => {
                let cause = format!("another {name} lies beside it; keep only one");
                return Err(ReadError::new(other.display(), cause));
            }
            (None, _) => {
                let cause = format!("it is not a folder that holds {name}");
                return Err(ReadError::new(folder.display(), cause));
            }
        };
        let table = Table::parse(&Input::open(&path)?.into_text()?);
        Ok(Self { table: table.map_err(|cause| ReadError::new(path.display(), cause))?, path })
    }

    fn column(&self, name: &str) -> Result<usize, ReadError> {
        self.table.column(name).map_err(|cause| ReadError::new(self.path.display(), cause))
    }

    fn fault(&self, row: usize, what: &str, cell: &str, problem: &str) -> ReadError {
        let cause = format!("the {what} {:?} {problem}", excerpt(cell));
        ReadError::new(self.path.display(), cause).at_line(self.table.line(row))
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

    fn read_changes(&self, builds: &mut BTreeMap<u64, Gathered>) -> Result<(), ReadError> {
        let cells = |name| Ok(self.table.cells(self.column(name)?));
        let mut times = cells("timestamp").ok();
        for (row, (number, path)) in cells("build")?.zip(cells("path")?).enumerate() {
            // The numbers give the order, so a time matters only beside other histories.
            let time = times.as_mut().and_then(Iterator::next);
            let build = builds.entry(self.build(row, number)?).or_insert_with(|| Gathered {
                time: time.and_then(time::timestamp).map_or(0, |seconds| (seconds * 1e6) as i64),
                ..Gathered::default()
            });
            build.paths.push(path.into());
        }
        Ok(())
    }

    fn read_results(
        &self,
        builds: &mut BTreeMap<u64, Gathered>,
        history: &mut History,
    ) -> Result<(), ReadError> {
        let cells = |name| Ok(self.table.cells(self.column(name)?));
        let seconds = self.table.numbers(self.column("seconds")?);
        let seconds = seconds.map_err(|cause| ReadError::new(self.path.display(), cause))?;
        // Tests are numbered by name, so that the order of the rows leaves no trace.
        let names: foldhash::HashSet<&str> = cells("test")?.collect();
        let mut names: Vec<&str> = names.into_iter().collect();
        names.sort_unstable();
        names.into_iter().for_each(|name| _ = history.tests.add(name, ""));

        let rows = cells("build")?.zip(cells("test")?).zip(cells("outcome")?).zip(seconds);
        for (row, (((number, test), word), seconds)) in rows.enumerate() {
            let fault = |what, cell, problem| self.fault(row, what, cell, problem);
            let build = builds.get_mut(&self.build(row, number)?);
            let build = build.ok_or_else(|| fault("build", number, "is not in changes.csv"))?;
            let outcome = outcome(word);
            let outcome = outcome
                .ok_or_else(|| fault("outcome", word, "is not pass, fail, skip or flaky"))?;
            if test.is_empty() {
                return Err(fault("test", test, "has no name"));
            } else if seconds.is_none() && outcome != Outcome::Skipped {
                return Err(fault("test", test, "has no seconds"));
            }
            build.runs.push(Run::new(history.tests.add(test, ""), outcome, seconds.unwrap_or(0.0)));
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
