//! Plans a junction tree: the elimination order, and the memory layout of its buckets.
//!
//! A *bucket* is the table in which one variable is eliminated, and its *message* is the bucket
//! summed over that variable. The *root* is the last bucket. It is over the *kept* variables, which
//! are not eliminated. The *slowest* axis of a table is the outermost one in memory.

use std::ops::Range;

use super::cell_map::{Axis, CellMap};
use super::elimination::{Elimination, InteractionGraph};
use crate::limits::{check_allocation, check_memory};
use crate::variable::MISSING;
use crate::{BayesError, Network};

/// Offsets are `u32`, so no plan can take more bytes than this, whatever limit is set.
const MAX_BYTES: u64 = 32 << 30;

/// A product of probability tables, restricted to the states of the observed variables.
pub(crate) struct FactorProduct<'a> {
    pub network: &'a Network,
    /// The nodes whose tables are multiplied.
    pub nodes: &'a [usize],
    /// The state of each variable of the network, or `MISSING`. The resulting plan works for any
    /// states of the same observed variables.
    pub states: &'a [u16],
    /// The variables of the *input*, an optional extra table that the caller supplies, with the
    /// slowest axis first. None of them is observed. A dynamic network passes the previous step's
    /// belief as the input.
    pub input: &'a [usize],
    /// The variables that are not eliminated. They are the axes of the root, slowest first.
    pub kept: &'a [usize],
}

/// The origin of a table that is multiplied into a bucket.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Node(usize),
    Input,
    /// The message of an earlier bucket.
    Bucket(usize),
}

/// A table over one eliminated variable and its neighbours. That variable is the slowest axis. The
/// last bucket is the root, whose axes are the kept variables.
#[derive(Clone, Debug)]
pub(super) struct Bucket {
    /// The bucket's range in `Plan::axes`.
    pub axes: Range<usize>,
    /// The bucket's range in the workspace. Its message, the sum over its first axis, follows
    /// directly.
    pub cells: Range<usize>,
    /// The number of cells in its message.
    pub message_len: usize,
    /// The bucket's range in `Plan::operands`.
    pub operands: Range<usize>,
}

/// An unobserved variable, and the index of the bucket in which it is eliminated.
#[derive(Clone, Copy, Debug)]
struct HiddenVariable {
    variable: usize,
    bucket: usize,
}

/// An unobserved axis of a table.
#[derive(Clone, Copy)]
struct TableAxis {
    variable: usize,
    stride: usize,
}

/// The buckets of a junction tree in elimination order, with the tables to multiply into each.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The unobserved variables in ascending order.
    hidden: Vec<HiddenVariable>,
    pub(super) axes: Vec<usize>,
    pub(super) buckets: Vec<Bucket>,
    pub(super) operands: Vec<(Source, CellMap)>,
    pub(super) offsets: Vec<u32>,
}

/// An elimination order, whose cost is known before any large allocation.
pub(crate) struct PlanOutline {
    /// The unobserved variables in ascending order. The other fields refer to them by their
    /// position in this list.
    hidden: Vec<usize>,
    sizes: Vec<usize>,
    /// The source of each table, and its range in `table_axes`.
    tables: Vec<(Source, Range<usize>)>,
    /// The unobserved axes of all tables, concatenated.
    table_axes: Vec<TableAxis>,
    kept: Vec<usize>,
    elimination: Elimination,
}

impl FactorProduct<'_> {
    /// Chooses an elimination order, without allocating any bucket.
    pub(crate) fn outline(self) -> PlanOutline {
        let Self { network, nodes, states, input, kept } = self;
        let mut tables = Vec::with_capacity(nodes.len() + 1);
        let mut table_axes = Vec::with_capacity(3 * nodes.len());
        let mut add = |source, axes: &mut dyn Iterator<Item = usize>| {
            let start = table_axes.len();
            let mut stride = 1_usize;
            for variable in axes {
                if states[variable] == MISSING {
                    table_axes.push(TableAxis { variable, stride });
                }
                stride = stride.saturating_mul(network.state_count(variable));
            }
            tables.push((source, start..table_axes.len()));
        };
        for &node in nodes {
            add(Source::Node(node), &mut network.dag.family(node).rev());
        }
        if !input.is_empty() {
            add(Source::Input, &mut input.iter().rev().copied());
        }

        let mut hidden: Vec<usize> =
            table_axes.iter().map(|axis| axis.variable).chain(kept.iter().copied()).collect();
        hidden.sort_unstable();
        hidden.dedup();
        let local_index = |variable: usize| hidden.partition_point(|&other| other < variable);
        for axis in &mut table_axes {
            axis.variable = local_index(axis.variable);
        }
        let kept: Vec<usize> = kept.iter().map(|&variable| local_index(variable)).collect();
        let sizes: Vec<usize> =
            hidden.iter().map(|&variable| network.state_count(variable)).collect();

        let mut graph = InteractionGraph::new(&sizes);
        let mut members = kept.clone();
        graph.add_table(&members);
        for (_, axes) in &tables {
            members.clear();
            members.extend(table_axes[axes.clone()].iter().map(|axis| axis.variable));
            graph.add_table(&members);
        }
        let mut elimination = graph.eliminate(&kept);
        elimination.cells +=
            kept.iter().map(|&node| sizes[node] as f64).product::<f64>().min(1e300);
        PlanOutline { hidden, sizes, tables, table_axes, kept, elimination }
    }
}

