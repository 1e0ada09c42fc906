//! `faultwise fuzz plan`: recommends the options for the next trials.
//!
//! [`super`] defines trials, choices and options. A *combination* has one option for each choice,
//! and its *share* is the fraction of the next trials that should use it.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise_core::{Learner, Seed};
use faultwise_fuzzplan::{Explain, Planner, Planning, Trial};
use faultwise_report::{BarChart, Cell, Page, Table, counted, printable, write_csv};
use indexmap::IndexMap;
use serde::Serialize;

use super::campaign::Campaign;
use super::page::{MAX_BARS, add_network};
use crate::console::{Answer, Console, STRONG};

/// Recommend the options for the next trials
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
    /// How many trials to draw, which --format csv and json list
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    trials: u32,
    /// Add an option that the log has not tried. May be given several times
    #[arg(long = "try", value_name = "CHOICE=OPTION", value_parser = parse_assignment)]
    untried: Vec<(String, String)>,
    /// Write the planner as JSON, for a fuzzer that continues with faultwise-fuzzplan
    #[arg(long, short, value_name = "FILE", value_parser = crate::output::model::<Planner>())]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise fuzz plan fuzzed.csv --choices generator,mutator --goal severity=high
  faultwise fuzz plan fuzzed.csv --choices generator,mutator --distinct signature";

/// The text output lists this many options of each choice.
const MAX_OPTIONS_SHOWN: usize = 6;
const MAX_COMBINATIONS_SHOWN: usize = 10;
const MAX_COMBINATIONS_IN_JSON: usize = 100;

fn parse_assignment(text: &str) -> Result<(String, String), &'static str> {
    let (choice, option) = text.split_once('=').ok_or("write CHOICE=OPTION")?;
    Ok((choice.trim().into(), option.trim().into()))
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let Arguments { campaign, trials, untried, output } = arguments;
    let log = campaign.read_log(console)?;
    let goal = campaign.goal();
    let mut planning = Planning::new().seed(seed);
    for (choice, option) in untried {
        planning = planning.choice(choice, [option]);
    }
    let planner = campaign.with_log_path(planning.resume(&log, &goal))?;

    // The plan borrows its names from `planner`, so a copy draws the trials. That copy is saved, so that
    // a fuzzer which loads it does not draw the same trials again.
    let mut drawing_planner = planner.clone();
    let top_combinations = planner.top_combinations(MAX_COMBINATIONS_IN_JSON).into_iter();
    let plan = Plan {
        goal: match (&campaign.goal, &campaign.distinct) {
            (Some(_), Some(column)) => format!("{goal} with a new {column}"),
            _ => goal.to_string(),
        },
        learned_from: log.trials(),
        combinations: top_combinations
            .map(|(trial, share)| Combination {
                options: options_by_choice(&planner, &trial),
                share,
            })
            .collect(),
        shares: option_shares(&planner),
        trials: (0..*trials).map(|_| options_by_choice(&planner, &drawing_planner.ask())).collect(),
    };
    console.answer(&plan)?;
    if let Some(path) = output {
        console.save_model(path, &drawing_planner)?;
    }
    if let Some(path) = &campaign.html {
        let explanation =
            campaign.with_log_path(Explain::new(goal).fit_with(&log, &console.progress()))?;
        console.save_page(path, &add_network(plan.page()?, &explanation)?)?;
    }
    Ok(())
}

/// Maps the name of each choice to the option that `trial` uses.
fn options_by_choice<'a>(planner: &'a Planner, trial: &Trial) -> IndexMap<&'a str, &'a str> {
    planner.choices().map(|(name, _)| name).zip(planner.names(trial)).collect()
}

/// Returns the share of each option of each choice, in decreasing order.
fn option_shares(planner: &Planner) -> IndexMap<&str, IndexMap<&str, f64>> {
    let mut by_choice = IndexMap::new();
    for ((choice, options), shares) in planner.choices().zip(planner.shares()) {
        let mut by_option: IndexMap<_, _> =
            options.iter().map(String::as_str).zip(shares).collect();
        by_option.sort_by(|_, a, _, b| b.total_cmp(a));
        by_choice.insert(choice, by_option);
    }
    by_choice
}

/// The result of `plan`. Its serialized fields are the JSON output.
#[derive(Serialize)]
struct Plan<'a> {
    goal: String,
    /// The number of trials in the log.
    learned_from: usize,
    #[serde(rename = "plan")]
    combinations: Vec<Combination<'a>>,
    /// The share of each option, by choice.
    shares: IndexMap<&'a str, IndexMap<&'a str, f64>>,
    /// The trials that were drawn according to the shares.
    trials: Vec<IndexMap<&'a str, &'a str>>,
}

#[derive(Serialize)]
struct Combination<'a> {
    options: IndexMap<&'a str, &'a str>,
    share: f64,
}

impl<'a> Plan<'a> {
    fn headline(&self) -> String {
        let Combination { options, share } = &self.combinations[0];
        let options: Vec<_> =
            options.iter().map(|(choice, option)| format!("{choice}={option}")).collect();
        format!(
            "For {}, give the largest share to {}: {:.1}%.",
            self.goal,
            options.join(", "),
            100.0 * share
        )
    }

    fn subtitle(&self) -> String {
        let trials = counted(self.learned_from, "trial");
        format!("Learned from {trials}. Every combination keeps a small share, for exploration.")
    }

    fn table(&self) -> Table<'a> {
        let mut table = Table::new(self.shares.keys().copied().chain(["share %"]));
        for Combination { options, share } in self.combinations.iter().take(MAX_COMBINATIONS_SHOWN)
        {
            table.push(
                options
                    .values()
                    .map(|&option| option.into())
                    .chain([Cell::Rounded(100.0 * share, 1)]),
            );
        }
        table
    }

    fn page(&self) -> Result<Page<'a>> {
        let mut page = Page::new("A plan for the next trials")
            .paragraph(self.headline())
            .paragraph(self.subtitle())
            .table(self.table());
        for (choice, shares) in &self.shares {
            let chart = BarChart::new(*choice, "Percent", shares.keys().copied().take(MAX_BARS));
            let percentages = shares.values().take(MAX_BARS).map(|share| 100.0 * share);
            page = page.chart(chart.series("share of the next trials", percentages).svg()?);
        }
        Ok(page)
    }
}

/// Lists the largest shares of one choice's options.
fn format_shares(shares: &IndexMap<&str, f64>) -> String {
    let shown = shares.iter().take(MAX_OPTIONS_SHOWN);
    let mut parts: Vec<String> =
        shown.map(|(option, share)| format!("{option} {:.0}%", 100.0 * share)).collect();
    if shares.len() > MAX_OPTIONS_SHOWN {
        parts.push(format!("{} more", shares.len() - MAX_OPTIONS_SHOWN));
    }
    parts.join(", ")
}

impl Answer for Plan<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}\n", printable(&self.headline()), self.subtitle())?;
        writeln!(out, "{}\n", self.table())?;
        // With only one choice, the table already shows its shares.
        if self.shares.len() > 1 {
            for (choice, shares) in &self.shares {
                writeln!(out, "{}: {}", printable(choice), printable(&format_shares(shares)))?;
            }
        }
        writeln!(
            out,
            "--format csv lists {} drawn by this plan.",
            counted(self.trials.len(), "trial")
        )
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.trials.iter().map(|trial| trial.values().map(|&option| option.into()));
        write_csv(out, self.shares.keys().copied(), rows)
    }
}
