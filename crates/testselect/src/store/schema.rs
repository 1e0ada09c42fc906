//! Version 1 of the file format: its tables, and the encoding of its blobs.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::error::StoreProblem;
use crate::Outcome;
use crate::result::Run;

/// The ASCII codes of "FWts", which mark the file as a history of tests.
const APPLICATION_ID: i32 = 0x4657_7473;
const VERSION: i32 = 1;

const TABLES: &str = "
    -- Ids count from 0, without gaps.
    CREATE TABLE tests (id INTEGER PRIMARY KEY, name TEXT NOT NULL, file TEXT NOT NULL) STRICT;
    -- Builds are ordered by time, in microseconds since 1970, then by name.
    CREATE TABLE builds (
        name TEXT PRIMARY KEY, time INTEGER NOT NULL, branch TEXT NOT NULL,
        paths BLOB NOT NULL, runs BLOB NOT NULL
    ) STRICT;
    CREATE INDEX builds_in_order ON builds (time, name);
    CREATE TABLE stamps (stamp INTEGER PRIMARY KEY) STRICT;
    -- A cache: what the ranker knew after the build with this time and name.
    CREATE TABLE checkpoints (
        builds INTEGER PRIMARY KEY, time INTEGER NOT NULL, name TEXT NOT NULL,
        release TEXT NOT NULL, memory BLOB NOT NULL
    ) STRICT;";

/// Returns true for a history and false for an empty database. Any other database is an error.
pub(super) fn has_tables(database: &Connection) -> Result<bool, StoreProblem> {
    let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let object_count: i64 =
        database.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, VERSION) => Ok(true),
        (APPLICATION_ID, found) if found > VERSION => {
            Err(StoreProblem::Newer { found, supported: VERSION })
        }
        (0, 0) if object_count == 0 => Ok(false),
        _ => Err(StoreProblem::NotAHistory),
    }
}

pub(super) fn create_tables(database: &Connection) -> rusqlite::Result<()> {
    database.execute_batch(TABLES)?;
    database.pragma_update(None, "application_id", APPLICATION_ID)?;
    database.pragma_update(None, "user_version", VERSION)
}

/// An outcome is stored as its index in this list.
const OUTCOMES: [Outcome; 5] =
    [Outcome::Skipped, Outcome::Passed, Outcome::Flaky, Outcome::Failed, Outcome::Mixed];

/// The stored form of a [`Run`]. A build's runs are a list of these, encoded with Postcard.
#[derive(Serialize, Deserialize)]
struct StoredRun {
    /// The number of test ids between the previous run and this one, which is usually 0.
    skipped_ids: u32,
    outcome: u8,
    seconds: f32,
}

/// Encodes runs that are sorted by test.
pub(super) fn encode_runs(runs: &[Run]) -> Result<Vec<u8>, StoreProblem> {
    let mut stored = Vec::with_capacity(runs.len());
    let mut next_id = 0;
    for run in runs {
        let outcome =
            OUTCOMES.iter().position(|&outcome| outcome == run.outcome).unwrap_or(0) as u8;
        stored.push(StoredRun { skipped_ids: run.test - next_id, outcome, seconds: run.seconds });
        next_id = run.test + 1;
    }
    encode(&stored)
}

/// Returns `None` if the bytes are damaged.
pub(super) fn decode_runs(bytes: &[u8], test_count: usize) -> Option<Vec<Run>> {
    let stored: Vec<StoredRun> = postcard::from_bytes(bytes).ok()?;
    let mut runs = Vec::with_capacity(stored.len());
    let mut next_id = 0_u32;
    for run in stored {
        let test = next_id.checked_add(run.skipped_ids).filter(|&id| (id as usize) < test_count)?;
        runs.push(Run::new(test, *OUTCOMES.get(usize::from(run.outcome))?, run.seconds.into()));
        next_id = test + 1;
    }
    Some(runs)
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, StoreProblem> {
    postcard::to_stdvec(value).map_err(|cause| StoreProblem::Database(cause.into()))
}
