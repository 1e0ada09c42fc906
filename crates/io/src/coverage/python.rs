//! Reads coverage.py's SQLite database and its JSON report. The coverage must have been recorded with
//! a *context*, coverage.py's label for a part of a run, for each test.
//!
//! In the database, the lines are in the table `line_bits` as bitmaps or, with branch coverage, in the
//! table `arc` as jumps from one line to another.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::PathBuf;

use indexmap::IndexMap;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use super::limits::{number_file, number_line};
use super::{LineNumbers, LineSet, json};
use crate::error::Cause;
use crate::{Input, ReadError, excerpt};

/// The only version of coverage.py's database schema that is supported.
const SCHEMA: i64 = 7;

/// The lines that each test ran.
#[derive(Default)]
pub(super) struct Contexts(pub(super) IndexMap<String, LineSet>);

impl Contexts {
    /// Returns the lines of the test that `context` belongs to. pytest-cov has a context for each phase
    /// of a test, and the empty context is for code that ran outside all tests.
    fn lines_of(&mut self, context: &str) -> Option<&mut LineSet> {
        let test = match context.rsplit_once('|') {
            Some((test, "setup" | "run" | "teardown")) => test,
            _ if context.is_empty() => return None,
            _ => context,
        };
        if !self.0.contains_key(test) {
            self.0.insert(test.into(), LineSet::new());
        }
        self.0.get_mut(test)
    }

    /// Whether there are several tests, and no two of them share a line.
    pub(super) fn are_disjoint(&self) -> bool {
        let mut seen = LineSet::new();
        for lines in self.0.values() {
            if !seen.is_disjoint(lines) {
                return false;
            }
            seen |= lines;
        }
        self.0.len() > 1
    }
}

pub(super) fn read_database(
    mut input: Input<'_>,
    numbers: &mut LineNumbers,
) -> Result<Contexts, ReadError> {
    let name = input.name().to_owned();
    let mut read = || -> Result<Contexts, Cause> {
        // SQLite needs a file of its own: the input may be compressed, piped or in use.
        let mut copy = tempfile::NamedTempFile::new()?;
        io::copy(&mut input, &mut copy)?;
        let database = Connection::open_with_flags(copy.path(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        // A view in place of a table could compute rows without end.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        let schema: i64 = database
            .query_row("SELECT version FROM coverage_schema", [], |row| row.get(0))
            .map_err(|error| format!("it is not a database of coverage.py: {error}"))?;
        if schema != SCHEMA {
            let cause = format!("it has coverage.py's schema {schema}, but only {SCHEMA} is known");
            return Err(cause.into());
        }
        read_tables(&database, numbers)
    };
    read().map_err(|cause| ReadError::new(name, cause))
}

fn read_tables(database: &Connection, numbers: &mut LineNumbers) -> Result<Contexts, Cause> {
    let read_names = |query: &str| -> rusqlite::Result<Vec<(i64, String)>> {
        database.prepare(query)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    };
    let mut files = HashMap::new();
    for (id, path) in read_names("SELECT id, path FROM file ORDER BY id")? {
        files.insert(id, number_file(numbers, path.as_ref())?);
    }
    let names = read_names("SELECT id, context FROM context WHERE context != '' ORDER BY id")?;
    if names.is_empty() {
        let advice = "record it with `pytest --cov --cov-context=test`";
        return Err(format!("it does not tell tests apart; {advice}").into());
    }
    let mut covered: HashMap<i64, LineSet> =
        names.iter().map(|&(id, _)| (id, LineSet::new())).collect();
    let mut add_line = |context: i64, file: i64, line: i64| -> Result<(), Cause> {
        // Negative lines stand for entering and leaving a function.
        if let (Some(covered), Some(&file)) = (covered.get_mut(&context), files.get(&file))
            && let Ok(line @ 1..) = u32::try_from(line)
        {
            covered.insert(number_line(numbers, file, line)?);
        }
        Ok(())
    };

    let mut query = database.prepare("SELECT context_id, file_id, numbits FROM line_bits")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let context = row.get(0)?;
        let file = row.get(1)?;
        for (position, &byte) in (0..).zip(row.get_ref(2)?.as_blob()?) {
            let mut bits = byte;
            while bits != 0 {
                add_line(context, file, 8 * position + i64::from(bits.trailing_zeros()))?;
                bits &= bits - 1;
            }
        }
    }
    let mut query = database.prepare("SELECT context_id, file_id, fromno, tono FROM arc")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let context = row.get(0)?;
        let file = row.get(1)?;
        add_line(context, file, row.get(2)?)?;
        add_line(context, file, row.get(3)?)?;
    }

    let mut contexts = Contexts::default();
    for (id, name) in names {
        if let Some(lines) = contexts.lines_of(&name) {
            *lines |= covered.remove(&id).unwrap_or_default();
        }
    }
    Ok(contexts)
}

#[derive(Deserialize)]
struct JsonReport {
    files: BTreeMap<PathBuf, JsonFile>,
}

#[derive(Deserialize)]
struct JsonFile {
    /// The contexts that ran each line.
    #[serde(default)]
    contexts: BTreeMap<u32, Vec<String>>,
}

pub(super) fn read_json(
    input: Input<'_>,
    numbers: &mut LineNumbers,
) -> Result<Contexts, ReadError> {
    let name = input.name().to_owned();
    let report: JsonReport = serde_json::from_str(&json::read_text(input)?).map_err(|error| {
        let cause = format!("it is not coverage.py's JSON: {}", excerpt(error.to_string()));
        ReadError::new(&name, cause).at_line(error.line() as u64)
    })?;
    let in_this_file = |cause: &str| ReadError::new(&name, cause);
    let mut contexts = Contexts::default();
    for (path, content) in report.files {
        let file = number_file(numbers, &path).map_err(in_this_file)?;
        for (line, names) in content.contexts {
            let number = number_line(numbers, file, line).map_err(in_this_file)?;
            for name in names {
                if let Some(lines) = contexts.lines_of(&name) {
                    lines.insert(number);
                }
            }
        }
    }
    if contexts.0.is_empty() {
        return Err(in_this_file(
            "this JSON of coverage.py does not tell tests apart; record with `pytest --cov \
             --cov-context=test`, and export with `coverage json --show-contexts`",
        ));
    }
    Ok(contexts)
}
