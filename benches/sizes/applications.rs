//! The calls that are timed in faultloc, testselect, invariants, aging, fuzzplan and io.

use faultwise_aging::trend::{MannKendall, Sen};
use faultwise_aging::{Check, Series};
use faultwise_core::{Learner, Predictor, Seed, Silent};
use faultwise_faultloc::{Formula, Method, Spectrum};
use faultwise_fuzzplan::{Explain, Log, Planning};
use faultwise_invariants::rank::Ranker;
use faultwise_invariants::{Detector, Traces};
use faultwise_io::table::Table;
use faultwise_testselect::{Change, History, RankerTraining, Replay, Request, TestResult};
use rand::RngExt;

use crate::{Call, Outcome};

pub(crate) const CALLS: &[(&str, usize, Call)] = &[
    ("Ochiai, 500 tests: lines", 50_000, |lines| {
        locate(Method::Formula(Formula::Ochiai), 500, lines)
    }),
    ("faultloc's Ranker, 500 tests: lines", 50_000, |lines| locate(Method::Learned, 500, lines)),
    ("faultloc's Ranker, 5,000 lines: tests", 2_000, |tests| locate(Method::Learned, tests, 5_000)),
    ("Replay, 400 tests: builds", 500, |builds| replay(history(builds, 400, TestNames::Stable))),
    ("Replay, 20 new tests each: builds", 1_000, |builds| {
        replay(history(builds, 20, TestNames::NewInEachBuild))
    }),
    ("testselect's Ranker: tests", 10_000, |tests| {
        let ranker = RankerTraining::new()
            .fit(&history(10, tests, TestNames::Stable))
            .expect("it has builds");
        let request = Request::new(Change::new(["src/part7/unit3.py"]));
        Box::new(move || Ok(ranker.predict(&request)?.tests[0].risk))
    }),
    ("Detector, 8 columns: rows", 100_000, |rows| {
        let traces = Traces::new().bytes("values.csv", values(rows, 8));
        Box::new(move || Ok(Detector::new().fit(&traces)?.all().len() as f64))
    }),
    ("invariants' Ranker, 200 rows: columns", 100, |columns| {
        let traces = Traces::new().bytes("values.csv", values(200, columns));
        Box::new(move || {
            Ok(Ranker::pretrained().rank(&Detector::new().suspects(&traces)?)?.len() as f64)
        })
    }),
    ("Check: samples", 100_000, |samples| {
        let series = heap(samples);
        Box::new(move || Ok(Check::new().limit(1e12).assess(&series)?.bytes_per_second))
    }),
    ("MannKendall and Sen: samples", 100_000, |samples| {
        let series = heap(samples);
        Box::new(move || {
            Ok(MannKendall::new().test(&series)?.z().unwrap_or(0.0)
                + Sen::new().line(&series)?.slope)
        })
    }),
    ("Planner, 3 choices: trials", 100_000, |trials| {
        Box::new(move || {
            let planning = Planning::new().choice("a", 0..9).choice("b", 0..9).choice("c", 0..9);
            let mut planner = planning.start()?;
            for number in 0..trials {
                let trial = planner.ask();
                planner.tell(&trial, (number % (1 + trial[0] * trial[2] * 9)).to_le_bytes())?;
            }
            Ok(planner.findings() as f64)
        })
    }),
    ("Explain, 3 choices: trials", 20_000, |trials| {
        let mut log = Log::new(["a", "b", "c"], ["crash"]).expect("the names differ");
        let mut rng = Seed(5).rng();
        for _ in 0..trials {
            let options = [(); 3].map(|()| rng.random_range(0..7_u8));
            let crash = rng.random_bool(0.05 + 0.04 * f64::from(options[1]));
            log.push(options.map(|option| option.to_string()), [crash.to_string()])
                .expect("it fits");
        }
        Box::new(move || Ok(Explain::new("crash=true".parse()?).fit(&log)?.hits.expected.value))
    }),
    ("Table, 8 columns: rows", 100_000, |rows| {
        let text = values(rows, 8);
        Box::new(move || Ok(Table::parse(&text)?.numbers(7)?.into_iter().flatten().sum()))
    }),
];

/// Prepares a ranking of a random spectrum. Tests run whole functions of 20 lines, or a start of
/// them, and half of those that run line 25 fail.
fn locate(method: Method, tests: usize, lines: usize) -> Box<dyn Fn() -> Outcome> {
    use faultwise_faultloc::Outcome::{Failed, Passed};

    let mut spectrum = Spectrum::new();
    let mut rng = Seed(2).rng();
    for line in 0..lines {
        spectrum.add_element(format!("f{}.c:{}", line / 400, line % 400 + 1)).expect("it fits");
    }
    for test in 0..tests {
        let mut covered = Vec::from_iter((test % 5 == 0).then_some(20..30).into_iter().flatten());
        for start in (40..lines).step_by(20) {
            let length = if rng.random_bool(0.15) { rng.random_range(1..=20) } else { 0 };
            covered.extend(start..start + length);
        }
        let outcome = if test % 10 == 0 { Failed } else { Passed };
        spectrum.add_test(None, outcome, covered).expect("the lines exist");
    }
    Box::new(move || {
        let ranking = method.locate(&spectrum, 0, &Silent)?.ranking;
        Ok(ranking.iter().next().ok_or("no lines")?.1.score)
    })
}

/// Whether the tests keep their names from one build to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TestNames {
    Stable,
    NewInEachBuild,
}

/// Makes a history in which each build changes a file, and now and then breaks a test that is named
/// after it.
fn history(builds: usize, tests: usize, names: TestNames) -> History {
    use faultwise_testselect::Outcome::{Failed, Passed};

    let mut history = History::new();
    let mut rng = Seed(4).rng();
    for build in 0..builds {
        let unit = rng.random_range(0..tests);
        let breaks = rng.random_bool(0.3);
        let result = |test: usize| {
            let case = test + if names == TestNames::NewInEachBuild { build * tests } else { 0 };
            let name = format!("tests/part{}/test_unit{}.py::case[{case}]", test / 100, test / 10);
            TestResult::new(
                name,
                if breaks && test == unit { Failed } else { Passed },
                (1 + test % 7) as f64,
            )
        };
        let change = Change::new([format!("src/part{}/unit{}.py", unit / 100, unit / 10)]);
        history.push(build.to_string(), change, &Vec::from_iter((0..tests).map(result)));
    }
    history
}

fn replay(history: History) -> Box<dyn Fn() -> Outcome> {
    Box::new(move || Ok(Replay::new().run(&history)?.failures.apfdc().unwrap_or(0.0)))
}

/// CSV in which every other column depends on the one before it.
fn values(rows: usize, columns: usize) -> String {
    let mut rng = Seed(6).rng();
    let mut last = 0;
    let mut lines = vec![Vec::from_iter((0..columns).map(|column| format!("c{column}"))).join(",")];
    for _ in 0..rows {
        let cell = |column: usize| {
            last = if column % 2 == 1 { 3 * last + column } else { rng.random_range(0..1000) };
            last.to_string()
        };
        lines.push(Vec::from_iter((0..columns).map(cell)).join(","));
    }
    lines.join("\n")
}

/// A slow leak under a noisy sawtooth.
fn heap(samples: usize) -> Series {
    let mut rng = Seed(8).rng();
    let size =
        |time: f64| (time, 9e7 + 700.0 * time + 1e6 * (time % 37.0) + rng.random_range(0.0..5e5));
    Series::new((0..samples).map(|time| time as f64).map(size)).expect("the samples are finite")
}
