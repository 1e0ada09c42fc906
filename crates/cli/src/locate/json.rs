//! The JSON of `locate`, written as it is produced.

use faultwise_faultloc::Tuning;
use serde::{Serialize, Serializer};

use super::Findings;

#[derive(Serialize)]
struct Document<'a> {
    tests: usize,
    failing: usize,
    method: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tuning: Option<&'a Tuning>,
    #[serde(serialize_with = "rows")]
    ranking: &'a Findings<'a>,
}

#[derive(Serialize)]
struct Row<'a> {
    element: &'a str,
    rank: f64,
    score: f64,
    failing: u32,
    passing: u32,
}

fn rows<S: Serializer>(findings: &Findings<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.ranked().map(|(element, tie)| {
        let counts = findings.spectrum.counts(element);
        Row {
            element: findings.spectrum.name(element),
            rank: tie.rank(),
            score: tie.finite_score(),
            failing: counts.failed,
            passing: counts.passed,
        }
    }))
}

impl Serialize for Findings<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (tests, failing) = (self.spectrum.tests().len(), self.spectrum.failing());
        let (method, tuning) = (self.method.name(), self.tuning());
        Document { tests, failing, method, tuning, ranking: self }.serialize(serializer)
    }
}
