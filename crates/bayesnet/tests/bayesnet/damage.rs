//! Tests that a damaged file is either rejected with its name, or safe to use.

use faultwise_bayesnet::{
    CsvReader, DynamicNetwork, Estimator, Evidence, Format, Learn, Learner, Mmhc, Network, Silent,
};
use faultwise_core::strategies::{damaged, seeded};
use proptest::prelude::*;

use crate::files::{BIF, NET, XDSL, XMLBIF};
use crate::{assert_fails, fixture};

const DYNAMIC: &str = "variable a_0 { type discrete [ 2 ] { x, y }; }
variable a_t { type discrete [ 2 ] { x, y }; }
variable b_0 { type discrete [ 2 ] { lt5, ge5 }; } // exactly [\"b_0\",[\"<5\",\">=5\"]]
variable b_t { type discrete [ 2 ] { <5, >=5 }; }
probability ( a_0 ) { table 0.5, 0.5; }
probability ( b_0 | a_0 ) { (x) 1, 0; default 0.2, 0.8; }
probability ( a_t | a_0, b_0 ) { default 0.3, 0.7; }
probability ( b_t | a_t ) { table 0.1, 0.6, 0.9, 0.4; }
";
const TABLES: [&str; 2] =
    ["step,a,b\n0,x,1\n1,y,7\n2,,\n4,y,9\n", "Runs\n\na;b;step\nx;1,5;10\ny;7;20\nx;3;30\n"];

/// Parses `file` and, if it is a valid network, writes, queries and samples it.
fn use_network(file: &[u8]) {
    let network = match Network::parse("file", &String::from_utf8_lossy(file)) {
        Ok(network) => network,
        Err(error) => return assert!(error.to_string().starts_with("file")),
    };
    for format in [Format::Bif, Format::XmlBif, Format::Json] {
        let mut text = Vec::new();
        if network.write(format, &mut text).is_ok() {
            assert_eq!(
                Network::parse("again", &String::from_utf8(text).unwrap()).unwrap(),
                network
            );
        }
    }
    let query = network.query(Evidence::new()).unwrap();
    for (_, probabilities) in query.all_posteriors().unwrap().marginals.iter() {
        assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
    assert!(query.most_probable().unwrap().ln_joint.is_finite());
    network.dag().strengths(&network.sample(20, 0).unwrap()).unwrap();
    if let Ok(dynamic) = DynamicNetwork::new(network) {
        dynamic.filter().predict(2).unwrap();
    }
}

/// Reads `file` as data, as runs and as observations, and uses each reading that succeeds.
fn use_table(file: &[u8]) {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, file).unwrap();
    let reader = CsvReader::new().bins(2);
    let learner = Learn::by(Mmhc::new());
    if let Ok(data) = reader.open(&saved) {
        _ = Learn::new().fit(&data).map(|network| Estimator::new().refit(&network, &data, &Silent));
    }
    _ = reader.open_sequences(&saved, None, Some("step")).map(|runs| learner.fit(&runs));
    let dynamic = DynamicNetwork::new(Network::parse("", DYNAMIC).unwrap()).unwrap();
    match reader.variables(dynamic.variables()).open_observations(&saved) {
        Ok(steps) => _ = dynamic.filter().track(&steps, &Silent),
        Err(error) => assert_eq!(error.file, saved.path().display().to_string()),
    }
}

fn networks() -> [String; 6] {
    let stored = std::fs::read_to_string(fixture("network-1.json")).unwrap();
    [BIF, NET, XMLBIF, XDSL, DYNAMIC, &stored].map(String::from)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_network_is_rejected_or_usable(file in damaged(networks())) {
        use_network(&file);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_damaged_table_is_rejected_or_usable(file in damaged(TABLES)) {
        use_table(&file);
    }
}

#[test]
fn a_few_bytes_cannot_ask_for_gigabytes() {
    let parents: Vec<String> = (0..23).map(|number| format!("p{number}")).collect();
    let node = |name: &str, given: &str| {
        format!(
            "variable {name} {{ type discrete [2] {{ a, b }}; }} probability ({name} {given}) {{ default 1 1; }}\n"
        )
    };
    let mut text: String = parents.iter().map(|name| node(name, "")).collect();
    text.extend((0..16).map(|child| node(&format!("c{child}"), &parents.join(" "))));
    assert_fails(Network::parse("f", &text), "line 24: default rows");

    let many = |text: &str| Network::parse("f", &text.repeat(70_000));
    assert_fails(many("variable v { }\r"), "line 20001: there are more variables than the limit");
    assert_fails(many("variable v { type discrete [1] { "), "more words in a list than the limit");

    let dynamic = DynamicNetwork::new(Network::parse("", DYNAMIC).unwrap()).unwrap();
    assert_fails(dynamic.filter().predict(1_000_000), "at most 100000");
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, "step,a\n1,x\n900000,y\n").unwrap();
    assert_fails(CsvReader::new().open_observations(&saved), "line 3: the steps skip too many");
}
