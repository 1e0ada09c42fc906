//! `faultwise select import` and `faultwise select merge`: add other histories to a history file.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::select::{self, Added};
use faultwise_report::{Table, counted};

use super::database::{DatabaseOption, check_is_history};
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

pub(super) fn import(arguments: &ImportArguments, console: &Console) -> Result<()> {
    let ImportArguments { history, database, prefix } = arguments;
    check_is_history(&database.db)?;
    let added =
        select::import(history, &database.db, prefix.prefix.as_deref(), &console.reporter())?;
    console.answer(&added)
}

pub(super) fn merge(arguments: &MergeArguments, console: &Console) -> Result<()> {
    let MergeArguments { databases, output, prefix } = arguments;
    check_is_history(output)?;
    let added = select::merge(databases, output, prefix.prefix.as_deref(), &console.reporter())?;
    console.answer(&added)
}

impl Answer for Added {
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
