//! Algorithms on a graph that is represented by each node's list of parents.

/// Iterates over the arcs as `(from, to)`.
pub(crate) fn iter(parents: &[Vec<usize>]) -> impl Iterator<Item = (usize, usize)> {
    parents.iter().enumerate().flat_map(|(to, from)| from.iter().map(move |&from| (from, to)))
}

pub(crate) fn children(parents: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); parents.len()];
    for (from, to) in iter(parents) {
        children[from].push(to);
    }
    children
}

/// Returns `starts` and their ancestors in topological order, by depth-first search. If there is a
/// cycle, the error lists it, with its first node repeated at the end.
pub(crate) fn topological(
    parents: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Unvisited,
        OnPath,
        Done,
    }
    let mut visits = vec![Visit::Unvisited; parents.len()];
    let mut order = Vec::new();
    // The path holds each node being visited, with the position of its next parent.
    let mut path = Vec::<(usize, usize)>::new();
    for start in starts {
        if visits[start] == Visit::Unvisited {
            path.push((start, 0));
        }
        while let Some((node, next)) = path.last_mut() {
            let node = *node;
            let parent = parents[node].get(*next);
            visits[node] = Visit::OnPath;
            *next += 1;
            match parent.map(|&parent| (parent, visits[parent])) {
                Some((parent, Visit::Unvisited)) => path.push((parent, 0)),
                Some((parent, Visit::OnPath)) => {
                    let back = path
                        .iter()
                        .rev()
                        .map(|&(ancestor, _)| ancestor)
                        .take_while(|&ancestor| ancestor != parent);
                    return Err([parent].into_iter().chain(back).chain([parent]).collect());
                }
                Some((_, Visit::Done)) => {}
                None => {
                    visits[node] = Visit::Done;
                    order.push(node);
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}

/// Returns `starts` and their ancestors in topological order. The graph must be acyclic.
pub(crate) fn ancestry(
    parents: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
) -> Vec<usize> {
    topological(parents, starts).expect("the graph has no cycle")
}

/// Returns whether each arc is compelled, which means that all equivalent graphs direct it the same
/// way (Chickering 1995). The result is laid out like `parents`. `order` must be topological.
pub(crate) fn compelled(parents: &[Vec<usize>], order: &[usize]) -> Vec<Vec<bool>> {
    let mut rank = vec![0; order.len()];
    for (position, &node) in order.iter().enumerate() {
        rank[node] = position;
    }
    let mut compelled = vec![Vec::new(); parents.len()];
    for &node in order {
        let node_parents = &parents[node];
        let Some(&last) = node_parents.iter().max_by_key(|&&parent| rank[parent]) else { continue };
        let compelled_into_last = || {
            let arcs = parents[last].iter().zip(&compelled[last]);
            arcs.filter(|&(_, &is_compelled)| is_compelled).map(|(grandparent, _)| grandparent)
        };
        let all_compelled = compelled_into_last()
            .any(|grandparent| !node_parents.contains(grandparent))
            || node_parents.iter().any(|other| *other != last && !parents[last].contains(other));
        let labels = node_parents
            .iter()
            .map(|parent| all_compelled || compelled_into_last().any(|other| other == parent))
            .collect();
        compelled[node] = labels;
    }
    compelled
}

/// A square matrix of bits.
#[derive(Clone, Debug)]
pub(crate) struct BitMatrix {
    words: usize,
    bits: Vec<u64>,
}

impl BitMatrix {
    pub(crate) fn new(size: usize) -> Self {
        let words = size.div_ceil(64);
        Self { words, bits: vec![0; size * words] }
    }

    /// Returns the matrix whose row `node` holds the ancestors of `node` in an acyclic graph.
    pub(crate) fn ancestors(parents: &[Vec<usize>]) -> Self {
        let mut ancestors = Self::new(parents.len());
        let words = ancestors.words;
        for node in ancestry(parents, 0..parents.len()) {
            for &parent in &parents[node] {
                ancestors.set(node, parent, true);
                for word in 0..words {
                    ancestors.bits[node * words + word] |= ancestors.bits[parent * words + word];
                }
            }
        }
        ancestors
    }

    #[inline]
    pub(crate) fn get(&self, row: usize, column: usize) -> bool {
        self.bits[row * self.words + column / 64] >> (column % 64) & 1 == 1
    }

    #[inline]
    pub(crate) fn set(&mut self, row: usize, column: usize, value: bool) {
        let word = &mut self.bits[row * self.words + column / 64];
        *word = *word & !(1 << (column % 64)) | u64::from(value) << (column % 64);
    }

    /// Appends the columns that are set in both rows to `found`, in ascending order.
    #[inline]
    pub(crate) fn common(&self, first: usize, second: usize, found: &mut Vec<usize>) {
        let row = |row: usize| &self.bits[row * self.words..][..self.words];
        for (index, (a, b)) in row(first).iter().zip(row(second)).enumerate() {
            let mut word = a & b;
            while word != 0 {
                found.push(index * 64 + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }

    /// The columns that are set in a row.
    pub(crate) fn row(&self, row: usize) -> Vec<usize> {
        let mut found = Vec::new();
        self.common(row, row, &mut found);
        found
    }
}
