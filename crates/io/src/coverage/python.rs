//! Reads coverage.py's SQLite database. It must have been recorded with a *context*, coverage.py's
//! label for a part of a run, for each test.
//!
//! The lines are in the table `line_bits` as bitmaps or, with branch coverage, in the table `arc`
//! as jumps from one line to another.

use std::collections::HashMap;
use std::io;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::{Found, LineNumbers, LineSet};
use crate::error::Cause;
use crate::{Input, ReadError};

/// The only version of coverage.py's database schema that is supported.
const SCHEMA: i64 = 7;

pub(super) fn read(
    mut input: Input<'_>,
    numbers: &mut LineNumbers,
    found: &mut Found<'_>,
) -> Result<(), ReadError> {
    let name = input.name().to_owned();
    let mut read = || -> Result<(), Cause> {
        // SQLite needs a file of its own: the input may be compressed, piped or in use.
        let mut copy = tempfile::NamedTempFile::new()?;
        io::copy(&mut input, &mut copy)?;
        let database = Connection::open_with_flags(copy.path(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        // A view in place of a table could compute rows without end.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        let schema: i64 = database
            .query_row("SELECT version FROM coverage_schema", [], |row| row.get(0))
            .map_err(|error| format!("it is no database of coverage.py: {error}"))?;
        if schema != SCHEMA {
            return Err(format!(
                "it has coverage.py's schema {schema}, where only {SCHEMA} is known"
            )
            .into());
        }
        read_contexts(&database, numbers, found)
    };
    read().map_err(|cause| ReadError::new(name, cause))
}

fn read_contexts(
    database: &Connection,
    numbers: &mut LineNumbers,
    found: &mut Found<'_>,
) -> Result<(), Cause> {
    let named = |table: &str| -> rusqlite::Result<Vec<(i64, String)>> {
        database.prepare(table)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    };
    let files = named("SELECT id, path FROM file ORDER BY id")?;
    let files = files.into_iter().map(|(id, path)| Ok((id, numbers.file_named(path.as_ref())?)));
    let files: HashMap<i64, u32> = files.collect::<Result<_, Cause>>()?;
    let contexts = named("SELECT id, context FROM context WHERE context != '' ORDER BY id")?;
    if contexts.is_empty() {
        return Err(
            "it does not tell tests apart; record it with `pytest --cov --cov-context=test`".into(),
        );
    }
    let mut covered: HashMap<i64, LineSet> =
        contexts.iter().map(|&(id, _)| (id, LineSet::new())).collect();
    let mut mark = |context: i64, file: i64, lines: &mut dyn Iterator<Item = i64>| {
        if let (Some(covered), Some(&file)) = (covered.get_mut(&context), files.get(&file)) {
            // Negative lines stand for entering and leaving a function.
            let lines = lines.filter_map(|line| u32::try_from(line).ok()).filter(|&line| line > 0);
            for line in lines {
                covered.insert(numbers.line_within_limit(file, line)?);
            }
        }
        Ok::<_, Cause>(())
    };

    let mut query = database.prepare("SELECT context_id, file_id, numbits FROM line_bits")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let bytes = (0..).zip(row.get_ref(2)?.as_blob()?).filter(|(_, byte)| **byte != 0);
        let mut lines = bytes.flat_map(|(at, byte)| {
            (0..8).filter(move |bit| byte >> bit & 1 == 1).map(move |bit| 8 * at + bit)
        });
        mark(row.get(0)?, row.get(1)?, &mut lines)?;
    }
    let mut query = database.prepare("SELECT context_id, file_id, fromno, tono FROM arc")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        mark(row.get(0)?, row.get(1)?, &mut [row.get(2)?, row.get(3)?].into_iter())?;
    }

    for (id, context) in contexts {
        let phase = context
            .rsplit_once('|')
            .filter(|(_, phase)| ["setup", "run", "teardown"].contains(phase));
        found(
            &[&as_in_junit(phase.map_or(&context, |(test, _)| test))],
            covered.remove(&id).unwrap_or_default(),
        )?;
    }
    Ok(())
}

/// Converts a pytest node id to the spelling in JUnit reports: `tests/test_x.py::Class::test_f[p]`
/// becomes `tests.test_x.Class::test_f[p]`. The parameters in brackets may hold any character, so
/// they are left unchanged.
fn as_in_junit(node: &str) -> String {
    let (head, parameters) = node.split_at(node.find('[').unwrap_or(node.len()));
    let Some((class, name)) = head.rsplit_once("::") else { return node.into() };
    let (path, classes) = class.split_at(class.find("::").unwrap_or(class.len()));
    let module = path.strip_suffix(".py").unwrap_or(path).replace('/', ".");
    format!("{module}{}::{name}{parameters}", classes.replace("::", "."))
}
