//! What every format says: variables, and tables that may come before or after them.

use super::tokens::{Fault, push_within};
use crate::limits::{MAX_CELLS, MAX_VARIABLES, table_size};
use crate::variable::Names;
use crate::{BayesError, Dag, Network, Variable};

/// In a whole file. Until its variables are known, a row is held by the names of its states.
pub(super) const ROWS: (usize, &str) = (2_000_000, "rows of tables");

/// How far from 1 a row of probabilities may sum because they were rounded.
const ROUNDED_SUM_TOLERANCE: f64 = 0.015;

/// Part of a table.
pub(super) enum Entry {
    /// All values, the child changing fastest.
    Rows(Vec<f64>),
    /// All values, the child changing slowest.
    Columns(Vec<f64>),
    /// The row for these states of the parents.
    Row(Vec<String>, Vec<f64>),
    /// The row for all combinations that have none of their own.
    Default(Vec<f64>),
    /// For each row, the state that is certain.
    #[cfg(feature = "xml")]
    Certain(Vec<String>),
}

#[derive(Default)]
pub(super) struct Table {
    pub at: usize,
    pub child: String,
    pub parents: Vec<String>,
    pub entries: Vec<(usize, Entry)>,
}

#[derive(Default)]
pub(super) struct Draft {
    /// Where each was declared, its name and its states.
    pub variables: Vec<(usize, String, Vec<String>)>,
    pub tables: Vec<Table>,
    /// Exact names, for variables that the file had to respell.
    pub exact: Vec<(usize, Variable)>,
    rows: usize,
}

impl Table {
    pub(super) fn add(&mut self, at: usize, entry: Entry) -> Result<(), Fault> {
        push_within(&mut self.entries, (at, entry), ROWS, at)
    }

    /// Whether a few bytes may stand for any number of values.
    fn is_abridged(&self) -> bool {
        !self
            .entries
            .iter()
            .all(|(_, entry)| matches!(entry, Entry::Rows(_) | Entry::Columns(_) | Entry::Row(..)))
    }
}

impl Draft {
    pub(super) fn declare(
        &mut self,
        at: usize,
        name: String,
        states: Vec<String>,
    ) -> Result<(), Fault> {
        push_within(&mut self.variables, (at, name, states), (MAX_VARIABLES, "variables"), at)
    }

    pub(super) fn define(&mut self, table: Table) -> Result<(), Fault> {
        let at = table.at;
        self.rows += table.entries.len();
        if self.rows > ROWS.0 {
            return Err(Fault::past(ROWS, at));
        }
        push_within(&mut self.tables, table, (MAX_VARIABLES, "tables"), at)
    }

