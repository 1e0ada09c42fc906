//! Writes the result of `locate` as text and as CSV.
//!
//! An *element* is what is ranked: a line, a function or a file. A *tie* is a group of elements
//! with the same score, which share their rank.

use std::io::{self, Write};

use faultwise_report::{Cell, counted, printable, write_csv};

use super::findings::{DEFAULT_ROWS, Findings, rank_label};
use crate::console::{Answer, STRONG};

/// This many of the highest-ranked lines are shown with the source around them.
const EXCERPT_COUNT: usize = 2;

impl Findings<'_> {
    /// Writes the first `count` lines of the ranking, each with the source around it and the
    /// failing tests that ran it. A line is skipped if no failing test ran it, or its source is
    /// unknown.
    fn write_excerpts(&self, count: usize, out: &mut dyn Write) -> io::Result<()> {
        for (element, tie) in self.ranked().take(count) {
            if self.is_suspect(element)
                && let Some(excerpt) = self.excerpt(element)
            {
                writeln!(out, "\n{STRONG}{}. {}{STRONG:#}", rank_label(&tie), self.title(element))?;
                writeln!(out, "{excerpt}")?;
                for sentence in self.evidence_for(element) {
                    writeln!(out, "  {}", printable(&sentence))?;
                }
            }
        }
        Ok(())
    }
}

impl Answer for Findings<'_> {
    /// Writes the advice, excerpts of the source, the top of the ranking, the groups of failures
    /// that seem to share a cause, and the tests that were left out.
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", self.headline())?;
        for sentence in self.explanation() {
            writeln!(out, "{sentence}")?;
        }
        if self.localization.is_some() {
            let rows = self.top.unwrap_or(DEFAULT_ROWS);
            self.write_excerpts(EXCERPT_COUNT.min(rows), out)?;
            writeln!(out, "\n{}", self.table(rows))?;
            if let Some(note) = self.truncated_tie_note(rows) {
                writeln!(out, "\n{note}")?;
            }
        }
        if !self.causes.is_empty() {
            let causes = counted(self.causes.len(), "cause");
            writeln!(out, "\nThe failures seem to have {causes}:\n{}", self.causes_table())?;
        }
        let notes = self.notes();
        if !notes.is_empty() {
            writeln!(out, "\n{}", notes.join("\n"))?;
        }
        Ok(())
    }

    /// Writes a row for each element, with the numbers of failing and passing tests that ran it.
    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.ranked().take(self.top.unwrap_or(usize::MAX)).map(|(element, tie)| {
            let counts = self.spectrum.counts(element);
            [
                self.spectrum.name(element).into(),
                tie.rank().into(),
                tie.score.into(),
                Cell::Count(counts.failed.into()),
                Cell::Count(counts.passed.into()),
            ]
        });
        write_csv(out, ["element", "rank", "score", "failing", "passing"], rows)
    }
}
