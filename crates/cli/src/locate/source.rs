//! A line in its source, and the evidence that points to it.

use std::path::Path;

use anyhow::{Context, Result};
use faultwise_faultloc::{Outcome, Place, failure_message};
use faultwise_report::{Sarif, counted, printable, shortened};

use super::findings::{Findings, places};
use super::text::ROWS_ON_SCREEN;
use crate::console::{Console, STRONG};
use crate::output::FileKind;

const CONTEXT_LINES: u32 = 2;
const TESTS_NAMED: usize = 2;

impl<'a> Findings<'a> {
    pub(super) fn place(&self, element: usize) -> Option<Place<'a>> {
        self.project?.place(element)
    }

    pub(super) fn title(&self, element: usize) -> String {
        let function = self.place(element).and_then(|place| place.file.function(place.line));
        let within = function.map(|(name, _)| format!(", in {name}")).unwrap_or_default();
        printable(&format!("{}{within}", self.spectrum.name(element))).into()
    }

    /// The line among its neighbours.
    pub(super) fn excerpt(&self, element: usize) -> Option<String> {
        let Place { file, line, .. } =
            self.place(element).filter(|place| place.file.text(place.line).is_some())?;
        let numbers = line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES / 2);
        let row = |number: u32| {
            let text = shortened(&file.text(number)?.replace('\t', "    "), 110).into_owned();
            let (mark, style) =
                if number == line { ('>', STRONG) } else { (' ', anstyle::Style::new()) };
            Some(
                format!("{style}{mark}{number:>5} | {}{style:#}", printable(&text))
                    .trim_end()
                    .to_owned(),
            )
        };
        Some(numbers.filter_map(row).collect::<Vec<_>>().join("\n"))
    }

    /// The failing tests that ran an element, those that failed right there first, and its other marks.
    pub(super) fn pointers(&self, element: usize) -> Vec<String> {
        let tests = self
            .spectrum
            .tests()
            .iter()
            .enumerate()
            .filter(|(_, test)| test.outcome() == Outcome::Failed);
        let mut tests: Vec<_> = tests
            .filter(|(_, test)| test.covered().find(|&it| it >= element) == Some(element))
            .collect();
        let failed_here =
            |test| self.project.and_then(|project| project.failure_site(test)) == Some(element);
        tests.sort_by_key(|&(test, _)| !failed_here(test));
        let mut pointers = Vec::new();
        for &(index, test) in tests.iter().take(TESTS_NAMED) {
            let (how, message) = (
                if failed_here(index) { "failed here" } else { "ran it and failed" },
                failure_message(test.details()),
            );
            let said = if message.is_empty() {
                ".".into()
            } else {
                format!(": {}", shortened(message, 70))
            };
            pointers.push(format!("{} {how}{said}", shortened(&self.test_name(index), 80)));
        }
        if tests.len() > TESTS_NAMED {
            pointers.push(format!("So did {}.", counted(tests.len() - TESTS_NAMED, "more test")));
        }
        pointers.extend(
            self.project
                .filter(|project| project.has_changed(element))
                .map(|_| "Git says that it has changed.".into()),
        );
        pointers
    }

    pub(super) fn save_sarif(&self, path: &Path, console: &Console) -> Result<()> {
        let mut log = Sarif::new("suspect-line", "A line that may be the cause of failing tests");
        let best = self.ranked().next().map_or(1.0, |(_, tie)| tie.finite_score());
        for (element, tie) in self
            .ranked()
            .take(self.top.unwrap_or(ROWS_ON_SCREEN))
            .filter(|&(it, _)| self.is_suspect(it))
        {
            let name = self.spectrum.name(element);
            let place =
                name.rsplit_once(':').and_then(|(owner, line)| Some((owner, line.parse().ok()?)));
            let (owner, line) = place
                .with_context(|| format!("--sarif needs elements named FILE:LINE, not {name:?}"))?;
            let file = self
                .place(element)
                .map_or(owner.split('#').next().unwrap_or(owner), |place| place.file.path());
            let message = format!(
                "Suspect {}. {} {}",
                places(&tie),
                self.counts_sentence(element),
                self.pointers(element).join(" ")
            );
            log.push(
                file,
                line,
                if best > 0.0 { tie.finite_score() / best } else { 0.0 },
                &message,
            );
        }
        console.save(path, FileKind::Sarif, |out| log.write(out))
    }
}
