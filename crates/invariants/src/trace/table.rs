//! Tables of values: a column for each variable, and a row for each sample.

use std::cell::OnceCell;
use std::rc::Rc;

use faultwise_io::table::{Table, TableError, is_missing};
use faultwise_io::{Input, ReadError, excerpt};
use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::batches::{Batches, Sink};
use crate::point::{Point, Role, Variable};
use crate::value::{Kind, NAN, Value, key_of};
use crate::{Note, TraceError};

struct Read {
    file: String,
    rows: usize,
    columns: IndexMap<String, Column>,
}

struct Column {
    /// A column without any value has none.
    kind: Option<Kind>,
    values: Vec<Value>,
    /// What follows each number, as in `12 ms`.
    unit: String,
}

impl Column {
    fn of(kind: Kind, values: Vec<Value>) -> Self {
        Self { kind: Some(kind), values, unit: String::new() }
    }

    fn of_text<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let mut known = HashMap::default();
        let text = |cell| match cell {
            "" => Value::Missing,
            _ => Value::Text(Rc::clone(
                known.entry(cell).or_insert_with(|| Rc::new(cell.to_owned())),
            )),
        };
        Self::of(Kind::Text, cells.map(text).collect())
    }
}

/// All tables are samples of one point. They are held until all are read, because a column of whole
/// numbers in one may hold fractions in the next.
#[derive(Default)]
pub(super) struct Tables(Vec<Read>);

impl Tables {
    /// False if the table has no rows.
    pub(super) fn add(
        &mut self,
        input: Input<'_>,
        sink: &dyn Sink,
        notes: &mut Vec<Note>,
    ) -> Result<bool, ReadError> {
        let file = input.name().to_owned();
        let text = input.into_text()?;
        if text.trim().is_empty() {
            return Ok(false);
        }
        let failed = |cause| ReadError::new(&file, cause);
        let mut table = Table::parse(&text).map_err(failed)?;
        if let Some(line) = cut_row(&table).filter(|_| !text.ends_with(['\n', '\r'])) {
            notes.push(Note::CutOff { file: file.clone(), line });
            let whole = text.rfind(['\n', '\r']).unwrap_or_default();
            table = Table::parse(&text[..whole]).map_err(failed)?;
        }
        drop(text);
        let cells = table.row_count() * table.header().len();
        // An allocation that fails would abort the process.
        if std::hint::black_box(&mut Vec::<Value>::new()).try_reserve_exact(cells).is_err() {
            return Err(ReadError::new(
                file,
                format!("there is not enough memory for its {cells} cells"),
            ));
        }
        let mut columns = IndexMap::new();
        let earlier = self.0.iter().take(1).flat_map(|first| first.columns.keys());
        let earlier: HashMap<String, &String> =
            earlier.map(|name| (name.to_lowercase(), name)).collect();
        let is_index = |at: usize| at == 0 && table.header().len() > 1 && table.is_unnamed(at);
        for (at, name) in table.header().iter().enumerate().filter(|(at, _)| !is_index(*at)) {
            let name = match name.parse::<f64>() {
                _ if name.is_empty() => format!("column{}", at + 1),
                // In an invariant, a number would read as a constant.
                Ok(number) if number.is_finite() => format!("column{name}"),
                _ if self.0.first().is_none_or(|first| first.columns.contains_key(name)) => {
                    name.clone()
                }
                _ => earlier.get(&name.to_lowercase()).copied().unwrap_or(name).clone(),
            };
            let values = column(&table, at, sink.column_kind(&name)).map_err(failed)?;
            if columns.insert(name.clone(), values).is_some() {
                return Err(failed(TableError::RepeatedColumn { name }));
            }
        }
        self.0.push(Read { file, rows: table.row_count(), columns });
        Ok(table.row_count() > 0)
    }

    pub(super) fn send(self, batches: &mut Batches<'_>) -> Result<(), TraceError> {
        let (mut kinds, mut units) = (IndexMap::<&str, Kind>::new(), IndexMap::<&str, &str>::new());
        for table in &self.0 {
            for (name, Column { kind, unit, .. }) in &table.columns {
                let Some(kind) = *kind else { continue };
                let known = kinds.entry(name).or_insert(kind);
                let known_unit = *units.entry(name).or_insert(unit);
                let fits = known_unit == unit || known_unit.is_empty() || unit.is_empty();
                match (*known, kind) {
                    (Kind::Int, Kind::Float) | (Kind::Float, Kind::Int) if fits => {
                        *known = Kind::Float
                    }
                    _ if *known == kind && fits => {}
                    _ => {
                        let name = excerpt(name);
                        let cause = format!(
                            "the column {name:?} has another type or unit in an earlier table"
                        );
                        return Err(ReadError::new(&table.file, cause).into());
                    }
                }
            }
        }
        if kinds.is_empty() {
            return Ok(());
        }
        // Numbers in different units are not compared. A sign such as `%` is no unit of that kind.
        let classes: IndexSet<&str> =
            units.values().copied().filter(|it| it.starts_with(char::is_alphabetic)).collect();
        let variable = |(&name, &kind): (&&str, &Kind)| {
            let variable = Variable::new(name, kind);
            let class = classes.get_index_of(units[name]).map_or(variable.class, |at| at as i64);
            Variable { class, ..variable }
        };
        let id = batches.add_point(Point {
            name: super::TABLE.to_owned(),
            role: Role::Other,
            variables: kinds.iter().map(variable).collect(),
            entry: None,
            parents: Vec::new(),
            order: usize::MAX,
        });
        for table in &self.0 {
            let columns: Vec<_> = kinds.keys().map(|&name| table.columns.get(name)).collect();
            for row in 0..table.rows {
                let cells = columns.iter().zip(kinds.values()).map(|(column, kind)| {
                    match (column.map(|column| (column.kind, &column.values[row])), kind) {
                        (Some((Some(Kind::Int), Value::Key(key))), Kind::Float) => {
                            Value::Key(key_of(*key as f64))
                        }
                        (cell, _) => cell.map(|(_, value)| value.clone()).unwrap_or_default(),
                    }
                });
                batches.push(id, cells)?;
            }
        }
        Ok(())
    }
}

