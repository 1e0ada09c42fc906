//! Compares the planner with uniform choice and Thompson sampling. See `docs/fuzz.md`.
//!
//!     cargo bench --bench fuzz -- [SEEDS] [TARGET]...

mod baselines;
mod parsers;
mod targets;

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::{Result, ensure};
use cpu_time::ProcessTime;
use faultwise_benches::{arguments, min_time};
use faultwise_core::Seed;
use faultwise_fuzzplan::{Planner, Planning, Trial};

use self::baselines::{Method, Thompson, Uniform};
use self::targets::{Choices, StartTarget, TARGETS};

const TRIALS: usize = 10_000;
const DEFAULT_SEEDS: u64 = 30;
const METHODS: [&str; 4] = ["uniform", "thompson-each", "thompson-all", "planner"];

/// Adapts the planner to the [`Method`] trait.
struct PlannerMethod {
    planner: Planner,
    last_trial: Option<Trial>,
}

impl PlannerMethod {
    fn new(choices: &Choices, seed: Seed) -> Result<Self> {
        let mut planning = Planning::new().seed(seed);
        for (name, options) in choices {
            planning = planning.choice(*name, options);
        }
        Ok(Self { planner: planning.start()?, last_trial: None })
    }
}

impl Method for PlannerMethod {
    fn ask(&mut self) -> &[usize] {
        self.last_trial.insert(self.planner.ask()).options()
    }

    fn tell(&mut self, outcome: &str, _: bool) {
        let trial = self.last_trial.as_ref().expect("`ask` was called first");
        self.planner.tell(trial, outcome).expect("the trial is the planner's own");
    }
}

/// The measurements of one campaign.
struct Campaign {
    /// The trial in which each distinct outcome first occurred, counted from 1.
    found_at: Vec<usize>,
    /// The minimum number of distinct outcomes that any one option reached.
    min_outcomes_of_an_option: usize,
    /// The time of one call of `ask`. It is NaN for the baselines.
    ask_nanoseconds: f64,
    /// The fraction of the campaign's time that `tell` took. It is NaN for the baselines.
    learning_share: f64,
}

impl Campaign {
    fn outcomes_after(&self, trials: usize) -> f64 {
        self.found_at.partition_point(|&trial| trial <= trials) as f64
    }

    fn trials_to_reach(&self, outcomes: f64) -> f64 {
        self.found_at.get(outcomes.ceil() as usize - 1).map_or(f64::INFINITY, |&trial| trial as f64)
    }
}

fn run_campaign(start_target: StartTarget, method_name: &str, seed: Seed) -> Result<Campaign> {
    let mut target = start_target(seed.derive(0))?;
    let method_seed = seed.derive(1);
    let choices = target.choices();
    let option_counts: Vec<usize> = choices.iter().map(|(_, options)| options.len()).collect();
    let mut method: Box<dyn Method> = match method_name {
        "uniform" => Box::new(Uniform::new(&option_counts, method_seed)),
        "thompson-each" => Box::new(Thompson::for_each_choice(&option_counts, method_seed)),
        "thompson-all" => Box::new(Thompson::over_combinations(&option_counts, method_seed)),
        _ => Box::new(PlannerMethod::new(&choices, method_seed)?),
    };

    let mut outcome_ids = HashMap::new();
    let mut found_at = Vec::new();
    let mut all_options = Vec::new();
    let mut outcomes = Vec::new();
    let start = ProcessTime::now();
    for trial in 1..=TRIALS {
        let options = method.ask();
        all_options.extend_from_slice(options);
        let outcome = target.outcome(options)?;
        let known_id = outcome_ids.get(&outcome).copied();
        method.tell(&outcome, known_id.is_none());
        let id = known_id.unwrap_or(found_at.len());
        if known_id.is_none() {
            outcome_ids.insert(outcome, id);
            found_at.push(trial);
        }
        outcomes.push(id);
    }
    let campaign_seconds = start.elapsed().as_secs_f64();

    let mut outcomes_of_option = HashMap::<(usize, usize), HashSet<usize>>::new();
    for (options, &outcome) in all_options.chunks(option_counts.len()).zip(&outcomes) {
        for (choice, &option) in options.iter().enumerate() {
            outcomes_of_option.entry((choice, option)).or_default().insert(outcome);
        }
    }
    let mut campaign = Campaign {
        found_at,
        min_outcomes_of_an_option: outcomes_of_option.values().map(HashSet::len).min().unwrap_or(0),
        ask_nanoseconds: f64::NAN,
        learning_share: f64::NAN,
    };
    if method_name == "planner" {
        let mut names = vec![""; outcome_ids.len()];
        for (name, &id) in &outcome_ids {
            names[id] = name;
        }
        // With the same seed and outcomes, the planner repeats its work, now without the target.
        let mut planner = PlannerMethod::new(&choices, method_seed)?;
        let start = ProcessTime::now();
        for &id in &outcomes {
            planner.ask();
            planner.tell(names[id], false);
        }
        let planner_seconds = start.elapsed().as_secs_f64();
        let (ask_seconds, _) = min_time(|| (0..TRIALS).map(|_| planner.ask()[0]).sum::<usize>());
        campaign.ask_nanoseconds = 1e9 * ask_seconds / TRIALS as f64;
        campaign.learning_share = (planner_seconds - ask_seconds) / campaign_seconds;
    }
    Ok(campaign)
}

