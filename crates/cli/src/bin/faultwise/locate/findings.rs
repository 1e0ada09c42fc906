//! A ranking with its context, and the sentences and tables that every output format builds on.
//!
//! An *element* is what is ranked: a line, a function or a file. A *tie* is a group of elements
//! with the same score, which share their rank. A *cause* is a group of failing tests that seem to
//! fail for the same reason.

use faultwise::locate::{Located, PlainRun, Verdict};
use faultwise_faultloc::{
    Cause, Localization, Method, Project, SourceLocation, Spectrum, Tie, Tuning,
};
use faultwise_report::{Cell, Table, counted, printable, shortened};
use serde::Serialize;

/// How many rows the text and SARIF outputs have, unless `--top` says otherwise.
pub(super) const DEFAULT_ROWS: usize = 10;
/// Of the tests that were left out for one reason, this many are named.
const MAX_NAMED_OMISSIONS: usize = 3;
/// A test's name is shortened to this length in a sentence.
pub(super) const MAX_TEST_NAME_CHARS: usize = 80;
/// A test's name is shortened to this length in a table.
const MAX_TEST_CELL_CHARS: usize = 60;
/// A line of code is shortened to this length in a table.
const MAX_CODE_CELL_CHARS: usize = 48;

/// Everything that the outputs of `locate` show.
#[derive(Clone, Copy)]
pub(super) struct Findings<'a> {
    pub located: &'a Located,
    /// The spectrum that was ranked. Under `--by`, its elements are functions or files.
    pub spectrum: &'a Spectrum,
    /// The source code, if it was found.
    pub project: Option<&'a Project>,
    pub method: Method,
    /// The ranking, or `None` if there is nothing to rank.
    pub localization: Option<&'a Localization>,
    pub causes: &'a [Cause],
    /// The value of `--top`.
    pub top: Option<usize>,
    /// What the output calls an element, such as "line" or "function".
    pub noun: &'static str,
}

impl Serialize for Findings<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.located.serialize(serializer)
    }
}

impl<'a> Findings<'a> {
    pub(super) fn new(located: &'a Located, top: Option<usize>, noun: &'static str) -> Self {
        Self {
            located,
            spectrum: &located.spectrum,
            project: located.project.as_ref(),
            method: located.method,
            localization: located.localization.as_ref(),
            causes: &located.causes,
            top,
            noun,
        }
    }

    /// Each element with the tie that it is in, most suspicious first.
    pub(super) fn ranked(&self) -> impl Iterator<Item = (usize, Tie<'a>)> + use<'a> {
        self.located.ranked()
    }

    /// The settings that the method chose for itself, if it searches for any.
    pub(super) fn tuning(&self) -> Option<&'a Tuning> {
        self.localization?.tuning.as_ref()
    }

