//! Traces the steps of max-min parents and children (MMPC), which finds the neighbours of a target
//! node by independence tests, on the paper's six nodes.

use anyhow::Result;
use faultwise_fuzzplan::Seed;
use faultwise_fuzzplan::bayesnet::{Constraints, Mmpc, MmpcAction, MmpcStep, Network, Test};
use faultwise_report::{Cell, Table};

pub(crate) const ROWS: usize = 2000;
pub(crate) const TARGET: &str = "C";

/// Builds a network that fits the paper's description, which has no probabilities. It says that C has
/// the neighbours B, E and F, that B is the most strongly associated with it, and that A and D are
/// independent of it. So here A and C are only parents of a common child E, as D and C are of F.
pub(crate) fn network() -> Result<Network> {
    let states = ["no", "yes"];
    let network = Network::builder()
        .node("A", states, &[], [0.5, 0.5])
        .node("B", states, &[], [0.5, 0.5])
        .node("C", states, &["B"], [0.9, 0.1, 0.1, 0.9])
        .node("D", states, &[], [0.7, 0.3])
        .node("E", states, &["A", "C"], [0.95, 0.05, 0.3, 0.7, 0.7, 0.3, 0.1, 0.9])
        .node("F", states, &["C", "D"], [0.9, 0.1, 0.6, 0.4, 0.45, 0.55, 0.2, 0.8]);
    Ok(network.build()?)
}

/// Returns MMPC's steps for the target on one sample, and the neighbours that it finds.
pub(crate) fn search(seed: Seed) -> Result<(Vec<MmpcStep>, Vec<String>)> {
    let data = network()?.sample(ROWS, seed)?;
    let mmpc = Mmpc::new().test(Test::Pearson);
    let mut neighbours = Vec::new();
    for (a, b) in mmpc.skeleton(&data, &Constraints::new())? {
        if a == TARGET {
            neighbours.push(b.to_owned());
        } else if b == TARGET {
            neighbours.push(a.to_owned());
        }
    }
    Ok((mmpc.steps(&data, TARGET)?, neighbours))
}

pub(crate) fn table(steps: &[MmpcStep]) -> Table<'static> {
    let mut table = Table::new(["step", "node", "weakest given", "-ln p", "candidates"]);
    let mut candidates: Vec<&str> = Vec::new();
    for MmpcStep { action, variable, given, ln_p, .. } in steps {
        candidates.retain(|other| other != variable);
        let action = match action {
            MmpcAction::Added => {
                candidates.push(variable);
                "enters"
            }
            MmpcAction::Removed => "leaves",
            _ => "is independent",
        };
        let [given, candidates] =
            [given.join(", "), candidates.join(", ")].map(|set| format!("{{{set}}}"));
        table.push([
            action.into(),
            variable.clone().into(),
            given.into(),
            Cell::Rounded(-ln_p, 1),
            candidates.into(),
        ]);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mmpc_takes_the_steps_of_the_paper() {
        let (steps, neighbours) = search(Seed(0)).unwrap();
        assert_eq!(neighbours, ["B", "E", "F"]);
        let steps_with = |action| steps.iter().filter(move |step| step.action == action);
        assert!(steps_with(MmpcAction::Added).map(|step| &step.variable).eq(["B", "E", "F"]));
        assert!(
            steps_with(MmpcAction::Discarded)
                .map(|step| (step.variable.as_str(), step.given.len()))
                .eq([("A", 0), ("D", 0)])
        );
    }
}
