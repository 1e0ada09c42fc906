//! Reproduces Azarnova, Asnina, Proskurin and Polukhin (2017): max-min hill climbing (MMHC) learns
//! a dynamic Bayesian network of a fuzzing campaign. See `docs/mmhc-fuzzing.md`.
//!
//! The first phase of MMHC, max-min parents and children (MMPC), finds each node's neighbours. A
//! *trial* is one request, and a *run* is a sequence of trials on a freshly reset shop.

mod campaign;
mod mmpc_steps;
mod tracking;

use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use faultwise_examples::{Options, OutFolder, finish};
use faultwise_fuzzplan::bayesnet::{DynamicNetwork, Evidence, Learn, Mmhc, Mmpc, Test};
use faultwise_fuzzplan::{Input, Learner, Log, LogReader, Seed};
use faultwise_report::{Cell, Edge, GraphChart, LineChart, Node, Series, Table, counted};

use self::tracking::{AUDIT_INTERVAL, Belief, METHODS, PREDICTION_HORIZON};

/// Each run has 50 trials. The last fifth of the runs is held out from learning.
const RUNS_PER_SEED: usize = 400;
/// The number of samples on which MMPC's result is compared with the paper's.
const MMPC_SAMPLES: u64 = 100;
/// This column identifies findings, and is not a variable of the network.
const SIGNATURE: &str = "signature";

/// Shows MMPC's steps on the paper's six nodes. Then it fuzzes a shop on loopback, learns the campaign's
/// network, and tracks the shop's health from the requests, the answers and an audit of every tenth trial.
///
/// --data takes a CSV with a row for each trial, and a column `sequence` that tells at least five runs
/// apart. Name its columns with the options below.
#[derive(Debug, Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// The columns that the fuzzer chose
    #[arg(long, value_delimiter = ',', default_values = campaign::CHOICES)]
    choices: Vec<String>,
    /// The columns that the network sees only at every tenth trial, when it tracks a run
    #[arg(long, value_delimiter = ',', default_values = campaign::HEALTH)]
    hidden: Vec<String>,
    /// The hidden state to track
    #[arg(long, value_name = "COLUMN=STATE", default_value = "integrity=corrupted")]
    follow: String,
}

fn main() -> ExitCode {
    finish(run(&Arguments::parse(), RUNS_PER_SEED))
}

fn run(arguments: &Arguments, runs: usize) -> Result<String> {
    let Arguments { options, choices, hidden, follow } = arguments;
    let (variable, state) = follow.split_once('=').context("--follow needs COLUMN=STATE")?;
    ensure!(hidden.iter().any(|column| column == variable), "--follow must name one of --hidden");
    let read_log = |path| {
        LogReader::new(choices).read(Input::open(path)?.on_note(|note| eprintln!("note: {note}")))
    };
    let user_log = options.data.as_ref().map(read_log).transpose()?;
    let out = options.out_folder("mmhc_fuzzing")?;
    let mut report = report_mmpc_steps(&out)?;

    // Learning from a given log is deterministic, so one seed is enough.
    let seeds = if user_log.is_some() { 1 } else { u64::from(options.seeds.unwrap_or(3)) };
    let learners = [
        ("MMHC", Learn::by(Mmhc::new())),
        ("MMHC, plain df", Learn::by(Mmhc::new().mmpc(Mmpc::new().test(Test::Pearson)))),
        ("order search", Learn::new()),
    ];
    let mut scores = Table::new(["seed", "learner", "arcs"].into_iter().chain(METHODS));
    for seed in 0..seeds {
        let log = if let Some(log) = &user_log {
            log.clone()
        } else {
            let (log, findings) = campaign::fuzz(runs, Seed(seed))?;
            if seed == 0 {
                log.save(out.path().join("campaign.csv"))?;
                let trials = log.trials();
                report += &format!(
                    "\n\nFuzzed the shop with {trials} requests, and found {findings} distinct outcomes."
                );
            }
            log
        };
        let (training, held_out) = split_runs(&log, choices.len())?;
        for (index, (name, learner)) in learners.iter().enumerate() {
            let network = learner.fit(&training)?;
            let mut beliefs = Vec::new();
            for run in &held_out {
                beliefs.push(tracking::track(&network, run, hidden, variable, state)?);
            }
            let mut row = vec![seed.into(), (*name).into(), transition_arcs(&network).len().into()];
            row.extend(
                tracking::brier_scores(&beliefs.concat()).map(|score| Cell::Rounded(score, 4)),
            );
            scores.push(row);
            if seed == 0 && index == 0 {
                report += &report_network(&network, training.trials(), &out)?;
                report += &report_one_run(&held_out, &beliefs, arguments, &out)?;
            }
        }
    }
    out.csv("scores.csv", &scores)?;
    Ok(format!(
        "{report}\n\nThe mean squared error of those chances, on all held-out runs:\n\n{scores}\n\n\
         The paper gives no figures to compare with. Wrote {}",
        out.path().display()
    ))
}

