//! The study's data: changes and their test results, from the shop or from a CSV file.
//!
//! A *change* edits some methods of the cart. A *module* is a part of the shop that uses the cart.
//! Its *smoke test* is its first test alone, and its *full test* is all of them. *Effort* is
//! counted in HTTP requests.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use faultwise_core::Seed;
use faultwise_examples::shop::{CartMethod, Defect, Module, Shop};
use faultwise_io::{Input, table};
use faultwise_report::Table;
use rand::RngExt;

/// The probability that a change touches a given method.
const CHANGE_PROBABILITY: f64 = 0.3;
/// The probability of each of the four defects of a method that was changed.
const DEFECT_PROBABILITY: f64 = 0.2;

/// What the tests of one module would find after a change, and what they cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ModuleResult {
    pub has_defect: bool,
    pub smoke_test_fails: bool,
    pub full_effort: usize,
    pub smoke_effort: usize,
}

/// One change, with its effect on each module.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    /// Whether each method was changed.
    pub methods: Vec<bool>,
    pub modules: Vec<ModuleResult>,
}

/// A sequence of changes, oldest first.
#[derive(Clone, Debug)]
pub(crate) struct ChangeData {
    pub method_names: Vec<String>,
    pub module_names: Vec<String>,
    pub changes: Vec<Change>,
}

/// Makes random changes to a shop, and tests them.
#[derive(Debug)]
pub(crate) struct Simulator {
    shop: Shop,
    /// The tests are deterministic, so each set of defects is tested only once.
    cache: HashMap<Vec<Defect>, Vec<ModuleResult>>,
}

impl Simulator {
    pub(crate) fn start() -> Result<Self> {
        Ok(Self { shop: Shop::start()?, cache: HashMap::new() })
    }

    /// Draws `change_count` changes, each to at least one method, and tests every module after
    /// each.
    pub(crate) fn simulate(&mut self, change_count: usize, seed: Seed) -> Result<ChangeData> {
        let mut rng = seed.rng();
        let mut changes = Vec::new();
        while changes.len() < change_count {
            let methods = CartMethod::ALL.map(|_| rng.random_bool(CHANGE_PROBABILITY)).to_vec();
            let mut defects = Vec::new();
            for ((method, _), &is_changed) in CartMethod::ALL.into_iter().zip(&methods) {
                if is_changed {
                    for defect in method.defects() {
                        if rng.random_bool(DEFECT_PROBABILITY) {
                            defects.push(defect);
                        }
                    }
                }
            }
            if methods.contains(&true) {
                changes.push(Change { methods, modules: self.test_with(defects)? });
            }
        }
        Ok(ChangeData {
            method_names: CartMethod::ALL.map(|(_, name)| name.into()).into(),
            module_names: Module::ALL.map(|(_, name)| name.into()).into(),
            changes,
        })
    }

    /// Tests every module of a shop that has these `defects`.
    fn test_with(&mut self, defects: Vec<Defect>) -> Result<Vec<ModuleResult>> {
        if let Some(results) = self.cache.get(&defects) {
            return Ok(results.clone());
        }
        self.shop.reset(&defects);
        let mut results = Vec::new();
        for (module, _) in Module::ALL {
            let tests = module.test(&self.shop)?;
            results.push(ModuleResult {
                has_defect: tests.iter().any(|test| !test.passed),
                smoke_test_fails: !tests[0].passed,
                full_effort: tests.iter().map(|test| test.requests).sum(),
                smoke_effort: tests[0].requests,
            });
        }
        self.cache.insert(defects, results.clone());
        Ok(results)
    }
}

impl ChangeData {
    /// Reads a CSV file. A full test counts as one unit of effort, and a smoke test as none.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let table =
            table::Table::read(Input::open(path)?.on_note(|note| eprintln!("note: {note}")))?;
        Self::from_table(&table).with_context(|| path.display().to_string())
    }

    fn from_table(table: &table::Table) -> Result<Self> {
        let method_names = names_with_prefix(table, "changed");
        let module_names = names_with_prefix(table, "defect");
        ensure!(
            !method_names.is_empty() && !module_names.is_empty(),
            "it needs columns called changed:METHOD and defect:MODULE"
        );
        ensure!(table.row_count() >= 4, "it needs at least 4 changes");
        let changed = read_flags(table, "changed", &method_names)?;
        let defects = read_flags(table, "defect", &module_names)?;
        let has_smoke_columns = !names_with_prefix(table, "smoke").is_empty();
        let smoke_failures =
            if has_smoke_columns { read_flags(table, "smoke", &module_names)? } else { Vec::new() };

        let read_change = |row: usize| {
            let read_module = |module: usize| ModuleResult {
                has_defect: defects[module][row],
                smoke_test_fails: defects[module][row]
                    && has_smoke_columns
                    && smoke_failures[module][row],
                full_effort: 1,
                smoke_effort: 0,
            };
            Change {
                methods: changed.iter().map(|column| column[row]).collect(),
                modules: (0..module_names.len()).map(read_module).collect(),
            }
        };
        let changes = (0..table.row_count()).map(read_change).collect();
        Ok(Self { method_names, module_names, changes })
    }

    /// Returns the data in the format that [`read`](Self::read) accepts.
    pub(crate) fn to_table(&self) -> Table<'static> {
        let mut header = Vec::new();
        header.extend(self.method_names.iter().map(|name| format!("changed:{name}")));
        header.extend(self.module_names.iter().map(|name| format!("defect:{name}")));
        header.extend(self.module_names.iter().map(|name| format!("smoke:{name}")));
        let mut table = Table::new(header);
        for Change { methods, modules } in &self.changes {
            let mut flags = methods.clone();
            flags.extend(modules.iter().map(|module| module.has_defect));
            flags.extend(modules.iter().map(|module| module.smoke_test_fails));
            table.push(flags.into_iter().map(|flag| usize::from(flag).into()));
        }
        table
    }
}

/// Returns the `NAME` of each column that is called `PREFIX:NAME`.
fn names_with_prefix(table: &table::Table, prefix: &str) -> Vec<String> {
    let columns = table.header().iter().filter_map(|column| column.split_once(':'));
    columns
        .filter(|(start, _)| start.eq_ignore_ascii_case(prefix))
        .map(|(_, name)| name.into())
        .collect()
}

/// Reads the column `PREFIX:NAME` for each of `names`.
fn read_flags(table: &table::Table, prefix: &str, names: &[String]) -> Result<Vec<Vec<bool>>> {
    let mut columns = Vec::new();
    for name in names {
        let column = format!("{prefix}:{name}");
        let mut flags = Vec::new();
        for (row, number) in table.numbers(table.column(&column)?)?.into_iter().enumerate() {
            match number {
                Some(0.0) => flags.push(false),
                Some(1.0) => flags.push(true),
                _ => bail!("line {}: the cell of {column} must be 0 or 1", table.line(row)),
            }
        }
        columns.push(flags);
    }
    Ok(columns)
}
