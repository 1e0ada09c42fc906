//! Reading traces, as a stream of batches of samples.

mod batches;
#[cfg(feature = "csv")]
mod column;
mod declarations;
mod records;
mod sites;
#[cfg(feature = "csv")]
mod table;
mod tidy;
mod values;

use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

use faultwise_core::Monitor;
use faultwise_io::{Input, ReadError, plain_name};

pub(crate) use self::batches::{Batch, Sink};
use self::records::Reader;
use crate::point::Point;
use crate::{Note, TraceError};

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
    /// No files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file.
    #[must_use]
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        self.with(Source { path: path.into(), content: None })
    }

    /// Adds the content of a file, which messages call `name`.
    #[must_use]
    pub fn bytes(self, name: impl Into<PathBuf>, content: impl AsRef<[u8]>) -> Self {
        self.with(Source { path: name.into(), content: Some(content.as_ref().into()) })
    }

    /// Whether to pass over a damaged record, or an exit without an entry, with a [`Note`]. By default
    /// it is an error. A record that the end of its file cuts off is always passed over.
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
        sources.sort_by_key(|source| !source.is_named("decls"));
        let mut reader = Reader::new(sink, monitor, self.skip_bad_records);
        #[cfg(feature = "csv")]
        let mut tables = table::Tables::default();
        for source in sources {
            let (input, is_table) = source.open()?;
            let file = input.name().to_owned();
            let is_empty = match is_table {
                #[cfg(feature = "csv")]
                true => !tables.add(input, reader.batches.sink, &mut reader.notes)?,
                #[cfg(not(feature = "csv"))]
                true => {
                    Err(ReadError::new(&file, "it is no trace, and tables need the feature `csv`"))?
                }
                false => match reader.read(input)? {
                    (false, true) => source.is_named("dtrace"),
                    (has_records, _) => !has_records,
                },
            };
            reader.notes.extend(is_empty.then_some(Note::Empty { file }));
            reader.batches.end_run()?;
        }
        #[cfg(feature = "csv")]
        tables.send(&mut reader.batches, &mut reader.notes)?;
        reader.finish()
    }
}

impl Source {
    /// Whether its ending, less that of any compression, is `ending`.
    fn is_named(&self, ending: &str) -> bool {
        plain_name(&self.path).rsplit_once('.').is_some_and(|(_, last)| last == ending)
    }

    /// The content, and whether it is a table.
    fn open(&self) -> Result<(Input<'_>, bool), ReadError> {
        let mut input = match &self.content {
            Some(content) => Input::new(self.path.display(), &content[..])?,
            None => Input::open(&self.path)?,
        };
        if let Some(ending) = ["dtrace", "decls", "csv", "tsv"].iter().find(|e| self.is_named(e)) {
            return Ok((input, ending.ends_with("sv")));
        }
        let (name, mut start) = (input.name().to_owned(), Vec::new());
        // The reader meets any error again, and then knows its line.
        _ = input.by_ref().take(16 << 10).read_to_end(&mut start);
        let is_table = !records::starts_a_trace(&start);
        Ok((Input::new(name, Cursor::new(start).chain(input))?, is_table))
    }
}
