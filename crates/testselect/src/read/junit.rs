//! From the cases of a JUnit report to one result for each test.

use faultwise_io::junit::{Case, Report, Status};
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::{Outcome, TestResult};

/// What Surefire, JUnit, Gradle and go-junit-report call the failure of a whole class or package.
const WHOLE_CLASS: [&str; 4] = ["", "initializationError", "classMethod", "[build failed]"];

impl TestResult {
    /// One result for each test of `report`, named `CLASS#NAME`. Cases of one name are joined, and
    /// their times added. The failure of a whole class or module is named `CLASS`. Any other case
    /// without a name is left out: pytest writes one when it is interrupted.
    pub fn from_junit(report: &Report) -> Vec<Self> {
        let mut results: IndexMap<String, Self, RandomState> = IndexMap::default();
        for case in &report.cases {
            let Some(name) = name(case) else { continue };
            let empty = || Self { file: case.file.clone(), ..Self::new("", Outcome::Skipped, 0.0) };
            let result = results.entry(name).or_insert_with(empty);
            result.seconds += case.seconds;
            result.outcome = match (result.outcome, case.status) {
                (_, Status::Failed | Status::Error) => Outcome::Failed,
                (Outcome::Failed | Outcome::Mixed, Status::Passed | Status::Flaky) => {
                    Outcome::Mixed
                }
                (_, Status::Flaky) => Outcome::Flaky,
                // pytest-rerunfailures writes a failed attempt as an empty case.
                (Outcome::Passed, Status::Passed) if case.suite == "pytest" => Outcome::Flaky,
                (Outcome::Skipped, Status::Passed) => Outcome::Passed,
                (so_far, Status::Passed | Status::Skipped) => so_far,
            };
        }
        results.into_iter().map(|(name, result)| Self { name, ..result }).collect()
    }
}

fn name(case: &Case) -> Option<String> {
    let class = if case.class.is_empty() { &case.suite } else { &case.class };
    if case.status >= Status::Failed && !class.is_empty() && WHOLE_CLASS.contains(&&*case.name) {
        return Some(class.clone());
    } else if case.name.is_empty() {
        return None;
    }
    // ctest and Jest repeat the name as the class.
    let repeated = *class == case.name && case.suite != "pytest";
    // pytest names the module that it could not import.
    let stands_alone = class.is_empty() || repeated || case.message == "collection failure";
    Some(if stands_alone { case.name.clone() } else { format!("{class}#{}", case.name) })
}
