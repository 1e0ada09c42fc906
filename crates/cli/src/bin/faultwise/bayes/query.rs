//! `faultwise bayes query`: computes the *posteriors* of a network's variables, which are their
//! distributions given some evidence. The evidence consists of *findings*, each the observed state
//! of one variable.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use faultwise::bayes::{Queried, Question, Sampling, query};
use faultwise_bayesnet::Network;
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

pub(super) fn run(arguments: &Arguments, seed: Seed, console: &Console) -> Result<()> {
    let network = Network::open(&arguments.network)?;
    let question = Question {
        given: arguments.given.clone(),
        targets: arguments.target.clone(),
        joint: arguments.joint,
        mpe: arguments.mpe,
        samples: arguments.samples,
        memory: arguments.memory,
    };
    let output = query(&network, &question, seed, &console.reporter())
        .map(QueryOutput)
        .with_context(|| arguments.network.display().to_string())?;
    console.answer(&output)?;
    if let Some(path) = &arguments.html {
        let arcs = Arcs::by_sampling(&network, NetworkKind::Static, seed)?;
        let page = Page::new("Posteriors").paragraph(output.headline());
        let mut page = arcs.add_graph(
            page,
            |name| distribution(&output.0.posteriors.marginals, name),
            &output.0.evidence,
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

#[derive(Serialize)]
struct QueryOutput<'a>(Queried<'a>);

/// Formats pairs of a variable and a state as `a=yes, b=no`.
fn format_findings<'a>(findings: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    findings.map(|(name, state)| format!("{name}={state}")).collect::<Vec<_>>().join(", ")
}

impl QueryOutput<'_> {
    fn headline(&self) -> String {
        let given = match self.0.evidence.iter().len() {
            0 => return "Without evidence".into(),
            1..=6 => format_findings(self.0.evidence.iter()),
            count => counted(count, "finding"),
        };
        format!(
            "Given {given} (probability {})",
            format_ln_probability(self.0.posteriors.ln_p_evidence)
        )
    }

    fn table(&self, max_rows: usize) -> Table<'_> {
        let mut table = Table::new(["variable", "distribution"]);
        for (variable, probabilities) in self.0.posteriors.marginals.iter().take(max_rows) {
            table.push([
                variable.name().into(),
                format_distribution(variable, probabilities).into(),
            ]);
        }
        table
    }

    /// Lists the likeliest combinations of the targets' states, if `--joint` was given.
    fn joint_table(&self, max_rows: usize) -> Option<Table<'_>> {
        let mut rows: Vec<_> = self.0.joint.as_ref()?.iter().collect();
        rows.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut table = Table::new(
            self.0
                .posteriors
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
        if let Some(mpe) = &self.0.mpe {
            let probability = format_ln_probability(mpe.ln_joint - self.0.posteriors.ln_p_evidence);
            let unobserved =
                mpe.assignment.iter().filter(|(name, _)| self.0.evidence.state(name).is_none());
            let states = format_findings(unobserved);
            notes.push(format!("Most probable together ({probability}): {states}"));
        }
        if let Some(Sampling { samples, effective_samples, standard_errors, .. }) = &self.0.sampling
        {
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
            self.0.posteriors.marginals.iter().len(),
            "more variables, which --target can choose",
        )?;
        if let Some(table) = self.joint_table(MAX_TEXT_ROWS) {
            writeln!(out, "\n{table}")?;
            write_omitted_count(
                out,
                self.0.joint.as_ref().map_or(0, Vec::len),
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
        if self.0.sampling.is_some() {
            header.push("standard_error");
        }
        if self.0.mpe.is_some() {
            header.push("in_mpe");
        }
        // The standard errors come in the same order as the probabilities.
        let mut errors = self
            .0
            .sampling
            .iter()
            .flat_map(|sampling| sampling.standard_errors.iter())
            .flat_map(|(_, errors)| errors);
        let mut rows = Vec::new();
        for (variable, probabilities) in self.0.posteriors.marginals.iter() {
            let mpe_state =
                self.0.mpe.as_ref().and_then(|mpe| mpe.assignment.state(variable.name()));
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
