//! NAGSA-BP (Pei, Bai, Dang and Pan 2019): does a better genetic algorithm find better starting
//! weights for a net that forecasts heap use?
//!
//!     cargo run --release --example nagsa_bp
//!
//! `--data` takes any file that `faultwise aging check` reads. Its first series is treated as evenly
//! spaced, and is split as in the paper: 49% to train, the rest to test. `docs/nagsa-bp.md` discusses
//! the results.
//!
//! BP stands for a neural network that is trained by backpropagation. GA, AGA, NGSA and NAGSA are
//! the four genetic algorithms that the paper uses to choose its starting weights.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use clap::Parser;
use faultwise_aging::forecast::{Backtest, ForecastError, Forecaster, Network, Persistence, Task};
use faultwise_aging::read::{Input, Reader};
use faultwise_core::{Learner, Monitor, Progress};
use faultwise_evo::Ga;
use faultwise_evo::ga::Order;
use faultwise_examples::{Options, OutFolder, finish, progress_bar};
use faultwise_report::{Cell, LineChart, Series, Table};
use rayon::prelude::*;

/// The paper trains on 7,000 of its 14,281 samples.
const PAPER_TRAINING_SAMPLES: usize = 7000;
const PAPER_SAMPLES: usize = 14_281;
const MIB: f64 = 1_048_576.0;

/// Reproduces NAGSA-BP's table of errors and its figures 3 and 4
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: Options,
    /// How many samples ahead to forecast
    #[arg(long, value_name = "N", default_value_t = 1)]
    horizon: usize,
    /// The maximum number of Levenberg-Marquardt iterations
    #[arg(long, value_name = "N", default_value_t = 100)]
    epochs: usize,
}

/// A way to forecast.
enum Method {
    Net(Network),
    /// Repeats the last value.
    Persistence,
    /// Takes whichever method did best on the series so far. This is Faultwise's default.
    Backtest,
}

/// A forecasting method in the comparison, which is one row of the table.
struct Contender {
    name: &'static str,
    method: Method,
    /// The mean squared error in the paper's table 2, on its own data.
    published: Option<f64>,
}

fn contenders(epochs: usize) -> Vec<Contender> {
    let net = |name, network: Network, published| Contender {
        name,
        method: Method::Net(network.epochs(epochs)),
        published,
    };
    let in_order = |name, order| net(name, Network::genetic(name, Ga::nagsa().order(order)), None);
    vec![
        net("NAGSA-BP", Network::nagsa_bp(), Some(4.1105e12)),
        net("NGSA-BP", Network::ngsa_bp(), Some(6.3589e12)),
        net("AGA-BP", Network::aga_bp(), Some(4.3326e13)),
        net("GA-BP", Network::ga_bp(), Some(1.4711e14)),
        in_order("NAGSA-BP, crossover first", Order::CrossoverFirst),
        in_order("NAGSA-BP, mutation first", Order::MutationFirst),
        net("BP, random start", Network::bp(), None),
        Contender { name: "persistence", method: Method::Persistence, published: None },
        net("BP on differences", Network::on_differences(), None),
        Contender { name: "our default", method: Method::Backtest, published: None },
    ]
}

impl Method {
    fn fit(&self, task: &Task<'_>, seed: u64) -> Result<Forecaster, ForecastError> {
        match self {
            Self::Net(network) => network.clone().seed(seed).fit(task),
            Self::Persistence => Persistence.fit(task),
            Self::Backtest => Backtest::seeded(seed).fit(task),
        }
    }
}

/// One method with one seed.
struct Trial {
    seed: u64,
    model: String,
    /// The forecast minus the true value, for each test sample.
    errors: Vec<f64>,
    /// The mean squared error.
    mse: f64,
    /// The mean absolute error.
    mae: f64,
}

impl Trial {
    fn run(method: &Method, task: &Task<'_>, values: &[f64], seed: u64) -> Result<Self> {
        let model = method.fit(task, seed)?;
        let first = task.values.len();
        let forecasts = model.replay(values, first)?;
        let errors: Vec<f64> = forecasts.iter().zip(&values[first..]).map(|(a, b)| a - b).collect();
        let mean = |size: fn(f64) -> f64| {
            errors.iter().copied().map(size).sum::<f64>() / errors.len() as f64
        };
        Ok(Self {
            seed,
            model: model.name().into(),
            mse: mean(|error| error * error),
            mae: mean(f64::abs),
            errors,
        })
    }
}

