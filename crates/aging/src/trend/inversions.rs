//! Counting and picking the pairs that a permutation has out of order.

/// The number of inversions of a permutation of `0..n`.
pub(super) fn count(permutation: &[u32]) -> u64 {
    // One bit for each value seen, under a Fenwick tree of the counts in each word.
    let words = permutation.len().div_ceil(64);
    let (mut bits, mut tree) = (vec![0_u64; words], vec![0_u32; words + 1]);
    let mut inversions = 0;
    for (seen, &value) in permutation.iter().enumerate() {
        let (word, bit) = (value as usize / 64, 1 << (value % 64));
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

/// Numbers the inversions in the order that merge sort meets them, and visits the values of those
/// whose numbers are `wanted`, which must ascend.
pub(super) fn pick(
    mut values: Vec<u32>,
    mut wanted: impl Iterator<Item = u64>,
    mut visit: impl FnMut(u32, u32),
) {
    let mut merged = vec![0; values.len()];
    let (mut met, mut next) = (0, wanted.next().unwrap_or(u64::MAX));
    let mut width = 1;
    while width < values.len() {
        for (block, out) in values.chunks(2 * width).zip(merged.chunks_mut(2 * width)) {
            let (left, right) = block.split_at(width.min(block.len()));
            let (mut i, mut j) = (0, 0);
            while i < left.len() && j < right.len() {
                let inverted = right[j] < left[i];
                out[i + j] = left[i].min(right[j]);
                met += u64::from(inverted) * (left.len() - i) as u64;
                while next < met {
                    visit(left[left.len() - (met - next) as usize], right[j]);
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
