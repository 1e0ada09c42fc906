//! Tests against reference answers, brute force and invariants.

mod brute;
mod damage;
mod dynamic;
mod files;
mod inference;
mod learning;
mod parameters;
mod public;
mod reference;
mod tables;

use std::path::{Path, PathBuf};

use faultwise_bayesnet::{CsvReader, Dag, Data, Evidence};
use serde_json::Value;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/bayesnet").join(name)
}

/// Reads a JSON array.
fn records(path: PathBuf) -> Vec<Value> {
    serde_json::from_str(&faultwise_io::Input::open(path).unwrap().into_text().unwrap()).unwrap()
}

/// Reads the answers that another program computed, one record for each case.
fn reference(name: &str) -> Vec<Value> {
    records(fixture(&format!("reference/{name}.json.gz")))
}

/// Reads a stored sample of a published network, such as `asia-5k`.
fn stored(name: &str) -> Data {
    CsvReader::new().open(fixture(&format!("data/{name}.csv.gz"))).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn texts(value: &Value) -> Vec<&str> {
    value.as_array().unwrap().iter().map(text).collect()
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn pairs(value: &Value) -> Vec<(&str, &str)> {
    value.as_array().unwrap().iter().map(|pair| (text(&pair[0]), text(&pair[1]))).collect()
}

fn evidence(value: &Value) -> Evidence {
    value.as_object().unwrap().iter().map(|(name, state)| (name.as_str(), text(state))).collect()
}

/// Builds the graph with these `arcs` on the variables of `data`.
fn dag_over(data: &Data, arcs: &Value) -> Dag {
    Dag::new(data.variables().iter().map(|variable| variable.name()), pairs(arcs)).unwrap()
}

/// Asserts equality within an absolute or relative tolerance of 1e-9.
#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    approx::assert_relative_eq!(found, expected, epsilon = 1e-9, max_relative = 1e-9);
}

#[track_caller]
fn assert_fails<T>(result: Result<T, impl ToString>, message: &str) {
    let error = result.err().expect("it must fail").to_string();
    assert!(error.contains(message), "{error}");
}
