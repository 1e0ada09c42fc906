//! The weights that a ranker starts from.
//!
//! They are the mean of the weights that it learns from zero on six public histories: Bevy, Apache Spark,
//! Deeplearning4j, DUNE, ABB's IOF/ROL and Clippy. `docs/select.md` credits them, and
//! `cargo bench --bench testselect_accuracy` prints these numbers.

use super::model::FEATURE_COUNT;

#[rustfmt::skip]
pub(super) const WEIGHTS: [f64; FEATURE_COUNT] = [
    0.76, 1.17, 0.21, 0.13, 0.22, 0.53, 0.43, 0.59, 0.62, 0.37, // failures
    0.76, -0.72, 0.04, // age
    0.19, 0.35, 0.65, 0.16, 0.43, // name
    0.12, 0.42, // past changes
    0.02, 0.11, 0.24, 0.04, // neighbours
    0.08, // duration
];
