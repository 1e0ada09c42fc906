//! Learns from a small history, plans the tests for a change, and replays the history.
//!
//!     cargo run -p faultwise-testselect --example plan_for_change

use std::error::Error;

use faultwise_testselect::{
    Change, Goal, History, Learner, Outcome, Predictor, RankerTraining, Replay, Request, TestResult,
};

const TESTS: [&str; 6] =
    ["Cart#adds", "Cart#removes", "Invoice#totals", "Login#expires", "Mail#sends", "Search#finds"];

fn main() -> Result<(), Box<dyn Error>> {
    // A change to the tax rates breaks the invoice test, although their names have nothing in common.
    let mut history = History::new();
    for build in 0..40 {
        let path = ["src/rates.py", "src/views.py", "src/cache.py", "README.md"][build % 4];
        let results = TESTS.map(|test| {
            let fails = path == "src/rates.py" && test == "Invoice#totals";
            TestResult::new(test, if fails { Outcome::Failed } else { Outcome::Passed }, 10.0)
        });
        history.push(build.to_string(), Change::new([path]), &results);
    }

    let ranker = RankerTraining::new().fit(&history)?;
    let request = Request::new(Change::new(["src/rates.py"])).goal(Goal::Seconds(20.0));
    for test in ranker.predict(&request)?.tests {
        let action = if test.runs { "run " } else { "skip" };
        println!("{action} {:<15} {:5.1}%  {}", test.name, 100.0 * test.risk, test.reason);
    }

    let replayed = Replay::new().goals([Goal::Seconds(20.0)]).run(&history)?;
    let builds = replayed.savings[0].builds;
    println!("This budget would have caught {} of {} failing builds.", builds.caught, builds.total);
    Ok(())
}
