//! The format-independent result of parsing: variables and tables, in any order and not yet
//! validated.

use super::tokens::{Limit, ParseError, push_within};
use crate::limits::{MAX_CELLS, MAX_VARIABLES, table_size};
use crate::variable::Names;
use crate::{BayesError, Dag, Network, Variable};

/// The limit on rows in a whole file. Until the variables are known, each row stores the names of
/// its states.
pub(super) const ROW_LIMIT: Limit = Limit { max: 2_000_000, what: "rows of tables" };

/// How far from 1 a row of probabilities may sum because they were rounded.
const ROUNDED_SUM_TOLERANCE: f64 = 0.015;

/// Part of a table.
pub(super) enum Entry {
    /// All values, with the child's state changing fastest.
    Rows(Vec<f64>),
    /// All values, with the child's state changing slowest.
    Columns(Vec<f64>),
    /// The row for these states of the parents.
    Row(Vec<String>, Vec<f64>),
    /// The row for all combinations that have none of their own.
    Default(Vec<f64>),
    /// For each row, the state that has probability 1.
    #[cfg(feature = "xml")]
    Certain(Vec<String>),
}

/// One variable's table as the file gives it. Each `offset` is a byte position, for error messages.
#[derive(Default)]
pub(super) struct Table {
    pub offset: usize,
    pub child: String,
    pub parents: Vec<String>,
    pub entries: Vec<(usize, Entry)>,
}

/// One variable as the file declares it.
pub(super) struct Declaration {
    offset: usize,
    name: String,
    states: Vec<String>,
}

/// The variables and tables that have been read so far.
#[derive(Default)]
pub(super) struct Draft {
    pub variables: Vec<Declaration>,
    pub tables: Vec<Table>,
    /// The original names of the variables that were sanitized on writing, by index.
    pub originals: Vec<(usize, Variable)>,
    rows: usize,
}

impl Table {
    pub(super) fn add(&mut self, offset: usize, entry: Entry) -> Result<(), ParseError> {
        push_within(&mut self.entries, (offset, entry), ROW_LIMIT, offset)
    }

    /// Whether a short entry, such as a default row, can expand to any number of values.
    fn has_implicit_values(&self) -> bool {
        !self
            .entries
            .iter()
            .all(|(_, entry)| matches!(entry, Entry::Rows(_) | Entry::Columns(_) | Entry::Row(..)))
    }
}

impl Draft {
    /// Adds a variable.
    pub(super) fn declare(
        &mut self,
        offset: usize,
        name: String,
        states: Vec<String>,
    ) -> Result<(), ParseError> {
        let limit = Limit { max: MAX_VARIABLES, what: "variables" };
        push_within(&mut self.variables, Declaration { offset, name, states }, limit, offset)
    }

    /// Adds a table.
    pub(super) fn define(&mut self, table: Table) -> Result<(), ParseError> {
        let offset = table.offset;
        self.rows += table.entries.len();
        if self.rows > ROW_LIMIT.max {
            return Err(ParseError::over_limit(ROW_LIMIT, offset));
        }
        push_within(&mut self.tables, table, Limit { max: MAX_VARIABLES, what: "tables" }, offset)
    }

    /// Resolves the names, fills in the tables, and validates the network.
    pub(super) fn finish(self) -> Result<Network, ParseError> {
        let declared: Vec<usize> = self.variables.iter().map(|variable| variable.offset).collect();
        let variable = |Declaration { offset, name, states }| {
            Variable::new(name, states).map_err(|error| ParseError::new(offset, error))
        };
        let mut variables: Vec<_> =
            self.variables.into_iter().map(variable).collect::<Result<_, _>>()?;
        // This attaches to an error the offset, from `offsets`, of the variable that it names.
        let locate = |variables: &[Variable], offsets: &[usize], error: BayesError| {
            let name = match &error {
                BayesError::RepeatedVariable { name: variable }
                | BayesError::RepeatedParent { variable, .. }
                | BayesError::TableRow { variable, .. } => Some(variable),
                BayesError::Cycle { through } => through.first(),
                _ => None,
            };
            let node = variables.iter().rposition(|variable| Some(&variable.name) == name);
            ParseError::new(node.map_or(0, |node| offsets[node]), error)
        };
        let names = Names::from_variables(&variables)
            .map_err(|error| locate(&variables, &declared, error))?;

        let count = variables.len();
        let mut parents = vec![vec![]; count];
        let mut tables = vec![vec![]; count];
        let mut offsets = vec![0; count];
        let mut implicit_values = 0;
        for table in self.tables {
            let offset = table.offset;
            let at_table = |error: BayesError| ParseError::new(offset, error);
            let child = names.find(&table.child).map_err(at_table)?;
            if !tables[child].is_empty() {
                return Err(ParseError::new(
                    offset,
                    format!("{:?} has a second table", table.child),
                ));
            }
            parents[child] = names.find_all(&table.parents).map_err(at_table)?;
            offsets[child] = offset;
            let given: Vec<&Variable> =
                parents[child].iter().map(|&parent| &variables[parent]).collect();
            let family = given.iter().copied().chain([&variables[child]]);
            let size = table_size(&table.child, family.map(|variable| variable.states.len()))
                .map_err(at_table)?;
            if table.has_implicit_values() {
                implicit_values += size;
            }
            if implicit_values > MAX_CELLS {
                let cause = format!(
                    "default rows and deterministic nodes stand for more values than the limit of {MAX_CELLS}"
                );
                return Err(ParseError::new(offset, cause));
            }
            tables[child] = fill(table, &variables[child], &given, size)?;
        }
        if let Some(node) = tables.iter().position(Vec::is_empty) {
            return Err(ParseError::new(
                declared[node],
                format!("{:?} has no table", variables[node].name),
            ));
        }
        let written: Vec<usize> = variables.iter().map(|variable| variable.states.len()).collect();
        for (node, original) in self.originals {
            variables[node] = original;
        }
        for (node, table) in tables.iter_mut().enumerate() {
            let family = parents[node].iter().chain([&node]);
            let (old, new): (Vec<_>, Vec<_>) =
                family.map(|&member| (written[member], variables[member].states.len())).unzip();
            if old != new {
                *table = super::bif_names::resized(table, &old, &new);
            }
        }
        let dag =
            Names::from_variables(&variables).and_then(|names| Dag::from_parents(names, parents));
        dag.and_then(|dag| Network::from_tables(dag, variables.clone(), tables))
            .map_err(|error| locate(&variables, &offsets, error))
    }
}

