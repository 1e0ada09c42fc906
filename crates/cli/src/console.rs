//! Where results, remarks and errors go.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use faultwise_bayesnet::Network;
use faultwise_core::model_file::{self, Stored};
use faultwise_io::{Input, ReadError};
use faultwise_report::{Page, printable};
use serde::Serialize;

use crate::output::{self, FileKind};
use crate::progress::{ProgressBar, StatusLine};

/// For the answer itself: `{STRONG}text{STRONG:#}`.
pub(crate) const STRONG: Style = Style::new().bold();
const ALARM: Style = AnsiColor::Red.on_default().bold();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// For a person
    #[default]
    Text,
    /// One JSON document
    Json,
    /// The main table
    Csv,
}

/// A command's result in each [`Format`]. Its JSON is what it serializes to.
pub(crate) trait Answer: Serialize {
    /// The answer first, in a screenful. Styles are dropped where they are not wanted, and text from
    /// the user's files must go through a `Table` or [`printable`].
    fn text(&self, out: &mut dyn Write) -> io::Result<()>;

    /// The main table.
    fn csv(&self, out: &mut dyn Write) -> io::Result<()>;
}

#[derive(Debug)]
pub(crate) struct Console {
    format: Format,
    quiet: bool,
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
                answer.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Inert))?;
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

    /// Prints a file's content: as it is into a pipe, and as mere text on a terminal.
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
            shown(&String::from_utf8_lossy(&content)).try_for_each(|line| writeln!(out, "{line}"))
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

    /// Opens an input file. Whatever its reader skips or assumes is printed as a remark.
    pub(crate) fn open(&self, path: &Path) -> Result<Input<'_>, ReadError> {
        Ok(Input::open(path)?.on_note(|note| self.remark(format_args!("note: {note}"))))
    }

    /// A monitor for long work. Its bar gives way to the spinner when it is dropped.
    pub(crate) fn progress(&self) -> ProgressBar {
        ProgressBar(self.line.clone())
    }

    /// Says something beside the result, in one line.
    pub(crate) fn remark(&self, text: impl Display) {
        if !self.quiet {
            self.say(format_args!("{}", printable(&text.to_string())));
        }
    }

    /// Says that the result is not what was asked for, even under `--quiet`.
    pub(crate) fn warning(&self, text: impl Display) {
        self.say(format_args!("{STRONG}warning:{STRONG:#} {}", printable(&text.to_string())));
    }

    /// Passes on what another program said, to explain an error.
    pub(crate) fn relay(&self, output: &str) {
        shown(&anstream::adapter::strip_str(output).to_string()).for_each(|line| self.say(line));
    }

    pub(crate) fn error(&self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        self.say(format_args!("{ALARM}error:{ALARM:#} {}", printable(&message)));
    }

    fn say(&self, line: impl Display) {
        // There is nowhere left to report that standard error is closed.
        _ = self.line.paused(|| writeln!(anstream::stderr(), "{line}"));
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.line.hide();
    }
}

/// The lines of `text`, with nothing in them that would steer a terminal.
fn shown(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| printable(&line.replace('\t', "    ")).into_owned())
}

type Out = BufWriter<io::StdoutLock<'static>>;

/// JSON that also escapes what would steer a terminal, which the standard does not require.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let is_inert = |text: &str| printable(text).len() == text.len();
        if is_inert(text) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|letter| match is_inert(&letter.to_string()) {
            true => write!(out, "{letter}"),
            false => write!(out, "\\u{:04x}", u32::from(letter)),
        })
    }
}
