//! Decides which tests to run for a change, and in what order.
//!
//! A [`Request`] holds the change, the tests that exist, and a [`Goal`]. The [`Ranker`] assesses the
//! tests, the goal selects some of them, and the resulting [`Plan`] gives a [`Reason`] for each.

mod goal;
mod reason;

use std::borrow::Cow;

use faultwise_core::{InvalidSetting, Predictor};

pub use self::goal::Goal;
use self::reason::Explainer;
pub use self::reason::Reason;
use crate::listed::reported_name;
use crate::ranker::assessment::Assessment;
use crate::{Caution, Change, Ranker};

/// The input from which a [`Ranker`] makes a [`Plan`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    change: Change,
    tests: Option<Vec<String>>,
    goal: Goal,
}

impl Request {
    /// Asks for the order of the tests that ran recently, without leaving any out.
    pub fn new(change: Change) -> Self {
        Self { change, ..Self::default() }
    }

    /// Lists the tests that exist now, by their names in the history or as nextest or pytest lists
    /// them. Without a list, the plan lacks new and overdue tests, so the caller must run everything
    /// except the tests that the plan leaves out.
    #[must_use]
    pub fn tests(self, tests: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tests: Some(tests.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets how much of the suite to run.
    #[must_use]
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }
}

/// One test of a [`Plan`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PlannedTest {
    /// The test's name in the history.
    pub name: String,
    /// Its name in the request's list, if that is different.
    listed_name: Option<String>,
    /// The number of the last build that reported it, or 0 if none did.
    pub(crate) last_build: u32,
    /// Whether to run it.
    pub runs: bool,
    /// Its share of the risk: if one test of this build fails, the probability that it is this one.
    pub risk: f64,
    /// Its expected duration.
    pub seconds: f64,
    /// The probability that a failure of it is a flake. Its risk is lowered by this fraction.
    pub flakiness: f64,
    /// The strongest reason to run it.
    pub reason: Reason,
}

impl PlannedTest {
    /// Whether over 40% of the test's recent failures were flakes.
    pub fn is_flaky(&self) -> bool {
        self.flakiness > 0.4
    }

    /// Returns the test's name as the request listed it, or else as the history has it.
    pub fn listed_name(&self) -> &str {
        self.listed_name.as_ref().unwrap_or(&self.name)
    }
}

/// Tests in the order that finds failures soonest, each marked to run or not.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The tests, by decreasing risk per second.
    pub tests: Vec<PlannedTest>,
    /// The reason why all tests run, if the goal asked for fewer.
    pub caution: Option<Caution>,
    /// Whether the request listed the tests. If not, there may be other tests, which must run too.
    pub is_complete: bool,
}

impl Plan {
    /// Returns the tests to run, in order.
    pub fn selected(&self) -> impl Iterator<Item = &PlannedTest> + Clone {
        self.tests.iter().filter(|test| test.runs)
    }

    /// Returns the tests that are left out.
    pub fn left_out(&self) -> impl Iterator<Item = &PlannedTest> + Clone {
        self.tests.iter().filter(|test| !test.runs)
    }
}

/// A test that the plan will include.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate<'a> {
    test: u32,
    /// The name in the request's list, if it differs from the name in the history.
    listed_name: Option<&'a String>,
}

impl Predictor<&Request> for Ranker {
    type Output = Plan;
    type Error = InvalidSetting;

    fn predict(&self, request: &Request) -> Result<Plan, InvalidSetting> {
        let Request { change, tests: list, goal } = request;
        goal.validate()?;
        // These two are copied only if the list has new tests.
        let mut catalog = Cow::Borrowed(&self.tests);
        let mut names = Cow::Borrowed(&self.names);
        let mut candidates = Vec::new();
        if let Some(list) = list {
            for listed in list {
                let name = reported_name(listed, &self.tests);
                let test = catalog.find(&name).unwrap_or_else(|| catalog.to_mut().add(&name, ""));
                candidates
                    .push(Candidate { test, listed_name: (*listed != name).then_some(listed) });
            }
            candidates.sort_unstable();
            candidates.dedup();
            if catalog.len() > self.tests.len() {
                names.to_mut().extend(&catalog);
            }
        } else {
            // An overdue test may have been deleted. If it still exists, it runs, because the plan
            // does not leave it out.
            for test in 0..catalog.len() as u32 {
                if !self.state.is_overdue(&names, test) && !names.is_suite(test) {
                    candidates.push(Candidate { test, listed_name: None });
                }
            }
        }

        let tests = candidates.iter().map(|candidate| candidate.test).collect();
        let mut assessment = Assessment::new(&self.state, &names, change, tests);
        if let Some(line) = &change.ambiguous_line {
            assessment.caution = Some(Caution::AmbiguousChange(line.clone()));
        } else if change.paths.is_empty() {
            assessment.caution = Some(Caution::UnknownChange);
        }
        let order = assessment.order(&names);
        let (selection, caution) = match goal.select(&self.state, &assessment, &order) {
            Ok(selection) => (selection, None),
            Err(caution) => (vec![true; order.len()], Some(caution)),
        };

        let explainer = Explainer::new(self, change, &assessment);
        let plan_row = |row: usize| {
            let test = assessment.tests[row];
            let stats = self.state.stats(test);
            PlannedTest {
                name: catalog.name(test).into(),
                listed_name: candidates[row].listed_name.cloned(),
                last_build: stats.last_listed,
                runs: selection[row],
                risk: assessment.risks[row].into(),
                seconds: assessment.features.seconds[row].into(),
                flakiness: stats.flakiness().into(),
                reason: explainer.reason(row),
            }
        };
        let tests = order.iter().map(|&row| plan_row(row as usize)).collect();
        Ok(Plan { tests, caution, is_complete: list.is_some() })
    }
}

faultwise_core::approximately!(
    /// Compares the name, whether the test runs, the risk and the duration.
    PlannedTest,
    |a, b, epsilon, relative| {
        (&a.name, a.runs) == (&b.name, b.runs)
            && [a.risk, a.seconds][..].relative_eq(&[b.risk, b.seconds], epsilon, relative)
    }
);
