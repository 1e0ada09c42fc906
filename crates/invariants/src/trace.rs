//! Reading traces and tables as a stream of samples.
//!
//! `records` parses Daikon's format, and `table` reads tables. `routing` decides which points each record
//! is a sample of. `batches` collects the samples of each point, and passes them in batches to a [`Sink`]:
//! the detector or the checker.

mod batches;
#[cfg(feature = "csv")]
mod column;
mod declarations;
mod fast_path;
mod records;
mod routing;
#[cfg(feature = "csv")]
mod table;
mod values;

use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use faultwise_core::Monitor;
use faultwise_io::{Input, ReadError, plain_name};

pub(crate) use self::batches::{Batch, Sink};
use self::records::Reader;
use crate::error::{Note, TraceError};
use crate::point::Point;

/// This much of a file is read to tell a trace from a table.
const SNIFFED_BYTES: u64 = 16 << 10;

/// A file to read. If its content is given, the path only names it in messages.
#[derive(Clone, Debug)]
struct Source {
    path: PathBuf,
    content: Option<Arc<[u8]>>,
}

/// The files that make up the runs of one program. They are read, as a stream, when they are used.
///
/// Each is Daikon's declarations or trace, in either version of the format, or with the feature `csv`
/// a table with a column for each variable. It may be compressed by gzip or xz, and `-` is standard
/// input. Files named `.decls` are read first.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    sources: Vec<Source>,
    skip_bad_records: bool,
}

impl Traces {
    /// Creates an empty list of files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file.
    #[must_use]
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        self.with(Source { path: path.into(), content: None })
    }

    /// Adds the content of a file, with a `name` for messages.
    #[must_use]
    pub fn bytes(self, name: impl Into<PathBuf>, content: impl AsRef<[u8]>) -> Self {
        self.with(Source { path: name.into(), content: Some(content.as_ref().into()) })
    }

    /// Sets whether to skip a damaged record, or an exit without an entry, with a [`Note`]. By default
    /// it is an error. A record that the end of its file cuts off is always skipped.
    #[must_use]
    pub fn skip_bad_records(self, skip_bad_records: bool) -> Self {
        Self { skip_bad_records, ..self }
    }

    fn with(mut self, source: Source) -> Self {
        self.sources.push(source);
        self
    }

    /// Gives all samples to `sink`, and returns the points that they refer to.
    pub(crate) fn read(
        &self,
        sink: &mut dyn Sink,
        monitor: &dyn Monitor,
    ) -> Result<(Vec<Point>, Vec<Note>), TraceError> {
        let mut sources: Vec<&Source> = self.sources.iter().collect();
        sources.sort_by_key(|source| !source.has_extension("decls"));
        let mut reader = Reader::new(sink, monitor, self.skip_bad_records);
        #[cfg(feature = "csv")]
        let mut tables = table::Tables::default();
        for source in sources {
            let (input, is_table) = source.open()?;
            let file = input.name().to_owned();
            let has_samples = if is_table {
                #[cfg(not(feature = "csv"))]
                return Err(ReadError::new(
                    file,
                    "it is no trace, and tables need the feature `csv`",
                )
                .into());
                #[cfg(feature = "csv")]
                tables.add(input, reader.batches.sink, &mut reader.notes)?
            } else {
                // A file of declarations needs no records, unless its name says that it is a trace.
                let content = reader.read(input)?;
                content.has_records || (content.has_declarations && !source.has_extension("dtrace"))
            };
            if !has_samples {
                reader.notes.push(Note::Empty { file });
            }
            reader.batches.end_run()?;
        }
        #[cfg(feature = "csv")]
        tables.send(&mut reader.batches, &mut reader.notes)?;
        reader.finish()
    }
}

impl Source {
    /// Whether the file has this extension, apart from `.gz` or `.xz`.
    fn has_extension(&self, extension: &str) -> bool {
        plain_name(&self.path).rsplit_once('.').is_some_and(|(_, last)| last == extension)
    }

    /// Opens the file, and returns whether it is a table too. Its extension tells, or else its first line.
    fn open(&self) -> Result<(Input<'_>, bool), ReadError> {
        let mut input = match &self.content {
            Some(content) => Input::new(self.path.display(), &content[..])?,
            None => Input::open(&self.path)?,
        };
        if self.has_extension("dtrace") || self.has_extension("decls") {
            return Ok((input, false));
        }
        if self.has_extension("csv") || self.has_extension("tsv") {
            return Ok((input, true));
        }
        let name = input.name().to_owned();
        let mut start = Vec::new();
        // An error is ignored here, because the parser will meet it again and can then name its line.
        _ = input.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start);
        let is_table = !records::starts_a_trace(&start);
        Ok((Input::new(name, Cursor::new(start).chain(input))?, is_table))
    }
}
