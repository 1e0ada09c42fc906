use faultwise_core::{Seed, strategies};

proptest::proptest! {
    #[test]
    fn samples_lie_in_their_space(space in strategies::space(1..=5), seed: u64) {
        assert!(space.contains(&space.sample(&mut Seed(seed).rng())));
    }
}
