use faultwise_core::strategies::{gene, seeded, space};
use faultwise_core::{Gene, Residuals, Seed, Space, SpaceError};
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_number_maps_into_the_gene(gene in gene(), number in prop_oneof![any::<f64>(), 0.0..=1.0, Just(f64::NAN)]) {
        let space = Space::new([gene])?;
        prop_assert!(space.contains(&[gene.nearest(number)]) && space.contains(&[gene.from_unit(number)]));
    }

    #[test]
    fn unit_coordinates_lead_back_to_the_point(space in space(1..=6), seed: u64) {
        for (gene, value) in space.genes().iter().zip(space.sample(&mut Seed(seed).rng())) {
            prop_assert!((gene.from_unit(gene.to_unit(value)) - value).abs() <= 1e-9 * (1.0 + value.abs()));
        }
    }
}

#[test]
fn whole_numbers_get_equal_shares() {
    let values =
        [0.0, 0.33, 0.34, 0.66, 0.67, 1.0].map(|unit| Gene::Integer(-1, 1).from_unit(unit));
    assert_eq!(values, [-1.0, -1.0, 0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn impossible_genes_are_named_also_in_a_file() {
    let second = |gene| Space::new([Gene::Categorical(2), gene]).unwrap_err();
    assert_eq!(Space::new([]), Err(SpaceError::Empty));
    assert_eq!(second(Gene::Integer(2, 1)), SpaceError::Reversed { gene: 1, low: 2.0, high: 1.0 });
    assert_eq!(second(Gene::Log(0.0, 1.0)), SpaceError::LogNotPositive { gene: 1, low: 0.0 });
    assert_eq!(second(Gene::Categorical(0)), SpaceError::NoChoices { gene: 1 });
    assert_eq!(second(Gene::Integer(0, i64::MAX)), SpaceError::TooManyIntegers { gene: 1 });
    assert!(matches!(second(Gene::Real(f64::NAN, 1.0)), SpaceError::NotFinite { gene: 1, .. }));
    assert!(serde_json::from_str::<Space>(r#"[{"real":[1.0,0.0]}]"#).is_err());
}

#[test]
fn differences_see_a_coordinate_however_near_zero_it_is() {
    struct Shifted;
    impl Residuals for Shifted {
        fn count(&self) -> usize {
            1
        }
        fn residuals(&self, point: &[f64], residuals: &mut [f64]) {
            residuals[0] = 3.0 * point[0] - 1.0;
        }
    }
    for at in [0.0, 1e-300, -1e-17, 1e-9, 1.0, 1e12] {
        let mut slope = [0.0];
        Shifted.jacobian(&[at], &mut slope);
        assert!((slope[0] - 3.0).abs() < 1e-6, "{} at {at}", slope[0]);
    }
}
