//! Reads tests and builds from the database.

use rusqlite::{Connection, Row, params};

use super::error::StoreProblem;
use super::schema;
use crate::Change;
use crate::catalog::Catalog;
use crate::history::Build;

const SELECT_BUILDS: &str = "SELECT name, time, branch, paths, runs FROM builds";

/// The place of a build in the history, which is ordered by time and then by id.
#[derive(Clone)]
pub(super) struct BuildPosition {
    pub time: i64,
    pub id: String,
}

impl BuildPosition {
    /// The position before all builds.
    pub(super) const START: Self = Self { time: i64::MIN, id: String::new() };
}

pub(super) fn read_tests(database: &Connection) -> Result<Catalog, StoreProblem> {
    let mut tests = Catalog::default();
    let mut statement = database.prepare("SELECT id, name, file FROM tests ORDER BY id")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let text = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str()?);
        let stored_id: u32 = row.get(0)?;
        if tests.add(text(1)?, text(2)?) != stored_id {
            return Err(StoreProblem::Damaged { what: "the list of tests".into() });
        }
    }
    Ok(tests)
}

pub(super) fn read_build(
    database: &Connection,
    id: &str,
    test_count: usize,
) -> Result<Option<Build>, StoreProblem> {
    let mut statement = database.prepare_cached(&format!("{SELECT_BUILDS} WHERE name = ?1"))?;
    let mut rows = statement.query([id])?;
    match rows.next()? {
        Some(row) => Ok(Some(decode_build(row, test_count)?)),
        None => Ok(None),
    }
}

/// Visits the builds that come after `position`, in order.
pub(super) fn visit_builds_after(
    database: &Connection,
    position: &BuildPosition,
    test_count: usize,
    mut visit: impl FnMut(Build) -> Result<(), StoreProblem>,
) -> Result<(), StoreProblem> {
    let query = format!("{SELECT_BUILDS} WHERE (time, name) > (?1, ?2) ORDER BY time, name");
    let mut statement = database.prepare(&query)?;
    let mut rows = statement.query(params![position.time, position.id])?;
    while let Some(row) = rows.next()? {
        visit(decode_build(row, test_count)?)?;
    }
    Ok(())
}

/// Converts a row of [`SELECT_BUILDS`] to a build. All its test ids must be below `test_count`.
fn decode_build(row: &Row<'_>, test_count: usize) -> Result<Build, StoreProblem> {
    let id: String = row.get(0)?;
    let paths = postcard::from_bytes(&row.get::<_, Vec<u8>>(3)?);
    let runs = schema::decode_runs(&row.get::<_, Vec<u8>>(4)?, test_count);
    let (Ok(paths), Some(runs)) = (paths, runs) else {
        return Err(StoreProblem::Damaged { what: format!("the build {id:?}") });
    };
    let change = Change { paths, branch: row.get(2)?, ambiguous_line: None };
    Ok(Build { id, time: row.get(1)?, change, runs })
}
