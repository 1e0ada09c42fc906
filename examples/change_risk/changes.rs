//! Changes and what their tests found: from the shop, or from a table.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use faultwise_core::Seed;
use faultwise_examples::shop::{CartMethod, Defect, Module, Shop};
use faultwise_io::{Input, table};
use faultwise_report::Table;
use rand::RngExt;

/// The chance that a change touches a method.
const TOUCHED: f64 = 0.3;
/// The chance of each of a touched method's four defects.
const SLIP: f64 = 0.2;

/// What a module's tests would find after a change, and what they cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    pub broken: bool,
    pub smoke_fails: bool,
    pub full_effort: usize,
    pub smoke_effort: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub methods: Vec<bool>,
    pub modules: Vec<Finding>,
}

#[derive(Clone, Debug)]
pub(crate) struct Changes {
    pub methods: Vec<String>,
    pub modules: Vec<String>,
    pub changes: Vec<Change>,
}

/// A shop, and what its tests found for each set of defects. They always find the same.
#[derive(Debug)]
pub(crate) struct Bench {
    shop: Shop,
    found: HashMap<Vec<Defect>, Vec<Finding>>,
}

impl Bench {
    pub(crate) fn start() -> Result<Self> {
        Ok(Self { shop: Shop::start()?, found: HashMap::new() })
    }

    pub(crate) fn changes(&mut self, count: usize, seed: Seed) -> Result<Changes> {
        let (mut rng, mut changes) = (seed.rng(), Vec::new());
        while changes.len() < count {
            let methods = CartMethod::ALL.map(|_| rng.random_bool(TOUCHED)).to_vec();
            let touched =
                CartMethod::ALL.into_iter().zip(&methods).filter(|(_, touched)| **touched);
            let defects = touched.flat_map(|((method, _), _)| method.defects());
            let defects = defects.filter(|_| rng.random_bool(SLIP)).collect();
            if methods.contains(&true) {
                changes.push(Change { methods, modules: self.test(defects)? });
            }
        }
        let methods = CartMethod::ALL.map(|(_, name)| name.into()).into();
        Ok(Changes { methods, modules: Module::ALL.map(|(_, name)| name.into()).into(), changes })
    }

    fn test(&mut self, defects: Vec<Defect>) -> Result<Vec<Finding>> {
        let entry = match self.found.entry(defects) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(entry) => entry,
        };
        self.shop.reset(entry.key());
        let find = |(module, _): (Module, _)| {
            let tests = module.test(&self.shop)?;
            Ok(Finding {
                broken: tests.iter().any(|test| !test.passed),
                smoke_fails: !tests[0].passed,
                full_effort: tests.iter().map(|test| test.requests).sum(),
                smoke_effort: tests[0].requests,
            })
        };
        Ok(entry.insert(Module::ALL.into_iter().map(find).collect::<Result<_>>()?).clone())
    }
}

impl Changes {
    /// A full test counts as one unit of effort, and a smoke test as none.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let table =
            table::Table::read(Input::open(path)?.on_note(|note| eprintln!("note: {note}")))?;
        Self::from_table(&table).with_context(|| path.display().to_string())
    }

    fn from_table(table: &table::Table) -> Result<Self> {
        let names = |kind: &str| -> Vec<String> {
            let named = table.header().iter().filter_map(|name| name.split_once(':'));
            named.filter(|it| it.0.eq_ignore_ascii_case(kind)).map(|it| it.1.into()).collect()
        };
        let column = |kind: &str, name: &String| -> Result<Vec<bool>> {
            let numbers = table.numbers(table.column(&format!("{kind}:{name}"))?)?;
            let flag = |(row, number)| match number {
                Some(flag @ (0.0 | 1.0)) => Ok(flag == 1.0),
                _ => bail!("line {}: the cell of {kind}:{name} must be 0 or 1", table.line(row)),
            };
            numbers.into_iter().enumerate().map(flag).collect()
        };
        let columns = |kind, names: &[String]| {
            names.iter().map(|it| column(kind, it)).collect::<Result<Vec<_>>>()
        };
        let (methods, modules) = (names("changed"), names("defect"));
        ensure!(
            !methods.is_empty() && !modules.is_empty(),
            "it needs columns called changed:METHOD and defect:MODULE"
        );
        ensure!(table.row_count() >= 4, "it needs at least 4 changes");
        let (changed, broken) = (columns("changed", &methods)?, columns("defect", &modules)?);
        let smoke =
            if names("smoke").is_empty() { Vec::new() } else { columns("smoke", &modules)? };
        let change = |row: usize| {
            let finding = |module: usize| {
                let broken = broken[module][row];
                let smoke_fails = broken && smoke.get(module).is_some_and(|column| column[row]);
                Finding { broken, smoke_fails, full_effort: 1, smoke_effort: 0 }
            };
            let methods = changed.iter().map(|column| column[row]).collect();
            Change { methods, modules: (0..modules.len()).map(finding).collect() }
        };
        let changes = (0..table.row_count()).map(change).collect();
        Ok(Self { methods, modules, changes })
    }

    /// The table that [`read`](Self::read) takes.
    pub(crate) fn table(&self) -> Table<'static> {
        let kinds =
            [("changed", &self.methods), ("defect", &self.modules), ("smoke", &self.modules)];
        let header = kinds
            .into_iter()
            .flat_map(|(kind, names)| names.iter().map(move |name| format!("{kind}:{name}")));
        let mut table = Table::new(header);
        for Change { methods, modules } in &self.changes {
            let found =
                modules.iter().map(|it| it.broken).chain(modules.iter().map(|it| it.smoke_fails));
            table.push(methods.iter().copied().chain(found).map(|flag| usize::from(flag).into()));
        }
        table
    }
}
