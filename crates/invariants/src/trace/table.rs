//! Tables as traces: a column for each variable, and a row for each sample.

use std::cell::RefCell;

use faultwise_io::table::{Table, TableError};
use faultwise_io::{Input, ReadError, excerpt};
use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::batches::{Batches, Sink};
use super::column::TypedColumn;
use crate::error::{Note, TraceError};
use crate::point::{Point, Role, TABLE, Variable};
use crate::value::{Kind, Value, float_to_key};

/// A table whose columns have been converted to values.
struct TypedTable {
    file: String,
    rows: usize,
    columns: IndexMap<String, TypedColumn>,
}

/// The tables read so far, which all hold samples of one point. They are kept until the last is read,
/// because a column of integers in one may hold fractions in the next.
#[derive(Default)]
pub(super) struct Tables(Vec<TypedTable>);

impl Tables {
    /// Reads a table, and returns whether it has any rows.
    pub(super) fn add(
        &mut self,
        input: Input<'_>,
        sink: &dyn Sink,
        notes: &mut Vec<Note>,
    ) -> Result<bool, ReadError> {
        let file = input.name().to_owned();
        let Some(table) = read_table(input, notes)? else { return Ok(false) };
        let cells = table.row_count() * table.header().len();
        // A trial allocation turns a lack of memory into an error, where it would abort the process.
        if std::hint::black_box(&mut Vec::<Value>::new()).try_reserve_exact(cells).is_err() {
            let cause = format!("there is not enough memory for its {cells} cells");
            return Err(ReadError::new(file, cause));
        }
        let mut columns = IndexMap::new();
        for (column, name) in self.variable_names(&table) {
            let typed = TypedColumn::read(&table, column, sink.column_kind(&name));
            let typed = typed.map_err(|cause| ReadError::new(&file, cause))?;
            if columns.insert(name.clone(), typed).is_some() {
                return Err(ReadError::new(file, TableError::RepeatedColumn { name }));
            }
        }
        self.0.push(TypedTable { file, rows: table.row_count(), columns });
        Ok(table.row_count() > 0)
    }

    /// The columns that are variables, with their names in the letter case of the first table.
    fn variable_names(&self, table: &Table) -> Vec<(usize, String)> {
        let known: HashSet<&String> =
            self.0.iter().take(1).flat_map(|first| first.columns.keys()).collect();
        let by_lowercase: HashMap<_, _> =
            known.iter().map(|&name| (name.to_lowercase(), name)).collect();
        let columns = table.header().iter().enumerate().skip(usize::from(has_row_labels(table)));
        let named = columns.map(|(column, name)| {
            let name = if name.is_empty() {
                format!("column{}", column + 1)
            } else if name.parse().is_ok_and(f64::is_finite) {
                // In an invariant, a number would read as a constant.
                format!("column{name}")
            } else if known.contains(name) {
                name.clone()
            } else {
                by_lowercase.get(&name.to_lowercase()).copied().unwrap_or(name).clone()
            };
            (column, name)
        });
        named.collect()
    }

    /// Sends the rows of all tables to `batches`.
    pub(super) fn send(
        self,
        batches: &mut Batches<'_>,
        notes: &mut Vec<Note>,
    ) -> Result<(), TraceError> {
        let types = self.common_types()?;
        if types.is_empty() {
            return Ok(());
        }
        let id = batches.add_point(point(&types));
        for table in self.0.iter().filter(|table| table.rows > 0) {
            let columns: Vec<_> = types.keys().map(|&name| table.columns.get(name)).collect();
            for (name, column) in types.keys().zip(&columns) {
                let values = column.map_or(&[][..], |column| &column.values);
                if values.iter().all(|value| *value == Value::Missing)
                    && batches.sink.column_kind(name).is_some()
                {
                    notes.push(Note::EmptyColumn {
                        file: table.file.clone(),
                        column: excerpt(name),
                    });
                }
            }
            for row in 0..table.rows {
                let cells = columns.iter().zip(types.values()).map(|(column, common)| {
                    let Some(column) = column else { return Value::Missing };
                    match column.values[row] {
                        Value::Key(integer) if column.kind != Some(common.kind) => {
                            Value::Key(float_to_key(integer as f64))
                        }
                        ref value => value.clone(),
                    }
                });
                batches.push(id, cells)?;
            }
        }
        Ok(())
    }

    /// The type of each column over all tables. Integers and floats together are floats.
    fn common_types(&self) -> Result<IndexMap<&str, ColumnType<'_>>, ReadError> {
        let is_number = |kind| matches!(kind, Kind::Int | Kind::Float);
        let mut types = IndexMap::new();
        for table in &self.0 {
            for (name, TypedColumn { kind, unit, is_unordered, .. }) in &table.columns {
                let Some(kind) = *kind else { continue };
                let common = types.entry(name.as_str()).or_insert(ColumnType {
                    kind,
                    unit,
                    is_unordered: false,
                });
                common.is_unordered |= is_unordered;
                let same_unit = common.unit == unit || common.unit.is_empty() || unit.is_empty();
                if !same_unit
                    || (common.kind != kind && !(is_number(common.kind) && is_number(kind)))
                {
                    let name = excerpt(name);
                    let cause =
                        format!("the column {name:?} has another type or unit in an earlier table");
                    return Err(ReadError::new(&table.file, cause));
                }
                if common.kind != kind {
                    common.kind = Kind::Float;
                }
            }
        }
        Ok(types)
    }
}

/// The type of one column over all tables.
struct ColumnType<'a> {
    kind: Kind,
    unit: &'a str,
    is_unordered: bool,
}

/// Returns `None` for an empty file. A last row that is cut off is dropped, with a note.
fn read_table(input: Input<'_>, notes: &mut Vec<Note>) -> Result<Option<Table>, ReadError> {
    let notes = RefCell::new(notes);
    let mut input = input.on_note(|note| notes.borrow_mut().push(Note::Table(note.into())));
    let text = input.read_text()?;
    let parsed = match Table::parse(&text) {
        Err(TableError::Empty) => return Ok(None),
        Err(TableError::CutOff { line }) => {
            notes.borrow_mut().push(Note::CutOff { file: input.name().into(), line });
            Table::parse(text.trim_end_matches(|c| c != '\n' && c != '\r'))
        }
        parsed => parsed,
    };
    let table = parsed.map_err(|cause| ReadError::new(input.name(), cause))?;
    for note in table.notes() {
        input.note(note);
    }
    Ok(Some(table))
}

/// Whether the first column is the index that R and pandas write: it has no name, and no value twice.
fn has_row_labels(table: &Table) -> bool {
    let mut seen = HashSet::default();
    table.header().len() > 1 && table.is_unnamed(0) && table.cells(0).all(|cell| seen.insert(cell))
}

/// The single program point of all tables, with a variable for each column.
fn point(types: &IndexMap<&str, ColumnType<'_>>) -> Point {
    // Each unit is a comparability class, so that only numbers in the same unit are compared.
    let units = types.values().map(|column| column.unit);
    let units: IndexSet<&str> =
        units.filter(|unit| unit.starts_with(char::is_alphabetic)).collect();
    let variables = types.iter().map(|(name, column)| {
        let mut variable = Variable::new(name, column.kind);
        variable.unit = column.unit.to_owned();
        variable.is_unordered = column.is_unordered;
        if let Some(class) = units.get_index_of(column.unit) {
            variable.comparability = class as i64;
        }
        variable
    });
    Point {
        name: TABLE.to_owned(),
        role: Role::Other,
        variables: variables.collect(),
        entry: None,
        parents: Vec::new(),
        order: usize::MAX,
    }
}
