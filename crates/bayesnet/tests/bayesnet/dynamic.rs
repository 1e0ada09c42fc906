//! Tests of dynamic networks.

use faultwise_bayesnet::{
    BayesError, Constraints, CsvReader, DynamicNetwork, Estimator, Evidence, Learn, Learner,
    Marginals, Network, Sequences, Silent,
};
use faultwise_core::conformance::check_learner;
use serde_json::Value;

use crate::{assert_close, assert_fails, evidence, fixture, numbers, reference};

/// Returns the network of a made-up fuzzing campaign.
fn campaign() -> DynamicNetwork {
    DynamicNetwork::new(Network::open(fixture("campaign.bif")).unwrap()).unwrap()
}

/// Returns runs that were sampled from [`campaign`].
fn runs() -> Sequences {
    CsvReader::new()
        .open_sequences(fixture("campaign.csv.gz"), Some("sequence"), Some("step"))
        .unwrap()
}

fn transitions(dynamic: &DynamicNetwork) -> Vec<(&str, &str)> {
    dynamic.network().dag().arcs().into_iter().filter(|arc| arc.1.ends_with("_t")).collect()
}

/// Compares distributions with reference ones, which are keyed by step. `found` starts at step
/// `first`.
fn assert_steps(found: &[Marginals<'_>], expected: &Value, first: usize) {
    for (step, expected) in expected.as_object().unwrap() {
        for (name, expected) in expected.as_object().unwrap() {
            assert_close(
                found[step.parse::<usize>().unwrap() - first].distribution(name).unwrap(),
                &numbers(expected),
            );
        }
    }
}

#[test]
fn answers_are_those_of_the_unrolled_network() {
    let dynamic = campaign();
    let cases = reference("campaign");
    assert_eq!(cases.len(), 6);
    for case in &cases {
        let observations: Vec<Evidence> =
            case["observations"].as_array().unwrap().iter().map(evidence).collect();
        let mut filter = dynamic.filter();
        let track = filter.track(&observations, &Silent).unwrap();
        assert_close(&[track.ln_likelihood], &[case["ln_likelihood"].as_f64().unwrap()]);
        assert_steps(&track.filtering, &case["filtering"], 0);
        assert_steps(&track.smoothing, &case["smoothing"], 0);
        assert_steps(&filter.predict(5).unwrap(), &case["prediction"], observations.len());

        let path = filter.most_probable_path(&observations).unwrap();
        let path_likelihood = dynamic.filter().track(&path.steps, &Silent).unwrap().ln_likelihood;
        let best = case["most_probable_path"]["ln_joint"].as_f64().unwrap_or(path_likelihood);
        assert_close(&[path.ln_joint, path_likelihood], &[best; 2]);

        let mut stepwise = dynamic.filter();
        for (observation, expected) in observations.iter().zip(&track.filtering).take(30) {
            stepwise.predict(2).unwrap();
            assert_eq!(&stepwise.peek(observation).unwrap(), expected);
            assert_eq!(&stepwise.step(observation).unwrap(), expected);
        }
    }
}

#[test]
fn all_transition_arcs_of_the_campaign_are_found_and_no_others() {
    let truth = campaign();
    let found = Learn::new().fit(&runs()).unwrap();
    assert_eq!(transitions(&found), transitions(&truth));
    assert_eq!(transitions(&found).len(), 16);
}

#[test]
fn learning_conforms_and_satisfies_constraints() {
    let sequences = campaign().sample(30, 40, 1).unwrap();
    let single_steps = campaign().sample(30, 1, 1).unwrap();
    let clone_model = |dynamic: &DynamicNetwork| Ok::<_, BayesError>(dynamic.clone());
    check_learner(&Learn::new(), &sequences, &[&single_steps], clone_model).unwrap();
    let constraints = Constraints::new()
        .tier(["outcome"])
        .tier(["mutator"])
        .forbid("depth_0", "depth_t")
        .require("depth", "severity");
    let found = Learn::new().constraints(constraints).fit(&sequences).unwrap();
    let has = |from, to| found.network().dag().arcs().contains(&(from, to));
    assert!(!has("mutator_t", "outcome_t") && !has("depth_0", "depth_t"));
    assert!(
        has("depth_t", "severity_t")
            && has("depth_0", "severity_0")
            && has("generator_0", "generator_t")
    );
}

#[test]
fn refitting_recovers_the_tables() {
    let truth = campaign();
    let found = Estimator::new()
        .refit_dynamic(&truth, &truth.sample(20_000, 3, 2).unwrap(), &Silent)
        .unwrap();
    for node in ["generator_0", "mutator_t"] {
        let [found, truth] = [&found, &truth].map(|dynamic| dynamic.network().table(node).unwrap());
        approx::assert_abs_diff_eq!(found, truth, epsilon = 0.03);
    }
}

/// Returns a network of `count` independent switches that can turn on, but never off again.
fn switches(count: usize) -> DynamicNetwork {
    let add_switch = |builder: faultwise_bayesnet::NetworkBuilder, index: usize| {
        let first = format!("c{index}_0");
        let states = ["off", "on"];
        builder.node(&first, states, &[], [0.5; 2]).node(
            format!("c{index}_t"),
            states,
            &[&first],
            [0.5, 0.5, 0.0, 1.0],
        )
    };
    DynamicNetwork::new((0..count).fold(Network::builder(), add_switch).build().unwrap()).unwrap()
}

#[test]
fn observed_variables_cost_nothing_and_too_many_hidden_ones_are_refused() {
    let wide = switches(60);
    let all_on: Evidence = (0..60).map(|index| (format!("c{index}"), "on".into())).collect();
    let mut filter = wide.filter();
    assert_close(
        &[filter.track(&[all_on.clone(), all_on], &Silent).unwrap().ln_likelihood],
        &[60.0 * 0.5_f64.ln()],
    );
    assert_fails(filter.predict(1), "of memory");
}

#[test]
fn errors_name_their_cause_and_leave_the_filter_unchanged() {
    let dynamic = switches(1);
    let mut filter = dynamic.filter();
    filter.step([("c0", "on")]).unwrap();
    assert_fails(filter.step([("c0", "off")]), "step 1 are impossible after those before: c0=off");
    assert_close(filter.step(Evidence::new()).unwrap().distribution("c0").unwrap(), &[0.0, 1.0]);
    let single_slice = Network::builder().node("x_0", ["a"], &[], [1.0]);
    assert_fails(DynamicNetwork::new(single_slice.build().unwrap()), "\"x_0\" has no counterpart");
}

#[test]
fn a_state_recovers_from_a_probability_that_would_underflow() {
    let coins = ["a", "b"];
    let faces = ["head", "tail", "edge"];
    let toss = [0.9, 0.1, 0.0, 0.1, 0.8, 0.1];
    let network = Network::builder()
        .node("coin_0", coins, &[], [0.5; 2])
        .node("coin_t", coins, &["coin_0"], [1.0, 0.0, 0.0, 1.0])
        .node("face_0", faces, &["coin_0"], toss)
        .node("face_t", faces, &["coin_t"], toss);
    let dynamic = DynamicNetwork::new(network.build().unwrap()).unwrap();
    for (face, count, probability) in [("edge", 1, 0.1_f64), ("tail", 1000, 0.8)] {
        let tosses = |face, count| vec![Evidence::from([("face", face)]); count];
        let run = [tosses("head", 400), tosses(face, count)].concat();
        let ln_p = 0.5_f64.ln() + 400.0 * 0.1_f64.ln() + count as f64 * probability.ln();
        let track = dynamic.filter().track(&run, &Silent).unwrap();
        let path = dynamic.filter().most_probable_path(&run).unwrap();
        assert_close(&[track.ln_likelihood, path.ln_joint], &[ln_p; 2]);
        assert_close(track.filtering[399].distribution("coin").unwrap(), &[1.0, 0.0]);
        for (smoothed, step) in track.smoothing.iter().zip(&path.steps) {
            assert_close(smoothed.distribution("coin").unwrap(), &[0.0, 1.0]);
            assert_eq!(step.state("coin"), Some("b"));
        }
    }
}

#[test]
fn refitting_names_a_variable_without_a_column() {
    let runs = switches(1).sample(2, 2, 0).unwrap();
    let refitted = Estimator::new().refit_dynamic(&switches(2), &runs, &Silent);
    assert_fails(refitted, "\"c1\" has no column");
}
