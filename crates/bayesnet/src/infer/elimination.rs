//! Choosing the order in which variables are eliminated.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::graph::arcs::Relation;

/// The search gives up at a bucket of more than `2^this` cells.
const HOPELESS_BITS: f64 = 50.0;
/// Plans of fewer cells for each variable run faster than another order could be tried.
const CHEAP_CELLS: f64 = 4096.0;

/// What makes a variable a good one to eliminate next.
#[derive(Clone, Copy)]
enum Rule {
    /// It joins the fewest pairs of its neighbours; then, its bucket is the smallest.
    Fill,
    /// The least sum of the bits of its bucket's size, and this much for each pair that it joins.
    Blend(f64),
}

/// An order, and the bucket of each variable in it.
pub(super) struct Elimination {
    pub order: Vec<usize>,
    /// For each variable of the order, its neighbours when it went, end to end.
    pub neighbours: Vec<usize>,
    pub ends: Vec<usize>,
    /// The cells of all buckets. If the search gave up, those so far, and the order is not whole.
    pub cells: f64,
}

/// The variables that are left, joined where they share a table or a bucket.
#[derive(Clone)]
pub(super) struct Graph<'a> {
    sizes: &'a [usize],
    edges: Relation,
    nodes: Vec<Node>,
    /// Neighbours of both ends of an edge, reused.
    common: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Node {
    /// The logarithm of its size, in 1/1024 bit.
    bits: u64,
    degree: u64,
    /// The edges among its neighbours.
    triangles: u64,
    /// The sum of `bits` over itself and its neighbours.
    bucket_bits: u64,
    /// Its entry in the queue, if that is up to date.
    queued: u64,
}

impl Node {
    fn cost(&self, rule: Rule) -> u64 {
        let fill = self.degree * self.degree.saturating_sub(1) / 2 - self.triangles;
        match rule {
            _ if fill == 0 => self.bucket_bits.min(1 << 16),
            Rule::Fill => (fill << 17) + self.bucket_bits.min(1 << 16),
            Rule::Blend(weight) => {
                (1 << 17) + self.bucket_bits + (weight * 1024.0 * fill as f64) as u64
            }
        }
    }
}

impl<'a> Graph<'a> {
    pub(super) fn new(sizes: &'a [usize]) -> Self {
        let node = |&size: &usize| {
            let bits = (1024.0 * (size as f32).log2()) as u64;
            Node { bits, degree: 0, triangles: 0, bucket_bits: bits, queued: u64::MAX }
        };
        let nodes = sizes.iter().map(node).collect();
        Self { sizes, edges: Relation::new(sizes.len()), nodes, common: Vec::new() }
    }

    /// Joins every two of `members`. Adds the variables that this makes cheaper to `common`.
    fn join_all(&mut self, members: &[usize]) {
        for (at, &a) in members.iter().enumerate() {
            for &b in &members[..at] {
                if self.edges.get(a, b) {
                    continue;
                }
                let known = self.common.len();
                self.edges.common(a, b, &mut self.common);
                self.common[known..].iter().for_each(|&both| self.nodes[both].triangles += 1);
                for (own, other) in [(a, b), (b, a)] {
                    self.edges.set(own, other, true);
                    self.nodes[own].degree += 1;
                    self.nodes[own].triangles += (self.common.len() - known) as u64;
                    self.nodes[own].bucket_bits += self.nodes[other].bits;
                }
            }
        }
    }

    /// Notes that these variables share a table.
    pub(super) fn add_table(&mut self, members: &[usize]) {
        self.join_all(members);
        self.common.clear();
    }

    /// The best order found for all variables but `kept`.
    pub(super) fn eliminate(self, kept: &[usize]) -> Elimination {
        let mut best = self.clone().greedy(kept, Rule::Fill);
        for weight in [0.0, 0.25, 1.0] {
            if best.cells > CHEAP_CELLS * self.sizes.len() as f64 {
                let other = self.clone().greedy(kept, Rule::Blend(weight));
                best = if other.cells < best.cells { other } else { best };
            }
        }
        best
    }

    fn greedy(mut self, kept: &[usize], rule: Rule) -> Elimination {
        const NODE_BITS: u32 = 16;
        let count = self.sizes.len();
        let mut left = vec![true; count];
        kept.iter().for_each(|&node| left[node] = false);
        let (order, ends) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut found =
            Elimination { order, neighbours: Vec::with_capacity(4 * count), ends, cells: 0.0 };
        let mut queue = BinaryHeap::with_capacity(2 * count);
        self.common.extend(0..count);
        loop {
            for node in self.common.drain(..).filter(|&node| left[node]) {
                let entry = self.nodes[node].cost(rule) << NODE_BITS | node as u64;
                if std::mem::replace(&mut self.nodes[node].queued, entry) != entry {
                    queue.push(Reverse(entry));
                }
            }
            let Some(Reverse(entry)) = queue.pop() else { return found };
            let node = (entry & ((1 << NODE_BITS) - 1)) as usize;
            if !left[node] || self.nodes[node].queued != entry {
                continue;
            }
            left[node] = false;
            let start = found.neighbours.len();
            self.edges.common(node, node, &mut found.neighbours);
            let around = &found.neighbours[start..];
            let cells: f64 = around.iter().chain([&node]).map(|&v| self.sizes[v] as f64).product();
            found.cells += cells.min(1e300);
            if cells > HOPELESS_BITS.exp2() {
                return found;
            }
            self.join_all(around);
            for &other in around {
                self.edges.set(other, node, false);
                self.nodes[other].degree -= 1;
                self.nodes[other].triangles -= around.len() as u64 - 1;
                self.nodes[other].bucket_bits -= self.nodes[node].bits;
            }
            self.common.extend(around);
            found.order.push(node);
            found.ends.push(found.neighbours.len());
        }
    }
}
