//! A junction tree, laid out in memory.

use std::ops::Range;

use super::elimination::{Elimination, Graph};
use super::map::Map;
use crate::limits::{check_memory, check_room};
use crate::variable::MISSING;
use crate::{BayesError, Network};

/// Offsets are `u32`, so no plan takes more bytes than this, whatever the limit.
const MAX_BYTES: u64 = 32 << 30;

/// What a plan is for: the product of some tables, at the states of the observed variables.
pub(crate) struct Product<'a> {
    pub network: &'a Network,
    /// The nodes whose tables are in it.
    pub nodes: &'a [usize],
    /// For each variable of the network, its state or `MISSING`. A plan serves any states of the
    /// same variables.
    pub states: &'a [u16],
    /// The axes of one more table, the input, from the slowest. None is observed.
    pub input: &'a [usize],
    /// The variables that are not summed out: the axes of the root, from the slowest.
    pub kept: &'a [usize],
}

/// Where a table that is multiplied into a bucket comes from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    Node(usize),
    Input,
    /// The message of an earlier bucket.
    Bucket(usize),
}

/// A table over one variable, its slowest axis, and that variable's neighbours. The last bucket is
/// the root, over the kept variables.
#[derive(Clone, Debug)]
pub(super) struct Bucket {
    /// Its part of `Plan::axes`.
    pub axes: Range<usize>,
    /// Its part of a run's cells. Its message, the sum over its first axis, follows.
    pub cells: Range<usize>,
    pub message: usize,
    pub operands: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The unobserved variables, sorted, each with its bucket.
    hidden: Vec<(usize, usize)>,
    pub(super) axes: Vec<usize>,
    pub(super) buckets: Vec<Bucket>,
    pub(super) operands: Vec<(Source, Map)>,
    pub(super) offsets: Vec<u32>,
}

/// An order of elimination, whose cost is known before anything is allocated.
pub(crate) struct Sketch {
    /// The unobserved variables, sorted. The rest of the sketch numbers them by their place here.
    hidden: Vec<usize>,
    sizes: Vec<usize>,
    /// Each table, and its part of `strides`.
    tables: Vec<(Source, Range<usize>)>,
    /// The unobserved axes of all tables, each with its stride.
    strides: Vec<(usize, usize)>,
    kept: Vec<usize>,
    elimination: Elimination,
}

impl Product<'_> {
    pub(crate) fn sketch(self) -> Sketch {
        let Self { network, nodes, states, input, kept } = self;
        let (mut tables, mut strides) =
            (Vec::with_capacity(nodes.len() + 1), Vec::with_capacity(3 * nodes.len()));
        let mut add = |source, axes: &mut dyn Iterator<Item = usize>| {
            let (start, mut stride) = (strides.len(), 1_usize);
            for variable in axes {
                strides.extend((states[variable] == MISSING).then_some((variable, stride)));
                stride = stride.saturating_mul(network.size(variable));
            }
            tables.push((source, start..strides.len()));
        };
        nodes.iter().for_each(|&node| add(Source::Node(node), &mut network.dag.family(node).rev()));
        if !input.is_empty() {
            add(Source::Input, &mut input.iter().rev().copied());
        }

        let mut hidden: Vec<usize> =
            strides.iter().map(|axis| axis.0).chain(kept.iter().copied()).collect();
        hidden.sort_unstable();
        hidden.dedup();
        let local = |variable: usize| hidden.partition_point(|&other| other < variable);
        strides.iter_mut().for_each(|axis| axis.0 = local(axis.0));
        let kept: Vec<usize> = kept.iter().map(|&variable| local(variable)).collect();
        let sizes: Vec<usize> = hidden.iter().map(|&variable| network.size(variable)).collect();

        let (mut graph, mut members) = (Graph::new(&sizes), kept.clone());
        graph.add_table(&members);
        for (_, axes) in &tables {
            members.clear();
            members.extend(strides[axes.clone()].iter().map(|axis| axis.0));
            graph.add_table(&members);
        }
        let mut elimination = graph.eliminate(&kept);
        elimination.cells +=
            kept.iter().map(|&node| sizes[node] as f64).product::<f64>().min(1e300);
        Sketch { hidden, sizes, tables, strides, kept, elimination }
    }
}

