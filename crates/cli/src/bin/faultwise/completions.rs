//! `faultwise completions`: prints a script that makes a shell complete the commands and options.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::console::Console;
use crate::{Cli, Status};

/// Print completions for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  source <(faultwise completions bash)")]
pub(crate) struct Arguments {
    /// The shell to complete in
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn run(arguments: &Arguments, console: &Console) -> Result<Status> {
    // The script is written to memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "faultwise", &mut script);
    console.print(|out| out.write_all(&script))?;
    Ok(Status::Done)
}
