//! Reads series of memory sizes from the files that monitoring tools write. The format is
//! recognised by content.
//!
//! | Format | Feature | Series |
//! |---|---|---|
//! | CSV, Grafana's export, `sadf -d`, a `Recording` | `csv` | the column of memory use; for Grafana, each column of sizes |
//! | JVM GC log, unified or from before JDK 9 | `gc-log` | the whole heap after each collection |
//! | `jstat -gc` | `jstat` | survivor, eden and old space in use |
//! | `pidstat -r`, `sar -r`, `sadf -j` | `sysstat` | RSS of each process; `kbmemused` |
//! | Prometheus's reply to `query_range` | `prometheus` | each result |

#[cfg(feature = "gc-log")]
mod gc_log;
#[cfg(feature = "jstat")]
mod jstat;
#[cfg(feature = "prometheus")]
mod prometheus;
#[cfg(feature = "csv")]
mod recording;
#[cfg(feature = "sysstat")]
mod sysstat;
#[cfg(feature = "csv")]
mod table;
#[cfg(any(feature = "gc-log", feature = "jstat", feature = "sysstat"))]
#[allow(dead_code, reason = "each of those formats uses only some of it")]
mod text;

use std::path::Path;

pub use faultwise_io::{Input, ReadError};
#[cfg(feature = "csv")]
pub use recording::Recording;
use serde::Serialize;

use crate::{Series, SeriesError};

/// The description of a series that measures a whole machine.
#[cfg(any(feature = "csv", feature = "sysstat"))]
const HOST_METRIC: &str = "the host's memory in use";

/// A series, with what its file says about it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measured {
    /// A name that distinguishes this series from the others in its file.
    pub name: String,
    /// What was measured, in words.
    pub metric: String,
    /// The samples.
    pub series: Series,
    /// The limit on this metric, if the file gives one.
    pub limit: Option<Limit>,
    /// The number of rows in the file that were skipped, because they lack a time or a size.
    pub skipped_rows: usize,
    /// How many of the skipped rows have a size, which could have shown a leak.
    pub skipped_sizes: usize,
}

impl Measured {
    /// Whether too much of the input was unusable for a CI check to pass on this series. That is so
    /// if a size was skipped because it has no time, or if over a tenth of the rows have no size
    /// above zero.
    pub fn is_incomplete(&self) -> bool {
        let rows = self.skipped_rows + self.series.samples().len();
        self.skipped_sizes > 0 || 10 * (self.skipped_rows + self.failed_readings()) > rows
    }

    /// The number of sizes of zero or less, which the verdict and the forecasts ignore.
    fn failed_readings(&self) -> usize {
        self.series.samples().iter().filter(|sample| sample.bytes <= 0.0).count()
    }

    fn new(
        name: impl Into<String>,
        metric: impl Into<String>,
        samples: impl IntoIterator<Item = (f64, f64)>,
        limit: Option<Limit>,
    ) -> Result<Self, FormatError> {
        Ok(Self {
            name: name.into(),
            metric: metric.into(),
            series: Series::new(samples)?,
            limit,
            skipped_rows: 0,
            skipped_sizes: 0,
        })
    }
}

/// The maximum memory that may be used.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Limit {
    /// The limit.
    pub bytes: f64,
    /// Where it came from, in words.
    pub source: String,
}

impl Limit {
    /// Creates a limit, unless `bytes` is not a positive number.
    #[cfg(any(feature = "csv", feature = "gc-log", feature = "sysstat"))]
    fn if_positive(bytes: f64, source: impl Into<String>) -> Option<Self> {
        (bytes > 0.0 && bytes.is_finite()).then(|| Self { bytes, source: source.into() })
    }

    /// Computes the host's total memory from the used bytes and the used percentage that sysstat prints.
    #[cfg(any(feature = "csv", feature = "sysstat"))]
    fn from_host_usage(used: f64, percent: f64) -> Option<Self> {
        Self::if_positive(
            (100.0 * used / percent).round(),
            "the host's memory, as %memused implies it",
        )
    }
}

