use faultwise_invariants::{Detector, Learner, Traces, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn a_trace_breaks_none_of_its_own_invariants(calls in strategies::calls(1..=9)) {
        let traces = Traces::new().bytes("calls.dtrace", calls.dtrace());
        assert_eq!(Detector::new().fit(&traces)?.check(&traces)?.broken().count(), 0);
    }
}
