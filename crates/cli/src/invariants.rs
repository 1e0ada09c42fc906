//! Infers likely invariants from traces or tables, checks runs against them, and ranks them.
//!
//! An *invariant* is a statement about variables that held in every sample, such as `x < size`. It
//! belongs to a *point*: a place in the program, such as a function's exit, or a whole table.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use faultwise_core::{Learner, Monitor, Seed};
use faultwise_invariants::rank::{Labelled, Method, Pair, Ranked, Ranker, Relevance};
use faultwise_invariants::{Detector, Invariant, Invariants, Note, Outcome, Traces, Verdict};
use indexmap::IndexMap;
use serde::{Serialize, Serializer};

/// The number of folds in the cross-validation that tests a ranker.
const FOLDS: usize = 5;

/// An invariant in a result.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its point.
    pub point: String,
    /// What it states.
    pub text: String,
    /// The number of samples that tested it.
    pub samples: u64,
}

impl From<&Invariant> for Entry {
    fn from(invariant: &Invariant) -> Self {
        Self {
            point: invariant.point().into(),
            text: invariant.text().into(),
            samples: invariant.samples(),
        }
    }
}

fn sentences(notes: &[Note]) -> Vec<String> {
    notes.iter().map(Note::to_string).collect()
}

/// The result of [`infer`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inferred {
    /// The invariants, point by point.
    pub invariants: Vec<Entry>,
    /// What the detector skipped or assumed.
    pub notes: Vec<String>,
    /// The invariants in the form that can be saved and checked. It is `None` if there were no samples.
    #[serde(skip)]
    pub model: Option<Invariants>,
}

/// Finds the invariants that held in every sample of `traces`.
///
/// # Errors
/// A trace cannot be read, or `monitor` cancelled.
pub fn infer(traces: &Traces, detector: &Detector, monitor: &dyn Monitor) -> Result<Inferred> {
    let found = detector.fit_with(traces, monitor)?;
    Ok(Inferred {
        invariants: found.all().iter().map(Entry::from).collect(),
        notes: sentences(found.notes()),
        model: (!found.notes().contains(&Note::NoSamples)).then_some(found),
    })
}

/// The result of [`check`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Whether the invariants held.
    #[serde(serialize_with = "serialize_verdict")]
    pub verdict: Verdict,
    /// The number of invariants that some sample tested.
    pub tested: usize,
    /// The invariants that are broken.
    pub invariants: Vec<Broken>,
    /// The program points that the run never reached.
    pub unreached: Vec<String>,
    /// The invariants that were not tested, although their point was reached.
    pub untested: Vec<Entry>,
    /// What the check skipped or assumed.
    pub notes: Vec<String>,
    /// The first note about input that was skipped, which leaves the verdict undecided.
    #[serde(skip)]
    pub unexamined: Option<String>,
}

fn serialize_verdict<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(match verdict {
        Verdict::Held => "held",
        Verdict::Broken => "broken",
        Verdict::Undecided => "undecided",
    })
}

/// An invariant that was false in some samples.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Broken {
    /// The invariant.
    #[serde(flatten)]
    pub entry: Entry,
    /// The number of samples in which it was false.
    pub breaks: u64,
    /// The value of each of its variables in the first such sample.
    pub values: IndexMap<String, String>,
}

/// Tests the run in `traces` against `saved` invariants.
///
/// # Errors
/// A trace cannot be read, or `monitor` cancelled.
pub fn check(saved: &Invariants, traces: &Traces, monitor: &dyn Monitor) -> Result<Checked> {
    let checked = saved.check_with(traces, monitor)?;
    let entry_of =
        |outcome: &Outcome<'_>| Entry { samples: outcome.samples, ..outcome.invariant.into() };
    let unreached: HashSet<&str> = checked.unreached.iter().copied().collect();
    let (tested, untested): (Vec<_>, Vec<_>) =
        checked.outcomes.iter().partition(|outcome| outcome.samples > 0);
    let untested =
        untested.into_iter().filter(|outcome| !unreached.contains(outcome.invariant.point()));
    let broken = checked.broken().map(|outcome| Broken {
        entry: entry_of(outcome),
        breaks: outcome.breaks,
        values: outcome.values.iter().cloned().collect(),
    });
    Ok(Checked {
        verdict: checked.verdict(),
        tested: tested.len(),
        invariants: broken.collect(),
        unreached: checked.unreached.iter().map(|&point| point.into()).collect(),
        untested: untested.map(entry_of).collect(),
        notes: sentences(&checked.notes),
        unexamined: checked
            .notes
            .iter()
            .find(|note| note.is_unexamined_input())
            .map(Note::to_string),
    })
}

