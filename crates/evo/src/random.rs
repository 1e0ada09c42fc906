//! Draws that take only the bits they need, for loops where a whole word each would dominate.

/// A number below `count` from the low 32 of some random `bits`. Its bias is under `count / 2^32`.
#[inline(always)]
pub(crate) fn below(bits: u64, count: usize) -> usize {
    ((u64::from(bits as u32) * count as u64) >> 32) as usize
}
