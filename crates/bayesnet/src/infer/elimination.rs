//! Chooses the order in which variables are eliminated.
//!
//! Eliminating a variable creates its *bucket*, a table over it and its neighbours, and connects
//! all those neighbours. The new edges are called *fill-in*.
//!
//! The order is built greedily with the min-fill heuristic, which always picks the variable that
//! adds the fewest such edges. If the resulting buckets are large, three variants that also weigh
//! the bucket's size are tried, and the order with the fewest cells wins. Each node's cost is
//! updated incrementally, and kept in a priority queue.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::arcs::BitMatrix;

/// The search gives up when a bucket would have more than `2^MAX_BUCKET_BITS` cells.
const MAX_BUCKET_BITS: f64 = 50.0;
/// Other heuristics are tried only above this many cells per variable. A smaller plan runs in less
/// time than it takes to find another order.
const CHEAP_CELLS_PER_VARIABLE: f64 = 4096.0;

/// The rule for choosing the next variable to eliminate.
#[derive(Clone, Copy)]
enum Heuristic {
    /// The fewest fill-in edges between its neighbours, with ties going to the smallest bucket.
    MinFill,
    /// The lowest value of `log2(bucket size) + weight * fill-in edges`.
    WeightedFill(f64),
}

/// An elimination order, with the bucket of each variable.
pub(super) struct Elimination {
    pub order: Vec<usize>,
    /// The neighbours that each variable had when it was eliminated, concatenated.
    pub neighbours: Vec<usize>,
    /// Where each variable's part of `neighbours` ends.
    pub ends: Vec<usize>,
    /// The total number of cells in the buckets. If the search gave up, this and `order` are
    /// incomplete.
    pub cells: f64,
}

/// The remaining variables, with an edge between any two that share a table or a bucket.
#[derive(Clone)]
pub(super) struct InteractionGraph<'a> {
    sizes: &'a [usize],
    edges: BitMatrix,
    nodes: Vec<Node>,
    /// The nodes whose cost may have changed, and that must be queued again.
    stale: Vec<usize>,
}

/// The statistics of one remaining variable, from which its cost is computed.
#[derive(Clone, Copy)]
struct Node {
    /// The base-2 logarithm of the number of states, times 1024 so that it can be an integer.
    bits: u64,
    degree: u64,
    /// The number of edges among its neighbours.
    triangles: u64,
    /// The sum of `bits` over itself and its neighbours.
    bucket_bits: u64,
    /// Its latest entry in the queue. Other entries for this node are stale.
    queued: u64,
}

impl Node {
    /// Returns the node's priority, where the lowest goes first. A node that needs no fill-in
    /// edge comes before all others, because eliminating it cannot make the order worse.
    fn cost(&self, heuristic: Heuristic) -> u64 {
        // The fill-in is the number of pairs of neighbours that are not yet connected. The bucket's
        // size is capped at 2^16 where it only breaks ties, and any fill-in costs at least 2^17.
        let fill = self.degree * self.degree.saturating_sub(1) / 2 - self.triangles;
        match heuristic {
            _ if fill == 0 => self.bucket_bits.min(1 << 16),
            Heuristic::MinFill => (fill << 17) + self.bucket_bits.min(1 << 16),
            Heuristic::WeightedFill(weight) => {
                (1 << 17) + self.bucket_bits + (weight * 1024.0 * fill as f64) as u64
            }
        }
    }
}

impl<'a> InteractionGraph<'a> {
    pub(super) fn new(sizes: &'a [usize]) -> Self {
        let node = |&size: &usize| {
            let bits = (1024.0 * (size as f32).log2()) as u64;
            Node { bits, degree: 0, triangles: 0, bucket_bits: bits, queued: u64::MAX }
        };
        let nodes = sizes.iter().map(node).collect();
        Self { sizes, edges: BitMatrix::new(sizes.len()), nodes, stale: Vec::new() }
    }

    /// Adds an edge between every two of `members`. Their common neighbours become cheaper, and are
    /// appended to `stale`.
    fn join_all(&mut self, members: &[usize]) {
        for (position, &a) in members.iter().enumerate() {
            for &b in &members[..position] {
                if self.edges.get(a, b) {
                    continue;
                }
                let first_new = self.stale.len();
                self.edges.common(a, b, &mut self.stale);
                for &shared in &self.stale[first_new..] {
                    self.nodes[shared].triangles += 1;
                }
                for (node, other) in [(a, b), (b, a)] {
                    self.edges.set(node, other, true);
                    self.nodes[node].degree += 1;
                    self.nodes[node].triangles += (self.stale.len() - first_new) as u64;
                    self.nodes[node].bucket_bits += self.nodes[other].bits;
                }
            }
        }
    }

    /// Records that these variables share a table.
    pub(super) fn add_table(&mut self, members: &[usize]) {
        self.join_all(members);
        self.stale.clear();
    }

    /// Returns the best order found for all variables except `kept`.
    pub(super) fn eliminate(self, kept: &[usize]) -> Elimination {
        let mut best = self.clone().greedy(kept, Heuristic::MinFill);
        for weight in [0.0, 0.25, 1.0] {
            if best.cells > CHEAP_CELLS_PER_VARIABLE * self.sizes.len() as f64 {
                let other = self.clone().greedy(kept, Heuristic::WeightedFill(weight));
                if other.cells < best.cells {
                    best = other;
                }
            }
        }
        best
    }

    /// Repeatedly eliminates the cheapest variable that is not `kept`.
    fn greedy(mut self, kept: &[usize], heuristic: Heuristic) -> Elimination {
        // A queue entry packs the cost above the node's index.
        const NODE_BITS: u32 = 16;
        let count = self.sizes.len();
        let mut remaining = vec![true; count];
        for &node in kept {
            remaining[node] = false;
        }
        let order = Vec::with_capacity(count);
        let ends = Vec::with_capacity(count);
        let mut elimination =
            Elimination { order, neighbours: Vec::with_capacity(4 * count), ends, cells: 0.0 };
        let mut queue = BinaryHeap::with_capacity(2 * count);
        self.stale.extend(0..count);
        loop {
            for node in self.stale.drain(..).filter(|&node| remaining[node]) {
                let entry = self.nodes[node].cost(heuristic) << NODE_BITS | node as u64;
                if std::mem::replace(&mut self.nodes[node].queued, entry) != entry {
                    queue.push(Reverse(entry));
                }
            }
            let Some(Reverse(entry)) = queue.pop() else { return elimination };
            let node = (entry & ((1 << NODE_BITS) - 1)) as usize;
            if !remaining[node] || self.nodes[node].queued != entry {
                continue;
            }
            remaining[node] = false;
            let start = elimination.neighbours.len();
            self.edges.common(node, node, &mut elimination.neighbours);
            let neighbours = &elimination.neighbours[start..];
            let cells: f64 =
                neighbours.iter().chain([&node]).map(|&member| self.sizes[member] as f64).product();
            elimination.cells += cells.min(1e300);
            if cells > MAX_BUCKET_BITS.exp2() {
                return elimination;
            }
            self.join_all(neighbours);
            for &other in neighbours {
                self.edges.set(other, node, false);
                self.nodes[other].degree -= 1;
                self.nodes[other].triangles -= neighbours.len() as u64 - 1;
                self.nodes[other].bucket_bits -= self.nodes[node].bits;
            }
            self.stale.extend(neighbours);
            elimination.order.push(node);
            elimination.ends.push(elimination.neighbours.len());
        }
    }
}
