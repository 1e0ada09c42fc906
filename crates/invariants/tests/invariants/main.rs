//! Tests of the crate through its public interface.

mod check;
mod damage;
mod forms;
mod rank;
mod reading;
mod record;
mod tables;
mod truth;

use std::path::{Path, PathBuf};

use faultwise_invariants::{Detector, Invariants, Learner, Traces};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/invariants").join(name)
}

fn infer(traces: &Traces) -> Invariants {
    Detector::new().fit(traces).unwrap()
}

fn texts(invariants: &Invariants) -> Vec<&str> {
    invariants.all().iter().map(|invariant| invariant.text()).collect()
}

/// A trace of one point. `variables` is like `x:int a[]:int[]`, and a row has their values between bars.
fn samples(variables: &str, rows: impl IntoIterator<Item = String>) -> Traces {
    let variables: Vec<_> = variables.split(' ').filter_map(|word| word.split_once(':')).collect();
    let mut text = String::from("ppt p:::POINT\n");
    for (name, stored) in &variables {
        text += &format!("variable {name}\n  rep-type {stored}\n");
    }
    for row in rows {
        text += "\np:::POINT\n";
        for ((name, _), value) in variables.iter().zip(row.split('|')) {
            text += &format!("{name}\n{value}\n1\n");
        }
    }
    Traces::new().bytes("samples.dtrace", text)
}

/// A number from 0 to 999 that looks random, for each row and column.
fn noise(row: i64, column: u64) -> i64 {
    (faultwise_invariants::Seed(column).derive(row as u64).0 % 1000) as i64
}
