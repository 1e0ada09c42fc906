//! `faultwise fuzz explain`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise_bayesnet::{Learn, Mmhc, OrderSearch};
use faultwise_core::{Learner, Seed};
use faultwise_fuzzplan::{Effect, Explain, Explanation, OptionEffect, Verdict};
use faultwise_report::{Cell, Table, printable};
use serde::Serialize;

use super::Campaign;
use super::words::{Words, decimals};
use crate::console::{Answer, Console, STRONG};

/// Say which choices raise the chance of a goal, and how findings will develop
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
    /// How many more trials to forecast [default: as many as the log has]
    #[arg(long, value_name = "TRIALS", value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    ahead: Option<u32>,
    /// How the network's arcs are found
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    method: Method,
    /// Write the network, for `faultwise bayes`: .bif, .xmlbif, .dot or .json
    #[arg(long, short, value_name = "NET", value_parser = crate::output::network())]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise fuzz explain fuzzed.csv --choices generator,mutator --goal severity=high
  faultwise fuzz explain fuzzed.csv --choices generator,mutator --goal outcome=crash --html why.html";

/// The most options of one choice that the text shows.
const OPTIONS_SHOWN: usize = 5;
const COMBINATIONS_SHOWN: usize = 3;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Method {
    /// A search over orders, the most accurate
    #[default]
    Order,
    /// Max-min hill climbing, as in the paper
    Mmhc,
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let Arguments { campaign, ahead, method, output } = arguments;
    output.iter().try_for_each(|path| crate::output::check_not_an_input(path, &[&campaign.log]))?;
    let learner = match method {
        Method::Order => Learn::by(OrderSearch::new().seed(seed)),
        Method::Mmhc => Learn::by(Mmhc::new()),
    };
    let explain = Explain::new(campaign.goal()).learner(learner);
    let explain = ahead.iter().map(|&trials| trials as usize).fold(explain, Explain::ahead);
    let explanation =
        campaign.named(explain.fit_with(&campaign.open(console)?, &console.progress()))?;
    if !explanation.left_out.is_empty() {
        console.remark(format_args!("Not in the network: {}.", explanation.left_out.join(", ")));
    }
    let network = explanation.network.network();
    console.answer(&Explained { explanation: &explanation, arcs: network.dag().arcs() })?;
    output.iter().try_for_each(|path| console.save_network(path, network))?;
    if let Some(path) = &campaign.html {
        let page = super::page::explanation(&explanation).context("cannot draw the page")?;
        console.save_page(path, &page)?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    explanation: &'a Explanation,
    arcs: Vec<(&'a str, &'a str)>,
}

/// Options with their chances in percent, and their changes in points.
pub(super) fn options_table<'a>(
    explanation: &Explanation,
    options: impl Iterator<Item = (&'a Effect, &'a OptionEffect)>,
) -> Table<'a> {
    let percent = |share: f64| Cell::Rounded(100.0 * share, decimals(explanation.chance));
    let mut table = Table::new([
        "choice", "option", "trials", "hits", "chance %", "change", "from", "to", "sure",
    ]);
    for (effect, it) in options {
        let named =
            [(&*effect.choice).into(), (&*it.option).into(), it.trials.into(), it.hits.into()];
        let change = it.change.map(|change| [change.value, change.low, change.high].map(percent));
        let change = change.unwrap_or(["".into(), "".into(), "".into()]);
        let sure = if it.stands_out && effect.verdict == Verdict::Matters { "yes" } else { "" };
        table.push(
            named.into_iter().chain([percent(it.chance.value)]).chain(change).chain([sure.into()]),
        );
    }
    table
}

pub(super) const CHANGE: &str =
    "A change is in points, against the choice's other options, with its 95% interval.";

/// The best combinations, if there are any.
pub(super) fn combinations_table(explanation: &Explanation, most: usize) -> Option<Table<'_>> {
    let percent = |share: f64| Cell::Rounded(100.0 * share, decimals(explanation.chance));
    let choices = explanation.combinations.first()?.options.keys().map(String::as_str);
    let mut table = Table::new(choices.chain(["trials", "hits", "share %", "from", "to"]));
    for it in explanation.combinations.iter().take(most) {
        let options = it.options.values().map(|option| option.as_str().into());
        let shares = [it.chance.value, it.chance.low, it.chance.high].map(percent);
        table.push(options.chain([it.trials.into(), it.hits.into()]).chain(shares));
    }
    Some(table)
}

impl Answer for Explained<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (explanation, words) = (self.explanation, Words(self.explanation));
        writeln!(out, "{STRONG}{}{STRONG:#}\n{}\n", printable(&words.headline()), words.basis())?;
        for effect in &explanation.choices {
            writeln!(out, "{}", printable(&words.verdict(effect)))?;
        }
        let relevant = || explanation.choices.iter().filter(|it| it.verdict == Verdict::Matters);
        if relevant().count() > 0 {
            let best = relevant()
                .flat_map(|it| it.options.iter().take(OPTIONS_SHOWN).map(move |o| (it, o)));
            writeln!(out, "\n{}\n\n{CHANGE}", options_table(explanation, best))?;
            if relevant().any(|effect| effect.options.len() > OPTIONS_SHOWN) {
                writeln!(out, "These are the best options; --format csv lists all.")?;
            }
        }
        if let Some(table) = combinations_table(explanation, COMBINATIONS_SHOWN) {
            writeln!(out, "\nThe best combinations:\n{table}")?;
        }
        for lines in [words.caveats(), words.outlook()] {
            writeln!(out)?;
            lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        #[rustfmt::skip]
        let mut table = Table::new([
            "choice", "verdict", "option", "trials", "hits", "chance", "chance_low", "chance_high",
            "change", "change_low", "change_high", "p_value", "stands_out",
        ]);
        for effect in &self.explanation.choices {
            for it in &effect.options {
                let verdict = format!("{:?}", effect.verdict).to_lowercase();
                let mut row = vec![(&*effect.choice).into(), verdict.into(), (&*it.option).into()];
                row.extend([it.trials.into(), it.hits.into()]);
                for estimate in [Some(it.chance), it.change] {
                    let cells = estimate.map(|it| [it.value, it.low, it.high].map(Cell::Number));
                    row.extend(cells.unwrap_or(["".into(), "".into(), "".into()]));
                }
                row.extend([Cell::Number(it.p_value), it.stands_out.to_string().into()]);
                table.push(row);
            }
        }
        table.write_csv(out)
    }
}
