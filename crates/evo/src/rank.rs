//! The order of values, in which NaN comes last.

/// The rank of NaN. It leaves room for a rank that is worse than any value's.
pub(crate) const FAILED: u64 = u64::MAX - 1;

/// A whole number that sorts as `value` does.
#[inline(always)]
pub(crate) fn rank(value: f64) -> u64 {
    // Adding zero makes -0 tie with 0.
    let bits = (value + 0.0).to_bits();
    let flip = (bits.cast_signed() >> 63).cast_unsigned() | 1 << 63;
    if value.is_nan() { FAILED } else { bits ^ flip }
}

/// Whether `value` is strictly better than `other`.
#[inline(always)]
pub(crate) fn beats(value: f64, other: f64) -> bool {
    (value < other) | (other.is_nan() & !value.is_nan())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_orders_agree_and_put_nan_last() {
        let rising = [f64::NEG_INFINITY, -1.0, -1e-320, 0.0, 2.0, f64::INFINITY, -f64::NAN];
        for (i, &a) in rising.iter().enumerate() {
            for (j, &b) in rising.iter().enumerate() {
                assert_eq!((rank(a) < rank(b), beats(a, b)), (i < j, i < j), "{a} and {b}");
            }
        }
        assert_eq!(rank(-0.0), rank(0.0));
    }
}
