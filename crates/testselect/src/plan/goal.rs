//! How much of a suite to run, and which tests that selects.

use std::fmt;

use faultwise_core::InvalidSetting;

use crate::caution::{Caution, MIN_BUILDS};
use crate::ranker::assessment::Assessment;
use crate::ranker::state::State;

/// How much of a suite to run.
///
/// Whatever the goal, tests that are new, edited or overdue or have just failed always run, and so
/// does at least one test. All tests run in the cases that [`Caution`] lists.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// Leave nothing out.
    #[default]
    Everything,
    /// Spend this fraction of the suite's time. It must be above 0 and at most 1.
    Share(f64),
    /// Spend this many seconds, summed over the tests.
    Seconds(f64),
    /// Run enough tests to catch this fraction of failing builds. It must be above 0 and at most 1.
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

impl Goal {
    /// If the goal is a budget, returns the seconds that it allows for a suite of `all_seconds`.
    pub fn budget(self, all_seconds: f64) -> Option<f64> {
        match self {
            Self::Share(share) => Some(share * all_seconds),
            Self::Seconds(seconds) => Some(seconds),
            Self::Everything | Self::Confidence(_) => None,
        }
    }

    pub(crate) fn validate(self) -> Result<(), InvalidSetting> {
        match self {
            Self::Everything => Ok(()),
            Self::Share(budget) => InvalidSetting::share("budget", budget),
            Self::Seconds(budget) => InvalidSetting::positive("budget", budget),
            Self::Confidence(confidence) => InvalidSetting::share("confidence", confidence),
        }
    }

    /// Returns whether each row of `assessment` runs, or the reason why all must.
    pub(crate) fn select(
        self,
        state: &State,
        assessment: &Assessment,
        order: &[u32],
    ) -> Result<Vec<bool>, Caution> {
        if matches!(self, Self::Everything | Self::Confidence(1.0)) {
            return Ok(vec![true; order.len()]);
        }
        if let Some(caution) = &assessment.caution {
            return Err(caution.clone());
        }
        if state.build_count < MIN_BUILDS {
            return Err(Caution::FewBuilds(state.build_count as usize));
        }

        let mut runs: Vec<bool> = assessment.required.iter().map(Option::is_some).collect();
        let seconds = |row: usize| f64::from(assessment.features.seconds[row]);
        let rows = order.iter().map(|&row| row as usize);
        if let Some(budget) = self.budget(assessment.total_seconds()) {
            let required_seconds: f64 = (0..runs.len()).filter(|&row| runs[row]).map(seconds).sum();
            // The margin keeps rounding from dropping a test that exactly fills the budget.
            let mut remaining = budget * (1.0 + 1e-6) - required_seconds;
            for row in rows {
                if !runs[row] && seconds(row) <= remaining {
                    runs[row] = true;
                    remaining -= seconds(row);
                }
            }
        } else if let Self::Confidence(confidence) = self {
            let cutoff = state.calibration.cutoff(confidence)?;
            let mut remaining = f64::from(cutoff.time_share) * assessment.total_seconds();
            for row in rows {
                runs[row] |= remaining > 0.0 || assessment.lifts[row] >= cutoff.min_lift;
                remaining -= seconds(row);
            }
        }
        // Runners treat an empty selection as an error, or as a request to run everything.
        if let Some(&first) = order.first()
            && !runs.contains(&true)
        {
            runs[first as usize] = true;
        }
        Ok(runs)
    }
}
