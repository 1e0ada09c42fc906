//! Keeps a history in a SQLite file.
//!
//! [`schema`] defines the file's format, and [`rows`] reads it. All changes go through a
//! [`Writer`] inside one transaction. [`checkpoints`] caches the ranker's state, so that a command
//! need not learn the whole history again.

mod build_check;
mod checkpoints;
mod error;
mod rows;
mod schema;
mod writer;

use std::path::{Path, PathBuf};
use std::time::Duration;

use faultwise_core::{Monitor, Progress, Silent};
use foldhash::HashSet;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use xxhash_rust::xxh3::Xxh3Default;

pub use self::build_check::BuildCheck;
pub use self::error::{StoreError, StoreProblem};
use self::rows::BuildPosition;
use self::writer::Writer;
use crate::history::Build;
use crate::{Change, History, Ranker, TestResult};

/// How long to wait for other processes that are writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(600);

/// The results of one report, ready to be recorded.
#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    results: Vec<TestResult>,
    /// A hash of the results and of the time when they ran, if that is known.
    fingerprint: Option<u64>,
}

impl Submission {
    /// Creates a submission that counts for every build in which it is recorded.
    pub fn new(results: Vec<TestResult>) -> Self {
        Self { results, fingerprint: None }
    }

    /// Sets when the tests ran, in any format. The same results with the same `time` then count only
    /// once, so a report that is left over from an earlier build is not mistaken for a new run.
    #[must_use]
    pub fn ran_at(self, time: &str) -> Self {
        Self { fingerprint: (!time.is_empty()).then(|| self.digest(time)), ..self }
    }

    /// Returns a hash of the results and of `salt`, which is the same in every release.
    pub fn digest(&self, salt: &str) -> u64 {
        let mut hasher = Xxh3Default::new();
        hasher.update(salt.as_bytes());
        for result in &self.results {
            hasher.update(result.name.as_bytes());
            hasher.update(&[0xFF, result.outcome as u8]);
            hasher.update(&result.seconds.to_le_bytes());
        }
        hasher.digest()
    }
}

/// What a call to [`Store::record`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorded {
    /// It added the build, or added results to it.
    Added,
    /// The history already had all the results, or there were none.
    NothingNew,
}

/// A history in one file, which several processes may use at the same time.
///
/// Each call is one transaction: it happens completely or not at all, even if the process is killed.
///
/// ```
/// use faultwise_testselect::{Change, Outcome, Recorded, Store, Submission, TestResult};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("tests.db");
/// let mut store = Store::create(&path)?;
/// let shard = [Submission::new(vec![TestResult::new("Cart#adds", Outcome::Passed, 0.2)])];
/// let change = Change::new(["src/cart.rs"]);
/// assert_eq!(store.record("4f2a", &change, &shard)?, Recorded::Added);
/// assert_eq!(store.record("4f2a", &change, &shard)?, Recorded::NothingNew);
/// assert_eq!(store.ranker()?.build_count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Store {
    path: PathBuf,
    database: Connection,
}

