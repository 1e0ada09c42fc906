use faultwise_fuzzplan::strategies;

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn a_finding_is_new_only_once(planning in strategies::planning(1..=4)) {
        let mut planner = planning.start()?;
        let trial = planner.ask();
        assert!(planner.tell(&trial, "crash")? && !planner.tell(&trial, "crash")?);
    }
}
