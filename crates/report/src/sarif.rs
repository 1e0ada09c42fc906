//! Output in SARIF 2.1.0, the format that code hosts use to annotate lines in a code review.

use std::io;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::printable;

/// The characters that are percent-encoded when a path becomes a URI.
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');

/// A SARIF log with the findings of one rule, each at a line of a file.
///
/// ```
/// let mut log = faultwise_report::Sarif::new("suspect-line", "A line that may be at fault");
/// log.push("src/my cart.rs", 7, 0.9, "It ran in [1] failing test.");
/// let mut json = Vec::new();
/// log.write(&mut json)?;
/// assert!(String::from_utf8_lossy(&json).contains("src/my%20cart.rs"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sarif {
    rule: &'static str,
    description: &'static str,
    help: &'static str,
    results: Vec<Value>,
}

impl Sarif {
    /// Creates an empty log for the rule with this id.
    pub fn new(rule: &'static str, description: &'static str) -> Self {
        Self { rule, description, help: description, results: Vec::new() }
    }

    /// Sets the rule's full description, which also says what to do about a finding.
    #[must_use]
    pub fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    /// Adds a finding with a `weight` from 0 to 1. The first finding is a warning, and the rest are
    /// notes.
    pub fn push(&mut self, path: &str, line: u32, weight: f64, message: &str) {
        self.push_with_text(path, line, "", weight, message);
    }

    /// Does the same as [`push`](Self::push), and marks the `line_text` without its indentation.
    pub fn push_with_text(
        &mut self,
        path: &str,
        line: u32,
        line_text: &str,
        weight: f64,
        message: &str,
    ) {
        // SARIF counts columns from 1, in the units of UTF-16.
        let end_column = line_text.encode_utf16().count() + 1;
        let start_column = end_column - line_text.trim_start().encode_utf16().count();
        // In a SARIF message, brackets would make a link and braces a placeholder.
        let text = printable(message)
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]")
            .replace('{', "{{")
            .replace('}', "}}");
        // Extra leading slashes are removed, because a URI would read what follows them as a host.
        let path = path.replace('\\', "/");
        let uri = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED_IN_PATHS);
        let location = if path.starts_with('/') {
            json!({ "uri": format!("file:///{uri}") })
        } else {
            json!({ "uri": uri.to_string(), "uriBaseId": "%SRCROOT%" })
        };
        self.results.push(json!({
            "ruleId": self.rule,
            "level": if self.results.is_empty() { "warning" } else { "note" },
            "rank": (100.0 * weight).clamp(0.0, 100.0),
            "message": { "text": text },
            "locations": [{ "physicalLocation": {
                "artifactLocation": location,
                "region": {
                    "startLine": line.max(1),
                    "startColumn": start_column,
                    "endLine": line.max(1),
                    "endColumn": end_column,
                },
            }}],
        }));
    }

    /// Writes the log as JSON.
    ///
    /// # Errors
    /// Fails if writing to `out` fails.
    pub fn write(&self, out: impl io::Write) -> io::Result<()> {
        let rules = [json!({
            "id": self.rule,
            "shortDescription": { "text": self.description },
            "fullDescription": { "text": self.help },
            "help": { "text": self.help },
        })];
        let driver =
            json!({ "name": "Faultwise", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
        let log = json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{ "tool": { "driver": driver }, "results": self.results }],
        });
        Ok(serde_json::to_writer_pretty(out, &log)?)
    }
}
