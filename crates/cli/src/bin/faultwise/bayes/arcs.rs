//! A network's arcs with their strengths, shown as a table and as a graph.
//!
//! The *strength* of an arc is what the parent tells about the child beyond the child's other
//! parents, in bits.

use std::collections::HashSet;
use std::io::{self, Write};

use anyhow::Result;
pub(crate) use faultwise::bayes::NetworkKind;
use faultwise::bayes::{ArcStrength, Learned, arc_strengths};
use faultwise_bayesnet::{Data, Evidence, Marginals, Network};
use faultwise_core::Seed;
use faultwise_report::{Cell, Edge, GraphChart, Node, Page, Table, counted};
use serde::Serialize;

use super::text::{MAX_TEXT_ROWS, write_omitted_count};
use crate::console::Answer;

/// For a network that comes without data, the strengths are measured on this many sampled rows.
const SAMPLED_ROWS: usize = 20_000;
/// A very wide network gets fewer rows, so that the sample has at most this many cells.
const MAX_SAMPLED_CELLS: usize = 40_000_000;
/// A page shows the prior distributions only if they can be computed within this many bytes.
const MEMORY_FOR_PRIORS: u64 = 256 << 20;
const BITS_LEGEND: &str = "Bits are what a parent tells about its child beyond the other parents.";

/// The arcs of a network, from the strongest to the weakest.
#[derive(Serialize)]
pub(crate) struct Arcs<'a> {
    #[serde(skip)]
    network: &'a Network,
    #[serde(skip)]
    kind: NetworkKind,
    /// For a dynamic network, this holds only the arcs that lead into the current step.
    strengths: Vec<ArcStrength>,
}

impl<'a> Arcs<'a> {
    /// Measures the strength of each arc on `data`.
    pub(crate) fn new(network: &'a Network, data: &Data, kind: NetworkKind) -> Result<Self> {
        Ok(Self { network, kind, strengths: arc_strengths(network, data, kind)? })
    }

    pub(super) fn of_learned(learned: &'a Learned) -> Self {
        Self { network: &learned.network, kind: learned.kind, strengths: learned.strengths.clone() }
    }

    /// Fixes the direction of each arc that leads from a known cause to any other kind of variable.
    pub(crate) fn with_causes(mut self, is_cause: impl Fn(&str) -> bool) -> Self {
        for arc in &mut self.strengths {
            if is_cause(&arc.from) && !is_cause(&arc.to) {
                arc.reversible = false;
            }
        }
        self
    }

    /// Measures the strength of each arc on rows sampled from the network.
    pub(super) fn by_sampling(network: &'a Network, kind: NetworkKind, seed: Seed) -> Result<Self> {
        let rows = SAMPLED_ROWS.min(MAX_SAMPLED_CELLS / network.variables().len());
        Self::new(network, &network.sample(rows, seed)?, kind)
    }

    /// Counts the arcs and the variables, in words.
    pub(super) fn summary(&self) -> String {
        let arcs = self.strengths.len();
        let nodes = self.network.variables().len();
        if self.kind == NetworkKind::Dynamic {
            // A dynamic network has two nodes for each variable.
            format!("{} among {}", counted(arcs, "transition arc"), counted(nodes / 2, "variable"))
        } else {
            format!("{} among {}", counted(arcs, "arc"), counted(nodes, "variable"))
        }
    }

    /// Lists the `max_rows` strongest arcs. `bits_cell` formats a strength.
    fn table(&self, max_rows: usize, bits_cell: fn(f64) -> Cell<'a>) -> Table<'a> {
        let mut table = Table::new(["from", "to", "bits", "direction"]);
        for arc in self.strengths.iter().take(max_rows) {
            let direction = if arc.reversible { "either" } else { "fixed" };
            table.push([
                arc.from.clone().into(),
                arc.to.clone().into(),
                bits_cell(arc.bits),
                direction.into(),
            ]);
        }
        table
    }

    /// Adds the graph and the table of arcs. The nodes of a static network show their prior
    /// distributions, unless those take too much memory to compute.
    pub(super) fn add_with_priors(&self, page: Page<'a>) -> Page<'a> {
        let priors = match self.network.query(Evidence::new()) {
            Ok(query) if self.kind == NetworkKind::Static => {
                query.memory(MEMORY_FOR_PRIORS).all_posteriors().ok()
            }
            _ => None,
        };
        let bars = |name: &str| distribution(&priors.as_ref()?.marginals, name);
        self.add_table(self.add_graph(page, bars, &Evidence::new()))
    }

    /// Adds the graph. `bars` gives the distribution to draw in a node, if there is one.
    pub(crate) fn add_graph(
        &self,
        page: Page<'a>,
        bars: impl Fn(&str) -> Option<Vec<(String, f64)>>,
        evidence: &Evidence,
    ) -> Page<'a> {
        let sources: HashSet<&str> = self.strengths.iter().map(|arc| arc.from.as_str()).collect();
        let mut chart = GraphChart::new("The network");
        for name in self.network.dag().nodes() {
            let node = Node::new(name);
            if self.kind == NetworkKind::Dynamic && name.ends_with("_0") {
                // A node of the previous step matters only if it influences the current step.
                if sources.contains(name.as_str()) {
                    chart = chart.node(node.muted());
                }
            } else if let Some(state) = evidence.state(name) {
                chart = chart.node(node.highlighted().bars([(state, 1.0)]));
            } else {
                chart = chart.node(node.bars(bars(name).unwrap_or_default()));
            }
        }
        let strongest = self.strengths.first().map_or(1.0, |arc| arc.bits);
        for arc in &self.strengths {
            let edge = Edge::new(&arc.from, &arc.to).strength((arc.bits / strongest).sqrt());
            let edge = edge.note(format!("{:.3} bits", arc.bits));
            chart = chart.edge(if arc.reversible { edge.reversible() } else { edge });
        }
        let mut legend = String::from(
            "A thicker arrow is a stronger dependence. \
             An arrow with a hollow head could equally point the other way.",
        );
        if self.kind == NetworkKind::Dynamic {
            legend += " Grey boxes are the step before.";
        }
        if evidence.iter().len() > 0 {
            legend += " Yellow boxes were observed.";
        }
        match chart.svg() {
            Ok(svg) => page.chart(svg).paragraph(legend),
            Err(error) => page.paragraph(format!("There is no picture: {error}.")),
        }
    }

    pub(super) fn add_table(&self, page: Page<'a>) -> Page<'a> {
        page.heading("Arcs")
            .paragraph(BITS_LEGEND)
            .table(self.table(usize::MAX, |bits| Cell::Rounded(bits, 4)))
    }
}

/// Returns the states of the variable called `name`, with their probabilities.
pub(super) fn distribution(marginals: &Marginals<'_>, name: &str) -> Option<Vec<(String, f64)>> {
    let (variable, probabilities) =
        marginals.iter().find(|(variable, _)| variable.name() == name)?;
    Some(variable.states().iter().cloned().zip(probabilities.iter().copied()).collect())
}

impl Answer for Arcs<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.strengths.is_empty() {
            return Ok(());
        }
        writeln!(out, "\n{}", self.table(MAX_TEXT_ROWS, |bits| Cell::Rounded(bits, 3)))?;
        write_omitted_count(out, self.strengths.len(), "weaker arcs")?;
        writeln!(out, "\n{BITS_LEGEND}")?;
        if self.strengths.iter().any(|arc| arc.reversible) {
            writeln!(out, "Where the direction is \"either\", observations alone cannot tell it.")?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.table(usize::MAX, Cell::Number).write_csv(out)
    }
}
