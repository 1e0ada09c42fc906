//! What is particular to the genetic algorithm.

use faultwise_core::conformance::check_search;
use faultwise_evo::Ga;

#[test]
fn every_preset_conforms() {
    let gl2_dnn = Ga::gl2_dnn([0.5, 0.5, 2.0, 1.0, 0.0]);
    for ga in [Ga::new(), Ga::classic(), Ga::aga(), Ga::ngsa(), Ga::nagsa(), gl2_dnn] {
        check_search(&ga.generations(20)).unwrap();
    }
}
