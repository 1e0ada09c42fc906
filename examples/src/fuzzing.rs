//! A small fuzzer. A [`Grammar`] generates an input, a [`Mutator`] changes it, and [`ShopFuzzer`] sends
//! it to the shop.

mod grammar;
mod mutator;
mod shop;
mod tokens;

pub use self::grammar::Grammar;
pub use self::mutator::{Mutator, PLACES};
pub use self::shop::{ShopFuzzer, ShopTrial};
