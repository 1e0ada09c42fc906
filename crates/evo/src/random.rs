//! Random indices made from 32 bits each, for loops in which generating random numbers would
//! otherwise dominate.

/// Maps the low 32 of the random `bits` to an index below `count`. The bias is under
/// `count / 2^32`.
#[inline(always)]
pub(crate) fn random_index(bits: u64, count: usize) -> usize {
    ((u64::from(bits as u32) * count as u64) >> 32) as usize
}

/// Draws three indices below `count` that differ from each other and from `taken`.
#[inline(always)]
pub(crate) fn three_distinct_indices(bits: [u64; 3], count: usize, taken: usize) -> [usize; 3] {
    let skip = |number: usize, gap: usize| number + usize::from(number >= gap);
    let first = random_index(bits[0], count - 1);
    let second = skip(random_index(bits[1], count - 2), first);
    let third = skip(skip(random_index(bits[2], count - 3), first.min(second)), first.max(second));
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
        let drawn: HashSet<_> =
            (0..2000).map(|_| three_distinct_indices(rng.random(), 5, 2)).collect();
        assert_eq!(drawn.len(), 4 * 3 * 2);
        assert!(drawn.iter().all(|&[a, b, c]| HashSet::from([a, b, c, 2]).len() == 4));
        assert!(drawn.iter().flatten().all(|&number| number < 5));
    }
}
