//! Showing a line in its source, with the evidence against it.

use anstyle::Style;
use faultwise_faultloc::{Outcome, SourceLocation, failure_message};
use faultwise_report::{counted, printable, shortened};

use super::findings::{Findings, MAX_TEST_NAME_CHARS};
use crate::console::STRONG;

// An excerpt shows this many lines around the ranked one.
const LINES_BEFORE: u32 = 2;
const LINES_AFTER: u32 = 1;
/// Of the failing tests that ran a line, this many are named.
const MAX_NAMED_TESTS: usize = 2;
const MAX_LINE_CHARS: usize = 110;
const MAX_MESSAGE_CHARS: usize = 70;

impl Findings<'_> {
    /// The element's name, followed by that of its function if it is known.
    pub(super) fn title(&self, element: usize) -> String {
        let mut title = self.spectrum.name(element).to_owned();
        if let Some(SourceLocation { file, line, .. }) = self.location(element)
            && let Some((function, _)) = file.function(line)
        {
            title += &format!(", in {function}");
        }
        printable(&title).into()
    }

    /// The element's line, highlighted among the lines around it.
    pub(super) fn excerpt(&self, element: usize) -> Option<String> {
        let SourceLocation { file, line, .. } = self.location(element)?;
        // The file may have become shorter since its coverage was recorded.
        file.text(line)?;
        let mut rows = Vec::new();
        for number in line.saturating_sub(LINES_BEFORE)..=line.saturating_add(LINES_AFTER) {
            let Some(text) = file.text(number) else { continue };
            let text = shortened(&text.replace('\t', "    "), MAX_LINE_CHARS).into_owned();
            let (marker, style) = if number == line { ('>', STRONG) } else { (' ', Style::new()) };
            let row = format!("{style}{marker}{number:>5} | {}{style:#}", printable(&text));
            rows.push(row.trim_end().to_owned());
        }
        Some(rows.join("\n"))
    }

    /// Sentences that say which failing tests ran `element`, and whether it has changed. The tests
    /// that failed at this very line come first.
    pub(super) fn evidence_for(&self, element: usize) -> Vec<String> {
        let mut tests: Vec<_> = self
            .spectrum
            .tests()
            .iter()
            .enumerate()
            .filter(|(_, test)| test.outcome() == Outcome::Failed && test.covers(element))
            .collect();
        let failed_here =
            |test| self.project.and_then(|project| project.failure_site(test)) == Some(element);
        tests.sort_by_key(|&(index, _)| !failed_here(index));

        let mut sentences = Vec::new();
        for &(index, test) in tests.iter().take(MAX_NAMED_TESTS) {
            let name = self.located.test_name(index);
            let name = shortened(&name, MAX_TEST_NAME_CHARS);
            let outcome = if failed_here(index) { "failed here" } else { "ran it and failed" };
            sentences.push(match failure_message(test.details()) {
                "" => format!("{name} {outcome}."),
                message => format!("{name} {outcome}: {}", shortened(message, MAX_MESSAGE_CHARS)),
            });
        }
        if tests.len() > MAX_NAMED_TESTS {
            sentences
                .push(format!("So did {}.", counted(tests.len() - MAX_NAMED_TESTS, "more test")));
        }
        if self.project.is_some_and(|project| project.has_changed(element)) {
            sentences.push("Git says that it has changed.".into());
        }
        sentences
    }
}