    pub(super) fn finish(self) -> Result<Network, Fault> {
        let declared: Vec<usize> = self.variables.iter().map(|variable| variable.0).collect();
        let variable =
            |(at, name, states)| Variable::new(name, states).map_err(|e| Fault::new(at, e));
        let mut variables: Vec<_> =
            self.variables.into_iter().map(variable).collect::<Result<_, _>>()?;
        // Where the variable that an error names has its place in `places`.
        let locate = |variables: &[Variable], places: &[usize], error: BayesError| {
            let name = match &error {
                BayesError::RepeatedVariable { name: variable }
                | BayesError::RepeatedParent { variable, .. }
                | BayesError::TableRow { variable, .. } => Some(variable),
                BayesError::Cycle { through } => through.first(),
                _ => None,
            };
            let node = variables.iter().rposition(|variable| Some(&variable.name) == name);
            Fault::new(node.map_or(0, |node| places[node]), error)
        };
        let names = Names::of(&variables).map_err(|error| locate(&variables, &declared, error))?;

        let count = variables.len();
        let (mut parents, mut tables, mut places) =
            (vec![vec![]; count], vec![vec![]; count], vec![0; count]);
        let mut abridged = 0;
        for table in self.tables {
            let at = table.at;
            let here = |error: BayesError| Fault::new(at, error);
            let child = names.find(&table.child).map_err(here)?;
            if !tables[child].is_empty() {
                return Err(Fault::new(at, format!("{:?} has a second table", table.child)));
            }
            (parents[child], places[child]) = (names.find_all(&table.parents).map_err(here)?, at);
            let given: Vec<&Variable> =
                parents[child].iter().map(|&parent| &variables[parent]).collect();
            let family = given.iter().copied().chain([&variables[child]]);
            let size = table_size(&table.child, family.map(|v| v.states.len())).map_err(here)?;
            abridged += if table.is_abridged() { size } else { 0 };
            if abridged > MAX_CELLS {
                let cause = format!(
                    "default rows and deterministic nodes stand for more values than the limit of {MAX_CELLS}"
                );
                return Err(Fault::new(at, cause));
            }
            tables[child] = fill(table, &variables[child], &given, size)?;
        }
        if let Some(node) = tables.iter().position(Vec::is_empty) {
            return Err(Fault::new(
                declared[node],
                format!("{:?} has no table", variables[node].name),
            ));
        }
        let written: Vec<usize> = variables.iter().map(|variable| variable.states.len()).collect();
        self.exact.into_iter().for_each(|(node, exact)| variables[node] = exact);
        for (node, table) in tables.iter_mut().enumerate() {
            let family = parents[node].iter().chain([&node]);
            let (old, new): (Vec<_>, Vec<_>) =
                family.map(|&v| (written[v], variables[v].states.len())).unzip();
            if old != new {
                *table = super::bif_names::resized(table, &old, &new);
            }
        }
        let dag = Names::of(&variables).and_then(|names| Dag::of(names, parents));
        dag.and_then(|dag| Network::of(dag, variables.clone(), tables))
            .map_err(|error| locate(&variables, &places, error))
    }
}

/// Refuses a table whose rows sum to 1 only if it is transposed. Some programs have written their
/// tables in the wrong order, and scaling those rows would silently give other probabilities.
fn check_order(
    values: &[f64],
    transposed: impl Fn(usize) -> f64,
    child: &Variable,
    at: usize,
) -> Result<(), Fault> {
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
        return Err(Fault::new(at, cause));
    }
    Ok(())
}

fn fill(
    table: Table,
    child: &Variable,
    parents: &[&Variable],
    size: usize,
) -> Result<Vec<f64>, Fault> {
    let (width, name) = (child.states.len(), &child.name);
    let height = size / width;
    let (mut values, mut given, mut default) = (vec![0.0; size], vec![false; height], None);
    for (at, entry) in table.entries {
        let length = |found: usize, expected: usize| {
            let error = || BayesError::TableLength { variable: name.clone(), expected, found };
            if found == expected { Ok(()) } else { Err(Fault::new(at, error())) }
        };
        let rows = match entry {
            Entry::Rows(all) => {
                length(all.len(), size)?;
                check_order(&all, |cell| all[cell % width * height + cell / width], child, at)?;
                values = all;
                0..height
            }
            Entry::Columns(all) => {
                length(all.len(), size)?;
                values = (0..size).map(|cell| all[cell % width * height + cell / width]).collect();
                check_order(&values, |cell| all[cell], child, at)?;
                0..height
            }
            Entry::Row(states, row) => {
                if states.len() != parents.len() {
                    let (found, expected) = (states.len(), parents.len());
                    let cause =
                        format!("a row of {name:?} names {found} states for {expected} parents");
                    return Err(Fault::new(at, cause));
                }
                length(row.len(), width)?;
                let mut index = 0;
                for (parent, state) in parents.iter().zip(&states) {
                    let state = parent.state(state).map_err(|error| Fault::new(at, error))?;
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
                    row[child.state(state).map_err(|error| Fault::new(at, error))?] = 1.0;
                }
                0..height
            }
        };
        if given[rows.clone()].contains(&true) {
            return Err(Fault::new(at, format!("a row of the table of {name:?} is given twice")));
        }
        given[rows].fill(true);
    }
    for index in (0..height).filter(|&index| !given[index]) {
        let Some(row) = &default else {
            let states = crate::variable::row_states(parents, index).join(", ");
            return Err(Fault::new(
                table.at,
                format!("the table of {name:?} has no row for ({states})"),
            ));
        };
        values[index * width..][..width].copy_from_slice(row);
    }
    Ok(values)
}
