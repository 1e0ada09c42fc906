//! The ranking as SARIF, which code review tools show beside the lines.

use anyhow::{Context, Result};
use faultwise_faultloc::Location;
use faultwise_report::Sarif;
use faultwise_runner::Repository;

use super::findings::{DEFAULT_ROWS, Findings, rank_label};

const HELP: &str = "Failing tests ran this line, and it ranks among the most likely causes of their failures. \
                    Read the lines in the order of their ranks. `faultwise locate` shows the evidence.";

impl Findings<'_> {
    pub(super) fn sarif(&self) -> Result<Sarif> {
        let mut log =
            Sarif::new("suspect-line", "A line that may be the cause of failing tests").help(HELP);
        // A code review takes paths from the top of the repository. There need not be one.
        let prefix = Repository::around(&self.located.root).prefix().unwrap_or_default();
        let best_score = self.ranked().next().map_or(1.0, |(_, tie)| tie.finite_score());
        for (element, tie) in self.ranked().take(self.top.unwrap_or(DEFAULT_ROWS)) {
            if !self.is_suspect(element) {
                continue;
            }
            let name = self.spectrum.name(element);
            let Location { path, line } = Location::parse(name)
                .with_context(|| format!("--sarif needs elements named FILE:LINE, not {name:?}"))?;
            let (path, text) = match self.location(element) {
                Some(place) => (prefix.clone() + place.file.path(), place.file.text(line)),
                None => (path.split_once('#').map_or(path, |(file, _)| file).into(), None),
            };
            let weight = if best_score > 0.0 { tie.finite_score() / best_score } else { 0.0 };
            let message = format!(
                "Suspect {}. {} {}",
                rank_label(&tie),
                self.coverage_sentence(element),
                self.evidence_for(element).join(" ")
            );
            log.push_with_text(&path, line, text.unwrap_or_default(), weight, &message);
        }
        Ok(log)
    }
}