impl Store {
    /// Opens the history at `path`, and creates the file and its folder if they are missing.
    ///
    /// # Errors
    /// The file cannot be opened or created, is not a history, or comes from a newer release.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::new(path.as_ref(), true)
    }

    /// Opens the history at `path`, which may be read-only.
    ///
    /// # Errors
    /// As for [`create`](Self::create), or the file is [`Missing`](StoreProblem::Missing).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::new(path.as_ref(), false)
    }

    fn new(path: &Path, create: bool) -> Result<Self, StoreError> {
        let database =
            connect(path, create).map_err(|problem| StoreError { path: path.into(), problem })?;
        let store = Self { path: path.into(), database };
        // An empty read checks the kind and the version of the file.
        store.read(|_| Ok(()))?;
        Ok(store)
    }

    /// Adds reports to the build called `build`. Shards and retries may come in any order. If that
    /// build ran on another branch, new results form a build of their own, called `BUILD@BRANCH`.
    ///
    /// # Errors
    /// The file cannot be written, or is damaged.
    pub fn record(
        &mut self,
        build: &str,
        change: &Change,
        reports: &[Submission],
    ) -> Result<Recorded, StoreError> {
        // Syncing protects only against a power cut, and an empty file has nothing to lose in one.
        let is_empty = self.path.metadata().is_ok_and(|file| file.len() == 0);
        let synchronous = if is_empty { "OFF" } else { "NORMAL" };
        self.write(synchronous, &Silent, |writer| {
            let mut runs = Vec::new();
            for report in reports {
                if let Some(fingerprint) = report.fingerprint
                    && !writer.add_fingerprint(fingerprint)?
                {
                    continue;
                }
                runs.extend(writer.add_results(&report.results)?);
            }
            let build = Build { id: build.into(), time: 0, change: change.clone(), runs };
            if !build.runs.is_empty() && writer.record_build(build)? {
                Ok(Recorded::Added)
            } else {
                Ok(Recorded::NothingNew)
            }
        })
    }

    /// Adds the builds of other histories, and returns the number that were new or gained results.
    /// Builds with the same id are merged, and all are ordered by when they were first recorded.
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub fn import(&mut self, histories: &[History]) -> Result<usize, StoreError> {
        self.import_with(histories, BuildCheck::None, &Silent)
    }

    /// Imports as [`import`](Self::import) does, but applies `check` to builds with the same id, and
    /// reports the progress to `monitor`.
    ///
    /// # Errors
    /// As for [`record`](Self::record), the check found a
    /// [`DifferentBuild`](StoreProblem::DifferentBuild), or the monitor cancelled the work.
    pub fn import_with(
        &mut self,
        histories: &[History],
        check: BuildCheck,
        monitor: &dyn Monitor,
    ) -> Result<usize, StoreError> {
        let total = histories.iter().map(|history| history.builds.len() as u64).sum();
        self.write("FULL", monitor, |writer| {
            let mut done = 0;
            let mut changed_ids = HashSet::default();
            for history in histories {
                let test_ids = writer.add_tests_of(history)?;
                for build in &history.builds {
                    done += 1;
                    Progress::new("builds stored", done, Some(total))
                        .report_or(monitor, StoreProblem::Cancelled)?;
                    let mut copy = build.clone();
                    for run in &mut copy.runs {
                        run.test = test_ids[run.test as usize];
                    }
                    if writer.merge_build(copy, check)? {
                        changed_ids.insert(&build.id);
                    }
                }
            }
            Ok(changed_ids.len())
        })
    }

    /// Returns the default ranker, trained on every build. The cost does not grow with their number.
    ///
    /// # Errors
    /// The file cannot be read, or is damaged.
    pub fn ranker(&self) -> Result<Ranker, StoreError> {
        self.read(|database| checkpoints::load_ranker(database, rows::read_tests(database)?))
    }

    /// Returns every build.
    ///
    /// # Errors
    /// As for [`ranker`](Self::ranker).
    pub fn history(&self) -> Result<History, StoreError> {
        self.read(|database| {
            let tests = rows::read_tests(database)?;
            let mut builds = Vec::new();
            rows::visit_builds_after(database, &BuildPosition::START, tests.len(), |build| {
                builds.push(build);
                Ok(())
            })?;
            Ok(History { tests, builds })
        })
    }

    /// Calls `work` in a read transaction. A file without tables gives the default value.
    fn read<T: Default>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, StoreProblem>,
    ) -> Result<T, StoreError> {
        let read = || {
            let transaction = self.database.unchecked_transaction()?;
            if schema::has_tables(&transaction)? { work(&transaction) } else { Ok(T::default()) }
        };
        read().map_err(|problem| StoreError { path: self.path.clone(), problem })
    }

    /// Calls `work` in a write transaction, with this value of SQLite's `synchronous` pragma.
    fn write<T>(
        &mut self,
        synchronous: &str,
        monitor: &dyn Monitor,
        work: impl FnOnce(&mut Writer<'_>) -> Result<T, StoreProblem>,
    ) -> Result<T, StoreError> {
        let write = || {
            self.database.pragma_update(None, "synchronous", synchronous)?;
            // Taking the write lock at the start makes concurrent writers wait their turn.
            // Upgrading from a read lock later would fail at once if another process were writing.
            let transaction =
                self.database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if !schema::has_tables(&transaction)? {
                schema::create_tables(&transaction)?;
            }
            let mut writer = Writer::new(&transaction)?;
            let result = work(&mut writer)?;
            writer.finish(monitor)?;
            transaction.commit()?;
            Ok(result)
        };
        write().map_err(|problem| StoreError { path: self.path.clone(), problem })
    }
}

/// Opens the database, and first creates it and its folder if `create` is true.
fn connect(path: &Path, create: bool) -> Result<Connection, StoreProblem> {
    // SQLite gives a special meaning to relative names such as `:memory:`.
    let path = std::path::absolute(path)?;
    if path.is_dir() {
        return Err(StoreProblem::NotAHistory);
    }
    // Even a reader may have to write, to roll back the transaction of a writer that was killed.
    let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    if create {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        flags |= OpenFlags::SQLITE_OPEN_CREATE;
    } else if !path.try_exists()? {
        return Err(StoreProblem::Missing);
    }
    let database = Connection::open_with_flags(path, flags)?;
    database.busy_timeout(BUSY_TIMEOUT)?;
    // A history has no views or triggers, and those in a crafted file could run forever.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    Ok(database)
}
