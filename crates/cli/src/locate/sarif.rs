//! The ranking as SARIF, which code review tools show beside the lines.

use anyhow::{Context, Result};
use faultwise_report::Sarif;

use super::findings::{DEFAULT_ROWS, Findings, rank_label};

impl Findings<'_> {
    pub(super) fn sarif(&self) -> Result<Sarif> {
        let mut log = Sarif::new("suspect-line", "A line that may be the cause of failing tests");
        let best_score = self.ranked().next().map_or(1.0, |(_, tie)| tie.finite_score());
        for (element, tie) in self.ranked().take(self.top.unwrap_or(DEFAULT_ROWS)) {
            if !self.is_suspect(element) {
                continue;
            }
            let name = self.spectrum.name(element);
            let (file_in_name, line) = file_and_line(name)
                .with_context(|| format!("--sarif needs elements named FILE:LINE, not {name:?}"))?;
            let file = self.location(element).map_or(file_in_name, |location| location.file.path());
            let weight = if best_score > 0.0 { tie.finite_score() / best_score } else { 0.0 };
            let message = format!(
                "Suspect {}. {} {}",
                rank_label(&tie),
                self.coverage_sentence(element),
                self.evidence_for(element).join(" ")
            );
            log.push(file, line, weight, &message);
        }
        Ok(log)
    }
}

/// Parses `FILE:LINE` or `FILE#FUNCTION:LINE`.
fn file_and_line(name: &str) -> Option<(&str, u32)> {
    let (prefix, line) = name.rsplit_once(':')?;
    let file = prefix.split_once('#').map_or(prefix, |(file, _)| file);
    Some((file, line.parse().ok()?))
}
