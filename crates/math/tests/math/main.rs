//! Tests of the kernels against simple loops, and of the optimizers against known answers.

mod elementary;
mod factor;
mod logistic;
mod nist;
mod optimizers;
mod products;
mod sparse;
