//! Compares the planner with uniform choice and Thompson sampling. See `docs/fuzz.md`.
//!
//!     cargo bench --bench fuzz -- [SEEDS] [TARGET]...

mod baselines;
mod parsers;
mod targets;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use faultwise_benches::{arguments, least_time};
use faultwise_core::Seed;
use faultwise_fuzzplan::{Planner, Planning, Trial};

use self::baselines::{Method, Thompson, Uniform};
use self::targets::{Choices, Start, TARGETS};

const TRIALS: usize = 10_000;
const HALF: usize = TRIALS / 2;
const METHODS: [&str; 4] = ["uniform", "thompson-each", "thompson-all", "planner"];

struct Planned(Planner, Option<Trial>);

impl Planned {
    fn new(choices: &Choices, seed: Seed) -> Result<Self> {
        let add = |planning: Planning, (name, options): &(&str, _)| planning.choice(*name, options);
        Ok(Self(choices.iter().fold(Planning::new(), add).seed(seed).start()?, None))
    }
}

impl Method for Planned {
    fn ask(&mut self) -> &[usize] {
        self.1.insert(self.0.ask()).options()
    }

    fn tell(&mut self, outcome: &str, _: bool) {
        let trial = self.1.as_ref().expect("a trial was asked for");
        self.0.tell(trial, outcome).expect("the trial is the planner's own");
    }
}

/// One campaign.
struct Run {
    /// The trial at which each distinct outcome first came, counted from 1.
    found_at: Vec<usize>,
    /// The fewest distinct outcomes that any one option reached.
    poorest_option: usize,
    /// The planner's nanoseconds for a choice, and the share of the time that it spent learning.
    cost: [f64; 2],
}

impl Run {
    fn found_by(&self, trials: usize) -> f64 {
        self.found_at.partition_point(|&at| at <= trials) as f64
    }

    fn trials_for(&self, outcomes: f64) -> f64 {
        self.found_at.get(outcomes.ceil() as usize - 1).map_or(f64::INFINITY, |&at| at as f64)
    }
}

fn run(start: Start, method: &str, seed: Seed) -> Result<Run> {
    let (mut target, seed) = (start(seed.derive(0))?, seed.derive(1));
    let choices = target.choices();
    let sizes: Vec<usize> = choices.iter().map(|choice| choice.1.len()).collect();
    let mut chooser: Box<dyn Method> = match method {
        "uniform" => Box::new(Uniform::new(&sizes, seed)),
        "thompson-each" => Box::new(Thompson::for_each_choice(&sizes, seed)),
        "thompson-all" => Box::new(Thompson::over_combinations(&sizes, seed)),
        _ => Box::new(Planned::new(&choices, seed)?),
    };
    let (mut numbers, mut found_at) = (HashMap::new(), Vec::new());
    let (mut options, mut outcomes) = (Vec::new(), Vec::new());
    let began = ProcessTime::now();
    for trial in 1..=TRIALS {
        let asked = chooser.ask();
        options.extend_from_slice(asked);
        let outcome = target.outcome(asked)?;
        let known = numbers.get(&outcome).copied();
        chooser.tell(&outcome, known.is_none());
        outcomes.push(known.unwrap_or_else(|| {
            found_at.push(trial);
            *numbers.entry(outcome).or_insert(found_at.len() - 1)
        }));
    }
    let seconds = began.elapsed().as_secs_f64();

    let mut reached = HashMap::<_, HashSet<usize>>::new();
    for (options, &outcome) in options.chunks(sizes.len()).zip(&outcomes) {
        options
            .iter()
            .enumerate()
            .for_each(|it| _ = reached.entry(it).or_default().insert(outcome));
    }
    let poorest_option = reached.values().map(HashSet::len).min().unwrap_or(0);
    let mut cost = [f64::NAN; 2];
    if method == "planner" {
        let mut names = vec![""; numbers.len()];
        numbers.iter().for_each(|(name, &number)| names[number] = name);
        let [asking, all] =
            replay(Planned::new(&choices, seed)?, outcomes.iter().map(|&it| names[it]));
        cost = [1e9 * asking / TRIALS as f64, (all - asking) / seconds];
    }
    Ok(Run { found_at, poorest_option, cost })
}

/// The seconds of a campaign's choices, and of all the planner's work, without the target. The same
/// seed and outcomes lead it the same way.
fn replay<'a>(mut planner: Planned, outcomes: impl Iterator<Item = &'a str>) -> [f64; 2] {
    let began = ProcessTime::now();
    for outcome in outcomes {
        planner.ask();
        planner.tell(outcome, false);
    }
    let all = began.elapsed().as_secs_f64();
    [least_time(|| (0..TRIALS).map(|_| planner.ask()[0]).sum::<usize>()).0, all]
}

/// The median, and the order statistics that hold it with 95% confidence.
fn median(runs: &[Run], of: impl Fn(&Run) -> f64) -> [f64; 3] {
    let mut values: Vec<f64> = runs.iter().map(of).collect();
    values.sort_by(f64::total_cmp);
    let count = values.len();
    let outside = (count as f64 / 2.0 - 0.98 * (count as f64).sqrt()).max(0.0) as usize;
    [
        values[(count - 1) / 2].midpoint(values[count / 2]),
        values[outside],
        values[count - 1 - outside],
    ]
}

fn main() -> Result<()> {
    let mut wanted = arguments();
    let seeds = wanted
        .extract_if(.., |it| it.parse::<u64>().is_ok())
        .last()
        .map_or(Ok(30), |it| it.parse())?;
    let names = TARGETS.map(|target| target.0);
    ensure!(
        seeds > 0 && wanted.iter().all(|it| names.contains(&&**it)),
        "give seeds, and any of {names:?}"
    );
    println!(
        "target,method,at_5000,low,high,mean_at_5000,at_10000,low,high,trials_to_match_uniform,\
         trials_to_match_thompson,poorest_option,choice_ns,learning_share"
    );
    for (name, start) in
        TARGETS.into_iter().filter(|it| wanted.is_empty() || wanted.contains(&it.0.into()))
    {
        let all = |method| (0..seeds).map(|seed| run(start, method, Seed(seed))).collect();
        let runs: Vec<Vec<Run>> = METHODS.into_iter().map(all).collect::<Result<_>>()?;
        let finals: Vec<f64> =
            runs.iter().map(|runs| median(runs, |it| it.found_by(TRIALS))[0]).collect();
        for (method, runs) in METHODS.iter().zip(&runs) {
            let [half, whole] = [HALF, TRIALS].map(|trials| {
                median(runs, |it| it.found_by(trials)).map(|count| count.to_string()).join(",")
            });
            let mean = runs.iter().map(|it| it.found_by(HALF)).sum::<f64>() / seeds as f64;
            let [to_uniform, to_thompson] = [finals[0], finals[1].max(finals[2])]
                .map(|bar| median(runs, |it| it.trials_for(bar))[0]);
            let poorest = median(runs, |it| it.poorest_option as f64)[0];
            let [nanos, share] = [0, 1].map(|part| median(runs, |it| it.cost[part])[0]);
            let cost = if nanos.is_nan() { ",".into() } else { format!("{nanos:.0},{share:.3}") };
            println!(
                "{name},{method},{half},{mean:.1},{whole},{to_uniform:.0},{to_thompson:.0},{poorest},{cost}"
            );
        }
    }
    Ok(())
}
