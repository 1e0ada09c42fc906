//! The ranking as JSON. Its rows are streamed, since there may be millions.

use faultwise_faultloc::Tuning;
use serde::{Serialize, Serializer};

use super::{Located, Verdict};

/// The whole JSON output.
#[derive(Serialize)]
struct Document<'a> {
    tests: usize,
    failing: usize,
    method: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tuning: Option<&'a Tuning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stopped: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failures: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test_seconds: Option<f64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<LeftOut>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<Cause<'a>>,
    #[serde(serialize_with = "serialize_rows")]
    ranking: &'a Located,
}

/// A test that is not in the spectrum.
#[derive(Serialize)]
struct LeftOut {
    test: String,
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

fn serialize_rows<S: Serializer>(located: &Located, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(located.ranked().map(|(element, tie)| {
        let counts = located.spectrum.counts(element);
        Row {
            element: located.spectrum.name(element),
            rank: tie.rank(),
            score: tie.finite_score(),
            failing: counts.failed,
            passing: counts.passed,
        }
    }))
}

impl Serialize for Located {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let run = self.run.as_ref();
        let (tests, failing) = match run {
            // Nothing was measured, so only the plain run has counts.
            Some(run) if self.spectrum.tests().is_empty() => {
                (run.passed.unwrap_or(0) + run.failures.len(), run.failures.len())
            }
            _ => (self.spectrum.tests().len(), self.spectrum.failing()),
        };
        let left_out = self
            .left_out
            .iter()
            .map(|(test, reason)| LeftOut { test: test.to_string(), reason: reason.to_string() });
        let causes = self.causes.iter().map(|cause| Cause {
            tests: cause.tests.iter().map(|&test| self.test_name(test)).collect(),
            first: self.suspects_of(cause, self.elements_per_cause),
        });
        let document = Document {
            tests,
            failing,
            method: self.method.name(),
            tuning: self
                .localization
                .as_ref()
                .and_then(|localization| localization.tuning.as_ref()),
            verdict: run.map(|run| run.verdict),
            stopped: run.and_then(|run| run.stopped.as_deref()),
            failures: run.map(|run| run.failures.iter().map(ToString::to_string).collect()),
            test_seconds: run.map(|run| run.duration.as_secs_f64()),
            notes: &self.notes,
            left_out: left_out.collect(),
            causes: causes.collect(),
            ranking: self,
        };
        document.serialize(serializer)
    }
}
