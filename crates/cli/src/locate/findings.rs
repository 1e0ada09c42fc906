//! A ranking in words, tables and a picture.

use std::io::{self, Write};

use faultwise_faultloc::{Located, Method, Spectrum, Tie, Tuning};
use faultwise_report::{
    Cell, ChartError, LineChart, Page, Series, Table, counted, printable, write_csv,
};

use crate::console::{Answer, STRONG};

const ROWS_ON_SCREEN: usize = 10;
const ROWS_ON_PAGE: usize = 1000;

pub(super) struct Findings<'a> {
    pub spectrum: &'a Spectrum,
    pub method: Method,
    /// `None` if no test failed.
    pub located: Option<&'a Located>,
    pub top: Option<usize>,
}

impl<'a> Findings<'a> {
    pub(super) fn ranked(&self) -> impl Iterator<Item = (usize, Tie<'a>)> + use<'a> {
        self.located.into_iter().flat_map(|located| located.ranking.iter())
    }

    pub(super) fn tuning(&self) -> Option<&'a Tuning> {
        self.located?.tuning.as_ref()
    }

    pub(super) fn headline(&self) -> String {
        let Some((element, tie)) = self.ranked().next() else {
            let tests = counted(self.spectrum.tests().len(), "test");
            return format!("No test failed, so there is nothing to rank ({tests} passed).");
        };
        if let Some(doubt) = self.doubt(&tie) {
            return doubt;
        }
        let name = printable(self.spectrum.name(element));
        match tie.elements.len() {
            1 => format!("Read {name} first."),
            2 => format!("Read {name} first, and the element tied with it."),
            tied => {
                format!("Read {name} first, and the {} tied with it.", counted(tied - 1, "element"))
            }
        }
    }

    /// Why nothing is worth reading first, if that is so.
    fn doubt(&self, best: &Tie<'_>) -> Option<String> {
        let elements = self.spectrum.elements().len();
        let cleared = |element| self.spectrum.counts(element).failed == 0;
        if (0..elements).all(cleared) {
            return Some("No failing test ran any element, so the ranking says little.".into());
        }
        // Only a network can err so.
        if best.elements.iter().copied().all(cleared) {
            let method = self.method;
            return Some(format!(
                "No failing test ran what {method} puts first; try --method ochiai."
            ));
        }
        (elements > 1 && best.elements.len() == elements)
            .then(|| format!("{} cannot tell any of the elements apart.", self.method))
    }

    /// Why the first element comes first, and what was ranked.
    fn reasons(&self) -> Vec<String> {
        let Some((element, tie)) = self.ranked().next() else { return Vec::new() };
        let (counts, spectrum) = (self.spectrum.counts(element), self.spectrum);
        let failing = counted(spectrum.failing(), "failing test");
        let passing = counted(spectrum.passing(), "passing test");
        let elements = counted(spectrum.elements().len(), "element");
        let (failed, passed) = (counts.failed, counts.passed);
        let tests = match (self.doubt(&tie), spectrum.passing()) {
            (Some(_), _) => format!("The spectrum has {failing} and {passing}."),
            (None, 0) => format!(
                "It ran in {failed} of {failing}. No test passed, so none clears an element."
            ),
            (None, _) => format!("It ran in {failed} of {failing}, and in {passed} of {passing}."),
        };
        let mut reasons = vec![tests, format!("{} ranked {elements}.", self.method)];
        reasons.extend(self.tuning().map(|tuning| format!("It chose {}.", tuning.settings)));
        reasons
    }

    fn table(&self, rows: usize) -> Table<'a> {
        let mut table = Table::new(["rank", "score", "failing", "passing", "element"]);
        for (element, tie) in self.ranked().take(rows) {
            let counts = self.spectrum.counts(element);
            table.push([
                places(&tie).into(),
                Cell::Rounded(tie.score, 4),
                Cell::Count(counts.failed.into()),
                Cell::Count(counts.passed.into()),
                self.spectrum.name(element).into(),
            ]);
        }
        table
    }

    /// Owns up to a table that ends within a tie.
    fn cut_tie(&self, rows: usize) -> Option<String> {
        let (_, tie) = self.ranked().nth(rows).filter(|(_, tie)| tie.above < rows)?;
        let (more, last) = (counted(tie.last() - rows, "more element"), tie.last());
        Some(format!(
            "Rank {} is shared with {more}; --top {last} shows the whole tie.",
            places(&tie)
        ))
    }

    pub(super) fn page(&self) -> Result<Page<'a>, ChartError> {
        let page = Page::new(self.headline());
        let Some(located) = self.located else { return Ok(page) };
        let rows = self.top.unwrap_or(ROWS_ON_PAGE);
        let steps = located
            .ranking
            .ties()
            .flat_map(|tie| [(tie.above as f64, tie.score), (tie.last() as f64, tie.score)]);
        let chart = LineChart::new("How suspicion falls off", "Elements read", "Score")
            .x_range(0.0..self.spectrum.elements().len() as f64)
            .series(Series::line("", steps));
        let elements = self.spectrum.elements().len();
        let shown = format!("The ranking: {} of {elements}", rows.min(elements));
        let page = page.paragraph(self.reasons().join(" ")).chart(chart.svg()?);
        let infinite = located.ranking.scores().iter().filter(|score| score.is_infinite()).count();
        let left_out = (infinite > 0).then(|| {
            format!("The plot leaves out {} with an infinite score.", counted(infinite, "element"))
        });
        let page = left_out.into_iter().fold(page, Page::paragraph);
        let page = page.heading(shown).table(self.table(rows));
        Ok(self.cut_tie(rows).into_iter().fold(page, Page::paragraph))
    }
}

/// The positions that a tie shares.
fn places(tie: &Tie<'_>) -> String {
    match tie.elements {
        [_] => tie.first().to_string(),
        _ => format!("{}-{}", tie.first(), tie.last()),
    }
}

impl Answer for Findings<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}", self.headline())?;
        if self.located.is_none() {
            return Ok(());
        }
        let rows = self.top.unwrap_or(ROWS_ON_SCREEN);
        writeln!(out, "{}\n\n{}", self.reasons().join("\n"), self.table(rows))?;
        self.cut_tie(rows).map_or(Ok(()), |note| writeln!(out, "\n{note}"))
    }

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