/// What is wrong with a file's content: the `cause` of a [`ReadError`]. Lines count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum FormatError {
    #[error("its format is not one of these: {}", known_formats())]
    Unknown,
    #[error("it holds no samples: {hint}")]
    NoSamples { hint: &'static str },
    #[error("line {line}: {text:?} is not {expected}")]
    Line { line: usize, text: String, expected: &'static str },
    #[error("it is not {expected}: {cause}")]
    Json { expected: &'static str, cause: String },
    #[error("the query failed: {message:?}")]
    Query { message: String },
    #[error("no column is clearly the one of {what}; choose from {choices:?} with {option}")]
    WhichColumn { what: &'static str, option: &'static str, choices: Vec<String> },
    #[error("column {name:?}: {why}")]
    Column { name: String, why: &'static str },
    #[error("it is version {found} of the recording, and this release knows only version 1")]
    Newer { found: String },
    #[cfg(feature = "csv")]
    #[error(transparent)]
    Table(#[from] faultwise_io::table::TableError),
    #[error(transparent)]
    Series(#[from] SeriesError),
}

/// A file format that is recognised by the start of the file.
struct Format {
    name: &'static str,
    /// Whether the start of a file looks like this format.
    matches: fn(&str) -> bool,
    read: fn(&str) -> Result<Vec<Measured>, FormatError>,
}

const FORMATS: &[Format] = &[
    #[cfg(feature = "prometheus")]
    prometheus::FORMAT,
    #[cfg(feature = "sysstat")]
    sysstat::JSON,
    #[cfg(feature = "sysstat")]
    sysstat::TEXT,
    #[cfg(feature = "jstat")]
    jstat::FORMAT,
    #[cfg(feature = "gc-log")]
    gc_log::UNIFIED,
    #[cfg(feature = "gc-log")]
    gc_log::LEGACY,
];

fn known_formats() -> String {
    let table = cfg!(feature = "csv").then_some("CSV with a column of times (Grafana, sadf -d)");
    table.into_iter().chain(FORMATS.iter().map(|format| format.name)).collect::<Vec<_>>().join(", ")
}

/// Reads the memory series in a file.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    #[cfg(feature = "csv")]
    columns: table::Columns,
}

impl Reader {
    /// Creates a reader that finds a table's columns by their names.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names a table's column of times.
    #[cfg(feature = "csv")]
    #[must_use]
    pub fn time_column(mut self, name: impl Into<String>) -> Self {
        self.columns.time = Some(name.into());
        self
    }

    /// Names a table's column of memory use. Each call adds a series.
    #[cfg(feature = "csv")]
    #[must_use]
    pub fn column(mut self, name: impl Into<String>) -> Self {
        self.columns.values.push(name.into());
        self
    }

    /// Reads `path`, which may be compressed, or `-` for standard input.
    ///
    /// # Errors
    /// The file cannot be read, or has a [`FormatError`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Vec<Measured>, ReadError> {
        self.read(Input::open(path)?)
    }

    /// Reads an open file. Skipped rows are reported to the listener of [`Input::on_note`].
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn read(&self, mut input: Input<'_>) -> Result<Vec<Measured>, ReadError> {
        let text = input.read_text()?;
        let all = self.parse_with_notes(&text, &|note| input.note(note));
        let all = all.map_err(|cause| ReadError::new(input.name(), cause))?;
        for measured in &all {
            let Measured { name, skipped_rows, .. } = measured;
            if *skipped_rows > 0 {
                input
                    .note(format_args!("rows without a time or size for {name:?}: {skipped_rows}"));
            }
            let ignored = measured.failed_readings();
            if ignored > 0 {
                input.note(format_args!("ignored sizes of zero or less for {name:?}: {ignored}"));
            }
        }
        Ok(all)
    }

    /// Reads the series in a file's text. On success, at least one of them has samples.
    ///
    /// # Errors
    /// The format is unknown or broken, or holds no sizes.
    pub fn parse(&self, text: &str) -> Result<Vec<Measured>, FormatError> {
        self.parse_with_notes(text, &|_| {})
    }

    #[cfg_attr(not(feature = "csv"), expect(unused_variables, reason = "only tables have notes"))]
    fn parse_with_notes(
        &self,
        text: &str,
        note: &dyn Fn(&str),
    ) -> Result<Vec<Measured>, FormatError> {
        // A GC log may share its file with the program's own output, so its first line can come
        // late. The format is therefore recognised from the whole first MiB.
        let start = &text[..text.floor_char_boundary(1 << 20)];
        match FORMATS.iter().find(|format| (format.matches)(start)) {
            Some(format) => (format.read)(text),
            #[cfg(feature = "csv")]
            None => table::read(text, &self.columns, note),
            #[cfg(not(feature = "csv"))]
            None => Err(FormatError::Unknown),
        }
    }
}

/// The bytes in a unit such as `MiB`, `kB` or `megabytes`. A bare `K`, `M`, `G` or `T` is binary, as it is to the
/// JVM, Docker and sysstat.
pub fn unit_bytes(unit: &str) -> Option<f64> {
    let Some((prefix, rest)) = unit.split_at_checked(1) else {
        return unit.is_empty().then_some(1.0);
    };
    let is = |text: &str, names: &[&str]| names.iter().any(|name| text.eq_ignore_ascii_case(name));
    if is(unit, &["b", "byte", "bytes"]) {
        return Some(1.0);
    }
    let power = ["k", "m", "g", "t"].iter().position(|name| is(prefix, &[name]))? as i32 + 1;
    let spelled = unit.trim_end_matches(['s', 'S']);
    let decimal = is(rest, &["b", "byte", "bytes"])
        || is(spelled, &["kilobyte", "megabyte", "gigabyte", "terabyte"]);
    let binary = is(rest, &["", "i", "ib"])
        || is(spelled, &["kibibyte", "mebibyte", "gibibyte", "tebibyte"]);
    let base: f64 = if decimal { 1000.0 } else { binary.then_some(1024.0)? };
    Some(base.powi(power))
}
