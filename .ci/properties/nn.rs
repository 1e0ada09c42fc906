use faultwise_nn::{Predictor, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn each_row_gets_its_outputs((net, data) in strategies::perceptron_with_data::<f64>(1..=4, 1..=5)) {
        assert_eq!(net.predict(&data.inputs)?.nrows(), data.inputs.nrows());
    }
}
