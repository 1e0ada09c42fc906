//! `faultwise select import` and `merge`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use faultwise_report::{Table, counted};
use faultwise_testselect::{History, Store};
use serde::Serialize;

use super::{Database, create_store};
use crate::console::{Answer, Console, STRONG};

/// Add a history in CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  faultwise select import exported/ --db tests.db")]
pub(super) struct Import {
    /// A folder with changes.csv (build, timestamp, path) and results.csv (build, test, outcome, seconds)
    history: PathBuf,
    #[command(flatten)]
    database: Database,
}

/// Join histories, such as those of CI shards
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  faultwise select merge shard-*/tests.db -o .faultwise/tests.db"
)]
pub(super) struct Merge {
    /// The histories
    #[arg(required = true, value_name = "DB")]
    databases: Vec<PathBuf>,
    /// The history to add them to. What it already holds is kept
    #[arg(long, short, value_name = "DB", value_parser = crate::output::not_standard())]
    output: PathBuf,
}

pub(super) fn import(arguments: &Import, console: &Console) -> Result<()> {
    let history = History::open_with(&arguments.history, &console.progress())?;
    add(&[history], &arguments.database.db, console)
}

pub(super) fn merge(arguments: &Merge, console: &Console) -> Result<()> {
    let histories = arguments.databases.iter().map(|path| super::read_store(path, Store::history));
    add(&histories.collect::<Result<Vec<_>, _>>()?, &arguments.output, console)
}

fn add(histories: &[History], database: &Path, console: &Console) -> Result<()> {
    let mut store = create_store(database)?;
    let added = store.import_with(histories, &console.progress())?;
    console.answer(&Added { added, builds: store.ranker()?.build_count() })
}

#[derive(Debug, Serialize)]
struct Added {
    added: usize,
    builds: usize,
}

impl Answer for Added {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let added = counted(self.added, "build");
        writeln!(
            out,
            "{STRONG}Added or amended {added}{STRONG:#}; the history has {} with results",
            self.builds
        )
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new(["added", "builds"]);
        table.push([self.added.into(), self.builds.into()]);
        table.write_csv(out)
    }
}
