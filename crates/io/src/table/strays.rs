//! Lines within or below a table that are no rows: its header again, notes and totals.

use std::collections::HashSet;

use super::layout::{uncommented, used_width};
use super::{Table, TableError, is_figure};

const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "average", "avg", "mean"];

/// What a row may be instead.
#[derive(Clone, Copy, PartialEq)]
enum Stray {
    Header,
    /// The header's names in another order.
    OtherHeader,
    /// Text that leaves the last columns empty, and has several words in this one.
    Note(usize),
}

impl Table {
    /// Drops the header's repeats and notes, unless the other rows show that they are values.
    pub(super) fn drop_strays(&mut self) -> Result<(), TableError> {
        let width = used_width(&self.header);
        let suspect = |row| Some((row, self.stray(row, width)?));
        let suspects: Vec<(usize, Stray)> = (0..self.row_count()).filter_map(suspect).collect();
        if suspects.is_empty() {
            return Ok(());
        }
        let mut unseen: HashSet<_> = suspects.iter().flat_map(|it| self.filled(it.0)).collect();
        let (mut has_prose, mut suspect_rows) =
            (vec![false; self.header.len()], suspects.iter().map(|it| it.0).peekable());
        // Most cells are ruled out by their length, which is quicker than by their hash.
        let lengths = unseen.iter().fold(0_u64, |bits, (_, cell)| bits | 1 << (cell.len() % 64));
        for row in (0..self.row_count()).filter(|row| suspect_rows.next_if_eq(row).is_none()) {
            for (column, cell) in self.filled(row) {
                has_prose[column] = has_prose[column] || is_prose(cell);
                if lengths >> (cell.len() % 64) & 1 == 1 {
                    unseen.remove(&(column, cell));
                }
            }
        }
        let mut dropped = Vec::new();
        for (row, stray) in suspects {
            let mut new = self.filled(row).map(|cell| unseen.contains(&cell));
            let is_stray = match stray {
                Stray::Header | Stray::OtherHeader => new.any(|is_new| is_new),
                Stray::Note(column) if has_prose[column] && self.row_length(row) > 1 => false,
                Stray::Note(_) => new.all(|is_new| is_new),
            };
            if is_stray && stray == Stray::OtherHeader {
                return Err(TableError::Reordered { line: self.line(row) });
            }
            dropped.extend(is_stray.then_some(row));
        }
        self.remove(&dropped);
        Ok(())
    }

    /// Drops the last rows that sum up the others: each alone is called so, and has no other words.
    pub(super) fn drop_totals(&mut self) {
        let is_total = |&row: &usize| {
            let label = self.cell(row, 0);
            TOTALS.iter().any(|name| label.trim_end_matches(':').eq_ignore_ascii_case(name))
                && self.filled(row).skip(1).all(|(_, cell)| !cell.starts_with(char::is_alphabetic))
                && self.cells(0).take(row).all(|cell| cell != label)
        };
        if self.header.len() > 1 {
            let last = (1..self.row_count()).rev().take(TOTALS.len()).take_while(is_total).last();
            self.remove(&Vec::from_iter(last.unwrap_or(self.row_count())..self.row_count()));
        }
    }

    fn filled(&self, row: usize) -> impl Iterator<Item = (usize, &str)> {
        let cells = (0..self.row_length(row)).map(move |column| (column, self.cell(row, column)));
        cells.filter(|(_, cell)| !cell.is_empty())
    }

    fn stray(&self, row: usize, width: usize) -> Option<Stray> {
        let (column, first) = self.filled(row).next().filter(|(_, cell)| !is_figure(cell))?;
        let first = uncommented(first);
        if self.header.iter().any(|name| name.eq_ignore_ascii_case(first)) {
            let lower = |(column, cell)| (uncommented(cell).to_lowercase(), column);
            let names = self.header.iter().map(String::as_str).enumerate();
            let mut ours: Vec<_> = names.filter(|(_, name)| !name.is_empty()).map(lower).collect();
            let mut theirs: Vec<_> = self.filled(row).map(lower).collect();
            ours.sort_unstable();
            theirs.sort_unstable();
            if ours.iter().map(|it| &it.0).eq(theirs.iter().map(|it| &it.0)) {
                return Some(if ours == theirs { Stray::Header } else { Stray::OtherHeader });
            }
        }
        let is_alone = || self.filled(row).nth(1).is_none() && column + 1 < width;
        let mut cells = (self.row_length(row) < width || is_alone()).then(|| self.filled(row))?;
        cells.find(|(_, cell)| is_prose(cell)).map(|(column, _)| Stray::Note(column))
    }

    /// Removes `rows`, which are in rising order.
    fn remove(&mut self, rows: &[usize]) {
        let Some(&first) = rows.first() else { return };
        let (cell, start) =
            (self.row_starts[first], self.cell_starts[self.row_starts[first] as usize]);
        let text = self.text.split_off(start as usize);
        let cell_starts: Vec<u32> = self.cell_starts.drain(cell as usize..).collect();
        let row_starts: Vec<u32> = self.row_starts.drain(first..).collect();
        let lines = self.lines.split_off(first);
        self.cell_starts.push(start);
        self.row_starts.push(cell);
        let mut removed = rows.iter().peekable();
        for (row, (ends, line)) in (first..).zip(row_starts.windows(2).zip(lines)) {
            if removed.next_if_eq(&&row).is_none() {
                let starts = &cell_starts[(ends[0] - cell) as usize..=(ends[1] - cell) as usize];
                for at in starts.windows(2) {
                    self.push_cell(&text[(at[0] - start) as usize..(at[1] - start) as usize]);
                }
                self.end_row(line);
            }
        }
    }
}

/// Whether a cell is several words, a comment, or the mark with which DOS ends a file.
fn is_prose(cell: &str) -> bool {
    !is_figure(cell) && (cell.contains(' ') || cell.starts_with(['#', '\x1A']))
}
