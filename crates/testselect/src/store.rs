//! A history in a SQLite file.

mod checkpoints;
mod rows;
mod schema;

use std::path::{Path, PathBuf};
use std::time::Duration;

use faultwise_core::{BoxError, Monitor, Progress, Silent};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
use xxhash_rust::xxh3::Xxh3Default;

use self::rows::Writer;
use crate::history::{Build, Tests};
use crate::{Change, History, Ranker, TestResult};

/// How long to wait for other jobs that are writing.
const PATIENCE: Duration = Duration::from_secs(600);

/// A history could not be read or written. The file is as it was.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
#[non_exhaustive]
pub struct StoreError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    pub problem: StoreProblem,
}

/// The cause of a [`StoreError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum StoreProblem {
    #[error("there is no such file")]
    Missing,
    #[error("it is not a history of tests")]
    Foreign,
    #[error(
        "it is version {found} of a history, and this release knows only up to version {}",
        schema::VERSION
    )]
    Newer { found: i32 },
    #[error("{what} is damaged")]
    Damaged { what: String },
    #[error("the work was cancelled")]
    Cancelled,
    #[error("{0}")]
    Database(BoxError),
}

impl From<rusqlite::Error> for StoreProblem {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            _ => Self::Database(error.into()),
        }
    }
}

/// The results of one report.
#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    results: Vec<TestResult>,
    stamp: Option<u64>,
}

impl Submission {
    /// Results that count for whichever build they are recorded in.
    pub fn new(results: Vec<TestResult>) -> Self {
        Self { results, stamp: None }
    }

    /// Says when the tests ran, in any spelling. The same results with the same `time` then count
    /// only once, so a report left over from an earlier build is not taken for a new run.
    #[must_use]
    pub fn ran_at(self, time: &str) -> Self {
        Self { stamp: (!time.is_empty()).then(|| self.digest(time)), ..self }
    }

    /// A hash of the results and of `salt`, which is the same in every release.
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
    /// It added or amended the build.
    Added,
    /// The history knew it all, or there were no results.
    NothingNew,
}

