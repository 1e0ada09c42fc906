//! Saved states of the ranker, so that the cost of a command does not grow with the history.
//!
//! One follows the last build. Two older ones serve when a late shard amends an earlier build.

use faultwise_core::Monitor;
use rusqlite::{Connection, params};
use xxhash_rust::xxh3::xxh3_64;

use super::{StoreProblem, report, rows, schema};
use crate::Ranker;
use crate::history::Tests;
use crate::ranker::Memory;

/// Change the suffix whenever the ranker changes between releases.
const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), "/2");
/// The number of builds between the older checkpoints.
const SPACING: i64 = 32;

/// A memory and its checksum, since a damaged number would rank wrongly without a sign.
fn sealed(memory: &Memory) -> Result<Vec<u8>, StoreProblem> {
    let mut bytes = schema::to_bytes(memory)?;
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

fn unsealed(bytes: &[u8]) -> Option<Memory> {
    let (bytes, sum) = bytes.split_last_chunk()?;
    (xxh3_64(bytes).to_le_bytes() == *sum).then(|| postcard::from_bytes(bytes).ok())?
}

/// A ranker, and the builds that it has read.
struct Reader {
    ranker: Ranker,
    builds: i64,
    time: i64,
    name: String,
}

impl Reader {
    /// Starts from the latest checkpoint that can be used, or else from nothing.
    fn resume(database: &Connection, tests: Tests) -> Result<Self, StoreProblem> {
        let query = "SELECT builds, time, name, memory FROM checkpoints WHERE release = ?1 ORDER BY builds DESC";
        let mut statement = database.prepare(query)?;
        let mut rows = statement.query([RELEASE])?;
        while let Some(row) = rows.next()? {
            let bytes = row.get_ref(3)?.as_blob().unwrap_or_default();
            if let Some(memory) = unsealed(bytes).filter(|it| it.is_sound(tests.len())) {
                let ranker = Ranker::from_parts(tests, memory);
                return Ok(Self {
                    ranker,
                    builds: row.get(0)?,
                    time: row.get(1)?,
                    name: row.get(2)?,
                });
            }
        }
        let ranker = Ranker::from_parts(tests, Memory::default());
        Ok(Self { ranker, builds: 0, time: i64::MIN, name: String::new() })
    }

    fn read_on(
        &mut self,
        database: &Connection,
        mut after_each: impl FnMut(&Self) -> Result<(), StoreProblem>,
    ) -> Result<(), StoreProblem> {
        rows::each_build(
            database,
            (self.time, &self.name.clone()),
            self.ranker.tests.len(),
            |build| {
                self.ranker.absorb(&build.change, &build.runs, None);
                (self.builds, self.time, self.name) =
                    (self.builds.saturating_add(1), build.time, build.id);
                after_each(self)
            },
        )
    }
}

/// The ranker that has learned from all builds.
pub(super) fn ranker(database: &Connection, tests: Tests) -> Result<Ranker, StoreProblem> {
    let mut reader = Reader::resume(database, tests)?;
    reader.read_on(database, |_| Ok(()))?;
    Ok(reader.ranker)
}

/// Drops the checkpoints that a change to this build outdates.
pub(super) fn forget_from(database: &Connection, time: i64, name: &str) -> rusqlite::Result<()> {
    let mut delete =
        database.prepare_cached("DELETE FROM checkpoints WHERE (time, name) >= (?1, ?2)")?;
    delete.execute(params![time, name]).map(drop)
}

pub(super) fn refresh(
    database: &Connection,
    tests: Tests,
    monitor: &dyn Monitor,
) -> Result<(), StoreProblem> {
    let all: i64 = database.query_row("SELECT count(*) FROM builds", [], |row| row.get(0))?;
    let older = all / SPACING * SPACING;
    let kept = [older - SPACING, older, all];
    let mut reader = Reader::resume(database, tests)?;
    let delete = "DELETE FROM checkpoints WHERE builds NOT IN (?1, ?2, ?3) OR release != ?4";
    database.execute(delete, params![kept[0], kept[1], kept[2], RELEASE])?;
    reader.read_on(database, |Reader { ranker, builds, time, name }| {
        if kept.contains(builds) {
            let values = params![builds, time, name, RELEASE, sealed(&ranker.memory)?];
            database.execute("REPLACE INTO checkpoints VALUES (?1, ?2, ?3, ?4, ?5)", values)?;
        }
        report(monitor, "builds learned", *builds as u64, all as u64)
    })
}
