//! `faultwise fuzz plan`: recommends the options for the next trials.
//!
//! [`super`] defines trials, choices and options. A *combination* has one option for each choice,
//! and its *share* is the fraction of the next trials that should use it.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise::fuzz::{Combination, Plan, explain};
use faultwise_core::Seed;
use faultwise_fuzzplan::{Explain, Planner, Planning};
use faultwise_report::{BarChart, Cell, Page, Table, counted, printable, write_csv};
use indexmap::IndexMap;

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
    let mut plan =
        campaign.with_log_path(faultwise::fuzz::plan(&log, &goal, &planning, *trials as usize))?;
    if let (Some(_), Some(column)) = (&campaign.goal, &campaign.distinct) {
        plan.goal = format!("{goal} with a new {column}");
    }
    console.answer(&plan)?;
    if let Some(path) = output {
        console.save_model(path, &plan.planner)?;
    }
    if let Some(path) = &campaign.html {
        let explained =
            campaign.with_log_path(explain(&log, &Explain::new(goal), &console.progress()))?;
        console.save_page(path, &add_network(plan_page(&plan)?, &explained.explanation)?)?;
    }
    Ok(())
}

fn headline(plan: &Plan) -> String {
    let Combination { options, share, .. } = &plan.combinations[0];
    let options: Vec<_> =
        options.iter().map(|(choice, option)| format!("{choice}={option}")).collect();
    format!(
        "For {}, give the largest share to {}: {:.1}%.",
        plan.goal,
        options.join(", "),
        100.0 * share
    )
}

fn subtitle(plan: &Plan) -> String {
    let trials = counted(plan.learned_from, "trial");
    format!("Learned from {trials}. Every combination keeps a small share, for exploration.")
}

fn combinations_table(plan: &Plan) -> Table<'_> {
    let mut table = Table::new(plan.shares.keys().map(String::as_str).chain(["share %"]));
    for Combination { options, share, .. } in plan.combinations.iter().take(MAX_COMBINATIONS_SHOWN)
    {
        table.push(
            options
                .values()
                .map(|option| option.as_str().into())
                .chain([Cell::Rounded(100.0 * share, 1)]),
        );
    }
    table
}

fn plan_page(plan: &Plan) -> Result<Page<'_>> {
    let mut page = Page::new("A plan for the next trials")
        .paragraph(headline(plan))
        .paragraph(subtitle(plan))
        .table(combinations_table(plan));
    for (choice, shares) in &plan.shares {
        let chart = BarChart::new(
            choice.as_str(),
            "Percent",
            shares.keys().map(String::as_str).take(MAX_BARS),
        );
        let percentages = shares.values().take(MAX_BARS).map(|share| 100.0 * share);
        page = page.chart(chart.series("share of the next trials", percentages).svg()?);
    }
    Ok(page)
}

/// Lists the largest shares of one choice's options.
fn format_shares(shares: &IndexMap<String, f64>) -> String {
    let shown = shares.iter().take(MAX_OPTIONS_SHOWN);
    let mut parts: Vec<String> =
        shown.map(|(option, share)| format!("{option} {:.0}%", 100.0 * share)).collect();
    if shares.len() > MAX_OPTIONS_SHOWN {
        parts.push(format!("{} more", shares.len() - MAX_OPTIONS_SHOWN));
    }
    parts.join(", ")
}

impl Answer for Plan {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}\n", printable(&headline(self)), subtitle(self))?;
        writeln!(out, "{}\n", combinations_table(self))?;
        // With only one choice, the table already shows its shares.
        if self.shares.len() > 1 {
            for (choice, shares) in &self.shares {
                writeln!(out, "{}: {}", printable(choice), printable(&format_shares(shares)))?;
            }
        }
        writeln!(
            out,
            "--format csv lists {} drawn by this plan.",
            counted(self.trials().len(), "trial")
        )
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.trials().map(|trial| trial.into_iter().map(Cell::from));
        write_csv(out, self.shares.keys().map(String::as_str), rows)
    }
}
