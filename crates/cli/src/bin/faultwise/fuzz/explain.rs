//! `faultwise fuzz explain`: shows which choices raise the chance of a goal.
//!
//! [`super`] defines choices, options and hits.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise::fuzz::{Explained, explain};
use faultwise_bayesnet::{Learn, Mmhc, OrderSearch};
use faultwise_core::Seed;
use faultwise_fuzzplan::{Effect, Explain, Verdict};
use faultwise_report::{Cell, Table, printable};

use super::campaign::Campaign;
use super::page::explanation_page;
use super::sentences::Sentences;
use super::tables::{CHANGE_NOTE, combinations_table, estimate_cells, options_table};
use crate::console::{Answer, Console, STRONG};

/// Show which choices raise the chance of a goal, and how findings will develop
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    campaign: Campaign,
    /// How many more trials to forecast [default: as many as the log has]
    #[arg(long, value_name = "TRIALS", value_parser = clap::value_parser!(u32).range(1..=1_000_000_000))]
    ahead: Option<u32>,
    /// How to learn the network's structure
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

/// The text output lists this many options of each choice.
const MAX_OPTIONS_SHOWN: usize = 5;
const MAX_COMBINATIONS_SHOWN: usize = 3;

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Method {
    /// A search over orders of the variables, which is the most accurate
    #[default]
    Order,
    /// Max-min hill climbing, as in the paper
    Mmhc,
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let Arguments { campaign, ahead, method, output } = arguments;
    if let Some(path) = output {
        crate::output::check_not_an_input(path, &[&campaign.log])?;
    }
    let learner = match method {
        Method::Order => Learn::by(OrderSearch::new().seed(seed)),
        Method::Mmhc => Learn::by(Mmhc::new()),
    };
    let mut settings = Explain::new(campaign.goal()).learner(learner);
    if let Some(trials) = *ahead {
        settings = settings.ahead(trials as usize);
    }
    let log = campaign.read_log(console)?;
    let explained = campaign.with_log_path(explain(&log, &settings, &console.progress()))?;
    let explanation = &explained.explanation;
    if !explanation.left_out.is_empty() {
        console.remark(format_args!("Not in the network: {}.", explanation.left_out.join(", ")));
    }

    let network = explanation.network.network();
    console.answer(&explained)?;
    if let Some(path) = output {
        console.save_network(path, network)?;
    }
    if let Some(path) = &campaign.html {
        let page = explanation_page(explanation).context("cannot draw the page")?;
        console.save_page(path, &page)?;
    }
    Ok(())
}

impl Answer for Explained {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        let explanation = &self.explanation;
        let sentences = Sentences::new(explanation);
        writeln!(out, "{STRONG}{}{STRONG:#}", printable(&sentences.headline()))?;
        writeln!(out, "{}\n", sentences.frequency())?;
        for effect in &explanation.choices {
            writeln!(out, "{}", printable(&sentences.verdict(effect)))?;
        }
        let relevant: Vec<&Effect> = explanation
            .choices
            .iter()
            .filter(|effect| effect.verdict == Verdict::Matters)
            .collect();
        if !relevant.is_empty() {
            let table = options_table(explanation, &relevant, MAX_OPTIONS_SHOWN);
            writeln!(out, "\n{table}\n\n{CHANGE_NOTE}")?;
            if relevant.iter().any(|effect| effect.options.len() > MAX_OPTIONS_SHOWN) {
                writeln!(out, "These are the best options; --format csv lists all.")?;
            }
        }
        if let Some(table) = combinations_table(explanation, MAX_COMBINATIONS_SHOWN) {
            writeln!(out, "\nThe best combinations:\n{table}")?;
        }
        for paragraph in [sentences.dependencies(), sentences.forecasts()] {
            writeln!(out)?;
            for line in paragraph {
                writeln!(out, "{}", printable(&line))?;
            }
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
            for option in &effect.options {
                let mut row = vec![
                    effect.choice.as_str().into(),
                    format!("{:?}", effect.verdict).to_lowercase().into(),
                    option.option.as_str().into(),
                    option.trials.into(),
                    option.hits.into(),
                ];
                row.extend(estimate_cells(Some(option.chance), Cell::Number));
                row.extend(estimate_cells(option.change, Cell::Number));
                row.extend([Cell::Number(option.p_value), option.stands_out.to_string().into()]);
                table.push(row);
            }
        }
        table.write_csv(out)
    }
}