/// A contender's trials, best first.
struct Outcome {
    contender: Contender,
    trials: Vec<Trial>,
}

impl Outcome {
    fn median(&self) -> &Trial {
        &self.trials[self.trials.len() / 2]
    }

    /// The share of pairs of trials in which this one has the lower error.
    fn wins_against(&self, other: &Self) -> f64 {
        let wins =
            |trial: &Trial| other.trials.iter().filter(|theirs| trial.mse < theirs.mse).count();
        self.trials.iter().map(wins).sum::<usize>() as f64
            / (self.trials.len() * other.trials.len()) as f64
    }
}

fn main() -> ExitCode {
    finish(run(&Arguments::parse()))
}

fn run(arguments: &Arguments) -> Result<String> {
    let path = arguments.options.data_or("aging/bookshop_mean120.csv");
    let input = Input::open(&path)?.on_note(|note| eprintln!("note: {note}"));
    let values = Reader::new().read(input)?.remove(0).series.values();
    let out = arguments.options.out_folder("nagsa_bp")?;
    let task = Task::new(
        &values[..values.len() * PAPER_TRAINING_SAMPLES / PAPER_SAMPLES],
        arguments.horizon,
    );
    let seeds = u64::from(arguments.options.seeds.unwrap_or(11));

    let contenders = contenders(arguments.epochs);
    let bar = progress_bar();
    let done = AtomicU64::new(0);
    let total = seeds * contenders.len() as u64;
    let run_trials = |contender: Contender| {
        let trial = |seed| {
            let trial = Trial::run(&contender.method, &task, &values, seed);
            _ = bar.report(&Progress::new(
                "fits",
                done.fetch_add(1, Ordering::Relaxed) + 1,
                Some(total),
            ));
            trial.with_context(|| format!("{}: {}", path.display(), contender.name))
        };
        let mut trials: Vec<Trial> =
            (0..seeds).into_par_iter().map(trial).collect::<Result<_>>()?;
        trials.sort_by(|a, b| a.mse.total_cmp(&b.mse));
        Ok(Outcome { contender, trials })
    };
    let outcomes: Vec<Outcome> = contenders.into_iter().map(run_trials).collect::<Result<_>>()?;

    let table = summary(&outcomes);
    out.csv("table.csv", &table)?;
    out.csv("runs.csv", &runs(&outcomes, &task, arguments.epochs))?;
    draw_figures(&outcomes, &values, task.values.len(), &out)?;
    Ok(format!(
        "Squared error in bytes², {} ahead, on the last {} of {} samples, over {seeds} seeds\n\n{table}\n\n{}\n\
         Tables and figures are in {}",
        faultwise_report::counted(task.horizon, "sample"),
        values.len() - task.values.len(),
        values.len(),
        claims(&outcomes)?,
        out.path().display(),
    ))
}

/// Lists each method's errors over the seeds, beside the paper's.
fn summary(outcomes: &[Outcome]) -> Table<'static> {
    let mut table =
        Table::new(["method", "paper's MSE", "median MSE", "best", "worst", "RMSE", "MAE"]);
    for outcome @ Outcome { contender, trials } in outcomes {
        let median = outcome.median();
        let worst = &trials[trials.len() - 1];
        let ours = [median.mse, trials[0].mse, worst.mse, median.mse.sqrt(), median.mae].map(Some);
        let figures = [contender.published].into_iter().chain(ours);
        let cells = figures.map(|figure| Cell::from(figure.map(|figure| format!("{figure:.2e}"))));
        table.push([contender.name.into()].into_iter().chain(cells));
    }
    table
}

