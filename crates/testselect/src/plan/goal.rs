//! How much to run, and which tests that means.

use std::fmt;

use faultwise_core::InvalidSetting;

use crate::Change;
use crate::ranker::assessment::Assessment;
use crate::ranker::{MIN_BUILDS, Memory};

/// How much of a suite to run.
///
/// Whatever the goal, tests that are new, edited, overdue or just failed always run, and so does at
/// least one test. All run when a lock or build file changed, or the history is too short.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// Leave nothing out.
    #[default]
    Everything,
    /// Spend this share of the suite's time, from above 0 to 1.
    Share(f64),
    /// Spend this many seconds, summed over the tests.
    Seconds(f64),
    /// Run enough that this share of failing builds, from above 0 to 1, still fail.
    Confidence(f64),
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |share: &f64| (share * 1e8).round() / 1e6;
        match self {
            Self::Everything => f.write_str("everything"),
            Self::Share(share) => write!(f, "budget {}%", percent(share)),
            Self::Seconds(seconds) => write!(f, "budget {seconds}s"),
            Self::Confidence(share) => write!(f, "confidence {}%", percent(share)),
        }
    }
}

/// Why every test runs although the goal asked for fewer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caution {
    /// This lock or build file changed.
    BuildFile(String),
    /// The history has only this many builds.
    FewBuilds(usize),
    /// Only this many full runs have failed, which cannot vouch for the confidence.
    FewFailures(usize),
    /// The last failing builds all left tests out, so nothing shows that the confidence still holds.
    Unchecked,
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuildFile(path) => write!(f, "{path} changed, which can affect any test"),
            Self::Unchecked => f.write_str(
                "no recent failing build ran everything, which the confidence is measured on",
            ),
            Self::FewBuilds(builds) => {
                write!(
                    f,
                    "the history is too short: it has {builds} of the {MIN_BUILDS} builds needed"
                )
            }
            Self::FewFailures(builds) => {
                write!(
                    f,
                    "the history is too short for this confidence: its failing full runs number {builds}"
                )
            }
        }
    }
}

impl Goal {
    /// The seconds that it allows a suite of `all_seconds`, if it is a budget.
    pub fn budget(self, all_seconds: f64) -> Option<f64> {
        match self {
            Self::Share(share) => Some(share * all_seconds),
            Self::Seconds(seconds) => Some(seconds),
            Self::Everything | Self::Confidence(_) => None,
        }
    }

    pub(crate) fn check(self) -> Result<(), InvalidSetting> {
        match self {
            Self::Everything => Ok(()),
            Self::Share(budget) => InvalidSetting::share("budget", budget),
            Self::Seconds(budget) => InvalidSetting::positive("budget", budget),
            Self::Confidence(confidence) => InvalidSetting::share("confidence", confidence),
        }
    }

    /// Whether each test of `assessed` runs, or why all do.
    pub(crate) fn select(
        self,
        memory: &Memory,
        change: &Change,
        assessed: &Assessment,
        order: &[u32],
    ) -> Result<Vec<bool>, Caution> {
        let seconds = |row: usize| f64::from(assessed.described.seconds[row]);
        let musts = || assessed.musts.iter().map(Option::is_some).collect::<Vec<_>>();
        let within = |budget: f64| {
            let mut runs = musts();
            let owed: f64 = (0..runs.len()).filter(|&row| runs[row]).map(seconds).sum();
            // Rounding must not drop the test that just fills the budget.
            let mut left = budget * (1.0 + 1e-6) - owed;
            for row in order.iter().map(|&row| row as usize) {
                if !runs[row] && seconds(row) <= left {
                    (runs[row], left) = (true, left - seconds(row));
                }
            }
            runs
        };
        let mut runs = match (self, assessed.build_file) {
            (Self::Everything | Self::Confidence(1.0), _) => vec![true; order.len()],
            (_, Some(path)) => return Err(Caution::BuildFile(change.paths[path].clone())),
            _ if memory.builds < MIN_BUILDS => {
                return Err(Caution::FewBuilds(memory.builds as usize));
            }
            (Self::Share(_) | Self::Seconds(_), _) => {
                within(self.budget(assessed.total_seconds()).unwrap_or(0.0))
            }
            (Self::Confidence(confidence), _) => {
                let cut = memory.calibration.cut(confidence)?;
                let (mut runs, mut left) =
                    (musts(), f64::from(cut.share) * assessed.total_seconds());
                for row in order.iter().map(|&row| row as usize) {
                    runs[row] |= left > 0.0 || assessed.lifts[row] >= cut.lift;
                    left -= seconds(row);
                }
                runs
            }
        };
        // Runners take an empty selection for an error, or for everything.
        if let Some(&first) = order.first()
            && !runs.contains(&true)
        {
            runs[first as usize] = true;
        }
        Ok(runs)
    }
}
