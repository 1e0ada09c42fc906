//! Draws samples from the classic sprinkler network, learns a network from them, and compares the
//! two.

use faultwise_bayesnet::{BayesError, Learn, Learner, Network};

fn main() -> Result<(), BayesError> {
    let no_yes = ["no", "yes"];
    let truth = Network::builder()
        .node("cloudy", no_yes, &[], [0.5, 0.5])
        .node("sprinkler", no_yes, &["cloudy"], [0.5, 0.5, 0.9, 0.1])
        .node("rain", no_yes, &["cloudy"], [0.8, 0.2, 0.2, 0.8])
        .node("wet", no_yes, &["sprinkler", "rain"], [1.0, 0.0, 0.1, 0.9, 0.1, 0.9, 0.01, 0.99])
        .build()?;
    let learned = Learn::new().fit(&truth.sample(5_000, 1)?)?;

    // Data cannot determine the direction of every arc, so equivalence classes are compared.
    let distance = learned.dag().cpdag().distance(&truth.dag().cpdag());
    println!("learned arcs: {:?}", learned.dag().arcs());
    println!("structural Hamming distance to the truth: {}", distance.shd());

    for (name, network) in [("true", &truth), ("learned", &learned)] {
        let posteriors = network.query([("wet", "yes")])?.posteriors(&["rain"])?;
        let rain = posteriors.marginals.probability("rain", "yes")?;
        println!("P(rain | wet) in the {name} network: {rain:.3}");
    }
    Ok(())
}
