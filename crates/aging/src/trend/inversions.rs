//! Counting and selecting the inversions of a permutation: the pairs that it has out of order.

/// The number of inversions of a permutation of `0..n`.
pub(super) fn count(permutation: &[u32]) -> u64 {
    // A bit set holds the values seen so far, and a Fenwick tree holds the number of bits in each word.
    let words = permutation.len().div_ceil(64);
    let mut bits = vec![0_u64; words];
    let mut tree = vec![0_u32; words + 1];
    let mut inversions = 0;
    for (seen, &value) in permutation.iter().enumerate() {
        let word = value as usize / 64;
        let bit = 1 << (value % 64);
        let mut smaller = (bits[word] & (bit - 1)).count_ones();
        let mut node = word;
        while node > 0 {
            smaller += tree[node];
            node &= node - 1;
        }
        inversions += seen as u64 - u64::from(smaller);
        bits[word] |= bit;
        node = word + 1;
        while node <= words {
            tree[node] += 1;
            node += node & node.wrapping_neg();
        }
    }
    inversions
}

/// Numbers the inversions in the order in which merge sort finds them, and calls `visit` with the two
/// values of each one whose number is in `wanted`. Those numbers must be ascending.
pub(super) fn pick(
    mut values: Vec<u32>,
    mut wanted: impl Iterator<Item = u64>,
    mut visit: impl FnMut(u32, u32),
) {
    let mut merged = vec![0; values.len()];
    let mut found = 0;
    let mut next = wanted.next().unwrap_or(u64::MAX);
    let mut width = 1;
    while width < values.len() {
        for (block, out) in values.chunks(2 * width).zip(merged.chunks_mut(2 * width)) {
            let (left, right) = block.split_at(width.min(block.len()));
            let mut i = 0;
            let mut j = 0;
            while i < left.len() && j < right.len() {
                let inverted = right[j] < left[i];
                out[i + j] = left[i].min(right[j]);
                found += u64::from(inverted) * (left.len() - i) as u64;
                while next < found {
                    visit(left[left.len() - (found - next) as usize], right[j]);
                    next = wanted.next().unwrap_or(u64::MAX);
                }
                i += usize::from(!inverted);
                j += usize::from(inverted);
            }
            out[i + j..].copy_from_slice(if i < left.len() { &left[i..] } else { &right[j..] });
        }
        std::mem::swap(&mut values, &mut merged);
        width *= 2;
    }
}
