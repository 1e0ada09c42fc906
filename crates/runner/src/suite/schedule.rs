//! Running each test in a process of its own.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use faultwise_io::coverage::{Ending, LineSet, Omission, TestRun};

use super::SuiteError;
use super::session::{Session, lock};

pub(super) struct Planned {
    pub(super) name: String,
    /// Tests of different groups never run at the same time.
    pub(super) group: usize,
}

/// How a test ended and what it printed, or why it does not count.
pub(super) type Attempt = Result<(Ending, String), Omission>;

pub(super) trait Harness: Sync {
    /// Runs a test, whose files go into the empty `folder`. A rerun gets what the test said before.
    fn run(&self, test: usize, folder: &Path, before: Option<&str>) -> Result<Attempt, SuiteError>;

    /// The lines that the test in `folder` ran, if it left any word of them.
    fn coverage(&self, test: usize, folder: &Path) -> Result<Option<LineSet>, SuiteError>;
}

/// Runs the `tests`, up to `threads` at a time, and then their failures again, each alone.
pub(super) fn run_all(
    session: &Session<'_>,
    harness: &dyn Harness,
    tests: &[Planned],
    threads: usize,
) -> Result<(), SuiteError> {
    session.expect_tests(tests.len());
    let order = session.order(&tests.iter().map(|test| &test.name[..]).collect::<Vec<_>>());
    let failures = Mutex::new(Vec::new());
    for stage in order.chunk_by(|&a, &b| tests[a].group == tests[b].group) {
        let waiting = Mutex::new(stage.iter());
        let work = || {
            // Not `while let`, which would hold the lock throughout.
            for &test in std::iter::from_fn(|| lock(&waiting).next()) {
                let failure = first_run(session, harness, test, &tests[test].name);
                let failure = failure.inspect_err(|_| *lock(&waiting) = [].iter())?;
                lock(&failures).extend(failure.map(|(time, run)| (time, (test, run))));
                session.count_test();
            }
            Ok::<_, SuiteError>(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (1..threads.min(stage.len())).map(|_| scope.spawn(work)).collect();
            let own = work();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().expect("a worker does not panic"))
                .and(own)
        })?;
    }

    let failures = std::mem::take(&mut *lock(&failures));
    let (reruns, mut flaky) = (session.pace().worth_rerunning(failures), Vec::new());
    for (test, run) in reruns.into_iter().take_while(|_| session.pace().halt().is_none()) {
        let before = session.recording().tests[run].details.clone();
        match in_folder(session, test, |folder| harness.run(test, folder, Some(&before)))? {
            Ok((Ending::Passed, _)) => flaky.push(run),
            Ok((Ending::Failed, details)) => session.recording().tests[run].details = details,
            _ => {}
        }
    }
    flaky.sort_unstable();
    let mut recording = session.recording();
    for run in flaky.into_iter().rev() {
        let name = recording.tests.swap_remove(run).name;
        recording.left_out.push((name, Omission::Flaky));
    }
    Ok(())
}

/// Records a test. If it failed, gives its time and its place in the recording.
fn first_run(
    session: &Session<'_>,
    harness: &dyn Harness,
    test: usize,
    name: &str,
) -> Result<Option<(Duration, usize)>, SuiteError> {
    let leave_out = |omission| {
        session.recording().left_out.push((name.into(), omission));
        Ok(None)
    };
    let halt = session.pace().halt();
    if let Some(omission) = halt {
        return leave_out(omission);
    }
    in_folder(session, test, |folder| {
        let start = Instant::now();
        let (ending, details) = match harness.run(test, folder, None)? {
            Ok(result) => result,
            Err(omission) => return leave_out(omission),
        };
        let time = start.elapsed();
        if ending != Ending::TimedOut {
            session.pace().note_finished(time);
        }
        let Some(mut covered) = harness.coverage(test, folder)? else {
            return leave_out(if ending == Ending::Passed {
                Omission::NoCoverage
            } else {
                Omission::FailedUnseen
            });
        };
        covered.optimize();
        let details = if ending == Ending::Passed { String::new() } else { details };
        let mut recording = session.recording();
        recording.tests.push(TestRun { name: name.into(), ending, details, covered });
        Ok((ending == Ending::Failed).then(|| (time, recording.tests.len() - 1)))
    })
}

fn in_folder<T>(
    session: &Session<'_>,
    test: usize,
    work: impl FnOnce(&Path) -> Result<T, SuiteError>,
) -> Result<T, SuiteError> {
    let folder = session.scratch(test.to_string());
    fs::create_dir_all(&folder)?;
    let result = work(&folder);
    // A stray process may still write there. The whole scratch folder goes in the end.
    _ = fs::remove_dir_all(folder);
    result
}

pub(super) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
