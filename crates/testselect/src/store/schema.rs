//! Version 1 of the file: its tables, and the bytes of its blobs.

use rusqlite::Connection;

use super::StoreProblem;
use crate::Outcome;
use crate::history::Run;

/// "FWts"
const APPLICATION_ID: i32 = 0x4657_7473;
pub(super) const VERSION: i32 = 1;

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

/// Whether the database has our tables, and not none at all.
pub(super) fn is_laid_out(database: &Connection) -> Result<bool, StoreProblem> {
    let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    let objects: i64 =
        database.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, VERSION) => Ok(true),
        (APPLICATION_ID, found) if found > VERSION => Err(StoreProblem::Newer { found }),
        (0, 0) if objects == 0 => Ok(false),
        _ => Err(StoreProblem::Foreign),
    }
}

pub(super) fn lay_out(database: &Connection) -> rusqlite::Result<()> {
    database.execute_batch(TABLES)?;
    database.pragma_update(None, "application_id", APPLICATION_ID)?;
    database.pragma_update(None, "user_version", VERSION)
}

/// An outcome is stored as its position here.
const OUTCOMES: [Outcome; 5] =
    [Outcome::Skipped, Outcome::Passed, Outcome::Flaky, Outcome::Failed, Outcome::Mixed];

/// Postcard's encoding of a list of (ids skipped since the last test, outcome, seconds).
pub(super) fn pack(runs: &[Run]) -> Result<Vec<u8>, StoreProblem> {
    let mut next = 0;
    let packed = runs.iter().map(|run| {
        let outcome = OUTCOMES.iter().position(|&it| it == run.outcome).unwrap_or(0);
        (run.test - std::mem::replace(&mut next, run.test + 1), outcome as u8, run.seconds)
    });
    to_bytes(&packed.collect::<Vec<_>>())
}

pub(super) fn unpack(bytes: &[u8], tests: usize) -> Option<Vec<Run>> {
    let mut next = 0_u32;
    let run = |(gap, outcome, seconds): (u32, u8, f32)| {
        let test = next.checked_add(gap).filter(|&test| (test as usize) < tests)?;
        next = test + 1;
        Some(Run::new(test, *OUTCOMES.get(usize::from(outcome))?, seconds.into()))
    };
    postcard::from_bytes::<Vec<_>>(bytes).ok()?.into_iter().map(run).collect()
}

pub(super) fn to_bytes(value: &impl serde::Serialize) -> Result<Vec<u8>, StoreProblem> {
    postcard::to_stdvec(value).map_err(|cause| StoreProblem::Database(cause.into()))
}
