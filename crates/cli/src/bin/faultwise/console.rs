//! Prints results to standard output, and remarks and errors to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use faultwise_bayesnet::Network;
use faultwise_core::model_file::{self, Stored};
use faultwise_report::{Page, printable};
use serde::Serialize;

use crate::output::{self, FileKind};
use crate::progress::{ProgressBar, StatusLine};
use crate::reporter::ConsoleReporter;

/// Bold text for the main result, used as `{STRONG}text{STRONG:#}`.
pub(crate) const STRONG: Style = Style::new().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Readable text
    #[default]
    Text,
    /// One JSON document
    Json,
    /// The main table
    Csv,
}

/// A command's result in each [`Format`]. Its JSON is what it serializes to.
pub(crate) trait Answer: Serialize {
    /// Writes about a screenful of text, with the main result first. The console strips styles if
    /// needed. Text from the user's files must go through a `Table` or [`printable`].
    fn text(&self, out: &mut dyn Write) -> io::Result<()>;

    /// Writes the main table as CSV.
    fn csv(&self, out: &mut dyn Write) -> io::Result<()>;
}

/// The terminal as the commands see it. All their printing goes through here.
#[derive(Debug)]
pub(crate) struct Console {
    format: Format,
    quiet: bool,
    /// The progress bar or spinner, which is cleared before anything is printed.
    line: StatusLine,
}

impl Console {
    pub(crate) fn new(format: Format, quiet: bool) -> Self {
        Self { format, quiet, line: StatusLine::new(!quiet) }
    }

    /// Whether the answer is printed as text, and so can explain itself.
    pub(crate) fn is_for_a_person(&self) -> bool {
        self.format == Format::Text
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Whether the answer is text, and `--quiet` was given.
    pub(crate) fn is_hushed(&self) -> bool {
        self.quiet && self.is_for_a_person()
    }

    /// Prints the result in the format that was asked for.
    pub(crate) fn answer(&self, answer: &impl Answer) -> Result<()> {
        self.print(|out| match self.format {
            Format::Text => {
                let styled = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
                let mut text = Vec::new();
                answer.text(&mut text)?;
                if !styled {
                    text = anstream::adapter::strip_bytes(&text).into_vec();
                }
                out.write_all(&text)
            }
            Format::Json => {
                answer.serialize(&mut serde_json::Serializer::with_formatter(
                    &mut *out,
                    TerminalSafeJson,
                ))?;
                writeln!(out)
            }
            Format::Csv => answer.csv(out),
        })
    }

    /// Writes to standard output. A closed pipe is no error, so a gate keeps its exit status.
    pub(crate) fn print(&self, fill: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        match self.line.paused(|| fill(&mut out).and_then(|()| out.flush())) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        }
    }

    /// Prints a file's content: unchanged into a pipe, and with control characters escaped on a
    /// terminal.
    pub(crate) fn print_file(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.print(|out| {
            if !io::stdout().is_terminal() {
                return fill(out);
            }
            let mut content = Vec::new();
            fill(&mut content)?;
            for line in printable_lines(&String::from_utf8_lossy(&content)) {
                writeln!(out, "{line}")?;
            }
            Ok(())
        })
    }

    /// Writes a file of this `kind` atomically, and says so.
    pub(crate) fn save(
        &self,
        path: &Path,
        kind: FileKind<'_>,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        output::write(path, kind, fill)?;
        self.remark_saved(path);
        Ok(())
    }

    /// Writes a model file atomically, and says so.
    pub(crate) fn save_model<M: Stored>(&self, path: &Path, model: &M) -> Result<()> {
        output::check_replaceable(path, FileKind::Model(M::KIND))?;
        model_file::save(model, path)?;
        self.remark_saved(path);
        Ok(())
    }

    /// Writes a network atomically, in the format of the path's extension, and says so.
    pub(crate) fn save_network(&self, path: &Path, network: &Network) -> Result<()> {
        output::check_replaceable(path, FileKind::Network)?;
        network.save(path).with_context(|| format!("cannot write {}", path.display()))?;
        self.remark_saved(path);
        Ok(())
    }

    /// Writes the page of `--html`.
    pub(crate) fn save_page(&self, path: &Path, page: &Page<'_>) -> Result<()> {
        self.save(path, FileKind::Page, |out| write!(out, "{page}"))
    }

    fn remark_saved(&self, path: &Path) {
        self.remark(format_args!("Wrote {}", path.display()));
    }

    /// A monitor for long work. When it is dropped, the spinner replaces its bar.
    pub(crate) fn progress(&self) -> ProgressBar {
        ProgressBar(self.line.clone())
    }

    /// What a job of the library reports to.
    pub(crate) fn reporter(&self) -> ConsoleReporter<'_> {
        ConsoleReporter::new(self)
    }

    /// Prints one line to standard error, unless `--quiet` was given.
    pub(crate) fn remark(&self, text: impl Display) {
        if !self.quiet {
            self.print_to_stderr(format_args!("{}", printable(&text.to_string())));
        }
    }

    /// Prints a warning, even under `--quiet`.
    pub(crate) fn warning(&self, text: impl Display) {
        self.print_to_stderr(format_args!(
            "{STRONG}warning:{STRONG:#} {}",
            printable(&text.to_string())
        ));
    }

    /// Prints another program's output to standard error, to explain an error.
    pub(crate) fn relay(&self, output: &str) {
        for line in printable_lines(&anstream::adapter::strip_str(output).to_string()) {
            self.print_to_stderr(line);
        }
    }

    pub(crate) fn error(&self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        self.print_to_stderr(format_args!("{ERROR}error:{ERROR:#} {}", printable(&message)));
    }

    fn print_to_stderr(&self, line: impl Display) {
        // There is nowhere left to report that standard error is closed.
        _ = self.line.paused(|| writeln!(anstream::stderr(), "{line}"));
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.line.hide();
    }
}

/// The lines of `text`, with terminal control characters escaped.
fn printable_lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| printable(&line.replace('\t', "    ")).into_owned())
}

/// Buffered standard output.
type Out = BufWriter<io::StdoutLock<'static>>;

/// A JSON formatter that also escapes the terminal control characters that JSON allows unescaped.
struct TerminalSafeJson;

impl serde_json::ser::Formatter for TerminalSafeJson {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let is_printable = |text: &str| printable(text).len() == text.len();
        if is_printable(text) {
            return out.write_all(text.as_bytes());
        }
        for character in text.chars() {
            if is_printable(&character.to_string()) {
                write!(out, "{character}")?;
            } else {
                write!(out, "\\u{:04x}", u32::from(character))?;
            }
        }
        Ok(())
    }
}
