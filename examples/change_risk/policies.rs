//! Ways to choose between full and smoke tests, and what each costs and misses.
//!
//! A module's *smoke test* is its first test alone, and its *full test* is all of them. A policy
//! picks one of the two for each module after each change.

use anyhow::Result;
use faultwise_testselect::{Depth, Observations, RiskModel};

use crate::data::Change;

/// The paper's threshold: a module with a higher risk gets a full test. The tables use it too.
pub(crate) const THRESHOLD: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    Everything,
    SmokeOnly,
    /// Uses the frequencies that were observed for exactly this set of methods. An unknown set is tested in full.
    TableBySet,
    /// Uses the highest frequency that was observed for any one of the changed methods.
    TableByMethod,
    Perceptron,
    /// Uses the perceptron, and trains it further whenever a smoke test finds a defect.
    Retrained,
}

/// What a policy cost and missed, summed over the changes. A change is *faulty* if it breaks any
/// module, and is missed if no test notices that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub effort: usize,
    /// The effort that testing everything in full would take.
    pub full_effort: usize,
    pub defects: usize,
    pub defects_missed: usize,
    pub faulty_changes: usize,
    pub changes_missed: usize,
}

impl Totals {
    /// Returns the percentages of effort saved, of broken modules missed, and of faulty changes missed.
    pub(crate) fn percentages(&self) -> [f64; 3] {
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
        [
            percent(self.full_effort - self.effort, self.full_effort),
            percent(self.defects_missed, self.defects),
            percent(self.changes_missed, self.faulty_changes),
        ]
    }
}

impl Policy {
    pub(crate) const ALL: [(Self, &str); 6] = [
        (Self::Everything, "everything"),
        (Self::SmokeOnly, "smoke tests only"),
        (Self::TableBySet, "table by set of methods"),
        (Self::TableByMethod, "table by method"),
        (Self::Perceptron, "perceptron"),
        (Self::Retrained, "perceptron, trained further"),
    ];

    /// Applies the policy to `changes`, in order.
    pub(crate) fn evaluate(
        self,
        table: &Observations,
        model: &RiskModel,
        changes: &[Change],
    ) -> Result<Totals> {
        let mut model = model.clone();
        let mut totals = Totals::default();
        for change in changes {
            let depths = self.plan(table, &model, change)?;
            let mut found = Vec::new();
            let mut smoke_test_failed = false;
            for (module, depth) in change.modules.iter().zip(depths) {
                let is_full = depth == Depth::Full;
                found.push(if is_full { module.has_defect } else { module.smoke_test_fails });
                smoke_test_failed |= !is_full && module.smoke_test_fails;
                totals.effort += if is_full { module.full_effort } else { module.smoke_effort };
                totals.full_effort += module.full_effort;
            }
            let broken = change.modules.iter().filter(|module| module.has_defect).count();
            let caught = found.iter().filter(|&&found| found).count();
            totals.defects += broken;
            totals.defects_missed += broken - caught;
            totals.faulty_changes += usize::from(broken > 0);
            totals.changes_missed += usize::from(broken > 0 && caught == 0);
            if smoke_test_failed && self == Self::Retrained {
                model = model.retrained(&change.methods, &found)?;
            }
        }
        Ok(totals)
    }

    /// Chooses between the full test and the smoke test for each module.
    fn plan(self, table: &Observations, model: &RiskModel, change: &Change) -> Result<Vec<Depth>> {
        let modules = change.modules.len();
        let risks = match self {
            Self::Perceptron | Self::Retrained => return Ok(model.plan(&change.methods)?),
            Self::Everything => vec![1.0; modules],
            Self::SmokeOnly => vec![0.0; modules],
            Self::TableBySet => {
                let row = table.rows().find(|(methods, ..)| *methods == change.methods);
                row.map_or(vec![1.0; modules], |(.., frequencies)| frequencies)
            }
            Self::TableByMethod => {
                let methods = || (0..change.methods.len()).filter(|&method| change.methods[method]);
                let max_frequency = |module| {
                    methods().map(|method| frequency(table, method, module)).fold(0.0, f64::max)
                };
                (0..modules).map(max_frequency).collect()
            }
        };
        Ok(risks
            .into_iter()
            .map(|risk| if risk > THRESHOLD { Depth::Full } else { Depth::Smoke })
            .collect())
    }
}

/// Returns how often `module` broke when `method` changed, or 1 if it never changed.
fn frequency(table: &Observations, method: usize, module: usize) -> f64 {
    let mut changes = 0.0;
    let mut defects = 0.0;
    for (_, count, frequencies) in table.rows().filter(|(methods, ..)| methods[method]) {
        changes += f64::from(count);
        defects += f64::from(count) * frequencies[module];
    }
    if changes > 0.0 { defects / changes } else { 1.0 }
}
