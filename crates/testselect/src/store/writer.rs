//! Adds tests and builds to the database, inside a transaction.

use std::time::SystemTime;

use faultwise_core::Monitor;
use rusqlite::{Connection, params};

use super::build_check::BuildCheck;
use super::error::StoreProblem;
use super::{checkpoints, rows, schema};
use crate::catalog::Catalog;
use crate::history::Build;
use crate::result::{Run, sort_and_merge};
use crate::{Change, History, TestResult};

/// Adds tests and builds. [`finish`](Self::finish) must follow, to bring the checkpoints up to date.
pub(super) struct Writer<'a> {
    database: &'a Connection,
    tests: Catalog,
    has_changed_builds: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn new(database: &'a Connection) -> Result<Self, StoreProblem> {
        Ok(Self { database, tests: rows::read_tests(database)?, has_changed_builds: false })
    }

    /// Adds a test or updates its file, and returns its id.
    fn add_test(&mut self, name: &str, file: &str) -> Result<u32, StoreProblem> {
        if let Some(test) = self.tests.find(name)
            && !self.tests.has_moved(test, file)
        {
            return Ok(test);
        }
        let test = self.tests.add(name, file);
        let mut insert = self.database.prepare_cached("REPLACE INTO tests VALUES (?1, ?2, ?3)")?;
        insert.execute(params![test, name, file])?;
        Ok(test)
    }

    /// Adds the tests of `results`, and returns their runs.
    pub(super) fn add_results(&mut self, results: &[TestResult]) -> Result<Vec<Run>, StoreProblem> {
        let mut runs = Vec::with_capacity(results.len());
        for result in self.tests.expand_group_failures(&self.tests.respell(results)).iter() {
            let test = self.add_test(&result.name, &result.file)?;
            runs.push(Run::new(test, result.outcome, result.seconds));
        }
        Ok(runs)
    }

    /// Adds the tests of another history, and returns their ids in this one. If the two histories
    /// give a test different files, the history with the more recent last build wins.
    pub(super) fn add_tests_of(&mut self, other: &History) -> Result<Vec<u32>, StoreProblem> {
        let last_time = self.last_time()?;
        let other_is_later =
            other.builds.last().is_some_and(|build| build.time == 0 || build.time >= last_time);
        let mut ids = Vec::with_capacity(other.tests.len());
        let tests = 0..other.tests.len() as u32;
        let spellings =
            self.tests.known_spellings(tests.clone().map(|test| other.tests.name(test)));
        for test in tests {
            let name = other.tests.name(test);
            let name = spellings.get(name).map_or(name, String::as_str);
            ids.push(match self.tests.find(name) {
                Some(id) if !other_is_later && !self.tests.file(id).is_empty() => id,
                _ => self.add_test(name, other.tests.file(test))?,
            });
        }
        Ok(ids)
    }

    /// Stores the fingerprint of a report. Returns false if that report was recorded before.
    pub(super) fn add_fingerprint(&self, fingerprint: u64) -> Result<bool, StoreProblem> {
        let insert = "INSERT OR IGNORE INTO stamps VALUES (?1)";
        Ok(self.database.execute(insert, [fingerprint as i64])? == 1)
    }

    /// Works like [`merge_build`](Self::merge_build), except that a commit that is tested again on
    /// another branch, as after a fast-forward, becomes a new build. If the two were merged, its
    /// failures would look like old flakes.
    pub(super) fn record_build(&mut self, mut new: Build) -> Result<bool, StoreProblem> {
        let branch = &new.change.branch;
        if !branch.is_empty()
            && let Some(stored) = rows::read_build(self.database, &new.id, self.tests.len())?
            && !stored.change.branch.is_empty()
            && stored.change.branch != *branch
        {
            let mut merged_runs = [stored.runs.as_slice(), &new.runs].concat();
            sort_and_merge(&mut merged_runs);
            if merged_runs == stored.runs {
                return Ok(false);
            }
            new.id = format!("{}@{branch}", new.id);
        }
        self.merge_build(new, BuildCheck::None)
    }

    /// Merges `new` into the stored build with the same id, and returns whether anything changed.
    /// Merging is commutative and idempotent, so shards may come in any order, or twice.
    pub(super) fn merge_build(
        &mut self,
        mut new: Build,
        check: BuildCheck,
    ) -> Result<bool, StoreProblem> {
        let stored = rows::read_build(self.database, &new.id, self.tests.len())?;
        if let Some(stored) = &stored {
            if let Some(difference) = check.difference(stored, &new) {
                return Err(StoreProblem::DifferentBuild { build: new.id, difference });
            }
            new.runs.extend(&stored.runs);
            let branches = [&stored.change.branch, &new.change.branch];
            let branch = branches.into_iter().filter(|branch| !branch.is_empty()).min().cloned();
            let paths = stored.change.paths.iter().chain(&new.change.paths);
            new.change = Change::new(paths).on_branch(branch.unwrap_or_default());
            new.time = if new.time == 0 { stored.time } else { new.time.min(stored.time) };
        } else if new.time == 0 {
            new.time = self.next_time()?;
        }
        sort_and_merge(&mut new.runs);
        if stored.as_ref() == Some(&new) {
            return Ok(false);
        }
        let paths = schema::encode(&new.change.paths)?;
        let runs = schema::encode_runs(&new.runs)?;
        let mut replace =
            self.database.prepare_cached("REPLACE INTO builds VALUES (?1, ?2, ?3, ?4, ?5)")?;
        replace.execute(params![new.id, new.time, new.change.branch, paths, runs])?;
        checkpoints::invalidate_from(self.database, &new)?;
        self.has_changed_builds = true;
        Ok(true)
    }

    fn last_time(&self) -> rusqlite::Result<i64> {
        self.database.query_row("SELECT coalesce(max(time), 0) FROM builds", [], |row| row.get(0))
    }

    /// Returns the current time, or a later one if another machine's clock was ahead of ours.
    fn next_time(&self) -> Result<i64, StoreProblem> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64;
        Ok(now.max(self.last_time()?.saturating_add(1)))
    }

    pub(super) fn finish(self, monitor: &dyn Monitor) -> Result<(), StoreProblem> {
        if self.has_changed_builds {
            checkpoints::refresh(self.database, self.tests, monitor)?;
        }
        Ok(())
    }
}
