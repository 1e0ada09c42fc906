//! Decides what each test counts as, from its results in the plain run and in the measured one.
//!
//! The plain run is right. A measured attempt is used only if it ended as the plain run did, or if the
//! plain run says nothing about the test, as when it stopped at the first failure.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use faultwise_suite::{Location, Omission, Outcome, Recording, TestId, TestIndex, TestRun};

use super::plain::PlainRun;
use super::{Finished, Results, Stop};

/// This many stopped tests get a note that says where they were.
const MAX_STOP_NOTES: usize = 3;

/// The limit at which we stopped a measured test.
#[derive(Clone, Copy, Debug)]
pub(super) enum Exceeded {
    /// `is_timeout` says that the limit is the user's, and not one that came from the plain run.
    Time {
        limit: Duration,
        is_timeout: bool,
    },
    Memory {
        bytes: u64,
    },
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time { limit, .. } => write!(f, "still running after {limit:.1?}"),
            Self::Memory { bytes } => write!(f, "stopped at {} MiB of memory", bytes >> 20),
        }
    }
}

/// One measured run of a test.
#[derive(Clone, Debug)]
pub(super) struct Attempt {
    pub(super) finished: Finished,
    pub(super) exceeded: Option<Exceeded>,
    pub(super) time: Duration,
    /// How many tests had ended before it.
    pub(super) order: usize,
}

impl Attempt {
    fn has_failed(&self) -> bool {
        self.finished.outcome.fails_build()
    }
}

/// The measured runs of one test.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    pub(super) first: Option<Attempt>,
    rerun: Option<Attempt>,
}

impl History {
    pub(super) fn attempt_mut(&mut self, is_rerun: bool) -> &mut Option<Attempt> {
        if is_rerun { &mut self.rerun } else { &mut self.first }
    }

    pub(super) fn has_exceeded_timeout(&self) -> bool {
        let exceeded = self.first.as_ref().and_then(|attempt| attempt.exceeded);
        matches!(exceeded, Some(Exceeded::Time { is_timeout: true, .. }))
    }
}

/// What the plain run says about each listed test.
#[derive(Debug)]
pub(super) struct Expected {
    outcomes: Vec<Option<Outcome>>,
    timeouts: HashMap<usize, Duration>,
    /// The failures that could be any of several listed tests, with those tests.
    ambiguous_failures: Vec<(TestId, Vec<usize>)>,
    /// The failures that are no listed test.
    unlisted_failures: Vec<TestId>,
}

impl Expected {
    pub(super) fn new(results: &Results, tests: &[TestId], index: &TestIndex) -> Self {
        // The output may spell a test's class differently, or leave it out.
        let find = |reported: &TestId| -> Vec<usize> {
            let candidates = index.find(&reported.to_string()).iter().copied();
            candidates.filter(|&test| tests[test].name() == reported.name()).collect()
        };
        let mut outcomes = vec![None; tests.len()];
        let mut ambiguous_failures = Vec::new();
        let mut unlisted_failures = Vec::new();
        for (reported, outcome) in &results.tests {
            match (find(reported), outcome.fails_build()) {
                (found, _) if found.len() == 1 => outcomes[found[0]] = Some(*outcome),
                (found, true) if found.is_empty() => unlisted_failures.push(reported.clone()),
                (found, true) => ambiguous_failures.push((reported.clone(), found)),
                (_, false) => {}
            }
        }
        // An unlisted failure may be a listed test under another name.
        if results.is_complete && unlisted_failures.is_empty() {
            for outcome in &mut outcomes {
                outcome.get_or_insert(Outcome::Passed);
            }
        }
        for &test in ambiguous_failures.iter().flat_map(|(_, candidates)| candidates) {
            outcomes[test] = None;
        }
        unlisted_failures.extend(results.unmeasurable_failures.iter().cloned());
        let mut timeouts = HashMap::new();
        for (reported, time) in &results.timeouts {
            timeouts.extend(find(reported).into_iter().map(|test| (test, *time)));
        }
        Self { outcomes, timeouts, ambiguous_failures, unlisted_failures }
    }

    /// The tests that failed in the plain run, or may have.
    pub(super) fn failing(&self) -> impl Iterator<Item = usize> {
        let certain =
            (0..self.outcomes.len()).filter(|&test| self.outcomes[test] == Some(Outcome::Failed));
        certain.chain(self.ambiguous_failures.iter().flat_map(|(_, tests)| tests.iter().copied()))
    }

    /// How long a test ran before its runner stopped it.
    pub(super) fn timeout_of(&self, test: usize) -> Option<Duration> {
        self.timeouts.get(&test).copied()
    }

    /// Whether an attempt is a failure that the plain run does not confirm, or contradicts a failure.
    pub(super) fn is_doubtful(&self, attempt: &Attempt) -> bool {
        let failed_plainly = self.outcomes[attempt.finished.test] == Some(Outcome::Failed);
        attempt.exceeded.is_none() && attempt.has_failed() != failed_plainly
    }
}

/// Lists the failures of the plain run in a recording that has no tests.
pub(super) fn leave_out_failures(results: &Results, recording: &mut Recording) {
    let failures = results.failures().map(|test| (test.clone(), Omission::FailedWithoutCoverage));
    recording.left_out.extend(failures);
    recording.left_out.sort();
    recording.left_out.dedup();
}

