//! Holding each point's samples until there are enough to work on together.

use faultwise_core::{Monitor, Progress};

use crate::TraceError;
use crate::frame::MAX_ROWS;
use crate::point::Point;
use crate::value::{Kind, Value};

/// In words of memory: for one point, and for all together.
const MAX_WEIGHT: usize = 1 << 18;
const MAX_TOTAL_WEIGHT: usize = 1 << 22;
/// Linear relations are fitted to a point's first batch, however heavy its rows are.
const MIN_ROWS: usize = 16;

/// Some samples of one point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Batch<'a> {
    /// The point's position among all.
    pub(crate) id: usize,
    pub(crate) point: &'a Point,
    /// One row after the other.
    pub(crate) cells: &'a [Value],
    pub(crate) rows: usize,
}

pub(crate) trait Sink {
    fn take(&mut self, batch: Batch<'_>) -> Result<(), TraceError>;

    /// Whether a function's only return statement is a point of its own, beside its exit.
    fn wants_lone_return_sites(&self) -> bool {
        false
    }

    /// Whether it needs all samples of a file, and then [`end_run`](Self::end_run), before the next's.
    fn wants_runs_apart(&self) -> bool {
        false
    }

    fn end_run(&mut self) {}

    /// What a table's column held in earlier runs.
    #[cfg_attr(not(feature = "csv"), expect(dead_code))]
    fn column_kind(&self, _name: &str) -> Option<Kind> {
        None
    }
}

#[derive(Debug, Default)]
struct Buffer {
    cells: Vec<Value>,
    rows: usize,
    weight: usize,
}

pub(super) struct Batches<'a> {
    pub(super) points: Vec<Point>,
    buffers: Vec<Buffer>,
    weight: usize,
    pub(super) samples: u64,
    pub(super) sink: &'a mut dyn Sink,
    monitor: &'a dyn Monitor,
}

impl<'a> Batches<'a> {
    pub(super) fn new(sink: &'a mut dyn Sink, monitor: &'a dyn Monitor) -> Self {
        Self { points: Vec::new(), buffers: Vec::new(), weight: 0, samples: 0, sink, monitor }
    }

    pub(super) fn add_point(&mut self, point: Point) -> usize {
        self.points.push(point);
        self.buffers.push(Buffer::default());
        self.points.len() - 1
    }

    pub(super) fn push(
        &mut self,
        id: usize,
        row: impl Iterator<Item = Value>,
    ) -> Result<(), TraceError> {
        let (buffer, mut weight) = (&mut self.buffers[id], 0);
        buffer.cells.extend(row.inspect(|value| weight += value.weight()));
        buffer.rows += 1;
        buffer.weight += weight;
        self.weight += weight;
        let rows = buffer.rows;
        if rows == MAX_ROWS || (rows >= MIN_ROWS && buffer.weight > MAX_WEIGHT) {
            self.flush(id)?;
        }
        if self.weight > MAX_TOTAL_WEIGHT {
            self.flush_all(MIN_ROWS)?;
        }
        Ok(())
    }

    pub(super) fn end_run(&mut self) -> Result<(), TraceError> {
        if self.sink.wants_runs_apart() {
            self.flush_all(1)?;
            self.sink.end_run();
        }
        Ok(())
    }

    /// Hands over each batch that has at least so many rows, and frees its memory.
    pub(super) fn flush_all(&mut self, least_rows: usize) -> Result<(), TraceError> {
        for id in 0..self.buffers.len() {
            if self.buffers[id].rows >= least_rows {
                self.flush(id)?;
            }
            self.buffers[id].cells.shrink_to_fit();
        }
        self.weight = 0;
        Ok(())
    }

    fn flush(&mut self, id: usize) -> Result<(), TraceError> {
        let Buffer { cells, rows, weight } = &mut self.buffers[id];
        self.sink.take(Batch { id, point: &self.points[id], cells, rows: *rows })?;
        self.samples += std::mem::take(rows) as u64;
        self.weight = self.weight.saturating_sub(std::mem::take(weight));
        cells.clear();
        Progress::new("samples", self.samples, None).report_or(self.monitor, TraceError::Cancelled)
    }
}
