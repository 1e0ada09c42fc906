//! Reading tables and dynamic networks, and the options that control it.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use faultwise::bayes::Table;
use faultwise_bayesnet::{BayesError, ColumnError, CsvReader, DynamicNetwork, Network, ReadError};

/// The columns and cells of a table that are ignored.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Reading the table")]
pub(super) struct TableOptions {
    /// Leave out a column. May be given several times
    #[arg(long, value_name = "COLUMN")]
    drop: Vec<String>,
    /// Treat cells with this text, such as NA, as not observed, like empty cells
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
}

impl TableOptions {
    pub(super) fn reader(&self) -> CsvReader {
        let mut reader = CsvReader::new();
        for column in &self.drop {
            reader = reader.drop(column);
        }
        for text in &self.missing {
            reader = reader.missing(text);
        }
        reader
    }
}

/// The columns that group a table's rows into runs and order their steps.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Dynamic networks")]
pub(super) struct SequenceOptions {
    /// The column that identifies the run [default: all rows are one run]
    #[arg(long, value_name = "COLUMN")]
    sequence: Option<String>,
    /// The column that numbers the steps of a run [default: the order of the rows]
    #[arg(long, value_name = "COLUMN")]
    step: Option<String>,
}

impl SequenceOptions {
    /// Whether the user asked for a dynamic network, by naming either column.
    pub(super) fn is_dynamic(&self) -> bool {
        self.sequence.is_some() || self.step.is_some()
    }

    pub(super) fn table(&self, path: &Path, reader: CsvReader) -> Table {
        Table {
            path: path.into(),
            reader,
            sequence: self.sequence.clone(),
            step: self.step.clone(),
        }
    }
}

/// Extends an error about a column with the options that would let the table be read.
pub(super) fn with_advice(error: anyhow::Error) -> anyhow::Error {
    const DROP: &str = "leave a column out with --drop COLUMN";
    const SEQUENCE: &str = "name the columns of a run's steps with --sequence and --step";

    let Some(ReadError { cause, .. }) = error.downcast_ref() else { return error };
    if let Some(columns) = cause.downcast_ref::<ColumnError>() {
        let mut advice = Vec::new();
        if columns.ids.iter().chain(&columns.measurements).any(|name| is_sequence_column(name)) {
            advice.push(SEQUENCE);
        }
        if !columns.measurements.is_empty() {
            advice.push("cut measurements into bins with --bins 4");
        }
        advice.extend([DROP, "or take its values as states with --keep COLUMN"]);
        return anyhow!("{error}; {}", advice.join(", "));
    }
    match cause.downcast_ref() {
        Some(BayesError::UnknownVariable { name, .. }) if is_sequence_column(name) => {
            anyhow!("{error}; {SEQUENCE}, or {DROP}")
        }
        Some(BayesError::UnknownVariable { .. } | BayesError::NoStates { .. }) => {
            anyhow!("{error}; {DROP}")
        }
        _ => error,
    }
}

/// Whether a column's name suggests that it identifies runs or numbers their steps.
fn is_sequence_column(name: &str) -> bool {
    ["sequence", "run", "step", "trial"].iter().any(|word| name.eq_ignore_ascii_case(word))
}

/// Reads a network, and checks that it is a dynamic one.
pub(super) fn open_dynamic(path: &Path) -> Result<DynamicNetwork> {
    DynamicNetwork::new(Network::open(path)?).with_context(|| path.display().to_string())
}
