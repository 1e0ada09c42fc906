//! The JSON of `locate`, written as it is produced.

use faultwise_faultloc::Tuning;
use serde::{Serialize, Serializer};

use super::Findings;
use super::text::ROWS_ON_SCREEN;

#[derive(Serialize)]
struct Document<'a> {
    tests: usize,
    failing: usize,
    method: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tuning: Option<&'a Tuning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<LeftOut<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause<'a>>,
    #[serde(serialize_with = "rows")]
    ranking: &'a Findings<'a>,
}

#[derive(Serialize)]
struct LeftOut<'a> {
    test: &'a str,
    reason: String,
}

#[derive(Serialize)]
struct Cause<'a> {
    tests: Vec<String>,
    first: Vec<&'a str>,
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
        let test_seconds = self.gathered.duration.map(|time| time.as_secs_f64());
        let left_out = self
            .gathered
            .left_out
            .iter()
            .map(|(test, why)| LeftOut { test, reason: why.to_string() })
            .collect();
        let causes = self.causes.iter().map(|cause| {
            let suspects = cause
                .ranking
                .iter()
                .take(self.top.unwrap_or(ROWS_ON_SCREEN))
                .filter(|(_, tie)| tie.score > 0.0);
            Cause {
                tests: cause.tests.iter().map(|&test| self.test_name(test)).collect(),
                first: suspects.map(|(element, _)| self.spectrum.name(element)).collect(),
            }
        });
        Document {
            tests,
            failing,
            method,
            tuning,
            test_seconds,
            left_out,
            causes: causes.collect(),
            ranking: self,
        }
        .serialize(serializer)
    }
}