impl PlanOutline {
    /// Returns the total number of cells in the buckets. Time and memory are proportional to it.
    pub(crate) fn cells(&self) -> f64 {
        self.elimination.cells
    }

    /// Estimates the memory: 8 bytes per cell, at most half as much again for messages, and a
    /// little for offsets.
    fn bytes(&self) -> f64 {
        13.0 * self.cells()
    }

    /// Fails if the plan would need more than `limit` bytes.
    pub(crate) fn check(&self, limit: u64) -> Result<(), BayesError> {
        check_memory(self.bytes(), limit.min(MAX_BYTES))
    }

    /// Lays out the buckets and maps each table into its bucket, unless that needs more than
    /// `limit` bytes.
    pub(crate) fn plan(self, limit: u64) -> Result<Plan, BayesError> {
        check_allocation(self.bytes(), limit.min(MAX_BYTES))?;
        let Self { hidden, sizes, mut tables, mut table_axes, kept, elimination } = self;
        let Elimination { order, mut neighbours, ends, .. } = elimination;
        let root = order.len();
        // All buckets order their axes by elimination, so that long runs of cells line up between
        // them.
        let mut rank = vec![0; hidden.len()];
        for (position, &node) in order.iter().chain(&kept).enumerate() {
            rank[node] = position;
        }

        let mut axes = Vec::with_capacity(neighbours.len() + rank.len());
        let mut buckets = Vec::with_capacity(root + 1);
        let mut start = 0;
        let mut end = 0;
        for position in 0..=root {
            let first = axes.len();
            let mut message_len = 1;
            if position < root {
                let bucket_neighbours = &mut neighbours[start..ends[position]];
                bucket_neighbours.sort_unstable_by_key(|&node| rank[node]);
                axes.push(order[position]);
                axes.extend(&*bucket_neighbours);
                let own_axes = table_axes.len();
                for &node in bucket_neighbours.iter().rev() {
                    table_axes.push(TableAxis { variable: node, stride: message_len });
                    message_len *= sizes[node];
                }
                tables.push((Source::Bucket(position), own_axes..table_axes.len()));
                start = ends[position];
            } else {
                axes.extend(&kept);
            }
            let cells = end..end + axes[first..].iter().map(|&node| sizes[node]).product::<usize>();
            end = cells.end + message_len;
            buckets.push(Bucket { axes: first..axes.len(), cells, message_len, operands: 0..0 });
        }

        // A table goes to the bucket of the first of its variables to be eliminated.
        let mut tables_by_bucket = Vec::with_capacity(tables.len());
        for (table, (_, own_axes)) in tables.iter().enumerate() {
            let ranks = table_axes[own_axes.clone()].iter().map(|axis| rank[axis.variable]);
            tables_by_bucket.push((ranks.fold(root, usize::min), table));
        }
        tables_by_bucket.sort_unstable();
        let mut operands = Vec::with_capacity(tables_by_bucket.len());
        let mut offsets = Vec::with_capacity(8 * tables_by_bucket.len());
        let mut stride_of = vec![0; hidden.len()];
        let mut bucket_axes = Vec::new();
        for group in tables_by_bucket.chunk_by(|(a, _), (b, _)| a == b) {
            let (position, _) = group[0];
            let bucket = &mut buckets[position];
            bucket.operands = operands.len()..operands.len() + group.len();
            for (source, own_axes) in group.iter().map(|&(_, table)| &tables[table]) {
                for axis in &table_axes[own_axes.clone()] {
                    stride_of[axis.variable] = axis.stride;
                }
                bucket_axes.clear();
                let from_fastest = axes[bucket.axes.clone()].iter().rev();
                bucket_axes.extend(from_fastest.map(|&node| Axis {
                    size: sizes[node],
                    stride: std::mem::take(&mut stride_of[node]),
                }));
                operands.push((*source, CellMap::new(&mut bucket_axes, &mut offsets)));
            }
        }
        for node in &mut axes {
            *node = hidden[*node];
        }
        let hidden = hidden
            .into_iter()
            .zip(rank)
            .map(|(variable, bucket)| HiddenVariable { variable, bucket })
            .collect();
        Ok(Plan { hidden, axes, buckets, operands, offsets })
    }
}

impl Plan {
    pub(super) fn root(&self) -> &Bucket {
        self.buckets.last().expect("there is a root")
    }

    /// The variables that are not observed.
    pub(crate) fn hidden(&self) -> impl Iterator<Item = usize> {
        self.hidden.iter().map(|hidden| hidden.variable)
    }

    /// Returns the bucket in which `variable` is eliminated, or `None` if it is observed or kept.
    pub(super) fn bucket_of(&self, variable: usize) -> Option<&Bucket> {
        let position =
            self.hidden.binary_search_by_key(&variable, |hidden| hidden.variable).ok()?;
        self.buckets[..self.buckets.len() - 1].get(self.hidden[position].bucket)
    }
}
