//! Reading and writing tests and builds, inside a transaction.

use std::time::SystemTime;

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{StoreProblem, checkpoints, schema};
use crate::Change;
use crate::history::{Build, Tests, settle};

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
    pub(super) fn test(&mut self, name: &str, file: &str) -> Result<u32, StoreProblem> {
        let known = self.tests.find(name);
        if let Some(test) =
            known.filter(|&test| file.is_empty() || !self.tests.file(test).is_empty())
        {
            return Ok(test);
        }
        let test = self.tests.add(name, file);
        let mut insert = self.database.prepare_cached("REPLACE INTO tests VALUES (?1, ?2, ?3)")?;
        insert.execute(params![test, name, file])?;
        Ok(test)
    }

    /// Whether no report with this stamp was recorded before.
    pub(super) fn claim(&self, stamp: u64) -> Result<bool, StoreProblem> {
        Ok(self.database.execute("INSERT OR IGNORE INTO stamps VALUES (?1)", [stamp as i64])? == 1)
    }

    /// Joins `new` with the stored build of its id, and tells whether that changed anything. Neither
    /// the order of such joins nor their repetition matters.
    pub(super) fn join(&mut self, mut new: Build) -> Result<bool, StoreProblem> {
        let mut select = self.database.prepare_cached(&format!("{COLUMNS} WHERE name = ?1"))?;
        let old = select.query_row([&new.id], |row| Ok(build(row, self.tests.len())));
        let old = old.optional()?.transpose()?;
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

    /// Now, unless some other machine's clock has been ahead.
    fn next_time(&self) -> Result<i64, StoreProblem> {
        let last = "SELECT coalesce(max(time), 0) FROM builds";
        let last: i64 = self.database.query_row(last, [], |row| row.get(0))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64;
        Ok(now.max(last.saturating_add(1)))
    }

    pub(super) fn finish(self) -> Result<(), StoreProblem> {
        if self.changed { checkpoints::refresh(self.database, self.tests) } else { Ok(()) }
    }
}
