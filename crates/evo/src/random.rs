//! Draws that take only the bits they need, for loops where a whole word each would dominate.

/// A number below `count` from the low 32 of some random `bits`. Its bias is under `count / 2^32`.
#[inline(always)]
pub(crate) fn below(bits: u64, count: usize) -> usize {
    ((u64::from(bits as u32) * count as u64) >> 32) as usize
}

/// Three numbers below `count` that differ from each other and from `taken`.
#[inline(always)]
pub(crate) fn three_others(bits: [u64; 3], count: usize, taken: usize) -> [usize; 3] {
    let skip = |number: usize, gap: usize| number + usize::from(number >= gap);
    let first = below(bits[0], count - 1);
    let second = skip(below(bits[1], count - 2), first);
    let third = skip(skip(below(bits[2], count - 3), first.min(second)), first.max(second));
    [skip(first, taken), skip(second, taken), skip(third, taken)]
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use faultwise_core::Seed;
    use rand::RngExt;

    use super::*;

    #[test]
    fn every_triple_of_others_is_drawn_and_nothing_else() {
        let mut rng = Seed(1).rng();
        let drawn: HashSet<_> = (0..2000).map(|_| three_others(rng.random(), 5, 2)).collect();
        assert_eq!(drawn.len(), 4 * 3 * 2);
        assert!(drawn.iter().all(|&[a, b, c]| HashSet::from([a, b, c, 2]).len() == 4));
        assert!(drawn.iter().flatten().all(|&number| number < 5));
    }
}
