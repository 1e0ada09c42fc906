//! The calls that are timed in bayesnet.

use faultwise_bayesnet::{Estimator, Learn, Learner, Mmhc, Network, Seed};
use rand::RngExt;

use crate::{Call, Outcome};

pub(crate) const CALLS: &[(&str, usize, Call)] = &[
    ("Learn, 25 variables: rows", 10_000, |rows| learn(Learn::new, 25, rows)),
    ("Learn, 1,000 rows: variables", 100, |variables| learn(Learn::new, variables.max(3), 1_000)),
    ("Mmhc, 1,000 rows: variables", 300, |variables| {
        learn(|| Learn::by(Mmhc::new()), variables, 1_000)
    }),
    ("sampling and Estimator, 25 variables: rows", 100_000, |rows| {
        let network = network(25);
        Box::new(move || {
            Ok(Estimator::new().fit(network.dag(), &network.sample(rows, 1)?)?.ln_likelihood)
        })
    }),
    ("all posteriors: variables", 900, |variables| {
        let network = network(variables);
        Box::new(move || {
            Ok(network.query([("v2", "b")])?.all_posteriors()?.marginals.probability("v0", "a")?)
        })
    }),
];

/// Makes a random network in which each variable has two of the six before it as parents.
fn network(variables: usize) -> Network {
    let mut rng = Seed(3).rng();
    let add = |builder: faultwise_bayesnet::NetworkBuilder, index: usize| {
        let earlier = rand::seq::index::sample(&mut rng, index.min(6), index.min(2));
        let parents: Vec<String> =
            earlier.iter().map(|back| format!("v{}", index - 1 - back)).collect();
        let cells = 3_usize.pow(1 + parents.len() as u32);
        let table: Vec<f64> = (0..cells).map(|_| 0.02 + rng.random::<f64>().powi(3)).collect();
        let parents: Vec<&str> = parents.iter().map(String::as_str).collect();
        builder.node(format!("v{index}"), ["a", "b", "c"], &parents, table)
    };
    (0..variables).fold(Network::builder(), add).build().expect("arcs only lead onwards")
}

fn learn(learner: fn() -> Learn, variables: usize, rows: usize) -> Box<dyn Fn() -> Outcome> {
    let data = network(variables).sample(rows, 1).expect("the sample is small");
    Box::new(move || Ok(learner().fit(&data)?.dag().arcs().len() as f64))
}