/// A median, with the order statistics that contain it with 95% confidence.
struct Median {
    value: f64,
    low: f64,
    high: f64,
}

impl fmt::Display for Median {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{}", self.value, self.low, self.high)
    }
}

fn median(campaigns: &[Campaign], measure: impl Fn(&Campaign) -> f64) -> Median {
    let mut values: Vec<f64> = campaigns.iter().map(measure).collect();
    values.sort_by(f64::total_cmp);
    let count = values.len();
    // The number of values below the median has a standard deviation of √n / 2, and 0.98 is 1.96 /
    // 2.
    let tail = (count as f64 / 2.0 - 0.98 * (count as f64).sqrt()).max(0.0) as usize;
    Median {
        value: values[(count - 1) / 2].midpoint(values[count / 2]),
        low: values[tail],
        high: values[count - 1 - tail],
    }
}

/// Runs every method on one target, and prints a row for each.
fn compare_methods(target_name: &str, start_target: StartTarget, seeds: u64) -> Result<()> {
    let mut by_method: Vec<Vec<Campaign>> = Vec::new();
    for method in METHODS {
        let campaigns = (0..seeds).map(|seed| run_campaign(start_target, method, Seed(seed)));
        by_method.push(campaigns.collect::<Result<_>>()?);
    }
    let final_outcomes =
        |method: usize| median(&by_method[method], |campaign| campaign.outcomes_after(TRIALS));
    let uniform_outcomes = final_outcomes(0).value;
    let thompson_outcomes = final_outcomes(1).value.max(final_outcomes(2).value);

    for (index, (method, campaigns)) in METHODS.iter().zip(&by_method).enumerate() {
        let halfway_outcomes = |campaign: &Campaign| campaign.outcomes_after(TRIALS / 2);
        let halfway = median(campaigns, halfway_outcomes);
        let halfway_mean = campaigns.iter().map(halfway_outcomes).sum::<f64>() / seeds as f64;
        let at_end = final_outcomes(index);
        let to_uniform =
            median(campaigns, |campaign| campaign.trials_to_reach(uniform_outcomes)).value;
        let to_thompson =
            median(campaigns, |campaign| campaign.trials_to_reach(thompson_outcomes)).value;
        let poorest = median(campaigns, |campaign| campaign.min_outcomes_of_an_option as f64).value;
        let nanoseconds = median(campaigns, |campaign| campaign.ask_nanoseconds).value;
        let share = median(campaigns, |campaign| campaign.learning_share).value;
        let cost =
            if nanoseconds.is_nan() { ",".into() } else { format!("{nanoseconds:.0},{share:.3}") };
        println!(
            "{target_name},{method},{halfway},{halfway_mean:.1},{at_end},\
             {to_uniform:.0},{to_thompson:.0},{poorest},{cost}"
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut seeds = DEFAULT_SEEDS;
    let mut wanted_targets = Vec::new();
    for argument in arguments() {
        match argument.parse() {
            Ok(count) => seeds = count,
            Err(_) => wanted_targets.push(argument),
        }
    }
    let names = TARGETS.map(|(name, _)| name);
    ensure!(
        seeds > 0 && wanted_targets.iter().all(|target| names.contains(&target.as_str())),
        "give a number of seeds, and any of {names:?}"
    );
    println!(
        "target,method,at_5000,low,high,mean_at_5000,at_10000,low,high,trials_to_match_uniform,\
         trials_to_match_thompson,poorest_option,choice_ns,learning_share"
    );
    for (name, start_target) in TARGETS {
        if wanted_targets.is_empty() || wanted_targets.iter().any(|target| target == name) {
            compare_methods(name, start_target, seeds)?;
        }
    }
    Ok(())
}
