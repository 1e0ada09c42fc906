//! The ranking as JSON. Its rows are streamed, since there may be millions.

use faultwise_faultloc::Tuning;
use serde::{Serialize, Serializer};

use super::findings::{DEFAULT_ROWS, Findings};

/// The whole JSON output.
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
    #[serde(serialize_with = "serialize_rows")]
    ranking: &'a Findings<'a>,
}

/// A test that is not in the spectrum.
#[derive(Serialize)]
struct LeftOut<'a> {
    test: &'a str,
    reason: String,
}

/// A group of failing tests that seem to fail for the same reason.
#[derive(Serialize)]
struct Cause<'a> {
    tests: Vec<String>,
    /// The elements to read first.
    first: Vec<&'a str>,
}

/// One element of the ranking, with the numbers of failing and passing tests that ran it.
#[derive(Serialize)]
struct Row<'a> {
    element: &'a str,
    rank: f64,
    score: f64,
    failing: u32,
    passing: u32,
}

fn serialize_rows<S: Serializer>(
    findings: &Findings<'_>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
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
        let left_out = self.collected.left_out.iter();
        let causes = self.causes.iter().map(|cause| Cause {
            tests: cause.tests.iter().map(|&test| self.test_name(test)).collect(),
            first: self.suspects_of(cause, self.top.unwrap_or(DEFAULT_ROWS)),
        });
        let document = Document {
            tests: self.spectrum.tests().len(),
            failing: self.spectrum.failing(),
            method: self.method.name(),
            tuning: self.tuning(),
            test_seconds: self.collected.duration.map(|duration| duration.as_secs_f64()),
            left_out: left_out
                .map(|(test, reason)| LeftOut { test, reason: reason.to_string() })
                .collect(),
            causes: causes.collect(),
            ranking: self,
        };
        document.serialize(serializer)
    }
}
