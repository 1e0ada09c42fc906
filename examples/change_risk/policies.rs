//! Ways to choose between full and smoke tests, and what each costs and misses.

use anyhow::Result;
use faultwise_testselect::{Depth, Observations, RiskModel};

use crate::changes::Change;

/// The paper's, which the tables use too.
pub(crate) const THRESHOLD: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Policy {
    Everything,
    SmokeOnly,
    /// The frequencies seen for just this set of methods. An unknown set is tested in full.
    TableBySet,
    /// The greatest frequency seen when any one of the methods changed.
    TableByMethod,
    Perceptron,
    Retrained,
}

/// Sums over changes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub effort: usize,
    pub full_effort: usize,
    pub defects: usize,
    pub defects_missed: usize,
    pub faulty_changes: usize,
    pub changes_missed: usize,
}

impl Tally {
    /// The percentages of effort saved, of broken modules missed, and of faulty changes missed.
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

    /// Follows the policy through `changes`, in order.
    pub(crate) fn follow(
        self,
        table: &Observations,
        model: &RiskModel,
        changes: &[Change],
    ) -> Result<Tally> {
        let (mut model, mut tally) = (model.clone(), Tally::default());
        for change in changes {
            let depths = self.plan(table, &model, change)?;
            let (mut found, mut surprised) = (Vec::new(), false);
            for (module, depth) in change.modules.iter().zip(depths) {
                let full = depth == Depth::Full;
                found.push(if full { module.broken } else { module.smoke_fails });
                surprised |= !full && module.smoke_fails;
                tally.effort += if full { module.full_effort } else { module.smoke_effort };
                tally.full_effort += module.full_effort;
            }
            let broken = change.modules.iter().filter(|module| module.broken).count();
            let caught = found.iter().filter(|&&found| found).count();
            tally.defects += broken;
            tally.defects_missed += broken - caught;
            tally.faulty_changes += usize::from(broken > 0);
            tally.changes_missed += usize::from(broken > 0 && caught == 0);
            if surprised && self == Self::Retrained {
                model = model.retrained(&change.methods, &found)?;
            }
        }
        Ok(tally)
    }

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
                let greatest =
                    |module| methods().map(|it| frequency(table, it, module)).fold(0.0, f64::max);
                (0..modules).map(greatest).collect()
            }
        };
        Ok(risks
            .into_iter()
            .map(|risk| if risk > THRESHOLD { Depth::Full } else { Depth::Smoke })
            .collect())
    }
}

/// How often `module` broke when `method` changed, or 1 if it never changed.
fn frequency(table: &Observations, method: usize, module: usize) -> f64 {
    let (mut changes, mut defects) = (0.0, 0.0);
    for (_, count, frequencies) in table.rows().filter(|(methods, ..)| methods[method]) {
        changes += f64::from(count);
        defects += f64::from(count) * frequencies[module];
    }
    if changes > 0.0 { defects / changes } else { 1.0 }
}