/// Adds each test to `recording`. One that has no attempt is left out for the reason `unrun`.
pub(super) fn record(
    tests: Vec<TestId>,
    histories: Vec<History>,
    expected: &Expected,
    plain: &PlainRun,
    unrun: Omission,
    recording: &mut Recording,
) {
    let failed_when_measured =
        |&test: &usize| histories[test].first.as_ref().is_some_and(Attempt::has_failed);
    for (reported, candidates) in &expected.ambiguous_failures {
        if !candidates.iter().any(failed_when_measured) {
            recording.left_out.push((reported.clone(), Omission::PassedWhenMeasured));
        }
    }
    for test in &expected.unlisted_failures {
        recording.left_out.push((test.clone(), Omission::FailedWithoutCoverage));
    }

    let culprit = find_cause_of_stop(&histories, expected, plain.stop);
    let mut stop_notes = Vec::new();
    for (test, (id, history)) in tests.into_iter().zip(histories).enumerate() {
        let outcome =
            if culprit == Some(test) { Some(Outcome::Failed) } else { expected.outcomes[test] };
        let note =
            history.first.as_ref().and_then(|attempt| describe_stop(&id, attempt, recording));
        match choose_attempt(outcome, history, unrun).and_then(|attempt| to_test_run(&id, attempt))
        {
            Ok(run) => recording.tests.push(run),
            Err(omission) => {
                stop_notes.extend(note);
                recording.left_out.push((id, omission));
            }
        }
    }
    recording.notes.extend(stop_notes.into_iter().take(MAX_STOP_NOTES));
    recording.tests.sort_by(|a, b| a.id.cmp(&b.id));
    recording.left_out.sort();
    recording.left_out.dedup();
}

/// Returns the test for which we stopped the plain run. All tests before it ended within the limits, so
/// it is the first that exceeded the same kind of limit when measured.
fn find_cause_of_stop(
    histories: &[History],
    expected: &Expected,
    stop: Option<Stop>,
) -> Option<usize> {
    let is_candidate = |attempt: &&Attempt| {
        let is_same_limit = matches!(
            (stop, attempt.exceeded),
            (Some(Stop::Timeout(_)), Some(Exceeded::Time { .. }))
                | (Some(Stop::Memory(_)), Some(Exceeded::Memory { .. }))
        );
        is_same_limit && expected.outcomes[attempt.finished.test].is_none()
    };
    let attempts = histories.iter().filter_map(|history| history.first.as_ref());
    Some(attempts.filter(is_candidate).min_by_key(|attempt| attempt.order)?.finished.test)
}

/// Returns the attempt that stands for a test with this outcome in the plain run.
fn choose_attempt(
    plain: Option<Outcome>,
    history: History,
    unrun: Omission,
) -> Result<Attempt, Omission> {
    let has_exceeded_timeout = history.has_exceeded_timeout();
    let History { first: Some(first), rerun } = history else {
        return Err(if plain == Some(Outcome::Failed) {
            Omission::FailedWithoutCoverage
        } else {
            unrun
        });
    };
    let rerun_failed = rerun.as_ref().map(Attempt::has_failed);
    match (plain, first.has_failed(), rerun) {
        (Some(Outcome::Flaky | Outcome::Mixed), ..) => Err(Omission::Flaky),
        (Some(Outcome::Failed), _, Some(rerun)) if rerun.has_failed() => Ok(rerun),
        (Some(Outcome::Failed), true, _) => Ok(first),
        (Some(Outcome::Failed), false, _) => Err(Omission::PassedWhenMeasured),
        (_, false, _) => Ok(first),
        (None, true, _) if has_exceeded_timeout => Ok(first),
        (_, true, _) if first.exceeded.is_some() => Err(Omission::Stopped),
        (Some(_), true, Some(rerun)) if !rerun.has_failed() => Ok(rerun),
        (Some(_), true, _) => Err(Omission::FailedWhenMeasured),
        (None, true, _) if rerun_failed == Some(false) => Err(Omission::Flaky),
        (None, true, rerun) => Ok(rerun.unwrap_or(first)),
    }
}

fn to_test_run(id: &TestId, attempt: Attempt) -> Result<TestRun, Omission> {
    let Finished { outcome, mut details, covered, .. } = attempt.finished;
    let mut covered = match (outcome, covered) {
        (Outcome::Skipped, _) => return Err(Omission::Skipped),
        (Outcome::Flaky | Outcome::Mixed, _) => return Err(Omission::Flaky),
        (Outcome::Passed, None) => return Err(Omission::NoCoverage),
        (Outcome::Failed, None) => return Err(Omission::FailedWithoutCoverage),
        (Outcome::Passed | Outcome::Failed, Some(covered)) => covered,
    };
    covered.optimize();
    if let Some(exceeded) = attempt.exceeded {
        // The first lines only say which signal ended the test.
        let is_frame = |line: &&str| !Location::in_stack_trace(line).is_empty();
        let frames: Vec<&str> = details.lines().filter(is_frame).collect();
        details = format!("{exceeded}\n{}", frames.join("\n"));
    }
    Ok(TestRun { id: id.clone(), outcome, details, covered })
}

/// If we stopped this attempt, says so, with the innermost line of measured code that it was in.
fn describe_stop(id: &TestId, attempt: &Attempt, recording: &Recording) -> Option<String> {
    let exceeded = attempt.exceeded?;
    let is_measured = |frame: &Location<'_>| {
        let path = std::path::Path::new(frame.path);
        recording.lines.files().any(|file| file.ends_with(path) || path.ends_with(file))
    };
    Some(match Location::in_stack_trace(&attempt.finished.details).into_iter().find(is_measured) {
        Some(frame) => format!("{id} was {exceeded}, at {frame}."),
        None => format!("{id} was {exceeded}."),
    })
}