/// Lists the errors of each method with each seed.
fn runs(outcomes: &[Outcome], task: &Task<'_>, epochs: usize) -> Table<'static> {
    let mut table = Table::new([
        "method",
        "model",
        "seed",
        "training_samples",
        "horizon",
        "epochs",
        "mse",
        "mae",
    ]);
    for Outcome { contender, trials } in outcomes {
        let epochs = matches!(contender.method, Method::Net(_)).then_some(epochs);
        for Trial { seed, model, mse, mae, .. } in trials {
            let method = [contender.name.into(), model.clone().into(), Cell::from(*seed)];
            let settings = [task.values.len().into(), task.horizon.into(), epochs.into()];
            table.push(method.into_iter().chain(settings).chain([*mse, *mae].map(Cell::from)));
        }
    }
    table
}

/// Compares NAGSA-BP with each other method: the ratio of their median errors, and the share of
/// pairs of seeds in which NAGSA-BP has the lower error.
fn claims(outcomes: &[Outcome]) -> Result<String> {
    let (nagsa, rivals) = outcomes.split_first().context("there are no methods")?;
    let mut table =
        Table::new(["NAGSA-BP against", "paper's ratio", "our ratio", "pairs of seeds won"]);
    for rival in rivals {
        let published = nagsa
            .contender
            .published
            .zip(rival.contender.published)
            .map(|(a, b)| Cell::Rounded(a / b, 2));
        let ours = Cell::Rounded(nagsa.median().mse / rival.median().mse, 2);
        table.push([
            rival.contender.name.into(),
            published.into(),
            ours,
            Cell::Rounded(nagsa.wins_against(rival), 2),
        ]);
    }
    let mut text = format!("{table}\n\nA ratio of median MSE below 1 favours NAGSA-BP.\n");
    let better = rivals.iter().filter(|rival| rival.median().mse < nagsa.median().mse);
    let names: Vec<&str> = better.map(|rival| rival.contender.name).collect();
    if !names.is_empty() {
        writeln!(text, "Here it is not the best. It loses to: {}.", names.join("; "))?;
    }
    Ok(text)
}

/// Plots the paper's four methods and persistence, each with the seed of its median error.
fn draw_figures(outcomes: &[Outcome], values: &[f64], first: usize, out: &OutFolder) -> Result<()> {
    let in_mib = |series: &mut dyn Iterator<Item = f64>| -> Vec<(f64, f64)> {
        (first..).zip(series).map(|(sample, bytes)| (sample as f64, bytes / MIB)).collect()
    };
    let mut forecasts =
        LineChart::new("Figure 3: forecasts of the test samples", "Sample", "Heap (MiB)");
    let mut errors =
        LineChart::new("Figure 4: their errors", "Sample", "Forecast minus truth (MiB)");
    for outcome in outcomes {
        let Contender { name, method, published } = &outcome.contender;
        let median_errors = &outcome.median().errors;
        if published.is_some() {
            let mut forecast =
                values[first..].iter().zip(median_errors).map(|(truth, error)| truth + error);
            forecasts = forecasts.series(Series::line(*name, in_mib(&mut forecast)).thin());
        }
        if published.is_some() || matches!(method, Method::Persistence) {
            errors = errors
                .series(Series::line(*name, in_mib(&mut median_errors.iter().copied())).thin());
        }
    }
    let truth = Series::line("truth", in_mib(&mut values[first..].iter().copied())).thin();
    out.svg("figure-3.svg", &forecasts.series(truth).svg()?)?;
    out.svg("figure-4.svg", &errors.svg()?)
}

#[test]
fn a_short_run_writes_the_tables_and_figures() -> Result<()> {
    let out = tempfile::tempdir()?;
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/aging/runs/c_steady.csv");
    let folder = out.path().to_string_lossy();
    let options = ["nagsa_bp", "--seeds", "2", "--epochs", "3", "--data", data, "--out", &folder];
    assert!(run(&Arguments::parse_from(options))?.contains("on the last 497 of 973 samples"));
    let read = |name| std::fs::read_to_string(out.path().join(name));
    assert_eq!((read("table.csv")?.lines().count(), read("runs.csv")?.lines().count()), (11, 21));
    assert!(
        read("figure-3.svg")?.contains("NAGSA-BP") && read("figure-4.svg")?.contains("persistence")
    );
    Ok(())
}