/// The line of the last row, if that alone has too few cells.
fn cut_row(table: &Table) -> Option<u64> {
    let first_short =
        (0..table.row_count()).find(|&row| table.row_length(row) < table.header().len());
    first_short.filter(|row| row + 1 == table.row_count()).map(|row| table.line(row))
}

/// The numbers of a column in which each has the same unit, as in `12 ms`, and that unit.
fn in_one_unit(table: &Table, at: usize) -> Option<(Vec<Option<f64>>, String)> {
    let first = OnceCell::new();
    let factor = |unit: &str| (first.get_or_init(|| unit.to_owned()) == unit).then_some(1.0);
    Some((table.quantities(at, "a number", factor).ok()?, first.into_inner()?))
}

/// A column of text. Dates all get one spelling, so that their order is that of their text.
fn text_column(table: &Table, at: usize) -> Result<Column, TableError> {
    // A version such as 1.2.10 or 2024.1.1 would pass for a date.
    let has_year = |cell: &str| {
        cell.split(|c: char| !c.is_ascii_digit()).any(|it| it.len() == 4)
            && cell.find('.') != Some(4)
    };
    let first = table.cells(at).find(|cell| !is_missing(cell));
    match first.filter(|&cell| has_year(cell) || cell.contains('/')).map(|_| table.iso_dates(at)) {
        Some(Ok(dates)) => {
            Ok(Column::of_text(dates.iter().map(|date| date.as_deref().unwrap_or(""))))
        }
        Some(Err(doubt @ TableError::Ambiguous { .. })) => Err(doubt),
        _ => Ok(Column::of_text(table.cells(at))),
    }
}

/// A column that held text `earlier` is text, whatever it looks like now.
fn column(table: &Table, at: usize, earlier: Option<Kind>) -> Result<Column, TableError> {
    let cells = table.cells(at);
    if earlier == Some(Kind::Text) {
        return text_column(table, at);
    }
    let is_nan = |cell: &str| cell.eq_ignore_ascii_case("nan");
    let filled = cells.clone().filter(|cell| !is_missing(cell));
    let all = |kind, read: &dyn Fn(&str) -> Option<Value>| {
        let value = |cell| {
            if is_missing(cell) && !is_nan(cell) { Some(Value::Missing) } else { read(cell) }
        };
        cells.clone().map(value).collect::<Option<_>>().map(|values| Column::of(kind, values))
    };
    if filled.clone().next().is_none() && !cells.clone().any(is_nan) {
        let values = vec![Value::Missing; table.row_count()];
        return Ok(Column { kind: earlier, values, unit: String::new() });
    }
    let integer = |cell: &str| match cell.parse() {
        Ok(key) => Some(Value::Key(key)),
        Err(_) => cell.parse::<i128>().ok().map(|_| Value::Huge),
    };
    let boolean = |cell: &str| {
        let truth = ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word));
        truth.map(|truth| Value::Key(truth as i64))
    };
    if let Some(column) = all(Kind::Int, &integer).or_else(|| all(Kind::Bool, &boolean)) {
        return Ok(column);
    }
    let bare = table.numbers(at).map(|numbers| (numbers, String::new()));
    let error = match bare.or_else(|error| in_one_unit(table, at).ok_or(error)) {
        Ok((numbers, unit)) => {
            // However they are spelt, as in `1,000` or `3.0`.
            let whole = numbers.iter().flatten().all(|x| x.fract() == 0.0 && x.abs() < 1e15)
                && !cells.clone().any(is_nan);
            let value = |(number, cell): (Option<f64>, &str)| match number {
                Some(number) => Value::Key(if whole { number as i64 } else { key_of(number) }),
                None if is_nan(cell) => Value::Key(NAN),
                None => Value::Missing,
            };
            let kind = if whole { Kind::Int } else { Kind::Float };
            let values = numbers.into_iter().zip(cells.clone()).map(value).collect();
            return Ok(Column { unit, ..Column::of(kind, values) });
        }
        Err(error @ TableError::Cell { .. }) => error,
        Err(error) => return Err(error),
    };
    // The table's own reader refuses infinities.
    if let Some(column) = all(Kind::Float, &|cell| Some(Value::Key(key_of(cell.parse().ok()?)))) {
        return Ok(column);
    }
    // A slip among numbers is an error, where reading them all as text would order 10 before 9.
    let numeric = filled.clone().filter(|cell| cell.replace(',', ".").parse::<f64>().is_ok());
    if 2 * numeric.count() > filled.count() {
        return Err(error);
    }
    text_column(table, at)
}
