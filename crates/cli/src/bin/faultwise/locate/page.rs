//! The ranking as an HTML page: a heat map of the source or, if there is no source, a plot of the
//! scores.

use std::collections::{BTreeSet, HashMap};

use faultwise_faultloc::{Localization, SourceFile, SourceLocation};
use faultwise_report::{ChartError, LineChart, Listing, Page, Series, counted, shortened};
use indexmap::IndexMap;

use super::findings::{DEFAULT_ROWS, Findings, rank_label};

/// The number of rows in the table below a plot, unless `--top` says otherwise.
const DEFAULT_PLOT_ROWS: usize = 1000;
/// The heat map shows this many of the highest-ranked lines, unless `--top` says otherwise.
const DEFAULT_HEAT_MAP_LINES: usize = 40;
/// The heat map also shows this many lines before and after each of those.
const CONTEXT_LINES: u32 = 10;
const MAX_LINE_CHARS: usize = 400;
/// The heat of a line is its rank to this power, but at least [`MIN_HEAT`].
const HEAT_EXPONENT: f64 = -0.7;
const MIN_HEAT: f64 = 0.04;

const HEAT_MAP_LEGEND: &str = "The redder a line, the higher its rank. Beside it are that rank, and the \
    failing and the passing tests that ran it. No failing test ran a white line.";

/// How a line that a failing test ran is marked in the heat map.
struct Highlight {
    /// The strength of its colour, from 0 to 1.
    heat: f64,
    note: String,
}

impl<'a> Findings<'a> {
    pub(super) fn page(&self) -> Result<Page<'a>, ChartError> {
        let mut page = Page::new(self.headline()).paragraph(self.explanation().join(" "));
        for note in self.notes() {
            page = page.paragraph(note);
        }
        let Some(localization) = self.localization else { return Ok(page) };
        if !self.causes.is_empty() {
            let causes = counted(self.causes.len(), "cause");
            page = page
                .heading(format!("The failures seem to have {causes}"))
                .table(self.causes_table());
        }

        if self.project.is_some() {
            if let Some((first, _)) = self.ranked().next() {
                for sentence in self.evidence_for(first) {
                    page = page.paragraph(sentence);
                }
            }
            return Ok(self.add_heat_map(page.table(self.table(DEFAULT_ROWS))));
        }

        let rows = self.top.unwrap_or(DEFAULT_PLOT_ROWS);
        let elements = self.spectrum.elements().len();
        page = self
            .add_plot(page, localization)?
            .heading(format!("The ranking: {} of {elements}", rows.min(elements)))
            .table(self.table(rows));
        if let Some(note) = self.truncated_tie_note(rows) {
            page = page.paragraph(note);
        }
        Ok(page)
    }

    /// Adds a plot of the score against the position in the ranking.
    fn add_plot(
        &self,
        page: Page<'a>,
        localization: &Localization,
    ) -> Result<Page<'a>, ChartError> {
        let ranking = &localization.ranking;
        let steps = ranking
            .ties()
            .flat_map(|tie| [(tie.above as f64, tie.score), (tie.last() as f64, tie.score)]);
        let chart = LineChart::new("How suspicion falls off", "Elements read", "Score")
            .x_range(0.0..self.spectrum.elements().len() as f64)
            .series(Series::line("", steps));
        let mut page = page.chart(chart.svg()?);
        let infinite = ranking.scores().iter().filter(|score| score.is_infinite()).count();
        if infinite > 0 {
            let elements = counted(infinite, "element");
            page =
                page.paragraph(format!("The plot leaves out {elements} with an infinite score."));
        }
        Ok(page)
    }

    /// Adds a listing for each file that has one of the highest-ranked lines, in the order of their
    /// best lines.
    fn add_heat_map(&self, mut page: Page<'a>) -> Page<'a> {
        let mut shown_lines = IndexMap::<&str, (&SourceFile, BTreeSet<u32>)>::new();
        let mut highlights = HashMap::new();
        let suspects = self.ranked().filter(|&(element, _)| self.is_suspect(element));
        for (position, (element, tie)) in suspects.enumerate() {
            let Some(SourceLocation { file, line, .. }) = self.location(element) else { continue };
            let counts = self.spectrum.counts(element);
            // The colour fades with the rank, but stays visible for every suspect.
            let heat = tie.rank().powf(HEAT_EXPONENT).max(MIN_HEAT);
            let note = format!("#{}  {} / {}", rank_label(&tie), counts.failed, counts.passed);
            highlights.insert((file.path(), line), Highlight { heat, note });
            if position < self.top.unwrap_or(DEFAULT_HEAT_MAP_LINES) {
                let (_, lines) = shown_lines.entry(file.path()).or_insert((file, BTreeSet::new()));
                lines.extend(
                    line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES),
                );
            }
        }

        page = page.paragraph(HEAT_MAP_LEGEND);
        for (path, (file, lines)) in shown_lines {
            let mut listing = Listing::new();
            for line in lines {
                let Some(text) = file.text(line) else { continue };
                let text = shortened(text, MAX_LINE_CHARS);
                match highlights.get(&(path, line)) {
                    Some(Highlight { heat, note }) => listing.push(line, &text, *heat, note),
                    None => listing.push(line, &text, 0.0, ""),
                }
            }
            page = page.heading(path).listing(listing);
        }
        page
    }
}
