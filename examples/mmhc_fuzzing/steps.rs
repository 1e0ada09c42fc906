//! MMPC at work on the paper's six nodes.

use anyhow::Result;
use faultwise_fuzzplan::Seed;
use faultwise_fuzzplan::bayesnet::{Constraints, Mmpc, MmpcAction, MmpcStep, Network, Test};
use faultwise_report::{Cell, Table};

pub(crate) const ROWS: usize = 2000;
pub(crate) const TARGET: &str = "C";

/// The paper gives no numbers, only that C has the neighbours B, E and F, that B goes with it most,
/// and that A and D do not at all. A generator can be independent of the result and still bear on the
/// harm, so here A meets C only in its effect E, and so does D in F.
pub(crate) fn network() -> Result<Network> {
    let two = ["no", "yes"];
    let network = Network::builder()
        .node("A", two, &[], [0.5, 0.5])
        .node("B", two, &[], [0.5, 0.5])
        .node("C", two, &["B"], [0.9, 0.1, 0.1, 0.9])
        .node("D", two, &[], [0.7, 0.3])
        .node("E", two, &["A", "C"], [0.95, 0.05, 0.3, 0.7, 0.7, 0.3, 0.1, 0.9])
        .node("F", two, &["C", "D"], [0.9, 0.1, 0.6, 0.4, 0.45, 0.55, 0.2, 0.8]);
    Ok(network.build()?)
}

/// What MMPC does for the target on one sample, and the neighbours that it ends with.
pub(crate) fn search(seed: Seed) -> Result<(Vec<MmpcStep>, Vec<String>)> {
    let (data, mmpc) = (network()?.sample(ROWS, seed)?, Mmpc::new().test(Test::Pearson));
    let other = |(a, b): (&str, &str)| match (a == TARGET, b == TARGET) {
        (true, _) => Some(b.to_owned()),
        (_, true) => Some(a.to_owned()),
        _ => None,
    };
    let neighbours =
        mmpc.skeleton(&data, &Constraints::new())?.into_iter().filter_map(other).collect();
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
        let with = |action| steps.iter().filter(move |it| it.action == action);
        assert!(with(MmpcAction::Added).map(|it| &it.variable).eq(["B", "E", "F"]));
        assert!(
            with(MmpcAction::Discarded)
                .map(|it| (&*it.variable, it.given.len()))
                .eq([("A", 0), ("D", 0)])
        );
    }
}
