//! Reading the coverage matrix, which has a row of 0s and 1s for each test, followed by `+` or `-`.
//!
//! The matrix may be many gigabytes, so it is streamed. Nearly every row is *regular*, with one
//! separator after each cell, and is parsed with SIMD. Any other row goes through a general parser,
//! which also produces the error messages.

use faultwise_core::{Monitor, Progress};
use faultwise_io::{Line, Lines, ReadError, excerpt};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::FormatError;
use super::names::StringList;
use crate::spectrum::{Coverage, TestRuns};
use crate::{Outcome, Test};

const BYTES_BETWEEN_REPORTS: usize = 4 << 20;

/// A parsed coverage matrix. Its file name and line numbers are kept for error messages.
pub(super) struct Matrix {
    pub file: String,
    pub runs: TestRuns,
    pub last_line: u64,
    first_line: u64,
    columns: usize,
}

impl Matrix {
    /// Parses a whole matrix. If the `names` are already known, the first row is checked against
    /// them.
    pub(super) fn read(
        mut lines: Lines<'_>,
        names: Option<&StringList>,
        monitor: &dyn Monitor,
    ) -> Result<Self, ReadError> {
        let file = lines.name().to_owned();
        let mut matrix =
            Self { file, runs: TestRuns::default(), last_line: 0, first_line: 0, columns: 0 };
        let level = Level::new();
        let mut bits = Vec::new();
        let mut unreported_bytes = 0;
        while let Some(line) = lines.next_line()? {
            dispatch!(level, simd => matrix.add_line(simd, &line, names, &mut bits))?;
            unreported_bytes += line.bytes.len() + 1;
            if unreported_bytes >= BYTES_BETWEEN_REPORTS {
                unreported_bytes = 0;
                let progress = Progress::new("tests read", matrix.runs.tests.len() as u64, None);
                progress
                    .report_or(monitor, FormatError::Cancelled)
                    .map_err(|cause| line.error(cause))?;
            }
        }
        if matrix.runs.tests.is_empty() {
            return Err(ReadError::new(matrix.file, FormatError::Empty { what: "tests" }));
        }
        Ok(matrix)
    }

    /// Parses one line, and adds its test. `bits` is a buffer that is reused for each row.
    #[inline(always)]
    fn add_line<S: Simd>(
        &mut self,
        simd: S,
        line: &Line<'_>,
        names: Option<&StringList>,
        bits: &mut Vec<u64>,
    ) -> Result<(), ReadError> {
        let text = line.bytes.trim_ascii();
        let row = match parse_regular_row(simd, text, bits) {
            None => parse_any_row(text, line.ended, bits).map_err(|cause| line.error(cause))?,
            regular => regular,
        };
        let Some(row) = row else { return Ok(()) };
        if self.runs.tests.is_empty() {
            self.columns = row.columns;
            self.first_line = line.number;
            if let Some(names) = names {
                self.check_against(names)?;
            }
            self.runs.widen(row.columns);
        } else if row.columns != self.columns {
            return Err(line.error(FormatError::Ragged {
                found: row.columns,
                expected: self.columns,
                first_line: self.first_line,
            }));
        }
        self.last_line = line.number;
        let test = Test {
            name: None,
            details: Box::default(),
            outcome: row.outcome,
            coverage: Coverage::from_bits(bits),
        };
        self.runs.push(test).map_err(|cause| line.error(cause))
    }

    /// Checks that there is a name for each column.
    pub(super) fn check_against(&self, list: &StringList) -> Result<(), ReadError> {
        let columns = self.columns;
        let names = list.len();
        if names == 0 {
            return Err(ReadError::new(&list.file, FormatError::Empty { what: "names" }));
        }
        if columns != names {
            let cause = FormatError::NameCount { columns, names, names_file: list.file.clone() };
            return Err(ReadError::new(&self.file, cause).at_line(self.first_line));
        }
        Ok(())
    }
}

/// A parsed row. Its cells are left as bits in the caller's buffer.
struct Row {
    columns: usize,
    outcome: Outcome,
}

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';')
}

fn parse_outcome(field: &[u8]) -> Option<Outcome> {
    match field {
        b"+" => Some(Outcome::Passed),
        b"-" => Some(Outcome::Failed),
        _ => None,
    }
}

/// Parses a row with the same single separator after each cell, 64 cells at a time. Returns `None`
/// for any other row, valid or not.
#[inline(always)]
fn parse_regular_row<S: Simd>(simd: S, text: &[u8], bits: &mut Vec<u64>) -> Option<Row> {
    let (cells, last) = text.split_at(text.len().checked_sub(1)?);
    let outcome = parse_outcome(last)?;
    let separator = *cells.get(1).filter(|byte| is_separator(byte) && cells.len() % 2 == 0)?;
    let zeros: [u8; 128] =
        std::array::from_fn(|index| if index % 2 == 0 { b'0' } else { separator });
    let (blocks, rest) = cells.as_chunks::<128>();
    let mut padded = zeros;
    padded[..rest.len()].copy_from_slice(rest);

    // XOR with a row of zeros leaves only the lowest bit of each digit, if the row is valid.
    let zeros = u8x64::from_slice(simd, &zeros[..64]);
    let mut differences = u8x64::splat(simd, 0);
    bits.resize(blocks.len() + 1, 0);
    for (index, word) in bits.iter_mut().enumerate() {
        let block = blocks.get(index).unwrap_or(&padded);
        let low = u8x64::from_slice(simd, &block[..64]) ^ zeros;
        let high = u8x64::from_slice(simd, &block[64..]) ^ zeros;
        differences |= low | high;
        *word = low.unzip_low(high).simd_eq(1).to_bitmask();
    }
    let forbidden_bits = u8x64::from_fn(simd, |index| if index % 2 == 0 { !1 } else { !0 });
    (differences & forbidden_bits)
        .simd_eq(0)
        .all_true()
        .then_some(Row { columns: cells.len() / 2, outcome })
}

/// Parses a row however it is spaced, or says what is wrong with it. An empty row gives `None`.
fn parse_any_row(
    text: &[u8],
    has_line_break: bool,
    bits: &mut Vec<u64>,
) -> Result<Option<Row>, FormatError> {
    let mut fields = text.split(is_separator).filter(|field| !field.is_empty());
    let Some(last) = fields.next_back() else { return Ok(None) };
    let mut columns = 0;
    bits.clear();
    for field in fields {
        let &[digit @ (b'0' | b'1')] = field else {
            return Err(FormatError::Cell { column: columns + 1, found: excerpt(field) });
        };
        if columns % 64 == 0 {
            bits.push(0);
        }
        bits[columns / 64] |= u64::from(digit & 1) << (columns % 64);
        columns += 1;
    }
    match (parse_outcome(last), last) {
        (Some(outcome), _) => Ok(Some(Row { columns, outcome })),
        (None, b"0" | b"1") if !has_line_break => Err(FormatError::CutOff { columns: columns + 1 }),
        (None, b"0" | b"1") => Err(FormatError::NoOutcome { columns, found: excerpt(last) }),
        (None, _) => Err(FormatError::Outcome { found: excerpt(last) }),
    }
}
