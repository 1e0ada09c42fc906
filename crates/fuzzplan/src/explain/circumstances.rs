//! What was known when a choice was made, and which of it must be held fixed to judge the choice.

use faultwise_bayesnet::{Data, Mmpc, MmpcAction, Test};
use serde::Serialize;

use super::contrast::{Strata, Tally, weight};
use crate::log::States;
use crate::{FuzzError, Log};

/// Time is cut into this many stretches.
const PERIODS: usize = 8;
/// More runs than this are pooled with their neighbours.
const MAX_RUNS: usize = 4000;
/// The mean number of trials with one option in a row, from which they count as one witness.
const LONG_STRETCH: usize = 8;
/// The level at which a choice counts as depending on something.
const DEPENDENCE: f64 = 0.001;
/// The level at which that counts as bearing on the goal. It is lax, since a miss biases the result.
const BEARING: f64 = 0.2;
/// Holding something fixed must leave a tenth of the comparisons, or this many.
const ENOUGH_COMPARISONS: f64 = 200.0;

/// Something that was settled when a choice was made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", content = "column", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Circumstance {
    /// Another choice of the same trial.
    Choice(String),
    /// A choice of the trial before.
    PreviousChoice(String),
    /// A result of the trial before.
    PreviousResult(String),
    /// How far the campaign had come.
    Time,
    /// Which run it was.
    Run,
    /// How far the run had come.
    TimeInRun,
}

impl std::fmt::Display for Circumstance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Choice(name) => f.write_str(name),
            Self::PreviousChoice(name) | Self::PreviousResult(name) => {
                write!(f, "the previous {name}")
            }
            Self::Time => f.write_str("the time"),
            Self::Run => f.write_str("the run"),
            Self::TimeInRun => f.write_str("the time in the run"),
        }
    }
}

/// All circumstances of a log. The choices come first.
pub(super) struct Circumstances {
    all: Vec<(Circumstance, States)>,
    /// Their states and the hits, with each column called by its number.
    data: Data,
    /// For each choice, the circumstances that it depends on directly.
    causes: Vec<Vec<usize>>,
    /// Each trial's number in its run.
    steps: Vec<usize>,
}

/// How one choice is judged.
pub(super) struct Comparison {
    pub depends_on: Vec<Circumstance>,
    pub held_fixed: Vec<Circumstance>,
    pub tied_to: Vec<Circumstance>,
    pub strata: Strata,
    /// How much more the hits vary than those of independent trials would.
    pub inflation: f64,
}

impl Circumstances {
    pub(super) fn new(log: &Log, variables: &[States], hits: &[bool]) -> Result<Self, FuzzError> {
        let (choices, trials) = (log.choices.len(), log.trials());
        let named = |it: &States| (Circumstance::Choice(it.name.clone()), it.clone());
        let mut all: Vec<_> = variables[..choices].iter().map(named).collect();
        let steps: Vec<usize> = log.run_lengths().flat_map(|length| 0..length).collect();
        for (at, States { name, labels, codes }) in variables.iter().enumerate() {
            let before = |(trial, &step): (usize, &usize)| match step {
                0 => labels.len(),
                _ => codes[trial - 1] as usize,
            };
            let kind = if at < choices {
                Circumstance::PreviousChoice
            } else {
                Circumstance::PreviousResult
            };
            let states =
                States::numbered(name, labels.len() + 1, steps.iter().enumerate().map(before));
            all.push((kind(name.clone()), states));
        }
        let periods = (0..trials).map(|trial| trial * PERIODS / trials);
        all.push((Circumstance::Time, States::numbered("", PERIODS, periods)));
        if log.runs() > 1 {
            let periods =
                log.run_lengths().flat_map(|n| (0..n).map(move |step| step * PERIODS / n));
            all.push((Circumstance::TimeInRun, States::numbered("", PERIODS, periods)));
            let (runs, pools) = (log.runs(), log.runs().min(MAX_RUNS));
            let pool = |(run, length)| std::iter::repeat_n(run * pools / runs, length);
            let runs = log.run_lengths().enumerate().flat_map(pool);
            all.push((Circumstance::Run, States::numbered("", pools, runs)));
        }

        let column = |(at, it): (usize, &(_, States))| it.1.column(&at.to_string());
        let mut columns = all.iter().enumerate().map(column).collect::<Result<Vec<_>, _>>()?;
        let data = Data::new(columns.clone())?;
        let mut causes: Vec<_> =
            (0..choices).map(|at| causes(&data, at)).collect::<Result<_, _>>()?;
        // A choice that seldom changes tells so much of itself that the run or the time seem to add nothing.
        let is_slow = |it: &usize| matches!(all[*it].0, Circumstance::Run | Circumstance::Time);
        for (choice, causes) in causes.iter_mut().enumerate() {
            let changes = all[choice].1.codes.windows(2).filter(|pair| pair[0] != pair[1]).count();
            for other in (0..all.len()).filter(|it| changes < trials / LONG_STRETCH && is_slow(it))
            {
                let tested =
                    Test::default().run(&data, &choice.to_string(), &other.to_string(), &[])?;
                if tested.ln_p < DEPENDENCE.ln() && !causes.contains(&other) {
                    causes.push(other);
                }
            }
        }
        let hits = States::numbered("", 2, hits.iter().map(|&hit| usize::from(hit)));
        columns.push(hits.column("hit")?);
        Ok(Self { all, data: Data::new(columns)?, causes, steps })
    }

