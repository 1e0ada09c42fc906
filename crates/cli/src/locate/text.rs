//! The ranking for a terminal and for a spreadsheet.

use std::io::{self, Write};

use faultwise_report::{Cell, counted, printable, write_csv};

use super::findings::{Findings, places};
use crate::console::{Answer, STRONG};

pub(super) const ROWS_ON_SCREEN: usize = 10;
/// So many of the first lines are shown in their source.
const EXCERPTS: usize = 2;

impl Answer for Findings<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", self.headline())?;
        self.reasons().iter().try_for_each(|reason| writeln!(out, "{reason}"))?;
        if self.located.is_some() {
            let rows = self.top.unwrap_or(ROWS_ON_SCREEN);
            for (element, tie) in
                self.ranked().take(EXCERPTS.min(rows)).filter(|&(it, _)| self.is_suspect(it))
            {
                let Some(excerpt) = self.excerpt(element) else { continue };
                writeln!(
                    out,
                    "\n{STRONG}{}. {}{STRONG:#}\n{excerpt}",
                    places(&tie),
                    self.title(element)
                )?;
                self.pointers(element)
                    .iter()
                    .try_for_each(|pointer| writeln!(out, "  {}", printable(pointer)))?;
            }
            writeln!(out, "\n{}", self.table(rows))?;
            self.cut_tie(rows).map_or(Ok(()), |note| writeln!(out, "\n{note}"))?;
        }
        if !self.causes.is_empty() {
            writeln!(
                out,
                "\nThe failures seem to have {}:\n{}",
                counted(self.causes.len(), "cause"),
                self.causes_table()
            )?;
        }
        let omissions = self.omissions().join("\n");
        if omissions.is_empty() { Ok(()) } else { writeln!(out, "\n{omissions}") }
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.ranked().take(self.top.unwrap_or(usize::MAX)).map(|(element, tie)| {
            let counts = self.spectrum.counts(element);
            let (failed, passed) =
                (Cell::Count(counts.failed.into()), Cell::Count(counts.passed.into()));
            [
                self.spectrum.name(element).into(),
                tie.rank().into(),
                tie.score.into(),
                failed,
                passed,
            ]
        });
        write_csv(out, ["element", "rank", "score", "failing", "passing"], rows)
    }
}
