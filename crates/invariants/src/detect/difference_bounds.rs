//! A difference bound matrix: constraints `x - y <= c`, kept transitively closed as they are added. For
//! example, `x < y` and `y <= 5` give `x <= 4`, where a constant is a difference from a node for zero.
//!
//! Floats take part through their keys, which sort as the floats do. A chain of constraints may pass
//! only through a node that has a value whenever the chain's ends have one.

/// The matrix entry of a pair of nodes whose difference has no known upper bound.
const UNBOUNDED: i64 = i64::MAX;

/// The constraint `from - to <= max`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Constraint {
    from: usize,
    to: usize,
    max: i64,
}

/// Creates the constraint `from - to <= max`.
pub(super) fn difference(from: usize, to: usize, max: i64) -> Constraint {
    Constraint { from, to, max }
}

/// The known upper bounds on the differences between nodes. A node stands for a number in the
/// samples.
#[derive(Debug)]
pub(super) struct DifferenceBounds {
    /// Whether each node has a value in every sample.
    always_present: Vec<bool>,
    /// For each node, the others that have a value whenever it has one.
    present_with: Vec<Vec<usize>>,
    /// The tightest known bound for each pair of nodes, in row-major order.
    matrix: Vec<i64>,
}

fn add_bounds(a: i64, b: i64) -> i64 {
    if a == UNBOUNDED || b == UNBOUNDED { UNBOUNDED } else { a.saturating_add(b) }
}

impl DifferenceBounds {
    pub(super) fn new(always_present: Vec<bool>, present_with: Vec<Vec<usize>>) -> Self {
        let nodes = always_present.len();
        let mut matrix = vec![UNBOUNDED; nodes * nodes];
        for node in 0..nodes {
            matrix[node * nodes + node] = 0;
        }
        Self { always_present, present_with, matrix }
    }

    /// The tightest known upper bound on `from - to`.
    fn bound(&self, from: usize, to: usize) -> i64 {
        self.matrix[from * self.always_present.len() + to]
    }

    /// Whether the constraints that were added so far imply this one.
    pub(super) fn implies(&self, Constraint { from, to, max }: Constraint) -> bool {
        let is_enough = |bound: i64| bound <= max && bound != UNBOUNDED;
        let mut intermediates = self.present_with[from].iter().chain(&self.present_with[to]);
        is_enough(self.bound(from, to))
            || intermediates
                .any(|&via| is_enough(add_bounds(self.bound(from, via), self.bound(via, to))))
    }

    /// Adds a constraint, and tightens every bound whose shortest path now runs through it.
    pub(super) fn add(&mut self, Constraint { from, to, max }: Constraint) {
        if max >= self.bound(from, to) {
            return;
        }
        let nodes = self.always_present.len();
        let reachable =
            |node: usize| if self.always_present[node] { 0..nodes } else { node..node + 1 };
        let tails = reachable(to).map(|end| (end, self.bound(to, end)));
        let tails: Vec<_> = tails.filter(|&(_, bound)| bound != UNBOUNDED).collect();
        for start in reachable(from) {
            let head = add_bounds(self.bound(start, from), max);
            if head < self.bound(start, to) {
                for &(end, tail) in &tails {
                    let bound = &mut self.matrix[start * nodes + end];
                    *bound = add_bounds(head, tail).min(*bound);
                }
            }
        }
    }
}
