//! `faultwise bayes query`: computes the *posteriors* of a network's variables, which are their
//! distributions given some evidence. The evidence consists of *findings*, each the observed state
//! of one variable.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use faultwise_bayesnet::{BayesError, Evidence, Explanation, Marginals, Network, Posteriors};
use faultwise_core::Seed;
use faultwise_report::{Cell, Page, Table, counted, printable, write_csv};
use serde::Serialize;

use super::arcs::{Arcs, NetworkKind, distribution};
use super::text::{
    MAX_TEXT_ROWS, format_distribution, format_ln_probability, format_probability,
    write_omitted_count,
};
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
    /// A variable whose distribution is wanted. May be given several times [default: all that are
    /// not given]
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
    /// The memory limit for an exact answer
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

/// With fewer effective samples than this, even the standard errors are unreliable.
const MIN_EFFECTIVE_SAMPLES: f64 = 100.0;

/// Parses `X=STATE`, and returns both names as the network spells them.
fn parse_finding<'a>(network: &'a Network, text: &str) -> Result<(&'a str, &'a str)> {
    // Either name may contain `=`, so the first split that names a variable is preferred.
    let splits = || {
        text.match_indices('=').map(|(index, _)| (text[..index].trim(), text[index + 1..].trim()))
    };
    let (name, state) = splits()
        .find(|(name, _)| network.variable(name).is_ok())
        .or_else(|| splits().next())
        .with_context(|| format!("--given {text:?} must be VARIABLE=STATE"))?;
    let variable = network.variable(name)?;
    Ok((variable.name(), &variable.states()[variable.state(state)?]))
}

/// Fails if the list of all combinations of `targets` would take more than `limit` bytes. The list
/// holds names, so it takes far more memory than the joint table that the library checks.
fn check_joint_fits(network: &Network, targets: &[&str], limit: f64) -> Result<(), BayesError> {
    let bytes_per_target = size_of::<&str>() + size_of::<Cell<'_>>();
    let mut bytes = (size_of::<Combination<'_>>() + (targets.len() + 2) * bytes_per_target) as f64;
    for target in targets {
        bytes *= network.variable(target)?.states().len() as f64;
    }
    if bytes <= limit { Ok(()) } else { Err(BayesError::TooLarge { bytes, limit }) }
}

/// Extends an error about memory with `advice` on how to avoid it.
fn with_memory_advice(error: BayesError, advice: &str) -> anyhow::Error {
    match error {
        BayesError::TooLarge { .. } | BayesError::OutOfMemory { .. } => {
            anyhow!("{error}; {advice}")
        }
        _ => error.into(),
    }
}

/// Computes everything that the arguments ask for, exactly or by sampling.
fn infer<'a>(
    network: &'a Network,
    arguments: &Arguments,
    seed: Seed,
    console: &Console,
) -> Result<QueryOutput<'a>> {
    let evidence: Evidence =
        arguments.given.iter().map(|text| parse_finding(network, text)).collect::<Result<_>>()?;
    let query = network.query(&evidence)?.memory(arguments.memory as u64);
    let targets: Vec<&str> = arguments.target.iter().map(String::as_str).collect();
    let (posteriors, sampling) = if let Some(samples) = arguments.samples {
        let targets = if targets.is_empty() { None } else { Some(&targets[..]) };
        let estimate = query.estimate(targets, samples, seed, &console.progress())?;
        if estimate.effective_samples < MIN_EFFECTIVE_SAMPLES {
            console.remark(
                "A few samples have most of the weight, so even the standard errors are \
                 unreliable; raise --samples.",
            );
        }
        let sampling = Sampling {
            samples,
            effective_samples: estimate.effective_samples,
            ln_p_evidence_error: estimate.ln_p_evidence_error,
            standard_errors: estimate.standard_errors,
        };
        (estimate.posteriors, Some(sampling))
    } else {
        let exact =
            if targets.is_empty() { query.all_posteriors() } else { query.posteriors(&targets) };
        let advice =
            "name fewer variables with --target, raise --memory, or estimate with --samples 100000";
        (exact.map_err(|error| with_memory_advice(error, advice))?, None)
    };

    let mpe = if arguments.mpe {
        let advice = "raise --memory, or leave out --mpe";
        Some(query.most_probable().map_err(|error| with_memory_advice(error, advice))?)
    } else {
        None
    };

    let joint = if arguments.joint {
        let joint = check_joint_fits(network, &targets, arguments.memory)
            .and_then(|()| query.joint(&targets))
            .map_err(|error| with_memory_advice(error, "raise --memory, or name fewer targets"))?;
        Some(
            joint.iter().map(|(states, probability)| Combination { states, probability }).collect(),
        )
    } else {
        None
    };
    Ok(QueryOutput { posteriors, mpe, joint, sampling, evidence })
}

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let network = Network::open(&arguments.network)?;
    let output = infer(&network, arguments, seed, console)
        .with_context(|| arguments.network.display().to_string())?;
    console.answer(&output)?;
    if let Some(path) = &arguments.html {
        let arcs = Arcs::by_sampling(&network, NetworkKind::Static, seed)?;
        let page = Page::new("Posteriors").paragraph(output.headline());
        let mut page = arcs.add_graph(
            page,
            |name| distribution(&output.posteriors.marginals, name),
            &output.evidence,
        );
        page = page.heading("Distributions").table(output.table(usize::MAX));
        if let Some(table) = output.joint_table(usize::MAX) {
            page = page.heading("Together").table(table);
        }
        for note in output.notes() {
            page = page.paragraph(note);
        }
        console.save_page(path, &arcs.add_table(page))?;
    }
    Ok(())
}

