//! Decides which choices to draw together, when there are too many combinations for one table.
//!
//! The planner keeps its first trials, and learns a Bayesian network from them in which arcs lead only
//! from choices to the result. The parents of the result form one group. Other choices that are
//! associated with the result join it as far as they fit, because their association may come from the
//! parents. Each remaining choice is a group of its own.

use faultwise_bayesnet::{Constraints, Data, HillClimb, StructureLearner, Test};
use faultwise_core::Silent;
use serde::{Deserialize, Serialize};

use super::Choice;
use super::findings::Findings;
use super::group::{Group, MAX_CELLS};
use crate::FuzzError;
use crate::log::Categorical;

/// The numbers of trials after which the groups are learned.
const REGROUPING_POINTS: [usize; 3] = [1 << 10, 1 << 12, 1 << 14];
/// The logarithm of 0.001, the significance level at which a choice is associated with the result.
const LN_SIGNIFICANCE_LEVEL: f64 = -6.9;
/// The name of the result's node. The choices' nodes are named by their indices.
const RESULT_NODE: &str = "result";

/// What a trial achieved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TrialResult {
    Miss,
    Hit,
    /// The index of the trial's rarest finding.
    Finding(usize),
}

/// The first trials of a campaign.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct EarlyTrials {
    /// The options of all trials, concatenated.
    pub options: Vec<u16>,
    #[serde(rename = "marks")]
    pub results: Vec<TrialResult>,
}

/// A choice that may join the group of the result's parents.
struct Candidate {
    choice: usize,
    is_parent: bool,
    /// The logarithm of the p-value of its association with the result.
    ln_p: f64,
}

impl EarlyTrials {
    pub(super) fn push(&mut self, options: &[usize], result: TrialResult) {
        self.options.extend(options.iter().map(|&option| option as u16));
        self.results.push(result);
    }

    pub(super) fn is_regrouping_due(&self) -> bool {
        REGROUPING_POINTS.contains(&self.results.len())
    }

    /// Returns whether the last regrouping has been reached.
    pub(super) fn is_complete(&self) -> bool {
        REGROUPING_POINTS.iter().all(|&point| self.results.len() >= point)
    }

    /// Returns new groups, with these trials already counted in them.
    pub(super) fn learn_groups(
        &self,
        choices: &[Choice],
        findings: &Findings,
    ) -> Result<Vec<Group>, FuzzError> {
        let mut joint_choices = Vec::new();
        let mut cell_count = 1;
        for Candidate { choice, .. } in self.candidates(choices, findings)? {
            let size = choices[choice].options.len();
            if cell_count * size <= MAX_CELLS {
                cell_count *= size;
                joint_choices.push(choice);
            }
        }
        let mut groups = with_single_choice_groups(Group::new(joint_choices, choices), choices);
        for (options, &result) in self.options.chunks_exact(choices.len()).zip(&self.results) {
            for group in &mut groups {
                group.add_trial(options, result == TrialResult::Hit);
            }
        }
        Ok(groups)
    }

    /// Returns the parents of the result and then the other associated choices, each by significance.
    fn candidates(
        &self,
        choices: &[Choice],
        findings: &Findings,
    ) -> Result<Vec<Candidate>, FuzzError> {
        let names: Vec<String> = (0..choices.len()).map(|choice| choice.to_string()).collect();
        let mut columns = vec![self.result_variable(findings).to_column(RESULT_NODE)?];
        let mut constraints = Constraints::new().tier(&names).tier([RESULT_NODE]);
        for (index, (choice, name)) in choices.iter().zip(&names).enumerate() {
            let codes =
                self.options.chunks_exact(choices.len()).map(|options| options[index].into());
            columns
                .push(Categorical::from_codes(name, choice.options.len(), codes).to_column(name)?);
            for other in &names {
                constraints = constraints.forbid(name, other);
            }
        }
        let data = Data::new(columns)?;
        let dag = HillClimb::new().structure(&data, &constraints, &Silent)?;

        let parents = dag.parents(RESULT_NODE)?;
        let mut candidates = Vec::new();
        for (choice, name) in names.iter().enumerate() {
            let is_parent = parents.contains(&name.as_str());
            let ln_p = Test::default().run(&data, name, RESULT_NODE, &[])?.ln_p;
            if is_parent || ln_p < LN_SIGNIFICANCE_LEVEL {
                candidates.push(Candidate { choice, is_parent, ln_p });
            }
        }
        candidates.sort_by(|a, b| b.is_parent.cmp(&a.is_parent).then(a.ln_p.total_cmp(&b.ln_p)));
        Ok(candidates)
    }

    /// Returns a variable with three states: a miss, a hit or a rare finding, and a common finding.
    /// The rare findings are those of the quarter of the trials whose findings have the lowest counts.
    fn result_variable(&self, findings: &Findings) -> Categorical {
        let finding_count = |result: TrialResult| match result {
            TrialResult::Finding(index) => findings.get(index).map(|finding| finding.count),
            TrialResult::Miss | TrialResult::Hit => None,
        };
        let mut counts: Vec<u64> = self.results.iter().copied().filter_map(finding_count).collect();
        counts.sort_unstable();
        let max_rare_count = counts.get(counts.len() / 4).copied().unwrap_or(0);
        let state = |&result: &TrialResult| match finding_count(result) {
            Some(count) if count > max_rare_count => 2,
            Some(_) => 1,
            None => usize::from(result == TrialResult::Hit),
        };
        Categorical::from_codes(RESULT_NODE, 3, self.results.iter().map(state))
    }
}

/// Returns a group for each choice that is not in the `joint` group, followed by that group.
pub(super) fn with_single_choice_groups(joint: Option<Group>, choices: &[Choice]) -> Vec<Group> {
    let joint = joint.filter(|group| !group.choices.is_empty());
    let mut groups = Vec::new();
    for choice in 0..choices.len() {
        if joint.as_ref().is_none_or(|group| !group.choices.contains(&choice)) {
            groups.extend(Group::new(vec![choice], choices));
        }
    }
    groups.extend(joint);
    groups
}
