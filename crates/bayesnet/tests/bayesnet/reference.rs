//! Tests against answers that other programs computed.

use faultwise_bayesnet::{Constraints, Dag, Estimator, Mmpc, Prior, Score, Test};
use serde_json::Value;

use crate::{assert_close, dag_over, numbers, reference, stored, text, texts};

/// Calls `check` with each record and its data.
fn for_each_record(name: &str, count: usize, check: impl Fn(&Value, &faultwise_bayesnet::Data)) {
    let records = reference(name);
    assert_eq!(records.len(), count);
    for group in records.chunk_by(|a, b| a["data"] == b["data"]) {
        let data = stored(text(&group[0]["data"]));
        for record in group {
            check(record, &data);
        }
    }
}

#[test]
fn scores_match_bnlearn() {
    for_each_record("scores", 36, |record, data| {
        let dag = dag_over(data, &record["arcs"]);
        for (key, score) in [
            ("bdeu_1", Score::Bdeu(1.0)),
            ("bdeu_10", Score::Bdeu(10.0)),
            ("k2", Score::K2),
            ("bic", Score::Bic),
            ("loglik", Score::LogLikelihood),
        ] {
            assert_close(&[score.for_graph(&dag, data).unwrap()], &[record[key].as_f64().unwrap()]);
        }
        let by_node =
            dag.nodes().iter().map(|node| record["bdeu_1_by_node"][node].as_f64().unwrap());
        assert_close(&Score::default().by_node(&dag, data).unwrap(), &by_node.collect::<Vec<_>>());
    });
}

#[test]
fn tests_match_bnlearn() {
    for_each_record("tests", 72, |record, data| {
        for (key, test) in [
            ("pearson", Test::Pearson),
            ("g", Test::G),
            ("pearson_adf", Test::PearsonAdjusted),
            ("g_adf", Test::GAdjusted),
        ] {
            // Below five rows for each cell, bnlearn declares independence without testing.
            if key.ends_with("adf") && record["underpowered"] == true {
                continue;
            }
            let found =
                test.run(data, text(&record["x"]), text(&record["y"]), &texts(&record["given"]));
            let found = found.unwrap();
            let expected =
                ["statistic", "df", "ln_p"].map(|part| record[key][part].as_f64().unwrap());
            assert_close(&[found.statistic, found.df, found.ln_p], &expected);
        }
    });
}

#[test]
fn mmpc_finds_the_specified_neighbours() {
    for_each_record("mmpc", 16, |record, data| {
        let test = if record["test"] == "pearson" { Test::Pearson } else { Test::PearsonAdjusted };
        let mut expected = Vec::new();
        for (name, neighbours) in record["by_ln_p"]["neighbours"].as_object().unwrap() {
            expected.extend(texts(neighbours).into_iter().map(|other| (name.as_str(), other)));
        }
        expected.retain(|pair| pair.0 < pair.1);
        expected.sort_unstable();
        let found = Mmpc::new().test(test).skeleton(data, &Constraints::new()).unwrap();
        assert_eq!(found, expected, "{} {test:?}", record["data"]);
    });
}

#[test]
fn parameters_match_bnlearn() {
    for_each_record("parameters", 6, |record, data| {
        let nodes = record["nodes"].as_object().unwrap();
        let arcs = nodes.iter().flat_map(|(name, node)| {
            texts(&node["parents"]).into_iter().map(move |parent| (parent, name.as_str()))
        });
        let prior = if record["method"] == "mle" { Prior::None } else { Prior::Bdeu(10.0) };
        let dag = Dag::new(nodes.keys(), arcs).unwrap();
        let network = Estimator::new().prior(prior).fit(&dag, data).unwrap().network;
        for (name, node) in nodes {
            let variable = network.variable(name).unwrap();
            let width = variable.states().len();
            for row in node["rows"].as_array().unwrap() {
                let given = texts(&node["parents"]).into_iter().zip(texts(&row["given"]));
                let index = given.fold(0, |index, (parent, state)| {
                    let parent = network.variable(parent).unwrap();
                    index * parent.states().len() + parent.state(state).unwrap()
                });
                let our_row = &network.table(name).unwrap()[index * width..][..width];
                let found: Vec<f64> = texts(&node["states"])
                    .iter()
                    .map(|state| our_row[variable.state(state).unwrap()])
                    .collect();
                match &row["p"] {
                    Value::Null => assert_close(&found, &vec![1.0 / width as f64; width]),
                    expected => assert_close(&found, &numbers(expected)),
                }
            }
        }
    });
}
