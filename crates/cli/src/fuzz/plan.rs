//! `faultwise fuzz plan`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use faultwise_core::{Learner, Seed};
use faultwise_fuzzplan::{Explain, Planner, Planning};
use faultwise_report::{BarChart, Cell, Page, Table, counted, printable, write_csv};
use indexmap::IndexMap;
use serde::Serialize;

use super::Campaign;
use super::page::BARS;
use crate::console::{Answer, Console, STRONG};

/// Say how to spend the next trials
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
    /// How many trials to draw, which --format csv and json list
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    trials: u32,
    /// Add an option that the log has not tried. May be given several times
    #[arg(long = "try", value_name = "CHOICE=OPTION", value_parser = assignment)]
    untried: Vec<(String, String)>,
    /// Write the planner as JSON, for a fuzzer that goes on with faultwise-fuzzplan
    #[arg(long, short, value_name = "FILE", value_parser = crate::output::model::<Planner>())]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise fuzz plan fuzzed.csv --choices generator,mutator --goal severity=high
  faultwise fuzz plan fuzzed.csv --choices generator,mutator --distinct signature";

const COMBINATIONS_SHOWN: usize = 10;
/// The most options of one choice that the text shows.
const OPTIONS_SHOWN: usize = 6;
const LISTED: usize = 100;

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (choice, option) = text.split_once('=').ok_or("write CHOICE=OPTION")?;
    Ok((choice.trim().into(), option.trim().into()))
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let Arguments { campaign, trials, untried, output } = arguments;

    let (log, goal) = (campaign.open(console)?, campaign.goal());
    let add =
        |planning: Planning, (choice, option): &(String, String)| planning.choice(choice, [option]);
    let planner =
        campaign.named(untried.iter().fold(Planning::new(), add).seed(seed).resume(&log, &goal))?;

    let mut drawing = planner.clone();
    let named = |trial| planner.choices().map(|it| it.0).zip(planner.names(&trial)).collect();
    let favourite = |(trial, share)| Favourite { options: named(trial), share };
    let plan = Plan {
        goal: match (&campaign.goal, &campaign.distinct) {
            (Some(_), Some(column)) => format!("{goal} with a new {column}"),
            _ => goal.to_string(),
        },
        learned_from: log.trials(),
        plan: planner.favourites(LISTED).into_iter().map(favourite).collect(),
        shares: shares(&planner),
        trials: (0..*trials).map(|_| named(drawing.ask())).collect(),
    };
    console.answer(&plan)?;
    output.iter().try_for_each(|path| console.save_model(path, &drawing))?;
    if let Some(path) = &campaign.html {
        let explanation = campaign.named(Explain::new(goal).fit_with(&log, &console.progress()))?;
        console.save_page(path, &super::page::network(plan.page()?, &explanation)?)?;
    }
    Ok(())
}

/// The share of each option, from the largest down.
fn shares(planner: &Planner) -> IndexMap<&str, IndexMap<&str, f64>> {
    let mut all = IndexMap::new();
    for ((choice, options), shares) in planner.choices().zip(planner.shares()) {
        let mut own: IndexMap<_, _> = options.iter().map(String::as_str).zip(shares).collect();
        own.sort_by(|_, a, _, b| b.total_cmp(a));
        all.insert(choice, own);
    }
    all
}

#[derive(Serialize)]
struct Plan<'a> {
    goal: String,
    learned_from: usize,
    plan: Vec<Favourite<'a>>,
    shares: IndexMap<&'a str, IndexMap<&'a str, f64>>,
    trials: Vec<IndexMap<&'a str, &'a str>>,
}

#[derive(Serialize)]
struct Favourite<'a> {
    options: IndexMap<&'a str, &'a str>,
    share: f64,
}

impl<'a> Plan<'a> {
    fn headline(&self) -> String {
        let Favourite { options, share } = &self.plan[0];
        let options: Vec<_> =
            options.iter().map(|(choice, option)| format!("{choice}={option}")).collect();
        format!(
            "For {}, give the largest share to {}: {:.1}%.",
            self.goal,
            options.join(", "),
            100.0 * share
        )
    }

    fn basis(&self) -> String {
        let trials = counted(self.learned_from, "trial");
        format!(
            "Learned from {trials}. Every combination keeps some share, so that it can still surprise."
        )
    }

    fn table(&self, most: usize) -> Table<'a> {
        let mut table = Table::new(self.shares.keys().copied().chain(["share %"]));
        for Favourite { options, share } in self.plan.iter().take(most) {
            table.push(
                options.values().map(|&it| it.into()).chain([Cell::Rounded(100.0 * share, 1)]),
            );
        }
        table
    }

    fn page(&self) -> Result<Page<'a>> {
        let page = Page::new("A plan for the next trials").paragraph(self.headline());
        let mut page = page.paragraph(self.basis()).table(self.table(COMBINATIONS_SHOWN));
        for (choice, shares) in &self.shares {
            let chart = BarChart::new(*choice, "Percent", shares.keys().copied().take(BARS));
            let shares = shares.values().take(BARS).map(|share| 100.0 * share);
            page = page.chart(chart.series("share of the next trials", shares).svg()?);
        }
        Ok(page)
    }
}

impl Answer for Plan<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}\n", printable(&self.headline()), self.basis())?;
        writeln!(out, "{}\n", self.table(COMBINATIONS_SHOWN))?;
        for (choice, shares) in self.shares.iter().filter(|_| self.shares.len() > 1) {
            let part = |(option, share): (_, &f64)| format!("{option} {:.0}%", 100.0 * share);
            let mut parts: Vec<String> = shares.iter().take(OPTIONS_SHOWN).map(part).collect();
            parts.extend(
                (shares.len() > OPTIONS_SHOWN)
                    .then(|| format!("{} more", shares.len() - OPTIONS_SHOWN)),
            );
            writeln!(out, "{}: {}", printable(choice), printable(&parts.join(", ")))?;
        }
        writeln!(
            out,
            "--format csv lists {} drawn by this plan.",
            counted(self.trials.len(), "trial")
        )
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.trials.iter().map(|trial| trial.values().map(|&it| it.into()));
        write_csv(out, self.shares.keys().copied(), rows)
    }
}
