//! A small fuzzer: inputs from a grammar, changed by mutators, and the shop as its target.

mod grammar;
mod mutator;
mod shop;

pub use self::grammar::Grammar;
pub use self::mutator::{Mutator, PLACES};
pub use self::shop::{ShopFuzzer, ShopTrial};