/// Writes the steps of MMPC on one sample, and says how often it finds the paper's neighbours.
fn report_mmpc_steps(out: &OutFolder) -> Result<String> {
    let (steps, neighbours) = mmpc_steps::search(Seed(0))?;
    let table = mmpc_steps::table(&steps);
    out.csv("mmpc.csv", &table)?;
    let mut agreeing = 0;
    for seed in 0..MMPC_SAMPLES {
        let (_, neighbours) = mmpc_steps::search(Seed(seed))?;
        agreeing += usize::from(neighbours == ["B", "E", "F"]);
    }
    Ok(format!(
        "MMPC looks for the neighbours of {} in {} rows from a six-node network:\n\n{table}\n\n\
         It finds {}. The paper gives B, E, F, as do {agreeing} of {MMPC_SAMPLES} samples.",
        mmpc_steps::TARGET,
        mmpc_steps::ROWS,
        neighbours.join(", ")
    ))
}

/// Returns the first four fifths of the runs as a log for training, and the trials of each other run.
fn split_runs(log: &Log, choice_count: usize) -> Result<(Log, Vec<Vec<Evidence>>)> {
    ensure!(
        log.runs() >= 5,
        "the log has {}, and at least 5 are needed",
        counted(log.runs(), "run")
    );
    let names: Vec<&str> = log.names().collect();
    let results: Vec<usize> =
        (choice_count..names.len()).filter(|&column| names[column] != SIGNATURE).collect();
    let mut training =
        Log::new(names[..choice_count].to_vec(), results.iter().map(|&column| names[column]))?;
    let training_runs = log.runs() * 4 / 5;
    let mut held_out = Vec::new();
    for (index, run) in log.run_ranges().enumerate() {
        if index < training_runs {
            training.start_run();
            for trial in run {
                let cells: Vec<&str> = log.trial(trial).collect();
                training
                    .push(&cells[..choice_count], results.iter().map(|&column| cells[column]))?;
            }
        } else {
            held_out.push(run.map(|trial| log.names().zip(log.trial(trial)).collect()).collect());
        }
    }
    Ok((training, held_out))
}

/// Returns the arcs into the current trial, whose nodes end in `_t`.
fn transition_arcs(network: &DynamicNetwork) -> Vec<(&str, &str)> {
    network.network().dag().arcs().into_iter().filter(|(_, to)| to.ends_with("_t")).collect()
}

/// Writes the network and its graph, and returns a table of each node's parents.
fn report_network(network: &DynamicNetwork, trials: usize, out: &OutFolder) -> Result<String> {
    let dag = network.network().dag();
    let arcs = transition_arcs(network);
    let mut table = Table::new(["node", "parents"]);
    let mut chart = GraphChart::new("The campaign's network");
    for node in dag.nodes() {
        if node.ends_with("_t") {
            table.push([node.as_str().into(), dag.parents(node)?.join(", ").into()]);
            chart = chart.node(Node::new(node));
        } else if arcs.iter().any(|(from, _)| from == node) {
            chart = chart.node(Node::new(node).muted());
        }
    }
    for (from, to) in arcs {
        chart = chart.edge(Edge::new(from, to));
    }
    out.svg("network.svg", &chart.svg()?)?;
    network.network().save(out.path().join("network.bif"))?;
    Ok(format!("\n\nMMHC's network of {trials} trials, where _0 is the trial before:\n\n{table}"))
}

