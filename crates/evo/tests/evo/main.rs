//! Tests of the crate's public API.

mod budgets;
mod errors;
mod ga;
mod problems;
mod properties;
mod quality;
mod states;

/// Runs a block once for each optimizer. In the block, the given name is a closure that creates it.
macro_rules! for_each_optimizer {
    (|$optimizer:ident| $body:block) => {
        $crate::for_each_optimizer!(@one $optimizer = faultwise_evo::Ga::new(), $body);
        $crate::for_each_optimizer!(@one $optimizer = faultwise_evo::De::new(), $body);
        $crate::for_each_optimizer!(@one $optimizer = faultwise_evo::CmaEs::new(), $body);
    };
    (@one $optimizer:ident = $value:expr, $body:block) => {{
        println!("{}", stringify!($value));
        let $optimizer = || $value;
        $body
    }};
}

use faultwise_evo::{Bounded, Gene, Space};
use for_each_optimizer;

/// Returns the squared distance from the point whose coordinates are all 1.
fn sphere(point: &[f64]) -> f64 {
    point.iter().map(|x| (x - 1.0).powi(2)).sum()
}

/// Returns a space of real genes from -5 to 5.
fn cube(dimension: usize) -> Space {
    Space::cube(dimension, -5.0, 5.0).unwrap()
}

fn problem<'a>(
    genes: impl IntoIterator<Item = Gene>,
    objective: impl Fn(&[f64]) -> f64 + Sync + 'a,
) -> Bounded<'a> {
    Bounded::new(Space::new(genes).unwrap(), objective)
}
