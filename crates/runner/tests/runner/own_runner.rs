//! A runner from outside the crate gets the verdict, the scheduler and the reruns.

use std::ffi::OsString;
use std::process::ExitStatus;

use faultwise_runner::coverage::{LineNumbers, Omission, Outcome, TestId};
use faultwise_runner::suite::{
    Batch, Context, Event, Finished, Listener, Measure, OutputReader, Phase, PreparedSuite,
    Results, SourceTree, Verdict,
};
use faultwise_runner::{Silent, Suite, SuiteError, TestRunner};

/// Each test's name says how it ends in the plain run, in the first measured one, and in a rerun.
const TESTS: [&str; 7] = ["ppp", "pfp", "pff", "fff", "fpp", "?ff", "?fp"];

#[derive(Debug)]
struct Scripted;

fn outcome(letter: u8) -> Outcome {
    if letter == b'p' { Outcome::Passed } else { Outcome::Failed }
}

impl OutputReader for Scripted {
    fn first_phase(&self) -> Phase {
        Phase::Testing
    }

    fn read_line(&mut self, line: &str, results: &mut Results) {
        if let [letter @ (b'p' | b'f'), ..] = line.as_bytes() {
            results.add(TestId::new("", line), outcome(*letter));
        }
    }

    fn explain_failure(&self, _: ExitStatus, _: &Results) -> Result<(), &'static str> {
        Ok(())
    }
}

impl TestRunner for Scripted {
    fn name(&self) -> &'static str {
        "scripted"
    }

    fn recognizes(&self, _: &[OsString]) -> bool {
        false
    }

    fn output_reader(&self) -> Box<dyn OutputReader> {
        Box::new(Self)
    }

    fn prepare<'a>(
        &self,
        context: &'a Context<'a>,
        _: Measure,
    ) -> Result<Box<dyn PreparedSuite + 'a>, SuiteError> {
        let tests = TESTS.map(|name| TestId::new("", name)).into();
        Ok(Box::new(Prepared { sources: context.sources(context.folder()), tests }))
    }
}

struct Prepared {
    sources: SourceTree,
    tests: Vec<TestId>,
}

impl PreparedSuite for Prepared {
    fn sources(&self) -> &SourceTree {
        &self.sources
    }

    fn list(&self) -> &[TestId] {
        &self.tests
    }

    /// Runs only one test, as a runner does that each test crashes.
    fn run(&mut self, batch: Batch<'_>, listener: &mut Listener<'_>) -> Result<(), SuiteError> {
        let test = batch.tests[0];
        let outcome = outcome(TESTS[test].as_bytes()[if batch.is_rerun { 2 } else { 1 }]);
        let covered = Some(Default::default());
        _ = listener(Event::Finished(Finished {
            test,
            outcome,
            details: String::new(),
            covered,
            needs_stack_trace: false,
        }));
        Ok(())
    }

    fn lines(&self) -> LineNumbers {
        LineNumbers::default()
    }
}

#[test]
fn a_measured_result_counts_only_if_the_plain_run_does_not_contradict_it() {
    let script = format!("printf '%s\\n' '{}'; exit 1", TESTS.join("' '"));
    let cache = tempfile::tempdir().unwrap();
    let run = Suite::new(["sh", "-c", &script])
        .cache(cache.path())
        .runner(&Scripted)
        .run(&Silent)
        .unwrap();
    assert_eq!((run.verdict, run.failures.len()), (Verdict::Failed, 2));

    let used: Vec<_> =
        run.recording.tests.iter().map(|test| (test.id.name(), test.outcome)).collect();
    assert_eq!(
        used,
        [
            ("?ff", Outcome::Failed),
            ("fff", Outcome::Failed),
            ("pfp", Outcome::Passed),
            ("ppp", Outcome::Passed)
        ]
    );
    let left_out: Vec<_> =
        run.recording.left_out.iter().map(|(test, reason)| (test.name(), *reason)).collect();
    assert_eq!(
        left_out,
        [
            ("?fp", Omission::Flaky),
            ("fpp", Omission::PassedWhenMeasured),
            ("pff", Omission::FailedWhenMeasured)
        ]
    );
}