/// Writes the first run in which the tracked state begins, and returns the trials around that point.
fn report_one_run(
    runs: &[Vec<Evidence>],
    beliefs: &[Vec<Belief>],
    arguments: &Arguments,
    out: &OutFolder,
) -> Result<String> {
    let find_onset =
        |run: &[Belief]| run.windows(2).position(|pair| !pair[0].truth && pair[1].truth);
    let first_onset =
        beliefs.iter().enumerate().find_map(|(index, run)| Some((index, find_onset(run)?)));
    let (index, onset) = first_onset.unwrap_or_default();
    let run = &runs[index];
    let beliefs = &beliefs[index];
    out.csv("run.csv", &run_table(run, beliefs, &arguments.hidden, 0..run.len()))?;

    let trial_numbers = || (1..).map(f64::from);
    let mut chart = LineChart::new(&arguments.follow, "Trial", "Chance").y_range(-0.05..1.05);
    for (method, &name) in METHODS.iter().enumerate().skip(1) {
        let probabilities = beliefs.iter().map(|belief| belief.probabilities[method]);
        chart = chart.series(Series::line(name, trial_numbers().zip(probabilities)));
    }
    let truths = beliefs.iter().map(|belief| f64::from(belief.truth));
    chart = chart.series(Series::points("truth", trial_numbers().zip(truths)));
    out.svg("health.svg", &chart.svg()?)?;

    let around_onset = onset.saturating_sub(3)..run.len().min(onset + 9);
    Ok(format!(
        "\n\nThe chance of {} in a later run, by MMHC's network. It sees\n\
         {} only at every {AUDIT_INTERVAL}th trial. Prediction is made {PREDICTION_HORIZON} trials before,\n\
         filtering at the trial, and smoothing at the end of the run:\n\n{}",
        arguments.follow,
        arguments.hidden.join(", "),
        run_table(run, beliefs, &arguments.hidden, around_onset)
    ))
}

/// Lists the visible columns, the network's beliefs and the truth for some trials of a run.
fn run_table<'a>(
    run: &'a [Evidence],
    beliefs: &[Belief],
    hidden: &[String],
    steps: Range<usize>,
) -> Table<'a> {
    let is_visible = |&(name, _): &(&str, &str)| {
        name != SIGNATURE && !hidden.iter().any(|column| column == name)
    };
    let mut header = vec!["trial"];
    header.extend(run[0].iter().filter(is_visible).map(|(name, _)| name));
    header.extend(&METHODS[1..]);
    header.push("truth");
    let mut table = Table::new(header);
    for step in steps {
        let Belief { probabilities, truth } = beliefs[step];
        let mut row = vec![(step + 1).into()];
        row.extend(run[step].iter().filter(is_visible).map(|(_, state)| Cell::from(state)));
        row.extend(probabilities[1..].iter().map(|&probability| Cell::Rounded(probability, 2)));
        row.push(usize::from(truth).into());
        table.push(row);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shop_is_fuzzed_and_its_log_reads_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).display().to_string();
        let scores = |extra: &[&str]| {
            let common = ["example", "--seeds", "1", "--out", &path("")];
            run(&Arguments::parse_from([&common, extra].concat()), 100).unwrap();
            std::fs::read_to_string(path("scores.csv")).unwrap()
        };
        let first = scores(&[]);
        let errors: Vec<f64> = first
            .lines()
            .last()
            .unwrap()
            .split(',')
            .skip(3)
            .map(|cell| cell.parse().unwrap())
            .collect();
        let [last_audit, prediction, filtering, smoothing] = errors[..] else { panic!("{first}") };
        assert!(
            smoothing < last_audit && smoothing < filtering && filtering < prediction,
            "{first}"
        );
        assert_eq!(scores(&["--data", &path("campaign.csv")]), first);
    }
}
