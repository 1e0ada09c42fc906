//! Tests on published networks, and on files that other programs wrote or must read.

use std::path::PathBuf;

use faultwise_bayesnet::{Format, JunctionTree, Network, Silent};

use crate::{assert_close, assert_fails, brute, evidence, numbers, pairs, records, text, texts};

/// Returns the path of a third-party file, which is kept outside the repository.
fn shared(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("FAULTWISE_DATA").expect("FAULTWISE_DATA is set"))
        .join("bayesnet")
        .join(name)
}

fn network(name: &str) -> Network {
    Network::open(shared(&format!("public/networks/{name}.bif.gz"))).unwrap()
}

#[test]
#[ignore = "needs FAULTWISE_DATA: the networks of the Bayesian Network Repository"]
fn posteriors_and_explanations_match() {
    let records = records(shared("measured/reference/posteriors.json"));
    assert_eq!(records.len(), 51);
    for record in &records {
        let name = text(&record["network"]);
        let network = network(name);
        let evidence = evidence(&record["evidence"]);
        let query = network.query(&evidence).unwrap();
        if record["impossible"] == true {
            assert_fails(query.all_posteriors(), "impossible: lung=yes, either=no");
            continue;
        }
        let expected = record["posteriors"].as_object().unwrap();
        let mut answers =
            vec![query.posteriors(&expected.keys().map(|key| &**key).collect::<Vec<_>>()).unwrap()];
        if !["munin1", "link"].contains(&name) {
            answers.push(JunctionTree::new(&network).unwrap().posteriors(&evidence).unwrap());
        }
        for found in answers {
            assert_close(&[found.ln_p_evidence], &[record["ln_p_evidence"].as_f64().unwrap()]);
            for (name, expected) in expected {
                assert_close(found.marginals.distribution(name).unwrap(), &numbers(expected));
            }
        }
        if let Some(expected) = record["mpe"]["ln_joint"].as_f64() {
            let found = query.most_probable().unwrap();
            let again = brute::probability(&network, &brute::states(&network, &found.assignment));
            assert_close(&[found.ln_joint, again.ln()], &[expected; 2]);
        }
    }
}

#[test]
#[ignore = "needs FAULTWISE_DATA: aGrUM's files in four dialects"]
fn dialects_are_read_or_refused() {
    let records = records(shared("measured/reference/dialects.json"));
    assert_eq!(records.len(), 11);
    for record in &records {
        let network = Network::open(shared(text(&record["file"])));
        if let Some(why) = record["reject"].as_str() {
            let short = "line 58: the table of \"n6\" has 10 values where 12 are needed";
            assert_fails(
                network,
                if why.contains("n6") { short } else { "line 4: it has a decision node" },
            );
            continue;
        }
        let network = network.unwrap();
        assert_eq!(record["nodes"], network.variables().len());
        assert_eq!(record["free_parameters"], network.free_parameters());
        assert_eq!(network.dag().arcs(), pairs(&record["arcs"]));
        for (variable, found) in network
            .query(crate::Evidence::new())
            .unwrap()
            .all_posteriors()
            .unwrap()
            .marginals
            .iter()
        {
            assert_eq!(variable.states(), texts(&record["states"][variable.name()]));
            approx::assert_abs_diff_eq!(
                found,
                &numbers(&record["marginals"][variable.name()])[..],
                epsilon = 1e-5
            );
        }
    }
}

#[test]
#[ignore = "needs FAULTWISE_DATA: the networks of the Bayesian Network Repository"]
fn published_networks_are_written_and_read_unchanged() {
    for name in ["child", "hailfinder", "hepar2", "munin1", "link"] {
        let network = network(name);
        for format in [Format::Bif, Format::XmlBif, Format::Json] {
            let mut bytes = Vec::new();
            network.write(format, &mut bytes).unwrap();
            assert!(Network::parse(name, str::from_utf8(&bytes).unwrap()).unwrap() == network);
        }
    }
}

#[test]
#[ignore = "needs FAULTWISE_DATA: the networks of the Bayesian Network Repository"]
fn errors_of_sampling_cover_the_truth() {
    let network = network("alarm");
    let query = network.query([("BP", "LOW"), ("HRBP", "NORMAL"), ("SAO2", "LOW")]).unwrap();
    let exact = query.all_posteriors().unwrap();
    let mut covered = 0;
    let mut total = 0;
    for seed in 0..20 {
        let estimate = query.estimate(None, 20_000, seed, &Silent).unwrap();
        for (variable, truth) in exact.marginals.iter() {
            let found = estimate.posteriors.marginals.distribution(variable.name()).unwrap()[0];
            let error = estimate.standard_errors.distribution(variable.name()).unwrap()[0];
            covered += usize::from((found - truth[0]).abs() <= 1.96 * error);
            total += 1;
        }
    }
    assert!((90..=99).contains(&(100 * covered / total)), "{covered} of {total}");
}

#[test]
#[ignore = "needs FAULTWISE_DATA, and FAULTWISE_PYTHON: a Python that has pyAgrum"]
fn pyagrum_loads_what_is_written() {
    const PRIORS: &str = "import json, sys, pyagrum as gum
network = gum.loadBN(sys.argv[1])
engine = gum.LazyPropagation(network)
print(json.dumps([engine.posterior(node).tolist() for node in sorted(network.nodes())]))";
    let states = [
        "None", "<5", ">=7.5", "12+", "a, b", "1.5", "1e5", "table", "é", "-1", "007", "[1;1.4[",
        "\"&",
    ];
    let odd = Network::builder().node("network", states, &[], (1..=13).map(f64::from)).node(
        "7",
        ["only"],
        &[],
        [1.0],
    );
    let odd = odd
        .node("a b", ["x", "y"], &["network"], (0..26).map(|n| 1e-30 + f64::from(n % 3)))
        .build()
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    for network in [odd, network("child"), network("hailfinder")] {
        let ours = network.query(crate::Evidence::new()).unwrap().all_posteriors().unwrap();
        for path in ["n.bif", "n.bifxml"].map(|name| folder.path().join(name)) {
            network.save(&path).unwrap();
            let python = std::env::var_os("FAULTWISE_PYTHON").expect("FAULTWISE_PYTHON is set");
            let run = std::process::Command::new(python)
                .args(["-c", PRIORS])
                .arg(&path)
                .output()
                .unwrap();
            assert!(run.status.success(), "{path:?}: {}", String::from_utf8_lossy(&run.stderr));
            let mut theirs: Vec<Vec<f64>> = serde_json::from_slice(&run.stdout).unwrap();
            // In BIF, a constant has a second state.
            for (probabilities, variable) in theirs.iter_mut().zip(network.variables()) {
                probabilities.truncate(variable.states().len());
            }
            let ours: Vec<f64> = ours.marginals.iter().flat_map(|pair| pair.1.to_vec()).collect();
            approx::assert_abs_diff_eq!(theirs.concat()[..], ours[..], epsilon = 1e-5);
        }
    }
}
