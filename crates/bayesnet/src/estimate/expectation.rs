//! The E-step of expectation maximization (EM): expected counts for data with missing values.
//!
//! A *family* is a variable together with its parents. The missing values of a row fall into groups
//! that share no family with each other, and so are independent given the observed values. A group
//! depends only on its *Markov blanket*, the observed members of its families. So inference runs
//! once for each distinct combination of a group and its blanket's states, however many rows have
//! that combination.

use std::collections::BTreeMap;

use faultwise_core::Generator;
use rand::RngExt;
use rayon::prelude::*;

use crate::data::count_missing;
use crate::graph::arcs;
use crate::infer::plan::{FactorProduct, Plan};
use crate::infer::workspace::{Reduction, TableValues, Workspace};
use crate::limits::DEFAULT_MEMORY_LIMIT;
use crate::variable::MISSING;
use crate::{BayesError, Network};

/// The groups are split into at most this many shards, which are summed in parallel. The number of
/// shards does not depend on the number of threads, so neither does the rounding of the result.
const MAX_SHARDS: usize = 16;
/// Inference plans are cached between iterations, up to this many cells in total.
const MAX_PLANNED_CELLS: f64 = (1 << 25) as f64;

/// Variables that are missing together in some rows, and are connected through shared families.
struct MissingGroup {
    variables: Vec<usize>,
    /// The nodes whose tables involve these variables: they themselves and their children.
    families: Vec<usize>,
    /// The other members of those families, which form the group's Markov blanket.
    blanket: Vec<usize>,
    /// The rows that have this group, keyed by the states of the blanket.
    rows: BTreeMap<Vec<u16>, Vec<usize>>,
    plan: Option<Plan>,
}

/// A data set, prepared for repeated E-steps.
pub(super) struct Expectation {
    /// For each node, the counts of the rows in which its whole family was observed.
    pub observed_counts: Vec<Vec<f64>>,
    groups: Vec<MissingGroup>,
}

impl MissingGroup {
    fn new(network: &Network, children: &[Vec<usize>], variables: Vec<usize>) -> Self {
        let distinct = |nodes: &mut dyn Iterator<Item = usize>| {
            let mut nodes: Vec<usize> = nodes.collect();
            nodes.sort_unstable();
            nodes.dedup();
            nodes
        };
        let families = distinct(
            &mut variables.iter().flat_map(|&node| children[node].iter().copied().chain([node])),
        );
        let members = families.iter().flat_map(|&node| network.dag.family(node));
        let blanket = distinct(&mut members.filter(|node| variables.binary_search(node).is_err()));
        Self { variables, families, blanket, rows: BTreeMap::new(), plan: None }
    }

    /// Marks this group's variables as missing and its blanket as observed, and returns the product
    /// of its families' tables.
    fn product<'a>(&'a self, network: &'a Network, states: &'a mut [u16]) -> FactorProduct<'a> {
        for &node in &self.variables {
            states[node] = MISSING;
        }
        for &node in &self.blanket {
            states[node] = 0;
        }
        FactorProduct { network, nodes: &self.families, states, input: &[], kept: &[] }
    }

    /// Runs the collect pass for each combination of the blanket's states. `visit` receives the
    /// result, its log-probability, and the rows that have that combination.
    fn for_each_blanket_state(
        &self,
        network: &Network,
        workspace: &mut Workspace,
        states: &mut [u16],
        mut visit: impl FnMut(&Plan, &mut Workspace, &[u16], Option<f64>, &[usize]),
    ) -> Result<(), BayesError> {
        let product = self.product(network, states);
        let uncached_plan;
        let plan = match &self.plan {
            Some(plan) => plan,
            None => {
                uncached_plan = product.outline().plan(DEFAULT_MEMORY_LIMIT)?;
                &uncached_plan
            }
        };
        for (blanket_states, rows) in &self.rows {
            for (&node, &state) in self.blanket.iter().zip(blanket_states) {
                states[node] = state;
            }
            let ln_p = workspace.collect(plan, &TableValues::new(network, states), Reduction::Sum);
            visit(plan, workspace, states, ln_p, rows);
        }
        Ok(())
    }
}

impl Expectation {
    /// Prepares `columns`, which must follow the network's order of variables and its state codes.
    pub(super) fn new(network: &Network, columns: &[&[u16]]) -> Result<Self, BayesError> {
        let rows = columns[0].len();
        if rows == 0 {
            return Err(BayesError::NoRows);
        }
        // Each parallel task counts at least 2^18 values, so that small data sets stay on one
        // thread.
        let nodes = (0..columns.len()).into_par_iter().with_min_len(1 + (1 << 18) / rows);
        let observed_counts = nodes.map(|node| count_family(network, columns, node)).collect();
        let incomplete_columns: Vec<usize> =
            (0..columns.len()).filter(|&node| count_missing(columns[node]) > 0).collect();
        let children = arcs::children(&network.dag.parents);
        let mut groups: BTreeMap<Vec<usize>, MissingGroup> = BTreeMap::new();
        let mut unassigned = vec![false; columns.len()];
        let rows_to_scan = if incomplete_columns.is_empty() { 0 } else { rows };
        #[expect(clippy::needless_range_loop, reason = "`row` indexes each column, not `columns`")]
        for row in 0..rows_to_scan {
            for &node in &incomplete_columns {
                unassigned[node] = columns[node][row] == MISSING;
            }
            for &first in &incomplete_columns {
                if !std::mem::take(&mut unassigned[first]) {
                    continue;
                }
                // A breadth-first search finds the missing variables that are connected to `first`.
                let mut variables = vec![first];
                let mut done = 0;
                while let Some(&node) = variables.get(done) {
                    let neighbours = children[node]
                        .iter()
                        .chain([&node])
                        .flat_map(|&child| network.dag.family(child));
                    variables
                        .extend(neighbours.filter(|&other| std::mem::take(&mut unassigned[other])));
                    done += 1;
                }
                variables.sort_unstable();
                let group = groups.entry(variables).or_insert_with_key(|variables| {
                    MissingGroup::new(network, &children, variables.clone())
                });
                let blanket_states = group.blanket.iter().map(|&node| columns[node][row]).collect();
                group.rows.entry(blanket_states).or_default().push(row);
            }
        }
        let mut groups: Vec<MissingGroup> = groups.into_values().collect();
        let mut states = vec![0; columns.len()];
        let mut planned_cells = 0.0;
        for group in &mut groups {
            let outline = group.product(network, &mut states).outline();
            outline.check(DEFAULT_MEMORY_LIMIT)?;
            // A plan also stores bookkeeping for each table, which is counted as 20 cells.
            planned_cells += outline.cells() + 20.0 * group.families.len() as f64;
            if planned_cells < MAX_PLANNED_CELLS {
                group.plan = Some(outline.plan(DEFAULT_MEMORY_LIMIT)?);
            }
        }
        Ok(Self { observed_counts, groups })
    }