impl Sketch {
    /// The cells of all buckets, which time and memory grow with.
    pub(crate) fn cells(&self) -> f64 {
        self.elimination.cells
    }

    /// Messages add at most half to the buckets, and offsets a little.
    fn bytes(&self) -> f64 {
        13.0 * self.cells()
    }

    pub(crate) fn check(&self, limit: u64) -> Result<(), BayesError> {
        check_memory(self.bytes(), limit.min(MAX_BYTES))
    }

    pub(crate) fn plan(self, limit: u64) -> Result<Plan, BayesError> {
        check_room(self.bytes(), limit.min(MAX_BYTES))?;
        let Self { hidden, sizes, mut tables, mut strides, kept, elimination } = self;
        let Elimination { order, mut neighbours, ends, .. } = elimination;
        let root = order.len();
        // Axes go in the order of elimination everywhere, so that long stretches of tables line up.
        let mut rank = vec![0; hidden.len()];
        order.iter().chain(&kept).enumerate().for_each(|(at, &node)| rank[node] = at);

        let (mut axes, mut buckets) =
            (Vec::with_capacity(neighbours.len() + rank.len()), Vec::with_capacity(root + 1));
        let (mut start, mut end) = (0, 0);
        for at in 0..=root {
            let first = axes.len();
            let mut message = 1;
            if at < root {
                let around = &mut neighbours[start..ends[at]];
                around.sort_unstable_by_key(|&node| rank[node]);
                axes.push(order[at]);
                axes.extend(&*around);
                let own = strides.len();
                for &node in around.iter().rev() {
                    strides.push((node, message));
                    message *= sizes[node];
                }
                tables.push((Source::Bucket(at), own..strides.len()));
                start = ends[at];
            } else {
                axes.extend(&kept);
            }
            let cells = end..end + axes[first..].iter().map(|&node| sizes[node]).product::<usize>();
            end = cells.end + message;
            buckets.push(Bucket { axes: first..axes.len(), cells, message, operands: 0..0 });
        }

        // A table goes to the bucket of the first of its variables to be eliminated.
        let home = |(table, (_, own)): (usize, &(Source, Range<usize>))| {
            (strides[own.clone()].iter().map(|axis| rank[axis.0]).fold(root, usize::min), table)
        };
        let mut homes: Vec<(usize, usize)> = tables.iter().enumerate().map(home).collect();
        homes.sort_unstable();
        let (mut operands, mut offsets) =
            (Vec::with_capacity(homes.len()), Vec::with_capacity(8 * homes.len()));
        let (mut stride_of, mut walk) = (vec![0; hidden.len()], Vec::new());
        for group in homes.chunk_by(|a, b| a.0 == b.0) {
            let bucket = &mut buckets[group[0].0];
            bucket.operands = operands.len()..operands.len() + group.len();
            for (source, own) in group.iter().map(|&(_, table)| &tables[table]) {
                strides[own.clone()].iter().for_each(|&(node, stride)| stride_of[node] = stride);
                walk.clear();
                let from_fastest = axes[bucket.axes.clone()].iter().rev();
                walk.extend(
                    from_fastest.map(|&node| (sizes[node], std::mem::take(&mut stride_of[node]))),
                );
                operands.push((*source, Map::new(&mut walk, &mut offsets)));
            }
        }
        axes.iter_mut().for_each(|node| *node = hidden[*node]);
        let hidden = hidden.into_iter().zip(rank).collect();
        Ok(Plan { hidden, axes, buckets, operands, offsets })
    }
}

impl Plan {
    pub(super) fn root(&self) -> &Bucket {
        self.buckets.last().expect("there is a root")
    }

    /// The variables that are not observed.
    pub(crate) fn hidden(&self) -> impl Iterator<Item = usize> {
        self.hidden.iter().map(|pair| pair.0)
    }

    /// The bucket that `variable` is eliminated in, if it is.
    pub(super) fn bucket_of(&self, variable: usize) -> Option<&Bucket> {
        let at = self.hidden.binary_search_by_key(&variable, |pair| pair.0).ok()?;
        self.buckets[..self.buckets.len() - 1].get(self.hidden[at].1)
    }
}
