//! Core's generic code, run on small learners and optimizers that are written here.

mod conformance;
mod files;
mod folds;
mod metrics;
mod problems;
mod toys;
mod tuning;
