//! `faultwise bayes convert`: writes a network in another format.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use faultwise_bayesnet::{Format, Network};
use faultwise_report::write_csv;
use serde::Serialize;

use crate::console::{Answer, Console};

/// Write a network in another format
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("where").required(true))]
pub(super) struct Arguments {
    /// A network in BIF, XMLBIF, Hugin NET or XDSL
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// The file to write: .bif, .xmlbif, .dot or .json
    #[arg(group = "where", value_parser = crate::output::network())]
    file: Option<PathBuf>,
    /// The same as FILE
    #[arg(long, short, value_name = "FILE", group = "where", value_parser = crate::output::network())]
    output: Option<PathBuf>,
    /// Print it in this format instead
    #[arg(long, value_enum, value_name = "FORMAT", group = "where", ignore_case = true)]
    to: Option<OutputFormat>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum OutputFormat {
    Bif,
    Xmlbif,
    Dot,
    Json,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes convert model.xdsl model.bif
  faultwise bayes convert model.bif --to dot | dot -Tpdf > model.pdf";

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<()> {
    let network = Network::open(&arguments.network)?;
    if let Some(path) = arguments.file.as_ref().or(arguments.output.as_ref()) {
        crate::output::check_not_an_input(path, &[&arguments.network])?;
        console.save_network(path, &network)?;
        let file = path.display().to_string();
        return console.answer(&Converted {
            file,
            nodes: network.variables().len(),
            arcs: network.dag().arcs(),
        });
    }
    ensure!(
        console.is_for_a_person() || matches!(arguments.to, Some(OutputFormat::Json)),
        "--to and --format exclude each other"
    );
    let format = match arguments.to {
        None | Some(OutputFormat::Bif) => Format::Bif,
        Some(OutputFormat::Xmlbif) => Format::XmlBif,
        Some(OutputFormat::Dot) => Format::Dot,
        Some(OutputFormat::Json) => Format::Json,
    };
    console.print_file(|out| network.write(format, out))
}

/// The JSON and CSV output after a file has been written.
#[derive(Serialize)]
struct Converted<'a> {
    file: String,
    nodes: usize,
    arcs: Vec<(&'a str, &'a str)>,
}

impl Answer for Converted<'_> {
    /// Prints nothing, because saving has already reported the file's name.
    fn text(&self, _: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        write_csv(out, ["from", "to"], self.arcs.iter().map(|&(from, to)| [from.into(), to.into()]))
    }
}
