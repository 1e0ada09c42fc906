//! A network's arcs, as a table and as a picture.

use std::collections::HashSet;
use std::io::{self, Write};

use anyhow::Result;
use faultwise_bayesnet::{Data, Evidence, Marginals, Network, Strength};
use faultwise_core::Seed;
use faultwise_report::{Cell, Edge, GraphChart, Node, Page, Table, counted};
use serde::Serialize;

use super::SCREENFUL;
use crate::console::Answer;

/// The rows that are drawn to measure the arcs of a network that comes without data.
const SAMPLED_ROWS: usize = 20_000;
const SAMPLED_CELLS: usize = 40_000_000;
/// A page shows the priors only if this much memory gives them.
const MEMORY_FOR_PRIORS: u64 = 256 << 20;
const BITS: &str = "Bits are what a parent tells about its child beyond the other parents.";

#[derive(Serialize)]
pub(crate) struct Arcs<'a> {
    #[serde(skip)]
    network: &'a Network,
    #[serde(skip)]
    dynamic: bool,
    /// Of a dynamic network, only the arcs of a transition.
    strengths: Vec<Arc<'a>>,
}

#[derive(Serialize)]
struct Arc<'a> {
    from: &'a str,
    to: &'a str,
    bits: f64,
    /// Whether an equivalent graph has it the other way round.
    reversible: bool,
}

impl<'a> Arcs<'a> {
    pub(crate) fn new(network: &'a Network, data: &Data, dynamic: bool) -> Result<Self> {
        let class = match dynamic {
            true => faultwise_bayesnet::DynamicNetwork::new(network.clone())?.transition_class(),
            false => network.dag().cpdag(),
        };
        let mut strengths = network.dag().strengths(data)?;
        strengths.retain(|arc| !dynamic || arc.to.ends_with("_t"));
        let arc = |Strength { from, to, bits, .. }| Arc {
            from,
            to,
            bits,
            reversible: !class.has_arc(from, to),
        };
        Ok(Self { network, dynamic, strengths: strengths.into_iter().map(arc).collect() })
    }

    /// Takes the arcs that lead from a `cause` to what is none as fixed.
    pub(crate) fn with_causes(mut self, is_cause: impl Fn(&str) -> bool) -> Self {
        for arc in &mut self.strengths {
            arc.reversible &= !is_cause(arc.from) || is_cause(arc.to);
        }
        self
    }

    pub(super) fn by_sampling(network: &'a Network, dynamic: bool, seed: Seed) -> Result<Self> {
        let rows = SAMPLED_ROWS.min(SAMPLED_CELLS / network.variables().len());
        Self::new(network, &network.sample(rows, seed)?, dynamic)
    }

    pub(super) fn summary(&self) -> String {
        let (arcs, nodes) = (self.strengths.len(), self.network.variables().len());
        match self.dynamic {
            true => format!(
                "{} among {}",
                counted(arcs, "transition arc"),
                counted(nodes / 2, "variable")
            ),
            false => format!("{} among {}", counted(arcs, "arc"), counted(nodes, "variable")),
        }
    }

    fn table(&self, most: usize, bits: fn(f64) -> Cell<'a>) -> Table<'a> {
        let mut table = Table::new(["from", "to", "bits", "direction"]);
        for arc in self.strengths.iter().take(most) {
            let direction = if arc.reversible { "either" } else { "fixed" };
            table.push([arc.from.into(), arc.to.into(), bits(arc.bits), direction.into()]);
        }
        table
    }

    /// Adds the picture, with each variable's prior distribution if that is within easy reach.
    pub(super) fn add_with_priors(&self, page: Page<'a>) -> Page<'a> {
        let query = self.network.query(Evidence::new()).ok().filter(|_| !self.dynamic);
        let priors = query.and_then(|query| query.memory(MEMORY_FOR_PRIORS).all_posteriors().ok());
        let bars = |name: &str| distribution(&priors.as_ref()?.marginals, name);
        self.add_table(self.add_graph(page, bars, &Evidence::new()))
    }

    /// Adds the graph, with the `bars` of each node that has some.
    pub(crate) fn add_graph(
        &self,
        page: Page<'a>,
        bars: impl Fn(&str) -> Option<Vec<(String, f64)>>,
        evidence: &Evidence,
    ) -> Page<'a> {
        let sources: HashSet<&str> = self.strengths.iter().map(|arc| arc.from).collect();
        let mut chart = GraphChart::new("The network");
        for name in self.network.dag().nodes() {
            let (node, earlier) = (Node::new(name), self.dynamic && name.ends_with("_0"));
            chart = match evidence.state(name) {
                _ if earlier && !sources.contains(&**name) => chart,
                _ if earlier => chart.node(node.muted()),
                Some(state) => chart.node(node.highlighted().bars([(state, 1.0)])),
                None => chart.node(node.bars(bars(name).unwrap_or_default())),
            };
        }
        let strongest = self.strengths.first().map_or(1.0, |arc| arc.bits);
        for arc in &self.strengths {
            let edge = Edge::new(arc.from, arc.to).strength((arc.bits / strongest).sqrt());
            let edge = edge.note(format!("{:.3} bits", arc.bits));
            chart = chart.edge(if arc.reversible { edge.reversible() } else { edge });
        }
        let mut legend = "A heavier arrow tells more about its end. One with a hollow head could as well point the other way.".to_owned();
        legend += if self.dynamic { " Grey boxes are the step before." } else { "" };
        legend += if evidence.iter().len() > 0 { " Yellow boxes were observed." } else { "" };
        match chart.svg() {
            Ok(svg) => page.chart(svg).paragraph(legend),
            Err(error) => page.paragraph(format!("There is no picture: {error}.")),
        }
    }

    pub(super) fn add_table(&self, page: Page<'a>) -> Page<'a> {
        page.heading("Arcs")
            .paragraph(BITS)
            .table(self.table(usize::MAX, |bits| Cell::Rounded(bits, 4)))
    }
}

/// The states of the variable called `name`, with their probabilities.
pub(super) fn distribution(marginals: &Marginals<'_>, name: &str) -> Option<Vec<(String, f64)>> {
    let (variable, probabilities) = marginals.iter().find(|pair| pair.0.name() == name)?;
    Some(variable.states().iter().cloned().zip(probabilities.iter().copied()).collect())
}

impl Answer for Arcs<'_> {
    fn text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.strengths.is_empty() {
            return Ok(());
        }
        writeln!(out, "\n{}", self.table(SCREENFUL, |bits| Cell::Rounded(bits, 3)))?;
        super::more(out, self.strengths.len(), "weaker arcs")?;
        writeln!(out, "\n{BITS}")?;
        if self.strengths.iter().any(|arc| arc.reversible) {
            writeln!(out, "Where the direction is \"either\", observations alone cannot tell it.")?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        self.table(usize::MAX, Cell::Number).write_csv(out)
    }
}
