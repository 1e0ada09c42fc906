//! `faultwise bayes query`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use faultwise_bayesnet::{
    BayesError, Evidence, Explanation, Marginals, Network, Posteriors, Variable,
};
use faultwise_core::Seed;
use faultwise_report::{Cell, Page, Table, counted, printable, write_csv};
use serde::Serialize;

use super::SCREENFUL;
use super::picture::{Arcs, distribution};
use crate::console::{Answer, Console, STRONG};

/// Compute what is likely, given some evidence
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// A network in BIF, XMLBIF, Hugin NET or XDSL
    #[arg(value_name = "NET")]
    network: PathBuf,
    /// What was observed. May be given several times
    #[arg(long, value_name = "X=STATE")]
    given: Vec<String>,
    /// A variable to answer for. May be given several times [default: all that are not given]
    #[arg(long, value_name = "X")]
    target: Vec<String>,
    /// Also give the distribution of the targets together
    #[arg(long, requires = "target", conflicts_with = "samples")]
    joint: bool,
    /// Also give the most probable state of all variables together
    #[arg(long, conflicts_with = "samples")]
    mpe: bool,
    /// Estimate from this many weighted samples, with standard errors, instead of computing exactly
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// The most memory that an exact answer may take
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = crate::units::parse_size)]
    memory: f64,
    /// Also write a page that draws the network with the answers
    #[arg(long, value_name = "FILE", value_parser = crate::output::page())]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  faultwise bayes query trials.bif --given outcome=crash --target mutator
  faultwise bayes query trials.bif --given 'size=<5' --mpe --format json";

/// Fewer effective samples than this make even the standard errors unsure.
const FEW_SAMPLES: f64 = 100.0;

/// `X=state`, where both may hold `=` themselves, in the network's own spelling.
fn finding<'a>(network: &'a Network, text: &str) -> Result<(&'a str, &'a str)> {
    let cuts = || text.match_indices('=').map(|(at, _)| (text[..at].trim(), text[at + 1..].trim()));
    let cut = cuts().find(|cut| network.variable(cut.0).is_ok()).or_else(|| cuts().next());
    let (name, state) = cut.with_context(|| format!("--given {text:?} must be VARIABLE=STATE"))?;
    let variable = network.variable(name)?;
    Ok((variable.name(), &variable.states()[variable.state(state)?]))
}

/// Listing the combinations of `targets` by name takes far more memory than their probabilities.
fn check_listing(network: &Network, targets: &[&str], limit: f64) -> Result<(), BayesError> {
    let per_target = size_of::<&str>() + size_of::<Cell<'_>>();
    let mut bytes = (size_of::<Combination<'_>>() + (targets.len() + 2) * per_target) as f64;
    for target in targets {
        bytes *= network.variable(target)?.states().len() as f64;
    }
    if bytes <= limit { Ok(()) } else { Err(BayesError::TooLarge { bytes, limit }) }
}

fn ask<'a>(
    network: &'a Network,
    arguments: &Arguments,
    seed: Seed,
    console: &Console,
) -> Result<Answered<'a>> {
    let evidence: Evidence =
        arguments.given.iter().map(|text| finding(network, text)).collect::<Result<_>>()?;
    let query = network.query(&evidence)?.memory(arguments.memory as u64);
    let targets: Vec<&str> = arguments.target.iter().map(String::as_str).collect();
    let advise = |advice: &'static str| {
        move |error: BayesError| match error {
            BayesError::TooLarge { .. } | BayesError::OutOfMemory { .. } => {
                anyhow!("{error}; {advice}")
            }
            _ => error.into(),
        }
    };
    let (posteriors, sampling) = match arguments.samples {
        Some(samples) => {
            let targets = (!targets.is_empty()).then_some(&targets[..]);
            let found = query.estimate(targets, samples, seed, &console.progress())?;
            let (standard_errors, effective_samples) =
                (found.standard_errors, found.effective_samples);
            if effective_samples < FEW_SAMPLES {
                console.remark(
                    "Few samples carry the weight, so even the errors are unsure; raise --samples.",
                );
            }
            let ln_p_evidence_error = found.ln_p_evidence_error;
            (
                found.posteriors,
                Some(Sampling { samples, effective_samples, ln_p_evidence_error, standard_errors }),
            )
        }
        None => {
            let found = if targets.is_empty() {
                query.all_posteriors()
            } else {
                query.posteriors(&targets)
            };
            (found.map_err(advise("name fewer variables with --target, raise --memory, or estimate with --samples 100000"))?, None)
        }
    };
    let mpe = arguments
        .mpe
        .then(|| query.most_probable())
        .transpose()
        .map_err(advise("raise --memory, or leave out --mpe"))?;
    let joint = arguments
        .joint
        .then(|| {
            check_listing(network, &targets, arguments.memory).and_then(|()| query.joint(&targets))
        })
        .transpose()
        .map_err(advise("raise --memory, or name fewer targets"))?;
    let joint = joint.map(|joint| {
        joint.iter().map(|(states, probability)| Combination { states, probability }).collect()
    });
    Ok(Answered { posteriors, mpe, joint, sampling, evidence })
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let network = Network::open(&arguments.network)?;
    let answered = ask(&network, arguments, seed, console)
        .with_context(|| arguments.network.display().to_string())?;
    console.answer(&answered)?;
    if let Some(path) = &arguments.html {
        let arcs = Arcs::by_sampling(&network, false, seed)?;
        let page = Page::new("Posteriors").paragraph(answered.headline());
        let mut page = arcs.add_graph(
            page,
            |name| distribution(&answered.posteriors.marginals, name),
            &answered.evidence,
        );
        page = page.heading("Distributions").table(answered.table(usize::MAX));
        if let Some(table) = answered.joint_table(usize::MAX) {
            page = page.heading("Together").table(table);
        }
        page = answered.explanation().into_iter().fold(page, Page::paragraph);
        console.save_page(path, &arcs.add_table(page))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Answered<'a> {
    #[serde(flatten)]
    posteriors: Posteriors<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mpe: Option<Explanation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    joint: Option<Vec<Combination<'a>>>,
    #[serde(flatten)]
    sampling: Option<Sampling<'a>>,
    #[serde(skip)]
    evidence: Evidence,
}

