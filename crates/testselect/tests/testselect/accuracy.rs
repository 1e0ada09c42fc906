//! The figures that the docs promise, on public histories.

use std::path::Path;

use faultwise_testselect::{Goal, History, Replay};

/// Each history, with its scored builds, those with a new failure, and testhunch's two APFDc.
const SETS: [(&str, [usize; 2], [f64; 2]); 6] = [
    ("bevy-linux", [416, 20], [0.990, 0.770]),
    ("spark", [140, 137], [0.853, 0.838]),
    ("deeplearning4j", [235, 51], [0.852, 0.583]),
    ("dune-common", [896, 262], [0.953, 0.790]),
    ("iofrol", [135, 111], [0.602, 0.438]),
    ("clippy", [397, 396], [0.610, 0.609]),
];

#[test]
#[ignore = "needs FAULTWISE_DATA: six public CI histories"]
fn failures_come_early_in_public_histories() {
    let data = Path::new(&std::env::var("FAULTWISE_DATA").unwrap()).join("testselect/public");
    let mut means = [0.0; 5];
    for (name, builds, peer) in SETS {
        let history = History::open(data.join(name)).unwrap();
        let replayed = Replay::new().goals([Goal::Confidence(0.95)]).run(&history).unwrap();
        let (all, new, saving) = (&replayed.failures, &replayed.new_failures, &replayed.savings[0]);
        assert_eq!([all.builds(), new.builds()], builds, "{name}");
        let figures = [
            all.apfdc(),
            new.apfdc(),
            all.caught_within(0.2),
            saving.builds.share(),
            saving.time_share(),
        ];
        let figures = figures.map(Option::unwrap);
        assert!(figures[0] > peer[0] && figures[1] > peer[1], "{name}: {figures:?}");
        means.iter_mut().zip(figures).for_each(|(mean, figure)| *mean += figure / 6.0);
    }
    let [apfdc, new, fifth, caught, time] = means;
    assert!(
        apfdc >= 0.9 && new >= 0.82 && fifth >= 0.94 && caught >= 0.93 && time <= 0.5,
        "{means:?}"
    );
}
