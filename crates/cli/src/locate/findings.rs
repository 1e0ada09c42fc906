//! A ranking in words and tables.

use faultwise_faultloc::{Cause, Located, Method, Project, Spectrum, Tie, Tuning};
use faultwise_report::{Cell, Table, counted, printable, shortened};

use super::gather::Gathered;

/// So many of the tests that were left out for one reason are named.
const OMISSIONS_NAMED: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Findings<'a> {
    pub spectrum: &'a Spectrum,
    pub gathered: &'a Gathered,
    pub project: Option<&'a Project>,
    pub method: Method,
    /// `None` if there is nothing to rank.
    pub located: Option<&'a Located>,
    pub causes: &'a [Cause],
    pub top: Option<usize>,
    /// What an element is.
    pub noun: &'static str,
}

impl<'a> Findings<'a> {
    pub(super) fn ranked(&self) -> impl Iterator<Item = (usize, Tie<'a>)> + use<'a> {
        self.located.into_iter().flat_map(|located| located.ranking.iter())
    }

    pub(super) fn tuning(&self) -> Option<&'a Tuning> {
        self.located?.tuning.as_ref()
    }

    pub(super) fn is_suspect(&self, element: usize) -> bool {
        self.spectrum.counts(element).failed > 0
    }

    pub(super) fn test_name(&self, test: usize) -> String {
        self.spectrum.tests()[test].name().map_or_else(|| format!("test {}", test + 1), Into::into)
    }

    pub(super) fn headline(&self) -> String {
        let Some((element, tie)) = self.ranked().next() else { return self.why_nothing() };
        if let Some(doubt) = self.doubt(&tie) {
            return doubt;
        }
        let (name, noun) = (printable(self.spectrum.name(element)), self.noun);
        match tie.elements.len() {
            1 => format!("Read {name} first."),
            2 => format!("Read {name} first, and the {noun} tied with it."),
            tied => format!("Read {name} first, and the {} tied with it.", counted(tied - 1, noun)),
        }
    }

    fn why_nothing(&self) -> String {
        let passed = counted(self.spectrum.passing(), "test");
        if self.spectrum.failing() > 0 {
            let root = printable(&self.gathered.root.to_string_lossy()).into_owned();
            format!(
                "Tests failed, but ran no line below {root}. Do they use an installed copy of the project?"
            )
        } else if self.gathered.left_out.iter().any(|(_, omission)| omission.is_failure()) {
            format!(
                "Only tests that were left out failed, so there is nothing to rank ({passed} passed)."
            )
        } else {
            format!("No test failed, so there is nothing to rank ({passed} passed).")
        }
    }

    /// Why nothing is worth reading first, if that is so.
    fn doubt(&self, best: &Tie<'_>) -> Option<String> {
        let (elements, noun, method) = (self.spectrum.elements().len(), self.noun, self.method);
        if !(0..elements).any(|element| self.is_suspect(element)) {
            return Some(format!("No failing test ran any {noun}, so the ranking says little."));
        }
        // Only a network can err so.
        if !best.elements.iter().any(|&element| self.is_suspect(element)) {
            return Some(format!(
                "No failing test ran what {method} puts first; try --method ochiai."
            ));
        }
        (elements > 1 && best.elements.len() == elements)
            .then(|| format!("{method} cannot tell any of the {noun}s apart."))
    }

    fn totals(&self) -> (String, String) {
        (
            counted(self.spectrum.failing(), "failing test"),
            counted(self.spectrum.passing(), "passing test"),
        )
    }

    pub(super) fn counts_sentence(&self, element: usize) -> String {
        let (counts, (failing, passing)) = (self.spectrum.counts(element), self.totals());
        match self.spectrum.passing() {
            0 => format!(
                "It ran in {} of {failing}. No test passed, so none clears anything.",
                counts.failed
            ),
            _ => format!(
                "It ran in {} of {failing}, and in {} of {passing}.",
                counts.failed, counts.passed
            ),
        }
    }

