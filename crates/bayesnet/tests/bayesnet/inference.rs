//! Tests of inference in static networks, mostly against brute force.

use faultwise_bayesnet::{
    BayesError, Dag, Evidence, JunctionTree, Network, NetworkBuilder, Predictor, RandomNetwork,
    Silent, strategies,
};
use faultwise_core::strategies::seeded;
use proptest::prelude::*;

use crate::{assert_close, assert_fails, brute};

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn exact_answers_are_those_of_brute_force((network, evidence) in strategies::evidence(3..=8)) {
        let query = network.query(&evidence)?;
        let worlds = brute::worlds(&network, &evidence);
        let ln_p = worlds.iter().map(|world| world.1).sum::<f64>().ln();
        let mut tree = JunctionTree::new(&network)?;
        tree.posteriors(Evidence::new())?;
        for found in [query.all_posteriors()?, tree.posteriors(&evidence)?, query.posteriors(&["v1"])?, query.posteriors(&[])?] {
            assert_close(&[found.ln_p_evidence], &[ln_p]);
            for (variable, marginal) in found.marginals.iter() {
                assert_close(marginal, &brute::joint(&network, &worlds, &[variable.name()]));
            }
        }
        let targets = ["v2", "v0", "v1"];
        assert_close(&query.joint(&targets)?.probabilities, &brute::joint(&network, &worlds, &targets));
        let best = worlds.iter().map(|world| world.1).fold(0.0, f64::max);
        let reached = brute::probability(&network, &brute::states(&network, &network.predict(&evidence)?));
        assert_close(&[query.most_probable()?.ln_joint, reached.ln()], &[best.ln(); 2]);
    }

    #[test]
    fn evidence_that_would_underflow_changes_only_its_own_probability((network, evidence) in strategies::evidence(3..=8)) {
        let mut builder = NetworkBuilder::from(network.clone());
        let mut rare = evidence.clone();
        for name in ["v0", "v1", "v2"] {
            let table = [1.0, 1e-290].repeat(network.variable(name)?.states().len());
            builder = builder.node(format!("{name}!"), ["no", "yes"], &[name], table);
            rare = rare.given(format!("{name}!"), "yes");
        }
        let larger = builder.build()?;
        let ln_rare = 3.0 * 1e-290_f64.ln();
        let plain = network.query(&evidence)?;
        let query = larger.query(&rare)?;
        let expected = plain.all_posteriors()?;
        for found in [query.all_posteriors()?, JunctionTree::new(&larger)?.posteriors(&rare)?] {
            assert_close(&[found.ln_p_evidence - ln_rare], &[expected.ln_p_evidence]);
            for (variable, marginal) in expected.marginals.iter() {
                assert_close(found.marginals.distribution(variable.name())?, marginal);
            }
        }
        assert_close(&query.joint(&["v2", "v0"])?.probabilities, &plain.joint(&["v2", "v0"])?.probabilities);
        let best = query.most_probable()?;
        let reached = larger.query(&best.assignment)?.posteriors(&[])?.ln_p_evidence;
        assert_close(&[best.ln_joint - ln_rare, reached - ln_rare], &[plain.most_probable()?.ln_joint; 2]);
    }

    #[test]
    fn d_separation_is_independence(seed: u64, given in prop::sample::subsequence(&["v2", "v3", "v4", "v5"][..], 0..=3)) {
        let network = RandomNetwork::new(6).states(2..=2).parents(0..=2).concentration(1.0).draw(seed)?;
        let query = network.query(given.iter().map(|&name| (name, "s0")).collect::<Evidence>())?;
        let p = query.joint(&["v0", "v1"])?.probabilities;
        let independent = (p[0] * p[3] - p[1] * p[2]).abs() < 1e-14;
        prop_assert_eq!(network.dag().d_separated("v0", "v1", &given)?, independent);
        let blanket = network.dag().markov_blanket("v0")?;
        prop_assert_eq!(network.dag().d_separated("v0", "v1", &blanket)?, true);
    }
}

#[test]
fn pruned_and_whole_trees_agree_on_wide_networks() {
    for seed in 0..6 {
        let network = RandomNetwork::new(45).states(2..=4).parents(1..=3).draw(seed).unwrap();
        let evidence = Evidence::from([("v3", "s1")]);
        let whole = JunctionTree::new(&network).unwrap().posteriors(&evidence).unwrap();
        let pruned = network.query(&evidence).unwrap().all_posteriors().unwrap();
        approx::assert_abs_diff_eq!(whole, pruned, epsilon = 1e-11);
    }
}

#[test]
fn thousands_of_findings_do_not_underflow() {
    let mut builder = Network::builder().node("class", ["a", "b"], &[], [0.5, 0.5]);
    for word in 0..3000 {
        builder = builder.node(format!("w{word}"), ["no", "yes"], &["class"], [0.9, 0.1, 0.1, 0.9]);
    }
    let network = builder.build().unwrap();
    // All evidence for one class comes first, and then all evidence for the other.
    let state = |word: usize| if word < 1499 { "no" } else { "yes" }.to_owned();
    let evidence: Evidence = (0..3000).map(|word| (format!("w{word}"), state(word))).collect();
    let found = network.query(&evidence).unwrap().all_posteriors().unwrap();
    assert_close(found.marginals.distribution("class").unwrap(), &[1.0 / 82.0, 81.0 / 82.0]);
    assert_close(&[found.ln_p_evidence], &[1499.0 * 0.09_f64.ln() + 0.41_f64.ln()]);
}