    /// Holds fixed, one by one, what goes both with the choice and with the goal.
    pub(super) fn comparison(&self, choice: usize, hits: &[bool]) -> Result<Comparison, FuzzError> {
        // Holding another choice fixed ties this one to that one's causes.
        let indirect = self.causes[choice].iter().filter_map(|&cause| self.causes.get(cause));
        let mut open: Vec<usize> =
            indirect.flatten().chain(&self.causes[choice]).copied().collect();
        open.retain(|&other| other != choice);
        open.sort_unstable();
        open.dedup();

        let comparisons = |strata: &Strata| {
            strata.pairs(&self.all[choice].1, hits).iter().map(weight).sum::<f64>()
        };
        let mut strata = Strata::one(hits.len());
        let needed = (comparisons(&strata) / 10.0).min(ENOUGH_COMPARISONS);
        let inflation = self.inflation(choice, hits);
        let (mut held, mut tied) = (Vec::new(), Vec::new());
        while let Some(next) = self.take_strongest(&mut open, &held)? {
            let finer = strata.split(&self.all[next].1);
            if comparisons(&finer) >= needed {
                held.push(next);
                strata = finer;
                continue;
            }
            match self.all[next].0 {
                // Options that merely take turns are no cause for doubt.
                Circumstance::PreviousChoice(_) => {}
                // An option that had several runs shows how much runs differ.
                Circumstance::Run if inflation.is_some() => {}
                _ => tied.push(next),
            }
        }
        let named = |list: &[usize]| list.iter().map(|&at| self.all[at].0.clone()).collect();
        let (depends_on, held_fixed) = (named(&self.causes[choice]), named(&held));
        Ok(Comparison {
            depends_on,
            held_fixed,
            tied_to: named(&tied),
            strata,
            inflation: inflation.unwrap_or(1.0),
        })
    }

    /// If a choice keeps its option for stretches of trials, how much more the stretches of one option
    /// differ than luck explains. Few stretches leave that in doubt, which adds to it.
    fn inflation(&self, choice: usize, hits: &[bool]) -> Option<f64> {
        let options = &self.all[choice].1;
        let mut stretches = Strata { of_trial: Vec::new(), count: 0 };
        for (trial, &step) in self.steps.iter().enumerate() {
            stretches.count +=
                usize::from(step == 0 || options.codes[trial] != options.codes[trial - 1]);
            stretches.of_trial.push(stretches.count as u32 - 1);
        }
        let by_option = Strata::one(hits.len()).split(options);
        let (totals, freedom) =
            (by_option.tallies(hits), (stretches.count - by_option.count) as f64);
        let misfit = |own: Tally| {
            let all = totals[by_option.of_trial[own.example] as usize];
            let chance = all.hits / all.trials;
            (own.hits - own.trials * chance).powi(2)
                / (own.trials * chance * (1.0 - chance)).max(1e-9)
        };
        (freedom > 0.0 && stretches.count <= hits.len() / LONG_STRETCH).then(|| {
            let misfit: f64 = stretches.tallies(hits).into_iter().map(misfit).sum();
            (misfit / freedom * (1.0 + 4.0 / freedom)).max(1.0)
        })
    }

    /// Removes the circumstance that tells most about the goal beyond those `held`, if any does.
    fn take_strongest(
        &self,
        open: &mut Vec<usize>,
        held: &[usize],
    ) -> Result<Option<usize>, FuzzError> {
        let held: Vec<String> = held.iter().map(usize::to_string).collect();
        let held: Vec<&str> = held.iter().map(String::as_str).collect();
        let mut best = (BEARING.ln(), None);
        for (at, other) in open.iter().enumerate() {
            let ln_p = Test::default().run(&self.data, "hit", &other.to_string(), &held)?.ln_p;
            if ln_p < best.0 {
                best = (ln_p, Some(at));
            }
        }
        Ok(best.1.map(|at| open.remove(at)))
    }
}

fn causes(data: &Data, choice: usize) -> Result<Vec<usize>, FuzzError> {
    let mut causes = Vec::new();
    for step in Mmpc::new().alpha(DEPENDENCE).max_given(2).steps(data, &choice.to_string())? {
        let other: usize = step.variable.parse().expect("the columns are called by their numbers");
        causes.retain(|&cause| cause != other);
        causes.extend((step.action == MmpcAction::Added).then_some(other));
    }
    Ok(causes)
}
