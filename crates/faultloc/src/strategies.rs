//! Proptest strategies for valid inputs.

use std::ops::RangeInclusive;

pub use faultwise_core::strategies::seeded;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{Outcome, Spectrum};

/// A spectrum whose first test fails. Its elements are called `line:0`, `line:1` and so on, and its
/// tests cover from very few of them to nearly all.
pub fn spectrum(
    tests: RangeInclusive<usize>,
    elements: RangeInclusive<usize>,
) -> impl Strategy<Value = Spectrum> {
    let random_tests = move |elements: usize| {
        let density = prop::sample::select(&[0.005, 0.05, 0.5, 0.95][..]);
        let row =
            density.prop_flat_map(move |density| vec(prop::bool::weighted(density), elements));
        (Just(elements), vec((prop::bool::weighted(0.3), row), tests.clone()))
    };
    elements.prop_flat_map(random_tests).prop_filter_map("over the limits", |(elements, rows)| {
        let mut spectrum = Spectrum::new();
        for element in 0..elements {
            spectrum.add_element(format!("line:{element}")).ok()?;
        }
        for (index, (failed, row)) in rows.into_iter().enumerate() {
            let outcome = if failed || index == 0 { Outcome::Failed } else { Outcome::Passed };
            spectrum.add_test(None, outcome, (0..elements).filter(|&element| row[element])).ok()?;
        }
        Some(spectrum)
    })
}
