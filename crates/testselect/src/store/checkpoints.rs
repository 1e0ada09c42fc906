//! Saves states of the ranker, so that the cost of a command does not grow with the history.
//!
//! A *checkpoint* is the ranker's state after some build. One is saved after the last build. Two
//! older ones are kept for when a late shard changes an earlier build, which invalidates all later
//! checkpoints. Checkpoints are only a cache: one that is damaged or comes from another release is
//! ignored.

use faultwise_core::{Monitor, Progress};
use rusqlite::{Connection, params};
use xxhash_rust::xxh3::xxh3_64;

use super::error::StoreProblem;
use super::rows::{self, BuildPosition};
use super::schema;
use crate::Ranker;
use crate::catalog::Catalog;
use crate::history::Build;
use crate::ranker::state::State;

/// Increase the number whenever the ranker's state or training changes between releases.
const CACHE_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/4");
/// The number of builds between the older checkpoints.
const SPACING: i64 = 32;

/// Serializes the state with a checksum, because a damaged number would silently give a wrong
/// order.
fn encode_state(state: &State) -> Result<Vec<u8>, StoreProblem> {
    let mut bytes = schema::encode(state)?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

/// Returns `None` if the checksum is wrong or the state cannot be decoded.
fn decode_state(bytes: &[u8]) -> Option<State> {
    let (bytes, checksum) = bytes.split_last_chunk()?;
    if xxh3_64(bytes).to_le_bytes() != *checksum {
        return None;
    }
    postcard::from_bytes(bytes).ok()
}

/// A ranker that has learned from the builds up to some position.
struct Checkpoint {
    ranker: Ranker,
    build_count: i64,
    position: BuildPosition,
}

impl Checkpoint {
    /// Loads the latest usable checkpoint, or else starts before the first build.
    fn load(database: &Connection, tests: Catalog) -> Result<Self, StoreProblem> {
        let mut statement = database.prepare(
            "SELECT builds, time, name, memory FROM checkpoints WHERE release = ?1 ORDER BY builds DESC",
        )?;
        let mut rows = statement.query([CACHE_VERSION])?;
        while let Some(row) = rows.next()? {
            if let Some(state) = decode_state(row.get_ref(3)?.as_blob().unwrap_or_default())
                && state.is_valid(tests.len())
            {
                return Ok(Self {
                    ranker: Ranker::from_parts(tests, state),
                    build_count: row.get(0)?,
                    position: BuildPosition { time: row.get(1)?, id: row.get(2)? },
                });
            }
        }
        let ranker = Ranker::from_parts(tests, State::default());
        Ok(Self { ranker, build_count: 0, position: BuildPosition::START })
    }

    /// Learns from all later builds.
    fn catch_up(
        &mut self,
        database: &Connection,
        mut after_each_build: impl FnMut(&Self) -> Result<(), StoreProblem>,
    ) -> Result<(), StoreProblem> {
        let start = self.position.clone();
        rows::visit_builds_after(database, &start, self.ranker.tests.len(), |build| {
            self.ranker.learn_runs(&build.change, &build.runs, None);
            self.build_count = self.build_count.saturating_add(1);
            self.position = BuildPosition { time: build.time, id: build.id };
            after_each_build(self)
        })
    }

    fn save(&self, database: &Connection) -> Result<(), StoreProblem> {
        let state = encode_state(&self.ranker.state)?;
        let values =
            params![self.build_count, self.position.time, self.position.id, CACHE_VERSION, state];
        database.execute("REPLACE INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5)", values)?;
        Ok(())
    }
}

/// Returns a ranker that has learned from all builds.
pub(super) fn load_ranker(database: &Connection, tests: Catalog) -> Result<Ranker, StoreProblem> {
    let mut checkpoint = Checkpoint::load(database, tests)?;
    checkpoint.catch_up(database, |_| Ok(()))?;
    Ok(checkpoint.ranker)
}

/// Deletes the checkpoints that a change to `build` makes out of date.
pub(super) fn invalidate_from(database: &Connection, build: &Build) -> rusqlite::Result<()> {
    let mut delete =
        database.prepare_cached("DELETE FROM checkpoints WHERE (time, name) >= (?1, ?2)")?;
    delete.execute(params![build.time, build.id])?;
    Ok(())
}

/// Writes the checkpoints that are missing, and deletes those that are no longer needed.
pub(super) fn refresh(
    database: &Connection,
    tests: Catalog,
    monitor: &dyn Monitor,
) -> Result<(), StoreProblem> {
    let total: i64 = database.query_row("SELECT count(*) FROM builds", [], |row| row.get(0))?;
    let last_multiple = total / SPACING * SPACING;
    let kept = [last_multiple - SPACING, last_multiple, total];
    let mut latest = Checkpoint::load(database, tests)?;
    let delete = "DELETE FROM checkpoints WHERE builds NOT IN (?1, ?2, ?3) OR release != ?4";
    database.execute(delete, params![kept[0], kept[1], kept[2], CACHE_VERSION])?;
    latest.catch_up(database, |checkpoint| {
        if kept.contains(&checkpoint.build_count) {
            checkpoint.save(database)?;
        }
        Progress::new("builds learned", checkpoint.build_count as u64, Some(total as u64))
            .report_or(monitor, StoreProblem::Cancelled)
    })
}