/// Refuses a table whose rows sum to 1 only if it is transposed. Some programs have written their
/// tables in the wrong order, and scaling those rows would silently give other probabilities.
fn check_order(
    values: &[f64],
    transposed: impl Fn(usize) -> f64,
    child: &Variable,
    offset: usize,
) -> Result<(), ParseError> {
    let width = child.states.len();
    let rows_sum_to_one = |value: &dyn Fn(usize) -> f64, tolerance: f64| {
        (0..values.len()).step_by(width).all(|start| {
            let sum: f64 = (start..start + width).map(value).sum();
            (sum - 1.0).abs() <= tolerance
        })
    };
    if !rows_sum_to_one(&|cell| values[cell], ROUNDED_SUM_TOLERANCE)
        && rows_sum_to_one(&transposed, ROUNDED_SUM_TOLERANCE / 10.0)
    {
        let cause = format!(
            "the table of {:?} is transposed: its probabilities sum to 1 only if they are read in \
             another order than this format prescribes",
            child.name
        );
        return Err(ParseError::new(offset, cause));
    }
    Ok(())
}

/// Builds a child's full table from its entries, and checks that each row is given exactly once.
fn fill(
    table: Table,
    child: &Variable,
    parents: &[&Variable],
    size: usize,
) -> Result<Vec<f64>, ParseError> {
    let width = child.states.len();
    let name = &child.name;
    let height = size / width;
    let mut values = vec![0.0; size];
    let mut is_given = vec![false; height];
    let mut default = None;
    for (offset, entry) in table.entries {
        let length = |found: usize, expected: usize| {
            let error = || BayesError::TableLength { variable: name.clone(), expected, found };
            if found == expected { Ok(()) } else { Err(ParseError::new(offset, error())) }
        };
        let rows = match entry {
            Entry::Rows(all) => {
                length(all.len(), size)?;
                check_order(&all, |cell| all[cell % width * height + cell / width], child, offset)?;
                values = all;
                0..height
            }
            Entry::Columns(all) => {
                length(all.len(), size)?;
                values = (0..size).map(|cell| all[cell % width * height + cell / width]).collect();
                check_order(&values, |cell| all[cell], child, offset)?;
                0..height
            }
            Entry::Row(states, row) => {
                if states.len() != parents.len() {
                    let found = states.len();
                    let expected = parents.len();
                    let cause =
                        format!("a row of {name:?} names {found} states for {expected} parents");
                    return Err(ParseError::new(offset, cause));
                }
                length(row.len(), width)?;
                let mut index = 0;
                for (parent, state) in parents.iter().zip(&states) {
                    let state =
                        parent.state(state).map_err(|error| ParseError::new(offset, error))?;
                    index = index * parent.states.len() + state;
                }
                values[index * width..][..width].copy_from_slice(&row);
                index..index + 1
            }
            Entry::Default(row) => {
                length(row.len(), width)?;
                default = Some(row);
                0..0
            }
            #[cfg(feature = "xml")]
            Entry::Certain(states) => {
                length(states.len(), height)?;
                for (row, state) in values.chunks_exact_mut(width).zip(&states) {
                    row[child.state(state).map_err(|error| ParseError::new(offset, error))?] = 1.0;
                }
                0..height
            }
        };
        if is_given[rows.clone()].contains(&true) {
            return Err(ParseError::new(
                offset,
                format!("a row of the table of {name:?} is given twice"),
            ));
        }
        is_given[rows].fill(true);
    }
    for index in (0..height).filter(|&index| !is_given[index]) {
        let Some(row) = &default else {
            let states = crate::variable::row_states(parents, index).join(", ");
            return Err(ParseError::new(
                table.offset,
                format!("the table of {name:?} has no row for ({states})"),
            ));
        };
        values[index * width..][..width].copy_from_slice(row);
    }
    Ok(values)
}
