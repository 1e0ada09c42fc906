use faultwise_aging::{Check, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn without_a_limit_nothing_runs_out(series in strategies::series(2..=50)) {
        assert!(Check::new().assess(&series)?.exhaustion.is_none());
    }
}
