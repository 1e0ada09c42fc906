//! Which choices to draw together, where there are too many combinations for one table.

use faultwise_bayesnet::{Constraints, Data, HillClimb, StructureLearner, Test};
use faultwise_core::Silent;
use serde::{Deserialize, Serialize};

use super::Choice;
use super::findings::Findings;
use super::group::{Group, MAX_CELLS};
use crate::FuzzError;
use crate::log::States;

/// The numbers of trials at which the groups are learned.
pub(super) const ROUNDS: [usize; 3] = [1 << 10, 1 << 12, 1 << 14];
/// The logarithm of the level at which a choice goes with the result: 0.001.
const LN_LEVEL: f64 = -6.9;
const RESULT: &str = "result";

/// What came of a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mark {
    Miss,
    Hit,
    /// The number of its rarest finding.
    Finding(usize),
}

/// The first trials of a campaign.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Opening {
    /// Of each trial, end to end.
    pub options: Vec<u16>,
    pub marks: Vec<Mark>,
}

impl Opening {
    /// Adds a trial, and says whether it is time to learn the groups.
    pub(super) fn push(&mut self, options: &[usize], mark: Mark) -> bool {
        self.options.extend(options.iter().map(|&option| option as u16));
        self.marks.push(mark);
        ROUNDS.contains(&self.marks.len())
    }

    pub(super) fn is_over(&self) -> bool {
        self.marks.len() >= ROUNDS[ROUNDS.len() - 1]
    }

    /// A Bayesian network of the trials says which choices shape the result together: its parents.
    /// They form a group, with as many others that go with the result as fit, since those may only
    /// keep the parents company. Each other choice is a group of its own.
    pub(super) fn groups(
        &self,
        choices: &[Choice],
        findings: &Findings,
    ) -> Result<Vec<Group>, FuzzError> {
        let trials = || self.options.chunks_exact(choices.len());
        let names: Vec<String> = (0..choices.len()).map(|choice| choice.to_string()).collect();
        let mut columns = vec![self.results(findings).column(RESULT)?];
        for (at, (choice, name)) in choices.iter().zip(&names).enumerate() {
            let options = trials().map(|options| options[at].into());
            columns.push(States::numbered(name, choice.options.len(), options).column(name)?);
        }
        let pairs = names.iter().flat_map(|from| names.iter().map(move |to| (from, to)));
        let tiers = Constraints::new().tier(&names).tier([RESULT]);
        let only_to_the_result = pairs.fold(tiers, |all, (from, to)| all.forbid(from, to));
        let data = Data::new(columns)?;
        let dag = HillClimb::new().structure(&data, &only_to_the_result, &Silent)?;

        let (parents, mut wanted) = (dag.parents(RESULT)?, Vec::new());
        for (at, name) in names.iter().enumerate() {
            let is_parent = parents.contains(&&**name);
            let ln_p = Test::default().run(&data, name, RESULT, &[])?.ln_p;
            wanted.extend((is_parent || ln_p < LN_LEVEL).then_some((!is_parent, ln_p, at)));
        }
        wanted.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (mut joint, mut cells) = (Vec::new(), 1);
        for (.., at) in wanted {
            if cells * choices[at].options.len() <= MAX_CELLS {
                cells *= choices[at].options.len();
                joint.push(at);
            }
        }
        let mut groups = with_singles(Group::new(joint, choices), choices);
        for (options, &mark) in trials().zip(&self.marks) {
            groups.iter_mut().for_each(|group| group.count(options, mark == Mark::Hit));
        }
        Ok(groups)
    }

    /// Whether each trial was a miss or a hit, or else whether its finding is a common one.
    fn results(&self, findings: &Findings) -> States {
        let mut counts: Vec<u64> =
            self.marks.iter().filter_map(|mark| count(*mark, findings)).collect();
        counts.sort_unstable();
        let common = counts.get(counts.len() / 4).copied().unwrap_or(0);
        let grade = |&mark: &Mark| match count(mark, findings) {
            Some(count) => 1 + usize::from(count > common),
            None => usize::from(mark == Mark::Hit),
        };
        States::numbered(RESULT, 3, self.marks.iter().map(grade))
    }
}

fn count(mark: Mark, findings: &Findings) -> Option<u64> {
    let Mark::Finding(number) = mark else { return None };
    Some(findings.0.get_index(number)?.1.count)
}

/// The `joint` group, if there is one, and a group for each choice outside it.
pub(super) fn with_singles(joint: Option<Group>, choices: &[Choice]) -> Vec<Group> {
    let joint = joint.filter(|joint| !joint.choices.is_empty());
    let outside = |at: &usize| joint.as_ref().is_none_or(|joint| !joint.choices.contains(at));
    let singles = (0..choices.len()).filter(outside).filter_map(|at| Group::new(vec![at], choices));
    singles.collect::<Vec<_>>().into_iter().chain(joint).collect()
}
