//! Expected counts.
//!
//! The empty cells of a row fall into holes: sets that share no family with the others, and so are
//! independent given the rest. Equal holes with equal surroundings are worked out once.

use std::collections::BTreeMap;

use faultwise_core::Generator;
use rand::RngExt;
use rayon::prelude::*;

use crate::data::missing_in;
use crate::graph::arcs;
use crate::infer::plan::{Plan, Product};
use crate::infer::run::{Case, Fold, Run};
use crate::limits::MEMORY;
use crate::variable::MISSING;
use crate::{BayesError, Network};

/// Holes are summed in this many shares, whatever the number of threads.
const MAX_SHARES: usize = 16;
/// Plans are kept between rounds while their buckets have fewer cells than this in all.
const MAX_PLANNED_CELLS: f64 = (1 << 25) as f64;

/// Variables that are empty together in some rows.
struct Hole {
    variables: Vec<usize>,
    /// They and their children.
    families: Vec<usize>,
    /// The other members of those families.
    blanket: Vec<usize>,
    /// The rows, by the states of the blanket.
    rows: BTreeMap<Vec<u16>, Vec<usize>>,
    plan: Option<Plan>,
}

pub(super) struct Expectation {
    /// For each node, the counts of the rows in which its whole family was observed.
    pub counted: Vec<Vec<f64>>,
    holes: Vec<Hole>,
}

impl Hole {
    fn new(network: &Network, children: &[Vec<usize>], variables: Vec<usize>) -> Self {
        let distinct = |nodes: &mut dyn Iterator<Item = usize>| {
            let mut nodes: Vec<usize> = nodes.collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        };
        let families =
            distinct(&mut variables.iter().flat_map(|&v| children[v].iter().copied().chain([v])));
        let members = families.iter().flat_map(|&node| network.dag.family(node));
        let blanket = distinct(&mut members.filter(|node| variables.binary_search(node).is_err()));
        Self { variables, families, blanket, rows: BTreeMap::new(), plan: None }
    }

    /// Marks this hole's variables, and none of its blanket, as not observed.
    fn product<'a>(&'a self, network: &'a Network, states: &'a mut [u16]) -> Product<'a> {
        self.variables.iter().for_each(|&node| states[node] = MISSING);
        self.blanket.iter().for_each(|&node| states[node] = 0);
        Product { network, nodes: &self.families, states, input: &[], kept: &[] }
    }

    /// Collects for each state of the blanket, and hands the run on with its log-probability and rows.
    fn each_case(
        &self,
        network: &Network,
        (run, states): &mut (Run, Vec<u16>),
        mut visit: impl FnMut(&Plan, &mut Run, &[u16], Option<f64>, &[usize]),
    ) -> Result<(), BayesError> {
        let product = self.product(network, states);
        let fresh;
        let plan = match &self.plan {
            Some(plan) => plan,
            None => {
                fresh = product.sketch().plan(MEMORY)?;
                &fresh
            }
        };
        for (around, rows) in &self.rows {
            self.blanket.iter().zip(around).for_each(|(&node, &state)| states[node] = state);
            let ln_p = run.collect(plan, &Case::new(network, states), Fold::Sum);
            visit(plan, run, states, ln_p, rows);
        }
        Ok(())
    }
}

impl Expectation {
    /// `columns` are those of the network's variables, in its order and with its codes.
    pub(super) fn new(network: &Network, columns: &[&[u16]]) -> Result<Self, BayesError> {
        let rows = columns[0].len();
        if rows == 0 {
            return Err(BayesError::NoRows);
        }
        let nodes = (0..columns.len()).into_par_iter().with_min_len(1 + (1 << 18) / rows);
        let counted = nodes.map(|node| count(network, columns, node)).collect();
        let gappy: Vec<usize> =
            (0..columns.len()).filter(|&v| missing_in(columns[v]) > 0).collect();
        let children = arcs::children(&network.dag.parents);
        let mut holes: BTreeMap<Vec<usize>, Hole> = BTreeMap::new();
        let mut open = vec![false; columns.len()];
        for row in (0..rows).take_while(|_| !gappy.is_empty()) {
            gappy.iter().for_each(|&node| open[node] = columns[node][row] == MISSING);
            for &first in &gappy {
                if !std::mem::take(&mut open[first]) {
                    continue;
                }
                let (mut variables, mut done) = (vec![first], 0);
                while let Some(&node) = variables.get(done) {
                    let near =
                        children[node].iter().chain([&node]).flat_map(|&v| network.dag.family(v));
                    variables.extend(near.filter(|&other| std::mem::take(&mut open[other])));
                    done += 1;
                }
                variables.sort_unstable();
                let hole = holes
                    .entry(variables)
                    .or_insert_with_key(|v| Hole::new(network, &children, v.clone()));
                let around = hole.blanket.iter().map(|&node| columns[node][row]).collect();
                hole.rows.entry(around).or_default().push(row);
            }
        }
        let mut holes: Vec<Hole> = holes.into_values().collect();
        let (mut states, mut planned) = (vec![0; columns.len()], 0.0);
        for hole in &mut holes {
            let sketch = hole.product(network, &mut states).sketch();
            sketch.check(MEMORY)?;
            planned += sketch.cells() + 20.0 * hole.families.len() as f64;
            hole.plan = (planned < MAX_PLANNED_CELLS).then(|| sketch.plan(MEMORY)).transpose()?;
        }
        Ok(Self { counted, holes })
    }

