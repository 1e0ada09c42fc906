//! Buffering the samples of each point, so that they can be processed in batches.

use faultwise_core::{Monitor, Progress};

use crate::error::TraceError;
use crate::frame::MAX_ROWS;
use crate::point::Point;
use crate::value::{Kind, Value};

/// The limits on buffered samples, in words of 8 bytes.
const MAX_WORDS_PER_POINT: usize = 1 << 18;
const MAX_TOTAL_WORDS: usize = 1 << 22;
/// Linear relations are fitted to a point's first batch, so even a batch of large rows needs this many.
const MIN_ROWS: usize = 16;

/// Some samples of one point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch<'a> {
    /// The index of the point.
    pub(crate) id: usize,
    pub(crate) point: &'a Point,
    /// The values, in row-major order.
    pub(crate) cells: &'a [Value],
    pub(crate) rows: usize,
}

/// A consumer of batches: the detector or the checker.
pub(crate) trait Sink {
    /// Consumes one batch.
    fn take(&mut self, batch: Batch<'_>) -> Result<(), TraceError>;

    /// Whether it wants samples for a function's only return statement, besides those for its exit.
    fn wants_lone_return_sites(&self) -> bool {
        false
    }

    /// Whether it needs all samples of one file, and a call of [`end_run`](Self::end_run), before
    /// any sample of the next file.
    fn wants_separate_runs(&self) -> bool {
        false
    }

    /// Marks the end of one file's samples.
    fn end_run(&mut self) {}

    /// The kind of value that a table's column had when the invariants were inferred.
    #[cfg_attr(not(feature = "csv"), expect(dead_code))]
    fn column_kind(&self, _name: &str) -> Option<Kind> {
        None
    }
}

/// The samples of one point that have not been passed to the sink yet.
#[derive(Debug, Default)]
struct Buffer {
    cells: Vec<Value>,
    rows: usize,
    /// Their estimated size, in words of 8 bytes.
    words: usize,
}

/// The program points, each with a buffer of samples that is passed to the sink when it is full.
pub(super) struct Batches<'a> {
    pub(super) points: Vec<Point>,
    buffers: Vec<Buffer>,
    words: usize,
    pub(super) samples: u64,
    pub(super) sink: &'a mut dyn Sink,
    monitor: &'a dyn Monitor,
}

impl<'a> Batches<'a> {
    pub(super) fn new(sink: &'a mut dyn Sink, monitor: &'a dyn Monitor) -> Self {
        Self { points: Vec::new(), buffers: Vec::new(), words: 0, samples: 0, sink, monitor }
    }

    pub(super) fn add_point(&mut self, point: Point) -> usize {
        self.points.push(point);
        self.buffers.push(Buffer::default());
        self.points.len() - 1
    }

    /// Adds a sample of the point with index `id`.
    pub(super) fn push(
        &mut self,
        id: usize,
        row: impl Iterator<Item = Value>,
    ) -> Result<(), TraceError> {
        let buffer = &mut self.buffers[id];
        let mut words = 0;
        buffer.cells.extend(row.inspect(|value| words += value.size_in_words()));
        buffer.rows += 1;
        buffer.words += words;
        self.words += words;
        let rows = buffer.rows;
        if rows == MAX_ROWS || (rows >= MIN_ROWS && buffer.words > MAX_WORDS_PER_POINT) {
            self.flush(id)?;
        }
        if self.words > MAX_TOTAL_WORDS {
            self.flush_all(MIN_ROWS)?;
        }
        Ok(())
    }

    pub(super) fn end_run(&mut self) -> Result<(), TraceError> {
        if self.sink.wants_separate_runs() {
            self.flush_all(1)?;
            self.sink.end_run();
        }
        Ok(())
    }

    /// Passes each buffer with at least `min_rows` rows to the sink, and frees unused memory.
    pub(super) fn flush_all(&mut self, min_rows: usize) -> Result<(), TraceError> {
        for id in 0..self.buffers.len() {
            if self.buffers[id].rows >= min_rows {
                self.flush(id)?;
            }
            self.buffers[id].cells.shrink_to_fit();
        }
        self.words = 0;
        Ok(())
    }

    fn flush(&mut self, id: usize) -> Result<(), TraceError> {
        let Buffer { cells, rows, words } = &mut self.buffers[id];
        self.sink.take(Batch { id, point: &self.points[id], cells, rows: *rows })?;
        self.samples += std::mem::take(rows) as u64;
        self.words = self.words.saturating_sub(std::mem::take(words));
        cells.clear();
        Progress::new("samples", self.samples, None).report_or(self.monitor, TraceError::Cancelled)
    }
}