    pub(super) fn location(&self, element: usize) -> Option<SourceLocation<'a>> {
        self.project?.location(element)
    }

    /// Whether any failing test ran `element`.
    pub(super) fn is_suspect(&self, element: usize) -> bool {
        self.spectrum.counts(element).failed > 0
    }

    /// The first sentence of the output: what to read first, or why there is no such advice.
    pub(super) fn headline(&self) -> String {
        let Some((element, tie)) = self.ranked().next() else {
            return self.why_nothing_is_ranked();
        };
        if let Some(reason) = self.why_ranking_is_uninformative(&tie) {
            return reason;
        }
        let name = printable(self.spectrum.name(element));
        let noun = self.noun;
        match tie.elements.len() {
            1 => format!("Read {name} first."),
            2 => format!("Read {name} first, and the {noun} tied with it."),
            tied => format!("Read {name} first, and the {} tied with it.", counted(tied - 1, noun)),
        }
    }

    fn why_nothing_is_ranked(&self) -> String {
        if self.spectrum.failing() > 0 {
            let root = self.located.root.to_string_lossy();
            return format!(
                "Tests failed, but ran no line below {}. If the code is elsewhere, give --root.",
                printable(&root)
            );
        }
        match &self.located.run {
            Some(PlainRun { verdict: Verdict::Passed, passed, .. }) => match *passed {
                Some(0) => "The command passed, but it ran no test.".into(),
                Some(passed) => {
                    format!(
                        "No test failed, so there is nothing to rank ({} passed).",
                        counted(passed, "test")
                    )
                }
                None => "The command passed, so there is nothing to rank.".into(),
            },
            Some(PlainRun { verdict: Verdict::Undecided, .. }) => {
                "No test has failed so far, but the command was stopped.".into()
            }
            Some(_) if self.spectrum.tests().is_empty() => {
                "The tests failed, but there is no ranking.".into()
            }
            run => {
                let omitted_test_failed =
                    self.located.left_out.iter().any(|(_, omission)| omission.is_failure());
                let reason = match (omitted_test_failed, run) {
                    (true, _) => "Only tests that were left out failed",
                    (false, Some(_)) => "The tests failed, but none did when measured",
                    (false, None) => "No test failed",
                };
                let passed = counted(self.spectrum.passing(), "test");
                format!("{reason}, so there is nothing to rank ({passed} passed).")
            }
        }
    }

    /// If the ranking, whose first tie is `best`, points to nothing worth reading, says why.
    fn why_ranking_is_uninformative(&self, best: &Tie<'_>) -> Option<String> {
        let Self { noun, method, .. } = self;
        let elements = self.spectrum.elements().len();
        if !(0..elements).any(|element| self.is_suspect(element)) {
            Some(format!("No failing test ran any {noun}, so the ranking says little."))
        } else if !best.elements.iter().any(|&element| self.is_suspect(element)) {
            // Only the neural networks can rank such an element first.
            Some(format!("No failing test ran what {method} puts first; try --method ochiai."))
        } else if elements > 1 && best.elements.len() == elements {
            Some(format!("{method} cannot tell any of the {noun}s apart."))
        } else {
            None
        }
    }

    fn failing_total(&self) -> String {
        counted(self.spectrum.failing(), "failing test")
    }

    fn passing_total(&self) -> String {
        counted(self.spectrum.passing(), "passing test")
    }

    /// Says how many of the failing and passing tests ran `element`.
    pub(super) fn coverage_sentence(&self, element: usize) -> String {
        let counts = self.spectrum.counts(element);
        let failing = format!("It ran in {} of {}", counts.failed, self.failing_total());
        if self.spectrum.passing() == 0 {
            format!("{failing}. No test passed, so no code can be ruled out.")
        } else {
            format!("{failing}, and in {} of {}.", counts.passed, self.passing_total())
        }
    }

    /// The sentences below the headline: why the first element comes first, and what was ranked.
    pub(super) fn explanation(&self) -> Vec<String> {
        let Some((element, tie)) = self.ranked().next() else { return Vec::new() };
        let mut sentences = Vec::new();
        sentences.push(if self.why_ranking_is_uninformative(&tie).is_some() {
            format!("The spectrum has {} and {}.", self.failing_total(), self.passing_total())
        } else {
            self.coverage_sentence(element)
        });
        let elements = counted(self.spectrum.elements().len(), self.noun);
        sentences.push(match self.method {
            Method::Learned => format!("Scored {elements} by the chance of being at fault."),
            method => format!("{method} ranked {elements}."),
        });
        if let Some(tuning) = self.tuning() {
            sentences.push(format!("It chose {}.", tuning.settings));
        }
        sentences
    }

    /// Sentences about missing evidence, with one for each reason for which tests were left out.
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(PlainRun { stopped: Some(reason), .. }) = &self.located.run {
            notes.push(format!("The command was stopped, because {reason}."));
        }
        notes.extend(self.located.notes.iter().map(|note| printable(note).into_owned()));
        let mut left_out: Vec<_> = self.located.left_out.iter().collect();
        left_out.sort_by_key(|(_, reason)| *reason);
        for tests in left_out.chunk_by(|(_, a), (_, b)| a == b) {
            let (_, reason) = tests[0];
            let names: Vec<_> = tests
                .iter()
                .take(MAX_NAMED_OMISSIONS)
                .map(|(test, _)| shortened(&test.to_string(), MAX_TEST_NAME_CHARS).into_owned())
                .collect();
            let mut note = format!("Left out ({reason}): {}", names.join(", "));
            if tests.len() > names.len() {
                note += &format!(" and {} more", tests.len() - names.len());
            }
            notes.push(printable(&note).into_owned());
        }
        notes
    }

    /// The first `rows` of the ranking. With a project, each row also shows its line of code.
    pub(super) fn table(&self, rows: usize) -> Table<'a> {
        let has_source = self.project.is_some();
        let mut header = vec!["rank", "score", "failing", "passing", self.noun];
        if has_source {
            header.push("code");
        }
        let mut table = Table::new(header);
        for (element, tie) in self.ranked().take(rows) {
            // Showing the code of lines that no failing test ran would only distract.
            if has_source && !self.is_suspect(element) {
                continue;
            }
            let counts = self.spectrum.counts(element);
            let mut cells = vec![
                rank_label(&tie).into(),
                Cell::Rounded(tie.score, 4),
                Cell::Count(counts.failed.into()),
                Cell::Count(counts.passed.into()),
                self.spectrum.name(element).into(),
            ];
            if has_source {
                let code =
                    self.location(element).and_then(|location| location.file.text(location.line));
                cells.push(
                    code.map(|code| shortened(code.trim_start(), MAX_CODE_CELL_CHARS).into_owned())
                        .into(),
                );
            }
            table.push(cells);
        }
        table
    }

    pub(super) fn causes_table(&self) -> Table<'a> {
        let mut table = Table::new(["failing", "such as", "read first"]);
        for cause in self.causes {
            table.push([
                cause.tests.len().into(),
                shortened(&self.located.test_name(cause.tests[0]), MAX_TEST_CELL_CHARS)
                    .into_owned()
                    .into(),
                self.located.suspects_of(cause, 2).join(", ").into(),
            ]);
        }
        table
    }

    /// The note that is shown when a table of `rows` rows cuts through a tie.
    pub(super) fn truncated_tie_note(&self, rows: usize) -> Option<String> {
        let (_, tie) = self.ranked().nth(rows)?;
        let starts_within_table = tie.above < rows;
        let is_hidden = self.project.is_some() && !self.is_suspect(tie.elements[0]);
        if !starts_within_table || is_hidden {
            return None;
        }
        let last = tie.last();
        let more = counted(last - rows, &format!("more {}", self.noun));
        let rank = rank_label(&tie);
        Some(format!("Rank {rank} is shared with {more}; --top {last} shows the whole tie."))
    }
}

/// Formats the positions that a tie shares, such as `3` or `4-5`.
pub(super) fn rank_label(tie: &Tie<'_>) -> String {
    match tie.elements {
        [_] => tie.first().to_string(),
        _ => format!("{}-{}", tie.first(), tie.last()),
    }
}
