//! Algorithms on a graph that is held as each node's parents.

/// The arcs `(from, to)`.
pub(crate) fn of(parents: &[Vec<usize>]) -> impl Iterator<Item = (usize, usize)> {
    parents.iter().enumerate().flat_map(|(to, from)| from.iter().map(move |&from| (from, to)))
}

pub(crate) fn children(parents: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); parents.len()];
    of(parents).for_each(|(from, to)| children[from].push(to));
    children
}

/// `starts` and their ancestors, with parents before children, or else a cycle that ends where it
/// began.
pub(crate) fn topological(
    parents: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
) -> Result<Vec<usize>, Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Not,
        Open,
        Done,
    }
    let mut visits = vec![Visit::Not; parents.len()];
    let (mut order, mut path) = (Vec::new(), Vec::<(usize, usize)>::new());
    for start in starts {
        if visits[start] == Visit::Not {
            path.push((start, 0));
        }
        while let Some((node, next)) = path.last_mut() {
            let (node, parent) = (*node, parents[*node].get(*next));
            visits[node] = Visit::Open;
            *next += 1;
            match parent.map(|&parent| (parent, visits[parent])) {
                Some((parent, Visit::Not)) => path.push((parent, 0)),
                Some((parent, Visit::Open)) => {
                    let back = path.iter().rev().map(|step| step.0).take_while(|&n| n != parent);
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

/// `starts` and their ancestors in an acyclic graph, with parents before children.
pub(crate) fn ancestry(
    parents: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
) -> Vec<usize> {
    topological(parents, starts).expect("the graph has no cycle")
}

/// For each arc, laid out like `parents`, whether all equivalent graphs direct it the same way
/// (Chickering 1995). `order` is topological.
pub(crate) fn compelled(parents: &[Vec<usize>], order: &[usize]) -> Vec<Vec<bool>> {
    let mut rank = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &node)| rank[node] = position);
    let mut compelled = vec![Vec::new(); parents.len()];
    for &node in order {
        let own = &parents[node];
        let Some(&last) = own.iter().max_by_key(|&&parent| rank[parent]) else { continue };
        let forced = || parents[last].iter().zip(&compelled[last]).filter(|arc| *arc.1);
        let all = forced().any(|(above, _)| !own.contains(above))
            || own.iter().any(|other| *other != last && !parents[last].contains(other));
        let labels = own.iter().map(|parent| all || forced().any(|arc| arc.0 == parent)).collect();
        compelled[node] = labels;
    }
    compelled
}

/// A square table of bits.
#[derive(Clone, Debug)]
pub(crate) struct Relation {
    words: usize,
    bits: Vec<u64>,
}

impl Relation {
    pub(crate) fn new(size: usize) -> Self {
        let words = size.div_ceil(64);
        Self { words, bits: vec![0; size * words] }
    }

    /// For each node of an acyclic graph, its ancestors.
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

    /// Appends the columns that are set in both rows, in rising order.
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
