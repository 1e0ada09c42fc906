//! Reference answers by brute force, which enumerates every joint assignment.

use faultwise_bayesnet::{Evidence, Network};

/// Returns the index of the variable called `name`.
pub(crate) fn position(network: &Network, name: &str) -> usize {
    network.dag().nodes().iter().position(|node| node == name).unwrap()
}

/// Returns the probability that each variable has the state with its index in `states`.
pub(crate) fn probability(network: &Network, states: &[usize]) -> f64 {
    let factor = |name: &String| {
        let family = network.dag().parents(name).unwrap().into_iter().chain([name.as_str()]);
        let cell = family
            .map(|member| position(network, member))
            .fold(0, |cell, node| cell * network.variables()[node].states().len() + states[node]);
        network.table(name).unwrap()[cell]
    };
    network.dag().nodes().iter().map(factor).product()
}

/// Returns the index of each variable's state in a complete assignment.
pub(crate) fn states(network: &Network, assignment: &Evidence) -> Vec<usize> {
    let variables = network.variables().iter();
    variables
        .map(|variable| variable.state(assignment.state(variable.name()).unwrap()).unwrap())
        .collect()
}

/// Returns each joint assignment ("world") that agrees with the evidence, with its probability.
pub(crate) fn worlds(network: &Network, evidence: &Evidence) -> Vec<(Vec<usize>, f64)> {
    let mut worlds = vec![vec![]];
    for variable in network.variables() {
        let fixed = evidence.state(variable.name()).map(|state| variable.state(state).unwrap());
        let states = fixed.map_or(0..variable.states().len(), |state| state..state + 1);
        let extended = |world: &Vec<usize>| {
            states.clone().map(|state| [&world[..], &[state]].concat()).collect::<Vec<_>>()
        };
        worlds = worlds.iter().flat_map(extended).collect();
    }
    worlds.into_iter().map(|world| (world.clone(), probability(network, &world))).collect()
}

/// Returns the joint distribution of `targets`, with the first changing slowest.
pub(crate) fn joint(network: &Network, worlds: &[(Vec<usize>, f64)], targets: &[&str]) -> Vec<f64> {
    let nodes: Vec<usize> = targets.iter().map(|name| position(network, name)).collect();
    let size = |node: usize| network.variables()[node].states().len();
    let mut joint = vec![0.0; nodes.iter().map(|&node| size(node)).product()];
    let total: f64 = worlds.iter().map(|world| world.1).sum();
    for (states, probability) in worlds {
        joint[nodes.iter().fold(0, |cell, &node| cell * size(node) + states[node])] +=
            probability / total;
    }
    joint
}
