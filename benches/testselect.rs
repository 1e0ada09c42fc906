//! The library benchmarks of `benches/versus testselect`: a timed replay, and a very long history.
//!
//!     testselect replay HISTORY     prints the seconds of a replay without loading, and its APFDc
//!     testselect grow DB TESTS N    adds N builds of TESTS synthetic tests to a history

use std::error::Error;

use faultwise_benches::{arguments, min_time, report};
use faultwise_testselect::{Change, Goal, History, Outcome, Replay, Seed, Store, TestResult};
use rand::RngExt;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    match &arguments().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["replay", folder] => {
            let history = History::open(folder)?;
            let replay = Replay::new().goals([Goal::Share(0.2), Goal::Confidence(0.95)]);
            let (seconds, replayed) = min_time(|| replay.run(&history));
            report(seconds, replayed?.failures.apfdc().unwrap_or(f64::NAN));
            Ok(())
        }
        ["grow", database, tests, builds] => grow(database, tests.parse()?, builds.parse()?),
        _ => Err("usage: testselect replay HISTORY | grow DB TESTS BUILDS".into()),
    }
}

/// Adds synthetic builds to a history. Each class has 20 tests, each build changes five classes, and
/// every fourth build breaks a test of one of them.
fn grow(database: &str, tests: usize, builds: usize) -> Result<()> {
    const WORDS: [&str; 12] = [
        "Cart", "Order", "User", "Price", "Stock", "Mail", "Search", "Login", "Tax", "Queue",
        "Report", "Audit",
    ];
    let class_path = |class: usize| {
        // The name spells the number of the class in base 12.
        let [a, b, c] = [1, 12, 144].map(|place| WORDS[class / place % 12]);
        format!("com/shop/part{}/{a}{b}{c}", class / 50)
    };
    let mut rng = Seed(0).rng();
    let mut results: Vec<TestResult> = (0..tests)
        .map(|test| {
            let name = format!(
                "{}Test#checks{}{test}",
                class_path(test / 20).replace('/', "."),
                WORDS[test % 12]
            );
            TestResult::new(name, Outcome::Passed, rng.random_range(-7.0..2.0_f64).exp())
        })
        .collect();
    let mut store = Store::create(database)?;
    let mut batch = History::new();
    for build in 0..builds {
        let changed_tests = [(); 5].map(|()| rng.random_range(0..tests));
        let change = Change::new(
            changed_tests.map(|test| format!("src/main/java/{}.java", class_path(test / 20))),
        );
        results[changed_tests[0]].outcome =
            if build % 4 == 0 { Outcome::Failed } else { Outcome::Passed };
        batch.push(build.to_string(), change, &results);
        results[changed_tests[0]].outcome = Outcome::Passed;
        if build % 100 == 99 || build + 1 == builds {
            store.import(&[std::mem::take(&mut batch)])?;
        }
    }
    Ok(())
}