#[test]
fn findings_along_a_chain_do_not_underflow() {
    let states = ["no", "yes"];
    let mut builder = Network::builder().node("c0", states, &[], [0.5, 0.5]);
    let mut evidence = Evidence::new();
    for link in 1..=1000 {
        let before = format!("c{}", link - 1);
        let name = format!("c{link}");
        let seen = format!("s{link}");
        builder = builder.node(&name, states, &[&before], [1.0, 0.0, 0.0, 1.0]);
        builder = builder.node(&seen, states, &[&name], [0.99, 0.01, 0.01, 0.99]);
        evidence = evidence.given(seen, states[usize::from(link > 500)]);
    }
    let network = builder.build().unwrap();
    let found = network.query(&evidence).unwrap().posteriors(&["c0"]).unwrap();
    assert_close(found.marginals.distribution("c0").unwrap(), &[0.5, 0.5]);
    assert_close(&[found.ln_p_evidence], &[500.0 * 0.0099_f64.ln()]);
}

/// Returns a network in which `copy` always equals `a`, and `other` is independent of both.
fn copying_network() -> Network {
    let states = ["off", "on"];
    let builder = Network::builder().node("a", states, &[], [1.0, 1.0]).node(
        "other",
        states,
        &[],
        [1.0, 1.0],
    );
    builder.node("copy", states, &["a"], [1.0, 0.0, 0.0, 1.0]).build().unwrap()
}

#[test]
fn invalid_queries_give_clear_errors() {
    let network = copying_network();
    assert_fails(network.query([("b", "on")]), "no variable is called \"b\"");
    assert_fails(
        network.query([("a", "up")]),
        "\"a\" has no state \"up\"; its states are \"off\", \"on\"",
    );
    assert_fails(network.query([("a", "on"), ("A", "OFF")]), "both \"on\" and \"off\"");
    let query = network.query([("other", "on"), ("a", "on"), ("copy", "off")]).unwrap();
    assert_eq!(
        query.all_posteriors().unwrap_err().to_string(),
        "the evidence is impossible: a=on, copy=off"
    );
    assert_fails(query.most_probable(), "impossible");
    assert_fails(query.estimate(None, 100, 0, &Silent), "none of the 100 samples");
    assert_fails(query.joint(&["a", "a"]), "appears twice");
}

#[test]
fn invalid_networks_give_clear_errors() {
    let states = ["off", "on"];
    let root = || Network::builder().node("a", states, &[], [0.5, 0.5]);
    assert_fails(root().node("b", states, &["a"], [0.5; 3]).build(), "\"b\" has 3 values where 4");
    assert_fails(root().node("b", states, &["c"], [0.5; 4]).build(), "no variable is called \"c\"");
    assert_fails(root().node("b", states, &["a"], [1.0, 0.0, f64::NAN, 1.0]).build(), "row 2");
    assert_fails(root().node("a", states, &[], [0.5; 2]).build(), "\"a\" appears twice");
    assert_fails(root().node("b", ["x", "x"], &[], [0.5; 2]).build(), "the state \"x\" twice");
    assert_fails(
        Dag::new(["a", "b", "c"], [("a", "b"), ("b", "c"), ("c", "a")]),
        "a -> b -> c -> a",
    );
}

#[test]
fn what_is_too_large_is_refused_and_can_be_sampled() {
    let network =
        RandomNetwork::new(400).parents(4..=4).states(3..=3).concentration(3.0).draw(1).unwrap();
    let query = network.query([("v7", "s0")]).unwrap();
    assert!(
        matches!(query.all_posteriors(), Err(BayesError::TooLarge { bytes, .. }) if bytes > 2e9)
    );
    assert_fails(JunctionTree::new(&network), "the limit is 2.0 GiB");
    assert!(query.estimate(None, 2000, 0, &Silent).unwrap().effective_samples > 1000.0);
}

#[test]
fn samples_agree_with_exact_answers_on_any_threads() {
    let network = RandomNetwork::new(12).concentration(1.0).draw(3).unwrap();
    let query = network.query([("v1", "s0"), ("v5", "s1")]).unwrap();
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| query.estimate(None, 50_000, 1, &Silent).unwrap())
    };
    let estimate = on_threads(1);
    let exact = query.all_posteriors().unwrap();
    assert_eq!(estimate, on_threads(3));
    assert!(
        (estimate.posteriors.ln_p_evidence - exact.ln_p_evidence).abs()
            < 4.0 * estimate.ln_p_evidence_error
    );
    for (variable, truth) in exact.marginals.iter() {
        let error = estimate.standard_errors.distribution(variable.name()).unwrap()[0];
        let found = estimate.posteriors.marginals.distribution(variable.name()).unwrap()[0];
        assert!(error < 0.02 && (found - truth[0]).abs() < 4.0 * error);
    }
}
