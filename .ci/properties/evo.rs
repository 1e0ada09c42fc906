use faultwise_evo::{Bounded, Optimizer, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn the_best_point_lies_in_the_space(de in strategies::de(), space in strategies::space(1..=4)) {
        let best = de.evaluations(100).minimize(&Bounded::new(space.clone(), |x| x[0]))?;
        assert!(space.contains(&best.point));
    }
}