/// A history in one file, which several processes may use at once.
///
/// Each call is one transaction: it happens whole or not at all, even if the process is killed.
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
    /// Opens the history at `path`, and makes the file and its folder if they are missing.
    ///
    /// # Errors
    /// That cannot be done, or the file is no history or comes from a newer release.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::connect(path.as_ref(), true)
    }

    /// Opens the history at `path`, which may be read-only.
    ///
    /// # Errors
    /// As for [`create`](Self::create), or the file is [`Missing`](StoreProblem::Missing).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        Self::connect(path.as_ref(), false)
    }

    fn connect(path: &Path, create: bool) -> Result<Self, StoreError> {
        let connect = || {
            let io = |error: std::io::Error| StoreProblem::Database(error.into());
            // SQLite gives meanings of its own to names such as `:memory:`.
            let file = std::path::absolute(path).map_err(io)?;
            // Even a reader has to write, to undo what a killed writer left.
            let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            if file.is_dir() {
                return Err(StoreProblem::Foreign);
            } else if create {
                file.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(io)?;
                flags |= OpenFlags::SQLITE_OPEN_CREATE;
            } else if !file.try_exists().map_err(io)? {
                return Err(StoreProblem::Missing);
            }
            let database = Connection::open_with_flags(file, flags)?;
            database.busy_timeout(PATIENCE)?;
            // A history has neither, and in a file from elsewhere they could run without end.
            database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
            database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
            Ok(Self { path: path.into(), database })
        };
        let store = connect().map_err(|problem| StoreError { path: path.into(), problem })?;
        store.read(|_| Ok(())).map(|()| store)
    }

    /// Adds reports to the build called `build`. Shards and retries may come in any order. If that
    /// build ran on another branch, new results make a build of their own, called `BUILD@BRANCH`.
    ///
    /// # Errors
    /// The file cannot be written, or is damaged.
    pub fn record(
        &mut self,
        build: &str,
        change: &Change,
        reports: &[Submission],
    ) -> Result<Recorded, StoreError> {
        // A kill needs no sync to be undone. A power cut does, but an empty file has nothing to lose.
        let is_empty = self.path.metadata().is_ok_and(|file| file.len() == 0);
        self.write(if is_empty { "OFF" } else { "NORMAL" }, &Silent, |writer| {
            let mut runs = Vec::new();
            for report in reports {
                if report.stamp.map_or(Ok(true), |stamp| writer.claim(stamp))? {
                    runs.extend(writer.runs_of(&report.results)?);
                }
            }
            let added = !runs.is_empty()
                && writer.record(Build {
                    id: build.into(),
                    time: 0,
                    change: change.clone(),
                    runs,
                })?;
            Ok(if added { Recorded::Added } else { Recorded::NothingNew })
        })
    }

    /// Adds the builds of other histories, and counts those that brought something new. Builds of
    /// one id are joined, and all are ordered by when they were first recorded.
    ///
    /// # Errors
    /// As for [`record`](Self::record).
    pub fn import(&mut self, histories: &[History]) -> Result<usize, StoreError> {
        self.import_with(histories, &Silent)
    }

    /// [`import`](Self::import), reporting the builds to `monitor`.
    ///
    /// # Errors
    /// As for [`record`](Self::record), or the monitor cancelled.
    pub fn import_with(
        &mut self,
        histories: &[History],
        monitor: &dyn Monitor,
    ) -> Result<usize, StoreError> {
        let (mut done, all) = (0, histories.iter().map(|it| it.builds.len() as u64).sum());
        self.write("FULL", monitor, |writer| {
            let mut added = foldhash::HashSet::default();
            for history in histories {
                let ids = writer.ids_of(history)?;
                for build in &history.builds {
                    done += 1;
                    report(monitor, "builds stored", done, all)?;
                    let mut copy = build.clone();
                    copy.runs.iter_mut().for_each(|run| run.test = ids[run.test as usize]);
                    added.extend(writer.join(copy)?.then_some(&build.id));
                }
            }
            Ok(added.len())
        })
    }

    /// The default ranker, having learned from every build. The cost does not grow with their number.
    ///
    /// # Errors
    /// The file cannot be read, or is damaged.
    pub fn ranker(&self) -> Result<Ranker, StoreError> {
        self.read(|database| checkpoints::ranker(database, rows::tests(database)?))
    }

    /// Every build.
    ///
    /// # Errors
    /// As for [`ranker`](Self::ranker).
    pub fn history(&self) -> Result<History, StoreError> {
        self.read(|database| {
            let (tests, mut builds): (Tests, _) = (rows::tests(database)?, Vec::new());
            rows::each_build(database, (i64::MIN, ""), tests.len(), |build| {
                builds.push(build);
                Ok(())
            })?;
            Ok(History { tests, builds })
        })
    }

    fn read<T: Default>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, StoreProblem>,
    ) -> Result<T, StoreError> {
        let read = || {
            let transaction = self.database.unchecked_transaction()?;
            if schema::is_laid_out(&transaction)? { work(&transaction) } else { Ok(T::default()) }
        };
        read().map_err(|problem| StoreError { path: self.path.clone(), problem })
    }

    fn write<T>(
        &mut self,
        synchronous: &str,
        monitor: &dyn Monitor,
        work: impl FnOnce(&mut Writer<'_>) -> Result<T, StoreProblem>,
    ) -> Result<T, StoreError> {
        let write = || {
            self.database.pragma_update(None, "synchronous", synchronous)?;
            // Taking the lock first makes writers queue, where upgrading a read would fail at once.
            let transaction =
                self.database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if !schema::is_laid_out(&transaction)? {
                schema::lay_out(&transaction)?;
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

fn report(monitor: &dyn Monitor, unit: &str, done: u64, all: u64) -> Result<(), StoreProblem> {
    Progress::new(unit, done, Some(all)).report_or(monitor, StoreProblem::Cancelled)
}