    /// Whether no value is missing.
    pub(super) fn is_complete(&self) -> bool {
        self.groups.is_empty()
    }

    /// The part of the log-likelihood that comes from fully observed families.
    pub(super) fn ln_likelihood_of_observed_counts(&self, network: &Network) -> f64 {
        let cells = self.observed_counts.iter().flatten().zip(network.tables.iter().flatten());
        cells
            .filter(|&(&observed, _)| observed > 0.0)
            .map(|(observed, probability)| observed * probability.ln())
            .sum()
    }

    /// Returns the expected counts for each table, and the log-likelihood.
    pub(super) fn expected_counts(
        &self,
        network: &Network,
    ) -> Result<(Vec<Vec<f64>>, f64), BayesError> {
        let cells: usize = self.observed_counts.iter().map(Vec::len).sum();
        // Each shard has its own copy of the counts, so large tables get fewer shards. The copies
        // then total about 2^24 cells (128 MiB) at most, unless one copy alone is larger.
        let shards = ((1 << 24) / cells).clamp(1, MAX_SHARDS).min(self.groups.len());
        let shard = |shard: usize| {
            let mut counts: Vec<Vec<f64>> =
                self.observed_counts.iter().map(|table| vec![0.0; table.len()]).collect();
            let mut workspace = Workspace::default();
            let mut states = vec![0; counts.len()];
            let mut ln_likelihood = 0.0;
            for group in self.groups.iter().skip(shard).step_by(shards) {
                group.for_each_blanket_state(
                    network,
                    &mut workspace,
                    &mut states,
                    |plan, workspace, states, ln_p, rows| {
                        ln_likelihood += rows.len() as f64 * ln_p.unwrap_or(f64::NEG_INFINITY);
                        if ln_p.is_some() {
                            workspace.distribute(plan);
                            let values = TableValues::new(network, states);
                            workspace.add_expected_counts(
                                plan,
                                &values,
                                rows.len() as f64,
                                &mut counts,
                                &mut [],
                            );
                        }
                    },
                )?;
            }
            Ok((counts, ln_likelihood))
        };
        let shards: Vec<_> =
            (0..shards).into_par_iter().map(shard).collect::<Result<_, BayesError>>()?;
        let mut counts = self.observed_counts.clone();
        let mut ln_likelihood = self.ln_likelihood_of_observed_counts(network);
        for (shard_counts, shard_ln_likelihood) in shards {
            for (sum, part) in counts.iter_mut().flatten().zip(shard_counts.iter().flatten()) {
                *sum += part;
            }
            ln_likelihood += shard_ln_likelihood;
        }
        Ok((counts, ln_likelihood))
    }

    /// Fills the missing values of `columns` with draws from their posterior.
    pub(super) fn draw(
        &self,
        network: &Network,
        columns: &mut [Vec<u16>],
        rng: &mut Generator,
    ) -> Result<(), BayesError> {
        let mut workspace = Workspace::default();
        let mut states = vec![0; columns.len()];
        let mut drawn = vec![0; columns.len()];
        for group in &self.groups {
            group.for_each_blanket_state(
                network,
                &mut workspace,
                &mut states,
                |plan, workspace, _, _, rows| {
                    for &row in rows {
                        workspace.assign_states(
                            plan,
                            network,
                            &mut drawn,
                            Some(&mut || rng.random()),
                        );
                        for &node in &group.variables {
                            columns[node][row] = drawn[node];
                        }
                    }
                },
            )?;
        }
        Ok(())
    }
}

/// Counts the rows in which `node` and all its parents were observed, for each cell of its table.
fn count_family(network: &Network, columns: &[&[u16]], node: usize) -> Vec<f64> {
    const BLOCK: usize = 1024;
    let size = network.tables[node].len();
    // One extra cell collects the rows with a missing value.
    let mut counts = vec![0_u64; size + 1];
    for start in (0..columns[node].len()).step_by(BLOCK) {
        let mut cells = [0_u32; BLOCK];
        let cells = &mut cells[..BLOCK.min(columns[node].len() - start)];
        for member in network.dag.family(node) {
            let states = network.state_count(member) as u32;
            for (cell, &code) in cells.iter_mut().zip(&columns[member][start..]) {
                let is_missing = code == MISSING || *cell == u32::MAX;
                *cell = if is_missing {
                    u32::MAX
                } else {
                    cell.wrapping_mul(states).wrapping_add(code.into())
                };
            }
        }
        for &cell in cells.iter() {
            counts[size.min(cell as usize)] += 1;
        }
    }
    counts[..size].iter().map(|&total| total as f64).collect()
}
