use faultwise_testselect::{Predictor, Ranker, Request, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn without_a_goal_nothing_is_left_out(change in strategies::change(), results in strategies::results()) {
        let mut ranker = Ranker::new();
        ranker.learn(&change, &results);
        assert_eq!(ranker.predict(&Request::new(change))?.left_out().count(), 0);
    }
}
