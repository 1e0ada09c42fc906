//! `faultwise select import` and `faultwise select merge`: add other histories to a history file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use faultwise_report::{Table, counted};
use faultwise_testselect::{BuildCheck, History, Store, StoreProblem};
use serde::Serialize;

use super::database::{DatabaseOption, create_store, read_csv_history, read_store};
use crate::console::{Answer, Console, STRONG};

/// Add a history from CSV files
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  faultwise select import exported/ --db tests.db")]
pub(super) struct ImportArguments {
    /// A folder with changes.csv (build, timestamp, path) and results.csv (build, test, outcome, seconds)
    history: PathBuf,
    #[command(flatten)]
    database: DatabaseOption,
    #[command(flatten)]
    prefix: PrefixOption,
}

/// Merge history files, such as those of CI shards
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  faultwise select merge shard-*/tests.db -o .faultwise/tests.db"
)]
pub(super) struct MergeArguments {
    /// The history files
    #[arg(required = true, value_name = "DB")]
    databases: Vec<PathBuf>,
    /// The history file to add them to. Its own builds are kept
    #[arg(long, short, value_name = "DB", value_parser = crate::output::any_but_dash())]
    output: PathBuf,
    #[command(flatten)]
    prefix: PrefixOption,
}

#[derive(Debug, clap::Args)]
struct PrefixOption {
    /// Put this text before each build's id, to keep it apart from another build with the same number
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
}

impl PrefixOption {
    fn apply(&self, history: History) -> History {
        match &self.prefix {
            Some(prefix) => history.with_id_prefix(prefix),
            None => history,
        }
    }
}

pub(super) fn import(arguments: &ImportArguments, console: &Console) -> Result<()> {
    let history = arguments.prefix.apply(read_csv_history(&arguments.history, console)?);
    add_histories(&[history], BuildCheck::Exports, &arguments.database.db, console)
}

pub(super) fn merge(arguments: &MergeArguments, console: &Console) -> Result<()> {
    let mut histories = Vec::new();
    for path in &arguments.databases {
        histories.push(arguments.prefix.apply(read_store(path, Store::history)?));
    }
    add_histories(&histories, BuildCheck::Shards, &arguments.output, console)
}

/// Adds all `histories` to `database`, or none. `check` says when two builds with one id conflict.
fn add_histories(
    histories: &[History],
    check: BuildCheck,
    database: &Path,
    console: &Console,
) -> Result<()> {
    let mut store = create_store(database)?;
    let added = match store.import_with(histories, check, &console.progress()) {
        Err(error) if matches!(error.problem, StoreProblem::DifferentBuild { .. }) => bail!(
            "nothing was added to {}: {}; add each history on its own, with a --prefix for its builds",
            database.display(),
            error.problem
        ),
        result => result?,
    };
    console.answer(&Summary { added, builds: store.ranker()?.build_count() })
}

/// The number of builds that were added or updated, and the number that the history now has.
#[derive(Debug, Serialize)]
struct Summary {
    added: usize,
    builds: usize,
}

impl Answer for Summary {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let added = counted(self.added, "build");
        let total = self.builds;
        writeln!(
            out,
            "{STRONG}Added or updated {added}{STRONG:#}; the history has {total} with results"
        )
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["added", "builds"]);
        table.push([self.added.into(), self.builds.into()]);
        table.write_csv(out)
    }
}
