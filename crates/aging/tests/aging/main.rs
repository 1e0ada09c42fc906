//! Tests the crate against reference answers, brute force and recorded runs, and checks its properties.

mod damage;
mod forecast;
mod read;
mod trend;
mod verdict;

use std::path::{Path, PathBuf};

use faultwise_aging::Series;
use serde_json::Value;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/aging").join(name)
}

fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// A `seconds,bytes` fixture, read without the readers under test.
fn recorded(name: &str) -> Series {
    let text = std::fs::read_to_string(fixture(name)).unwrap();
    let pairs = text.lines().skip(1).map(|line| line.split_once(',').unwrap());
    Series::new(pairs.map(|(seconds, bytes)| (seconds.parse().unwrap(), bytes.parse().unwrap())))
        .unwrap()
}

/// Returns the path of a third-party file, which is kept outside the repository.
fn public(name: &str) -> PathBuf {
    let data = std::env::var_os("FAULTWISE_DATA").expect("FAULTWISE_DATA is not set");
    Path::new(&data).join("aging/public").join(name)
}
