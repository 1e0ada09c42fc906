//! Checks the figures in the docs against public histories.

use std::path::Path;

use faultwise_testselect::{Goal, History, Replay};

struct PublicHistory {
    name: &'static str,
    /// The numbers of scored builds with any failure, and with a new failure.
    scored_builds: [usize; 2],
    /// The score of the tool testhunch for the same two kinds of failure. APFDc is the share of a
    /// build's time that remains when a failure is found.
    peer_apfdc: [f64; 2],
}

const HISTORIES: [PublicHistory; 6] = [
    PublicHistory { name: "bevy-linux", scored_builds: [416, 20], peer_apfdc: [0.990, 0.770] },
    PublicHistory { name: "spark", scored_builds: [140, 137], peer_apfdc: [0.853, 0.838] },
    PublicHistory { name: "deeplearning4j", scored_builds: [235, 51], peer_apfdc: [0.852, 0.583] },
    PublicHistory { name: "dune-common", scored_builds: [896, 262], peer_apfdc: [0.953, 0.790] },
    PublicHistory { name: "iofrol", scored_builds: [135, 111], peer_apfdc: [0.602, 0.438] },
    PublicHistory { name: "clippy", scored_builds: [397, 396], peer_apfdc: [0.610, 0.609] },
];

#[derive(Debug, Default)]
struct Means {
    apfdc: f64,
    new_apfdc: f64,
    caught_in_a_fifth: f64,
    caught_at_confidence: f64,
    time_at_confidence: f64,
}

#[test]
#[ignore = "needs FAULTWISE_DATA: six public CI histories"]
fn failures_come_early_in_public_histories() {
    let data = Path::new(&std::env::var("FAULTWISE_DATA").unwrap()).join("testselect/public");
    let count = HISTORIES.len() as f64;
    let mut means = Means::default();
    for PublicHistory { name, scored_builds, peer_apfdc } in HISTORIES {
        let history = History::open(data.join(name)).unwrap();
        let result = Replay::new().goals([Goal::Confidence(0.95)]).run(&history).unwrap();
        assert_eq!(
            [result.failures.builds(), result.new_failures.builds()],
            scored_builds,
            "{name}"
        );
        let apfdc = result.failures.apfdc().unwrap();
        let new_apfdc = result.new_failures.apfdc().unwrap();
        assert!(apfdc > peer_apfdc[0] && new_apfdc > peer_apfdc[1], "{name}: {apfdc}, {new_apfdc}");
        means.apfdc += apfdc / count;
        means.new_apfdc += new_apfdc / count;
        means.caught_in_a_fifth += result.failures.caught_within(0.2).unwrap() / count;
        means.caught_at_confidence += result.savings[0].builds.share().unwrap() / count;
        means.time_at_confidence += result.savings[0].time_share().unwrap() / count;
    }
    assert!(means.apfdc >= 0.9 && means.new_apfdc >= 0.82, "{means:?}");
    assert!(means.caught_in_a_fifth >= 0.94, "{means:?}");
    assert!(means.caught_at_confidence >= 0.93 && means.time_at_confidence <= 0.55, "{means:?}");
}
