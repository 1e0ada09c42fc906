//! Lines within or below a table that are no rows: its header again, notes and totals.

use std::collections::HashSet;

use super::layout::{uncommented, used_width};
use super::{Table, TableError, is_figure, is_word};

const TOTALS: [&str; 3] = ["total", "totals", "grand total"];
/// These may as well be what a row is about.
const STATISTICS: [&str; 4] = ["sum", "average", "avg", "mean"];
/// The second is the mark with which DOS ends a file.
const COMMENT_MARKS: [char; 2] = ['#', '\x1A'];

/// What a row may be instead.
#[derive(Clone, Copy, PartialEq)]
enum Stray {
    Header,
    /// The header's names in another order.
    OtherHeader,
    /// Text that leaves the last columns empty, and has several words in this one.
    Note(usize),
}

/// What the rows that are beyond doubt hold in a column.
#[derive(Clone, Copy, Default)]
struct Holds {
    figures: bool,
    words: bool,
    prose: bool,
}

impl Table {
    /// Drops the header's repeats and notes, unless they could be rows.
    pub(super) fn drop_strays(&mut self) -> Result<(), TableError> {
        let width = used_width(&self.header);
        let suspect = |row| Some((row, self.stray(row, width)?));
        let suspects: Vec<(usize, Stray)> = (0..self.row_count()).filter_map(suspect).collect();
        if suspects.is_empty() {
            return Ok(());
        }
        let (holds, unseen) = self.evidence(&suspects);
        // Notes that only their place gives away: at the end, or above the header's repeat.
        let (mut dropped, mut closing, mut are_rows) = (Vec::new(), Vec::new(), false);
        let mut end = self.row_count();
        for (row, stray) in suspects.into_iter().rev() {
            let mut new = self.filled(row).map(|cell| unseen.contains(&cell));
            let Stray::Note(column) = stray else {
                if new.any(|is_new| is_new) {
                    if stray == Stray::OtherHeader {
                        return Err(TableError::Reordered { line: self.line(row) });
                    }
                    dropped.push(row);
                    end = row;
                }
                continue;
            };
            if (holds[column].prose && self.row_length(row) > 1) || !new.all(|is_new| is_new) {
                continue;
            }
            let closes = row + 1 == end;
            let is_alone = self.filled(row).nth(1).is_none();
            let is_apart = row > 0 && self.line(row) > self.line(row - 1) + 1;
            if self.is_misfit(row, &holds) || (is_apart && (is_alone || closes)) {
                dropped.push(row);
            } else if closes && is_alone {
                closing.push(row);
            } else {
                are_rows = true;
                continue;
            }
            end -= usize::from(closes);
        }
        dropped.extend(closing.into_iter().filter(|_| !are_rows));
        dropped.sort_unstable();
        self.remove(&dropped);
        Ok(())
    }

    /// What each column holds in the other rows, and the cells of the `suspects` that none of those has.
    fn evidence(&self, suspects: &[(usize, Stray)]) -> (Vec<Holds>, HashSet<(usize, &str)>) {
        let mut unseen: HashSet<_> = suspects.iter().flat_map(|it| self.filled(it.0)).collect();
        let mut holds = vec![Holds::default(); self.header.len()];
        let mut suspect_rows = suspects.iter().map(|it| it.0).peekable();
        // Most cells are ruled out by their length, which is quicker than by their hash.
        let lengths = unseen.iter().fold(0_u64, |bits, (_, cell)| bits | 1 << (cell.len() % 64));
        for row in (0..self.row_count()).filter(|row| suspect_rows.next_if_eq(row).is_none()) {
            for (column, cell) in self.filled(row) {
                let holds = &mut holds[column];
                holds.figures = holds.figures || is_figure(cell);
                holds.words = holds.words || is_word(cell);
                holds.prose = holds.prose || is_prose(cell);
                if lengths >> (cell.len() % 64) & 1 == 1 {
                    unseen.remove(&(column, cell));
                }
            }
        }
        (holds, unseen)
    }

    /// Whether a row starts as a comment, or with a word where the others have only figures.
    fn is_misfit(&self, row: usize, holds: &[Holds]) -> bool {
        self.filled(row).next().is_some_and(|(column, cell)| {
            cell.starts_with(COMMENT_MARKS) || (holds[column].figures && !holds[column].words)
        })
    }

    /// Drops the last rows that sum up the others: each alone is called so, and has no other words.
    pub(super) fn drop_totals(&mut self) {
        let is_called = |row: usize, names: &[&str]| {
            let label = self.cell(row, 0).trim_end_matches(':');
            names.iter().any(|name| label.eq_ignore_ascii_case(name))
        };
        let may_sum_up = |&row: &usize| {
            (is_called(row, &TOTALS) || is_called(row, &STATISTICS))
                && self.filled(row).skip(1).all(|(_, cell)| !cell.starts_with(char::is_alphabetic))
                && self.cells(0).take(row).all(|cell| cell != self.cell(row, 0))
        };
        let count = self.row_count();
        let last = (1..count).rev().take(TOTALS.len() + STATISTICS.len()).take_while(may_sum_up);
        let Some(first) = last.last().filter(|_| self.header.len() > 1) else { return };
        let has_names = self.cells(0).take(first).any(is_word);
        let sums_up =
            |&row: &usize| !has_names || is_called(row, &TOTALS) || self.adds_up(row, first);
        self.remove(&Vec::from_iter((first..count).filter(sums_up)));
    }

    /// Whether a figure of `row` is about the sum or the mean of the first `rows` above it.
    fn adds_up(&self, row: usize, rows: usize) -> bool {
        (1..self.row_length(row)).filter_map(|column| self.numbers(column).ok()).any(|numbers| {
            let above = numbers[..rows].iter().flatten();
            let (sum, count) = (above.clone().sum::<f64>(), above.count() as f64);
            let is_near = |figure: f64| {
                [sum, sum / count].iter().any(|it| (it - figure).abs() <= 0.01 * figure.abs())
                    || (figure - sum / count).abs() <= rounding(figure)
            };
            numbers[row].is_some_and(is_near)
        })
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

/// Whether a cell is several words, or a comment.
fn is_prose(cell: &str) -> bool {
    !is_figure(cell) && (cell.contains(' ') || cell.starts_with(COMMENT_MARKS))
}

/// Half a unit in the last place that a figure of up to two decimals shows.
fn rounding(figure: f64) -> f64 {
    let shows = |unit: &f64| ((figure / unit).round() * unit - figure).abs() < 1e-9;
    [1.0, 0.1, 0.01].into_iter().find(shows).map_or(0.0, |unit| unit / 2.0)
}