/// The result of `query`. Its serialized fields are the JSON output.
#[derive(Serialize)]
struct QueryOutput<'a> {
    #[serde(flatten)]
    posteriors: Posteriors<'a>,
    /// The most probable explanation: the likeliest state of all variables together.
    #[serde(skip_serializing_if = "Option::is_none")]
    mpe: Option<Explanation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    joint: Option<Vec<Combination<'a>>>,
    #[serde(flatten)]
    sampling: Option<Sampling<'a>>,
    #[serde(skip)]
    evidence: Evidence,
}

/// A row of the joint distribution, with one state for each target.
#[derive(Serialize)]
struct Combination<'a> {
    states: Vec<&'a str>,
    probability: f64,
}

/// The precision of posteriors that were estimated by sampling.
#[derive(Serialize)]
struct Sampling<'a> {
    samples: usize,
    /// The number of equally weighted samples that would be as precise.
    effective_samples: f64,
    /// The standard error of the logarithm of the evidence's probability.
    ln_p_evidence_error: f64,
    standard_errors: Marginals<'a>,
}

/// Formats pairs of a variable and a state as `a=yes, b=no`.
fn format_findings<'a>(findings: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    findings.map(|(name, state)| format!("{name}={state}")).collect::<Vec<_>>().join(", ")
}

impl QueryOutput<'_> {
    fn headline(&self) -> String {
        let given = match self.evidence.iter().len() {
            0 => return "Without evidence".into(),
            1..=6 => format_findings(self.evidence.iter()),
            count => counted(count, "finding"),
        };
        format!(
            "Given {given} (probability {})",
            format_ln_probability(self.posteriors.ln_p_evidence)
        )
    }

    fn table(&self, max_rows: usize) -> Table<'_> {
        let mut table = Table::new(["variable", "distribution"]);
        for (variable, probabilities) in self.posteriors.marginals.iter().take(max_rows) {
            table.push([
                variable.name().into(),
                format_distribution(variable, probabilities).into(),
            ]);
        }
        table
    }

    /// Lists the likeliest combinations of the targets' states, if `--joint` was given.
    fn joint_table(&self, max_rows: usize) -> Option<Table<'_>> {
        let mut rows: Vec<_> = self.joint.as_ref()?.iter().collect();
        rows.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut table = Table::new(
            self.posteriors
                .marginals
                .iter()
                .map(|(variable, _)| variable.name())
                .chain(["probability"]),
        );
        for row in rows.into_iter().take(max_rows) {
            table.push(
                row.states.iter().map(|&state| state.into()).chain([Cell::Number(row.probability)]),
            );
        }
        Some(table)
    }

    /// Describes the most probable explanation and the precision of sampling, where they apply.
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(mpe) = &self.mpe {
            let probability = format_ln_probability(mpe.ln_joint - self.posteriors.ln_p_evidence);
            let unobserved =
                mpe.assignment.iter().filter(|(name, _)| self.evidence.state(name).is_none());
            let states = format_findings(unobserved);
            notes.push(format!("Most probable together ({probability}): {states}"));
        }
        if let Some(Sampling { samples, effective_samples, standard_errors, .. }) = &self.sampling {
            let errors = standard_errors.iter().flat_map(|(_, errors)| errors);
            let max_error = format_probability(errors.copied().fold(0.0, f64::max));
            notes.push(format!(
                "Estimated from {samples} samples, worth {effective_samples:.0} of equal weight. \
                 The largest standard error is {max_error}."
            ));
        }
        notes
    }
}

impl Answer for QueryOutput<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{STRONG}{}{STRONG:#}\n\n{}",
            printable(&self.headline()),
            self.table(MAX_TEXT_ROWS)
        )?;
        write_omitted_count(
            out,
            self.posteriors.marginals.iter().len(),
            "more variables, which --target can choose",
        )?;
        if let Some(table) = self.joint_table(MAX_TEXT_ROWS) {
            writeln!(out, "\n{table}")?;
            write_omitted_count(
                out,
                self.joint.as_ref().map_or(0, Vec::len),
                "less likely combinations",
            )?;
        }
        for note in self.notes() {
            writeln!(out, "\n{}", printable(&note))?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(table) = self.joint_table(usize::MAX) {
            return table.write_csv(out);
        }
        let mut header = vec!["variable", "state", "probability"];
        if self.sampling.is_some() {
            header.push("standard_error");
        }
        if self.mpe.is_some() {
            header.push("in_mpe");
        }
        // The standard errors come in the same order as the probabilities.
        let mut errors = self
            .sampling
            .iter()
            .flat_map(|sampling| sampling.standard_errors.iter())
            .flat_map(|(_, errors)| errors);
        let mut rows = Vec::new();
        for (variable, probabilities) in self.posteriors.marginals.iter() {
            let mpe_state = self.mpe.as_ref().and_then(|mpe| mpe.assignment.state(variable.name()));
            for (state, &probability) in variable.states().iter().zip(probabilities) {
                let mut row: Vec<Cell<'_>> =
                    vec![variable.name().into(), state.as_str().into(), probability.into()];
                if let Some(&error) = errors.next() {
                    row.push(error.into());
                }
                if let Some(mpe_state) = mpe_state {
                    row.push(u64::from(mpe_state == state).into());
                }
                rows.push(row);
            }
        }
        write_csv(out, header, rows)
    }
}
