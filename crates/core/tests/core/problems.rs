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
fn integers_get_equal_parts_of_the_unit_interval() {
    let values =
        [0.0, 0.33, 0.34, 0.66, 0.67, 1.0].map(|unit| Gene::Integer(-1, 1).from_unit(unit));
    assert_eq!(values, [-1.0, -1.0, 0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn invalid_genes_are_rejected_also_when_deserializing() {
    let error_for = |gene| Space::new([Gene::Categorical(2), gene]).unwrap_err();
    assert_eq!(Space::new([]), Err(SpaceError::Empty));
    assert_eq!(
        error_for(Gene::Integer(2, 1)),
        SpaceError::Reversed { gene: 1, low: 2.0, high: 1.0 }
    );
    assert_eq!(error_for(Gene::Log(0.0, 1.0)), SpaceError::LogNotPositive { gene: 1, low: 0.0 });
    assert_eq!(error_for(Gene::Categorical(0)), SpaceError::NoChoices { gene: 1 });
    assert_eq!(error_for(Gene::Integer(0, i64::MAX)), SpaceError::TooManyIntegers { gene: 1 });
    assert!(matches!(error_for(Gene::Real(f64::NAN, 1.0)), SpaceError::NotFinite { gene: 1, .. }));
    assert!(serde_json::from_str::<Space>(r#"[{"real":[1.0,0.0]}]"#).is_err());
}

#[test]
fn finite_differences_are_accurate_near_zero() {
    struct Shifted;
    impl Residuals for Shifted {
        fn count(&self) -> usize {
            1
        }
        fn residuals(&self, point: &[f64], residuals: &mut [f64]) {
            residuals[0] = 3.0 * point[0] - 1.0;
        }
    }
    for x in [0.0, 1e-300, -1e-17, 1e-9, 1.0, 1e12] {
        let mut slope = [0.0];
        Shifted.jacobian(&[x], &mut slope);
        assert!((slope[0] - 3.0).abs() < 1e-6, "{} at {x}", slope[0]);
    }
}
