use faultwise_faultloc::{Formula, strategies};

proptest::proptest! {
    #![proptest_config(strategies::seeded(20))]

    #[test]
    fn every_element_is_ranked(spectrum in strategies::spectrum(2..=9, 1..=9)) {
        assert_eq!(spectrum.rank(&Formula::Ochiai)?.iter().count(), spectrum.elements().len());
    }
}
