//! `faultwise select`

mod goal;
mod order;
mod record;
mod replay;
mod transfer;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use faultwise_core::Seed;
use faultwise_runner::{Head, Repository};
use faultwise_testselect::{Change, Input, Store, StoreError};

use crate::Status;
use crate::console::Console;

/// Put the tests that will fail first, and leave out those that will not
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  faultwise select record target/nextest/ci/junit.xml --base origin/main
  faultwise select order --base origin/main --budget 20%
  faultwise select replay --html savings.html";

#[derive(Debug, clap::Subcommand)]
enum Command {
    Record(record::Arguments),
    Order(order::Arguments),
    Import(transfer::Import),
    Merge(transfer::Merge),
    Replay(replay::Arguments),
}

pub(crate) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<Status> {
    match &arguments.command {
        Command::Record(arguments) => record::run(arguments, console),
        Command::Order(arguments) => order::run(arguments, console),
        Command::Import(arguments) => transfer::import(arguments, console),
        Command::Merge(arguments) => transfer::merge(arguments, console),
        Command::Replay(arguments) => replay::run(arguments, seed, console),
    }?;
    Ok(Status::Done)
}

#[derive(Debug, clap::Args)]
struct Database {
    /// The history
    #[arg(long, value_name = "FILE", default_value = ".faultwise/tests.db", value_parser = crate::output::not_standard())]
    db: PathBuf,
}

/// Opens a history to add to. Git is told to ignore our own folder, since a history that was
/// committed would go back in time with each switch of branch.
fn create_store(path: &Path) -> Result<Store> {
    let new_folder = path.parent().filter(|it| it.ends_with(".faultwise") && !it.exists());
    crate::output::check_replaceable(path, crate::output::FileKind::TestHistory)?;
    let store = Store::create(path)?;
    if let Some(file) = new_folder.map(|folder| folder.join(".gitignore")) {
        fs::write(&file, "*\n").with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(store)
}

/// Reads from the history at `path`. SQLite needs a plain file, so a compressed or piped one is copied.
fn read_store<T>(path: &Path, read: impl FnOnce(&Store) -> Result<T, StoreError>) -> Result<T> {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if !(ending == "gz" || ending == "xz" || path == Path::new("-")) {
        return Ok(read(&Store::open(path)?)?);
    }
    let (mut input, mut copy) = (Input::open(path)?, tempfile::NamedTempFile::new()?);
    std::io::copy(&mut input, &mut copy).with_context(|| input.name().to_owned())?;
    let result = Store::open(copy.path()).and_then(|store| read(&store));
    result.map_err(|error| anyhow!("{}: {}", input.name(), error.problem))
}

/// What is being tested.
#[derive(Debug, clap::Args)]
struct Changed {
    /// The change is all that differs from where HEAD forked from this revision, committed or not
    #[arg(long, value_name = "REV", conflicts_with = "changed")]
    base: Option<String>,
    /// The change is the paths in this file, one to a line
    #[arg(long, value_name = "FILE")]
    changed: Option<PathBuf>,
    /// The branch. A test that failed on it runs there until it passes [default: git's]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
}

impl Changed {
    fn is_known(&self) -> bool {
        self.base.is_some() || self.changed.is_some()
    }

    /// What is checked out, which is nothing outside a repository, and the change.
    fn read(&self) -> Result<(Head, Change)> {
        // Waiting for git is most of a small job, so its processes run side by side.
        let (head, change) = std::thread::scope(|scope| {
            let head = scope.spawn(|| Repository::around(".").head().unwrap_or_default());
            let change = self.paths();
            (head.join().unwrap_or_default(), change)
        });
        let branch = self.branch.clone().or_else(|| head.branch.clone());
        Ok((head, change?.on_branch(branch.unwrap_or_default())))
    }

    fn paths(&self) -> Result<Change> {
        Ok(match (&self.base, &self.changed) {
            (Some(base), _) => {
                let paths =
                    Repository::around(".").changed_files(base).context("--base cannot be used")?;
                Change::new(paths.iter().filter(|path| !path.contains(".faultwise/")))
            }
            (None, Some(file)) => Change::open(file)?,
            (None, None) => Change::default(),
        })
    }
}
