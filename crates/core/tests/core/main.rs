//! Tests of the generic code in this crate, using the small learner and optimizer in `toys`.

mod classifiers;
mod conformance;
mod files;
mod folds;
mod metrics;
mod problems;
mod toys;
mod transformers;
mod tuning;
