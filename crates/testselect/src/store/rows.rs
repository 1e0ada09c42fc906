//! Reading and writing tests and builds, inside a transaction.

use std::time::SystemTime;

use faultwise_core::Monitor;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{StoreProblem, checkpoints, schema};
use crate::history::{Build, Run, Tests, settle};
use crate::{Change, History, TestResult};

const COLUMNS: &str = "SELECT name, time, branch, paths, runs FROM builds";

pub(super) fn tests(database: &Connection) -> Result<Tests, StoreProblem> {
    let mut tests = Tests::default();
    let mut statement = database.prepare("SELECT id, name, file FROM tests ORDER BY id")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let text = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
        if tests.add(text(1)?, text(2)?) != row.get::<_, u32>(0)? {
            return Err(StoreProblem::Damaged { what: "the list of tests".into() });
        }
    }
    Ok(tests)
}

fn build(row: &Row<'_>, tests: usize) -> Result<Build, StoreProblem> {
    let id: String = row.get(0)?;
    let paths: Option<Vec<String>> = postcard::from_bytes(&row.get::<_, Vec<u8>>(3)?).ok();
    let Some((paths, runs)) = paths.zip(schema::unpack(&row.get::<_, Vec<u8>>(4)?, tests)) else {
        return Err(StoreProblem::Damaged { what: format!("the build {id:?}") });
    };
    Ok(Build { id, time: row.get(1)?, change: Change { paths, branch: row.get(2)? }, runs })
}

/// Visits the builds that come after a time and a name, in order.
pub(super) fn each_build(
    database: &Connection,
    after: (i64, &str),
    tests: usize,
    mut visit: impl FnMut(Build) -> Result<(), StoreProblem>,
) -> Result<(), StoreProblem> {
    let query = format!("{COLUMNS} WHERE (time, name) > (?1, ?2) ORDER BY time, name");
    let mut statement = database.prepare(&query)?;
    let mut rows = statement.query(params![after.0, after.1])?;
    while let Some(row) = rows.next()? {
        visit(build(row, tests)?)?;
    }
    Ok(())
}

/// Adds tests and builds, and keeps the checkpoints in step.
pub(super) struct Writer<'a> {
    database: &'a Connection,
    tests: Tests,
    changed: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn new(database: &'a Connection) -> Result<Self, StoreProblem> {
        Ok(Self { database, tests: tests(database)?, changed: false })
    }

    /// The id of a test, which is added if it is new.
    fn test(&mut self, name: &str, file: &str) -> Result<u32, StoreProblem> {
        if let Some(test) = self.tests.find(name).filter(|&it| !self.tests.has_moved(it, file)) {
            return Ok(test);
        }
        let test = self.tests.add(name, file);
        let mut insert = self.database.prepare_cached("REPLACE INTO tests VALUES (?1, ?2, ?3)")?;
        insert.execute(params![test, name, file])?;
        Ok(test)
    }

    pub(super) fn runs_of(&mut self, results: &[TestResult]) -> Result<Vec<Run>, StoreProblem> {
        let results = self.tests.itemized(results);
        let run =
            |it: &TestResult| Ok(Run::new(self.test(&it.name, &it.file)?, it.outcome, it.seconds));
        results.iter().map(run).collect()
    }

    /// Our id for each test of another history. The later history knows where a test lies now.
    pub(super) fn ids_of(
        &mut self,
        History { tests, builds }: &History,
    ) -> Result<Vec<u32>, StoreProblem> {
        let last = self.last_time()?;
        let is_later = builds.last().is_some_and(|build| build.time == 0 || build.time >= last);
        let id = |test| match self.tests.find(tests.name(test)) {
            Some(id) if !is_later && !self.tests.file(id).is_empty() => Ok(id),
            _ => self.test(tests.name(test), tests.file(test)),
        };
        (0..tests.len() as u32).map(id).collect()
    }

    /// Whether no report with this stamp was recorded before.
    pub(super) fn claim(&self, stamp: u64) -> Result<bool, StoreProblem> {
        Ok(self.database.execute("INSERT OR IGNORE INTO stamps VALUES (?1)", [stamp as i64])? == 1)
    }

    fn stored(&self, id: &str) -> Result<Option<Build>, StoreProblem> {
        let mut select = self.database.prepare_cached(&format!("{COLUMNS} WHERE name = ?1"))?;
        select.query_row([id], |row| Ok(build(row, self.tests.len()))).optional()?.transpose()
    }

    /// Like [`join`](Self::join), but a commit that is tested again on another branch, as after a
    /// fast-forward, is a new build. Joined, its failures would pass for old flakes of the first.
    pub(super) fn record(&mut self, mut new: Build) -> Result<bool, StoreProblem> {
        let branch = &new.change.branch;
        if !branch.is_empty()
            && let Some(old) = self.stored(&new.id)?
            && !["", branch].contains(&&*old.change.branch)
        {
            let mut both = [&old.runs[..], &new.runs].concat();
            settle(&mut both);
            if both == old.runs {
                return Ok(false);
            }
            new.id = format!("{}@{branch}", new.id);
        }
        self.join(new)
    }

    /// Joins `new` with the stored build of its id, and tells whether that changed anything. Neither
    /// the order of such joins nor their repetition matters.
    pub(super) fn join(&mut self, mut new: Build) -> Result<bool, StoreProblem> {
        let old = self.stored(&new.id)?;
        if let Some(old) = &old {
            new.runs.extend(&old.runs);
            let branches = [&old.change.branch, &new.change.branch];
            let branch = branches.into_iter().filter(|it| !it.is_empty()).min().cloned();
            let paths = old.change.paths.iter().chain(&new.change.paths);
            new.change = Change::new(paths).on_branch(branch.unwrap_or_default());
            new.time = if new.time == 0 { old.time } else { new.time.min(old.time) };
        } else if new.time == 0 {
            new.time = self.next_time()?;
        }
        settle(&mut new.runs);
        if old.as_ref() == Some(&new) {
            return Ok(false);
        }
        let (paths, runs) = (schema::to_bytes(&new.change.paths)?, schema::pack(&new.runs)?);
        let mut replace =
            self.database.prepare_cached("REPLACE INTO builds VALUES (?1, ?2, ?3, ?4, ?5)")?;
        replace.execute(params![new.id, new.time, new.change.branch, paths, runs])?;
        checkpoints::forget_from(self.database, new.time, &new.id)?;
        self.changed = true;
        Ok(true)
    }

    fn last_time(&self) -> rusqlite::Result<i64> {
        self.database.query_row("SELECT coalesce(max(time), 0) FROM builds", [], |row| row.get(0))
    }

    /// Now, unless some other machine's clock has been ahead.
    fn next_time(&self) -> Result<i64, StoreProblem> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64;
        Ok(now.max(self.last_time()?.saturating_add(1)))
    }

    pub(super) fn finish(self, monitor: &dyn Monitor) -> Result<(), StoreProblem> {
        if self.changed { checkpoints::refresh(self.database, self.tests, monitor) } else { Ok(()) }
    }
}
