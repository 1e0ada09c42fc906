//! The ranking as a page: a heat map of the source, or without source, a plot.

use std::collections::{BTreeMap, BTreeSet};

use faultwise_faultloc::{Located, SourceFile};
use faultwise_report::{ChartError, LineChart, Listing, Page, Series, counted, shortened};

use super::findings::{Findings, places};
use super::text::ROWS_ON_SCREEN;

const ROWS_ON_PAGE: usize = 1000;
/// The heat map shows the surroundings of so many of the first lines, unless `--top` says otherwise.
const LINES_IN_MAP: usize = 40;
const SURROUNDINGS: u32 = 10;

impl<'a> Findings<'a> {
    pub(super) fn page(&self) -> Result<Page<'a>, ChartError> {
        let page = Page::new(self.headline());
        let page = self
            .omissions()
            .into_iter()
            .fold(page.paragraph(self.reasons().join(" ")), Page::paragraph);
        let Some(located) = self.located else { return Ok(page) };
        let page = match self.causes.len() {
            0 => page,
            count => page
                .heading(format!("The failures seem to have {}", counted(count, "cause")))
                .table(self.causes_table()),
        };
        if self.project.is_some() {
            let pointers = self.ranked().take(1).flat_map(|(element, _)| self.pointers(element));
            return Ok(self
                .heat_map(pointers.fold(page, Page::paragraph).table(self.table(ROWS_ON_SCREEN))));
        }
        let (rows, elements) = (self.top.unwrap_or(ROWS_ON_PAGE), self.spectrum.elements().len());
        let page = self
            .plot(page, located)?
            .heading(format!("The ranking: {} of {elements}", rows.min(elements)));
        Ok(self.cut_tie(rows).into_iter().fold(page.table(self.table(rows)), Page::paragraph))
    }

    fn plot(&self, page: Page<'a>, located: &Located) -> Result<Page<'a>, ChartError> {
        let steps = located
            .ranking
            .ties()
            .flat_map(|tie| [(tie.above as f64, tie.score), (tie.last() as f64, tie.score)]);
        let chart = LineChart::new("How suspicion falls off", "Elements read", "Score")
            .x_range(0.0..self.spectrum.elements().len() as f64)
            .series(Series::line("", steps));
        let infinite = located.ranking.scores().iter().filter(|score| score.is_infinite()).count();
        let left_out = (infinite > 0).then(|| {
            format!("The plot leaves out {} with an infinite score.", counted(infinite, "element"))
        });
        Ok(left_out.into_iter().fold(page.chart(chart.svg()?), Page::paragraph))
    }

    /// The files with the first lines, best first.
    fn heat_map(&self, page: Page<'a>) -> Page<'a> {
        let (mut shown, mut marks) = (Vec::<(&SourceFile, BTreeSet<u32>)>::new(), BTreeMap::new());
        let suspects = self.ranked().filter(|&(element, _)| self.is_suspect(element));
        for (position, (element, tie)) in suspects.enumerate() {
            let Some(place) = self.place(element) else { continue };
            let counts = self.spectrum.counts(element);
            let note = format!("#{}  {} / {}", places(&tie), counts.failed, counts.passed);
            marks.insert((place.file.path(), place.line), (tie.rank().powf(-0.7).max(0.04), note));
            if position < self.top.unwrap_or(LINES_IN_MAP) {
                let known = shown.iter().position(|(file, _)| file.path() == place.file.path());
                let index = known.unwrap_or(shown.len());
                shown.extend(known.is_none().then(|| (place.file, BTreeSet::new())));
                shown[index].1.extend(
                    place.line.saturating_sub(SURROUNDINGS)
                        ..=place.line.saturating_add(SURROUNDINGS),
                );
            }
        }
        let key = "The redder a line, the higher its rank. Beside it are that rank, and the failing and the passing tests that ran it. No failing test ran a white line.";
        shown.into_iter().fold(page.paragraph(key), |page, (file, numbers)| {
            let mut listing = Listing::new();
            for (number, text) in
                numbers.into_iter().filter_map(|number| Some((number, file.text(number)?)))
            {
                let (heat, note) = marks
                    .get(&(file.path(), number))
                    .map_or((0.0, ""), |(heat, note)| (*heat, note));
                listing.push(number, &shortened(text, 400), heat, note);
            }
            page.heading(file.path()).listing(listing)
        })
    }
}
