//! Tests of the generic code in this crate, using the small learner and optimizer in `toys`.

mod conformance;
mod files;
mod folds;
mod metrics;
mod problems;
mod toys;
mod tuning;
