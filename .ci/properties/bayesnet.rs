use faultwise_bayesnet::{approx, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn posteriors_add_up_to_1((network, evidence) in strategies::evidence(1..=5)) {
        for (_, chances) in network.query(evidence)?.all_posteriors()?.marginals.iter() {
            approx::assert_abs_diff_eq!(chances.iter().sum::<f64>(), 1.0, epsilon = 1e-9);
        }
    }
}