    /// Why the first element comes first, and what was ranked.
    pub(super) fn reasons(&self) -> Vec<String> {
        let Some((element, tie)) = self.ranked().next() else { return Vec::new() };
        let (failing, passing) = self.totals();
        let tests = match self.doubt(&tie) {
            Some(_) => format!("The spectrum has {failing} and {passing}."),
            None => self.counts_sentence(element),
        };
        let elements = counted(self.spectrum.elements().len(), self.noun);
        let ranked = match self.method {
            Method::Learned => {
                format!("Scored {elements} by the chance of being at fault.")
            }
            method => format!("{method} ranked {elements}."),
        };
        [tests, ranked]
            .into_iter()
            .chain(self.tuning().map(|tuning| format!("It chose {}.", tuning.settings)))
            .collect()
    }

    /// A sentence for each reason that tests were left out for.
    pub(super) fn omissions(&self) -> Vec<String> {
        let mut left_out: Vec<_> = self.gathered.left_out.iter().collect();
        left_out.sort_by_key(|(_, omission)| *omission);
        let sentence = |alike: &[&(String, faultwise_io::coverage::Omission)]| {
            let names: Vec<_> =
                alike.iter().take(OMISSIONS_NAMED).map(|(name, _)| shortened(name, 80)).collect();
            let more = alike
                .len()
                .checked_sub(OMISSIONS_NAMED + 1)
                .map(|more| format!(" and {} more", more + 1));
            printable(&format!(
                "Left out ({}): {}{}",
                alike[0].1,
                names.join(", "),
                more.unwrap_or_default()
            ))
            .into_owned()
        };
        left_out.chunk_by(|a, b| a.1 == b.1).map(sentence).collect()
    }

    pub(super) fn table(&self, rows: usize) -> Table<'a> {
        let mut table = Table::new(
            ["rank", "score", "failing", "passing", self.noun]
                .into_iter()
                .chain(self.project.map(|_| "code")),
        );
        // Beside their source, lines that no failing test ran would only be noise.
        for (element, tie) in self
            .ranked()
            .take(rows)
            .filter(|&(it, _)| self.project.is_none() || self.is_suspect(it))
        {
            let counts = self.spectrum.counts(element);
            let (failed, passed) =
                (Cell::Count(counts.failed.into()), Cell::Count(counts.passed.into()));
            let code = self
                .place(element)
                .and_then(|place| place.file.text(place.line))
                .map(|text| shortened(text.trim_start(), 48).into_owned());
            let cells = [
                places(&tie).into(),
                Cell::Rounded(tie.score, 4),
                failed,
                passed,
                self.spectrum.name(element).into(),
            ];
            table.push(cells.into_iter().chain(self.project.map(|_| code.into())));
        }
        table
    }

    pub(super) fn causes_table(&self) -> Table<'a> {
        let mut table = Table::new(["failing", "such as", "read first"]);
        for Cause { tests, ranking, .. } in self.causes {
            let first: Vec<_> = ranking
                .iter()
                .take(2)
                .filter(|(_, tie)| tie.score > 0.0)
                .map(|(it, _)| self.spectrum.name(it))
                .collect();
            table.push([
                tests.len().into(),
                shortened(&self.test_name(tests[0]), 60).into_owned().into(),
                first.join(", ").into(),
            ]);
        }
        table
    }

    /// Owns up to a table that ends within a tie.
    pub(super) fn cut_tie(&self, rows: usize) -> Option<String> {
        let (_, tie) = self.ranked().nth(rows).filter(|(_, tie)| tie.above < rows)?;
        if self.project.is_some() && !self.is_suspect(tie.elements[0]) {
            return None;
        }
        let (more, last) = (counted(tie.last() - rows, &format!("more {}", self.noun)), tie.last());
        Some(format!(
            "Rank {} is shared with {more}; --top {last} shows the whole tie.",
            places(&tie)
        ))
    }
}

/// The positions that a tie shares.
pub(super) fn places(tie: &Tie<'_>) -> String {
    match tie.elements {
        [_] => tie.first().to_string(),
        _ => format!("{}-{}", tie.first(), tie.last()),
    }
}
