//! Reproduces Azarnova, Asnina, Proskurin and Polukhin (2017): MMHC learns a dynamic Bayesian network
//! of a fuzzing campaign. See `docs/mmhc-fuzzing.md`.

mod campaign;
mod health;
mod steps;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use faultwise_examples::{Options, OutFolder, finish};
use faultwise_fuzzplan::bayesnet::{DynamicNetwork, Evidence, Learn, Mmhc, Mmpc, Test};
use faultwise_fuzzplan::{Input, Learner, Log, LogReader, Seed};
use faultwise_report::{Cell, Edge, GraphChart, LineChart, Node, Series, Table, counted};

use self::health::{AHEAD, AUDIT, Belief, METHODS};

/// Runs of 50 trials, for each seed. The last fifth is kept from learning.
const RUNS: usize = 400;
/// The samples on which MMPC's result is counted.
const SAMPLES: u64 = 100;

/// Shows MMPC's steps on the paper's six nodes. Then it fuzzes a shop on loopback, learns the campaign's
/// network, and follows the shop's health from the requests, the answers and an audit of every tenth trial.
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
    /// The columns that the network sees only at every tenth trial, when it follows a run
    #[arg(long, value_delimiter = ',', default_values = campaign::HEALTH)]
    hidden: Vec<String>,
    /// The hidden state to follow
    #[arg(long, value_name = "COLUMN=STATE", default_value = "integrity=corrupted")]
    follow: String,
}

fn main() -> ExitCode {
    finish(run(&Arguments::parse(), RUNS))
}

fn run(arguments: &Arguments, runs: usize) -> Result<String> {
    let Arguments { options, choices, hidden, follow } = arguments;
    let followed = follow.split_once('=').context("--follow needs COLUMN=STATE")?;
    ensure!(hidden.iter().any(|it| it == followed.0), "--follow must name one of --hidden");
    let read_log = |path| {
        LogReader::new(choices).read(Input::open(path)?.on_note(|note| eprintln!("note: {note}")))
    };
    let own = options.data.as_ref().map(read_log).transpose()?;
    let out = options.out_folder("mmhc_fuzzing")?;
    let mut report = six_nodes(&out)?;

    // Nothing is random in learning from a given log.
    let seeds = if own.is_some() { 1 } else { u64::from(options.seeds.unwrap_or(3)) };
    let paper = Mmhc::new().mmpc(Mmpc::new().test(Test::Pearson));
    let learners = [
        ("MMHC", Learn::by(Mmhc::new())),
        ("MMHC, plain df", Learn::by(paper)),
        ("order search", Learn::new()),
    ];
    let mut scores = Table::new(["seed", "learner", "arcs"].into_iter().chain(METHODS));
    for seed in 0..seeds {
        let log = match &own {
            Some(own) => own.clone(),
            None => {
                let (log, findings) = campaign::fuzz(runs, Seed(seed))?;
                if seed == 0 {
                    log.save(out.path().join("campaign.csv"))?;
                    let trials = log.trials();
                    report += &format!(
                        "\n\nFuzzed the shop with {trials} requests, and met {findings} distinct outcomes."
                    );
                }
                log
            }
        };
        let (training, later) = split(&log, choices)?;
        for (at, (name, learner)) in learners.iter().enumerate() {
            let network = learner.fit(&training)?;
            let follow = |run: &Vec<_>| health::follow(&network, run, hidden, followed);
            let beliefs: Vec<Vec<Belief>> = later.iter().map(follow).collect::<Result<_>>()?;
            let labels = [seed.into(), (*name).into(), arcs(&network).len().into()];
            scores.push(
                labels
                    .into_iter()
                    .chain(health::brier(&beliefs.concat()).map(|it| Cell::Rounded(it, 4))),
            );
            if (seed, at) == (0, 0) {
                report += &describe(&network, training.trials(), &out)?;
                report += &show_a_run(&later, &beliefs, arguments, &out)?;
            }
        }
    }
    out.csv("scores.csv", &scores)?;
    Ok(format!(
        "{report}\n\nThe mean squared error of those chances, on all runs kept from learning:\n\n{scores}\n\n\
         The paper gives no figures to compare with. Wrote {}",
        out.path().display()
    ))
}

fn six_nodes(out: &OutFolder) -> Result<String> {
    let (steps, neighbours) = steps::search(Seed(0))?;
    let table = steps::table(&steps);
    out.csv("mmpc.csv", &table)?;
    let mut agreeing = 0;
    for seed in 0..SAMPLES {
        agreeing += usize::from(steps::search(Seed(seed))?.1 == ["B", "E", "F"]);
    }
    Ok(format!(
        "MMPC looks for the neighbours of {} in {} rows from a six-node network:\n\n{table}\n\n\
         It finds {}. The paper gives B, E, F, as do {agreeing} of {SAMPLES} samples.",
        steps::TARGET,
        steps::ROWS,
        neighbours.join(", ")
    ))
}

