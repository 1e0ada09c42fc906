//! From a confidence to a cut, by conformal prediction.
//!
//! Each failing build was ranked before its outcomes were known, and so shows how low a cut would
//! have had to be to catch it. The cut for a confidence is a quantile of those.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Memory;
use super::assessment::Assessment;
use crate::names::NameIndex;
use crate::{Caution, Change};

const MAX_BUILDS: usize = 1000;
/// How many of the builds that set a cut should lie beyond it.
const MISSES_TO_SEE: f64 = 5.0;

/// After this many failing builds in a row that could not be used, everything runs until one can.
const PATIENCE: u32 = 9;

/// Which tests to run: those with at least this lift, or that start within this share of the time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub lift: f32,
    pub share: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// For each recent failing build, the cut that just catches it either way.
    needed: VecDeque<Cut>,
    /// The failing builds since, which left tests out.
    unused: u32,
}

impl Calibration {
    pub(super) fn add(&mut self, assessed: &Assessment, failing: &[usize]) {
        let certain = |row: usize| assessed.build_file.is_some() || assessed.musts[row].is_some();
        let lift = |&row: &usize| if certain(row) { f32::MAX } else { assessed.lifts[row] };
        let lift = failing.iter().map(lift).fold(0.0, f32::max);
        let ahead =
            assessed.lifts.iter().zip(&assessed.described.seconds).filter(|it| *it.0 >= lift);
        let share =
            ahead.map(|(_, seconds)| seconds).sum::<f32>() / assessed.total_seconds() as f32;
        self.needed.push_back(Cut { lift, share });
        if self.needed.len() > MAX_BUILDS {
            self.needed.pop_front();
        }
        self.unused = 0;
    }

    /// Notes a failing build that cannot be used.
    pub(super) fn pass_over(&mut self) {
        self.unused = self.unused.saturating_add(1);
    }

    /// The cut for `confidence`, or why none can be trusted.
    pub(crate) fn cut(&self, confidence: f64) -> Result<Cut, Caution> {
        // The ranker improves, so older builds are used only as far as the confidence needs them.
        let recent =
            self.needed.iter().rev().take((MISSES_TO_SEE / (1.0 - confidence)).round() as usize);
        let misses = ((recent.len() + 1) as f64 * (1.0 - confidence) + 1e-9) as usize;
        let position = misses.min(recent.len()).checked_sub(1);
        let position = position.ok_or(Caution::FewFailures(self.needed.len()))?;
        if self.unused >= PATIENCE {
            return Err(Caution::Unchecked);
        }
        let quantile = |of: fn(&Cut) -> f32| {
            *recent
                .clone()
                .map(of)
                .collect::<Vec<_>>()
                .select_nth_unstable_by(position, f32::total_cmp)
                .1
        };
        Ok(Cut {
            // Where most failing builds only repeat a failure, the quantile would run nothing else.
            // So whatever is riskier than average for its time always runs.
            lift: quantile(|cut| cut.lift).min(1.0),
            // A ranker that sees only what it chose grows too sure, which shifts lifts but not shares.
            share: if self.unused == 0 { 0.0 } else { -quantile(|cut| -cut.share) },
        })
    }
}

impl Memory {
    /// Whether a build that ran the tests `ran` seems to have left out the unlikely ones. It then
    /// cannot show what a cut misses, and counting it would tighten the cut without end.
    pub(super) fn was_selected(&mut self, names: &NameIndex, change: &Change, ran: &[u32]) -> bool {
        let mut absent = self.current_tests(names);
        absent.retain(|test| ran.binary_search(test).is_err() && self.record(*test).runs > 0);
        if 20 * absent.len() <= ran.len() {
            return false;
        }
        let all = self.assess(names, change, [ran, &absent].concat());
        let free = (0..ran.len()).filter(|&row| all.musts[row].is_none());
        let mut chosen: Vec<f32> = free.map(|row| all.lifts[row]).collect();
        let Some(last) = chosen.len().checked_sub(1) else { return true };
        let median = *chosen.select_nth_unstable_by(last / 2, f32::total_cmp).1;
        // Of tests that are absent for any other reason, about half would lie above the median.
        5 * all.lifts[ran.len()..].iter().filter(|&&lift| lift > median).count() < absent.len()
    }
}