/// The result of [`rank`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// The name of the ranker's method.
    pub method: &'static str,
    /// What the ranker was trained on.
    pub trained_on: String,
    /// The number of invariants that were ranked.
    pub found: usize,
    /// The most suspicious of them, in order.
    pub invariants: Vec<Scored>,
    /// What the detector skipped or assumed.
    pub notes: Vec<String>,
}

/// An invariant with its score.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// The invariant.
    #[serde(flatten)]
    pub entry: Entry,
    /// A higher score means that it is more likely to reveal a bug.
    pub score: f64,
    /// The properties that raised the score most.
    pub reasons: Vec<&'static str>,
}

/// Returns the `top` invariants that are most likely to reveal a bug. `detector` should be that of the
/// ranker's method, with any changes.
///
/// # Errors
/// A trace cannot be read, or `monitor` cancelled.
pub fn rank(
    traces: &Traces,
    ranker: &Ranker,
    detector: &Detector,
    top: usize,
    monitor: &dyn Monitor,
) -> Result<Ranking> {
    let suspects = detector.suspects_with(traces, monitor)?;
    let ranked = ranker.rank(&suspects)?;
    let found = ranked.len();
    let scored =
        ranked.into_iter().take(top).map(|Ranked { invariant, score, reasons, .. }| Scored {
            entry: invariant.into(),
            score,
            reasons,
        });
    Ok(Ranking {
        method: ranker.method().name(),
        trained_on: ranker.trained_on().into(),
        found,
        invariants: scored.collect(),
        notes: sentences(suspects.invariants().notes()),
    })
}

/// The result of [`train`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trained {
    /// The name of the method.
    pub method: &'static str,
    /// A description of the training data.
    pub trained_on: String,
    /// The number of invariants in that data.
    pub invariants: usize,
    /// The mean share of a pair's invariants that reveal its fault.
    pub relevance: f64,
    /// The mean share of a pair's three highest-ranked invariants that reveal its fault, in
    /// cross-validation. It is `None` if there are too few programs.
    pub top_3_relevance: Option<f64>,
    /// The ranker.
    #[serde(skip)]
    pub ranker: Ranker,
}

/// Trains a ranker on the *pairs* in `folder`, each the traces of a buggy program and of its fixed
/// version. `about` describes those programs.
///
/// # Errors
/// A trace cannot be read, the pairs are too few to learn from, or `monitor` cancelled.
pub fn train(
    folder: &Path,
    method: Method,
    about: Option<&str>,
    seed: Seed,
    monitor: &dyn Monitor,
) -> Result<Trained> {
    let pairs = Pair::open_all(folder, &method.detector(), monitor)?;
    let pairs: Vec<Labelled> = pairs.iter().map(|pair| method.labelled(pair)).collect();
    let mut ranker = method.fit(&pairs)?;
    if let Some(about) = about {
        ranker = ranker.about(about);
    }
    let top_three = |scores: Vec<Vec<f64>>| {
        let each = scores
            .iter()
            .zip(&pairs)
            .map(|(scores, pair)| Relevance::of_top(3, scores, &pair.labels));
        Relevance::mean(each).share()
    };
    let relevance = pairs.iter().map(|pair| Relevance::from_labels(pair.labels.iter().copied()));
    Ok(Trained {
        method: method.name(),
        trained_on: ranker.trained_on().into(),
        invariants: pairs.iter().map(|pair| pair.labels.len()).sum(),
        relevance: Relevance::mean(relevance).share(),
        top_3_relevance: method.held_out_scores(&pairs, FOLDS, seed).ok().map(top_three),
        ranker,
    })
}
