use faultwise_svm::{Learner, Predictor, Svr, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn predictions_are_finite(kernel in strategies::kernel(), data in strategies::regression(4..=12)) {
        let model = Svr::new().kernel(kernel).fit(&data)?;
        assert!(model.predict(&data.inputs)?.iter().all(|it| it.is_finite()));
    }
}
