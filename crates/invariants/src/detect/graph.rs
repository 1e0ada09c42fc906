//! Bounds on differences, closed under chaining: `x < y` and `y <= 5` give `x <= 4`.
//!
//! Floats take part by their keys, which sort as they do. A chain may pass only through a node that
//! has a value whenever its ends have.

const UNBOUNDED: i64 = i64::MAX;

#[derive(Debug)]
pub(super) struct Graph {
    /// Whether each node has a value in every sample.
    always: Vec<bool>,
    /// For each node, others that have a value whenever it has.
    companions: Vec<Vec<usize>>,
    /// The least known `c` with `from - to <= c`.
    most: Vec<i64>,
}

fn chained(one: i64, other: i64) -> i64 {
    if one == UNBOUNDED || other == UNBOUNDED { UNBOUNDED } else { one.saturating_add(other) }
}

impl Graph {
    pub(super) fn new(always: Vec<bool>, companions: Vec<Vec<usize>>) -> Self {
        let nodes = always.len();
        let mut most = vec![UNBOUNDED; nodes * nodes];
        most.iter_mut().step_by(nodes + 1).for_each(|same| *same = 0);
        Self { always, companions, most }
    }

    fn most(&self, from: usize, to: usize) -> i64 {
        self.most[from * self.always.len() + to]
    }

    /// Whether `from - to <= most` follows.
    pub(super) fn implies(&self, from: usize, to: usize, most: i64) -> bool {
        let through = |&via: &usize| chained(self.most(from, via), self.most(via, to));
        let chains = self.companions[from].iter().chain(&self.companions[to]).map(through);
        std::iter::once(self.most(from, to)).chain(chains).any(|c| c <= most && c != UNBOUNDED)
    }

    /// Adds `from - to <= most`.
    pub(super) fn add(&mut self, from: usize, to: usize, most: i64) {
        if most >= self.most(from, to) {
            return;
        }
        let nodes = self.always.len();
        let ends = |node: usize| if self.always[node] { 0..nodes } else { node..node + 1 };
        let after = ends(to).map(|end| (end, self.most(to, end)));
        let after: Vec<_> = after.filter(|(_, rest)| *rest != UNBOUNDED).collect();
        for start in ends(from) {
            let reach = chained(self.most(start, from), most);
            if reach < self.most(start, to) {
                for &(end, rest) in &after {
                    let known = &mut self.most[start * nodes + end];
                    *known = chained(reach, rest).min(*known);
                }
            }
        }
    }
}

/// The linear equations that follow from some others. All are true, so only their factors matter.
#[derive(Debug, Default)]
pub(super) struct Span {
    /// Each row is 1 at its pivot, and 0 at the pivots of the rows before it.
    rows: Vec<(usize, Vec<f64>)>,
}

impl Span {
    /// Adds an equation, given as a factor for each class. False if it followed already.
    pub(super) fn add(&mut self, mut factors: Vec<f64>) -> bool {
        let scale = factors.iter().fold(0.0, |most: f64, factor| most.max(factor.abs()));
        for (pivot, row) in &self.rows {
            let times = factors[*pivot];
            if times != 0.0 {
                factors.iter_mut().zip(row).for_each(|(factor, other)| *factor -= times * other);
            }
        }
        let largest =
            factors.iter().copied().enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
        let new = largest.filter(|(_, factor)| factor.abs() > 1e-8 * scale);
        if let Some((pivot, size)) = new {
            factors.iter_mut().for_each(|factor| *factor /= size);
            self.rows.push((pivot, factors));
        }
        new.is_some()
    }

    /// Takes back the equations that were added after the first `count`.
    pub(super) fn truncate(&mut self, count: usize) {
        self.rows.truncate(count);
    }

    pub(super) fn count(&self) -> usize {
        self.rows.len()
    }
}