/// The first four fifths of the runs as a log, less the signatures, and the trials of each later run.
fn split(log: &Log, choices: &[String]) -> Result<(Log, Vec<Vec<Evidence>>)> {
    ensure!(
        log.runs() >= 5,
        "the log has {}, and at least 5 are needed",
        counted(log.runs(), "run")
    );
    let names: Vec<&str> = log.names().collect();
    let results: Vec<usize> =
        (choices.len()..names.len()).filter(|&at| names[at] != "signature").collect();
    let mut training =
        Log::new(names[..choices.len()].to_vec(), results.iter().map(|&at| names[at]))?;
    let mut later = Vec::new();
    for (number, run) in log.each_run().enumerate() {
        let trials = run.map(|trial| log.trial(trial).collect::<Vec<_>>());
        if number < log.runs() * 4 / 5 {
            training.start_run();
            for cells in trials {
                training.push(&cells[..choices.len()], results.iter().map(|&at| cells[at]))?;
            }
        } else {
            later.push(trials.map(|cells| names.iter().copied().zip(cells).collect()).collect());
        }
    }
    Ok((training, later))
}

/// The arcs of a transition.
fn arcs(network: &DynamicNetwork) -> Vec<(&str, &str)> {
    network.network().dag().arcs().into_iter().filter(|arc| arc.1.ends_with("_t")).collect()
}

fn describe(network: &DynamicNetwork, trials: usize, out: &OutFolder) -> Result<String> {
    let (arcs, mut table) = (arcs(network), Table::new(["node", "parents"]));
    let mut chart = GraphChart::new("The campaign's network");
    for node in network.network().dag().nodes() {
        if node.ends_with("_t") {
            table
                .push([(&**node).into(), network.network().dag().parents(node)?.join(", ").into()]);
            chart = chart.node(Node::new(node));
        } else if arcs.iter().any(|arc| arc.0 == node) {
            chart = chart.node(Node::new(node).muted());
        }
    }
    out.svg(
        "network.svg",
        &arcs.iter().fold(chart, |chart, arc| chart.edge(Edge::new(arc.0, arc.1))).svg()?,
    )?;
    network.network().save(out.path().join("network.bif"))?;
    Ok(format!("\n\nMMHC's network of {trials} trials, where _0 is the trial before:\n\n{table}"))
}

/// Shows the first run in which the followed state begins, around that step.
fn show_a_run(
    runs: &[Vec<Evidence>],
    beliefs: &[Vec<Belief>],
    arguments: &Arguments,
    out: &OutFolder,
) -> Result<String> {
    let onset = |run: &Vec<Belief>| run.windows(2).position(|it| !it[0].truth && it[1].truth);
    let found = beliefs.iter().enumerate().find_map(|(at, run)| Some((at, onset(run)?)));
    let (at, onset) = found.unwrap_or_default();
    let (run, beliefs) = (&runs[at], &beliefs[at]);

    let is_seen = |it: &(&str, &str)| {
        it.0 != "signature" && !arguments.hidden.iter().any(|name| name == it.0)
    };
    let table = |steps: std::ops::Range<usize>| {
        let seen = run[0].iter().filter(is_seen).map(|finding| finding.0);
        let mut table = Table::new(
            ["trial"].into_iter().chain(seen).chain(METHODS[1..].to_vec()).chain(["truth"]),
        );
        for step in steps.filter(|&step| step < run.len()) {
            let Belief { chances, truth } = beliefs[step];
            let seen = run[step].iter().filter(is_seen).map(|finding| finding.1.into());
            let chances = chances[1..].iter().map(|&chance| Cell::Rounded(chance, 2));
            let cells = [(step + 1).into()].into_iter().chain(seen).chain(chances);
            table.push(cells.chain([usize::from(truth).into()]));
        }
        table
    };
    out.csv("run.csv", &table(0..run.len()))?;
    let line = |of: &dyn Fn(&Belief) -> f64| {
        (1..).map(f64::from).zip(beliefs.iter().map(of)).collect::<Vec<_>>()
    };
    let chart = LineChart::new(&arguments.follow, "Trial", "Chance").y_range(-0.05..1.05);
    let chart = (1..METHODS.len()).fold(chart, |chart, at| {
        chart.series(Series::line(METHODS[at], line(&|it| it.chances[at])))
    });
    out.svg(
        "health.svg",
        &chart.series(Series::points("truth", line(&|it| it.truth.into()))).svg()?,
    )?;
    Ok(format!(
        "\n\nThe chance of {} in a later run, by MMHC's network. It sees\n\
         {} only at every {AUDIT}th trial. Prediction is made {AHEAD} trials before,\n\
         filtering at the trial, and smoothing at the end of the run:\n\n{}",
        arguments.follow,
        arguments.hidden.join(", "),
        table(onset.saturating_sub(3)..onset + 9)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shop_is_fuzzed_and_its_log_reads_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).display().to_string();
        let scores = |extra: &[&str]| {
            let usual = ["example", "--seeds", "1", "--out", &path("")];
            run(&Arguments::parse_from([&usual, extra].concat()), 100).unwrap();
            std::fs::read_to_string(path("scores.csv")).unwrap()
        };
        let first = scores(&[]);
        let errors: Vec<f64> = first
            .lines()
            .last()
            .unwrap()
            .split(',')
            .skip(3)
            .map(|it| it.parse().unwrap())
            .collect();
        assert!(errors[3] < errors[0] && errors[3] < errors[2] && errors[2] < errors[1], "{first}");
        assert_eq!(scores(&["--data", &path("campaign.csv")]), first);
    }
}
