//! The order of objective values: lower is better, and NaN is worst.

/// The sort key of NaN. It leaves room for one key that is worse still.
pub(crate) const NAN_KEY: u64 = u64::MAX - 1;

/// Returns an integer that sorts in the same order as `value`.
#[inline(always)]
pub(crate) fn sort_key(value: f64) -> u64 {
    // Adding zero makes -0 tie with 0.
    let bits = (value + 0.0).to_bits();
    let flip = (bits.cast_signed() >> 63).cast_unsigned() | 1 << 63;
    if value.is_nan() { NAN_KEY } else { bits ^ flip }
}

/// Whether `value` is strictly better than `other`.
#[inline(always)]
pub(crate) fn is_better(value: f64, other: f64) -> bool {
    (value < other) | (other.is_nan() & !value.is_nan())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_orders_agree_and_put_nan_last() {
        let ascending = [f64::NEG_INFINITY, -1.0, -1e-320, 0.0, 2.0, f64::INFINITY, -f64::NAN];
        for (i, &a) in ascending.iter().enumerate() {
            for (j, &b) in ascending.iter().enumerate() {
                assert_eq!(
                    (sort_key(a) < sort_key(b), is_better(a, b)),
                    (i < j, i < j),
                    "{a} and {b}"
                );
            }
        }
        assert_eq!(sort_key(-0.0), sort_key(0.0));
    }
}
