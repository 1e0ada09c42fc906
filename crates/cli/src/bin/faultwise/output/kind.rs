//! The kinds of file that commands write, and how each is recognized by its content.

use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::Result;
use faultwise_bayesnet::Network;
use faultwise_core::model_file::Stored;
use faultwise_io::Input;
use faultwise_svm::libsvm::Scaling;
use serde::Deserialize;

/// How much of a file is read to recognize it by its start.
const START_BYTES: usize = 1024;

/// A kind of file that some command writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FileKind<'a> {
    Page,
    Sarif,
    /// A JSON model file with this [`Stored::KIND`].
    Model(&'static str),
    Network,
    /// A CSV table that starts with this header line.
    Table(&'a str),
    MemoryRecording,
    TestHistory,
    SvmModel,
    LinearModel,
    SvmRanges,
    SvmPredictions,
}

impl FileKind<'_> {
    /// What messages call a file of this kind.
    pub(super) fn name(self) -> String {
        match self {
            Self::Page => "a page that Faultwise wrote".into(),
            Self::Sarif => "a SARIF log that Faultwise wrote".into(),
            Self::Model(kind) => format!("a model file of the kind {kind:?}"),
            Self::Network => "a Bayesian network".into(),
            Self::Table(_) => "a table with the same columns".into(),
            Self::MemoryRecording => "a recording of `aging watch`".into(),
            Self::TestHistory => "a test history".into(),
            Self::SvmModel => "a LIBSVM model".into(),
            Self::LinearModel => "a LIBLINEAR model".into(),
            Self::SvmRanges => "a LIBSVM range file".into(),
            Self::SvmPredictions => "a file of predictions".into(),
        }
    }

    /// Whether the file at `path` is of this kind. A file that cannot be read is of no kind.
    pub(super) fn describes(self, path: &Path) -> bool {
        let starts_with = |prefix: &str| Ok(start_of(path, prefix.len())? == prefix);
        let recognized = match self {
            Self::Page => is_our_page(path),
            Self::Sarif => is_our_sarif(path),
            Self::Model(kind) => is_model(path, kind),
            Self::Network => Ok(is_network(path)),
            Self::Table(header) => has_header(path, header),
            Self::MemoryRecording => starts_with("# faultwise aging recording "),
            // The store itself refuses the databases of other programs.
            Self::TestHistory => starts_with("SQLite format 3\0"),
            Self::SvmModel => is_svm_model(path),
            Self::LinearModel => is_linear_model(path),
            Self::SvmRanges => Ok(Scaling::open(path).is_ok()),
            Self::SvmPredictions => is_svm_predictions(path),
        };
        recognized.unwrap_or(false)
    }
}

/// Reads the first `length` bytes of a file as text.
fn start_of(path: &Path, length: usize) -> Result<String> {
    let mut start = Vec::new();
    Input::open(path)?.take(length as u64).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start).into_owned())
}

fn has_header(path: &Path, header: &str) -> Result<bool> {
    Ok(start_of(path, header.len() + 1)?.lines().next() == Some(header.trim_end_matches('\n')))
}

/// Our pages differ from a user's own HTML by the security policy in their head.
fn is_our_page(path: &Path) -> Result<bool> {
    let start = start_of(path, START_BYTES)?;
    Ok(start.starts_with("<!DOCTYPE html>")
        && start.contains("content=\"default-src 'none'; style-src 'unsafe-inline'"))
}

fn is_our_sarif(path: &Path) -> Result<bool> {
    #[derive(Deserialize)]
    struct Log {
        runs: [Run; 1],
    }
    #[derive(Deserialize)]
    struct Run {
        tool: serde_json::Value,
    }

    let Log { runs: [run] } = serde_json::from_reader(BufReader::new(Input::open(path)?))?;
    Ok(run.tool["driver"]["name"] == "Faultwise")
}

/// Whether the file is a JSON model of this `kind`. Its version is not compared here, because
/// saving refuses a newer one with a better message.
fn is_model(path: &Path, kind: &str) -> Result<bool> {
    #[derive(Deserialize)]
    struct Header {
        kind: String,
    }

    let header: Header = serde_json::from_reader(BufReader::new(Input::open(path)?))?;
    Ok(header.kind == kind)
}

fn is_network(path: &Path) -> bool {
    is_model(path, Network::KIND).unwrap_or(false)
        || is_our_dot_graph(path).unwrap_or(false)
        || Network::open(path).is_ok()
}

/// Our DOT files list quoted nodes and arcs, with no attributes or comments.
fn is_our_dot_graph(path: &Path) -> Result<bool> {
    let is_node_or_arc = |line: &str| line.starts_with("  \"") && line.ends_with("\";");
    Ok(has_header(path, "digraph {")?
        && Input::open(path)?
            .into_text()?
            .lines()
            .skip(1)
            .all(|line| line == "}" || (is_node_or_arc(line) && !line.contains("\" ["))))
}

fn is_svm_model(path: &Path) -> Result<bool> {
    starts_with_keys(path, "svm_type", "kernel_type")
}

fn is_linear_model(path: &Path) -> Result<bool> {
    starts_with_keys(path, "solver_type", "nr_class")
}

/// Whether the file starts with the key `first`, one value, and the key `second`.
fn starts_with_keys(path: &Path, first: &str, second: &str) -> Result<bool> {
    let start = start_of(path, START_BYTES)?;
    let words: Vec<&str> = start.split_whitespace().take(3).collect();
    Ok(matches!(words[..], [key, _, next_key] if key == first && next_key == second))
}

/// Predictions have one number on each line. With probabilities, they have a header, and on each
/// line as many numbers as the header has words.
fn is_svm_predictions(path: &Path) -> Result<bool> {
    let are_numbers = |words: &[&str]| words.iter().all(|word| word.parse::<f64>().is_ok());
    let mut lines = Input::open(path)?.into_lines();
    let mut columns = 1;
    while let Some(line) = lines.next_line()? {
        let words: Vec<&str> = str::from_utf8(line.bytes)?.split_whitespace().collect();
        let is_header = match &words[..] {
            ["labels", classes @ ..] => are_numbers(classes),
            other => other == ["label", "normal", "outlier"],
        };
        if line.number == 1 && is_header {
            columns = words.len();
        } else if words.len() != columns || !are_numbers(&words) {
            return Ok(false);
        }
    }
    Ok(true)
}
