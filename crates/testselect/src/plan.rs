//! Which tests to run for a change, and in what order.

mod goal;
mod reason;

use std::borrow::Cow;

use faultwise_core::{InvalidSetting, Predictor};

pub use self::goal::{Caution, Goal};
pub use self::reason::Reason;
use crate::names::listed::reported_name;
use crate::{Change, Ranker};

/// What a [`Ranker`] is asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    change: Change,
    tests: Option<Vec<String>>,
    goal: Goal,
}

impl Request {
    /// Asks for the order of the tests that ran lately, leaving none out.
    pub fn new(change: Change) -> Self {
        Self { change, ..Self::default() }
    }

    /// Lists the tests that exist now, by their names in the history or as nextest or pytest lists
    /// them. Without a list, a plan lacks new and overdue tests: run all but what it leaves out.
    #[must_use]
    pub fn tests(self, tests: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { tests: Some(tests.into_iter().map(Into::into).collect()), ..self }
    }

    /// How much to run.
    #[must_use]
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }
}

/// One test of a [`Plan`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Planned {
    /// Its name in the history.
    pub name: String,
    /// How the request's list spelled it, if otherwise.
    listed: Option<String>,
    /// Whether to run it.
    pub runs: bool,
    /// Its share of the risk: if one test of this build fails, the chance that it is this one.
    pub risk: f64,
    /// What it is expected to take.
    pub seconds: f64,
    /// The chance that a failure of it is a flake. Its risk is lowered by this share.
    pub flakiness: f64,
    /// The strongest reason to run it.
    pub reason: Reason,
}

impl Planned {
    /// Its name as the request listed it, or else as the history has it.
    pub fn listed_name(&self) -> &str {
        self.listed.as_ref().unwrap_or(&self.name)
    }
}

/// Tests in the order that finds failures soonest, each marked to run or not.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The tests, by falling risk per second.
    pub tests: Vec<Planned>,
    /// Why all run, if the goal asked for fewer.
    pub caution: Option<Caution>,
    /// Whether the request listed the tests. If not, there may be others, which must run too.
    pub is_complete: bool,
}

impl Plan {
    /// The tests to run, in order.
    pub fn selected(&self) -> impl Iterator<Item = &Planned> + Clone {
        self.tests.iter().filter(|test| test.runs)
    }

    /// The tests that are left out.
    pub fn left_out(&self) -> impl Iterator<Item = &Planned> + Clone {
        self.tests.iter().filter(|test| !test.runs)
    }
}

impl Predictor<&Request> for Ranker {
    type Output = Plan;
    type Error = InvalidSetting;

    fn predict(&self, request: &Request) -> Result<Plan, InvalidSetting> {
        let Request { change, tests, goal } = request;
        goal.check()?;
        let (mut known, mut names) = (Cow::Borrowed(&self.tests), Cow::Borrowed(&self.names));
        let mut candidates: Vec<(u32, Option<&String>)> = Vec::new();
        if let Some(tests) = tests {
            for listed in tests {
                let name = reported_name(listed, &self.tests);
                let test = known.find(&name).unwrap_or_else(|| known.to_mut().add(&name, ""));
                candidates.push((test, Some(listed).filter(|listed| **listed != name)));
            }
            candidates.sort_unstable();
            candidates.dedup();
            if known.len() > self.tests.len() {
                names.to_mut().extend(&known);
            }
        } else {
            // An overdue test may have been deleted. If not, it runs because it is not left out.
            let lately = |&test: &u32| !self.memory.is_overdue(&names, test);
            candidates.extend((0..known.len() as u32).filter(lately).map(|test| (test, None)));
        }

        let assessed =
            self.memory.assess(&names, change, candidates.iter().map(|it| it.0).collect());
        let order = assessed.order(&names);
        let selection = goal.select(&self.memory, change, &assessed, &order);
        let mut reasons = reason::explain(self, change, &assessed);
        let planned = order.iter().map(|&row| row as usize).map(|row| Planned {
            name: known.name(assessed.tests[row]).into(),
            listed: candidates[row].1.cloned(),
            runs: selection.as_ref().map_or(true, |runs| runs[row]),
            risk: assessed.shares[row].into(),
            seconds: assessed.described.seconds[row].into(),
            flakiness: self.memory.record(assessed.tests[row]).flakiness().into(),
            reason: std::mem::replace(&mut reasons[row], Reason::Nothing),
        });
        Ok(Plan {
            tests: planned.collect(),
            caution: selection.err(),
            is_complete: tests.is_some(),
        })
    }
}

faultwise_core::approximately!(
    /// Compares the name, the choice, the risk and the time.
    Planned,
    |a, b, epsilon, relative| {
        (&a.name, a.runs) == (&b.name, b.runs)
            && [a.risk, a.seconds][..].relative_eq(&[b.risk, b.seconds], epsilon, relative)
    }
);
