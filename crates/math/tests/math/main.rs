//! The kernels against plain code, and the optimizers against known answers.

mod elementary;
mod factor;
mod logistic;
mod nist;
mod optimizers;
mod products;
mod sparse;