#[derive(Serialize)]
struct Combination<'a> {
    states: Vec<&'a str>,
    probability: f64,
}

#[derive(Serialize)]
struct Sampling<'a> {
    samples: usize,
    effective_samples: f64,
    ln_p_evidence_error: f64,
    standard_errors: Marginals<'a>,
}

/// A probability in a few digits, which are never all zero unless it is.
pub(super) fn chance(probability: f64) -> String {
    if probability == 0.0 || probability >= 0.001 {
        format!("{probability:.3}")
    } else {
        format!("{probability:.1e}")
    }
}

/// A distribution in one line, the likeliest states first.
pub(super) fn spelt(variable: &Variable, probabilities: &[f64]) -> String {
    const SHOWN: usize = 6;
    let mut states: Vec<_> = variable.states().iter().zip(probabilities).collect();
    states.sort_by(|a, b| b.1.total_cmp(a.1));
    let shown: Vec<_> =
        states.iter().take(SHOWN).map(|(state, p)| format!("{state} {}", chance(**p))).collect();
    shown.join(", ") + if states.len() > SHOWN { ", ..." } else { "" }
}

fn listed<'a>(findings: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    findings.map(|(name, state)| format!("{name}={state}")).collect::<Vec<_>>().join(", ")
}

fn ln_chance(ln: f64) -> String {
    if ln > -700.0 { chance(ln.exp()) } else { format!("e^{ln:.0}") }
}

impl Answered<'_> {
    fn headline(&self) -> String {
        let given = match self.evidence.iter().len() {
            0 => return "Without evidence".into(),
            1..=6 => listed(self.evidence.iter()),
            count => counted(count, "finding"),
        };
        format!("Given {given} (probability {})", ln_chance(self.posteriors.ln_p_evidence))
    }

    fn table(&self, most: usize) -> Table<'_> {
        let mut table = Table::new(["variable", "distribution"]);
        for (variable, probabilities) in self.posteriors.marginals.iter().take(most) {
            table.push([variable.name().into(), spelt(variable, probabilities).into()]);
        }
        table
    }

    fn joint_table(&self, most: usize) -> Option<Table<'_>> {
        let mut rows: Vec<_> = self.joint.as_ref()?.iter().collect();
        rows.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut table = Table::new(
            self.posteriors.marginals.iter().map(|pair| pair.0.name()).chain(["probability"]),
        );
        for row in rows.into_iter().take(most) {
            table.push(
                row.states.iter().map(|&state| state.into()).chain([Cell::Number(row.probability)]),
            );
        }
        Some(table)
    }

    fn explanation(&self) -> Vec<String> {
        let mpe = self.mpe.iter().map(|mpe| {
            let chance = ln_chance(mpe.ln_joint - self.posteriors.ln_p_evidence);
            let rest =
                mpe.assignment.iter().filter(|finding| self.evidence.state(finding.0).is_none());
            format!("Most probable together ({chance}): {}", listed(rest))
        });
        let sampling = self.sampling.iter().map(|Sampling { samples, effective_samples, standard_errors, .. }| {
            let worst = standard_errors.iter().flat_map(|pair| pair.1).copied().fold(0.0, f64::max);
            format!(
                "Estimated from {samples} samples, worth {effective_samples:.0} of equal weight. The largest standard error is {}.",
                chance(worst)
            )
        });
        mpe.chain(sampling).collect()
    }
}

impl Answer for Answered<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{STRONG}{}{STRONG:#}\n\n{}",
            printable(&self.headline()),
            self.table(SCREENFUL)
        )?;
        super::more(
            out,
            self.posteriors.marginals.iter().len(),
            "more variables, which --target can choose",
        )?;
        if let Some(table) = self.joint_table(SCREENFUL) {
            writeln!(out, "\n{table}")?;
            super::more(out, self.joint.as_ref().map_or(0, Vec::len), "less likely combinations")?;
        }
        self.explanation().iter().try_for_each(|line| writeln!(out, "\n{}", printable(line)))
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(table) = self.joint_table(usize::MAX) {
            return table.write_csv(out);
        }
        let mut errors =
            self.sampling.iter().flat_map(|s| s.standard_errors.iter()).flat_map(|pair| pair.1);
        let mut rows = Vec::new();
        for (variable, probabilities) in self.posteriors.marginals.iter() {
            let best = self.mpe.as_ref().and_then(|mpe| mpe.assignment.state(variable.name()));
            for (state, &probability) in variable.states().iter().zip(probabilities) {
                let mut row: Vec<Cell<'_>> =
                    vec![variable.name().into(), state.as_str().into(), probability.into()];
                row.extend(errors.next().map(|&error| error.into()));
                row.extend(best.map(|best| u64::from(best == state).into()));
                rows.push(row);
            }
        }
        let extra =
            self.sampling.iter().map(|_| "standard_error").chain(self.mpe.iter().map(|_| "in_mpe"));
        write_csv(out, ["variable", "state", "probability"].into_iter().chain(extra), rows)
    }
}