    pub(super) fn is_complete(&self) -> bool {
        self.holes.is_empty()
    }

    pub(super) fn ln_likelihood_of_counted(&self, network: &Network) -> f64 {
        let cells = self.counted.iter().flatten().zip(network.tables.iter().flatten());
        cells
            .filter(|cell| *cell.0 > 0.0)
            .map(|(count, probability)| count * probability.ln())
            .sum()
    }

    /// The expected counts of each table, and the log-likelihood.
    pub(super) fn expect(&self, network: &Network) -> Result<(Vec<Vec<f64>>, f64), BayesError> {
        let cells: usize = self.counted.iter().map(Vec::len).sum();
        let shares = ((1 << 24) / cells).clamp(1, MAX_SHARES).min(self.holes.len());
        let share = |share: usize| {
            let mut counts: Vec<Vec<f64>> =
                self.counted.iter().map(|t| vec![0.0; t.len()]).collect();
            let (mut scratch, mut ln_likelihood) = ((Run::default(), vec![0; counts.len()]), 0.0);
            for hole in self.holes.iter().skip(share).step_by(shares) {
                hole.each_case(network, &mut scratch, |plan, run, states, ln_p, rows| {
                    ln_likelihood += rows.len() as f64 * ln_p.unwrap_or(f64::NEG_INFINITY);
                    if ln_p.is_some() {
                        run.distribute(plan);
                        let case = Case::new(network, states);
                        run.add_families(plan, &case, rows.len() as f64, &mut counts, &mut []);
                    }
                })?;
            }
            Ok((counts, ln_likelihood))
        };
        let shares: Vec<_> =
            (0..shares).into_par_iter().map(share).collect::<Result<_, BayesError>>()?;
        let (mut counts, mut ln_likelihood) =
            (self.counted.clone(), self.ln_likelihood_of_counted(network));
        for (more, ln_more) in shares {
            counts
                .iter_mut()
                .flatten()
                .zip(more.iter().flatten())
                .for_each(|(sum, part)| *sum += part);
            ln_likelihood += ln_more;
        }
        Ok((counts, ln_likelihood))
    }

    /// Fills the empty cells of `columns` with draws from their posterior.
    pub(super) fn draw(
        &self,
        network: &Network,
        columns: &mut [Vec<u16>],
        rng: &mut Generator,
    ) -> Result<(), BayesError> {
        let (mut scratch, mut drawn) =
            ((Run::default(), vec![0; columns.len()]), vec![0; columns.len()]);
        self.holes.iter().try_for_each(|hole| {
            hole.each_case(network, &mut scratch, |plan, run, _, _, rows| {
                for &row in rows {
                    run.decide(plan, network, &mut drawn, Some(&mut || rng.random()));
                    hole.variables.iter().for_each(|&node| columns[node][row] = drawn[node]);
                }
            })
        })
    }
}

/// The counts of the rows in which `node` and its parents were all observed.
fn count(network: &Network, columns: &[&[u16]], node: usize) -> Vec<f64> {
    const BLOCK: usize = 1024;
    let size = network.tables[node].len();
    // Rows with an empty cell fall into one more.
    let mut counts = vec![0_u64; size + 1];
    for start in (0..columns[node].len()).step_by(BLOCK) {
        let mut cells = [0_u32; BLOCK];
        let cells = &mut cells[..BLOCK.min(columns[node].len() - start)];
        for member in network.dag.family(node) {
            let states = network.size(member) as u32;
            for (cell, &code) in cells.iter_mut().zip(&columns[member][start..]) {
                let empty = code == MISSING || *cell == u32::MAX;
                *cell = if empty {
                    u32::MAX
                } else {
                    cell.wrapping_mul(states).wrapping_add(code.into())
                };
            }
        }
        cells.iter().for_each(|&cell| counts[size.min(cell as usize)] += 1);
    }
    counts[..size].iter().map(|&count| count as f64).collect()
}
